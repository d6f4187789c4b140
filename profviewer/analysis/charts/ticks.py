"""Round positions for rulers, and positions as text."""

from __future__ import annotations

import math

from profviewer.analysis.axis import axis_unit
from profviewer.model.profile import Profile
from profviewer.text import format_bytes, format_duration

_LEAST_GAP = 90  # pixels


def tick_step(duration: float, pixels: float) -> float:
    """Return the smallest round step, in milliseconds, that keeps labels apart."""
    least = max(duration * _LEAST_GAP / max(pixels, 1), 1e-6)
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * factor for factor in (1, 2, 5, 10) if power * factor >= least)


def tick_label(time: float, step: float, last: float) -> str:
    """Format a time with just the digits that tell ticks apart; `last` chooses the unit."""
    unit, scale = ("s", 1000) if last >= 1000 else ("ms", 1)
    digits = max(0, -math.floor(math.log10(step / scale) + 1e-9))
    return f"{time / scale + 0.0:,.{digits}f} {unit}"


def range_label(start: float, end: float) -> str:
    step = max((end - start) / 20, 1e-6)
    return f"{tick_label(start, step, end).rpartition(' ')[0]}–{tick_label(end, step, end)}"


def length_text(profile: Profile, length: float) -> str:
    unit = axis_unit(profile)
    return {"ms": format_duration, "bytes": format_bytes}.get(unit, "{:,.0f}".format)(length)


def position_text(unit: str, position: float, step: float, last: float) -> str:
    """Format a position with the digits that tell steps apart; `last` chooses a time's unit."""
    if unit == "ms":
        return tick_label(position, step, last)
    return f"{position:,.0f} B" if unit == "bytes" else f"{position:,.{int(step < 1)}f}"


def range_text(unit: str, start: float, end: float) -> str:
    if unit == "ms":
        return range_label(start, end)
    return f"{start:,.0f}–{position_text(unit, end, 1, end)}"
