"""`lrfr_relation`: which relations hold between pairs of mentions."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import deepcopy
from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span
from spacy.training import Example

from ...engine.task import GoldLabels, MentionScores, Prediction, Task, Verdict
from ...features.arrays import Array
from ...features.sentences import SentenceRule
from ...features.tokens import Tokens
from ...records import extensions
from ...records.explanations import Explanation
from ...records.kinds import Relation
from ...records.marks import extent
from ...records.spans import MENTIONS_KEY, live_spans, mentions_of
from ..grammar import Grammar
from . import decisions
from .candidates import SUPPLIED, Mentions, Pairs, has_mentions
from .decisions import NO_RELATION, Decisions, LearntTypes, Limits, TypedEnd
from .labels import BACKWARD, Marked, Place, RelationInventory, gold_labels_for

_LEAST_PROBABILITY = 1e-4  # of a mention, so that its logarithm is finite


@dataclass(eq=False)
class RelationTask(Task[Pairs, RelationInventory]):
    """Decides which relations hold between pairs of mentions."""

    inventory_type = RelationInventory
    gold_name = "doc._.lrfr_relations"
    default_threshold = 0.35
    encoder_gradient = 0.3  # more costs the recogniser its accuracy

    candidates: Callable
    spans_key: str
    mention_types: dict[str, str | None]
    symmetric_labels: list[str]
    negative_labels: list[str]
    factor_labels: bool
    grammar: dict[str, list[str]]
    label_types: dict[str, Any]
    learn_types: bool
    thresholds: dict[str, float]

    def __post_init__(self) -> None:
        super().__post_init__()
        self._learnt_types = LearntTypes()
        self._limits: tuple[Any, Limits] | None = None

    def validate(self) -> None:
        super().validate()
        decisions.check_label_types(self.label_types)
        decisions.check_thresholds(self.thresholds)
        self._grammar = Grammar.of(self.grammar)

    @property
    def symmetric(self) -> list[str]:
        return self.inventory.symmetric if self.labels else self.symmetric_labels

    def setting(self, name: str) -> Any:
        return tuple(self.symmetric) if name == "symmetric_labels" else super().setting(name)

    # The types and the threshold of each label

    @property
    def limits(self) -> Limits:
        """Built again after any change, even one that was made in place."""
        settings = (
            self.inventory,
            self.label_types,
            self.thresholds,
            self.mention_types,
            self._learnt_types,
        )
        if self._limits is None or self._limits[0] != settings:
            copies = deepcopy(settings)
            known, types, thresholds, mention_types, learnt = copies
            # The config's types are strict, even where training happened to learn the same.
            own = self._configured["label_types"]
            learnt = replace(
                learnt, labels={k: v for k, v in learnt.labels.items() if k not in own}
            )
            self._limits = copies, Limits(known, types, thresholds, mention_types, learnt)
            self._limits[1].warn_of_strangers(self.component, self.warn_once)
        return self._limits[1]

    def saved_settings(self) -> dict[str, Any]:
        saved = super().saved_settings()
        saved["present"]["thresholds"] = {k: float(value) for k, value in self.thresholds.items()}
        return saved | {"learnt": asdict(self._learnt_types)}

    def restore_settings(self, saved: Mapping[str, Any]) -> None:
        super().restore_settings(saved)
        self._learnt_types = LearntTypes(**saved["learnt"])

    def _learn_label_types(
        self, examples: Sequence[Example], relations: Sequence[Sequence[Relation]]
    ) -> None:
        """Call this before the inventory learns. What the user has set or removed stays so."""
        ends = []
        for example, related in zip(examples, relations, strict=True):
            read = {Place.of(s): s.label_ for s in reversed(self._gold_mentions(example))}
            for r in related:
                for side, span in zip(decisions.SIDES, (r.head, r.tail), strict=True):
                    types = span.label_, read.get(Place.of(span), span.label_)
                    gold, as_read = (self.mention_types.get(name, name) or "" for name in types)
                    ends.append(TypedEnd(r.label, side, gold, as_read))
        is_resumed = len(self.inventory.types) > 1 or self.inventory.untyped
        earlier, resumed = self._learnt_types.labels, self.labels if is_resumed else ()
        self._learnt_types = LearntTypes.of(ends, self._learnt_types, resumed)
        labels = {*self.label_types, *earlier}
        own = {label for label in labels if self.label_types.get(label) != earlier.get(label)}
        own.update(self._configured["label_types"])
        learnt = {k: deepcopy(v) for k, v in self._learnt_types.labels.items() if k not in own}
        self.label_types = learnt | {k: v for k, v in self.label_types.items() if k in own}

    # Candidates

    @property
    def sentence_rule(self) -> SentenceRule:
        return getattr(self.candidates, "sentence_rule", super().sentence_rule)

    def propose(
        self, tokens: Tokens, found: Mapping[int, Sequence[tuple[Span, float]]] | None = None
    ) -> Pairs:
        """`found` holds, by a Doc's number, scored mentions that stand in for the Doc's own."""
        placed: list[tuple[int, Span]] = []
        probabilities: list[float] = []
        for number, doc in enumerate(tokens.docs):
            scored = found[number] if found and number in found else self._scored_mentions(doc)
            placed += [(number, span) for span, _ in scored]
            probabilities += [score for _, score in scored]
        return self._pairs(tokens, placed, probabilities)

    def _scored_mentions(self, doc: Doc) -> list[tuple[Span, float]]:
        spans = mentions_of(doc, self.spans_key)
        if not spans and len(doc) and not has_mentions(doc, self.spans_key):
            self.warn_once(
                f"'{self.component}' met a Doc without mentions, and nothing before it finds "
                f"any. Set doc.spans['{self.spans_key}'] or doc.ents, or train with "
                "`--mentions train`."
            )
        scores = extensions.mention_scores(doc) if len(spans) > 1 else {}
        return [(span, scores.get(extent(span), SUPPLIED)) for span in spans]

    def _pairs(
        self, tokens: Tokens, placed: list[tuple[int, Span]], probabilities: list[float]
    ) -> Pairs:
        labels = [span.label_ for _, span in placed]
        numbers = {label: self._type_number(label) for label in dict.fromkeys(labels)}
        kept = [place for place, label in enumerate(labels) if numbers[label] >= 0]
        mentions = Mentions(
            tokens,
            [placed[place] for place in kept],
            [numbers[labels[place]] for place in kept],
            self.inventory.types,
            [probabilities[place] for place in kept],
        )
        one, other = (np.asarray(side, dtype=np.int64) for side in self.candidates(mentions))
        return Pairs(mentions, np.minimum(one, other), np.maximum(one, other), self._grammar)

    def _type_number(self, label: str) -> int:
        """-1 for a mention that is to be ignored."""
        mapped, known = self.mention_types.get(label, label), self.inventory.types
        if mapped is None:
            return -1
        if mapped in known and (mapped or self.inventory.untyped):
            return known.index(mapped)
        if mapped or label not in self.mention_types:
            seen = ", ".join(known[1:]) or "untyped mentions only"
            self.warn_once(
                f"'{self.component}' never saw the mention type '{mapped}' (it knows {seen}), and "
                "treats it as untyped. Its `mention_types` setting maps types, as in "
                '{"PERSON": "Peop"}, or ignores them, as in {"DATE": None}.'
            )
        return 0

    def anchors(self, candidates: Pairs) -> Array:
        return candidates.starts[0]

    def allowed(self, candidates: Pairs) -> Pairs:
        return candidates[np.flatnonzero(self.limits.allowed_for(candidates).any(1))]

    def mention_scores(self, candidates: Pairs) -> MentionScores:
        logs = np.log(np.maximum(candidates.mentions.probabilities, _LEAST_PROBABILITY))
        return MentionScores(candidates.is_found, logs[candidates.first] + logs[candidates.second])

    # Gold

    def _marked(self, reference: Doc) -> tuple[list[Relation], list[Relation]]:
        """The relations, and the pairs that are marked as unrelated."""
        marked = reference._.lrfr_relations
        unrelated = [r for r in marked if r.label in self.negative_labels]
        related = [r for r in marked if r.label not in self.negative_labels]
        return related, unrelated + reference._.lrfr_non_relations

    def _gold_mentions(self, example: Example) -> list[Span]:
        reference, predicted, key = example.reference, example.predicted, self.spans_key
        groups = (reference, key), (reference, MENTIONS_KEY), (predicted, key)
        spans = next((live_spans(doc, key) for doc, key in groups if key in doc.spans), None)
        if spans is None:
            spans = list(reference.ents or predicted.ents)
        related, unrelated = self._marked(reference)
        return spans + [span for r in related + unrelated for span in (r.head, r.tail)]

    def propose_for_training(self, tokens: Tokens, examples: Sequence[Example]) -> Pairs:
        placed = [(n, span) for n, eg in enumerate(examples) for span in self._gold_mentions(eg)]
        return self._pairs(tokens, placed, [SUPPLIED] * len(placed))

    def gold_labels(self, candidates: Pairs, examples: Sequence[Example]) -> GoldLabels:
        golds = [Marked(eg.reference, *self._marked(eg.reference)) for eg in examples]
        return gold_labels_for(candidates, golds, self.inventory)

    # Labels

    @property
    def labels(self) -> tuple[str, ...]:
        return self.inventory.labels

    def add_label(self, label: str) -> None:
        self.inventory.add_label(label, label in self.symmetric_labels)

    def learn_inventory(self, examples: Sequence[Example]) -> int:
        known = self.inventory
        directed = set(known.labels) - set(known.symmetric)
        if late := sorted(directed.intersection(self.symmetric_labels)):
            self.warn_once(f"{late} stay directed, as the saved model learnt them.")
        relations = [self._marked(example.reference)[0] for example in examples]
        if self.learn_types:
            self._learn_label_types(examples, relations)
        known.learn(relations, self.symmetric_labels)
        types: set[str | None] = set()
        for example in examples:
            firsts = {Place.of(s): s.label_ for s in reversed(self._gold_mentions(example))}
            types.update(self.mention_types.get(label, label) for label in firsts.values())
        known.types = list(dict.fromkeys([*known.types, *sorted(filter(None, types))]))
        known.untyped |= "" in types
        return sum(map(len, relations))

    def label_parts(self) -> list[list[Hashable]]:
        if not self.factor_labels:
            return [[choice] for choice in self.inventory.choices]
        parts: list[list[Hashable]] = []
        for choice in self.inventory.choices:
            labels = dict.fromkeys(label for label, _ in choice)
            # An added label's score is what it adds to the choice without it, be that "none".
            none = [None] if labels.keys() <= set(self.inventory.added) else []
            parts.append([*none, *choice, *labels])
        return parts

    # Decisions

    def _decide(self, prediction: Prediction[Pairs]) -> Decisions:
        return Decisions.of(prediction, self.limits)

    def accepted(self, prediction: Prediction[Pairs]) -> Array:
        return np.flatnonzero(self._decide(prediction).is_written.any(1))

    def write(self, docs: Sequence[Doc], prediction: Prediction[Pairs] | None) -> None:
        for doc in docs:
            extensions.clear(doc, extensions.RELATIONS, self.component)
        if prediction is None:
            return
        pairs, decided = prediction.candidates, self._decide(prediction)
        spans, rows, parts = pairs.mentions.spans, *decided.is_written.nonzero()
        numbers = pairs.tokens.doc[self.anchors(pairs)[rows]]
        columns = numbers, pairs.first[rows], pairs.second[rows], parts
        for number, first, second, part, score in zip(
            *(column.tolist() for column in columns),
            decided.probabilities[rows, parts],
            strict=True,
        ):
            label, way = decided.parts[part]
            head, tail = (second, first) if way == BACKWARD else (first, second)
            ends = spans[head], spans[tail]
            extensions.store_relation(docs[number], self.component, *ends, label, score)

    def margins(self, prediction: Prediction[Pairs]) -> Array:
        return decisions.margins(prediction, self.limits)

    # Explanations

    def verdict(self, prediction: Prediction[Pairs], instance: int, is_accepted: bool) -> Verdict:
        return decisions.verdict(prediction, instance, self.limits)

    def about(
        self, prediction: Prediction[Pairs], head: Span | None = None, tail: Span | None = None
    ) -> Array:
        """`head` and `tail`, in either order, keep only the pairs with those mentions."""
        pairs = prediction.candidates
        rows = np.ones(len(pairs), dtype=bool)
        for span in (span for span in (head, tail) if span is not None):
            start, end = pairs.tokens.extents([(0, *extent(span))])
            same = (pairs.mentions.starts == start) & (pairs.mentions.ends == end)
            rows &= same[pairs.first] | same[pairs.second]
        return rows

    def unscored(
        self, doc: Doc, head: Span | None = None, tail: Span | None = None
    ) -> list[Explanation]:
        if head is None or tail is None:
            return []
        known = set(map(extent, mentions_of(doc, self.spans_key)))
        reason = "the mentions are in different sentences, too far apart, or of an ignored type"
        if strangers := [span.text for span in (head, tail) if extent(span) not in known]:
            reason = f"'{strangers[0]}' is not one of the Doc's mentions"
        note = f"never scored: {reason}"
        return [Explanation((head, tail), "", NO_RELATION, False, 0.0, 0.0, (), note)]
