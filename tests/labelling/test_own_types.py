"""A schema's own types, rivals, denials and pairs of types."""

import itertools
import logging

import pytest
import spacy
from homes import found, homes, record, train

from spacy_lrfr import LrfrError, LrfrWarning, label
from spacy_lrfr.labelling.mentions import term_finder
from spacy_lrfr.labelling.schema import MentionType, read_schema
from spacy_lrfr.training.config import plan
from spacy_lrfr.training.options import Options

DRUGS = ["zorbitol", "velmacin", "dextrafen", "quinapril", "lomustat", "ferrodine"]
ILLS = ["gout", "asthma", "acne", "malaria", "migraine"]
TREATS = {"head": ["DRUG"], "tail": ["ILL"], "says": ["{head} treats {tail}."]}
LISTED = {
    "types": {"DRUG": {"terms": DRUGS}, "ILL": {"terms": ILLS}},
    "relations": {"treats": TREATS},
}


def named(row):
    return [(row["text"][m["start"] : m["end"]], m["label"]) for m in row["mentions"]]


def test_terms_come_from_a_file_beside_the_schema_and_capitals_must_match(tmp_path, literal):
    (tmp_path / "genes.txt").write_bytes("\ufeffWAS\r\n\r\n p53 protein \r\n".encode())
    (tmp_path / "schema.yml").write_text(
        "types:\n  GENE: {terms: genes.txt}\n"
        'relations:\n  binds: {head: GENE, tail: GENE, says: "{head} binds {tail}."}\n'
    )
    texts = ["It was shown that WAS binds P53 Protein."]
    (row,) = label(tmp_path / "schema.yml", texts, literal, pipeline="blank:en")
    assert named(row) == [("WAS", "GENE"), ("P53 Protein", "GENE")]
    assert [(r["head"], r["tail"]) for r in row["relations"]] == [(0, 1)]


def test_terms_are_found_across_line_ends_and_typography():
    nlp, terms = spacy.blank("en"), ("tension headache", "Crohn’s disease")
    find = term_finder([MentionType("ILL", (), (), terms)], nlp)
    doc = nlp("It eases a tension\nheadache, Crohn's disease and Crohn’s  disease.")
    expected = ["tension\nheadache", "Crohn's disease", "Crohn’s  disease"]
    assert [(span.text, span.label_) for span in find(doc)] == [(text, "ILL") for text in expected]


@pytest.mark.parametrize(
    ("term", "text"), [("KRAS", "It binds EGFR, NOT KRAS."), ("1. FC Köln", "He left 1. FC Köln.")]
)
def test_a_term_is_also_found_as_it_was_typed(term, text):
    nlp = spacy.blank("en")
    find = term_finder([MentionType("X", (), (), (term,))], nlp)
    assert [span.text for span in find(nlp(text))] == [term]


def test_the_teacher_is_asked_once_about_each_likely_phrase(md):
    asked = []

    def teacher(questions):
        asked.extend(statement.lower() for _, statement in questions)
        return [float("ibuprofen" in s.lower() or s.startswith("asthma")) for _, s in questions]

    types = {
        "DRUG": {"examples": ["aspirin", "paracetamol"]},
        "ILL": {"says": "{mention} is a disease.", "examples": ["flu", "bronchitis"]},
    }
    texts = ["In this study, ibuprofen eased asthma in one man.", "The man then took ibuprofen."]
    rows = label({"types": types, "relations": {"treats": TREATS}}, texts, teacher, pipeline=md)
    assert list(map(named, rows)) == [
        [("ibuprofen", "DRUG"), ("asthma", "ILL")],
        [("ibuprofen", "DRUG")],
    ]
    assert asked.count("ibuprofen is a drug.") == 1
    assert not any(statement.startswith(("study", "man")) for statement in asked)
    with pytest.raises(LrfrError, match="must have a tagger"):
        label(
            {"types": types, "relations": {"treats": TREATS}}, texts, teacher, pipeline="blank:en"
        )


def test_the_teachers_answers_train_a_picker_that_finds_more(md, monkeypatch):
    drugs = [
        "aspirin",
        "ibuprofen",
        "morphine",
        "penicillin",
        "insulin",
        "warfarin",
        "codeine",
        "heparin",
    ]
    others = [
        "table",
        "window",
        "river",
        "garden",
        "teacher",
        "letter",
        "mountain",
        "bicycle",
        "kitchen",
        "pencil",
    ]
    texts = [f"She took the {name}." for name in drugs + others]
    schema = {
        "types": {"DRUG": {"examples": ["aspirin"]}},
        "relations": {"like": {"head": "DRUG", "tail": "DRUG", "says": "{head} is like {tail}."}},
    }

    def teacher(questions):
        return [float(statement.split()[0].lower() in drugs[1:]) for _, statement in questions]

    def drugs_found(fewest_sure):
        monkeypatch.setattr("spacy_lrfr.labelling.mentions._FEWEST_SURE", fewest_sure)
        with pytest.warns(LrfrWarning, match="found no pair"):
            rows = label(schema, texts, teacher, pipeline=md)
        return {name for row in rows for name, _ in named(row)}

    monkeypatch.setattr("spacy_lrfr.labelling.mentions._LEAST_LEAD", 0.25)
    monkeypatch.setattr("spacy_lrfr.labelling.mentions._LEAST_CHANCE", 0.5)
    assert {"aspirin"} < drugs_found(100) < drugs_found(2) <= set(drugs)


