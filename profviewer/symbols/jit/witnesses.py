"""Which script a position in V8's optimised code lies in.

V8 gives the line and column of the innermost inlined function, but always the outermost function's
script, even for a callee from another file. Other records of the same dump can settle it: baseline
code inlines nothing, so its record lists every position of one known function.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from profviewer.symbols.jit.names import ScriptFunction

Position = tuple[int, int]

_MAX_WITNESSES = 64
"""A position that more functions share than this tells nothing about which was inlined."""
_MAX_INLINED_POSITIONS = 250
"""V8 inlines only small functions: at most 460 bytes of bytecode, by default."""


class Owner(NamedTuple):
    script: str
    function: ScriptFunction | None  # None if only the script is known


class Witnesses:
    def __init__(
        self, compiled: Iterable[tuple[ScriptFunction, Iterable[Position] | None]]
    ) -> None:
        """Take each compilation's function, with its positions if it is baseline code."""
        self._positions: dict[ScriptFunction, set[Position]] = {}
        functions = set()
        for function, positions in compiled:
            functions.add(function)
            if positions is not None:
                self._positions[function] = {*positions, _declared(function)}
        self._at: dict[Position, list[ScriptFunction]] = defaultdict(list)
        for function, listed in self._positions.items():
            # A script's top level is never inlined either.
            if len(listed) <= _MAX_INLINED_POSITIONS and _declared(function) != (1, 1):
                for position in listed:
                    self._at[position].append(function)
        # A function is hot before it is inlined, so it has been compiled in some tier. For each
        # script, this is the first such function whose positions are not listed.
        first: dict[str | None, Position] = {}
        for function in functions - self._positions.keys():
            position = _declared(function)
            first[function.script] = min(position, first.get(function.script, position))
        self._unlisted = sorted((at, script) for script, at in first.items() if script)[:2]

    def owners(self, host: ScriptFunction, positions: Sequence[Position]) -> list[Owner | None]:
        """Return whose each position in `host`'s code is; None where that cannot be shown."""
        own = self._positions.get(host, {_declared(host)})
        foreign = {
            position: found if len(found := self._at.get(position, [])) <= _MAX_WITNESSES else None
            for position in set(positions) - own
        }
        support = Counter(function for found in foreign.values() for function in found or ())
        owners = {
            position: None if found is None else self._owner(host, position, found, support)
            for position, found in foreign.items()
        }
        # A position of the host that an inlined function from another file has too is in doubt.
        others = {
            o.function for o in owners.values() if o and o.function and o.script != host.script
        }
        doubtful = {position for other in others for position in self._positions[other] & own}
        for position in own.intersection(positions) - doubtful:
            owners[position] = Owner(host.script or "", host)
        return [owners.get(position) for position in positions]

    def _owner(
        self,
        host: ScriptFunction,
        position: Position,
        found: list[ScriptFunction],
        support: Counter[ScriptFunction],
    ) -> Owner | None:
        # A shared position or two may be chance; a fair part of a function's positions is not.
        inlined = [f for f in found if support[f] >= max(2, len(self._positions[f]) / 5)]
        if inlined:
            best = max(inlined, key=support.__getitem__)
            rivals = (f for f in inlined if f.script != best.script)
            return None if any(self._explains_more(f, best, support) for f in rivals) else _of(best)
        scripts = {function.script for function in found}
        scripts |= {script for start, script in self._unlisted if start <= position}
        if len(scripts) != 1:
            return None
        return _of(found[0]) if found else Owner(scripts.pop() or "", None)

    def _explains_more(
        self, rival: ScriptFunction, best: ScriptFunction, support: Counter[ScriptFunction]
    ) -> bool:
        """Tell whether a rival has evidence beyond the positions that it shares with the best."""
        shared = len(self._positions[rival] & self._positions[best])
        return support[rival] == support[best] or support[rival] > shared


def _of(function: ScriptFunction) -> Owner:
    return Owner(function.script or "", function)


def _declared(function: ScriptFunction) -> Position:
    return function.line or 0, function.column or 0
