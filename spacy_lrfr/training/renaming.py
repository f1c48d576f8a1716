"""Copies of a document under other names, so that a model learns the words around them."""

import random
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise

from ..records.documents import Document, Link, Mention, all_mentions


def renamed(
    document: Document, names: Mapping[Mention, str], suffixes: Mapping[Mention, str] | None = None
) -> Document:
    """The document with new text for some mentions. One whose mentions overlap is left as it is.

    names: the new text of each. A pronoun that gets one is no longer an anaphor.
    suffixes: text to put after a mention, such as "'s".
    """
    mentions = sorted(all_mentions(document))
    if any(one.end > other.start for one, other in pairwise(mentions)):
        return document
    text, done, moved = "", 0, {}
    for old in mentions:
        text += document.text[done : old.start]
        name = names.get(old, document.text[old.start : old.end])
        is_anaphor = old.anaphor and old not in names
        moved[old] = Mention(len(text), len(text) + len(name), old.label, anaphor=is_anaphor)
        text, done = text + name + (suffixes or {}).get(old, ""), old.end

    def links(old: list[Link]) -> list[Link]:
        return [replace(link, head=moved[link.head], tail=moved[link.tail]) for link in old]

    return Document(
        text + document.text[done:],
        meta=document.meta,
        mentions=list(moved.values()),
        relations=links(document.relations),
        non_relations=links(document.non_relations),
        partial=document.partial,
    )


def with_other_names(
    documents: Sequence[Document],
    copies: int,
    share: float,
    seed: int,
    more: Sequence[Document] = (),
) -> Iterator[Document]:
    """Copies of the documents, in which a share of the names give way to others of their type.

    more: documents that only lend their names.
    """
    chance, names = random.Random(seed), defaultdict(list)
    for document in (*documents, *more):
        for mention, name in _names(document).items():
            names[mention.label].append(name)
    for document in documents:
        own = _names(document)
        for _ in range(copies):
            # A name that comes twice stays one name.
            new = {name: chance.choice(names[m.label]) for m, name in own.items()}
            new = {name: other for name, other in new.items() if chance.random() < share}
            yield renamed(document, {m: new[name] for m, name in own.items() if name in new})


def _names(document: Document) -> dict[Mention, str]:
    mentions = (m for m in all_mentions(document) if m.label and not m.anaphor)
    return {mention: document.text[mention.start : mention.end] for mention in mentions}
