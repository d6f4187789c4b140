"""The numbers that runtimes put into names, and names without them."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from profviewer.runtimes.base import Varies
from profviewer.runtimes.registry import RUNTIMES

if TYPE_CHECKING:
    from profviewer.system.texts import Texts

_ALL = tuple(numbering for runtime in RUNTIMES for numbering in runtime.numberings)


def numbered(names: Texts, *kinds: Varies) -> set[int]:
    """Return the places of the few names that may hold a number of these kinds."""
    return set(names.holding({each.hint for each in _ALL if each.varies in kinds}))


def split_numbers(name: str, *kinds: Varies, ambiguous: bool = True) -> tuple[str, list[str]]:
    """Return the name without its numbers of these kinds, and those numbers."""
    numbers = []

    def taken(match: re.Match[str]) -> str:
        numbers.append(match[2])
        return match[1]

    for each in _ALL:
        if each.hint in name and each.varies in kinds and (ambiguous or not each.is_ambiguous):
            name = re.sub(each.pattern, taken, name)
    return name, numbers
