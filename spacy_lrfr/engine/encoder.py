"""The interface behind which every encoder sits. docs/architecture.md shows how to add one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np
import torch
from thinc.api import Optimizer
from torch import Tensor

from ..errors import LrfrError
from ..features.arrays import Array
from ..features.tokens import Tokens
from .word_inputs import WordInputs

Backprop = Callable[[Tensor], None]


class Encoder(ABC):
    """Gives each word a vector for its context, before the sum over features.

    A word's vector must depend on its own sentence alone, whatever else is in the batch. An encoder
    that learns overrides `learnt_width`, `prepare`, `begin_update` and `finish_update`.

    Attributes:
        signature: JSON that a saved component must share with the one that loads it.
        is_narrow: Whether the tasks that share it compete for room, and so scale their gradients.
        settling_steps: The updates after which a recogniser over it makes likely mistakes: not yet
            so many that it makes none on its own training data.
        is_training: Whether the same sentences are about to be read again and again, while the
            weights change. Otherwise an encoder may freeze them into a quicker form.
    """

    signature: Any = True
    is_narrow = True
    settling_steps = 120
    is_training = False

    @property
    @abstractmethod
    def width(self) -> int:
        """The size of a word's vector, once it is built."""

    @property
    def learnt_width(self) -> int:
        """How many of the last columns training changes."""
        return 0

    def attach(self, inputs: WordInputs, below: "Encoder | None") -> None:
        """Called once, with the component's static vectors and any encoder that this one reads."""
        if below is not None:
            raise LrfrError(f"{type(self).__name__} cannot be a `layer` over another encoder.")

    @abstractmethod
    def reset(self) -> None:
        """Go back to being untrained."""

    @abstractmethod
    def build(self, corpus: Iterable[Tokens], min_count: int) -> None:
        """Get ready to learn from a corpus. Weights that it has already are kept.

        Args:
            corpus: The training text, in batches. It is read only if the encoder asks for it.
            min_count: How often a property must occur to get weights.
        """

    @abstractmethod
    def encode(self, tokens: Tokens, used: Array) -> Array:
        """The vectors of the `used` tokens, as (used, width). Threads may call it at once."""

    def prepare(self, tokens: Tokens) -> Any:
        """What `begin_update` reads of a batch. It may be kept for a whole run, and hold no Doc."""
        return torch.from_numpy(self.encode(tokens, np.arange(tokens.count)))

    def begin_update(self, prepared: Any) -> tuple[Tensor, Backprop]:
        """Every token's vector, cut off from any graph, and a function for its gradient."""
        return prepared, lambda gradient: None

    def finish_update(self, optimizer: Optimizer) -> None:  # noqa: B027
        """Apply the gradients."""

    def end_training(self) -> None:  # noqa: B027
        """Let go of what only updates need."""

    @property
    def is_rounded(self) -> bool:
        """Whether it predicts in fewer bits than it learns in, until `use_full_precision`."""
        return False

    def use_full_precision(self) -> None:  # noqa: B027
        """Predict as exactly as it learns."""

    def check(self) -> None:  # noqa: B027
        """Raise now if it cannot encode."""

    @abstractmethod
    def to_bytes(self) -> bytes:
        """All that it has learnt, with no pickle."""

    @abstractmethod
    def from_bytes(self, data: bytes) -> None: ...
