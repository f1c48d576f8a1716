"""Raw text in, relations out: the modes of --mentions, and supplied mentions."""

import copy
import itertools
import json
import pickle
import re

import numpy as np
import pytest
import spacy
import srsly
from command_line import lrfr
from homes import CITIES, PEOPLE, TEXT, found, homes, record, train, universities
from spacy.tokens import Doc, DocBin, Span

import spacy_lrfr
from spacy_lrfr import LrfrWarning
from spacy_lrfr.engine import biluo
from spacy_lrfr.engine.stock_ner import StockNer
from spacy_lrfr.features.tokens import Tokens
from spacy_lrfr.training.extending import NEWS

BOTH = {("Ada Byron", "home", "Oslo"), ("Li Chen", "home", "Leeds")}
ONE_STEP = {"training.max_steps": 1}


def saved(folder, records, **options):
    train(records, output=folder, **options)
    return spacy.load(folder)


@pytest.fixture(scope="module")
def flat(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("flat"), homes(), pipeline="en_core_web_sm")


@pytest.fixture(scope="module")
def nested(tmp_path_factory):
    return saved(tmp_path_factory.mktemp("nested"), homes()[::2] + universities())


@pytest.fixture(scope="module")
def borrowed(tmp_path_factory):
    records = homes("PERSON", "GPE")
    return saved(tmp_path_factory.mktemp("borrowed"), records, pipeline="en_core_web_sm")


@pytest.fixture(params=["flat", "nested", "borrowed"])
def each(request):
    """A pipeline of each kind, and what it calls people and cities."""
    types = ("PERSON", "GPE") if request.param == "borrowed" else ("Who", "Where")
    return request.getfixturevalue(request.param), *types


def test_raw_text_gives_relations(each):
    nlp, person, city = each
    doc = nlp(TEXT)
    assert found(doc) == {("Ada Byron", "home", "Oslo"), ("Li Chen", "home", "Leeds")}
    assert (person, city) in {(r.head.label_, r.tail.label_) for r in doc._.lrfr_relations}


def test_the_recogniser_replaces_the_base_pipelines_and_knows_new_names(flat):
    assert flat.get_pipe("ner").labels == ("Where", "Who")
    assert "ents_f" not in flat.meta["performance"]
    assert flat.meta["lrfr"]["dev"]["mentions"]["f"] > 0.9
    doc = flat("Margaret Thompson moved from Berlin to Canada.")
    assert [(e.text, e.label_) for e in doc.ents] == [
        ("Margaret Thompson", "Who"),
        ("Berlin", "Where"),
        ("Canada", "Where"),
    ]


def test_nested_mentions_are_found(nested):
    doc = nested("Eva Novak left Oslo University.")
    assert {span.text for span in doc.spans["lrfr"]} == {"Eva Novak", "Oslo", "Oslo University"}
    assert found(doc) == {("Oslo University", "site", "Oslo")}


@pytest.mark.parametrize("as_entities", [True, False])
@pytest.mark.parametrize("count", [2, 0])
def test_supplied_mentions_win(each, as_entities, count):
    nlp, person, city = each
    doc = nlp.make_doc(TEXT)
    supplied = [Span(doc, 0, 2, person, kb_id="Q1"), Span(doc, 4, 5, city)][:count]
    if as_entities:
        doc.ents = supplied
    else:
        doc.spans["lrfr"] = supplied
    for _ in range(2):
        doc = nlp(doc)
        assert found(doc) == ({("Ada Byron", "home", "Oslo")} if count else set())
        assert list(doc.spans.get("lrfr", doc.ents)) == supplied
        assert list(doc.spans) == ([] if as_entities else ["lrfr"])


def test_a_second_run_changes_nothing(each):
    nlp = each[0]
    for doc in nlp.pipe([TEXT, "", " ", "Nothing here."]):
        before = doc.to_json(), found(doc)
        doc = nlp(doc)
        assert (doc.to_json()["text"], found(doc)) == (before[0]["text"], before[1])
        assert [doc.to_json().get(part) for part in ("ents", "spans")] == [
            before[0].get(part) for part in ("ents", "spans")
        ]


