"""Made-up English sentences that teach a student to say no.

A teacher meets few denials in real text, so its student would learn none. These are the schema's
own statements and accepted sentences, each beside a form that does not assert the relation.
"""

import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from spacy.language import Language
from spacy.tokens import Doc, Token

from ..records.docs import MADE_UP
from ..records.documents import Document, Link, Mention
from ..training.renaming import renamed
from .schema import Definition, Schema, filled

_EACH = 30  # sentences of each kind, for each definition
_LONGEST = 200  # characters
_ASSERTING = ("", "", "", "We found that ", "It is known that ", "Reports confirm that ")
_DOUBTING = (
    *("It is not true that ", "There is no evidence that ", "It is unclear whether "),
    *("We asked whether ", "They denied that ", "It is possible that ", "Nobody knows if "),
)
_BEFORE_VERB = ("does not", "did not", "doesn't", "failed to", "may", "might", "could", "cannot")


def made_up(
    schema: Schema, documents: Sequence[Document], nlp: Language, seed: int
) -> list[Document]:
    """Sentences with the documents' names.

    nlp: parses them. Without a parser, only a sentence's opening denies it.
    """
    if nlp.lang != "en":
        return []
    chance, names, found = random.Random(seed), defaultdict(list), list[Document]()
    for document in documents:
        for mention in document.mentions or ():
            names[mention.label].append(document.text[mention.start : mention.end])
    for definition in schema.relations:
        real = [d for d in documents if _states_only(d, definition) and len(d.text) <= _LONGEST]
        if not any(link.label == definition.label for d in documents for link in d.relations):
            continue
        says = list(_statements(definition, definition.says, names, chance))
        found += [_opened(d, chance.choice(_ASSERTING)) for d in says]
        found += [_unrelated(_opened(d, chance.choice(_DOUBTING))) for d in says[::2]]
        asserted = says + chance.sample(real, min(len(real), _EACH))
        for document, doc in zip(asserted, nlp.pipe(d.text for d in asserted), strict=True):
            found += [marked(copy, document.text) for copy in _negated(document, doc, chance)]
        stated = {text for other in schema.relations for text in other.says}
        rivals = [text for text in definition.rivals if text not in stated]
        found += map(_unrelated, _statements(definition, rivals, names, chance))
    return [document if MADE_UP in document.meta else marked(document, "") for document in found]


def marked(document: Document, source: str) -> Document:
    """As made up from the text `source`, so that it is left out if that goes to dev."""
    return replace(document, meta={**document.meta, MADE_UP: source})


def _states_only(document: Document, definition: Definition) -> bool:
    return [link.label for link in document.relations] == [definition.label]


def _statements(
    definition: Definition, texts: Sequence[str], names: dict[str, list[str]], chance: random.Random
) -> Iterator[Document]:
    types = [[kind for kind in side if names[kind]] for side in (definition.head, definition.tail)]
    for _ in range(_EACH if texts and all(types) else 0):
        text = filled(chance.choice(texts), head="\0", tail="\1")
        if text.count("\0") == text.count("\1") == 1:
            places = text.index("\0"), text.index("\1")
            ends = [
                Mention(at, at + 1, chance.choice(t)) for at, t in zip(places, types, strict=True)
            ]
            blank = Document(
                text, mentions=ends, relations=[Link(ends[0], ends[1], definition.label)]
            )
            yield renamed(blank, {end: chance.choice(names[end.label]) for end in ends})


def _unrelated(document: Document) -> Document:
    non_relations = document.non_relations + [replace(r, label="") for r in document.relations]
    non_relations = [Link(link.head, link.tail, "") for link in non_relations]
    return replace(document, relations=[], non_relations=non_relations)


def _replaced(document: Document, start: int, end: int, words: str) -> Document:
    """With other words for some characters, unless a mention holds any of those."""
    place = Mention(start, end)
    copy = renamed(replace(document, mentions=[*(document.mentions or ()), place]), {place: words})
    return replace(
        copy, mentions=[m for m in copy.mentions or () if (m.start, m.label) != (start, "")]
    )


def _opened(document: Document, opening: str) -> Document:
    if opening:
        return _replaced(document, 0, 0, opening)
    return replace(document, text=document.text[0].upper()[0] + document.text[1:])


def _negated(document: Document, doc: Doc, chance: random.Random) -> Iterator[Document]:
    """If a verb joins the relation's two mentions."""
    (link,) = document.relations
    ends = [doc.char_span(m.start, m.end, alignment_mode="expand") for m in (link.head, link.tail)]
    above = [list(end.root.ancestors) if end else [] for end in ends]
    verb: Token | None = next((token for token in above[0] if token in above[1]), None)
    if (
        verb is None
        or verb.pos_ not in ("VERB", "AUX")
        or any(c.dep_ == "neg" for c in verb.children)
    ):
        return
    first = next((child for child in verb.lefts if child.dep_.startswith("aux")), verb)
    if first.pos_ == "AUX":
        words = f"{first.text} {chance.choice(('not', 'not', 'never', 'possibly'))}"
    elif first.tag_ in ("VBZ", "VBP", "VBD") and first.lemma_:
        words = f"{chance.choice(_BEFORE_VERB)} {first.lemma_}"
    else:
        return
    start, end = first.idx, first.idx + len(first)
    if (copy := _replaced(document, start, end, words)).text != document.text:
        yield _unrelated(copy)
