"""Relations from raw text, through the whole pipeline that `lrfr train` saves.

    python -m benchmarks.raw_text [fast:conll04 ... curve:conll04 ... cost]

A relation is right when both mentions' edges and the label are; strictly, when their types are too.
"""

import os
import re
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import mean
from typing import Any

import spacy
from spacy.language import Language
from spacy.scorer import PRFScore
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch

import spacy_lrfr
from scripts import corpora
from spacy_lrfr.corpora import read_corpus, to_doc
from spacy_lrfr.training import run

from . import runs
from .runs import Row, percent

CORPORA = ("conll04", "scierc", "ade")
WAYS: dict[str, dict[str, Any]] = {
    "light": {"preset": "light"},
    "fast": {},
    "tuned": {"preset": "tuned"},
    "accurate": {"preset": "accurate"},
}
SIZES = (50, 200, 500)
RUNS = [f"{preset}:{corpus}" for preset in ("fast", "tuned", "accurate") for corpus in CORPORA]
RUNS += ["light:conll04", "curve:conll04", "cost"]
RUNS += ["tuned-200:conll04", *(f"typed:{way}" for way in WAYS)]
_SENTENCES_TO_A_DOC = 10


def in_paragraphs(nlp: Language, golds: Sequence[Doc], size: int, *, marked: bool) -> float:
    """The sentences are joined by a space. With `marked`, one that does not end as a sentence does,
    such as a dateline, is followed by a blank line, as it would be on a page."""

    def pieces(gold: Doc) -> list[Doc]:
        unended = marked and not re.search(r"[.!?][\s'\"`)]*$", gold.text)
        return [gold, nlp.make_doc("\n\n")] if unended else [gold]

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\[W10[12]\]")  # each sentence's id is dropped
        batches = minibatch(golds, size)
        joined = [Doc.from_docs([p for gold in batch for p in pieces(gold)]) for batch in batches]
    docs = nlp.pipe(gold.text for gold in joined)
    examples = [Example(doc, gold) for doc, gold in zip(docs, joined, strict=True)]
    return nlp.get_pipe("lrfr_relation").score(examples)["lrfr_relation_f"]


def as_typed(text: str) -> str:
    """Punctuation as people type it, for a corpus that has spaces around it."""
    text = re.sub(r" (?=[,.;:?!)%]|'s\b|n't\b)|(?<=\() ", "", text)
    return re.sub(r"(?<=\d), (?=\d{3}\b)|(?<=s) (?=' )", lambda match: match[0].strip(), text)


def with_ordinary_typing(way: str) -> Row:
    """CoNLL04's test set as it is spaced, and as people type. Mentions match by their letters."""

    def keys(doc: Doc) -> set[tuple[str, ...]]:
        ends = ((r.head.text, r.label, r.tail.text) for r in doc._.lrfr_relations)
        return {tuple(re.sub(r"\W", "", part) for part in parts) for parts in ends}

    result_of(way, "conll04", 0)
    nlp, spaced, typed = spacy.load(folder_of(way)), PRFScore(), PRFScore()
    golds = [to_doc(d, nlp) for d in read_corpus(corpora.path("conll04", "test")).documents]
    for score, change in ((spaced, str), (typed, as_typed)):
        for doc, gold in zip(nlp.pipe(change(gold.text) for gold in golds), golds, strict=True):
            score.score_set(keys(doc), keys(gold))
    return {"spaced_f": spaced.fscore, "typed_f": typed.fscore}


def train(corpus: str, **changes: Any) -> Language:
    return run.train(runs.options_for(corpus, mentions="auto", lean=True, **changes))


def from_raw_text(nlp: Language, corpus: str) -> Row:
    scores = spacy_lrfr.evaluate(nlp, corpora.path(corpus, "test"), raw=True)
    names = "p", "r", "f", "strict_f", "calibration_error"
    row = {name: scores[f"lrfr_relation_{name}"] for name in names}
    misses = scores["lrfr_relation_misses"]
    shares = {cause: count / sum(misses.values()) for cause, count in misses.items()}
    return row | {"mentions_f": scores["lrfr_mentions_f"]} | shares


