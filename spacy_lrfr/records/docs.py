"""spaCy's Docs to and from Documents, and through those to and from the JSON form."""

import json
from collections.abc import Iterable
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING, Any

from spacy.language import Language
from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab

from ..errors import LrfrError
from ..files.writing import write_whole
from .documents import (
    AttachedPhrase,
    Document,
    Extent,
    Link,
    Mention,
    MentionGroup,
    SenseTarget,
    Tree,
    all_mentions,
)
from .entities import note_symmetric, symmetric_labels, with_arguments
from .json_form import document_from_json, document_to_json
from .kinds import Attachment, Entity, Relation, ScoredMention, Sense
from .marks import extent
from .spans import (
    MENTIONS_KEY,
    TARGETS_KEY,
    TUPLE_KEY,
    identifiers,
    live_groups,
    live_spans,
    mentions_of,
)

if TYPE_CHECKING:
    from ..corpora.report import Report

ID_KEY = "lrfr_id"
META_KEY = "lrfr_meta"

TEACHER = "lrfr_teacher"  # the `component` of a link whose score is a soft label
DENIAL = "not:"  # in a teacher's non-relation, it precedes the label that came closest
AGREEMENT = "agreement with the teacher"  # what a score against its labels is called
# Keys of a document's meta.
LABELLED_BY = "model_labelled_by"  # the teacher's name
UNJUDGED = "lrfr_unjudged"  # labels that may hold of any pair, besides those that are marked
MADE_UP = "lrfr_made_up"  # marks a sentence that is never dev, with any text that it was made from
ONLY_NAMES = "lrfr_only_names"  # true where no mention is marked but those of the listed pairs


def to_doc(document: Document, nlp: Language | Vocab, report: "Report | None" = None) -> Doc:
    """The gold Doc of a document. A token that an annotation cuts is split there.

    document: the text and its annotations.
    nlp: the pipeline whose tokenizer splits a text that has no tokens. No component runs.
    report: where to note the tokens that were split.
    """
    doc = _tokenized(document, nlp, report)

    def span(part: Extent | Mention | SenseTarget, **labels: Any) -> Span:
        found = doc.char_span(part.start, part.end, alignment_mode="expand", **labels)
        if not found:
            place = document.origin or "A document"
            raise LrfrError(f"{place}: the characters {part.start} to {part.end} hold no token.")
        return found

    def relation(link: Link) -> Relation:
        head, tail = spans[link.head], spans[link.tail]
        return Relation(head, tail, link.label, _score(link.score), component=link.component)

    def attachment(phrase: AttachedPhrase) -> Attachment:
        # Where the tokenizer splits a marked word, English compounds end in their head.
        ends = span(phrase.preposition)[0], span(phrase.head)[-1]
        runners_up = tuple((span(head)[-1], score) for head, score in phrase.runners_up)
        return Attachment(*ends, _score(phrase.score), runners_up, component=phrase.component)

    def entity(group: MentionGroup) -> Entity:
        mentions = tuple(spans[m] for m in group.mentions)
        anaphors = tuple(spans[m] for m in group.mentions if m.anaphor)
        return Entity(group.name, group.label, mentions, group.kb_id, anaphors=anaphors)

    spans = {m: span(m, label=m.label, kb_id=m.kb_id, span_id=m.id) for m in all_mentions(document)}
    if spans or document.mentions is not None:
        doc.spans[MENTIONS_KEY] = [found for m, found in spans.items() if not m.anaphor]
    if document.targets is not None:
        doc.spans[TARGETS_KEY] = list(map(span, document.targets))
    if document.tuple_parts is not None:
        doc.spans[TUPLE_KEY] = [span(part, label=part.label) for part in document.tuple_parts]
    if scored := [(mention, mention.score) for mention in spans if mention.score is not None]:
        doc._.lrfr_mentions = [ScoredMention(spans[m], s, component=m.component) for m, s in scored]
    if document.relations:
        doc._.lrfr_relations = map(relation, document.relations)
    if document.entities:
        doc._.lrfr_entities = map(entity, document.entities)
        note_symmetric(doc, document.symmetric_labels)
    if document.non_relations:
        doc._.lrfr_non_relations = map(relation, document.non_relations)
    if document.attachments:
        doc._.lrfr_attachments = map(attachment, document.attachments)
    if document.senses:
        doc._.lrfr_senses = [
            Sense(span(s), s.label, _score(s.score), component=s.component) for s in document.senses
        ]
    if document.partial:
        doc._.lrfr_partial = True
    if document.id is not None:
        doc.user_data[ID_KEY] = document.id
    if document.meta:
        doc.user_data[META_KEY] = document.meta
    return doc


def _score(score: float | None) -> float:
    return 1.0 if score is None else score


