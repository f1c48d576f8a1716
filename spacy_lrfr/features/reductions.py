"""Ways to give features of mixed lengths to one tensor (section 5)."""

from collections.abc import Iterable, Iterator

import numpy as np

from .arrays import Array, offsets_of, owners_of, ranges
from .products import Product, Property, Words
from .tokens import Tokens

MODES = ("tensors", "clusters", "clusters_one_hot", "one_hot")


def _take(words: Words, rows: Array) -> Words:
    sizes = words.sizes[rows]
    tokens = words.tokens[ranges(offsets_of(words.sizes)[rows], sizes)]
    return Words(tokens, sizes, None if words.weights is None else words.weights[rows])


def _fold(product: Product, part: int, values: Property) -> Product:
    """Make one lexical part a conjunct of the properties. `values` describes its tokens."""
    rows = owners_of(product.words[part].sizes)
    return Product(
        product.name,
        [p.take(rows) & values for p in product.properties],
        [_take(words, rows) for i, words in enumerate(product.words) if i != part],
        (np.arange(len(product)) if product.owners is None else product.owners)[rows],
    )


def with_clusters(product: Product, tokens: Tokens) -> Iterator[Product]:
    """Equation 9: s(y, u, w1, w2) = s(y, u & c(w1), w2) + s(y, u & c(w2), w1).

    Each word in turn stays a word, and all the others become their clusters.
    """
    parts = range(len(product.words))
    for kept in parts or [0]:
        reduced = product
        for part in reversed(parts):
            if part != kept:
                at = reduced.words[part].tokens
                cluster = tokens.looked_up(f"word {part + 1} in cluster", "clusters", at)
                reduced = _fold(reduced, part, cluster)
        yield reduced


def one_hot(product: Product, tokens: Tokens) -> Product:
    """Words as identities rather than vectors, which leaves an ordinary log-linear feature."""
    for part in reversed(range(len(product.words))):
        word = tokens.property(f"word {part + 1} '{{}}'", tokens.lower, product.words[part].tokens)
        product = _fold(product, part, word)
    return product


def reduce(products: Iterable[Product], tokens: Tokens, mode: str) -> list[Product]:
    if mode.startswith("clusters"):
        products = [unigram for p in products for unigram in with_clusters(p, tokens)]
    if mode.endswith("one_hot"):
        products = [one_hot(product, tokens) for product in products]
    return list(products)
