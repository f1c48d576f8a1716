"""Runs the code of the README and of some pages, and checks the pages against the package."""

import inspect
import pickle
import re
import sys
from dataclasses import fields
from functools import partial
from pathlib import Path
from types import ModuleType

import pytest
import spacy

import spacy_lrfr
from spacy_lrfr.tasks.catalogue import TASKS
from spacy_lrfr.training.options import Options, Reading

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def python_blocks(page):
    return re.findall(r"^```python\n(.*?)^```", (ROOT / page).read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("way", [0, 1], ids=["sourced", "trained"])
def test_the_readmes_two_ways_on_from_add_pipe(way, trained_path, capsys, monkeypatch):
    code = python_blocks("README.md")[way]
    monkeypatch.chdir(ROOT)
    briefly = partial(spacy_lrfr.train, settings={"training.max_steps": 100})
    monkeypatch.setattr(spacy_lrfr, "train", briefly)
    exec(code.replace("project/work/pipeline", trained_path.as_posix()), {})
    assert capsys.readouterr().out == code.rpartition("# ")[2]


@pytest.mark.parametrize("page", ["docs/correct.md", "docs/extract.md"])
def test_a_pages_first_example(page, trained_path, capsys, monkeypatch, tmp_path):
    code = python_blocks(page)[0]
    monkeypatch.chdir(tmp_path)
    exec(code.replace("project/work/pipeline", trained_path.as_posix()), {})
    assert capsys.readouterr().out == code.rpartition("# ")[2]


@pytest.mark.filterwarnings("ignore::spacy_lrfr.LrfrWarning")
def test_the_example_of_a_teacher(capsys, monkeypatch):
    (code,) = python_blocks("docs/schema.md")
    monkeypatch.chdir(ROOT)
    exec(code, {})
    assert capsys.readouterr().out == code.rpartition("# ")[2]


def test_the_example_template_adds_features_and_pickles(starter_examples, fit, monkeypatch):
    monkeypatch.setitem(sys.modules, "my_code", module := ModuleType("my_code"))
    exec(python_blocks("docs/model.md")[0], vars(module))
    examples = starter_examples["relation"][:40]
    config = {"templates": {"opening": {"@misc": "my.Opening.v1"}}, "lexicons": {"wordnet": None}}
    component = fit(spacy.blank("en").add_pipe("lrfr_relation", config=config), examples, epochs=1)
    component = pickle.loads(pickle.dumps(component))
    doc = next(eg.predicted for eg in examples if eg.reference._.lrfr_relations)
    fired = {(c.template, c.words) for c in component.explain(doc)[0].contributions}
    assert ("opening", (doc[0].text,)) in fired
    assert any(template == "first head" for template, _ in fired)


def test_every_setting_is_documented():
    page = (ROOT / "docs" / "settings.md").read_text("utf-8")
    settings = {setting for task in TASKS.values() for setting in task.presets.defaults}
    assert [setting for setting in settings if f"| `{setting}` |" not in page] == []


def test_the_reference_names_every_argument_of_the_api():
    page = (ROOT / "docs" / "python.md").read_text("utf-8")
    for name in ("train", "label", "evaluate", "render"):
        section = page.partition(f"## `{name}`")[2].partition("\n## ")[0]
        arguments = inspect.signature(getattr(spacy_lrfr, name)).parameters
        if "options" in arguments:
            others = fields(Options if name == "train" else Reading)
            arguments = {*arguments, *(field.name for field in others)} - {"options"}
        assert [argument for argument in arguments if f"`{argument}`" not in section] == []


def test_every_public_name_is_documented():
    pages = " ".join(page.read_text("utf-8") for page in PAGES)
    names = [*spacy_lrfr.__all__, *(task.factory for task in TASKS.values())]
    assert [name for name in names if not re.search(rf"[`.]{name}[`(]", pages)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http)([^)\s]+)\)", page.read_text("utf-8")):
        name, _, anchor = target.partition("#")
        path = page.parent / name if name else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.M)
            slugs = [re.sub(r"[^\w\- ]", "", h.lower()).replace(" ", "-") for h in headings]
            assert anchor in slugs, target
