"""The recipe of the general pipeline, on invented rows."""

import importlib
import random
import re
from pathlib import Path

import pytest
import spacy
import srsly

from spacy_lrfr import LrfrError, Relation
from spacy_lrfr.corpora import read_corpus
from spacy_lrfr.records.docs import UNJUDGED
from spacy_lrfr.records.documents import Mention
from spacy_lrfr.training.extending import NEWS

ROOT = Path(__file__).parents[1]


@pytest.fixture
def recipe(monkeypatch):
    """Its modules, with a teacher that knows a few names."""
    monkeypatch.syspath_prepend(ROOT / "project")
    importlib.import_module("general.build")
    general = importlib.import_module("general")
    types = {"Ada Quill": "PERSON", "Leeds": "GPE", "Halvex": "ORG", "Pellam": "PERSON"}

    def mentions_in(texts):
        return {
            text: sorted(Mention(*place(text, n), kind) for n, kind in types.items() if n in text)
            for text in texts
        }

    monkeypatch.setattr(general.teachers, "mentions_in", mentions_in)
    return general


@pytest.fixture
def freda(recipe):
    return recipe.freda


def place(text, name):
    return text.index(name), text.index(name) + len(name)


def converted(recipe, text, entities, label, holds=True):
    """`entities` lists each one's mentions, and the label was judged between the first two."""
    places = [[place(text, name) for name in names] for names in entities]
    sentence = recipe.judged.Sentence(text, places, {(0, label, 1)} if holds else set(), {label})
    return next(recipe.judged.documents([sentence]))


def triples(document, links):
    def text(mention):
        return document.text[mention.start : mention.end]

    return [(text(link.head), link.label, text(link.tail)) for link in links]


def test_a_fact_goes_to_its_closest_mentions_and_a_pronoun_is_no_name(recipe):
    text = "Ada Quill left Leeds, and she joined Halvex."
    document = converted(recipe, text, [["Ada Quill", "she"], ["Halvex"]], "works_for")
    assert [head for head, *_ in triples(document, document.relations)] == ["Ada Quill", "she"]
    assert [mention.anaphor for mention in document.mentions] == [False, False, True, False]
    assert document.partial
    assert ("Ada Quill", "", "Leeds") in triples(document, document.non_relations)


def test_a_no_denies_only_its_own_label_and_those_without_a_cue(recipe):
    text = "Ada Quill, born in Leeds, admires Halvex."
    document = converted(recipe, text, [["Ada Quill"], ["Halvex"]], "works_for", holds=False)
    assert not document.relations
    assert "born_in" in document.meta[UNJUDGED]
    assert {"works_for", "married_to"}.isdisjoint(document.meta[UNJUDGED])


def test_a_purchase_is_an_acquisition_and_a_mistyped_argument_takes_the_labels_type(recipe):
    document = converted(recipe, "Halvex bought Pellam.", [["Pellam"], ["Halvex"]], "subsidiary_of")
    assert triples(document, document.relations) == [("Halvex", "acquired", "Pellam")]
    assert [mention.label for mention in document.mentions] == ["ORG", "ORG"]


def test_an_official_of_a_place_is_not_taught_to_live_there(recipe):
    document = converted(
        recipe, "Ada Quill is mayor of Leeds.", [["Ada Quill"], ["Leeds"]], "lives_in"
    )
    assert document.relations == document.non_relations == []


def test_a_teachers_names_lose_their_article_and_its_ranges_are_two_dates(recipe):
    def tidied(text, kind):
        return [
            text[m.start : m.end] for m in recipe.teachers.tidied(Mention(0, len(text), kind), text)
        ]

    assert tidied("the Bank of Leeds's", "ORG") == ["Bank of Leeds"]
    assert tidied("Sainsbury's", "ORG") == ["Sainsbury's"]
    assert tidied("3 May 1890 – 1935", "DATE") == ["3 May 1890", "1935"]


def test_only_a_sure_teacher_makes_a_fact_of_running_text(recipe, monkeypatch):
    beliefs = {"Ada Quill works for Halvex.": 0.99, "Halvex is based in Leeds.": 0.7}
    monkeypatch.setattr(
        recipe.teachers, "entailment", lambda asked: {q: beliefs.get(q[1], 0.1) for q in asked}
    )
    (document,) = recipe.running_text.taught(["Ada Quill of Halvex spoke in Leeds."])
    assert triples(document, document.relations) == [("Ada Quill", "works_for", "Halvex")]
    assert triples(document, document.non_relations) == [("Ada Quill", "", "Leeds")]


