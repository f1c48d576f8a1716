"""The compiled twin of a step of the BiLSTM. See `features/compiled.py`."""

import numpy as np

from ..features.arrays import Array
from ..features.loops import INTEGER, inlined, loop, writes

_HALF, _LIMIT = np.float32(0.5), np.float32(9)
# tanh(x) is x P(x²) / Q(x²), to within 5e-7. Unlike the library's, this is vectorised.
_P = tuple(map(np.float32, (0.99999994, 0.1338477, 0.0035002711, 2.069505e-05, 1.3489846e-08)))
_Q = tuple(map(np.float32, (1.0, 0.46718073, 0.025894197, 0.0003293683, 7.8285206e-07)))


@inlined
def _tanh(x: np.float32) -> np.float32:
    x = min(max(x, -_LIMIT), _LIMIT)
    square = x * x
    above = (((_P[4] * square + _P[3]) * square + _P[2]) * square + _P[1]) * square + _P[0]
    below = (((_Q[4] * square + _Q[3]) * square + _Q[2]) * square + _Q[1]) * square + _Q[0]
    return x * above / below


@loop(
    writes("float32", 4),
    writes("float32", 3),
    writes("int64", 2),
    INTEGER,
    *[writes("float32", 3)] * 2,
)
def advance(
    step: Array, gates: Array, rows: Array, first: int, cells: Array, states: Array
) -> None:
    _, directions, count, width = step.shape
    for way in range(directions):
        for number in range(count):
            for gate in range(4):
                sums, inputs = step[gate, way, number], gates[gate, rows[way, first + number]]
                for n in range(width):
                    sums[n] = _tanh(sums[n] + inputs[n])
            into, forget = step[0, way, number], step[1, way, number]
            out, new = step[2, way, number], step[3, way, number]
            cell, state = cells[way, number], states[way, first + number]
            for n in range(width):
                cell[n] = _HALF * (forget[n] * cell[n] + cell[n] + into[n] * new[n] + new[n])
            for n in range(width):
                state[n] = (_HALF * out[n] + _HALF) * _tanh(cell[n])
