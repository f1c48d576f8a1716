"""The encoder that is learnt from nothing: a BiLSTM over each word's vectors and traits."""

from collections.abc import Iterable
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
import safetensors.numpy
import srsly
import torch
from spacy.util import registry
from thinc.api import Optimizer
from torch import Tensor

from ..engine.architectures import check_shares
from ..engine.encoder import Backprop, Encoder
from ..engine.frozen.rows import copy_of
from ..engine.frozen.scorer import Freezer
from ..engine.frozen.words import FrozenWords
from ..engine.index import FeatureCounter, FeatureIndex
from ..engine.shim import TorchShim
from ..engine.word_inputs import WordInputs, normalise
from ..errors import LrfrError
from ..features.arrays import Array, offsets_of, ranges
from ..features.compiled import twinned
from ..features.tokens import Tokens
from ..tensors.lstm import NER_LENGTH, BiLstm, LayerShape, Sentences

_HALF = np.array(0.5, dtype=np.float32)
_SENTENCES_AT_ONCE = 128  # so that a step's gates stay in the processor's cache
_TOKENS_AT_ONCE = 20_000  # in prediction, which bounds the memory of the inputs


class BiLstmEncoder(Encoder):
    """Runs `tensors.lstm.BiLstm`. Over a frozen encoder, it reads that one's vectors too, and
    gives them before its own.

    Args:
        shim: Holds the module.
        traits: The names of the traits that it reads.
        width: Of its own output.
    """

    def __init__(self, shim: TorchShim, traits: list[str], width: int) -> None:
        self.shim = shim
        self.signature = traits
        self.index = FeatureIndex(WordInputs(), traits)
        self.below: Encoder | None = None
        self._width = width
        self._frozen = Freezer(FrozenLstm)

    @property
    def learnt_width(self) -> int:
        return self._width

    @property
    def width(self) -> int:
        return self._width + (self.below.width if self.below else 0)

    def attach(self, inputs: WordInputs, below: Encoder | None) -> None:
        if below is not None and below.learnt_width:
            raise LrfrError("A BiLSTM `layer` reads only a frozen `context`. Set `layer` to null.")
        self.index.inputs, self.below = inputs, below

    def reset(self) -> None:
        self.index.clear()
        self.shim.from_bytes(b"")

    def build(self, corpus: Iterable[Tokens], min_count: int) -> None:
        counter, ner_width = FeatureCounter(self.index), 0
        for tokens in corpus:
            counter.add_words(tokens, np.arange(tokens.count))
            ner_width = tokens.entities.vectors.shape[1]
        counter.extend_index(min_count)
        width = self.index.inputs.width + self.width - self._width
        self.shim.build(LayerShape(width, len(self.index.traits), ner_width))

    def encode(self, tokens: Tokens, used: Array) -> Array:
        """Only the sentences that are used, each once for all the models that read this batch."""

        def nothing_yet() -> tuple[Array, Array]:
            vectors = np.empty((tokens.count, self.width), dtype=np.float32)
            return vectors, np.zeros(tokens.sentence[-1], dtype=bool)

        key = self.shim.version, tokens.sentence_rule, tokens.entities.unread
        vectors, is_done = tokens.once(key, nothing_yet)
        is_used = np.zeros_like(is_done)
        is_used[tokens.sentence[used]] = True
        numbers = (is_used & ~is_done).nonzero()[0]
        starts = tokens.sentence_bounds[numbers]
        lengths = tokens.sentence_bounds[numbers + 1] - starts
        offsets = offsets_of(lengths)
        cuts = offsets.searchsorted(np.arange(0, offsets[-1], _TOKENS_AT_ONCE)).tolist()
        for first, end in pairwise(sorted({*cuts, len(numbers)})):
            words = ranges(starts[first:end], lengths[first:end])
            vectors[words] = self._encode(tokens, words, lengths[first:end])
        is_done[numbers] = True
        return vectors.take(used, 0)

    def _encode(self, tokens: Tokens, words: Array, lengths: Array) -> Array:
        """`words` are the tokens of whole sentences, which have these lengths."""
        # While the weights keep changing, freezing them would cost more than it saves.
        if self.is_training or self.shim.device.type != "cpu":
            return self._run(self._sentences(tokens, words, lengths), is_train=False)[0].numpy()
        below = None if self.below is None else self.below.encode(tokens, words)
        own = self._frozen(self.shim, self.index)(tokens, words, lengths, below)
        return own if below is None else np.hstack([below, own])

    def _sentences(self, tokens: Tokens, words: Array, lengths: Array) -> Sentences:
        rows = self.index.word_rows(tokens, words)
        if self.below is not None:
            rows = rows.extended(torch.from_numpy(self.below.encode(tokens, words)))
        ner_vectors = tokens.entities.vectors[words].astype(np.float32)
        return Sentences(rows, torch.from_numpy(ner_vectors), torch.from_numpy(lengths))

    def _run(self, sentences: Sentences, is_train: bool) -> tuple[Tensor, Backprop]:
        own, backprop = self.shim(sentences, is_train)
        if self.below is None:
            return own, backprop
        below = sentences.tokens.vectors[:, -self.below.width :]
        return torch.cat([below, own], 1), lambda gradient: backprop(gradient[:, -self._width :])

    def prepare(self, tokens: Tokens) -> Sentences:
        return self._sentences(tokens, tokens.index[:-1], np.diff(tokens.sentence_bounds[:-1]))

    def begin_update(self, prepared: Sentences) -> tuple[Tensor, Backprop]:
        return self._run(prepared, is_train=True)

    def finish_update(self, optimizer: Optimizer) -> None:
        self.shim.finish_update(optimizer)

    def end_training(self) -> None:
        self.shim.end_training()

    def to_bytes(self) -> bytes:
        index = safetensors.numpy.save(self.index.to_arrays())
        return srsly.msgpack_dumps({"weights": self.shim.to_bytes(), "index": index})

    def from_bytes(self, data: bytes) -> None:
        saved = srsly.msgpack_loads(data)
        self.shim.from_bytes(saved["weights"])
        self.index.from_arrays(safetensors.numpy.load(saved["index"]))


