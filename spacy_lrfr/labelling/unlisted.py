"""Helps a recogniser that learns from a list of terms to find the names that the list lacks."""

import random
import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ..records.docs import LABELLED_BY
from ..records.documents import Document
from ..training.renaming import renamed
from .denials import marked
from .schema import MentionType

_WORD = re.compile(r"\w+|\S")
_LEAST_SHARE = 0.5  # of the words between two given neighbours that must be listed ones
_ENOUGH = 300  # sentences under new names


def beyond_lists(
    types: Sequence[MentionType], documents: Sequence[Document], seed: int
) -> list[Document]:
    """The documents without those that seem to hold an unlisted name, and copies of them under
    names that are on no list."""
    listed = {kind.name: kind.terms for kind in types if not kind.says}
    slots = [list(_slots(document, set(listed))) for document in documents]
    filled, every = (
        Counter(around for each in slots for around, label in each if label or not only)
        for only in (True, False)
    )
    likely = {
        around for around, count in filled.items() if count >= max(2, _LEAST_SHARE * every[around])
    }
    kept = [
        document
        for document, each in zip(documents, slots, strict=True)
        if LABELLED_BY not in document.meta
        or not any(around in likely and not label for around, label in each)
    ]
    chance = random.Random(seed)

    def invented(kind: str) -> str:
        one, other = chance.choices(listed[kind], k=2)
        return one[: (len(one) + 1) // 2].rstrip() + other[len(other) // 2 :]

    named = [d for d in kept if any(m.label in listed for m in d.mentions or ())]
    copies = (
        marked(
            renamed(d, {m: invented(m.label) for m in d.mentions or () if m.label in listed}),
            d.text,
        )
        for d in (chance.choices(named, k=min(3 * len(named), _ENOUGH)) if named else ())
    )
    return kept + list(copies)


def _slots(document: Document, types: set[str]) -> Iterator[tuple[tuple[str, str], bool]]:
    """The neighbours of each word or listed mention, and whether it is such a mention."""
    blanked = renamed(document, {m: "\0" for m in document.mentions or () if m.label in types})
    words = ["", *_WORD.findall(blanked.text.lower()), ""]
    for before, word, after in zip(words, words[1:], words[2:], strict=False):
        yield (before, after), word == "\0"