def test_untyped_mentions_stay_untyped_under_a_key_of_the_users():
    nlp = train(homes("", ""), {"spans_key": "things"}, mentions="train")
    doc = nlp(TEXT)
    assert [(span.text, span.label_) for span in doc.spans["things"]] == [
        (text, "") for text in ("Ada Byron", "Oslo", "Li Chen", "Leeds")
    ]
    assert not doc.ents
    assert ("Li Chen", "home", "Leeds") in found(doc)
    assert found(nlp(doc)) == found(nlp(TEXT))


def test_given_leaves_no_recogniser(flat):
    nlp = train(homes()[:12], ONE_STEP, pipeline=flat, mentions="given")
    assert not [name for name in nlp.component_names if name == "ner" or "mentions" in name]
    with pytest.warns(LrfrWarning, match="without mentions"):
        assert not found(nlp(TEXT))


@pytest.mark.parametrize("kind", ["flat", "nested"])
def test_resuming_goes_on_from_the_recogniser(kind, request):
    earlier = request.getfixturevalue(kind)
    pets = [record([(name, "Who"), " fed ", ("Rex", "Pet")], [(0, 1, "owns")]) for name in PEOPLE]
    # Too few steps to learn anything, so whatever it finds was taken over.
    nlp = train(pets, ONE_STEP, resume=earlier.path)
    assert nlp.pipe_names == earlier.pipe_names
    assert set(nlp.get_pipe("ner").labels) == {*earlier.get_pipe("ner").labels, "Pet"}
    doc = nlp(TEXT)
    assert ("Oslo", "Where") in {(s.text, s.label_) for s in doc.spans.get("lrfr", doc.ents)}


def test_the_seed_decides_the_weights():
    first, again, other = (
        train(homes()[:12], ONE_STEP, seed=seed).get_pipe("lrfr_relation").to_bytes()
        for seed in (3, 3, 4)
    )
    assert first == again != other


def test_phrases_that_are_no_names_are_learnt_and_the_parser_is_left_alone():
    things = ["soup", "bread", "salad", "rice", "cheese", "cake"]
    records = [
        record(["We ate ", (a, "Food"), " with ", (b, "Food"), "."], [(0, 1, "with")])
        for a, b in itertools.permutations(things, 2)
    ]
    nlp = train(records, pipeline="en_core_web_sm")
    assert found(nlp("We ate pasta with butter.")) == {("pasta", "with", "butter")}
    # Another BLAS multiplies the same weights, so only the rounding differs.
    assert np.allclose(nlp(TEXT).tensor, spacy.load("en_core_web_sm")(TEXT).tensor, atol=1e-4)


@pytest.mark.parametrize("exclude", [[], ["ner"]], ids=["after a stock NER", "with no NER"])
def test_the_component_alone_brings_its_recogniser(flat, exclude):
    nlp = spacy.load("en_core_web_sm", exclude=exclude)
    nlp.add_pipe("lrfr_relation", source=flat)
    for text in [TEXT, *(row["text"] for row in homes()[:10])]:
        assert found(nlp(text)) == found(flat(text)) != set()


@pytest.mark.parametrize("place", [{"first": True}, {"before": "ner"}, {"after": "ner"}, {}])
@pytest.mark.parametrize("kind", ["flat", "nested"])
def test_a_ruler_adds_to_the_recogniser_wherever_it_stands(kind, place, request):
    nlp = spacy.load(request.getfixturevalue(kind).path)
    nlp.add_pipe("entity_ruler", config={"overwrite_ents": True}, **place).add_patterns(
        [{"label": "Where", "pattern": "fact"}]
    )
    doc = nlp(f"In fact, {TEXT}")
    mentions = {span.text for span in doc.spans.get("lrfr", doc.ents)}
    assert mentions >= {"fact", "Ada Byron", "Oslo", "Li Chen", "Leeds"}
    assert "fact" in {
        span.text for why in nlp.get_pipe("lrfr_relation").explain(doc) for span in why.spans
    }


def test_a_blank_line_ends_a_sentence(each):
    doc = each[0]("Ada Byron lives in Oslo\n\nLi Chen lives in Leeds")
    pairs = [why.spans for why in each[0].get_pipe("lrfr_relation").explain(doc)]
    assert [sorted(s.text for s in pair) for pair in pairs] == [
        ["Ada Byron", "Oslo"],
        ["Leeds", "Li Chen"],
    ]


