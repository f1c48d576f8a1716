"""`lrfr clusters`: Brown clusters from raw text."""

from pathlib import Path

import typer

from ..errors import LrfrError
from ..vectors.output import prepared, replacing
from ..vectors.paths import write_clusters
from . import text
from .app import app, say


@app.command("clusters")
def cluster_words(
    corpus: Path = text.CORPUS,
    output: Path = typer.Argument(help="The paths file to write, in wcluster's format."),
    clusters: int = typer.Option(256, min=2, max=10_000, help="How many clusters."),
    min_count: int = text.MIN_COUNT,
    pipeline: str = text.PIPELINE,
    keep_case: bool = text.KEEP_CASE,
) -> None:
    """Learn Brown clusters for the words of a corpus."""
    if output.is_dir():
        raise LrfrError(f"{output}: expected a file name for the output, found a folder")
    text.require_extra("numba", "scipy")
    from ..vectors.brown import brown_paths, count_bigrams

    passages = text.read_tokens(corpus, output, pipeline, keep_case)
    with prepared(output.parent), text.stored(passages, output.parent) as tokens:
        vocabulary = text.vocabulary_of(tokens, min_count, corpus)
        bigrams = count_bigrams(tokens, vocabulary)
        if not bigrams.nnz:
            raise LrfrError(
                f"{corpus}: no two words of the vocabulary are adjacent on a line; "
                "clusters need running text"
            )
        paths = brown_paths(bigrams, vocabulary.counts, clusters, progress=True)
        with replacing(output.parent, [output.name]) as staging:
            write_clusters(staging / output.name, paths, vocabulary.words, vocabulary.counts)
    say(f"Wrote {len(paths):,} words in {len(set(paths)):,} clusters to {output}")
