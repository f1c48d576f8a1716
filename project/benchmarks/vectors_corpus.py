"""Build the general English corpus of the vector benchmarks from eight of NLTK's corpora.

    python -m benchmarks.vectors_corpus NLTK_DATA

NLTK_DATA holds the unpacked `corpora/abc`, `corpora/gutenberg` and so on.
"""

import argparse
import random
import re
from collections.abc import Iterator
from pathlib import Path

from scripts.arguments import arguments
from spacy_lrfr.cli.vectors import load_tokenizer
from spacy_lrfr.files.reading import read_text, split_lines
from spacy_lrfr.vectors.corpus import tokenized

WORK = Path("work/vectors")
TEXT = WORK / "corpus.txt"
TOKENS = WORK / "tokens.txt"

_LINE = r"\n"
# The files of each corpus, and what parts its passages: two of them wrap their paragraphs.
_SOURCES = {
    "abc/*.txt": _LINE,
    "gutenberg/*.txt": r"\n\s*\n",
    "reuters/t*/*": r"\n {4,}",
    "movie_reviews/*/*.txt": _LINE,
    "state_union/*.txt": _LINE,
    "inaugural/*.txt": _LINE,
    "webtext/*.txt": _LINE,
    "europarl_raw/english/*.en": _LINE,
}
# gensim ignores what follows a passage's first 10,000 words.
_MOST_WORDS = 2_000


def _passages(corpora: Path) -> Iterator[str]:
    for pattern, separator in _SOURCES.items():
        paths = sorted(corpora.glob(pattern))
        if not paths:
            raise SystemExit(f"{corpora / pattern}: no such files; see docs/benchmarks-papers.md")
        for path in paths:
            text = path.read_text(encoding="utf-8", errors="ignore").replace("\0", "")
            for passage in re.split(separator, text):
                words = passage.split()
                for start in range(0, len(words), _MOST_WORDS):
                    yield " ".join(words[start : start + _MOST_WORDS])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("nltk_data", type=Path)
    passages = list(_passages(parser.parse_args(arguments()).nltk_data / "corpora"))
    # We shuffle blocks and gensim does not; shuffled passages keep that out of the comparison.
    random.Random(0).shuffle(passages)
    WORK.mkdir(parents=True, exist_ok=True)
    TEXT.write_text("".join(f"{passage}\n" for passage in passages), encoding="utf-8")
    tokens = tokenized(split_lines(read_text(TEXT)), load_tokenizer("blank:en"), lower=True)
    TOKENS.write_text("".join(" ".join(line) + "\n" for line in tokens), encoding="utf-8")
    print(f"Wrote {len(passages)} passages to {TEXT}, and their tokens to {TOKENS}")


if __name__ == "__main__":
    main()
