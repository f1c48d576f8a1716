"""A run of training: the component joins its base pipeline, learns there, and is saved with it."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from catalogue import RegistryError
from confection import ConfigValidationError
from spacy.language import Language
from spacy.schemas import ConfigSchemaTraining, validate_init_settings
from spacy.training import Example
from spacy.training.loop import (
    create_evaluation_callback,
    create_train_batches,
    train_while_improving,
)
from spacy.util import combine_score_weights, fix_random_seed, registry
from thinc.api import Config

from ..errors import LrfrError
from ..files.pipelines import CODE_ADVICE
from ..files.saving import check_destination, check_nothing_is_lost, config_text, save_pipeline
from ..files.writing import check_outputs
from ..pipeline.component import TensorPipe
from ..pipeline.needs import remove_unneeded
from ..progress import logger, progress
from ..records.docs import AGREEMENT
from ..tasks.catalogue import RECOGNISER, TASKS
from .assembly import add_component, describe_scores, finish
from .config import Plan, hide_paths, lacks_recogniser, plan, saved_component
from .data import Dataset
from .options import Options

Scores = dict[str, Any]

_ROUNDING_LOSS = 0.005  # of the dev score, from which an encoder keeps its full precision
_PARTS = 10
_LOOP_SETTINGS = (
    "dropout",
    "eval_frequency",
    "accumulate_gradient",
    "patience",
    "max_steps",
    "annotating_components",
    "before_update",
)


def train(options: Options) -> Language:
    """Train a component, and return the pipeline that runs it.

    With `options.output` the pipeline is saved too, and the run's config beside it as `TASK.cfg`.
    """
    output = None if options.output is None else Path(options.output)
    if output is not None:
        check_destination(output)
        check_outputs([output], options.files)
    run = plan(options)
    if output is not None:
        # A recogniser named "ner" was trained for another component, and goes with it.
        kept = [*run.dataset.nlp.component_names, *run.config["nlp"]["pipeline"], "ner"]
        check_nothing_is_lost(output, kept, [task.factory for task in TASKS.values()])
    if lacks_recogniser(run):
        run = _after_training_recogniser(options, run)
    config, dataset = run
    nlp = dataset.nlp
    component, scores = fit(run)
    finish(component, dataset, scores)
    component.end_run()
    if options.lean:
        remove_unneeded(nlp)
    if output is not None:
        hide_paths(config)
        save(nlp, output, {f"{options.task}.cfg": config_text(config)})
    logger.info(describe_scores(dataset))
    return nlp


def save(nlp: Language, output: Path, extra_files: dict[str, str] | None = None) -> None:
    """Save a pipeline in place of any that the folder holds.

    nlp: the pipeline.
    output: its folder.
    extra_files: the text of more files to put there, by name.
    """
    save_pipeline(nlp, output, extra_files or {})
    logger.info(f"Saved the pipeline to {output}: {', '.join(nlp.pipe_names)}.")


def _after_training_recogniser(options: Options, run: Plan) -> Plan:
    """A saved model cannot gain a recogniser of its own, so one is trained to stand before it."""
    resumed = options.resume
    assert resumed is not None
    logger.info("Training a recogniser first.")
    data = dict(zip(("data", "dev"), (c.documents for c in run.dataset.corpora), strict=False))
    options = replace(options, **data, format=None, fields=None)  # type: ignore[arg-type]
    (block,) = run.config["components"].values()
    settings = {k: v for k, v in (options.settings or {}).items() if k.startswith("training.")}
    recogniser = Options(
        RECOGNISER.name,
        options.data,
        options.dev,
        run.dataset.nlp,
        seed=options.seed,
        resume=resumed if saved_component(resumed, RECOGNISER) else None,
        settings={**settings, "spans_key": block["spans_key"]},
    )
    nlp = train(recogniser)
    if "ner" not in nlp.component_names:
        nlp.rename_pipe(RECOGNISER.factory, "ner")  # where rulers expect it
    return plan(replace(options, pipeline=nlp, mentions="pipeline"))


def fit(run: Plan) -> tuple[TensorPipe, Scores]:
    """Add a run's component to its base pipeline, and train it there as `spacy train` would.

    Returns the component, with its best weights and calibrated, and its dev scores.
    """
    config, dataset, nlp = run.config.interpolate(), run.dataset, run.dataset.nlp
    ((name, block),) = config["components"].items()
    examples = dataset.train  # while the pipeline is still as it came
    fix_random_seed(config["training"]["seed"])
    with config_errors():
        component = add_component(nlp, name, block)
        settings = registry.resolve(config["training"], schema=ConfigSchemaTraining)
        resources = validate_init_settings(
            component.initialize, config["initialize"]["components"][name], name=name
        )
    component.begin_run(nlp)
    component.initialize(lambda: examples, **resources)
    fix_random_seed(settings["seed"])
    weights = combine_score_weights([dataset.task.score_weights], settings["score_weights"])
    # The Examples are parsed already, so nothing else has to run.
    with nlp.select_pipes(enable=[name]):
        best = _train_to_best(component, dataset, {**settings, "score_weights": weights}, config)
    scores = best | conclude(component, dataset)
    return component, {name: scores.get(name, 0.0) for name in weights}


def _train_to_best(
    component: TensorPipe, dataset: Dataset, settings: dict[str, Any], config: Config
) -> Scores:
    """Run spaCy's loop, and leave the component with the weights that scored best on dev."""
    nlp, optimizer = dataset.nlp, settings["optimizer"]
    batches = create_train_batches(
        nlp, lambda _: dataset.train, settings["batcher"], settings["max_epochs"]
    )
    evaluate = create_evaluation_callback(
        nlp, lambda _: dataset.dev_for(component), settings["score_weights"]
    )
    steps = train_while_improving(
        nlp,
        optimizer,
        batches,
        evaluate,
        exclude=settings["frozen_components"],
        **{name: settings[name] for name in _LOOP_SETTINGS},
    )
    log, close_log = None, None
    if config["training"]["logger"]["@loggers"] != "spacy.ConsoleLogger.v1":
        log, close_log = settings["logger"](nlp, sys.stderr, sys.stderr)
    measure = AGREEMENT if dataset.is_taught else "score"
    checkpoint, scores = b"", {}
    with progress(steps, "Training", total=settings["max_steps"] + 1, unit=" steps") as bar:
        for _, info, is_best in bar:
            if log is not None:
                log(None if is_best is None else info)
            elif is_best is not None and info["step"]:
                bar.clear()
                logger.info(f"Step {info['step']:,}: dev {measure} {100 * info['score']:.1f}")
            # The old labels in dev are the saved model's own, so they favour the untrained step.
            if is_best or is_best is not None and dataset.extension is not None:
                with nlp.use_params(optimizer.averages):
                    checkpoint, scores = component.to_bytes(), info["other_scores"]
    if close_log is not None:
        close_log()
    component.from_bytes(checkpoint)
    return scores


