"""speedscope's own JSON format. Each of its profiles, sampled or evented, becomes a thread."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers import values, weights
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
    for index, raw in enumerate(profiles):
        progress("Reading profiles", index / len(profiles))
        if raw["type"] == "evented":
            tables[index] = _evented(builder, raw, frames, len(profiles))
        elif raw["type"] != "sampled":
            raise ProfileError(f"profile {index} has the unknown type {raw['type']!r:.40}")
    profile = builder.build(format="speedscope")
    sampled = [index for index in range(len(profiles)) if index not in tables]
    stacks, rows = _sampled_stacks(
        [profiles[i]["samples"] for i in sampled], frames, profile.stacks
    )
    for index, stack in zip(sampled, rows, strict=True):
        tables[index] = _sampled(profiles[index], stack)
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
    added, stack = stacks_of_paths(frames[flat], lengths)
    added = added.replace(parent=values.offset(added.parent, len(earlier)))
    ends = np.cumsum([len(paths) for paths in profiles], dtype=np.int64)
    return Stacks.concat([earlier, added]), np.split(values.offset(stack, len(earlier)), ends)[:-1]


def _scaled(raw: Mapping[str, Any], numbers: Sequence[Any], label: str) -> tuple[Floats, str]:
    return weights.in_our_unit(values.floats(numbers, label), raw.get("unit", "none"))


def _sampled(raw: Mapping[str, Any], stack: Ints) -> Samples:
    weight, unit = _scaled(raw, raw["weights"], "the weights")
    if len(weight) != len(stack):
        raise ProfileError(f"a profile has {len(stack):,} samples, but {len(weight):,} weights")
    start = _scaled(raw, [raw.get("startValue") or 0], "startValue")[0].item()
    return weights.end_to_end(stack, weight, Metric.of_unit(unit), start)


def _evented(builder: ProfileBuilder, raw: Mapping[str, Any], frames: Ints, count: int) -> Samples:
    events = check(raw["events"], [dict], "profiles[].events")
    times = [event["at"] for event in events]
    edges, unit = _scaled(raw, [*times, raw.get("endValue") or 0], "the times")
    edges[-1] = edges[-2:].max()
    if not (edges[1:] >= edges[:-1]).all():
        raise ProfileError("the events of a profile are not in order of time")
    named = values.indexes([event["frame"] for event in events], len(frames), "the events' frames")
    open_frames: list[tuple[int, int]] = [(NONE, NONE)]  # each with its stack
    after = []
    for event, frame in zip(events, frames[named].tolist(), strict=True):
        if event["type"] == "O":
            open_frames.append((frame, builder.stack(open_frames[-1][1], frame)))
        elif event["type"] != "C" or open_frames.pop()[0] != frame:
            raise ProfileError(
                f"the event at {event['at']} neither opens a frame nor closes the innermost one"
            )
        after.append(open_frames[-1][1])
    width = weights.slice_width(edges[-1] - edges[0], count)
    return weights.sliced(np.array(after, np.int32), edges, width, Metric.of_unit(unit))
