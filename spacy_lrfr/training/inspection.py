"""What a corpus holds and what will limit a model trained on it, with advice."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from spacy.util import minibatch, registry

from ..annotations import MENTIONS_KEY, TUPLE_KEY
from ..corpora import Corpus
from ..errors import LrfrError
from ..features.heads import group_heads
from ..features.pairs import Mentions
from ..features.prepositions import Grammar, Phrases
from ..features.targets import LONGEST_FORM, Forms
from ..features.tokens import Tokens
from ..features.word_inputs import WordInputs
from . import base
from .data import examples_of, gold_docs
from .mentions import choose_mode
from .tasks import ATTACHMENT, RELATION, SENSE, TASKS, Task

_RARE = 10  # examples of a label
_SMALL = 200  # gold records
_CROWDED = 8  # mentions in an average sentence
_GOOD_REACH = 0.98
_GOOD_COVERAGE = 0.9
_TOLERABLE_OVERLAP = 0.02
_WIDER = (1, 2, 3)  # sentences more than the window asked for
_SHOWN = 5


class Finding(NamedTuple):
    name: str
    summary: str
    advice: str
    warning: bool
    figures: dict[str, Any]


def inspect_corpus(
    corpus: Corpus, nlp: Language, *, dev: Corpus | None = None, window: int = 0
) -> dict[str, list[Finding]]:
    """The findings for each task that the corpus has gold for."""
    golds = gold_docs(corpus, nlp)
    dev_golds = gold_docs(dev, nlp) if dev is not None else None
    tasks = [task for task in TASKS.values() if any(map(task.gold, golds))]
    if not tasks:
        raise LrfrError(f"The data holds no relations, attachments or senses.\n{corpus.report}")
    examples = examples_of(golds, nlp, [RELATION])
    coverage = _vectors(golds, nlp)
    findings = {}
    for task in tasks:
        found = [_labels(task, golds)]
        if task is RELATION:
            found += [_mentions(examples, nlp), _pair_reach(examples, window)]
        elif task is ATTACHMENT:
            found.append(_head_reach(examples, nlp))
        else:
            found.append(_target_reach(examples, examples_of(dev_golds or [], nlp, [])))
        overlap = _duplicates(golds) if dev_golds is None else _overlap(task, golds, dev_golds)
        findings[task.name] = [*found, coverage, overlap]
    return findings


def _share(part: int, whole: int) -> str:
    return f"{part:,} of {whole:,} ({part / max(whole, 1):.1%})"


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - _SHOWN} more" if len(names) > _SHOWN else ""
    return ", ".join(names[:_SHOWN]) + more


def _finding(name: str, summary: str, problems: list[str], fine: str, **figures: Any) -> Finding:
    return Finding(name, summary, " ".join(problems) or fine, bool(problems), figures)


def _label_counts(task: Task, golds: Sequence[Doc]) -> Counter[str]:
    records = (record for doc in golds for record in task.gold(doc))
    return Counter(r.preposition.lower_ if task is ATTACHMENT else r.label for r in records)


def _labels(task: Task, golds: Sequence[Doc]) -> Finding:
    counts = _label_counts(task, golds)
    rare = [label for label, count in counts.most_common() if count < _RARE]
    problems = []
    if counts.total() < _SMALL:
        problems.append(
            f"With under {_SMALL} examples, scores swing from one --seed to the next; labelling "
            "more text will help more than any setting."
        )
    if task is ATTACHMENT:
        rare = []  # prepositions share their weights through the word vectors
    elif rare:
        problems.append(
            f"Fewer than {_RARE} examples, too few to learn from: {_some(rare)}. Label more of "
            "them, or merge them into broader labels."
        )
    spellings = Counter(label.casefold() for label in counts)
    if twins := sorted(label for label in counts if spellings[label.casefold()] > 1):
        problems.append(f"Labels that differ only in case are learnt apart: {_some(twins)}.")
    kind = "prepositions" if task is ATTACHMENT else "labels"
    summary = f"{counts.total():,} examples of {len(counts):,} {kind} in {len(golds):,} documents"
    fine = "That is enough to start with."
    return _finding("labels", summary, problems, fine, counts=dict(counts.most_common()), rare=rare)


def _batches(examples: Iterable[Example]) -> Iterator[tuple[Tokens, list[Example]]]:
    for batch in minibatch((example for example in examples if len(example.predicted)), 256):
        yield Tokens([example.predicted for example in batch]), batch


def _generator(task: Task, **settings: Any) -> Callable:
    """The candidates that `lrfr train` uses."""
    return registry.resolve({"it": {**task.defaults["candidates"], **settings}})["it"]


def _mentions_of(tokens: Tokens) -> Mentions:
    extents = [
        (offset + span.start, offset + span.end)
        for doc, offset in zip(tokens.docs, tokens.doc_starts.tolist(), strict=False)
        for span in doc.spans[MENTIONS_KEY]
    ]
    starts, ends = np.array(extents, dtype=np.int64).reshape(-1, 2).T
    return Mentions(tokens, starts, ends, np.zeros_like(starts), np.zeros_like(starts), [""])


def _mentions(examples: Sequence[Example], nlp: Language) -> Finding:
    sizes, overlapping = [], 0
    for tokens, _ in _batches(examples):
        mentions = _mentions_of(tokens)
        sentences = tokens.sentence[tokens.count - 1] + 1
        sizes += np.bincount(tokens.sentence[mentions.starts], minlength=sentences).tolist()
        overlapping += int((mentions.starts[1:] < np.maximum.accumulate(mentions.ends)[:-1]).sum())
    golds = [example.reference for example in examples]
    types = Counter(span.label_ for doc in golds for span in doc.spans.get(MENTIONS_KEY, ()))
    mean, (mode, reason) = sum(sizes) / len(sizes), choose_mode("auto", golds, nlp)
    advice = f"`lrfr train` will choose --mentions {mode}: {reason}."
    problems = []
    if mean > _CROWDED:
        problems.append(
            "Pairs grow with the square of the mentions in a sentence, so leave out the types that "
            """take part in no relation, as in --set 'mention_types={"DATE": null}'."""
        )
    if mode == "train" and sum(sizes) < 5 * _SMALL:
        problems.append(
            "A recogniser that learns from so few mentions will miss many; `lrfr evaluate --raw` "
            "shows the cost, and --mentions given lets you supply them."
        )
    summary = f"{mean:.1f} a sentence, at most {max(sizes)}; {overlapping:,} nested or overlapping"
    figures = {"per_sentence": mean, "most": max(sizes), "overlapping": overlapping, "mode": mode}
    figures["counts"] = {name or "(untyped)": count for name, count in types.most_common()}
    return Finding("mentions", summary, " ".join([advice, *problems]), bool(problems), figures)


def _pairs_reached(examples: Sequence[Example], window: int) -> tuple[int, list[str]]:
    """How many pairs are candidates, and the gold relations that are not among them."""
    generate, count, missed = _generator(RELATION, window=window), 0, []
    for tokens, batch in _batches(examples):
        mentions = _mentions_of(tokens)
        extents = list(zip(mentions.starts.tolist(), mentions.ends.tolist(), strict=True))
        candidates = zip(*generate(mentions), strict=True)
        pairs = {frozenset((extents[first], extents[second])) for first, second in candidates}
        count += len(pairs)
        for example, offset in zip(batch, tokens.doc_starts.tolist(), strict=False):
            for r in RELATION.gold(example.reference):
                ends = frozenset((offset + s.start, offset + s.end) for s in (r.head, r.tail))
                if ends not in pairs:
                    missed.append(f"{r.label}({r.head.text}, {r.tail.text})")
    return count, missed


def _reach(summary: str, total: int, missed: list[str], advice: str, **figures: Any) -> Finding:
    reached = total - len(missed)
    share = reached / max(total, 1)
    figures = {"gold": total, "reached": reached, "share": share, **figures}
    figures["examples"] = missed[:_SHOWN]
    problems = [f"The rest can never be found. {advice}"] if share < _GOOD_REACH else []
    fine = "The candidates miss next to nothing."
    return _finding("reach", f"{_share(reached, total)} {summary}", problems, fine, **figures)


def _pair_reach(examples: Sequence[Example], window: int) -> Finding:
    total = sum(len(RELATION.gold(example.reference)) for example in examples)
    count, missed = _pairs_reached(examples, window)
    wider, left = [], len(missed)
    for size in (window + more for more in _WIDER if left):
        pairs, still_missed = _pairs_reached(examples, size)
        if len(still_missed) < left:
            left = len(still_missed)
            wider.append({"window": size, "share": 1 - left / total, "candidates": pairs})
    options = [
        f"--window {w['window']} reaches {w['share']:.1%} with {w['candidates']:,} pairs"
        for w in wider
    ]
    advice = (
        f"Across sentences, {'; '.join(options)}. More pairs cost time and precision, so compare "
        "dev scores."
        if wider
        else "A slightly wider --window does not help: the mentions lie far apart, or are the same."
    )
    summary = f"relations are among the {count:,} candidate pairs"
    return _reach(summary, total, missed, advice, candidates=count, window=window, wider=wider)


def _head_reach(examples: Sequence[Example], nlp: Language) -> Finding:
    examples = [example for example in examples if ATTACHMENT.gold(example.reference)]
    generate, total, count, unseen, missed = _generator(ATTACHMENT), 0, 0, 0, []
    for tokens, batch in _batches(examples):
        phrases = Phrases(tokens, Grammar())
        heads = group_heads(phrases, phrases.attachable, generate)
        pairs = set(zip(heads.preposition.tolist(), heads.head.tolist(), strict=True))
        sizes = dict(zip(heads.prepositions.tolist(), heads.sizes.tolist(), strict=True))
        for example, offset in zip(batch, tokens.doc_starts.tolist(), strict=False):
            for gold in ATTACHMENT.gold(example.reference):
                preposition = offset + gold.preposition.i
                total, count = total + 1, count + sizes.get(preposition, 0)
                unseen += preposition not in sizes
                if (preposition, offset + gold.head.i) not in pairs:
                    missed.append(f"{gold.preposition.text} -> {gold.head.text}")
    advice = (
        f"In {unseen:,} the parser sees no prepositional phrase, which a better --pipeline may "
        f"mend. In {len(missed) - unseen:,} the head is too far or of another part of speech; "
        "--set candidates.left=N and candidates.right=N look further."
    )
    if not base.assigns(nlp, "token.dep") and any(
        TUPLE_KEY not in e.reference.spans for e in examples
    ):
        advice = "Attachment in running text needs a tagger and a parser: name another --pipeline."
    summary = f"heads are among the candidates, of which there are {count / total:.1f} on average"
    return _reach(summary, total, missed, advice, candidates=count)


def _target_reach(train: Sequence[Example], dev: Sequence[Example]) -> Finding:
    def targets(example: Example) -> list[Span]:
        return [sense.preposition for sense in SENSE.gold(example.reference)]

    known = {tuple(token.lower_ for token in span) for eg in train for span in targets(eg)}
    forms = Forms([list(form) for form in sorted(known)])
    exhaustive = any(not example.reference._.lrfr_partial for example in train)
    total, count, missed = 0, 0, []
    for tokens, batch in _batches(dev or train):
        starts, ends = forms.find(Phrases(tokens, Grammar()), any_preposition=exhaustive)
        found = set(zip(starts.tolist(), ends.tolist(), strict=True))
        count += len(found)
        for example, offset in zip(batch, tokens.doc_starts.tolist(), strict=False):
            total += len(spans := targets(example))
            missed += [s.text for s in spans if (offset + s.start, offset + s.end) not in found]
    advice = (
        f"In raw text, a target is a preposition, or up to {LONGEST_FORM} words that were one in "
        "training. Label such targets there, or supply them in doc.spans['lrfr_prepositions']."
    )
    summary = f"{'dev ' * bool(dev)}targets are among the {count:,} candidates in raw text"
    return _reach(summary, total, missed, advice, candidates=count)


def _vectors(golds: Sequence[Doc], nlp: Language) -> Finding:
    counts = Counter(token.text for doc in golds for token in doc if token.is_alpha)
    inputs, unknown = WordInputs([]), list(counts)
    rows, inputs.pipeline_width = nlp.vocab.vectors.shape
    if rows and counts:
        unknown = []
        for words in minibatch(counts, 10_000):
            read = inputs.read(Tokens([Doc(nlp.vocab, words=words)]), np.arange(len(words)))
            known = np.count_nonzero(read.vectors, axis=1)[read.words]
            unknown += [word for word, has in zip(words, known, strict=True) if not has]
    unknown.sort(key=lambda word: -counts[word])
    covered = counts.total() - sum(counts[word] for word in unknown)
    share, problems = covered / max(counts.total(), 1), []
    if not rows:
        problems.append(
            "The pipeline has no word vectors, so the model learns words from this data alone. "
            "Use a --pipeline that has them, such as en_core_web_md, or pass --vectors."
        )
    elif share < _GOOD_COVERAGE:
        problems.append(
            "Words without a vector look alike to the model. Check that --pipeline has the data's "
            "language, or run `lrfr vectors train` on text of its kind and pass --vectors."
        )
    summary = f"{_share(covered, counts.total())} words have a vector"
    fine, examples = "The pipeline's vectors suit this text.", unknown[:_SHOWN] if rows else []
    return _finding("vectors", summary, problems, fine, share=share, examples=examples)


def _plain(doc: Doc) -> str:
    """The same for texts that differ only in case, spacing or tokens."""
    return "".join(doc.text.casefold().split())


def _duplicates(golds: Sequence[Doc]) -> Finding:
    repeats = len(golds) - len(set(map(_plain, golds)))
    share, problems = repeats / len(golds), []
    if share > _TOLERABLE_OVERLAP:
        problems.append(
            "Without --dev, training holds documents out at random, and copies on both sides "
            "flatter the dev score. Remove them, or pass a --dev that shares no text."
        )
    summary = f"{_share(repeats, len(golds))} documents repeat an earlier one"
    fine = "Training will hold out a part for dev; pass --dev to check your own."
    return _finding("overlap", summary, problems, fine, documents=repeats, share=share)


def _overlap(task: Task, golds: Sequence[Doc], dev: Sequence[Doc]) -> Finding:
    seen = set(map(_plain, golds))
    shared = [doc.text[:80] for doc in dev if _plain(doc) in seen]
    counts = _label_counts(task, dev)
    unseen = [] if task is ATTACHMENT else sorted(set(counts) - set(_label_counts(task, golds)))
    problems = []
    if shared:
        problems.append("Shared text flatters the dev score: remove it from one side.")
    if unseen:
        problems.append(f"Only dev has {_some(unseen)}, which the model can never predict.")
    if not counts:
        problems.append(f"Dev has no gold for {task.name}, so it cannot measure this task.")
    return _finding(
        "overlap",
        f"{_share(len(shared), len(dev))} dev documents are in the training data too",
        problems,
        "Dev is a fair test.",
        documents=len(shared),
        share=len(shared) / len(dev),
        unseen_labels=unseen,
        examples=shared[:_SHOWN],
    )
