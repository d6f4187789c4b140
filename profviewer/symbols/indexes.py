"""What reading a file's debug information has cost time to learn, kept for later commands.

Entries are named after one version of one file, not its build id alone: tools that strip or edit
debug information leave the id as it was.
"""

from __future__ import annotations

import contextlib
import hashlib
import os

from isal.isal_zlib import crc32

from profviewer.errors import ProfileError
from profviewer.system.cache import UNUSABLE, DiskCache
from profviewer.system.paths import cache_dir
from profviewer.version import __version__

MAX_BYTES = 2 << 30
_VERSION = 1


def entry_name(kind: str, *file_state: object) -> str:
    facts = (__version__, _VERSION, file_state)
    return f"{hashlib.sha256(ascii(facts).encode()).hexdigest()[:40]}.{kind}"


def exists(name: str) -> bool:
    return os.path.exists(_cache().folder / name)


def load(name: str) -> bytes | None:
    """Return None if the entry is missing or damaged."""
    with contextlib.suppress(*UNUSABLE), _cache().read(name) as file:
        checksum, data = file.read(4), file.read()
        if checksum != crc32(data).to_bytes(4):
            raise ValueError("a wrong checksum")
        return data
    return None


def store(name: str, data: bytes) -> None:
    with contextlib.suppress(ProfileError):  # then the next command does the work again
        _cache().write(name, (crc32(data).to_bytes(4), data))
        _cache().trim()


def _cache() -> DiskCache:
    return DiskCache(cache_dir("indexes"), MAX_BYTES)
