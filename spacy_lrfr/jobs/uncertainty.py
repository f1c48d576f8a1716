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
            at = candidates.starts[0]
            margins = relation_margins(probabilities, component.cfg["choices"], component.threshold)
        else:
            at = candidates.prepositions if isinstance(component, PPAttacher) else candidates.starts
            margins = _lead(probabilities)
        np.maximum.at(found, candidates.tokens.doc[at], 1 - margins)
    return found.clip(0, 1).tolist()


def _lead(probabilities: Array) -> Array:
    """Of the best choice over the next."""
    ranked = np.sort(np.pad(probabilities, ((0, 0), (1, 0))), axis=1)
    return ranked[:, -1] - ranked[:, -2]


def relation_margins(probabilities: Array, choices: Sequence[Sequence], threshold: float) -> Array:
    """How far the best choice's labels are from the threshold; if one is written, at most the
    choice's lead. As in a record, a label's probability is that of all the choices that hold it."""
    labels = sorted({tuple(label) for choice in choices for label in choice})
    holds = np.array([[label in map(tuple, choice) for label in labels] for choice in choices])
    considered = holds[probabilities[:, 1:].argmax(1) + 1]
    excess = probabilities @ holds - threshold
    distances = np.maximum(-excess / max(threshold, 1e-9), excess / max(1 - threshold, 1e-9))
    nearest = np.where(considered, distances, 1).min(1)
    is_written = (considered & (excess >= 0)).any(1)
    return np.where(is_written, np.minimum(nearest, _lead(probabilities[:, 1:])), nearest)
