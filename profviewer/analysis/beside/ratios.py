"""The ratios of two recorded events that have a meaning."""

from __future__ import annotations

from collections.abc import Sequence

from profviewer.frozen import frozen

LEAST_SAMPLES = 25
"""Of each event. With this many, the standard error of a ratio is just under 30%."""


@frozen()
class Ratio:
    """One event over another. Each goes by any of several names."""

    title: str
    meaning: str
    over: Sequence[str]
    under: Sequence[str]
    is_percent: bool = True

    def text(self, value: float) -> str:
        return f"{value:,.1%}" if self.is_percent else f"{value:,.2f}"


RATIOS = (
    Ratio("IPC", "Instructions per cycle", ["instructions"], ["cycles", "cpu-cycles"], False),
    Ratio("cache miss", "Misses per cache reference", ["cache-misses"], ["cache-references"]),
    Ratio(
        "branch miss", "Misses per branch", ["branch-misses"], ["branches", "branch-instructions"]
    ),
    Ratio("L1d miss", "Misses per L1 load", ["L1-dcache-load-misses"], ["L1-dcache-loads"]),
    Ratio("LLC miss", "Misses per last-level load", ["LLC-load-misses"], ["LLC-loads"]),
)
