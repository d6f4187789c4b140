"""Combines separate recordings into one profile, in which every thread keeps its numbers."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.firefox.old_payloads import shift_keys, shift_times
from profviewer.model.merge import concatenate, merge_equal_rows
from profviewer.model.payloads import Payloads
from profviewer.model.profile import MICROSECOND, Json, Profile, Thread
from profviewer.model.tables import Samples
from profviewer.model.validate import validate

_CPU_PER_MS = {"ns": 1e6, "µs": 1e3, None: 1.0}


def combine(profiles: Sequence[Profile]) -> Profile:
    """Join validated profiles. What could not be reconciled is told in the result's warnings."""
    first = profiles[0]
    if len(profiles) == 1:
        return first
    if len({profile.meta.time_unit for profile in profiles}) > 1:
        raise ProfileError("a profile over time cannot be combined with one over bytes")
    cpu_unit = _common_cpu_unit(profiles)
    warnings = _warnings(profiles, cpu_unit)
    parts = [_with_cpu_unit(_within_recorded_range(profile), cpu_unit) for profile in profiles]
    parts = _with_distinct_ids([*map(_shifted, parts, _shifts(parts))])
    joined = merge_equal_rows(concatenate(parts))
    recorded_range = None
    if any(part.meta.recorded_range for part in parts):
        starts, ends = zip(*(part.full_range(MICROSECOND) for part in parts), strict=True)
        recorded_range = (min(starts), max(ends))
    meta = joined.meta.replace(
        interval=min((p.meta.interval for p in parts if p.meta.interval > 0), default=1.0),
        recorded_range=recorded_range,
        cpu_unit=cpu_unit,
        symbolicated=all(part.meta.symbolicated for part in parts),
        visible_threads=None,
        selected_threads=None,
    )
    return validate(
        joined.replace(meta=meta, extra=_extra(parts), warnings=joined.warnings + warnings)
    )


def _has_cpu(profile: Profile) -> bool:
    return any(thread.samples.cpu is not None for thread in profile.threads)


def _common_cpu_unit(profiles: Sequence[Profile]) -> str | None:
    units = [profile.meta.cpu_unit for profile in profiles if _has_cpu(profile)]
    return next((unit for unit in ("ns", "µs") if unit in units), units[0] if units else None)


def _convertible(unit: str | None, target: str | None) -> bool:
    return unit == target or (unit in _CPU_PER_MS and target in _CPU_PER_MS)


def _warnings(profiles: Sequence[Profile], cpu_unit: str | None) -> tuple[str, ...]:
    warnings = []
    intervals = sorted(
        {
            profile.meta.interval
            for profile in profiles
            if any(len(t.samples) and t.samples.unit == "samples" for t in profile.threads)
        }
    )
    if len(intervals) > 1:
        warnings.append(
            f"The inputs were sampled at different intervals ({intervals[0]:g} to "
            f"{intervals[-1]:g} ms). Each thread keeps its counts, so a sample does not stand for "
            "the same time in all of them. To compare the inputs, use `profviewer diff`."
        )
    if any(_has_cpu(p) and not _convertible(p.meta.cpu_unit, cpu_unit) for p in profiles):
        warnings.append("CPU use in cycles cannot be combined with CPU time, and was left out.")
    return tuple(warnings)


def _with_cpu_unit(profile: Profile, target: str | None) -> Profile:
    unit = profile.meta.cpu_unit

    def convert(thread: Thread) -> Thread:
        if (cpu := thread.samples.cpu) is None or unit == target:
            return thread
        known = _convertible(unit, target)
        scaled = cpu * (_CPU_PER_MS[target] / _CPU_PER_MS[unit]) if known else None
        return thread.replace(samples=thread.samples.replace(cpu=scaled))

    return profile.replace(threads=tuple(map(convert, profile.threads)))


