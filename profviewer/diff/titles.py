"""Naming the two sides. Imports nothing heavy, since a tab is named before it loads."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path


def side_titles(sides: Sequence[Sequence[Path | None]]) -> list[str]:
    """Name each side by its first run, with as many folders as it takes to tell the two apart."""
    base, new = ((side[0] or Path("profile")).parts for side in sides)
    depth = next((n for n in range(1, min(len(base), len(new)) + 1) if base[-n:] != new[-n:]), 1)
    return [
        str(Path(*parts[-depth:])) + (f" ({len(side)} runs)" if len(side) > 1 else "")
        for parts, side in zip((base, new), sides, strict=True)
    ]
