"""A profile as a document of the newest processed format."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from profviewer.formats.firefox.counters import default_display
from profviewer.formats.firefox.document_tables import (
    Typed,
    finish,
    nullable,
    plain,
    shared_tables,
)
from profviewer.formats.firefox.fields import Strings
from profviewer.formats.firefox.metrics import (
    CALL_COST,
    OTHER_METRICS,
    STACKS_CHECKSUM,
    TOTAL,
    metric_keys,
    stacks_checksum,
)
from profviewer.formats.firefox.processed import NEWEST_VERSION, OWN_KEY, OWN_VERSION
from profviewer.formats.firefox.schemas import indexed_fields
from profviewer.model.compact import compact, drop_unused
from profviewer.model.profile import MICROSECOND, Counter, Json, Lib, Profile, Thread
from profviewer.model.table import Floats
from profviewer.model.tables import Markers, Samples

_GECKO_VERSION = 36


def to_document(profile: Profile, typed: Typed) -> dict[str, Any]:
    """Return the document without unused rows. `typed` encodes the columns that may be binary."""
    profile, source_texts = _without_source_texts(compact(profile))
    strings = Strings(list(profile.strings), "the string table")
    threads = _Threads(profile, strings, typed)
    document = {
        "meta": _meta(profile),
        "libs": [_lib(lib) for lib in profile.libs],
        "threads": [threads.thread(thread) for thread in profile.threads],
        "shared": _over(
            profile.extra.get("shared"),
            {"stringArray": strings.texts, **shared_tables(profile, source_texts, typed)},
        ),
    }
    if profile.counters:
        document["counters"] = [_counter(counter, typed) for counter in profile.counters]
    own: dict[str, Any] = {"packed": dict(profile.packed)} if profile.packed else {}
    if any(thread.other_metrics for thread in profile.threads):
        own[STACKS_CHECKSUM] = stacks_checksum(profile)
    if own:
        document[OWN_KEY] = {"version": OWN_VERSION, **own}
    return document | {key: value for key, value in profile.extra.items() if key not in document}


def _over(unknown: Any, known: dict[str, Any]) -> dict[str, Any]:
    """Add the keys that we did not interpret, both here and in the tables one level down."""
    merged = dict(known)
    for key, value in unknown.items() if isinstance(unknown, Mapping) else ():
        if isinstance(value, Mapping) and isinstance(known.get(key), dict):
            merged[key] = {**value, **known[key]}
        else:
            merged.setdefault(key, value)
    return merged


def _without_source_texts(profile: Profile) -> tuple[Profile, dict[str, list[str | None]]]:
    """The format stores ids and contents as text, so they need not be in its string table too."""
    sources = profile.sources
    texts = {
        name: [profile.text(row) for row in getattr(sources, name).tolist()]
        for name in ("id", "content")
    }
    profile = profile.replace(sources=sources.replace(id=None, content=None))
    return drop_unused(profile, "strings"), texts


def _meta(profile: Profile) -> dict[str, Any]:
    meta = profile.meta
    known: dict[str, Any] = {
        "preprocessedProfileVersion": NEWEST_VERSION,
        "version": _GECKO_VERSION,
        "interval": meta.interval,
        "startTime": meta.start_time,
        "product": meta.product,
        "symbolicated": meta.symbolicated,
        "categories": [
            {**c.extra, "name": c.name, "color": c.color, "subcategories": c.subcategories}
            for c in profile.categories
        ],
        "markerSchema": [{"display": [], "fields": [], **schema} for schema in meta.marker_schemas],
    }
    # Without a range, other viewers end it one interval after the last sample: with 0 they lose it.
    if meta.recorded_range is not None or meta.interval <= 0:
        known["profilingStartTime"], known["profilingEndTime"] = profile.full_range(MICROSECOND)
    if meta.cpu_unit or meta.time_unit != "ms" or "sampleUnits" in meta.extra:
        cpu = {"threadCPUDelta": meta.cpu_unit} if meta.cpu_unit else {}
        known["sampleUnits"] = {"time": meta.time_unit, "eventDelay": "ms", **cpu}
    choices = {
        "initialVisibleThreads": meta.visible_threads,
        "initialSelectedThreads": meta.selected_threads,
        "keepProfileThreadOrder": meta.keep_thread_order,
    }
    known |= {key: value for key, value in choices.items() if value}
    return _over({"processType": 0, "stackwalk": 1, **meta.extra}, known)


def _lib(lib: Lib) -> dict[str, Any]:
    known = {
        "name": lib.name,
        "path": lib.path,
        "debugName": lib.debug_name,
        "debugPath": lib.debug_path,
        "breakpadId": lib.debug_id,
        "codeId": lib.code_id or None,
        "arch": lib.arch or None,
    }
    return _over(lib.extra, known)


def _counter(counter: Counter, typed: Typed) -> Json:
    samples = counter.samples
    columns = {
        "time": typed(samples.time),
        "count": plain(samples.count),
        "number": plain(samples.number),
    }
    known = {
        "name": counter.name,
        "category": counter.category,
        "description": counter.description,
        "pid": counter.pid,
        "mainThreadIndex": counter.thread,
        "display": {**default_display(counter.name, counter.category), **counter.display},
        "samples": finish(samples, columns),
    }
    return _over(counter.extra, known)


class _Threads:
    def __init__(self, profile: Profile, strings: Strings, typed: Typed) -> None:
        self._strings, self._typed = strings, typed
        self._default_category = profile.default_category
        self._indexed: dict[Any, list[str]] = indexed_fields(profile.meta.marker_schemas)

    def thread(self, thread: Thread) -> Json:
        known: dict[str, Any] = {
            "name": thread.name,
            "pid": thread.pid,
            "tid": thread.tid,
            "isMainThread": thread.is_main,
            "processType": thread.process_type,
            "processStartupTime": thread.process_start,
            "processShutdownTime": thread.process_end,
            "registerTime": thread.start,
            "unregisterTime": thread.end,
            "samples": {"weight": None} | self._samples(thread.samples),
            "markers": self._markers(thread.markers),
        }
        if thread.other_metrics:
            known[OTHER_METRICS] = list(map(self._samples, thread.other_metrics))
        if thread.process_name:
            known["processName"] = thread.process_name
        allocations = {
            "jsAllocations": thread.js_allocations,
            "nativeAllocations": thread.native_allocations,
        }
        for key, table in allocations.items():
            if table is not None:
                known[key] = {"weight": np.ones(len(table), np.int8)} | self._samples(table)
        if tracer := thread.extra.get("jsTracer"):
            known["jsTracer"] = {"events": self._strings.add_all(tracer["events"])}
        return _over({"pausedRanges": [], **thread.extra}, known)

    def _samples(self, samples: Samples) -> dict[str, Any]:
        columns = {
            **metric_keys(samples.metric),
            "time": self._typed(samples.time),
            "stack": nullable(samples.stack),
            "weight": plain(samples.weight),
            "threadCPUDelta": plain(samples.cpu),
            "eventDelay": plain(samples.event_delay),
            "responsiveness": plain(samples.responsiveness),
            "memoryAddress": plain(samples.memory_address),
            TOTAL: plain(samples.total),
            CALL_COST: plain(samples.call_cost),
        }
        return finish(samples, columns)

    def _markers(self, markers: Markers) -> dict[str, Any]:
        payloads = [*map(self._with_string_indexes, markers.payloads), None]
        data = [payloads[row] for row in markers.payload.tolist()]
        for row in np.flatnonzero(markers.stack >= 0).tolist():
            payload = data[row] or {}
            cause = payload["cause"] if isinstance(payload.get("cause"), dict) else {}
            data[row] = {**payload, "cause": {**cause, "stack": markers.stack.item(row)}}
        columns = {
            "name": markers.name,
            "startTime": self._marker_times(markers.start),
            "endTime": self._marker_times(markers.end),
            "phase": markers.phase,
            "category": np.where(markers.category < 0, self._default_category, markers.category),
            "data": data,
        }
        return finish(markers, columns)

    def _marker_times(self, times: Floats) -> Any:
        # A typed column has no null, and the phase says which times count.
        return self._typed(np.where(np.isnan(times), 0.0, times))

    def _with_string_indexes(self, payload: dict[str, Any] | None) -> dict[str, Any] | None:
        if payload is None:
            return None
        if type(kind := payload.get("type")) is str:
            for key in self._indexed.get(kind, ()):
                if type(payload.get(key)) in (str, int):
                    payload[key] = self._strings.add(str(payload[key]))
        if isinstance(payload.get("cause"), dict):
            payload["cause"]["stack"] = None
        return payload
