"""The build that a source file should belong to, and whether a file still does."""

from __future__ import annotations

import hashlib
from collections.abc import Callable
from enum import Enum
from pathlib import Path

from profviewer.frozen import frozen
from profviewer.system.paths import resource_path
from profviewer.system.storage import open_regular, status_of

_COPY_SECONDS = 5
"""The files of a copied folder get their dates in any order, within about this time."""


class Doubt(Enum):
    """Why a source file may not be the text that was compiled."""

    CHANGED = "has changed"
    MAY_HAVE_CHANGED = "may have changed"


@frozen()
class Build:
    """What is known of the code whose line numbers the profile holds."""

    id: str | None = None  # a build id; without one, text is kept for the profile's file
    recorded_path: str = ""  # of the binary or jitdump
    binary: Path | None = None  # a file with that id
    rebuilt: bool = False  # another build has taken its place
    recorded_at: float | None = None  # Unix seconds
    checksum: Callable[[], tuple[str, str] | None] = lambda: None
    """Gives the source file's algorithm and hex digest. It reads debug information, so ask late."""


def is_another_build(file: Path, binary: Path | None) -> bool:
    """Tell whether a file exists and is not the recorded `binary`, if that was found at all."""
    head = _head(file)
    return head is not None and (binary is None or head != _head(binary))


def _head(path: Path) -> bytes | None:
    """Every format keeps its build id in its first page."""
    try:
        with open_regular(path, 2**63) as file:
            return file.read(4096)
    except OSError:
        return None


def checksum_matches(data: bytes, checksum: tuple[str, str]) -> bool:
    algorithm, digest = checksum
    # A checkout on another system has the same lines with other endings.
    unix = data.replace(b"\r\n", b"\n")
    return any(
        hashlib.new(algorithm, spelling, usedforsecurity=False).hexdigest() == digest.lower()
        for spelling in (data, unix, unix.replace(b"\n", b"\r\n"))
    )


def doubt_by_date(source: Path, build: Build, profile_path: Path | None, moved: bool) -> str | None:
    """Say why the dates suggest an edit since the build.

    `moved` means that the file is away from its recorded path, as the build's binary may be.
    """
    status = status_of(source)
    if status is None or source.resolve().is_relative_to(resource_path("demos")):
        return None
    saved = _modified(profile_path)
    recorded = min((time for time in (build.recorded_at, saved) if time), default=None)
    built = _modified(build.binary)
    if build.rebuilt and (built is None or not moved):
        # Copying can preserve an old date of modification, but not the inode's.
        touched = max(status.st_mtime, status.st_ctime)
        is_newer = recorded is None or touched > recorded
        return "the program was rebuilt after the recording" if is_newer else None
    # A binary older than the recording is no fresh copy, so its date is that of the build.
    if built is not None and built <= (build.recorded_at or 0) and not moved:
        return "it is newer than the binary" if status.st_mtime > built else None
    # In its recorded place, with no binary to vouch for it, a file is held against the recording.
    if not moved and built is None and build.recorded_at and status.st_mtime > build.recorded_at:
        return "it is newer than the recording"
    # Without an id, a binary newer than the profile's file may have been built from the edit.
    dates = (saved,) if saved and not moved and build.id is None else (built, saved)
    latest = max((time for time in dates if time), default=recorded)
    if latest is not None and status.st_mtime > latest + _COPY_SECONDS:
        return "it is newer than the recording"
    return None


def _modified(path: Path | None) -> float | None:
    status = status_of(path) if path else None
    return status.st_mtime if status else None
