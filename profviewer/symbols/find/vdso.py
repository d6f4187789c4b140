"""The small library that Linux maps into every process, and that has no file."""

from __future__ import annotations

import re
from pathlib import Path

from profviewer.model.profile import Lib


def is_vdso(lib: Lib) -> bool:
    return lib.name in ("[vdso]", "linux-vdso.so.1")


def own_vdso() -> bytes | None:
    """Return this process's copy. It is the recorded build if the kernel is the same."""
    import ctypes

    try:
        maps = Path("/proc/self/maps").read_bytes()
    except OSError:
        return None
    match = re.search(rb"(?m)^(\w+)-(\w+) r.*\[vdso\]$", maps)
    if match is None:
        return None
    start, end = int(match[1], 16), int(match[2], 16)
    return ctypes.string_at(start, end - start)
