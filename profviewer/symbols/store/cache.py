"""What is kept of each build, so that its profiles outlive it. One folder per build id.

A file of moderate size is copied whole: that is quicker than picking out what a profile needs,
and serves every other run of the build. Of a larger one, an extract is kept.
"""

from __future__ import annotations

import contextlib
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import orjson

from profviewer.errors import ProfileError
from profviewer.model.profile import Lib
from profviewer.symbols.binary.base import PinnedFile, reading
from profviewer.symbols.identity import is_id
from profviewer.system.cache import DiskCache, mark_used
from profviewer.system.json_text import json_bytes
from profviewer.system.paths import cache_dir
from profviewer.system.patterns import lazy_pattern
from profviewer.system.storage import is_writable_folder, names_in
from profviewer.system.temporary import discard

MAX_BYTES = 4 << 30
MAX_COPY_BYTES = 256 << 20
WAS_CORRUPT = "was corrupt, and has been deleted"
_ALWAYS_CHECKED_BYTES = 32 << 20  # a larger copy is checked only when it is needed
_COPY_NAME = lazy_pattern(r"copy-(\d+)-([0-9a-f]{8})(-damaged)?")
_DOWNLOAD_NAME = lazy_pattern(r"download-[0-9a-f]{8}-(\d+)-([0-9a-f]{8})")


def build_cache(folder: Path | None = None) -> DiskCache:
    return DiskCache(folder or cache_dir("symbols-1"), MAX_BYTES)


def _mark_damaged(copy: Path, file: PinnedFile) -> None:
    """A file may have been copied before its damage was met."""
    with reading(file.path):
        if copy.name == f"copy-{file.size}-{file.crc():08x}":
            copy.replace(f"{copy}-damaged")


class KeptBuild:
    """The copies, downloads and extract that the cache holds of one lib, which must have an id."""

    def __init__(self, lib: Lib, root: Path | None = None) -> None:
        self._cache = build_cache(root)
        self._id = lib.debug_id.upper() if is_id(lib.debug_id) else lib.code_id.lower()
        self.folder = self._cache.folder / self._id
        self.extract_path = self.folder / "extract"

    def copies(self) -> list[Path]:
        """Largest first: a jitdump may have been kept while it was still growing."""
        matches = filter(None, map(_COPY_NAME.fullmatch, names_in(self.folder)))
        return [self.folder / m[0] for m in sorted(matches, key=lambda m: -int(m[1]))]

    def downloads(self) -> list[Path]:
        return [self.folder / n for n in names_in(self.folder) if n.startswith("download-")]

    def download(self, url: str, fetch: Callable[[Path], bool]) -> Path | None:
        """Have `fetch` write a URL's file. None if it has none, or if that file is here already."""
        target = self.folder / f"download-{zlib.crc32(url.encode(errors='replace')):08x}"
        if any(path.name.startswith(target.name) for path in self.downloads()) or not fetch(target):
            return None
        with reading(target):
            file = PinnedFile.pin(target, is_cached=True)
            return target.replace(f"{target}-{file.size}-{file.crc():08x}")

    def is_writable(self) -> bool:
        return is_writable_folder(self._cache.folder)

    def check(self, file: PinnedFile) -> None:
        """Refuse and delete a copy or a download that is no longer what was written."""
        match = _COPY_NAME.fullmatch(file.path.name) or _DOWNLOAD_NAME.fullmatch(file.path.name)
        if match and (file.size != int(match[1]) or file.crc() != int(match[2], 16)):
            discard(file.path)
            raise ProfileError(f"the cached copy {file.path} {WAS_CORRUPT}")

    def keep_copy(self, file: PinnedFile, *, is_damaged: bool = False) -> bool:
        """Copy a file unless it is there already. Returns whether anything was written.

        A damaged file is better than none, until a sound one is seen.
        """
        suffix = "-damaged" * is_damaged
        for path in self.copies():
            if path.name.startswith(f"copy-{file.size}-"):
                if (is_damaged or not path.name.endswith("-damaged")) and self._is_intact(path):
                    mark_used(path)
                    if is_damaged:
                        _mark_damaged(path, file)
                    return False
                discard(path)
        with reading(file.path):
            name = f"copy-{file.size}-{file.crc():08x}{suffix}"
            self._cache.write(f"{self._id}/{name}", file.chunks())
        return True

    def _is_intact(self, copy: Path) -> bool:
        with contextlib.suppress(ProfileError), reading(copy):
            file = PinnedFile.pin(copy, is_cached=True)
            if file.size <= _ALWAYS_CHECKED_BYTES:
                self.check(file)
            return copy.name.startswith(f"copy-{file.size}-")
        return False

    def read_extract(self) -> Any:
        if not os.path.lexists(self.extract_path):
            return None
        with reading(self.extract_path), self._cache.read(f"{self._id}/extract") as file:
            checksum, data = file.read(4), file.read()
            if checksum != zlib.crc32(data).to_bytes(4):
                raise ProfileError(f"the cache's {self.extract_path} {WAS_CORRUPT}")
            return orjson.loads(data)

    def write_extract(self, document: Any) -> None:
        data = json_bytes(document)
        self._cache.write(f"{self._id}/extract", (zlib.crc32(data).to_bytes(4), data))
