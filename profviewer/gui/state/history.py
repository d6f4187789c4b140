"""The steps that undo and redo, or back and forward, walk through."""

from __future__ import annotations

from typing import Generic, TypeVar

T = TypeVar("T")


class History(Generic[T]):
    """A list of states, and a position in it. A new step drops those after the position."""

    def __init__(self, first: T) -> None:
        self._steps = [first]
        self._at = 0

    @property
    def current(self) -> T:
        return self._steps[self._at]

    @property
    def can_go_back(self) -> bool:
        return self._at > 0

    @property
    def can_go_forward(self) -> bool:
        return self._at + 1 < len(self._steps)

    def push(self, step: T) -> None:
        self._at += 1
        self._steps[self._at :] = [step]

    def amend(self, step: T) -> None:
        self._steps[self._at] = step

    def back(self) -> T:
        self._at -= self.can_go_back
        return self.current

    def forward(self) -> T:
        self._at += self.can_go_forward
        return self.current
