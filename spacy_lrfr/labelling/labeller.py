"""Texts and a schema -> model-labelled records in our JSON form."""

import os
import shutil
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from textwrap import shorten
from typing import Any, BinaryIO, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc, Span

from ..errors import LrfrError, LrfrWarning
from ..files.finding import Input, find_inputs
from ..files.writing import is_stream
from ..jobs.abilities import Abilities
from ..jobs.entries import Entry, Layout, read_good_entries, value_entry
from ..jobs.outputs import EXPORTERS, Annotated, OutputFormat, write
from ..jobs.preparing import Preparer
from ..progress import logger, progress
from ..records.docs import LABELLED_BY, ONLY_NAMES, TEACHER, from_doc
from ..records.documents import Link
from ..records.json_form import Record, document_to_json
from ..records.spans import MENTIONS_KEY, mentions_of
from ..tasks.catalogue import RECOGNISER
from ..training.base import best_installed, load_base
from ..training.mentions import mention_finders
from .language_model import LanguageModel, is_address
from .mentions import taught_mentions, term_finder
from .questions import MAX_DISTANCE, Claim, claims_about, clear_of, links_of, stated_links
from .schema import Schema
from .teacher import TeacherSource, ask, teacher_of

Texts = str | os.PathLike | Iterable[str | Path | Doc | Mapping[str, Any]]

_JUDGED_KEYS = ("mentions", "relations", "non_relations")
_BROUGHT = "lrfr_brought_mentions"
_NEARLY_NONE, _NEARLY_ALL, _ENOUGH_PAIRS = 0.01, 0.85, 20


class _Text(NamedTuple):
    record: Record  # what the input gave
    doc: Doc
    is_gold: bool  # whether the input has relations, which stay as they are


class _Verdict(NamedTuple):
    claims: list[Claim]
    relations: list[Link]
    non_relations: list[Link]
    is_whole: bool = True  # false if the teacher left a sentence unanswered


