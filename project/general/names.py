"""Names to fill forms with, and copies of sentences under other names.

A recogniser that has met a name only in its usual role learns the name. One that meets unknown
names in that role learns the context.
"""

import random
import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace

from scripts import corpora
from spacy_lrfr.records.documents import Document
from spacy_lrfr.training.renaming import renamed

_STARTS = """ab al an ar bel bor bri cal cor cy dal del dra el en ev fal fin gal gen har hel in ka
    kel kor lan lu mer mo nav nex no om or pal pro qua ral ren ro sal sen sol syn tal tor tri val
    ver vi wes xe za zen""".split()  # noqa: SIM905
_ENDS = """a ara bit bury co com dyne ex era fy gen ia ica io ion is ity ix ly ly na on ora os ra
    ris ro sys ta tec ton tron um us via vo ware wood x AI Soft Net Bio""".split()  # noqa: SIM905
_TRADES = """Inc Inc. Corp Corp. Ltd Plc AG Group Holdings Labs Technologies Systems Energy Capital
    Partners Bank Foods Motors Pharmaceuticals Media Software Industries Health Institute
    Foundation""".split()  # noqa: SIM905
_FIELDS = """Grain Dairy Mining Health Water Energy Research Transport Steel Telephone Food Timber
    Science Marine Cattle Insurance Electric Chemical Savings Paper Space Trade""".split()  # noqa: SIM905
_SCOPES = """National American Australian Royal Southern Western Pacific United General Federal
    International Continental""".split()  # noqa: SIM905
_CITIES, _FIRMS = (
    (corpora.ASSETS / "general" / f"{kind}.txt").read_text("utf-8").split()
    for kind in ("cities", "firms")
)
_WARES = ("Farms", "Growers", "Orchards", "Wines", "Meats", "Services", "Exports", "Fisheries")
_BODIES = ("Association", "Council", "Federation", "Institute", "Centre", "Foundation", "Authority")
_SCHOOL = re.compile(r"University|College|School|Academy")
_PARTY = re.compile(r" Party$")
_PUBLIC_BODY = re.compile(
    r"Party|Army|Navy|Force|Ministry|Department|Council|Parliament|Congress|Senate|House|Assembly|"
    r"Court|Committee|Church|Government|Union|League|Commission|Democrat|Republican|Labou?r"
)
_PLAIN_NAME = re.compile(r"[A-Z][a-z]+(?: (?:of |& )?[A-Z][a-z]+){0,3}")
_OBJECT_HER = re.compile(r"\W*$|[,.;)]| (?:to|in|on|at|as|a|an|the|for|with|from|and|that)\b")
_CAPITALS, _NEW_FIRM, _NEW_PERSON, _NEW_CITY = 0.03, 0.5, 0.3, 0.3  # shares


