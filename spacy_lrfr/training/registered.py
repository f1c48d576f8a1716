"""The adapter for `spacy train`: the functions that a config names, and the joining of its output.

spaCy would run and save a whole base pipeline at every evaluation, so here it trains the component
alone. The Examples carry the base pipeline's parse and vectors.
"""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import fields
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from spacy.language import Language
from spacy.training import Example
from spacy.util import load_config, load_meta, registry
from thinc.api import Config, warmup_linear

from ..errors import LrfrError
from ..pipeline.lookup import components_of
from ..progress import logger
from ..tasks.catalogue import task_named
from . import run
from .assembly import add_component, describe_scores, finish
from .base import load_base
from .data import Dataset
from .options import Options
from .presets import keeps_parser

# spaCy makes its readers and callbacks afresh at each stage of a run, and gives them nothing in
# common but the pipeline. This lets them parse the data once.
_DATASETS: WeakKeyDictionary[Language, Dataset] = WeakKeyDictionary()


def options_of(config: Config) -> Options:
    """The options in the [data] block of an interpolated config from `lrfr configure`."""
    if "data" not in config:
        raise LrfrError("The config has no [data] block. Write it again with `lrfr configure`.")
    return Options(**config["data"])


def _dataset(nlp: Language) -> Dataset:
    if nlp not in _DATASETS:
        _DATASETS[nlp] = Dataset.load(options_of(nlp.config.interpolate()))
    return _DATASETS[nlp]


@registry.readers("spacy_lrfr.Corpus.v2")
def corpus(part: str) -> Callable[[Language], Iterable[Example]]:
    """Read the data that the config's [data] block describes.

    part: "train" or "dev".
    """
    if part not in ("train", "dev"):
        raise LrfrError(f'A corpus\'s `part` must be "train" or "dev"; got "{part}".')

    def read(nlp: Language) -> Iterator[Example]:
        if part == "train":
            return iter(_dataset(nlp).train)
        return iter(_dataset(nlp).dev_for(components_of(nlp)[-1]))

    return read


@registry.callbacks("spacy_lrfr.begin_run.v1")
def begin_run() -> Callable[[Language], None]:
    """For `before_init`: tell each component which base pipeline parses its Examples."""

    def before_init(nlp: Language) -> None:
        for component in components_of(nlp):
            component.begin_run(_dataset(nlp).nlp)

    return before_init


@registry.callbacks("spacy_lrfr.calibrate.v1")
def calibrate() -> Callable[[Language], Language]:
    """For `before_to_disk`: fit each component's probabilities to the dev set."""

    def before_to_disk(nlp: Language) -> Language:
        recorded = nlp.meta.get("performance", {})
        for component in components_of(nlp):
            # spaCy scored the model as it was before, which is not the one being saved.
            scores = run.calibrate(component, _dataset(nlp))
            recorded.update({name: scores[name] for name in recorded.keys() & scores.keys()})
        return nlp

    return before_to_disk


@registry.batchers("spacy_lrfr.EvenBatches.v1")
def even_batches(batches: int = 50, max_words: int = 30_000) -> Callable:
    """Cut each epoch into batches of even size, so that one schedule suits corpora of any size.

    batches: about how many an epoch has.
    max_words: the size above which there are more.
    """

    def batcher(examples: Iterable[Example]) -> Iterator[list[Example]]:
        examples = list(examples)
        size = min(sum(map(len, examples)) / batches, max_words)
        batch, words = [], 0.0
        for example in examples:
            batch.append(example)
            words += len(example)
            if words >= size:
                yield batch
                batch, words = [], min(words - size, size / 2)
        if batch:
            yield batch

    return batcher


@registry.batchers("spacy_lrfr.FixedBatches.v1")
def fixed_batches(batches: int = 50, max_words: int = 30_000, by_length: bool = False) -> Callable:
    """Repeat the first epoch's `even_batches` in a new order, so that features are built once.

    by_length: whether a batch holds Docs of about one length, which saves a transformer padding.
    """
    groups: list[list[Example]] = []

    def batcher(examples: Iterable[Example]) -> Iterator[list[Example]]:
        examples = list(examples)
        if set(map(id, examples)) != {id(example) for group in groups for example in group}:
            ordered = sorted(examples, key=len) if by_length else examples
            groups[:] = even_batches(batches, max_words)(ordered)
        return iter(random.sample(groups, len(groups)))

    return batcher


@registry.schedules("spacy_lrfr.RiseAndFall.v1")
def rise_and_fall(peak: float, steps: int) -> Any:
    """A learning rate that rises to `peak` over the first tenth of the steps, and falls to zero."""
    return warmup_linear(peak, max(steps // 10, 1), steps + 2)


def assemble(folders: Sequence[Path]) -> Language:
    """Join the outputs of `spacy train` to their base pipeline, and to a source of mentions.

    folders: model-best folders, whose components were trained on the same base pipeline.
    """
    configs = list(map(_trained_config, folders))
    runs = list(map(options_of, configs))
    if len(names := {str(options.pipeline) for options in runs}) > 1:
        raise LrfrError(f"The components were trained on different pipelines: {sorted(names)}.")
    others = [options for options in runs if not _takes_any_base(options)]
    if len({keeps_parser(task_named(options.task), options.preset) for options in others}) > 1:
        presets = ", ".join(sorted({options.preset for options in runs}))
        raise LrfrError(f"These presets differ in whether they keep the parser: {presets}.")
    nlp = load_base(names.pop())
    trained = zip(folders, configs, runs, strict=True)
    for folder, config, options in sorted(trained, key=lambda each: _takes_any_base(each[2])):
        dataset = Dataset.load(options, nlp)
        ((name, block),) = config["components"].items()
        with run.config_errors():
            component = add_component(nlp, name, block).from_disk(folder / name)
        scores = load_meta(folder / "meta.json")["performance"]
        if any(encoder.is_rounded for encoder in component.encoders):
            concluded = run.conclude(component, dataset)
            scores = {name: concluded.get(name, score) for name, score in scores.items()}
        finish(component, dataset, scores)
        logger.info(describe_scores(dataset))
    return nlp


def _takes_any_base(options: Options) -> bool:
    """A tuned encoder needs no parser, but leaves one that an earlier component reads."""
    return options.preset == "tuned" and not task_named(options.task).needs_parser


def _trained_config(folder: Path) -> Config:
    path = folder / "config.cfg"
    config = load_config(path, interpolate=True) if path.is_file() else Config()
    reader = config.get("corpora", {}).get("dev", {})
    if reader.get("@readers") == "spacy_lrfr.Corpus.v1":
        # Formats 1 and 2 kept the options among the reader's arguments.
        names = {field.name for field in fields(Options)}
        config["data"] = {name: value for name, value in reader.items() if name in names}
        config["data"]["data"] = reader["train"]
        config["data"]["preset"] = "light" if reader.get("light") else "fast"
        config["data"]["mentions"] = config["assembly"]["mentions"] or "auto"
    if "data" not in config:
        raise LrfrError(f"{folder} is no output of `spacy train`; name its model-best folder.")
    return config
