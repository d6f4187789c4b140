"""The kinds of file that a double-click should bring to us, and the command that it runs."""

from __future__ import annotations

import sys
from pathlib import Path

from profviewer.frozen import frozen

APP_ID = "org.profviewer.profviewer"


@frozen()
class FileType:
    """A kind of profile file that the desktop associates with profviewer."""

    suffix: str
    description: str
    mime: str
    parent_mime: str
    magic: str = ""  # the text that such a file starts with, whatever its name
    other_names: tuple[str, ...] = ()  # as patterns

    @property
    def last_suffix(self) -> str:
        """The part after the last dot, which is all that macOS and Windows match on."""
        return self.suffix.rpartition(".")[2]


def _saved_again(suffix: str) -> tuple[str, ...]:
    """A browser numbers a second download before its last suffix: `profile.json (1).gz`.

    Each is spelt out, since a pattern with more than a leading `*` loses to `*.gz`.
    """
    return tuple(f"*.{suffix}{space}({n}).gz" for space in (" ", "") for n in range(1, 100))


# Magic bytes cannot see inside gzip, so every .json.gz is claimed, and no other .gz.
FILE_TYPES = (
    FileType(
        "json.gz",
        "CPU profile",
        "application/x-profile-json+gzip",
        "application/gzip",
        other_names=_saved_again("json"),
    ),
    FileType("jslb", "CPU profile (JsonSlabs)", "application/x-jslb", "application/octet-stream"),
    FileType(
        "jslb.gz",
        "CPU profile (JsonSlabs)",
        "application/x-jslb+gzip",
        "application/gzip",
        other_names=_saved_again("jslb"),
    ),
    FileType("cpuprofile", "V8 CPU profile", "application/x-cpuprofile+json", "application/json"),
    FileType(
        "pvcmp", "Comparison of profiles", "application/x-profviewer-comparison", "application/zip"
    ),
    FileType("jfr", "Java Flight Recorder file", "application/x-jfr", "application/octet-stream"),
    FileType("pstats", "cProfile statistics", "application/x-pstats", "application/octet-stream"),
    FileType(
        "callgrind",
        "Callgrind profile",
        "application/x-callgrind",
        "text/plain",
        magic="# callgrind format",
    ),
    FileType(
        "perf.data",
        "Linux perf recording",
        "application/x-perf-data",
        "application/octet-stream",
        magic="PERFILE2",
        other_names=("perf.data", "perf.data.old"),
    ),
)
SUFFIX_TYPES = tuple(kind for kind in FILE_TYPES if not kind.magic)
"""Those for macOS and Windows, which would take `perf.data` for any other `.data`."""


def launch_command() -> list[str]:
    """Return the command that starts this installation, whatever the PATH and working folder."""
    if getattr(sys, "frozen", False):
        windowed = Path(sys.executable).with_name("profviewerw.exe")
        return [str(windowed) if windowed.exists() else sys.executable]
    windowed = Path(sys.executable).with_name("pythonw.exe")
    # Without -P, Python would import modules from the folder of the double-clicked file.
    return [str(windowed) if windowed.exists() else sys.executable, "-P", "-m", "profviewer"]
