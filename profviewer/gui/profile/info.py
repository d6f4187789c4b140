"""The profile information panel: what was recorded, where, and what the reader repaired."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from datetime import datetime
from typing import Any

from PySide6.QtWidgets import QTextBrowser, QWidget

from profviewer.analysis.axis import axis_unit
from profviewer.analysis.charts.ticks import length_text
from profviewer.gui.page.warnings import warnings_of
from profviewer.gui.widgets.amounts import period_text
from profviewer.gui.widgets.controls import show_panel
from profviewer.gui.widgets.labels import sections_html
from profviewer.gui.widgets.theme import theme
from profviewer.text import format_bytes, printable
from profviewer.workspace.session import Session

Facts = dict[str, object]

_MACHINE = {
    "oscpu": "System",
    "platform": "Platform",
    "abi": "ABI",
    "device": "Device",
    "CPUName": "Processor",
    "physicalCPUs": "Physical cores",
    "logicalCPUs": "Logical cores",
}
_PROGRAM = {
    "misc": "Version",
    "appBuildID": "Build",
    "updateChannel": "Channel",
    "sourceURL": "Source",
    "arguments": "Arguments",
    "importedFrom": "Imported from",
}
_MOST_ROWS, _LONGEST_VALUE = 100, 2000


def facts(session: Session) -> dict[str, Facts]:
    """Return sections of labelled values. Whatever the file does not say is left out."""
    profile, meta = session.profile, session.profile.meta
    extra, (start, end) = meta.extra, session.engine.full_range
    version = "" if profile.version is None else f", version {profile.version}"
    memory = extra.get("mainMemory")
    metrics = [table.metric for thread in profile.threads for table in thread.sampled]
    sections: dict[str, Facts] = {
        "Warnings": {str(at): text for at, text in enumerate(warnings_of(session), 1)},
        "File": {"Path": session.path, "Format": profile.format + version},
        "Recording": {
            "Program": meta.product,
            **{label: extra.get(key) for key, label in _PROGRAM.items()},
            "Started": _date(meta.start_time + start) if meta.start_time else None,
            "Length": axis_unit(profile) and length_text(profile, end - start),
            "Interval": metrics and period_text(profile, metrics[0]),
            "Metrics": list(dict.fromkeys(metric.label for metric in metrics)),
            "Features": _field(extra.get("configuration"), "features"),
            "Extensions": _field(extra.get("extensions"), "name"),
        },
        "Contents": {
            "Processes": len({thread.pid for thread in profile.threads}),
            "Threads": len(profile.threads),
            "Samples": sum(len(thread.samples) for thread in profile.threads),
            "Marker records": sum(len(thread.markers) for thread in profile.threads),
            "Counters": len(profile.counters),
            "Functions": len(profile.funcs),
            "Libraries": len(profile.libs),
        },
        "Machine": {
            **{label: extra.get(key) for key, label in _MACHINE.items()},
            "Memory": isinstance(memory, int | float) and format_bytes(memory),
        },
    }
    for title, more in _producer_sections(extra.get("extra")):
        sections.setdefault(title, {}).update(more)
    known = {title: {k: v for k, v in rows.items() if v} for title, rows in sections.items()}
    return {title: rows for title, rows in known.items() if rows}


def show_info(parent: QWidget, session: Session) -> None:
    sections = {
        _cell(title): [(_cell(k), _cell(v)) for k, v in list(section.items())[:_MOST_ROWS]]
        for title, section in list(facts(session).items())[:_MOST_ROWS]
    }
    page = QTextBrowser()
    page.setAccessibleName("Profile information")
    page.setHtml(sections_html(sections, theme().dim, 4))
    show_panel(parent, f"About {printable(session.name)}", page, (620, 560))


def _cell(value: object) -> str:
    if isinstance(value, list):
        value = ", ".join(map(str, value[:_MOST_ROWS]))
    text = f"{value:,}" if type(value) is int else str(value)
    return printable(text[:_LONGEST_VALUE])


def _field(value: object, key: str) -> Any:
    return value.get(key) if isinstance(value, Mapping) else None


def _producer_sections(sections: object) -> Iterator[tuple[str, Facts]]:
    for section in sections if isinstance(sections, list) else ():
        if isinstance(entries := _field(section, "entries"), list):
            rows = {str(_field(entry, "label")): _field(entry, "value") for entry in entries}
            yield str(_field(section, "label")), rows


def _date(milliseconds: float) -> str | None:
    try:
        return datetime.fromtimestamp(milliseconds / 1000).astimezone().strftime("%F %T %Z")
    except (OverflowError, OSError, ValueError):
        return None
