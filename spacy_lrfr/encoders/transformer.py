"""A Hugging Face encoder whose weights never change, shared by the components that name it."""

import hashlib
import warnings
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

import numpy as np
import torch
from spacy.util import minibatch
from thinc.api import get_torch_default_device

from ..engine.shim import survive_fork
from ..errors import LrfrError, LrfrWarning
from ..features.arrays import Array
from .linear_layers import PRECISIONS, number_type, pack_linear_layers
from .pretrained import LOCK, Splitter, Window, load_pretrained, word_means

_BATCH_PIECES = 2048


def _weights_digest(name: str) -> str:
    """A hash of the weight files that transformers reads for a model."""
    from transformers.utils import CONFIG_NAME, cached_file

    folder = Path(str(cached_file(name, CONFIG_NAME))).parent
    files = sorted(folder.glob("model*.safetensors")) or sorted(folder.glob("pytorch_model*.bin"))
    digest = hashlib.sha256()
    for file in files:
        with file.open("rb") as stream:
            while block := stream.read(1 << 20):
                digest.update(block)
    return f"sha256:{digest.hexdigest()}"


class _Network:
    """A loaded tokenizer, and the lowest `depth` layers of a model's encoder."""

    def __init__(self, name: str, depth: int, dtype: torch.dtype) -> None:
        tokenizer, model = load_pretrained(name, None, role="encoder", extra="tuned", depth=depth)
        positions = getattr(model.config, "max_position_embeddings", None)
        self.split = Splitter(tokenizer.backend_tokenizer, positions)
        self.model = model.float().eval().to(get_torch_default_device())
        pack_linear_layers(self.model, dtype)
        self.revision = _weights_digest(name)
        self.width = next(self.read([["a"]], [depth]))[1].shape[1]

    def read(
        self, sentences: Sequence[Sequence[str]], layers: Sequence[int]
    ) -> Iterator[tuple[Window, Array]]:
        """Each window, with the mean of `layers` for its pieces.

        A batch has one length: padding would cost time, and make rounding depend on the batch.
        """
        windows = sorted(self.split(sentences), key=lambda window: len(window.ids))
        for length, group in groupby(windows, lambda window: len(window.ids)):
            for batch in minibatch(group, max(1, _BATCH_PIECES // length)):
                ids = torch.tensor(np.array([w.ids for w in batch]), device=self.model.device)
                with torch.inference_mode():
                    states = self.model(
                        input_ids=ids,
                        attention_mask=torch.ones_like(ids),
                        output_hidden_states=True,
                    ).hidden_states
                    chosen = [states[min(layer, len(states) - 1)] for layer in layers]
                    means = torch.stack(chosen).mean(0).cpu().numpy()
                yield from zip(batch, means, strict=True)


_NETWORKS: WeakValueDictionary[tuple[Any, ...], _Network] = WeakValueDictionary()


def _shared_network(name: str, depth: int, dtype: torch.dtype) -> _Network:
    """Load a network, unless one is held already and its folder has not changed since."""
    files = [(file.resolve(), file.stat()) for file in Path(name).glob("*.*")]
    source = frozenset((file, stat.st_size, stat.st_mtime_ns) for file, stat in files) or name
    key = (source, depth, dtype, get_torch_default_device())
    if (network := _NETWORKS.get(key)) is None:
        network = _NETWORKS[key] = _Network(name, depth, dtype)
    return network


class Transformer:
    """Gives each word the mean of its word pieces' vectors, from a frozen transformer.

    The model is loaded on first use, without the layers above the highest in `layers`. Those
    with the same name and highest layer share one loaded model, which is freed with the last.

    Args:
        name: A model's name on the Hugging Face hub, or its folder. Of an encoder-decoder model,
            such as T5, only the encoder is used.
        layers: The layers to average, counted from 1. A model that lacks one gives its top layer.
        precision: "float32"; "auto" for bfloat16 products on a processor that has them; or "int8".

    Attributes:
        expected_revision: The `revision` that a saved model was trained on, if that is known.
            When the weights have another, the next call gives an `LrfrWarning`.
    """

    def __init__(self, name: str, layers: Sequence[int], precision: str = "float32") -> None:
        if precision not in PRECISIONS:
            raise LrfrError(f"precision must be one of {', '.join(PRECISIONS)}; got '{precision}'.")
        self.name = name
        self.precision = precision
        self.layers = list(layers)
        self.expected_revision: str | None = None
        self._network: _Network | None = None
        self._warned = False

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_network": None}

    @property
    def identity(self) -> str:
        """What decides the vectors, and is known without loading the model."""
        rounding = {torch.bfloat16: " in bfloat16", torch.int8: " in int8"}
        return f"{self.name} {self.layers}" + rounding.get(number_type(self.precision), "")

    @property
    def tolerance(self) -> float:
        """How far rounding may move a number. In 8 bits, RoBERTa's largest move by about 0.2."""
        return 0.5 if self.precision == "int8" else 0.02

    @property
    def revision(self) -> str:
        """A hash of the weight files. Reading it loads the model.

        Unlike the hub's commit, it survives an edit of the model card and a copy to a folder.
        """
        return self._load().revision

    def _load(self) -> _Network:
        survive_fork()
        with LOCK:
            if self._network is None:
                dtype = number_type(self.precision)
                self._network = _shared_network(self.name, max(self.layers), dtype)
            return self._network

    def _warn_of_other_weights(self) -> None:
        # The same numbers in another file format have another hash, so this is not an error.
        if not self._warned and self.expected_revision not in (None, self.revision):
            warnings.warn(
                f"The weights of the encoder '{self.name}' have changed since this model was "
                f"trained: their revision was {self.expected_revision} and is {self.revision}. "
                "Name a copy of the old ones in the component's `context` setting, or train again.",
                LrfrWarning,
                stacklevel=3,
            )
            self._warned = True

    def __call__(self, sentences: Sequence[Sequence[str]]) -> list[Array]:
        """Encode each sentence alone, as an array of (words, width).

        A word that has no piece, such as a space, gets zeros.
        """
        network = self._load()
        self._warn_of_other_weights()
        sizes = [len(sentence) for sentence in sentences]
        return word_means(sizes, network.width, network.read(sentences, self.layers))