def _tokenized(document: Document, nlp: Language | Vocab, report: "Report | None") -> Doc:
    doc, tokens = None, document.tokens
    if tokens is None:
        if isinstance(nlp, Vocab):
            raise LrfrError('The data has no "tokens", so pass the pipeline, not its vocab.')
        doc = nlp.tokenizer(document.text)
        tokens = _extents(doc)
        if tokens and tokens[-1].end + len(doc[-1].whitespace_) != len(document.text):
            raise LrfrError(f"{document.origin or 'A document'}: the tokenizer changes the text.")
    edges = {edge for token in tokens for edge in token}
    starts = _sentence_starts(document)
    cuts = (_marked_edges(document) | starts) - edges
    if report is not None:
        for cut in sorted(cuts):
            place = f"{document.origin}, character {cut}"
            report.repair(place, "an offset fell inside a token, which is split there")
    if doc is None or cuts:
        pieces = _pieces(document.text, edges | cuts, {token.start for token in tokens})
        doc = Doc(
            nlp if isinstance(nlp, Vocab) else nlp.vocab,
            words=[document.text[start:end] for start, end in pieces],
            spaces=[end < after for (_, end), (after, _) in pairwise(pieces)]
            + [end < len(document.text) for _, end in pieces[-1:]],
            **_analysis(document, pieces),
        )
    if starts and document.tree is None:
        for token in doc:
            if token.idx in starts:
                token.is_sent_start = True
    return doc


def _extents(doc: Doc) -> list[Extent]:
    rows = doc.to_array(["IDX", "LENGTH"]).tolist()
    return [Extent(start, start + length) for start, length in rows]


def _sentence_starts(document: Document) -> set[int]:
    """An offset on the space after a word means the word that follows."""
    text = document.text
    return {
        start + (start > 0 and text[start : start + 1] == " " and not text[start - 1].isspace())
        for start in document.sentence_starts or ()
    }


def _marked_edges(document: Document) -> set[int]:
    parts: list[Extent | Mention | SenseTarget] = [*all_mentions(document), *document.senses]
    parts += [part for phrase in document.attachments for part in (phrase.preposition, phrase.head)]
    parts += document.targets or ()
    edges = {edge for part in parts for edge in (part.start, part.end)}
    return {edge for edge in edges if 0 <= edge <= len(document.text)}


def _pieces(text: str, edges: set[int], token_starts: set[int]) -> list[Extent]:
    """Cut the text at `edges`. As in spaCy, one space after a token belongs to no token."""
    pieces: list[Extent] = []
    for start, end in pairwise(sorted(edges | {0, len(text)})):
        if text[start] == " " and start not in token_starts and pieces and pieces[-1].end == start:
            start += 1
        if start < end:
            pieces.append(Extent(start, end))
    return pieces


def _analysis(document: Document, pieces: list[Extent]) -> dict[str, Any]:
    """The tree or the tags, as arguments of `Doc`. A piece that is no token hangs on the last."""
    tree = document.tree
    if document.tokens is None or (tree is None and document.tuple_tags is None):
        return {}
    position = {piece.start: index for index, piece in enumerate(pieces)}
    places = [position[token.start] for token in document.tokens]

    def spread(values: list[Any], defaults: list[Any]) -> list[Any]:
        for place, value in zip(places, values, strict=True):
            defaults[place] = value
        return defaults

    if tree is None:
        return {"tags": spread(document.tuple_tags or [], [""] * len(pieces))}
    neighbours = [max(index - 1, places[0]) for index in range(len(pieces))]
    return {
        "heads": spread([places[head] for head in tree.heads], neighbours),
        "deps": spread(tree.deps, ["dep"] * len(pieces)),
        "pos": spread(tree.pos, [""] * len(pieces)),
        "tags": spread(tree.tags, [""] * len(pieces)),
    }


