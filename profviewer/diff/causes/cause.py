"""One difference between the builds."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from profviewer.model.table import NONE

CauseKind = Literal["source", "flags", "code", "inlining", "alignment", "library", "machine"]
_ACCOUNTED_FOR = 0.5


class Touch(NamedTuple):
    """How a difference bears on one function."""

    strength: float  # from 0 to 1
    how: str = ""  # the end of a sentence that starts with the function's name
    is_passed_down: bool = True  # it can make what the function calls cost more


@dataclass
class Cause:
    """What differs and whom it touches; then, once it is ranked, what it explains."""

    kind: CauseKind
    title: str
    lines: list[str] = field(default_factory=list)  # of a diff, each with its `-` or `+`
    file: str | None = None
    line: int | None = None
    touches: dict[int, Touch] = field(default_factory=dict)
    background: float = 0.0  # its strength on any effect, touched or not
    subject: int = NONE  # the function whose code shows it best
    evidence: list[str] = field(default_factory=list)
    funcs: list[int] = field(default_factory=list)  # whose change it may explain, most first
    score: float = 0.0
    likelihood: Literal["likely", "possible", "unlinked"] = "unlinked"

    @property
    def text(self) -> str:
        return "\n".join([self.title, *self.lines])


def accounted_for(causes: Iterable[Cause]) -> set[int]:
    """The functions whose changed code one of these causes explains."""
    return {
        func
        for cause in causes
        for func, touch in cause.touches.items()
        if touch.strength >= _ACCOUNTED_FOR or (cause.kind == "source" and not touch.how)
    }
