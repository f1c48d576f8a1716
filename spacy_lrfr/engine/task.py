"""What the engine needs of a task. docs/architecture.md shows how to add one.

    Docs -> one reading -> candidates -> features -> scores -> decisions -> records

An *instance* is one decision: a pair or a span with a choice of labels, or a preposition with a
choice of heads. The candidates of a batch hold all its instances, as arrays.
"""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, fields
from typing import Any, ClassVar, Generic, NamedTuple, Protocol, TypeVar

import numpy as np
from spacy.tokens import Doc, Span
from spacy.training import Example

from ..errors import LrfrError, LrfrWarning
from ..features.arrays import Array
from ..features.sentences import SentenceRule, punctuated_breaks
from ..features.tokens import Tokens
from ..records.explanations import Explanation
from .source import Source


class Candidates(Protocol):
    """The instances of a batch, with whatever else the task's templates read."""

    tokens: Tokens

    def __len__(self) -> int: ...

    def __getitem__(self, instances: Any) -> Any:
        """Some of them, by a slice, by their numbers or by a mask."""


C = TypeVar("C", bound=Candidates)
Learnt = TypeVar("Learnt")


class GoldLabels(NamedTuple):
    """What the gold says of each instance. Soft and partial labels need nothing more."""

    distribution: Array  # (instances, choices); a row of zeros is a label that the model lacks
    weight: Array  # (instances,); 0 where the gold has no opinion
    mask: Array | None = None  # (instances, choices); False for a choice that does not compete

    @classmethod
    def certain(cls, right: Array, choices: int, is_known: Array) -> "GoldLabels":
        """From the number of each right choice, which is -1 for a label that the model lacks."""
        distribution = (right[:, None] == np.arange(choices)).astype(np.float32)
        return cls(distribution, is_known.astype(np.float32))

    def take(self, instances: slice | Array) -> "GoldLabels":
        mask = None if self.mask is None else self.mask[instances]
        return GoldLabels(self.distribution[instances], self.weight[instances], mask)


class MentionScores(NamedTuple):
    """For instances that rest on mentions: whether the pipeline found those, and how surely."""

    is_found: Array
    log_probability: Array  # that all of the instance's mentions are real


@dataclass(frozen=True)
class Prediction(Generic[C]):
    """The scores of a batch's candidates."""

    candidates: C
    scores: Array  # (instances, choices), calibrated; -inf for a choice that is ruled out
    probabilities: Array  # (instances, choices)
    thresholds: Array  # (instances,) the least probability of a record


class Verdict(NamedTuple):
    """One instance's decision, as an explanation states it."""

    spans: tuple[Span, ...]
    choice: int
    rival: int | None  # None where there is no other choice
    choice_name: str
    rival_name: str
    probability: float
    note: str = ""  # why there is no record, if there is none
    threshold: float | None = None


