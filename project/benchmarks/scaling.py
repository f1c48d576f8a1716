"""How time and memory grow with the text, the corpus and the workers.

    python -m benchmarks.scaling [PART ...] [--scale 0.1]

Every measurement runs in a new process, so that its peak memory is its own. Results are merged into
work/results/scaling.json. `--scale` shrinks the sizes for a trial, which is printed and not saved.
"""

import argparse
import json
import multiprocessing
import os
import random
import resource
import shutil
import string
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import psutil
import spacy
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training.initialize import init_nlp
from spacy.util import minibatch, registry

import spacy_lrfr
from scripts import corpora
from spacy_lrfr.corpora import document_to_json, read_corpus, to_doc
from spacy_lrfr.files.finding import Input, find_inputs
from spacy_lrfr.jobs.annotating import Annotator, JobOptions
from spacy_lrfr.jobs.dask_runs import run_on_cluster
from spacy_lrfr.jobs.entries import Entry
from spacy_lrfr.jobs.folders import annotate_to_folder
from spacy_lrfr.pipeline.lookup import components_of
from spacy_lrfr.tasks.catalogue import TASKS
from spacy_lrfr.training.config import plan
from spacy_lrfr.training.options import Options

from . import runs
from .runs import WORK, Row, timings

STARTER = corpora.ASSETS / "starter"
PIPELINE = WORK / "scaling" / "pipeline"
RESULTS = WORK / "results" / "scaling.json"
FILES = {"relation": "relations", "pp-attachment": "attachments", "preposition-sense": "senses"}


def isolated(function: Callable[..., Any], *arguments: Any) -> Any:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def resident_mb() -> float:
    return round(psutil.Process().memory_info().rss / 1e6, 1)


def peak_mb() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return round(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 1e6, 1)


def seconds(action: Callable[[], Any], repeats: int = 1) -> float:
    return round(min(timings(action, repeats)), 4)


def build_pipeline() -> None:
    """en_core_web_md and the three default components. Cost needs no well-trained weights."""
    nlp = spacy.load("en_core_web_md")
    for name in FILES:
        task = TASKS[name]
        documents = read_corpus(STARTER / f"{FILES[name]}.jsonl").documents
        examples = runs.supplied([to_doc(document, nlp) for document in documents], nlp, task)
        component = nlp.add_pipe(task.factory)
        component.initialize(examples.copy)
        optimizer = component.create_optimizer()
        for batch in minibatch(examples * 2, 16):
            component.update(batch, sgd=optimizer)
    shutil.rmtree(PIPELINE, ignore_errors=True)
    PIPELINE.parent.mkdir(parents=True, exist_ok=True)
    nlp.to_disk(PIPELINE)


def load() -> Language:
    warnings.simplefilter("ignore", spacy_lrfr.LrfrWarning)
    return spacy.load(PIPELINE)


def sentences(count: int) -> list[str]:
    texts = [document.text for document in read_corpus(STARTER / "relations.jsonl").documents]
    return list(islice(cycle(texts), count))


def parse(nlp: Language, texts: list[str]) -> list[Doc]:
    ours = [component.name for component in components_of(nlp)]
    return list(nlp.pipe(texts, disable=ours, batch_size=16))


def joined(docs: list[Doc], characters: int) -> Doc:
    chosen, size = [], 0
    for doc in cycle(docs):
        if (size := size + len(doc.text) + 1) > characters:
            break
        chosen.append(doc)
    return Doc.from_docs(chosen, exclude=["tensor"])


def _long_doc(characters: int) -> Row:
    nlp = load()
    doc, before = joined(parse(nlp, sentences(200)), characters), resident_mb()
    steps = {component.name: partial(component, doc) for component in components_of(nlp)}
    steps["reading"] = lambda: (doc._.lrfr_relations, doc._.lrfr_attachments, doc._.lrfr_senses)
    steps["reading by token"] = lambda: [(t._.lrfr_attachment, t._.lrfr_sense) for t in doc]
    steps["to_json"] = partial(spacy_lrfr.to_json, doc)
    times = {name: seconds(step, repeats=3) for name, step in steps.items()}
    extra = round(peak_mb() - before, 1)
    return {"characters": len(doc.text), "seconds": times, "extra_mb": extra}