@dataclass(frozen=True)
class Labeller:
    """Has a teacher label texts with the relations of a schema.

    teacher: a Hugging Face name or folder, a language model's address, or a function. None is the
        default model.
    pipeline: finds the sentences and the mentions. None is the best installed English one.
    layout: how to read the texts that are files.
    """

    schema: Schema
    teacher: TeacherSource | None = None
    pipeline: str | Path | Language | None = None
    layout: Layout = Layout()

    @cached_property
    def nlp(self) -> Language:
        nlp = load_base(self.pipeline or best_installed())
        for name in nlp.pipe_names:
            is_ours = nlp.get_pipe_meta(name).factory == "lrfr_entities"
            if is_ours or getattr(nlp.get_pipe(name), "spec", RECOGNISER) is not RECOGNISER:
                nlp.disable_pipe(name)
        return nlp

    def __call__(
        self, texts: Texts, journal: Path | None = None, skipped: Collection[str] = ()
    ) -> list[Record]:
        """`journal` keeps the teacher's answers. Texts among `skipped` are left out."""
        model = LanguageModel(str(self.teacher)) if is_address(self.teacher) else None
        teacher, name = (None, model.name) if model else teacher_of(self.teacher)
        read = [text for text in self._read(texts) if text.doc.text not in skipped]
        docs = [text.doc for text in read if not text.is_gold]
        if model is None:
            self._check_types(read)
            verdicts = self._entailed(docs, partial(ask, teacher, name, journal=journal))  # type: ignore[arg-type]
        else:
            verdicts = self._generated(docs, model, journal)
        _report(verdicts, self.schema, name)
        each = iter(verdicts)
        return [text.record if text.is_gold else _record(text, next(each), name) for text in read]

    def _read(self, texts: Texts) -> list[_Text]:
        """All of them, so that a fault shows before the teacher's slow work starts."""
        prepare = Preparer(self.nlp, Abilities(self.nlp), _JUDGED_KEYS + ("partial", "meta"))

        def prepared() -> Iterator[tuple[Doc, tuple[Record, bool]]]:
            for entry in _entries(texts, self.layout):
                try:
                    record, doc = prepare(entry)
                except LrfrError as error:
                    raise LrfrError(f"{entry.place}: {error}") from None
                links = doc._.lrfr_relations + doc._.lrfr_non_relations
                is_gold = any(not link.component for link in links)
                if not is_gold:
                    doc._.lrfr_relations, doc._.lrfr_non_relations = [], []
                doc.user_data[_BROUGHT] = MENTIONS_KEY in doc.spans or doc.has_annotation("ENT_IOB")
                yield doc, (record, is_gold)

        docs = self.nlp.pipe(prepared(), as_tuples=True, batch_size=64)
        read = [
            _Text(record, doc, is_gold)
            for doc, (record, is_gold) in progress(docs, "Finding mentions", unit=" documents")
        ]
        if not read:
            raise LrfrError("There is no text to label.")
        return read

    def _check_types(self, read: list[_Text]) -> None:
        known = {span.label_ for text in read for span in mentions_of(text.doc)}
        self.schema.check_types(known | _findable_types(self.nlp))

    def _entailed(self, docs: list[Doc], ask: Callable) -> list[_Verdict]:
        if types := self.schema.own_types:
            bare = [doc for doc in docs if not doc.user_data[_BROUGHT]]
            terms, stock = term_finder(types, self.nlp), self.schema.types - {t.name for t in types}
            known = [
                _beside(terms(d), [s for s in mentions_of(d) if s.label_ in stock]) for d in bare
            ]
            taught = taught_mentions(bare, known, types, ask) if bare else []
            for doc, *spans in zip(bare, known, taught, strict=True):
                _set_mentions(doc, _beside(*spans))
        claims = [list(claims_about(doc, self.schema)) for doc in docs]
        every = [claim for own in claims for claim in own]
        answers = ask(question for claim in every for question in claim.questions)
        answers |= ask(q for claim in every if claim.support(answers) >= 0.5 for q in claim.rivals)
        return [_Verdict(own, *links_of(own, answers)) for own in claims]

    def _generated(
        self, docs: list[Doc], model: LanguageModel, journal: Path | None
    ) -> list[_Verdict]:
        terms = term_finder(self.schema.own_types, self.nlp)
        known = [
            (mentions_of(d), False) if d.user_data[_BROUGHT] else (terms(d), True) for d in docs
        ]
        verdicts = []
        for doc, reading in zip(docs, model.read(docs, known, self.schema, journal), strict=True):
            _set_mentions(doc, reading.mentions)
            claims = [
                claim
                for claim in claims_about(doc, self.schema)
                if any(s.start_char <= claim.head.start < s.end_char for s in reading.answered)
            ]
            links = stated_links(claims, reading.relations, doc.text)
            verdicts.append(_Verdict(claims, *links, reading.is_whole))
        return verdicts


def _beside(first: list[Span], second: list[Span]) -> list[Span]:
    """The first spans, and those of the second that overlap none of them."""
    return first + clear_of(second, first)


def _set_mentions(doc: Doc, spans: list[Span]) -> None:
    doc.spans[MENTIONS_KEY] = sorted(spans, key=lambda span: (span.start, -span.end))


def _record(text: _Text, verdict: _Verdict, teacher: str) -> Record:
    document = from_doc(text.doc)
    listed = {mention: mention for mention in document.mentions or ()}
    document.relations, document.non_relations = (
        [replace(link, head=listed[link.head], tail=listed[link.tail]) for link in links]
        for links in (verdict.relations, verdict.non_relations)
    )
    found: Record = {"mentions": [], "non_relations": []} | document_to_json(document)
    # A supplied mention keeps its own fields, such as the id of an entity.
    given = {(m["start"], m["end"]): m for m in text.record.get("mentions") or ()}
    found["mentions"] = [given.get((m["start"], m["end"]), {}) | m for m in found["mentions"]]
    meta = {**document.meta, LABELLED_BY: teacher}
    if not verdict.is_whole:
        meta[ONLY_NAMES] = True
    return text.record | {key: found[key] for key in _JUDGED_KEYS} | {"partial": True, "meta": meta}


