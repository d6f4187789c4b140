"""Temporary files and folders. They go on exit, and what a killed process left is swept."""

from __future__ import annotations

import contextlib
import os
import re
import time
from pathlib import Path
from typing import TYPE_CHECKING

from profviewer.system.leaving import finalizer
from profviewer.system.patterns import lazy_pattern

if TYPE_CHECKING:
    from tempfile import TemporaryDirectory

_MARK, _SUFFIX = ".profviewer-", ".tmp"
_OUR_NAME = lazy_pattern(rf".*{re.escape(_MARK)}\w{{8}}{re.escape(_SUFFIX)}", re.DOTALL)
_STALE_FILE_SECONDS = 3600
_STALE_FOLDER_SECONDS = 24 * 3600  # a folder serves a whole experiment, or an open window


class TemporaryPath:
    """A free name in a folder. A file that is still there is removed with this object."""

    def __init__(self, folder: Path, name: str) -> None:
        self.path = folder / f".{name[:50]}{_MARK}{os.urandom(4).hex()}{_SUFFIX}"
        self.remove = finalizer(self, discard, self.path)


def temporary_folder(name: str, parent: Path | None = None) -> TemporaryDirectory[str]:
    import shutil
    import tempfile

    sweep(parent or Path(tempfile.gettempdir()))
    folder = tempfile.TemporaryDirectory(_SUFFIX, name + _MARK, parent, ignore_cleanup_errors=True)
    finalizer(folder, shutil.rmtree, folder.name, True)
    return folder


def sweep(folder: Path) -> None:
    """Remove our temporary files and folders that nothing has written to for long."""
    with contextlib.suppress(OSError):  # it cannot be listed
        for name in filter(_OUR_NAME.fullmatch, os.listdir(folder)):
            with contextlib.suppress(OSError):  # it is another user's, or has just gone
                _remove_if_stale(folder / name)


def is_temporary(path: Path) -> bool:
    return _OUR_NAME.fullmatch(path.name) is not None


def discard(path: Path) -> None:
    with contextlib.suppress(OSError):  # it is gone already, or its folder is read-only
        path.unlink()


def _remove_if_stale(path: Path) -> None:
    import shutil

    parts = [path, *path.iterdir()] if path.is_dir() else [path]
    idle = time.time() - max(part.lstat().st_mtime for part in parts)
    if path.is_dir() and idle > _STALE_FOLDER_SECONDS:
        shutil.rmtree(path)
    elif path.is_file() and idle > _STALE_FILE_SECONDS:
        path.unlink()
