"""The compiled twins of this package's functions. See `features/compiled.py`.

Every table's rows are a whole number of `LANES` wide.
"""

from collections.abc import Sequence

import numpy as np

from ...features.arrays import Array
from ...features.keys import KeyTable, salt
from ...features.loops import (
    INTEGER,
    INTEGERS,
    MATRIX,
    TABLE,
    inlined,
    loop,
    number_of,
    reads,
    writes,
)
from ...features.products import Product, SingleWords
from ...vectors.jit import LANES, load, multiply_add, spread, store
from . import products as plain
from .products import Factors

# How a bag of words is packed. Any other value is the length of a list of tokens.
_SINGLE, _RUN = -1, -2
_ZERO, _ONE = np.float32(0), np.float32(1)


@inlined
def _add(target: Array, row: int, source: Array, source_row: int, first_column: int) -> None:
    for column in range(0, target.shape[1], LANES):
        addend = load(source, source_row, first_column + column)
        store(target, row, column, multiply_add(addend, spread(_ONE), load(target, row, column)))


@inlined
def _add_product(
    sums: Array,
    owner: int,
    properties: Array,
    words: Array,
    first_column: int,
    read: Array,
    ends: Array,
    weight: np.float32,
) -> None:
    """One row of a product, a few lanes at a time, so that it stays in registers."""
    rank, zeros, ones = sums.shape[1], spread(_ZERO), spread(_ONE)
    for column in range(0, rank, LANES):
        product = zeros
        for fact in range(ends[0]):
            product = multiply_add(load(properties, read[fact], column), ones, product)
        for part in range(len(ends) - 1):
            bag, lane = zeros, first_column + part * rank + column
            for word in range(ends[part], ends[part + 1]):
                bag = multiply_add(load(words, read[word], lane), ones, bag)
            product = multiply_add(product, bag, zeros)
        store(sums, owner, column, multiply_add(product, spread(weight), load(sums, owner, column)))


def add_rows(sums: Array, table: KeyTable, keys: Array, rows: Array) -> None:
    _add_rows(sums, table.arrays, keys, rows)


@loop(MATRIX, TABLE, reads("uint64", 2), MATRIX)
def _add_rows(sums: Array, table: tuple, keys: Array, rows: Array) -> None:
    for row in range(len(sums)):
        for member in range(len(keys)):
            number = number_of(table, keys[member, row])
            if number >= 0:
                _add(sums, row, rows, number, 0)


def sum_products(
    products: Sequence[Product], size: int, factors: Factors, words: Array, places: Array
) -> Array:
    """All the products' arrays go end to end, since each argument of a loop has its cost."""
    arrays, shapes, powers = [], list[int](), []
    for product in products:
        arrays.append(salt(product.name)[None])
        arrays += [fact.keys for fact in product.properties]
        shapes += len(arrays[-1]), len(product.properties), product.owners is not None
        if product.owners is not None:
            arrays.append(product.owners)
        for bags in product.words:
            if bags.own_weights is not None:
                return plain.sum_products.__wrapped__(products, size, factors, words, places)  # type: ignore[attr-defined]
            powers.append(bags.power)
            if type(bags) is SingleWords:
                arrays.append(bags.starts)
                shapes.append(_SINGLE)
            elif bags.starts is not None:
                arrays += bags.sizes, bags.starts
                shapes.append(_RUN)
            else:
                arrays += bags.sizes, bags.tokens
                shapes.append(len(bags.tokens))
    rank, count = factors.properties.shape[1], len(products)
    packed = np.concatenate(arrays, dtype=np.int64, casting="unsafe")
    sums = np.zeros((size, rank), np.float32)
    _sum_products(
        sums,
        packed,
        np.array(shapes, np.int64).reshape(count, -1),
        np.array(powers, np.float32),
        factors.keys.arrays,
        factors.properties,
        words,
        factors.first_column,
        places,
        np.empty(len(packed) + factors.parts * len(places), np.int64),
        np.empty(factors.parts + 1, np.int64),
        np.empty((factors.parts, 2), np.int64),
    )
    return sums


@loop(
    *(MATRIX, writes("int64"), writes("int64", 2), writes("float32"), TABLE, MATRIX, MATRIX),
    *(INTEGER, INTEGERS, writes("int64"), writes("int64"), writes("int64", 2)),
)
def _sum_products(
    sums: Array,
    packed: Array,
    shapes: Array,
    powers: Array,
    table: tuple,
    properties: Array,
    words: Array,
    first_column: int,
    places: Array,
    read: Array,
    ends: Array,
    cursors: Array,
) -> None:
    """shapes: for each product, its rows, its properties, whether it has owners, and its bags.
    read: room for the numbers of the table rows that one row of a product reads.
    ends: room for where those of the properties end, and those of each lexical part.
    cursors: for each lexical part, where its arrays start, and its next listed token.
    """
    parts, end = len(cursors), 0
    for product in range(len(shapes)):
        rows, facts, has_owners = shapes[product, 0], shapes[product, 1], shapes[product, 2]
        keys, owners = end + 1, end + 1 + rows * facts
        end = owners + rows * has_owners
        for part in range(parts):
            kind = shapes[product, 3 + part]
            cursors[part, 0], cursors[part, 1] = end, end + rows
            end += rows + (rows if kind == _RUN else max(kind, 0))
        if end > len(packed):
            raise IndexError("A product's arrays differ in length.")
        for row in range(rows):
            owner = packed[owners + row] if has_owners else row
            if not 0 <= owner < len(sums):
                raise IndexError("A product names a candidate that does not exist.")
            known = 0
            for fact in range(facts):
                key = np.uint64(packed[keys + fact * rows + row] + packed[keys - 1])
                read[known] = number_of(table, key)
                known += read[known] >= 0
            ends[0] = filled = known
            weight, is_zero = _ONE, known == 0
            for part in range(parts):
                kind, at = shapes[product, 3 + part], cursors[part, 0] + row
                first, count = (at, 1) if kind == _SINGLE else (cursors[part, 1], packed[at])
                if kind == _RUN:
                    first = packed[at + rows]
                elif kind != _SINGLE:
                    cursors[part, 1] += count
                    if count < 0 or first + count > end:
                        raise IndexError("A bag has more words than are listed.")
                before = filled
                for member in range(first, first + count):
                    token = member if kind == _RUN else packed[member]
                    if token >= len(places):
                        raise IndexError("A bag names a token that does not exist.")
                    if token >= 0 and places[token] >= 0:
                        read[filled] = places[token]
                        filled += 1
                ends[part + 1] = filled
                is_zero |= filled == before
                power, size = powers[product * parts + part], np.float32(count)
                if power and count > 1:
                    weight /= np.sqrt(size) if power == 0.5 else size**power
            if not is_zero:
                _add_product(sums, owner, properties, words, first_column, read, ends, weight)
