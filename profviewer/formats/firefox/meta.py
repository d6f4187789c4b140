"""The `meta` object, which the raw and the processed format share."""

from __future__ import annotations

from typing import Any

from profviewer.formats.firefox.fields import Fields, whole
from profviewer.formats.firefox.schemas import upgrade_schemas
from profviewer.model.profile import Meta


def read_meta(raw: Any) -> Meta:
    """Read all but the categories and the format's version."""
    meta = Fields(raw, "meta")
    meta.drop("categories", "preprocessedProfileVersion")
    units = meta.child("sampleUnits")
    recorded_range = None
    if "profilingStartTime" in meta and meta.rest.get("profilingEndTime"):
        recorded_range = (meta.number("profilingStartTime"), meta.number("profilingEndTime"))
    cpu_unit = units.text("threadCPUDelta").replace("\N{GREEK SMALL LETTER MU}", "µ")
    time_unit = units.text("time", "ms")
    units.drop("eventDelay")
    meta.keep("sampleUnits", units)
    return Meta(
        interval=meta.number("interval", 1.0),
        start_time=meta.number("startTime", 0.0),
        product=meta.text("product"),
        recorded_range=recorded_range,
        time_unit=time_unit,
        cpu_unit="µs" if cpu_unit == "us" else cpu_unit or None,
        symbolicated=meta.take("symbolicated") is not False,
        visible_threads=_thread_list(meta, "initialVisibleThreads"),
        selected_threads=_thread_list(meta, "initialSelectedThreads"),
        keep_thread_order=bool(meta.take("keepProfileThreadOrder")),
        marker_schemas=upgrade_schemas(meta.take("markerSchema")),
        extra=meta.rest,
    )


def _thread_list(meta: Fields, key: str) -> tuple[int, ...] | None:
    return tuple(index for index in map(whole, meta.items(key)) if type(index) is int) or None
