"""Opening a profile for a command, which owns its process and so can use a second core.

Reading a perf.data and opening its builds both hold the GIL. So a copy of the process does the
first while this one does the second, and imports what comes after.
"""

from __future__ import annotations

import contextlib
import functools
import importlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from profviewer.formats.read import STDIN
from profviewer.system.fork import Fork, can_fork
from profviewer.system.progress import Progress
from profviewer.workspace.loading import is_cached, is_quick_recording, load_profile
from profviewer.workspace.opening import finish_opening, open_session
from profviewer.workspace.options import OpenOptions

if TYPE_CHECKING:
    from profviewer.model.profile import Lib, Profile
    from profviewer.symbols.context import Context
    from profviewer.workspace.session import Session


def open_for_command(
    path: Path, options: OpenOptions, progress: Progress, needs: Sequence[str] = ()
) -> Session:
    """`needs` names modules that the command will import, in case there is time for that now."""
    if not (options.symbolicate and options.use_cache) or options.read.debuginfod:
        return open_session(path, options, progress)
    options, profile = options.for_many_runs(), None

    @functools.cache
    def context() -> Context:
        from profviewer.symbols.context import Context

        return Context(None if path == STDIN else path, options.symbols, {})

    def prepare(libs: Sequence[Lib]) -> None:
        """Fill the wait for a reader or an index."""
        context().read_ahead(libs)
        for module in ("profviewer.workspace.code.keep", *needs):
            importlib.import_module(module)

    def while_reading() -> None:
        from profviewer.formats.importers.perf_data.header import listed_builds

        # An index takes longest of all, so it must not have to share its core with more.
        if not context().index_new(libs := listed_builds(path)):
            prepare(libs)

    if can_fork() and is_quick_recording(path) and not is_cached(path, options.read):
        progress("Reading")
        profile = _load_apart(path, options, while_reading)
    if profile is None:
        shared = options.symbols.shared
        profile = load_profile(
            path, options.read, use_cache=True, progress=progress, shared=shared, index_ahead=True
        )
    from profviewer.symbols.context import sampled_builds

    if context().index_new(libs := sampled_builds(profile)):
        prepare(libs)
    from profviewer.workspace.session import Session

    finish_opening(session := Session(profile, path, options), progress)
    return session


def _load_apart(path: Path, options: OpenOptions, meanwhile: Callable[[], None]) -> Profile | None:
    """None if that fails in any way. Loading the file here then works, or shows the fault."""

    def load() -> None:
        profile = load_profile(path, options.read, use_cache=True)
        from profviewer.formats.snapshot import write_snapshot

        write_snapshot(profile, file)

    with contextlib.ExitStack() as stack:
        try:
            file = stack.enter_context(open(os.memfd_create("snapshot"), "r+b"))
            stack.callback((fork := Fork(load)).close)
        except OSError:
            return None
        meanwhile()
        from profviewer.formats.snapshot import read_snapshot

        return read_snapshot(file) if fork.wait() else None
