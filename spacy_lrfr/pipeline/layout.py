"""Two steps that hide a text's layout from spaCy's own tagger, parser and NER.

`lrfr_hide_layout` passes on a copy of the Doc that holds only its plain words.
`lrfr_restore_layout` puts the copy's annotations on the caller's Doc, and passes that on. So does
any other component of ours that meets the copy first. A Doc that is plain already is not copied.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from spacy import attrs
from spacy.language import Language
from spacy.pipeline import EntityRuler, SpanRuler
from spacy.symbols import PUNCT, SPACE
from spacy.tokens import Doc, Span
from spacy.util import filter_spans

from ..features.layout import PlainText, PlainWords, note_words, plain_text, plain_words

HIDE, RESTORE = "lrfr_hide_layout", "lrfr_restore_layout"
# The second of each plays that part in a pipeline of format 2.
PARAGRAPHS = "lrfr_paragraphs"
_HIDERS, _RESTORERS = (HIDE, PARAGRAPHS), (RESTORE, "lrfr_restore_mentions")
_HOLDER = "lrfr_hold_mentions"
# All that these write can be carried over. Any other component is given the caller's own Doc.
_STOCK = {
    *("tok2vec", "tagger", "morphologizer", "parser", "senter", "sentencizer", "attribute_ruler"),
    *("lemmatizer", "trainable_lemmatizer", "ner", "entity_ruler", "span_ruler"),
}
_TAG, _POS, _MORPH, _LEMMA, _DEP, _HEAD, _SENT_START, _ENT_IOB = (
    int(attrs.IDS[name])
    for name in ("TAG", "POS", "MORPH", "LEMMA", "DEP", "HEAD", "SENT_START", "ENT_IOB")
)
_WORD_COLUMNS: list[Any] = [_TAG, _POS, _MORPH, _LEMMA]
_ANNOTATIONS: list[Any] = [*_WORD_COLUMNS, _DEP, _SENT_START, _ENT_IOB]


class _Original(NamedTuple):
    doc: Doc
    words: PlainWords
    entities: dict[tuple[int, int, int], Span]  # those that it came with, by place in the copy


_ORIGINALS: "WeakKeyDictionary[Doc, _Original]" = WeakKeyDictionary()


class LayoutHider:
    """The component `lrfr_hide_layout`. It also starts a sentence after each heading, item or row,
    and gives a bare Doc the tokens of its plain text: "Sachs.[5]" is no longer "Sachs.[5" and "]".
    """

    def __init__(self, nlp: Language) -> None:
        self.nlp = nlp
        self._ruled: tuple[list[int], frozenset[str]] = [], frozenset()

    def __call__(self, doc: Doc) -> Doc:
        plain = plain_text(text := doc.text)
        if plain is not None and self._is_bare(doc, text):
            doc = self._retokenized(doc, plain)
        if note_words(doc, plain) is None:
            return doc
        mark_sentences(doc)
        # A sourced component still knows only the pipeline that it was made in.
        if doc.vocab is not self.nlp.vocab or not (readers := self._readers()):
            return doc
        return plain_copy(doc, self._ruled_words(readers))

    def _is_bare(self, doc: Doc, text: str) -> bool:
        """Whether it has no annotations, and no tokens of the caller's own."""
        if doc.spans or doc.to_array(_ANNOTATIONS)[1:].any() or doc.has_annotation("ENT_IOB"):
            return False
        return _same_tokens(doc, self.nlp.tokenizer(text))

    def _retokenized(self, doc: Doc, plain: PlainText) -> Doc:
        fresh = plain.tokenize(self.nlp.tokenizer)
        if _same_tokens(doc, fresh):
            return _set(doc, ["NORM"], fresh.to_array("NORM"))
        fresh.user_data, fresh.cats, fresh._context = doc.user_data, doc.cats, doc._context
        return fresh

    def _readers(self) -> list[Any]:
        """The components that would get the copy. There are none unless it is sure to come back."""
        steps = [(self.nlp.get_pipe_meta(name).factory, step) for name, step in self.nlp.pipeline]
        place = next((n for n, (_, step) in enumerate(steps) if step is self), len(steps))
        later = steps[place + 1 :]
        if not any(factory in _RESTORERS for factory, _ in later):
            return []
        readers: list[Any] = []
        for factory, step in later:
            if factory not in _STOCK:
                return readers if factory.startswith("lrfr_") and factory != _HOLDER else []
            readers.append(step)
        return readers

    def _ruled_words(self, readers: list[Any]) -> frozenset[str]:
        """The words of rulers' patterns. They stay as typed, so that "L’Oréal" still matches."""
        rulers = [step for step in readers if isinstance(step, EntityRuler | SpanRuler)]
        sizes = [len(ruler.patterns) for ruler in rulers]
        if sizes != self._ruled[0]:
            texts = (text for ruler in rulers for rule in ruler.patterns for text in _texts(rule))
            unusual = (text for text in texts if not text.isascii() or text.isupper())
            words = (token.text for text in unusual for token in self.nlp.tokenizer(text))
            self._ruled = sizes, frozenset(words)
        return self._ruled[1]


