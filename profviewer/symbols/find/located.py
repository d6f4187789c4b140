"""The files that the user pointed at with "Locate…", remembered between sessions."""

from __future__ import annotations

import json
from pathlib import Path

from profviewer.model.profile import Lib
from profviewer.system.paths import config_dir
from profviewer.system.storage import atomic_write, read_regular

VERSION = 1
_MAX_FILES, _MAX_FOLDERS = 200, 10


class Located:
    def __init__(self) -> None:
        self._path = config_dir("located-symbols.json")
        self._files = self._read()

    def _read(self) -> dict[str, str]:
        try:
            files = json.loads(read_regular(self._path, 1 << 20))["files"]
            return {key: path for key, path in files.items() if isinstance(path, str)}
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return {}  # only hints are lost, and the next "Locate…" writes the file afresh

    def file(self, lib: Lib) -> Path | None:
        path = self._files.get(lib.key)
        return None if path is None else Path(path)

    @property
    def folders(self) -> list[Path]:
        """Latest first. A lib's siblings and later builds are likely to be where it was."""
        folders = dict.fromkeys(Path(path).parent for path in reversed(self._files.values()))
        return list(folders)[:_MAX_FOLDERS]

    def remember(self, lib: Lib, path: Path) -> None:
        files = {
            key: known for key, known in (self._read() | self._files).items() if key != lib.key
        }
        self._files = dict([*files.items(), (lib.key, str(path))][-_MAX_FILES:])
        with atomic_write(self._path, private=True) as out:
            out.write(json.dumps({"version": VERSION, "files": self._files}).encode())
