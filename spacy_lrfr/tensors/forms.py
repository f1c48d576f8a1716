"""The forms that a tensor T of (label, property, word 1 ... word n) is kept in.

Each scores products without building T, and can build T, which is what the tests compare with.
"""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from .inputs import Bags, Products, Sizes, WordRows

# Word vectors have unit length, so these are also the scales of the hidden vectors.
WORD_SCALE = 0.3
PROPERTY_SCALE = 0.05
LABEL_SCALE = 0.1


class View(nn.Module):
    """The map W that takes a view to its rank (section 4), as a (size, rank) matrix, learnt or
    fixed. A rank of None is the view's full size.

    With `identity`, a square map starts as the identity and is regularised towards it (section 6).
    """

    weight: Tensor

    def __init__(
        self,
        size: int,
        rank: int | None,
        *,
        scale: float,
        learn: bool = True,
        identity: bool = True,
    ) -> None:
        super().__init__()
        self.rank = size if rank is None else rank
        self.is_square = identity and self.rank == size
        start = torch.eye(size) if self.is_square else torch.randn(size, self.rank) * scale
        self.weight = nn.Parameter(start, requires_grad=learn)
        self.is_identity = self.is_square and not learn

    def project(self, rows: Tensor) -> Tensor:
        return rows if self.is_identity else rows @ self.weight

    def sum(self, bags: Bags) -> Tensor:
        return bags.sum(self.weight)


class WordView(nn.Module):
    """h = W e + the rows of the token's traits, where e is its word's vector (section 4.3)."""

    def __init__(
        self,
        width: int,
        traits: int,
        rank: int | None,
        *,
        scale: float,
        learn: bool = True,
        identity: bool = True,
    ) -> None:
        super().__init__()
        self.map = View(width, rank, scale=scale, learn=learn, identity=identity)
        self.rank = self.map.rank
        self.traits = nn.Parameter(torch.zeros(traits, self.rank), requires_grad=learn)

    def forward(self, tokens: WordRows) -> Tensor:
        """(tokens, rank). Each distinct word is projected once."""
        projected = self.map.project(tokens.vectors).index_select(0, tokens.words)
        return projected.add_(tokens.traits.sum(self.traits))

    def matrix(self) -> Tensor:
        """The whole map, from a word's vector followed by its one-hot traits."""
        return torch.cat([self.map.weight, self.traits])


class Form(nn.Module, ABC):
    @abstractmethod
    def forward(self, products: Products, tokens: WordRows) -> Tensor:
        """The sum of T over each candidate's tuples: (candidates, labels), one label in ranking."""

    @abstractmethod
    def dense(self) -> Tensor:
        """T itself: (labels, properties, width + traits, ..., width + traits)."""


def _outer(rows: Tensor, columns: Tensor) -> Tensor:
    """Row by row, the flattened outer product."""
    return (rows[:, :, None] * columns[:, None, :]).flatten(1)


class CP(Form):
    """Equation 7: s = sum_j (h_label * h_property * h_word1 * ... * h_wordn)_j."""

    def __init__(self, sizes: Sizes, *, rank: int) -> None:
        super().__init__()
        rank += sizes.added_rank
        self.properties = View(sizes.properties, rank, scale=PROPERTY_SCALE, identity=False)
        self.words = nn.ModuleList(
            WordView(sizes.width, sizes.traits, rank, scale=WORD_SCALE, identity=False)
            for _ in range(sizes.parts)
        )
        self.labels = None
        if sizes.labels is not None:
            self.labels = View(sizes.labels, rank, scale=LABEL_SCALE, identity=False)

    def forward(self, products: Products, tokens: WordRows) -> Tensor:
        hidden = self.properties.sum(products.properties)
        for view, bags in zip(self.words, products.words, strict=True):
            words = bags.sum(view(tokens))
            hidden = hidden * words if torch.is_grad_enabled() else hidden.mul_(words)
        return products.candidates.sum(hidden) @ self.label_factor().T

    def label_factor(self) -> Tensor:
        if self.labels is None:
            return self.properties.weight.new_full((1, self.properties.rank), LABEL_SCALE)
        return self.labels.weight

    def dense(self) -> Tensor:
        if not self.words:
            return self.label_factor() @ self.properties.weight.T
        tensor = self.label_factor()[:, None] * self.properties.weight
        for view in self.words.children():
            assert isinstance(view, WordView)
            tensor = tensor[..., None, :] * view.matrix()
        return tensor.sum(-1)


