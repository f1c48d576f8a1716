"""The types and the threshold of each label."""

import pytest
import spacy
from clauses import clause, make, toy_examples, triples
from spacy.tokens import Span
from spacy.training import Example

from spacy_lrfr import LrfrError, LrfrWarning
from spacy_lrfr.tasks.relation.decisions import LearntTypes, TypedEnd

pytestmark = pytest.mark.filterwarnings("ignore:.*(no word vectors|without WordNet|never saw)")
JOBS = {"joined": [("works_for", True)], "saw": []}
MARRIAGES = {"married": [("spouse", True), ("spouse", False)], "saw": []}
LEARNT = {"spouse": {"head": ["P"], "tail": ["P"]}, "works_for": {"head": ["P"], "tail": ["O"]}}


def examples(vocab):
    jobs = toy_examples(vocab, JOBS, 48, ("P", "O"))
    return [
        eg for both in zip(jobs, toy_examples(vocab, MARRIAGES, 48), strict=True) for eg in both
    ]


@pytest.fixture(scope="module")
def saved(fit, tmp_path_factory):
    nlp, component = make()
    fit(component, examples(nlp.vocab), epochs=15)
    component.thresholds = {"spouse": 0.05, "works_for": 0.05}
    nlp.to_disk(path := tmp_path_factory.mktemp("typed"))
    return path


@pytest.fixture
def nlp(saved):
    return spacy.load(saved)


def labels(nlp, verb, *types):
    return [label for _, label, _ in triples(nlp(clause(nlp.vocab, verb, types=types)))]


def test_learnt_types_block_a_relation_and_explain_says_so(nlp):
    component = nlp.get_pipe("lrfr_relation")
    assert component.label_types == LEARNT
    assert labels(nlp, "married", "P", "P") == ["spouse"]
    assert labels(nlp, "married", "O", "O") == []
    (why,) = component.explain(clause(nlp.vocab, "married", types=("O", "O")))
    assert not why.accepted and why.choice == "spouse"
    assert why.note == "blocked by label_types: spouse takes P -> P, not O -> O"
    del component.label_types["spouse"]
    assert labels(nlp, "married", "O", "O") == ["spouse"]


def test_a_pair_that_no_label_takes_is_not_scored(nlp):
    docs = [clause(nlp.vocab, "married", types=types) for types in ("OO", "PP", "OP")]
    pairs = nlp.get_pipe("lrfr_relation").predict(docs).own.candidates
    assert pairs.tokens.doc[pairs.starts[0]].tolist() == [1, 2]


def test_untyped_unknown_and_mapped_mentions(nlp):
    assert labels(nlp, "married", "", "") == labels(nlp, "married", "NEW", "P") == ["spouse"]
    component = nlp.get_pipe("lrfr_relation")
    component.mention_types = {"PERSON": "P", "ORG": "O"}
    for types in ("P", "PERSON"):
        component.label_types["spouse"] = {"head": [types], "tail": [types]}
        assert labels(nlp, "married", "PERSON", "PERSON") == ["spouse"]
        assert labels(nlp, "married", "ORG", "ORG") == []


def test_types_follow_the_direction_and_a_symmetric_label_has_none(nlp):
    component = nlp.get_pipe("lrfr_relation")
    component.label_types = {"works_for": {"head": ["O"]}, "spouse": {"head": ["O"]}}
    assert ("Ada", "works_for", "Bo") not in triples(nlp(clause(nlp.vocab, "joined", types="PO")))
    assert labels(nlp, "married", "P", "O") == labels(nlp, "married", "O", "P") == ["spouse"]


def test_a_threshold_holds_for_its_label_alone(nlp):
    component = nlp.get_pipe("lrfr_relation")
    component.thresholds["spouse"] = 1.0
    assert (labels(nlp, "married", "P", "P"), labels(nlp, "joined", "P", "O")) == (
        [],
        ["works_for"],
    )
    assert component.explain(clause(nlp.vocab, "married"))[0].note.endswith("of 1 for spouse")
    component.threshold, component.thresholds = 1.0, {"spouse": 0.1}
    assert (labels(nlp, "married", "P", "P"), labels(nlp, "joined", "P", "O")) == (["spouse"], [])


