"""The process that parses a big file, and writes a snapshot of it to standard output.

It can also read many files into the cache, ahead of a parent that will ask for them all.
"""

from __future__ import annotations

import contextlib
import gc
import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from profviewer.errors import ProfileError
from profviewer.formats.options import ChoiceNeeded, ReadOptions
from profviewer.symbols.shared import SharedWork
from profviewer.system.child import Send, serve_requests
from profviewer.system.heap import use_huge_pages
from profviewer.system.leaving import leave, leave_on_signals
from profviewer.system.progress import SILENT, Progress
from profviewer.workspace.reading import read_file

FLAG = "--load-worker"

_REPORT_SECONDS = 0.1
_NICENESS = 10


def serve() -> int:
    gc.disable()  # parsing makes millions of objects and no cycles
    return serve_requests(lambda send, kind, *request: _REQUESTS[kind](send, *request))


def _fill_cache(send: Send, paths: list[str], options: dict[str, Any]) -> None:
    """Stop at a file that the parent has read, or that it must read for itself."""
    from profviewer.workspace.snapshot_cache import CachedSnapshot

    leave_on_signals()
    if hasattr(os, "nice"):
        # An index is needed sooner. Nothing waits for us: the parent reads what we have not.
        os.nice(_NICENESS)
    use_huge_pages()
    read, shared = ReadOptions(**options), SharedWork()
    with contextlib.suppress(ProfileError):  # the parent meets the fault too, and reports it
        for path in map(Path, paths):
            if (entry := CachedSnapshot(path, read)).exists():
                break
            profile, is_final = read_file(path, read, True, SILENT, shared)
            if is_final:
                entry.store(profile)
            if not entry.exists():
                break
    leave(0)


def _load(send: Send, path: str, options: dict[str, Any], use_cache: bool) -> None:
    use_huge_pages()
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


_REQUESTS: dict[str, Callable[..., None]] = {"load": _load, "fill cache": _fill_cache}
