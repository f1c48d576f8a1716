"""Relation extraction, PP attachment and preposition senses for spaCy."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .display.page import render
from .errors import LrfrError, LrfrWarning
from .progress import show_progress
from .records.explanations import Contribution, Explanation
from .records.kinds import Attachment, Entity, Fact, Relation, ScoredMention, Sense

if TYPE_CHECKING:
    from .api import evaluate, label, train
    from .graph.network import to_graph
    from .graph.rows import to_rows
    from .graph.table import to_table
    from .jobs.entries import read_documents
    from .pipeline.names import add_names
    from .records.docs import from_json, to_json

__version__ = "0.3.0"
__all__ = [
    "Attachment",
    "Contribution",
    "Entity",
    "Explanation",
    "Fact",
    "LrfrError",
    "LrfrWarning",
    "Relation",
    "ScoredMention",
    "Sense",
    "add_names",
    "evaluate",
    "from_json",
    "label",
    "read_documents",
    "render",
    "show_progress",
    "to_graph",
    "to_json",
    "to_rows",
    "to_table",
    "train",
]

# Imported on first use, so that running a model imports neither corpus readers nor training.
_LATE = {
    "evaluate": ".api",
    "label": ".api",
    "train": ".api",
    "add_names": ".pipeline.names",
    "read_documents": ".jobs.entries",
    "from_json": ".records.docs",
    "to_json": ".records.docs",
    "to_graph": ".graph.network",
    "to_rows": ".graph.rows",
    "to_table": ".graph.table",
}


def __getattr__(name: str) -> Any:
    if name in _LATE:
        return getattr(import_module(_LATE[name], __name__), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")


def __dir__() -> list[str]:
    return sorted({*globals(), *_LATE})
