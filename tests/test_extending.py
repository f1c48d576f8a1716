"""`--resume` with data that has only some of the labels."""

import itertools
import logging
import re

import pytest
import spacy
import srsly
from command_line import lrfr
from encoders import save_encoder
from homes import CITIES, PEOPLE, TEXT, found, homes, record, train
from spacy.cli.train import train as spacy_train

from spacy_lrfr import LrfrError
from spacy_lrfr.records.documents import Document, Link, Mention
from spacy_lrfr.training.renaming import renamed, with_other_names

HOMES = {("Ada Byron", "home", "Oslo"), ("Li Chen", "home", "Leeds")}
PAIRS = list(itertools.product(PEOPLE[:5], CITIES[:2]))
VISITS = [{"text": f"{a} visited {b}.", "triples": [[a, "visit", b]]} for a, b in PAIRS]
VISITS += [{"text": f"{a} has never seen {b}.", "triples": []} for a, b in PAIRS[:3]]
BRIEF = {"training.max_steps": 100}


@pytest.fixture(scope="module", params=["fast", "tuned"])
def saved(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    options, settings = {"preset": request.param}, {}
    if request.param == "tuned":
        options["encoder"], settings = save_encoder(folder / "encoder"), {"context.rate": 1.0}
    rows = homes("PERSON", "GPE")
    rows += [record([(a, "PERSON"), " visited ", (b, "GPE"), "."], []) for a, b in PAIRS]
    train(rows, settings | {"training.max_steps": 200}, output=folder / "pipeline", **options)
    return folder / "pipeline"


@pytest.fixture(autouse=True)
def little_news(monkeypatch, tmp_path):
    srsly.write_jsonl(tmp_path / "news.jsonl", homes()[:16])
    monkeypatch.setattr("spacy_lrfr.training.extending.NEWS", tmp_path / "news.jsonl")


def scores(nlp):
    doc = nlp(TEXT)
    return [record.score for record in (*doc._.lrfr_mentions, *doc._.lrfr_relations)]


def test_a_new_label_leaves_the_old_ones_and_the_recogniser(saved, tmp_path, caplog):
    with caplog.at_level(logging.INFO, "spacy_lrfr"):
        train(VISITS, BRIEF, resume=saved, output=tmp_path / "new")
    old, nlp = spacy.load(saved), spacy.load(tmp_path / "new")
    assert found(nlp(TEXT)) == HOMES
    assert scores(nlp) == pytest.approx(scores(old), abs=0.02)
    assert found(nlp("Nina Shah visited Dublin.")) == {("Nina Shah", "visit", "Dublin")}
    assert found(nlp("Nina Shah has never seen Dublin.")) == set()
    relations = nlp.get_pipe("lrfr_relation")
    assert relations.label_types["visit"] == {"head": ["PERSON"], "tail": ["GPE"]}
    for part in ("recogniser", "context", "layer"):
        files = [folder / "lrfr_relation" / part for folder in (saved, tmp_path / "new")]
        assert not files[0].exists() or files[0].read_bytes() == files[1].read_bytes()
    assert re.search(r"Old labels: ([1-9]\d*) of their \1 relations.* They gain 0", caplog.text)
    (explanation,) = relations.explain(nlp("Nina Shah visited Dublin."))
    total = sum(part.value for part in explanation.contributions)
    assert total == pytest.approx(explanation.score, abs=1e-3)


def test_a_correction_changes_its_own_label_alone(saved, tmp_path):
    train(VISITS, BRIEF, resume=saved, output=tmp_path / "new")
    fixes = [{"text": f"{a} visited {b}, and {a} lives in Oslo.", "triples": []} for a, b in PAIRS]
    fixes += [{"text": f"{a} has never seen {b}.", "triples": [[a, "visit", b]]} for a, b in PAIRS]
    nlp = train(fixes, {"training.max_steps": 300}, resume=tmp_path / "new")
    doc = nlp.make_doc("Nina Shah has never seen Dublin.")
    doc.ents = [doc.char_span(0, 9, "PERSON"), doc.char_span(25, 31, "GPE")]
    assert found(nlp(doc)) == {("Nina Shah", "visit", "Dublin")}
    assert found(nlp("Li Chen visited Boston, and Li Chen lives in Oslo.")) == {
        ("Li Chen", "home", "Oslo")
    }


def test_a_new_type_of_mention_joins_the_old_ones(saved):
    rows = [
        record([(name, "PERSON"), " owns ", (pet, "PET"), "."], [(0, 1, "owns")])
        for name, pet in itertools.product(PEOPLE, ["a cat", "a dog", "a parrot"])
    ]
    nlp = train(rows, BRIEF, resume=saved)
    assert found(nlp(f"Li Chen owns a dog. {TEXT}")) == {("Li Chen", "owns", "a dog"), *HOMES}


def test_a_schema_adds_its_relation(saved):
    def teacher(questions):
        return [float(statement in text) for text, statement in questions]

    visit = {"head": "PERSON", "tail": "GPE", "says": "{head} visited {tail}."}
    texts = [row["text"] for row in VISITS]
    options = {"schema": {"relations": {"visit": visit}}, "teacher": teacher}
    nlp = train(texts, BRIEF, resume=saved, **options)
    assert found(nlp(f"Nina Shah visited Dublin. {TEXT}")) == {
        ("Nina Shah", "visit", "Dublin"),
        *HOMES,
    }
    assert set(nlp.get_pipe("lrfr_relation").label_types) == {"home", "visit"}


def test_spacy_train_does_the_same(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    srsly.write_jsonl("new.jsonl", VISITS)
    steps = "--set=training.max_steps=100"
    options = "--resume", saved, "--dev", "new.jsonl", steps
    lrfr("configure", "relation", "new.jsonl", *options, "-o", "run.cfg")
    spacy_train("run.cfg", "out")
    lrfr("assemble", "out/model-best", "-o", "model")
    nlp = spacy.load("model")
    old = spacy.load(saved)
    assert scores(nlp) == pytest.approx(scores(old), abs=0.02)
    assert nlp.get_pipe("lrfr_relation").threshold == old.get_pipe("lrfr_relation").threshold
    assert found(nlp("Nina Shah visited Dublin.")) == {("Nina Shah", "visit", "Dublin")}


def test_another_base_pipeline_is_refused_where_it_would_lose_the_old_labels(saved):
    with pytest.raises(LrfrError, match="no example of 'home'.*Leave out `pipeline`"):
        train(VISITS, BRIEF, resume=saved, pipeline="blank:en")


def test_labels_that_share_no_weights_can_be_added_to(tmp_path):
    train(homes("PERSON", "GPE"), {"factor_labels": False}, output=tmp_path / "old")
    nlp = train(VISITS, {"training.max_steps": 200}, resume=tmp_path / "old")
    assert ("Nina Shah", "visit", "Dublin") in found(nlp("Nina Shah visited Dublin."))
    assert found(nlp(TEXT)) == HOMES


def test_names_that_the_recogniser_misses_need_a_type(saved):
    rows = [{"text": "and, and lives in and", "triples": [["lives", "bit", "in"]]}]
    with pytest.raises(LrfrError, match="finds only 0 of the new data's 2 names"):
        train(rows, resume=saved)


def test_other_names_keep_the_relations_and_a_repeated_name_stays_one():
    ada, oslo, again = Mention(0, 3, "P"), Mention(9, 13, "G"), Mention(19, 22, "P")
    document = Document("Ada left Oslo said Ada.", relations=[Link(ada, oslo, "left")])
    document.mentions = [ada, oslo, again]
    copy = renamed(document, {ada: "Li Chen"}, {ada: "'s cat"})
    (link,) = copy.relations
    assert copy.text == "Li Chen's cat left Oslo said Ada."
    assert (link.head.extent, link.tail.extent) == ((0, 7), (19, 23))
    lender = Document("Bo", mentions=[Mention(0, 2, "P")])
    texts = {each.text for each in with_other_names([document], 20, 1.0, 0, [lender])}
    assert texts == {"Ada left Oslo said Ada.", "Bo left Oslo said Bo."}