def test_every_form_is_filled_with_facts_that_fit_their_labels(recipe):
    own = list(recipe.written.sentences())
    names = recipe.names.Names(own, random.Random(0))
    documents = list(recipe.written.filled_forms(names))
    assert sum(len(document.relations) for document in documents) > 2000
    for document in (*documents, *map(names.swapped, documents + own)):
        assert not re.search(r"[{}|@\[\]]", document.text) or document in own, document.text
        for link in document.relations:
            assert link.label in recipe.labels.labels_for(link.head.label, link.tail.label), (
                document
            )


def test_a_fifth_of_the_sentences_is_held_out(freda):
    splits = [freda.split_of(f"Sentence number {number}.") for number in range(5000)]
    assert splits.count("test") == pytest.approx(1000, rel=0.1)
    assert splits.count("dev") == pytest.approx(500, rel=0.15)


def test_the_written_sentences_fit_the_labels_and_are_not_in_the_contrast_set(freda):
    documents = read_corpus(NEWS).documents
    links = [link for document in documents for link in document.relations]
    assert len(links) > 300
    for link in links:
        label = freda.LABELS[link.label]
        assert link.head.label in label.head and link.tail.label in label.tail, link
    contrast = (ROOT / "assets" / "contrast").glob("*.jsonl")
    texts = {row["text"] for path in contrast for row in srsly.read_jsonl(path)}
    assert texts.isdisjoint(document.text for document in documents)
    assert all(row["meta"] == {"labels": "model-labelled"} for row in srsly.read_jsonl(NEWS))


def test_scores_count_facts_between_entities(freda, monkeypatch):
    nlp = spacy.blank("en")
    names = {"Ada": "PERSON", "Bo": "PERSON", "Halvex": "ORG"}
    nlp.add_pipe("entity_ruler").add_patterns(
        [{"label": t, "pattern": n} for n, t in names.items()]
    )
    rule = {"label": "founded", "pattern": [{"ENT_TYPE": "PERSON"}, {}, {"ENT_TYPE": "ORG"}]}
    nlp.add_pipe("lrfr_relation_ruler", "lrfr_relation").add_patterns([rule])
    rows = [
        freda.Sentence("Ada founded Halvex", [[(0, 3)], [(12, 18)]], {(0, "founded", 1)}, set()),
        freda.Sentence("Bo admires Halvex", [[(0, 2)], [(11, 17)]], set(), set()),
    ]
    monkeypatch.setattr(freda, "rows", lambda file, split: rows)
    ((label, score),) = freda.scores(nlp, "test").items()
    assert (label, score.tp, score.fp, score.fn) == ("founded", 1, 1, 0)


@pytest.mark.parametrize("missing", ["freda", "knowledgenet", "ud_english_pud", "streusle"])
def test_missing_data_stops_the_build_before_it_trains(missing, freda, monkeypatch, tmp_path):
    def path(corpus, split):
        if corpus == missing:
            raise LrfrError(f"Cannot fetch {corpus}")
        return tmp_path / "empty.jsonl"

    (tmp_path / "empty.jsonl").touch()
    build = importlib.import_module("general.build")
    monkeypatch.setattr(build, "OUTPUT", tmp_path / "general")
    monkeypatch.setattr(build, "BASE", "blank:xx")
    monkeypatch.setattr(build.corpora, "path", path)
    monkeypatch.setattr("spacy_lrfr.train", lambda *_, **__: pytest.fail("It trained."))
    with pytest.raises(LrfrError, match=missing):
        build.build()


@pytest.mark.parametrize(
    ("text", "vetoed"),
    [
        ("They met Halvex chief Quill and former Borex chairman Pellam.", [("Pellam", "Halvex")]),
        ("They met Halvex chief Quill and its chairman Pellam in Borex.", []),
    ],
)
def test_one_persons_employer_in_a_list_is_not_the_next_ones(recipe, text, vetoed):
    nlp = spacy.load("en_core_web_sm", exclude=["ner"])
    doc, types = nlp(text), {"Halvex": "ORG", "Borex": "ORG", "Quill": "PERSON", "Pellam": "PERSON"}
    spans = {name: doc.char_span(*place(text, name), kind) for name, kind in types.items()}
    doc.set_ents(list(spans.values()))
    doc._.lrfr_relations = [
        Relation(spans[person], spans["Halvex"], "works_for") for person in ("Quill", "Pellam")
    ]
    ruler = nlp.add_pipe("lrfr_relation_ruler")
    ruler.add_patterns(recipe.vetoes.VETOES)
    assert [(r.head.text, r.tail.text) for r in ruler(doc)._.lrfr_non_relations] == vetoed