def test_no_path_crosses_a_blank_line_that_the_parser_ignored(flat):
    words, heads = ["Al", "joined", "\n\n", "Acme", "left", "Oslo"], [1, 1, 1, 1, 1, 4]
    doc = Doc(flat.vocab, words, heads=heads, deps=["nsubj", "ROOT", "dep", "dobj", "conj", "dobj"])
    doc.spans["lrfr"] = [Span(doc, 3, 4, "Who"), Span(doc, 5, 6, "Where")]
    (why,) = flat.get_pipe("lrfr_relation").explain(doc)
    assert {w for c in why.contributions if "path" in c.template for w in c.words} <= set(words[3:])


def test_mentions_that_the_caller_changed_lose_their_scores(flat):
    doc = flat(TEXT)
    doc.ents = doc.ents[1:]
    assert len(flat(doc).ents) == 3 and not doc._.lrfr_mentions


def test_the_threshold_is_set_on_the_step_named_ner(flat):
    nlp = spacy.load(flat.path)
    nlp.get_pipe("ner").threshold = 1.0
    assert not nlp(TEXT).ents


def test_a_sourced_component_takes_a_rulers_entities_that_have_an_id(flat):
    nlp = spacy.load("en_core_web_sm")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": "ORG", "pattern": "and", "id": "x"}])
    nlp.add_pipe("lrfr_relation", source=flat).mention_types = {"ORG": "Who"}
    assert {"and", "Oslo"} <= {span.text for span in nlp(TEXT).spans["lrfr"]}


@pytest.mark.parametrize("suffix", ["Inc.", "Corp."])
def test_a_false_break_after_an_abbreviation_loses_no_pair(flat, suffix):
    words = ["Acme", suffix, "Chairman", "Li", "resigned", "."]
    deps = ["compound", "ROOT", "compound", "nsubj", "ROOT", "punct"]
    pos = ["PROPN"] * 4 + ["VERB", "PUNCT"]
    doc = Doc(flat.vocab, words, heads=[1, 1, 3, 4, 4, 4], deps=deps, pos=pos)
    doc.spans["lrfr"] = [Span(doc, 0, 2, "Where"), Span(doc, 3, 4, "Who")]
    assert len(list(doc.sents)) == 2
    assert len(flat.get_pipe("lrfr_relation").explain(doc)) == 1


def test_mentions_have_scores_and_exact_explanations(flat):
    doc = flat(TEXT)
    assert [mention.span for mention in doc._.lrfr_mentions] == list(doc.ents)
    for mention in doc._.lrfr_mentions:
        (why,) = flat.get_pipe("ner").explain(doc, mention.span)
        assert (why.accepted, why.choice) == (True, mention.span.label_)
        assert why.probability == pytest.approx(mention.score, abs=1e-4)
        assert sum(c.value for c in why.contributions) == pytest.approx(why.score, abs=1e-3)


def test_a_relation_is_as_doubtful_as_its_mentions(flat):
    component, doc = flat.get_pipe("lrfr_relation"), flat(TEXT)
    assert component.task_model.found.mention_weight > 0
    why = next(why for why in component.explain(doc) if why.accepted)
    (doubt,) = [c.value for c in why.contributions if c.template == "doubt of the mentions"]
    scores = [mention.score for mention in doc._.lrfr_mentions if mention.span in why.spans]
    expected = component.task_model.found.mention_weight * np.log(scores).sum()
    assert doubt == pytest.approx(expected, abs=1e-4)


def test_a_pipeline_with_a_recogniser_is_pickled_and_run_in_processes(nested):
    assert found(pickle.loads(pickle.dumps(nested))(TEXT)) == BOTH
    assert [found(doc) for doc in nested.pipe([TEXT] * 2, n_process=2, batch_size=1)] == [BOTH] * 2


def test_evaluation_from_raw_text_says_why_each_miss_was_one(flat, tmp_path):
    who, where = (PEOPLE[0], "Who"), (CITIES[0], "Where")
    records = [
        record([who, " lives in ", where, "."], [(0, 1, "home")]),
        record([who, " lives in ", (CITIES[1], "Who"), "."], [(0, 1, "home")]),
        record([who, " ", ("lives", "Where"), " in ", where, "."], [(0, 1, "home")]),
        record([who, " lives in ", where, ".\n\n", who, " lives in ", where], [(0, 3, "home")]),
        record([who, " lives in ", where, " ."], [(0, 1, "grave")]),
    ]
    srsly.write_jsonl(data := tmp_path / "test.jsonl", records)
    page = tmp_path / "report.html"
    scores = json.loads(lrfr("evaluate", flat.path, data, "--raw", "--json", "--report", page))
    assert scores == spacy_lrfr.evaluate(flat, records, raw=True)
    causes = "mention_not_found", "pair_not_proposed", "wrong_decision"
    assert scores["lrfr_relation_misses"] == dict.fromkeys(causes, 1)
    assert (scores["lrfr_relation_r"], scores["lrfr_relation_strict_r"]) == pytest.approx(
        (0.4, 0.2)
    )
    assert scores["lrfr_mentions_r"] == pytest.approx(11 / 13)
    assert "pair not proposed" in page.read_text("utf-8")


