"""`lrfr_entities`: names on Re-DocRED, pronouns on FREDA and KnowledgeNet, names across
KnowledgeNet's documents, its time, and what it adds to facts.

    python -m benchmarks.entities [names pronouns across time] [--facts PIPELINE] [--dev]

With --dev it reads the data that the rules were tuned on, in place of the test data. Parses are
kept in work/parses/.
"""

import argparse
import json
import re
import time
import warnings
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations, product
from typing import Any

import spacy
import srsly
from spacy.language import Language
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc, DocBin, Span
from spacy.util import filter_spans

from general import knowledgenet
from scripts import corpora
from spacy_lrfr import Entity, Fact, LrfrWarning, Relation
from spacy_lrfr.entities.across import Joined
from spacy_lrfr.entities.spellings import Spellings
from spacy_lrfr.graph.joining import arguments_of
from spacy_lrfr.graph.rows import documents_of, rows_of
from spacy_lrfr.records.entities import facts_of
from spacy_lrfr.records.origins import CALLER, set_owner

from . import runs
from .runs import Row

BASE = "en_core_web_md"
PRONOUN = re.compile(r"\b(he|him|his|himself|she|her|hers|herself)\b", re.IGNORECASE)
# Our labels, each with the Wikidata properties that state it. "-" turns one round.
PROPERTIES = {
    "works_for": ["P108", "P54", "-P488"],
    "founded": ["-P112"],
    "based_in": ["P159"],
    "born_in": ["P19"],
    "lives_in": ["P551"],
    "married_to": ["P26"],
    "educated_at": ["P69"],
    "child_of": ["P22", "P25", "-P40"],
    "sibling_of": ["P3373"],
    "died_in": ["P20"],
    "born_on": ["P569"],
    "founded_on": ["P571"],
    "nationality": ["P27"],
    "member_of_party": ["P102"],
    "subsidiary_of": ["P749", "-P355"],
}
SYMMETRIC = ("married_to", "sibling_of")
# The types of the subjects and objects of KnowledgeNet's relations, where the stock NER gives none.
SUBJECT_TYPES = dict.fromkeys(
    ("CEO", "DATE_FOUNDED", "FOUNDED_BY", "HEADQUARTERS", "SUBSIDIARY_OF"), "ORG"
)
OBJECT_TYPES = {
    **dict.fromkeys(("CEO", "CHILD_OF", "FOUNDED_BY", "SPOUSE"), "PERSON"),
    **dict.fromkeys(("DATE_FOUNDED", "DATE_OF_BIRTH", "DATE_OF_DEATH"), "DATE"),
    **dict.fromkeys(("HEADQUARTERS", "NATIONALITY", "PLACE_OF_BIRTH", "PLACE_OF_RESIDENCE"), "GPE"),
}

Passage = dict[str, Any]


def figures(counts: Counter[str]) -> Row:
    precision = counts["right"] / max(counts["found"], 1)
    return {"precision": precision, "recall": counts["recalled"] / counts["gold"], **counts}


def parsed(nlp: Language, name: str, is_dev: bool, inputs: Iterable[str | Doc]) -> list[Doc]:
    """What the base pipeline makes of the inputs. It runs only the first time."""
    path = runs.WORK / "parses" / f"{name}-{'dev' if is_dev else 'test'}.spacy"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        DocBin(docs=nlp.pipe(inputs, disable=["lrfr_entities"], batch_size=64)).to_disk(path)
    return list(DocBin().from_disk(path).get_docs(nlp.vocab))


def without_parse(doc: Doc) -> Doc:
    """The tokens, sentences and mentions alone, which is all that the `light` preset has."""
    words, spaces = [token.text for token in doc], [bool(token.whitespace_) for token in doc]
    bare = Sentencizer()(Doc(doc.vocab, words, spaces))
    bare.ents = [Span(bare, span.start, span.end, span.label) for span in doc.ents]
    return bare


def passages(is_dev: bool) -> list[Passage]:
    name = "dev_revised.json" if is_dev else "test_revised.json"
    return json.loads(corpora.path("redocred", name).read_text("utf-8"))


def words_of(passage: Passage) -> list[str]:
    return [word for sentence in passage["sents"] for word in sentence]


def gold_mentions(passage: Passage) -> Iterator[tuple[int, int, str, int]]:
    """Each mention's first word, end and type, and the number of its entity."""
    sizes = [len(sentence) for sentence in passage["sents"]]
    for number, mentions in enumerate(passage["vertexSet"]):
        for mention in mentions:
            start, end = (sum(sizes[: mention["sent_id"]]) + at for at in mention["pos"])
            yield start, end, mention["type"], number


