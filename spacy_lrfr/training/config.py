"""A run's options -> a config that `spacy train` takes."""

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from spacy.language import DEFAULT_CONFIG
from spacy.util import load_config
from thinc.api import Config

from ..errors import LrfrError
from . import base
from .data import Reading, load_gold
from .mentions import choose_mode
from .presets import OWN_TRANSFORMER, preset
from .tasks import RELATION, Task, task_named

Say = Callable[[str], None]


@dataclass(frozen=True)
class Options:
    """Those of `lrfr train`, whose help explains them."""

    task: str
    data: str | Path
    dev: str | Path | None = None
    pipeline: str | None = None
    preset: str = "fast"
    seed: int = 0
    reading: Reading = Reading()
    mentions: str = "auto"
    symmetric_labels: tuple[str, ...] = ()
    window: int | None = None
    encoder: str | None = None
    vectors: str | Path | None = None
    pipeline_vectors: bool = True
    clusters: str | Path | None = None
    cluster_prefix: int | None = None
    resume: str | Path | None = None
    overrides: Mapping[str, Any] = field(default_factory=dict)


def _absolute(path: str | Path | None) -> str | None:
    return None if path is None else str(Path(path).absolute())


def _pipeline(options: Options) -> str:
    name = options.pipeline or _absolute(options.resume) or base.best_installed()
    return str(Path(name).absolute()) if Path(name, "config.cfg").is_file() else name


def _resumed(folder: Path, task: Task) -> dict[str, Any]:
    if not (folder / "config.cfg").is_file() or not (folder / task.factory).is_dir():
        raise LrfrError(f"{folder} is not a saved pipeline with a component '{task.factory}'.")
    return load_config(folder / "config.cfg", interpolate=True)["components"][task.factory]


def make_config(options: Options, say: Say) -> Config:
    task, pipeline = task_named(options.task), _pipeline(options)
    component, optimizer = preset(task, options.preset, options.encoder)
    resume = None
    if options.resume is not None:
        component = _resumed(Path(options.resume), task)
        resume = _absolute(Path(options.resume, task.factory))
    paths = {"train": _absolute(options.data), "dev": _absolute(options.dev)}
    golds = [
        load_gold(task.name, path, pipeline, options.reading) for path in paths.values() if path
    ]
    for path, gold in zip((options.data, options.dev), golds, strict=False):
        say(f"{path} ({gold.corpus.format})\n{gold.corpus.report}")
    nlp, mode = base.shared(pipeline), None
    say(f"Base pipeline: {pipeline}")
    if not base.assigns(nlp, "token.dep") and any(
        d.tuple_parts is None for d in golds[0].corpus.documents
    ):
        component["require_parse"] = False
        say("It has no parser, so the model goes by word order alone and will be less accurate.")
    if task is RELATION:
        spans_key = options.overrides.get("spans_key", component["spans_key"])
        mode, reason = choose_mode(options.mentions, golds[0].docs, nlp, spans_key)
        say(f"Mentions: {mode} ({reason}).")
        declared = {*component["symmetric_labels"], *golds[0].corpus.symmetric_labels}
        component["symmetric_labels"] = sorted({*declared, *options.symmetric_labels})
        component["negative_labels"] = list(options.reading.negative_labels)
        if options.window is not None:
            component["candidates"]["window"] = options.window
        known = {link.label for d in golds[0].corpus.documents for link in d.relations}
        if strange := sorted(set(options.symmetric_labels) - known):
            raise LrfrError(
                f"--symmetric-label names {strange}, but the labels are {sorted(known)}."
            )
    reader = {
        "@readers": "spacy_lrfr.Corpus.v1",
        "task": task.name,
        **{name: f"${{paths.{name}}}" for name in ("train", "dev", "pipeline")},
        "seed": "${system.seed}",
        **vars(options.reading),
        "negative_labels": list(options.reading.negative_labels),
        "ner_types": mode == "pipeline",
        "transformer": options.encoder == OWN_TRANSFORMER,
    }
    config = copy.deepcopy(dict(DEFAULT_CONFIG))
    config["paths"] |= {**paths, "pipeline": pipeline}
    config["system"]["seed"] = options.seed
    config["nlp"] |= {"lang": nlp.lang, "pipeline": [task.factory], "batch_size": 256}
    config["components"] = {task.factory: component}
    config["corpora"] = {part: {**reader, "part": part} for part in ("train", "dev")}
    config["training"] |= {
        "optimizer": optimizer,
        "batcher": {"@batchers": "spacy_lrfr.EvenBatches.v1", "batches": 50},
        "before_to_disk": {"@callbacks": "spacy_lrfr.calibrate.v1"},
        "dropout": 0.0,
        "eval_frequency": 200,
        "patience": 400,
        "max_steps": 1000,
    }
    config["initialize"]["components"] = {
        task.factory: {
            "vectors": _absolute(options.vectors),
            "pipeline_vectors": options.pipeline_vectors,
            "clusters": _absolute(options.clusters),
            "cluster_prefix": options.cluster_prefix,
            "resume": resume,
        }
    }
    config["assembly"] = {"mentions": mode}
    for name, value in options.overrides.items():
        _override(config, name, value, task)
    return Config(config, is_interpolated=False, section_order=DEFAULT_CONFIG.section_order)


def _override(config: dict[str, Any], name: str, value: Any, task: Task) -> None:
    """A name that starts with no section of the config is a setting of the component."""
    keys = name.split(".")
    *sections, last = keys if keys[0] in config else ["components", task.factory, *keys]
    block: Any = config
    for section in sections:
        block = block.get(section)
        if not isinstance(block, dict):
            raise LrfrError(f"Cannot set '{name}': the config has no section '{section}' there.")
    block[last] = value
