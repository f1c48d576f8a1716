"""What each line end of a text means: the end of an item, a heading or a row, or only that
wrapped prose ran out of room. The lists of words are English; the other signs hold anywhere."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import groupby, pairwise

HIDDEN = "\0"  # stands for a character that takes up room but is not read
SOFT_HYPHEN = "\xad"

_LINE = re.compile(r"([^\n\r\v\f\x85\u2028\u2029]*)(\r{0,2}\n|.|\Z)", re.DOTALL)
_ENDS_PARAGRAPH = ("\f", "\u2029")
_QUOTES = re.compile(r"(?:[\s\0]*>)+")
_QUOTED_LINE = re.compile(r"^[ \0]*>", re.MULTILINE)
_OPENING = re.compile(
    r"""[\s\0]*(?:
        (?P<heading>\#{1,6}\s|={2,6})
      | (?P<bullet>[•‣⁃◦▪▫■□●○◆◇♦►▶➢➤→✓✔☐☑\uf0a7\uf0b7\uf0d8]|·\s)
      | (?P<dash>[-*+–—]\s+(?:\[[ xX]\]\s)?)
      | \(?(?P<number>\d{1,3}|[a-z]|[A-Z](?=\))|[ivx]{2,4})[.)]\s
      | (?P<section>\d{1,2}(?:\.\d{1,2})+)\.?\s+(?=[A-Z])
    )?[\s\0]*""",
    re.VERBOSE,
)
_NUMBERED_LINE = re.compile(r"(?:^|\r)[ \t>\0]*\(?(\d{1,3}|[a-zA-Z]|[ivx]{2,4})[.)]\s", re.M)
_RULE = re.compile(r"[-=_*~|:+#—–─-╿\s]{3,}|--|")
_BAR = re.compile(r"(?<!\S)[|│•·](?!\S)")
_COLUMN_GAP = re.compile(r"(?<=\S)(?: *\t[ \t]*| {3,})(?=\S)")
_FIELD = re.compile(r"[A-Z][\w-]*(?: \w+){0,2}: ")  # as in "Subject: " or "Date of birth: "
_CLOSERS = r"""["'”’»)\]]*"""
_FINAL_STOP = re.compile(rf"[.!?…。！？؟।] ?{_CLOSERS}$")
_INNER_STOP = re.compile(rf"(?:\w{{5}}|\b[a-z]\w+|\d\d|[ )])[.!?]{_CLOSERS} +\W?[A-ZÀ-ÞА-Я]|。.")
# An abbreviation that may end a sentence, as neither "Dr." nor an initial does.
_ABBREVIATED = re.compile(
    r"\b(?!(?:Mrs?|Ms|Dr|St|Prof|Gen|Sen|Rep|Gov|Rev|Col|Lt|Mt|No)\.)"
    r"(?:[A-Z][a-z]{1,4}|plc|etc|\w\.\w)\.$"
)
_SMALL_WORD = re.compile(r"[(\"'“‘]?([^\W\d_]+)(?![\w@]|[.:]\S)")
_NAME = re.compile(r"[A-ZÀ-Þ][\w.'’-]* [A-ZÀ-Þ]")
# An office and a given name, and on the next line a surname, as a wire story opens.
_CUT_NAME = re.compile(
    r"\b(?i:minister|secretary|governor|chairman|president|director|senator|ambassador) "
    r"([A-Z][\w-]+)\n(?!\1\b)[A-Z][\w-]+,? [a-z]"
)
_SPLIT_WORD = re.compile(r"[\w-]*\w[-\xad]$")


def _set_of(words: str) -> frozenset[str]:
    return frozenset(words.split())


# No line of a list ends in one of these, and a title leaves them in lower case.
_LEADS_ON = _set_of(
    "a an the of in on at to for from by with as into near and or but nor than that which who "
    "whose when where while is was are were be been has have had its their our de von "
    "van der"
)
_OPENS_SENTENCE = _set_of(
    "The A An He She It They We I You This These There In On At After Before His Her Its"
)
# A hyphen beside one of these belongs to the word.
_FIRST_PARTS = _set_of(
    "non self well vice anti half then all one two three four five six seven eight nine twenty "
    "thirty forty fifty high low long short full best first second third state award"
)
_SECOND_PARTS = _set_of(
    "based born owned founder founders founded known led run backed listed related old year "
    "time term profit president chairman chair chief director wife husband author wrote written "
    "host star starred owner winning making law elect general class scale level up off "
    "speaking oriented life"
)

_NEARBY = 3  # lines on either side that show how wide the text is, and whether it is prose
_HEADING_WORDS = 3
_LONGEST_SENTENCE = 15  # lines
_NARROW = 55  # columns, below which prose is wrapped by hand, and raggedly
_WIDEST = 160  # columns, above which it is not wrapped at all
_FULL, _RAGGED = 0.85, 0.6  # shares of the width that a wrapped line and the next word reach


class Ending(Enum):
    BREAK = auto()  # the next line starts a sentence
    SPACE = auto()  # the line end is read as a space
    COMPOUND = auto()  # the word goes on after its hyphen, as in "Rolls-" and "Royce"
    SPLIT = auto()  # the word goes on, and the hyphen is no part of it


@dataclass(slots=True)
class Line:
    """A line that holds words. Offsets count characters of the whole text."""

    start: int  # after any indent, quote marks and bullet
    end: int  # before any trailing white space
    line_end: int
    text: str  # from `start` to `end`, without hidden characters
    width: int
    indent: int
    quotes: int
    paragraph: int
    has_bullet: bool
    stands_alone: bool  # a marked heading, or a table's row
    cell_edges: list[tuple[int, int]]
    ending: Ending = Ending.BREAK


def read_lines(text: str) -> list[Line]:
    """The lines that hold words, each with the meaning of its end."""
    lines = list(_parsed(text))
    is_hyphenated = any(line.text[-1] == "-" for line in lines)
    spellings = set(re.findall(r"[\w-]+", text.lower())) if is_hyphenated else set()
    for _, group in groupby(lines, key=lambda line: (line.paragraph, line.quotes)):
        paragraph = list(group)
        _find_columns(paragraph, text)
        for number, line in enumerate(paragraph[:-1]):
            line.ending = _ending(paragraph, number, spellings)
    return lines


def _parsed(text: str) -> Iterator[Line]:
    numbers = set(_NUMBERED_LINE.findall(text))
    is_reply = len(_QUOTED_LINE.findall(text)) > 1
    paragraph, before = 0, None
    for match in _LINE.finditer(text):
        start, line_end = match.span(1)
        quotes = _QUOTES.match(text, start, line_end)
        if quotes and not is_reply and text[quotes.end() : line_end].lstrip()[:1].isdigit():
            quotes = None  # as in "> 50% of them"
        after_quotes = quotes.end() if quotes else start
        content = text[after_quotes:line_end]
        if _RULE.fullmatch(content.replace(HIDDEN, "").strip()):
            paragraph, before = paragraph + 1, None
            continue
        indent = len(content) - len(content.lstrip())
        opening = _OPENING.match(text, after_quotes, line_end)
        assert opening is not None  # all its parts are optional
        has_bullet = _is_bullet(opening, before, numbers)
        first = opening.end() if has_bullet else after_quotes + indent
        kept = text[first:line_end].replace(HIDDEN, " ").rstrip("#= " * bool(opening["heading"]))
        end = first + len(kept.rstrip())
        words = text[first:end].replace(HIDDEN, "")
        bars = [bar.span() for bar in _BAR.finditer(text, first, end)]
        if words.startswith("|") and words.endswith("|"):
            bars = [(at, at + 1) for at in range(first, end) if text[at] == "|"]
        if words.strip():
            before = Line(
                start=first,
                end=end,
                line_end=line_end,
                text=words.strip(),
                width=len(match[1].rstrip()),
                indent=indent,
                quotes=quotes[0].count(">") if quotes else 0,
                paragraph=paragraph,
                has_bullet=has_bullet,
                stands_alone=bool(opening["heading"] or bars and "|" in words),
                cell_edges=bars,
            )
            yield before
        if match[2] in _ENDS_PARAGRAPH:
            paragraph, before = paragraph + 1, None


def _is_bullet(opening: re.Match[str], before: Line | None, numbers: set[str]) -> bool:
    """Wrapping too can bring a dash or a number to the start of a line."""
    if opening["heading"] or opening["bullet"]:
        return True
    is_after_item = before is None or before.has_bullet or before.indent > 1
    if before is not None and not is_after_item:
        if before.text.rpartition(" ")[2] in _LEADS_ON:
            return False
        is_after_item = before.width < _NARROW or bool(_FINAL_STOP.search(before.text[-8:]))
    if opening["section"]:
        return is_after_item and "1" in numbers or opening["section"].count(".") > 1
    if opening["dash"]:
        rest = opening.string[opening.end() : opening.end() + 1]
        return is_after_item or rest.isupper() or before is not None and before.text[-1] == ":"
    if (number := opening["number"]) is None:
        return False
    if number.isdigit():
        has_neighbour = not numbers.isdisjoint((str(int(number) - 1), str(int(number) + 1)))
        return has_neighbour or number == "1" and is_after_item
    neighbours = chr(ord(number[0]) - 1), chr(ord(number[0]) + 1), "ii"
    return not numbers.isdisjoint(neighbours)


def _find_columns(paragraph: Sequence[Line], text: str) -> None:
    """Neighbouring lines with as many tabs, or wide gaps, are the rows of a table."""
    typed = text[paragraph[0].start : paragraph[-1].end]
    if len(paragraph) < 2 or not ("\t" in typed or "   " in typed):
        return
    gaps = [[gap.span() for gap in _COLUMN_GAP.finditer(text, a.start, a.end)] for a in paragraph]
    for count, group in groupby(zip(paragraph, gaps, strict=True), key=lambda row: len(row[1])):
        rows = list(group)
        if count and len(rows) > 1 and not any(_is_prose(line) for line, _ in rows):
            for line, edges in rows:
                line.stands_alone, line.cell_edges = True, line.cell_edges or edges


def _is_prose(line: Line) -> bool:
    return _has_stop(line) and not _ABBREVIATED.search(line.text[-8:])


def _has_stop(line: Line) -> bool:
    return bool(_FINAL_STOP.search(line.text[-8:]) or _INNER_STOP.search(line.text))


def _starts_small(line: Line) -> bool:
    """Whether it starts with a word in lower case, as neither "eBay" nor an address is."""
    word = _SMALL_WORD.match(line.text)
    return line.text[0] in ",.;:)" or word is not None and word[1].islower()


def _is_cut(line: Line, following: Line) -> bool:
    """Whether the words alone show that a sentence goes on."""
    is_open = line.text.rpartition(" ")[2] in _LEADS_ON or _starts_small(following)
    return is_open and not following.has_bullet


def _is_past_tense(word: str) -> bool:
    return word.islower() and word.endswith("ed") or word in ("was", "were", "had")


def _is_heading(line: Line) -> bool:
    """Whether it is a title, or a few words with no verb."""
    words = line.text.split()
    if len(words) <= _HEADING_WORDS:
        return not any(map(_is_past_tense, words))
    return not any(word.islower() and word not in _LEADS_ON for word in words)


def _ending(paragraph: Sequence[Line], number: int, spellings: set[str]) -> Ending:
    line, following = paragraph[number : number + 2]
    if line.stands_alone or following.stands_alone or following.has_bullet:
        return Ending.BREAK
    split = line.text[-1] in ("-", SOFT_HYPHEN) and _SPLIT_WORD.search(line.text[-40:])
    if split and following.text[0].isalnum():
        return _hyphen(split[0], following.text, spellings)
    return Ending.SPACE if _runs_on(paragraph, number) else Ending.BREAK


def _hyphen(first: str, following: str, spellings: set[str]) -> Ending:
    """`first` ends in the hyphen. How the text spells the word elsewhere settles it."""
    second = re.split(r"[^\w-]", following, maxsplit=1)[0]
    if first.endswith(SOFT_HYPHEN):
        return Ending.SPLIT
    if re.match(r"(and|or|to) \w+-", following):  # as in "pre- and post-war"
        return Ending.SPACE
    if (first + second).lower() in spellings:
        return Ending.COMPOUND
    if (first[:-1] + second).lower() in spellings:
        return Ending.SPLIT
    are_letters = first[:-1].isalpha() and second.isalpha()
    are_words = first[:-1].lower() in _FIRST_PARTS or second in _SECOND_PARTS
    is_split = are_letters and second.islower() and first[-2].islower() and not are_words
    return Ending.SPLIT if is_split else Ending.COMPOUND


def _runs_on(paragraph: Sequence[Line], number: int) -> bool:
    """Whether the line end is no more than a space. After a full stop, that comes to the same."""
    line, following = paragraph[number : number + 2]
    nearby = paragraph[max(number - _NEARBY, 0) : number + _NEARBY + 2]
    last, first = line.text.rpartition(" ")[2], following.text.partition(" ")[0]
    is_abbreviated = bool(_ABBREVIATED.search(last[-8:]))
    if last in _LEADS_ON or last[-1] in "(&/" or _FINAL_STOP.search(last) and not is_abbreviated:
        return True
    if line.has_bullet and following.indent > line.indent:
        return True
    if _FIELD.match(line.text) and _FIELD.match(following.text):
        return False

    if _is_roster(paragraph, number):
        return False

    # Prose is wrapped where the next word would not have fitted.
    width = max(other.width for other in nearby)
    fill = (line.width + 1 + len(first)) / width
    is_full = fill >= _FULL and width <= _WIDEST
    if _starts_small(following):
        is_small_list = len(nearby) > 2 and all(map(_starts_small, nearby))
        return not is_small_list or any(map(_has_stop, nearby)) or is_full and width >= _NARROW
    reaches_stop = any(map(_has_stop, paragraph[number + 1 : number + _LONGEST_SENTENCE]))
    is_wrapped = any(_is_cut(*pair) for pair in pairwise(nearby))
    if reaches_stop:
        is_wrapped = is_wrapped or any(_INNER_STOP.search(other.text) for other in nearby)
    if is_full and is_wrapped and (width >= _NARROW or reaches_stop):
        return not (first in _OPENS_SENTENCE and fill <= 1 and last[-1] != ",")
    if is_abbreviated or last[-1] in ":;":
        return False
    if first in _OPENS_SENTENCE and (fill <= 1 or width < _NARROW):
        return False

    # What is left is a short line, or one of a few. Headings and items reach no full stop.
    is_open = last[-1] == "," or _is_past_tense(last)
    if not reaches_stop:
        return len(paragraph) == 2 and is_open and is_full
    if _INNER_STOP.search(line.text):
        return True
    if not (_has_stop(following) or _starts_small(paragraph[number + 2])):
        if width < _NARROW:
            return is_wrapped and fill >= _RAGGED and not _is_heading(line)
        return width <= _WIDEST and _all_full(nearby, width)
    if number and _is_item(paragraph[number - 1], width):
        return False  # a list whose last item alone has a stop
    if _CUT_NAME.search(f"{line.text[-40:]}\n{following.text[:40]}"):
        return True
    if _is_heading(line):
        is_fragment = last.islower() and _is_heading(following)  # no sentence is a bare name
        return is_fragment or is_full and width >= _NARROW
    return is_full or is_open or fill >= _RAGGED and width < _NARROW


def _is_roster(paragraph: Sequence[Line], number: int) -> bool:
    """Whether the line and the next are among three in a row that each open with a name."""

    def are_entries(lines: Sequence[Line]) -> bool:
        return (
            len(lines) == 3
            and all(_NAME.match(a.text) and not _INNER_STOP.search(a.text) for a in lines)
            and not any(a.text[-1] == "," or _is_cut(a, b) for a, b in pairwise(lines))
        )

    if number and paragraph[number - 1].ending is not Ending.BREAK:
        return False
    return any(are_entries(paragraph[at : at + 3]) for at in (number, max(number - 1, 0)))


def _is_item(line: Line, width: int) -> bool:
    return line.ending is Ending.BREAK and not _has_stop(line) and line.width >= _RAGGED * width


def _all_full(lines: Sequence[Line], width: int) -> bool:
    """Whether the lines are all as long as a program would have wrapped them."""
    return all(a.width + 1 + len(b.text.partition(" ")[0]) > width for a, b in pairwise(lines))
