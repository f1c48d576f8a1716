"""Builds the general pipeline in work/general. Run again, it goes on from its last finished step.

python -m general.build
"""

import logging
import random
import shutil
from collections import Counter
from collections.abc import Callable
from pathlib import Path

import spacy
from spacy.language import Language

import spacy_lrfr
from scripts import corpora
from spacy_lrfr.corpora import Corpus, Document
from spacy_lrfr.corpora.report import Report
from spacy_lrfr.errors import LrfrError
from spacy_lrfr.files.saving import check_destination
from spacy_lrfr.progress import logger
from spacy_lrfr.training import run

from . import card, freda, judged, knowledgenet, running_text, teachers, written
from .labels import LABELS
from .names import Names
from .vetoes import VETOES

BASE = "en_core_web_md"
OUTPUT = corpora.PROJECT / "work" / "general"
_OTHER_TASKS = {"pp-attachment": "ud_english_ewt", "preposition-sense": "streusle"}
_CORPORA = ("freda", "knowledgenet", "redocred", "ud_english_pud", *_OTHER_TASKS.values())
_MINUTES = {"labels": 50, "prepositions": 3, "relations": 46, "scores": 2}  # on one core
_STEPS = 4400
_SETTINGS = {
    "label_types": {name: {"head": [*x.head], "tail": [*x.tail]} for name, x in LABELS.items()},
    "training.max_steps": _STEPS,
    "training.eval_frequency": _STEPS,
}
# Dev is too rich in facts to calibrate for news, so these were chosen on running text. The labels
# that need no cue word, or that news often comes near to stating, need more.
THRESHOLD = 0.35
THRESHOLDS = {"works_for": 0.7, "based_in": 0.6, "subsidiary_of": 0.55, "acquired": 0.5}
THRESHOLDS |= {"member_of_party": 0.6, "nationality": 0.65, "lives_in": 0.55}


def labelled() -> tuple[list[Document], list[Document]]:
    """The training sentences, each also under other names, and those for dev."""
    sentences = [*knowledgenet.sentences("train"), *freda.sentences("train")]
    news = list(running_text.taught(running_text.news_and_web()))
    real = [*judged.documents(sentences + running_text.wikipedia()), *news]
    names, own = Names(real, random.Random(0)), list(written.sentences())
    forms = list(written.filled_forms(names))
    train = [*real, *own, *forms, *map(names.swapped, real + own + 2 * forms)]
    return train, list(judged.documents(list(knowledgenet.sentences("dev"))[::2]))


def train_prepositions() -> Language:
    _announce("prepositions")
    nlp = spacy.load(BASE)
    for task, corpus in _OTHER_TASKS.items():
        nlp = spacy_lrfr.train(task, *(corpora.path(corpus, s) for s in ("train", "dev")), nlp)
    return nlp


def train_relations() -> Language:
    _announce("labels")
    train, dev = labelled()
    base = _kept("prepositions", train_prepositions)
    _announce("relations")
    symmetric = [name for name, label in LABELS.items() if label.symmetric]
    options = {"preset": "tuned", "mentions": "train", "symmetric_labels": symmetric}
    # Reading would drop the relations of pronouns, which a user may supply as mentions.
    corpus = Corpus(train, "the recipe's", set(), Report(read=Counter(document=len(train))))
    return spacy_lrfr.train("relation", corpus, dev, base, settings=_SETTINGS, **options)


def _announce(step: str) -> None:
    number = list(_MINUTES).index(step)
    left = sum(list(_MINUTES.values())[number:])
    logger.info(f"Step {number + 1} of {len(_MINUTES)}: {step}. At most about {left} minutes left.")


def _kept(step: str, make: Callable[[], Language]) -> Path:
    """The folder of a step's pipeline, which is made unless an interrupted build left it."""
    folder = teachers.KEPT / step
    if not folder.exists():
        run.save(make(), folder)
    return folder


def build() -> None:
    # All that can be missing is fetched and checked first, so that a failure wastes no time.
    check_destination(OUTPUT)
    for corpus in _CORPORA:
        corpora.paths(corpus)
    teachers.check()
    trained = _kept("relations", train_relations)
    _announce("scores")
    nlp = spacy.load(trained)
    relations = nlp.get_pipe("lrfr_relation")
    relations.threshold, relations.thresholds = THRESHOLD, THRESHOLDS
    nlp.add_pipe("lrfr_entities", before="lrfr_relation")
    vetoes = nlp.add_pipe("lrfr_relation_ruler", "vetoes", after="lrfr_relation")
    vetoes.add_patterns(VETOES)
    card.describe(nlp)
    run.save(nlp, OUTPUT)
    for step in ("relations", "prepositions"):
        shutil.rmtree(teachers.KEPT / step, ignore_errors=True)


def main() -> None:
    logging.basicConfig(format="%(message)s")
    logger.setLevel(logging.INFO)
    try:
        build()
    except LrfrError as error:
        raise SystemExit(f"Error: {error}") from None


if __name__ == "__main__":
    main()
