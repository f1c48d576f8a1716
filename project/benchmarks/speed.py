"""How fast the presets and the components run, on one thread. Time these on a quiet machine.

    python -m benchmarks.speed [models presets throughput with_recogniser latency training general]

`models` only trains what the others time, and may run on a busy machine.
"""

import io
import shutil
import tempfile
import time
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import median
from typing import Any

import nltk
import spacy
import srsly
import torch
from spacy.language import Language
from spacy.tokens import Doc, Span
from threadpoolctl import threadpool_limits

from scripts import corpora
from spacy_lrfr.corpora import read_corpus, to_doc
from spacy_lrfr.files.finding import find_inputs
from spacy_lrfr.jobs.annotating import Annotator, JobOptions
from spacy_lrfr.jobs.outputs import OutputFormat
from spacy_lrfr.pipeline.component import TensorPipe
from spacy_lrfr.records.extensions import MENTIONS_KEY

from . import matrix_share, raw_text, reuters, runs
from .runs import Row

BASE = "en_core_web_md"
COMPONENTS = {"relation": "conll04", "attachment": "ud_english_ewt", "sense": "streusle"}
TRF = "en_core_web_trf"
BERT = "google-bert/bert-base-uncased"
_ROUNDS, _ENOUGH_SECONDS = 7, 20
_OUTPUTS: tuple[OutputFormat, ...] = ("csv", "jsonl")

Timer = Callable[[], float]  # runs something, and gives its words a second


@cache
def trained(corpus: str) -> TensorPipe:
    folder = runs.WORK / "speed" / corpus

    def train() -> Row:
        shutil.rmtree(folder, ignore_errors=True)
        return runs.train(runs.options_for(corpus, pipeline=BASE), keep=folder)[1]

    runs.kept("speed-models", corpus, train)
    return spacy.load(folder).get_pipe(runs.task_of(corpus).factory)


def models() -> Row:
    labels = {name: len(trained(corpus).labels) for name, corpus in COMPONENTS.items()}
    scores = {way: raw_text.result_of(way, "conll04", 0)["f"] for way in raw_text.WAYS}
    return {"labels": labels, "f": scores}


def seconds(function: Callable[[], Any]) -> float:
    return runs.timings(function, 1)[0]


def reading(nlp: Language, texts: Sequence[str]) -> Timer:
    list(nlp.pipe(texts[:20]))
    words = sum(len(nlp.make_doc(text)) for text in texts)
    return lambda: words / seconds(lambda: list(nlp.pipe(texts)))


def annotating(components: Sequence[TensorPipe], docs: Sequence[Doc]) -> Timer:
    """Each time on copies of the Docs, so that nothing is known of them."""

    def timer() -> float:
        stream: Any = [doc.copy() for doc in docs]
        for component in components:
            stream = component.pipe(stream, batch_size=256)
        return sum(map(len, docs)) / seconds(partial(list, stream))

    timer()
    return timer


def beside(stock: Timer, ours: Timer) -> Row:
    """The two take turns, since a shared machine's speed drifts. The figures are medians."""
    rounds, end = list[tuple[float, float]](), time.perf_counter() + _ENOUGH_SECONDS
    while len(rounds) < _ROUNDS and time.perf_counter() < end:
        rounds.append((stock(), ours()))
    return {
        "words_per_second": median(speed for _, speed in rounds),
        "times_the_pipeline": median(speed / base for base, speed in rounds),
    }


def with_mentions(doc: Doc, gold: Doc) -> Doc:
    spans = gold.spans[MENTIONS_KEY]
    found = (
        doc.char_span(s.start_char, s.end_char, s.label_, alignment_mode="expand") for s in spans
    )
    doc.spans[MENTIONS_KEY] = [span for span in found if isinstance(span, Span)]
    return doc


def _conll04() -> tuple[Language, list[Doc], dict[str, list[TensorPipe]]]:
    splits = ("train", "dev", "test")
    golds = [example.reference for split in splits for example in runs.examples("conll04", split)]
    sets = {name: [trained(corpus)] for name, corpus in COMPONENTS.items()}
    nlp = spacy.load(BASE)
    list(nlp.pipe(gold.text for gold in golds[:50]))
    sets["all three"] = [component for (component,) in sets.values()]
    return nlp, golds, sets


def throughput() -> Row:
    """Against the whole base pipeline, in its own batches, on all of CoNLL04."""
    nlp, golds, sets = _conll04()
    texts = [gold.text for gold in golds]
    docs = list(map(with_mentions, nlp.pipe(texts), golds))
    stock = reading(nlp, texts[: nlp.batch_size])
    return {name: beside(stock, annotating(components, docs)) for name, components in sets.items()}


