"""Gold from a corpus that judged each sentence for only some relations, between untyped entities.

The mentions are the teacher's, and are matched to the entities. A pair counts against another label
only where the sentence has none of that label's cue words.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations, product
from typing import NamedTuple

from spacy_lrfr.records.docs import LABELLED_BY, UNJUDGED
from spacy_lrfr.records.documents import Document, Link, Mention

from . import teachers
from .labels import BUYING, LABELS, cued, labels_for

_PRONOUNS = {
    "PERSON": re.compile(r"he|she|his|her|him", re.IGNORECASE),
    "ORG": re.compile(r"it|its|(the )?(company|firm)", re.IGNORECASE),
}
_OFFICE = re.compile(
    r"\b(president|governor|mayor|minister|senator|king|queen|representative|ambassador|bishop|"
    r"represent(s|ed|ing)|district|constituency)\b",
    re.IGNORECASE,
)
RESIDING = re.compile(r"\b(liv(e|ing)|resid|moved|settled|raised|grew|home)", re.IGNORECASE)
_OFTEN_MISTYPED = {"PERSON", "ORG", "FAC", "PRODUCT", "WORK_OF_ART", "GPE"}


class Sentence(NamedTuple):
    text: str
    entities: list[list[tuple[int, int]]]  # the start and end of each one's mentions
    # The head's number, the label and the tail's. With the label "", nothing is known of the pair.
    facts: set[tuple[int, str, int]]
    judged: set[str]  # the labels of which it lists every fact

    def entity_of(self, start: int, end: int) -> int | None:
        for number, places in enumerate(self.entities):
            if any(start < last and first < end for first, last in places):
                return number
        return None


def with_pronouns(sentence: Sentence, names: Sequence[Mention]) -> list[Mention]:
    """The names, and the entities' pronouns, which are typed by their word alone."""
    found = list(names)
    for (start, end), (kind, words) in product(chain(*sentence.entities), _PRONOUNS.items()):
        is_free = all(end <= other.start or other.end <= start for other in found)
        if is_free and words.fullmatch(sentence.text, start, end):
            found.append(Mention(start, end, kind, anaphor=True))
    return sorted(found)


def documents(sentences: Sequence[Sentence]) -> Iterator[Document]:
    names = teachers.mentions_in(sentence.text for sentence in sentences)
    for sentence in sentences:
        yield _document(sentence, with_pronouns(sentence, _retyped(sentence, names[sentence.text])))


def _retyped(sentence: Sentence, names: list[Mention]) -> list[Mention]:
    """A fact shows that its argument is a person or an organisation, whatever the teacher says."""
    wanted = {}
    for head, name, tail in sorted(fact for fact in sentence.facts if fact[1]):
        for entity, types in (head, LABELS[name].head), (tail, LABELS[name].tail):
            if types in (("PERSON",), ("ORG",)):
                wanted |= dict.fromkeys(sentence.entities[entity], types[0])
    return [
        replace(m, label=wanted.get(m.extent, m.label)) if m.label in _OFTEN_MISTYPED else m
        for m in names
    ]


def _document(sentence: Sentence, mentions: list[Mention]) -> Document:
    text = sentence.text
    entity_of = {mention: sentence.entity_of(mention.start, mention.end) for mention in mentions}
    relations = []
    for head, name, tail in sorted(sentence.facts):
        pairs = [
            (a, b)
            for a, b in product(mentions, mentions)
            if (entity_of[a], entity_of[b]) == (head, tail) and name in labels_for(a.label, b.label)
        ]
        # A fact is most likely stated by the closest mentions, and by the closest names. The
        # entities' other pairs stay unknown.
        named = [pair for pair in pairs if not any(mention.anaphor for mention in pair)]
        closest = {min(p, key=lambda pair: len(_gap(text, *pair))) for p in (pairs, named) if p}
        if name != "lives_in" or not is_about_office(text):
            relations += [_link(text, *pair, name) for pair in sorted(closest)]
    related = {frozenset((head, tail)) for head, _, tail in sentence.facts}
    unrelated = [
        Link(a, b, "")
        for a, b in combinations(mentions, 2)
        if may_relate(a, b) and frozenset((entity_of[a], entity_of[b])) not in related
    ]
    meta = {UNJUDGED: sorted(cued(text) - sentence.judged), LABELLED_BY: teachers.NER}
    fields = {"relations": relations, "non_relations": unrelated, "partial": True}
    return Document(text, meta=meta, mentions=mentions, **fields)


def is_about_office(text: str) -> bool:
    """The corpora, and the teacher, take an official of a place to live there."""
    return bool(_OFFICE.search(text)) and not RESIDING.search(text)


def may_relate(one: Mention, other: Mention) -> bool:
    return bool(labels_for(one.label, other.label) or labels_for(other.label, one.label))


def _gap(text: str, one: Mention, other: Mention) -> str:
    return text[min(one.end, other.end) : max(one.start, other.start)]


def _link(text: str, head: Mention, tail: Mention, name: str) -> Link:
    """The corpora count a purchase as making a subsidiary, and we have a label for that."""
    if name == "subsidiary_of" and re.search(BUYING, _gap(text, head, tail)):
        return Link(tail, head, "acquired")
    return Link(head, tail, name)
