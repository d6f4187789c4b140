"""One marker, with its labels and tooltip. Made only for those that someone looks at."""

from __future__ import annotations

import math
import re

from profviewer.analysis.cache import lazy
from profviewer.analysis.markers.kinds import JANK, NETWORK
from profviewer.analysis.markers.network import request_phases
from profviewer.analysis.markers.store import MarkerStore
from profviewer.analysis.markers.table import MarkerList
from profviewer.analysis.markers.values import format_value
from profviewer.analysis.query import TimeRange
from profviewer.model.payloads import Payload
from profviewer.model.profile import Profile
from profviewer.text import format_duration, short_name

_PLACEHOLDER = re.compile(r"\{([^{}]*)\}")
_CHOICE = re.compile(r"marker\.data\.([^\s?]+)\s*\?\s*'([^']*)'\s*:\s*'([^']*)'")
_SEPARATOR = re.compile(r" [-—] ?$")  # left over when the last field is missing
_MOST_LINES = 12


class Marker:
    """One row of a MarkerList, with its fields and labels as text."""

    def __init__(self, store: MarkerStore, markers: MarkerList, index: int, zero: float) -> None:
        """`zero` is the start of the profile, from which displayed times count."""
        self.store, self.markers, self.index, self.zero = store, markers, index, zero
        self.name = store.texts[markers.name.item(index)]
        self.start: float = markers.start.item(index)
        end = markers.end.item(index)
        self.end: float | None = None if math.isnan(end) else end
        self.category = store.profile.categories[markers.category.item(index)]
        self.thread: int = markers.thread.item(index)
        self.stack: int = markers.stack.item(index)
        self.incomplete: bool = markers.incomplete.item(index)
        kind = markers.type.item(index)
        self.type = store.texts[kind] if kind >= 0 else None
        self.schema = store.schema(kind)

    @lazy
    def payload(self) -> Payload:
        return self.store.payload(self.markers, self.index)

    @property
    def span(self) -> TimeRange | None:
        """The times that it covers, if it lasts at all."""
        return (self.start, self.end) if self.end is not None and self.end > self.start else None

    @property
    def duration_text(self) -> str:
        if self.end is None:
            return ""
        return ("≥ " if self.incomplete else "") + format_duration(self.end - self.start)

    @property
    def milliseconds_text(self) -> str:
        """The duration for a column whose header names the unit."""
        if self.end is None:
            return "—"
        length = self.end - self.start
        return "≥ " * self.incomplete + ("<0.001" if 0 < length < 0.0005 else f"{length:,.3f}")

    @property
    def color(self) -> str:
        if self.type == JANK:
            return "red"
        key = self.schema.color_field
        return str((key and self.payload.get(key)) or self.category.color)

    def label(self, place: str) -> str:
        """Return the label for "chart", "table" or "tooltip"."""
        if template := self.schema.labels.get(place):
            label = _PLACEHOLDER.sub(lambda match: self._substitute(match[1].strip()), template)
            if place == "table":  # the name has a column of its own
                label = _SEPARATOR.sub("", label.removeprefix(self.name + " - "))
            return label.strip() or (self.name if place == "tooltip" else "")
        if place == "table":
            return ", ".join(f"{label}: {text}" for label, text in self.fields())
        return self.name if place == "tooltip" else ""

    def fields(self) -> list[tuple[str, str]]:
        shown = (field for field in self.schema.fields_of(self.payload) if not field.hidden)
        texts = ((f.label, format_value(self.payload.get(f.key), f.format)) for f in shown)
        return [(label, text) for label, text in texts if text]

    def details(self, most: int = _MOST_LINES) -> list[str]:
        """Return a title, then lines of plain text. `most` limits tables and the stack."""
        title = self.label("tooltip")
        when = f"at {format_time(self.start - self.zero)}"
        lines = [
            title,
            "" if self.name in title or self.type == NETWORK else self.name,
            f"{self.duration_text} {when} · {self.category.name}".strip(),
            "Its start or end was not recorded." if self.incomplete else "",
            self.schema.description,
        ]
        for label, text in self.fields():
            first, *rest = text.split("\n")
            lines += [f"{label}: {first}", *(f"    {line}" for line in rest[:most])]
            lines += ["    …"] * (len(rest) > most)
        if self.type == NETWORK and self.end is not None:
            phases = request_phases(self.payload, self.start, self.end)
            lines += [f"{p.name}: {format_duration(p.end - p.start)}" for p in phases if p.name]
        if self.stack >= 0:
            lines += ["Stack:", *stack_lines(self.store.profile, self.stack, most)]
        return [line for at, line in enumerate(lines) if line or not at]

    def _substitute(self, expression: str) -> str:
        if choice := _CHOICE.fullmatch(expression):
            return choice[2] if self.payload.get(choice[1]) else choice[3]
        if expression.startswith("marker.data."):
            key = expression.removeprefix("marker.data.")
            return format_value(self.payload.get(key), self.schema.field(key).format)
        return {
            "marker.name": self.name,
            "marker.category": self.category.name,
            "marker.start": format_time(self.start - self.zero),
            "marker.end": "" if self.end is None else format_time(self.end - self.zero),
            "marker.duration": self.duration_text,
        }.get(expression, "")


def format_time(milliseconds: float) -> str:
    """Format a moment, counted from the profile's start."""
    return f"{milliseconds / 1000:,.3f} s".replace("-", "−")


def stack_lines(profile: Profile, stack: int, most: int) -> list[str]:
    """Return the innermost functions of a stack, indented."""
    lines: list[str] = []
    while stack >= 0 and len(lines) < most:
        func = profile.frames.func.item(profile.stacks.frame.item(stack))
        name, resource = short_name(profile.func_name(func), 70), profile.func_resource(func)
        lines.append(f"    {name}  ({resource})" if resource else f"    {name}")
        stack = profile.stacks.parent.item(stack)
    return lines + ["    …"] * (stack >= 0)
