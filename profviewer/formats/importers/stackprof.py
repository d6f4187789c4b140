"""The JSON of stackprof, a sampling profiler for Ruby."""

from __future__ import annotations

from collections.abc import Sequence
from types import NoneType
from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.importers import listed, values
from profviewer.formats.importers.stacks import stacks_of_paths
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import ProfileBuilder
from profviewer.model.metric import Metric
from profviewer.model.profile import Meta, Profile
from profviewer.model.table import NONE, Ints, distinct_rows
from profviewer.model.tables import ResourceKind
from profviewer.system.progress import Progress
from profviewer.system.shapes import EMPTY, NUMBER, check

_DOCUMENT = {
    "mode": str,
    "interval": (*NUMBER, NoneType),
    "samples": int,
    "missed_samples": (int, NoneType),
    "frames": {str: {"name": (str, NoneType), "file": (str, NoneType)}},
    "raw": ([int], EMPTY),
    "raw_lines": ([int], EMPTY),
}


def read(document: dict[str, Any], options: ReadOptions, progress: Progress) -> Profile:
    check(document, _DOCUMENT, "")
    raw = document.get("raw") or []
    if not raw and document["samples"]:
        raise ProfileError(
            "this stackprof profile holds pairs of caller and callee, but no stacks. "
            "Record it with `raw: true`"
        )
    starts = _starts(raw)
    numbers = np.array(raw, np.int64)
    lengths = numbers[starts]
    ends = starts + lengths + 1
    is_frame = np.ones(len(raw), np.bool_)
    is_frame[starts] = is_frame[ends] = False
    lines = values.positions(document.get("raw_lines") or [0] * len(raw), "raw_lines")
    if len(lines) != len(raw) or (numbers[ends] < 0).any():
        raise ValueError("raw has a negative count, or raw_lines has another length")
    ids, lines = numbers[is_frame], lines[is_frame]
    first, group = distinct_rows(ids, lines)
    builder = ProfileBuilder()
    frames = [
        builder.frame(_func(builder, document["frames"][str(key)]), line=line or NONE)
        for key, line in zip(ids[first].tolist(), lines[first].tolist(), strict=True)
    ]
    stacks, stack = stacks_of_paths(np.array(frames, np.int32)[group], lengths)
    samples = listed.laid_out(stack, numbers[ends].astype(np.float64), _metric(document))
    missed = document.get("missed_samples") or 0
    return listed.listed_profile(
        builder,
        [listed.only_thread(samples)],
        Meta(product="stackprof"),
        format="stackprof",
        stacks=stacks,
        warnings=(f"stackprof missed {missed:,} samples, which are not counted.",) * (missed > 0),
    )


def _starts(raw: Sequence[int]) -> Ints:
    """Each run of equal samples is a depth, that many frames from the root on, and a count."""
    starts, at = [], 0
    while at < len(raw):
        if not 0 <= raw[at] <= len(raw) - at - 2:
            raise ValueError(f"the stack at raw[{at}] runs past the end")
        starts.append(at)
        at += raw[at] + 2
    return np.array(starts, np.int64)


def _func(builder: ProfileBuilder, frame: dict[str, Any]) -> int:
    file = frame.get("file")
    file = None if file == "<cfunc>" else file
    return builder.func(
        frame.get("name") or "(unknown)",
        resource=builder.resource(file, ResourceKind.URL) if file else NONE,
        source=builder.source(file) if file else NONE,
        line=values.position(frame.get("line")) or NONE,
    )


def _metric(document: dict[str, Any]) -> Metric:
    mode, interval = document["mode"], document.get("interval") or 0
    if mode in ("cpu", "wall") and interval > 0:
        return Metric(mode, "samples", interval / 1000)  # from microseconds
    if mode == "object" and interval > 0:
        return Metric("allocations", "samples", interval, "events")
    return Metric("samples", "samples", period_unit="")
