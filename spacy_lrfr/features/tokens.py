"""A batch of Docs as arrays, read once. Token indices count through the whole batch."""

import threading
import weakref
from collections import deque
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any, TypeVar

import numpy as np
from spacy import attrs
from spacy.strings import get_string_id
from spacy.tokens import Doc, Span
from thinc.util import to_numpy

from .arrays import NONE, Array, lazy, offsets_of, owners_of
from .entities import Entities
from .keys import constant
from .layout import PlainWords, plain_words
from .lexicons import Lexicon
from .products import Property
from .sentences import SentenceRule, punctuated_breaks

_STRINGS = ("ORTH", "LOWER", "SHAPE", "TAG", "POS", "DEP")
_NUMBERS = ("HEAD", "IDX", "LENGTH", "SENT_START", "IS_SPACE", "SPACY")
_COLUMNS = [int(attrs.IDS[name]) for name in _STRINGS + _NUMBERS]
_SPELLING = [int(attrs.IDS[name]) for name in ("PREFIX", "SUFFIX", "IS_PUNCT")]
_SIDES = ["nothing", "the left", "the right", "both sides"]
_TRF_DATA: Any = ("._.", "trf_data", None, None)
_DOC_CHARS = 1 << 32  # more than any Doc has
_READINGS = 2  # of one batch: rules read it with its layout, and models without

T = TypeVar("T")


@lru_cache(maxsize=256)
def _keys_of(*names: str) -> list[Array]:
    return [constant(get_string_id(name)) for name in names]


