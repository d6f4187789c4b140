"""What importers tell the user beside the samples: skipped lines, and the choice of weights."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from profviewer.formats.options import ChoiceNeeded


def skipped_lines(count: int, example: str, expected: str) -> tuple[str, ...]:
    """Return the warning for lines that were left out, if there were any."""
    if not count:
        return ()
    lines = "1 line that is" if count == 1 else f"{count:,} lines that are"
    return (f"Skipped {lines} not {expected}, such as {example.strip()[:80]!r}.",)


def choose_sample_type(names: Sequence[str], wanted: str | None, default: int) -> int:
    """Return the index of the sample type to show."""
    if wanted is None:
        return default
    if wanted not in names:
        message = f"it has no sample type {wanted!r}; choose one of: {', '.join(names)}"
        raise ChoiceNeeded(message, "sample_type", tuple(names))
    return names.index(wanted)


def sample_type_meta(names: Sequence[str], chosen: int) -> dict[str, Any]:
    """Return the metadata from which the window offers the other sample types."""
    return {"sampleTypes": list(names), "sampleType": names[chosen]} if len(names) > 1 else {}


def other_events(names: Sequence[str], chosen: int, wanted: str | None) -> tuple[str, ...]:
    """Return the warning for a recording of several events, unless the user picked one."""
    if wanted is not None or len(names) < 2:
        return ()
    others = ", ".join(name for index, name in enumerate(names) if index != chosen)
    return (
        f"Events do not add up. The default is {names[chosen]}; --metric picks another: {others}.",
    )
