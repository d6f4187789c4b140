"""The variables that the user gave us, which are those that the program should get."""

from __future__ import annotations

import contextlib
import os
import sys
from pathlib import Path

# profviewer and Python set these for themselves.
_OURS = ("OPENBLAS_NUM_THREADS", "LC_CTYPE", "QT_PLUGIN_PATH", "QML2_IMPORT_PATH")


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
