"""What the commands that learn from raw text share."""

from collections.abc import Iterable, Iterator
from importlib.util import find_spec
from pathlib import Path

import typer

from ..errors import LrfrError
from ..vectors.corpus import Corpus, Tokenize, Vocabulary, tokenized
from ..vectors.texts import corpus_files
from .app import say

CORPUS = typer.Argument(help="A text or JSON Lines file, gzipped or not, or a folder of them.")
MIN_COUNT = typer.Option(5, min=1, help="Leave out words seen fewer times than this.")
PIPELINE = typer.Option("blank:en", help="The spaCy pipeline whose tokeniser splits the text.")
KEEP_CASE = typer.Option(False, "--keep-case", help="Do not lower-case the text.")

# spaCy's default of 10,000 fills with the first strings it meets.
_CACHED_STRINGS = 200_000


def require_extra(*modules: str) -> None:
    if missing := [module for module in modules if find_spec(module) is None]:
        raise LrfrError(
            f"This command needs {' and '.join(missing)}. Install the vectors extra: "
            'pip install "spacy_lrfr[vectors]"'
        )


def load_tokenizer(pipeline: str) -> Tokenize:
    """The tokeniser of an installed pipeline, a saved one or `blank:xx`."""
    import spacy

    try:
        tokenizer = spacy.load(pipeline, exclude=["vectors"]).tokenizer
    except (OSError, ImportError) as error:
        raise LrfrError(f"Cannot load the pipeline {pipeline!r}: {error}") from error
    if hasattr(tokenizer, "max_cache_size"):
        tokenizer.max_cache_size = _CACHED_STRINGS
    return lambda text: [token.text for token in tokenizer(text)]


def read_tokens(corpus: Path, output: Path, pipeline: str, keep_case: bool) -> Iterator[list[str]]:
    files = corpus_files(corpus, output=output)
    return tokenized(files, load_tokenizer(pipeline), lower=not keep_case)


def stored(passages: Iterable[list[str]], folder: Path) -> Corpus:
    """Beside the output, since the system's temporary folder is often small or held in memory."""
    return Corpus(passages, folder=folder, progress=True)


def vocabulary_of(tokens: Corpus, min_count: int, source: Path) -> Vocabulary:
    try:
        vocabulary = tokens.vocabulary(min_count)
    except LrfrError as error:
        raise LrfrError(f"{source}: {error}") from error
    say(f"{tokens.n_words:,} words of text; {len(vocabulary.words):,} in the vocabulary")
    return vocabulary
