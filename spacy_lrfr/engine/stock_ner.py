"""A model's own copy of the base pipeline's NER, whose entities and vectors feed the recogniser.

A few hundred sentences cannot teach what that NER learnt from a million words. It is copied, so
that the component works the same in a pipeline that has no NER, or another one.
"""

import hashlib
import json
import threading
from typing import Any

import numpy as np
import srsly
from spacy.language import Language
from spacy.pipeline import EntityRecognizer
from spacy.tokens import Doc
from spacy.util import minibatch, registry
from spacy.vocab import Vocab
from thinc.api import to_numpy

from ..features.entities import Entities
from ..features.tokens import Tokens
from ..files.cache import key_of
from . import biluo
from .blas import multiply_with_numpy
from .memory import SentenceMemory

_SENTENCES_AT_ONCE = 64
_LOCK = threading.Lock()


class StockNer:
    """`data` is its saved form: the model's config, the labels and the weights."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        parts = srsly.msgpack_loads(data)
        self.types: list[str] = list(parts["types"])
        self.width: int = parts["width"]  # of the vectors that it decides by
        self._identity = hashlib.blake2b(data, digest_size=16).hexdigest()
        self._memory = SentenceMemory("entities")
        self._ner: EntityRecognizer | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_ner": None}

    @classmethod
    def copied_from(cls, nlp: Language) -> "StockNer | None":
        """The first trained NER that runs on its own, without a shared tok2vec or transformer."""
        for name, ner in nlp.pipeline:
            if not (isinstance(ner, EntityRecognizer) and ner.labels):
                continue
            if not any("listener" in layer.name or layer.shims for layer in ner.model.walk()):
                model = nlp.config.interpolate()["components"][name]["model"]
                weights = ner.to_bytes(exclude=["vocab"])
                parts = {"model": json.dumps(model), "types": ner.labels, "weights": weights}
                width = ner.model.get_ref("tok2vec").get_dim("nO")
                return cls(srsly.msgpack_dumps(parts | {"width": width}))
        return None

    def remember(self, is_training: bool) -> None:
        self._memory.is_training = is_training

    def __call__(self, tokens: Tokens, unread: tuple[int, ...] = ()) -> Entities:
        """Each sentence is tagged alone, so a paragraph gives what its sentences give. The Docs
        whose numbers are in `unread` get no entities, and vectors of zeros."""
        key = self._identity, tokens.sentence_rule, unread
        return tokens.once(key, lambda: self._find(tokens, unread))

    def _find(self, tokens: Tokens, unread: tuple[int, ...]) -> Entities:
        is_read, bounds = ~np.isin(tokens.doc, unread), tokens.sentence_bounds[:-1]
        numbers = is_read[bounds[:-1]].nonzero()[0]
        sentences = tokens.words_between(bounds[numbers], bounds[numbers + 1])
        keys = [key_of(self._identity, words) for words in sentences]
        by_key, vocab = dict(zip(keys, sentences, strict=True)), tokens.docs[0].vocab
        rows = np.zeros(tokens.count, dtype=self._row)
        if keys:
            found = self._memory.results(by_key, lambda missing: self._tag(missing, vocab))
            rows[is_read] = np.frombuffer(b"".join(found[key] for key in keys), dtype=self._row)
        codes = np.append(rows["code"].astype(np.int64), 0)
        return Entities(codes, self.types, rows["vector"], unread)

    @property
    def _row(self) -> np.dtype:
        return np.dtype([("code", "<u2"), ("vector", "<f2", self.width)])

    def _tag(self, sentences: list[list[str]], vocab: Vocab) -> list[bytes]:
        ner, results = self._loaded(vocab), []
        for batch in minibatch(sentences, _SENTENCES_AT_ONCE):
            docs = [Doc(vocab, words=words) for words in batch]
            lengths = np.array([len(doc) for doc in docs])
            vectors = to_numpy(ner.model.get_ref("tok2vec").predict(docs))
            if biluo.can_decode(ner):
                is_space = np.array([word.isspace() for words in batch for word in words])
                types, is_first = biluo.decode(ner, vectors, lengths, is_space)
            else:
                words = [token for doc in ner.pipe(docs) for token in doc]
                types = np.array([["", *self.types].index(word.ent_type_) for word in words])
                is_first = np.array([word.ent_iob_ == "B" for word in words])
            rows = np.empty(len(vectors), dtype=self._row)
            rows["code"], rows["vector"] = 2 * types + is_first, vectors
            results += [part.tobytes() for part in np.split(rows, lengths.cumsum()[:-1])]
        return results

    def _loaded(self, vocab: Vocab) -> EntityRecognizer:
        with _LOCK:
            if self._ner is None or self._ner.vocab is not vocab:
                parts = srsly.msgpack_loads(self.data)
                model = registry.resolve({"model": json.loads(parts["model"])})["model"]
                for label in self.types:  # which must outlast any memory zone
                    vocab.strings.add(label, allow_transient=False)  # type: ignore[call-arg]
                ner = EntityRecognizer(vocab, model)
                ner.from_bytes(parts["weights"], exclude=["vocab"])
                multiply_with_numpy(model)
                self._ner = ner
            return self._ner
