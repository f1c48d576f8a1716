"""`lrfr evaluate --report`: scores, confusions, thresholds and explained mistakes on one page."""

from collections.abc import Sequence
from typing import NamedTuple

from ..pipeline.base import TensorPipe
from ..pipeline.relation import NO_RELATION, RelationExtractor
from ..pipeline.sense import NO_TARGET
from ..training import tasks
from ..training.evaluation import Evaluation
from . import tables
from .markup import fill
from .outcomes import Outcome, explain, outcomes_of, without_threshold
from .passages import ATTACHMENT, RELATION, Decision, Mark, Passage, mention_marks, passages_of

_MISTAKES_SHOWN = 20
_MISSES_SHOWN = 10
_FEATURES_SHOWN = 8


class _Terms(NamedTuple):
    per_label: str | None  # the key of the scorer's table
    nothing: str
    near_miss: str


_TERMS = {
    tasks.RELATION.name: _Terms("lrfr_relation_per_label", NO_RELATION, "reversed"),
    tasks.ATTACHMENT.name: _Terms(None, "not attached", "another word, same tag"),
    tasks.SENSE.name: _Terms("lrfr_sense_per_label", NO_TARGET, ""),
}


def report(evaluation: Evaluation, title: str) -> str:
    task, component, examples, scores = evaluation
    terms = _TERMS[task.name]
    outcomes = unfiltered = outcomes_of(component, examples)
    threshold = None
    if isinstance(component, RelationExtractor):
        threshold = component.threshold
        unfiltered = outcomes_of(component, without_threshold(component, examples))
    wrong = sorted((o for o in outcomes if o.predicted and not o.right), key=lambda o: -o.score)
    missed = [outcome for outcome in outcomes if outcome.predicted is None]
    # Evenly spaced, or one long document would supply them all.
    sample = missed[:: max(1, len(missed) // _MISSES_SHOWN)][:_MISSES_SHOWN]
    return fill(
        "report.html",
        title=title,
        scores=scores,
        overall=tables.point_at(outcomes, 0.0),
        has_labels=terms.per_label is not None,
        per_label=scores[terms.per_label] if terms.per_label else tables.by_preposition(outcomes),
        confusion=tables.confusion(outcomes, nothing=terms.nothing, near_miss=terms.near_miss),
        curve=tables.curve(unfiltered),
        threshold=threshold,
        in_use=tables.point_at(unfiltered, threshold or 0.0),
        nothing=terms.nothing,
        mistakes=_illustrated(component, wrong[:_MISTAKES_SHOWN]),
        mistake_count=len(wrong),
        misses=_illustrated(component, sample),
        miss_count=len(missed),
        top=_FEATURES_SHOWN,
    )


def _illustrated(
    component: TensorPipe, outcomes: Sequence[Outcome]
) -> list[tuple[Mark | None, Mark | None, Passage]]:
    return [(o.gold, o.predicted, _passage(component, o)) for o in outcomes]


def _passage(component: TensorPipe, outcome: Outcome) -> Passage:
    first = outcome.marks[0]
    marks = [
        mark._replace(verdict=verdict, label="" if mark.kind == ATTACHMENT else mark.label)
        for mark, verdict in ((outcome.predicted, "wrong"), (outcome.gold, "gold"))
        if mark is not None
    ]
    if first.kind == RELATION:
        marks += mention_marks(first.spans)
    decisions = [Decision(first.kind, explanation) for explanation in explain(component, outcome)]
    passage = next(p for p in passages_of(first.spans[0].doc, marks, []) if p.marks)
    return Passage(passage.span, marks=marks, decisions=decisions)