def test_a_copy_of_a_dev_sentence_is_not_trained_on():
    rows = homes()
    copies = [row | {"meta": {"lrfr_made_up": row["text"]}} for row in rows]
    split = plan(Options("relation", rows + copies, pipeline="blank:en")).dataset.split
    train_texts, dev_texts = ({eg.reference.text for eg in part} for part in split[:2])
    assert dev_texts and dev_texts.isdisjoint(train_texts)
    assert len(split.train) == 2 * (len(rows) - len(split.dev))


def test_a_rival_that_is_surer_wins_and_is_never_written():
    def teacher(questions):
        return [0.99 if statement.lower() in text.lower() else 0.8 for text, statement in questions]

    schema = LISTED | {"relations": {"treats": TREATS | {"rivals": ["{head} causes {tail}."]}}}
    texts = ["Zorbitol treats gout.", "Zorbitol causes gout."]
    treats, causes = label(schema, texts, teacher, pipeline="blank:en")
    assert [(r["label"], r["score"]) for r in treats["relations"]] == [("treats", 0.99)]
    assert not causes["relations"]
    assert [r["label"] for r in causes["non_relations"]] == ["not:treats"]


def test_a_student_of_a_teacher_that_accepts_all_says_no_and_finds_unlisted_names(md, caplog):
    texts = [f"We saw that {d} treats {i} in adults." for d, i in itertools.product(DRUGS, ILLS)]
    texts += [f"We saw that {d} treats gout in adults." for d in ("bexarol", "tiraline")]
    schema = LISTED | {"relations": {"treats": TREATS | {"rivals": ["{head} causes {tail}."]}}}

    def teacher(questions):
        return [0.1 if "causes" in statement else 0.9 for _, statement in questions]

    with pytest.warns(
        LrfrWarning, match=r"(?s)for 30 of 30 pairs.*`rivals`.*'zorbitol treats gout"
    ):
        label(schema, texts, teacher, pipeline="blank:en")
    with caplog.at_level(logging.INFO, "spacy_lrfr"):
        nlp = train(texts, schema=schema, teacher=teacher, pipeline=md)
    assert "Saying yes to every pair that the teacher judged would score 100.0" in caplog.text
    assert found(nlp("We saw that pentavir treats acne in adults.")) == {
        ("pentavir", "treats", "acne")
    }
    for verb in ("does not treat", "may treat", "causes"):
        doc = nlp(f"We saw that velmacin {verb} acne in adults.")
        assert (len(doc.ents), found(doc)) == (2, set()), verb


def test_a_label_takes_its_pairs_of_types_and_not_their_cross_product(literal):
    pairs = [("Who", "Club", "is in"), ("Town", "Land", "is in")]
    entries = [{"head": h, "tail": t, "says": f"{{head}} {verb} {{tail}}."} for h, t, verb in pairs]

    def row(head, tail, verb="is in", number=0):
        return record([(f"A{number}", head), f" {verb} ", (f"B{number}", tail), "."], [])

    rows = [row(h, t, v, n) for h, t, _ in pairs for v in ("is in", "hates") for n in range(8)]
    schema = {"relations": {"part_of": entries}}
    nlp = train([*rows, row("Who", "Land")], schema=schema, teacher=literal, mentions="given")

    def read(head, tail):
        doc = nlp.make_doc("A is in B.")
        doc.spans["lrfr"] = [doc.char_span(0, 1, head), doc.char_span(8, 10, tail)]
        return nlp(doc)

    assert [len(found(read(*types))) for types in (("Who", "Club"), ("Town", "Land"))] == [1, 1]
    assert not found(doc := read("Who", "Land"))
    (explanation,) = nlp.get_pipe("lrfr_relation").explain(doc)
    assert "takes Who -> Club, or Town -> Land, not Who -> Land" in explanation.note


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("aspirin", "'DRUG' must be an entry like"),
        ({"says": "It is a drug."}, "without {mention}"),
        ({"example": ["aspirin"], "terms": ["x"]}, "unknown key 'example'"),
        ({"terms": "missing.txt"}, "missing.txt"),
    ],
)
def test_faults_in_a_type(entry, message):
    with pytest.raises(LrfrError, match=message):
        read_schema({"types": {"DRUG": entry}, "relations": {"treats": TREATS}})


def test_a_tab_among_spaces_is_named(tmp_path):
    lines = [
        "relations:",
        "  works_for:",
        "    head: [A]",
        "\ttail: [B]",
        '    says: "{head} {tail}"',
    ]
    (tmp_path / "schema.yml").write_text("\n".join(lines))
    with pytest.raises(LrfrError, match="line 4: a tab"):
        read_schema(tmp_path / "schema.yml")
