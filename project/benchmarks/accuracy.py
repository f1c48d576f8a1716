"""Each preset's scores on the public test sets, with gold mentions or targets.

python -m benchmarks.accuracy [fast:conll04 ...]
"""

from collections.abc import Sequence
from functools import partial
from statistics import mean

from spacy.tokens import Token
from spacy.training import Example

from spacy_lrfr.features.tokens import Tokens
from spacy_lrfr.records.extensions import TARGETS_KEY, TUPLE_KEY
from spacy_lrfr.tasks.prepositions import Grammar, Phrases

from . import runs
from .runs import Row, percent

_WITH_SENTENCES = ("semeval2010", "conll04", "scierc", "streusle")
_ATTACHMENT = ("pp_wsj", "pp_arabic", "ud_english_ewt", "ud_german_gsd")
RUNS = [f"fast:{corpus}" for corpus in (*_WITH_SENTENCES, *_ATTACHMENT)]
RUNS += [f"accurate:{corpus}" for corpus in (*_WITH_SENTENCES, "ud_english_ewt")]
_TUNED = ["tuned:streusle", "tuned:ud_english_ewt"]
RUNS += _TUNED
_ONE_SEED = ("fast:ud_german_gsd", "accurate:ud_english_ewt", *_TUNED)


def _could_be_classic(head: Token, preposition: Token) -> bool:
    return head.pos_ in ("NOUN", "PROPN", "VERB") and 0 < preposition.i - head.i <= 10


def is_classic(preposition: Token) -> bool:
    """In the gold tree: tagged IN, with a noun or verb to modify at most 10 words to the left."""
    modifier, head = preposition.head, preposition.head.head
    return (
        preposition.tag_ == "IN"
        and modifier.dep_.partition(":")[0] in ("nmod", "obl")
        and _could_be_classic(head, preposition)
    )


def against_parser(results: Sequence[Example]) -> Row:
    """The parser's trees are not in UD's style. So that this costs it nothing, it is also right
    when it picks the copula or an auxiliary of the gold head, or another word of a name."""
    cases = []
    for example in results:
        doc = example.predicted
        governors = Phrases(Tokens([doc]), Grammar()).governor
        for gold in example.reference._.lrfr_attachments:
            ours, theirs = doc[gold.preposition.i]._.lrfr_attachment, governors[gold.preposition.i]
            twins = [
                child.i
                for child in gold.head.children
                if child.dep_.partition(":")[0] in ("cop", "aux", "flat")
            ]
            cases.append(
                {
                    "classic": is_classic(gold.preposition),
                    "ours": ours is not None and ours.head.i == gold.head.i,
                    "parser": theirs == gold.head.i,
                    "parser_lenient": theirs in (gold.head.i, *twins),
                }
            )
    row: Row = {}
    for name, group in (("all", cases), ("classic", [c for c in cases if c["classic"]])):
        row[f"{name}_count"] = len(group)
        for system in ("ours", "parser", "parser_lenient") if group else ():
            row[f"{name}_{system}"] = mean(bool(case[system]) for case in group)
    return row


def among_classic_candidates(results: Sequence[Example]) -> float:
    """On the classic cases, had the component been told that the head is of the classic kind."""
    right = []
    for example in results:
        for gold in example.reference._.lrfr_attachments:
            ours = example.predicted[gold.preposition.i]._.lrfr_attachment
            ranked = [ours.head, *(head for head, _ in ours.runners_up)] if ours else []
            allowed = [head.i for head in ranked if _could_be_classic(head, gold.preposition)]
            if is_classic(gold.preposition):
                right.append(allowed[:1] == [gold.head.i])
    return mean(right)


def nearest_candidate(tuples: Sequence[Example]) -> float:
    return mean(
        example.reference._.lrfr_attachments[0].head.i
        == max(span.end - 1 for span in example.reference.spans[TUPLE_KEY] if span.label_ == "head")
        for example in tuples
    )


def measure(preset: str, corpus: str, seed: int) -> Row:
    component, row = runs.train(runs.options_for(corpus, preset=preset, seed=seed))
    results = runs.predicted(component, runs.examples(corpus))
    row |= runs.scores(corpus, component, results)
    if corpus.startswith("ud_"):
        row |= against_parser(results)
        if row["classic_count"]:
            component.runners_up = 100
            row["classic_ours_told"] = among_classic_candidates(runs.predicted(component, results))
    elif corpus.startswith("pp_"):
        row["nearest"] = nearest_candidate(results)
    elif corpus == "streusle":
        row["role"], row["function"] = row["part_f"]
        for example in results:
            del example.predicted.spans[TARGETS_KEY]
        found = runs.scores(corpus, component, runs.predicted(component, results))
        row |= {"found_targets_f": found["target_f"], "found_targets_and_labels_f": found["score"]}
    return row


def results_of(run: str) -> list[Row]:
    preset, corpus = run.split(":")
    seeds = range(1 if run in _ONE_SEED else 3)
    return [
        runs.kept("accuracy", f"{preset}-{corpus}-{seed}", partial(measure, preset, corpus, seed))
        for seed in seeds
    ]


_DETAILS = ("role", "function", "found_", "nearest", "all_", "classic_")


def main() -> None:
    table = []
    for run in runs.chosen(__doc__, RUNS):
        rows = results_of(run)
        details = [
            f"{name} {value if name.endswith('count') else percent(row[name] for row in rows)}"
            for name, value in rows[0].items()
            if name.startswith(_DETAILS)
        ]
        figures = [percent(r[name] for r in rows) for name in ("score", "dev", "calibration_error")]
        seconds = mean(row["train_seconds"] for row in rows)
        table.append([run, *figures, f"{seconds:.0f}", "; ".join(details)])
    runs.print_table(["Run", "Test", "Dev", "Calibration error", "CPU s", "Details"], table)


if __name__ == "__main__":
    main()
