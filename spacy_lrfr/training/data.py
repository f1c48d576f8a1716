"""A run's data: gold Docs, parsed Examples, and their split into training and dev."""

import random
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..corpora import Corpus, Document, from_doc, to_doc
from ..corpora.report import Report
from ..errors import LrfrError, LrfrWarning
from ..features.layout import plain_text
from ..features.sentences import ENDS_SENTENCE
from ..features.tokens import Tokens
from ..pipeline.component import TensorPipe
from ..pipeline.layout import add_layout
from ..pipeline.lookup import assigns, components_of
from ..records.docs import is_made_up, is_taught, made_from, unjudged_labels
from ..records.documents import Extent
from ..records.extensions import stored_within
from ..records.spans import TUPLE_KEY
from ..tasks.catalogue import task_named
from ..tasks.interfaces import TaskSpec
from ..tasks.mention.gold import is_complete
from . import mentions
from .base import examples_of, load_base, trim_base
from .extending import Extension
from .options import Options
from .presets import OWN_TRANSFORMER, PRESETS
from .renaming import with_other_names

_DEV_SHARE = 0.1
_LEAST_DEV = 30  # labelled Docs, where a fifth of the corpus is as many
_LEAST_TO_SPLIT = 10
_PIECE = 100  # tokens, at least, in each piece of a long Doc
_RUN_ON_SHARE = 0.25  # of the short Docs, at most
_FEW_WORDS = 100_000
_KEPT = ["TAG", "POS", "DEP", "HEAD"]


class Split(NamedTuple):
    """A corpus's Examples, divided into training and dev."""

    train: list[Example]
    dev: list[Example]
    held_out: bool  # false when there was too little to spare, and dev is train


class Dataset:
    """The Examples of one run. Their text is parsed once, when they are first asked for.

    options: the run's options, with the base pipeline and the mode of mentions settled.
    nlp: the base pipeline, as `trim_base` left it.
    corpora: the training corpus, and then any dev corpus.
    """

    def __init__(self, options: Options, nlp: Language, corpora: Sequence[Corpus]) -> None:
        self.options, self.nlp = options, nlp
        self.task = task_named(options.task)
        if options.resume is None:
            add_layout(nlp)
        has_mentions = "mentions" in self.task.annotations.supplied
        # A pipeline that finds its own mentions will meet its tokenizer's tokens, not a corpus's.
        self.from_raw_text = has_mentions and options.mentions != "given"
        self.has_only_names = has_mentions and mentions.has_only_names(corpora[0])
        if self.has_only_names:
            corpora = mentions.with_unlisted_pairs(corpora, options)
        self.extension = _extension(options, nlp, corpora[0])
        if self.extension is not None:
            self.has_only_names = False
            parts = [self.extension.documents]
            parts += [self.extension.completed(corpus.documents) for corpus in corpora[1:]]
            corpora = [replace(c, documents=part) for c, part in zip(corpora, parts, strict=True)]
        self.corpora = corpora
        self.golds = [
            golds_for(self.task, corpus, nlp, title, raw_tokens=self.from_raw_text)
            for corpus, title in zip(corpora, titles(options), strict=True)
        ]

    @classmethod
    def load(cls, options: Options, nlp: Language | None = None) -> "Dataset":
        """Read the data that settled options name, and their base pipeline unless it is given."""
        assert options.pipeline is not None
        nlp = load_base(options.pipeline) if nlp is None else nlp
        if options.resume is None:
            trim_base(nlp, options.preset, task_named(options.task))
        return cls(options, nlp, read_corpora(options))

    @cached_property
    def split(self) -> Split:
        """The corpus's own Examples."""
        train = self._examples(self.golds[0])
        if len(self.golds) > 1:
            dev = self._examples(self.golds[1])
        elif self.extension is not None:  # nothing is calibrated, and every example counts
            return Split(train, train, held_out=False)
        else:
            made_up = [example for example in train if is_made_up(example.reference)]
            real = [example for example in train if not is_made_up(example.reference)]
            train, dev = _hold_out(real, self.task, self.options.seed)
            held = {example.reference.text for example in dev}
            train = train + [eg for eg in made_up if made_from(eg.reference) not in held]
        if not dev:
            warnings.warn(
                "There is too little data to hold any out, so the dev scores below come from the "
                "training data and flatter the model.",
                LrfrWarning,
                stacklevel=2,
            )
        return Split(train, dev or train, held_out=bool(dev))

    @cached_property
    def train(self) -> list[Example]:
        """What the model learns from: the training Examples, and variants of them."""
        examples = self.split.train
        if self.extension is not None:
            return cut_long([*examples, *self._made(self.extension.additions(self.options.seed))])
        if self.from_raw_text:
            golds = [example.reference for example in examples]
            examples = [*examples, *self._examples(run_ons(golds, self.options.seed))]
        examples = cut_long(examples)
        is_tuned = PRESETS[self.options.preset].tunes and self.options.mentions == "train"
        if is_tuned and sum(map(len, examples)) < _FEW_WORDS:
            # An encoder that meets the same names ten times learns them by heart.
            documents = [from_doc(example.reference) for example in examples]
            examples += self._made(with_other_names(documents, 3, 0.4, self.options.seed))
        if self.options.mentions == "pipeline":
            copies = zip(mentions.as_recognised(examples, self.nlp), examples, strict=True)
            examples = [*examples, *(copy for copy, example in copies if copy is not example)]
        is_new = self.task.includes and self.options.resume is None
        if is_new and (lack := mentions.lack_of_negatives(examples, self.has_only_names)):
            # Whoever supplies the pairs may know that each is related, and want only its label.
            if self.options.mentions != "given":
                raise LrfrError(lack)
            warnings.warn(lack, LrfrWarning, stacklevel=2)
        return examples

    @property
    def calibrates(self) -> bool:
        """Whether dev can calibrate a model. One that is only extended keeps its calibration."""
        return self.split.held_out and self.extension is None

    @property
    def is_taught(self) -> bool:
        """Whether dev has a teacher's labels, so that scores say how well the model copies it."""
        return any(is_taught(example.reference) for example in self.split.dev)

    def dev_for(self, component: TensorPipe) -> list[Example]:
        """Copies of dev, with the gold mentions or targets if the component cannot find them."""
        examples = [Example(eg.predicted.copy(), eg.reference) for eg in self.split.dev]
        if component.recogniser is None:
            for example in examples:
                component.annotations.supply(example.predicted, example.reference)
        return examples

    def _made(self, documents: Iterable[Document]) -> list[Example]:
        corpus = replace(self.corpora[0], documents=list(documents), report=Report())
        return self._examples(gold_docs(corpus, self.nlp, raw_tokens=True))

    def _examples(self, golds: list[Doc]) -> list[Example]:
        options = self.options
        is_text = not all(TUPLE_KEY in doc.spans for doc in golds)
        if self.task.needs_parser and is_text and not assigns(self.nlp, "token.dep"):
            raise LrfrError(
                f"The task {self.task.name} in running text needs a tagger and a parser, and "
                "the base pipeline has none. Name a trained one with --pipeline."
            )
        examples = examples_of(golds, self.nlp, keep_transformer=options.encoder == OWN_TRANSFORMER)
        if self.has_only_names and options.resume is not None and options.mentions == "train":
            # Or the saved recogniser would learn to drop its types.
            return mentions.as_recognised(examples, self.nlp)
        return examples


