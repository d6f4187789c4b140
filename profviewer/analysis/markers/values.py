"""A payload's values as text, in the formats that schemas name."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from profviewer.system.json_text import json_bytes
from profviewer.text import format_bytes, format_duration


def format_number(value: float) -> str:
    """Keep three significant digits, and every digit before the point."""
    if abs(value) >= 100 or float(value).is_integer():
        return f"{value:,.0f}"
    return f"{value:.3g}" if abs(value) >= 0.001 else f"{value:.9f}".rstrip("0").rstrip(".")


_NUMBERS: dict[str, Callable[[float], str]] = {
    "duration": format_duration,
    "time": format_duration,
    "seconds": lambda value: f"{value / 1000:,.3f} s",
    "milliseconds": lambda value: f"{format_number(value)} ms",
    "microseconds": lambda value: f"{format_number(value)} µs",
    "nanoseconds": lambda value: f"{format_number(value)} ns",
    "bytes": format_bytes,
    "percentage": lambda value: f"{100 * value:,.1f}%",
    "integer": lambda value: f"{round(value):,}",
    "decimal": format_number,
    "hexadecimal": lambda value: f"{int(value):#x}",
}


def format_value(value: Any, format: Any = None) -> str:
    """A value that does not fit its format is shown as it is."""
    if value is None:
        return ""
    if type(value) is str:
        return value
    if type(value) in (int, float) and type(format) is str and format in _NUMBERS:
        return _NUMBERS[format](value)
    if type(value) is list and format == "list":
        return ", ".join(map(format_value, value))
    if type(value) is list and type(format) is dict and format.get("type") == "table":
        return _format_table(value, format.get("columns"))
    return json_bytes(value).decode()


def _format_table(rows: list[Any], columns: Any) -> str:
    """Return a line for each row, under a line of labels if there are any."""
    specs = [c if type(c) is dict else {} for c in columns] if type(columns) is list else []
    labels = [str(spec.get("label") or "") for spec in specs]
    lines = [" | ".join(labels)] if any(labels) else []
    for row in rows:
        cells = row if type(row) is list else [row]
        formats = [spec.get("type") for spec in specs] + [None] * len(cells)
        lines.append(" | ".join(map(format_value, cells, formats)))
    return "\n".join(lines)
