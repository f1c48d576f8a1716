"""The `tuned` preset, with a tiny encoder, and once with the real one."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import spacy
import srsly
import torch
import transformers
from command_line import lrfr
from encoders import save_encoder
from homes import TEXT, found, homes, train
from spacy.cli.train import train as spacy_train

import spacy_lrfr
from spacy_lrfr import LrfrError, LrfrWarning
from spacy_lrfr.encoders.tuned import make_tuned_transformer
from spacy_lrfr.features.tokens import Tokens
from spacy_lrfr.training import run
from spacy_lrfr.training.config import plan
from spacy_lrfr.training.options import Options

HOMES = {("Ada Byron", "home", "Oslo"), ("Li Chen", "home", "Leeds")}
BRIEF = {"training.max_steps": 2}


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return save_encoder(tmp_path_factory.mktemp("encoder"))


@pytest.fixture(scope="module")
def saved(md, tmp_path_factory):
    """Its encoder's folder is gone by the time that it is loaded."""
    folder = tmp_path_factory.mktemp("tuned")
    options = {"encoder": save_encoder(folder / "encoder"), "output": folder / "pipeline"}
    settings = {"context.rate": 1.0, "training.max_steps": 200}
    train(homes("PERSON", "GPE"), settings, pipeline=md, preset="tuned", **options)
    shutil.rmtree(folder / "encoder")
    return folder / "pipeline"


@pytest.fixture(scope="module")
def nlp(saved):
    return spacy.load(saved)


def scores(doc):
    return [record.score for record in (*doc._.lrfr_mentions, *doc._.lrfr_relations)]


def test_it_needs_no_parser_no_vectors_and_no_encoder_folder(nlp, saved):
    factories = {nlp.get_pipe_meta(name).factory for name in nlp.component_names}
    assert {name for name in factories if not name.startswith("lrfr_")} == {"sentencizer"}
    assert not nlp.vocab.vectors.size
    assert "onnxruntime>=1.18" in nlp.meta["requirements"]
    assert found(nlp(f"{TEXT} Omar Diaz has never seen Dublin.")) == HOMES
    for file in (file for file in saved.rglob("*") if file.is_file()):
        for path in (saved.parent, sys.prefix):
            assert str(path).encode() not in file.read_bytes(), file


def test_prediction_imports_no_transformers(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "transformers", None)
    assert found(spacy.load(saved)(TEXT)) == HOMES


def test_the_error_names_the_extra(saved, monkeypatch):
    monkeypatch.setitem(sys.modules, "onnxruntime", None)
    with pytest.raises(LrfrError, match="`tuned` extra"):
        spacy.load(saved)(TEXT)


def test_results_depend_on_no_batch_thread_or_process(nlp):
    texts = [record["text"] for record in homes()[:6]]
    alone = [pytest.approx(scores(nlp(text)), abs=1e-5) for text in texts]
    assert list(map(scores, nlp.pipe(texts))) == alone
    assert list(map(scores, nlp.pipe(texts, n_process=2, batch_size=2))) == alone
    with ThreadPoolExecutor(3) as pool:
        assert list(map(scores, pool.map(nlp, texts))) == alone


def test_the_end_of_a_sentence_longer_than_the_encoder_takes_is_read(nlp):
    clauses = "Omar Diaz has never seen Dublin, and " * 8
    assert [span.text for span in nlp(clauses + TEXT).ents][-2:] == ["Li Chen", "Leeds"]


def test_explanations_are_exact_and_name_words(nlp):
    doc = nlp(TEXT)
    relation = doc._.lrfr_relations[0]
    (why,) = nlp.get_pipe("lrfr_relation").explain(doc, relation.head, relation.tail)
    assert sum(part.value for part in why.contributions) == pytest.approx(why.score, abs=1e-3)
    assert ("between", ("lives",)) in {(c.template, c.words) for c in why.contributions}


def test_pronouns_need_no_parser(saved):
    nlp = spacy.load(saved)
    nlp.add_pipe("lrfr_entities")
    doc = nlp("Ada Byron has never seen Dublin. She lives in Oslo.")
    facts = [(fact.head.name, fact.label, fact.tail.name) for fact in doc._.lrfr_facts]
    assert facts == [("Ada Byron", "home", "Oslo")]


def test_a_text_with_layout_is_encoded_once_though_rules_read_it_in_between(saved, monkeypatch):
    nlp = spacy.load(saved)
    nlp.add_pipe("lrfr_entities", before="lrfr_relation")
    (encoder,), read = nlp.get_pipe("lrfr_relation").encoders, []
    encode = encoder._encode
    monkeypatch.setattr(encoder, "_encode", lambda batch: read.extend(batch) or encode(batch))
    assert found(nlp("Ada Byron lives\n  in Oslo.")) == {("Ada Byron", "home", "Oslo")}
    assert len(read) == 1


