"""What is known of runs that we made ourselves, in pairs."""

from __future__ import annotations

from typing import Literal

from profviewer.frozen import frozen


@frozen()
class RunFacts:
    """What the system measured of one run of the program."""

    start: float  # Unix time, in seconds
    wall_ms: float
    cpu_ms: float | None = None
    peak_bytes: int | None = None


@frozen()
class Experiment:
    """Run i of the base was made beside run i of the new side, in random order or at once."""

    mode: Literal["turns", "duet"]
    base: tuple[RunFacts, ...]
    new: tuple[RunFacts, ...]
    sequential: bool  # the results so far decided when to stop, which the verdicts must allow for
    commands: tuple[str, str] = ("", "")
    machine: str = ""
    ended: Literal["decided", "budget", "pairs", "interrupted"] = "pairs"