def test_the_recogniser_is_trained_alone_and_then_serves_relations(tmp_path):
    srsly.write_jsonl(data := tmp_path / "data.jsonl", homes())
    quick = "--set", "training.max_steps=150", "--set", "lexicons.wordnet=null"
    lrfr("train", "mentions", data, "--output", tmp_path / "m", "--pipeline", "blank:en", *quick)
    assert json.loads(lrfr("evaluate", tmp_path / "m", data, "--json"))["lrfr_mentions_f"] > 0.95
    (texts := tmp_path / "texts.txt").write_text(TEXT)
    assert len(json.loads(lrfr("annotate", tmp_path / "m", texts))["mentions"]) == 4
    assert "Oslo" in lrfr("explain", tmp_path / "m", "--text", TEXT).partition("lrfr_mentions")[2]
    nlp = train(homes(), pipeline=tmp_path / "m")
    assert nlp.meta["lrfr"]["mentions"] == "pipeline"
    assert found(nlp(TEXT)) == BOTH


def test_inspect_counts_the_mentions_that_are_too_long(tmp_path):
    long = record([("Ada", "Who"), " saw ", (" ".join(["far"] * 13), "Where")], [(0, 1, "home")])
    srsly.write_jsonl(data := tmp_path / "data.jsonl", [long, *homes()[:3]])
    findings = json.loads(lrfr("inspect", data, "--pipeline", "blank:en", "--json"))
    (lengths,) = [f for name, f in findings["tasks"]["relation"].items() if "length" in name]
    assert (lengths["gold"], lengths["reached"]) == (14, 13)


def test_the_layers_rate_changes_what_it_learns():
    slow, quick = (
        train(homes()[:12], ONE_STEP | {"layer.rate": rate}, task="mentions") for rate in (1, 2)
    )
    layers = (nlp.get_pipe("lrfr_mentions").task_model.reader.encoder for nlp in (slow, quick))
    assert len({layer.to_bytes() for layer in layers}) == 2


def test_the_copy_of_the_stock_ner_gives_that_ners_entities_and_vectors(flat):
    stock = spacy.load("en_core_web_sm")
    doc = stock(TEXT)
    entities = flat.get_pipe("lrfr_relation").task_model.reader.read([flat(TEXT)]).entities
    types = [entities.type_names[number] for number in entities.type[:-1]]
    assert types == [token.ent_type_ or "none" for token in doc]
    vectors = stock.get_pipe("ner").model.get_ref("tok2vec").predict([doc])
    assert np.allclose(entities.vectors, vectors, rtol=1e-2, atol=1e-2)


@pytest.mark.parametrize("has_upper", [True, False])
def test_a_copied_ner_decodes_as_spacy_does(has_upper, md):
    """The second is an unusual model, with random weights."""
    nlp = md
    if not has_upper:
        spacy.util.fix_random_seed(0)
        nlp = spacy.blank("en")
        nlp.add_pipe("ner", config={"model": {"use_upper": False}}).add_label("ORG")
        nlp.initialize()
    texts = [row["text"] for row in srsly.read_jsonl(NEWS)][:300]
    sentences = [[token.text for token in nlp.make_doc(text)] for text in texts]
    sentences += [["Oslo"], [" "], ["New", "\n", "York"], ["in", "New"], ["\n", "Ada", "Byron"]]
    copy = StockNer.copied_from(nlp)
    codes = np.frombuffer(b"".join(copy._tag(sentences, nlp.vocab)), copy._row)["code"]
    tags = [f"{'IB'[c % 2]}-{copy.types[c // 2 - 1]}" if c else "O-" for c in codes.tolist()]
    docs = nlp.get_pipe("ner").pipe(Doc(nlp.vocab, words) for words in sentences)
    assert tags == [f"{token.ent_iob_}-{token.ent_type_}" for doc in docs for token in doc]
    assert biluo.can_decode(nlp.get_pipe("ner")) == has_upper and codes.any()


