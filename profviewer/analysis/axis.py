"""What positions on the timeline mean. A file without times has its stacks laid end to end."""

from __future__ import annotations

from profviewer.model.profile import Profile
from profviewer.model.tables import Samples

_UNTIMED_FORMATS = ("collapsed", "pprof", "bcc", "bpftrace", "dtrace", "macos-sample")


def is_timed(profile: Profile) -> bool:
    """Tell whether the samples say when they were taken."""
    if (
        profile.meta.time_unit != "ms"
        or profile.format in _UNTIMED_FORMATS
        or profile.is_call_graph
    ):
        return False
    # A converted file no longer says where it came from.
    table = _first_table(profile)
    return _is_time(table) or not _lies_end_to_end(table)


def axis_unit(profile: Profile) -> str:
    """Return "ms", "bytes", or "" for an axis that only counts."""
    if profile.is_call_graph:
        return ""
    if profile.meta.time_unit != "ms" or is_timed(profile):
        return profile.meta.time_unit
    table = _first_table(profile)
    if table.unit in ("ms", "bytes"):
        return table.unit
    # pprof's counts lie one apart, whatever time a sample stands for.
    return "ms" if _is_time(table) and profile.format != "pprof" else ""


def _first_table(profile: Profile) -> Samples:
    return next((thread.samples for thread in profile.threads if len(thread.samples)), Samples())


def _is_time(table: Samples) -> bool:
    return table.unit == "ms" or (table.unit, table.metric.period_unit) == ("samples", "ms")


def _lies_end_to_end(table: Samples) -> bool:
    """Both ends are enough to tell, and the window asks while it paints."""
    if table.time[0] != 0:
        return False
    rows = (0, len(table) - 2) if len(table) > 1 else ()
    return all(
        table.time[row] + (1 if table.weight is None else abs(table.weight[row]))
        == table.time[row + 1]
        for row in rows
    )
