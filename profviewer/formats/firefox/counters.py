"""Counters of every age."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from profviewer.formats.firefox.fields import Columns, Fields
from profviewer.model.profile import Counter, Thread
from profviewer.model.table import Floats
from profviewer.model.tables import CounterSamples


def default_display(name: str, category: str, color: str | None = None) -> dict[str, Any]:
    """Return how to draw a counter whose file does not say."""
    graph, unit, usual_color, weight, label = {
        "Bandwidth": ("line-rate", "bytes", "blue", 10, "Bandwidth"),
        "Memory": ("line-accumulated", "bytes", "orange", 20, "Memory"),
        "power": ("line-rate", "pWh", "grey", 30, name),
    }.get(category, ("line-rate", "", "grey", 50, name))
    if (category, name) == ("CPU", "processCPU"):
        unit, weight, label = "percent", 40, "Process CPU"
    return {
        "graphType": graph,
        "unit": unit,
        "color": color or usual_color,
        "markerSchemaLocation": "timeline-memory" if category == "Memory" else None,
        "sortWeight": weight,
        "label": label,
        "tooltipRows": [],
    }


def read_times(table: Columns) -> Floats:
    """Take the times of samples, which may be stored as differences."""
    if "timeDeltas" in table and "time" not in table:
        table.drop("time")
        with np.errstate(over="ignore", invalid="ignore"):
            return np.cumsum(table.floats("timeDeltas"))
    table.drop("timeDeltas")
    table.require("time")
    return table.floats("time")


def read_counter(fields: Fields, threads: Sequence[Thread]) -> Counter:
    name, category, pid = fields.text("name"), fields.text("category"), fields.text("pid", "0")
    thread = fields.number("mainThreadIndex")
    if type(thread) is not int or not 0 <= thread < len(threads):
        thread = next((i for i, t in enumerate(threads) if t.pid == pid), 0)
    display = default_display(name, category, fields.text("color"))
    table = _samples(fields)
    table.require("count")
    samples = CounterSamples(
        time=read_times(table),
        count=table.floats("count", 0),
        number=table.optional_floats("number"),
        extra=table.unknown_columns(),
    )
    fields.keep("samples", table)
    return Counter(
        name=name,
        category=category,
        description=fields.text("description"),
        pid=pid,
        thread=thread,
        display=display | fields.child("display").rest,
        samples=samples,
        extra=fields.rest,
    )


def _samples(counter: Fields) -> Columns:
    groups = counter.take("sampleGroups")
    if groups and "samples" not in counter:
        group = groups[0] if isinstance(groups, list) else groups
        return Fields(group, counter.name("sampleGroups")).table("samples")
    return counter.table("samples")
