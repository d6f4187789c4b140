"""Weights in words, with the name of their metric."""

from __future__ import annotations

from profviewer.model.metric import Metric
from profviewer.model.profile import Profile
from profviewer.text import (
    format_bytes,
    format_duration,
    format_percent,
    format_weight,
    plain_number,
)


def amount_text(weight: float, metric: Metric) -> str:
    """Return "400 cpu-clock samples"."""
    digits = format_weight(weight, metric.unit).replace("—", "0")
    label = metric.label
    return f"{digits} {label[:-1] if digits == '1' and label.endswith('samples') else label}"


def share_text(weight: float, whole: float, metric: Metric) -> str:
    """Return "400 of 962 samples (41.6%)"."""
    if not weight:
        return "none"
    part = format_weight(weight, metric.unit)
    return f"{part} of {amount_text(whole, metric)} ({format_percent(weight, whole)})"


def period_text(profile: Profile, metric: Metric) -> str:
    """Say what one sample stands for; nothing if the file does not say, or if it is one event."""
    if metric.period_unit == "ms":
        period = metric.period or profile.meta.interval
        text = format_bytes if profile.meta.time_unit == "bytes" else format_duration
        return text(period) if period > 0 else ""
    if not metric.period or not metric.period_unit or metric.period == 1:
        return ""
    if metric.period_unit == "bytes":
        return f"1 per {format_bytes(metric.period)}"
    return f"1 per {plain_number(metric.period):,} events"