def with_recogniser() -> Row:
    """The default model, which could find mentions, on parsed Docs that bring theirs."""
    raw_text.result_of("fast", "conll04", 0)
    nlp = spacy.load(raw_text.folder_of("fast"))
    golds = [to_doc(d, nlp) for d in read_corpus(corpora.path("conll04", "test")).documents]
    texts, component = [gold.text for gold in golds], nlp.get_pipe("lrfr_relation")
    bare = [with_mentions(nlp.make_doc(gold.text), gold) for gold in golds]
    docs = list(nlp.pipe(bare))
    return beside(reading(spacy.load(BASE), texts), annotating([component], docs))


def latency() -> Row:
    """One sentence of at most 20 words a call, each component straight after the pipeline."""
    nlp, golds, sets = _conll04()
    short, row = [gold for gold in golds if len(gold) <= 20], {}
    for name, components in sets.items():
        theirs, ours = [], []
        for gold in short:
            text, start = gold.text, time.perf_counter()
            doc = nlp(text)
            theirs.append(time.perf_counter() - start)
            with_mentions(doc, gold)
            ours.append(sum(seconds(partial(component, doc)) for component in components))
        row[name] = {
            "pipeline_ms": 1000 * median(theirs),
            "added_ms": 1000 * median(ours),
            "added_share": median(ours) / median(theirs),
        }
    return row


def training() -> Row:
    """SemEval-2010's training set, against one pass of the whole base pipeline over it."""
    texts = [example.reference.text for example in runs.examples("semeval2010", "train")]
    nlp = spacy.load(runs.PIPELINE)
    parse = seconds(lambda: list(nlp.pipe(texts)))
    train = runs.train(runs.options_for("semeval2010"))[1]["train_seconds"]
    return {"parse_seconds": parse, "train_seconds": train, "ratio": train / parse}


def _bert(texts: Sequence[str]) -> Timer:
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(BERT), AutoModel.from_pretrained(BERT).eval()
    texts = sorted(texts, key=len)

    def run(count: int) -> None:
        for start in range(0, count, 16):
            with torch.inference_mode():
                model(**tokenizer(texts[start : start + 16], padding=True, return_tensors="pt"))

    run(1)
    words = sum(map(len, spacy.blank("en").pipe(texts)))
    return lambda: words / seconds(partial(run, len(texts)))


def presets() -> Row:
    """CoNLL04's test sentences from raw text, through the pipelines of `benchmarks.raw_text`."""
    texts = [example.reference.text for example in runs.examples("conll04")]
    stock = reading(spacy.load(BASE), texts)
    row: Row = {BASE: {"words_per_second": stock()}, "BERT-base": beside(stock, _bert(texts))}
    for way in raw_text.WAYS:
        raw_text.result_of(way, "conll04", 0)  # which saves the pipeline
        folder = raw_text.folder_of(way)
        with runs.without_cache():
            row[way] = beside(stock, reading(spacy.load(folder), texts))
            # A quick pipeline needs more text, to give enough samples.
            copies = max(1, round(row[way]["times_the_pipeline"]))
            row[way]["matrix_share"] = matrix_share.of(folder, texts * copies)
    row[TRF] = beside(stock, reading(spacy.load(TRF), texts[:100]))
    return row


def general() -> Row:
    """`lrfr annotate --facts` on whole Reuters articles, start-up aside. It reads `NLTK_DATA`."""
    corpus = Path(nltk.data.find("corpora/reuters"))
    texts, nlp = list(reuters.articles(corpus, "training").values())[:100], spacy.load(BASE)
    stock, words = reading(nlp, texts), sum(len(nlp.make_doc(text)) for text in texts)
    with tempfile.TemporaryDirectory() as folder:
        srsly.write_jsonl(file := Path(folder, "news.jsonl"), ({"text": text} for text in texts))

        def writing(to: OutputFormat) -> Timer:
            job = Annotator(JobOptions(str(runs.WORK / "general"), to=to, facts=True))
            write = partial(job.write, find_inputs([str(file)]), io.BytesIO(), print)
            return lambda: words / seconds(write)

        return {to: beside(stock, writing(to)) for to in _OUTPUTS}


_PARTS = models, presets, throughput, with_recogniser, latency, training, general
PARTS = {part.__name__: part for part in _PARTS}


def main() -> None:
    torch.set_num_threads(1)
    with threadpool_limits(1):
        for name in runs.chosen(__doc__, PARTS):
            runs.print_row(name, runs.kept("speed", name, PARTS[name]))


if __name__ == "__main__":
    main()
