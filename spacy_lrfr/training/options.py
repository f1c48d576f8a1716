"""The options of a training run, which the command, the Python API and configs all share."""

import os
import warnings
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from numbers import Integral
from pathlib import Path
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..corpora import NEGATIVE_LABELS, Corpus, Document, corpus_of, from_doc, read_corpus
from ..errors import LrfrError, LrfrWarning
from ..tasks.catalogue import task_named
from .presets import PRESETS

Data = str | os.PathLike | Corpus | Iterable[Doc | Example | Document | Mapping[str, Any]]

MENTION_MODES = ("auto", "train", "pipeline", "given")
_FLAGS = {
    "pipeline_vectors": "--no-pipeline-vectors",
    "symmetric_labels": "--symmetric-label",
    "negative_labels": "--negative-label",
    "settings": "--set",
    "fields": "--field",
}


def flag_of(name: str) -> str:
    """The command line's name for an option."""
    return _FLAGS.get(name, "--" + name.replace("_", "-"))


@dataclass(kw_only=True)
class Reading:
    """How to read a corpus. The fields are the keyword arguments of `read_corpus`."""

    format: str | None = None
    negative_labels: Collection[str] = NEGATIVE_LABELS
    strict: bool = False
    partial: bool = False
    encoding: str | None = None
    fields: Mapping[str, str] | None = None

    def __post_init__(self) -> None:
        self.negative_labels = _labels(self.negative_labels)

    def read(self, data: Data, name: str = "data") -> Corpus:
        """Read a corpus.

        data: a path, or gold Docs, Examples or dicts. A `Corpus` is taken as it is.
        name: what messages call data that has no path.
        """
        if isinstance(data, Corpus):
            return data
        settings = {field.name: getattr(self, field.name) for field in fields(Reading)}
        if isinstance(data, str | os.PathLike):
            return read_corpus(os.fspath(data), **settings)
        if isinstance(data, Doc | Mapping | bytes) or not isinstance(data, Iterable):
            raise LrfrError(
                f"{name} must be a path, or a list of Docs or dicts; got {type(data).__name__}."
            )
        del settings["encoding"]
        return corpus_of((_record(item, name) for item in data), name=name, **settings)


@dataclass
class Options(Reading):
    """All that a user chooses for one run of training. docs/commands.md explains each option."""

    task: str
    data: Data
    dev: Data | None = None
    pipeline: str | Path | Language | None = None
    preset: str = "fast"
    seed: int = 0
    mentions: str = "auto"
    schema: str | os.PathLike | Mapping[str, Any] | None = None
    output: str | Path | None = None
    teacher: str | Path | Callable | None = None
    gold: Data | None = None
    split: str | None = None
    symmetric_labels: Collection[str] = ()
    window: int | None = None
    encoder: str | Path | None = None
    vectors: str | Path | None = None
    pipeline_vectors: bool = True
    clusters: str | Path | None = None
    cluster_prefix: int | None = None
    resume: str | Path | None = None
    lean: bool = False
    settings: Mapping[str, Any] | None = None
    code: str | Path | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        self.symmetric_labels = _labels(self.symmetric_labels)
        self._check_types()
        task_named(self.task)
        if self.preset not in PRESETS:
            raise LrfrError(f"Unknown preset '{self.preset}'. Choose from: {', '.join(PRESETS)}.")
        if self.mentions not in MENTION_MODES:
            modes = ", ".join(MENTION_MODES)
            raise LrfrError(f"--mentions must be one of {modes}; got '{self.mentions}'.")
        for name in ("teacher", "gold", "split"):
            if self.schema is None and getattr(self, name) is not None:
                raise LrfrError(f"{flag_of(name)} belongs with --schema.")

    def _check_types(self) -> None:
        if not isinstance(self.pipeline, str | Path | Language | None):
            kind = type(self.pipeline).__name__
            raise LrfrError(f"pipeline must be a name, a folder or a Language; got {kind}.")
        if not isinstance(self.settings, Mapping | None):
            raise LrfrError(f"settings must be a dict; got {type(self.settings).__name__}.")
        for name in ("output", "vectors", "clusters", "resume"):
            if not isinstance(value := getattr(self, name), str | Path | None):
                raise LrfrError(f"{name} must be a path; got {type(value).__name__}.")
        _check_number("seed", self.seed, least=0)
        if self.window is not None:
            _check_number("window", self.window, least=0)
        if self.cluster_prefix is not None:
            _check_number("cluster_prefix", self.cluster_prefix, least=1)

    @property
    def files(self) -> list[str | Path]:
        """The inputs that are paths, apart from the base pipeline, which a run may replace."""
        inputs = self.data, self.dev, self.schema, self.gold, self.vectors, self.clusters, self.code
        return [path for path in inputs if isinstance(path, str | Path)]

    def warn_of_idle(self, names: Sequence[str], reason: str) -> None:
        """Warn that options have no effect, if they were given.

        names: the options.
        reason: the end of the sentence that begins with "No effect".
        """
        if given := [name for name in names if getattr(self, name) != getattr(Options, name)]:
            flags = ", ".join(map(flag_of, given))
            warnings.warn(f"No effect {reason}: {flags}.", LrfrWarning, stacklevel=3)


def _labels(labels: Collection[str] | None) -> tuple[str, ...]:
    return (labels,) if isinstance(labels, str) else tuple(labels or ())


def _check_number(name: str, value: Any, least: int) -> None:
    if not isinstance(value, Integral) or not least <= int(value) < 2**32:
        raise LrfrError(f"{name} must be a whole number, {least} or more; got {value!r}.")


def _record(item: Any, name: str) -> Any:
    if isinstance(item, Example):
        return from_doc(item.reference)
    if isinstance(item, Doc):
        return from_doc(item)
    if isinstance(item, str):
        raise LrfrError(f"{name} holds bare strings. Give annotated Docs or dicts, or one path.")
    return item