def test_a_copied_ner_may_first_run_in_a_memory_zone():
    copy, nlp = StockNer.copied_from(spacy.load("en_core_web_sm")), spacy.blank("en")
    results = []
    for _ in range(2):
        with nlp.memory_zone():
            results += copy._tag([TEXT.split()], nlp.vocab)
    assert results[0] == results[1] and np.frombuffer(results[0], copy._row)["code"].any()


def test_the_stock_ner_runs_only_for_docs_whose_mentions_it_helps_to_find(flat, monkeypatch):
    def supplied():
        doc = flat.make_doc("Li Chen lives in Leeds.")
        doc.spans["lrfr"] = [Span(doc, 0, 2, "Who"), Span(doc, 4, 5, "Where")]
        return doc

    def scores(doc):
        return pytest.approx([r.score for r in doc._.lrfr_relations], abs=1e-4)

    ner = flat.get_pipe("lrfr_relation").task_model.reader.stock_ner
    tagged, tag = [], ner._tag
    monkeypatch.setattr(ner, "_tag", lambda words, vocab: tagged.extend(words) or tag(words, vocab))
    alone = flat(supplied())
    assert len(alone._.lrfr_relations) == 1 and not tagged
    mixed = list(flat.pipe([supplied(), TEXT]))
    for doc, expected in zip(mixed, (alone, flat(TEXT)), strict=True):
        assert [r.score for r in doc._.lrfr_relations] == scores(expected)
    assert tagged


def test_a_doc_with_no_mention_makes_no_batch_be_read_twice(flat, monkeypatch):
    ner = flat.get_pipe("lrfr_relation").task_model.reader.stock_ner
    tagged, tag = [], ner._tag
    monkeypatch.setattr(ner, "_tag", lambda words, vocab: tagged.extend(words) or tag(words, vocab))
    empty, full = flat.pipe(["has never seen", "Li Chen lives in Leeds."])
    assert not empty.ents and full._.lrfr_relations
    assert len(tagged) == 2


def test_only_sentences_with_a_pair_of_supplied_mentions_are_encoded(flat, monkeypatch):
    (encoder,), sizes = flat.get_pipe("lrfr_relation").encoders, []
    encode = encoder._encode
    monkeypatch.setattr(encoder, "_encode", lambda *args: sizes.extend(args[2]) or encode(*args))
    doc = flat.make_doc("It rained all day. " * 2 + "Li Chen lives in Leeds.")
    doc.spans["lrfr"] = [Span(doc, 10, 12, "Who"), Span(doc, 14, 15, "Where")]
    assert found(flat(doc)) == {("Li Chen", "home", "Leeds")}
    assert sizes == [6]


def test_a_saved_pipeline_multiplies_with_numpy(flat):
    assert not any(layer.ops.use_blis for layer in flat.get_pipe("tok2vec").model.walk())


def test_a_hyphen_is_told_from_a_dash():
    tokens = Tokens([spacy.blank("en")("Wal-Mart - a shop, (big")])
    marks = tokens.attached_mark("mark", np.array([0, 1, 3, 6, 7, -1]))
    sides = [marks.describe(row).partition("touching ")[2] for row in range(6)]
    assert sides == ["nothing", "both sides", *["nothing"] * 4]
    assert len(set(marks.keys.tolist())) == 2


@pytest.mark.parametrize(
    "text, side",
    [
        ("He left Austin, Texas.", "nothing"),
        ("He left Austin , Texas .", "nothing"),
        ("He left Austin , Texas.", "the left"),
    ],
)
def test_a_final_stop_belongs_to_a_name_only_where_other_marks_stand_apart(text, side):
    doc = spacy.blank("en")(text)
    marks = Tokens([doc]).attached_mark("mark", np.array([len(doc) - 1]))
    assert marks.describe(0).endswith(f"touching {side}")


def test_predict_changes_no_doc(flat):
    component = flat.get_pipe("lrfr_relation")
    doc = flat(TEXT, disable=["ner", "lrfr_relation"])
    before = doc.to_bytes()
    scores = component.predict([doc])
    assert len(component.explain(doc)) == 6
    assert doc.to_bytes() == before and not doc.ents
    component.set_annotations([doc], scores)
    assert found(doc) == BOTH and len(doc.ents) == 4
    assert [r.score for r in doc._.lrfr_relations] == [r.score for r in flat(TEXT)._.lrfr_relations]