def name_pairs(entities: Iterable[Iterable[Span]]) -> set[tuple[str, str]]:
    """The pairs of differently written people and organisations that share an entity."""
    names = ({s.text for s in spans if s.label_ in ("PER", "ORG")} for spans in entities)
    return {pair for texts in names for pair in combinations(sorted(texts), 2)}


def joined_names(passage: Passage, doc: Doc, grouper: Any) -> tuple[set, set]:
    """The gold pairs and the component's, given the gold mentions."""
    entities: dict[int, list[Span]] = {}
    for start, end, label, number in gold_mentions(passage):
        entities.setdefault(number, []).append(Span(doc, start, end, label))
    doc.spans["lrfr"] = [span for spans in entities.values() for span in spans]
    doc.ents = []
    set_owner(doc, CALLER)
    found = grouper(doc)._.lrfr_entities
    names = ([span for span in e.mentions if span not in e.anaphors] for e in found)
    return name_pairs(entities.values()), name_pairs(names)


def names(nlp: Language, is_dev: bool) -> Row:
    data, counts = passages(is_dev), Counter[str]()
    docs = parsed(nlp, "redocred", is_dev, (Doc(nlp.vocab, words_of(p)) for p in data))
    for passage, doc in zip(data, docs, strict=True):
        gold, found = joined_names(passage, doc, nlp.get_pipe("lrfr_entities"))
        right = len(gold & found)
        counts.update(gold=len(gold), found=len(found), right=right, recalled=right)
    return figures(counts)


def freda_sentences(is_dev: bool) -> dict[str, list]:
    """The sentences with a personal pronoun, each with its entities' (start, length) pairs."""
    found: dict[str, list] = {}
    for name in corpora.CORPORA["freda"]["files"]:
        for row in srsly.read_jsonl(corpora.path("freda", name)):
            is_held_out = zlib.crc32(row["sentence"].encode()) % 5 == 0
            if is_held_out != is_dev and PRONOUN.search(row["sentence"]):
                found.setdefault(row["sentence"], row["entities"])
    return found


def judged_pronouns(doc: Doc, entities: list) -> Iterator[tuple[Span, bool, bool, bool]]:
    """Each marked pronoun; whether its person is named, it was joined, and joined rightly."""
    joined = {span.start: e for e in doc._.lrfr_entities for span in e.anaphors}
    for places in entities:
        spans = [doc.char_span(at, at + size, alignment_mode="expand") for at, size in places]
        spans = [span for span in spans if span]
        named = {t.i for span in spans for t in span if t.text[0].isupper() and not t.is_stop}
        for pronoun in (span for span in spans if PRONOUN.fullmatch(span.text)):
            entity = joined.get(pronoun.start)
            words = {token.i for span in entity.mentions for token in span} if entity else set()
            yield pronoun, bool(named), entity is not None, bool(named & words)


def freda_pronouns(docs: Iterable[Doc], sentences: dict[str, list]) -> Row:
    """A pronoun whose person the sentence does not name must stay unresolved."""
    counts = Counter[str]()
    for doc, entities in zip(docs, sentences.values(), strict=True):
        for _, is_named, is_joined, is_right in judged_pronouns(doc, entities):
            counts.update(gold=is_named, found=is_joined, right=is_right, recalled=is_right)
    return figures(counts)


def linked_pronouns(doc: Doc, article: knowledgenet.Article) -> Iterator[tuple[Span, bool, bool]]:
    """Each linked pronoun whose person is named before it; whether it was joined, and rightly."""
    joined = {span.start: e for e in doc._.lrfr_entities for span in e.anaphors}
    arguments = {end for fact in article.facts for end in (fact.subject, fact.object) if end.entity}
    spans = {end: doc.char_span(*end[:2], alignment_mode="expand") for end in arguments}
    for pronoun, span in sorted(spans.items()):
        if PRONOUN.fullmatch(span.text):
            same = (other for end, other in spans.items() if end.entity == pronoun.entity)
            named = {t.i for other in same for t in other if t.is_title and not t.is_stop}
            if named and min(named) < span.start:
                entity = joined.get(span.start)
                words = {token.i for name in entity.mentions for token in name} if entity else set()
                yield span, entity is not None, bool(named & words)


def knowledgenet_pronouns(docs: Iterable[Doc], articles: Sequence[knowledgenet.Article]) -> Row:
    counts = Counter[str]()
    for doc, article in zip(docs, articles, strict=True):
        for _, is_joined, is_right in linked_pronouns(doc, article):
            counts.update(gold=1, found=is_joined, right=is_right, recalled=is_right)
    return figures(counts)


