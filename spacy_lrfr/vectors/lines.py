"""Reading a text file, gzipped or not, with errors that name the line."""

import gzip
import zlib
from collections.abc import Generator
from pathlib import Path

from ..errors import LrfrError

_GZIP_MAGIC = b"\x1f\x8b"


def numbered_lines(path: Path, *, limit: int = -1) -> Generator[tuple[int, str], None, None]:
    """Each line with its number and its line end; one over `limit` characters comes in pieces."""
    if not path.is_file():
        raise LrfrError(f"{path}: {'not a regular' if path.exists() else 'no such'} file")
    with path.open("rb") as raw:
        opener = gzip.open if raw.read(2) == _GZIP_MAGIC else open
    number = 1
    try:
        # Strict decoding fails a whole buffer at a time, which would lose the line's number.
        with opener(path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            while line := file.readline(limit):
                if not _is_text(line):
                    raise LrfrError(
                        f"{path}, line {number}: binary data, or text that is not UTF-8"
                    )
                yield number, line
                number += line.endswith("\n")
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise LrfrError(
            f"{path}, line {number}: the gzip file is truncated or damaged ({error})"
        ) from error


def _is_text(line: str) -> bool:
    try:
        return b"\0" not in line.encode()
    except UnicodeEncodeError:
        return False