@dataclass(eq=False)
class Task(ABC, Generic[C, Learnt]):
    """Proposes candidates, reads their gold labels, and turns their scores into records.

    A subclass's dataclass fields are its component's own settings.
    """

    inventory_type: ClassVar[type]  # a dataclass of JSON values: the labels and the like
    gold_name: ClassVar[str]  # where the gold is, for messages
    has_none: ClassVar[bool] = True  # whether the first choice means "no record"
    default_threshold: ClassVar[float | None] = None  # None where it decides by another rule
    reads_stock_ner: ClassVar[bool] = False  # whether the base pipeline's entities are evidence
    encoder_gradient: ClassVar[float] = 1.0  # scales its gradient to an encoder that it shares
    chunk_size: ClassVar[int] = 4096  # instances scored at once, which bounds memory

    # The user's, in place of the calibrated ones.
    threshold: float | None = field(default=None, kw_only=True)
    component: str = field(init=False, default="")  # the name that its records carry
    inventory: Learnt = field(init=False)
    source: Source = field(init=False, default_factory=Source)
    _warned: set[str] = field(init=False, default_factory=set)

    def __post_init__(self) -> None:
        self.inventory = self.inventory_type()
        self.validate()
        self._configured = self._plain_settings()

    def warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            warnings.warn(message, LrfrWarning, stacklevel=3)

    # Settings

    @classmethod
    def setting_types(cls) -> dict[str, Any]:
        types = {field.name: field.type for field in fields(cls) if field.init}
        if cls.default_threshold is None:
            del types["threshold"]
        return types

    def validate(self) -> None:
        """Check the settings, and derive what follows from them. It runs after every change."""
        if self.threshold is not None:
            if not 0 <= self.threshold <= 1:
                raise LrfrError(f"threshold is a probability, from 0 to 1; got {self.threshold}.")
            self.threshold = float(self.threshold)

    def setting(self, name: str) -> Any:
        """As the component shows it, which may be what training made of it."""
        return getattr(self, name)

    def change_setting(self, name: str, value: Any) -> None:
        """A value that is refused leaves the setting as it was."""
        before = getattr(self, name)
        setattr(self, name, value if callable(value) else deepcopy(value))
        try:
            self.validate()
        except Exception:
            setattr(self, name, before)
            raise

    def _plain_settings(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in self.setting_types()}
        return deepcopy({name: value for name, value in values.items() if not callable(value)})

    def saved_settings(self) -> dict[str, Any]:
        """As the config gave them and as they are now, in JSON values."""
        self.validate()
        return {"configured": self._configured, "present": self._plain_settings()}

    def restore_settings(self, saved: Mapping[str, Any]) -> None:
        """Take the saved values, except where the config has changed since."""
        for name, present in saved["present"].items():
            before, now = saved["configured"][name], self._configured[name]
            if isinstance(now, dict):
                same = {key for key in now.keys() & before.keys() if now[key] == before[key]}
                changed = {*now, *before} - same
                kept = {key: value for key, value in present.items() if key not in changed}
                self.change_setting(name, kept | {key: now[key] for key in now if key in changed})
            elif now == before:
                self.change_setting(name, present)

    # Candidates

    @property
    def sentence_rule(self) -> SentenceRule:
        return punctuated_breaks

    @abstractmethod
    def propose(self, tokens: Tokens) -> C:
        """The candidates of a batch."""

    @abstractmethod
    def anchors(self, candidates: C) -> Array:
        """A token of each instance."""

    def skips(self, doc: Doc) -> bool:
        """Whether this Doc is to be left as it is."""
        return False

    def allowed(self, candidates: C) -> C:
        """Without those that no score could get written."""
        return candidates

    def mention_scores(self, candidates: C) -> MentionScores | None:
        return None

    # The model gives a row of label scores for each instance, unless these three say otherwise.

    def rows(self, candidates: C) -> int:
        return len(candidates)

    def to_choices(self, candidates: C, scores: Array) -> Array:
        """The model's output as (instances, choices)."""
        return scores

    def to_rows(self, candidates: C, values: Array) -> Array:
        """The reverse of `to_choices`."""
        return values

    # Labels

    def propose_for_training(self, tokens: Tokens, examples: Sequence[Example]) -> C:
        """The candidates to learn from. `tokens` are those of the predicted Docs."""
        return self.propose(tokens)

    @abstractmethod
    def gold_labels(self, candidates: C, examples: Sequence[Example]) -> GoldLabels:
        """What the references say of these candidates."""

    @abstractmethod
    def learn_inventory(self, examples: Sequence[Example]) -> int:
        """Add the examples' labels after any that are known already. Count the gold records."""

    @property
    def labels(self) -> tuple[str, ...]:
        return ()

    def add_label(self, label: str) -> None:
        raise LrfrError(f"'{self.component}' has no labels, so none can be added.")

    def label_parts(self) -> Sequence[Sequence[Hashable]] | None:
        """For each choice, the parts of the label view that it is the sum of. None to rank."""
        return [[None], *([label] for label in self.labels)]

    # Decisions

    def ruled_out(self, candidates: C) -> Array | None:
        """The instances that must get a record, so that their first choice cannot be made."""
        return None

    @abstractmethod
    def accepted(self, prediction: Prediction[C]) -> Array:
        """The numbers of the instances that get a record."""

    @abstractmethod
    def write(self, docs: Sequence[Doc], prediction: Prediction[C] | None) -> None:
        """Replace this component's records. There is no prediction if there is no candidate."""

    def margins(self, prediction: Prediction[C]) -> Array:
        """How far each decision is from going another way, from 0 to 1."""
        return lead_of(prediction.probabilities)

    # Explanations

    @abstractmethod
    def verdict(self, prediction: Prediction[C], instance: int, is_accepted: bool) -> Verdict:
        """The choice to explain for one instance, and the one to compare it with."""

    def row_name(self, candidates: C, row: int) -> str:
        """Goes before the names of a row's features, where an instance has several rows."""
        return ""

    def about(self, prediction: Prediction[C], *subject: Any, **named: Any) -> Array:
        """Marks the instances that `explain(doc, *subject, **named)` asks for."""
        return np.ones(len(prediction.candidates), dtype=bool)

    def unscored(self, doc: Doc, *subject: Any, **named: Any) -> list[Explanation]:
        """What `explain` says when no instance is about the subject."""
        return []


def lead_of(probabilities: Array) -> Array:
    """How far each row's best choice is ahead of the next."""
    ranked = np.sort(np.pad(probabilities, ((0, 0), (1, 0))), axis=1)
    return ranked[:, -1] - ranked[:, -2]


def distance_from(thresholds: Array, probabilities: Array) -> Array:
    """How far each probability lies from its threshold, as a share of the room on that side."""
    excess = probabilities - thresholds
    below, above = np.maximum(thresholds, 1e-9), np.maximum(1 - thresholds, 1e-9)
    return np.maximum(-excess / below, excess / above)