def from_doc(
    doc: Doc, *, mentions_key: str = MENTIONS_KEY, targets_key: str = TARGETS_KEY
) -> Document:
    """The document of a Doc: all our records, with its tokens, sentences and tree.

    mentions_key, targets_key: the span groups of mentions and of sense targets.
    """

    def mention(span: Span) -> Mention:
        place = span.start_char, span.end_char, span.label_
        details: dict[str, Any] = {}
        if span.kb_id or span.id:
            details["kb_id"], details["id"] = identifiers(span)
        if record := scored.get(place):
            details.update(score=record.score, component=record.component)
        if place[:2] in anaphors:
            details["anaphor"] = True
        return Mention(*place, **details)

    def group(e: Entity) -> MentionGroup:
        return MentionGroup(e.name, e.label, tuple(map(mention, e.mentions)), e.kb_id)

    def link(r: Relation) -> Link:
        return Link(mention(r.head), mention(r.tail), r.label, r.score, component=r.component)

    def phrase(a: Attachment) -> AttachedPhrase:
        ends = tokens[a.preposition.i], tokens[a.head.i]
        runners_up = tuple((tokens[head.i], score) for head, score in a.runners_up)
        return AttachedPhrase(*ends, a.score, runners_up=runners_up, component=a.component)

    def sense(s: Sense) -> SenseTarget:
        return SenseTarget(*extent(s.preposition), s.label, s.score, component=s.component)

    tokens = _extents(doc)
    scored = {(m.span.start_char, m.span.end_char, m.label): m for m in doc._.lrfr_mentions}
    has_mentions = mentions_key in doc.spans or doc.has_annotation("ENT_IOB")
    spans = mentions_of(doc, mentions_key) if has_mentions else [m.span for m in scored.values()]
    relations, entities = doc._.lrfr_relations, doc._.lrfr_entities
    anaphors = {extent(s) for e in entities for s in e.anaphors}.difference(map(extent, spans))
    document = Document(
        doc.text,
        id=doc.user_data.get(ID_KEY),
        meta=_as_json(doc.user_data.get(META_KEY, {})),
        tokens=tokens,
        mentions=list(map(mention, spans)),
        relations=list(map(link, relations)),
        non_relations=list(map(link, doc._.lrfr_non_relations)),
        partial=bool(doc._.lrfr_partial),
        attachments=list(map(phrase, doc._.lrfr_attachments)),
        senses=list(map(sense, doc._.lrfr_senses)),
    )
    if entities:
        document.entities = list(map(group, with_arguments(entities, relations)))
        document.symmetric_labels = sorted(symmetric_labels(doc))
    document.mentions = all_mentions(document)
    if not (document.mentions or has_mentions):
        document.mentions = None
    if targets_key in doc.spans:
        document.targets = [Extent(s.start_char, s.end_char) for s in live_spans(doc, targets_key)]
    if len(doc) and doc.has_annotation("SENT_START"):
        document.sentence_starts = [token.idx for token in doc if token.is_sent_start]
    if TUPLE_KEY in doc.spans:
        document.tuple_parts = [mention(span) for span in live_spans(doc, TUPLE_KEY)]
        if doc.has_annotation("TAG"):
            document.tuple_tags = [token.tag_ for token in doc]
    elif len(doc) and doc.has_annotation("DEP"):
        document.tree = Tree(
            heads=[token.head.i for token in doc],
            deps=[token.dep_ for token in doc],
            pos=[token.pos_ for token in doc],
            tags=[token.tag_ for token in doc],
        )
    return document


def _as_json(meta: Any) -> dict[str, Any]:
    """A DocBin turns lists into tuples; this turns them back."""
    return json.loads(json.dumps(meta, default=str)) if meta else {}


def write_docbin(docs: Iterable[Doc], path: str | Path) -> None:
    """Write Docs with their records as a DocBin. A failure leaves the old file as it was.

    docs: the Docs, which are left unchanged.
    path: the file, whose name should end in `.spacy`.
    """
    path = Path(path)
    if path.is_dir():
        raise LrfrError(f"{path} is a folder. Name a file, such as {path / 'train.spacy'}.")
    docbin = DocBin(store_user_data=True)
    for doc in docs:
        with live_groups(doc):
            docbin.add(doc)
    write_whole(path, docbin.to_bytes())


def to_json(doc: Doc) -> dict[str, Any]:
    """A Doc in the JSON form: its text, tokens, mentions and records, but not its parse."""
    if not isinstance(doc, Doc):
        raise LrfrError(f"to_json takes a Doc, got {type(doc).__name__}.")
    return document_to_json(from_doc(doc))


def from_json(nlp: Language | Vocab, data: dict[str, Any]) -> Doc:
    """The Doc that a record in the JSON form describes, with its mentions in `spans["lrfr"]`.

    nlp: the pipeline whose tokenizer splits the text; a vocab is enough if the data has tokens.
    data: what `to_json` or `lrfr annotate` gave.
    """
    if not isinstance(nlp, Language | Vocab):
        raise LrfrError(f"nlp must be a spaCy pipeline or a vocab, got {type(nlp).__name__}.")
    return to_doc(document_from_json(data, check_targets=True), nlp)


# How far a gold Doc can be trusted.


def _meta(doc: Doc) -> dict:
    return doc.user_data.get(META_KEY) or {}


def is_taught(doc: Doc) -> bool:
    """Whether its labels are a teacher's. A person's corrections are complete, so they are not."""
    return bool(doc._.lrfr_partial) and LABELLED_BY in _meta(doc)


def is_made_up(doc: Doc) -> bool:
    return MADE_UP in _meta(doc)


def made_from(doc: Doc) -> str:
    return _meta(doc).get(MADE_UP, "")


def lacks_mentions(doc: Doc) -> bool:
    """Whether some mentions may be unmarked. A teacher leaves out pairs, but never mentions."""
    return ONLY_NAMES in _meta(doc) or (bool(doc._.lrfr_partial) and not is_taught(doc))


def unjudged_labels(doc: Doc) -> frozenset[str]:
    """The relation labels that nobody looked for in this Doc."""
    labels = _meta(doc).get(UNJUDGED) or ()
    return frozenset([labels] if isinstance(labels, str) else labels)


def lacks_negatives(golds: Iterable[Doc]) -> bool:
    """Whether no pair in these gold Docs is known to be unrelated."""
    return all(doc._.lrfr_partial and not doc._.lrfr_non_relations for doc in golds)
