"""Reads a batch of Docs once, with all that a component's models know about words."""

import json
import warnings
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Literal, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc

from ..errors import LrfrError, LrfrWarning
from ..features.arrays import Array
from ..features.lexicons import Lexicon
from ..features.tokens import Tokens
from ..records.spans import TUPLE_KEY
from ..vectors.formats import read_clusters
from ..vectors.table import read_vectors
from .encoder import Encoder
from .source import Source
from .stock_ner import StockNer
from .task import Task
from .word_inputs import WordInputs

LexiconLoader = Callable[[str], Lexicon | None]  # from a language code


class Resources(NamedTuple):
    """What only training needs to have at hand. The rest is saved with the model."""

    vectors: str | None
    pipeline_vectors: bool
    clusters: str | None
    cluster_prefix: int | None
    base: Language | None  # the pipeline that made the Docs, if it is known
    reads_stock_ner: bool
    needs_vectors: bool


class Reader:
    """Turns Docs into `Tokens`, and holds the lexicons, vectors and encoder that describe them.
    A relation model and its recogniser share one.

    Args:
        task: Gives the rule for sentences, and the name for messages.
        lexicons: The loader of each lexicon, by its name.
        encoders: By the name of their part in the saved form. Each reads the one before it.
        require_parse: Whether an unparsed Doc is an error.
        copies_ner: Whether to keep a copy of the base pipeline's NER. With "auto" it is kept, but
            does not run on a Doc whose mentions were supplied.
    """

    def __init__(
        self,
        task: Task,
        *,
        lexicons: Mapping[str, LexiconLoader | None],
        encoders: Mapping[str, Encoder],
        require_parse: bool,
        copies_ner: bool | Literal["auto"],
    ) -> None:
        self.task = task
        self.copies_ner = copies_ner
        self.require_parse = require_parse
        self.loaders = {name: loader for name, loader in lexicons.items() if loader}
        self.inputs = WordInputs()
        self.encoders = dict(encoders)
        self.encoder: Encoder | None = None  # the last, whose vectors the models read
        for encoder in encoders.values():
            encoder.attach(self.inputs, self.encoder)
            self.encoder = encoder
        self.lexicons: dict[str, Lexicon] = {}
        self.stock_ner: StockNer | None = None
        self.is_training = False

    def read(self, docs: Sequence[Doc], is_supplied: Callable[[Doc], bool] | None = None) -> Tokens:
        task, name = self.task, self.task.component
        ner: Callable | None = self.stock_ner
        if ner and is_supplied and self.copies_ner == "auto" and not self.is_training:
            ner = partial(ner, unread=tuple(n for n, doc in enumerate(docs) if is_supplied(doc)))
        tokens = Tokens(docs, self.lexicons, task.sentence_rule, ner, words_only=True)
        if self.require_parse and np.count_nonzero(tokens.dep) < tokens.count:
            _refuse_unparsed(tokens, name)
        if self.inputs.pipeline_width:
            task.source.require_vectors(docs[0].vocab, name)
        for sign in task.source.differences(tokens, bool(self.inputs.pipeline_width)):
            task.warn_once(
                f"'{name}' is running after a parser that is not the one it was trained with "
                f"({sign}), so it may be less accurate. Train it again with this pipeline."
            )
        return tokens

    def set_training(self, is_training: bool) -> None:
        """Say whether the same sentences are about to be read again and again."""
        self.is_training = is_training
        for encoder in self.encoders.values():
            encoder.is_training = is_training
        if self.stock_ner is not None:
            self.stock_ner.remember(is_training)

    def reset(self, docs: Sequence[Doc], resources: Resources) -> None:
        """Forget what was learnt, and prepare for these training Docs."""
        vocab, inputs = docs[0].vocab, self.inputs
        self.task.source = Source.of(docs, resources.base)
        loaded = {name: load(vocab.lang) for name, load in self.loaders.items()}
        self.lexicons = {name: lexicon for name, lexicon in loaded.items() if lexicon}
        if resources.clusters is not None:
            paths = read_clusters(resources.clusters, resources.cluster_prefix)
            self.lexicons["clusters"] = Lexicon.build({w: [path] for w, path in paths.items()})
        rows, width = vocab.vectors.shape
        inputs.pipeline_width = width if resources.pipeline_vectors and rows else 0
        inputs.own = None if resources.vectors is None else read_vectors(resources.vectors)
        self.stock_ner = None
        if resources.reads_stock_ner and resources.base is not None:
            ner = StockNer.copied_from(resources.base)
            self.task.source.entity_types = ner.types if ner else []
            # That NER reads the pipeline's vectors, which the user may have ruled out.
            if self.copies_ner and (inputs.pipeline_width or not rows):
                self.stock_ner = ner
        self.set_training(self.is_training)
        for encoder in self.encoders.values():
            encoder.reset()
        if resources.needs_vectors and not inputs.width and "context" not in self.encoders:
            warnings.warn(
                "There are no word vectors, so the model learns its own from the training data. "
                "A pipeline with vectors, such as en_core_web_md, or --vectors is more accurate.",
                LrfrWarning,
                stacklevel=2,
            )

    def to_arrays(self) -> dict[str, Array]:
        arrays = {}
        for name, lexicon in self.lexicons.items():
            arrays[f"lexicon.{name}.keys"] = lexicon.table.keys
            arrays[f"lexicon.{name}.rows"] = lexicon.rows
        names = {name: lexicon.names for name, lexicon in self.lexicons.items()}
        header = {"lexicons": names, "pipeline_width": self.inputs.pipeline_width}
        return arrays | {"header": np.frombuffer(json.dumps(header).encode(), dtype=np.uint8)}

    def from_arrays(self, arrays: Mapping[str, Array]) -> None:
        header = json.loads(arrays["header"].tobytes())
        self.lexicons = {
            name: Lexicon(arrays[f"lexicon.{name}.keys"], arrays[f"lexicon.{name}.rows"], names)
            for name, names in header["lexicons"].items()
        }
        self.inputs.pipeline_width = header["pipeline_width"]


def _refuse_unparsed(tokens: Tokens, name: str) -> None:
    """spaCy does not enforce a factory's `requires`."""
    arcs = np.bincount(tokens.doc, tokens.dep[:-1] != 0, len(tokens.docs))
    for number in (arcs == 0).nonzero()[0].tolist():
        doc = tokens.docs[number]
        if len(doc) and TUPLE_KEY not in doc.spans:
            raise LrfrError(
                f"'{name}' needs a dependency parse, and the Doc '{doc[:8].text}' has none. Add "
                "the component after a tagger and parser, as in en_core_web_md. When training in "
                "Python, make each Example from a parsed Doc: Example(nlp(text), gold)."
            )
