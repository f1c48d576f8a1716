"""`spacy_lrfr.train`, `label` and `evaluate`. docs/python.md is their reference."""

import random
import re
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import fields as fields_of
from pathlib import Path
from typing import Any, cast

import numpy as np
import torch
from spacy.language import Language

from .errors import LrfrError, LrfrWarning
from .files.pipelines import import_code
from .files.writing import check_outputs, whole_file
from .jobs.entries import Layout
from .labelling import students
from .labelling.labeller import Labeller, Texts, journal_for, write_labelled
from .labelling.schema import SchemaSource, read_schema
from .labelling.teacher import TeacherSource
from .pipeline.lookup import load_trained, require_components
from .training import evaluation, run
from .training.options import MENTION_MODES, Data, Options, Reading, flag_of
from .training.presets import PRESETS

# The library's messages name the options of `lrfr`. These are their names in Python.
_ARGUMENTS = {flag_of(field.name): field.name for field in fields_of(Options)} | {
    "--no-pipeline-vectors": "pipeline_vectors=False",
    "--strict": "strict=True",
    "--partial": "partial=True",
}
_CHOICES = "|".join([*PRESETS, *MENTION_MODES])
_OPTION = re.compile(
    rf"`lrfr [^`]*`|({'|'.join(_ARGUMENTS)})(?![\w-])(?: ({_CHOICES})\b| ([\w.]+)=(\w+))?"
)


def train(
    task: str,
    data: Data | Texts,
    dev: Data | None = None,
    pipeline: str | Path | Language | None = None,
    preset: str = Options.preset,
    seed: int = Options.seed,
    mentions: str = Options.mentions,
    schema: SchemaSource | None = None,
    output: str | Path | None = None,
    **options: Any,
) -> Language:
    """Train a component, and return a new pipeline that runs it on raw text.

        nlp = spacy_lrfr.train("relation", "annotations.jsonl")

    task: "relation", "mentions", "pp-attachment" or "preposition-sense".
    data: a path, or gold Docs, or dicts in a JSON format.
    dev: held-out data of the same kinds. By default, a tenth of `data`.
    pipeline: the base, as a name, a folder or a Language, which is left as it was.
    preset: the kind of model.
    seed: seeds the split and the weights.
    mentions: where the pipeline gets its mentions: "auto", "train", "pipeline" or "given".
    schema: the relations in words, as a file or a dict. `data` is then text, as for `label`.
    output: a folder to save the result in. Without it, nothing is written.
    options: the other options of `lrfr train`, such as `resume`; `settings` is its `--set`.
    """
    with _in_python_words(), _own_randomness():
        chosen = Options(
            task, cast(Data, data), dev, pipeline, preset, seed, mentions, schema, output, **options
        )
        import_code(chosen.code)
        return run.train(chosen) if schema is None else students.train(chosen)


def label(
    schema: SchemaSource,
    texts: Texts,
    teacher: TeacherSource | None = None,
    *,
    pipeline: str | Path | Language | None = None,
    output: str | Path | None = None,
    split: str | None = None,
    format: str | None = None,
    encoding: str | None = None,
    fields: Mapping[str, str] | None = None,
) -> list[dict[str, Any]]:
    """Have a teacher label texts. Returns records in our JSON form, which `train` takes.

        records = spacy_lrfr.label("schema.yml", ["Ada Byron joined Acme."])

    schema: the relations in words, as a file or a dict.
    texts: a path that `lrfr annotate` reads, or strings, Docs or dicts.
    teacher: an entailment model's name or folder, or a function from a list of
        (sentence, statement) pairs to the probability that each sentence entails its statement.
    pipeline: finds the sentences and the mentions.
    output: a JSON Lines file to write too. With it, an interrupted run resumes.
    split, format, encoding, fields: how to read the texts, as for `lrfr annotate`.
    """
    with _in_python_words():
        path = None if output is None else Path(output)
        check_outputs([path], [each for each in (schema, texts) if isinstance(each, str | Path)])
        layout = Layout.of(format, split, encoding, fields)
        with journal_for(path, teacher) as journal:
            records = Labeller(read_schema(schema), teacher, pipeline, layout)(texts, journal)
            if path is not None:
                with whole_file(path) as file:
                    write_labelled(records, file)
        return records


def evaluate(
    nlp: Language | str | Path,
    data: Data,
    raw: bool = False,
    *,
    task: str | None = None,
    **options: Any,
) -> dict[str, Any]:
    """Score a pipeline on a corpus. Returns what `lrfr evaluate --json` prints.

    nlp: a trained pipeline, or its folder or package name.
    data: the gold, in any form that `train` takes.
    raw: start from the bare text, rather than from the gold mentions or targets.
    task: which to score, if the pipeline and the data have several in common.
    options: how to read the data, as for `read_corpus`.
    """
    with _in_python_words():
        nlp = load_trained(nlp) if isinstance(nlp, str | Path) else nlp
        require_components(nlp)
        corpus = Reading(**options).read(data)
        return evaluation.evaluate(nlp, corpus, task_name=task, raw=raw).scores


def _reworded(message: str) -> str:
    def argument(match: re.Match) -> str:
        flag, choice, key, value = match.groups()
        if flag is None:
            return match[0]  # a whole command
        if key:
            return f'`{_ARGUMENTS[flag]}={{"{key}": "{value}"}}`'
        return f'`{_ARGUMENTS[flag]}="{choice}"`' if choice else f"`{_ARGUMENTS[flag]}`"

    return _OPTION.sub(argument, message)


@contextmanager
def _in_python_words() -> Iterator[None]:
    show = warnings.showwarning

    def show_reworded(message: Any, *details: Any) -> None:
        is_ours = isinstance(message, LrfrWarning)
        show(LrfrWarning(_reworded(str(message))) if is_ours else message, *details)

    warnings.showwarning = show_reworded  # type: ignore[assignment]
    try:
        yield
    except LrfrError as error:
        error.args = (_reworded(str(error)),)
        raise
    finally:
        warnings.showwarning = show


@contextmanager
def _own_randomness() -> Iterator[None]:
    """Training seeds the global generators, which are the caller's too."""
    python_state, numpy_state = random.getstate(), np.random.get_state()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        random.setstate(python_state)
        np.random.set_state(numpy_state)