def _extension(options: Options, nlp: Language, corpus: Corpus) -> Extension | None:
    """Set if the run teaches a saved model only some of the labels that it will have."""
    task = task_named(options.task)
    if options.resume is None or not task.includes:
        return None
    own = next((step for step in components_of(nlp) if step.spec is task), None)
    saved = own or next(s for s in components_of(load_base(options.resume)) if s.spec is task)
    labels = {link.label for document in corpus.documents for link in document.relations}
    lacking = sorted(set(saved.labels) - labels)
    if not (labels and lacking) or options.mentions == "train" and not saved.recogniser:
        return None
    if own is None:
        raise LrfrError(
            f"The data has no example of '{lacking[0]}'. To keep that relation, the run needs the "
            "saved pipeline itself. Leave out --pipeline."
        )
    if options.preset == "paper":
        message = f"The data has no example of {lacking}, which a `paper` model will then forget."
        warnings.warn(message, LrfrWarning, stacklevel=2)
        return None
    return Extension(nlp, own, corpus.documents)


def _parts(options: Options) -> dict[str, Any]:
    if options.dev is None:
        return {"data": options.data}
    return {"data": options.data, "dev": options.dev}


def read_corpora(options: Options) -> list[Corpus]:
    """The training corpus, and then any dev corpus."""
    return [options.read(data, name) for name, data in _parts(options).items()]


def titles(options: Options) -> list[str]:
    """What messages call those corpora."""
    return [str(data) if data in options.files else name for name, data in _parts(options).items()]


def gold_docs(corpus: Corpus, nlp: Language, *, raw_tokens: bool = False) -> list[Doc]:
    """A corpus as gold Docs.

    corpus: the documents.
    nlp: the pipeline whose vocab and tokenizer they get.
    raw_tokens: whether they have the tokens that raw text gets, rather than the corpus's.
    """
    docs = []
    for document in corpus.documents:
        if raw_tokens and not (document.tree or document.tuple_parts):
            tokens = None
            if (plain := plain_text(document.text)) is not None:
                tokens = [Extent(t.idx, t.idx + len(t)) for t in plain.tokenize(nlp.tokenizer)]
            document = replace(document, tokens=tokens, sentence_starts=None)
        docs.append(to_doc(document, nlp, corpus.report))
    return docs


def golds_for(
    task: TaskSpec, corpus: Corpus, nlp: Language, name: str, *, raw_tokens: bool = False
) -> list[Doc]:
    """The `gold_docs` that bear on a task. If they hold nothing to learn, the error says `name`."""
    golds = task.prepared(gold_docs(corpus, nlp, raw_tokens=raw_tokens))
    if not any(map(task.gold, golds)):
        raise LrfrError(
            f"{name} ({corpus.format}) holds nothing to learn for the task {task.name}.\n"
            f"{corpus.report}"
        )
    return golds


