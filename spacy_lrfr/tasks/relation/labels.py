"""A pair's choices, and what annotators and teachers say of them.

A pair is scored once, whichever way the relation points. Its choices are sets of (label, way), the
first being the empty set, so one pair can carry two labels.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from spacy.tokens import Doc, Span

from ...engine.task import GoldLabels
from ...features.arrays import Array
from ...features.keys import KeyTable, row_keys
from ...records.docs import DENIAL, TEACHER, unjudged_labels
from ...records.kinds import Relation
from .candidates import Pairs

FORWARD, BACKWARD, BOTH = ">", "<", "="
_MIRRORED_SHARE = 0.9  # of a label's gold relations, given both ways, that make it symmetric

Part = tuple[str, str]  # a label and its way
Choice = tuple[Part, ...]


class Place(NamedTuple):
    """A mention's characters, in a form that sorts as mentions do: by start, the longer first."""

    start: int
    negated_end: int

    @classmethod
    def of(cls, span: Span) -> "Place":
        return cls(span.start_char, -span.end_char)


@dataclass
class RelationInventory:
    choices: list[Choice] = field(default_factory=lambda: [()])
    symmetric: list[str] = field(default_factory=list)
    types: list[str] = field(default_factory=lambda: [""])  # of mentions; "" is untyped
    untyped: bool = False  # whether training had untyped mentions
    added: list[str] = field(default_factory=list)  # labels that were taught later, on their own

    def __post_init__(self) -> None:
        self.choices = [tuple((label, way) for label, way in choice) for choice in self.choices]

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({label for choice in self.choices for label, _ in choice}))

    @property
    def parts(self) -> tuple[list[Part], Array]:
        """Every label with its way, and a (choices, parts) table of which choice holds which."""
        parts = list(dict.fromkeys(part for choice in self.choices for part in choice))
        return parts, np.array([[part in choice for part in parts] for choice in self.choices])

    def add_label(self, label: str, is_symmetric: bool) -> None:
        self.symmetric += [label] * is_symmetric
        ways = [BOTH] if is_symmetric else [FORWARD, BACKWARD]
        self.choices += [((label, way),) for way in ways]

    def learn(self, documents: Sequence[Sequence[Relation]], declared: Collection[str]) -> None:
        """Add what these documents' relations need. `declared` labels are symmetric."""
        counts: Counter[str] = Counter()
        mirrored: Counter[str] = Counter()
        for relations in documents:
            links = {(Place.of(r.head), Place.of(r.tail), r.label) for r in relations}
            counts.update(label for _, _, label in links)
            mirrored.update(label for head, tail, label in links if (tail, head, label) in links)
        for label in sorted(set(counts) - set(self.labels)):
            is_mirrored = mirrored[label] >= _MIRRORED_SHARE * counts[label]
            self.add_label(label, label in declared or is_mirrored)
        seen = {choice for relations in documents for choice in self.chosen(relations).values()}
        self.choices = list(dict.fromkeys([*self.choices, *sorted(seen)]))

    def chosen(self, relations: Iterable[Relation]) -> dict[tuple[Place, Place], Choice]:
        """The choice that these relations make for each of their pairs, in text order."""
        found = defaultdict(set)
        for relation in relations:
            head, tail = Place.of(relation.head), Place.of(relation.tail)
            way = BOTH if relation.label in self.symmetric else FORWARD if head < tail else BACKWARD
            if head != tail:
                found[min(head, tail), max(head, tail)].add((relation.label, way))
        return {pair: tuple(sorted(parts)) for pair, parts in found.items()}


TEACHER_WEIGHT = 0.25  # an annotator's pair has 1


class Marked(NamedTuple):
    """One reference Doc, with its relations and its pairs that are marked as unrelated."""

    doc: Doc
    related: list[Relation]
    unrelated: list[Relation]


