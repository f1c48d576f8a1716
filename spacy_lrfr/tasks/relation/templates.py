"""The relation templates: ours, and last those of Table 2 in "Embedding Lexical Features via
Low-Rank Tensors".
"""

from collections.abc import Iterator

import numpy as np
from spacy.symbols import ADP, CCONJ, PUNCT, VERB

from ...features.arrays import Array, offsets_of
from ...features.keys import salt, sequence_keys
from ...features.paths import SIDES
from ...features.products import Product, Property, Words, bucket
from .candidates import Pairs
from .hedges import Hedges
from .lists import as_first_members, places_in_lists

_SHORT_GAP = 4
_FIRST_IS = ["", "first opens one", "first closes one", "first is inside one"]
_MEMBERS = _FIRST_IS + [f"{first}, second is a later member".lstrip(", ") for first in _FIRST_IS]


def fast(pairs: Pairs) -> Iterator[Product]:
    return _words_and_structure(pairs, pairs)


def fast_with_lists(hedges: Hedges, pairs: Pairs) -> Iterator[Product]:
    listed = as_first_members(pairs)
    yield from hedges(listed, _words_and_structure(pairs, listed))
    yield _members(pairs, listed)


def tuned(hedges: Hedges, pairs: Pairs, *, reads_parse: bool) -> Iterator[Product]:
    """For a fine-tuned encoder, whose vectors say much of what `fast` has to spell out."""
    listed = as_first_members(pairs)
    evidence = [*_encoded_words(pairs, listed), _other_mentions(listed)]
    if reads_parse:
        evidence += [*_path_words(listed), *_structure(listed)]
    yield from hedges(listed, evidence)
    yield _members(pairs, listed)
    yield _parallel_lists(pairs, listed)


def _encoded_words(pairs: Pairs, placed: Pairs) -> Iterator[Product]:
    tokens, types = pairs.tokens, pairs.both_types
    first, second = (Words.between(pairs.starts[n], pairs.ends[n]).damped(1) for n in (0, 1))
    between, gap = placed.between.damped(), bucket("{} words between", placed.between.sizes)
    facts = [pairs.always, types, gap]
    yield Product("first mention", facts, [first])
    yield Product("second mention", facts, [second])
    yield Product("between", facts, [between])
    yield Product("after first", facts, [Words.at(tokens.beside(placed.ends[0] - 1, 1))])
    yield Product("before second", facts, [Words.at(tokens.beside(placed.starts[1], -1))])
    yield Product("both mentions", facts, [first, second])
    yield Product("first mention and between", facts, [first, between])
    yield Product("between and second mention", facts, [between, second])
    others = bucket("{} mentions between", placed.second - placed.first - 1)
    yield Product("order", [types, gap, gap & types, others, others & types])


def _parallel_lists(pairs: Pairs, listed: Pairs) -> Product:
    """A word after two lists, such as "respectively", may pair their members off."""
    (first, first_size), (second, second_size) = places_in_lists(pairs)
    rows = ((first_size > 1) & (first_size == second_size)).nonzero()[0]
    ends = listed.ends[1][rows]
    after = Words.between(ends, np.minimum(ends + 2, pairs.tokens.sentence_end(ends - 1)))
    alike = Property.of("same place in their lists:", (first == second)[rows])
    return Product("after two lists", [alike], [after], owners=rows)


def _words_and_structure(pairs: Pairs, placed: Pairs) -> Iterator[Product]:
    """The mentions' own words come from `pairs`, and their place in the sentence from `placed`."""
    yield from _mention_words(pairs, placed)
    yield from _surrounding_words(placed)
    yield from _path_words(placed)
    yield from _word_pairs(pairs, placed)
    yield from _structure(placed)
    yield _exact_words(pairs, placed)
    yield _other_mentions(placed)


def _members(pairs: Pairs, listed: Pairs) -> Product:
    """What lets the model doubt a list: the parser's are often wrong."""
    tokens = pairs.tokens
    moved = (listed.first != pairs.first) + 2 * (listed.heads[0] != pairs.heads[0])
    moved += 4 * (listed.second != pairs.second)
    rows = moved.nonzero()[0]
    which = Property.of("{}", moved[rows], _MEMBERS)
    before = tokens.property("after '{}'", tokens.lower, pairs.starts[1][rows] - 1)
    skipped = bucket("{} words on", (pairs.between.sizes - listed.between.sizes)[rows])
    facts = [which, which & pairs.both_types.take(rows), which & before, which & skipped]
    return Product("list", facts, owners=rows)


