"""Teaches a saved relation model some labels, with data that says nothing of its others.

The saved weights stay as they are, and the labels get weights of their own. The saved pipeline
fills in the rest of the gold, and reads some news, which shows the labels what they are not.
"""

import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..corpora import Document, read_corpus, to_doc
from ..errors import LrfrError, LrfrWarning
from ..pipeline.component import TensorPipe
from ..records.docs import LABELLED_BY, from_doc
from ..records.documents import Link, Mention, all_mentions
from ..records.spans import MENTIONS_KEY
from .renaming import with_other_names

NEWS = Path(__file__).with_name("news.jsonl")
_WITH_COPIES = 240  # documents, to which copies under other names bring a few examples
_MOST_COPIES = 12
_CHECKED = 4  # one in so many sentences of the news is kept to check the result
_LEAST_FOUND = 0.5  # of the untyped names
_CUE_RATIO = 3  # how many times as common as in the news a cue word is in the examples
_STEM = re.compile(r"\b([^\W\d]{3,5})\w*")

Claim = tuple[int, tuple[int, int], str, tuple[int, int]]  # a document, a head, a label and a tail


class Extension:
    """The data for teaching some labels to a pipeline, and a report of what that changed.

    nlp: the saved pipeline, which has not been trained further yet.
    component: its relation component.
    documents: the new data.
    """

    def __init__(self, nlp: Language, component: TensorPipe, documents: Sequence[Document]) -> None:
        self.nlp, self.name, self.old_labels = nlp, component.name, set(component.labels)
        self.spans_key = component.task.setting("spans_key")
        self.labels = {link.label for document in documents for link in document.relations}
        self._known_types = set(component.task.inventory.types)
        self._has_recogniser = component.recogniser is not None
        news = read_corpus(NEWS).documents if nlp.lang == "en" else []
        self._news = self._read([Document(document.text) for document in news])
        # What is read again at the end, each with what the saved pipeline made of it.
        self._checked = [(Document(d.text), d) for d in self._news[::_CHECKED] if d.mentions]
        del self._news[::_CHECKED]
        self._changed: list[Document] = []  # where the new data differs from the saved pipeline
        self.documents = self.completed(documents)

    def _read(self, documents: Sequence[Document]) -> list[Document]:
        """What the pipeline finds now, between the documents' mentions if they have any."""
        steps = self.nlp.pipe_names
        idle = [name for name in steps if self.nlp.get_pipe_meta(name).factory == "lrfr_entities"]
        idle += steps[steps.index(self.name) + 1 :]

        def given(document: Document) -> Any:
            if document.mentions is None:
                return document.text
            doc = to_doc(Document(document.text, mentions=document.mentions), self.nlp)
            doc.spans[self.spans_key] = list(doc.spans[MENTIONS_KEY])
            return doc

        with warnings.catch_warnings():
            warnings.simplefilter("ignore", LrfrWarning)  # as of a Doc that has no mentions
            docs = self.nlp.pipe(map(given, documents), disable=idle)
            return [_plain(from_doc(doc, mentions_key=self.spans_key)) for doc in docs]

    # The new data

    def completed(self, documents: Sequence[Document]) -> list[Document]:
        """With the pipeline's types, its other mentions, and its relations of the other labels."""
        found = self._read([Document(document.text) for document in documents])
        typed = _typed(documents, found, must_find=self._has_recogniser)
        known = (
            [m for m in document.mentions or () if m.label in self._known_types]
            for document in typed
        )
        given = [Document(d.text, mentions=k) for d, k in zip(typed, known, strict=True)]
        before = self._read(given)
        self._checked += zip(given, before, strict=True)
        completed = []
        for document, old in zip(typed, before, strict=True):
            if _claims([document], self.labels) != _claims([old], self.labels):
                self._changed.append(document)
            judged = {frozenset((link.head, link.tail)) for link in document.links}
            others = [
                link
                for link in old.relations
                if link.label not in self.labels
                and (not document.partial or frozenset((link.head, link.tail)) in judged)
            ]
            completed.append(replace(document, relations=document.relations + others))
        return completed

    @property
    def new_types(self) -> set[str]:
        types = {m.label for document in self.documents for m in document.mentions or ()}
        return types - self._known_types - {""}

    def label_types(self) -> dict[str, dict[str, list[str]]]:
        """Those that each new label was shown with. Nothing else tells it what it cannot take."""
        seen: dict[str, dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for link in (link for document in self.documents for link in document.relations):
            if link.label not in self.old_labels:
                seen[link.label]["head"].add(link.head.label)
                seen[link.label]["tail"].add(link.tail.label)
        return {
            label: {side: sorted(types) for side, types in sides.items() if "" not in types}
            for label, sides in seen.items()
        }

    # More to learn from

    def additions(self, seed: int) -> list[Document]:
        """Copies of the documents under other names, and news that has none of their cues."""
        count = min(_WITH_COPIES // len(self.documents), _MOST_COPIES)
        copies = list(with_other_names(self.documents, count, 1.0, seed, self._news))
        cues = self._cues()
        return copies + [d for d in self._news if d.mentions and cues.isdisjoint(_stems(d))]

    def _cues(self) -> set[str]:
        """The words by which a sentence of the news might state what is being taught."""
        own, usual = (
            Counter(stem for document in documents for stem in _stems(document))
            for documents in (self._changed, self._news)
        )
        scale = _CUE_RATIO * len(self._changed) / max(len(self._news), 1)
        return {stem for stem, count in own.items() if count >= scale * usual[stem]}

    # The result

    def report(self) -> str:
        """What the trained pipeline now finds, beside what the saved one did."""
        before = [read for _, read in self._checked]
        after = self._read([given for given, _ in self._checked])
        old, now = (_claims(documents, self.old_labels) for documents in (before, after))
        lines = [
            f"Old labels: {len(old & now):,} of their {len(old):,} relations in {len(before):,} "
            f"texts, yours and a sample of news, stay. They gain {len(now - old):,}."
        ]
        lost, gained = (Counter(claim[2] for claim in part) for part in (old - now, now - old))
        lines += [f"  {x}: {lost[x]:,} lost, {gained[x]:,} gained" for x in sorted(lost + gained)]
        for label in sorted(self.labels - self.old_labels):
            lines.append(f"New label {label}: {len(_claims(after, {label})):,} relations there.")
        return "\n".join(lines)


def _plain(document: Document) -> Document:
    """A prediction as gold."""

    def bare(mention: Mention) -> Mention:
        return Mention(mention.start, mention.end, mention.label)

    relations = [Link(bare(r.head), bare(r.tail), r.label) for r in document.relations]
    mentions = list(map(bare, document.mentions or ()))
    return Document(document.text, mentions=mentions, relations=relations)


def _claims(documents: Sequence[Document], labels: set[str]) -> set[Claim]:
    return {
        (number, link.head.extent, link.label, link.tail.extent)
        for number, document in enumerate(documents)
        for link in document.relations
        if link.label in labels
    }


def _stems(document: Document) -> set[str]:
    """Of the words outside its mentions."""
    characters = list(document.text)
    for mention in document.mentions or ():
        characters[mention.start : mention.end] = " " * (mention.end - mention.start)
    return set(_STEM.findall("".join(characters).lower()))


def _overlapping(mention: Mention, others: Sequence[Mention]) -> Iterator[Mention]:
    return (other for other in others if other.start < mention.end and mention.start < other.end)


def _typed(
    documents: Sequence[Document], found: Sequence[Document], must_find: bool
) -> list[Document]:
    """Each untyped name takes the type that the pipeline gives it or, where it gives none, the
    usual one on that side of its label."""
    types: list[dict[Mention, str]] = []
    usual: dict[tuple[str, int], Counter[str]] = defaultdict(Counter)
    for document, read in zip(documents, found, strict=True):
        same = ((m, next(_overlapping(m, read.mentions or ()), m)) for m in all_mentions(document))
        types.append({m: m.label or other.label for m, other in same})
        for link in document.relations:
            for side, end in enumerate((link.head, link.tail)):
                usual[link.label, side].update(filter(None, [types[-1][end]]))
    untyped = [kind for each in types for mention, kind in each.items() if not mention.label]
    if must_find and sum(map(bool, untyped)) < _LEAST_FOUND * len(untyped):
        raise LrfrError(
            f"The saved pipeline finds only {sum(map(bool, untyped)):,} of the new data's "
            f"{len(untyped):,} names, so it would miss their relations in raw text. Give those "
            "mentions a type, and its recogniser will learn it."
        )
    typed = []
    for document, read, kinds in zip(documents, found, types, strict=True):
        for link in document.relations:
            for side, end in enumerate((link.head, link.tail)):
                commonest = usual[link.label, side].most_common(1)
                kinds[end] = kinds[end] or (commonest[0][0] if commonest else "")
        typed.append(_with_types(document, kinds, read.mentions or []))
    return typed


def _with_types(document: Document, types: dict[Mention, str], found: list[Mention]) -> Document:
    """A teacher's labels become plain ones, so that they can share a pair with the old labels."""
    new = {mention: replace(mention, label=kind) for mention, kind in types.items()}
    others = [mention for mention in found if not any(_overlapping(mention, list(new)))]
    relations, non_relations = (
        [Link(new[link.head], new[link.tail], link.label) for link in links]
        for links in (document.relations, document.non_relations)
    )
    # With the pipeline's own, the mentions are complete, even where the pairs are not.
    meta = {LABELLED_BY: "the saved pipeline"} if document.partial else {}
    return Document(
        document.text,
        meta=meta,
        mentions=sorted([*new.values(), *others]),
        relations=relations,
        non_relations=non_relations,
        partial=document.partial,
    )
