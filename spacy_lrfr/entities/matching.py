"""Finds the user's listed names in a Doc, and settles their claims against a recogniser's."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from spacy.tokens import Doc, Span, Token
from spacy.util import filter_spans

from ..features.sentences import BLANK_LINE
from .known_names import KnownName, NameIndex, listed_key
from .names import abbreviation_letters, parse_name, spelling_key, without_legal_form
from .people import is_surely_person
from .words import (
    GIVEN_NAMES,
    INSTITUTIONS,
    ORGANISATION,
    PERSON,
    UNIT_WORDS,
    kind_of,
)

_NOT_LETTERS = re.compile(r"[\W_]+")
_MOST_MARKS = 3  # tokens in a row with no letter, inside a name
_LONGEST_INITIALS = 4  # a longer word in capitals may be written in lower case too


class NameMatcher:
    """Makes mentions of the listed names.

    index: the names.
    usual_types: for the kinds in `words.py`, the type of a name that has none and is not found.
    """

    def __init__(self, index: NameIndex, usual_types: dict[str, str]) -> None:
        self._index, self._usual_types = index, usual_types
        self._spellings: dict[str, list[str]] = defaultdict(list)
        for spelling in (spelling for known in index.names for spelling in known.spellings):
            for form in {spelling, re.sub("(?i)^the ", "", spelling), without_legal_form(spelling)}:
                self._spellings[_letters(form)].append(form)
        self._keys = sorted(self._spellings)

    def entities(self, doc: Doc) -> list[Span]:
        """The Doc's entities, with the listed names in place of those that they overlap."""
        found = list(doc.ents)
        covering = {token.i: entity for entity in found for token in entity}
        people = (parse_name(e.text, PERSON).words for e in found if kind_of(e.label_) == PERSON)
        surnames = {words[-1] for words in people if len(words) > 1}
        listed = []
        for span in filter_spans(self._matches(doc)):
            rival = covering.get(span.end - 1) or covering.get(span.start)
            if rival is not None and _is_longer_name(rival, span):
                span = rival  # which may be the same name with its legal form
            elif rival is None and (_is_plain_word(span) or _is_part_of_name(span)):
                continue
            label = rival.label_ if rival is not None and len(rival) >= len(span) else ""
            title = _word_before(span).lower_.rstrip(".") if span.start else ""
            following = [token.lower_ for token in doc[span.end : span.end + 2]]
            is_surname = spelling_key(span.text) in surnames
            is_person = is_surely_person(title, following, kind_of(label), is_surname=is_surname)
            if known := self._index.find(span.text, kind_of(label), is_surely_person=is_person):
                label = known.label_for(label) or self._guessed_type(known)
                place = span.start, span.end
                listed.append(Span(doc, *place, label, kb_id=known.id, span_id=known.name))
        listed = filter_spans(listed)
        taken = {token.i for span in listed for token in span}
        return listed + [e for e in found if taken.isdisjoint(range(e.start, e.end))]

    def _matches(self, doc: Doc) -> Iterator[Span]:
        """Tokens are compared by their letters, so it does not matter how a name was cut."""
        keys, letters = self._keys, [_letters(token.text) for token in doc]
        for start in (start for start, own in enumerate(letters) if own):
            key, marks = "", 0
            for end in range(start + 1, len(doc) + 1):
                marks = 0 if letters[end - 1] else marks + 1
                key += letters[end - 1]
                place = bisect_left(keys, key)
                if marks > _MOST_MARKS or place == len(keys) or not keys[place].startswith(key):
                    break
                if keys[place] == key and not doc[end - 1].is_space:
                    span = doc[start:end]
                    if any(_is_spelt(span, form, marks > 0) for form in self._spellings[key]):
                        yield span

    def _guessed_type(self, known: KnownName) -> str:
        name = parse_name(known.name, PERSON)
        is_firm = parse_name(known.name, ORGANISATION).suffix or INSTITUTIONS & set(name.words)
        return self._usual_types[PERSON if name.likely_gender and not is_firm else ORGANISATION]


@lru_cache(maxsize=2**16)
def _letters(text: str) -> str:
    return _NOT_LETTERS.sub("", text.lower() if text.isascii() else spelling_key(f"{text}."))


def _is_spelt(span: Span, listed: str, ends_in_mark: bool) -> bool:
    """Case counts only where it tells a name from a word: "apple" is not "Apple", nor "Who" "WHO".
    A mark is part of the name only if it is listed, as in "Yahoo!"."""
    text = span.text
    if ends_in_mark and (text[-1] != listed[-1] or text[-1] == ".") or BLANK_LINE.search(text):
        return False
    if listed_key(text) != listed_key(listed) or text.islower() and not listed.islower():
        return False
    is_initials = 0 < len(abbreviation_letters(listed)) <= _LONGEST_INITIALS
    return not is_initials or bool(abbreviation_letters(text))


def _word_before(span: Span) -> Token:
    token = span.doc[span.start - 1]
    return token.nbor(-1) if token.i and (token.text == "." or token.is_space) else token


def _is_longer_name(entity: Span, span: Span) -> bool:
    """As "Amazon Web Services" is beside "Amazon", and "the Amazon" or "Amazon-owned" is not."""
    if not entity.start <= span.start < span.end <= entity.end:
        return False
    others = (token for token in entity if not span.start <= token.i < span.end)
    return any(t.text[0].isupper() and t.lower_ not in ("the", "ex") for t in others)


def _is_part_of_name(span: Span) -> bool:
    """Of a longer one that the recogniser missed, such as "Michael Dell" or "Sony Pictures"."""
    neighbours = (
        (span.doc[max(span.start - 1, 0) : span.start], GIVEN_NAMES),
        (span.doc[span.end : span.end + 1], UNIT_WORDS),
    )
    return any(t.is_title and t.lower_ in words for side, words in neighbours for t in side)


def _is_plain_word(span: Span) -> bool:
    """Whether one word has its capital only because it opens a sentence, as in "Next, he left"."""
    token = span[0]
    if len(span) > 1 or not token.is_title:
        return False
    before = span.doc[max(token.i - 1, 0)]
    if not (token.is_sent_start or before.is_space or before.text in '.!?:"“'):
        return False
    if token.is_stop or not token.tag_:
        return token.is_stop
    return not token.tag_.startswith("NNP") and token.dep_ not in ("nsubj", "nsubjpass", "poss")
