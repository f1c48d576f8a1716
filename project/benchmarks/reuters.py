"""Precision and recall on Reuters-21578, and false relations in ABC's news, all model-judged.

The judgements, in judged/, name articles and offsets and hold no text. What a pipeline finds that
nobody has judged is printed, to be judged and added.
"""

import html
import random
import re
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import srsly
from spacy.language import Language

from .runs import Row

JUDGED = Path(__file__).with_name("judged")
DRAWN = 100
_ARTICLES, _SENTENCES = 400, 1000


class Claim(NamedTuple):
    article: str
    head: tuple[int, int]
    tail: tuple[int, int]
    label: str

    def overlaps(self, other: "Claim") -> bool:
        ends = (self.head, other.head), (self.tail, other.tail)
        is_same = (self.article, self.label) == (other.article, other.label)
        return is_same and all(a[0] < b[1] and b[0] < a[1] for a, b in ends)


def body_of(file: Path) -> str:
    return html.unescape(file.read_text("latin-1")).partition("\n")[2]


def articles(corpus: Path, part: str, draw: int = 0) -> dict[str, str]:
    """Random ones, less their headlines and ticker symbols. The lines stay hard-wrapped. Two draws
    share no article."""
    files = sorted((corpus / part).iterdir())
    earlier = random.Random(0).sample(files, 2 * _ARTICLES)
    others = sorted(set(files).difference(earlier))
    files = [*earlier, *random.Random(0).sample(others, len(others))][draw * _ARTICLES :][
        :_ARTICLES
    ]
    bodies = map(body_of, files)
    texts = (re.sub(r"[<>]", "", re.sub(r"\s*<[A-Z.]+>", "", body)).strip() for body in bodies)
    return {f"{part}/{file.name}": text for file, text in zip(files, texts, strict=True)}


def claims(nlp: Language, texts: dict[str, str]) -> Iterator[Claim]:
    for name, doc in zip(texts, nlp.pipe(texts.values(), batch_size=32), strict=True):
        for r in doc._.lrfr_relations:
            head, tail = ((span.start_char, span.end_char) for span in (r.head, r.tail))
            yield Claim(name, head, tail, r.label)


def drawn(found: list[Claim]) -> list[Claim]:
    """By a hash, so that a small change of the model leaves most of the draw as it was."""
    return sorted(found, key=lambda claim: zlib.crc32(repr(tuple(claim)).encode()))[:DRAWN]


def describe(claim: Claim, text: str) -> str:
    (start, end), (start2, end2) = sorted((claim.head, claim.tail))
    marked = f"{text[max(start - 70, 0) : start]}[{text[start:end]}]{text[end:start2]}"
    marked += f"[{text[start2:end2]}]{text[end2 : end2 + 50]}"
    arrow = "->" if claim.head < claim.tail else "<-"
    return f"{claim.label} {arrow} {' '.join(marked.split())}"


def _read(name: str) -> Iterator[tuple[Claim, Row]]:
    for row in srsly.read_jsonl(JUDGED / name):
        yield Claim(row["article"], tuple(row["head"]), tuple(row["tail"]), row["label"]), row


def judged(sample: list[Claim], texts: dict[str, str], file: str) -> list[bool]:
    """Whether each claim is right. One that the file lacks is printed, and left out."""
    verdicts = {claim: row["is_right"] for claim, row in _read(file)}
    for claim in (claim for claim in sample if claim not in verdicts):
        print(
            "Not judged:", srsly.json_dumps(claim._asdict()), describe(claim, texts[claim.article])
        )
    return [verdicts[claim] for claim in sample if claim in verdicts]


def measure(nlp: Language, corpus: Path) -> Row:
    """On the third draw, since the mistakes in the other two informed the recipe."""
    texts = articles(corpus, "test", draw=2)
    found = list(claims(nlp, texts))
    verdicts = judged(drawn(found), texts, "reuters_verdicts.jsonl")
    stated = [claim for claim, _ in _read("reuters_stated.jsonl")]
    return {
        "found": len(found),
        "judged": len(verdicts),
        "precision": sum(verdicts) / max(len(verdicts), 1),
        "stated": len(stated),
        "recall": sum(any(map(claim.overlaps, found)) for claim in stated) / len(stated),
    }


def abc_sentences(corpus: Path, draw: int) -> dict[str, str]:
    """A thousand lines of rural and science news, each a sentence. Two draws share none."""
    lines = {
        f"{file}:{number}": line.strip()
        for file in ("rural.txt", "science.txt")
        for number, line in enumerate((corpus / file).read_text("latin-1").split("\n"), 1)
        if line.strip().endswith((".", '."'))
    }
    names = random.Random(0).sample(sorted(lines), len(lines))
    return {name: lines[name] for name in names[draw * _SENTENCES :][:_SENTENCES]}


def false_relations(nlp: Language, corpus: Path) -> Row:
    """On the third draw, since the thresholds and the veto were chosen on the other two."""
    texts = abc_sentences(corpus, draw=2)
    found = list(claims(nlp, texts))
    verdicts = judged(found, texts, "abc_verdicts.jsonl")
    return {"found": len(found), "judged": len(verdicts), "false": verdicts.count(False)}
