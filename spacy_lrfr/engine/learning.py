"""Sizes, trains and calibrates the models that share a reader."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from thinc.api import Optimizer
from torch import Tensor

from ..errors import LrfrError
from ..features.arrays import Array
from ..features.tokens import Tokens
from ..tensors.inputs import Batch, size_of
from .architectures import shim_of
from .calibration import Calibration, HeldOut, aligned, fit_scale, fit_threshold
from .encoder import Encoder
from .index import FeatureCounter
from .reading import Reader
from .task import GoldLabels
from .task_model import TaskModel

_DOCS_AT_ONCE = 256
_FEWEST_TO_COUNT = 50  # instances; a handful would be left with no features at all
_KEPT_BYTES = 1 << 30


def _batches(examples: Iterable[Example]) -> Iterator[list[Example]]:
    def end(doc: Doc) -> int:
        return doc[-1].idx + len(doc[-1]) if len(doc) else 0

    for batch in minibatch((eg for eg in examples if len(eg.predicted)), _DOCS_AT_ONCE):
        for example in batch:
            if end(example.predicted) != end(example.reference):
                raise LrfrError(
                    "The two Docs of an Example must have the same text, spaces included; got "
                    f"{example.predicted.text[:60]!r} and {example.reference.text[:60]!r}."
                )
        yield batch


def _read(reader: Reader, examples: Iterable[Example]) -> Iterator[tuple[Tokens, list[Example]]]:
    for batch in _batches(examples):
        yield reader.read([example.predicted for example in batch]), batch


def _labelled(model: TaskModel, candidates: Any, examples: list[Example]) -> tuple[Any, GoldLabels]:
    """Only the instances on which the gold has an opinion."""
    gold = model.task.gold_labels(candidates, examples)
    if gold.weight.all():
        return candidates, gold
    known = gold.weight.nonzero()[0]
    return candidates[known], gold.take(known)


def _instances(model: TaskModel, tokens: Tokens, examples: list[Example]) -> tuple[Any, GoldLabels]:
    return _labelled(model, model.task.propose_for_training(tokens, examples), examples)


def build(
    models: Sequence[TaskModel], examples: Sequence[Example], taught: Collection[str] = ()
) -> None:
    """Give the networks weights for the examples' features. Those that they have are kept.

    Args:
        taught: The labels that settled models are to learn.
    """
    reader = models[0].reader
    for encoder in () if taught else reader.encoders.values():
        encoder.build((tokens for tokens, _ in _read(reader, examples)), models[0].min_count)
    counters, counts = [FeatureCounter(model.index) for model in models], [0] * len(models)
    for tokens, batch in _read(reader, examples):
        for number, (model, counter) in enumerate(zip(models, counters, strict=True)):
            for _, chunk in model.chunks(_instances(model, tokens, batch)[0]):
                rows, templates = model.task.rows(chunk), model.templates
                counter.add_products(templates.products(chunk, rows, templates.learn), tokens)
                counts[number] += len(chunk)
    for model, counter, count in zip(models, counters, counts, strict=True):
        if not count:
            raise LrfrError(
                f"None of the gold {model.task.gold_name} is among the candidates of "
                f"'{model.task.component}'. `lrfr inspect` shows why; the `candidates` setting "
                "widens them."
            )
        counter.extend_index(model.min_count if count >= _FEWEST_TO_COUNT else 1)
        if taught:
            model.extend(taught)
        else:
            model.resize()


def log_loss(scores: Array, gold: GoldLabels, margins: Array | float = 0) -> tuple[float, Array]:
    """The weighted sum of the cross-entropies (section 3 of the paper), and its gradient.

    Args:
        scores: (instances, choices); -inf for a choice that is ruled out.
        margins: (choices,) A right choice is first set back by this, so it has to win by that much.
    """
    scores, wanted = aligned(scores, gold)
    shifted = scores - margins * wanted
    shifted -= shifted.max(1, keepdims=True)
    logs = shifted - np.log(np.exp(shifted).sum(1, keepdims=True))
    weight = gold.weight[:, None]
    loss = -(np.where(wanted != 0, logs, 0) * wanted * weight).sum()
    return float(loss), ((np.exp(logs) - wanted) * weight).astype(np.float32)


def get_loss(model: TaskModel, scores: Array, gold: GoldLabels) -> tuple[float, Array]:
    """The log-loss with the model's margin, which "no record" need not win by."""
    margins = np.full(scores.shape[1], model.margin, dtype=np.float32)
    if model.task.has_none:
        margins[0] = 0
    return log_loss(scores, gold, margins)


