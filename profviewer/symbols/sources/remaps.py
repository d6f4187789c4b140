"""Folder mappings, each learnt from one file that the user located."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

import orjson

from profviewer.symbols.sources.recorded import RecordedPath, shared_tail
from profviewer.system.paths import config_dir
from profviewer.system.storage import atomic_write, read_regular

_VERSION = 1
_MAX_REMAPS = 200


class Remap(NamedTuple):
    recorded: tuple[str, ...]  # the parts that recorded paths start with
    local: Path

    def applied(self, path: RecordedPath) -> Path | None:
        start = len(self.recorded)
        return (
            self.local.joinpath(*path.parts[start:])
            if path.parts[:start] == self.recorded
            else None
        )


def learn(path: RecordedPath, chosen: Path) -> Remap:
    """What the two paths end in is the tree's own layout; what comes before it has moved."""
    tail = shared_tail(path.parts, chosen.parts[1:])
    return Remap(
        path.parts[: len(path.parts) - tail], Path(*chosen.parts[: len(chosen.parts) - tail])
    )


def load() -> list[Remap]:
    """Return the stored mappings, newest first. A damaged file holds none."""
    try:
        stored = orjson.loads(read_regular(_file(), 1 << 22))
        return [Remap(tuple(item["recorded"]), Path(item["local"])) for item in stored["remaps"]]
    except (OSError, ValueError, KeyError, TypeError):
        return []


def store(remap: Remap) -> None:
    remaps = list(dict.fromkeys([remap, *load()]))[:_MAX_REMAPS]
    items = [{"recorded": item.recorded, "local": str(item.local)} for item in remaps]
    with atomic_write(_file(), private=True) as file:
        file.write(orjson.dumps({"version": _VERSION, "remaps": items}, option=orjson.OPT_INDENT_2))


def _file() -> Path:
    return config_dir("source-paths.json")