def _report(verdicts: list[_Verdict], schema: Schema, teacher: str) -> None:
    """Say what the teacher accepted, and warn where a student could learn nothing from that."""
    pairs: dict[str, list[tuple[bool, Claim]]] = {label: [] for label in schema.labels}
    for verdict in verdicts:
        held = {(link.label, frozenset((link.head, link.tail))) for link in verdict.relations}
        judged = {(c.label, frozenset((c.head, c.tail))): c for c in reversed(verdict.claims)}
        for key, claim in judged.items():
            pairs[claim.label].append((key in held, claim))
    counts = {label: (sum(yes for yes, _ in each), len(each)) for label, each in pairs.items()}
    listed = ", ".join(f"{label} {yes:,} of {n:,}" for label, (yes, n) in counts.items() if n)
    logger.info(f"Model-labelled by {teacher}: {listed or 'no pairs'}.")
    for label, (yes, count) in counts.items() if verdicts else ():
        if problem := _problem(label, yes, count, schema):
            usual = [claim for is_held, claim in pairs[label] if is_held == (2 * yes > count)]
            for sentence, statement in (c.questions[0] for c in usual[:: 1 + len(usual) // 3]):
                problem += f"\n  {shorten(statement, 100)!r} of {shorten(sentence, 200)!r}"
            warnings.warn(f"{schema.name}: {problem}", LrfrWarning, stacklevel=2)


def _problem(label: str, accepted: int, count: int, schema: Schema) -> str:
    if not count:
        first = next(relation for relation in schema.relations if relation.label == label)
        return (
            f"'{label}' found no pair: no sentence has a {' or '.join(first.head)} and a "
            f"{' or '.join(first.tail)} within {MAX_DISTANCE} tokens."
        )
    if not accepted or accepted < _NEARLY_NONE * count:
        return (
            f"the teacher accepted '{label}' for {accepted or 'no'} pair{'s' * (accepted > 1)} of "
            f"{count:,}. Reword its statements, or add text that has the relation. It refused:"
        )
    if count >= _ENOUGH_PAIRS and accepted > _NEARLY_ALL * count:
        return (
            f"the teacher accepted '{label}' for {accepted:,} of {count:,} pairs, so a student may "
            "say yes to any. If some of these are wrong, give the relation `rivals` that say what "
            "they do mean, and add text in which such pairs are not related. It accepted:"
        )
    return ""


def _findable_types(nlp: Language) -> set[str]:
    finders = [nlp.get_pipe(name) for name in mention_finders(nlp)]
    finders += [step.recogniser for _, step in nlp.components if hasattr(step, "recogniser")]
    return {label for finder in finders for label in getattr(finder, "labels", ())}


def _entries(texts: Texts, layout: Layout) -> Iterator[Entry]:
    if isinstance(texts, Doc | Mapping | bytes) or not isinstance(texts, Iterable | os.PathLike):
        kind = type(texts).__name__
        raise LrfrError(f"texts must be a path, or a list of strings, Docs or dicts; got {kind}.")
    items = [Path(texts)] if isinstance(texts, str | os.PathLike) else list(texts)
    if paths := [str(item) for item in items if isinstance(item, Path)]:
        yield from read_good_entries(find_inputs(paths), layout)
    for number, item in enumerate(items, 1):
        if isinstance(item, Doc):
            yield Entry(Input("texts", "texts"), number, item)
        elif not isinstance(item, Path):
            yield value_entry(Input("texts", "texts"), number, item, layout)


@contextmanager
def journal_for(output: Path | None, teacher: TeacherSource | None) -> Iterator[Path | None]:
    """A folder for the teacher's answers: the cache, or one that lasts until `output` is made."""
    if (cache := os.environ.get("LRFR_CACHE")) and not callable(teacher):
        yield Path(cache)
    elif output is None or is_stream(output):
        yield None
    else:
        folder = output.absolute().with_name(f".{output.absolute().name}.teacher")
        yield folder
        shutil.rmtree(folder, ignore_errors=True)


def write_labelled(
    records: list[Record], file: BinaryIO, to: OutputFormat = "jsonl", uncertain_first: bool = False
) -> None:
    """Write a `Labeller`'s records in the format `to`, in order or the least certain first."""
    if uncertain_first:
        records = sorted(records, key=_certainty)
    if to != "jsonl":  # an arrow for each unrelated pair would hide the relations
        records = [{**record, "non_relations": []} for record in records]
    exporter = EXPORTERS[to]
    write((Annotated(exporter.encode(record).encode(), 0.0) for record in records), file, exporter)


def _certainty(record: Record) -> float:
    """That of the teacher's closest decision."""
    links = [*(record.get("relations") or ()), *(record.get("non_relations") or ())]
    return min((link["score"] for link in links if link.get("component") == TEACHER), default=1.0)
