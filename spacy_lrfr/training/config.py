"""A run's options -> a config that `spacy train` takes."""

import copy
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from spacy.language import DEFAULT_CONFIG
from spacy.util import load_config, load_meta
from thinc.api import Config

from ..errors import LrfrError, LrfrWarning
from . import base
from .data import NO_NEGATIVES, Reading, lacks_negatives, load_gold
from .mentions import choose_mode
from .presets import OWN_TRANSFORMER, context, preset, preset_like
from .tasks import RELATION, Task, task_named

Say = Callable[[str], None]

_FIXED_BY_TRAINING = ("encoder", "vectors", "pipeline_vectors", "clusters", "cluster_prefix")
_FLAGS = {"pipeline_vectors": "--no-pipeline-vectors", "symmetric_labels": "--symmetric-label"}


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


def _name_or_folder(name: str, marker: str) -> str:
    """A folder has to be found again from wherever the saved pipeline is used."""
    return str(Path(name).absolute()) if Path(name, marker).is_file() else name


def _pipeline(options: Options) -> str:
    name = options.pipeline or _absolute(options.resume) or base.best_installed()
    return _name_or_folder(name, "config.cfg")


def _warn_of_idle(options: Options, fields: Sequence[str], reason: str) -> None:
    plain = Options(options.task, options.data)
    if given := [name for name in fields if getattr(options, name) != getattr(plain, name)]:
        flags = ", ".join(_FLAGS.get(name, "--" + name.replace("_", "-")) for name in given)
        warnings.warn(f"No effect {reason}: {flags}.", LrfrWarning, stacklevel=3)


def _resumed(options: Options, folder: Path, task: Task) -> tuple[Options, dict[str, Any]]:
    """The options with the saved pipeline's in place of defaults, and its component's settings."""
    if not (folder / "config.cfg").is_file() or not (folder / task.factory).is_dir():
        raise LrfrError(f"{folder} is not a saved pipeline with a component '{task.factory}'.")
    component = load_config(folder / "config.cfg", interpolate=True)["components"][task.factory]
    name, fixed = preset_like(task, component), list(_FIXED_BY_TRAINING)
    if options.preset != name:
        fixed.append("preset")
    _warn_of_idle(options, fixed, "with --resume, which keeps the saved model's")
    reading, mentions = options.reading, options.mentions
    if task is RELATION:
        if reading.negative_labels == Reading.negative_labels:
            reading = replace(reading, negative_labels=tuple(component["negative_labels"]))
        earlier = load_meta(folder / "meta.json").get("lrfr", {}).get("mentions")
        if (mentions, earlier) == ("auto", "given"):
            mentions = "given"
    options = replace(options, preset=name, encoder=None, reading=reading, mentions=mentions)
    return options, component


def make_config(options: Options, say: Say) -> Config:
    task, pipeline = task_named(options.task), _pipeline(options)
    saved = resume = None
    if options.resume is not None:
        resume = _absolute(Path(options.resume, task.factory))
        options, saved = _resumed(options, Path(options.resume), task)
    encoder = options.encoder and _name_or_folder(options.encoder, "config.json")
    component, optimizer = preset(task, options.preset, encoder)
    component = saved or component
    if task is not RELATION:
        _warn_of_idle(options, ("mentions", "symmetric_labels", "window"), f"on {task.name}")
    if saved is None and not str(options.overrides.get("ngrams")).startswith("clusters"):
        _warn_of_idle(options, ("clusters", "cluster_prefix"), "without --set ngrams=clusters")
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
        if lacks_negatives(golds[0].docs):
            warnings.warn(NO_NEGATIVES, LrfrWarning, stacklevel=2)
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
        "transformer": (component["context"] or {}).get("@misc")
        == context(OWN_TRANSFORMER)["@misc"],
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
    _evaluate_at_the_end(config["training"])
    return Config(config, is_interpolated=False, section_order=DEFAULT_CONFIG.section_order)


def _evaluate_at_the_end(training: dict[str, Any]) -> None:
    """spaCy saves a model only when it evaluates one, so any later steps would be lost."""
    steps, every = training["max_steps"], training["eval_frequency"]
    if not (isinstance(steps, int) and isinstance(every, int) and steps >= 0 and every > 0):
        raise LrfrError(
            "training.max_steps must be a whole number, and training.eval_frequency one above 0."
        )
    if steps:
        training["eval_frequency"] = steps // -(-steps // every)


def _override(config: dict[str, Any], name: str, value: Any, task: Task) -> None:
    """A name that starts with no section of the config is a setting of the component."""
    keys = name.split(".")
    *sections, last = keys if keys[0] in config else ["components", task.factory, *keys]
    block: Any = config
    for section in sections:
        block = block.get(section)
        if not isinstance(block, dict):
            raise LrfrError(f"Cannot set '{name}': the config has no section '{section}' there.")
    if sections in (["training"], ["nlp"], ["system"]) and last not in block:
        raise LrfrError(f"Cannot set '{name}'. That section has: {', '.join(sorted(block))}.")
    block[last] = value
