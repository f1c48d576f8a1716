"""Runs a pipeline over entries, in flat memory, and sets aside the documents that fail."""

import errno
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, BinaryIO

from spacy.pipeline import Lemmatizer
from spacy.tokens import Doc

from ..entities.known_names import KnownName
from ..errors import LrfrError
from ..files.finding import Input
from ..files.pipelines import import_code
from ..files.reading import FileError
from ..pipeline.layout import add_layout
from ..pipeline.lookup import load_trained
from ..pipeline.names import add_names
from ..progress import progress
from ..records.docs import to_json
from ..records.extensions import MENTIONS_KEY
from ..records.json_form import ENTITY_KEYS, Record
from .abilities import Abilities, add_facts, make_quick
from .entries import Entry, Layout, read_entries
from .outputs import (
    EXPORTERS,
    FACTS_CSV,
    Annotated,
    Exporter,
    OutputFormat,
    least_certain_first,
    write,
)
from .preparing import Preparer

_BATCH_CHARACTERS = 100_000  # the parser takes about 1 GB for as many
_SCORE_DIGITS = 6

OnReject = Callable[[Record], object]


@dataclass(frozen=True)
class JobOptions:
    """The options of `lrfr annotate`, whose help explains them."""

    pipeline: str
    layout: Layout = Layout()
    to: OutputFormat = "jsonl"
    threshold: float | None = None
    tokens: bool = False
    uncertain_first: bool = False
    code: str | None = None
    batch_size: int = 128
    facts: bool = False
    names: tuple[KnownName, ...] = ()

    @property
    def exporter(self) -> Exporter:
        return FACTS_CSV if self.facts and self.to == "csv" else EXPORTERS[self.to]


@dataclass
class Tally:
    """What became of a job's inputs."""

    documents: int = 0
    rejected: int = 0
    unreadable: list[str] = field(default_factory=list)  # a message for each such input


