"""Leaving out the components that the results do not depend on."""

import re

import pytest
import spacy
from command_line import lrfr
from spacy.language import Language
from spacy.pipeline import Lemmatizer

import spacy_lrfr
from spacy_lrfr.jobs import annotating
from spacy_lrfr.pipeline.needs import unneeded

RELATION, SENSE, RULER = "lrfr_relation", "lrfr_preposition_sense", "lrfr_relation_ruler"
SCORE = r"(?<=\d\.\d\d)\d+"  # its last digits depend on the arithmetic
LEMMA_PATTERN = {"label": "ORG", "pattern": [{"lemma": "bank"}]}


@Language.component("lean_test_stranger")
def stranger(doc):
    return doc


@spacy.registry.misc("lean_test.Template.v1")
def own_template():
    return lambda candidates: []


def pipeline(*factories):
    nlp = spacy.blank("en")
    for factory in factories:
        nlp.add_pipe(factory)
    return nlp


@pytest.mark.parametrize(
    ("factories", "skipped"),
    [
        (["parser", "lemmatizer", "ner", RELATION, "textcat"], ["lemmatizer", "textcat"]),
        (["parser", "lemmatizer", "ner", SENSE], ["lemmatizer", "ner"]),
        (["lemmatizer", "ner", SENSE, "lrfr_entities"], ["lemmatizer"]),
        (["lemmatizer", "ner", "textcat", "lean_test_stranger", SENSE], []),
        (["lemmatizer", "ner", SENSE, "lean_test_stranger"], []),
        (["lean_test_stranger", "lemmatizer", RELATION], ["lemmatizer"]),
        (["ner", "merge_entities", SENSE], []),
    ],
)
def test_what_is_left_out(factories, skipped):
    assert unneeded(pipeline(*factories)) == skipped


@pytest.mark.parametrize(
    ("factory", "config", "patterns", "is_kept"),
    [
        ("entity_ruler", {}, [{"label": "ORG", "pattern": [{"LOWER": "lemma"}]}], False),
        ("entity_ruler", {}, [LEMMA_PATTERN], True),
        ("span_ruler", {}, [LEMMA_PATTERN], True),
        ("entity_ruler", {"phrase_matcher_attr": "LEMMA"}, [], True),
        (RULER, {}, [{"label": "runs", "pattern": [{}, {"LOWER": "runs"}, {}]}], False),
        (RULER, {}, [{"label": "runs", "pattern": [{}, {"LEMMA": "run"}, {}]}], True),
        (RELATION, {"templates": {"own": {"@misc": "lean_test.Template.v1"}}}, [], True),
    ],
)
def test_lemmas_stay_for_whatever_may_read_them(factory, config, patterns, is_kept):
    nlp = spacy.blank("en")
    component = nlp.add_pipe(factory, "reader", config=config)
    if patterns:
        component.add_patterns(patterns)
    nlp.add_pipe("lemmatizer", first=True)
    nlp.add_pipe(RELATION)
    assert unneeded(nlp) == ([] if is_kept else ["lemmatizer"])


def test_annotate_skips_the_lemmatizer_and_writes_the_same(
    annotate, trained_path, texts, monkeypatch
):
    lines, arguments = "\n".join([*texts, " ".join(texts)]), ("--facts", "--tokens")
    with monkeypatch.context() as patch:
        patch.setattr(annotating, "make_quick", lambda nlp, **_: None)
        whole = annotate(*arguments, stdin=lines, pipeline=trained_path)
    monkeypatch.setattr(Lemmatizer, "__call__", None)
    quick = annotate(*arguments, stdin=lines, pipeline=trained_path)
    assert re.sub(SCORE, "", quick.stdout) == re.sub(SCORE, "", whole.stdout)
    assert all(whole.documents[-1][key] for key in ("facts", "attachments", "senses"))


def test_a_table_of_relations_needs_no_prepositions(trained_path):
    def running(to):
        nlp = annotating.Annotator(annotating.JobOptions(str(trained_path), to=to)).nlp
        return {RELATION, SENSE, "lrfr_pp_attachment"} & set(nlp.pipe_names)

    assert running("csv") == {RELATION} < running("jsonl")


def test_prepositions_stay_for_a_stranger_that_may_read_them():
    nlp = pipeline(SENSE, "lean_test_stranger", RELATION)
    annotating.make_quick(nlp, relations_only=True)
    assert SENSE in nlp.pipe_names


def test_senses_and_attachments_need_no_entities(trained, texts, records):
    with trained.select_pipes(disable=RELATION):
        assert (skipped := unneeded(trained)) == ["lemmatizer", "ner"]
        lean, whole = (records(*trained.pipe(texts, disable=names)) for names in (skipped, []))
    assert lean.rows == whole.rows != []


@pytest.mark.filterwarnings("ignore::spacy_lrfr.LrfrWarning")
def test_a_pipeline_is_saved_lean_only_on_request(small_path, starter, texts, tmp_path):
    base = spacy.load(small_path, exclude=[RELATION, SENSE])
    base.add_pipe("textcat_multilabel").add_label("news")
    base.get_pipe("textcat_multilabel").initialize(
        lambda: [spacy.training.Example.from_dict(base.make_doc("A"), {"cats": {"news": 1}})]
    )
    base.to_disk(tmp_path / "base")
    lines = (starter / "senses.jsonl").read_text("utf-8").splitlines(keepends=True)
    (data := tmp_path / "senses.jsonl").write_text("".join(lines[:60]), "utf-8")
    settings = {"training.max_steps": 20, "lexicons.wordnet": None}
    whole = spacy_lrfr.train("preposition-sense", data, pipeline=base, settings=settings)
    options = ["--set", "training.max_steps=20", "--set", "lexicons.wordnet=null", "--lean"]
    paths = ["--pipeline", tmp_path / "base", "--output", tmp_path / "lean"]
    lrfr("train", "preposition-sense", data, *paths, *options)
    lean = spacy.load(tmp_path / "lean")
    assert set(whole.pipe_names) - set(lean.component_names) == {
        "entity_ruler",
        "textcat_multilabel",
    }
    senses = [[spacy_lrfr.to_json(d)["senses"] for d in nlp.pipe(texts)] for nlp in (whole, lean)]
    assert senses[0] == senses[1] and any(senses[0])