def length(scale: float) -> Row:
    """Parsed sentences joined into one Doc; the best of three times for each step."""
    short, long = (isolated(_long_doc, int(size * scale)) for size in (100_000, 1_000_000))
    ratios = {step: round(long["seconds"][step] / t, 2) for step, t in short["seconds"].items()}
    return {"short": short, "long": long, "time_ratios": ratios}


def _crowded(size: int) -> Row:
    nlp = load()
    unending = [text.translate(dict.fromkeys(map(ord, ".?!"), ",")) for text in sentences(400)]
    doc = joined(parse(nlp, unending), 10 * size)[:size].as_doc()
    doc.spans["lrfr"] = [Span(doc, start, start + 2, "ORG") for start in range(0, size - 1, 5)]
    before = resident_mb()
    times = {c.name: seconds(partial(c, doc)) for c in components_of(nlp)}
    extra = round(peak_mb() - before, 1)
    pairs = len(nlp.get_pipe("lrfr_relation").task_model.propose([doc]))
    counts = {"tokens": len(doc), "mentions": len(doc.spans["lrfr"]), "pairs_scored": pairs}
    return {**counts, "seconds": times, "extra_mb": extra}


def crowded(scale: float) -> Row:
    """With no sentence-final mark, all the tokens are one sentence to the components."""
    return isolated(_crowded, int(5000 * scale))


def new_words(count: int) -> Iterator[list[str]]:
    generator = random.Random(0)
    for _ in range(count):
        names = ("".join(generator.choices(string.ascii_lowercase, k=9)).title() for _ in "abc")
        yield [next(names), "joined", next(names), "in", next(names)]