class Names:
    """Draws names: invented ones, and those that the documents hold."""

    def __init__(self, documents: Iterable[Document], chance: random.Random) -> None:
        self.chance = chance
        seen = defaultdict(list)
        for document in documents:
            for mention in document.mentions or ():
                name = document.text[mention.start : mention.end]
                if _PLAIN_NAME.fullmatch(name) and not mention.anaphor:
                    seen[_kind(name, mention.label)].append(name)
        people = [name.split() for name in seen["PERSON"] if name.count(" ") == 1]
        seen["first"], seen["last"] = ([name[n] for name in people] for n in (0, 1))
        self._seen = {kind: sorted(set(names)) for kind, names in seen.items()}
        self._seen["NORP"] = [name for name in seen["NORP"] if name.endswith(("an", "ish", "ese"))]

    def of(self, kind: str) -> str:
        """`kind` is a type of mention, "school", "party", "first" or "last"."""
        return self.chance.choice(self._seen[kind])

    def person(self) -> str:
        return f"{self.of('first')} {self.of('last')}"

    def firm(self) -> str:
        draw, choice = self.chance.random(), self.chance.choice
        if draw < 0.3:
            return self.of("ORG")
        if draw < 0.45:  # firms are named after people, too
            name = self.of("last")
        else:
            name = "".join(choice(_STARTS) for _ in range(choice((1, 2)))).title() + choice(_ENDS)
        return name if self.chance.random() < 0.6 else f"{name} {choice(_TRADES)}"

    def city(self) -> str:
        return self.chance.choice(_CITIES)

    def famous_firm(self) -> str:
        return self.chance.choice(_FIRMS)

    def local_firm(self) -> str:
        """Such as "Kelso Water" or "Dairy Victoria", parts of which look like places."""
        home, field = self.of(self.chance.choice(("GPE", "last"))), self.chance.choice(_FIELDS)
        wares = self.chance.choice(_WARES)
        forms = f"{home} {field}", f"{home} {wares}", f"{home} {field} {wares}"
        return self.chance.choice((*forms, f"{field} {self.of('GPE')}"))

    def body(self) -> str:
        """Such as "Council for Marine Research", which a recogniser tends to cut in two."""
        scope, kind = self.chance.choice(_SCOPES), self.chance.choice(_BODIES)
        one, other = self.chance.sample(_FIELDS, 2)
        forms = f"{scope} {one} {kind}", f"{scope} {one} and {other} {kind}"
        return self.chance.choice((*forms, f"{kind} for {one} {other}", f"{kind} of {scope} {one}"))

    def long_firm(self) -> str:
        """Such as "Hale and Ruiz Inc", parts of which look like people."""
        scope, legal = self.chance.choice(_SCOPES), self.chance.choice(("Inc", "Co", "Corp", "Ltd"))
        (one, other), name, partner = (
            self.chance.sample(_FIELDS, 2),
            self.of("last"),
            self.of("last"),
        )
        forms = [f"{scope} {one} {other}", f"{name} {one} and {other}", f"{name} and {partner}"]
        return self.chance.choice(
            [*(f"{form} {legal}" for form in forms), f"{name} {partner} {legal}"]
        )

    def swapped(self, document: Document) -> Document:
        """A copy with other names. An opening pronoun becomes a name, as it does once resolved."""
        new: dict[str, str] = {}
        changes, suffixes, named = {}, {}, set()
        nations = {link.tail for link in document.relations if link.label == "nationality"}
        for mention in sorted(document.mentions or ()):
            old = document.text[mention.start : mention.end]
            if not mention.anaphor:
                named.add(mention.label)
                if mention not in nations:
                    changes[mention] = self._other(old, mention.label, new)
            elif mention.label not in named:
                draw = self.person if mention.label == "PERSON" else self.firm
                is_possessive = old.lower() in ("his", "her", "its")
                if old.lower() == "her" and _OBJECT_HER.match(document.text, mention.end):
                    is_possessive = False
                changes[mention] = new.setdefault(mention.label, draw())
                suffixes[mention] = "'s" * is_possessive
        copy = renamed(document, changes, suffixes)
        return in_case(copy, copy.text.upper()) if self.chance.random() < _CAPITALS else copy

    def _other(self, name: str, kind: str, new: dict[str, str]) -> str:
        """`new` keeps the names of one sentence, so that a name which comes again is the same."""
        if _kind(name, kind) == "ORG":
            return new.setdefault(name, self.firm() if self.chance.random() < _NEW_FIRM else name)
        if kind == "GPE" and name.istitle() and name.isalpha():  # or every rare name is a firm's
            return new.setdefault(name, self.city() if self.chance.random() < _NEW_CITY else name)
        if kind != "PERSON":
            return name
        *given, last = name.split(" ")
        is_new = last.istitle() and last.isalpha() and self.chance.random() < _NEW_PERSON
        return " ".join([*given, new.setdefault(last, self.of("last") if is_new else last)])


def _kind(name: str, label: str) -> str:
    if label != "ORG":
        return label
    kinds = {"school": _SCHOOL, "party": _PARTY, "public": _PUBLIC_BODY}
    return next((kind for kind, words in kinds.items() if words.search(name)), label)


def in_case(document: Document, text: str) -> Document:
    """The document with its text in another case, unless that moves its characters."""
    return replace(document, text=text) if len(text) == len(document.text) else document
