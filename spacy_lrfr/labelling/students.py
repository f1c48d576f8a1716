"""Training from a schema: a teacher labels the texts, and an ordinary run learns from them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from spacy.language import Language

from ..corpora import corpus_of
from ..errors import LrfrError
from ..files.saving import check_destination
from ..files.writing import check_outputs, whole_file
from ..jobs.entries import Layout
from ..records.json_form import KEYS, Record, document_to_json, own_fields
from ..tasks.catalogue import task_named
from ..training import run
from ..training.config import saved_component
from ..training.options import Options
from .denials import made_up
from .labeller import Labeller, journal_for, write_labelled
from .schema import Schema, read_schema
from .unlisted import beyond_lists

# A teacher misses a fifth of the mentions, so one that is calibrated to it would be too high.
_TAUGHT_THRESHOLD = 0.25


def train(options: Options) -> Language:
    """Have the teacher label `options.data` by `options.schema`, and train on its labels."""
    output = None if options.output is None else Path(options.output)
    if output is not None:
        check_destination(output)
    with _labelled(options, output) as (options, _):
        return run.train(options)


def write_labels(options: Options, path: Path) -> Options:
    """Write the teacher's labels to a file. Returns the options for training on that file."""
    with _labelled(options, path) as (options, records), whole_file(path) as file:
        write_labelled(records, file)
    return replace(options, data=path)


@contextmanager
def _labelled(options: Options, output: Path | None) -> Iterator[tuple[Options, list[Record]]]:
    """The labelled records, and the options for training on them.

    The teacher's answers are kept beside `output` until the block has succeeded.
    """
    assert options.schema is not None
    if "schema" not in task_named(options.task).options:
        raise LrfrError(f"A schema describes relations, so it cannot train {options.task}.")
    check_outputs([output], options.files)
    schema = read_schema(options.schema)
    layout = Layout.of(options.format, options.split, options.encoding, options.fields)
    options = replace(options, format=None, fields=None)  # those were the texts'
    gold = [] if options.gold is None else options.read(options.gold, "gold").documents
    if isinstance(options.dev, str | Path):
        options.read(options.dev)  # so that a fault shows before the teacher's slow work
    labeller = Labeller(schema, options.teacher, options.pipeline or options.resume, layout)
    if options.resume is not None:  # --pipeline then serves the teacher alone
        options = replace(options, pipeline=None)
    with journal_for(output, options.teacher) as journal:
        records = labeller(options.data, journal, {document.text for document in gold})  # type: ignore[arg-type]
        records = [*map(_less_own_fields, records), *map(document_to_json, gold)]
        records = _with_made_up(records, labeller, options.seed)
        yield _with_types(replace(options, data=records), schema, records), records


def _with_made_up(records: list[Record], labeller: Labeller, seed: int) -> list[Record]:
    """With the sentences that teach a student denials, and names that are on no list."""
    schema, documents = labeller.schema, corpus_of(records).documents
    more = made_up(schema, documents, labeller.nlp, seed)
    if any(not kind.says for kind in schema.own_types):
        return list(map(document_to_json, beyond_lists(schema.own_types, documents, seed) + more))
    return records + list(map(document_to_json, more))


def _less_own_fields(record: Record) -> Record:
    own = own_fields(record)
    return {key: value for key, value in record.items() if key in KEYS and key not in own}


def _with_types(options: Options, schema: Schema, records: list[Record]) -> Options:
    """The schema's types and symmetries, for the relations that have any example."""
    labels = {link.get("label") for record in records for link in record.get("relations") or ()}
    if not labels:
        raise LrfrError("The teacher found no relation in the texts, so there is none to learn.")
    learnt = [relation for relation in schema.relations if relation.label in labels]
    saved = options.resume and saved_component(options.resume, task_named(options.task))
    types = dict(saved.block["label_types"]) if saved else {}
    for label in (label for label in schema.labels if label in labels - types.keys()):
        pairs = [{"head": list(r.head), "tail": list(r.tail)} for r in learnt if r.label == label]
        types[label] = pairs if len(pairs) > 1 else pairs[0]
    symmetric = (*options.symmetric_labels, *(each.label for each in learnt if each.symmetric))
    settings: dict[str, Any] = {"label_types": types}
    may_train = options.resume is None and options.mentions in ("auto", "train")
    if may_train and any(kind.says for kind in schema.own_types):
        options = replace(options, mentions="train")
        settings["recogniser.threshold"] = _TAUGHT_THRESHOLD
    settings |= options.settings or {}
    return replace(options, symmetric_labels=symmetric, settings=settings)
