"""The plain words of a text: what is left once its layout and typography are taken away.

Models read these words, and their results land on the Doc as it was typed. All here follows from
the Doc's text and the edges of its tokens, so nothing has to be stored with it.
"""

import re
import unicodedata
from collections.abc import Callable, Sequence
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
from spacy import attrs
from spacy.tokens import Doc, Span

from ..records.spans import TUPLE_KEY
from .arrays import Array, offsets_of
from .line_ends import HIDDEN, Ending, read_lines

# A text with none of these is plain already. They are searched apart, which is quicker.
_ODD_OPENING = re.compile(r"[ >#+=-]|\(?\w{1,2}[.)] ")
_ODD_CHARACTER = re.compile(r"[^ -)+-Z\\\]^-{}~À-ɏ£°§]")
_ODD_RUN = re.compile(r"`(?<!``)\w|_\w|N'T|N[OE][A-Z]|NO |CANN|WITHO|DEN[IY]")
_SAME_LENGTH = str.maketrans(
    dict.fromkeys("\xa0\u1680\u202f\u205f\u3000" + "".join(map(chr, range(0x2000, 0x200B))), " ")
    | dict.fromkeys("‘’‚‛ʼ′＇", "'")
    | dict.fromkeys("“”„‟″", '"')
    | dict.fromkeys("‐‑‒–−", "-")
    | {chr(ord(c) + 0xFEE0): c for c in map(chr, range(128)) if c.isalnum()}  # full width
)
_LONGER = {"…": "...", "—": "--", "―": "--"}
_LONGER |= {chr(code): unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_IS_LONGER = re.compile(f"[{''.join(_LONGER)}]")
_ACCENT_AS_APOSTROPHE = re.compile(r"(?<=\w)[´`](?=\w)|(?<=s)´")
_DECOMPOSED = re.compile(r"\w[\u0300-\u036f\u0653-\u0655\u3099\u309a]+")
_INVISIBLE = re.compile(
    r"[\x01-\x08\x0e-\x1b\x7f\u034f\u061c\u180e\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff"
    r"\ufe00-\ufe0f™®℠†‡]|\xad(?![ \t]*[\r\n])"
    r"|(?<![\u0600-\u0dff])[\u200c\u200d]"  # Persian and the scripts of India spell with these
)
_NOTE = (
    r"\^\w{1,20}|\d{1,3}(?:[,;-]\s{0,3}\d{1,3}){0,20}|[a-z]|(?:note|nb|n)\s\d{1,3}|edit|sic"
    r"|[a-z]{1,20}\s{1,3}needed|(?:by\swhom|who|when|which)\?"
)
_CITATION = re.compile(
    # "benzo[a]pyrene" and "[1,2-b]" are names, and "km²" is a unit.
    rf"(?: ?\[(?:{_NOTE})\](?::\s?\d{{1,4}}\b)?){{1,30}}(?![a-z]|-\w)"
    r"|(?:(?<=[^\W\d]{3})|(?<=[.,;:)\"])|(?<=\d{4}))[⁰¹²³⁴-⁹]+(?![^\W\d])"
)
_MAY_CITE = re.compile(r"[\[⁰¹²³⁴-⁹]")
_MARKDOWN = [
    re.compile(r"!?\[([^\[\]]{1,200})\]\((?:https?:|mailto:|[/#.])(?:[^\s()]|\(\S{0,99}?\))*\)"),
    re.compile(r"(?<![\w*])\*\*(?=[^\s*])([^*]{1,300})(?<=\S)\*\*"),
    re.compile(r"(?<![\w*])\*(?=\w)([^*]{1,300})(?<=\S)\*(?![\w*])"),
    re.compile(r"(?<!\w)__?(?=[^\W_])([^_]{1,300})(?<=\S)__?(?!\w)"),
    re.compile(r"(?<![\w`])`(?=\w)([^`\n]{1,100})(?<=\S)`(?![\w`])"),
]
_CAPITALS = re.compile(r"\b[A-Z][A-Z']*\b(?:[^\w]{1,4}[A-Z\d][A-Z\d']*\b){2,}")
_NEGATION = re.compile(
    r"\b(?:[A-Z]+N'T|NOT|CANNOT|NEVER|NO(?![.\w])|NEITHER|NOR|NOBODY|NONE|WITHOUT|DEN(?:Y|IE[SD]))\b"
)
_SMALL_WORD = re.compile(
    # The word after a negated auxiliary is a verb.
    rf"(?:(?<=N'T )|(?<=NOT )|(?<=NEVER ))[A-Z]+\b|{_NEGATION.pattern}|\b(?:[A-Z]{{3,}}ED|LONGER|"
    r"IS|ARE|WAS|WERE|BE|BEEN|HAS|HAVE|HAD|DO|DOES|DID|WILL|WOULD|A|AN|THE|AND|OR|BUT|THAT|"
    r"OF|IN|ON|AT|TO|FOR|BY|WITH|FROM|AS)\b(?!\.\S)|(?<=\w')S\b"
)
_IS_PUNCTUATED = re.compile(r"""[.!?…:;,。！？؟।][\s"'»)\]]*$""")
_LINE_END = re.compile(r"[\r\n]")
_GAP = re.compile(r"\s+|\S+")

_HEAD, _SENT_START = (int(attrs.IDS[name]) for name in ("HEAD", "SENT_START"))
_SPELLING = {
    int(attrs.IDS[name])
    for name in ("ORTH", "LOWER", "NORM", "SHAPE", "PREFIX", "SUFFIX", "IS_PUNCT", "SPACY")
}


def _hide(match: re.Match[str]) -> str:
    return HIDDEN * len(match[0])


def _keep_inside(match: re.Match[str]) -> str:
    before, after = match.start(1) - match.start(), match.end() - match.end(1)
    return HIDDEN * before + match[1] + HIDDEN * after


def _compose(match: re.Match[str]) -> str:
    return unicodedata.normalize("NFC", match[0]).ljust(len(match[0]), HIDDEN)[: len(match[0])]


def _lower_negated(match: re.Match[str]) -> str:
    """In capitals, a tagger takes a negation for a name, and the tokenizer leaves "N'T" on."""
    if not _NEGATION.search(match[0]):
        return match[0]
    return _SMALL_WORD.sub(lambda word: word[0].lower(), match[0])


def _without_marks(text: str) -> str:
    """A text of the same length, in which what is not read is HIDDEN."""
    if not text.isascii():
        text = _DECOMPOSED.sub(_compose, text.translate(_SAME_LENGTH))
    if "´" in text or "`" in text:
        text = _ACCENT_AS_APOSTROPHE.sub("'", text)
    text = _INVISIBLE.sub(_hide, text)
    if any(mark in text for mark in ("](", "*", "_", "`")):
        for markup in _MARKDOWN:
            text = markup.sub(_keep_inside, text)
    return _CITATION.sub(_hide, text) if _MAY_CITE.search(text) else text


class PlainText:
    """A text without its layout, and the way back to the characters that were typed.

    `text` may hold runs of spaces. `offsets` has the place in it of each typed character. `breaks`
    are the typed line ends at which a sentence ends. `marks` has the punctuation that a typed
    character stands for: a full stop for the end of an item, and a comma between two cells.
    """

    def __init__(self, typed: str) -> None:
        self.typed = typed
        self.breaks: list[int] = []
        self.marks: dict[int, str] = {}
        read = self._joined(_without_marks(typed))
        read = _CAPITALS.sub(_lower_negated, read).replace("N'T", "n't")
        codes = np.frombuffer(read.encode("utf-32-le", "surrogatepass"), dtype="<u4")
        sizes = (codes != ord(HIDDEN)).astype(np.int8)
        for match in _IS_LONGER.finditer(read):
            sizes[match.start()] = len(_LONGER[match[0]])
        self.offsets = offsets_of(sizes)
        self.text = _IS_LONGER.sub(lambda match: _LONGER[match[0]], read.replace(HIDDEN, ""))

    def _joined(self, text: str) -> str:
        """The text on one line, at the same length."""
        lines, parts = read_lines(text), []
        starts = [line.start for line in lines] + [len(text)]
        parts.append(" " * starts[0])
        for line, following in zip(lines, starts[1:], strict=True):
            end = line.start
            for left, right in line.cell_edges:
                cell = text[end:left]
                if cell.strip(HIDDEN + " ") and right < line.end and not _is_punctuated(cell):
                    self.marks[right - 1] = ","
                parts += [cell, " " * (right - left)]
                end = right
            last = line.end - (line.ending is Ending.SPLIT)
            goes_on = line.ending in (Ending.SPLIT, Ending.COMPOUND)
            parts += [text[end:last], (HIDDEN if goes_on else " ") * (following - last)]
            if line.ending is Ending.BREAK and following < len(text):
                self.breaks.append(line.line_end)
                if not _is_punctuated(line.text.rstrip("| ")):
                    self.marks[line.line_end] = "."
        return "".join(parts).replace("\xad", HIDDEN)

    def tokenize(self, tokenizer: Callable[[str], Doc]) -> Doc:
        """The typed text with a token for each word of the plain text, whose norm it gets. The
        layout between those is cut at white space."""
        plain = tokenizer(self.text)
        table = plain.to_array(["IDX", "LENGTH", "NORM", "IS_SPACE"])
        firsts, sizes, norms, _ = table[table[:, 3] == 0].view(np.int64).T
        starts = (self.offsets.searchsorted(firsts, "right") - 1).tolist()
        ends = self.offsets.searchsorted(firsts + sizes).tolist()
        typed, tokens, spaces, places, done = self.typed, list[str](), list[bool](), [], 0
        for start, end in zip([*starts, len(typed)], [*ends, len(typed)], strict=True):
            for piece in _GAP.findall(typed, done, start) if start > done else ():
                if tokens and piece[0] == " ":
                    spaces[-1], piece = True, piece[1:]
                if piece:
                    tokens.append(piece)
                    spaces.append(False)
            while end < len(typed) and unicodedata.combining(typed[end]):
                end += 1
            if end > (start := max(start, done)):  # two words may share a typed character
                tokens.append(typed[start:end])
                spaces.append(False)
            places.append(len(tokens) - 1)
            done = max(done, end)
        column: Any = np.zeros(len(tokens), dtype=np.uint64)
        column[places[:-1]] = norms.view(np.uint64)
        return Doc(plain.vocab, tokens, spaces).from_array(["NORM"], column)


def _is_punctuated(text: str) -> bool:
    return bool(_IS_PUNCTUATED.search(text.replace(HIDDEN, "").rstrip()[-8:]))


def plain_text(typed: str) -> PlainText | None:
    """None if the text is plain already, or has no words."""
    is_odd = "  " in typed or _ODD_OPENING.match(typed) or _ODD_CHARACTER.search(typed)
    if not (is_odd or _ODD_RUN.search(typed)):
        return None
    plain = PlainText(typed)
    has_layout = " ".join(plain.text.split()) != typed.removesuffix(" ")
    return plain if has_layout and plain.text.strip() else None


class PlainWords:
    """The words that models read in a Doc.

    `places` has the index in the Doc of each word's token, and `spelling` is a Doc of the words
    alone. `is_mark` says which are punctuation that layout stands for, and `follows_break` which
    start a sentence because of the line end before them. A sentence that starts with a word starts
    at its token in `openers`, which may be its bullet.
    """

    def __init__(self, doc: Doc, plain: PlainText) -> None:
        firsts, sizes = doc.to_array(["IDX", "LENGTH"]).astype(np.int64).T
        starts, ends = plain.offsets[firsts].tolist(), plain.offsets[firsts + sizes].tolist()
        holders = firsts.searchsorted(list(plain.marks), "right") - 1
        marks = dict(zip(holders.tolist(), plain.marks.values(), strict=True))
        text, places, words, spaces = plain.text, list[int](), list[str](), list[bool]()
        is_mark, has_spaced_marks = [], " , " in plain.typed
        for place, (start, end) in enumerate(zip(starts, ends, strict=True)):
            if word := text[start:end].strip():
                spaces.append(text[end - 1] == " " or text[end : end + 1] == " ")
            elif place in marks and words:
                spaces[-1:] = has_spaced_marks, True
            else:
                continue
            places.append(place)
            is_mark.append(not word)
            words.append(word or marks[place])
        spaces[-1] = False
        self.places, self.is_mark = np.array(places), np.array(is_mark)
        self.spelling = Doc(doc.vocab, words, spaces)
        after_breaks = firsts[self.places].searchsorted(plain.breaks, "right")
        self.follows_break = np.isin(np.arange(len(words)), after_breaks)
        line_ends = [match.start() for match in _LINE_END.finditer(plain.typed)]
        line_starts = np.append(0, firsts.searchsorted(line_ends, "right"))
        latest = line_starts[line_starts.searchsorted(self.places, "right") - 1]
        self.openers = np.where(latest > np.append(-1, self.places[:-1]), latest, self.places)
        self.openers[0] = 0

    def respelt(self, doc: Doc, columns: Sequence[Any]) -> Array:
        """`doc.to_array` with the plain spelling. `columns` are spaCy's numbers of attributes."""
        table = doc.to_array(list(columns)).reshape(len(doc), -1)
        if spelt := [number for number, column in enumerate(columns) if column in _SPELLING]:
            spelling = self.spelling.to_array([columns[number] for number in spelt])
            table[self.places[:, None], spelt] = spelling.reshape(len(self.places), -1)
        return table

    def to_array(self, doc: Doc, columns: Sequence[Any]) -> Array:
        """The same for the words alone."""
        whole = self.respelt(doc, columns)
        table = whole[self.places]
        if _HEAD in columns:
            number = columns.index(_HEAD)
            table[:, number] = self._heads(whole[:, number].astype(np.int64))
        if _SENT_START in columns:  # a sentence may start at its bullet
            number = columns.index(_SENT_START)
            starts = self.places.searchsorted((whole[:, number] == 1).nonzero()[0])
            table[starts[starts < len(table)], number] = 1
        return table

    def _heads(self, relative: Array) -> Array:
        """A word that a parser hung on layout hangs on the word above that, or is a root."""
        above, own = np.arange(len(relative)) + relative, np.arange(len(self.places))
        numbers = np.full(len(relative), -1)
        numbers[self.places] = own
        above[self.places] = self.places
        for _ in range(3):
            above = above[above]
        heads = numbers[above[self.places + relative[self.places]]]
        return np.where(heads < 0, 0, heads - own)


# Each component reads the Doc again, so the words are kept for as long as it lives.
_KNOWN: "WeakKeyDictionary[Doc, tuple[int, PlainWords | None]]" = WeakKeyDictionary()


def plain_words(doc: Doc) -> PlainWords | None:
    """None if the Doc's tokens are its plain words already."""
    known = _KNOWN.get(doc)
    if known is None or known[0] != len(doc):  # its tokens may have been merged since
        return note_words(doc, plain_text(doc.text))
    return known[1]


def note_words(doc: Doc, plain: PlainText | None) -> PlainWords | None:
    """`plain_words`, for a caller that has the Doc's plain text at hand."""
    words = None if plain is None or TUPLE_KEY in doc.spans else PlainWords(doc, plain)
    _KNOWN[doc] = len(doc), words
    return words


def plain_doc(doc: Doc) -> tuple[Doc, Sequence[int]]:
    """A Doc of the plain words, which may be this one, and the place of each in this one."""
    words = plain_words(doc)
    return (doc, range(len(doc))) if words is None else (words.spelling, words.places.tolist())


def plain_name(span: Span) -> str:
    """A span's text on one line, without marks, bullets or invisible characters."""
    if (words := plain_words(span.doc)) is None:
        return span.text
    start, end = words.places.searchsorted([span.start, span.end]).tolist()
    return words.spelling[start:end].text or span.text
