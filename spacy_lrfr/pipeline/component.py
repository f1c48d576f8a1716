"""The trainable pipe that all tasks share. It joins a task's model to spaCy's interface."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Adam, Optimizer

from ..engine import learning
from ..engine.encoder import Encoder
from ..engine.reading import Resources
from ..engine.task import Prediction, Task
from ..engine.task_model import TaskModel
from ..errors import LrfrError
from ..features.arrays import Array
from ..records.explanations import Explanation
from ..records.spans import mentions_of
from ..tasks.blocks import adam
from ..tasks.interfaces import Annotations, Pending, TaskSpec
from . import state, storage
from .layout import as_given, plain_copy


class Scores(NamedTuple):
    """What `predict` gives and `set_annotations` takes. A part is None without candidates."""

    own: Prediction | None
    mentions: Prediction | None = None  # a recogniser's, for the Docs that had no mentions


class TensorPipe(TrainablePipe):
    """A component that scores a task's candidates with low-rank tensors.

    The task's settings can be read and set as attributes, and are saved as they then are.

    Args:
        vocab: The pipeline's.
        name: Its name in the pipeline, which also signs its records.
        spec: The task's entry in the catalogue.
        task_model: The task with its weights.
        scorer: The scoring function.
    """

    setting_types: ClassVar[dict[str, Any]] = {}  # of its config, besides those of every task
    recogniser: "TensorPipe | None" = None  # a component inside this one, which finds its mentions

    def __init__(
        self,
        vocab: Vocab,
        name: str,
        spec: TaskSpec,
        task_model: TaskModel,
        scorer: Callable | None,
    ) -> None:
        self.spec = spec
        self.task_model = task_model
        self.vocab = vocab
        self.model = task_model.network
        self.name = name
        self.scorer = scorer
        self.cfg: dict[str, Any] = {}
        self._added_labels: list[str] = []
        self._base: Language | None = None  # set for as long as a data set's run lasts
        self._trainer = self._new_trainer()

    @property
    def task(self) -> Task:
        return self.task_model.task

    @property
    def annotations(self) -> Annotations:
        """How its records are drawn and compared with the gold."""
        return self.spec.annotations.of(self.task)

    @property
    def encoders(self) -> list[Encoder]:
        return list(self.task_model.reader.encoders.values())

    @property
    def _models(self) -> list[TaskModel]:
        return [pipe.task_model for pipe in (self, self.recogniser) if pipe is not None]

    # Settings

    @classmethod
    def expose(cls, setting: str) -> None:
        """Make a task's setting an attribute of its components."""

        def write(component: "TensorPipe", value: Any) -> None:
            component.task.change_setting(setting, value)

        if not hasattr(cls, setting):
            setattr(cls, setting, property(lambda self: self.task.setting(setting), write))

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value)
        if name == "name":  # spaCy renames a component that is sourced under another name
            self.task.component = value
        if name in ("name", "vocab") and self.recogniser is not None:
            setattr(self.recogniser, name, value)

    @property
    def labels(self) -> tuple[str, ...]:
        return self.task.labels

    @property
    def threshold(self) -> float:
        """The least probability at which a record is written. Set None for the calibrated one."""
        if (threshold := self.threshold_for(supplied=False)) is None:
            raise AttributeError(f"'{self.name}' has no threshold.")
        return threshold

    @threshold.setter
    def threshold(self, value: float | None) -> None:
        if self.task.default_threshold is None:
            raise LrfrError(f"'{self.name}' has no threshold.")
        self.task.change_setting("threshold", value)

    def threshold_for(self, *, supplied: bool) -> float | None:
        """The threshold for supplied mentions, or for found ones. None if the task has none."""
        model, task = self.task_model, self.task
        if task.default_threshold is None or task.threshold is not None:
            return task.threshold
        return (model.given if supplied else model.found or model.given).threshold

    @contextmanager
    def thresholded(self, threshold: float) -> Iterator[None]:
        """Use another threshold inside this block."""
        before, self.threshold = self.task.threshold, threshold
        try:
            yield
        finally:
            self.threshold = before

    # Prediction

    def __call__(self, doc: Doc) -> Doc:
        doc = as_given(doc)
        super().__call__(doc)  # which returns None once an error handler has let an error pass
        return doc

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        return super().pipe(map(as_given, stream), batch_size=batch_size)

    def predict(self, docs: Iterable[Doc]) -> Scores:
        """Score the Docs' candidates. No Doc is changed."""
        return Scores(self.task_model.predict(list(docs)))

    def set_annotations(self, docs: Iterable[Doc], scores: Scores) -> None:
        """Replace this component's records by those that `predict` scored."""
        self.task.write(list(docs), scores.own)

    def _reconsider(self, docs: Sequence[Doc]) -> Prediction | None:
        """The prediction even for Docs that the component has dealt with already."""
        return self.task_model.predict(docs, every_doc=True)

    def explain(self, doc: Doc, *subject: Any, **named: Any) -> list[Explanation]:
        """Why each candidate of the Doc was decided as it was.

        Further arguments keep only some: `head` and `tail` for a relation, in either order;
        `preposition` for an attachment or a sense; `span` for a mention.
        """
        explanations = [each.explain() for each in self.decisions(doc, *subject, **named)]
        return explanations or self.task.unscored(doc, *subject, **named)

    def decisions(self, doc: Doc, *subject: Any, **named: Any) -> Iterator[Pending]:
        """The decisions that `explain` would explain, before that work is done."""
        if (prediction := self._reconsider([doc])) is None:
            return
        accepted = set(self.task.accepted(prediction).tolist())
        for row in self.task.about(prediction, *subject, **named).nonzero()[0].tolist():
            explain = partial(self.task_model.explain, prediction, row, row in accepted)
            probability = 1 - float(prediction.probabilities[row, 0])
            yield Pending(self.spec.annotations.look, row in accepted, probability, explain)

    def uncertainties(self, docs: Sequence[Doc]) -> Array:
        """How close each Doc's closest decision is, from 0 to 1. A near miss counts too."""
        found = np.zeros(len(docs))
        if (prediction := self._reconsider(docs)) is not None:
            candidates = prediction.candidates
            numbers = candidates.tokens.doc[self.task.anchors(candidates)]
            np.maximum.at(found, numbers, 1 - self.task.margins(prediction))
        return found.clip(0, 1)

    def score(self, examples: Iterable[Example], **kwargs: Any) -> dict[str, Any]:
        """The scorer's figures for the records that this component wrote."""
        examples, annotations = list(examples), self.annotations
        annotations.check_scorable(examples)
        settings = {**annotations.score_settings(), "component": self.name}
        return super().score(examples, **settings | kwargs)

    def diagnose(self, examples: Sequence[Example]) -> dict[str, Any]:
        """Further scores of predictions from raw text, which say where the errors arise."""
        read = self.task_model.reader.read
        return self.annotations.diagnose(examples, lambda docs: self.task.propose(read(docs)))

    # Training

    def add_label(self, label: str) -> int:
        """1 if the label is new, and 0 if not. A trained model gains untrained weights for it."""
        if not isinstance(label, str) or not label:
            raise LrfrError(f"A label must be a string that is not empty, got {label!r}.")
        if label in self.labels:
            return 0
        self.task.add_label(label)
        if self.task_model.is_trained:
            self.task_model.resize()
        else:
            self._added_labels.append(label)
        return 1

    def begin_run(self, base: Language) -> None:
        """Say that the Examples to come never change, and that the pipeline `base` parsed them."""
        if self._base is not base:
            self._base = base
            self._trainer = self._new_trainer()

    def end_run(self) -> None:
        """Let go of all that was kept for the run."""
        self._base = None
        self._trainer = self._new_trainer()
        for model in self._models:
            model.unsettle()
        self.task_model.reader.set_training(False)
        for encoder in self.encoders:
            encoder.end_training()

    def _new_trainer(self) -> learning.Trainer:
        return learning.Trainer(self._models, None, caches=self._base is not None)

    @contextmanager
    def _training(self) -> Iterator[None]:
        reader = self.task_model.reader
        reader.set_training(True)
        try:
            yield
        finally:
            reader.set_training(self._base is not None)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        vectors: str | None = None,
        pipeline_vectors: bool = True,
        clusters: str | None = None,
        cluster_prefix: int | None = None,
        resume: str | None = None,
        only_labels: list[str] | None = None,
    ) -> None:
        """Size the model from the examples.

        Args:
            get_examples: Gives the training data.
            nlp: The pipeline, whose earlier components parse any Example that has no parse.
            vectors: A file or folder of word vectors to read too, and to save with the component.
            pipeline_vectors: Whether to read the pipeline's own.
            clusters: A `wcluster` paths file.
            cluster_prefix: How many bits of a path to use.
            resume: The folder of a saved component to go on from. It keeps its vectors and
                lexicons, and gains weights for whatever is new in the examples.
            only_labels: With `resume`, the labels and types of mention to learn. They get weights
                of their own, and all the others stay as they are.
        """
        validate_get_examples(get_examples, f"{type(self).__name__}.initialize")
        examples = _parsed([eg for eg in get_examples() if len(eg.predicted)], nlp, self.name)
        models, self._trainer = self._models, self._new_trainer()
        for model in models:
            model.unsettle()
        if resume is not None:
            self.from_disk(resume)
            self.task_model.require_trained()
        else:
            for model in models:
                model.reset()
        for label in (label for label in self._added_labels if label not in self.labels):
            self.task.add_label(label)
        taught = set(only_labels or ()) if resume is not None else set()
        if taught:
            for model in models:
                model.is_settled = True
            models = [m for m in models if m is self.task_model or taught & _types_in(examples)]
        for model in models:
            model.uncalibrate()
            known = set(model.task.labels)
            if not model.task.learn_inventory(examples):
                raise LrfrError(
                    f"There is nothing for '{self.name}' to learn: no reference Doc has any "
                    f"{model.task.gold_name}. A DocBin keeps them only if it is written with "
                    "store_user_data=True, and a reader's gold_preproc or max_length erases them."
                )
            if taught:
                model.task.inventory.added += sorted(set(model.task.labels) - known)
        with self._training():
            if resume is None:
                ngrams = self.task_model.templates.ngrams
                if clusters is None and ngrams.startswith("clusters"):
                    raise LrfrError(
                        f'ngrams = "{ngrams}" needs word clusters. Make them with `lrfr clusters`, '
                        "and pass the file as --clusters, or as `clusters` when initializing."
                    )
                files = vectors, pipeline_vectors, clusters, cluster_prefix
                reads_ner = any(model.task.reads_stock_ner for model in models)
                resources = Resources(*files, self._base or nlp, reads_ner, "one_hot" not in ngrams)
                self.task_model.reader.reset([eg.predicted for eg in examples], resources)
                for model in models:
                    model.task.source = self.task.source
            learning.build(models, examples, taught)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from a batch. `drop` is not used: dropout is a setting of the architecture."""
        self.task_model.require_trained()
        examples = list(examples)
        validate_examples(examples, f"{type(self).__name__}.update")
        losses = {} if losses is None else losses
        for model in self._models:
            model.uncalibrate()  # a calibration does not outlast the weights it was made for
        with self._training():
            losses[self.name] = losses.get(self.name, 0.0) + self._trainer.update(examples)
        if sgd:
            self.finish_update(sgd)
        return losses

    def finish_update(self, sgd: Optimizer) -> None:
        self._trainer.finish_update(sgd)

    def get_loss(self, examples: Iterable[Example], scores: Scores) -> tuple[float, Array]:
        """The loss of what `predict` gave for the examples' Docs, and its gradient with respect to
        the (instances, choices) scores."""
        examples = list(examples)
        validate_examples(examples, f"{type(self).__name__}.get_loss")
        if (prediction := scores.own) is None:
            return 0.0, np.zeros((0, 0), dtype=np.float32)
        gold = self.task.gold_labels(prediction.candidates, examples)
        # A label that the model lacks, or a choice that was ruled out, has no loss to give.
        is_possible = (gold.distribution * np.isfinite(prediction.scores)).any(1)
        gold = gold._replace(
            distribution=gold.distribution * is_possible[:, None], weight=gold.weight * is_possible
        )
        return learning.get_loss(self.task_model, prediction.scores, gold)

    def create_optimizer(self) -> Optimizer:
        """The `fast` preset's."""
        return Adam(**adam(self.spec.presets.weight_decay))

    def calibrate(self, examples: Iterable[Example]) -> None:
        """Scale the scores so that probabilities fit these held-out examples."""
        self.task_model.require_trained()
        examples = list(examples)
        with self._training():
            for model in (model for model in self._models if not model.is_settled):
                learning.calibrate(model, examples)

    def calibrate_found(self, examples: Sequence[Example]) -> None:
        """The same for examples whose predicted Docs hold the mentions that a pipeline found."""
        with self._training():
            if not self.task_model.is_settled:
                learning.calibrate_found(self.task_model, examples)

    # Saving. `exclude` names parts: those of `storage.PARTS`.

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return storage.to_bytes(state.to_parts(self.spec.name, self._models, set(exclude)))

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "TensorPipe":
        parts = storage.from_bytes(bytes_data, self.name)
        state.from_parts(self.spec.name, self._models, parts, set(exclude))
        return self

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        storage.to_disk(state.to_parts(self.spec.name, self._models, set(exclude)), Path(path))

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "TensorPipe":
        state.from_parts(self.spec.name, self._models, storage.from_disk(Path(path)), set(exclude))
        return self


def _types_in(examples: list[Example]) -> set[str]:
    return {span.label_ for example in examples for span in mentions_of(example.reference)}


def _parsed(examples: list[Example], nlp: Language | None, name: str) -> list[Example]:
    """Those without a parse get one from the components that precede `name`, if they can.
    `annotating_components` run only after `initialize`."""
    bare = [eg for eg in examples if not eg.predicted.has_annotation("DEP")]
    if not bare or nlp is None or name not in nlp.component_names:
        return examples
    before = nlp.components[: nlp.component_names.index(name)]
    if not any("token.dep" in nlp.get_pipe_meta(other).assigns for other, _ in before):
        return examples
    docs: Iterable[Doc] = [plain_copy(example.predicted.copy()) for example in bare]
    for other, step in before:
        if not nlp.get_pipe_meta(other).factory.startswith("lrfr_"):  # ours may be untrained as yet
            docs = step.pipe(docs) if hasattr(step, "pipe") else map(step, docs)
    done = {
        id(eg): Example(as_given(doc), eg.reference) for eg, doc in zip(bare, docs, strict=True)
    }
    return [done.get(id(example), example) for example in examples]
