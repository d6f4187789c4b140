"""The process that parses a big file: a snapshot goes to stdout, and JSON lines to stderr."""

from __future__ import annotations

import gc
import json
import os
import sys
import time
from pathlib import Path
from typing import Any

from profviewer.errors import ProfileError
from profviewer.formats.options import ChoiceNeeded, ReadOptions
from profviewer.system.progress import Progress

FLAG = "--load-worker"
"""The argument that makes a frozen executable run `serve`."""

_REPORT_SECONDS = 0.1


def command() -> list[str]:
    if getattr(sys, "frozen", False):
        return [sys.executable, FLAG]
    # A double-click starts us in the profile's folder, from which nothing must be imported.
    return [sys.executable, "-P", "-m", "profviewer.workspace.load_worker"]


def serve() -> int:
    """Answer the one request on stdin."""
    gc.disable()  # parsing makes millions of objects and no cycles
    from profviewer.formats.read import read_profile

    # Descriptors, since a program without a console has no sys.stdin, sys.stdout or sys.stderr.
    with open(0, "rb") as requests:
        path, options = json.loads(requests.read())
    next_report = 0.0

    def report(phase: str, fraction: float | None) -> None:
        nonlocal next_report
        if fraction is None or time.monotonic() >= next_report:
            next_report = time.monotonic() + _REPORT_SECONDS
            _send("progress", phase, fraction)

    try:
        profile = read_profile(Path(path), ReadOptions(**options), Progress(report))
    except ChoiceNeeded as error:
        _send("choice", str(error), error.option, error.choices)
    except ProfileError as error:
        _send("error", str(error))
    else:
        from profviewer.formats.snapshot import write_snapshot

        with open(1, "wb", closefd=False) as output:
            write_snapshot(profile, output)
        _send("done")
    # Taking the profile apart object by object would only hold on to its memory for longer.
    os._exit(0)


def _send(*message: Any) -> None:
    try:
        os.write(2, b"\n%b\n" % json.dumps(message).encode())
    except OSError:
        os._exit(1)  # nobody is waiting for the profile any more


if __name__ == "__main__":
    serve()