def conclude(component: TensorPipe, dataset: Dataset) -> Scores:
    """Settle a trained component's precision, and calibrate it. Returns its new dev scores."""
    encoder = next((encoder for encoder in component.encoders if encoder.is_rounded), None)
    if encoder is None or not dataset.calibrates:
        return calibrate(component, dataset)
    rounded, checkpoint = _calibrated(component, dataset), component.to_bytes()
    encoder.use_full_precision()
    exact = _calibrated(component, dataset)
    loss, error = _gain(component, exact, rounded)
    if loss - error >= _ROUNDING_LOSS:
        logger.info(f"8 bits cost {100 * loss:.1f} on dev, so the encoder keeps 32.")
        return component.score(exact)
    component.from_bytes(checkpoint)
    return component.score(rounded)


def _gain(component: TensorPipe, one: list[Example], other: list[Example]) -> tuple[float, float]:
    """How much better one prediction of dev scores than another, and the jackknife's standard error
    of that. On a few hundred sentences, chance alone moves the score by half a point."""

    def without(part: int) -> float:
        kept = ([eg for n, eg in enumerate(each) if n % _PARTS != part] for each in (one, other))
        first, second = (component.score(each)[component.annotations.metric] for each in kept)
        return first - second

    if len(one) < 2 * _PARTS:
        return without(-1), 0.0
    return without(-1), float(np.std([without(part) for part in range(_PARTS)])) * (
        _PARTS - 1
    ) ** 0.5


def calibrate(component: TensorPipe, dataset: Dataset) -> Scores:
    """Fit a component's probabilities to dev, if any was held out. Returns its new dev scores."""
    if not dataset.calibrates:
        return {}
    return component.score(_calibrated(component, dataset))


def _calibrated(component: TensorPipe, dataset: Dataset) -> list[Example]:
    examples = dataset.dev_for(component)
    component.calibrate(examples)
    docs = component.pipe(example.predicted for example in examples)
    return list(map(Example, docs, (example.reference for example in examples)))


@contextmanager
def config_errors() -> Iterator[None]:
    """Turn spaCy's complaints about a config into our errors."""
    try:
        yield
    except RegistryError as error:
        raise LrfrError(f"{CODE_ADVICE} spaCy said: {error}") from error
    except ConfigValidationError as error:
        # The message ends with the whole config.
        raise LrfrError(str(error).strip().partition("\n{")[0].strip()) from error
