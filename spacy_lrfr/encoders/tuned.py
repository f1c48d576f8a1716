"""The encoder that is fine-tuned: a pretrained transformer, which learns with the tensors.

transformers and torch train it. Prediction needs only its exported graph and its tokenizer.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import srsly
import torch
from spacy.util import registry
from thinc.api import Optimizer
from torch import Tensor, nn

from ..engine.encoder import Backprop, Encoder
from ..engine.shim import TorchShim
from ..errors import LrfrError
from ..features.arrays import Array, offsets_of
from ..features.tokens import Tokens
from . import graphs
from .frozen import sentences_around
from .pretrained import LOCK, Splitter, Window, import_extra, load_pretrained, word_means

_CASES = 5  # those of `_case_of`, and the last for a mark that touches a word, as in "Inc."
_CASE_RATE = 8.0  # they start from nothing, so they must learn faster than the rest
_LEAST_FILL = 0.75  # of the longest window's length, for those that are padded to it
_PIECES_AT_ONCE = 4096
_BUCKETS = 64  # of DeBERTa's distances each way, of which half are exact
_ATTENTION_DROPOUT = {"attention_probs_dropout_prob", "attention_dropout"}


class Sentence(NamedTuple):
    words: tuple[str, ...]
    cases: tuple[int, ...]


@dataclass(frozen=True)
class TransformerShape:
    config: str  # transformers' own, as JSON


class Group(NamedTuple):
    """Windows of about one length, padded to (windows, pieces)."""

    ids: Tensor
    cases: Tensor
    mask: Tensor
    words: Tensor  # each piece's word in the batch; -1 where it is padding or only context


@dataclass(frozen=True)
class Pieces:
    groups: tuple[Group, ...]
    counts: Tensor  # of each word's pieces


class CasedTransformer(nn.Module):
    """A transformer whose input also says how each word is capitalised and each mark is spaced,
    which many cannot see. The embeddings of its pieces stay as they are, so that unseen words keep
    their place."""

    def __init__(self, shape: TransformerShape, length: float) -> None:
        super().__init__()
        transformers = import_extra("transformers", "Training a tuned encoder", "tuned")
        self.shape, self.length = shape, length
        config = transformers.AutoConfig.for_model(**json.loads(shape.config))
        self.transformer = transformers.AutoModel.from_config(config).float()
        if getattr(self.transformer, "pooler", None) is not None:
            self.transformer.pooler = None
        pieces = self.transformer.get_input_embeddings().requires_grad_(False)
        self.cases = nn.Parameter(torch.zeros(_CASES, pieces.weight.shape[1]))

    def states(self, ids: Tensor, cases: Tensor, mask: Tensor | None = None) -> Tensor:
        """(windows, pieces, width)"""
        inputs = self.transformer.get_input_embeddings()(ids) + _CASE_RATE * self.cases[cases]
        states = self.transformer(inputs_embeds=inputs, attention_mask=mask)[0]
        return nn.functional.normalize(states, dim=-1) * self.length

    def forward(self, pieces: Pieces) -> Tensor:
        """(words, width): each word's mean over its pieces."""
        sums = self.cases.new_zeros(len(pieces.counts), self.transformer.config.hidden_size)
        for ids, cases, mask, words in pieces.groups:
            is_read = words >= 0
            sums = sums.index_add(0, words[is_read], self.states(ids, cases, mask)[is_read])
        return sums / pieces.counts.clamp(min=1)[:, None]


