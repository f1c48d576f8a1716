"""A training run can be repeated, continued and killed."""

import json
import multiprocessing
import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import spacy

from spacy_lrfr import LrfrError
from spacy_lrfr.files import saving
from spacy_lrfr.training import run
from spacy_lrfr.training.options import Options

pytestmark = pytest.mark.filterwarnings("ignore::spacy_lrfr.LrfrWarning", "ignore:.*fork")

QUICK = {"training.max_steps": 40, "training.eval_frequency": 20, "lexicons.wordnet": None}
NAMES = ["Ada", "Grace", "Alan", "Edsger", "Barbara", "Donald"]


def sentence(head, verb, tail, label=None):
    text = f"{head} {verb} {tail}."
    extents = [(0, len(head)), (len(text) - len(tail) - 1, len(text) - 1)]
    return {
        "text": text,
        "mentions": [{"start": start, "end": end} for start, end in extents],
        "relations": [{"head": 0, "tail": 1, "label": label}] if label else [],
    }


def write_corpus(path, labels):
    pairs = [(head, tail) for head in NAMES for tail in NAMES if head != tail]
    rows = [sentence(h, verb, t, label) for h, t in pairs for verb, label in labels.items()]
    path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return path


def train(data, output, **options):
    options = {"pipeline": "blank:en", "mentions": "given", "settings": QUICK, **options}
    return run.train(Options("relation", data, output=output, **options))


def contents(folder):
    return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    path = tmp_path_factory.mktemp("data") / "old.jsonl"
    return write_corpus(path, {"hired": "employs", "saw": None})


@pytest.fixture(scope="module")
def first(data, tmp_path_factory):
    path = tmp_path_factory.mktemp("runs") / "first"
    train(data, path)
    return path


@pytest.fixture
def good(first, tmp_path):
    return shutil.copytree(first, tmp_path / "model")


def test_the_same_seed_gives_the_same_model_in_another_process(data, first, tmp_path):
    settings = [f"--set={name}={json.dumps(value)}" for name, value in QUICK.items()]
    command = [sys.executable, "-m", "spacy_lrfr", "train", "relation", data, *settings]
    command += ["--pipeline", "blank:en", "--mentions", "given", "--output", tmp_path / "same"]
    subprocess.run(command, check=True, env={**os.environ, "PYTHONHASHSEED": "7"})
    assert contents(tmp_path / "same/lrfr_relation") == contents(first / "lrfr_relation")
    train(data, tmp_path / "other", seed=1)
    weights = "lrfr_relation/model"
    assert (tmp_path / "other" / weights).read_bytes() != (first / weights).read_bytes()


def test_training_continues_with_a_new_label(good, tmp_path):
    def labels(nlp, verb):
        doc = nlp.make_doc(f"Ada {verb} Alan.")
        doc.spans["lrfr"] = [doc[0:1], doc[2:3]]
        return [relation.label for relation in nlp(doc)._.lrfr_relations]

    new = write_corpus(tmp_path / "new.jsonl", {"taught": "teaches", "saw": None})
    train(new, good, pipeline=None, resume=good)
    nlp = spacy.load(good)
    assert nlp.get_pipe("lrfr_relation").labels == ("employs", "teaches")
    assert "teaches" in labels(nlp, "taught") and not labels(nlp, "saw")
    assert "employs" in labels(nlp, "hired")


def in_a_fork(function):
    process = multiprocessing.get_context("fork").Process(target=function)
    process.start()
    process.join()
    return process.exitcode


def die(*_, **__):
    os.kill(os.getpid(), signal.SIGKILL)


@pytest.mark.parametrize(
    "step",
    [
        "spacy_lrfr.pipeline.component.TensorPipe.finish_update",
        "spacy_lrfr.files.saving._keep_other_files",
        "spacy_lrfr.files.saving._swap",
    ],
)
def test_a_killed_run_leaves_the_old_model(step, data, good, first, monkeypatch, tmp_path):
    monkeypatch.setattr(step, die)
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    brief = {**QUICK, "training.max_steps": 1}
    assert in_a_fork(lambda: train(data, good, seed=1, settings=brief)) == -signal.SIGKILL
    assert contents(good) == contents(first)


def test_a_full_disk_leaves_the_old_model(tiny, good, first):
    def save():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))
        try:
            saving.save_pipeline(tiny, good, {})
        except OSError:
            os._exit(28)

    assert in_a_fork(save) == 28
    assert contents(good) == contents(first)
    assert list(good.parent.iterdir()) == [good]


@pytest.mark.parametrize("platform", ["linux", "darwin"])
def test_saving_replaces_the_model_and_keeps_other_files(platform, tiny, good, monkeypatch):
    if platform != "linux":
        monkeypatch.setattr(saving, "_exchange", lambda *_: False)
    (good / "notes.txt").write_text("mine")
    saving.save_pipeline(tiny, good, {})
    assert spacy.load(good).pipe_names == tiny.pipe_names
    assert (good / "notes.txt").read_text() == "mine"
    assert list(good.parent.iterdir()) == [good]


def test_an_interrupt_between_two_renames_restores_the_model(tiny, good, first, monkeypatch):
    rename = Path.rename

    def interrupted(path, target):
        if path.name == "new":
            raise KeyboardInterrupt
        return rename(path, target)

    monkeypatch.setattr(saving, "_exchange", lambda *_: False)
    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        saving.save_pipeline(tiny, good, {})
    assert contents(good) == contents(first)


def test_a_destination_that_cannot_be_replaced_is_refused_first(good, tmp_path, monkeypatch):
    with pytest.raises(LrfrError, match="not a saved pipeline"):
        train("no data is read", tmp_path)
    monkeypatch.chdir(good)
    with pytest.raises(LrfrError, match="working directory"):
        train("no data is read", Path("."))


def test_a_saved_pipeline_holds_no_absolute_path(data, first, tmp_path):
    base = spacy.load(first)
    base.config["paths"]["train"] = str(tmp_path / "the base's own.spacy")
    base.to_disk(tmp_path / "base")
    (vectors := tmp_path / "own.vec").write_text("2 2\nhired 1 0\nsaw 0 1\n")
    (clusters := tmp_path / "paths").write_text("0\thired\t1\n1\tsaw\t1\n")
    settings = {**QUICK, "training.max_steps": 1, "ngrams": "clusters"}
    files = {"dev": data, "pipeline": tmp_path / "base", "vectors": vectors, "clusters": clusters}
    train(data, tmp_path / "new", settings=settings, **files)
    train(data, tmp_path / "resumed", pipeline=None, resume=tmp_path / "new", settings=settings)
    for folder in (tmp_path / "new", tmp_path / "resumed"):
        saved = contents(folder)
        assert [name for name in saved if bytes(tmp_path.parent) in saved[name]] == []
        assert b'train = "old.jsonl"' in saved[Path("relation.cfg")]