def _mention_words(pairs: Pairs, placed: Pairs) -> Iterator[Product]:
    tokens = pairs.tokens
    for side, name in enumerate(("first", "second")):
        head, above = pairs.heads[side], tokens.head[placed.heads[side]]
        role = tokens.property("role", tokens.dep, placed.heads[side])
        yield Product(f"{name} head", [pairs.always, pairs.both_types, role], [Words.at(head)])
        words = Words.between(pairs.starts[side], pairs.ends[side]).damped()
        yield Product(f"in {name} mention", [pairs.always, pairs.types[side]], [words])
        yield Product(f"above {name} head", [pairs.always, role], [Words.at(above)])


def _surrounding_words(pairs: Pairs) -> Iterator[Product]:
    tokens, (start1, start2), (end1, end2) = pairs.tokens, pairs.starts, pairs.ends
    typed = [pairs.always, pairs.both_types]
    gap = bucket("{} words between", pairs.between.sizes)
    yield Product("between", [*typed, gap], [pairs.between.damped()])
    yield Product("before first", typed, [Words.at(tokens.beside(start1, -1))])
    yield Product("after first", [*typed, gap], [Words.at(tokens.beside(end1 - 1, 1))])
    yield Product("before second", [*typed, gap], [Words.at(tokens.beside(start2, -1))])
    yield Product("after second", typed, [Words.at(tokens.beside(end2 - 1, 1))])
    left = Words.between(np.maximum(start1 - 5, tokens.sentence_start(start1)), start1)
    right = Words.between(end2, np.minimum(end2 + 5, tokens.sentence_end(end2 - 1)))
    yield Product("to the left", [pairs.always], [left.damped()])
    yield Product("to the right", [pairs.always], [right.damped()])


def _path_words(pairs: Pairs) -> Iterator[Product]:
    paths = pairs.paths
    length = bucket("path of {} arcs", paths.length)
    words = paths.words(paths.inside).damped()
    yield Product("on path", [pairs.always, pairs.both_types, *pairs.types, length], [words])
    owners, places = paths.inside.nonzero()
    side = Property.of("going", paths.sides[places], SIDES)
    arc = Property.of("arc", paths.arcs[owners, places], paths.name) & side
    yield Product("path step", [arc], [Words.at(paths.nodes[owners, places])], owners)
    rows = np.arange(len(pairs))
    left = np.where(paths.ups > 0, paths.arcs[rows, paths.ups % paths.arcs.shape[1] - 1], 0)
    right = np.where(paths.downs > 0, paths.arcs[rows, -paths.downs], 0)
    under = Property.of("left arc", left, paths.name) & Property.of("right arc", right, paths.name)
    yield Product("top of path", [pairs.always, pairs.both_types, under], [Words.at(paths.top)])


def _word_pairs(pairs: Pairs, placed: Pairs) -> Iterator[Product]:
    first, second = map(Words.at, pairs.heads)
    path = placed.paths.words(placed.paths.inside).damped()
    yield Product("both heads", [pairs.always], [first, second])
    yield Product("first head and path", [pairs.always], [first, path])
    yield Product("path and second head", [pairs.always], [path, second])


def _count(marked: Array, starts: Array, ends: Array) -> Array:
    before = offsets_of(marked)
    return np.maximum(before[ends] - before[starts], 0)


def _short_gap(pairs: Pairs) -> Property:
    """The very words between the mentions, where they are few."""
    tokens, sizes = pairs.tokens, pairs.between.sizes
    steps = np.arange(_SHORT_GAP)
    present = (steps < sizes[:, None]) & (sizes <= _SHORT_GAP)[:, None]
    words = tokens.lower[np.where(present, pairs.ends[0][:, None] + steps, -1)]

    def describe(row: int) -> str:
        if sizes[row] > _SHORT_GAP:
            return "a long gap"
        return f"gap '{' '.join(tokens.strings[w] for w in words[row, present[row]].tolist())}'"

    keys = sequence_keys(words, present) + (sizes > _SHORT_GAP)
    return Property(keys * salt("gap"), describe)


