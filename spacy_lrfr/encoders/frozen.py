"""Encoders that never learn: a Hugging Face model, or the pipeline's own transformer."""

from abc import abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np
import safetensors.numpy
import srsly
from spacy.tokens import Doc
from spacy.util import registry
from thinc.util import to_numpy

from ..engine.encoder import Encoder
from ..engine.memory import SentenceMemory
from ..errors import LrfrError
from ..features.arrays import Array, offsets_of
from ..features.tokens import Tokens, transformer_vectors
from ..files.cache import key_of
from ..progress import progress
from .transformer import Transformer

_CLIP = 6.0  # standard deviations; transformers have a few wild dimensions
_PROBE = ["Ada", "Lovelace", "wrote", "the", "first", "program", "."]


class FrozenEncoder(Encoder):
    """Standardises another model's vectors, so that each dimension has mean 0 in the training text.

    Args:
        length: About the length that a vector gets. A static one has 1.
    """

    def __init__(self, length: float) -> None:
        self.length = length
        self.arrays: dict[str, Array] = {}
        self.revision: str | None = None  # of the weights that it was built on, if that is known

    @abstractmethod
    def raw(self, tokens: Tokens, used: Array) -> Array:
        """The model's own vectors for these tokens."""

    @property
    def width(self) -> int:
        return len(self.arrays["mean"])

    def reset(self) -> None:
        self.arrays, self.revision = {}, None

    def build(self, corpus: Iterable[Tokens], min_count: int) -> None:
        if "mean" in self.arrays:
            return
        count, total, squares = 0, np.zeros(1), np.zeros(1)
        for tokens in progress(corpus, "Encoding", unit=" batches"):
            if tokens.count:
                rows = self.raw(tokens, np.arange(tokens.count)).astype(np.float64)
                count += len(rows)
                total, squares = total + rows.sum(0), squares + (rows * rows).sum(0)
        mean = total / count
        deviation = np.sqrt(np.maximum(squares / count - mean * mean, 1e-8))
        self.arrays |= {"mean": mean.astype("f"), "deviation": deviation.astype("f")}

    def encode(self, tokens: Tokens, used: Array) -> Array:
        if not len(used):
            return np.zeros((0, self.width), dtype=np.float32)
        rows = self.raw(tokens, used)
        if rows.shape[1] != self.width:
            raise LrfrError(
                f"The model was trained on contextual vectors of width {self.width}, but these "
                f"have width {rows.shape[1]}. Use the transformer it was trained with."
            )
        rows -= self.arrays["mean"]
        rows /= self.arrays["deviation"]
        rows.clip(-_CLIP, _CLIP, out=rows)
        rows *= np.float32(self.length / self.width**0.5)
        return rows

    def to_bytes(self) -> bytes:
        arrays = safetensors.numpy.save(self.arrays)
        return srsly.msgpack_dumps({"arrays": arrays, "revision": self.revision})

    def from_bytes(self, data: bytes) -> None:
        saved = srsly.msgpack_loads(data)
        self.arrays, self.revision = safetensors.numpy.load(saved["arrays"]), saved["revision"]


class FrozenTransformer(FrozenEncoder):
    """Reads each sentence alone with a Hugging Face model, which is saved by its name only."""

    def __init__(self, transformer: Transformer, length: float) -> None:
        super().__init__(length)
        self.transformer = transformer
        self._memory = SentenceMemory("encodings")
        self._checked: Any = None  # the arrays that the model is known to fit

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_checked": None}

    def build(self, corpus: Iterable[Tokens], min_count: int) -> None:
        if not self.arrays:
            self.revision = self.transformer.revision
        super().build(corpus, min_count)

    def check(self) -> None:
        """A name can come to mean another model."""
        transformer = self.transformer
        transformer.expected_revision = self.revision
        probe = transformer([_PROBE])[0].mean(0)
        saved = self.arrays.setdefault("probe", probe)
        if saved.shape != probe.shape or not np.allclose(saved, probe, atol=transformer.tolerance):
            raise LrfrError(
                f"The encoder {transformer.identity} is not the one this model was trained on. "
                "Name that one in the component's `context` setting, or train again."
            )
        self._checked = self.arrays

    def raw(self, tokens: Tokens, used: Array) -> Array:
        if self._checked is not self.arrays:
            self.check()
        numbers, rows = sentences_around(tokens, used)
        sentences = tokens.words_between(*(tokens.sentence_bounds[numbers + n] for n in (0, 1)))
        identity = self.transformer.identity, self.transformer.revision
        keys = [key_of(identity, words) for words in sentences]
        found: dict[bytes, bytes] = tokens.once("encodings", dict)
        missing = {k: words for k, words in zip(keys, sentences, strict=True) if k not in found}
        self._memory.is_training = self.is_training
        found.update(self._memory.results(missing, self._encode))
        table = np.frombuffer(b"".join(found[key] for key in keys), dtype="<f4")
        return table.reshape(sum(map(len, sentences)), -1)[rows]

    def _encode(self, sentences: list[list[str]]) -> list[bytes]:
        return [rows.astype("<f4").tobytes() for rows in self.transformer(sentences)]


def sentences_around(tokens: Tokens, used: Array) -> tuple[Array, Array]:
    """The numbers of the sentences that hold these tokens, and each token's place in them all."""
    numbers, place = np.unique(tokens.sentence[used], return_inverse=True)
    starts, ends = tokens.sentence_bounds[numbers], tokens.sentence_bounds[numbers + 1]
    return numbers, offsets_of(ends - starts)[place] + used - starts[place]


class PipelineTransformer(FrozenEncoder):
    """Reads what the pipeline's own transformer has computed already. In a training corpus, which
    cannot hold `trf_data`, the same vectors stand in `doc.tensor`."""

    def raw(self, tokens: Tokens, used: Array) -> Array:
        numbers, place = np.unique(tokens.doc[used], return_inverse=True)
        found: dict[int, Array] = tokens.once("transformer vectors", dict)
        for number in numbers.tolist():
            if number not in found:
                found[number] = self._vectors(tokens.docs[number])
        rows = [found[number] for number in numbers.tolist()]
        starts = offsets_of(np.array([len(part) for part in rows]))[place]
        return np.concatenate(rows)[starts + tokens.place[used]]

    @staticmethod
    def _vectors(doc: Doc) -> Array:
        vectors = transformer_vectors(doc)
        if vectors is None and doc.user_data.get("lrfr_tensor_is_transformer"):
            vectors = to_numpy(doc.tensor)
        if vectors is None:
            raise LrfrError(
                "This component reads the pipeline's transformer, but the Doc has no "
                "`trf_data`. Put a `transformer` component before it."
            )
        return vectors


@registry.misc("spacy_lrfr.Encoder.v1")
def make_frozen_transformer(
    name: str, layers: list[int], length: float = 1.0, precision: str = "float32"
) -> Encoder:
    """A frozen Hugging Face model. See `Transformer` and `FrozenEncoder` for the arguments."""
    if not layers or min(layers) < 1:
        raise LrfrError(f"layers must name at least one layer, counted from 1; got {layers}.")
    return FrozenTransformer(Transformer(name, layers, precision), length)


@registry.misc("spacy_lrfr.PipelineTransformer.v1")
def make_pipeline_transformer(length: float = 1.0) -> Encoder:
    return PipelineTransformer(length)
