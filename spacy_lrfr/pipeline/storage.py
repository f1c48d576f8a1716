"""The saved form of a component: JSON and safetensors, with a version and checksums. No pickle."""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import srsly

from ..errors import LrfrError

FORMAT = 1
PARTS = ("cfg", "model", "tables", "vectors")
_CFG_KEYS = {"checksums": dict, "task": str, "settings": dict, "learnt": dict}
_RESTORE = "Restore it from a copy, or train it again."


def pack(cfg: Mapping[str, Any], parts: Mapping[str, bytes]) -> dict[str, bytes]:
    checksums = {name: zlib.crc32(data) for name, data in parts.items()}
    header = {"format": FORMAT, "checksums": checksums, **cfg}
    return {**parts, "cfg": json.dumps(header, indent=1, sort_keys=True).encode()}


def unpack(parts: Mapping[str, bytes], name: str) -> dict[str, Any]:
    """The cfg, once every part is known to be whole."""
    try:
        cfg = json.loads(parts["cfg"])
        version = int(cfg.pop("format"))
    except (KeyError, ValueError, TypeError, AttributeError) as error:
        raise LrfrError(f"The saved '{name}' has a missing or damaged cfg. {_RESTORE}") from error
    if version > FORMAT:
        raise LrfrError(
            f"'{name}' was saved in format {version} by a newer spacy_lrfr; this one reads up to "
            f"format {FORMAT}. Upgrade spacy_lrfr."
        )
    if not all(isinstance(cfg.get(key), kind) for key, kind in _CFG_KEYS.items()):
        raise LrfrError(f"The saved '{name}' has a damaged cfg. {_RESTORE}")
    checksums = cfg.pop("checksums")
    for part in PARTS[1:]:
        data = parts.get(part)
        if not isinstance(data, bytes) or zlib.crc32(data) != checksums.get(part):
            raise LrfrError(
                f"The file '{part}' of the saved '{name}' is missing, truncated or from another "
                f"model. {_RESTORE}"
            )
    return cfg


def to_bytes(parts: Mapping[str, bytes]) -> bytes:
    return srsly.msgpack_dumps(dict(parts))


def from_bytes(data: bytes, name: str) -> dict[str, bytes]:
    try:
        return dict(srsly.msgpack_loads(data))
    except (ValueError, TypeError) as error:
        raise LrfrError(f"The bytes of '{name}' are truncated or damaged. {_RESTORE}") from error


def to_disk(parts: Mapping[str, bytes], folder: Path) -> None:
    """Nothing is replaced until every part has been written."""
    folder.mkdir(parents=True, exist_ok=True)
    drafts = {name: folder / f".{name}.draft" for name in parts}
    try:
        for name, data in parts.items():
            drafts[name].write_bytes(data)
        for name, draft in drafts.items():
            draft.replace(folder / name)
    finally:
        for draft in drafts.values():
            draft.unlink(missing_ok=True)


def from_disk(folder: Path) -> dict[str, bytes]:
    return {name: (folder / name).read_bytes() for name in PARTS if (folder / name).is_file()}
