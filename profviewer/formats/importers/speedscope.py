"""speedscope's own JSON format. Each of its profiles, sampled or evented, becomes a thread."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers import values, weights
from profviewer.formats.importers.spans import TIME_MARKS, OpenCalls
from profviewer.formats.importers.stacks import flatten, stacks_of_paths
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import ProfileBuilder
from profviewer.model.metric import Metric
from profviewer.model.profile import Meta, Profile, Thread
from profviewer.model.table import NONE, Floats, Ints
from profviewer.model.tables import Samples, Stacks
from profviewer.system.progress import Progress
from profviewer.system.shapes import NUMERIC, SCALAR, check, checked_lazily

# These write the line that was running. For other exporters, the line tells functions apart.
_SAMPLERS_OF_LINES = ("py-spy", "rbspy", "austin")
_DOCUMENT = {"shared": {"frames": [dict]}, "profiles": [{"unit": (str, *SCALAR)}]}


def read(document: dict[str, Any], options: ReadOptions, progress: Progress) -> Profile:
    check(document, _DOCUMENT, "")
    builder = ProfileBuilder()
    exporter = str(document.get("exporter") or "")
    by_line = not exporter.lower().startswith(_SAMPLERS_OF_LINES)
    frames = np.array([_frame(builder, f, by_line) for f in document["shared"]["frames"]], np.int32)
    profiles = document["profiles"]
    tables: dict[int, Samples] = {}
    warnings: list[str] = []
    calls = OpenCalls(builder)
    for index, raw in enumerate(profiles):
        progress("Reading profiles", index / len(profiles))
        if raw["type"] == "evented":
            tables[index] = _evented(calls, raw, frames, len(profiles), warnings)
        elif raw["type"] != "sampled":
            raise ProfileError(f"profile {index} has the unknown type {raw['type']!r:.40}")
    profile = builder.build(format="speedscope", warnings=tuple(dict.fromkeys(warnings)))
    sampled = [index for index in range(len(profiles)) if index not in tables]
    stacks, rows = _sampled_stacks(
        [profiles[i]["samples"] for i in sampled], frames, profile.stacks
    )
    tables |= _with_sums_marked(
        {i: _sampled(profiles[i], stack) for i, stack in zip(sampled, rows, strict=True)}
    )
    threads = tuple(
        Thread(name=str(raw.get("name") or f"Profile {i}"), tid=i, samples=tables[i])
        for i, raw in enumerate(profiles)
    )
    active = document.get("activeProfileIndex")
    meta = Meta(
        product=str(document.get("name") or exporter),
        interval=values.typical_gap([table.time for table in tables.values()]),
        recorded_range=weights.range_of(list(tables.values())),
        time_unit="bytes" if {t.unit for t in tables.values()} == {"bytes"} else "ms",
        selected_threads=(active,) if type(active) is int and active in tables else None,
        keep_thread_order=True,
    )
    return profile.replace(meta=meta, stacks=stacks, threads=threads)


def _frame(builder: ProfileBuilder, raw: Mapping[str, Any], by_line: bool) -> int:
    file = raw.get("file")
    if not file and raw["name"] in TIME_MARKS:
        return NONE
    line, column = values.position(raw.get("line")), values.position(raw.get("col"))
    func = builder.func(
        str(raw["name"]),
        source=builder.source(str(file)) if file else NONE,
        line=line if by_line else NONE,
        column=column if by_line else NONE,
    )
    return builder.frame(func, line=line, column=column)


def _sampled_stacks(
    profiles: Sequence[Sequence[Sequence[int]]], frames: Ints, earlier: Stacks
) -> tuple[Stacks, list[Ints]]:
    """Add the stacks of all sampled profiles to the table, and return each one's rows."""
    with checked_lazily(profiles, [[[NUMERIC]]], "the profiles' samples"):
        flat, lengths = flatten([path for paths in profiles for path in paths])
    if len(flat) and not 0 <= flat.min() <= flat.max() < len(frames):
        raise ProfileError(f"index out of range: a sample has a frame beyond the {len(frames):,}")
    flat = frames[flat]
    marks = np.repeat(np.arange(len(lengths)), lengths)[flat == NONE]
    lengths = lengths - np.bincount(marks, minlength=len(lengths))
    added, stack = stacks_of_paths(flat[flat != NONE], lengths)
    added = added.replace(parent=values.offset(added.parent, len(earlier)))
    ends = np.cumsum([len(paths) for paths in profiles], dtype=np.int64)
    return Stacks.concat([earlier, added]), np.split(values.offset(stack, len(earlier)), ends)[:-1]


def _scaled(raw: Mapping[str, Any], numbers: Sequence[Any], label: str) -> tuple[Floats, Metric]:
    scaled, unit = weights.in_our_unit(values.floats(numbers, label), str(raw.get("unit")))
    return scaled, weights.COUNT if unit == "samples" else Metric.of_unit(unit)


def _sampled(raw: Mapping[str, Any], stack: Ints) -> Samples:
    weight, metric = _scaled(raw, raw["weights"], "the weights")
    if len(weight) != len(stack):
        raise ProfileError(f"a profile has {len(stack):,} samples, but {len(weight):,} weights")
    start = _scaled(raw, [raw.get("startValue") or 0], "startValue")[0].item()
    return weights.end_to_end(stack, weight, metric, start)


def _with_sums_marked(tables: dict[int, Samples]) -> dict[int, Samples]:
    """Exporters may join samples of one stack into a row, unless all rows weigh the same."""
    amounts = {index: table for index, table in tables.items() if table.unit != "samples"}
    if len(np.unique(np.concatenate([[], *(t.weights() for t in amounts.values())]))) < 2:
        return tables
    return tables | {i: t.replace(metric=t.metric.replace(summed=True)) for i, t in amounts.items()}


def _evented(
    calls: OpenCalls, raw: Mapping[str, Any], frames: Ints, count: int, warnings: list[str]
) -> Samples:
    events = check(raw["events"], [dict], "profiles[].events")
    times = [event["at"] for event in events]
    edges, metric = _scaled(raw, [*times, raw.get("endValue") or 0], "the times")
    edges[-1] = edges.max()
    width = weights.slice_width(edges[-1] - edges.min(), count)
    named = values.indexes([event["frame"] for event in events], len(frames), "the events' frames")
    ordered = np.maximum.accumulate(edges)
    if (back := (ordered - edges).max()) > 0:
        # Exporters round times, and clocks differ between cores.
        if back > max(_scaled(raw, [1], "")[0].item() * 1.001, (edges[-1] - edges.min()) / 100):
            raise ProfileError("the events of a profile are not in order of time")
        warnings.append("Some events are a little earlier than the one before, and take its time.")
    after: list[int] = []
    moves = calls.moves
    for event, frame in zip(events, frames[named].tolist(), strict=True):
        if event["type"] == "O":
            calls.open(frame, frame)
        elif event["type"] != "C" or not calls.close(frame) or calls.is_tangled:
            raise ProfileError(
                f"the event at {event['at']} neither opens a frame nor closes the innermost one"
            )
        if calls.moves > moves and ordered[len(after) + 1] > ordered[len(after)]:
            warnings.append("Some calls outlast their callers, and go on without them.")
        moves = calls.moves
        after.append(calls.stack)
    calls.close_all()
    return weights.sliced(np.array(after, np.int32), ordered, width, metric)