class _Chunk(NamedTuple):
    """Some instances of one model, with their features and their gold labels."""

    model: TaskModel
    candidates: Any
    features: Batch
    gold: GoldLabels


class _Prepared(NamedTuple):
    """All that one update needs of a batch of Examples."""

    encoder_input: Any
    chunks: list[_Chunk]


class Trainer:
    """Updates a model, with its recogniser and their encoder.

    Args:
        models: The model, then any recogniser of its mentions.
        with_mistakes: Gives Examples the recogniser's mentions in place of the gold ones.
        caches: Whether a batch that comes again keeps its features. That is only right if its
            Examples never change, which a data set promises and a user's own loop does not.
    """

    def __init__(
        self,
        models: Sequence[TaskModel],
        with_mistakes: Callable[[Sequence[Example]], list[Example]] | None,
        *,
        caches: bool,
    ) -> None:
        self.models = models
        self.reader = models[0].reader
        self.with_mistakes = with_mistakes
        self.caches = caches
        self._cache: dict[Any, tuple[Any, _Prepared]] = {}
        self._size = 0
        self._steps = 0

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_cache": {}, "_size": 0}

    def update(self, examples: Iterable[Example]) -> float:
        """Add the examples' gradients to the networks', and return the loss."""
        return sum(self._backpropagate(self._prepare(batch)) for batch in _batches(examples))

    def finish_update(self, optimizer: Optimizer) -> None:
        for model in self.models:
            model.network.finish_update(optimizer)
        for encoder in self.reader.encoders.values():
            encoder.finish_update(optimizer)

    def _prepare(self, examples: list[Example]) -> _Prepared:
        """In time, every other batch has the recogniser's mentions in place of the gold ones."""
        self._steps += 1
        settling = (self.reader.encoder or Encoder).settling_steps
        is_due = self._steps > settling and self._steps % 2 == 0 and not self._is_settled
        with_mistakes = self.with_mistakes if is_due else None
        # spaCy copies the predicted Docs for each update, but not the references.
        references = [example.reference for example in examples]
        identity = tuple(map(id, references))
        key = with_mistakes is not None, identity
        if key in self._cache:
            return self._cache[key][1]
        tokens = self.reader.read([example.predicted for example in examples])
        if (False, identity) in self._cache:
            prepared, size = self._cache[False, identity][1], 0
        else:
            chunks = [c for model in self._learners[::-1] for c in _chunks(model, tokens, examples)]
            prepared = _Prepared(self._encoder_input(tokens), chunks)
            size = size_of((prepared.encoder_input, *(chunk.features for chunk in chunks)))
        if with_mistakes is not None:
            mistaken = _chunks(self.models[0], tokens, with_mistakes(examples))
            others = [chunk for chunk in prepared.chunks if chunk.model is not self.models[0]]
            prepared = prepared._replace(chunks=others + mistaken)
            size += size_of(tuple(chunk.features for chunk in mistaken))
        if self.caches and self._size < _KEPT_BYTES:
            self._cache[key] = references, prepared
            self._size += size
        return prepared

    @property
    def _is_settled(self) -> bool:
        return self.models[0].is_settled

    @property
    def _learners(self) -> list[TaskModel]:
        return [m for m in self.models if not m.is_settled or shim_of(m.network).open_cells]

    def _encoder_input(self, tokens: Tokens) -> Any:
        """A settled model's encoder learns nothing, so its vectors are all that is needed."""
        if (encoder := self.reader.encoder) is None:
            return None
        return Encoder.prepare(encoder, tokens) if self._is_settled else encoder.prepare(tokens)

    def _backpropagate(self, prepared: _Prepared) -> float:
        encoded: Tensor | None = None
        if self._is_settled:
            encoded = prepared.encoder_input
        elif self.reader.encoder is not None and prepared.chunks:
            encoded, backprop_encoder = self.reader.encoder.begin_update(prepared.encoder_input)
            encoded.requires_grad_(bool(self.reader.encoder.learnt_width))
        total = 0.0
        for model, candidates, features, gold in prepared.chunks:
            task = model.task
            if encoded is not None:
                rows = encoded.index_select(0, features.places)
                if self.reader.encoder is not None and self.reader.encoder.is_narrow:
                    rows = rows.detach().lerp(rows, task.encoder_gradient)
                features = replace(features, encoded=rows)
            scores, backprop = model.network.begin_update(features)
            loss, gradient = get_loss(model, task.to_choices(candidates, scores.numpy()), gold)
            if not np.isfinite(loss):
                raise LrfrError(f"Training '{task.component}' diverged. Lower the learning rate.")
            backprop(scores.new_tensor(task.to_rows(candidates, gradient)))
            total += loss
        if encoded is not None and encoded.grad is not None:
            backprop_encoder(encoded.grad)
        return total


