"""The build ids that were worked out for a recording that has none, kept for after a rebuild."""

from __future__ import annotations

import contextlib
import json

from profviewer.errors import ProfileError
from profviewer.model.code_files import MappedFile
from profviewer.system.cache import UNUSABLE, DiskCache
from profviewer.system.paths import cache_dir
from profviewer.system.shapes import check

_MAX_BYTES = 64 << 20


class KnownIds:
    """One recording's files, each with its debug id and code id."""

    def __init__(self, recording: str) -> None:
        self._cache, self._name = DiskCache(cache_dir("recorded-ids-1"), _MAX_BYTES), recording
        self._ids: dict[str, tuple[str, str]] = {}
        self._is_changed = False
        with contextlib.suppress(*UNUSABLE), self._cache.read(recording) as file:
            rows = check(json.load(file), [[str]], "the kept build ids")
            self._ids = {key: (debug_id, code_id) for key, debug_id, code_id in rows}

    def get(self, file: MappedFile) -> tuple[str, str] | None:
        return self._ids.get(_key(file))

    def add(self, file: MappedFile, ids: tuple[str, str]) -> None:
        self._ids[_key(file)], self._is_changed = ids, True

    def save(self) -> None:
        if self._is_changed:
            rows = [(key, *ids) for key, ids in self._ids.items()]
            # Without the entry, the recording opens as it would have on a first reading.
            with contextlib.suppress(ProfileError):
                self._cache.write(self._name, [json.dumps(rows).encode()])
                self._cache.trim()


def _key(file: MappedFile) -> str:
    return f"{file.inode} {file.generation} {file.path}"
