"""Telling a saved comparison from a profile. Imports nothing heavy."""

from __future__ import annotations

from pathlib import Path

from profviewer.formats.unpack import COMPARISON_INDEX
from profviewer.system.storage import open_regular

SUFFIX = ".pvcmp"
VERSION = 1

_NAME_AT = 30  # in a zip archive, of its first member


def is_saved_comparison(path: Path) -> bool:
    """Go by the name, so that a damaged one is reported as such, or else by the content."""
    if path.suffix.lower() == SUFFIX:
        return True
    try:
        with open_regular(path, 1 << 62) as file:
            head = file.read(_NAME_AT + len(COMPARISON_INDEX))
    except OSError:
        return False
    return head.startswith(b"PK") and head[_NAME_AT:] == COMPARISON_INDEX.encode()
