"""The three tasks, as the command line names them."""

from collections.abc import Callable
from typing import Any, NamedTuple

from spacy.tokens import Doc

from ..errors import LrfrError
from ..pipeline import defaults


class Task(NamedTuple):
    name: str
    factory: str
    metric: str
    defaults: dict[str, Any]
    gold: Callable[[Doc], list]


# In the order that their components run: senses read attachments.
TASKS = {
    task.name: task
    for task in (
        Task(
            "relation",
            "lrfr_relation",
            "lrfr_relation_f",
            defaults.RELATION,
            lambda doc: doc._.lrfr_relations,
        ),
        Task(
            "pp-attachment",
            "lrfr_pp_attachment",
            "lrfr_attachment_acc",
            defaults.ATTACHMENT,
            lambda doc: doc._.lrfr_attachments,
        ),
        Task(
            "preposition-sense",
            "lrfr_preposition_sense",
            "lrfr_sense_f",
            defaults.SENSE,
            lambda doc: doc._.lrfr_senses,
        ),
    )
}
RELATION, ATTACHMENT, SENSE = TASKS.values()


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise LrfrError(f"Unknown task '{name}'. Choose from: {', '.join(TASKS)}.")
    return TASKS[name]
