"""`lrfr_mentions`: which spans are mentions, and of what type."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import filter_spans

from ...engine.task import GoldLabels, Prediction, Task, Verdict, distance_from
from ...errors import LrfrError
from ...features.arrays import Array
from ...features.sentences import SentenceRule, paragraph_breaks
from ...features.tokens import Tokens
from ...records import extensions
from ...records.explanations import Explanation
from ...records.marks import MENTION_LOOK, extent
from ...records.origins import CALLER, OPEN, is_supplied, mark_found, owner_of, set_owner
from ...records.spans import MENTIONS_KEY, mentions_of
from ..span_labels import SpanLabels
from .candidates import SpanFinder, Spans, barred_words, decode, edge_words
from .gold import as_recognised, gold_mentions, is_complete, may_be_unmarked, really_nest

_WORTH_EXPLAINING = 0.05  # the probability of a span that `explain` lists unasked


@dataclass
class MentionInventory:
    types: list[str] = field(default_factory=list)  # "" is that of untyped mentions
    nested: bool = False
    never_first: list[str] = field(default_factory=list)
    never_last: list[str] = field(default_factory=list)
    trusts_partial: bool = False  # whether partly annotated text must show what is no mention
    added: list[str] = field(default_factory=list)  # types that were taught later, on their own


@dataclass(eq=False)
class MentionTask(Task[Spans, MentionInventory]):
    """Decides which spans of a sentence are mentions, and of what type."""

    inventory_type = MentionInventory
    gold_name = f"mentions in doc.spans['{MENTIONS_KEY}'] or doc.ents"
    reads_stock_ner = True
    default_threshold = 0.4
    chunk_size = 8192

    spans_key: str
    max_length: int

    _finder = SpanFinder([], [])
    _last_words = frozenset[str]()  # of the mentions in training

    def validate(self) -> None:
        super().validate()
        if self.max_length < 1:
            raise LrfrError(f"max_length must be 1 or more, got {self.max_length}.")

    # Candidates

    @property
    def sentence_rule(self) -> SentenceRule:
        return paragraph_breaks

    def propose(self, tokens: Tokens) -> Spans:
        barred = self.inventory.never_first, self.inventory.never_last
        if self._finder.barred != barred:
            self._finder = SpanFinder(*barred)
        return self._finder(tokens, self.max_length)

    def anchors(self, candidates: Spans) -> Array:
        return candidates.starts

    def skips(self, doc: Doc) -> bool:
        """Mentions that the caller supplied win, and so do those that it found before."""
        owner = owner_of(doc)
        if owner in (CALLER, OPEN, self.component):
            return owner != OPEN
        spans = mentions_of(doc, self.spans_key)
        if owner:  # another recogniser's will do, if their types are known
            return bool(spans) and all(span.label_ in self.inventory.types for span in spans)
        # Nothing has said where the entities came from, so their types must tell.
        return self.spans_key in doc.spans or bool(spans) and all(map(self._is_own_type, spans))

    def reopen(self, doc: Doc) -> None:
        """Take a Doc's mentions away, so that it is no longer skipped."""
        doc.spans.pop(self.spans_key, None)
        doc.set_ents([], default="missing")
        set_owner(doc, OPEN)

    def _is_own_type(self, span: Span) -> bool:
        return span.label_ in self.inventory.types and span.label_ not in self.source.entity_types

    def _seeds(self, doc: Doc) -> list[Span]:
        """The entities that rules have set, to which the recogniser adds."""
        if owner_of(doc) == OPEN:
            return list(doc.ents)
        seeds = [entity for entity in doc.ents if entity.id or self._is_own_type(entity)]
        if seeds and not is_supplied(doc):
            scored = {extent(mention.span) for mention in doc._.lrfr_mentions}
            return [seed for seed in seeds if extent(seed) not in scored]
        return []

    # Labels

    def gold_labels(self, candidates: Spans, examples: Sequence[Example]) -> GoldLabels:
        golds, known = [example.reference for example in examples], self.inventory
        spans = [[(s, s.label_) for s in gold_mentions(doc, self.spans_key)] for doc in golds]
        complete = [is_complete(doc, self.spans_key) for doc in golds]
        labelled = SpanLabels(candidates.tokens, spans, known.types)
        gold = labelled.gold_labels(candidates.starts, candidates.ends, complete)
        if known.trusts_partial and not all(complete):
            is_open = may_be_unmarked(candidates, labelled.starts, labelled.ends, self._last_words)
            gold.weight[~is_open] = 1
        return gold

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(filter(None, self.inventory.types))

    def add_label(self, label: str) -> None:
        self.inventory.types.append(label)

    def label_parts(self) -> list[list[Any]]:
        """All types share a part, which learns what any mention looks like. An added type
        starts from "none" instead."""
        known = self.inventory
        return [[None], *([None if name in known.added else True, name] for name in known.types)]

    def learn_inventory(self, examples: Sequence[Example]) -> int:
        known, golds = self.inventory, [example.reference for example in examples]
        groups = [gold_mentions(doc, self.spans_key) for doc in golds]
        spans = [span for group in groups for span in group]
        complete = [is_complete(doc, self.spans_key) for doc in golds]
        has_any = any(group for group, whole in zip(groups, complete, strict=True) if whole)
        known.trusts_partial = 2 * sum(complete) < len(golds) or not has_any
        self._last_words = frozenset(span[-1].lower_ for span in spans)
        firsts, lasts = edge_words(spans)
        if known.never_first or known.never_last:
            # Going on from a saved model, whose own edge words are no longer known.
            known.never_first = [word for word in known.never_first if not firsts[word]]
            known.never_last = [word for word in known.never_last if not lasts[word]]
        else:
            known.never_first, known.never_last = (barred_words(golds, n) for n in (firsts, lasts))
        known.types = list(dict.fromkeys([*known.types, *sorted(span.label_ for span in spans)]))
        known.nested |= really_nest(groups)
        return len(spans)

    # Decisions

    def accepted(self, prediction: Prediction[Spans]) -> Array:
        """The likeliest first, each unless it overlaps a likelier one or a seed."""
        spans, doubt = prediction.candidates, prediction.probabilities[:, 0]
        tokens = spans.tokens
        likely = (1 - doubt >= prediction.thresholds).nonzero()[0]
        likely = likely[doubt[likely].argsort(kind="stable")]
        seeds = [(n, *extent(s)) for n, doc in enumerate(tokens.docs) for s in self._seeds(doc)]
        taken = zip(*(edges.tolist() for edges in tokens.extents(seeds)), strict=True)
        kept = decode(spans.starts[likely], spans.ends[likely], taken, nested=self.inventory.nested)
        return np.sort(likely[kept])

    def found(self, prediction: Prediction[Spans] | None) -> dict[int, list[tuple[Span, float]]]:
        """The accepted mentions and their scores, by the number of their Doc."""
        found = defaultdict(list)
        if prediction is not None:
            spans, rows = prediction.candidates, self.accepted(prediction)
            probabilities = prediction.probabilities[rows]
            columns = spans.starts[rows], spans.ends[rows], probabilities[:, 1:].argmax(1)
            lists = (column.tolist() for column in (*columns, probabilities[:, 0]))
            for start, end, kind, doubt in zip(*lists, strict=True):
                span = spans.tokens.span(start, end, self.inventory.types[kind])
                found[spans.tokens.doc.item(start)].append((span, 1 - doubt))
        return found

    def mentions(
        self, docs: Sequence[Doc], prediction: Prediction[Spans] | None
    ) -> dict[int, list[tuple[Span, float]]]:
        """The mentions that `write` would give each Doc that it does not skip, by its number."""
        found = self.found(prediction)
        return {
            number: [(seed, 1.0) for seed in self._seeds(doc)] + found[number]
            for number, doc in enumerate(docs)
            if len(doc) and not self.skips(doc)
        }

    def with_mistakes(
        self, examples: Sequence[Example], prediction: Prediction[Spans] | None
    ) -> list[Example]:
        """The examples with the predicted mentions in their gold, for the tasks that read them."""
        found = self.found(prediction)
        return [
            as_recognised(example, [span for span, _ in found[number]], self.spans_key)
            for number, example in enumerate(examples)
        ]

    def write(self, docs: Sequence[Doc], prediction: Prediction[Spans] | None) -> None:
        found = self.found(prediction)
        for number, doc in enumerate(docs):
            if len(doc) and not self.skips(doc):
                self._write(doc, found[number])

    def _write(self, doc: Doc, found: list[tuple[Span, float]]) -> None:
        seeds, known = self._seeds(doc), self.inventory
        # A prediction may be written to copies of the Docs that it was made for.
        spans = [s if s.doc is doc else Span(doc, s.start, s.end, s.label) for s, _ in found]
        owns_entities = owner_of(doc) == OPEN or not doc.has_annotation("ENT_IOB")
        if owns_entities:
            seeded = {token.i for seed in seeds for token in seed}
            free = [s for s in spans if s.label and seeded.isdisjoint(range(s.start, s.end))]
            doc.set_ents([*seeds, *(filter_spans(free) if known.nested else free)])
        if known.nested or "" in known.types or not owns_entities or self.spans_key in doc.spans:
            doc.spans[self.spans_key] = sorted([*seeds, *spans], key=lambda s: (s.start, -s.end))
        extensions.clear(doc, extensions.MENTIONS)
        for span, (_, score) in zip(spans, found, strict=True):
            extensions.store_mention(doc, self.component, span, score)
        if seeds:
            mark_found(doc, seeds, self.component)
        set_owner(doc, self.component)

    def margins(self, prediction: Prediction[Spans]) -> Array:
        return distance_from(prediction.thresholds, 1 - prediction.probabilities[:, 0])

    # Explanations

    def verdict(self, prediction: Prediction[Spans], instance: int, is_accepted: bool) -> Verdict:
        spans, probabilities = prediction.candidates, prediction.probabilities[instance]
        best, threshold = int(probabilities[1:].argmax()), prediction.thresholds[instance]
        label, probability = self.inventory.types[best], 1 - float(probabilities[0])
        note = "it overlaps a likelier mention, or one that a rule found"
        if probability < threshold:
            note = f"below the threshold of {threshold:g}"
        return Verdict(
            spans=(spans.tokens.span(spans.starts[instance], spans.ends[instance], label),),
            choice=best + 1,
            rival=0,
            choice_name=label or "mention",
            rival_name=MENTION_LOOK.nothing,
            probability=probability,
            note="" if is_accepted else note,
            threshold=float(threshold),
        )

    def about(self, prediction: Prediction[Spans], span: Span | None = None) -> Array:
        """Without a span: the mentions, and the spans that came near to being one."""
        if span is None:
            least = np.minimum(prediction.thresholds, _WORTH_EXPLAINING)
            return 1 - prediction.probabilities[:, 0] >= least
        spans = prediction.candidates
        start, end = spans.tokens.extents([(0, *extent(span))])
        return (spans.starts == start) & (spans.ends == end)

    def unscored(self, doc: Doc, span: Span | None = None) -> list[Explanation]:
        if span is None:
            return []
        reason = (
            "it crosses a sentence break, or no mention in training had such a word at its edge"
        )
        if len(span) > self.max_length:
            reason = f"it is longer than max_length, {self.max_length} tokens"
        note = f"never scored: {reason}"
        return [Explanation((span,), "", MENTION_LOOK.nothing, False, 0.0, 0.0, (), note)]