def parsed_articles(nlp: Language, is_dev: bool) -> tuple[list[Doc], list[knowledgenet.Article]]:
    folds = (1, 2, 3) if is_dev else knowledgenet.FOLDS["test"]
    articles = list(knowledgenet.articles(folds))
    return parsed(nlp, "knowledgenet", is_dev, (article.text for article in articles)), articles


def pronouns(nlp: Language, is_dev: bool) -> Row:
    """He and she, from raw text. Both ways have the stock NER's mentions."""
    grouper, sentences = nlp.get_pipe("lrfr_entities"), freda_sentences(is_dev)
    corpora_read = {
        "FREDA": (freda_pronouns, parsed(nlp, "freda", is_dev, sentences), sentences),
        "KnowledgeNet": (knowledgenet_pronouns, *parsed_articles(nlp, is_dev)),
    }
    row = {}
    for name, (measure, docs, gold) in corpora_read.items():
        row[f"{name}, no parse"] = measure(grouper.pipe(map(without_parse, docs)), gold)
        row[f"{name}, parsed"] = measure(grouper.pipe(docs), gold)
    return row


def with_gold_facts(doc: Doc, article: knowledgenet.Article) -> dict[tuple[int, int], str]:
    """Give the Doc the gold arguments, typed by the stock NER where it can, and the NER's other
    mentions. Returns the Wikidata id of each linked name, by its characters."""
    spans, links = {}, {}
    for fact in article.facts:
        types = SUBJECT_TYPES.get(fact.label, "PERSON"), OBJECT_TYPES.get(fact.label, "ORG")
        for end, label in zip((fact.subject, fact.object), types, strict=True):
            span = doc.char_span(*end[:2], alignment_mode="expand")
            spans[end] = Span(doc, span.start, span.end, span.root.ent_type_ or label)
            if end.entity and any(token.text[0].isupper() and not token.is_stop for token in span):
                links[span.start_char, span.end_char] = end.entity
    taken = {token.i for span in spans.values() for token in span}
    others = [span for span in doc.ents if taken.isdisjoint(range(span.start, span.end))]
    doc.spans["lrfr"] = [*{(s.start, s.end): s for s in spans.values()}.values(), *others]
    doc.ents = filter_spans(doc.spans["lrfr"])
    doc._.lrfr_relations = [Relation(spans[s], spans[o], label) for s, label, o in article.facts]
    return links


def pairs_across(groups: Iterable[set[tuple[str, str, int]]]) -> set[frozenset]:
    """The pairs of differently written names, each with its id, that a group has in different
    documents. A pair counts once, however often it occurs."""
    pairs = set()
    for group in groups:
        documents = defaultdict(set)
        for text, entity, document in group:
            documents[text, entity].add(document)
        for one, other in combinations(documents, 2):
            if one[0] != other[0] and len(documents[one] | documents[other]) > 1:
                pairs.add(frozenset((one, other)))
    return pairs


def joined_across(nlp: Language, is_dev: bool) -> tuple[set[frozenset], set[frozenset]]:
    """The pairs that share a Wikidata id, and those that share a node of the graph."""
    docs, articles = parsed_articles(nlp, is_dev)
    links = [with_gold_facts(doc, article) for doc, article in zip(docs, articles, strict=True)]
    spellings, names = Spellings(), []
    for number, document in enumerate(documents_of(nlp.get_pipe("lrfr_entities").pipe(docs))):
        pairs = list(map(arguments_of, rows_of(document, number)))
        spellings.add(document, pairs)
        for start, end, *_ in (argument for pair in pairs for argument in pair):
            names.append((document.text[start:end], links[number].get((start, end)), number))
    joined, gold, found = Joined(spellings), defaultdict(set), defaultdict(set)
    variants = (n for pair in zip(spellings.heads, spellings.tails, strict=True) for n in pair)
    for name, variant in zip(names, variants, strict=True):
        if name[1]:
            gold[name[1]].add(name)
            found[joined.root(variant)].add(name)
    return pairs_across(gold.values()), pairs_across(found.values())


def across(nlp: Language, is_dev: bool) -> Row:
    gold, found = joined_across(nlp, is_dev)
    right = sum(len({entity for _, entity in pair}) == 1 for pair in found)
    return figures(Counter(gold=len(gold), found=len(found), right=right, recalled=right))


def raw_text(passage: Passage) -> tuple[str, list[int]]:
    """The words with ordinary spacing again, and the character at which each starts."""
    text, starts, previous, is_quoting = "", [], "(", False
    for word in words_of(passage):
        closes = word in {*",.;:!?)]%-", "'s", "’s", "'"} or word == '"' and is_quoting
        opens = previous in {*"([$-"} or previous == '"' and is_quoting
        text += "" if closes or opens else " "
        starts.append(len(text))
        text, previous, is_quoting = text + word, word, is_quoting != (word == '"')
    return text, starts


