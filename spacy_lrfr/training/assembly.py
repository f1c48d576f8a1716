"""Puts a component in its place in the base pipeline, and finishes the pipeline around it."""

from collections.abc import Mapping, Sequence
from typing import Any, cast

from spacy.language import Language
from spacy.pipeline import EntityRuler, SpanRuler
from spacy.training import Example

from ..errors import LrfrError
from ..pipeline.component import TensorPipe
from ..pipeline.layout import HIDE, add_layout
from ..pipeline.mentions import HOLD, RECOGNISER_STEP, RESTORE, mention_finders
from ..pipeline.rules.ruler import RELATION_RULER
from ..progress import progress
from ..records.docs import AGREEMENT
from ..tasks.catalogue import RECOGNISER, TASKS
from .config import hide_paths
from .data import Dataset
from .presets import is_tuned

_TUNED_NEEDS = ("onnxruntime>=1.18", "tokenizers>=0.19")


def add_component(nlp: Language, name: str, block: Mapping[str, Any]) -> TensorPipe:
    """Add an untrained component, ahead of those that read its records.

    nlp: the base pipeline.
    name: the component's name. It takes the place of any component that has that name.
    block: its config block.
    """
    settings = dict(block)
    factory = settings.pop("factory")
    before = _next_after(nlp, factory)
    if name in nlp.component_names:
        later = nlp.component_names[nlp.component_names.index(name) + 1 :]
        before = later[0] if later else None
        nlp.remove_pipe(name)
    return cast(TensorPipe, nlp.add_pipe(factory, name, config=settings, before=before))


def _next_after(nlp: Language, factory: str) -> str | None:
    """The first component that must run later than this one."""
    order = [task.factory for task in TASKS.values()]
    order.insert(order.index(TASKS["relation"].factory) + 1, RELATION_RULER)
    order.insert(order.index(RECOGNISER.factory) + 1, "lrfr_entities")
    later = order[order.index(factory) + 1 :]
    return next((n for n in nlp.component_names if nlp.get_pipe_meta(n).factory in later), None)


def finish(component: TensorPipe, dataset: Dataset, scores: Mapping[str, Any]) -> None:
    """Give a trained component's pipeline its source of mentions, and its meta.

    component: the trained component, in the data set's pipeline.
    dataset: the data that it learnt from.
    scores: its dev scores.
    """
    nlp, task, mode = dataset.nlp, dataset.task, dataset.options.mentions
    record = _describe(nlp)
    if dataset.extension is not None:  # its mentions, its calibration and its dev scores stay
        return
    record["dev"][task.name] = dict(scores)
    if dataset.is_taught:
        record["dev"][task.name]["agreement"] = True
    if task is RECOGNISER:
        _arrange(nlp, component, "train")
        _record_mention_scores(nlp, scores)
    elif "mentions" in task.options:
        record["mentions"] = mode
        _arrange(nlp, component, mode)
        if dataset.from_raw_text:
            _fit_to_raw_text(component, dataset)


def _describe(nlp: Language) -> dict[str, Any]:
    """Make the pipeline's meta and config its own. Returns our part of the meta."""
    origin = {field: nlp.meta[field] for field in ("name", "version")}
    record = nlp.meta.setdefault("lrfr", {"base": origin})
    record.setdefault("dev", {})
    nlp.meta |= {"name": "lrfr_pipeline", "version": "0.0.0", "author": "", "email": "", "url": ""}
    nlp.meta["description"] = f"spacy_lrfr components on {nlp.lang}_{record['base']['name']}"
    if any(map(is_tuned, nlp.config["components"].values())):  # for `spacy package`
        nlp.meta["requirements"] = sorted({*nlp.meta.get("requirements", ()), *_TUNED_NEEDS})
    hide_paths(nlp.config)  # a base pipeline from `spacy train` names its own data
    return record


