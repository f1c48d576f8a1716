"""Our own model-written sentences, and the forms in assets/general filled with names."""

import calendar
import re
import string
from collections.abc import Iterator
from dataclasses import replace

from scripts import corpora
from spacy_lrfr.corpora import read_corpus
from spacy_lrfr.records.docs import UNJUDGED
from spacy_lrfr.records.documents import Document, Link, Mention
from spacy_lrfr.training.extending import NEWS

from . import teachers
from .labels import cued
from .names import Names, in_case

_FILLINGS = 12  # of each form
_CHOICE = re.compile(r"\[([^\[\]]*)\]")
_SLOT = re.compile(r"\{([A-Z]\d)\}")
_TYPES = dict.fromkeys("PSF", "PERSON") | dict.fromkeys("OUYLMGZQ", "ORG")
_TYPES |= dict.fromkeys("CKV", "GPE")
_TYPES |= dict.fromkeys("DABE", "DATE") | dict.fromkeys("NW", "NORP")
_COUNTRIES = """Argentina Australia Britain California Canada Chile China Egypt France Germany India
    Indonesia Italy Japan Kenya Mexico Nigeria Norway Ohio Poland Queensland Russia Spain Sweden
    Texas Turkey Victoria Vietnam""".split()  # noqa: SIM905
_REGIONAL = ("Bavarian", "Californian", "Tasmanian", "Texan", "Tuscan", "Victorian", "Siberian")


def sentences() -> Iterator[Document]:
    """Those in the style of news, which are complete for every label, and the starter corpus, which
    is complete for its own."""
    yield from map(_tidied, read_corpus(NEWS).documents)
    documents = read_corpus(corpora.ASSETS / "starter" / "relations.jsonl").documents
    own = {link.label for document in documents for link in document.relations}
    for document in documents:
        yield replace(_tidied(document), meta={UNJUDGED: sorted(cued(document.text) - own)})


def _tidied(document: Document) -> Document:
    parts = {m: teachers.tidied(m, document.text) for m in document.mentions or ()}
    relations = [Link(parts[r.head][0], parts[r.tail][0], r.label) for r in document.relations]
    return Document(document.text, mentions=sum(parts.values(), []), relations=relations)


def filled_forms(names: Names) -> Iterator[Document]:
    """The teacher adds the mentions that no slot holds, such as sums of money."""
    forms = [form for form in _forms() for _ in range(_FILLINGS)]
    documents = [_filled(text, facts, names) for text, facts, _ in forms]
    found = teachers.mentions_in(document.text for document in documents)
    for document, (_, _, is_headline) in zip(documents, forms, strict=True):
        slots = document.mentions or []
        others = [
            m
            for m in found[document.text]
            if all(m.end <= slot.start or slot.end <= m.start for slot in slots)
        ]
        document = replace(document, mentions=sorted(m for m in slots + others if m.label))
        if is_headline:
            text = document.text
            titled = re.sub(
                r"(?<!\S)(?!(?:to|of|in|as|at|for|by) )\w", lambda m: m[0].upper(), text
            )
            document = in_case(document, names.chance.choice([text, titled, titled, text.upper()]))
        yield document


def _forms() -> Iterator[tuple[str, str, bool]]:
    """Each form, its facts, and whether it is a headline."""
    shorthands, section = {}, ""
    for line in (corpora.ASSETS / "general" / "forms.txt").read_text("utf-8").splitlines():
        if line.startswith("@"):
            name, _, words = line.partition(" = ")
            shorthands[name] = f"[{words}]"
        elif line.startswith("#"):
            section = line
        elif line:
            text, _, facts = line.partition(" =>")
            yield (
                re.sub("|".join(shorthands), lambda m: shorthands[m[0]], text),
                facts,
                section.lower().endswith("headlines"),
            )


def _filled(form: str, facts: str, names: Names) -> Document:
    while _CHOICE.search(form):
        form = _CHOICE.sub(lambda choice: names.chance.choice(choice[1].split("|")), form)
    text, values, mentions = "", dict[str, str](), {}
    for number, part in enumerate(_SLOT.split(form)):
        if number % 2:
            name = _value(part, values, names)
            mentions[part] = Mention(len(text), len(text) + len(name), _TYPES.get(part[0], ""))
            part = name
        text += part
    stated = [fact.split() for fact in facts.split(";") if fact.strip()]
    relations = [
        Link(mentions[fact[1]], mentions[fact[2]], fact[0])
        for fact in stated
        if len(fact) == 3 and mentions.keys() >= set(fact[1:])
    ]
    unjudged = [fact[0].removeprefix("?") for fact in stated if len(fact) == 1]
    meta = {UNJUDGED: unjudged}
    return Document(text, meta=meta, mentions=list(mentions.values()), relations=relations)


def _value(slot: str, values: dict[str, str], names: Names) -> str:
    """`values` keeps the sentence's earlier ones: a surname or an end year goes with them."""
    chance, (kind, number) = names.chance, slot
    year = chance.randint(1850, 2024)
    month, day = calendar.month_name[chance.randint(1, 12)], chance.randint(1, 28)
    began = int(values.get(f"A{number}", year))
    draws = {
        "P": names.person,
        "S": lambda: values.get(f"P{number}", names.person()).split()[-1],
        "F": lambda: names.of("first"),
        "O": names.firm,
        "L": names.body,
        "M": names.long_firm,
        "Z": names.famous_firm,
        "Q": names.local_firm,
        "V": names.city,
        "G": lambda: "".join(filter(str.isupper, values.get(f"L{number}", ""))),
        "W": lambda: chance.choice(_REGIONAL),
        "U": lambda: names.of("school"),
        "Y": lambda: names.of("party"),
        "T": lambda: "".join(chance.choices(string.ascii_uppercase, k=chance.choice((3, 4)))),
        "C": lambda: names.of("GPE"),
        "K": lambda: chance.choice(_COUNTRIES),
        "N": lambda: names.of("NORP"),
        "D": lambda: chance.choice(
            (f"{month} {day}", f"{day} {month} {year}", f"{month} {day}, {year}")
        ),
        "A": lambda: values.get(f"B{int(number) - 1}", str(year)),
        "B": lambda: str(began + chance.randint(2, 14)),
        "E": lambda: str(began + chance.randint(45, 95)),
    }
    return values.setdefault(slot, draws[kind]())
