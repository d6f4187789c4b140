"""Chrome's trace event format: V8 samples, and every other event as a marker."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import orjson

from profviewer.formats.importers import values
from profviewer.formats.importers.chrome import cpuprofile, markers
from profviewer.formats.importers.chrome.markers import Event
from profviewer.formats.importers.chrome.nodes import CATEGORIES, NodeTree
from profviewer.formats.importers.chrome.threads import Metadata, ThreadKey, thread_key
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import ProfileBuilder
from profviewer.model.profile import Meta, Profile, Thread
from profviewer.model.tables import Samples
from profviewer.system.progress import Progress
from profviewer.system.shapes import EMPTY, NUMERIC, SCALAR, check

_ByName = Mapping[Any, Sequence[Event]]
_OWNER = {"pid": SCALAR, "tid": SCALAR}
_TRACE = {
    "traceEvents": [{"name": SCALAR, "ph": SCALAR}],
    "stackFrames": (EMPTY, {str: dict}),
    "samples": (EMPTY, [_OWNER]),
}
_MARKER = {**_OWNER, "ts": NUMERIC, "dur": SCALAR}
_LIST = (EMPTY, list)
_CHUNK = {"cpuProfile": (EMPTY, {"samples": _LIST}), "timeDeltas": _LIST}
# By name, the events whose arguments are read. Those of the others are only shown.
_EVENTS = {
    "Profile": {**_OWNER, "args": (EMPTY, {"data": (EMPTY, {"startTime": NUMERIC})})},
    "ProfileChunk": {"pid": SCALAR, "ts": NUMERIC, "args": (EMPTY, {"data": (EMPTY, _CHUNK)})},
    "CpuProfile": {**_OWNER, "args": (EMPTY, {"data": (EMPTY, dict)})},
    "Screenshot": {"args": (EMPTY, {"snapshot": str})},
    "TracingStartedInBrowser": {"ts": NUMERIC},
}


def read(document: Any, options: ReadOptions, progress: Progress) -> Profile | None:
    if isinstance(document, bytes):
        try:
            document = orjson.loads(document.rstrip().removesuffix(b",") + b"]")
        except orjson.JSONDecodeError:
            return None
    outer = document if isinstance(document, dict) else {"traceEvents": document}
    check(outer, _TRACE, "")
    by_name: dict[Any, list[Event]] = defaultdict(list)
    for event in outer["traceEvents"]:
        by_name[event.get("name")].append(event)
    for name, shape in _EVENTS.items():
        check(by_name.get(name, []), [shape], name)
    builder = ProfileBuilder(CATEGORIES)
    progress("Reading samples")
    sampled: dict[ThreadKey, list[Samples]] = defaultdict(list)
    for key, samples in (*_v8_samples(builder, by_name), *_listed_samples(builder, outer)):
        sampled[key].append(samples)
    progress("Reading markers")
    events = check(list(filter(markers.is_marker, outer["traceEvents"])), [_MARKER], "traceEvents")
    marked: dict[ThreadKey, list[markers.Span]] = {key: [] for key in _owners(events, by_name)}
    for span in markers.spans(events):
        marked[thread_key(span[0] or span[1] or {})].append(span)
    described = [event for event in outer["traceEvents"] if event.get("ph") == "M"]
    metadata = Metadata(check(described, [_OWNER], "traceEvents"))
    tables = markers.MarkerTables(builder)
    threads = tuple(
        metadata.thread(key).replace(
            samples=Samples.concat(sampled.get(key, [])), markers=tables.of(marked.get(key, []))
        )
        for key in metadata.in_order({**sampled, **marked})
    )
    interval = values.typical_gap([thread.samples.time for thread in threads])
    meta = Meta(
        product="Chrome trace",
        interval=interval,
        recorded_range=_recorded_range(by_name, threads, interval),
        marker_schemas=markers.SCHEMAS,
    )
    return builder.build(format="chrome-trace", meta=meta, threads=threads)


def _owners(events: Sequence[Event], by_name: _ByName) -> list[ThreadKey]:
    """Return the events' threads in the order in which the Firefox Profiler meets them."""
    rank = {name: (name == "Screenshot", at) for at, name in enumerate(by_name)}
    distinct = {(e.get("name"), e.get("pid", 0), e.get("tid", 0)): None for e in events}
    return [(pid, tid) for _, pid, tid in sorted(distinct, key=lambda key: rank[key[0]])]


def _v8_samples(builder: ProfileBuilder, by_name: _ByName) -> Iterator[tuple[ThreadKey, Samples]]:
    # Chunks are written by the profiler's own thread; the Profile event names the sampled one.
    chunks = defaultdict(list)
    for event in sorted(by_name.get("ProfileChunk", ()), key=lambda e: float(e.get("ts", 0))):
        chunks[event.get("pid"), str(event.get("id"))].append(_data(event))
    for event in by_name.get("Profile", ()):
        if "startTime" not in _data(event):
            continue
        tree = NodeTree(builder)
        ids: list[Any] = []
        deltas: list[Any] = []
        for chunk in chunks.pop((event.get("pid"), str(event.get("id"))), ()):
            part = chunk.get("cpuProfile") or {}
            tree.add(part.get("nodes") or [])
            ids += part.get("samples") or ()
            deltas += chunk.get("timeDeltas") or ()
        yield thread_key(event), tree.samples(ids, float(_data(event)["startTime"]), deltas)
    for event in by_name.get("CpuProfile", ()):
        if "cpuProfile" in _data(event):
            yield thread_key(event), cpuprofile.read_samples(builder, _data(event)["cpuProfile"])[0]


def _listed_samples(
    builder: ProfileBuilder, outer: Mapping[str, Any]
) -> Iterator[tuple[ThreadKey, Samples]]:
    """Read the format's own `samples` and `stackFrames`, which Hermes writes."""
    tree = NodeTree(builder)
    tree.add(
        [
            {
                "id": identifier,
                "parent": None if frame.get("parent") is None else str(frame["parent"]),
                "callFrame": {"functionName": frame.get("name")},
            }
            for identifier, frame in (outer.get("stackFrames") or {}).items()
        ]
    )
    by_thread = defaultdict(list)
    for sample in outer.get("samples") or ():
        by_thread[thread_key(sample)].append(sample)
    for key, rows in by_thread.items():
        time = values.floats([row["ts"] for row in rows], "the samples' times") / 1000
        weight = values.floats([row.get("weight", 1) for row in rows], "the samples' weights")
        stack = tree.stacks([str(row["sf"]) for row in rows])
        yield key, Samples(time=time, stack=stack, weight=None if (weight == 1).all() else weight)


def _data(event: Event) -> Mapping[str, Any]:
    return (event.get("args") or {}).get("data") or {}


def _recorded_range(
    by_name: _ByName, threads: Sequence[Thread], interval: float
) -> tuple[float, float] | None:
    """Start when tracing did: some markers, such as a page's navigation, are from long before."""
    began = by_name.get("TracingStartedInBrowser")
    if not began or "ts" not in began[0]:
        return None
    start = float(began[0]["ts"]) / 1000
    end = start
    for thread in threads:
        times = thread.samples.time
        start = min(start, times.min(initial=math.inf))
        ends = np.concatenate([times, thread.markers.start, thread.markers.end])
        end = np.fmax.reduce(ends, initial=end)
    return float(start), float(end) + interval
