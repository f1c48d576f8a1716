"""The two slow models that label the recipe's text. Their answers are kept, so a build goes on
where it stopped."""

import re
from collections.abc import Iterable, Mapping
from functools import cache

import spacy
import srsly
from spacy.language import Language
from spacy.util import is_package, minibatch

from scripts import corpora
from spacy_lrfr.encoders.pretrained import load_pretrained
from spacy_lrfr.errors import LrfrError
from spacy_lrfr.files.cache import cached, key_of
from spacy_lrfr.labelling.teacher import DEFAULT_TEACHER, Question, ask, teacher_of
from spacy_lrfr.progress import progress
from spacy_lrfr.records.documents import Mention
from spacy_lrfr.training.presets import ENGLISH_ENCODER

NER = "en_core_web_trf"
KEPT = corpora.PROJECT / "work" / "general-steps"
_AT_ONCE = 16
_NAMES = {"PERSON", "ORG", "GPE", "LOC", "FAC"}
# One word keeps its "'s", which may be its own, as in "Sainsbury's".
_NAME = re.compile(r"(?:[Tt]he )?(?:(\S+ .*\S)['’]s|(.+))")
_DATE_RANGE = re.compile(r"(.*\d{4}) ?[-–—] ?(.*\d{4})")


def check() -> None:
    """Raise unless both teachers can be had."""
    if not (is_package(NER) and is_package("spacy-curated-transformers")):
        raise LrfrError(
            f"The recipe needs {NER} and the `general` extra. `make general` installs both."
        )
    for name in (DEFAULT_TEACHER, ENGLISH_ENCODER):
        load_pretrained(name, None, role="model", extra="general")


@cache
def _ner() -> Language:
    return spacy.load(NER, exclude=["tagger", "parser", "attribute_ruler", "lemmatizer"])


def _entities(texts: list[str]) -> list[bytes]:
    found = ([(e.start_char, e.end_char, e.label_) for e in doc.ents] for doc in _ner().pipe(texts))
    return list(map(srsly.msgpack_dumps, found))


def mentions_in(texts: Iterable[str]) -> dict[str, list[Mention]]:
    """The strong NER's entities in each text."""
    # Like lengths go together to save padding, in a mixed order so that the time left is true.
    batches = list(minibatch(sorted(set(texts), key=lambda text: (len(text), text)), _AT_ONCE))
    batches.sort(key=key_of)
    found = {}
    for batch in progress(batches, "Finding names", total=len(batches), unit=" batches"):
        keyed = {key_of(NER, text): text for text in batch}
        for key, value in cached("names", keyed, _entities, KEPT).items():
            mentions = (Mention(*each) for each in srsly.msgpack_loads(value))
            found[keyed[key]] = [part for m in mentions for part in tidied(m, keyed[key])]
    return found


def tidied(mention: Mention, text: str) -> list[Mention]:
    """A name without its article or possessive, and the two ends of "1890-1935" apart."""
    start, end, kind = mention.start, mention.end, mention.label
    if text[start:end].strip() != text[start:end]:
        return []
    if kind == "DATE" and (ends := _DATE_RANGE.fullmatch(text, start, end)):
        return [Mention(*ends.span(group), kind) for group in (1, 2)]
    if kind in _NAMES and (name := _NAME.fullmatch(text, start, end)):
        return [Mention(*name.span(name.lastindex or 0), kind)]
    return [mention]


def entailment(questions: Iterable[Question]) -> Mapping[Question, float]:
    """How likely each sentence is to entail its statement, by the default teacher."""
    return ask(*teacher_of(None), questions, KEPT)