def _structure(pairs: Pairs) -> Iterator[Product]:
    tokens, mentions, paths = pairs.tokens, pairs.mentions, pairs.paths
    (h1, h2), end1, start2 = pairs.heads, pairs.ends[0], pairs.starts[1]
    covering = mentions.covering[paths.nodes]
    crossed = (covering >= 0) & (covering != pairs.first[:, None])
    crossed &= (covering != pairs.second[:, None]) & paths.inside
    # A conjunct or an apposition plays the part of the word that it hangs on.
    side_arcs = [*pairs.grammar.conjuncts, *pairs.grammar.appositions]
    main = paths.has_arc & ~tokens.among(paths.arcs, side_arcs)
    function_words = paths.inside & (tokens.pos[paths.nodes] == ADP)
    facts = [
        pairs.always,
        bucket("{} words between", np.maximum(start2 - end1, -1)),
        bucket("{} mentions between", pairs.second - pairs.first - 1),
        bucket("path of {} arcs", paths.length),
        Property.of("{} arcs up", paths.ups) & Property.of("{} arcs down", paths.downs),
        bucket("{} mentions on path", crossed.sum(1)),
        paths.sequence("path", paths.arcs, paths.has_arc),
        paths.sequence("main path", paths.arcs, main),
        paths.sequence("path prepositions", tokens.lower[paths.nodes], function_words),
        _short_gap(pairs),
        tokens.property("first role", tokens.dep, h1)
        & tokens.property("second role", tokens.dep, h2),
        Property.of("same head word:", tokens.lower[h1] == tokens.lower[h2]),
        Property.of("{} sentences apart", tokens.sentence[start2] - tokens.sentence[end1 - 1]),
    ]
    for name, pos in (("verbs", VERB), ("conjunctions", CCONJ), ("punctuation marks", PUNCT)):
        facts.append(bucket(f"{{}} {name} between", _count(tokens.pos == pos, end1, start2)))
    yield Product("pair", [*facts, *(fact & pairs.both_types for fact in facts), *pairs.types])
    through = paths.sequence("through", tokens.lower[paths.nodes], paths.inside)
    yield Product("path words", [through])
    owners, places = paths.has_arc.nonzero()
    arc = Property.of("arc", paths.arcs[owners, places], paths.name)
    arc &= Property.of("going", paths.sides[places], SIDES)
    yield Product("path arc", [arc, arc & pairs.both_types.take(owners)], owners=owners)


def _exact_words(pairs: Pairs, placed: Pairs) -> Product:
    """Vectors blur what matters about a frequent name, a comma or a bracket."""
    tokens, (h1, h2), types = pairs.tokens, pairs.heads, pairs.both_types

    def word(name: str, at: Array) -> Property:
        return tokens.property(f"{name} '{{}}'", tokens.lower, at)

    before1, before2 = (tokens.beside(start, -1) for start in placed.starts)
    after1, after2 = (tokens.beside(end - 1, 1) for end in placed.ends)
    shapes = tokens.property("first shaped", tokens.shape, h1)
    shapes &= tokens.property("second shaped", tokens.shape, h2)
    facts = [
        word("first head", h1),
        word("second head", h2),
        shapes & types,
        word("after first", after1) & word("before second", before2),
        word("before first", before1) & types,
        word("after second", after2) & types,
    ]
    return Product("exact words", facts)


def _other_mentions(pairs: Pairs) -> Product:
    """A relation is less likely where another mention could take either one's place."""
    mentions, first, second = pairs.mentions, pairs.first, pairs.second
    starts, ends = mentions.sentence_bounds

    def like(name: str, low: Array, high: Array, most: int) -> Property:
        counts = (np.minimum(mentions.count_like(m, low, high), most) for m in (first, second))
        one, other = map(Property.of, (f"{name}: {{}} like first", "{} like second"), counts)
        return one & other

    def neighbour(name: str, at: Array, present: Array) -> Property:
        kinds = np.where(present, mentions.kinds.take(at, mode="clip"), 0)
        return Property.of(name, kinds, lambda kind: kind and mentions.kind_name(kind))

    facts = [
        like("between", first + 1, second, 2),
        like("in all", starts[first], ends[second], 3),
        bucket("{} mentions in all", ends[second] - starts[first]),
        neighbour("previous mention", first - 1, first > starts[first]),
        neighbour("next mention", second + 1, second + 1 < ends[second]),
    ]
    return Product("other mentions", [*facts, *(fact & pairs.both_types for fact in facts)])


def paper(pairs: Pairs) -> Iterator[Product]:
    tokens, (h1, h2) = pairs.tokens, pairs.heads
    types = [pairs.always, *pairs.types, pairs.both_types]
    # HeadEmb
    yield Product("first head", types, [Words.at(h1)])
    yield Product("second head", types, [Words.at(h2)])
    # Context
    for name, head in (("first", h1), ("second", h2)):
        yield Product(f"left of {name} head", [pairs.always], [Words.at(tokens.beside(head, -1))])
        yield Product(f"right of {name} head", [pairs.always], [Words.at(tokens.beside(head, 1))])
    # In-between
    yield Product("between", types, [Words.between(h1 + 1, h2)])
    # On-path
    yield Product("on path", types, [pairs.paths.words(pairs.paths.nodes >= 0)])
