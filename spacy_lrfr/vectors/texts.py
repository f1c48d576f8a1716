"""The passages of a corpus: the lines of plain files and the records of JSON Lines files."""

import json
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from ..errors import LrfrError
from .lines import numbered_lines

# Some corpora are a single line, which must not be held whole.
LONGEST_PASSAGE = 100_000
_JSON_SUFFIXES = {".jsonl", ".ndjson", ".json"}


def corpus_files(corpus: Path, *, output: Path | None = None) -> list[Path]:
    """The file itself, or the files under a folder, less hidden ones and an earlier output."""
    if not corpus.exists():
        raise LrfrError(f"{corpus}: no such file or folder")
    if output and output.resolve() == corpus.resolve():
        raise LrfrError(f"{corpus}: the output would overwrite the corpus; give it its own path")
    if not corpus.is_dir():
        return [corpus]
    earlier = output.resolve() if output and corpus.resolve() in output.resolve().parents else None
    files = [
        path
        for path in sorted(corpus.rglob("*"))
        if path.is_file()
        and not any(part.startswith(".") for part in path.relative_to(corpus).parts)
        and not (earlier and path.resolve().is_relative_to(earlier))
    ]
    if not files:
        raise LrfrError(f"{corpus}: the folder holds no files")
    return files


def read_passages(path: Path) -> Iterator[str]:
    return _records(path) if _is_json_lines(path) else _lines(path)


def _is_json_lines(path: Path) -> bool:
    if Path(path.name.lower().removesuffix(".gz")).suffix in _JSON_SUFFIXES:
        return True
    with closing(numbered_lines(path, limit=LONGEST_PASSAGE)) as lines:
        first = next((line for _, line in lines if not line.isspace()), "")
    return first.lstrip().startswith('{"')


def _lines(path: Path) -> Iterator[str]:
    cut_word = ""
    for _, piece in numbered_lines(path, limit=LONGEST_PASSAGE):
        text, cut_word = cut_word + piece, ""
        if not piece.endswith("\n") and len(piece) == LONGEST_PASSAGE and " " in piece:
            text, _, cut_word = text.rpartition(" ")
        yield text.rstrip("\n")
    if cut_word:
        yield cut_word


def _records(path: Path) -> Iterator[str]:
    for number, line in numbered_lines(path):
        if line.isspace():
            continue
        try:
            record = json.loads(line)
        except json.JSONDecodeError as error:
            raise LrfrError(
                f"{path}, line {number}: expected one JSON object a line ({error.msg})"
            ) from error
        text = record.get("text") if isinstance(record, dict) else None
        if not isinstance(text, str):
            raise LrfrError(f'{path}, line {number}: expected an object with a string under "text"')
        # Text cut in the middle of an emoji holds half a surrogate pair, which no tokeniser takes.
        text = text.encode(errors="replace").decode()
        yield text.replace("\0", " ")  # a NUL in a word would make the output look binary
