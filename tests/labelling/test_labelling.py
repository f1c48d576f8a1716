import json
import warnings
from pathlib import Path

import pytest
import spacy
import srsly
import torch
import transformers
from command_line import lrfr
from encoders import save_encoder
from homes import QUICK, TEXT, found, homes, record, train

import spacy_lrfr
from spacy_lrfr import LrfrError, LrfrWarning
from spacy_lrfr.corpora import read_corpus
from spacy_lrfr.labelling.teacher import EntailmentModel

ADA, OSLO = ("Ada", "Who"), ("Oslo", "Where")


def texts():
    return [{key: row[key] for key in ("text", "mentions")} for row in homes()]


def label(schema, rows, teacher, **options):
    return spacy_lrfr.label(schema, rows, teacher, pipeline="blank:en", **options)


def links(row, key):
    return [(link["head"], link["tail"], link["label"], link["score"]) for link in row[key]]


@pytest.fixture(scope="module")
def tiny_teacher(tmp_path_factory):
    folder = save_encoder(tmp_path_factory.mktemp("teacher"))
    config = transformers.AutoConfig.from_pretrained(folder, initializer_range=1.0)
    config.id2label = {0: "neutral", 1: "ENTAILMENT"}
    torch.manual_seed(0)
    transformers.BertForSequenceClassification(config).save_pretrained(folder)
    return folder


def test_only_pairs_of_the_right_types_in_one_sentence_are_judged(schema, literal):
    parts = [ADA, " lives in ", OSLO, " near\n", ("Rome", "Where"), ". ", ("Li", "Who"), " left."]
    (row,) = label(schema, [record(parts, []) | {"source": "wire"}], literal)
    sentence = "Ada lives in Oslo near Rome."
    assert literal.asked == [(sentence, "Ada lives in Oslo."), (sentence, "Ada lives in Rome.")]
    assert links(row, "relations") == [(0, 1, "home", 0.9)]
    assert links(row, "non_relations") == [(0, 2, "not:home", 0.9)]
    assert (row["partial"], row["source"]) == (True, "wire")
    assert row["meta"] == {"model_labelled_by": "literal"}


def test_any_statement_will_do_and_the_likelier_way_wins():
    entry = {"head": "Who", "tail": "Who", "says": ["{head} hired {tail}", "{head} pays {tail}"]}
    scores = {"Li pays Ada": 0.8, "Ada hired Li": 0.7}
    rows = [record([ADA, " met ", ("Li", "Who")], [])]
    (row,) = label(
        {"relations": {"boss": entry}}, rows, lambda qs: [scores.get(s, 0) for _, s in qs]
    )
    assert links(row, "relations") == [(1, 0, "boss", 0.8)]


def test_the_pipeline_finds_the_mentions_of_bare_text(schema, literal):
    nlp = spacy.blank("en")
    nlp.add_pipe("entity_ruler").add_patterns([{"label": k, "pattern": t} for t, k in (ADA, OSLO)])
    (row,) = spacy_lrfr.label(schema, ["Ada lives in Oslo."], literal, pipeline=nlp)
    assert links(row, "relations") == [(0, 1, "home", 0.9)]


def test_gold_is_not_judged(schema, literal):
    gold = record([ADA, " loves ", OSLO], [(0, 1, "home")])
    assert label(schema, [gold], literal) == [gold]
    assert not literal.asked


def test_faults_that_only_the_texts_show(schema, literal):
    schema["relations"]["twin"] = {"head": "Where", "tail": "Where", "says": "{head} is {tail}"}
    with pytest.warns(LrfrWarning) as caught:
        label(schema, [record([ADA, " left ", OSLO], [])], literal)
    assert "'twin' found no pair" in str(caught[1].message)
    assert "accepted 'home' for no pair" in str(caught[0].message)
    schema["relations"]["twin"]["tail"] = "Place"
    with pytest.raises(LrfrError, match="'twin' names the mention type 'Place'.*: Where, Who"):
        label(schema, texts(), literal)


@pytest.mark.parametrize("answers", [[], [2.0], ["yes"], None, [float("nan")]])
def test_a_teacher_must_give_probabilities(schema, answers):
    with pytest.raises(LrfrError, match="a probability from 0 to 1"):
        label(schema, [record([ADA, " left ", OSLO], [])], lambda _: answers)


def test_an_interrupted_run_resumes(schema, literal, tmp_path):
    whole, output = label(schema, texts(), literal), tmp_path / "labelled.jsonl"
    questions, limit = len(literal.asked), 64
    literal.asked.clear()

    def tiring(batch):
        if len(literal.asked) >= limit:
            raise KeyboardInterrupt
        return literal(batch)

    with pytest.raises(KeyboardInterrupt):
        label(schema, texts(), tiring, output=output)
    assert not output.exists()
    limit = 10_000
    label(schema, texts(), tiring, output=output)
    assert questions < len(literal.asked) <= questions + 32  # a sample shows it is the same teacher
    assert [row["relations"] for row in srsly.read_jsonl(output)] == [r["relations"] for r in whole]
    assert list(tmp_path.iterdir()) == [output]