def _texts(pattern: Any) -> Iterator[str]:
    if isinstance(pattern, str):
        yield pattern
    elif isinstance(pattern, dict):
        yield from _texts([value for key, value in pattern.items() if key != "label"])
    elif isinstance(pattern, list):
        for part in pattern:
            yield from _texts(part)


def _set(doc: Doc, columns: list[Any], values: Any) -> Doc:
    return doc.from_array(columns, values)


def _same_tokens(doc: Doc, other: Doc) -> bool:
    return np.array_equal(doc.to_array("ORTH"), other.to_array("ORTH"))


def mark_sentences(doc: Doc) -> None:
    """Say where a line end ends a sentence, so that the parser joins nothing across it."""
    if (words := plain_words(doc)) is None or doc.has_annotation("DEP"):
        return
    starts = doc.to_array("SENT_START")
    starts[words.openers[words.follows_break]] = 1
    _set(doc, [_SENT_START], starts)


def plain_copy(doc: Doc, as_typed: frozenset[str] = frozenset()) -> Doc:
    """A Doc of the plain words and their annotations, or the Doc itself if it has no layout.

    as_typed: words that keep their typography.
    """
    if (words := plain_words(doc)) is None:
        return doc
    spelling: Any = words.spelling.to_array(["ORTH", "SPACY"])
    if as_typed:
        typed = doc.to_array("ORTH")[words.places]
        for n in (typed != spelling[:, 0]).nonzero()[0].tolist():
            if not as_typed.isdisjoint((word := doc[words.places[n]].text, word.lower())):
                spelling[n, 0] = typed[n]
    copy = Doc(doc.vocab, spelling[:, 0].tolist(), spelling[:, 1].astype(bool).tolist())
    # The tokenizer knows that "ca" in "can't" is "can".
    norms, lower = doc.to_array(["NORM", "LOWER"])[words.places].T
    has_own_norm = (norms != lower) | (lower == copy.to_array("LOWER"))
    _set(copy, ["NORM"], norms * (has_own_norm & ~words.is_mark))
    columns = [*_WORD_COLUMNS, *([_DEP, _HEAD] if doc.has_annotation("DEP") else [_SENT_START])]
    table = words.to_array(doc, columns)
    if _SENT_START in columns:
        table[words.follows_break, -1] = 1
    _set(copy, columns, table)
    _set(copy, [_ENT_IOB], doc.to_array("ENT_IOB")[words.places].clip(max=2) // 2 * 2)
    entities = {}
    for entity in doc.ents:
        start, end = words.places.searchsorted([entity.start, entity.end]).tolist()
        entities[start, end, entity.label] = entity
    moved = [_span(copy, start, end, span) for (start, end, _), span in entities.items()]
    copy.set_ents([span for span in moved if len(span)], default="unmodified")
    _ORIGINALS[copy] = _Original(doc, words, entities)
    return copy


def _span(doc: Doc, start: int, end: int, like: Span) -> Span:
    return Span(doc, start, end, like.label, kb_id=like.kb_id, span_id=like.id)


@Language.component(RESTORE)
def as_given(doc: Doc) -> Doc:
    """The caller's Doc with the annotations of this plain copy of it. Any other Doc is returned."""
    if (original := _ORIGINALS.pop(doc, None)) is None:
        return doc
    _restore_words(doc, original)
    _restore_sentences(doc, original)
    _restore_spans(doc, original)
    if len(doc.tensor):
        shape = len(original.doc), doc.tensor.shape[1]
        original.doc.tensor = np.zeros_like(doc.tensor, shape=shape)
        original.doc.tensor[original.words.places] = doc.tensor
    return original.doc


def _restore_words(copy: Doc, original: _Original) -> None:
    doc, places = original.doc, original.words.places
    found, (orth, is_space) = copy.to_array(_WORD_COLUMNS), doc.to_array(["ORTH", "IS_SPACE"]).T
    # Layout is tagged too, since spaCy's components warn of a Doc that is tagged only in part.
    table = np.zeros((len(doc), len(_WORD_COLUMNS)), dtype=np.uint64)
    table[:, 0] = doc.vocab.strings.add("_SP")
    table[:, 1] = np.where(is_space, SPACE, PUNCT)
    table[:, 2] = doc.vocab.morphology.add("")
    table[:, 3] = orth
    table[:, ~found.any(0)] = 0
    table[places] = found
    _set(doc, _WORD_COLUMNS, table)


def _restore_sentences(copy: Doc, original: _Original) -> None:
    """Layout hangs on the word before it, or on the next one if it opens a sentence."""
    doc, words = original.doc, original.words
    places, everything = words.places, np.arange(len(doc))
    marked = copy.to_array("SENT_START")
    firsts = (marked == 1).nonzero()[0]
    starts = words.openers[firsts].tolist()
    if not copy.has_annotation("DEP"):
        column = np.full(len(doc), -1 if marked.all() else 0).astype(np.uint64)
        column[places] = np.where(marked == 1, column[0], marked)
        column[starts] = 1
        _set(doc, [_SENT_START], column)
        return
    heads = places[(places.searchsorted(everything, "right") - 1).clip(0)]
    for start, first in zip(starts, places[firsts].tolist(), strict=True):
        heads[start:first] = first
    arcs = np.full(len(doc), doc.vocab.strings.add("dep"), dtype=np.uint64)
    arcs[places] = copy.to_array("DEP")
    heads[places] = places[copy.to_array("HEAD").astype(np.int64) + np.arange(len(copy))]
    _set(doc, [_DEP, _HEAD], np.stack([arcs, (heads - everything).astype(np.uint64)], 1))


def _restore_spans(copy: Doc, original: _Original) -> None:
    doc, words = original.doc, original.words

    def restored(spans: Any) -> Iterator[Span]:
        for span in spans:
            own = words.places[span.start : span.end][~words.is_mark[span.start : span.end]]
            if (given := original.entities.get((span.start, span.end, span.label))) is not None:
                yield given
            elif len(own):
                yield _span(doc, own[0], own[-1] + 1, span)

    wordless = [span for (start, end, _), span in original.entities.items() if start == end]
    is_complete = copy.has_annotation("ENT_IOB", require_complete=True)
    entities = filter_spans([*restored(copy.ents), *wordless])
    doc.set_ents(entities, default="outside" if is_complete else "unmodified")
    for key, group in copy.spans.items():
        doc.spans[key] = list(dict.fromkeys([*doc.spans.get(key, ()), *restored(group)]))


@Language.factory(HIDE, retokenizes=True)
def make_hider(nlp: Language, name: str) -> LayoutHider:
    return LayoutHider(nlp)


def add_layout(nlp: Language) -> None:
    """Put the two steps around the stock components with which a pipeline starts, in place of any
    that it has. Call this once those components are all there."""
    for name in nlp.component_names:
        if nlp.get_pipe_meta(name).factory in (*_HIDERS, RESTORE):
            nlp.remove_pipe(name)
    factories = [nlp.get_pipe_meta(name).factory for name in nlp.component_names]
    start = end = int(factories[:1] == [_HOLDER])
    while end < len(factories) and factories[end] in _STOCK:
        end += 1
    if end < len(factories):
        nlp.add_pipe(RESTORE, before=end)
    else:
        nlp.add_pipe(RESTORE)
    nlp.add_pipe(HIDE, before=start)
