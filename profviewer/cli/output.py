"""Tables and JSON on stdout; warnings and progress on stderr. A profile's text stays text."""

from __future__ import annotations

import contextlib
import re
import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from profviewer.system.progress import SILENT, Progress
from profviewer.text import aligned_lines, printable

_QUIET_SECONDS = 0.3
# JSON allows these raw, but a terminal would obey them.
_C1_CONTROLS = re.compile("[\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def json_text(value: Any) -> str:
    import orjson

    text = orjson.dumps(value, option=orjson.OPT_SERIALIZE_NUMPY).decode()
    return _C1_CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", text)


def write_json(text: str) -> None:
    """Write JSON text as UTF-8, whatever the terminal's encoding."""
    sys.stdout.flush()
    sys.stdout.buffer.write(text.encode())


def print_json(value: Any) -> None:
    write_json(json_text(value) + "\n")


def print_line(text: str = "") -> None:
    print(printable(text))


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], align: str) -> None:
    """Print aligned columns. `align` has a `<` or `>` for each."""
    print("\n".join(aligned_lines((header, *rows), align)))


def note_omitted(count: int) -> None:
    if count > 0:
        print(f"… {count:,} more (--limit 0 prints all)")


def note_no_samples() -> None:
    print("No samples count. `profviewer info` lists the threads; filters may leave none.")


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
