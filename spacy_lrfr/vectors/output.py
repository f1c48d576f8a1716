"""Writing results so that a failed or interrupted run leaves earlier ones intact."""

import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import LrfrError


@contextmanager
def prepared(folder: Path) -> Iterator[None]:
    """Make the folder before the long work, and take it away again if that leaves it empty."""
    if folder.exists() and not folder.is_dir():
        raise LrfrError(f"{folder}: expected a folder for the output, found a file")
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def replacing(folder: Path, names: Sequence[str]) -> Iterator[Path]:
    """A place to write the named files, which move into `folder` once all are whole.

    One that was not written is removed from `folder`, where it would be stale.
    """
    with tempfile.TemporaryDirectory(dir=folder, prefix=".lrfr-") as staging:
        yield Path(staging)
        for name in names:
            if (written := Path(staging, name)).exists():
                written.replace(folder / name)
            else:
                (folder / name).unlink(missing_ok=True)
