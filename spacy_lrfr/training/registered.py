"""The reader, batcher and callback that training configs name."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

from spacy.language import Language
from spacy.training import Example
from spacy.util import registry

from ..corpora import NEGATIVE_LABELS
from ..errors import LrfrError
from ..pipeline.base import TensorPipe
from .data import Reading, Source, load_split, supply_spans


@dataclass(frozen=True)
class SplitReader:
    source: Source
    part: str

    def __call__(self, nlp: Language) -> Iterator[Example]:
        """The Docs carry the base pipeline's vocab and vectors, so `nlp` needs neither, and its
        checkpoints stay small. They are parsed once, and spaCy copies them before it writes."""
        examples = getattr(load_split(self.source), self.part)
        for _, component in nlp.pipeline:
            supply_spans(examples, component)
        return iter(examples)


@registry.readers("spacy_lrfr.Corpus.v1")
def corpus(
    task: str,
    part: str,
    train: str | None,
    dev: str | None,
    pipeline: str,
    seed: int = 0,
    format: str | None = None,
    negative_labels: list[str] | None = None,
    strict: bool = False,
    partial: bool = False,
    ner_types: bool = False,
    transformer: bool = False,
) -> Callable[[Language], Iterable[Example]]:
    if part not in ("train", "dev") or train is None:
        raise LrfrError('The corpus needs a path in `train`, and `part` must be "train" or "dev".')
    negatives = NEGATIVE_LABELS if negative_labels is None else tuple(negative_labels)
    reading = Reading(format, negatives, strict, partial)
    return SplitReader(
        Source(task, train, dev, pipeline, seed, reading, ner_types, transformer), part
    )


def has_our_reader(config: Mapping[str, Any]) -> bool:
    return config.get("corpora", {}).get("dev", {}).get("@readers") == "spacy_lrfr.Corpus.v1"


def dev_reader(config: Mapping[str, Any]) -> SplitReader:
    """From an interpolated training config."""
    if not has_our_reader(config):
        raise LrfrError("This needs a config whose corpora are read by spacy_lrfr.Corpus.v1.")
    return registry.resolve({"dev": config["corpora"]["dev"]})["dev"]


@registry.batchers("spacy_lrfr.EvenBatches.v1")
def even_batches(batches: int = 50, max_words: int = 30_000) -> Callable:
    """Each epoch in about this many batches, so that one schedule suits corpora of any size."""

    def batcher(examples: Iterable[Example]) -> Iterator[list[Example]]:
        examples = list(examples)
        size = min(sum(map(len, examples)) / batches, max_words)
        batch, words = [], 0.0
        for example in examples:
            batch.append(example)
            words += len(example)
            if words >= size:
                yield batch
                batch, words = [], min(words - size, size / 2)
        if batch:
            yield batch

    return batcher


@registry.callbacks("spacy_lrfr.calibrate.v1")
def calibrate() -> Callable[[Language], Language]:
    """For `before_to_disk`: fits each component's probabilities to the dev set."""

    def before_to_disk(nlp: Language) -> Language:
        split = load_split(dev_reader(nlp.config.interpolate()).source)
        for _, component in nlp.pipeline:
            if isinstance(component, TensorPipe) and split.held_out:
                component.calibrate(split.dev)
                # spaCy scored the model as it was before, which is not the one being saved.
                docs = component.pipe(example.predicted.copy() for example in split.dev)
                results = map(Example, docs, (example.reference for example in split.dev))
                scores, recorded = component.score(list(results)), nlp.meta.get("performance", {})
                recorded.update({name: scores[name] for name in recorded.keys() & scores.keys()})
        return nlp

    return before_to_disk