def gold_labels_for(pairs: Pairs, golds: Sequence[Marked], known: RelationInventory) -> GoldLabels:
    numbers = {choice: number for number, choice in enumerate(known.choices)}
    firsts, seconds, rows, weights = [], [], [], []
    for number, gold in enumerate(golds):
        for (first, second), shares, weight in _opinions(gold, known):
            firsts.append((number, first.start, -first.negated_end))
            seconds.append((number, second.start, -second.negated_end))
            rows.append(np.zeros(len(numbers), dtype=np.float32))
            weights.append(weight)
            for choice in shares.keys() & numbers.keys():
                rows[-1][numbers[choice]] = shares[choice]
    tokens, (start1, start2), (end1, end2) = pairs.tokens, pairs.starts, pairs.ends
    marked = KeyTable(row_keys(*tokens.extents(firsts), *tokens.extents(seconds)))
    # The row after the last is for the pairs that nobody marked.
    row = marked.values_of(row_keys(start1, end1, start2, end2), np.arange(len(rows)), len(rows))
    distribution = np.stack([*rows, np.eye(1, len(numbers), dtype=np.float32)[0]])[row]
    owners = tokens.doc[start1]
    is_partial = np.array([bool(gold.doc._.lrfr_partial) for gold in golds])[owners]
    weight = np.array([*weights, 1], dtype=np.float32)[row] * ((row < len(rows)) | ~is_partial)

    unjudged = [unjudged_labels(gold.doc) for gold in golds]
    if not any(unjudged):
        return GoldLabels(distribution, weight)
    competes = {labels: _competing(tuple(known.choices), labels) for labels in set(unjudged)}
    mask = np.array([competes[labels] for labels in unjudged])[owners, distribution.argmax(1)]
    return GoldLabels(distribution, weight, mask | (distribution > 0))


@lru_cache(maxsize=4096)
def _competing(choices: tuple[Choice, ...], unjudged: frozenset[str]) -> Array:
    """(right choice, choice): all but those that add a label which nobody looked for."""

    def may_be_right(gold: set[Part], choice: set[Part]) -> bool:
        return gold < choice and any(label in unjudged for label, _ in choice - gold)

    sets = list(map(set, choices))
    return ~np.array([[may_be_right(gold, choice) for choice in sets] for gold in sets])


def _opinions(
    gold: Marked, known: RelationInventory
) -> Iterator[tuple[tuple[Place, Place], dict[Choice, float], float]]:
    """Each marked pair, with each choice's share of its answer, and the answer's weight."""
    denied = known.chosen(r for r in gold.unrelated if r.component != TEACHER)
    certain = dict.fromkeys(denied, ()) | known.chosen(
        r for r in gold.related if r.component != TEACHER
    )
    for pair, choice in certain.items():
        yield pair, {choice: 1.0}, 1.0
    beliefs: dict[tuple[Place, Place], dict[Part, float]] = defaultdict(dict)
    for relation in gold.related + gold.unrelated:
        if relation.component == TEACHER:
            label, score = relation.label.removeprefix(DENIAL), min(max(relation.score, 0.0), 1.0)
            for pair, (part,) in known.chosen([replace(relation, label=label)]).items():
                beliefs[pair][part] = score if label == relation.label else 1 - score
    for pair, probabilities in beliefs.items():
        if pair not in certain:
            yield pair, _shares(probabilities, known), TEACHER_WEIGHT


def _shares(probabilities: dict[Part, float], known: RelationInventory) -> dict[Choice, float]:
    """A distribution that gives each part its probability, if a less likely part holds only
    together with the more likely ones. A choice that the model lacks passes its share down."""
    ranked = sorted(probabilities, key=probabilities.__getitem__, reverse=True)
    shares, given = {}, 0.0
    for count in range(len(ranked), 0, -1):
        if (choice := tuple(sorted(ranked[:count]))) in known.choices:
            least = probabilities[ranked[count - 1]]
            shares[choice], given = least - given, least
    return shares | {(): 1 - given}
