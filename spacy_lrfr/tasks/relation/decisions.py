"""From pairs' probabilities to relations, within each label's types and threshold."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ...engine.task import Prediction, Verdict, distance_from, lead_of
from ...errors import LrfrError
from ...features.arrays import Array
from .candidates import Pairs
from .labels import BACKWARD, BOTH, FORWARD, Part, RelationInventory

Sides = dict[str, list[str]]
LabelTypes = dict[str, Any]  # each label's Sides, or a list of them, any of which may hold

SIDES = ("head", "tail")
_MOST_UNSEEN = 0.05  # the estimated share of a label's mentions whose type the gold never showed
_USUAL_SHARE = 0.2  # of a gold type's mentions, from which the NER's type is just another name


def check_thresholds(thresholds: Any) -> None:
    if not isinstance(thresholds, dict):
        raise LrfrError(f'thresholds must be a dict, as in {{"founded": 0.8}}; got {thresholds!r}.')
    for label, value in thresholds.items():
        is_number = isinstance(value, Real) and not isinstance(value, bool)
        if not (isinstance(label, str) and is_number and 0 <= float(value) <= 1):
            raise LrfrError(
                f"thresholds gives each label a probability, from 0 to 1; got {label!r}: {value!r}."
            )


def check_label_types(label_types: Any) -> None:
    def is_entry(label: Any, sides: Any) -> bool:
        if isinstance(sides, list | tuple):
            return bool(sides) and all(isinstance(s, dict) and is_entry(label, s) for s in sides)
        if not (isinstance(label, str) and isinstance(sides, dict) and set(sides) <= set(SIDES)):
            return False
        return all(
            isinstance(types, list | tuple) and types and all(isinstance(t, str) for t in types)
            for types in sides.values()
        )

    is_dict = isinstance(label_types, dict)
    faulty = {k: v for k, v in label_types.items() if not is_entry(k, v)} if is_dict else {}
    if faulty or not is_dict:
        raise LrfrError(
            'label_types must look like {"founded": {"head": ["PERSON"], "tail": ["ORG"]}}, with a '
            f"side left out if it takes any type; got {faulty or label_types!r}."
        )


def _alternatives(entry: Sides | Sequence[Sides]) -> Sequence[Sides]:
    return [entry] if isinstance(entry, dict) else entry


class TypedEnd(NamedTuple):
    """One end of a gold relation. An untyped mention has the type ""."""

    label: str
    side: str
    gold_type: str
    read_type: str  # as the model reads it, which in training may be the pipeline NER's opinion


@dataclass
class LearntTypes:
    labels: LabelTypes = field(default_factory=dict)
    # For each type, those that the pipeline's NER mistook it for in training.
    mistaken: dict[str, list[str]] = field(default_factory=dict)

    @classmethod
    def of(
        cls, ends: Sequence[TypedEnd], earlier: "LearntTypes", resumed: Collection[str]
    ) -> "LearntTypes":
        """The types that each label takes. A side is left open unless the gold has shown enough.

        `resumed` labels were learnt from other data, so their `earlier` types can only widen.
        """
        learnt = deepcopy(earlier) if resumed else cls()
        sides: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        readings: dict[str, Counter[str]] = defaultdict(Counter)
        for end in (end for end in ends if end.gold_type):
            sides[end.label, end.side][end.gold_type] += 1
            readings[end.gold_type][end.read_type] += 1
        names = {}  # a corpus's "Peop" is the NER's "PERSON"
        for name, read in readings.items():
            usual = {other for other in read if read[other] >= _USUAL_SHARE * read.total()}
            names[name] = {name, *usual} - {""}
            if mistaken := set(read) - {*usual, name, ""}:
                learnt.mistaken[name] = sorted(mistaken.union(learnt.mistaken.get(name, ())))
        for (label, side), counts in sorted(sides.items()):
            types = {other for name in counts for other in names[name]}
            # Good and Turing's estimate: types seen once stand for those that were never seen.
            unseen = 1 + sum(count == 1 for count in counts.values())
            if side in learnt.labels.get(label, {}):
                learnt.labels[label][side] = sorted(types.union(learnt.labels[label][side]))
            elif label not in resumed and unseen <= _MOST_UNSEEN * counts.total():
                learnt.labels.setdefault(label, {})[side] = sorted(types)
        return learnt


class Limits:
    """The settings `label_types` and `thresholds` as arrays over the parts of the choices."""

    def __init__(
        self,
        known: RelationInventory,
        label_types: LabelTypes,
        thresholds: Mapping[str, float],
        mention_types: Mapping[str, str | None],
        learnt: LearntTypes,
    ) -> None:
        check_label_types(label_types)
        check_thresholds(thresholds)
        self.known, self.label_types = known, label_types
        self._mention_types, self._learnt = mention_types, learnt
        self._named = {*label_types, *thresholds}
        self.parts, self.holds = known.parts
        self.thresholds = np.array([thresholds.get(label, np.nan) for label, _ in self.parts])
        # (whether the pipeline found the mentions, the first one's type, the second one's, parts)
        self.allowed = np.stack([self._allowed(*part) for part in self.parts], axis=-1)

    def allowed_for(self, pairs: Pairs, rows: slice = slice(None)) -> Array:
        """(pairs, parts)"""
        types, is_found = pairs.mentions.types, pairs.is_found[rows].astype(np.int64)
        return self.allowed[is_found, types[pairs.first[rows]], types[pairs.second[rows]]]

    def _mapped(self, types: Iterable[str]) -> set[str | None]:
        """As they stand, or as `mention_types` maps them."""
        return {named for name in types for named in (name, self._mention_types.get(name, name))}

    def _allowed(self, label: str, way: str) -> Array:
        entries = _alternatives(self.label_types.get(label, {}))
        return np.any([self._allowed_by(sides, label, way) for sides in entries], axis=0)

    def _allowed_by(self, sides: Sides, label: str, way: str) -> Array:
        names = self.known.types
        # Types that were merely learnt forgive a recogniser one of its habitual mistakes.
        mistaken = self._learnt.mistaken if sides == self._learnt.labels.get(label) else {}
        right, excused = [], []
        for types in (self._mapped(sides.get(side, names)) | {""} for side in SIDES):
            right.append([name in types for name in names])
            excused.append(
                [any(name in mistaken.get(t or "", ()) for t in types) for name in names]
            )
        given = np.outer(right[0], right[1])
        found = given | np.outer(right[0], excused[1]) | np.outer(excused[0], right[1])
        forward = np.stack([given, found])
        backward = forward.swapaxes(1, 2)
        return forward if way == FORWARD else backward if way == BACKWARD else forward | backward

    def warn_of_strangers(self, component: str, warn: Callable[[str], None]) -> None:
        labels, types = self.known.labels, self.known.types
        if strange := sorted(self._named - set(labels)):
            warn(
                f"`label_types` or `thresholds` names {strange}, but the labels of '{component}' "
                f"are {list(labels)}."
            )
        for label, entry in self.label_types.items():
            for side, names in (item for sides in _alternatives(entry) for item in sides.items()):
                if len(types) > 1 and self._mapped(names).isdisjoint(types):
                    warn(
                        f"`label_types` gives {label} the {side} types {list(names)}, but "
                        f"'{component}' knows only {types[1:]}, so it will hardly find that label."
                    )

    def objection(self, label: str, head_type: int, tail_type: int) -> str:
        """Why a label is not allowed between two types."""
        head, tail = (self.known.types[number] or "untyped" for number in (head_type, tail_type))
        wanted = ", or ".join(
            " -> ".join(" or ".join(sides.get(side, ["any type"])) for side in SIDES)
            for sides in _alternatives(self.label_types[label])
        )
        return f"blocked by label_types: {label} takes {wanted}, not {head} -> {tail}"


NO_RELATION = "no relation"


class Decisions(NamedTuple):
    """A pair's best choice other than "no relation", among those that its types allow, is
    considered. Each of its parts is written if the probability of all the choices that hold that
    part reaches the threshold."""

    parts: list[Part]
    best: Array  # (pairs,) the choice that is considered
    probabilities: Array  # (pairs, parts), as are the rest
    thresholds: Array
    is_allowed: Array
    is_considered: Array
    is_written: Array

    @classmethod
    def of(
        cls, prediction: Prediction[Pairs], limits: Limits, rows: slice = slice(None)
    ) -> "Decisions":
        probabilities, holds = prediction.probabilities[rows], limits.holds
        is_allowed = limits.allowed_for(prediction.candidates, rows)
        totals = np.minimum(probabilities.astype(np.float64) @ holds, 1.0)
        best = np.where(is_allowed @ holds.T, probabilities, -1).argmax(1)
        general = prediction.thresholds[rows, None]
        thresholds = np.where(limits.thresholds >= 0, limits.thresholds, general)
        is_considered = holds[best] & is_allowed
        is_written = is_considered & (totals >= thresholds)
        return cls(limits.parts, best, totals, thresholds, is_allowed, is_considered, is_written)


def margins(prediction: Prediction[Pairs], limits: Limits) -> Array:
    """How far the best choice's labels are from the threshold; if one is written, at most the
    choice's lead."""
    decisions = Decisions.of(prediction, limits)
    distances = distance_from(decisions.thresholds, decisions.probabilities)
    nearest = np.where(decisions.is_considered, distances, 1).min(1)
    lead = lead_of(prediction.probabilities[:, 1:])
    return np.where(decisions.is_written.any(1), np.minimum(nearest, lead), nearest)


