"""The frozen models against the torch modules that they stand for, and how long they are kept."""

import pickle
from dataclasses import replace
from functools import partial
from unittest import mock

import numpy as np
import pytest
import spacy
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import Doc
from spacy.vectors import Vectors
from torch.overrides import TorchFunctionMode

from spacy_lrfr.encoders.bilstm import make_bilstm
from spacy_lrfr.engine.frozen import words
from spacy_lrfr.engine.frozen.scorer import FrozenScorer
from spacy_lrfr.engine.index import FeatureCounter, FeatureIndex
from spacy_lrfr.engine.word_inputs import WordInputs
from spacy_lrfr.features import Product, Property, Words
from spacy_lrfr.features.entities import Entities
from spacy_lrfr.features.tokens import Tokens
from spacy_lrfr.tensors.forms import CP, Tucker, full_rank
from spacy_lrfr.tensors.model import Shape, TensorSettings, TensorSum
from spacy_lrfr.vectors.table import WordVectors

WORDS = [f"{letter}{number}" for letter in "wW" for number in range(20)] + [".", "-"]
TEXT = "Ada Byron founded Acme in London with Bo Diddley."
seeded = settings(max_examples=60, deadline=None, derandomize=True)
sources = st.sets(st.sampled_from(["pipeline", "own"]))
traits = st.lists(st.sampled_from(["tag", "word", "suffix", "spacing"]), unique=True)


def random_tokens(rng, documents, ner_width=0):
    """Some words have a vector, some only in lower case, some one of zeros, and some none."""
    vocab = spacy.vocab.Vocab(
        lex_attr_getters=spacy.util.get_lang_class("xx").Defaults.lex_attr_getters
    )
    data = rng.normal(size=(15, 5)).astype("f") * (np.arange(15) != 3)[:, None]
    vocab.vectors = Vectors(data=data, keys=WORDS[:15], strings=vocab.strings)
    docs = []
    for size in rng.integers(1, 25, documents):
        text, tags = rng.choice(WORDS, size).tolist(), rng.choice(["A", "B"], size).tolist()
        starts = [before == "." for before in [".", *text[:-1]]]
        docs.append(
            Doc(vocab, text, (rng.random(size) < 0.8).tolist(), tags=tags, sent_starts=starts)
        )
    count = sum(map(len, docs))
    entities = Entities(np.zeros(count + 1, dtype=int), [], rng.normal(size=(count, ner_width)))
    return Tokens(docs, find_entities=lambda _: entities)


def word_inputs(rng, sources):
    inputs = WordInputs()
    inputs.pipeline_width = 5 * ("pipeline" in sources)
    if "own" in sources:
        inputs.own = WordVectors(WORDS[10:30], rng.normal(size=(20, 3)))
    return inputs


def random_words(rng, rows, count):
    starts, sizes = rng.integers(0, count, rows), rng.integers(0, rng.integers(1, 8), rows)
    members = rng.integers(0, count, sizes.sum())
    bags = [
        Words.at(rng.integers(-2, count, rows)),
        Words.between(starts, np.minimum(starts + sizes - 1, count)),
        Words(members, sizes),
        Words(members, sizes, rng.random(rows, dtype="f")),
    ][rng.integers(4)]
    return bags.damped(rng.choice([0.5, 1]).item()) if rng.random() < 0.3 else bags


def random_products(rng, size, count):
    for number in range(8):
        owners = rng.integers(0, size, rng.integers(2 * size)) if rng.random() < 0.3 else None
        rows = size if owners is None else len(owners)
        facts = [Property.of(f"u{n}", rng.integers(0, 4, rows)) for n in range(1 + number % 3)]
        bags = [random_words(rng, rows, count) for _ in range(number % 4)]
        yield Product(f"product {number}", facts, bags, owners)


def randomised(module, seed):
    generator = torch.Generator().manual_seed(seed)
    for weights in module.parameters():
        if weights.requires_grad:
            weights.data.normal_(std=0.5, generator=generator)
    return module.eval()


@seeded
@given(
    seed=st.integers(0, 999),
    size=st.sampled_from([1, 6, 900]),
    documents=st.sampled_from([1, 40]),
    sources=sources,
    traits=traits,
    word_free=st.sampled_from([full_rank, partial(CP, rank=2), partial(Tucker, property_rank=3)]),
    choices=st.sampled_from([None, [[0], [1, 2], [1, 3]]]),
    fine_tune=st.booleans(),
    layer_width=st.sampled_from([0, 4]),
    rows_ahead=st.sampled_from([7, 100]),
)
def test_the_frozen_scorer_gives_the_tensors_scores(
    seed, size, documents, sources, traits, word_free, choices, fine_tune, layer_width, rows_ahead
):
    rng = np.random.default_rng(seed)
    tokens, index = random_tokens(rng, documents), FeatureIndex(word_inputs(rng, sources), traits)
    counter = FeatureCounter(index)  # of other products, so that some features have no weights
    counter.add_products(list(random_products(rng, 4, tokens.count)), tokens)
    counter.extend_index(1)
    properties = {parts: len(table) for parts, table in index.properties.items()}
    sizes = index.inputs.width, len(index.traits), len(index.words), layer_width
    forms = TensorSettings(word_free, partial(CP, rank=6), partial(CP, rank=3), fine_tune, 4)
    module = randomised(TensorSum(Shape(choices, properties, *sizes), forms), seed)
    products = list(random_products(rng, size, tokens.count))
    layer = rng.normal(size=(tokens.count, layer_width)).astype("f") if layer_width else None
    batch = index.encode(products, size, tokens)
    with torch.no_grad():
        plain = module(
            replace(
                batch,
                encoded=torch.from_numpy(layer[batch.places.numpy()]) if layer_width else None,
            )
        )
    with mock.patch.object(words, "_BYTES_AHEAD", rows_ahead * 21 * 4):
        encoder = mock.Mock(encode=lambda _, used: layer[used]) if layer_width else None
        frozen = FrozenScorer(module, index)(products, size, tokens, encoder)
    np.testing.assert_allclose(frozen, plain, atol=1e-5 * (1 + float(plain.abs().max())))