def _within_recorded_range(profile: Profile) -> Profile:
    """Drop the rows that do not count, since the combined range could take them in."""
    if (edges := profile.meta.recorded_range) is None:
        return profile

    def cut(table: Samples) -> Samples:
        return table.take(np.arange(*np.searchsorted(table.time, edges)))

    return profile.map_bounded(cut)


def _shifts(profiles: Sequence[Profile]) -> list[float]:
    """Recordings that overlap by the clock keep their places. Others all start together."""
    clock = [profile.meta.start_time - profiles[0].meta.start_time for profile in profiles]
    starts, ends = np.array([profile.full_range(MICROSECOND) for profile in profiles]).T
    order = np.argsort(starts + clock)
    reached = np.maximum.accumulate((ends + clock)[order])
    overlap = ((starts + clock)[order][1:] <= reached[:-1]).all()
    return clock if overlap else (starts[0] - starts).tolist()


def _shifted(profile: Profile, shift: float) -> Profile:
    if not shift:
        return profile
    edges = profile.meta.recorded_range
    return profile.replace(
        meta=profile.meta.replace(recorded_range=edges and (edges[0] + shift, edges[1] + shift)),
        threads=tuple(_shifted_thread(thread, shift) for thread in profile.threads),
        counters=tuple(
            counter.replace(samples=counter.samples.replace(time=counter.samples.time + shift))
            for counter in profile.counters
        ),
    )


def _shifted_thread(thread: Thread, shift: float) -> Thread:
    markers = thread.markers
    payloads = list(markers.payloads)
    for payload in filter(None, payloads):
        shift_times(payload, shift)
    lifetimes = ("start", "end", "process_start", "process_end")
    return thread.map_weighted(lambda table: table.replace(time=table.time + shift)).replace(
        markers=markers.replace(
            start=markers.start + shift, end=markers.end + shift, payloads=Payloads.of(payloads)
        ),
        extra=_with_shifted_pauses(thread.extra, shift),
        **{name: time + shift for name in lifetimes if (time := getattr(thread, name)) is not None},
    )


def _with_shifted_pauses(extra: Json, shift: float) -> Json:
    if not isinstance(extra.get("pausedRanges"), list):
        return extra
    pauses = [copy.copy(pause) for pause in extra["pausedRanges"]]
    for pause in pauses:
        shift_keys(pause, ("startTime", "endTime"), shift)
    return {**extra, "pausedRanges": pauses}


def _with_distinct_ids(profiles: list[Profile]) -> list[Profile]:
    """Equal ids would make one process, or one thread, of those from two recordings."""
    pids: set[str] = set()
    tids: set[str] = set()
    renamed = []
    for profile in profiles:
        pid = _claim([t.pid for t in profile.threads], pids)
        tid = _claim([t.tid for t in profile.threads], tids)
        renamed.append(
            profile.replace(
                threads=tuple(t.replace(pid=pid[t.pid], tid=tid[t.tid]) for t in profile.threads),
                counters=tuple(c.replace(pid=pid.get(c.pid, c.pid)) for c in profile.counters),
            )
        )
    return renamed


def _claim(wanted: list[Any], taken: set[str]) -> dict[Any, Any]:
    """Give each id itself or, if that is taken, a numbered variant."""
    own = set(map(str, wanted))
    given = {}
    for old in dict.fromkeys(wanted):
        variants = (f"{old}#{number}" for number in itertools.count(2))
        free = (name for name in variants if name not in taken and name not in own)
        given[old] = next(free) if str(old) in taken else old
        taken.add(str(given[old]))
    return given


def _extra(profiles: Sequence[Profile]) -> dict[str, Any]:
    """Unknown keys come from the first profile that has them. Pages come from all."""
    extra = {key: value for p in reversed(profiles) for key, value in p.extra.items()}
    # It refers to threads by number, and only the first profile's keep theirs.
    if "profilerOverhead" not in profiles[0].extra:
        extra.pop("profilerOverhead", None)
    if pages := [page for profile in profiles for page in profile.extra.get("pages") or ()]:
        extra["pages"] = pages
    return extra
