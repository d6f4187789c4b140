"""Opening all the runs of a comparison at once."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from profviewer.errors import ProfileError
from profviewer.symbols import indexes
from profviewer.system.progress import SILENT, Cancelled, Progress
from profviewer.system.threads import WORKERS
from profviewer.workspace.loading import (
    PendingLoad,
    is_quick_recording,
    is_quick_to_read,
    with_second_reader,
)
from profviewer.workspace.opening import finish_opening, open_session, read_session
from profviewer.workspace.options import OpenOptions

if TYPE_CHECKING:
    from profviewer.diff.comparison import Comparison
    from profviewer.workspace.session import Session


def open_comparison(
    base: Sequence[Path],
    new: Sequence[Path],
    options: OpenOptions | None = None,
    progress: Progress = SILENT,
    started: Sequence[PendingLoad] = (),
) -> Comparison:
    """Read, symbolicate and match the runs. Blocks, so a window calls it on a worker.

    `started` has the loads of the first few files, if they are under way.
    """
    if not base or not new:
        raise ProfileError("a comparison needs at least one profile on each side")
    paths = [*base, *new]
    if sum(str(path) == "-" for path in paths) > 1:
        raise ProfileError("standard input (-) can supply only one of the profiles")
    sessions = _open_all(paths, (options or OpenOptions()).for_many_runs(), progress, started)
    from profviewer.diff.comparison import Comparison

    try:
        progress("Matching functions")
        return Comparison(sessions[: len(base)], sessions[len(base) :])
    except BaseException:
        _close(sessions)
        raise


def _open_all(
    paths: Sequence[Path], options: OpenOptions, progress: Progress, started: Sequence[PendingLoad]
) -> list[Session]:
    failed = threading.Event()
    opened: dict[int, Session] = {}
    # With no window to keep live, this process reads a file rather than wait for a child.
    may_wait = not options.symbols.isolated
    quick = [
        at for at in range(len(started), len(paths)) if may_wait and is_quick_to_read(paths[at])
    ]

    def progress_of(at: int) -> Progress:
        # It also stops when another run has failed.
        name = paths[at].name
        return Progress(lambda phase, done: progress(f"{name}: {phase}", done), failed, progress)

    def open_one(at: int) -> None:
        load, own = started[at] if at < len(started) else None, progress_of(at)
        try:
            own.check()
            if load is None and not (may_wait and at == 1):
                load = PendingLoad(paths[at], options.read, use_cache=options.use_cache)
            opened[at] = open_session(paths[at], options, own, load)
        except BaseException:
            failed.set()
            if load is not None:
                load.cancel()
            raise

    def open_quick() -> None:
        """One after another: such work holds the GIL, so threads would only hinder each other."""
        files, unnamed = [paths[at] for at in quick], deque[int]()
        order = with_second_reader(files, options.read, use_cache=options.use_cache)
        try:
            for at in map(quick.__getitem__, order):
                (own := progress_of(at)).check()
                opened[at] = session = read_session(paths[at], options, own)
                unnamed.append(at)
                if options.symbolicate:
                    session.symbolizer.index_ahead(session.recorded, own)
                # The first two are read together, so that both builds are indexed at once. Only
                # a recording has a second reader, which leaves no core for reading on meanwhile.
                waits = len(opened) > 1 and is_quick_recording(paths[at])
                while unnamed and (waits or not indexes.under_way):
                    at = unnamed.popleft()
                    finish_opening(opened[at], progress_of(at))
            for at in unnamed:
                finish_opening(opened[at], progress_of(at))
        except BaseException:
            failed.set()
            raise
        finally:
            order.close()

    with ThreadPoolExecutor(WORKERS) as pool:
        futures = [pool.submit(open_one, at) for at in range(len(paths)) if at not in quick]
        futures.append(pool.submit(open_quick))
        try:
            errors = [error for future in futures if (error := future.exception()) is not None]
        except BaseException:
            failed.set()
            raise
    if errors:
        _close(list(opened.values()))
        # The runs that were stopped for another's fault have nothing to say.
        raise min(errors, key=lambda error: isinstance(error, Cancelled))
    return [opened[at] for at in range(len(paths))]


def _close(sessions: Sequence[Session]) -> None:
    for session in sessions:
        session.close()
