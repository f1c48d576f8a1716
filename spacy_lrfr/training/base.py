"""The base pipeline, which supplies tokens, tags, a parse and vectors."""

import copy
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import srsly
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.training.batchers import minibatch_by_words
from spacy.util import is_package

from ..engine import blas
from ..errors import LrfrError
from ..features.tokens import transformer_vectors
from ..files.cache import cached, key_of
from ..files.pipelines import load_pipeline
from ..pipeline.layout import as_given, mark_sentences, plain_copy
from ..pipeline.lookup import assigns, components_of
from ..progress import progress
from ..records.spans import TUPLE_KEY, copy_spans
from ..tasks.catalogue import RECOGNISER
from ..tasks.interfaces import TaskSpec
from .presets import PRESETS, keeps_parser

ENGLISH = ("en_core_web_lg", "en_core_web_md", "en_core_web_sm")
_SYNTAX = {"token.tag", "token.pos", "token.dep", "token.head", "token.is_sent_start"}
_SUPPORT = {"tok2vec", "transformer", "curated_transformer", "attribute_ruler"}
_RULES = {"sentencizer", "entity_ruler", "span_ruler"}
_TUPLE_POS = {"VB": "VERB", "NN": "NOUN"}
_ANALYSIS: list[int | str] = ["TAG", "POS", "DEP", "HEAD"]


def best_installed() -> str:
    """The name of the largest English pipeline that is installed."""
    for name in ENGLISH:
        if is_package(name):
            return name
    raise LrfrError(
        "No English pipeline is installed. Run `python -m spacy download en_core_web_md`, "
        "or name another with --pipeline."
    )


def load_base(pipeline: str | Path | Language) -> Language:
    """Load a pipeline, or copy a loaded one, and see that it marks sentences and is quick."""
    nlp = copy.deepcopy(pipeline) if isinstance(pipeline, Language) else load_pipeline(pipeline)
    _add_sentencizer(nlp)
    if not nlp.config["nlp"]["after_pipeline_creation"]:
        nlp.config["nlp"]["after_pipeline_creation"] = {"@callbacks": blas.CALLBACK}
    return blas.use_numpy_blas(nlp)


def trim_base(nlp: Language, preset: str, task: TaskSpec) -> None:
    """Take out what a preset does without. The tokenizer, rules and our own components stay.
    Under a tuned encoder, so does a parser that one of those needs.

    nlp: the base pipeline.
    preset: the preset's name.
    task: that of the component which is to be trained, and so replaced.
    """
    readers = [
        step.name
        for step in components_of(nlp)
        if step.spec.factory not in (task.factory, RECOGNISER.factory)
        and nlp.get_pipe_config(step.name).get("require_parse")
    ]
    if readers and not (keeps_parser(task, preset) or PRESETS[preset].tunes):
        raise LrfrError(
            f"--preset {preset} removes the parser, which '{readers[0]}' of the base pipeline "
            "needs. Name another with --pipeline."
        )
    if not (keeps_parser(task, preset) or readers):
        for name in nlp.component_names:
            kind = nlp.get_pipe_meta(name).factory
            if kind not in _RULES and not kind.startswith("lrfr_"):
                nlp.remove_pipe(name)
        nlp.meta["performance"] = {}
        _add_sentencizer(nlp)
    # A parser reads the vectors, and so may the components that stay.
    others = [step for step in components_of(nlp) if step.spec is not task]
    if not (PRESETS[preset].keeps_vectors or keeps_parser(task, preset) or others):
        nlp.vocab.reset_vectors(shape=(0, 0))  # type: ignore[arg-type]


def _add_sentencizer(nlp: Language) -> None:
    if not assigns(nlp, "token.is_sent_start"):
        nlp.add_pipe("sentencizer", first=True)


def _syntax_components(nlp: Language) -> list[str]:
    """Those that our features depend on, disabled or not. NER and lemmas are not among them."""
    metas = {name: nlp.get_pipe_meta(name) for name in nlp.component_names}
    return [
        name
        for name, meta in metas.items()
        if meta.factory in _SUPPORT or _SYNTAX & set(meta.assigns)
    ]


