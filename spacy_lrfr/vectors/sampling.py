"""Random draws inside the kernel: a seeded generator and constant-time noise."""

import numpy as np

from .jit import inlined

_NOISE_POWER = 0.75
_TWO_TO_32 = 1 << 32


@inlined
def random_bits(state: np.ndarray) -> np.uint64:
    """64 bits from SplitMix64, whose state is the array's first cell."""
    state[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = state[0]
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@inlined
def below(bits: np.uint64, limit: int) -> np.int64:
    """A uniform integer in [0, limit), from the upper 32 bits."""
    return np.int64(((bits >> np.uint64(32)) * np.uint64(limit)) >> np.uint64(32))


def noise_table(counts: np.ndarray) -> np.ndarray:
    """Walker's alias table for drawing rows in proportion to count ** 0.75.

    A slot is (threshold, row, alias). At 12 bytes a row it stays in the cache, unlike word2vec's
    table of 100 million cells.
    """
    rows = np.flatnonzero(counts)
    weights = counts[rows] ** _NOISE_POWER
    shares = (weights * len(rows) / weights.sum()).tolist() if len(rows) else []
    aliases = np.arange(len(rows))
    small = [slot for slot, share in enumerate(shares) if share < 1]
    large = [slot for slot, share in enumerate(shares) if share >= 1]
    while small and large:
        slot = small.pop()
        aliases[slot] = donor = large[-1]
        shares[donor] -= 1 - shares[slot]
        if shares[donor] < 1:
            small.append(large.pop())
    thresholds = np.minimum(np.array(shares) * _TWO_TO_32, _TWO_TO_32 - 1)
    return np.column_stack([thresholds, rows, rows[aliases]]).astype(np.uint32)


@inlined
def draw(table: np.ndarray, state: np.ndarray) -> int:
    bits = random_bits(state)
    slot = below(bits, len(table))
    # An index rather than a branch, which would be mispredicted half of the time.
    return table[slot, 1 + (np.uint32(bits) >= table[slot, 0])]
