"""Word similarity, analogies and nearest neighbours, all by cosine."""

from dataclasses import dataclass

import numpy as np

from ..errors import LrfrError
from .questions import Analogies, Similarities
from .table import WordVectors

_MOST_COSINES = 1 << 24  # held at once


@dataclass(frozen=True)
class Result:
    """A score from -1 to 1, or None where it is undefined, and how many questions had vectors."""

    measure: str
    score: float | None
    covered: int
    total: int


def evaluate(vectors: WordVectors, questions: Similarities | Analogies) -> list[Result]:
    if isinstance(questions, Similarities):
        return _similarity(vectors, questions)
    return _analogies(vectors, questions)


def nearest(vectors: WordVectors, word: str, count: int) -> list[tuple[str, float]]:
    query = unit_rows(vectors.lookup([word]))[0]
    if not query.any():
        reason = "has no known stem" if vectors.morphemes else "these vectors have no morphemes"
        raise LrfrError(f"{word!r} is not in the vocabulary, and {reason}")
    cosines = unit_rows(vectors.rows) @ query
    itself = vectors.find(word)
    best = [row for row in np.argsort(-cosines, kind="stable")[: count + 1] if row != itself]
    return [(vectors.words[row], float(cosines[row])) for row in best[:count]]


def _similarity(vectors: WordVectors, questions: Similarities) -> list[Result]:
    ratings = np.array(questions.ratings)

    def cosines_and_coverage(compose: bool) -> tuple[np.ndarray, np.ndarray]:
        left, right = (
            unit_rows(vectors.lookup(side, compose=compose))
            for side in zip(*questions.pairs, strict=True)
        )
        return (left * right).sum(axis=1), np.asarray(left.any(axis=1) & right.any(axis=1))

    def result(measure: str, score: float | None, covered: np.ndarray) -> Result:
        return Result(measure, score, int(covered.sum()), len(ratings))

    cosines, known = cosines_and_coverage(compose=False)
    results = [
        result("known pairs", _spearman(cosines[known], ratings[known]), known),
        result("all pairs", _spearman(cosines, ratings), known),
    ]
    if vectors.morphemes:
        cosines, covered = cosines_and_coverage(compose=True)
        results.append(result("all pairs, composed", _spearman(cosines, ratings), covered))
    return results


def _spearman(left: np.ndarray, right: np.ndarray) -> float | None:
    if len(left) < 2 or np.ptp(left) == 0 or np.ptp(right) == 0:
        return None
    return float(np.corrcoef(_ranks(left), _ranks(right))[0, 1])


def _ranks(values: np.ndarray) -> np.ndarray:
    """Ties share their mean rank."""
    _, groups, sizes = np.unique(values, return_inverse=True, return_counts=True)
    return (sizes.cumsum() - (sizes - 1) / 2)[groups]


def _analogies(vectors: WordVectors, questions: Analogies) -> list[Result]:
    unit = unit_rows(vectors.rows)
    tallies = {}
    for section, quadruples in questions.sections.items():
        rows = [[vectors.find(word) for word in words] for words in quadruples]
        covered = np.array([row for row in rows if None not in row], dtype=int).reshape(-1, 4)
        tallies[section] = (_count_correct(unit, covered), len(covered), len(quadruples))

    groups = {"analogies": list(tallies)}
    # The convention of word2vec's questions-words.txt.
    syntactic = [section for section in tallies if section.startswith("gram")]
    if 0 < len(syntactic) < len(tallies):
        groups["semantic"] = [section for section in tallies if section not in syntactic]
        groups["syntactic"] = syntactic
    results = []
    for measure, sections in groups.items():
        correct, n_covered, total = np.sum([tallies[name] for name in sections], axis=0).tolist()
        results.append(
            Result(measure, correct / n_covered if n_covered else None, n_covered, total)
        )
    return results


def _count_correct(unit: np.ndarray, questions: np.ndarray) -> int:
    """Of the whole vocabulary less a, b and c, is d the word nearest to b - a + c?"""
    correct = 0
    batch_size = max(1, _MOST_COSINES // len(unit))
    for start in range(0, len(questions), batch_size):
        batch = questions[start : start + batch_size]
        a, b, c, d = batch.T
        cosines = (unit[b] - unit[a] + unit[c]) @ unit.T
        np.put_along_axis(cosines, batch[:, :3], -np.inf, axis=1)
        correct += int((cosines.argmax(axis=1) == d).sum())
    return correct


def unit_rows(rows: np.ndarray) -> np.ndarray:
    lengths = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(lengths > 0, lengths, 1)
