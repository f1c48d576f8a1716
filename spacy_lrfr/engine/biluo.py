"""The greedy decoding of spaCy's usual NER, for all sentences at once.

spaCy takes the GIL for every move that it tries at every word, which is half of that NER's time.
Tests hold the two equal.
"""

import numpy as np
from spacy.pipeline import EntityRecognizer

from ..features.arrays import Array, offsets_of

_FEATURES = 3  # the word, and the first and the latest word of an entity that is open
_UNSEEN = -1e9  # the score of a move that training never showed


def can_decode(ner: EntityRecognizer) -> bool:
    model = ner.model
    is_usual = model.attrs.get("has_upper") and model.get_ref("lower").get_dim("nF") == _FEATURES
    return bool(is_usual) and model.ops.device_type == "cpu"


def decode(
    ner: EntityRecognizer, vectors: Array, lengths: Array, is_space: Array
) -> tuple[Array, Array]:
    """Each word's number in `ner.labels`, from 1 and with 0 for none, and whether it is the first
    of its entity. `vectors` are the tok2vec's, for sentences of these lengths."""
    lower, upper = ner.model.get_ref("lower"), ner.model.get_ref("upper")
    moves = [ner.moves.get_class_name(n).partition("-") for n in range(ner.moves.n_moves)]
    numbers = {label: number for number, label in enumerate(ner.labels, 1)}
    labels = np.array([numbers.get(label, 0) for *_, label in moves])
    begins, goes_on, ends, is_unit = (
        np.array([kind == letter for kind, *_ in moves]) & (labels > 0) for letter in "BILU"
    )
    is_outside = np.array([kind == "O" for kind, *_ in moves])
    # By the open entity's label, whether the word is its sentence's last, and whether it is space.
    is_open = np.arange(len(numbers) + 1)[:, None, None, None]
    is_last, is_blank = np.array([False, True])[:, None, None], np.array([False, True])[:, None]
    is_valid = np.where(
        is_open,
        (labels == is_open) & (ends | goes_on & ~is_last),
        is_outside | ~is_blank & (is_unit | begins & ~is_last),
    )
    penalties = np.where(is_valid, 0, -np.inf).astype(np.float32)
    penalties[..., sorted(ner.model.attrs["unseen_classes"])] += _UNSEEN

    parts, bias = lower.predict(vectors), lower.get_param("b")  # the first row is for no word
    starts, chosen = offsets_of(lengths)[:-1], np.zeros(len(vectors), dtype=np.int64)
    opened, first = np.zeros((2, len(lengths)), dtype=np.int64)
    for step in range(lengths.max()):
        running = (lengths > step).nonzero()[0]
        words, label = starts[running] + step, opened[running]
        inside = label > 0
        sums = parts[words + 1, 0] + parts[first[running] * inside, 1] + parts[words * inside, 2]
        scores = upper.predict(np.maximum.reduce(np.moveaxis(sums + bias, 2, 0).copy()))
        place = label, 1 * (lengths[running] == step + 1), 1 * is_space[words]
        chosen[words] = move = (scores[:, : len(moves)] + penalties[place]).argmax(1)
        opened[running] = labels[move] * (begins | goes_on)[move]
        first[running] = np.where(begins[move], words + 1, first[running])
    return labels[chosen], (begins | is_unit)[chosen]
