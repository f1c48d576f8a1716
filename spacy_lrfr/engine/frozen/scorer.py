"""`tensors.model.TensorSum` for prediction, straight from products."""

from collections.abc import Callable, Sequence
from typing import Any, Generic, TypeVar

import numpy as np

from ...features.arrays import Array
from ...features.products import Product, SingleWords
from ...features.tokens import Tokens
from ...tensors.forms import CP
from ...tensors.model import TensorSum
from ..encoder import Encoder
from ..index import FeatureIndex
from ..shim import TorchShim
from .products import Factors, sum_products
from .rows import copy_of, widened, with_blank
from .words import FEW_TOKENS, FrozenWords

_NO_WORDS = np.zeros((0, 0), dtype=np.float32), np.zeros(0, dtype=np.int64)


T = TypeVar("T")


class Freezer(Generic[T]):
    """Keeps a frozen copy in step with a module's weights. It is never saved or pickled.

    There is no lock: threads that start together each make the same copy, and one of them stays.
    """

    def __init__(self, freeze: Callable[[Any, FeatureIndex], T]) -> None:
        self.freeze = freeze
        self._kept: tuple[Any, T] | None = None

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_kept": None}

    def __call__(self, shim: TorchShim, index: FeatureIndex) -> T:
        sources, kept = (shim.version, index.traits), self._kept
        if kept is None or kept[0] != sources:
            kept = self._kept = sources, self.freeze(shim.module, index)
        return kept[1]


class FrozenScorer:
    """Scores products with a numpy copy of a `TensorSum`, whose words must be in CP form."""

    def __init__(self, module: TensorSum, index: FeatureIndex) -> None:
        self.index = index
        choices = np.ones((1, 1), "f") if module.choices is None else copy_of(module.choices)
        self.choices = choices.shape[1]
        self.factors: dict[int, Factors] = {}
        views: list[Any] = []
        columns = 0
        form: Any
        for name, form in module.tensors.items():
            if parts := int(name):
                rows, labels = copy_of(form.properties.weight), copy_of(form.label_factor())
                to_choices = labels.T @ choices
            else:
                rows, to_choices = copy_of(form.dense()).T @ choices, np.eye(self.choices)
            table, keys = with_blank(widened(rows)), index.properties[parts]
            self.factors[parts] = Factors(keys, table, parts, columns, widened(to_choices.T).T)
            views += form.words
            columns += parts * table.shape[1]
        shape = module.shape
        width = shape.layer_width + (shape.width - index.inputs.width)
        self.words = FrozenWords(views, index, module.table, width) if views else None

    @classmethod
    def of(cls, module: TensorSum, index: FeatureIndex) -> "FrozenScorer | None":
        """None for a model on a GPU, or with words in another form than CP."""
        is_cp = all(name == "0" or isinstance(form, CP) for name, form in module.tensors.items())
        is_on_cpu = all(weights.is_cpu for weights in module.parameters())
        return cls(module, index) if is_cp and is_on_cpu else None

    def __call__(
        self, products: Sequence[Product], size: int, tokens: Tokens, encoder: Encoder | None
    ) -> Array:
        """(size, choices) for `size` candidates."""
        by_parts: dict[int, list[Product]] = {}
        for product in products:
            by_parts.setdefault(len(product.words), []).append(product)
        words = _NO_WORDS if self.words is None else self._project(products, tokens, encoder)
        scores = np.zeros((size, self.choices), dtype=np.float32)
        for parts, group in by_parts.items():
            if factors := self.factors.get(parts):
                scores += sum_products(group, size, factors, *words) @ factors.choices
        return scores

    def _project(
        self, products: Sequence[Product], tokens: Tokens, encoder: Encoder | None
    ) -> tuple[Array, Array]:
        """The projections of the products' words, and every token's row of them, or -1."""
        assert self.words is not None
        of_encoded = self.words.of_encoded
        if not len(of_encoded):
            encoder = None
        # An encoder is slow, and is asked only for the sentences that are needed.
        if tokens.count <= FEW_TOKENS and (encoder is None or tokens.sentence[-1] == 1):
            projected, _ = self.words(tokens, tokens.index[:-1])
            if encoder is not None:
                encoded = encoder.encode(tokens, tokens.index[:-1])
                projected += encoded[:, -len(of_encoded) :] @ of_encoded
            return projected, tokens.index
        is_used = np.zeros(tokens.count + 1, dtype=bool)
        for words in (words for product in products for words in product.words):
            is_used[words.starts if isinstance(words, SingleWords) else words.tokens] = True
        used = is_used[:-1].nonzero()[0]
        projected, rows = self.words(tokens, used)
        if encoder is not None:
            static = projected.take(rows, 0)
            projected = encoder.encode(tokens, used)[:, -len(of_encoded) :] @ of_encoded
            projected += static
            rows = np.arange(len(used))
        places = np.full(tokens.count + 1, -1)
        places[used] = rows
        return projected, places
