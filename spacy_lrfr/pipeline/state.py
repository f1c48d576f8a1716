"""What a component has learnt, to and from the parts that are saved.

`models` are a component's own, and then that of any recogniser inside it.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import asdict, fields
from typing import Any

import safetensors.numpy

from ..engine.architectures import shim_of
from ..engine.calibration import Calibration
from ..engine.source import Source
from ..engine.stock_ner import StockNer
from ..engine.task_model import TaskModel
from ..errors import LrfrError
from ..vectors.table import WordVectors
from . import older_formats, storage
from .older_formats import under

_ADVICE = "Create it with the config that it was trained with, or use spacy.load."


def _own_settings(model: TaskModel) -> dict[str, Any]:
    return {
        "templates": sorted(model.templates.functions),
        "traits": model.index.trait_names,
        "ngrams": model.templates.ngrams,
    }


def _settings(models: Sequence[TaskModel]) -> dict[str, Any]:
    """Those that the saved weights are of no use without."""
    encoders = models[0].reader.encoders
    return {
        **_own_settings(models[0]),
        "context": False,
        "layer": None,
        **{name: encoder.signature for name, encoder in encoders.items()},
        "recogniser": len(models) > 1 and _own_settings(models[1]),
    }


def _learnt(model: TaskModel) -> dict[str, Any]:
    return {
        "inventory": asdict(model.task.inventory),
        "given": asdict(model.given),
        "found": model.found and asdict(model.found),
        "templates": model.templates.identities,
        "products": model.templates.seen,
        "adjustments": model.task.saved_settings(),
    }


def _weights(models: Sequence[TaskModel]) -> dict[str, Any]:
    """All that saves itself to bytes, by the name of its part."""
    shims = (shim_of(model.network) for model in models)
    return dict(zip(("model", "recogniser"), shims, strict=False)) | models[0].reader.encoders


def to_parts(task: str, models: Sequence[TaskModel], exclude: Collection[str]) -> dict[str, bytes]:
    """The saved form of the models of a component that does `task`."""
    model, reader = models[0], models[0].reader
    arrays = model.index.to_arrays() | reader.to_arrays()
    for recogniser in models[1:]:
        arrays |= {f"recogniser.{k}": array for k, array in recogniser.index.to_arrays().items()}
    parts = {name: weights.to_bytes() for name, weights in _weights(models).items()}
    parts["tables"] = safetensors.numpy.save(arrays)
    parts["vectors"] = reader.inputs.own.to_bytes() if reader.inputs.own else b""
    if reader.stock_ner is not None:
        parts["stock_ner"] = reader.stock_ner.data
    cfg = {
        "task": task,
        "settings": _settings(models),
        "source": asdict(model.task.source),
        "learnt": _learnt(model),
        "recogniser": _learnt(models[1]) if len(models) > 1 else None,
    }
    return {name: data for name, data in storage.pack(cfg, parts).items() if name not in exclude}


def from_parts(
    task: str, models: Sequence[TaskModel], parts: Mapping[str, bytes], exclude: Collection[str]
) -> None:
    """The reverse of `to_parts`. An excluded part stays as it is in the component."""
    name, reader = models[0].task.component, models[0].reader
    cfg = None
    if "cfg" not in exclude:
        cfg, parts = storage.unpack(parts, name, exclude)
        _check_settings(cfg, task, models)
    parts = {part: data for part, data in parts.items() if part not in exclude}
    for part, weights in _weights(models).items():
        try:
            if part in parts:
                weights.from_bytes(parts[part])
        except RuntimeError as error:
            raise LrfrError(
                f"The saved weights do not fit the architecture of '{name}'. {_ADVICE}"
            ) from error
    if "tables" in parts:
        arrays = safetensors.numpy.load(parts["tables"])
        models[0].index.from_arrays(arrays)
        reader.from_arrays(arrays)
        for recogniser in models[1:]:
            recogniser.index.from_arrays(under("recogniser", arrays))
    if "vectors" in parts:
        reader.inputs.own = WordVectors.from_bytes(parts["vectors"]) if parts["vectors"] else None
    if "stock_ner" not in exclude:
        reader.stock_ner = StockNer(parts["stock_ner"]) if "stock_ner" in parts else None
        reader.set_training(reader.is_training)
    if cfg is not None:
        keys = ("learnt", "model"), ("recogniser", "recogniser")
        try:
            for model, (key, part) in zip(models, keys, strict=False):
                _restore(model, cfg[key], cfg["source"], part in parts)
        except (KeyError, TypeError, ValueError) as error:
            raise LrfrError(f"The saved '{name}' has a damaged cfg. {storage.RESTORE}") from error


def _check_settings(cfg: Mapping[str, Any], task: str, models: Sequence[TaskModel]) -> None:
    saved, own = {"task": cfg.get("task"), **cfg["settings"]}, models[0].task
    for setting, value in {"task": task, **_settings(models)}.items():
        if saved.get(setting) != value:
            raise LrfrError(
                f"The saved model has {setting} = {saved.get(setting)}, but "
                f"'{own.component}' has {value}. {_ADVICE}"
            )
    older_formats.restore_templates(models[0].templates, cfg["learnt"]["templates"])
    for model, key in zip(models, ("learnt", "recogniser"), strict=False):
        model.templates.compare(cfg[key]["templates"], own.warn_once)


def _restore(model: TaskModel, learnt: Mapping[str, Any], source: Any, has_weights: bool) -> None:
    task = model.task
    task.inventory = task.inventory_type(**learnt["inventory"])
    task.source = Source(**source or {})
    model.templates.seen = learnt["products"]
    if learnt.get("adjustments"):
        task.restore_settings(learnt["adjustments"])
    model.uncalibrate()
    if learnt["given"] is not None:
        model.given = Calibration(**learnt["given"])
        model.found = learnt["found"] and Calibration(**learnt["found"])
    if has_weights and model.is_trained:
        # A cfg of format 1 has no checksum, so it is at least held against the weights.
        lacking = {field.name for field in fields(task.inventory)} - set(learnt["inventory"])
        is_whole = lacking <= {"added"}  # which formats 1 and 2 did not have
        fits = model.choice_parts() == shim_of(model.network).module.shape.choices
        if not (is_whole and fits and learnt["given"] and source):
            raise ValueError("The labels are not those of the weights.")
