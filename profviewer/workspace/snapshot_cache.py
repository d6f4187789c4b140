"""Snapshots of big profiles, kept so that they open at once the next time."""

from __future__ import annotations

import contextlib
import hashlib
import os
from pathlib import Path
from typing import IO, TYPE_CHECKING

from profviewer.errors import ProfileError
from profviewer.formats.options import ReadOptions
from profviewer.system.cache import UNUSABLE, DiskCache
from profviewer.system.paths import cache_dir
from profviewer.system.storage import status_of
from profviewer.system.temporary import TemporaryPath
from profviewer.version import __version__

if TYPE_CHECKING:
    from profviewer.model.profile import Profile

MAX_BYTES = 3 << 30


class CachedSnapshot:
    """The cache entry for a file as it is now. If the cache fails, the file is parsed again."""

    def __init__(self, source: Path, options: ReadOptions) -> None:
        self._source, self._options = source, options
        self._cache = DiskCache(cache_dir("profiles"), MAX_BYTES)
        self._name = self._current_name()
        self._draft: TemporaryPath | None = None

    def exists(self) -> bool:
        return os.path.exists(self._cache.folder / self._name)

    def load(self) -> Profile | None:
        """Return the cached profile, if there is a sound one."""
        if not self.exists():
            return None
        from profviewer.formats.snapshot import read_snapshot

        with contextlib.suppress(*UNUSABLE), self._cache.read(self._name) as file:
            return read_snapshot(file)
        return None

    def store(self, profile: Profile) -> None:
        from profviewer.formats.snapshot import write_snapshot

        try:
            with contextlib.suppress(OSError, ProfileError):
                with self.begin() as draft:
                    write_snapshot(profile, draft)
                self.commit()
        finally:
            self.abandon()

    def begin(self) -> IO[bytes]:
        self._draft = self._cache.draft()
        return self._draft.path.open("x+b")

    def can_commit(self) -> bool:
        """Tell whether there is a draft that fits, of a file that has not changed since."""
        status = status_of(self._draft.path) if self._draft else None
        fits = status is not None and status.st_size <= MAX_BYTES
        return fits and self._current_name() == self._name

    def commit(self) -> None:
        """Make the draft the entry, if it can be. It must be neither open nor mapped."""
        with contextlib.suppress(OSError):
            if self._draft is not None and self.can_commit():
                self._cache.commit(self._draft.path, self._name)

    def abandon(self) -> None:
        if self._draft is not None:
            self._draft.remove()

    def _current_name(self) -> str:
        if (status := status_of(self._source)) is None:
            return "missing"
        # No program can set the change time back, so a rewritten file never meets a stale entry.
        state = (
            status.st_dev,
            status.st_ino,
            status.st_size,
            status.st_mtime_ns,
            status.st_ctime_ns,
        )
        facts = (__version__, self._source.resolve(), state, self._options)
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:40] + ".snapshot"
