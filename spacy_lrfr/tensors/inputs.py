"""What the tensors read.

A product {properties} x {words 1} x ... x {words n} stands for every tuple that takes one member
of each set. A tensor is linear in each view, so the tuples' total score is the score of the sums.
"""

from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import embedding_bag


@dataclass(frozen=True)
class Bags:
    """Sets of rows. Bag i is `members[offsets[i]:offsets[i + 1]]`."""

    members: Tensor
    offsets: Tensor
    weights: Tensor | None = None

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def sum(self, table: Tensor) -> Tensor:
        """The weighted sum of each bag's rows of `table`: (bags, columns)."""
        if not len(self.members):
            return table.new_zeros(len(self), table.shape[1])
        return embedding_bag(
            self.members,
            table,
            self.offsets,
            mode="sum",
            per_sample_weights=self.weights,
            include_last_offset=True,
        )

    def padded(self, table: Tensor) -> Tensor:
        """Each bag's rows side by side, unweighted, padded with zeros: (bags, largest, columns)."""
        sizes = self.offsets.diff()
        places = torch.arange(int(sizes.max()), device=sizes.device) < sizes[:, None]
        rows = table.new_zeros(*places.shape, table.shape[1])
        rows[places] = table.index_select(0, self.members)
        return rows

    def dropout(self, rate: float) -> "Bags":
        if not rate:
            return self
        kept = (torch.rand(len(self.members), device=self.members.device) >= rate) / (1 - rate)
        return replace(self, weights=kept if self.weights is None else kept * self.weights)


@dataclass(frozen=True)
class Products:
    """All the products with the same number of lexical parts."""

    properties: Bags  # a bag of properties for each product
    words: tuple[Bags, ...]  # for each lexical part, a bag of tokens for each product
    candidates: Bags  # a weighted bag of products for each candidate


@dataclass(frozen=True)
class WordRows:
    """The tokens that the products name. Those with the same word share a row of `vectors`."""

    vectors: Tensor  # (words, width)
    table_rows: Tensor  # (words,) each word's row in the model's own table, or -1
    words: Tensor  # (tokens,) each token's row of `vectors`
    traits: Bags  # for each token, what else is known of it: its tag, its shape

    def extended(self, columns: Tensor) -> "WordRows":
        """With these (tokens, width) after the vectors, so that each token has a row of its own."""
        vectors = torch.cat([self.vectors.index_select(0, self.words), columns], 1)
        own_rows = torch.arange(len(self.words), device=self.words.device)
        return WordRows(vectors, self.table_rows[self.words], own_rows, self.traits)

    def dropout(self, vector_rate: float, trait_rate: float) -> "WordRows":
        vectors = self.vectors
        if vector_rate:
            vectors = vectors * torch.rand_like(vectors).ge_(vector_rate).div_(1 - vector_rate)
        return replace(self, vectors=vectors, traits=self.traits.dropout(trait_rate))


@dataclass(frozen=True)
class Batch:
    size: int  # candidates
    tokens: WordRows
    products: dict[int, Products]  # by number of lexical parts
    places: Tensor  # (tokens,) where each token stands in the batch of Docs
    encoded: Tensor | None = None  # (tokens, width) the encoder's vectors, if there is an encoder


@dataclass(frozen=True)
class Sizes:
    """The dimensions of one tensor."""

    labels: int | None  # None when candidates are ranked
    properties: int
    parts: int  # lexical parts
    width: int  # of a word vector
    traits: int = 0
    added_rank: int = 0  # of a CP tensor with words, beyond the rank that it was made with


def moved(value: Any, device: torch.device) -> Any:
    """Any of these inputs, with its tensors on the device."""
    if isinstance(value, Tensor):
        return value.to(device)
    if is_dataclass(value) and not isinstance(value, type):
        return replace(
            value, **{f.name: moved(getattr(value, f.name), device) for f in fields(value)}
        )
    if isinstance(value, dict):
        return {key: moved(item, device) for key, item in value.items()}
    return tuple(moved(item, device) for item in value) if isinstance(value, tuple) else value


def size_of(value: Any) -> int:
    """The bytes of all the tensors in any of these inputs."""
    if isinstance(value, Tensor):
        return value.nbytes
    if is_dataclass(value):
        value = vars(value)
    parts = tuple(value.values()) if isinstance(value, dict) else value
    return sum(map(size_of, parts)) if isinstance(parts, tuple) else 0
