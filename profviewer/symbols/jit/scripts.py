"""Which script a position in V8's optimised code lies in.

V8 gives the line and column of the innermost inlined function, but always the outermost function's
script, even for a callee from another file. Other records of the same dump can settle it: baseline
code inlines nothing, so its record lists every position of one known function.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from profviewer.model.table import Ints
from profviewer.runtimes.base import ScriptFunction

_MAX_SHARING_FUNCTIONS = 256
"""A position that more functions share than this tells nothing about which was inlined."""
_MAX_INLINED_POSITIONS = 250
"""V8 inlines only small functions: at most 460 bytes of bytecode, by default."""


def position(line: int, column: int) -> int:
    """Pack a line and a column into one number, which sorts as they do."""
    return line << 32 | column


class Owner(NamedTuple):
    """The script and function that a source position belongs to."""

    script: str
    function: ScriptFunction | None  # None if only the script is known


class BaselinePositions:
    """Tells a position's function and script, from the positions that baseline code lists."""

    def __init__(self, compiled: Iterable[tuple[ScriptFunction, Iterable[int] | None]]) -> None:
        """Take each compilation's function, with its positions if it is baseline code."""
        self._listed: dict[ScriptFunction, Ints] = {}
        functions = set()
        for function, positions in compiled:
            functions.add(function)
            if positions is not None:
                self._listed[function] = np.fromiter({*positions, _declared(function)}, np.int64)
        # Large functions, and a script's top level, are never inlined.
        self._callees = [
            function
            for function, listed in self._listed.items()
            if len(listed) <= _MAX_INLINED_POSITIONS and _declared(function) != position(1, 1)
        ]
        lists = [self._listed[function] for function in self._callees]
        everything = np.concatenate([np.zeros(0, np.int64), *lists])
        order = np.argsort(everything, kind="stable")
        self._sorted = everything[order]
        self._callee_of = np.repeat(np.arange(len(lists)), list(map(len, lists)))[order]
        # A function is hot before it is inlined, so it has been compiled in some tier. If its
        # positions are not listed, any that comes after its declaration may be one of them.
        first: dict[str | None, int] = {}
        for function in functions - self._listed.keys():
            declared = _declared(function)
            first[function.script] = min(declared, first.get(function.script, declared))
        self._unlisted = sorted((at, script) for script, at in first.items() if script)[:2]

    def owners(self, host: ScriptFunction, positions: Sequence[int]) -> list[Owner | None]:
        """Return the owner of each position in `host`'s code; None where it is uncertain."""
        own = set(self._listed[host].tolist()) if host in self._listed else {_declared(host)}
        candidates = {at: self._listing(at) for at in set(positions) - own}
        support = Counter(function for found in candidates.values() for function in found or ())
        # A shared position or two may be chance; a fair part of a function's positions is not.
        inlined = {f: n for f, n in support.items() if n >= max(2, len(self._listed[f]) / 5)}
        owners = {at: self._owner(at, found, inlined) for at, found in candidates.items()}
        # A position that the host shares with a callee from another file could be either's.
        callees = {owner.function for owner in owners.values() if owner and owner.function}
        for callee in callees:
            if callee.script != host.script:
                own.difference_update(self._listed[callee].tolist())
        return [_of(host) if at in own else owners.get(at) for at in positions]

    def _listing(self, at: int) -> list[ScriptFunction] | None:
        start, stop = self._sorted.searchsorted((at, at + 1)).tolist()
        if stop - start > _MAX_SHARING_FUNCTIONS:
            return None
        return [self._callees[callee] for callee in self._callee_of[start:stop].tolist()]

    def _owner(
        self, at: int, found: list[ScriptFunction] | None, inlined: dict[ScriptFunction, int]
    ) -> Owner | None:
        if found is None:
            return None
        if shown := [function for function in found if function in inlined]:
            is_clear = len({function.script for function in shown}) == 1
            return _of(max(shown, key=inlined.__getitem__)) if is_clear else None
        scripts = {function.script for function in found}
        scripts |= {script for start, script in self._unlisted if start <= at}
        if len(scripts) != 1:
            return None
        return _of(found[0]) if found else Owner(scripts.pop() or "", None)


def _of(function: ScriptFunction) -> Owner:
    return Owner(function.script or "", function)


def _declared(function: ScriptFunction) -> int:
    return position(function.line or 0, function.column or 0)