def is_short(text):
    return len(text) < 10


@pytest.mark.parametrize(
    "old, new",
    [
        ("0.1", "0.9"),
        ("0.1 + 0 * is_short(text)", "0.1 + 0.8 * is_short(text)"),  # alike on all these texts
        ("table[0]", "table[0]"),  # only its data changes
    ],
)
def test_a_rewritten_teacher_is_asked_afresh(old, new, schema, tmp_path):
    def teacher(expression, table, most):
        def ask(pairs):
            asked.extend(pairs)
            if len(asked) > most:
                raise KeyboardInterrupt
            return answer(pairs)

        names = {"is_short": is_short, "table": table, "__name__": __name__}
        answer = eval(f"lambda pairs: [{expression} for text, _ in pairs]", names)
        return ask

    asked, output = [], tmp_path / "labelled.jsonl"
    with pytest.raises(KeyboardInterrupt):
        label(schema, texts(), teacher(old, [0.1], 64), output=output)
    first, asked = set(asked), []
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", LrfrWarning)
        label(schema, texts(), teacher(new, [0.9], 10_000), output=output)
    assert first <= set(asked)


def test_a_student_finds_mentions_and_relations(schema, literal, caplog):
    with caplog.at_level("INFO", "spacy_lrfr"):
        nlp = train(texts(), schema=schema, teacher=literal)
    assert found(nlp(TEXT)) == {("Ada Byron", "home", "Oslo"), ("Li Chen", "home", "Leeds")}
    assert "Dev agreement with the teacher from raw text" in caplog.text
    assert "dev score" not in caplog.text.lower()
    assert spacy_lrfr.evaluate(nlp, label(schema, texts(), literal))["agreement"]
    assert "agreement" not in spacy_lrfr.evaluate(nlp, homes())


def test_gold_takes_the_place_of_the_same_text(schema, literal):
    train(texts(), {"training.max_steps": 1}, schema=schema, teacher=literal, gold=homes()[1:])
    assert {sentence for sentence, _ in literal.asked} == {homes()[0]["text"]}


def test_options_that_need_a_schema(schema):
    with pytest.raises(LrfrError, match="`teacher` belongs with `schema`"):
        train(homes(), teacher="some/model")
    with pytest.raises(LrfrError, match="cannot train pp-attachment"):
        train(texts(), task="pp-attachment", schema=schema)


def test_a_text_cannot_hold_the_teachers_own_marks(tiny_teacher):
    teacher = EntailmentModel(tiny_teacher)
    marked, spaced, other = teacher([("a [SEP] b", "c"), ("a [ SEP] b", "c"), ("a b", "c")])
    assert marked == spaced != other


def test_a_model_that_is_no_teacher(tmp_path):
    with pytest.raises(LrfrError, match="classifier.* is not among them"):
        EntailmentModel(save_encoder(tmp_path))([("a", "b")])
    config = transformers.AutoConfig.from_pretrained(tmp_path)
    transformers.BertForSequenceClassification(config).save_pretrained(tmp_path)
    with pytest.raises(LrfrError, match="is no entailment model"):
        EntailmentModel(str(tmp_path))([("a", "b")])


def test_the_commands(schema, tiny_teacher, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    srsly.write_yaml("schema.yml", schema)
    srsly.write_jsonl("texts.jsonl", texts())
    shared = "--teacher", tiny_teacher, "--pipeline", "blank:en"
    lrfr("label", "schema.yml", "texts.jsonl", "-o", "labelled.jsonl", *shared)
    rows = list(srsly.read_jsonl("labelled.jsonl"))
    assert [row["text"] for row in rows] == [row["text"] for row in texts()]
    assert not read_corpus("labelled.jsonl").report.skips

    tasks = json.loads(lrfr("label", "schema.yml", "texts.jsonl", "--to", "label-studio", *shared))
    doubt = {r["text"]: min(x["score"] for x in r["relations"] + r["non_relations"]) for r in rows}
    order = [doubt[task["data"]["text"]] for task in tasks]
    assert order == sorted(doubt[row["text"]] for row in rows) != order[::-1]
    assert 'value="home"' in lrfr("label-studio-config", "schema.yml")

    quick = [f"--set={name}={json.dumps(value)}" for name, value in QUICK.items()]
    common = "relation", "texts.jsonl", "--schema", "schema.yml", *shared, *quick
    lrfr("train", *common, "--mentions", "given", "-o", "model")
    assert "agreement with the teacher" in lrfr("evaluate", "model", "labelled.jsonl")
    lrfr("configure", *common, "-o", "run.cfg")
    assert spacy.util.load_config("run.cfg")["paths"]["train"].endswith("run.labelled.jsonl")
    written = read_corpus("run.labelled.jsonl").documents
    assert sum("lrfr_made_up" not in document.meta for document in written) == len(rows)
    assert not list(Path().glob(".*"))
    with pytest.raises(LrfrError, match="is an input"):
        lrfr("label", "schema.yml", "texts.jsonl", "-o", "schema.yml", *shared)
