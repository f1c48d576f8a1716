"""The whole scorer: one tensor for each number of lexical parts, summed (equation 8)."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn

from .forms import Form, View
from .inputs import Batch, Sizes, WordRows

MakeForm = Callable[[Sizes], Form]


@dataclass(frozen=True)
class Shape:
    """Everything about a model's size that depends on its training data."""

    # Each choice as the label parts whose scores it adds up; None when candidates are ranked.
    choices: list[list[int]] | None
    properties: dict[int, int]  # by number of lexical parts
    width: int  # of the vectors that never change: static ones, then a frozen encoder's
    traits: int
    words: int  # rows of the model's own word table
    layer_width: int = 0  # of the encoder's vectors that are learnt
    added_rank: int = 0  # for labels that were taught later


@dataclass(frozen=True)
class TensorSettings:
    word_free: MakeForm
    unigrams: MakeForm
    ngrams: MakeForm
    fine_tune: bool = False
    own_width: int = 100
    vector_dropout: float = 0.0
    trait_dropout: float = 0.0
    feature_dropout: float = 0.0
    l2: float = 0.0


class TensorSum(nn.Module):
    """A word's vector is its pretrained one (zero if it has none) plus its row of the model's own
    table. That table exists to fine-tune the vectors, or to stand in when there are none. What
    an encoder has learnt of the word follows that vector."""

    choices: Tensor | None

    def __init__(self, shape: Shape, settings: TensorSettings) -> None:
        super().__init__()
        self.shape = shape
        self.settings = settings
        width = shape.width or settings.own_width
        self.table = None
        if width and (settings.fine_tune or not shape.width):
            scale = 0.0 if shape.width else 0.1 / width**0.5
            self.table = nn.Parameter(torch.randn(shape.words, width) * scale)
        width += shape.layer_width
        labels = choices = None
        if shape.choices is not None:
            labels = 1 + max(part for choice in shape.choices for part in choice)
            choices = torch.zeros(labels, len(shape.choices))
            for column, choice in enumerate(shape.choices):
                choices[choice, column] = 1
        self.register_buffer("choices", choices, persistent=False)
        makers = (settings.word_free, settings.unigrams, settings.ngrams)
        self.tensors = nn.ModuleDict(
            {
                str(parts): makers[min(parts, 2)](
                    Sizes(labels, count, parts, width, shape.traits, shape.added_rank)
                )
                for parts, count in sorted(shape.properties.items())
            }
        )

    def forward(self, batch: Batch) -> Tensor:
        """Scores: (candidates, choices), or (candidates, 1) when ranking."""
        tokens, encoded, shape = batch.tokens, batch.encoded, self.shape
        if encoded is not None and (frozen := shape.width - tokens.vectors.shape[1]):
            tokens = tokens.extended(encoded[:, :frozen])
        tokens = self._tokens(tokens)
        if encoded is not None and shape.layer_width:
            tokens = tokens.extended(encoded[:, -shape.layer_width :])
        labels = 1 if self.choices is None else len(self.choices)
        scores = tokens.vectors.new_zeros(batch.size, labels)
        for size, products in batch.products.items():
            if self.training:
                rate = self.settings.feature_dropout
                if size:
                    products = replace(products, candidates=products.candidates.dropout(rate))
                else:
                    products = replace(products, properties=products.properties.dropout(rate))
            scores = scores + self.tensors[str(size)](products, tokens)
        return scores if self.choices is None else scores @ self.choices

    def _tokens(self, tokens: WordRows) -> WordRows:
        vectors = tokens.vectors
        if self.table is not None:
            own = vectors.new_zeros(len(vectors), self.table.shape[1])
            known = tokens.table_rows >= 0
            own[known] = self.table.index_select(0, tokens.table_rows[known])
            vectors = vectors + own if self.shape.width else own
        tokens = replace(tokens, vectors=vectors)
        if not self.training:
            return tokens
        return tokens.dropout(self.settings.vector_dropout, self.settings.trait_dropout)

    @torch.no_grad()
    def open_for(self, labels: list[int], old: "TensorSum") -> dict[str, Tensor]:
        """Make the cells that `old` lacked change no score, and say which may learn: for each
        parameter, a mask. Those cells reach the scores of these label parts alone."""
        added, before, masks = self.shape.added_rank - old.shape.added_rank, old.state_dict(), {}
        for name, weights in self.named_parameters():
            is_new, mask = (torch.full_like(weights, x, dtype=torch.bool) for x in (True, False))
            if name in before:
                is_new[tuple(map(slice, before[name].shape))] = False
            if name.endswith(".core"):
                mask[..., labels] = True
            elif name.endswith(".labels.weight"):
                mask[labels] = is_new[labels]
            elif name != "table":  # the added rank starts at random, as any other did
                mask[:, -added:], is_new[:, -added:] = True, False
            if weights.requires_grad:
                weights[is_new], masks[name] = 0, mask
        return masks

    @torch.no_grad()
    def add_penalty_gradient(self) -> None:
        """Of l2/2 * |W|^2, or of l2/2 * |W - I|^2 where W is a square map (section 6)."""
        if not (l2 := self.settings.l2):
            return
        for parameter in self.parameters():
            if parameter.grad is not None:
                parameter.grad.add_(parameter, alpha=l2)
        for view in self.modules():
            if isinstance(view, View) and view.is_square and view.weight.grad is not None:
                view.weight.grad.diagonal().sub_(l2)
