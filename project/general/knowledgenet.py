"""Reads KnowledgeNet, by Mesquita et al., from the table of its authors' web page."""

import re
import zipfile
from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import chain
from typing import NamedTuple

from scripts import corpora

from .judged import Sentence

FOLDS = {"train": (1, 2), "dev": (3,), "test": (4,)}
SHARED = {
    "EMPLOYEE_OR_MEMBER_OF": "works_for",
    "FOUNDED_BY": "founded",
    "EDUCATED_AT": "educated_at",
    "POLITICAL_AFFILIATION": "member_of_party",
    "NATIONALITY": "nationality",
    "PLACE_OF_BIRTH": "born_in",
    "PLACE_OF_RESIDENCE": "lives_in",
    "DATE_OF_BIRTH": "born_on",
    "DATE_OF_DEATH": "died_on",
    "SPOUSE": "married_to",
    "CHILD_OF": "child_of",
    "SUBSIDIARY_OF": "subsidiary_of",
    "HEADQUARTERS": "based_in",
    "DATE_FOUNDED": "founded_on",
}
_IMPLYING = {"CEO": "works_for"}
_FROM_THE_ORGANISATION = ("FOUNDED_BY", "CEO")

_ROW = re.compile(r"<tr><td.*?</tr>", re.DOTALL)
_CELL = re.compile(r"<td[^>]*>(.*?)</td>", re.DOTALL)
_TAG = re.compile(r"</?(p|span|a)\b[^>]*>")
_LINK = re.compile(r'<span id="(subject|object)"><a href="[^"]*/(Q\d+)"')


class Argument(NamedTuple):
    start: int
    end: int
    entity: str  # its Wikidata id, or ""


class Fact(NamedTuple):
    subject: Argument
    label: str
    object: Argument


class Article(NamedTuple):
    """The judged sentences of one document, in order. The corpus leaves the others out."""

    text: str
    facts: list[Fact]


def _rows(folds: Collection[int]) -> Iterator[list[str]]:
    name = "human_readable-v10-notest"
    with zipfile.ZipFile(corpora.path("knowledgenet", f"{name}.zip")) as archive:
        page = archive.read(f"{name}.html").decode()
    rows = map(_CELL.findall, _ROW.findall(page))
    return (cells for cells in rows if int(cells[0]) in folds)


def _documents(folds: Collection[int]) -> Iterator[list[tuple[int, list[list[str]]]]]:
    """For each document, where each sentence starts, and its rows."""
    documents: dict[int, dict[int, list[list[str]]]] = defaultdict(lambda: defaultdict(list))
    for cells in _rows(folds):
        documents[int(cells[1])][int(cells[2])].append(cells)
    return (sorted(sentences.items()) for _, sentences in sorted(documents.items()))


def _text(cells: list[str]) -> str:
    return _TAG.sub("", cells[9])[1:]


def sentences(split: str) -> Iterator[Sentence]:
    """With the general pipeline's labels. Each argument is an entity of its own."""
    for start, rows in chain.from_iterable(_documents(FOLDS[split])):
        numbers: dict[tuple[int, int], int] = {}
        facts = set()
        for cells in (cells for cells in rows if cells[4] != "-"):
            places = [int(cell) - start for cell in cells[4:8]]
            ends = [numbers.setdefault(tuple(places[at : at + 2]), len(numbers)) for at in (0, 2)]
            head, tail = ends[::-1] if cells[8] in _FROM_THE_ORGANISATION else ends
            facts.add((head, (SHARED | _IMPLYING)[cells[8]], tail))
        judged = {SHARED[cells[8]] for cells in rows if cells[8] in SHARED}
        yield Sentence(_text(rows[0]), [[place] for place in numbers], facts, judged)


def articles(folds: Collection[int]) -> Iterator[Article]:
    for document in _documents(folds):
        text, facts = "", []
        for start, rows in document:
            for cells in (cells for cells in rows if cells[4] != "-"):
                places = [int(cell) - start + len(text) for cell in cells[4:8]]
                links = dict(_LINK.findall(cells[9]))
                subject = Argument(*places[:2], links.get("subject", ""))
                facts.append(
                    Fact(subject, cells[8], Argument(*places[2:], links.get("object", "")))
                )
            text += _text(rows[0]) + " "
        yield Article(text.rstrip(), facts)
