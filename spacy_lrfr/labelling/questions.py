"""What to ask a teacher about a Doc, and the links that its answers make."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

from spacy.tokens import Doc, Span

from ..features.layout import plain_name
from ..features.sentences import paragraph_breaks
from ..features.tokens import Tokens
from ..records.docs import DENIAL, TEACHER
from ..records.documents import Link, Mention
from ..records.spans import mentions_of
from .schema import Schema, filled
from .teacher import Question

MAX_DISTANCE = 40  # tokens between two mentions
_CONTEXT = 60  # tokens of a long sentence that the teacher sees on either side of a pair
_SCORE_DIGITS = 4


class Claim(NamedTuple):
    """One label, one way, for one pair. It holds if any of its questions' statements does, more
    surely than any of its rivals'."""

    head: Mention
    tail: Mention
    label: str
    questions: list[Question]
    rivals: list[Question]

    def support(self, answers: Mapping[Question, float]) -> float:
        return max(answers[question] for question in self.questions)

    def probability(self, answers: Mapping[Question, float]) -> float:
        """The rivals need be answered only if it has support."""
        support = self.support(answers)
        rival = max((answers.get(question, 0.0) for question in self.rivals), default=0.0)
        return min(support, 1 - rival) if rival > support else support


def claims_about(doc: Doc, schema: Schema) -> Iterator[Claim]:
    """Every relation that the schema allows between two nearby mentions of the Doc."""
    for first, second, sentence in _pairs(doc):
        for relation in schema.relations:
            ways = [
                (head, tail)
                for head, tail in ((first, second), (second, first))
                if relation.takes(head.label_, tail.label_)
            ]
            for head, tail in ways[:1] if relation.symmetric else ways:
                names = {"head": one_line(head), "tail": one_line(tail)}
                questions, rivals = (
                    [(sentence, filled(statement, **names)) for statement in statements]
                    for statements in (relation.says, relation.rivals)
                )
                yield Claim(mention_of(head), mention_of(tail), relation.label, questions, rivals)


def sentences_of(doc: Doc) -> list[Span]:
    """As the relation component has them."""
    bounds = Tokens([doc], sentence_rule=paragraph_breaks).sentence_bounds[:-1].tolist()
    return [doc[start:end] for start, end in pairwise(bounds)] if len(doc) else []


def context_of(span: Span, sentence: Span) -> str:
    """What a teacher sees of a sentence."""
    start, end = max(sentence.start, span.start - _CONTEXT), min(sentence.end, span.end + _CONTEXT)
    return one_line(span.doc[start : max(end, span.end)])


def _pairs(doc: Doc) -> Iterator[tuple[Span, Span, str]]:
    """The pairs of mentions in one sentence, as the relation component has them, with its text."""
    spans = {(span.start, -span.end): span for span in reversed(mentions_of(doc))}
    mentions = [spans[place] for place in sorted(spans)]
    if len(mentions) < 2:
        return
    sentences = sentences_of(doc)
    for number, first in enumerate(mentions):
        sentence = sentences[bisect_right(sentences, first.start, key=lambda s: s.start) - 1]
        for later in range(number + 1, len(mentions)):
            second = mentions[later]
            if second.start >= sentence.end or second.start - first.end > MAX_DISTANCE:
                break
            yield first, second, context_of(doc[first.start : max(first.end, second.end)], sentence)


def one_line(span: Span) -> str:
    return " ".join(plain_name(span).split())


def mention_of(span: Span) -> Mention:
    return Mention(span.start_char, span.end_char, span.label_)


def links_of(
    claims: Sequence[Claim], answers: Mapping[Question, float]
) -> tuple[list[Link], list[Link]]:
    """The relations, and a non-relation for each judged pair that has none.

    A label's two ways compete, since entailment models often accept a statement's reverse too.
    """
    pairs: dict[frozenset, dict[str, tuple[float, Claim]]] = defaultdict(dict)
    for claim in claims:
        probability = round(claim.probability(answers), _SCORE_DIGITS)
        labels = pairs[frozenset((claim.head, claim.tail))]
        if claim.label not in labels or probability > labels[claim.label][0]:
            labels[claim.label] = probability, claim
    relations, non_relations = [], []
    for labels in pairs.values():
        ranked = sorted(labels.values(), key=lambda judged: -judged[0])
        relations += [Link(*c[:3], p, component=TEACHER) for p, c in ranked if p >= 0.5]
        probability, (head, tail, label, *_) = ranked[0]
        if probability < 0.5:
            score = round(1 - probability, _SCORE_DIGITS)
            non_relations.append(Link(head, tail, DENIAL + label, score, component=TEACHER))
    return relations, non_relations


def stated_links(
    claims: Sequence[Claim], stated: Sequence[tuple[Span, str, Span]], text: str
) -> tuple[list[Link], list[Link]]:
    """The same from a teacher that lists relations. It names mentions and not their places, so the
    other pairs of two related names stay unknown."""

    def names(*ends: Mention) -> frozenset[str]:
        return frozenset(text[end.start : end.end].casefold() for end in ends)

    ends = dict.fromkeys(
        (mention_of(head), mention_of(tail), label) for head, label, tail in stated
    )
    related = {names(head, tail) for head, tail, _ in ends}
    denied = {frozenset(c[:2]): c for c in claims if names(c.head, c.tail) not in related}
    return (
        [Link(*each, 1.0, component=TEACHER) for each in ends],
        [Link(c.head, c.tail, DENIAL + c.label, 1.0, component=TEACHER) for c in denied.values()],
    )


def clear_of(spans: list[Span], others: list[Span]) -> list[Span]:
    """The spans that overlap none of the others."""
    taken = {token.i for other in others for token in other}
    return [span for span in spans if taken.isdisjoint(range(span.start, span.end))]
