"""Which of a pipeline's components our results do not depend on.

A component is left out only if we know all that it writes, and all that the later ones read.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from spacy.language import Language

from . import layout
from .component import TensorPipe
from .lookup import components_of
from .mentions import HOLD, RECOGNISER_STEP, RESTORE
from .rules.ruler import RELATION_RULER

# What a component writes. Patterns and configs name an attribute in the same way, in any case.
_LEMMAS, _CATEGORIES, _ENTITIES, _PREPOSITIONS = "lemma", "cats", "ent", "of prepositions"
_EVERYTHING = {_LEMMAS, _CATEGORIES, _ENTITIES, _PREPOSITIONS}
_WRITES = {
    "lemmatizer": _LEMMAS,
    "trainable_lemmatizer": _LEMMAS,
    "textcat": _CATEGORIES,
    "textcat_multilabel": _CATEGORIES,
    "ner": _ENTITIES,
    "entity_ruler": _ENTITIES,
    "lrfr_pp_attachment": _PREPOSITIONS,
    "lrfr_preposition_sense": _PREPOSITIONS,
}
# These work on the entities that are set already, or around them.
_READ_ENTITIES = {
    *("ner", "entity_ruler", "span_ruler", "entity_linker"),
    *(HOLD, RESTORE, RECOGNISER_STEP, RELATION_RULER, "lrfr_entities"),
}
# These, and the components of our own tasks, read nothing else that can be left out, except what
# their config, patterns and `requires` name.
_TRANSPARENT = {
    *_WRITES,
    *_READ_ENTITIES,
    *("tok2vec", "transformer", "curated_transformer", "tagger", "morphologizer", "parser"),
    *("senter", "sentencizer", "attribute_ruler", "spancat"),
    *(layout.HIDE, layout.RESTORE, layout.PARAGRAPHS),
}
_OURS = "spacy_lrfr."
_KNOWN_FUNCTIONS = (_OURS, "spacy.", "spacy-legacy.", "spacy-transformers.", "spacy-curated")


def unneeded(nlp: Language, *, relations_only: bool = False) -> list[str]:
    """The enabled components without which the mentions and records would be the same."""
    needed, names = set() if relations_only else {_PREPOSITIONS}, list[str]()
    if any("mentions" in step.annotations.supplied for step in components_of(nlp)):
        needed.add(_ENTITIES)
    for name in reversed(nlp.pipe_names):
        written = _writes(nlp, name)
        if written is None or written in needed:
            needed |= _reads(nlp, name)
        else:
            names.insert(0, name)
    return names


def remove_unneeded(nlp: Language) -> None:
    """Take those components out of the pipeline for good."""
    for name in unneeded(nlp):
        nlp.remove_pipe(name)


def _writes(nlp: Language, name: str) -> str | None:
    """None if it may write more than one of the things that can be left out."""
    rewrites_parse = getattr(nlp.get_pipe(name), "rewrite_threshold", None) is not None
    return None if rewrites_parse else _WRITES.get(nlp.get_pipe_meta(name).factory)


def _reads(nlp: Language, name: str) -> set[str]:
    """Which of the things that can be left out the component may read."""
    meta, component = nlp.get_pipe_meta(name), nlp.get_pipe(name)
    is_ours = isinstance(component, TensorPipe) and component.task.__module__.startswith(_OURS)
    if not (is_ours or meta.factory in _TRANSPARENT):
        return _EVERYTHING
    settings = [nlp.get_pipe_config(name), list(meta.requires)]
    patterns = getattr(component, "patterns", [])
    read = {*_named(settings, values=True), *_named(patterns, values=False)}
    if meta.factory in _READ_ENTITIES:
        read.add(_ENTITIES)
    return read


def _named(part: Any, *, values: bool) -> Iterator[str]:
    """What the keys name, at any depth; with `values`, what the other strings name too."""
    if isinstance(part, Mapping):
        for key, value in part.items():
            is_foreign = str(key).startswith("@") and not str(value).startswith(_KNOWN_FUNCTIONS)
            if is_foreign or key == "_":  # a user's function, or the getter of an extension
                yield from _EVERYTHING
            yield from _named(key, values=True)
            yield from _named(value, values=values)
    elif isinstance(part, list | tuple):
        for item in part:
            yield from _named(item, values=values)
    elif values and isinstance(part, str):
        # As in "LEMMA", "token.lemma", "doc.ents" and "ENT_TYPE".
        attribute = part.lower().rpartition(".")[2].partition("_")[0]
        yield from {_ENTITIES if attribute == "ents" else attribute} & _EVERYTHING
