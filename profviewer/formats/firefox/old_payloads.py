"""The shapes that marker payloads had in old files, recognised without knowing the version."""

from __future__ import annotations

import itertools
from collections.abc import Iterable
from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.firefox.fields import whole
from profviewer.model.payloads import Payload
from profviewer.model.table import Floats, Ints
from profviewer.model.tables import Phase

NETWORK_TIMES = (
    "domainLookupStart",
    "domainLookupEnd",
    "connectStart",
    "tcpConnectEnd",
    "secureConnectionStart",
    "connectEnd",
    "requestStart",
    "responseStart",
    "responseEnd",
)
_ONCE_UNTYPED = ("VsyncTimestamp", "LayerTranslation", "CompositorScreenshot")


def derive_phases(
    time: Floats, batches: Iterable[tuple[Ints, list[Payload]]]
) -> tuple[Floats, Floats, Ints]:
    """Return starts, ends and phases for a table with one time. A batch has rows and payloads."""
    start, end = time.copy(), np.full(len(time), np.nan)
    phase = np.full(len(time), Phase.INSTANT, np.int8)
    pairs = (zip(rows.tolist(), payloads, strict=True) for rows, payloads in batches)
    for row, payload in itertools.chain.from_iterable(pairs):
        first, last = payload.get("startTime"), payload.get("endTime")
        if payload.get("type") == "tracing":
            if payload.get("interval") == "start":
                phase[row] = Phase.START
            elif payload.get("interval") == "end":
                start[row], end[row], phase[row] = np.nan, time[row], Phase.END
        elif _is_number(first) and _is_number(last) and first != last:
            start[row], end[row], phase[row] = first, last, Phase.INTERVAL
    if (np.isnan(start) & np.isnan(end)).any():
        raise ProfileError("a marker has no time")
    return start, end, phase


def concerned(names: list[str]) -> dict[int, str]:
    """Return the names whose payloads once had another shape, by their places."""
    changed = {*_ONCE_UNTYPED, "DOMEvent", "DiskIO", "FileIO"}
    return {at: text for at, text in enumerate(names) if text in changed}


def upgrade(payloads: list[Payload], names: dict[int, str], name: Ints, start: Floats) -> None:
    """Bring payloads to today's shape. `name` and `start` are those of their markers."""
    for number, text in names.items():
        rows = (name == number).nonzero()[0]
        named = map(payloads.__getitem__, rows.tolist())
        if text in _ONCE_UNTYPED:
            for payload in named:
                payload.setdefault("type", text)
        elif text == "DOMEvent":
            for payload, time in zip(named, start[rows].tolist(), strict=True):
                _upgrade_dom_event(payload, time)
        else:
            for payload in named:
                if payload.get("type") == "DiskIO":
                    payload["type"] = "FileIO"


def _upgrade_dom_event(payload: Payload, start: float) -> None:
    kind = payload.get("type")
    if kind == "DOMEvent" and "timeStamp" not in payload:
        return
    if kind == "tracing" and payload.get("category") == "DOMEvent":
        del payload["category"]
        payload.pop("interval", None)
    elif kind != "DOMEvent":
        if "eventType" in payload or "phase" not in payload:
            return
        payload["eventType"] = kind
    payload["type"] = "DOMEvent"
    stamp = payload.pop("timeStamp", None)
    if _is_number(stamp) and not np.isnan(start):
        payload["latency"] = start - stamp


def stack_to_cause(payload: Payload) -> None:
    """Replace a `stack` that is a miniature Gecko thread by the `cause` that its sample gives."""
    thread = payload.get("stack")
    if type(thread) is not dict or type(samples := thread.get("samples")) is not dict:
        return
    del payload["stack"]
    if samples.get("data"):
        cells = _first_sample(samples["data"], samples["schema"])
        cause = {"tid": thread.get("tid"), "time": cells.get("time"), "stack": cells.get("stack")}
        payload["cause"] = {key: value for key, value in cause.items() if value is not None}


def _first_sample(rows: Any, schema: Any) -> dict[str, Any]:
    if type(rows) is not list or type(row := rows[0]) is not list or type(schema) is not dict:
        raise ProfileError("a marker's stack is not a table with a schema and data")
    cells = {}
    for key, at in schema.items():
        if type(at) is not int and not isinstance(at := whole(at), int):
            raise ProfileError(f"the schema of a marker's stack has no position for '{key}'")
        if at < len(row):
            cells[key] = row[at]
    return cells


def shift_times(payload: Payload, shift: float) -> None:
    """Move the times that every reader knows a payload to hold."""
    shift_keys(payload, ("startTime", "endTime"), shift)
    if payload.get("type") == "Network":
        shift_keys(payload, NETWORK_TIMES, shift)
    shift_keys(payload.get("cause"), ("time",), shift)


def shift_keys(holder: Any, keys: Iterable[str], shift: float) -> None:
    if type(holder) is dict:
        for key in keys:
            if _is_number(holder.get(key)):
                holder[key] += shift


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)