def verdict(prediction: Prediction[Pairs], instance: int, limits: Limits) -> Verdict:
    """Of the choice that is written; if none is, of the model's best, even one that is blocked."""
    decided = Decisions.of(prediction, limits, slice(instance, instance + 1))
    pairs, is_written = prediction.candidates, decided.is_written[0]
    best = int(prediction.probabilities[instance, 1:].argmax()) + 1
    if is_written.any():
        best = int(decided.best[0])
    parts = [limits.parts.index(part) for part in limits.known.choices[best]]
    parts.sort(key=lambda part: not is_written[part])
    ends = pairs.first[instance], pairs.second[instance]
    is_backward = limits.parts[parts[0]][1] == BACKWARD
    names, notes = [], []
    for part in parts:
        label, way = limits.parts[part]
        if is_written[part] or not is_written.any():
            is_reversed = way != BOTH and (way == BACKWARD) != is_backward
            names.append(f"{label} (reversed)" if is_reversed else label)
        is_likely = decided.probabilities[0, part] >= decided.thresholds[0, part]
        if is_likely and not decided.is_allowed[0, part]:
            types = pairs.mentions.types[list(ends[::-1] if way == BACKWARD else ends)]
            notes.append(limits.objection(label, *types))
        elif not is_written[part]:
            whose = f" for {label}" * bool(limits.thresholds[part] >= 0 or is_written.any())
            notes.append(f"below the threshold of {decided.thresholds[0, part]:g}{whose}")
    return Verdict(
        spans=tuple(pairs.mentions.spans[end] for end in (ends[::-1] if is_backward else ends)),
        choice=best,
        rival=0,
        choice_name=" + ".join(names),
        rival_name=NO_RELATION,
        probability=float(decided.probabilities[0, parts[0]]),
        note="; ".join(dict.fromkeys(notes)),
        threshold=float(decided.thresholds[0, parts[0]]),
    )
