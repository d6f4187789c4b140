"""What took time to learn from debug information or the kernel, kept for later commands.

Entries are named after one version of one file, not its build id alone: tools that strip or edit
debug information leave the id as it was.
"""

from __future__ import annotations

import contextlib
import functools
import hashlib
import os
import threading
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from isal.isal_zlib import crc32

from profviewer.errors import ProfileError
from profviewer.system.cache import UNUSABLE, DiskCache
from profviewer.system.heap import use_huge_pages_in_thread
from profviewer.system.paths import cache_dir
from profviewer.system.threads import WORKERS, detached
from profviewer.version import __version__

if TYPE_CHECKING:
    from concurrent.futures import Future

MAX_BYTES = 2 << 30
_VERSION = 1

under_way: dict[str | None, Future[Any]] = {}
"""What other threads are making, by the name of the entry that each will store."""
_lock = threading.Lock()
_turns = threading.Semaphore(WORKERS - 1)  # one core is left to the thread that starts them


def entry_name(kind: str, *file_state: object) -> str:
    facts = (__version__, _VERSION, file_state)
    return f"{hashlib.sha256(ascii(facts).encode()).hexdigest()[:40]}.{kind}"


def exists(name: str) -> bool:
    return os.path.exists(_cache().folder / name)


def load(name: str) -> bytes | None:
    """Return None if the entry is missing or damaged."""
    with contextlib.suppress(*UNUSABLE), _cache().read(name) as file:
        # With no size given, a buffered file would copy what it has read once more.
        checksum, data = file.read(4), file.read(max(os.fstat(file.fileno()).st_size - 4, 0))
        if checksum != crc32(data).to_bytes(4):
            raise ValueError("a wrong checksum")
        return data
    return None


def store(name: str, data: bytes) -> None:
    with contextlib.suppress(ProfileError):  # then the next command does the work again
        _cache().write(name, (crc32(data).to_bytes(4), data))
        _cache().trim()


def kept(name: str | None, make: Callable[[], bytes]) -> bytes:
    """Return an entry, made and stored if need be. With no name, it is only made."""
    if name is None:
        return make()
    if (data := load(name)) is None:
        store(name, data := make())
    return data


def start(name: str, make: Callable[[], object]) -> None:
    """Have `make` store an entry on another thread, unless it is there or under way."""

    def work() -> object:
        try:
            with _turns:
                use_huge_pages_in_thread()
                return make()
        finally:
            with _lock:
                del under_way[name]

    with _lock:
        if name not in under_way and not exists(name):
            under_way[name] = detached(work)


def wait_for(started: Future[Any]) -> Any:
    """Return what `start` is making. The core of this thread goes to the next in line."""
    _lend_core()
    return started.result()


@functools.cache
def _lend_core() -> None:
    _turns.release()


def _cache() -> DiskCache:
    return DiskCache(cache_dir("indexes"), MAX_BYTES)
