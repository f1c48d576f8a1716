"""Relations from a schema: a teacher labels a corpus's training text, whose own labels are unused.

    python -m benchmarks.no_labels [RUN ...]

The schemas, in schemas/, have one plain statement for each relation.
"""

import random
import time
from collections.abc import Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from spacy.scorer import PRFScore

import spacy_lrfr
from scripts import corpora
from spacy_lrfr.corpora import Document, document_to_json, from_doc, read_corpus
from spacy_lrfr.labelling.schema import read_schema
from spacy_lrfr.records.documents import Link

from . import runs
from .runs import Row, percent

SCHEMAS = Path(__file__).with_name("schemas")
_TEXTS = 1200  # sentences at most, which is all of CoNLL04's training and dev sets
_BARE, _GOLD = 1000, 50
GENERAL = runs.WORK / "general"
_SEEDS = 3
# CoNLL04's types as spaCy's English pipelines have them.
_STOCK_TYPES = {"Peop": ["PERSON"], "Org": ["ORG"], "Loc": ["GPE", "LOC"]}


@cache
def documents(corpus: str, splits: tuple[str, ...] = ("train", "dev")) -> list[Document]:
    paths = filter(None, (corpora.optional_path(corpus, split) for split in splits))
    found = [document for path in paths for document in read_corpus(path).documents]
    return random.Random(0).sample(found, min(len(found), _TEXTS))


def unlabelled(labelled: list[Document]) -> list[dict[str, Any]]:
    """The texts with their mentions."""
    return [document_to_json(replace(document, relations=[])) for document in labelled]


def with_stock_types(corpus: str) -> dict[str, Any]:
    def stock(types: tuple[str, ...]) -> list[str]:
        return [name for own in types for name in _STOCK_TYPES[own]]

    relations = read_schema(SCHEMAS / f"{corpus}.yml").relations
    entries = {
        r.label: {"head": stock(r.head), "tail": stock(r.tail), "says": r.says} for r in relations
    }
    return {"relations": entries}


def measure(corpus: str, way: str, seed: int) -> Row:
    known, schema = documents(corpus), SCHEMAS / f"{corpus}.yml"
    gold = random.Random(seed).sample(known, _GOLD)
    ways: dict[str, dict[str, Any]] = {
        "given": {"data": unlabelled(known), "schema": schema, "mentions": "given"},
        "mixed": {"data": unlabelled(known), "schema": schema, "mentions": "given", "gold": gold},
        "gold": {"data": gold, "mentions": "given"},
        "recognised": {"data": unlabelled(known), "schema": schema},
    }
    if way == "bare":
        ways[way] = {"data": [d.text for d in known], "schema": with_stock_types(corpus)}
    nlp = spacy_lrfr.train("relation", pipeline=runs.PIPELINE, seed=seed, **ways[way])
    scores = spacy_lrfr.evaluate(
        nlp, corpora.path(corpus, "test"), raw=way in ("recognised", "bare")
    )
    return {name: scores[f"lrfr_relation_{name}"] for name in "prf"}


def bare_texts(corpus: str) -> list[str]:
    return [document.text for document in documents(corpus, ("train",))[:_BARE]]


def overlapping(found: Sequence[Document], golds: Sequence[Document]) -> PRFScore:
    """A relation is right if its label is, and its mentions overlap the gold ones."""

    def matches(one: Link, other: Link) -> bool:
        ends = (one.head, other.head), (one.tail, other.tail)
        return one.label == other.label and all(
            a.start < b.end and b.start < a.end for a, b in ends
        )

    score = PRFScore()
    for document, gold in zip(found, golds, strict=True):
        right = sum(any(matches(g, r) for r in document.relations) for g in gold.relations)
        score.tp, score.fn = score.tp + right, score.fn + len(gold.relations) - right
        score.fp += sum(not any(matches(r, g) for g in gold.relations) for r in document.relations)
    return score


def from_nothing(corpus: str, split: str = "test") -> Row:
    """`tuned`, from bare text. ADE's schema has its own types, and CoNLL04's those of the general
    pipeline, whose encoder its student starts from."""
    options: dict[str, Any] = {"schema": SCHEMAS / "ade.yml", "pipeline": runs.PIPELINE}
    if corpus == "conll04":
        options = {"schema": with_stock_types(corpus), "pipeline": GENERAL, "encoder": GENERAL}
    nlp = spacy_lrfr.train("relation", bare_texts(corpus), preset="tuned", **options)
    if "lrfr_entities" in nlp.pipe_names:  # the gold has no relations of pronouns
        nlp.remove_pipe("lrfr_entities")
    nlp.to_disk(runs.WORK / f"from-nothing-{corpus}")
    scores = spacy_lrfr.evaluate(nlp, corpora.path(corpus, split), raw=True, task="relation")
    golds = read_corpus(corpora.path(corpus, split)).documents
    found = list(map(from_doc, nlp.pipe(gold.text for gold in golds)))
    row = {name: scores[f"lrfr_relation_{name}"] for name in "prf"}
    return row | {f"overlap_{k}": v for k, v in overlapping(found, golds).to_dict().items()}


def cost() -> Row:
    """The CPU time of labelling CoNLL04's sentences, with nothing kept from earlier runs."""
    texts, start = unlabelled(documents("conll04")), time.process_time()
    with runs.without_cache():
        spacy_lrfr.label(SCHEMAS / "conll04.yml", texts, pipeline="blank:en")
    return {"sentences": len(texts), "minutes": (time.process_time() - start) / 60}


def main() -> None:
    ways = "given", "mixed", "gold", "recognised"
    names = [f"{corpus}:{way}" for corpus in ("conll04", "ade") for way in ways]
    table = []
    for name in runs.chosen(
        __doc__, [*names, "conll04:bare", "ade:nothing", "conll04:nothing", "cost"]
    ):
        if name == "cost":
            runs.print_row(name, runs.kept("no-labels", name, cost))
            continue
        corpus, way = name.split(":")
        if way == "nothing":
            runs.print_row(name, runs.kept("no-labels", name, partial(from_nothing, corpus)))
            continue
        rows = [
            runs.kept("no-labels", f"{name}-{seed}", partial(measure, corpus, way, seed))
            for seed in range(1 if way == "recognised" else _SEEDS)
        ]
        table.append([name, *(percent(row[figure] for row in rows) for figure in "prf")])
    runs.print_table(["Run", "Precision", "Recall", "F1"], table)


if __name__ == "__main__":
    main()