class Annotator:
    """A loaded pipeline. Use it from one thread at a time, since it works in memory zones."""

    def __init__(self, options: JobOptions) -> None:
        import_code(options.code)
        self.options = options
        self.nlp = load_trained(options.pipeline)
        if options.facts:
            add_facts(self.nlp)
        if options.names:
            if not Abilities(self.nlp).mention_keys:
                raise LrfrError("--names needs a pipeline that finds mentions or their relations.")
            add_names(self.nlp, options.names)
        make_quick(self.nlp, relations_only=options.to != "jsonl")
        add_layout(self.nlp)
        self.abilities = abilities = Abilities(self.nlp)
        self._written = ["mentions"] * bool(abilities.mention_keys) + abilities.predicted
        if abilities.groups_mentions:
            self._written += ENTITY_KEYS
        if options.tokens or options.to == "prodigy":
            self._written += ["tokens", "sentence_starts"]
        self._prepare = Preparer(self.nlp, abilities, self._written)
        needs_relations = options.to != "jsonl" or options.threshold is not None
        if needs_relations and "relations" not in self._written:
            option = "--threshold" if options.to == "jsonl" else f"--to {options.to}"
            raise LrfrError(f"{option} is for relations, and {options.pipeline} extracts none.")
        if options.threshold is not None:
            abilities.set_threshold(options.threshold)
        # A pipeline that fails on everything should stop the job, not fill the rejects file.
        probe = self.nlp.make_doc("It runs." if abilities.parses else "")
        for key in abilities.mention_keys:
            probe.spans[key] = []
        self.nlp(probe)
        abilities.check_encoders()

    def annotate(self, entries: Iterable[Entry], on_reject: OnReject) -> Iterator[Annotated]:
        """The good documents, in order. Each bad one goes to `on_reject`, with its cause."""
        for batch in _batches(entries, self.options.batch_size):
            yield from self._survivors(batch, on_reject)

    def annotate_input(self, source: Input, on_reject: OnReject) -> Iterator[Annotated]:
        """As `annotate`, for the documents of one file."""
        return self.annotate(read_entries(source, self.options.layout), on_reject)

    def write(self, inputs: Sequence[Input], output: BinaryIO, on_reject: OnReject) -> Tally:
        """Write the documents of all the inputs to one file, going on past any that fails."""
        tally = Tally()

        def entries() -> Iterator[Entry]:
            for source in inputs:
                try:
                    yield from read_entries(source, self.options.layout)
                except FileError as error:
                    tally.unreadable.append(str(error))

        def reject(record: Record) -> None:
            tally.rejected += 1
            on_reject(record)

        with progress(self.annotate(entries(), reject), "Annotating", unit=" documents") as done:
            ordered = least_certain_first(done) if self.options.uncertain_first else done
            tally.documents = write(ordered, output, self.options.exporter)
        return tally

    def _survivors(self, batch: Sequence[Entry], on_reject: OnReject) -> list[Annotated]:
        try:
            return self._run(batch)
        except Exception as error:
            if isinstance(error, OSError) and error.errno != errno.ENOMEM:
                raise  # the machine's fault, which every other document would meet too
            if len(batch) == 1:
                on_reject(_rejection(batch[0], error))
                return []
        middle = len(batch) // 2
        halves = batch[:middle], batch[middle:]
        return [document for half in halves for document in self._survivors(half, on_reject)]

    def _run(self, batch: Sequence[Entry]) -> list[Annotated]:
        encode = self.options.exporter.encode
        with self.nlp.memory_zone():
            kept, docs = zip(*map(self._prepare, batch), strict=True)
            results = list(self.nlp.pipe(docs, batch_size=len(docs)))
            records = [self._record(*pair) for pair in zip(kept, results, strict=True)]
            if self.options.uncertain_first:
                is_export = self.options.to != "jsonl"
                values = self.abilities.uncertainties(results, relations_only=is_export)
                for record, value in zip(records, values, strict=True):
                    record["uncertainty"] = round(value, _SCORE_DIGITS)
        for _, component in self.nlp.pipeline:
            if isinstance(component, Lemmatizer):
                component.cache.clear()  # it keeps every word that it meets, zone or no zone
        return [Annotated(encode(r).encode(), r.get("uncertainty", 0.0)) for r in records]

    def _record(self, kept: Record, doc: Doc) -> Record:
        for key in self.abilities.mention_keys[:1]:
            if key != MENTIONS_KEY and key in doc.spans:
                doc.spans[MENTIONS_KEY] = list(doc.spans[key])
        found = to_json(doc)
        # Entities that came with the document stay, though the pipeline groups none.
        has_entities = "entities" in found and "mentions" in self._written
        grouped = ENTITY_KEYS if has_entities or self.abilities.groups_mentions else ()
        keys = [*self._written, *grouped]
        record = {**kept, **{key: _rounded(found[key]) for key in keys if key in found}}
        if kept.get("mentions") and "mentions" in keys:
            # A supplied mention keeps its own fields, such as the id of an entity.
            own = {(m["start"], m["end"], m.get("label") or ""): m for m in kept["mentions"]}
            record["mentions"] = [
                {**own.get((m["start"], m["end"], m["label"]), {}), **m} for m in found["mentions"]
            ]
        for key in ("relations", *grouped, "attachments", "senses"):
            record[key] = record.pop(key, [])  # last, so that annotating again moves nothing
        return record


def _rounded(value: Any) -> Any:
    if isinstance(value, list):
        return [_rounded(item) for item in value]
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    return round(value, _SCORE_DIGITS) if isinstance(value, float) else value


def _batches(entries: Iterable[Entry], size: int) -> Iterator[list[Entry]]:
    batch: list[Entry] = []
    characters = 0
    try:
        for entry in entries:
            batch.append(entry)
            characters += _size(entry.content)
            if len(batch) >= size or characters >= _BATCH_CHARACTERS:
                yield batch
                batch, characters = [], 0
    except FileError:
        if batch:
            yield batch  # what came before the damage is still good
        raise
    if batch:
        yield batch


def _size(content: Any) -> int:
    if isinstance(content, Doc):
        return content[-1].idx if len(content) else 0
    text = content.get("text") if isinstance(content, dict) else content
    return len(text) if isinstance(text, str) else 0


def cause_of(error: BaseException) -> str:
    """An error as the rejects file words it."""
    if isinstance(error, MemoryError):
        return "memory ran out. Make smaller documents, as with --split, or use a larger machine."
    return str(error) if isinstance(error, LrfrError) else f"{type(error).__name__}: {error}"


def _rejection(entry: Entry, error: Exception) -> Record:
    cause = cause_of(error)
    content = entry.content.text if isinstance(entry.content, Doc) else entry.content
    return {"file": str(entry.source), entry.unit: entry.number, "cause": cause, "content": content}
