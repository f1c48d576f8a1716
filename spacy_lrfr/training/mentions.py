"""Where a trained pipeline's mentions come from."""

from collections.abc import Callable, Sequence

from spacy.language import Language
from spacy.tokens import Doc

from ..annotations import MENTIONS_KEY
from ..errors import LrfrError
from .data import Source

MODES = ("auto", "train", "pipeline", "given")


def entity_finders(nlp: Language) -> list[str]:
    return [name for name in nlp.pipe_names if "doc.ents" in nlp.get_pipe_meta(name).assigns]


def choose_mode(wanted: str, golds: Sequence[Doc], nlp: Language) -> tuple[str, str]:
    """The mode, and the reason for it in words."""
    if wanted not in MODES:
        raise LrfrError(f"--mentions must be one of {', '.join(MODES)}; got '{wanted}'.")
    if wanted != "auto":
        return wanted, "as asked"
    types = {span.label_ for doc in golds for span in doc.spans.get(MENTIONS_KEY, ())} - {""}
    known = {label for name in entity_finders(nlp) for label in nlp.pipe_labels.get(name, ())}
    if not types:
        return "given", "the corpus's mentions are untyped, so supply them in doc.spans['lrfr']"
    if types <= known:
        return "pipeline", "the corpus uses the base pipeline's entity types"
    return "train", "the corpus has its own entity types, so a recogniser is trained too"


def set_mention_source(
    nlp: Language, mode: str, source: Source, say: Callable[[str], None]
) -> None:
    if mode != "pipeline":
        for name in entity_finders(nlp):
            nlp.remove_pipe(name)
