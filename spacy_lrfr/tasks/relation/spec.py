"""The relation task's presets, the functions that they name, and what `lrfr inspect` says."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import registry

from ...engine.templates import Registered
from ...errors import LrfrError
from ...features.sentences import paragraph_breaks
from ...records.docs import lacks_negatives
from ...records.documents import NEGATIVE_LABELS
from ...records.findings import Finding, finding
from ...records.spans import MENTIONS_KEY, mentions_of
from .. import blocks
from ..blocks import cp, full_rank, misc
from ..interfaces import Presets, Survey, TaskSpec
from ..mention.spec import length_reach
from ..scoring import batches, generator, reach
from .candidates import Mentions, SentencePairs
from .evaluation import RelationAnnotations, score_relations
from .hedges import Hedges
from .task import RelationTask
from .templates import fast, fast_with_lists, paper, tuned

_MODEL = blocks.tensor_sum(full_rank(scale=0.3), cp(96), cp(32), **blocks.REGULARISED)
# Released pipelines have no `grammar`, and were trained with these arcs alone.
_RELEASED_GRAMMAR = {"conjuncts": ["conj"], "appositions": ["appos"]}
_GRAMMAR = {"grammar": {"conjuncts": ["conj", "cj"], "appositions": ["appos", "app"]}}

PRESETS = Presets(
    defaults={
        **blocks.SHARED,
        "model": _MODEL,
        "traits": [*blocks.TRAITS, "shape", "word"],
        "templates": {"preset": misc("FastRelationTemplates", version=2)},
        "candidates": misc("SentencePairs", version=2),
        "recogniser": None,
        "threshold": None,
        "thresholds": {},
        "label_types": {},
        "learn_types": True,
        "spans_key": MENTIONS_KEY,
        "mention_types": {},
        "symmetric_labels": [],
        "negative_labels": list(NEGATIVE_LABELS),
        "factor_labels": True,
        "grammar": _RELEASED_GRAMMAR,
        "scorer": {"@scorers": "spacy_lrfr.relation_scorer.v1"},
    },
    weight_decay=1.0,
    changes={
        "fast": _GRAMMAR | {"stock_ner": "auto"},
        "tuned": {
            **_GRAMMAR,
            "templates": {"preset": misc("TunedRelationTemplates", reads_parse=False)},
            "margin": 1.0,
        },
        "accurate": _GRAMMAR | blocks.for_encoder(_MODEL),
        "paper": blocks.as_in_paper(
            "PaperRelationTemplates",
            blocks.tucker(property_rank=20, learn_labels=False),
            factor_labels=False,
            learn_types=False,
        ),
    },
    # The paper's is 0.05. Its templates sum long bags of words, and in batches that overshoots.
    paper_rate=0.015,
)


@registry.misc("spacy_lrfr.FastRelationTemplates.v1")
def fast_templates() -> Callable:
    return Registered("FastRelationTemplates.v1", fast)


@registry.misc("spacy_lrfr.FastRelationTemplates.v2")
def hedged_templates(cues: dict[str, list[str]] | None = None) -> Callable:
    return Registered("FastRelationTemplates.v2", partial(fast_with_lists, Hedges(cues)))


@registry.misc("spacy_lrfr.TunedRelationTemplates.v1")
def tuned_templates(
    cues: dict[str, list[str]] | None = None, reads_parse: bool = False
) -> Callable:
    templates = partial(tuned, Hedges(cues), reads_parse=reads_parse)
    return Registered("TunedRelationTemplates.v1", templates)


@registry.misc("spacy_lrfr.PaperRelationTemplates.v1")
def paper_templates() -> Callable:
    return Registered("PaperRelationTemplates.v1", paper)


@registry.misc("spacy_lrfr.SentencePairs.v1")
def sentence_pairs(window: int = 0, max_distance: int = 200, max_neighbours: int = 100) -> Callable:
    return SentencePairs(window, max_distance, max_neighbours)


@registry.misc("spacy_lrfr.SentencePairs.v2")
def mended_pairs(window: int = 0, max_distance: int = 200, max_neighbours: int = 100) -> Callable:
    return SentencePairs(window, max_distance, max_neighbours, paragraph_breaks)


@registry.scorers("spacy_lrfr.relation_scorer.v1")
def scorer() -> Callable:
    return score_relations


NO_NEGATIVES = (
    "The data marks no pair as unrelated, so the model will find a relation between any two "
    "mentions. Add pairs labelled no_relation, or text in which every relation is marked."
)
_WIDER = (1, 2, 3)  # sentences more than the window asked for


def negatives(examples: Sequence[Example]) -> list[Finding]:
    """A finding that belongs with the one on labels, if there is anything to say."""
    if not lacks_negatives([example.reference for example in examples]):
        return []
    return [finding("labels", "", [NO_NEGATIVES], "")]


def _pairs_reached(examples: Sequence[Example], window: int) -> tuple[int, list[str]]:
    """How many pairs are candidates, and the gold relations that are not among them."""
    generate, count, missed = generator(PRESETS.defaults["candidates"], window=window), 0, []
    for tokens, batch in batches(examples, paragraph_breaks):
        placed = [(n, span) for n, eg in enumerate(batch) for span in mentions_of(eg.reference)]
        mentions = Mentions(tokens, placed, [0] * len(placed), [""])
        extents = list(zip(mentions.starts.tolist(), mentions.ends.tolist(), strict=True))
        candidates = zip(*generate(mentions), strict=True)
        pairs = {frozenset((extents[first], extents[second])) for first, second in candidates}
        count += len(pairs)
        for example, offset in zip(batch, tokens.doc_starts.tolist(), strict=False):
            for r in example.reference._.lrfr_relations:
                ends = frozenset((offset + s.start, offset + s.end) for s in (r.head, r.tail))
                if ends not in pairs:
                    missed.append(f"{r.label}({r.head.text}, {r.tail.text})")
    return count, missed


def pair_reach(examples: Sequence[Example], window: int) -> Finding:
    total = sum(len(example.reference._.lrfr_relations) for example in examples)
    count, missed = _pairs_reached(examples, window)
    wider, left = [], len(missed)
    for size in (window + more for more in _WIDER if left):
        pairs, still_missed = _pairs_reached(examples, size)
        if len(still_missed) < left:
            left = len(still_missed)
            wider.append({"window": size, "share": 1 - left / total, "candidates": pairs})
    options = [
        f"--window {w['window']} reaches {w['share']:.1%} with {w['candidates']:,} pairs"
        for w in wider
    ]
    advice = (
        f"Across sentences, {'; '.join(options)}. More pairs cost time and precision, so compare "
        "dev scores."
        if wider
        else "A slightly wider --window does not help: the mentions lie far apart, or are the same."
    )
    summary = f"relations are among the {count:,} candidate pairs"
    return reach(summary, total, missed, advice, candidates=count, window=window, wider=wider)


class RelationSpec(TaskSpec):
    name = "relation"
    factory = "lrfr_relation"
    extension = "lrfr_relations"
    task_type = RelationTask
    annotations = RelationAnnotations()
    presets = PRESETS
    other_scores = ("lrfr_relation_p", "lrfr_relation_r")
    options = ("mentions", "schema", "symmetric_labels", "window")
    includes = ("mentions",)

    def findings(self, survey: Survey) -> list[Finding]:
        examples = survey.examples
        pairs = pair_reach(examples, survey.window)
        return [*negatives(examples), pairs, length_reach(examples)]

    def configure(
        self, settings: dict[str, Any], golds: Sequence[Doc], options: Mapping[str, Any]
    ) -> None:
        asked, labels = (
            set(options["symmetric_labels"]),
            {r.label for d in golds for r in self.gold(d)},
        )
        if strange := sorted(asked - labels):
            raise LrfrError(
                f"--symmetric-label names {strange}, but the labels are {sorted(labels)}."
            )
        declared = {*settings["symmetric_labels"], *options["corpus_symmetric_labels"]}
        settings["symmetric_labels"] = sorted(declared | asked)
        settings["negative_labels"] = list(options["negative_labels"])
        if options["window"] is not None:
            settings["candidates"]["window"] = options["window"]
