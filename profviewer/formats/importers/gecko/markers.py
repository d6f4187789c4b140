"""A Gecko thread's markers, among which its allocations are recorded."""

from __future__ import annotations

from typing import Any

from profviewer.formats.firefox.fields import Columns, whole
from profviewer.formats.firefox.markers import MarkerContext, read_markers
from profviewer.formats.importers import values
from profviewer.formats.importers.gecko.rows import Rows
from profviewer.model.metric import BYTES
from profviewer.model.payloads import Payload
from profviewer.model.tables import Markers, Samples
from profviewer.system.shapes import EMPTY, NUMERIC, check

_JS, _NATIVE = "JS allocation", "Native allocation"
_JS_DETAILS = ("className", "typeName", "coarseType", "inNursery")
_SPECIAL = (_JS, _NATIVE, "GCSlice", "GCMajor")


def read_thread_markers(
    rows: Rows, context: MarkerContext, stack_count: int, category_count: int
) -> tuple[Markers, Samples | None, Samples | None]:
    """Return the markers, the JavaScript allocations and the native ones."""
    times = ("time",) if "time" in rows else ("startTime", "endTime", "phase")
    table = {name: rows.cells(name) for name in ("name", "data", *times)}
    table["category"] = [
        c if type(c) is int and 0 <= c < category_count else None
        for c in map(whole, rows.cells("category"))
    ]
    data = table["data"]
    allocations: dict[str, list[int]] = {_JS: [], _NATIVE: []}
    for row in [i for i, d in enumerate(data) if type(d) is dict and d.get("type") in _SPECIAL]:
        if data[row]["type"] in allocations:
            allocations[data[row]["type"]].append(row)
        else:
            _convert_gc_timings(data[row])
    js, native = (
        _allocations(
            [data[i] for i in found], [table[times[0]][i] for i in found], context, stack_count
        )
        for found in allocations.values()
    )
    if js is not None or native is not None:
        taken = {*allocations[_JS], *allocations[_NATIVE]}
        kept = [row for row in range(len(data)) if row not in taken]
        table = {name: [cells[row] for row in kept] for name, cells in table.items()}
    return read_markers(Columns(table, rows.label), context), js, native


def _allocations(
    payloads: list[Payload], times: list[Any], context: MarkerContext, stack_count: int
) -> Samples | None:
    if not payloads:
        return None

    def field(key: str) -> list[Any]:
        return [payload.get(key) for payload in payloads]

    threads = check(field("stack"), [(EMPTY, dict)], "the allocations' stacks")
    stacks = list(map(_only_stack, threads))
    stack = values.indexes(stacks, stack_count, "the allocations' stacks", nullable=True)
    details = _JS_DETAILS if payloads[0]["type"] == _JS else ("threadId",)
    tracked = "memoryAddress" in payloads[0]
    return Samples(
        time=values.floats(times, "the allocations' times") + context.shift,
        stack=values.offset(stack, context.stack_offset),
        weight=values.floats(field("size"), "the allocations' sizes"),
        memory_address=values.floats(field("memoryAddress"), "memoryAddress") if tracked else None,
        metric=BYTES,
        extra={key: field(key) for key in details if key in payloads[0]},
    )


def _only_stack(thread: Any) -> Any:
    """A payload stores its stack as a thread with one sample. Return that sample's stack."""
    rows = Rows(thread["samples"] if thread else None, "an allocation's stack")
    return rows.cells("stack")[0] if rows else None


def _convert_gc_timings(payload: Payload) -> None:
    """The processed format holds phase times in microseconds, and utilisation as a fraction."""
    timings = payload.get("timings")
    if not isinstance(timings, dict):
        return
    phases = timings.pop("times" if payload["type"] == "GCSlice" else "totals", None)
    if isinstance(phases, dict):
        check(phases, {str: NUMERIC}, "a GC marker's timings")
        timings["phase_times"] = {name: 1000 * float(time) for name, time in phases.items()}
    for key in ("mmu_20ms", "mmu_50ms"):
        if isinstance(timings.get(key), int | float):
            timings[key] /= 100
