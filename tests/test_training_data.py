"""What training makes of a corpus: its source of mentions, its negatives and its dev split."""

import pytest
import spacy
from homes import CITIES, PEOPLE, TEXT, found, homes, record, train
from spacy.tokens import Doc, Span

import spacy_lrfr
from spacy_lrfr import LrfrError
from spacy_lrfr.training.config import plan
from spacy_lrfr.training.data import gold_docs, run_ons, text_key
from spacy_lrfr.training.mentions import choose_mode
from spacy_lrfr.training.options import Options, Reading

pytestmark = pytest.mark.filterwarnings("ignore::spacy_lrfr.LrfrWarning")
BRIEF = {"training.max_steps": 60}
UNRELATED = "Ada Byron lives in Oslo, and Li Chen has never seen Leeds."


def with_names(people=PEOPLE, cities=CITIES):
    """A base pipeline whose NER is a list."""
    nlp = spacy.blank("en")
    patterns = [{"label": "PERSON", "pattern": name} for name in people]
    patterns += [{"label": "GPE", "pattern": name} for name in cities]
    nlp.add_pipe("entity_ruler").add_patterns(patterns)
    return nlp


def triples():
    """`homes`, with nothing marked but the names that are related."""
    documents = []
    for row in homes():
        names = [row["text"][m["start"] : m["end"]] for m in row["mentions"]]
        if len(set(names)) == len(names):
            listed = [[names[r["head"]], "home", names[r["tail"]]] for r in row["relations"]]
            documents.append({"text": row["text"], "triples": listed})
    return documents


def rows():
    return [
        {"sentence": document["text"], "subject": head, "object": tail, "relation": label}
        for document in triples()
        for head, label, tail in document["triples"]
    ]


def simple_rows(verb, label):
    return [
        {"sentence": f"{name} {verb} {city}.", "subject": name, "object": city, "relation": label}
        for name in PEOPLE
        for city in CITIES
    ]


def marked(labels, nesting=0):
    doc = Doc(spacy.blank("en").vocab, ["word"] * (2 * len(labels)))
    spans = [Span(doc, 2 * n, 2 * n + 2, label) for n, label in enumerate(labels)]
    doc.spans["lrfr"] = spans + [Span(doc, s.start, s.end - 1, s.label) for s in spans[:nesting]]
    return Reading().read([doc])


@pytest.mark.parametrize(
    "labels, nesting, mode",
    [
        (["PERSON", "GPE"] * 50, 0, "pipeline"),
        (["PERSON"] * 99 + ["Ship"], 0, "pipeline"),
        (["PERSON"] * 90 + ["Ship"] * 10, 0, "train"),
        (["PERSON", "Ship"], 0, "train"),
        (["GPE"] * 100, 1, "pipeline"),
        (["GPE"] * 100, 20, "train"),
        ([""] * 100, 0, "train"),
    ],
)
def test_auto(labels, nesting, mode):
    chosen, reason = choose_mode("auto", marked(labels, nesting), with_names())
    assert chosen == mode
    assert ("Ship" in reason) == (mode == "pipeline" and "Ship" in labels)


def test_pipeline_mode_needs_something_that_finds_entities():
    with pytest.raises(LrfrError, match="--mentions pipeline needs"):
        choose_mode("pipeline", marked(["GPE"]), spacy.blank("en"))
    assert choose_mode("auto", marked(["GPE"]), spacy.blank("en"))[0] == "train"


@pytest.mark.parametrize(
    "data",
    [
        rows(),
        triples(),
        simple_rows("lives in", "home") + simple_rows("has never seen", "no_relation") + rows(),
    ],
    ids=["rows", "triples", "rows with negatives"],
)
def test_names_take_their_types_and_neighbours_from_the_base_pipeline(data):
    nlp = train(data, BRIEF, pipeline=with_names())
    assert found(nlp(UNRELATED)) == {("Ada Byron", "home", "Oslo")}
    assert nlp.get_pipe("lrfr_relation").label_types == {
        "home": {"head": ["PERSON"], "tail": ["GPE"]}
    }