class TunedTransformer(Encoder):
    """Fine-tunes a pretrained transformer, and is saved with all of it.

    Args:
        name: Where training starts: a model's name on the Hugging Face hub or its folder, or the
            folder of a pipeline that holds a tuned encoder.
        shim: Holds the module while it learns.
    """

    signature = "tuned"
    is_narrow = False
    settling_steps = 400
    _saved: dict[str, Any]
    _split: Splitter | None
    _session: Any

    def __init__(self, name: str, shim: TorchShim) -> None:
        self.name = name
        self.shim = shim
        self.reset()

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_session": None}

    def reset(self) -> None:
        self.from_bytes(b"")

    @property
    def width(self) -> int:
        return self._saved["width"]

    @property
    def learnt_width(self) -> int:
        return self.width

    # Training

    def build(self, corpus: Iterable[Tokens], min_count: int) -> None:
        if self._saved:
            return
        if Path(self.name, "config.cfg").is_file():
            self.from_bytes(_encoder_of_pipeline(Path(self.name)))
            return
        tokenizer, model = load_pretrained(self.name, None, role="encoder", extra="tuned")
        if "T5" in type(model).__name__ or model.config.is_encoder_decoder:
            raise LrfrError(f"'{self.name}' has a decoder. Tune an encoder alone, such as BERT.")
        config = {k: v for k, v in model.config.to_dict().items() if k != "_name_or_path"}
        # On a CPU this dropout takes a tenth of the time, since it rules out fused attention.
        config |= dict.fromkeys(config.keys() & _ATTENTION_DROPOUT, 0.0)
        weights = model.state_dict()
        if config["model_type"] == "deberta-v2" and config.get("position_buckets", 0) > _BUCKETS:
            _merge_distances(config, weights, model.encoder.max_relative_positions)
        self.shim.build(TransformerShape(json.dumps(config)))
        self.shim.module.transformer.load_state_dict(weights, strict=False)
        self._saved = {
            "tokenizer": tokenizer.backend_tokenizer.to_str(),
            "positions": getattr(model.config, "max_position_embeddings", None),
            "width": model.config.hidden_size,
            "is_rounded": True,
        }

    def _module(self) -> Any:
        if self.shim.module is None:
            self.shim.from_bytes(self._saved["weights"])
        return self.shim.module

    def prepare(self, tokens: Tokens) -> Pieces:
        return self._pieces(_sentences(tokens, np.arange(tokens.sentence[-1])))

    def _pieces(self, sentences: Sequence[Sentence]) -> Pieces:
        starts = offsets_of(np.array([len(sentence.words) for sentence in sentences]))
        windows = sorted(self._windows(sentences), key=lambda each: -len(each[0].ids))
        groups, counts = [], np.zeros(starts[-1], dtype=np.float32)
        while windows:
            longest = len(windows[0][0].ids)
            size = sum(len(window.ids) >= _LEAST_FILL * longest for window, _ in windows)
            size = max(1, min(size, _PIECES_AT_ONCE // longest))
            table = np.zeros((4, size, longest), dtype=np.int64)
            table[3] = -1
            for row, (window, cases) in enumerate(windows[:size]):
                words = np.where(window.words < 0, -1, window.words + starts[window.sentence])
                table[:, row, : len(words)] = window.ids, cases, np.ones_like(words), words
                np.add.at(counts, words[words >= 0], 1)
            groups.append(Group(*torch.from_numpy(table)))
            del windows[:size]
        return Pieces(tuple(groups), torch.from_numpy(counts))

    def begin_update(self, prepared: Pieces) -> tuple[Tensor, Backprop]:
        self._module()
        self._saved.pop("weights", None)
        self._saved["is_rounded"] = True  # until dev says otherwise of the new weights
        self._forget_graph()
        if self.shim.device.type == "cpu" and torch.cuda.is_available():
            self.shim.to_device("gpu", 0)
        self._is_learning = True
        return self.shim(prepared, is_train=True)

    def finish_update(self, optimizer: Optimizer) -> None:
        self.shim.finish_update(optimizer)

    def end_training(self) -> None:
        self.shim.to_device("cpu", 0)  # which also drops the learner
        self._is_learning = False

    # Prediction

    def _windows(self, sentences: Sequence[Sentence]) -> Iterator[tuple[Window, Array]]:
        """Each window, with the case of each of its pieces."""
        if self._split is None:
            tokenizers = import_extra("tokenizers", "A tuned encoder", "tuned")
            tokenizer = tokenizers.Tokenizer.from_str(self._saved["tokenizer"])
            self._split = Splitter(tokenizer, self._saved["positions"])
        cases = [np.array([*sentence.cases, 0]) for sentence in sentences]
        windows = self._split([sentence.words for sentence in sentences])
        return ((window, cases[window.sentence][window.read]) for window in windows)

    def encode(self, tokens: Tokens, used: Array) -> Array:
        """Each sentence is encoded once for all the models that read this batch."""
        if not len(used):
            return np.zeros((0, self.width), dtype=np.float32)
        numbers, rows = sentences_around(tokens, used)
        keys = _sentences(tokens, numbers)
        known: dict[Sentence, Array] = tokens.once((self.shim.version, self.is_rounded), dict)
        if missing := [key for key in dict.fromkeys(keys) if key not in known]:
            known.update(zip(missing, self._encode(missing), strict=True))
        return np.concatenate([known[key] for key in keys])[rows]

    def _encode(self, sentences: Sequence[Sentence]) -> list[Array]:
        sizes = [len(sentence.words) for sentence in sentences]
        if self._is_learning:  # an export for each step would cost more than it saves
            vectors = self.shim(self._pieces(sentences), is_train=False)[0].numpy()
            return np.split(vectors, np.cumsum(sizes)[:-1])
        # One window at a time is as quick as a batch, and its rounding depends on no other.
        session = self._loaded_session()
        read = ((w, graphs.run(session, w.ids, cases)) for w, cases in self._windows(sentences))
        return word_means(sizes, self.width, read)

    def check(self) -> None:
        self._encode([Sentence(("a",), (0,))])

    @property
    def is_rounded(self) -> bool:
        return self._saved.get("is_rounded", False)

    def use_full_precision(self) -> None:
        self._saved["is_rounded"] = False
        self._forget_graph()

    def _forget_graph(self) -> None:
        self._saved.pop("graph", None)
        self._session = None

    def _graph(self) -> bytes:
        if "graph" not in self._saved:
            self._saved["graph"] = graphs.export(self._module(), in_8_bits=self.is_rounded)
        return self._saved["graph"]

    def _loaded_session(self) -> Any:
        with LOCK:
            if self._session is None:
                self._session = graphs.session(self._graph())
            return self._session

    # Saving

    def to_bytes(self) -> bytes:
        """A checkpoint of a run has no graph, which is exported when it is next needed."""
        if not self._saved:
            return b""
        if not self.is_training:
            self._graph()
        weights = self._saved.get("weights") or self.shim.to_bytes(torch.float16)
        return srsly.msgpack_dumps(dict(sorted({**self._saved, "weights": weights}.items())))

    def from_bytes(self, data: bytes) -> None:
        self._saved = srsly.msgpack_loads(data) if data else {}
        self.shim.from_bytes(b"")
        self._split = self._session = None
        self._is_learning = False


def _sentences(tokens: Tokens, numbers: Array) -> list[Sentence]:
    starts, ends = tokens.sentence_bounds[numbers], tokens.sentence_bounds[numbers + 1]
    touches, sentences = (tokens.touching_marks > 0).tolist(), []
    for start, words in zip(starts.tolist(), tokens.words_between(starts, ends), strict=True):
        cases = (_CASES - 1 if touches[at] else _case_of(w) for at, w in enumerate(words, start))
        sentences.append(Sentence(tuple(words), tuple(cases)))
    return sentences


def _case_of(word: str) -> int:
    if word.islower() or not word.isupper() and word == word.lower():
        return 0
    if word.isupper():
        return 1 + (len(word) > 1)
    return 1 if word[0].isupper() else 3


def _merge_distances(config: dict[str, Any], weights: dict[str, Tensor], farthest: int) -> None:
    """DeBERTa's every layer scores each piece against 512 distances, whatever the text's length.
    That is a third of its time, and a sentence needs few of them."""
    from transformers.models.deberta_v2.modeling_deberta_v2 import make_log_bucket_position

    distances, name = torch.arange(1 - farthest, farthest), "encoder.rel_embeddings.weight"
    old, new = (
        (make_log_bucket_position(distances, size, farthest).long() + size).clamp(0, 2 * size - 1)
        for size in (config["position_buckets"], _BUCKETS)
    )
    table = weights[name].float()
    weights[name] = table[: 2 * _BUCKETS].scatter_reduce(
        0, new[:, None].expand(-1, table.shape[1]), table[old], "mean", include_self=False
    )
    config["position_buckets"] = _BUCKETS


def _encoder_of_pipeline(folder: Path) -> bytes:
    for part in sorted(folder.glob("*/context")):
        if srsly.read_json(part.with_name("cfg"))["settings"]["context"] == "tuned":
            return part.read_bytes()
    raise LrfrError(f"The pipeline {folder} holds no tuned encoder to start from.")


@registry.architectures("spacy_lrfr.TunedTransformer.v1")
def make_tuned_transformer(name: str, rate: float = 0.1, length: float = 4.0) -> Encoder:
    """A fine-tuned transformer. docs/model.md explains the arguments."""
    module = partial(CasedTransformer, length=length)
    return TunedTransformer(name, TorchShim(module, TransformerShape, 0.0, rate))
