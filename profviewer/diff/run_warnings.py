"""The warnings of a comparison's runs, as one list."""

from __future__ import annotations

import re
from collections.abc import Iterable

from profviewer.text import counted

_FIGURE = re.compile(r"\d[\d,.]*")
_MOST_ALIKE = 2


def merged_warnings(by_run: Iterable[tuple[str, Iterable[str]]]) -> list[str]:
    """Take each run's name and warnings. One that many runs have, but for figures, is said once."""
    alike: dict[str, list[str]] = {}
    for name, warnings in by_run:
        for warning in warnings:
            alike.setdefault(_FIGURE.sub("", warning), []).append(f"{name}: {warning}")
    merged = []
    for first, *others in alike.values():
        if len(others) < _MOST_ALIKE:
            merged += [first, *others]
        else:
            merged.append(f"{first} The like holds for {counted(len(others), 'other run')}.")
    return merged