class Tucker(Form):
    """Equation 6: s = g x_l h_label x_f h_property x_w1 h_word1 ... x_wn h_wordn.

    With every view fixed at its full size, this is the feature-rich compositional model (FCM).
    """

    def __init__(
        self,
        sizes: Sizes,
        *,
        label_rank: int | None = None,
        property_rank: int | None = None,
        word_rank: int | None = None,
        learn_labels: bool = True,
        learn_properties: bool = True,
        learn_words: bool = True,
        scale: float = 1.0,
    ) -> None:
        super().__init__()
        self.scale = scale
        ranking = sizes.labels is None
        self.labels = View(
            sizes.labels or 1,
            None if ranking else label_rank,
            scale=WORD_SCALE,
            learn=learn_labels and not ranking,
        )
        # A fixed full-size property view only picks slices of the core, so it needs no matrix.
        self.properties = None
        if learn_properties or property_rank not in (None, sizes.properties):
            self.properties = View(
                sizes.properties, property_rank, scale=WORD_SCALE, learn=learn_properties
            )
        self.words = nn.ModuleList(
            WordView(sizes.width, sizes.traits, word_rank, scale=LABEL_SCALE, learn=learn_words)
            for _ in range(sizes.parts)
        )
        word_ranks = [sizes.width if word_rank is None else word_rank] * sizes.parts
        rows = sizes.properties if self.properties is None else self.properties.rank
        self.core = nn.Parameter(torch.zeros(rows, *word_ranks, self.labels.rank))

    def forward(self, products: Products, tokens: WordRows) -> Tensor:
        words = [b.sum(view(tokens)) for view, b in zip(self.words, products.words, strict=True)]
        if self.properties is None:
            hidden = products.properties.sum(self.core.flatten(1))
            for part in words:
                hidden = (part[:, None] @ hidden.unflatten(1, (part.shape[1], -1)))[:, 0]
            return products.candidates.sum(hidden) @ self.label_factor().T
        hidden = self.properties.sum(products.properties)
        for part in words[:-1]:
            hidden = _outer(hidden, part)
        if words:
            # Summing a candidate's outer products first means meeting the core once.
            bags = products.candidates
            weights = bags.weights if bags.weights is not None else hidden.new_ones(len(hidden))
            weights = torch.zeros_like(weights).index_put_((bags.members,), weights)
            last = words[-1] * weights[:, None]
            hidden = (bags.padded(hidden).mT @ bags.padded(last)).flatten(1)
        else:
            hidden = products.candidates.sum(hidden)
        return hidden @ self.core.flatten(0, -2) @ self.label_factor().T

    def label_factor(self) -> Tensor:
        return self.labels.weight * self.scale

    def dense(self) -> Tensor:
        tensor: Tensor = self.core
        if self.properties is None:
            tensor = tensor.movedim(0, -1)
        own = [] if self.properties is None else [self.properties.weight]
        words = [view.matrix() for view in self.words.children() if isinstance(view, WordView)]
        for matrix in [*own, *words, self.label_factor()]:
            tensor = torch.tensordot(tensor, matrix, dims=([0], [1]))
        return tensor.movedim(-1, 0)


def full_rank(sizes: Sizes, scale: float = 1.0) -> Form:
    """Every cell of T is `scale` times a parameter. With no lexical part, a log-linear model.

    Such cells learn much faster than products of factors; a small scale evens that out.
    """
    return Tucker(sizes, learn_labels=False, learn_properties=False, learn_words=False, scale=scale)
