"""Text that was not chosen for its relations, so that each label meets other subjects."""

import json
import random
import re
from collections.abc import Iterator
from itertools import combinations, permutations
from typing import Any

from scripts import corpora
from spacy_lrfr.corpora import read_corpus
from spacy_lrfr.records.docs import LABELLED_BY
from spacy_lrfr.records.documents import Document, Link, Mention

from . import judged, teachers
from .labels import LABELS, cued, labels_for

_WITH_NAMES, _WITHOUT_NAMES, _FROM_WIKIPEDIA = 1000, 300, 1000  # sentences
_LONGEST = 300  # characters
_SURE, _UNLIKELY = 0.95, 0.5  # the teacher's answers between these are left unknown
_NAME_INSIDE = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+")
# Wikidata's properties. A pair that has any other is left unknown.
_FORWARD = {
    **dict.fromkeys(("P108", "P54"), "works_for"),
    **dict.fromkeys(("P22", "P25"), "child_of"),
    **{"P19": "born_in", "P20": "died_in", "P569": "born_on", "P570": "died_on"},
    **{"P26": "married_to", "P3373": "sibling_of", "P69": "educated_at", "P159": "based_in"},
    **{"P102": "member_of_party", "P749": "subsidiary_of", "P571": "founded_on"},
}
_CLOSES = re.compile(r"[-.,;:!?%)\]]+|['’]s?|n't")


def news_and_web() -> list[str]:
    """All of PUD, and a sample of EWT's training set."""
    news, web = (
        [d.text for d in read_corpus(path).documents if len(d.text) <= _LONGEST]
        for path in (
            corpora.path("ud_english_pud", "en_pud-ud-test.conllu"),
            corpora.path("ud_english_ewt", "train"),
        )
    )
    web = list(dict.fromkeys(web))
    random.Random(0).shuffle(web)
    named = [text for text in web if len(_NAME_INSIDE.findall(text)) > 2]
    plain = [text for text in web if not _NAME_INSIDE.search(text)]
    return news + named[:_WITH_NAMES] + plain[:_WITHOUT_NAMES]


def taught(texts: list[str]) -> Iterator[Document]:
    """The teachers' labels. A label with no cue in the sentence is denied without asking."""
    names = teachers.mentions_in(texts)
    claims = {text: list(_claims(text, names[text])) for text in texts}
    answers = teachers.entailment((text, said) for text in texts for _, said in claims[text])
    for text in texts:
        beliefs = [(link, answers[text, said]) for link, said in claims[text]]
        doubted = {frozenset((link.head, link.tail)) for link, p in beliefs if p >= _UNLIKELY}
        pairs = (pair for pair in combinations(names[text], 2) if judged.may_relate(*pair))
        yield Document(
            text,
            meta={LABELLED_BY: teachers.NER},
            mentions=names[text],
            relations=[link for link, p in beliefs if p >= _SURE and _is_trusted(link)],
            non_relations=[Link(*pair, "") for pair in pairs if frozenset(pair) not in doubted],
            partial=True,
        )


def _claims(text: str, names: list[Mention]) -> Iterator[tuple[Link, str]]:
    possible = cued(text) - ({"lives_in"} if judged.is_about_office(text) else set())
    for head, tail in permutations(names, 2):
        slots = {"head": text[head.start : head.end], "tail": text[tail.start : tail.end]}
        for name in labels_for(head.label, tail.label):
            if name in possible and (head < tail or not LABELS[name].symmetric):
                yield Link(head, tail, name), LABELS[name].says.format(**slots)


def _is_trusted(link: Link) -> bool:
    """Of families, dates and the rest, the teacher accepts too much that is merely near."""
    is_nationality = (link.label, link.tail.label) == ("nationality", "NORP")
    return is_nationality or link.label in ("works_for", "based_in", "lives_in")


def wikipedia() -> list[judged.Sentence]:
    """Sentences of Re-DocRED's dev passages. It relates entities over a whole passage, so a fact
    counts for a sentence only if that is all its evidence."""
    passages = json.loads(corpora.path("redocred", "dev").read_text("utf-8"))
    found = [
        sentence
        for passage in passages
        for number in range(len(passage["sents"]))
        if (sentence := _sentence(passage, number))
    ]
    return random.Random(0).sample(found, _FROM_WIKIPEDIA)


def _sentence(passage: dict[str, Any], number: int) -> judged.Sentence | None:
    """None unless it names a person or an organisation, and something else."""
    text, places = _joined(passage["sents"][number])
    here = [[m for m in entity if m["sent_id"] == number] for entity in passage["vertexSet"]]
    types = [entity[0]["type"] for entity in here if entity]
    if len(types) < 2 or {"PER", "ORG"}.isdisjoint(types) or len(text) > _LONGEST:
        return None
    entities = [[(places[m["pos"][0]][0], places[m["pos"][1] - 1][1]) for m in e] for e in here]
    facts = {
        (fact["h"], _FORWARD.get(fact["r"], "") if fact["evidence"] == [number] else "", fact["t"])
        for fact in passage["labels"]
    }
    # Its annotators seldom marked where someone lives, and had no label for a takeover.
    unmarked = {"acquired", "lives_in"} if judged.RESIDING.search(text) else {"acquired"}
    return judged.Sentence(text, entities, facts, set(LABELS) - unmarked)


def _joined(words: list[str]) -> tuple[str, list[tuple[int, int]]]:
    """The words as they would be typed, and where each one is."""
    text, places, is_quoting, touches = "", [], False, True
    for word in words:
        is_quoting ^= word == '"'
        closes = _CLOSES.fullmatch(word) or (word == '"' and not is_quoting)
        text += word if touches or closes else f" {word}"
        places.append((len(text) - len(word), len(text)))
        touches = word in ("(", "[", "-", "$") or (word == '"' and is_quoting)
    return text, places
