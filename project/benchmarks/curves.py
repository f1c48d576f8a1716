"""Test scores from 50, 200 and 1,000 labelled sentences, of which the dev set is a part.

python -m benchmarks.curves [fast:conll04 ...]
"""

from functools import partial

from . import runs
from .runs import Row

SIZES = (50, 200, 1000)
CORPORA = ("semeval2010", "conll04", "scierc", "streusle")
SEEDS = {"fast": 3, "accurate": 1}


def measure(preset: str, corpus: str, size: int, seed: int) -> Row:
    sample = runs.sample(corpus, size, seed)
    return runs.train_and_test(corpus, data=sample, dev=None, preset=preset, seed=seed)


def main() -> None:
    table = []
    for run in runs.chosen(__doc__, (f"{p}:{corpus}" for p in SEEDS for corpus in CORPORA)):
        preset, corpus = run.split(":")
        cells = [
            runs.percent(
                runs.kept(
                    "curves",
                    f"{preset}-{corpus}-{size}-{seed}",
                    partial(measure, preset, corpus, size, seed),
                )["score"]
                for seed in range(SEEDS[preset])
            )
            for size in SIZES
        ]
        table.append([run, *cells])
    runs.print_table(["Run", *(f"{size} sentences" for size in SIZES)], table)


if __name__ == "__main__":
    main()
