"""A folder of files that can be made again, kept under a size cap."""

from __future__ import annotations

import contextlib
import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO

from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.system.storage import atomic_write, open_regular
from profviewer.system.temporary import TemporaryPath, discard, is_temporary, sweep

UNUSABLE = (OSError, ValueError, LookupError, ProfileError)
"""What reading a missing or damaged entry raises."""


@frozen()
class DiskCache:
    """A folder of entries under a size cap, named by relative path. Processes may share it."""

    folder: Path
    max_bytes: int

    @contextlib.contextmanager
    def read(self, name: str) -> Iterator[IO[bytes]]:
        """Open an entry. If that or the caller's parsing raises UNUSABLE, the entry is deleted."""
        path = self.folder / name
        try:
            with open_regular(path, self.max_bytes) as file:
                yield file
        except UNUSABLE:
            discard(path)
            raise
        mark_used(path)

    def write(self, name: str, pieces: Iterable[bytes]) -> None:
        """Raises ProfileError if that fails. There is no fsync, so an entry needs a checksum."""
        with atomic_write(self.folder / name, private=True, sync=False) as file:
            file.writelines(pieces)

    def draft(self) -> TemporaryPath:
        """Name a file that another process can fill, for `commit`."""
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        return TemporaryPath(self.folder, "draft")

    def commit(self, draft: Path, name: str) -> None:
        """Make a closed draft an entry. There is no fsync, so its content needs a checksum."""
        os.replace(draft, self.folder / name)
        self.trim()

    def trim(self) -> None:
        """Delete the least recently used entries until the rest fit, and then empty folders."""
        entries, folders = [], []
        for folder, _, names in os.walk(self.folder):  # which skips what cannot be listed
            folders.append(Path(folder))
            for path in (Path(folder, name) for name in names):
                with contextlib.suppress(OSError):  # another process may be trimming too
                    status = path.lstat()
                    if is_temporary(path):
                        sweep(path.parent)
                    elif stat.S_ISREG(status.st_mode):
                        entries.append((status.st_mtime_ns, status.st_size, path))
        kept = 0
        for _, size, path in sorted(entries, reverse=True):
            if kept + size <= self.max_bytes:
                kept += size
            else:
                discard(path)
        for inner in folders[1:]:
            with contextlib.suppress(OSError):  # it is not empty
                inner.rmdir()


def mark_used(path: Path) -> None:
    """Make an entry the last to be trimmed."""
    with contextlib.suppress(OSError):  # a read-only cache is still worth reading
        os.utime(path)
