"""The entities of a stock NER, as evidence for our own recogniser."""

from collections.abc import Sequence

import numpy as np

from .arrays import Array, lazy
from .products import Property


class Entities:
    """`codes` has an entry for each token and a last, blank one. It is 0 outside entities. In an
    entity of `types[n]` it is 2n + 2, plus 1 at the first token. `vectors` are what the NER
    made of each token in its context. `unread` numbers the Docs that it was not shown."""

    def __init__(
        self,
        codes: Array,
        types: Sequence[str],
        vectors: Array | None = None,
        unread: tuple[int, ...] = (),
    ) -> None:
        self.unread = unread
        self.vectors = np.zeros((len(codes) - 1, 0)) if vectors is None else vectors
        self.type, self.is_first = codes // 2, codes % 2 == 1
        self.type_names = ["none", *types]

    @lazy
    def is_last(self) -> Array:
        return (self.type > 0) & (np.roll(self.is_first, -1) | (np.roll(self.type, -1) == 0))

    @lazy
    def number(self) -> Array:
        """The same for the tokens of one entity, and 0 outside them."""
        return self.is_first.cumsum() * (self.type > 0)

    def kind(self, name: str, tokens: Array) -> Property:
        return Property.of(name, self.type[tokens], self.type_names)

    def tag(self, tokens: Array) -> Property:
        """The type, and where in the entity each token stands."""
        edges = Property.of("entity edges", 2 * self.is_first[tokens] + self.is_last[tokens])
        return self.kind("entity", tokens) & edges