def folder_of(way: str) -> Path:
    """Where the first seed's pipeline for CoNLL04 is kept, for `benchmarks.speed` to time."""
    return runs.WORK / "speed" / way


def measure(way: str, corpus: str, seed: int) -> Row:
    nlp, test = train(corpus, seed=seed, **WAYS[way]), corpora.path(corpus, "test")
    row = from_raw_text(nlp, corpus) | {"gold_mentions_f": spacy_lrfr.evaluate(nlp, test)["score"]}
    row["dev_f"] = nlp.meta["lrfr"]["dev"]["relation"]["lrfr_relation_f"]
    if (corpus, seed) == ("conll04", 0):
        folder_of(way).parent.mkdir(parents=True, exist_ok=True)
        nlp.to_disk(folder_of(way))
    if corpus == "conll04":  # SciERC's documents are whole abstracts already
        golds = [to_doc(document, nlp) for document in read_corpus(test).documents]
        for name, marked in (("paragraphs_f", False), ("marked_paragraphs_f", True)):
            row[name] = in_paragraphs(nlp, golds, _SENTENCES_TO_A_DOC, marked=marked)
    if way == "fast":
        stock = spacy.load(runs.PIPELINE)
        stock.add_pipe("lrfr_relation", source=nlp)
        row["after_stock_ner_f"] = from_raw_text(stock, corpus)["f"]
    return row


def with_little_data(corpus: str, size: int, seed: int, **changes: Any) -> Row:
    sample = runs.sample(corpus, size, seed)
    return from_raw_text(train(corpus, data=sample, dev=None, seed=seed, **changes), corpus)


def cost() -> Row:
    """The whole command on CoNLL04 in a new process, with nothing parsed beforehand."""
    data, dev = (str(corpora.path("conll04", split)) for split in ("train", "dev"))
    command = [sys.executable, "-m", "spacy_lrfr", "train", "relation", data, "--dev", dev]
    with tempfile.TemporaryDirectory() as scratch, runs.without_cache():
        start = time.perf_counter()
        process = subprocess.Popen([*command, "--pipeline", runs.PIPELINE, "--output", scratch])
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            raise SystemExit("Training failed.")
        return {"seconds": time.perf_counter() - start, "peak_mb": usage.ru_maxrss / 1024}


def result_of(way: str, corpus: str, seed: int) -> Row:
    return runs.kept("raw_text", f"{way}-{corpus}-{seed}", partial(measure, way, corpus, seed))


def results_of(way: str, corpus: str) -> list[Row]:
    seeds = 3 if way in ("light", "fast") or (way, corpus) == ("tuned", "conll04") else 1
    return [result_of(way, corpus, seed) for seed in range(seeds)]


def main() -> None:
    for name in runs.chosen(__doc__, RUNS):
        kind, _, corpus = name.partition(":")
        if kind == "cost":
            runs.print_row(name, runs.kept("raw_text", name, cost))
        elif kind == "typed":
            runs.print_row(name, runs.kept("raw_text", name, partial(with_ordinary_typing, corpus)))
        elif kind == "tuned-200":
            small = partial(with_little_data, corpus, 200, 0, preset="tuned")
            runs.print_row(name, runs.kept("raw_text", f"curve-tuned-{corpus}-200-0", small))
        elif kind == "curve":
            for size in SIZES:
                measures = (partial(with_little_data, corpus, size, seed) for seed in range(3))
                rows = [
                    runs.kept("raw_text", f"curve-{corpus}-{size}-{seed}", each)
                    for seed, each in enumerate(measures)
                ]
                mentions = mean(row["mentions_f"] for row in rows)
                figures = {
                    "f": percent(row["f"] for row in rows),
                    "mentions_f": percent([mentions]),
                }
                runs.print_row(f"{name}, {size} sentences", figures)
        else:
            rows = results_of(kind, corpus)
            runs.print_row(name, {key: percent(row[key] for row in rows) for key in rows[0]})


if __name__ == "__main__":
    main()
