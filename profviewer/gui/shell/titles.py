"""Naming tabs by their files."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """Return each file's name, followed by as many folders as tell it from the others."""

    def name(path: Path) -> str:
        others = {other.parts for other in paths if other.name == path.name and other != path}
        kept = 1
        while any(parts[-kept:] == path.parts[-kept:] for parts in others):
            kept += 1
        return path.name if kept == 1 else f"{path.name} ({Path(*path.parts[-kept:-1])})"

    return ["standard input" if str(path) == "-" else name(path) for path in paths]
