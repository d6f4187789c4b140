"""Opening all the runs of a comparison at once."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from profviewer.errors import ProfileError
from profviewer.system.progress import SILENT, Cancelled, Progress
from profviewer.system.threads import WORKERS
from profviewer.workspace.loading import PendingLoad, is_quick_to_read
from profviewer.workspace.opening import open_session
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
    opened: list[Session] = []

    def open_one(path: Path, load: PendingLoad | None, here: bool) -> Session:
        # It also stops when another run has failed.
        own = Progress(
            lambda phase, done: progress(f"{path.name}: {phase}", done), failed, progress
        )
        try:
            own.check()
            if load is None and not here:
                load = PendingLoad(path, options.read, use_cache=options.use_cache)
            opened.append(session := open_session(path, options, own, load))
        except BaseException:
            failed.set()
            if load is not None:
                load.cancel()
            raise
        return session

    with ThreadPoolExecutor(WORKERS) as pool:
        # With no window to keep live, this process reads one file rather than wait for a child.
        may_wait = not options.symbols.isolated
        futures = [
            pool.submit(open_one, path, load, may_wait and (at == 1 or is_quick_to_read(path)))
            for at, (path, load) in enumerate(zip_longest(paths, started))
        ]
        try:
            errors = [error for future in futures if (error := future.exception()) is not None]
        except BaseException:
            failed.set()
            raise
    if errors:
        _close(opened)
        # The runs that were stopped for another's fault have nothing to say.
        raise min(errors, key=lambda error: isinstance(error, Cancelled))
    return [future.result() for future in futures]


def _close(sessions: Sequence[Session]) -> None:
    for session in sessions:
        session.close()