def text_key(doc: Doc) -> str:
    """A key that is the same for texts that differ only in case, spacing or tokens."""
    return "".join(doc.text.casefold().split())


def _hold_out(
    examples: list[Example], task: TaskSpec, seed: int
) -> tuple[list[Example], list[Example]]:
    """Split at random, with the same share of the labelled texts and of the others."""
    # Whole documents stay on one side, unless there are too few of them.
    if len(_labelled_texts(examples, task)) < 5 * _LEAST_TO_SPLIT:
        examples = cut_long(examples)
    labelled = _labelled_texts(examples, task)
    if len(labelled) < _LEAST_TO_SPLIT:
        return examples, []
    keys = [text_key(example.reference) for example in examples]
    texts = list(dict.fromkeys(keys))
    random.Random(seed).shuffle(texts)
    share = min(max(_DEV_SHARE, _LEAST_DEV / len(labelled)), 0.2)
    held = set()
    for is_labelled in (True, False):
        group = [text for text in texts if (text in labelled) == is_labelled]
        held.update(group[: round(share * len(group))])
    train = [example for example, key in zip(examples, keys, strict=True) if key not in held]
    return train, [example for example, key in zip(examples, keys, strict=True) if key in held]


def _labelled_texts(examples: Sequence[Example], task: TaskSpec) -> set[str]:
    return {text_key(example.reference) for example in examples if task.gold(example.reference)}


def run_ons(golds: Sequence[Doc], seed: int) -> list[Doc]:
    """Short Docs that have no final punctuation, each joined to another short one.

    A heading or a dateline runs into the next sentence like that in raw text that has lost its
    line breaks, and a corpus of single sentences never shows it.
    """
    short = [gold for gold in golds if 0 < len(gold) < _PIECE and is_complete(gold)]
    # A joined Doc could not say what was left unjudged in its parts.
    short = [gold for gold in short if not (gold._.lrfr_partial or unjudged_labels(gold))]
    unended = [gold for gold in short if not ENDS_SENTENCE.search(gold.text)]
    chance = random.Random(seed)
    chosen = chance.sample(unended, min(len(unended), int(_RUN_ON_SHARE * len(short))))
    pairs = ([gold, chance.choice(short)] for gold in chosen)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"\[W10[12]\]")  # the Docs' ids are dropped
        # Without the other attributes, nothing tells the parser where the second one starts.
        return [Doc.from_docs(pair, attrs=["NORM"]) for pair in pairs if pair[0] is not pair[1]]  # type: ignore[arg-type]


def cut_long(examples: Sequence[Example]) -> list[Example]:
    """Cut long Docs at sentence breaks, so that a few long documents still make many batches.

    No gold record is cut, and features stop at sentence breaks, so nothing is learnt differently.
    """
    return [piece for example in examples for piece in _pieces(example)]


def _pieces(example: Example) -> Iterator[Example]:
    doc, gold = example.predicted, example.reference
    if len(doc) < 2 * _PIECE:
        yield example
        return
    allowed = np.diff(Tokens([doc]).sentence[:-1], prepend=0) > 0
    links = [(r.head, r.tail) for r in gold._.lrfr_relations + gold._.lrfr_non_relations]
    attached = [(a.preposition.i, a.head.i) for a in gold._.lrfr_attachments]
    extents = [(min(a.start, b.start), max(a.end, b.end)) for a, b in links]
    extents += [(min(a, b), max(a, b) + 1) for a, b in attached]
    extents += [(span.start, span.end) for group in gold.spans.values() for span in group]
    extents += [(s.preposition.start, s.preposition.end) for s in gold._.lrfr_senses]
    for start, end in extents:
        allowed[start + 1 : end] = False
    cuts = [0]
    for cut in allowed.nonzero()[0].tolist():
        if cut - cuts[-1] >= _PIECE:
            cuts.append(cut)
    cuts.append(len(doc))
    yield from map(Example, _cut(doc, cuts, parsed=True), _cut(gold, cuts, parsed=False))


def _cut(doc: Doc, cuts: list[int], parsed: bool) -> list[Doc]:
    columns: Any = _KEPT if doc.has_annotation("DEP") else ["TAG", "POS", "SENT_START"]
    array: Any = doc.to_array(columns)
    pieces = []
    for start, end in zip(cuts, cuts[1:], strict=False):
        span = doc[start:end]
        piece = Doc(doc.vocab, [t.text for t in span], [bool(t.whitespace_) for t in span])
        if parsed:
            piece.from_array(columns, array[start:end])
            piece.tensor = doc.tensor[start:end]
        for key in doc.spans:
            piece.spans[key] = []
        pieces.append(piece)
    for key, group in doc.spans.items():
        for span in group:
            number = int(np.searchsorted(cuts, span.start, side="right")) - 1
            part = pieces[number][span.start - cuts[number] : span.end - cuts[number]]
            part.label = span.label
            pieces[number].spans[key].append(part)
    chars = [doc[start].idx for start in cuts[:-1]]
    for piece, user_data in zip(pieces, stored_within(doc, chars), strict=True):
        piece.user_data.update(user_data)
    return pieces
