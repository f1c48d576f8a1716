"""Lets each member of a list, and each apposition, stand where the first member does.

In "Acme bought Bolt and Cork", the pair (Acme, Cork) gets the path and the gap of (Acme, Bolt).
"""

import numpy as np

from ...features.arrays import Array
from .candidates import Mentions, Pairs

_LONGEST_CHAIN = 32  # arcs from a member up to the first
# What may stand between two members where there is no parse to go by.
_SEPARATORS = [",", "、", "&", "and", "or", "und", "et", "y", "e", "en", "och", "og", "и", "和"]


def _parsed_leaders(pairs: Pairs) -> Array:
    mentions, tokens, grammar = pairs.mentions, pairs.tokens, pairs.grammar
    is_member = tokens.among(tokens.dep, [*grammar.conjuncts, *grammar.appositions])
    above = np.where(is_member & (tokens.head < tokens.index), tokens.head, -1)
    leaders, at = np.arange(len(mentions)), above[mentions.heads]
    for _ in range(_LONGEST_CHAIN):
        if at.max(initial=-1) < 0:
            break
        found = mentions.covering[at]
        is_like = (found >= 0) & (mentions.kinds[found] == mentions.kinds)
        is_like &= (mentions.heads[found] == at) & (mentions.ends[found] <= mentions.starts)
        leaders, at = np.where(is_like, found, leaders), above[at]
    return leaders


def _written_leaders(mentions: Mentions, among: Array | bool = True) -> Array:
    """By the separators alone. `among` says which mentions, from the second on, may follow."""
    tokens, ends, starts = mentions.tokens, mentions.ends[:-1], mentions.starts[1:]
    separates = tokens.among(tokens.lower, _SEPARATORS)
    follows = (starts > ends) & (starts - ends <= 2) & separates[ends] & separates[starts - 1]
    follows &= mentions.kinds[1:] == mentions.kinds[:-1]
    follows &= tokens.sentence[starts] == tokens.sentence[ends - 1]
    follows &= among
    return np.maximum.accumulate(np.arange(len(mentions)) * np.append(False, ~follows))


def _lists(pairs: Pairs) -> tuple[Array, Array] | None:
    """For each mention, the first member of its list, and the last that follows with no other
    mention between. None if the batch has no list."""
    mentions, numbers = pairs.mentions, np.arange(len(pairs.mentions))
    leaders = _parsed_leaders(pairs)
    if not pairs.tokens.dep[mentions.heads].all():
        is_unparsed = pairs.tokens.dep[mentions.starts[1:]] == 0
        leaders = np.minimum(leaders, _written_leaders(mentions, is_unparsed))
    if (leaders == numbers).all():
        return None
    runs = np.append(0, (leaders[1:] != leaders[:-1]).cumsum())
    return leaders, runs.searchsorted(runs, side="right") - 1


def places_in_lists(pairs: Pairs) -> list[tuple[Array, Array]]:
    """For either side, each mention's number in its list as it is written, and that list's size."""
    leaders = pairs.mentions.once("written lists", lambda: _written_leaders(pairs.mentions))
    sizes = np.bincount(leaders)[leaders]
    return [(side - leaders[side], sizes[side]) for side in (pairs.first, pairs.second)]


def as_first_members(pairs: Pairs) -> Pairs:
    """The same pairs, with their lists' heads and edges. Two members of one list keep theirs."""
    mentions, first, second = pairs.mentions, pairs.first, pairs.second
    if (lists := mentions.once("lists", lambda: _lists(pairs))) is None:
        return pairs
    leaders, lasts = lists
    depths, paths = pairs.tokens.depth[mentions.heads], pairs.paths
    climb = depths - depths[leaders]
    is_outside = (leaders[second] > first) & (lasts[first] < second)
    # The path must pass the first member: "Bolt" has nothing to do with "Ann and Bo of Bolt".
    lead1 = np.where(is_outside & (climb[first] <= paths.ups), leaders[first], first)
    lead2 = np.where(is_outside & (climb[second] <= paths.downs), leaders[second], second)
    last1, last2 = (np.where(is_outside, lasts[side], side) for side in (first, second))
    listed = Pairs(mentions, last1, lead2, pairs.grammar)
    listed.heads = mentions.heads[lead1], mentions.heads[lead2]
    listed.starts = mentions.starts[lead1], mentions.starts[lead2]
    listed.ends = mentions.ends[last1], mentions.ends[last2]
    listed.own_starts = pairs.starts
    return listed
