"""Gets a file's profile by the quickest safe way: from the cache, here, or in a child process.

Imports nothing heavy, so a load can start before numpy and Qt are imported.
"""

from __future__ import annotations

import contextlib
import dataclasses
import os
import threading
from collections import deque
from collections.abc import Generator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from profviewer.formats.options import ReadOptions
from profviewer.formats.read import STDIN
from profviewer.system.priority import give_way
from profviewer.system.progress import SILENT, Progress
from profviewer.system.storage import open_regular
from profviewer.workspace.reading import read_file

if TYPE_CHECKING:
    from profviewer.model.profile import Profile
    from profviewer.symbols.shared import SharedWork
    from profviewer.system.results import ForkedResults
    from profviewer.workspace.load_process import LoadProcess
    from profviewer.workspace.snapshot_cache import CachedSnapshot

BIG_BYTES = 512 << 10
"""A smaller file is read faster than a process starts, and without stalling the window."""
_QUICK_PERF_BYTES = 64 << 20  # most of a perf.data file is copies of the stack
_FEWEST_FOR_TWO_READERS = 8  # a process takes as long to start as four files to read


def load_profile(
    path: Path,
    options: ReadOptions,
    *,
    use_cache: bool,
    progress: Progress = SILENT,
    shared: SharedWork | None = None,
    index_ahead: bool = False,
) -> Profile:
    """Load in this process. `index_ahead` is for a caller that will look up symbols in it too."""
    entry = _cache_entry(path, options, use_cache)
    profile = entry.load() if entry else None
    if profile is None:
        profile, is_final = read_file(path, options, use_cache, progress, shared, index_ahead)
        if entry and is_final:
            entry.store(profile)
    return profile


class PendingLoad:
    """A profile that is being loaded.

    A big file is parsed by a child process, which can be killed and cannot stall the window.
    """

    def __init__(
        self,
        path: Path,
        options: ReadOptions,
        *,
        use_cache: bool,
        ahead: ForkedResults | None = None,
    ) -> None:
        """Start loading, unless `ahead` has, without waiting. Faults are raised by `result`."""
        self._ahead = ahead
        self._path, self._options, self._use_cache = path, options, use_cache
        self._entry = _cache_entry(path, options, use_cache)
        self._cancelled = threading.Event()
        self._process: LoadProcess | None = None
        if not (ahead or (self._entry and self._entry.exists())):
            self._start_process()

    def result(self, progress: Progress = SILENT) -> Profile:
        """Wait for the profile. Call it once. May raise Cancelled."""
        both = Progress(progress, self._cancelled, progress)
        try:
            both.check()
            profile = self._ahead.get("profile", both) if self._ahead else None
            if profile is None and self._process is None:
                profile = self._entry.load() if self._entry else None
                if profile is None and (self._entry or self._ahead):
                    self._start_process()
            if self._process is not None:
                profile = self._process.result(both)
            if profile is None:
                profile = read_file(self._path, self._options, self._use_cache, both).profile
            both.check()
            return profile
        finally:
            if self._process is not None:
                self._process.close()

    def give_way(self) -> None:
        """Lower the child's priority, so that the window stays responsive."""
        if self._process is not None:
            give_way(self._process.pid)

    def cancel(self) -> None:
        """Stop at once, from any thread. Harmless once the load is over."""
        self._cancelled.set()
        if self._process is not None:
            self._process.kill()

    def _start_process(self) -> None:
        if _is_big(self._path):
            from profviewer.workspace.load_process import LoadProcess

            # Without a process or room for its answer, `result` reads the file itself.
            with contextlib.suppress(OSError):
                self._process = LoadProcess(self._path, self._options, self._entry)


def with_second_reader(
    paths: Sequence[Path], options: ReadOptions, *, use_cache: bool
) -> Generator[int, None, None]:
    """Yield the files' places in the order in which to load them, as a child reads some too.

    The last and the first come first, since they are likely to be of different builds. The child
    fills the cache from the second on. While it has none ready, the last that is left comes next.
    """
    ends = dict.fromkeys([len(paths) - 1, 0] if paths else [])
    entries = {at: _cache_entry(paths[at], options, use_cache) for at in range(1, len(paths) - 1)}
    unread = {at: entry for at, entry in entries.items() if entry and not entry.exists()}
    if len(unread) + len(ends) < _FEWEST_FOR_TWO_READERS:
        yield from (*ends, *entries)
        return
    from profviewer.system.child import ChildProcess
    from profviewer.workspace.load_worker import FLAG

    with contextlib.ExitStack() as stack:
        with contextlib.suppress(OSError):  # then every file is read here
            stack.callback((child := ChildProcess(FLAG)).close)
            stack.callback(child.ask_to_end)  # so that it leaves no draft in the cache
            child.send("fill cache", [str(paths[at]) for at in unread], dataclasses.asdict(options))
        yield from (*ends, *(at for at in entries if at not in unread))
        left = deque(unread)
        while left:
            yield left.popleft() if unread[left[0]].exists() else left.pop()


def is_quick_to_read(path: Path) -> bool:
    """Whether reading takes less than starting a process, which can share nothing of a build."""
    return not _is_big(path) or is_quick_recording(path)


def is_quick_recording(path: Path) -> bool:
    if _is_big(path):
        with contextlib.suppress(OSError), open_regular(path, _QUICK_PERF_BYTES) as file:
            return file.read(8) == b"PERFILE2"
    return False


def is_cached(path: Path, options: ReadOptions) -> bool:
    return bool((entry := _cache_entry(path, options, True)) and entry.exists())


def _is_big(path: Path) -> bool:
    # These names mean another file in another process, or at another time.
    if path == STDIN or str(path).startswith(("/dev/fd/", "/dev/stdin", "/proc/")):
        return False
    return os.path.isfile(path) and os.path.getsize(path) >= BIG_BYTES


def _cache_entry(path: Path, options: ReadOptions, use_cache: bool) -> CachedSnapshot | None:
    if not (use_cache and _is_big(path)):
        return None
    from profviewer.workspace.snapshot_cache import CachedSnapshot

    return CachedSnapshot(path, options)
