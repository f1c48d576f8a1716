"""Finds the public corpora of corpora.yml, and fetches those that are missing.

    python -m scripts.corpora [CORPUS ...]

A file is looked for in LRFR_DATA, then in assets/, and is verified wherever it is found.
`spacy project assets` would not do: it keeps a corrupt download, and reports success.
"""

import argparse
import hashlib
import io
import os
import re
import sys
import zipfile
from collections import Counter
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.request import urlopen

import srsly

from spacy_lrfr.errors import LrfrError
from spacy_lrfr.files.writing import write_whole

PROJECT = Path(__file__).resolve().parents[1]
ASSETS = PROJECT.parent / "assets"
HOST = "https://raw.githubusercontent.com"
CORPORA: dict[str, dict[str, Any]] = srsly.read_yaml(PROJECT / "corpora.yml")

Entry = dict[str, Any]


def path(corpus: str, split: str) -> Path:
    """The data of a split ("train", "dev" or "test"), or the file of that name, ready to read."""
    description = _described(corpus)
    name = description.get("splits", {}).get(split, split)
    if name in description["files"]:
        return _locate(corpus, [name])[0]
    if parts := [file for file in description["files"] if file.startswith(f"{name}.")]:
        return _locate(corpus, parts)[0].with_name(name)
    known = ", ".join(description.get("splits") or description["files"])
    raise LrfrError(f"{corpus} has no '{split}'; it has {known}.")


def paths(corpus: str) -> dict[str, Path]:
    """Each split, or each file of a corpus that has no splits, ready to read."""
    description = _described(corpus)
    return {name: path(corpus, name) for name in description.get("splits") or description["files"]}


def optional_path(corpus: str, split: str) -> Path | None:
    """None where the corpus has no such split, as several have no dev set."""
    return path(corpus, split) if split in _described(corpus).get("splits", {}) else None


def _described(corpus: str) -> Entry:
    if corpus not in CORPORA:
        raise LrfrError(f"Unknown corpus '{corpus}'. Choose from: {', '.join(CORPORA)}.")
    return CORPORA[corpus]


def _locate(corpus: str, names: list[str]) -> list[Path]:
    """Files that are read together, all in one folder."""
    entries = {name: CORPORA[corpus] | CORPORA[corpus]["files"][name] for name in names}
    if shared := os.environ.get("LRFR_DATA"):
        found = [_present(Path(shared, corpus, name), entry) for name, entry in entries.items()]
        if None not in found:
            return [file.absolute() for file in found if file is not None]
    return [
        _present(ASSETS / corpus / name, entry) or _fetch(ASSETS / corpus / name, entry)
        for name, entry in entries.items()
    ]


def _present(file: Path, entry: Entry) -> Path | None:
    if file.is_file():
        if problem := _problem(file.read_bytes(), entry):
            raise LrfrError(f"{file} is not the published file: {problem}. Delete or replace it.")
        return file
    if stand_in := entry.get("stand_in"):
        return _present(file.with_name(stand_in["name"]), stand_in)
    return None


def _problem(content: bytes, entry: Entry) -> str | None:
    if (expected := entry.get("sentences")) is not None:
        found = sum(line.startswith(b"1\t") for line in content.splitlines())
        return None if found == expected else f"it holds {found} sentences, not {expected}"
    digest = hashlib.sha256(content).hexdigest()
    return None if digest == entry["sha256"] else f"its SHA-256 is {digest}, not {entry['sha256']}"


def addresses(name: str, entry: Entry) -> list[str]:
    paths = entry.get("path") or "/".join(filter(None, [entry.get("folder"), name]))
    paths = [paths] if isinstance(paths, str) else paths
    return [f"{HOST}/{entry['repository']}/{entry['commit']}/{each}" for each in paths]


def _fetch(file: Path, entry: Entry) -> Path:
    urls = addresses(file.name, entry)
    content = b"".join(map(_download, urls))
    if "made_by" in entry:
        content = _MAKERS[entry["made_by"]](content, file.name)
    if problem := _problem(content, entry):
        raise LrfrError(f"{urls[0]} did not give the published {file.name}: {problem}.")
    write_whole(file, content)
    return file


def _download(url: str) -> bytes:
    print(f"Fetching {url}", file=sys.stderr, flush=True)
    try:
        with urlopen(url, timeout=60) as response:
            return response.read()
    except (OSError, HTTPException) as error:
        raise LrfrError(
            f"Cannot fetch {url}: {error!r}. Try again, or point LRFR_DATA at a copy of the data."
        ) from error


def _unzip(archive: bytes, name: str) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(archive)) as files:
            return files.read(next(f for f in files.namelist() if Path(f).name == name))
    except (zipfile.BadZipFile, StopIteration) as error:
        raise LrfrError(f"The download is not a zip archive that holds {name}.") from error


def _cluster_columns(tuples: bytes, name: str) -> bytes:
    """A paths file from the paper's tuples. A line is (object, cluster, preposition, number of
    candidates) or (label, candidate, cluster, next tag)."""
    lines = [line.split() for line in tuples.splitlines() if line.strip()]
    pairs = [tuple(line[:2] if line[-1].isdigit() else line[1:3]) for line in lines]
    counts = Counter(pair for pair in pairs if re.fullmatch(rb"[01]+", pair[-1]))
    rows = sorted(counts.items(), key=lambda item: (item[0][1], -item[1]))
    return b"".join(b"%s\t%s\t%d\n" % (bits, word, count) for (word, bits), count in rows)


_MAKERS = {"unzip": _unzip, "cluster_columns": _cluster_columns}


def main() -> None:
    parser = argparse.ArgumentParser(description="Fetch and verify the public corpora.")
    parser.add_argument("corpora", nargs="*", help=f"by default all of {', '.join(CORPORA)}")
    try:
        for corpus in parser.parse_args().corpora or CORPORA:
            for split, file in paths(corpus).items():
                print(f"{corpus}, {split}: {file}")
    except LrfrError as error:
        raise SystemExit(f"Error: {error}") from None


if __name__ == "__main__":
    main()
