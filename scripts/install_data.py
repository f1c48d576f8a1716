"""Install spaCy's trained pipelines or NLTK's corpora into the running Python environment.

Neither is on PyPI. They come from conda-forge when a conda client is on the PATH, and otherwise
through their makers' downloaders. Whatever is installed already is left alone.
"""

import argparse
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from collections.abc import Callable
from importlib.util import find_spec
from pathlib import Path

CONDA_CLIENTS = ("micromamba", "mamba", "conda")
NLTK_FOLDER = Path(sys.prefix, "nltk_data")  # one of the places where NLTK looks


def copy_from_conda(packages: list[str], patterns: list[str], destination: Path) -> bool:
    """Unpack the packages alone, and copy the folders that match. False if that cannot be done."""
    client = next(filter(shutil.which, CONDA_CLIENTS), None)
    if client is None:
        return False
    print(f"Getting {', '.join(packages)} with {client}", flush=True)
    with tempfile.TemporaryDirectory() as scratch:
        prefix = Path(scratch, "unpacked")
        create = [client, "create", "--yes", "--quiet", "--no-deps", "--prefix", str(prefix)]
        channel = ["--override-channels", "--channel", "conda-forge"]
        subprocess.run([*create, *channel, *packages], check=False)
        folders = [next(prefix.rglob(pattern), None) for pattern in patterns]
        if None in folders:
            print(f"{client} did not deliver them; trying the makers' downloader", file=sys.stderr)
            return False
        for folder in filter(None, folders):
            _copy(folder, destination / folder.name)
    return True


def _copy(folder: Path, target: Path) -> None:
    """An interrupted copy must not pass for an installation."""
    draft = target.with_name(f".{target.name}.partial")
    shutil.rmtree(draft, ignore_errors=True)
    shutil.copytree(folder, draft)
    # NLTK refuses the group-writable files that conda unpacks.
    for path in [draft, *draft.rglob("*")]:
        path.chmod(0o755 if path.is_dir() else 0o644)
    shutil.rmtree(target, ignore_errors=True)
    draft.rename(target)


def _run_module(*arguments: str) -> None:
    if subprocess.run([sys.executable, "-m", *arguments], check=False).returncode:
        raise SystemExit(f"`python -m {' '.join(arguments)}` failed; its messages are above.")


def install_pipelines(names: list[str]) -> None:
    site_packages = Path(sysconfig.get_path("purelib"))
    for name in names:
        # Clients differ on where they put a package when the prefix has no Python.
        patterns = [f"{name}-*.dist-info", name]
        if not (
            find_spec(name) or copy_from_conda([f"spacy-model-{name}"], patterns, site_packages)
        ):
            _run_module("spacy", "download", name)


def install_nltk_corpora(names: list[str]) -> None:
    corpora = NLTK_FOLDER / "corpora"
    missing = [name for name in names if not (corpora / name).is_dir()]
    patterns = [f"corpora/{name}" for name in missing]
    if not missing or copy_from_conda(["nltk_data"], patterns, corpora):
        return
    _run_module("nltk.downloader", "--exit-on-error", "--dir", str(NLTK_FOLDER), *missing)
    for name in missing:
        # The downloader leaves some corpora zipped, and the benchmarks read plain files.
        if not (corpora / name).is_dir():
            if not (archive := corpora / f"{name}.zip").is_file():
                raise SystemExit(f"NLTK's downloader did not deliver '{name}'.")
            shutil.unpack_archive(archive, corpora)


INSTALLERS: dict[str, Callable[[list[str]], None]] = {
    "pipelines": install_pipelines,
    "nltk": install_nltk_corpora,
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kind", choices=INSTALLERS)
    parser.add_argument("names", nargs="+")
    arguments = parser.parse_args()
    INSTALLERS[arguments.kind](arguments.names)
