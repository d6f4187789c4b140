"""Where a program is recorded: the system, and the variables that the user gave us for it."""

from __future__ import annotations

import contextlib
import os
import sys
from pathlib import Path

from profviewer.errors import ProfileError

# profviewer and Python set these for themselves.
_OURS = ("OPENBLAS_NUM_THREADS", "LC_CTYPE", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH")


def check_can_record() -> None:
    if sys.platform == "win32":
        raise ProfileError(
            "recording needs Linux or macOS. On Windows, record with `samply record`, "
            "then open or compare its files here"
        )


def user_environment() -> dict[str, str]:
    variables = dict(os.environ)
    with contextlib.suppress(OSError):  # only Linux remembers what a process started with
        entries = os.fsdecode(Path("/proc/self/environ").read_bytes()).split("\0")
        first = dict(entry.partition("=")[::2] for entry in entries)
        for name in _OURS:
            variables.pop(name, None)
        variables |= {name: first[name] for name in _OURS if name in first}
    if getattr(sys, "frozen", False):
        # A bundle puts its own libraries first, and they may not suit other programs.
        variables = {k: v for k, v in variables.items() if not k.startswith("_PYI_")}
        variables.pop("LD_LIBRARY_PATH", None)
        if (original := variables.pop("LD_LIBRARY_PATH_ORIG", None)) is not None:
            variables["LD_LIBRARY_PATH"] = original
    return variables
