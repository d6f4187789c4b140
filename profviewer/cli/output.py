"""Answers on stdout; warnings and progress on stderr. A profile's text stays text."""

from __future__ import annotations

import contextlib
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

from profviewer.report.page import TextPage, json_text
from profviewer.system.progress import SILENT, Progress
from profviewer.text import printable

_QUIET_SECONDS = 0.3


def write_json(text: str) -> None:
    """Write JSON text as UTF-8, whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())


def print_json(value: Any) -> None:
    write_json(json_text(value) + "\n")


def print_line(text: str = "") -> None:
    print(printable(text))


def print_page(write: Callable[..., None], *arguments: Any, **options: Any) -> None:
    """Print what a function of `report` writes on a page of text."""
    page = TextPage()
    write(page, *arguments, **options)
    print(page.text(), end="")


def note(message: str) -> None:
    print(f"profviewer: note: {printable(message)}", file=sys.stderr)


def warn(message: str) -> None:
    print(f"profviewer: warning: {printable(message)}", file=sys.stderr)


def report_error(message: str) -> None:
    print(f"profviewer: {printable(message)}", file=sys.stderr)


@contextlib.contextmanager
def terminal_progress() -> Iterator[Progress]:
    """Show slow work on one line of a terminal, and wipe it afterwards."""
    if not sys.stderr.isatty():
        yield SILENT
        return
    next_time, shown = time.monotonic() + _QUIET_SECONDS, False

    def report(phase: str, fraction: float | None) -> None:
        nonlocal next_time, shown
        if time.monotonic() >= next_time:
            next_time, shown = time.monotonic() + 0.1, True
            share = "…" if fraction is None else f" {fraction:.0%}"
            print(f"\r\x1b[K{printable(phase)[:70]}{share}", end="", file=sys.stderr, flush=True)

    try:
        yield Progress(report)
    finally:
        if shown:
            print("\r\x1b[K", end="", file=sys.stderr, flush=True)
