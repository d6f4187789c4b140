"""Folder mappings, each learnt from one file that the user located."""

from __future__ import annotations

from pathlib import Path
from typing import NamedTuple

from profviewer.symbols.sources.recorded import RecordedPath, shared_tail
from profviewer.system.paths import config_dir
from profviewer.system.stored import StoredJson

_MAX_REMAPS = 200


class Remap(NamedTuple):
    """Replaces the start of recorded paths with a local folder."""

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
    """Map the start of one path to that of the other, leaving out the parts that both end in."""
    tail = shared_tail(path.parts, chosen.parts[1:])
    return Remap(
        path.parts[: len(path.parts) - tail], Path(*chosen.parts[: len(chosen.parts) - tail])
    )


def load() -> list[Remap]:
    """Return the stored mappings, newest first. A damaged file holds none."""
    items = (_file().read() or {}).get("remaps", [])
    whole = (item for item in items if "recorded" in item and "local" in item)
    return [Remap(tuple(item["recorded"]), Path(item["local"])) for item in whole]


def store(remap: Remap) -> None:
    remaps = list(dict.fromkeys([remap, *load()]))[:_MAX_REMAPS]
    items = [{"recorded": item.recorded, "local": str(item.local)} for item in remaps]
    _file().write({"remaps": items})


def _file() -> StoredJson:
    shape = {"remaps": [{"recorded": [str], "local": str}]}
    return StoredJson(config_dir("source-paths.json"), shape)
