"""Runs the commands and the code of docs/train.md, as they stand, but with shorter training."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import networkx
from typer.testing import CliRunner

from spacy_lrfr.cli import app
from spacy_lrfr.corpora import read_corpus

DOCS = Path(__file__).parents[1] / "docs"


def blocks(language):
    page = (DOCS / "train.md").read_text("utf-8")
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.DOTALL | re.MULTILINE)


def run(program, *arguments):
    if program == "lrfr":  # in this process, which saves importing spaCy each time
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout
    start = {"python": [sys.executable], "pip": [sys.executable, "-m", "pip"]}
    command = [*start.get(program, [program]), *arguments]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    return finished.stdout


def test_the_tutorial_leads_from_an_export_to_a_pipeline_and_a_graph(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(DOCS / "tutorial", tmp_path / "work"))
    # pip stays offline, and installs into a folder of this test's.
    site = str(tmp_path / "site")
    for name, value in {"PIP_NO_INDEX": "1", "PIP_NO_DEPS": "1"}.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("PYTHONPATH", site, prepend=os.pathsep)

    outputs = {}
    for line in "".join(blocks("sh")).splitlines():
        words = shlex.split(line)
        if words[:2] == ["pip", "install"]:
            words += ["--target", site]
        elif words[:2] == ["lrfr", "train"]:
            words += ["--set", "training.max_steps=200"]
        outputs.setdefault(words[1], []).append(run(*words))

    assert "Warning: Shared text" not in outputs["inspect"][0]
    with_mentions, raw = (float(output.split()[1]) for output in outputs["evaluate"])
    assert with_mentions > 65 and raw > 40
    assert "Confusion matrix" in Path("report.html").read_text("utf-8")
    assert "Miriam Keller -> Larkfield Systems: works_for" in outputs["explain"][0]
    assert "log-odds" in Path("news.html").read_text("utf-8")
    assert 'value="works_for"' in outputs["label-studio-config"][0]
    review = read_corpus("to_review.json")
    assert review.format == "label-studio" and any(d.relations for d in review.documents)

    graph = networkx.read_graphml("graph.graphml")
    name = graph.nodes(data="name")
    facts = {(name[a], fact["label"], name[b]): fact for a, b, fact in graph.edges(data=True)}
    assert "The company is" in facts["Larkfield Systems", "based_in", "Glasgow"]["evidence"]
    assert facts["Larkfield Systems", "acquired", "Redbrook Labs"]["documents"] == 2
    assert "Larkfield Systems" in Path("graph.html").read_text("utf-8")

    shutil.rmtree("model")
    (code,), (printed,) = blocks("python"), blocks("text")
    assert run("python", "-c", code) == printed
