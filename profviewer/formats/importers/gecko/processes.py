"""The processes of a Gecko profile, and what a thread takes from its own."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import Any

import orjson

from profviewer.formats.firefox.fields import whole
from profviewer.formats.importers.values import optional_float
from profviewer.frozen import frozen
from profviewer.model.profile import Thread
from profviewer.system.shapes import EMPTY, NUMERIC, check

# Keys that are read, that hold indexes which would go stale, or that the processed format reserves.
_NOT_KEPT = {
    *("name", "pid", "tid", "processName", "processType", "registerTime", "unregisterTime"),
    *("samples", "markers", "stackTable", "frameTable", "stringTable", "tracedValues"),
    *("jsTracerEvents", "jsTracer", "jsAllocations", "nativeAllocations"),
}
_PROCESS = {
    "meta": (EMPTY, {"startTime": (EMPTY, *NUMERIC), "markerSchema": (EMPTY, list)}),
    "threads": (EMPTY, [(dict, str)]),
    "processes": (EMPTY, list),
    "pausedRanges": (EMPTY, [dict]),
}
_OLD_PROCESS_TYPES = {"Content": "tab", "Plugin": "plugin"}


@frozen()
class Process:
    """One process of a Gecko profile, without its subprocesses."""

    raw: Mapping[str, Any]
    meta: Mapping[str, Any]
    threads: list[dict[str, Any]]
    shift: float  # added to its times, to put them on the root process's clock

    def shifted(self, time: Any) -> float | None:
        value = optional_float(time)
        return None if value is None else value + self.shift

    def thread(self, raw: Mapping[str, Any], index: int) -> Thread:
        """Return the thread without its tables. `index` counts over all processes."""
        name = str(raw.get("name") or "")
        process_type = raw.get("processType") or _OLD_PROCESS_TYPES.get(name, "default")
        if name == "Content" and "processType" not in raw:
            name = "GeckoMain"
        pid, tid = whole(raw.get("pid")), whole(raw.get("tid"))
        extra = {k: v for k, v in raw.items() if k not in _NOT_KEPT and v not in (None, [])}
        if paused := self.raw.get("pausedRanges"):
            extra["pausedRanges"] = [
                each | {key: self.shifted(each.get(key)) for key in ("startTime", "endTime")}
                for each in paused
            ]
        if raw.get("tracedValues"):
            extra["tracedValuesBuffer"] = raw["tracedValues"]
        return Thread(
            name=name,
            pid=f"Unknown Process {index + 1}" if pid is None else str(pid),
            tid=tid if isinstance(tid, int | str) else index,
            process_name=str(raw.get("processName") or ""),
            process_type=str(process_type),
            is_main=name == "GeckoMain" or (pid is not None and pid == tid),
            start=self.shifted(raw.get("registerTime") or 0) or 0.0,
            end=self.shifted(raw.get("unregisterTime")),
            process_start=self.shift,
            process_end=self.shifted(self.meta.get("shutdownTime")),
            extra=extra,
        )


def all_processes(root: Mapping[str, Any]) -> Iterator[Process]:
    """Yield the root, then its subprocesses at any depth, in file order."""
    check(root, _PROCESS, "")
    zero = float((root.get("meta") or {}).get("startTime") or 0)
    pending = [root]
    while pending:
        raw = check(pending.pop(), _PROCESS, "process")
        meta = raw.get("meta") or {}
        threads = raw.get("threads") or []
        # Before version 5, a subprocess is a JSON text among the threads.
        children = [t for t in threads if isinstance(t, str)] + list(raw.get("processes") or [])
        pending += [orjson.loads(c) if isinstance(c, str) else c for c in reversed(children) if c]
        start = optional_float(meta.get("startTime"))
        own = [thread for thread in threads if not isinstance(thread, str)]
        yield Process(raw, meta, own, 0.0 if start is None else start - zero)
