"""Choosing profiles, and remembering the recent ones."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtCore import QMimeData
from PySide6.QtWidgets import QWidget

from profviewer.diff.saved.kind import is_saved_comparison
from profviewer.gui.settings.store import settings
from profviewer.gui.start.launch import STDIN, Launch
from profviewer.gui.start.request import stamp_of
from profviewer.system.paths import resource_path

_MOST_RECENT = 12
_KINDS = (
    "Profiles (*.gz *.json *.jslb *.zst *.zip *.cpuprofile *.txt *.folded *.collapsed *.pb *.pprof"
    " *.trace *.data *.pvcmp *.jfr *.prof *.pstats callgrind.out* cachegrind.out*);;All files (*)"
)


def recent_files() -> list[Path]:
    return [Path(text) for text in settings().list_of("files.recent", str)[:_MOST_RECENT]]


def note_recent(path: Path) -> None:
    if path != STDIN and not path.is_relative_to(resource_path()):
        settings().put_first("files.recent", str(path), _MOST_RECENT)


def clear_recent() -> None:
    settings().set("files.recent", [])


def ask_for_files(parent: QWidget, title: str) -> tuple[Path, ...]:
    from PySide6.QtWidgets import QFileDialog

    folder = next((str(path.parent) for path in recent_files()), "")
    return tuple(map(Path, QFileDialog.getOpenFileNames(parent, title, folder, _KINDS)[0]))


def dropped_files(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def launch_for_drop(paths: Sequence[Path]) -> Launch:
    """Two profiles are compared, the older as the base. Any other files get a tab each."""
    if len(paths) != 2 or any(map(is_saved_comparison, paths)):
        return Launch(tuple(paths))
    base, new = sorted(paths, key=lambda path: (stamp_of(path) or (0, 0))[1])
    return Launch(base=(base,), new=(new,))
