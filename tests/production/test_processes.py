"""What only a fresh interpreter shows: forks, spawns, silence and global settings."""

import os
import signal
import subprocess
import sys
from contextlib import suppress

import pytest
import spacy
from spacy.tokens import DocBin
from spacy.vocab import Vocab

SCRIPT = """
import logging, multiprocessing, os, random, sys, warnings
from pathlib import Path
import numpy, spacy, torch
from spacy.tokens import DocBin

def settings():
    return {
        "threads": torch.get_num_threads(),
        "grad": torch.is_grad_enabled(),
        "dtype": torch.get_default_dtype(),
        "deterministic": torch.are_deterministic_algorithms_enabled(),
        "torch seed": torch.get_rng_state().tolist(),
        "numpy seed": numpy.random.get_state()[1].tolist(),
        "python seed": random.getstate(),
        "numpy errors": numpy.geterr(),
        "warnings": (list(warnings.filters), warnings.showwarning),
        "logging": (logging.root.level, list(logging.root.handlers)),
        "environment": dict(os.environ),
        "start method": multiprocessing.get_start_method(allow_none=True),
    }

def save(docs, name):
    DocBin(docs=docs, store_user_data=True).to_disk(f"{name}.spacy")

def load_in_child(path):
    spacy.load(path, exclude=["vectors", "tok2vec", "tagger", "parser", "ner", "lemmatizer"])

if __name__ == "__main__":
    torch.set_num_threads(2)
    before = settings()
    full = spacy.load(sys.argv[1])
    too_early = {"numba"} & set(sys.modules)  # prediction uses it, but loading must not wait
    texts = Path("texts.txt").read_text(encoding="utf-8").splitlines()
    docs = list(full.pipe(texts))
    changed = [name for name, value in settings().items() if value != before[name]]
    extras = {"nltk", "sklearn", "dask", "transformers"} & set(sys.modules) | too_early
    if "curated_transformers" in sys.modules:  # a plugin of spaCy's, which imports it
        extras.discard("transformers")
    Path("changed.txt").write_text(" ".join([*changed, *extras]))
    save(docs, "alone")
    if "fork" in multiprocessing.get_all_start_methods():
        torch.ones(1000, 1000).exp().sum()  # starts OpenMP's threads, which a fork loses
        multiprocessing.set_start_method("fork")
        warnings.filterwarnings("ignore", ".*fork", DeprecationWarning)
        save(full.pipe(texts, n_process=2, batch_size=12), "fork")
        child = multiprocessing.Process(target=load_in_child, args=[sys.argv[1]])
        child.start()
        child.join()
        assert child.exitcode == 0 and torch.get_num_threads() == 2
    multiprocessing.set_start_method("spawn", force=True)
    tiny = spacy.load("tiny")
    parsed = DocBin().from_disk("parsed.spacy").get_docs(tiny.vocab)
    save(tiny.pipe(parsed, n_process=2, batch_size=12), "spawn")
"""


@pytest.fixture(scope="module")
def run(tmp_path_factory, trained_path, tiny, texts, parsed):
    """One interpreter for all the tests, since starting it takes most of the time."""
    folder = tmp_path_factory.mktemp("processes")
    (folder / "script.py").write_text(SCRIPT)
    (folder / "texts.txt").write_text("\n".join(texts), encoding="utf-8")
    tiny.to_disk(folder / "tiny")
    DocBin(docs=parsed).to_disk(folder / "parsed.spacy")
    process = subprocess.Popen(
        [sys.executable, "script.py", trained_path],
        cwd=folder,
        env={**os.environ, "OMP_WAIT_POLICY": "passive"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        start_new_session=True,
    )
    try:
        output = process.communicate(timeout=600)[0]  # only a hang takes so long
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    assert process.returncode == 0, output
    return folder, output


def read(path, vocab=None):
    return list(DocBin().from_disk(path).get_docs(vocab or Vocab()))


def test_forked_workers_agree_with_one_process_that_has_run_threads(run, annotated, records):
    folder, _ = run
    assert records(*read(folder / "alone.spacy")) == records(*annotated)
    assert records(*read(folder / "fork.spacy")) == records(*annotated)


def test_spawned_workers_agree_with_one_process(run, records):
    folder, _ = run
    nlp = spacy.load(folder / "tiny")
    expected = records(*nlp.pipe(read(folder / "parsed.spacy", nlp.vocab)))
    assert expected.kinds == {"relation", "attachment", "sense"}
    assert records(*read(folder / "spawn.spacy")) == expected


def test_loading_and_predicting_change_no_setting_and_import_no_extra(run):
    assert (run[0] / "changed.txt").read_text() == ""


def test_nothing_is_printed(run):
    """Warnings aside, which the caller can filter. Each comes with its line of source."""
    lines = run[1].splitlines()
    warned = {
        n + after for n, line in enumerate(lines) if "LrfrWarning" in line for after in (0, 1)
    }
    assert [line for n, line in enumerate(lines) if n not in warned] == []
