"""One task with its templates, weights and calibration: it predicts, and says why."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import torch
from spacy.tokens import Doc
from thinc.api import Model

from ..errors import LrfrError
from ..features.arrays import Array
from ..features.expansion import Feature, contributions, expand
from ..features.products import Product
from ..features.tokens import Tokens
from ..records.explanations import Explanation
from ..tensors.inputs import Batch
from ..tensors.model import Shape
from .architectures import shim_of
from .calibration import Calibration, softmax
from .frozen.scorer import Freezer, FrozenScorer
from .index import FeatureIndex
from .reading import Reader
from .task import MentionScores, Prediction, Task
from .templates import Templates
from .word_inputs import WordInputs

_ADDED_RANK = 48


def _names_any(part: Any, labels: Collection[str]) -> bool:
    """A part is a label, a label with its direction, or several of those."""
    if isinstance(part, tuple):
        return any(_names_any(each, labels) for each in part)
    return part in labels


class TaskModel:
    """Scores one task's candidates, and explains the scores.

    Args:
        task: Proposes the candidates.
        reader: Reads the Docs. Several models may share one.
        network: The tensors, from `spacy_lrfr.TensorSum.v1`.
        templates: Make the features.
        traits: What a word brings besides its vector.
        min_count: How often a property must occur to get weights.
        margin: How far the right choice must win in training.

    Attributes:
        given: The calibration for instances whose mentions the caller supplied.
        found: That for mentions which the pipeline found, if it was fitted.
        is_settled: Whether its calibration and its weights stay, but for those that `extend` adds.
        is_supplied: For a model with a recogniser, whether a Doc's mentions are none of its work.
    """

    def __init__(
        self,
        task: Task,
        reader: Reader,
        network: Model,
        templates: Templates,
        *,
        traits: Sequence[str],
        min_count: int,
        margin: float,
    ) -> None:
        self.task = task
        self.reader = reader
        self.network = network
        self.templates = templates
        self.min_count = min_count
        self.margin = margin
        reads_vectors = network.attrs.get("reads_vectors", True)
        self.index = FeatureIndex(reader.inputs if reads_vectors else WordInputs(), traits)
        self._frozen = Freezer(FrozenScorer.of)
        self.is_settled = False
        self.is_supplied: Callable[[Doc], bool] | None = None
        self.uncalibrate()

    def reset(self) -> None:
        """Go back to being untrained."""
        self.task.inventory = self.task.inventory_type()
        self.templates.seen = {}
        self.index.clear()
        shim_of(self.network).from_bytes(b"")

    def uncalibrate(self) -> None:
        if self.is_settled:
            return
        # The margin tilts the scores against "none"; on held-out data, by about a quarter of it.
        offset, threshold = self.task.has_none * self.margin / 4, self.task.default_threshold
        self.given = Calibration(offset=offset, threshold=threshold or 0.0)
        self.found: Calibration | None = None

    @property
    def found_or_guessed(self) -> Calibration:
        return self.found or replace(self.given, mention_weight=1.0)

    @property
    def is_trained(self) -> bool:
        return shim_of(self.network).module is not None

    def require_trained(self) -> None:
        if not self.is_trained:
            name = self.task.component
            raise LrfrError(
                f"'{name}' has not been trained. Either train it, with `lrfr train TASK "
                "DATA --output DIR` or in Python with `spacy_lrfr.train`, or its "
                "own `initialize` and `update`; or source a trained one, such as `make demo` "
                f"leaves in project/work/pipeline: nlp.add_pipe('{name}', source=spacy.load(DIR))."
            )

    def choice_parts(self) -> list[list[int]] | None:
        """Each choice as the numbers of its label parts. A new label renumbers none of them."""
        if (choices := self.task.label_parts()) is None:
            return None
        numbers: dict[Any, int] = {}
        return [[numbers.setdefault(part, len(numbers)) for part in parts] for parts in choices]

    def extend(self, labels: Collection[str]) -> None:
        """Give these labels weights of their own, which are all that training will change."""
        shim, choices = shim_of(self.network), self.task.label_parts() or []
        old = shim.module
        self.resize(_ADDED_RANK)
        parts = dict.fromkeys(part for choice in choices for part in choice)
        numbers = [number for number, part in enumerate(parts) if _names_any(part, labels)]
        shim.open_cells = shim.module.open_for(numbers, old)

    def unsettle(self) -> None:
        self.is_settled, shim_of(self.network).open_cells = False, {}

    def resize(self, added_rank: int = 0) -> None:
        """Give the network a weight for every label and feature that is known by now."""
        if self.is_trained:
            added_rank += shim_of(self.network).module.shape.added_rank
        index, encoder = self.index, self.reader.encoder
        properties = {parts: len(table) for parts, table in index.properties.items()}
        fixed, learnt = index.inputs.width, 0
        if encoder is not None:
            learnt = encoder.learnt_width
            if index.inputs is self.reader.inputs:
                fixed += encoder.width - learnt
        sizes = fixed, len(index.traits), len(index.words), learnt, added_rank
        self.network.initialize(Y=Shape(self.choice_parts(), properties, *sizes))

    # Features

    def chunks(self, candidates: Any) -> Iterator[tuple[slice, Any]]:
        count = len(candidates)
        pieces = -(-count // self.task.chunk_size)
        for piece in range(pieces):
            instances = slice(piece * count // pieces, (piece + 1) * count // pieces)
            yield instances, candidates if pieces == 1 else candidates[instances]

    def products(self, candidates: Any) -> list[Product]:
        return self.templates.products(candidates, self.task.rows(candidates), self._note_unseen)

    def _note_unseen(self, template: str, product: str) -> None:
        if template in self.templates.seen:
            self.task.warn_once(
                f"The template '{template}' of '{self.task.component}' gives features named "
                f"'{product}', which it did not in training, so they have no weights. If its "
                "function has changed, train again."
            )

    def features(self, candidates: Any) -> Batch:
        rows = self.task.rows(candidates)
        return self.index.encode(self.products(candidates), rows, candidates.tokens)

    # Prediction

    def predict(self, docs: Sequence[Doc], *, every_doc: bool = False) -> Prediction | None:
        """None where there is no candidate. `every_doc` includes those that the task skips."""
        return self.decide(self.propose(docs, every_doc=every_doc))

    def propose(self, docs: Sequence[Doc], *, every_doc: bool = False) -> Any:
        """The candidates of `predict`, or None where no Doc is to be read."""
        self.require_trained()
        is_wanted = [len(doc) > 0 and (every_doc or not self.task.skips(doc)) for doc in docs]
        if not any(is_wanted):
            return None
        tokens = self.reader.read(docs, self.is_supplied)
        candidates = self.task.propose(tokens)
        if not all(is_wanted):
            candidates = candidates[np.array(is_wanted)[tokens.doc[self.task.anchors(candidates)]]]
        return candidates

    def decide(self, candidates: Any) -> Prediction | None:
        """The calibrated scores of these candidates; None if there are none."""
        task = self.task
        if not candidates:
            return None
        raw, mentions = self.scores(candidates), task.mention_scores(candidates)
        scores, thresholds = self._calibrated(raw, mentions)
        if (is_certain := task.ruled_out(candidates)) is not None:
            scores[is_certain, 0] = -np.inf
        if task.threshold is not None:
            thresholds[:] = task.threshold
        return Prediction(candidates, scores, softmax(scores), thresholds)

    def scores(self, candidates: Any) -> Array:
        """(instances, choices), before calibration."""
        frozen = None
        # While the weights keep changing, freezing them would cost more than it saves.
        if not self.reader.is_training:
            frozen = self._frozen(shim_of(self.network), self.index)
        rows = [self._scores(chunk, frozen) for _, chunk in self.chunks(candidates)]
        return self.task.to_choices(candidates, np.concatenate(rows))

    def _scores(self, candidates: Any, frozen: FrozenScorer | None) -> Array:
        if frozen is None:
            return self._run(self.features(candidates), candidates.tokens)
        rows = self.task.rows(candidates)
        return frozen(self.products(candidates), rows, candidates.tokens, self.reader.encoder)

    def _run(self, batch: Batch, tokens: Tokens) -> Array:
        if (encoder := self.reader.encoder) is not None:
            encoded = encoder.encode(tokens, batch.places.numpy())
            batch = replace(batch, encoded=torch.from_numpy(encoded))
        return self.network.predict(batch).numpy()

    def _calibrated(self, raw: Array, mentions: MentionScores | None) -> tuple[Array, Array]:
        scores, thresholds = self.given.apply(raw), np.full(len(raw), self.given.threshold)
        if mentions is not None and mentions.is_found.any():
            found, rows = self.found_or_guessed, mentions.is_found
            scores[rows] = found.apply(raw[rows], mentions.log_probability[rows])
            thresholds[rows] = found.threshold
        return scores, thresholds

    # Explanation

    def explain(self, prediction: Prediction, instance: int, is_accepted: bool) -> Explanation:
        task, one = self.task, prediction.candidates[instance : instance + 1]
        verdict = task.verdict(prediction, instance, is_accepted)
        signs = np.zeros((1, prediction.scores.shape[1]))
        if verdict.rival is not None:
            signs[0, [verdict.choice, verdict.rival]] = 1, -1
        calibration, doubt = self.given, 0.0
        if (mentions := task.mention_scores(one)) is not None and mentions.is_found[0]:
            calibration, doubt = self.found_or_guessed, -mentions.log_probability[0]
        features, singles = expand(self.products(one), one.tokens)
        cells = self._run(self.index.encode(singles, len(features), one.tokens), one.tokens)
        owners = [feature.candidate for feature in features]
        values = (cells * task.to_rows(one, signs)[owners]).sum(1) / calibration.temperature
        features = [
            f._replace(template=task.row_name(one, f.candidate) + f.template) for f in features
        ]
        features += [Feature(0, "calibration", (), ""), Feature(0, "doubt of the mentions", (), "")]
        of_none = np.array([calibration.offset, calibration.mention_weight * doubt])
        found = contributions(features, np.append(values, signs[0, 0] * of_none))
        scores = prediction.scores[instance]
        score = 0.0 if verdict.rival is None else scores[verdict.choice] - scores[verdict.rival]
        return Explanation(
            spans=verdict.spans,
            choice=verdict.choice_name,
            rival=verdict.rival_name,
            accepted=is_accepted,
            probability=verdict.probability,
            # A choice that is ruled out has no score, but its features still have their sum.
            score=float(score) if np.isfinite(score) else sum(part.value for part in found),
            contributions=found,
            note=verdict.note,
            threshold=verdict.threshold,
        )