def _arrange(nlp: Language, component: TensorPipe, mode: str) -> None:
    key = component.annotations.supplied["mentions"]
    finders = [name for name in mention_finders(nlp, key) if name != component.name]
    if mode == "given":
        _remove(nlp, finders)
    elif mode == "train":
        if component.recogniser is None and component.spec is not RECOGNISER:
            raise LrfrError(f"'{component.name}' holds no recogniser. Train it again.")
        rulers = EntityRuler | SpanRuler
        _remove(nlp, [name for name in finders if not isinstance(nlp.get_pipe(name), rulers)])
        performance = nlp.meta.get("performance", {})
        nlp.meta["performance"] = {k: v for k, v in performance.items() if k[:4] != "ents"}
        if component.recogniser is not None:
            before = _next_after(nlp, RECOGNISER.factory)
            nlp.add_pipe(RECOGNISER_STEP, "ner", config={"owner": component.name}, before=before)
    _remove(nlp, [HOLD, RESTORE])
    if finders := mention_finders(nlp, key):
        nlp.add_pipe(HOLD, config={"spans_key": key}, first=True)
        nlp.add_pipe(RESTORE, config={"spans_key": key, "rulers": True}, after=finders[-1])
    if HIDE in nlp.component_names:  # its place may have changed
        add_layout(nlp)


def _remove(nlp: Language, names: Sequence[str]) -> None:
    for name in names:
        if name in nlp.component_names:
            nlp.remove_pipe(name)


def _fit_to_raw_text(component: TensorPipe, dataset: Dataset) -> None:
    """Calibrate and score the component on what the whole pipeline makes of the dev set's text."""
    nlp, golds = dataset.nlp, [example.reference for example in dataset.split.dev]
    later = nlp.pipe_names[nlp.pipe_names.index(component.name) :]
    docs = nlp.pipe((gold.text for gold in golds), disable=later)
    docs = progress(docs, "Reading dev", total=len(golds), unit=" documents")
    examples = [Example(doc, gold) for doc, gold in zip(docs, golds, strict=True)]
    if dataset.split.held_out:
        component.calibrate_found(examples)
    for _ in component.pipe(example.predicted for example in examples):
        pass
    scores = component.score(examples) | component.diagnose(examples)
    recorded = nlp.meta["lrfr"]["dev"][dataset.task.name]
    recorded.update({name: scores[name] for name in recorded.keys() & scores.keys()})
    _record_mention_scores(nlp, scores)


def _record_mention_scores(nlp: Language, scores: Mapping[str, Any]) -> None:
    figures = {measure: scores[f"{RECOGNISER.factory}_{measure}"] for measure in "prf"}
    figures[RECOGNISER.annotations.metric] = figures["f"]
    nlp.meta["lrfr"]["dev"][RECOGNISER.name] = figures


def describe_scores(dataset: Dataset) -> str:
    """The dev score that a finished pipeline's user will get, in words."""
    if dataset.extension is not None:
        return dataset.extension.report()
    task, scores = dataset.task, dataset.nlp.meta["lrfr"]["dev"]
    line = f"{task.name} {100 * scores[task.name].get(task.annotations.metric, 0):.1f}"
    if not (task.includes and dataset.from_raw_text):
        measure = AGREEMENT if dataset.is_taught else "score"
        given = ", with gold mentions" if task.includes else ""
        return f"Dev {measure}{given}: {line}.{_baseline(dataset)}"
    if not dataset.has_only_names:  # or the gold lacks most mentions, and their score is no guide
        line = f"{RECOGNISER.name} {100 * scores[RECOGNISER.name]['f']:.1f}, {line}"
    return (
        f"Dev {AGREEMENT if dataset.is_taught else 'F1'} from raw text: {line}.{_baseline(dataset)}"
    )


def _baseline(dataset: Dataset) -> str:
    """A teacher that accepts most pairs is easy to agree with."""
    golds = [example.reference for example in dataset.split.dev]
    accepted = sum(len(gold._.lrfr_relations) for gold in golds)
    if not (dataset.is_taught and accepted):
        return ""
    score = 2 * accepted / (2 * accepted + sum(len(gold._.lrfr_non_relations) for gold in golds))
    return f" Saying yes to every pair that the teacher judged would score {100 * score:.1f}."