def test_changes_are_saved_and_a_changed_config_overrules_them(nlp, tmp_path):
    component = nlp.get_pipe("lrfr_relation")
    component.thresholds["per:title.x"] = component.thresholds["spouse"] = 0.9
    del component.label_types["works_for"]
    nlp.to_disk(tmp_path)
    copy, _ = make()
    for other in (spacy.load(tmp_path), copy.from_bytes(nlp.to_bytes())):
        assert other.get_pipe("lrfr_relation").thresholds == component.thresholds
        assert other.get_pipe("lrfr_relation").label_types == {"spouse": LEARNT["spouse"]}
    config = {"components": {"lrfr_relation": {"thresholds": {"spouse": 0.2}}}}
    spacy.load(tmp_path, config=config).to_disk(tmp_path / "again")
    thresholds = spacy.load(tmp_path / "again").get_pipe("lrfr_relation").thresholds
    assert (thresholds["spouse"], thresholds["works_for"]) == (0.2, 0.05)
    assert make()[1].thresholds == {}


def test_training_keeps_what_was_set_and_resuming_only_widens(fit, saved):
    nlp, component = make({"label_types": {"spouse": {"head": ["P", "O"]}}})
    fit(component, examples(nlp.vocab), epochs=0)
    assert component.label_types == LEARNT | {"spouse": {"head": ["P", "O"]}}
    nlp, component = make({"learn_types": False})
    assert fit(component, examples(nlp.vocab), epochs=0).label_types == {}
    nlp, component = make()
    few = toy_examples(nlp.vocab, JOBS, 4, ("P", "G"))
    fit(component, few, epochs=0, resume=saved / "lrfr_relation")
    assert component.label_types == LEARNT | {"works_for": {"head": ["P"], "tail": ["G", "O"]}}
    assert fit(component, few, epochs=0).label_types == {}


def test_a_side_stays_open_until_the_gold_has_shown_enough():
    def learnt(*types):
        ends = [TypedEnd("r", "head", name, name) for name in types]
        return LearntTypes.of(ends, LearntTypes(), ()).labels

    assert learnt(*"P" * 19) == learnt(*"P" * 30, "O") == learnt(*[""] * 99) == {}
    assert learnt(*"P" * 20) == {"r": {"head": ["P"]}}
    assert learnt(*"P" * 40, "O") == {"r": {"head": ["O", "P"]}}


def test_another_name_for_a_type_is_allowed_and_a_rare_mistake_is_noted():
    ends = [TypedEnd("r", "head", "Peop", read) for read in ["Peop", "PERSON"] * 20 + ["ORG"]]
    learnt = LearntTypes.of(ends, LearntTypes(), ())
    assert learnt == LearntTypes({"r": {"head": ["PERSON", "Peop"]}}, {"Peop": ["ORG"]})


def test_learnt_types_forgive_the_pipeline_one_habitual_mistake(fit, monkeypatch):
    nlp, component = make({"thresholds": {"spouse": 0.05}})
    taught = examples(nlp.vocab)
    misread = taught[1].reference.copy()
    misread.spans["lrfr"] = [Span(misread, 0, 1, "O"), Span(misread, 2, 3, "P")]
    fit(component, [*taught, Example(taught[1].predicted, misread)], epochs=15)
    assert "spouse" not in labels(nlp, "married", "O", "P")
    found = {(start, end): 1.0 for start in range(30) for end in range(30)}
    monkeypatch.setattr("spacy_lrfr.records.extensions.mention_scores", lambda doc: found)
    assert labels(nlp, "married", "O", "P") == ["spouse"]
    assert "spouse" not in labels(nlp, "married", "O", "O")
    strict, twin = make({"label_types": {"spouse": LEARNT["spouse"]}})
    twin.from_bytes(component.to_bytes())
    assert labels(strict, "married", "P", "P") == ["spouse"]
    assert "spouse" not in labels(strict, "married", "O", "P")
    component.label_types["spouse"]["tail"] = ["P", "G"]
    assert "spouse" not in labels(nlp, "married", "O", "P")


@pytest.mark.parametrize(
    ("setting", "value"),
    [
        ("thresholds", {"spouse": 50}),
        ("thresholds", {"spouse": "0.5"}),
        ("thresholds", 0.5),
        ("label_types", {"spouse": {"head": "P"}}),
        ("label_types", {"spouse": {"subject": ["P"]}}),
        ("label_types", {"spouse": ["P", "P"]}),
        ("label_types", None),
    ],
)
def test_a_faulty_value_is_refused(setting, value):
    with pytest.raises(LrfrError, match=setting):
        setattr(make()[1], setting, value)


def test_a_misspelt_label_or_type_is_warned_of(nlp):
    component = nlp.get_pipe("lrfr_relation")
    component.thresholds["spuose"] = 0.5
    with pytest.warns(LrfrWarning, match="spuose"):
        labels(nlp, "married", "P", "P")
    component.label_types["spouse"] = {"head": ["PERSN"]}
    with pytest.warns(LrfrWarning, match="PERSN"):
        labels(nlp, "married", "P", "P")
