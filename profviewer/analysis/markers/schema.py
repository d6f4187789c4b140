"""Marker schemas: where each type of marker is shown, and how its fields are labelled."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import field
from typing import Any

from profviewer.analysis.markers.kinds import IPC, JANK, NETWORK, SCREENSHOT
from profviewer.frozen import frozen
from profviewer.model.payloads import Payload
from profviewer.model.profile import Json

CHART, TABLE = "marker-chart", "marker-table"

# Keys that every payload may have, and that say nothing beyond the marker's own columns.
_COMMON_KEYS = frozenset(
    {"type", "cause", "stack", "interval", "innerWindowID", "startTime", "endTime"}
)


@frozen()
class Field:
    """One key of a payload, with its label and format."""

    key: str
    label: str
    format: Any = None  # a name, a table's description, or None to go by the value
    hidden: bool = False


@frozen()
class Graph:
    """A payload key that the timeline draws as a graph."""

    key: str
    type: str = "line"  # or "bar" or "line-filled"
    color: str = "blue"


@frozen()
class Schema:
    """How the markers of one payload type are shown."""

    display: frozenset[str] = frozenset({CHART, TABLE})
    fields: tuple[Field, ...] | None = None  # None: whatever keys a payload has
    labels: dict[str, str] = field(default_factory=dict)  # by "chart", "table" and "tooltip"
    description: str = ""
    graphs: tuple[Graph, ...] = ()
    color_field: str = ""

    def fields_of(self, payload: Payload) -> Sequence[Field]:
        if self.fields is not None:
            return self.fields
        return [Field(key, key) for key in payload if key not in _COMMON_KEYS]

    def field(self, key: str) -> Field:
        return next((f for f in self.fields or () if f.key == key), None) or Field(key, key)


# Firefox writes no schema for these, or one without fields.
_BUILT_IN = {
    JANK: Schema(
        labels={"tooltip": "Jank: events had to wait", "table": "Event processing delay"},
        description="The thread was too busy to handle an event for 50 ms or more.",
    ),
    SCREENSHOT: Schema(
        fields=(
            Field("windowID", "Window"),
            Field("windowWidth", "Width", "integer"),
            Field("windowHeight", "Height", "integer"),
        )
    ),
    NETWORK: Schema(
        fields=(
            Field("URI", "URL", "url"),
            Field("requestMethod", "Method"),
            Field("status", "Status"),
            Field("responseStatus", "Response"),
            Field("requestStatus", "Result"),
            Field("RedirectURI", "Redirected to", "url"),
            Field("contentType", "Content type"),
            Field("httpVersion", "HTTP version"),
            Field("cache", "Cache"),
            Field("pri", "Priority", "integer"),
            Field("count", "Size", "bytes"),
        ),
        labels={
            "chart": "{marker.data.URI}",
            "table": "{marker.data.requestMethod} {marker.data.URI}",
            "tooltip": "Network request",
        },
    ),
    IPC: Schema(
        fields=(
            Field("messageType", "Message"),
            Field("sync", "Synchronous"),
            Field("sendThreadName", "From"),
            Field("recvThreadName", "To"),
            Field("otherPid", "Other process", "pid"),
        ),
        labels={
            "chart": "{marker.data.messageType}",
            "table": "{marker.data.messageType}, {marker.data.niceDirection}",
            "tooltip": "IPC {marker.data.niceDirection}",
        },
    ),
    "tracing": Schema(frozenset({CHART, TABLE, "timeline-overview"})),
}


def read_schemas(raw: Sequence[Json]) -> dict[str | None, Schema]:
    """Return the schemas by payload type. That of None serves markers which have none."""
    schemas: dict[str | None, Schema] = {None: Schema()}
    for entry in raw:
        name = str(entry.get("name"))
        if entry.get("fields") or name not in _BUILT_IN:
            schemas.setdefault(name, _schema(entry))
    for name, schema in _BUILT_IN.items():
        schemas.setdefault(name, schema)
    return schemas


def _schema(raw: Json) -> Schema:
    places = ("chart", "table", "tooltip")
    return Schema(
        display=frozenset(map(str, raw.get("display", ()))),
        fields=tuple(
            Field(f["key"], str(f.get("label") or f["key"]), f.get("format"), bool(f.get("hidden")))
            for f in _keyed(raw.get("fields"))
        ),
        labels={p: str(raw[p + "Label"]) for p in places if raw.get(p + "Label")},
        description=str(raw.get("description") or ""),
        graphs=tuple(
            Graph(g["key"], str(g.get("type", "line")), str(g.get("color") or "blue"))
            for g in _keyed(raw.get("graphs"))
        ),
        color_field=str(raw.get("colorField") or ""),
    )


def _keyed(entries: Any) -> list[Json]:
    listed = entries if isinstance(entries, list | tuple) else ()
    return [entry for entry in listed if type(entry) is dict and type(entry.get("key")) is str]
