"""Chrome's trace event format: V8 samples or else nested spans, and events as markers."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import orjson

from profviewer.formats.importers import values, weights
from profviewer.formats.importers.chrome import cpuprofile, lines, markers, scripts, timing
from profviewer.formats.importers.chrome.markers import Event
from profviewer.formats.importers.chrome.nodes import CATEGORIES, NodeTree
from profviewer.formats.importers.chrome.span_tree import SpanTrees
from profviewer.formats.importers.chrome.threads import Metadata, ThreadKey, thread_key
from profviewer.formats.options import ReadOptions
from profviewer.model.builder import ProfileBuilder
from profviewer.model.metric import WALL_TIME
from profviewer.model.profile import Meta, Profile, Thread
from profviewer.model.table import Floats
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
_PLACES = ("lines", "columns")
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
    warnings: list[str] = []
    sampled: dict[ThreadKey, list[timing.Sampled]] = defaultdict(list)
    for key, samples in (
        *_v8_samples(builder, by_name, warnings),
        *_listed_samples(builder, outer),
    ):
        sampled[key].append(samples)
    progress("Reading markers")
    events = check(list(filter(markers.is_marker, outer["traceEvents"])), [_MARKER], "traceEvents")
    marked: dict[ThreadKey, list[markers.Span]] = {key: [] for key in _owners(events, by_name)}
    for span in markers.spans(events):
        marked[thread_key(span[0] or span[1] or {})].append(span)
    described = [event for event in outer["traceEvents"] if event.get("ph") == "M"]
    metadata = Metadata(check(described, [_OWNER], "traceEvents"))
    tables = markers.MarkerTables(builder)
    threads: dict[ThreadKey, Thread] = {}
    for key in metadata.in_order({**sampled, **marked}):
        counts, others = timing.joined(sampled.get(key, []))
        threads[key] = metadata.thread(key).replace(
            samples=counts, other_metrics=others, markers=tables.of(marked.get(key, []))
        )
    interval = values.typical_gap([thread.samples.time for thread in threads.values()])
    spans: dict[ThreadKey, Samples] = {}
    if not any(len(thread.samples) for thread in threads.values()):
        progress("Nesting spans")
        trees = SpanTrees(builder, tables)
        spans = trees.of(marked)
        warnings += trees.warnings
    if spans:
        empty = Samples(metric=WALL_TIME)
        threads = {
            key: each.replace(samples=spans.get(key, empty)) for key, each in threads.items()
        }
    listed = tuple(threads.values())
    meta = Meta(
        product="Chrome trace",
        interval=interval,
        recorded_range=_recorded_range(by_name, listed, interval, of_spans=bool(spans)),
        marker_schemas=markers.SCHEMAS,
    )
    profile = builder.build(
        format="chrome-trace", meta=meta, threads=listed, warnings=tuple(dict.fromkeys(warnings))
    )
    return scripts.with_scripts(profile, by_name, outer.get("metadata"))


def _owners(events: Sequence[Event], by_name: _ByName) -> list[ThreadKey]:
    """Return the events' threads in the order in which the Firefox Profiler meets them."""
    rank = {name: (name == "Screenshot", at) for at, name in enumerate(by_name)}
    distinct = {(e.get("name"), e.get("pid", 0), e.get("tid", 0)): None for e in events}
    return [(pid, tid) for _, pid, tid in sorted(distinct, key=lambda key: rank[key[0]])]


def _v8_samples(
    builder: ProfileBuilder, by_name: _ByName, warnings: list[str]
) -> Iterator[tuple[ThreadKey, timing.Sampled]]:
    # Chunks are written by the profiler's own thread; the Profile event names the sampled one.
    chunks = defaultdict(list)
    for event in sorted(by_name.get("ProfileChunk", ()), key=lambda e: float(e.get("ts", 0))):
        chunks[event.get("pid"), str(event.get("id"))].append(_data(event))
    for event in by_name.get("Profile", ()):
        if "startTime" not in _data(event):
            continue
        tree = NodeTree(builder)
        ids: list[Any] = []
        deltas: list[Floats] = []
        places = [np.zeros((2, 0), np.int32)]
        for chunk in chunks.pop((event.get("pid"), str(event.get("id"))), ()):
            part = chunk.get("cpuProfile") or {}
            tree.add(part.get("nodes") or [])
            ids += (own := part.get("samples") or ())
            deltas.append(timing.fitted(chunk.get("timeDeltas") or (), len(own), warnings))
            places.append(np.array([lines.listed(chunk.get(k), len(own), k) for k in _PLACES]))
        if tree.replace_missing(ids):
            warnings.append(
                "The trace has lost a part of its CPU profile. Calls that only that part names "
                "are shown as (lost frames)."
            )
        time = float(_data(event)["startTime"]) + np.cumsum(np.concatenate([[], *deltas]))
        yield thread_key(event), timing.timed(tree.stacks_at(ids, *np.hstack(places)), time)
    if any(chunk.get("cpuProfile") for left in chunks.values() for chunk in left):
        warnings.append("The trace has lost the start of a CPU profile, so that one is left out.")
    for event in by_name.get("CpuProfile", ()):
        if "cpuProfile" in _data(event):
            raw = _data(event)["cpuProfile"]
            yield thread_key(event), cpuprofile.read_samples(builder, raw, warnings)[0]


def _listed_samples(
    builder: ProfileBuilder, outer: Mapping[str, Any]
) -> Iterator[tuple[ThreadKey, timing.Sampled]]:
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
        time = values.floats([row["ts"] for row in rows], "the samples' times")
        weight = values.floats([row.get("weight", 1) for row in rows], "the samples' weights")
        stack = tree.stacks([str(row["sf"]) for row in rows])
        if (weight == 1).all():
            yield key, timing.timed(stack, time)
        else:
            counts = Samples(time=time / 1000, stack=stack, weight=weight, metric=weights.COUNT)
            yield key, timing.Sampled(counts, None)


def _data(event: Event) -> Mapping[str, Any]:
    return (event.get("args") or {}).get("data") or {}


def _recorded_range(
    by_name: _ByName, threads: Sequence[Thread], interval: float, *, of_spans: bool
) -> tuple[float, float] | None:
    """Start when tracing did: some markers, such as a page's navigation, are from long before."""
    began = by_name.get("TracingStartedInBrowser")
    if began and "ts" in began[0]:
        start = float(began[0]["ts"]) / 1000
    elif of_spans:
        edges = [times for t in threads for times in (t.markers.start, t.markers.end)]
        start = np.fmin.reduce(np.concatenate(edges))
    else:
        return None
    end = start
    for thread in threads:
        times = thread.samples.time
        start = min(start, times.min(initial=math.inf))
        ends = np.concatenate([times, thread.markers.start, thread.markers.end])
        end = np.fmax.reduce(ends, initial=end)
    return float(start), float(end) + interval
