"""The files that the user pointed at with "Locate…", remembered between sessions."""

from __future__ import annotations

from pathlib import Path

from profviewer.model.profile import Lib
from profviewer.system.paths import config_dir
from profviewer.system.stored import StoredJson

_MAX_FILES, _MAX_FOLDERS = 200, 10


class Located:
    """For each lib, the file that the user chose for it."""

    def __init__(self) -> None:
        self._stored = StoredJson(config_dir("located-symbols.json"), {"files": dict})
        self._files = self._read()

    def _read(self) -> dict[str, str]:
        # A damaged file loses only hints, and the next "Locate…" writes it afresh.
        files = (self._stored.read() or {}).get("files", {})
        return {key: path for key, path in files.items() if isinstance(path, str)}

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
        self._stored.write({"files": self._files})
