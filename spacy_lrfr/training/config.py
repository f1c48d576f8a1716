"""Settles a run's options against its data and base pipeline, and writes them as a spaCy config."""

import copy
import math
import os
import warnings
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, NamedTuple

from spacy.language import DEFAULT_CONFIG, Language
from spacy.util import load_config
from thinc.api import Config

from ..errors import LrfrError, LrfrWarning
from ..pipeline.lookup import assigns
from ..progress import logger
from ..records.spans import MENTIONS_KEY
from ..tasks.blocks import Block
from ..tasks.catalogue import task_named
from ..tasks.interfaces import TaskSpec
from . import presets
from .base import best_installed, load_base, trim_base
from .data import Dataset, read_corpora, titles
from .mentions import choose_mode
from .options import Options, Reading

IN_MEMORY = "(in memory)"  # in place of a path
_TASK_OPTIONS = ("mentions", "symmetric_labels", "window")
_FIXED_BY_TRAINING = ("encoder", "vectors", "pipeline_vectors", "clusters", "cluster_prefix")


class Plan(NamedTuple):
    """A run that is ready to start: its config, and the data and base pipeline that it names."""

    config: Config
    dataset: Dataset


class Saved(NamedTuple):
    """The component that a run resumes: its name, and its config block."""

    name: str
    block: Block


def plan(options: Options) -> Plan:
    """Read the data and the base pipeline, and choose the settings that suit them."""
    task = task_named(options.task)
    saved = None
    if options.resume is not None:
        if (saved := saved_component(options.resume, task)) is None:
            raise LrfrError(
                f"{options.resume} is not a saved pipeline with a component '{task.factory}'."
            )
        options = _resumed(options, task, saved.block)
    _check(options, task)
    settings = options.settings or {}
    seed = settings.get("system.seed", options.seed)
    corpora = read_corpora(options)
    pipeline = options.pipeline or _path(options.resume) or best_installed()
    nlp = load_base(pipeline)
    if saved is None:
        trim_base(nlp, options.preset, task)

    mode, reason = Options.mentions, None
    if "mentions" in task.options:
        spans_key = saved.block["spans_key"] if saved else MENTIONS_KEY
        spans_key = settings.get("spans_key", spans_key)
        mode, reason = choose_mode(
            options.mentions, corpora[0], nlp, spans_key, resuming=saved is not None
        )
    dataset = Dataset(replace(options, pipeline=pipeline, mentions=mode, seed=seed), nlp, corpora)
    for title, corpus in zip(titles(options), corpora, strict=True):
        logger.info(f"{title} ({corpus.format})\n{corpus.report}")
    logger.info(f"Base pipeline: {_name_or_folder(pipeline, 'config.cfg')}")
    if reason is not None:
        logger.info(f"Mentions: {mode} ({reason}).")

    config = _config(dataset, saved)
    for name, value in settings.items():
        _override(config, name, value)
    _evaluate_at_the_end(config["training"])
    return Plan(config, dataset)


def _check(options: Options, task: TaskSpec) -> None:
    idle = [name for name in _TASK_OPTIONS if name not in task.options]
    options.warn_of_idle(idle, f"on {task.name}")
    if options.resume is not None:
        return
    presets.check_preset(task, options.preset, options.encoder)
    if options.mentions == "pipeline" and not presets.keeps_parser(task, options.preset):
        raise LrfrError(
            "--mentions pipeline needs the base pipeline's NER, which "
            f"--preset {options.preset} removes."
        )
    if not str((options.settings or {}).get("ngrams")).startswith("clusters"):
        options.warn_of_idle(("clusters", "cluster_prefix"), "without --set ngrams=clusters")


# Resuming


def saved_component(folder: str | Path, task: TaskSpec) -> Saved | None:
    """The component of a saved pipeline that does a task, if it has one."""
    path = Path(folder, "config.cfg")
    if not path.is_file():
        return None
    blocks = load_config(path, interpolate=True)["components"]
    names = [name for name, block in blocks.items() if block.get("factory") == task.factory]
    if not names:
        return None
    name = task.factory if task.factory in names else names[0]
    return Saved(name, blocks[name])


