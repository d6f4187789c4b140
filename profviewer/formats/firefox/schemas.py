"""Marker schemas of every age, brought to the newest shape."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from profviewer.formats.firefox.fields import Fields
from profviewer.model.profile import Json

_INDEX_FORMATS = ("unique-string", "flow-id", "terminating-flow-id")

TRACING_SCHEMA: Json = {
    "name": "tracing",
    "display": ["marker-chart", "marker-table", "timeline-overview"],
    "fields": [{"key": "category", "label": "Type", "format": "string"}],
}


def upgrade_schemas(raw: Any) -> tuple[Json, ...]:
    """Return the schemas in the newest shape. The first of each name wins."""
    schemas: dict[str, Json] = {}
    for fields in Fields({"markerSchema": raw}, "meta").children("markerSchema"):
        schema = _upgrade(fields)
        schemas.setdefault(schema["name"], schema)
    return tuple(schemas.values())


def _upgrade(schema: Fields) -> Json:
    name = schema.text("name")
    display = [place for place in schema.items("display") if isinstance(place, str)]
    entries = schema.children("fields") or schema.children("data")
    fields = [_field(entry) for entry in entries if "key" in entry]
    static = [entry.rest for entry in entries if "value" in entry and "key" not in entry]
    if static and "description" not in schema:
        chosen = next((entry for entry in static if entry.get("label") == "Description"), static[0])
        schema.rest["description"] = str(chosen["value"])
    if name == "Network" and "timeline-network" not in display:
        display.append("timeline-network")
    if name == "FileIO":
        schema.rest.setdefault(
            "tableLabel", "{marker.data.source} {marker.data.operation} {marker.data.filename}"
        )
    for key in ("tooltipLabel", "tableLabel", "chartLabel", "description", "colorField"):
        if key in schema:
            schema.rest[key] = schema.text(key)
    return {"name": name, "display": display, "fields": fields, **schema.rest}


def _field(entry: Fields) -> Json:
    entry.drop("searchable")
    entry.rest["key"] = entry.text("key")
    return {"format": "string", **entry.rest}


def indexed_fields(schemas: Sequence[Json]) -> dict[str, list[str]]:
    """Return, by payload type, the keys that files store as indexes into the string table."""
    keys = {
        schema["name"]: [
            field["key"]
            for field in schema.get("fields", ())
            if field.get("format") in _INDEX_FORMATS
        ]
        for schema in schemas
    }
    keys["CompositorScreenshot"] = [*keys.get("CompositorScreenshot", ()), "url"]
    return {name: list(dict.fromkeys(found)) for name, found in keys.items() if found}