def _chunks(model: TaskModel, tokens: Tokens, examples: list[Example]) -> list[_Chunk]:
    candidates, gold = _instances(model, tokens, examples)
    if not gold.distribution.any(1).all():
        raise LrfrError(
            f"The examples have a label, or labels on one pair, that '{model.task.component}' was "
            "not initialized with. Pass them all to `initialize`, or call `add_label`. "
            "`lrfr train --resume` adds labels to a saved model."
        )
    return [
        _Chunk(model, chunk, model.features(chunk), gold.take(instances))
        for instances, chunk in model.chunks(candidates)
    ]


def calibrate(model: TaskModel, examples: Sequence[Example]) -> None:
    """Fit the probabilities to held-out examples, with their gold mentions or targets."""
    batches = _read(model.reader, examples)
    held_out = [_held_out(model, *_instances(model, tokens, batch)) for tokens, batch in batches]
    model.uncalibrate()
    model.given = _fitted(model, [part for part in held_out if part], model.given, unreached=0)


def calibrate_found(model: TaskModel, examples: Sequence[Example]) -> None:
    """The same for examples whose predicted Docs hold the mentions that the pipeline found."""
    held_out, total = [], 0
    for tokens, batch in _read(model.reader, examples):
        if part := _held_out(model, *_labelled(model, model.task.propose(tokens), batch)):
            held_out.append(part)
        total += _records(_instances(model, tokens, batch)[1])
    reached = sum(_records(part.gold) for part in held_out)
    model.found = None
    model.found = _fitted(model, held_out, model.found_or_guessed, max(total - reached, 0))


def _records(gold: GoldLabels) -> int:
    return int((gold.distribution[:, 0] < 0.5).sum())


def _held_out(model: TaskModel, candidates: Any, gold: GoldLabels) -> HeldOut | None:
    known = np.flatnonzero(gold.distribution.any(1))
    if not len(known):
        return None
    candidates = candidates[known]
    mentions = model.task.mention_scores(candidates)
    log_probability = np.zeros(len(known)) if mentions is None else mentions.log_probability
    return HeldOut(model.scores(candidates), gold.take(known), log_probability)


def _fitted(
    model: TaskModel, held_out: list[HeldOut], prior: Calibration, unreached: int
) -> Calibration:
    fitted = fit_scale(held_out, prior, model.task.has_none)
    if model.task.default_threshold is None:
        return fitted
    return fit_threshold(held_out, fitted, unreached)