def lacks_recogniser(run: Plan) -> bool:
    """Whether a run is to train a recogniser, but resumes a component that holds none."""
    (block,) = run.config["components"].values()
    return run.dataset.options.mentions == "train" and not block.get("recogniser")


def _resumed(options: Options, task: TaskSpec, saved: Block) -> Options:
    """The options, with what the saved component has fixed."""
    changes: dict[str, Any] = {"preset": presets.preset_of(task, saved), "encoder": None}
    if presets.reads_own_transformer(saved):
        changes["encoder"] = presets.OWN_TRANSFORMER
    if saved.get("recogniser"):
        changes["mentions"] = "train"
    overruled = [name for name in ("preset", "mentions") if name in changes]
    overruled = [name for name in overruled if changes[name] != getattr(options, name)]
    reason = "with --resume, which keeps the saved model's"
    options.warn_of_idle([*_FIXED_BY_TRAINING, *overruled], reason)
    if options.negative_labels == Reading.negative_labels and "negative_labels" in saved:
        changes["negative_labels"] = saved["negative_labels"]
    return replace(options, **changes)


# The config


def _config(dataset: Dataset, saved: Saved | None) -> Config:
    options, task = dataset.options, dataset.task
    name = saved.name if saved else task.factory
    component = _component_block(dataset, saved)
    words = sum(map(len, dataset.golds[0]))
    config = copy.deepcopy(dict(DEFAULT_CONFIG))
    config["paths"]["train"] = _path(options.data)
    config["paths"]["dev"] = _path(options.dev)
    config["paths"]["pipeline"] = _name_or_folder(options.pipeline, "config.cfg")
    config["system"]["seed"] = int(options.seed)
    config["nlp"] |= {"lang": dataset.nlp.lang, "pipeline": [name], "batch_size": 256}
    config["components"] = {name: component}
    config["training"] |= presets.training_block(task, options.preset, component, words)
    config["initialize"]["components"] = {
        name: {
            "vectors": _path(options.vectors),
            "pipeline_vectors": options.pipeline_vectors,
            "clusters": _path(options.clusters),
            "cluster_prefix": options.cluster_prefix,
            "resume": options.resume and _path(Path(options.resume, name)),
        }
    }
    if (extension := dataset.extension) is not None:
        config["training"] |= presets.extending_block()
        taught = sorted(extension.labels | extension.new_types)
        config["initialize"]["components"][name]["only_labels"] = taught
        component["label_types"] = extension.label_types() | component.get("label_types", {})
    config["data"] = _data_block(options)
    config["corpora"] = {
        part: {"@readers": "spacy_lrfr.Corpus.v2", "part": part} for part in ("train", "dev")
    }
    config["initialize"]["before_init"] = {"@callbacks": "spacy_lrfr.begin_run.v1"}
    config["training"]["before_to_disk"] = {"@callbacks": "spacy_lrfr.calibrate.v1"}
    return Config(config, is_interpolated=False, section_order=DEFAULT_CONFIG.section_order)