def test_names_that_the_base_pipeline_misses_get_a_recogniser():
    nlp = train(rows(), pipeline=with_names(cities=[]))
    assert nlp.meta["lrfr"]["mentions"] == "train"
    assert found(nlp(UNRELATED)) == {("Ada Byron", "home", "Oslo")}


@pytest.mark.parametrize("mentions", ["auto", "train"])
def test_names_that_are_all_related_are_refused(mentions):
    with pytest.raises(LrfrError, match="would relate any two.*no_relation"):
        train(simple_rows("lives in", "home"), pipeline=with_names(), mentions=mentions)


def test_supplied_pairs_may_all_be_related():
    options = {"pipeline": "blank:en", "mentions": "given", "settings": {"training.max_steps": 1}}
    with pytest.warns(spacy_lrfr.LrfrWarning, match="would relate any two"):
        nlp = spacy_lrfr.train("relation", simple_rows("lives in", "home"), **options)
    assert nlp.get_pipe("lrfr_relation").labels == ("home",)


def test_partial_keeps_unlisted_pairs_unknown():
    with pytest.raises(LrfrError, match="marks no pair as unrelated"):
        train(rows(), pipeline=with_names(), partial=True)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("saved")
    train(homes("PERSON", "GPE"), BRIEF, pipeline=with_names(), output=folder)
    return folder


def test_resuming_on_untyped_names_keeps_the_source_of_mentions(saved):
    nlp = train(simple_rows("left", "left"), BRIEF, resume=saved)
    assert nlp.pipe_names == spacy.load(saved).pipe_names
    gained = found(nlp("Li Chen left Oslo.")) - found(spacy.load(saved)("Li Chen left Oslo."))
    assert gained == {("Li Chen", "left", "Oslo")}


def test_resuming_on_names_that_the_pipeline_misses_says_what_to_do(saved):
    pets = [{"text": "Rex bit Fido.", "triples": [["Rex", "bit", "Fido"]]}]
    with pytest.raises(LrfrError, match="finds only 0%.*entity ruler"):
        train(pets, resume=saved)


def test_copies_of_a_text_stay_on_one_side_of_the_split():
    shouted = [row | {"text": row["text"].upper()} for row in homes()]
    spaced = [row | {"text": row["text"][:-1] + " ."} for row in homes()]
    options = Options("relation", homes() * 2 + shouted + spaced, pipeline="blank:en")
    split = plan(options).dataset.split
    train_texts, dev_texts = ({text_key(eg.reference) for eg in side} for side in split[:2])
    assert (len(train_texts), len(dev_texts), len(split.dev)) == (34, 8, 32)
    assert train_texts.isdisjoint(dev_texts)


def test_the_paper_preset_finds_its_own_mentions():
    nlp = train(homes(), BRIEF, preset="paper")
    assert [entity.text for entity in nlp(TEXT).ents] == ["Ada Byron", "Oslo", "Li Chen", "Leeds"]


def test_the_recogniser_learns_on_the_tokenizers_tokens():
    nlp = spacy.blank("en")
    gold = Doc(nlp.vocab, ["Wal-Mart", "grew"])
    gold.spans["lrfr"] = [Span(gold, 0, 1, "Firm")]
    (doc,) = gold_docs(Reading().read([gold]), nlp, raw_tokens=True)
    assert [token.text for token in doc.spans["lrfr"][0]] == ["Wal", "-", "Mart"]


def test_a_heading_is_also_learnt_running_into_a_sentence():
    nlp = spacy.blank("en")
    heading = record([("Al", "Who"), " of ", ("Rome", "Where")], [(0, 1, "home")])
    golds = gold_docs(Reading().read([heading, *homes()[:7]]), nlp)
    (joined,) = run_ons(golds, seed=1)
    (second,) = (gold for gold in golds[1:] if joined.text == f"Al of Rome {gold.text}")
    assert found(joined) == {("Al", "home", "Rome")} | found(second)
    assert len(joined.spans["lrfr"]) == 6 and not joined[3].is_sent_start
    golds[0]._.lrfr_partial = True
    assert run_ons(golds, seed=1) == []
