"""Relation extraction, PP attachment and preposition senses for spaCy."""

from .annotations import Attachment, Relation, Sense
from .errors import LrfrError, LrfrWarning
from .explanations import Contribution, Explanation

__all__ = [
    "Attachment",
    "Contribution",
    "Explanation",
    "LrfrError",
    "LrfrWarning",
    "Relation",
    "Sense",
]
