"""The stack of calls that are under way, in formats that record when each opens and closes."""

from __future__ import annotations

from collections.abc import Hashable

from profviewer.model.builder import ProfileBuilder
from profviewer.model.table import NONE

TIME_MARKS = ("CPU_TIME", "UNMANAGED_CODE_TIME")
"""dotnet-trace ends every stack in one of these. They are no calls: the time is their caller's."""

_MOST_MOVES = 1_000_000


class OpenCalls:
    """The calls that have begun and not yet ended, as a stack."""

    def __init__(self, builder: ProfileBuilder) -> None:
        self._builder = builder
        self._calls: list[tuple[Hashable, int, int]] = []  # each with its frame and stack
        self.moves = 0  # how often a call has outlived one around it

    @property
    def stack(self) -> int:
        return self._calls[-1][2] if self._calls else NONE

    @property
    def is_tangled(self) -> bool:
        """So many calls overlap without nesting that to go on would take very long."""
        return self.moves > _MOST_MOVES

    def open(self, key: Hashable, frame: int) -> None:
        """A frame of NONE adds nothing to the stack."""
        stack = self.stack if frame == NONE else self._builder.stack(self.stack, frame)
        self._calls.append((key, frame, stack))

    def close(self, key: Hashable) -> bool:
        """Close the innermost call with this key, if there is one. Those inside it go on."""
        inside = []
        while self._calls and self._calls[-1][0] != key:
            inside.append(self._calls.pop())
        found = bool(self._calls)
        del self._calls[-1:]
        for other, frame, _ in reversed(inside):
            self.open(other, frame)
        self.moves += len(inside)
        return found

    def close_all(self) -> None:
        self._calls.clear()
