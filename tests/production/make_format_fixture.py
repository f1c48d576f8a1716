"""Writes the tiny pipeline, DocBin and JSON Lines that every later release must open unchanged.

    python tests/production/make_format_fixture.py

Run it once for each new version of the saved format. Never write a released one again.
"""

import json
import random
import shutil
import warnings
from pathlib import Path

import spacy
from spacy.tokens import Doc, DocBin
from spacy.training import Example
from spacy.util import fix_random_seed, load_model_from_config, minibatch

import spacy_lrfr
from spacy_lrfr.corpora import read_corpus, to_doc
from spacy_lrfr.pipeline.defaults import cp
from spacy_lrfr.pipeline.storage import FORMAT
from spacy_lrfr.training.data import examples_of
from spacy_lrfr.training.tasks import TASKS

STARTER = Path(__file__).parents[2] / "assets" / "starter"
FILES = dict(zip(TASKS, ("relations", "attachments", "senses"), strict=True))
TINY_MODEL = {"word_free": cp(8), "unigrams": cp(8), "ngrams": cp(4), "own_width": 8}


def moved(doc, vocab):
    """A copy in another vocab, with its parse and no vectors."""
    return next(DocBin(docs=[doc], store_user_data=True).get_docs(vocab))


def tiny_pipeline(examples_by_task, epochs):
    """The three components in a blank pipeline, which therefore takes parsed Docs."""
    fix_random_seed(0)
    nlp = spacy.blank("en")
    for name, task in TASKS.items():
        examples = [
            Example(moved(eg.predicted, nlp.vocab), moved(eg.reference, nlp.vocab))
            for eg in examples_by_task[name]
        ]
        lexicons = dict.fromkeys(task.defaults["lexicons"])
        config = {"model": TINY_MODEL, "lexicons": lexicons, "min_count": 4}
        component = nlp.add_pipe(task.factory, config=config)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", spacy_lrfr.LrfrWarning)
            component.initialize(examples.copy)
        optimizer = component.create_optimizer()
        optimizer.learn_rate = 0.03
        for _ in range(epochs):
            for batch in minibatch(examples, 16):
                component.update(batch, sgd=optimizer)
    return nlp


def slimmed(trained):
    """The same components without the strings of the training data, or the tokenizer's rules."""
    nlp = load_model_from_config(trained.config)
    nlp.tokenizer.rules = {}
    for name, component in trained.pipeline:
        nlp.get_pipe(name).from_bytes(component.to_bytes())
    return nlp


def main():
    md = spacy.load("en_core_web_md")
    examples = {}
    for name, task in TASKS.items():
        documents = read_corpus(STARTER / f"{FILES[name]}.jsonl").documents
        golds = [to_doc(document, md) for document in random.Random(0).sample(documents, 120)]
        examples[name] = examples_of(golds, md, [task])
    nlp = slimmed(tiny_pipeline(examples, epochs=10))
    folder = Path(__file__).with_name(f"format{FORMAT}")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    nlp.to_disk(folder / "pipeline")
    parsed: list[Doc] = [eg.predicted for some in examples.values() for eg in some[:5]]
    docs = [moved(doc, nlp.vocab) for doc in parsed]
    for doc in docs:
        doc.spans.setdefault("lrfr", [])
    docs = list(nlp.pipe(docs))
    DocBin(docs=docs, store_user_data=True).to_disk(folder / "annotated.spacy")
    lines = [json.dumps(spacy_lrfr.to_json(doc)) + "\n" for doc in docs]
    (folder / "annotated.jsonl").write_text("".join(lines), encoding="utf-8")
    size = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    print(f"Wrote {folder}: {size:,} bytes.")


if __name__ == "__main__":
    main()
