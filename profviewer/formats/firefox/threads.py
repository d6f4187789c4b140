"""A thread's identity, samples, allocations and markers, in every version."""

from __future__ import annotations

from typing import Any

from profviewer.formats.firefox.counters import read_times
from profviewer.formats.firefox.fields import Columns, Fields, Strings, check_rows, whole
from profviewer.formats.firefox.markers import MarkerContext, read_markers
from profviewer.formats.firefox.metrics import CALL_COST, OTHER_METRICS, TOTAL, read_metric
from profviewer.formats.firefox.old_payloads import NETWORK_TIMES, shift_keys, stack_to_cause
from profviewer.model.profile import Meta, Thread
from profviewer.model.tables import Phase, Samples


def read_thread(fields: Fields, index: int, strings: Strings, meta: Meta, version: int) -> Thread:
    identity = _identity(fields, index, version)
    process_start = fields.number("processStartupTime", 0.0)
    table = fields.table("markers")
    if version < 47:
        _upgrade_markers(table, version, process_start)
    markers = read_markers(table, MarkerContext(strings.texts, meta.marker_schemas, strings.add))
    fields.keep("markers", table)
    _resolve_tracer_events(fields, strings)
    return Thread(
        **identity,
        process_name=fields.text("processName"),
        start=fields.number("registerTime", 0.0),
        end=fields.number("unregisterTime"),
        process_start=process_start,
        process_end=fields.number("processShutdownTime"),
        samples=_samples(fields, "samples", "samples"),
        other_metrics=tuple(
            _table(Columns(raw, fields.name(OTHER_METRICS)), "samples")
            for raw in fields.items(OTHER_METRICS)
        ),
        markers=markers,
        js_allocations=_allocations(fields, "jsAllocations"),
        native_allocations=_allocations(fields, "nativeAllocations"),
        extra=fields.rest,
    )


def _identity(fields: Fields, index: int, version: int) -> dict[str, Any]:
    name, process_type = fields.text("name"), fields.text("processType")
    if version == 0 and not process_type:
        process_type = {"Content": "tab", "Plugin": "plugin"}.get(name, "")
        name = "GeckoMain" if name == "Content" else name
    if version < 37 and name == "Java Main Thread":
        name = "AndroidUI (JVM)"
    pid_is_text = "pid" not in fields or isinstance(fields.rest["pid"], str)
    pid = fields.text("pid", f"Unknown Process {index + 1}" if version < 14 else "0")
    tid = fields.number("tid") if type(whole(fields.rest.get("tid"))) is int else fields.text("tid")
    is_main = fields.take("isMainThread")
    if is_main is None:
        is_main = name == "GeckoMain" or pid == tid or (version < 46 and pid_is_text)
    return {
        "name": name,
        "pid": pid,
        "tid": index if tid == "" else tid,
        "process_type": process_type or "default",
        "is_main": bool(is_main),
    }


def _allocations(thread: Fields, key: str) -> Samples | None:
    return _samples(thread, key, "bytes") if key in thread else thread.take(key)


def _samples(thread: Fields, key: str, usual_type: str) -> Samples:
    table = thread.table(key)
    samples = _table(table, usual_type)
    thread.keep(key, table)
    return samples


def _table(table: Columns, usual_type: str) -> Samples:
    table.require("stack")
    metric = read_metric(table, usual_type)
    weight_key = "duration" if "duration" in table and "weight" not in table.rest else "weight"
    weight = table.floats(weight_key, 1) if weight_key in table else None
    table.drop(weight_key)
    return Samples(
        time=read_times(table),
        stack=table.ints("stack"),
        weight=weight,
        cpu=table.optional_floats("threadCPUDelta"),
        event_delay=table.optional_floats("eventDelay"),
        responsiveness=table.optional_floats("responsiveness"),
        memory_address=table.optional_floats("memoryAddress"),
        total=table.optional_floats(TOTAL),
        call_cost=table.optional_floats(CALL_COST),
        metric=metric,
        extra=table.unknown_columns(),
    )


def _upgrade_markers(table: Columns, version: int, process_start: float) -> None:
    """Correct the faults that only the version tells from sound data."""
    data = table.rest["data"] = table.cells("data")
    payloads = [(row, payload) for row, payload in enumerate(data) if type(payload) is dict]
    for _, payload in payloads:
        kind = payload.get("type")
        if kind == "IPC" and type(payload.get("otherPid")) is int:
            payload["otherPid"] = str(payload["otherPid"])
        if version < 19 and kind == "Network":
            shift_keys(payload, NETWORK_TIMES, process_start)
        if version < 34 and kind not in ("tracing", "Styles"):
            stack_to_cause(payload)
            shift_keys(payload.get("cause"), ("time",), process_start)
    if version == 30:
        start, end, phase = (table.cells(key) for key in ("startTime", "endTime", "phase"))
        for row, payload in payloads:
            if payload.get("type") == "tracing" and "interval" not in payload:
                phase[row] = int(Phase.INSTANT)
                start[row] = start[row] if end[row] is None else end[row]
        table.rest.update(startTime=start, endTime=end, phase=phase)


def _resolve_tracer_events(thread: Fields, strings: Strings) -> None:
    """Put text in place of the JS tracer's string indexes, which would go stale."""
    if "jsTracer" in thread:
        tracer = thread.table("jsTracer")
        events = tracer.ints("events")
        check_rows(events, len(strings.texts), tracer.name("events"), "strings", lowest=0)
        texts = [strings.texts[event] for event in events.tolist()]
        thread.rest["jsTracer"] = {**tracer.rest, "events": texts, "length": tracer.length}
