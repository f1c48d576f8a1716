"""The log-loss (section 3), and calibration. A choice that is ruled out has the score -inf."""

import numpy as np

from ..features.arrays import Array

_TEMPERATURES = np.geomspace(0.25, 8, 81)
_PRIOR = 5.0  # holds the temperature near 1 when there are few examples


def log_softmax(scores: Array) -> Array:
    shifted = scores - scores.max(1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(1, keepdims=True))


def softmax(scores: Array) -> Array:
    weights = np.exp(scores - scores.max(1, keepdims=True))
    return weights / weights.sum(1, keepdims=True)


def log_loss(scores: Array, answers: Array) -> tuple[float, Array]:
    """The summed loss, and its gradient with respect to the scores."""
    logs, right = log_softmax(scores), (np.arange(len(answers)), answers)
    gradient = np.exp(logs)
    gradient[right] -= 1
    return float(-logs[right].sum()), gradient


def best_temperature(batches: list[tuple[Array, Array]]) -> float:
    """What to divide the scores by for the lowest log-loss on these (scores, answers)."""

    def loss(temperature: float) -> float:
        total = sum(log_loss(scores / temperature, answers)[0] for scores, answers in batches)
        return total + _PRIOR * np.log(temperature) ** 2

    return round(float(min(_TEMPERATURES.tolist(), key=loss)), 4)
