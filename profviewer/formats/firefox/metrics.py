"""Metrics in a processed profile, which has one weight a sample and no name for it.

A table's metric is a key of our own in that table. A thread's other metrics are tables under
another key of our own. Other viewers ignore both.
"""

from __future__ import annotations

import dataclasses
import zlib
from typing import Any

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.firefox.fields import Columns
from profviewer.model.metric import METHODS, UNITS, Metric
from profviewer.model.profile import Profile

OTHER_METRICS = "profviewerMetrics"
STACKS_CHECKSUM = "stacksChecksum"
TOTAL, CALL_COST = "profviewerTotal", "profviewerCallCost"
_METRIC = "profviewerMetric"
_WEIGHT_TYPES = {"samples": "samples", "ms": "tracing-ms", "bytes": "bytes", "events": "samples"}
_UNITS = {"samples": "samples", "tracing-ms": "ms", "bytes": "bytes"}


def read_metric(table: Columns, usual_type: str) -> Metric:
    weight_type = table.take("weightType") or usual_type
    # Some writers take it for a column.
    if isinstance(weight_type, list) and weight_type.count(weight_type[0]) == len(weight_type):
        weight_type = weight_type[0]
    if not isinstance(weight_type, str) or weight_type not in _UNITS:
        raise ProfileError(
            f"{table.name('weightType')} is {str(weight_type)[:40]}, an unknown unit"
        )
    if _METRIC not in table:
        return Metric.of_unit(_UNITS[weight_type])
    own = table.child(_METRIC)
    metric = Metric(
        own.text("name"),
        own.text("unit"),
        own.number("period"),
        own.text("periodUnit"),
        bool(own.take("summed")),
        own.text("method", "sampled"),
    )
    if metric.method not in METHODS:
        raise ProfileError(f"{own.label} has an unknown method")
    if metric.unit not in UNITS or metric.period_unit not in ("", *UNITS[1:]):
        raise ProfileError(f"{own.label} has an unknown unit")
    return metric


def metric_keys(metric: Metric) -> dict[str, Any]:
    """Return the keys that say a table's metric."""
    keys: dict[str, Any] = {"weightType": _WEIGHT_TYPES[metric.unit]}
    if metric != Metric.of_unit(_UNITS[keys["weightType"]]):
        stored = ("name", "unit", "period", "periodUnit", "summed", "method")
        keys[_METRIC] = dict(zip(stored, dataclasses.astuple(metric), strict=True))
    return keys


def stacks_checksum(profile: Profile) -> int:
    return zlib.crc32(np.ascontiguousarray(profile.stacks.parent, "<i4").data)


def without_stale_metrics(profile: Profile, checksum: int | None) -> Profile:
    """Drop the other metrics if a viewer that ignores them has renumbered the stacks."""
    if not any(t.other_metrics for t in profile.threads) or checksum == stacks_checksum(profile):
        return profile
    warning = "Another program has rewritten this profile, so only its default metric is read."
    return profile.replace(
        threads=tuple(thread.replace(other_metrics=()) for thread in profile.threads),
        warnings=(*profile.warnings, warning),
    )