@settings(seeded, max_examples=25)
@given(st.integers(0, 999), st.sampled_from([1, 70]), sources, traits, st.sampled_from([0, 3]))
def test_the_frozen_layer_gives_the_lstms_vectors(seed, documents, sources, traits, ner_width):
    rng = np.random.default_rng(seed)
    tokens = random_tokens(rng, documents, ner_width)
    layer = bilstm(traits, 6, word_inputs(rng, sources), random_tokens(rng, 2, ner_width))
    randomised(layer.shim.module, seed)
    exact = encoded(layer, tokens, True)
    with mock.patch("spacy_lrfr.encoders.bilstm._TOKENS_AT_ONCE", 700):
        for is_compiled in (False, True):
            with mock.patch("spacy_lrfr.features.compiled.is_wanted", is_compiled):
                np.testing.assert_allclose(encoded(layer, tokens), exact, atol=1e-5)


def bilstm(traits, width, inputs, tokens):
    layer = make_bilstm(traits, width)
    layer.attach(inputs, None)
    layer.build([tokens], 1)
    return layer


def encoded(layer, tokens, is_training=False):
    layer.is_training = is_training
    tokens._shared.clear()
    return layer.encode(tokens, tokens.index[:-1])


def scores(component, docs):
    return component.predict(docs).own.scores


def plain_scores(component, docs):
    with component._training():
        return scores(component, docs)


def own_copy(trained, name="lrfr_relation"):
    return spacy.blank("en").add_pipe(name).from_bytes(trained.get_pipe(name).to_bytes())


@pytest.mark.parametrize("name", ["lrfr_relation", "lrfr_pp_attachment", "lrfr_preposition_sense"])
@pytest.mark.parametrize("is_compiled", [False, True])
def test_a_trained_component_gives_the_same_scores_without_torch(
    trained, starter_examples, name, is_compiled, monkeypatch
):
    monkeypatch.setattr("spacy_lrfr.features.compiled.is_wanted", is_compiled)

    class Refusing(TorchFunctionMode):
        def __torch_function__(self, function, *_, **__):
            raise AssertionError(f"torch's {function} was called")

    component = trained.get_pipe(name)
    docs = [example.predicted for examples in starter_examples.values() for example in examples]
    for batch in (docs, [trained(TEXT)]):
        np.testing.assert_allclose(
            scores(component, batch), plain_scores(component, batch), atol=1e-4
        )
        with Refusing():
            scores(component, batch)


def test_the_frozen_copy_follows_every_change_of_the_weights(trained, starter_examples):
    component, docs = own_copy(trained), [trained(TEXT)]
    saved, first = component.to_bytes(), scores(component, docs)
    component.update(starter_examples["relation"][:32], sgd=component.create_optimizer())
    assert not np.allclose(scores(component, docs), first, atol=1e-3)
    np.testing.assert_allclose(scores(component, docs), plain_scores(component, docs), atol=1e-4)
    component.add_label("admires")
    assert scores(component, docs).shape[1] > first.shape[1]
    assert (scores(component.from_bytes(saved), docs) == first).all()


def test_no_score_depends_on_earlier_texts_and_nothing_frozen_is_pickled(trained, starter_examples):
    fresh, used, docs = own_copy(trained), own_copy(trained), [trained(TEXT)]
    size = len(pickle.dumps(used.task_model))
    scores(used, [example.predicted for example in starter_examples["relation"]])
    assert (scores(used, docs) == scores(fresh, docs)).all()
    assert len(pickle.dumps(used.task_model)) < 1.05 * size


def test_a_vector_that_is_replaced_later_is_read():
    rng = np.random.default_rng(0)
    tokens = random_tokens(rng, 9)
    layer = bilstm([], 4, word_inputs(rng, ["pipeline"]), tokens)
    before = encoded(layer, tokens)
    tokens.docs[0].vocab.vectors.data[:8] = rng.normal(size=(8, 5))
    tokens = Tokens([doc.copy() for doc in tokens.docs])
    assert not np.allclose(encoded(layer, tokens), before)
    np.testing.assert_allclose(encoded(layer, tokens), encoded(layer, tokens, True), atol=1e-5)
