"""The process that parses a big file, and writes a snapshot of it to standard output."""

from __future__ import annotations

import gc
import time
from pathlib import Path
from typing import Any

from profviewer.errors import ProfileError
from profviewer.formats.options import ChoiceNeeded, ReadOptions
from profviewer.system.child import Send, serve_requests
from profviewer.system.progress import Progress
from profviewer.workspace.reading import read_file

FLAG = "--load-worker"

_REPORT_SECONDS = 0.1


def serve() -> int:
    gc.disable()  # parsing makes millions of objects and no cycles
    return serve_requests(_load)


def _load(send: Send, path: str, options: dict[str, Any], use_cache: bool) -> None:
    next_report = 0.0

    def report(phase: str, fraction: float | None) -> None:
        nonlocal next_report
        if fraction is None or time.monotonic() >= next_report:
            next_report = time.monotonic() + _REPORT_SECONDS
            send("progress", phase, fraction)

    try:
        profile, is_final = read_file(
            Path(path), ReadOptions(**options), use_cache, Progress(report)
        )
    except ChoiceNeeded as error:
        return send("choice", str(error), error.option, error.choices)
    except ProfileError as error:
        return send("error", str(error))
    from profviewer.formats.snapshot import write_snapshot

    try:
        with open(1, "wb", closefd=False) as output:
            write_snapshot(profile, output)
    except (OSError, MemoryError, ProfileError):
        return send("unwritten")
    return send("done", is_final)