@registry.architectures("spacy_lrfr.BiLSTM.v1")
def make_bilstm(
    traits: list[str],
    width: int = 256,
    dropout: float = 0.0,
    trait_dropout: float = 0.0,
    averaging: float = 0.0,
    rate: float = 1.0,
) -> Encoder:
    """A BiLSTM encoder. docs/model.md explains the arguments."""
    check_shares(dropout, trait_dropout, averaging)
    if width < 2 or width % 2:
        raise LrfrError(f"The layer's width must be even, and at least 2; got {width}.")
    module = partial(BiLstm, width=width, dropout=dropout, trait_dropout=trait_dropout)
    return BiLstmEncoder(TorchShim(module, LayerShape, averaging, rate), traits, width)


class FrozenLstm:
    """`BiLstm` with numpy alone. Both directions and all four gates take each step together.

    As sigmoid(x) = (1 + tanh(x / 2)) / 2, the weights of the input, forget and output gates are
    halved, and one tanh then serves all four.
    """

    def __init__(self, module: BiLstm, index: FeatureIndex) -> None:
        self.words = FrozenWords(
            [module.words], index, None, module.shape.width - index.inputs.width
        )
        self.of_ner = copy_of(module.ner.weight) * np.float32(NER_LENGTH)
        lstms: Any = module.directions

        def gates(name: str) -> Array:
            """(gates, directions, inputs, state): the input, forget and output gates, the cell."""
            both = np.array([copy_of(getattr(lstm, f"{name}_l0")) for lstm in lstms])
            into, forget, cell, out = np.split(both.reshape(*both.shape[:2], -1), 4, axis=1)
            return np.array([into / 2, forget / 2, out / 2, cell]).swapaxes(2, 3).copy()

        self.of_inputs, self.of_states = gates("weight_ih"), gates("weight_hh")
        self.bias = gates("bias_ih") + gates("bias_hh")

    def __call__(self, tokens: Tokens, words: Array, lengths: Array, below: Array | None) -> Array:
        """(words, width) for the words of whole sentences, which have these lengths."""
        inputs, rows = self._inputs(tokens, words, below)
        gates = inputs @ self.of_inputs
        gates += self.bias
        outputs, starts = inputs.take(rows, 0), offsets_of(lengths)
        longest_first = (-lengths).argsort(kind="stable")
        for start in range(0, len(lengths), _SENTENCES_AT_ONCE):
            group = longest_first[start : start + _SENTENCES_AT_ONCE]
            self._run(gates, rows, starts[group], lengths[group], outputs)
        outputs *= np.float32(2 / outputs.shape[1] ** 0.5)
        return outputs

    def _inputs(self, tokens: Tokens, used: Array, below: Array | None) -> tuple[Array, Array]:
        """The distinct inputs, and each token's row among them."""
        (inputs, rows), width = self.words(tokens, used), self.of_ner.shape[1]
        if below is None and not len(self.of_ner):
            return inputs[:, :width], rows
        inputs = inputs[:, :width].take(rows, 0)
        if below is not None:
            inputs += below @ self.words.of_encoded[:, :width]
        if len(self.of_ner):
            vectors = tokens.entities.vectors[used].astype(np.float32)
            normalise(vectors)
            inputs += vectors @ self.of_ner
        return inputs, np.arange(len(used))

    def _run(self, gates: Array, rows: Array, starts: Array, lengths: Array, sums: Array) -> None:
        """Add the states of some sentences, the longest first, to their tokens' `sums`."""
        half, words = sums.shape[1] // 2, gates.shape[2]
        running = (-lengths).searchsorted(-np.arange(lengths[0]))  # sentences at each step
        sentences = ranges(np.zeros_like(running), running)
        steps = np.arange(lengths[0]).repeat(running)
        forward = starts[sentences] + steps
        backward = (starts + lengths - 1)[sentences] - steps
        wanted = np.array([rows[forward], rows[backward] + words])
        gates = gates.reshape(4, 2 * words, half)
        states = np.empty((2, len(steps), half), dtype=np.float32)
        state, cells = np.zeros((2, 2, len(lengths), half), dtype=np.float32)
        for first, count in zip(offsets_of(running).tolist(), running.tolist(), strict=False):
            advance(state[:, :count] @ self.of_states, gates, wanted, first, cells, states)
            state = states[:, first : first + count]
        sums[forward, :half] += states[0]
        sums[backward, half:] += states[1]


@twinned
def advance(
    step: Array, gates: Array, rows: Array, first: int, cells: Array, states: Array
) -> None:
    """One step of the sentences that still run. It changes `cells`, and fills in their `states`.

    Args:
        step: (gates, directions, sentences, width), what the last states give each gate.
        gates: (gates, inputs, width), what each input gives it.
        rows: (directions, tokens), the number of each token's input, step after step.
        first: Where this step begins in `rows` and in `states`.
    """
    count = step.shape[2]
    step += gates.take(rows[:, first : first + count], 1)
    np.tanh(step, out=step)
    sigmoids, cell = step[:3], cells[:, :count]
    sigmoids *= _HALF
    sigmoids += _HALF
    cell *= step[1]
    cell += step[0] * step[3]
    np.multiply(step[2], np.tanh(cell), out=states[:, first : first + count])
