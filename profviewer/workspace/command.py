"""Opening a profile for a command, which owns its process and so can use a second core.

Reading a perf.data and opening its builds both hold the GIL. So a copy of the process does the
first, and tells of each address that it meets. This one looks those up, and imports what comes
after.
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
from profviewer.symbols.shared import SharedWork
from profviewer.system.fork import Fork, can_fork
from profviewer.system.progress import Progress
from profviewer.workspace.loading import is_cached, is_quick_recording, load_profile
from profviewer.workspace.opening import finish_opening, open_session
from profviewer.workspace.options import OpenOptions

if TYPE_CHECKING:
    from profviewer.model.profile import Lib, Profile
    from profviewer.symbols.context import Context
    from profviewer.symbols.providers.build import BinarySource
    from profviewer.workspace.session import Session

_TO_FINISH_OPENING = (
    "profviewer.symbols.symbolizer",
    "profviewer.symbols.apply.names",
    "profviewer.workspace.code.keep",
)


def open_for_command(
    path: Path, options: OpenOptions, progress: Progress, needs: Sequence[str] = ()
) -> Session:
    """`needs` names modules that the command will import, in case there is time for that now."""
    if not (options.symbolicate and options.use_cache) or options.read.debuginfod:
        return open_session(path, options, progress)
    options = options.for_many_runs()
    ahead, profile = _Ahead(path, options, needs), None
    if can_fork() and is_quick_recording(path) and not is_cached(path, options.read):
        progress("Reading")
        profile = _load_apart(path, options, ahead)
    if profile is None:
        shared = options.symbols.shared
        profile = load_profile(
            path, options.read, use_cache=True, progress=progress, shared=shared, index_ahead=True
        )
    from profviewer.symbols.context import sampled_builds

    if ahead.context.index_new(libs := sampled_builds(profile)):
        ahead.prepare(libs)
    from profviewer.workspace.session import Session

    finish_opening(session := Session(profile, path, options), progress)
    return session


class _Ahead:
    """Fills the wait for a reader or an index with work that the session will then find done."""

    def __init__(self, path: Path, options: OpenOptions, needs: Sequence[str]) -> None:
        self._path, self._options, self._needs = path, options, needs
        self._builds: dict[str, BinarySource] = {}

    @functools.cached_property
    def context(self) -> Context:
        from profviewer.symbols.context import Context

        return Context(None if self._path == STDIN else self._path, self._options.symbols, {})

    def prepare(self, libs: Sequence[Lib]) -> None:
        self._builds = self.context.read_ahead(libs)
        for module in (*_TO_FINISH_OPENING, *self._needs):
            importlib.import_module(module)

    def look_up(self, messages: Sequence[str]) -> None:
        """Each message is a debug id and an address."""
        by_build: dict[str, list[int]] = {}
        for debug_id, address in map(str.split, messages):
            by_build.setdefault(debug_id, []).append(int(address))
        for debug_id in by_build.keys() & self._builds.keys():
            self._builds[debug_id].look_up_ahead(by_build[debug_id])


def _load_apart(path: Path, options: OpenOptions, ahead: _Ahead) -> Profile | None:
    """None if that fails in any way. Loading the file here then works, or shows the fault."""

    def load(send: Callable[[str], object]) -> None:
        shared = SharedWork(lambda debug_id, address: send(f"{debug_id} {address}"))
        profile = load_profile(path, options.read, use_cache=True, shared=shared)
        from profviewer.formats.snapshot import write_snapshot

        write_snapshot(profile, file)

    with contextlib.ExitStack() as stack:
        try:
            file = stack.enter_context(open(os.memfd_create("snapshot"), "r+b"))
            stack.callback((fork := Fork(load)).close)
        except OSError:
            return None
        from profviewer.formats.importers.perf_data.header import listed_builds

        # An index takes longest of all, so it must not have to share its core with more.
        if not ahead.context.index_new(libs := listed_builds(path)):
            ahead.prepare(libs)
        from profviewer.formats.snapshot import read_snapshot

        return read_snapshot(file) if fork.wait(ahead.look_up) else None