def _component_block(dataset: Dataset, saved: Saved | None) -> Block:
    options, task, corpus = dataset.options, dataset.task, dataset.corpora[0]
    if saved is not None:
        block = saved.block
    else:
        encoder = _name_or_folder(options.encoder, "config.*") if options.encoder else None
        if not encoder and presets.PRESETS[options.preset].encoder and dataset.nlp.lang != "en":
            warnings.warn(
                f"The encoder of --preset {options.preset} knows only English, and the language is "
                f"'{dataset.nlp.lang}'. Name a multilingual one, as in "
                f"--encoder {presets.MULTILINGUAL_ENCODER}.",
                LrfrWarning,
                stacklevel=2,
            )
        recogniser = options.mentions == "train"
        block = presets.component_block(task, options.preset, encoder, recogniser=recogniser)
        if "reads_parse" in (templates := block["templates"]["preset"]):
            templates["reads_parse"] = assigns(dataset.nlp, "token.dep")
    is_text = any(document.tuple_parts is None for document in corpus.documents)
    if block["require_parse"] and is_text and not assigns(dataset.nlp, "token.dep"):
        block["require_parse"] = False
        logger.info("It has no parser, so the model goes by word order and will be less accurate.")
    chosen = {name: getattr(options, name) for name in (*_TASK_OPTIONS, "negative_labels")}
    chosen["corpus_symmetric_labels"] = corpus.symmetric_labels
    task.configure(block, dataset.golds[0], chosen)
    return block


def _data_block(options: Options) -> Block:
    """The options that decide the Examples, from which `spacy train` makes them again."""
    reading = {field.name: getattr(options, field.name) for field in fields(Reading)}
    return {
        "task": options.task,
        "data": "${paths.train}",
        "dev": "${paths.dev}",
        "pipeline": "${paths.pipeline}",
        "seed": "${system.seed}",
        "preset": options.preset,
        "mentions": options.mentions,
        "encoder": options.encoder and str(options.encoder),
        "resume": _path(options.resume),
        **reading,
        "negative_labels": list(options.negative_labels),
        "fields": dict(options.fields or {}) or None,
    }


def _path(value: Any) -> str | None:
    if isinstance(value, str | os.PathLike):
        return str(Path(value).absolute())
    return None if value is None else IN_MEMORY


def _name_or_folder(name: str | Path | Language | None, marker: str) -> str:
    """A folder, known by the file `marker`, has to be found again from any other directory."""
    if not isinstance(name, str | Path):
        return IN_MEMORY
    return str(Path(name).absolute() if any(Path(name).glob(marker)) else name)


def _override(config: dict[str, Any], name: str, value: Any) -> None:
    """A name that starts with no section of the config is a setting of the component."""
    keys = name.split(".")
    if keys[0] in ("paths", "corpora", "data"):
        raise LrfrError(f"Cannot set '{name}'. The data and how to read it have their own options.")
    if keys[0] not in config:
        keys = ["components", *config["components"], *keys]
    *sections, last = keys
    block: Any = config
    for section in sections:
        block = block.get(section)
        if not isinstance(block, dict):
            raise LrfrError(f"Cannot set '{name}': the config has no section '{section}' there.")
    if sections in (["training"], ["nlp"], ["system"]) and last not in block:
        raise LrfrError(f"Cannot set '{name}'. That section has: {', '.join(sorted(block))}.")
    block[last] = copy.deepcopy(value)


def _evaluate_at_the_end(training: dict[str, Any]) -> None:
    """spaCy saves a model only when it evaluates one, so any later steps would be lost."""
    steps, every = training["max_steps"], training["eval_frequency"]
    if not (isinstance(steps, int) and isinstance(every, int) and steps >= 0 and every > 0):
        raise LrfrError(
            "training.max_steps must be a whole number, and training.eval_frequency one above 0."
        )
    if steps:
        training["eval_frequency"] = steps // math.ceil(steps / every)
    if isinstance(patience := training["patience"], int) and patience > 0:
        # Less would stop the run before its first evaluation, and keep the untrained model.
        training["patience"] = max(patience, training["eval_frequency"])


def hide_paths(block: dict[str, Any]) -> None:
    """Cut each absolute path in a config down to its last name, so that the config can be shared.

    A component's settings stay, since it may need a path to load. A tuned encoder needs none.
    """
    for key, value in block.items():
        if isinstance(value, dict) and "factory" not in value:
            hide_paths(value)
        elif isinstance(value, dict) and presets.is_tuned(value):
            hide_paths(value["context"])
        elif isinstance(value, str) and os.path.isabs(value):
            block[key] = Path(value).name
