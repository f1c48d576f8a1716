"""Finds the mentions of a schema's own types: listed terms, and phrases that a teacher accepts.

A teacher is too slow to ask of every phrase. So word vectors first pick those that are more like a
type's examples than like ordinary nouns, and each of those is asked about once. The answers then
train a better picker, whose new phrases are asked about too.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

import numpy as np
import torch
from spacy.language import Language
from spacy.matcher import PhraseMatcher
from spacy.tokens import Doc, Span, Token
from spacy.util import filter_spans, minibatch
from torch.nn.functional import cross_entropy

from ..encoders.pretrained import load_pretrained
from ..errors import LrfrError
from ..features.arrays import Array
from ..features.layout import plain_doc
from ..progress import progress
from ..training.presets import ENGLISH_ENCODER, MULTILINGUAL_ENCODER
from .questions import context_of, one_line, sentences_of
from .schema import MentionType, filled
from .teacher import Question

_LONGEST = 4  # words
_MOST_EXAMPLES = 50  # of a list of terms
_NEAREST = 2  # examples, by whose likeness a phrase is scored
_CLEAR_SHARE, _MOST_CLEAR = 0.4, 300  # of the phrases that lean to a type, which join its examples
_LEAST_LEAD = -0.03  # of that likeness over the likeness to ordinary nouns
_WORD_BONUS = 0.02  # or a phrase would lose to its own head
_SURE, _FEWEST_SURE = 0.9, 20  # the teacher's answers that train the second picker, for each type
_ORDINARY_SHARE = 0.25  # of the phrases, the least like any type, which it learns to leave
_LEAST_CHANCE, _PENALTY = 0.7, 0.05
_ORDINARY = """case report study result patient person people man woman child year day time number
    level use effect change group system problem method way part thing work development history
    treatment information""".split()  # noqa: SIM905


Ask = Callable[[Iterable[Question]], Mapping[Question, float]]


class Phrase(NamedTuple):
    span: Span  # with the type that it is most like
    sentence: Span
    lead: float


def term_finder(types: Sequence[MentionType], nlp: Language) -> Callable[[Doc], list[Span]]:
    """A term in capitals, such as the gene WAS, matches only so. Any other matches in any case."""
    exact, caseless = PhraseMatcher(nlp.vocab), PhraseMatcher(nlp.vocab, attr="LOWER")
    for kind in types:
        for term in map(nlp.tokenizer, kind.terms):
            plain, _ = plain_doc(term)
            spellings = [term, plain] if len(plain) == len(term) else [term]
            (exact if term.text.isupper() else caseless).add(kind.name, spellings)
    matchers = [matcher for matcher in (exact, caseless) if len(matcher)]

    def find(doc: Doc) -> list[Span]:
        return filter_spans(
            Span(doc, places[start], places[end - 1] + 1, kind)
            for words, places in ((doc, range(len(doc))), plain_doc(doc))
            for matcher in matchers
            for kind, start, end in matcher(words)
        )

    return find


def taught_mentions(
    docs: Sequence[Doc],
    taken: Sequence[Sequence[Span]],
    types: Sequence[MentionType],
    ask: Ask,
) -> list[list[Span]]:
    """For each Doc, the phrases that the teacher accepts. None overlaps a span that is `taken`."""
    types = [kind for kind in types if kind.says]
    if not types:
        return [[] for _ in docs]
    if not all(doc.has_annotation("POS") for doc in docs if len(doc)):
        raise LrfrError(
            f"The type '{types[0].name}' is looked for among nouns, so --pipeline must have a "
            "tagger. Or give the type only `terms`, or name a language model as the --teacher."
        )
    candidates = [list(_noun_phrases(doc, spans)) for doc, spans in zip(docs, taken, strict=True)]
    names = sorted({_name(span) for each in candidates for span, _ in each})
    encoder = ENGLISH_ENCODER if docs[0].lang_ == "en" else MULTILINGUAL_ENCODER
    vectors = _vectors(names, encoder)
    examples = [_vectors(_examples_of(kind), encoder) for kind in types]
    leads = _leads(vectors, examples, _vectors(_ORDINARY, encoder))
    # The examples need no asking.
    answers = {(name.lower(), kind.name): 1.0 for kind in types for name in kind.examples}

    def picked_and_asked(scores: Array, least: float) -> list[list[Phrase]]:
        picked = _pick(candidates, dict(zip(names, scores.T, strict=True)), types, least)
        new = [p for each in picked for p in each if _key(p.span) not in answers]
        answers.update(_answers(new, types, ask))
        return picked

    likely = picked_and_asked(leads, _LEAST_LEAD)
    sure = [[answers.get((name, kind.name), 0) >= _SURE for name in names] for kind in types]
    if min(map(sum, sure)) >= _FEWEST_SURE:
        is_ordinary = leads.max(0) <= np.quantile(leads.max(0), _ORDINARY_SHARE)
        chances = _chances(vectors, np.array([*sure, is_ordinary]))
        likely = picked_and_asked(chances[:-1], _LEAST_CHANCE)
    return [[p.span for p in each if answers[_key(p.span)] >= 0.5] for each in likely]


def _answers(
    phrases: list[Phrase], types: Sequence[MentionType], ask: Ask
) -> dict[tuple[str, str], float]:
    """Each name is asked about in the shortest sentence that has it."""
    says = {kind.name: kind.says for kind in types}
    questions: dict[tuple[str, str], list[Question]] = {}
    for phrase in sorted(phrases, key=lambda p: len(p.sentence)):
        name, context = one_line(phrase.span), context_of(phrase.span, phrase.sentence)
        asked = [(context, filled(s, mention=name)) for s in says[phrase.span.label_]]
        questions.setdefault(_key(phrase.span), asked)
    answers = ask(question for asked in questions.values() for question in asked)
    return {key: max(map(answers.__getitem__, asked)) for key, asked in questions.items()}


def _name(span: Span) -> str:
    return one_line(span).lower()


def _key(span: Span) -> tuple[str, str]:
    return _name(span), span.label_


def _pick(
    candidates: list[list[tuple[Span, Span]]],
    scores: Mapping[str, Array],
    types: Sequence[MentionType],
    least: float,
) -> list[list[Phrase]]:
    """For each Doc, the phrases that score best for a type, and do not overlap."""
    found = []
    for each in candidates:
        phrases = []
        for span, sentence in each:
            if (own := scores[_name(span)]).max() > least:
                typed = Span(span.doc, span.start, span.end, types[int(own.argmax())].name)
                phrases.append(Phrase(typed, sentence, own.max() + _WORD_BONUS * len(span)))
        found.append(list(_apart(phrases)))
    return found


def _chances(vectors: Array, members: Array) -> Array:
    """(classes, phrases), by logistic regression on each class's members. Classes weigh alike."""
    classes, rows = map(torch.from_numpy, members.nonzero())
    inputs = torch.from_numpy(np.hstack([vectors, np.ones((len(vectors), 1), dtype="f")]))
    weights = torch.zeros(inputs.shape[1], len(members), requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def loss() -> torch.Tensor:
        optimizer.zero_grad()
        total = cross_entropy(inputs[rows] @ weights, classes, 1 / classes.bincount())
        total = total + _PENALTY * weights.square().sum() / len(rows)
        total.backward()
        return total

    optimizer.step(loss)
    return (inputs @ weights.detach()).softmax(1).T.numpy()


def _leads(vectors: Array, examples: list[Array], ordinary: Array) -> Array:
    """(types, phrases): how much more like a type than like an ordinary noun each phrase is.

    A few examples cover little of a type. So the clearest phrases of the text join them, and the
    most ordinary ones join the nouns.
    """

    def likeness(groups: list[Array]) -> Array:
        return np.array([np.sort(vectors @ group.T)[:, -_NEAREST:].mean(1) for group in groups])

    groups = [*examples, ordinary]
    first = likeness(groups)
    for number, own in enumerate(first):
        lead = own - np.delete(first, number, 0).max(0)
        count = min(int((lead > 0).sum() * _CLEAR_SHARE), _MOST_CLEAR)
        groups[number] = np.vstack([groups[number], vectors[np.argsort(-lead)[:count]]])
    grown = likeness(groups)
    return grown[:-1] - grown[-1]


def _examples_of(kind: MentionType) -> list[str]:
    terms = kind.terms[:: 1 + len(kind.terms) // _MOST_EXAMPLES]
    return [*kind.examples, *terms] or [filled(text, mention="It") for text in kind.says]


def _apart(phrases: list[Phrase]) -> Iterator[Phrase]:
    used: set[int] = set()
    for phrase in sorted(phrases, key=lambda phrase: -phrase.lead):
        if used.isdisjoint(tokens := range(phrase.span.start, phrase.span.end)):
            used.update(tokens)
            yield phrase


def _noun_phrases(doc: Doc, taken: Sequence[Span]) -> Iterator[tuple[Span, Span]]:
    """Each run of nouns and adjectives that ends in a noun, with its sentence."""
    barred = {token.i for span in taken for token in span}

    def joins(token: Token) -> bool:
        return token.text == "-" and not token.whitespace_

    def is_noun(token: Token) -> bool:
        # A tagger does not know a field's own words, and guesses.
        is_strange = token.is_alpha and token.is_oov and len(doc.vocab.vectors) > 0
        return token.pos_ in ("NOUN", "PROPN") or is_strange

    for sentence in sentences_of(doc):
        for last in (token for token in sentence if is_noun(token) and not token.is_punct):
            words = 0
            for first in (doc[i] for i in range(last.i, sentence.start - 1, -1)):
                words += not joins(first)
                is_part = is_noun(first) or first.pos_ in ("ADJ", "NUM") or joins(first)
                if first.i in barred or words > _LONGEST or not is_part:
                    break
                if not joins(first):
                    yield doc[first.i : last.i + 1], sentence


@cache
def _encoder(name: str) -> tuple[Any, Any]:
    return load_pretrained(name, None, role="encoder", extra="teacher")


def _vectors(texts: Sequence[str], encoder: str) -> Array:
    """(texts, width), of unit length."""
    tokenizer, model = _encoder(encoder)
    vectors = np.zeros((len(texts), model.config.hidden_size), dtype=np.float32)
    batches = list(minibatch(sorted(range(len(texts)), key=lambda n: len(texts[n])), 64))
    for batch in progress(batches, "Comparing phrases", unit=" batches"):
        pieces = tokenizer(
            [texts[n] for n in batch], padding=True, truncation=True, return_tensors="pt"
        )
        with torch.inference_mode():
            sums = (model(**pieces)[0] * pieces["attention_mask"][..., None]).sum(1)
        vectors[batch] = torch.nn.functional.normalize(sums.float()).numpy()
    return vectors
