"""Whether BEING vectors from a corpus's own text, or composed ones for unknown words, help.

    python -m benchmarks.own_vectors [scierc prodigy]

The vectors see the training text alone. The Prodigy export has no test set, so a third of its
documents is set aside as one.
"""

import random
import shutil
import subprocess
import sys
from functools import partial
from pathlib import Path

import srsly

from scripts import corpora
from spacy_lrfr.corpora import document_to_json, read_corpus

from . import runs
from .runs import Row

CORPORA = {"scierc": "scierc", "prodigy": "exports/prodigy"}
# Which vectors to give the component, and whether it reads the pipeline's as well.
SYSTEMS = {
    "the pipeline's": (None, True),
    "the pipeline's and own": ("vectors/vectors.vec", True),
    "the pipeline's and own, composed": ("vectors", True),
    "own": ("vectors/vectors.vec", False),
    "own, composed": ("vectors", False),
    "none": (None, False),
}
SEEDS = 2


def prepare(corpus: str, folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    train = read_corpus(corpora.path(corpus, "train")).documents
    if test_path := corpora.optional_path(corpus, "test"):
        test = read_corpus(test_path).documents
    else:
        random.Random(0).shuffle(train)
        test, train = train[: len(train) // 3], train[len(train) // 3 :]
    for name, documents in (("train", train), ("test", test)):
        srsly.write_jsonl(folder / f"{name}.jsonl", map(document_to_json, documents))
    command = [sys.executable, "-m", "spacy_lrfr", "vectors", "train", str(folder / "train.jsonl")]
    command += ["--output", str(folder / "vectors"), "--threads", "1"]
    subprocess.run([*command, "--min-count", "2", "--sample", "0.001"], check=True)


def measure(corpus: str, folder: Path, system: str, seed: int) -> Row:
    if not (folder / "vectors").exists():
        prepare(corpus, folder)
    own, pipeline_vectors = SYSTEMS[system]
    vectors = {"vectors": own and folder / own, "pipeline_vectors": pipeline_vectors}
    options = runs.options_for(corpus, data=folder / "train.jsonl", seed=seed, **vectors)
    component, row = runs.train(options)
    tested = runs.examples_in(folder / "test.jsonl", options.task, runs.PIPELINE)
    return row | runs.scores(corpus, component, runs.predicted(component, tested))


def main() -> None:
    for name in runs.chosen(__doc__, CORPORA):
        run, table = partial(measure, CORPORA[name], runs.WORK / "domain-vectors" / name), []
        for system in SYSTEMS:
            rows = [
                runs.kept("own-vectors", f"{name} {system} {seed}", partial(run, system, seed))
                for seed in range(SEEDS)
            ]
            table.append([system, runs.percent(row["score"] for row in rows)])
        runs.print_table([f"Vectors, {name}", "F1"], table)


if __name__ == "__main__":
    main()
