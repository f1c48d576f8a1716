"""Reads FREDA, by Strobl et al., and scores a pipeline on it."""

import zlib
from collections.abc import Iterator
from itertools import product
from typing import Any

import srsly
from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.tokens import Doc, Span

from scripts import corpora
from spacy_lrfr.records.documents import Mention
from spacy_lrfr.records.spans import MENTIONS_KEY

from .judged import Sentence, with_pronouns
from .labels import LABELS


def split_of(sentence: str) -> str:
    """By the text alone, since a sentence may be in several files."""
    share = zlib.crc32(sentence.encode()) % 10
    return "test" if share % 5 == 0 else "dev" if share == 1 else "train"


def rows(file: str, split: str, label: str = "") -> Iterator[Sentence]:
    """A file's sentences, but for those whose yes does not say between whom."""
    records: Any = srsly.read_jsonl(corpora.path("freda", f"{file}.jsonl"))
    for record in (record for record in records if split_of(record["sentence"]) == split):
        entities = [[(start, start + size) for start, size in e] for e in record["entities"]]
        pairs = product(record["subjects"], record["objects"])
        facts = {(head, label or file, tail) for head, tail in pairs if head != tail}
        if bool(facts) == bool(record["response"]):
            yield Sentence(record["sentence"], entities, facts, {label or file})


def sentences(split: str) -> Iterator[Sentence]:
    for name, label in LABELS.items():
        if label.freda:
            yield from rows(label.freda, split, name)
        for file in label.implied_by:
            yield from (row._replace(judged=set()) for row in rows(file, split, name) if row.facts)


def scores(nlp: Language, split: str) -> dict[str, PRFScore]:
    """For each label, on its own file, between entities. The pronouns are given."""
    return {
        name: score(nlp, name, list(rows(label.freda, split)))
        for name, label in LABELS.items()
        if label.freda and name in nlp.pipe_labels["lrfr_relation"]
    }


def score(nlp: Language, name: str, judged: list[Sentence]) -> PRFScore:
    """One label of a pipeline, on sentences that were judged for it."""
    docs = map(_with_pronouns, judged, nlp.pipe(row.text for row in judged))
    key = frozenset if name in LABELS and LABELS[name].symmetric else tuple
    result = PRFScore()
    for row, doc in zip(judged, nlp.get_pipe("lrfr_relation").pipe(docs), strict=True):
        found = [(r.head, r.tail) for r in doc._.lrfr_relations if r.label == name]
        if name == "subsidiary_of":
            found += [(r.tail, r.head) for r in doc._.lrfr_relations if r.label == "acquired"]
        ends = ([_entity_or_text(row, span) for span in pair] for pair in found)
        gold = {key((head, tail)) for head, _, tail in row.facts}
        result.score_set({key(pair) for pair in ends if pair[0] != pair[1]}, gold)
    return result


def _entity_or_text(row: Sentence, span: Span) -> int | str:
    entity = row.entity_of(span.start_char, span.end_char)
    return span.text if entity is None else entity


def _with_pronouns(row: Sentence, doc: Doc) -> Doc:
    names = [Mention(e.start_char, e.end_char, e.label_) for e in doc.ents]
    spans = (doc.char_span(m.start, m.end, m.label) for m in with_pronouns(row, names))
    doc.spans[MENTIONS_KEY] = [span for span in spans if span]
    return doc