@pytest.mark.parametrize(("loss", "is_rounded"), [(0.0, True), (0.02, False)])
def test_it_predicts_in_8_bits_unless_that_loses_on_dev(loss, is_rounded, encoder, monkeypatch):
    monkeypatch.setattr(run, "_gain", lambda *_: (loss, 0.0))
    nlp = train(homes()[::4], BRIEF, dev=homes()[1:4], preset="tuned", encoder=encoder)
    assert nlp.get_pipe("lrfr_relation").encoders[0].is_rounded == is_rounded


def test_further_training_tries_8_bits_again(encoder):
    tuned = make_tuned_transformer(encoder)
    tuned.build([], 1)
    tuned.use_full_precision()
    tuned.begin_update(tuned.prepare(Tokens([spacy.blank("en")(TEXT)])))
    assert tuned.is_rounded


def test_it_resumes_as_itself(saved):
    nlp = train(homes("PERSON", "GPE"), BRIEF, resume=saved)
    assert "parser" not in nlp.component_names
    assert found(nlp(TEXT)) == HOMES


def test_a_pipelines_encoder_is_a_starting_point(saved, nlp, trained_path):
    settings = {"context.rate": 0.0, **BRIEF}
    started = train(homes(), settings, task="mentions", preset="tuned", encoder=saved)
    (first,) = nlp.get_pipe("lrfr_relation").encoders
    (second,) = started.get_pipe("lrfr_mentions").encoders
    tokens = nlp.get_pipe("lrfr_relation").task_model.reader.read([nlp.make_doc(TEXT)])
    words = tokens.sentence_bounds[:1]
    assert first.encode(tokens, words) == pytest.approx(second.encode(tokens, words), abs=0.1)
    with pytest.raises(LrfrError, match="holds no tuned encoder"):
        train(homes(), BRIEF, preset="tuned", encoder=trained_path)


@pytest.mark.parametrize(
    ("task", "file", "keeps_parser"),
    [("pp-attachment", "attachments", True), ("preposition-sense", "senses", False)],
)
def test_the_other_tasks(task, file, keeps_parser, starter, encoder, md):
    documents = spacy_lrfr.corpora.read_corpus(starter / f"{file}.jsonl").documents[:60]
    options = {"task": task, "pipeline": md, "preset": "tuned", "encoder": encoder}
    nlp = train(documents, {"training.max_steps": 40}, **options)
    assert ("parser" in nlp.pipe_names) == keeps_parser
    assert spacy_lrfr.evaluate(nlp, documents)["score"] > 0.5


def test_spacy_train_and_assemble(encoder, starter, tmp_path):

    data = tmp_path / "homes.jsonl"
    srsly.write_jsonl(data, homes())
    options = ["--preset", "tuned", "--encoder", encoder, "--pipeline", "blank:en"]
    options += ["--set", "training.max_steps=120", "--set", "context.rate=1.0"]
    lrfr("configure", "relation", data, "--output", tmp_path / "run.cfg", *options)
    spacy_train(tmp_path / "run.cfg", tmp_path / "run")
    lrfr("assemble", tmp_path / "run" / "model-best", "--output", tmp_path / "pipeline")
    assert ("Ada Byron", "home", "Oslo") in found(spacy.load(tmp_path / "pipeline")(TEXT))


def test_deberta_keeps_its_near_distances_and_exports(tmp_path):
    folder = save_encoder(tmp_path, architecture="DebertaV2Model")
    nlp = train(homes(), BRIEF | {"context.rate": 0.0}, preset="tuned", encoder=folder)
    (encoder,) = nlp.get_pipe("lrfr_relation").encoders
    ours, theirs = encoder._module().transformer, transformers.AutoModel.from_pretrained(folder)
    assert len(ours.encoder.rel_embeddings.weight) == 128
    ids = torch.arange(5, 35)[None]
    assert torch.allclose(ours(ids)[0], theirs(ids)[0], atol=0.01)
    assert len(nlp(" ".join(["Ada"] * 300))) == 300


def test_the_english_encoder_warns_of_another_language(tmp_path):

    with pytest.warns(LrfrWarning, match="knows only English, and the language is 'de'"):
        plan(Options("relation", homes(), pipeline="blank:de", preset="tuned"))


def test_the_real_encoder_finds_names_that_it_never_saw():
    nlp = train(homes(), {"training.max_steps": 40}, preset="tuned")
    doc = nlp("Marta Kowalski lives in Lisbon, and Henry Ford has never seen Vienna.")
    assert found(doc) == {("Marta Kowalski", "home", "Lisbon")}