class Tokens:
    """The tokens of a batch of Docs, as a column for each attribute, in their plain spelling.

    String attributes are spaCy's hashes. Every column has one more entry than there are tokens, a
    blank one, so that the index -1 can stand for "no token". Layout, such as a bullet or a citation
    mark, counts as white space. With `words_only` it is left out, as it is for models; `place`,
    `char` and `length` then say where each word is in its Doc.
    """

    def __init__(
        self,
        docs: Sequence[Doc],
        lexicons: Mapping[str, Lexicon] | None = None,
        sentence_rule: SentenceRule = punctuated_breaks,
        find_entities: "Callable[[Tokens], Entities] | None" = None,
        *,
        words_only: bool = False,
    ) -> None:
        self.docs = docs
        self._words = [plain_words(doc) for doc in docs]
        self._words_only = words_only
        self.strings = docs[0].vocab.strings
        self.lexicons = lexicons or {}
        self.sentence_rule = sentence_rule
        self._find_entities = find_entities
        pairs = zip(docs, self._words, strict=True)
        lengths = np.array([len(w.places if w and words_only else doc) for doc, w in pairs])
        self.doc_starts, self.doc = offsets_of(lengths), owners_of(lengths)
        self.count = len(self.doc)
        table = self._read(_COLUMNS)
        self.follows_break = np.zeros(self.count + 1, dtype=bool)  # a line end that ends a sentence
        self.orth, self.lower, self.shape, self.tag, self.pos, self.dep = table[:6]
        relative, self.char, self.length, starts, is_space, spaced = table[6:].view(np.int64)
        self.marked_start, self.is_space, self.spaced = starts == 1, is_space == 1, spaced == 1
        for words, rows in self._with_layout():
            if words_only:
                self.follows_break[rows], self.is_space[rows] = words.follows_break, words.is_mark
            else:
                self.is_space[rows] = True
                self.is_space[rows][words.places] = words.is_mark
        self.index = np.arange(self.count + 1)
        self.index[-1] = -1
        self.head = self.index + relative
        self.head[relative == 0] = -1
        self._entries: dict[str, Array] = {}
        self._neighbours: dict[int, Array] = {}
        reading = np.vstack([table, self.follows_break, self.is_space])
        self._shared = shared_results(docs[0], reading, self.doc_starts)
        self._has_cut_arcs = False
        if sentence_rule.cuts_arcs and self.sentence[-1] > 1:
            crosses = (self.head >= 0) & (self.sentence[self.head] != self.sentence)
            self.head[crosses], self._has_cut_arcs = -1, bool(crosses.any())

    def _read(self, columns: list[Any]) -> Array:
        """(columns, tokens and the blank)"""
        blank = np.zeros((1, len(columns)), dtype=np.uint64)
        tables = []
        for doc, words in zip(self.docs, self._words, strict=True):
            if words is None:
                table = doc.to_array(columns)
            elif self._words_only:
                table = words.to_array(doc, columns)
            else:
                table = words.respelt(doc, columns)
            tables.append(table.reshape(-1, len(columns)))
        return np.concatenate([*tables, blank]).T.copy()

    def _with_layout(self) -> Iterator[tuple[PlainWords, slice]]:
        """The plain words of each Doc that has layout, and its part of the batch."""
        for number, words in enumerate(self._words):
            if words is not None:
                yield words, slice(*self.doc_starts[number : number + 2].tolist())

    def column(self, attribute: int) -> Array:
        """Any other attribute, by spaCy's number for it."""
        return self._read([attribute])[0]

    @lazy
    def place(self) -> Array:
        """Each token's index in its own Doc."""
        places = np.append(self.index[:-1] - self.doc_starts[self.doc], -1)
        for words, rows in self._with_layout() if self._words_only else ():
            places[rows] = words.places
        return places

    @lazy
    def typed(self) -> Array:
        """`orth` as the Docs have it."""
        typed = self.orth.copy()
        for number, words in enumerate(self._words):
            if words is not None:
                rows = slice(*self.doc_starts[number : number + 2].tolist())
                typed[rows] = self.docs[number].to_array("ORTH")[self.place[rows]]
        return typed

    @lazy
    def _spelling(self) -> Array:
        """Columns that few models read. Each follows from a token's text."""
        return self.once("spelling", lambda: self._read(_SPELLING))

    @lazy
    def prefix(self) -> Array:
        return self._spelling[0]

    @lazy
    def suffix(self) -> Array:
        return self._spelling[1]

    @lazy
    def touching_marks(self) -> Array:
        """For punctuation, the number in `_SIDES` of those on which it touches a neighbour.

        Many corpora write "Rome , Texas.", where a mark that touches is part of its word. In
        ordinary text it tells nothing, so there only marks inside a word or a name count.
        """
        is_mark = self._spelling[2] == 1
        after = ~self.spaced
        after[self.doc_starts - 1] = after[-1] = False
        before = after[self.index - 1]
        is_spaced = np.zeros(self.sentence[-1] + 1, dtype=bool)
        is_spaced[self.sentence[self.among(self.orth, [",", ".", ";"]) & ~before]] = True

        words = np.where(is_mark | self.is_space, self.count, np.arange(self.count + 1))
        next_word = np.minimum.accumulate(words[::-1])[::-1]
        is_inner_stop = self.among(self.orth, ["."]) & (self.sentence[next_word] == self.sentence)
        joins = after & ~np.append(is_mark[1:], True)
        is_inner = before & ~is_mark[self.index - 1] & (joins | is_inner_stop)
        return (before + 2 * after) * (is_mark & (is_spaced[self.sentence] | is_inner))

    def once(self, name: Hashable, compute: Callable[[], T]) -> T:
        """A result that every component which reads this batch shares. It may depend on the
        columns and on `name` alone, and must not hold a Doc."""
        if name not in self._shared:
            self._shared[name] = compute()
        return self._shared[name]

    def text(self, token: int) -> str:
        return self.strings[int(self.orth[token])]

    def words_between(self, starts: Array, ends: Array) -> list[list[str]]:
        bounds = zip(starts.tolist(), ends.tolist(), strict=True)
        return [[self.strings[key] for key in self.orth[a:b].tolist()] for a, b in bounds]

    @lazy
    def entities(self) -> Entities:
        """What the model's copy of a stock NER finds; nothing, if it has no such copy."""
        if self._find_entities is None:
            return Entities(np.zeros(self.count + 1, dtype=np.int64), [])
        return self._find_entities(self)

    def among(self, column: Array, names: Sequence[str]) -> Array:
        """Where a column holds one of these strings."""
        keys = _keys_of(*names)
        found = column == keys[0] if keys else np.zeros(column.shape, dtype=bool)
        for key in keys[1:]:
            found |= column == key
        return found

    def property(self, name: str, column: Array, tokens: Array) -> Property:
        """A string attribute of these tokens."""
        return Property.of(name, column[tokens], self.strings)

    def attached_mark(self, name: str, tokens: Array) -> Property:
        """Punctuation that touches a neighbour, and on which side: a hyphen is not a dash."""
        sides = self.touching_marks[tokens]
        marks = Property.of(name, self.orth[tokens] * (sides > 0), self.strings)
        return marks & Property.of("touching {}", sides, _SIDES)

    def entries(self, lexicon: str) -> Array:
        """Each token's row of a lexicon; zeros where the word, or the lexicon, is missing."""
        if lexicon not in self._entries:
            self._entries[lexicon] = self.lexicon(lexicon).find(self.orth, self.lower, self.pos)
        return self._entries[lexicon]

    def lexicon(self, name: str) -> Lexicon:
        return self.lexicons.get(name) or Lexicon.empty()

    def looked_up(self, name: str, lexicon: str, tokens: Array, column: int = 0) -> Property:
        """What a lexicon says of these tokens."""
        entries = self.entries(lexicon)
        values = entries[tokens, min(column, entries.shape[1] - 1)]
        return Property.of(name, values, self.lexicon(lexicon).names)

    def at_chars(self, docs: Array, chars: Array) -> Array:
        """The token that holds each character of each Doc, or the last one before it."""
        starts = self.char[:-1]
        if len(self.docs) > 1:
            starts, chars = starts + _DOC_CHARS * self.doc, chars + _DOC_CHARS * docs
        return starts.searchsorted(chars, "right") - 1

    def extents(self, spans: Sequence[tuple[int, int, int]]) -> tuple[Array, Array]:
        """The first token of each (Doc's number, start, end) in characters, and the token after
        its last. Characters stay true where tokens were merged, or are another tokenizer's."""
        docs, starts, ends = np.array(spans, dtype=np.int64).reshape(-1, 3).T
        firsts = self.at_chars(docs, starts)
        if self._words_only and any(self._words):  # a span may start with layout
            is_past = starts >= self.char[firsts] + self.length[firsts]
            firsts = np.maximum(firsts + is_past, self.doc_starts[docs])
        return firsts, self.at_chars(docs, ends - 1) + 1

    def span(self, start: int, end: int, label: str | int = "") -> Span:
        doc = self.docs[self.doc.item(start)]
        return Span(doc, self.place.item(start), self.place.item(end - 1) + 1, label)

    @lazy
    def sentence(self) -> Array:
        """The number of each token's sentence."""
        return self.once(self.sentence_rule, self._number_sentences)

    def _number_sentences(self) -> Array:
        if self._words_only or not any(self._words):
            starts = self.sentence_rule.starts(self)
        else:  # those of the words, so that rules and models have the same sentences
            plain = Tokens(self.docs, sentence_rule=self.sentence_rule, words_only=True)
            firsts, openers = plain.sentence_bounds[:-2], plain.place.copy()
            for words, rows in plain._with_layout():
                openers[rows] = words.openers
            starts = np.zeros(self.count + 1, dtype=bool)
            starts[self.doc_starts[plain.doc[firsts]] + openers[firsts]] = True
        starts[self.doc_starts] = True
        return offsets_of(starts)[1:] - 1

    @lazy
    def sentence_bounds(self) -> Array:
        """Where each sentence starts. The blank entry at the end counts as one."""
        return self.sentence.searchsorted(np.arange(self.sentence[-1] + 2))

    def sentence_start(self, tokens: Array) -> Array:
        return self.sentence_bounds[self.sentence[tokens]]

    def sentence_end(self, tokens: Array) -> Array:
        return self.sentence_bounds[self.sentence[tokens] + 1]

    def beside(self, tokens: Array, step: int) -> Array:
        """The token `step` places on, or -1 where that leaves the sentence."""
        if step not in self._neighbours:
            others = np.minimum(np.maximum(self.index + step, -1), self.count)
            others[self.sentence[others] != self.sentence] = others[-1] = -1
            self._neighbours[step] = others
        return self._neighbours[step][np.maximum(tokens, NONE)]

    @lazy
    def linked_head(self) -> Array:
        """Heads, with each root under the root before it, so that a Doc is one tree."""
        return self.once(("linked heads", self._has_cut_arcs), self._link_roots)

    def _link_roots(self) -> Array:
        heads = self.head.copy()
        roots = (heads[:-1] < 0).nonzero()[0]
        if len(roots) > 1:
            is_linked = self.doc[roots[1:]] == self.doc[roots[:-1]]
            heads[roots[1:]] = np.where(is_linked, roots[:-1], -1)
        return heads

    @lazy
    def depth(self) -> Array:
        """In the linked tree. Each round doubles the jump, so deep trees take few."""
        return self.once(("depths", self._has_cut_arcs), self._count_depths)

    def _count_depths(self) -> Array:
        above = self.linked_head
        depth = (above >= 0).astype(np.int64)
        for _ in range(self.count.bit_length()):
            if not np.count_nonzero(higher := depth[above]):
                break
            depth, above = depth + higher, above[above]
        return depth

    def child(self, wanted: Array, last: bool = False) -> Array:
        """For every token, its first (or last) child among the wanted ones, or -1."""
        children = (wanted & (self.head >= 0)).nonzero()[0]
        heads = self.head[children]
        if last:
            found = np.full(self.count + 1, -1)
            np.maximum.at(found, heads, children)
            return found
        found = np.full(self.count + 1, self.count)
        np.minimum.at(found, heads, children)
        return np.where(found < self.count, found, -1)


