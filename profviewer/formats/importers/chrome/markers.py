"""The markers of a Chrome trace."""

from __future__ import annotations

import base64
import math
import struct
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from profviewer.formats.importers.chrome.nodes import GRAPHICS
from profviewer.model.builder import ProfileBuilder
from profviewer.model.payloads import Payload, Payloads
from profviewer.model.profile import Json
from profviewer.model.table import NONE
from profviewer.model.tables import Markers, Phase

Event = Mapping[str, Any]
Span = tuple[Event | None, Event | None]
"""A start and its end. Events that are whole in themselves have no end."""

SCHEMAS: tuple[Json, ...] = (
    {
        "name": "EventDispatch",
        "display": ["marker-chart", "marker-table", "timeline-overview"],
        "chartLabel": "{marker.data.type2}",
        "tableLabel": "{marker.data.type2}",
        "fields": [{"key": "type2", "label": "Event type", "format": "string"}],
    },
)
_OPENS, _CLOSES = ("B", "b", "S"), ("E", "e", "F")
_PHASES = frozenset(("X", "i", "I", "n", "R", *_OPENS, *_CLOSES))
_RESERVED = ("type", "cause")  # keys that mean something else in a marker's payload
_MOST_CATEGORIES = 256


def is_marker(event: Event) -> bool:
    if event.get("name") == "Screenshot" and "snapshot" in (event.get("args") or ()):
        return "ts" in event
    return event.get("ph") in _PHASES and "ts" in event and event.get("name") != "CpuProfile"


def spans(events: Sequence[Event]) -> Iterator[Span]:
    """Pair starts with ends: by nesting within a thread, or by id if they are asynchronous."""
    unfinished: dict[Any, list[Event]] = {}
    edges = []
    for event in events:
        if event.get("ph") in _OPENS or event.get("ph") in _CLOSES:
            edges.append(event)
        else:
            yield event, None
    for event in sorted(edges, key=lambda event: float(event["ts"])):
        if event["ph"] in "BE":
            key: Any = (event.get("pid"), event.get("tid"))
        else:
            key = tuple(str(event.get(k)) for k in ("pid", "cat", "name", "id", "id2", "scope"))
        nested = unfinished.setdefault(key, [])
        if event["ph"] in _OPENS:
            nested.append(event)
        else:
            yield (nested.pop() if nested else None), event
    yield from ((event, None) for nested in unfinished.values() for event in nested)


class MarkerTables:
    def __init__(self, builder: ProfileBuilder) -> None:
        self._builder = builder
        self._categories: dict[str, int] = {}

    def of(self, found: Sequence[Span]) -> Markers:
        # In order of their ends, as Gecko's markers are.
        rows = sorted(
            (self._row(*span) for span in found),
            key=lambda row: row[1] if math.isnan(row[2]) else row[2],
        )
        if not rows:
            return Markers()
        name, start, end, phase, category, payloads = zip(*rows, strict=True)
        strings = self._builder.strings
        return Markers(
            name=strings.number_all(name),
            start=np.array(start),
            end=np.array(end),
            phase=np.array(phase),
            category=np.array(category),
            type=np.array([strings[payload["type"]] if payload else NONE for payload in payloads]),
            payload=np.array([row if payload else NONE for row, payload in enumerate(payloads)]),
            payloads=Payloads.of(payloads),
        )

    def _row(self, first: Event | None, last: Event | None) -> tuple[Any, ...]:
        event = first or last or {}
        name = str(event.get("name", ""))
        start = float(first["ts"]) / 1000 if first else math.nan
        end = float(last["ts"]) / 1000 if last else math.nan
        if name == "Screenshot" and "snapshot" in (event.get("args") or ()):
            payload = _screenshot(event["args"]["snapshot"])
            return (
                payload["type"],
                float(event["ts"]) / 1000,
                math.nan,
                Phase.INSTANT,
                GRAPHICS,
                payload,
            )
        if first and last:
            phase = Phase.INTERVAL
        elif last:
            phase = Phase.END
        elif event["ph"] == "X" and event.get("dur") is not None:
            phase, end = Phase.INTERVAL, start + float(event["dur"]) / 1000
        else:
            phase = Phase.START if event["ph"] in (*_OPENS, "X") else Phase.INSTANT
        fields = _fields(first) | _fields(last)
        category = self.category(str(event.get("cat") or ""))
        return name, start, end, phase, category, {**fields, "type": name} if fields else None

    def category(self, name: str) -> int:
        name = name or "Other"
        if name not in self._categories:
            has_room = len(self._builder.categories) < _MOST_CATEGORIES
            self._categories[name] = self._builder.category(name) if has_room else NONE
        return self._categories[name]


def _fields(event: Event | None) -> Payload:
    arguments = event.get("args") if event else None
    if not arguments or not isinstance(arguments, dict):
        return {}
    fields = dict(arguments)
    if isinstance(fields.get("data"), dict):
        fields |= fields.pop("data")
    for key in _RESERVED:
        if key in fields:
            fields[f"{key}2"] = fields.pop(key)
    return fields


def _screenshot(encoded: str) -> Payload:
    width, height = _jpeg_size(base64.b64decode(encoded[:8192]))
    return {
        "type": "CompositorScreenshot",
        "url": f"data:image/jpeg;base64,{encoded}",
        "windowID": "0",
        "windowWidth": width,
        "windowHeight": height,
    }


def _jpeg_size(data: bytes) -> tuple[int, int]:
    """Walk the segments up to the frame header. A square stands in for a picture without one."""
    at = 2
    while at + 9 <= len(data):
        kind, length, height, width = struct.unpack_from(">xBHxHH", data, at)
        if kind in (0xC0, 0xC1, 0xC2):
            return width, height
        at += 2 + length
    return 1, 1
