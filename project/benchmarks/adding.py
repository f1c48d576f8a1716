"""Teaches the general pipeline one more relation from a few of FREDA's sentences.

python -m benchmarks.adding [award:20 ...]
"""

import random
import time
from functools import partial
from typing import Any

import spacy
from spacy.language import Language

import spacy_lrfr
from general import freda, knowledgenet
from general.judged import Sentence

from . import runs
from .runs import Row, percent

GENERAL = runs.WORK / "general"
RUNS = [f"ceo_of:{size}" for size in (10, 20, 100)]
_OLD_TEXTS = 400  # sentences of KnowledgeNet's test fold


def as_triples(sentence: Sentence) -> dict[str, Any] | None:
    """As a user would type it, with each entity's longest name. None if that is a pronoun."""

    def name(entity: int) -> str:
        return max((sentence.text[start:end] for start, end in sentence.entities[entity]), key=len)

    triples = [[name(head), label, name(tail)] for head, label, tail in sorted(sentence.facts)]
    is_named = all(end[0].isupper() and len(end) > 3 for t in triples for end in (t[0], t[2]))
    return {"text": sentence.text, "triples": triples} if is_named else None


def old_relations(nlp: Language, new_label: str) -> set[tuple]:
    texts = [sentence.text for sentence in knowledgenet.sentences("test")]
    docs = nlp.pipe(random.Random(0).sample(texts, _OLD_TEXTS))
    return {
        (number, r.head.start, r.label, r.tail.start)
        for number, doc in enumerate(docs)
        for r in doc._.lrfr_relations
        if r.label != new_label
    }


def measure(label: str, size: int, split: str = "test") -> Row:
    rows = list(filter(None, map(as_triples, freda.rows(label, "train"))))
    start = time.process_time()
    nlp = spacy_lrfr.train("relation", random.Random(0).sample(rows, size), resume=GENERAL)
    seconds = time.process_time() - start
    score = freda.score(nlp, label, list(freda.rows(label, split)))
    before, after = (old_relations(each, label) for each in (spacy.load(GENERAL), nlp))
    kept = len(before & after) / len(before)
    return {"p": score.precision, "r": score.recall, "f": score.fscore, "kept": kept, "s": seconds}


def main() -> None:
    table = []
    for name in runs.chosen(__doc__, RUNS):
        label, size = name.split(":")
        row = runs.kept("adding", name, partial(measure, label, int(size)))
        table.append(
            [name, *(percent([row[key]]) for key in ("p", "r", "f", "kept")), round(row["s"])]
        )
    runs.print_table(["Run", "Precision", "Recall", "F1", "Old relations kept", "Seconds"], table)


if __name__ == "__main__":
    main()
