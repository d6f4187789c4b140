"""Snapshots of big profiles, kept so that they open at once the next time."""

from __future__ import annotations

import contextlib
import dataclasses
import hashlib
import os
import tempfile
from pathlib import Path
from typing import IO, TYPE_CHECKING

from profviewer.errors import ProfileError
from profviewer.formats.options import ReadOptions
from profviewer.system.paths import cache_dir
from profviewer.system.storage import mark_used, open_regular, trim_cache
from profviewer.version import __version__

if TYPE_CHECKING:
    from profviewer.model.profile import Profile

MAX_BYTES = 3 << 30


class CacheEntry:
    """The place of one state of one file. The cache is a convenience: its faults are not errors."""

    def __init__(self, source: Path, options: ReadOptions) -> None:
        self._source, self._options = source, options
        self._key = self._current_key()
        self._path = cache_dir("profiles", f"{self._key}.snapshot")
        self._draft: Path | None = None

    def exists(self) -> bool:
        return os.path.exists(self._path)

    def load(self) -> Profile | None:
        """Return the cached profile, if there is a sound one."""
        if not self.exists():
            return None
        from profviewer.formats.snapshot import read_snapshot

        try:
            with open_regular(self._path, MAX_BYTES) as file:
                profile = read_snapshot(file)
        except (OSError, ProfileError):
            with contextlib.suppress(OSError):
                self._path.unlink()
            return None
        mark_used(self._path)
        return profile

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
        """Open a draft of the entry. It needs no fsync, since snapshots carry a checksum."""
        self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        descriptor, name = tempfile.mkstemp(".draft", dir=self._path.parent)
        self._draft = Path(name)
        return os.fdopen(descriptor, "r+b")

    def commit(self) -> None:
        """Make the draft the entry, unless the file changed while it was being read."""
        with contextlib.suppress(OSError):
            if self._draft is not None and self._current_key() == self._key:
                os.replace(self._draft, self._path)
                trim_cache(self._path.parent, MAX_BYTES)

    def abandon(self) -> None:
        if self._draft is not None:
            with contextlib.suppress(OSError):
                self._draft.unlink()

    def _current_key(self) -> str:
        try:
            status = self._source.stat()
        except OSError:
            return "missing"
        # No program can set the change time back, so a rewritten file never meets a stale entry.
        state = (
            status.st_dev,
            status.st_ino,
            status.st_size,
            status.st_mtime_ns,
            status.st_ctime_ns,
        )
        facts = (__version__, self._source.resolve(), state, dataclasses.astuple(self._options))
        return hashlib.sha256(ascii(facts).encode()).hexdigest()[:40]
