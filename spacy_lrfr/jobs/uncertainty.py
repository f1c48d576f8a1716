"""How unsure a pipeline is of each Doc: as unsure as of its closest decision, from 0 to 1."""

from collections.abc import Sequence

import numpy as np
from spacy.tokens import Doc

from ..features.arrays import Array
from ..pipeline.attachment import PPAttacher
from ..pipeline.base import TensorPipe
from ..pipeline.relation import RelationExtractor


def uncertainties(docs: Sequence[Doc], components: Sequence[TensorPipe]) -> list[float]:
    """From every candidate's probabilities, so that a relation which just missed counts too."""
    found = np.zeros(len(docs))
    for component in components:
        if (prediction := component.predict(docs)) is None:
            continue
        candidates, probabilities = prediction
        if isinstance(component, RelationExtractor):
            at, margins = candidates.starts[0], relation_margins(probabilities, component.threshold)
        else:
            at = candidates.prepositions if isinstance(component, PPAttacher) else candidates.starts
            margins = _lead(probabilities)
        np.maximum.at(found, candidates.tokens.doc[at], 1 - margins)
    return found.clip(0, 1).tolist()


def _lead(probabilities: Array) -> Array:
    """Of the best choice over the next."""
    ranked = np.sort(np.pad(probabilities, ((0, 0), (1, 0))), axis=1)
    return ranked[:, -1] - ranked[:, -2]


def relation_margins(probabilities: Array, threshold: float) -> Array:
    """The best label's distance from the threshold; if it is written, at most its lead."""
    best = probabilities[:, 1:].max(1)
    missed = (threshold - best) / max(threshold, 1e-9)
    passed = (best - threshold) / max(1 - threshold, 1e-9)
    return np.where(best < threshold, missed, np.minimum(passed, _lead(probabilities[:, 1:])))