def test_thresholds_and_other_settings_are_saved(nested, tmp_path):
    nlp = copy.deepcopy(nested)
    component = nlp.get_pipe("lrfr_relation")
    component.threshold, nlp.get_pipe("ner").threshold = 0.91, 0.62
    component.mention_types = {"School": None}
    nlp.to_disk(tmp_path)
    loaded = spacy.load(tmp_path)
    assert loaded.get_pipe("lrfr_relation").threshold == 0.91
    assert loaded.get_pipe("lrfr_relation").mention_types == {"School": None}
    assert loaded.get_pipe("ner").threshold == 0.62
    overruled = spacy.load(tmp_path, config={"components.lrfr_relation.threshold": 0.2})
    assert overruled.get_pipe("lrfr_relation").threshold == 0.2


def test_a_renamed_owner_is_found_again_after_saving(nested, tmp_path):
    nlp = copy.deepcopy(nested)
    nlp.rename_pipe("lrfr_relation", "homes")
    nlp.to_disk(tmp_path)
    doc = spacy.load(tmp_path)(TEXT, disable=["homes"])
    assert [entity.text for entity in doc.ents] == ["Ada Byron", "Oslo", "Li Chen", "Leeds"]


def test_sourced_steps_run_no_ruler_of_the_pipeline_that_they_came_from(nested):
    source, nlp = copy.deepcopy(nested), spacy.blank("en")
    names = list(source.pipe_names)
    source.add_pipe("entity_ruler").add_patterns([{"label": "Where", "pattern": "and"}])
    for name in names:
        nlp.add_pipe(name, source=source)
    assert "and" in [entity.text for entity in source(TEXT).ents]
    assert "and" not in [entity.text for entity in nlp(TEXT).ents]
    assert found(nlp(TEXT.replace(" in", "\nin"))) == BOTH


def test_a_docbin_stores_only_the_records_of_a_sentence_that_is_cut_out(nested):
    nlp = copy.deepcopy(nested)
    nlp.add_pipe("lrfr_entities")
    doc = nlp("Ada Byron lives in Oslo. Li Chen lives in Leeds. Tom Reed lives in Boston.")
    piece = list(doc.sents)[1].as_doc(copy_user_data=True)
    data = DocBin(docs=[piece], store_user_data=True).to_bytes()
    (stored,) = DocBin().from_bytes(data).get_docs(nlp.vocab)
    assert found(stored) == {("Li Chen", "home", "Leeds")}
    assert not re.search("Ada|Oslo|Tom|Boston", str(stored.user_data))


def test_mostly_partial_text_does_not_teach_the_recogniser_to_miss():
    # Only the first clause of each text is marked, and in most only its first mention.
    rows = [
        {"text": row["text"], "mentions": row["mentions"][: 1 + (n % 3 == 0)], "partial": True}
        for n, row in enumerate(homes())
    ]
    doc = train(rows, task="mentions")(TEXT)
    assert [entity.text for entity in doc.ents] == ["Ada Byron", "Oslo", "Li Chen", "Leeds"]


@pytest.mark.parametrize(
    "text",
    [
        "Ada Byron lives in\nOslo,  and Li Chen lives in\xa0Leeds.",
        "Ada Byron[1] lives in Oslo,[2] and **Li Chen** lives in Leeds.[3]",
        "Homes\n\n- Ada Byron lives in Oslo\n- Li Chen lives in Leeds\n",
    ],
)
def test_layout_changes_no_relation(each, text):
    doc = each[0](text)
    assert doc.text == text and found(doc) == BOTH
    first = doc._.lrfr_relations[0]
    (why,) = each[0].get_pipe("lrfr_relation").explain(doc, first.head, first.tail)
    assert why.accepted and why.probability == pytest.approx(first.score, abs=1e-4)


def test_a_new_recogniser_goes_before_the_base_pipelines_entities(flat):
    base = copy.deepcopy(flat)
    base.add_pipe("lrfr_entities", before="lrfr_relation")
    names = train(homes(), ONE_STEP, pipeline=base, mentions="train").pipe_names
    assert names.index("lrfr_restore_mentions") < names.index("lrfr_entities")
