"""Vectors for unseen words, from their morphemes."""

import math
from collections.abc import Sequence

import numpy as np

# Any string splits into letters, but letters say nothing of its meaning.
_SHORTEST_STEM = 3
# Longer tokens are addresses or sequences, not words.
_LONGEST_WORD = 100


class Morphemes:
    """Morphemes, their rows in the space of the words, and how many words hold each."""

    def __init__(self, names: Sequence[str], rows: np.ndarray, counts: np.ndarray) -> None:
        self.names = list(names)
        self.rows = np.ascontiguousarray(rows, dtype=np.float32)
        self.counts = np.ascontiguousarray(counts, dtype=np.int64)
        self._index = {name: row for row, name in enumerate(self.names)}
        self._longest = max(map(len, self.names))
        total = int(self.counts.sum())
        self._costs = np.log(total / self.counts).tolist()
        self._skip_cost = 2 * math.log(total) + 1  # dearer than the two rarest morphemes

    def split(self, word: str) -> list[str]:
        """The likeliest morphemes under a unigram model, less any characters that fit none."""
        best: list[tuple[float, list[str]]] = [(0.0, [])]
        for end in range(1, len(word) + 1):
            cost, parts = best[-1][0] + self._skip_cost, best[-1][1]
            for start in range(max(0, end - self._longest), end):
                row = self._index.get(word[start:end])
                if row is not None and best[start][0] + self._costs[row] < cost:
                    cost = best[start][0] + self._costs[row]
                    parts = [*best[start][1], self.names[row]]
            best.append((cost, parts))
        return best[-1][1]

    def compose(self, word: str) -> np.ndarray | None:
        """The mean of the morphemes' rows, or None for a word with no known stem."""
        if len(word) > _LONGEST_WORD:
            return None
        parts = self.split(word.lower())
        if all(len(part) < _SHORTEST_STEM for part in parts):
            return None
        return self.rows[[self._index[part] for part in parts]].mean(axis=0)