def _growth(count: int, run: Callable[[list[list[str]]], Any]) -> Row:
    readings, done = [], 0
    for tenth in minibatch(new_words(count), count // 10):
        for batch in minibatch(tenth, 128):
            run(batch)
        done += len(tenth)
        readings.append(resident_mb())
    growth = round(readings[-1] - readings[0], 1)
    return {"documents": done, "mb_after_each_tenth": readings, "growth_mb": growth}


def _zones(count: int, with_components: bool) -> Row:
    nlp = load()
    analysis = {
        "heads": [1, 1, 1, 1, 3],
        "deps": ["nsubj", "ROOT", "dobj", "prep", "pobj"],
        "pos": ["PROPN", "VERB", "PROPN", "ADP", "PROPN"],
        "ents": ["B-PERSON", "O", "B-ORG", "O", "B-GPE"],
    }

    def run(batch: list[list[str]]) -> None:
        with nlp.memory_zone():
            docs = [Doc(nlp.vocab, words, **analysis) for words in batch]
            for component in components_of(nlp) if with_components else ():
                docs = list(component.pipe(docs))

    return _growth(count, run)


def memory(scale: float) -> Row:
    """The components on Docs that come parsed, beside spaCy's making of the same Docs alone."""
    count = int(100_000 * scale)
    return {"components": isolated(_zones, count, True), "spacy": isolated(_zones, count, False)}


def _job(count: int) -> Row:
    warnings.simplefilter("ignore", spacy_lrfr.LrfrWarning)
    annotator, source = Annotator(JobOptions(str(PIPELINE))), Input("-", "stdin")

    def run(batch: list[list[str]]) -> None:
        entries = [Entry(source, 1, {"text": " ".join(words)}) for words in batch]
        for _ in annotator.annotate(entries, sys.exit):
            pass

    return _growth(count, run)


def job_memory(scale: float) -> Row:
    """The whole pipeline from raw text, as `lrfr annotate` runs it."""
    return isolated(_job, int(100_000 * scale))


def _epoch(path: Path) -> Row:
    # `lrfr train`'s own config, reader and batches. Each text is parsed once, through the cache.
    nlp = init_nlp(plan(Options("relation", path)).config)
    config = nlp.config.interpolate()
    blocks = {key: config["training"][key] for key in ("batcher", "optimizer")}
    resolved = registry.resolve({**blocks, "corpus": config["corpora"]["train"]})
    examples = list(resolved["corpus"](nlp))
    random.Random(0).shuffle(examples)

    def run() -> None:
        for batch in resolved["batcher"](examples):
            nlp.update(batch, sgd=resolved["optimizer"])

    base = Path(config["paths"]["pipeline"]).name
    return {"examples": len(examples), "base": base, "seconds": seconds(run), "peak_mb": peak_mb()}


def epoch(scale: float) -> Row:
    """SemEval's training set, and ten copies of it: new text would also add features."""
    documents = read_corpus(corpora.path("semeval2010", "train")).documents
    chosen = documents[: int(len(documents) * scale)]
    text = "".join(json.dumps(document_to_json(document)) + "\n" for document in chosen)
    rows = {}
    with tempfile.TemporaryDirectory() as scratch:
        for name, copies in (("once", 1), ("ten_times", 10)):
            (path := Path(scratch, f"{name}.jsonl")).write_text(text * copies, encoding="utf-8")
            rows[name] = isolated(_epoch, path)
    return {**rows, "time_ratio": round(rows["ten_times"]["seconds"] / rows["once"]["seconds"], 2)}


def workers(scale: float) -> Row:
    """The same job on a local cluster of one worker and of two, once each has its pipeline."""
    from distributed import LocalCluster

    warnings.simplefilter("ignore", spacy_lrfr.LrfrWarning)
    text, files, times = "\n".join(sentences(int(1024 * scale))), 16, {}
    with (
        tempfile.TemporaryDirectory() as scratch,
        LocalCluster(
            n_workers=0,
            threads_per_worker=1,
            memory_limit=0,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
    ):
        for name, content in (("warm", "Ada joined Acme in Leeds."), ("timed", text)):
            Path(scratch, name).mkdir()
            for number in range(files):
                Path(scratch, name, f"{number}.txt").write_text(content, encoding="utf-8")

        def job(name: str, count: int) -> None:
            output, inputs = Path(scratch, f"{name}{count}"), find_inputs([f"{scratch}/{name}"])
            run = partial(run_on_cluster, cluster.scheduler_address)
            tally = annotate_to_folder(JobOptions(str(PIPELINE)), inputs, output, run=run)
            if tally.rejected or tally.unreadable:
                raise SystemExit(f"The job failed: {tally}")

        for count in (1, 2):
            cluster.scale(count)
            cluster.wait_for_workers(count)
            job("warm", count)
            times[count] = seconds(partial(job, "timed", count))
    speedup = round(times[1] / times[2], 2)
    return {"words": files * len(text.split()), "seconds": times, "speedup": speedup}


PARTS = {part.__name__: part for part in (length, crowded, memory, job_memory, epoch, workers)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; default all")
    parser.add_argument("--scale", type=float, default=1.0)
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"unknown parts {sorted(unknown)}")
    os.environ["OMP_NUM_THREADS"] = "1"  # for the processes that measure
    names = arguments.parts or list(PARTS)
    if names != ["epoch"]:
        isolated(build_pipeline)
    for name in names:
        row = PARTS[name](arguments.scale)
        print(name, json.dumps(row), flush=True)
        if arguments.scale == 1:
            results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
            RESULTS.parent.mkdir(parents=True, exist_ok=True)
            RESULTS.write_text(json.dumps({**results, name: row}, indent=2) + "\n")


if __name__ == "__main__":
    main()