def transformer_vectors(doc: Doc) -> Array | None:
    """Each token's mean over its word pieces in `doc._.trf_data`, if a transformer has set that."""
    output = doc.user_data.get(_TRF_DATA)
    if output is None or not len(doc):
        return None
    if hasattr(output, "last_hidden_layer_state"):  # spacy-curated-transformers
        ragged = output.last_hidden_layer_state
        pieces = to_numpy(ragged.dataXd)
    else:  # spacy-transformers
        ragged, states = output.align, to_numpy(output.tensors[0])
        pieces = states.reshape(-1, states.shape[-1])[to_numpy(ragged.dataXd).ravel()]
    sizes = to_numpy(ragged.lengths)
    sums = np.zeros((len(doc), pieces.shape[1]), dtype=np.float32)
    np.add.at(sums, owners_of(sizes), pieces)
    return sums / np.maximum(sizes, 1, dtype="f")[:, None]


_last = threading.local()


def shared_results(first: Doc, table: Array, doc_starts: Array) -> dict[Any, Any]:
    """Where the components of a pipeline share what they work out from one batch of Docs.

    spaCy hands a batch to one component after another, so each thread keeps its last batch's
    results. They serve only Docs whose columns are equal, and go when the first Doc does.
    """
    doc, readings = getattr(_last, "batch", (lambda: None, deque[Any]()))
    if doc() is not first:
        readings = deque(maxlen=_READINGS)
        _last.batch = weakref.ref(first, lambda _: readings.clear()), readings
    for starts, columns, results in readings:
        if np.array_equal(starts, doc_starts) and np.array_equal(columns, table):
            return results
    readings.append((doc_starts, table, {}))
    return readings[-1][2]