def share_of_time(nlp: Language, texts: Sequence[str]) -> Row:
    """The component's CPU time over that of the base pipeline, in batches and Doc by Doc."""
    grouper, base = nlp.get_pipe("lrfr_entities"), spacy.load(BASE)
    ways = {
        "batches": (lambda: list(base.pipe(texts)), lambda docs: list(grouper.pipe(docs))),
        "singly": (lambda: list(map(base, texts)), lambda docs: list(map(grouper, docs))),
    }
    row = {}
    for way, (parse, group) in ways.items():
        docs = list(nlp.pipe(texts, disable=["lrfr_entities"]))
        start = time.process_time()
        parse()
        middle = time.process_time()
        group(docs)
        row[way] = (time.process_time() - middle) / (middle - start)
    return row


def _fact(head: int, tail: int, label: str) -> tuple[int, int, str]:
    return (tail, head, label) if label in SYMMETRIC and tail < head else (head, tail, label)


def gold_facts(passage: Passage, labels: Iterable[str]) -> set[tuple[int, int, str]]:
    return {
        _fact(*((fact["t"], fact["h"]) if name[0] == "-" else (fact["h"], fact["t"])), label)
        for fact, label in product(passage["labels"], labels)
        for name in PROPERTIES[label]
        if name.lstrip("-") == fact["r"]
    }


def fact_of(passage: Passage, fact: Fact) -> tuple[int, int, str]:
    """The fact between gold entities. One of our entities is the gold entity that most of its names
    overlap, or else stands for itself."""
    words, starts = words_of(passage), raw_text(passage)[1]
    places = [
        (starts[start], starts[end - 1] + len(words[end - 1]), number)
        for start, end, _, number in gold_mentions(passage)
    ]

    def identify(entity: Entity) -> int:
        votes = Counter[int]()
        for span in (span for span in entity.mentions if span not in entity.anaphors):
            for start, end, number in places:
                shared = min(end, span.end_char) - max(start, span.start_char)
                if shared > 0:
                    votes[number] += shared / max(end - start, span.end_char - span.start_char)
        return max(votes, key=votes.__getitem__) if votes else -1 - entity.mentions[0].start

    return _fact(identify(fact.head), identify(fact.tail), fact.label)


def found_facts(passage: Passage, doc: Doc, labels: Iterable[str], *, grouped: bool) -> set[tuple]:
    named = [r for r in doc._.lrfr_relations if r.component != "lrfr_entities"]
    facts = doc._.lrfr_facts if grouped else facts_of([], named, SYMMETRIC)
    return {fact_of(passage, fact) for fact in facts if fact.label in labels}


def facts(nlp: Language, is_dev: bool) -> Row:
    """Without the component, the relations between names are joined with the help of the gold
    entities, so the baseline loses nothing by a name that is written in two ways."""
    labels = PROPERTIES.keys() & nlp.get_pipe("lrfr_relation").labels
    data, counts = passages(is_dev), {"without": Counter[str](), "with": Counter[str]()}
    docs = nlp.pipe((raw_text(passage)[0] for passage in data), batch_size=32)
    for passage, doc in zip(data, docs, strict=True):
        gold = gold_facts(passage, labels)
        for way, count in counts.items():
            found = found_facts(passage, doc, labels, grouped=way == "with")
            right = len(gold & found)
            count.update(gold=len(gold), found=len(found), right=right, recalled=right)
    return {"labels": sorted(labels)} | {way: figures(count) for way, count in counts.items()}


def with_entities(pipeline: str) -> Language:
    nlp = spacy.load(pipeline)
    if "lrfr_entities" not in nlp.pipe_names:
        nlp.add_pipe("lrfr_entities")
    return nlp


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", help="names, pronouns, across or time; by default all")
    parser.add_argument("--facts", metavar="PIPELINE", help="measure this pipeline's facts")
    parser.add_argument("--dev", action="store_true")
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", LrfrWarning)
    texts = [raw_text(passage)[0] for passage in passages(is_dev=True)[:200]]
    measures = {
        "names": names,
        "pronouns": pronouns,
        "across": across,
        "time": lambda nlp, _: share_of_time(nlp, texts),
    }
    if unknown := set(arguments.names) - set(measures):
        parser.error(f"unknown: {', '.join(sorted(unknown))}")
    nlp = with_entities(BASE)
    for name in arguments.names or ([] if arguments.facts else measures):
        runs.print_row(name, measures[name](nlp, arguments.dev))
    if arguments.facts:
        nlp = with_entities(arguments.facts)
        runs.print_row("facts", facts(nlp, arguments.dev))
        runs.print_row("time, with its relations", share_of_time(nlp, texts))


if __name__ == "__main__":
    main()
