"""What is kept of each build, so that its profiles outlive it. One folder per build id.

A file of moderate size is copied whole: that is quicker than picking out what a profile needs,
and serves every other run of the build. Of a larger one, an extract is kept.
"""

from __future__ import annotations

import contextlib
import os
import re
import zlib
from pathlib import Path
from typing import Any

import orjson

from profviewer.errors import ProfileError
from profviewer.model.profile import Lib
from profviewer.symbols.binary.base import PinnedFile, reading
from profviewer.symbols.identity import is_id
from profviewer.system.paths import cache_dir
from profviewer.system.storage import atomic_write, mark_used, read_regular, trim_cache

MAX_BYTES = 4 << 30
MAX_COPY_BYTES = 256 << 20
_COPY_NAME = re.compile(r"copy-(\d+)-([0-9a-f]{8})(-damaged)?")


def _root() -> Path:
    return cache_dir("symbols-1")


def trim() -> None:
    trim_cache(_root(), MAX_BYTES)
    for folder in _root().glob("*"):
        with contextlib.suppress(OSError):  # it is not empty
            folder.rmdir()


class CacheEntry:
    """For a lib that has an id."""

    def __init__(self, lib: Lib, root: Path | None = None) -> None:
        identity = lib.debug_id.upper() if is_id(lib.debug_id) else lib.code_id.lower()
        self.folder = (root or _root()) / identity
        self.extract_path = self.folder / "extract"

    def _names(self) -> list[str]:
        try:
            return sorted(os.listdir(self.folder))
        except OSError:
            return []

    def copies(self) -> list[Path]:
        """Largest first: a jitdump may have been kept while it was still growing."""
        matches = filter(None, map(_COPY_NAME.fullmatch, self._names()))
        return [self.folder / m[0] for m in sorted(matches, key=lambda m: -int(m[1]))]

    def downloads(self) -> list[Path]:
        return [self.folder / name for name in self._names() if name.startswith("download-")]

    def check(self, file: PinnedFile) -> None:
        """Refuse and delete a copy that is no longer what was written."""
        match = _COPY_NAME.fullmatch(file.path.name)
        if match and (file.size != int(match[1]) or file.crc() != int(match[2], 16)):
            discard(file.path)
            raise ProfileError(f"the cached copy {file.path} was corrupt, and has been deleted")

    def keep_copy(self, file: PinnedFile, *, is_damaged: bool = False) -> bool:
        """Copy a file unless it is there already. Returns whether anything was written.

        A damaged file is better than none, until a sound one is seen.
        """
        suffix = "-damaged" * is_damaged
        for path in self.copies():
            if path.name.startswith(f"copy-{file.size}-") and _size(path) == file.size:
                if is_damaged or not path.name.endswith("-damaged"):
                    mark_used(path)
                    return False
                discard(path)
        with reading(file.path):
            target = self.folder / f"copy-{file.size}-{file.crc():08x}{suffix}"
            with atomic_write(target, private=True) as out:
                out.writelines(file.chunks())
        return True

    def read_extract(self) -> Any:
        if not os.path.lexists(self.extract_path):
            return None
        try:
            with reading(self.extract_path):
                data = read_regular(self.extract_path, MAX_BYTES)
                if data[:4] != zlib.crc32(data[4:]).to_bytes(4):
                    raise ValueError("a cache entry with a wrong checksum, now deleted")
                mark_used(self.extract_path)
                return orjson.loads(data[4:])
        except ProfileError:
            discard(self.extract_path)
            raise

    def write_extract(self, document: Any) -> None:
        data = orjson.dumps(document)
        with atomic_write(self.extract_path, private=True) as out:
            out.writelines((zlib.crc32(data).to_bytes(4), data))


def _size(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except OSError:
        return None


def discard(path: Path) -> None:
    with contextlib.suppress(OSError):  # a read-only cache; the entry is refused each time
        path.unlink()
