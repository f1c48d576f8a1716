"""Makes a spaCy factory of each task. docs/settings.md explains the settings.

spaCy imports this module whenever it makes a pipeline, so it must stay light.
"""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, Literal, NamedTuple

from spacy.language import Language
from spacy.util import registry
from thinc.api import Model

from ..encoders import bilstm, frozen, tuned  # noqa: F401 (importing these registers them)
from ..engine import architectures, optimizers  # noqa: F401
from ..engine.encoder import Encoder
from ..engine.reading import Reader
from ..engine.task import Task
from ..engine.task_model import TaskModel
from ..engine.templates import Templates
from ..errors import LrfrError
from ..features import english_lexicons  # noqa: F401
from ..tasks.catalogue import RECOGNISER, TASKS
from ..tasks.interfaces import TaskSpec
from . import entities, mentions  # noqa: F401
from .component import TensorPipe
from .relations import RelationPipe
from .rules import ruler  # noqa: F401

_SHARED_SETTINGS = {
    "model": Model,
    "templates": dict[str, Any],
    "lexicons": dict[str, Any],
    "traits": list[str],
    "context": Any,
    "layer": Any,
    "ngrams": str,
    "min_count": int,
    "margin": float,
    "require_parse": bool,
    "stock_ner": bool | Literal["auto"],
    "scorer": Callable | None,
}


class _Recogniser(NamedTuple):
    """What a recogniser inside another component does not share with it."""

    model: Model
    templates: dict[str, Any]
    traits: list[str]
    margin: float
    threshold: float | None
    max_length: int


@registry.misc("spacy_lrfr.Recogniser.v1")
def recogniser_settings(
    model: Model,
    templates: dict[str, Any],
    traits: list[str],
    margin: float,
    threshold: float | None,
    max_length: int,
) -> Any:
    """The `recogniser` setting. Its arguments are those of `lrfr_mentions`."""
    return _Recogniser(model, templates, traits, margin, threshold, max_length)


def _task(spec: TaskSpec, settings: Mapping[str, Any]) -> Task:
    return spec.task_type(**{name: settings[name] for name in spec.task_type.setting_types()})


def _reader(task: Task, settings: Mapping[str, Any]) -> Reader:
    encoders = {name: settings[name] for name in ("context", "layer") if settings[name] is not None}
    for name, encoder in encoders.items():
        if not isinstance(encoder, Encoder):
            raise LrfrError(f"`{name}` takes an encoder or null; got {type(encoder).__name__}.")
    return Reader(
        task,
        lexicons=settings["lexicons"],
        encoders=encoders,
        require_parse=settings["require_parse"],
        copies_ner=settings["stock_ner"],
    )


def _model(task: Task, reader: Reader, settings: Mapping[str, Any]) -> TaskModel:
    templates = Templates(settings["templates"], settings["ngrams"])
    own = {name: settings[name] for name in ("traits", "min_count", "margin")}
    return TaskModel(task, reader, settings["model"], templates, **own)


def _recogniser(owner: TensorPipe, settings: Mapping[str, Any]) -> TensorPipe:
    if not isinstance(settings["recogniser"], _Recogniser):
        raise LrfrError("The `recogniser` setting takes spacy_lrfr.Recogniser.v1, or null.")
    own = {**settings, **settings["recogniser"]._asdict(), "ngrams": "tensors"}
    model = _model(_task(RECOGNISER, own), owner.task_model.reader, own)
    scorer = registry.resolve({"it": RECOGNISER.presets.defaults["scorer"]})["it"]
    return TensorPipe(owner.vocab, owner.name, RECOGNISER, model, scorer)


def register_task(
    spec: TaskSpec, component_type: type[TensorPipe] = TensorPipe
) -> Callable[..., TensorPipe]:
    """Give a task its factory, and its place in every command. Returns the factory."""

    def make(nlp: Language, name: str, **settings: Any) -> TensorPipe:
        task = _task(spec, settings)
        model = _model(task, _reader(task, settings), settings)
        component: Any = component_type(nlp.vocab, name, spec, model, settings["scorer"])
        if settings.get("recogniser") is not None:
            component.hold(_recogniser(component, settings))
        return component

    own = spec.task_type.setting_types()
    for setting in own:
        TensorPipe.expose(setting)
    # spaCy checks a config against the factory's signature.
    types = {"nlp": Language, "name": str, **_SHARED_SETTINGS, **own}
    types |= component_type.setting_types
    either = inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [inspect.Parameter(name, either, annotation=type) for name, type in types.items()]
    make.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    make.__annotations__ = types
    TASKS[spec.name] = spec
    return Language.factory(
        spec.factory,
        requires=["token.tag", "token.dep", "token.head"],
        assigns=[f"doc._.{spec.extension}", *spec.also_assigns],
        default_config=dict(spec.presets.defaults),
        default_score_weights=spec.score_weights,
        func=make,
    )


# The entry points of the package name these.
make_mentions = register_task(TASKS["mentions"])
make_relation = register_task(TASKS["relation"], RelationPipe)
make_pp_attachment = register_task(TASKS["pp-attachment"])
make_preposition_sense = register_task(TASKS["preposition-sense"])