def bare_copy(gold: Doc, nlp: Language) -> Doc:
    """The tokens and nothing that answers a question. A corpus's sentence starts are kept unless
    they come from a tree; the parser may always add more."""
    doc = Doc(nlp.vocab, words=[t.text for t in gold], spaces=[bool(t.whitespace_) for t in gold])
    if TUPLE_KEY in gold.spans:
        copy_spans(gold.spans[TUPLE_KEY], doc, TUPLE_KEY)
        for token, source in zip(doc, gold, strict=True):
            token.tag_ = source.tag_
            token.pos_ = source.pos_ or _TUPLE_POS.get(source.tag_, "")
    elif not gold.has_annotation("DEP"):
        for index in (gold.to_array("SENT_START") == 1).nonzero()[0].tolist():
            doc[index].is_sent_start = True
    mark_sentences(doc)
    return doc


def examples_of(
    golds: Sequence[Doc], nlp: Language, *, keep_transformer: bool = False
) -> list[Example]:
    """Each gold Doc, with the pipeline's own parse of its tokens."""
    return list(map(Example, parse(golds, nlp, keep_transformer=keep_transformer), golds))


def parse(golds: Sequence[Doc], nlp: Language, *, keep_transformer: bool = False) -> list[Doc]:
    """The Docs that a component would be given: the gold tokens, with the pipeline's own parse.

    golds: the gold Docs.
    nlp: the base pipeline.
    keep_transformer: whether to keep the vectors of the pipeline's transformer, in `doc.tensor`.
    """
    docs = [bare_copy(gold, nlp) for gold in golds]
    texts = [doc for doc in docs if TUPLE_KEY not in doc.spans and len(doc)]
    idle = sorted(set(nlp.pipe_names) - set(_syntax_components(nlp)))
    origin = nlp.meta.get("lrfr", {}).get("base") or nlp.meta
    pipeline = [nlp.lang, origin["name"], origin["version"], nlp.meta.get("performance")]
    reusable = assigns(nlp, "token.dep") and not keep_transformer

    def run(batch: list[Doc]) -> Iterator[Doc]:
        # A transformer reads the Doc as it was typed, since its output cannot be carried over.
        given = batch if _has_transformer(nlp) else map(plain_copy, batch)
        return map(as_given, nlp.pipe(given, disable=idle))

    def analyse(batch: list[Doc]) -> list[bytes]:
        results = []
        for doc in run([doc.copy() for doc in batch]):
            names = {name for token in doc for name in (token.tag_, token.dep_)}
            results.append(srsly.msgpack_dumps([doc.to_array(_ANALYSIS), sorted(names)]))
        return results

    total = sum(map(len, texts))
    with progress(None, "Parsing", total=total, unit=" words") as bar:
        for batch in minibatch_by_words(texts, 5000):
            if reusable:
                keys = [key_of(pipeline, "plain words", _identity(doc)) for doc in batch]
                results = cached("parses", dict(zip(keys, batch, strict=True)), analyse)
                for key, doc in zip(keys, batch, strict=True):
                    array, names = srsly.msgpack_loads(results[key])
                    for name in names:
                        nlp.vocab.strings.add(name)
                    doc.from_array(_ANALYSIS, array.copy())
            else:
                for doc in run(batch):
                    _keep_transformer(doc)
            bar.update(sum(map(len, batch)))
    return docs


def _has_transformer(nlp: Language) -> bool:
    return any("transformer" in nlp.get_pipe_meta(name).factory for name in nlp.pipe_names)


def _identity(doc: Doc) -> list:
    return doc.to_array(["ORTH", "SPACY", "SENT_START"]).tolist()


def _keep_transformer(doc: Doc) -> None:
    vectors = transformer_vectors(doc)
    doc.user_data.clear()
    doc.tensor = np.zeros((0,), dtype="f") if vectors is None else vectors
    if vectors is not None:
        doc.user_data["lrfr_tensor_is_transformer"] = True
