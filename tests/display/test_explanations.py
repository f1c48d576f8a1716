"""Explanations are exact, and agree with what the components write."""

import math

import pytest

from spacy_lrfr.engine.calibration import Calibration

TEXTS = [
    "Daniel Osei, who was born in Accra, founded Redbrook Labs with his wife, Clara Osei.",
    "Miriam Keller founded Google in 2019. She ate the salad with a fork in Glasgow.",
    "The roses in the jug stood on the shelf on Monday, and the cheese was in the fridge.",
]
COMPONENTS = ["lrfr_relation", "lrfr_pp_attachment", "lrfr_preposition_sense"]


@pytest.fixture(scope="module")
def docs(trained):
    return list(trained.pipe(TEXTS))


@pytest.mark.parametrize("temperature", [1.0, 2.5])
@pytest.mark.parametrize("name", COMPONENTS)
def test_contributions_add_up_to_the_score(trained, docs, name, temperature, monkeypatch):
    component = trained.get_pipe(name)
    monkeypatch.setattr(component.task_model, "given", Calibration(temperature, 0.5))
    explanations = [e for doc in docs for e in component.explain(doc)]
    assert sum(abs(explanation.score) > 0.1 for explanation in explanations) >= 3
    for explanation in explanations:
        values = [contribution.value for contribution in explanation.contributions]
        assert sum(values) == pytest.approx(explanation.score, abs=1e-3)
        assert values == sorted(values, key=abs, reverse=True)


def test_a_pairs_score_is_the_log_odds_of_its_probabilities(trained, docs, monkeypatch):
    component = trained.get_pipe("lrfr_relation")
    monkeypatch.setattr(component.task_model, "given", Calibration(1.7, 0.5))
    for doc in docs[:2]:
        rows = component.task_model.predict([doc]).probabilities
        for explanation, row in zip(component.explain(doc), rows, strict=True):
            assert explanation.score == pytest.approx(math.log(row[1:].max() / row[0]), abs=1e-3)


def test_accepted_pairs_are_the_relations_written(trained, docs):
    explained = {
        (*(span.text for span in e.spans), e.choice.split(" + ")[0]): e.probability
        for doc in docs
        for e in trained.get_pipe("lrfr_relation").explain(doc)
        if e.accepted
    }
    written = {
        (r.head.text, r.tail.text, r.label): r.score for d in docs for r in d._.lrfr_relations
    }
    assert {frozenset(key[:2]) for key in explained} == {frozenset(k[:2]) for k in written} != set()
    for key in explained.keys() & written.keys():
        assert explained[key] == pytest.approx(written[key], abs=1e-4)
    assert ("Miriam Keller", "Google", "founded") in explained.keys() & written.keys()


def test_an_attachments_score_is_the_log_odds_against_the_runner_up(trained, docs):
    attachments = [attachment for doc in docs for attachment in doc._.lrfr_attachments]
    assert len(attachments) >= 6
    for attachment in attachments:
        preposition = attachment.preposition
        (why,) = trained.get_pipe("lrfr_pp_attachment").explain(preposition.doc, preposition)
        rival, probability = attachment.runners_up[0]
        assert (why.spans[1][0], why.rival) == (attachment.head, rival.text)
        assert why.probability == pytest.approx(attachment.score, abs=1e-4)
        assert why.score == pytest.approx(math.log(attachment.score / probability), abs=1e-3)


def test_a_senses_score_is_the_log_odds_against_its_rival(trained, docs):
    component, doc = trained.get_pipe("lrfr_preposition_sense"), docs[2]
    explanations, names = component.explain(doc), ["no sense", *component.labels]
    for why, row in zip(explanations, component.predict([doc]).own.probabilities, strict=True):
        odds = row[names.index(why.choice)] / row[names.index(why.rival)]
        assert why.score == pytest.approx(math.log(odds), abs=1e-3)
    accepted = [
        (e.spans[0], e.choice, pytest.approx(e.probability, abs=1e-4))
        for e in explanations
        if e.accepted
    ]
    assert [(s.preposition, s.label, s.score) for s in doc._.lrfr_senses] == accepted != []
    refused = [e for e in explanations if not e.accepted]
    assert refused and all(e.rival == "no sense" and e.score < 0 for e in refused)


def test_features_name_the_words_of_the_text(trained, docs):
    doc = docs[1]
    (why,) = trained.get_pipe("lrfr_relation").explain(doc, doc[:2], doc[3:4])
    assert any("on path" in c.template and c.words == ("founded",) for c in why.contributions)


def test_why_no_relation_below_the_threshold(trained, docs):
    component, doc = trained.get_pipe("lrfr_relation"), docs[1]
    (why,) = component.explain(doc, doc[3:4], doc[5:6])
    assert not why.accepted and why.probability < component.threshold
    assert why.score < 0 and why.contributions
    assert f"below the threshold of {component.threshold}" in why.summary()


@pytest.mark.parametrize(
    ("other", "reason"),
    [(slice(15, 16), "different sentences"), (slice(2, 3), "'founded' is not one of")],
)
def test_why_no_relation_never_a_candidate(trained, docs, other, reason):
    doc = docs[1]
    (why,) = trained.get_pipe("lrfr_relation").explain(doc, doc[:2], doc[other])
    assert not why.accepted and not why.contributions
    assert "never scored" in why.summary() and reason in why.note
