"""One file on its way into a tab."""

from __future__ import annotations

import dataclasses
import os
from pathlib import Path
from typing import TYPE_CHECKING

from profviewer.frozen import frozen
from profviewer.gui.settings.servers import with_stored_servers
from profviewer.workspace.loading import PendingLoad
from profviewer.workspace.options import OpenOptions

if TYPE_CHECKING:
    from profviewer.system.results import ForkedResults

Stamp = tuple[int, int]


@frozen()
class Request:
    """A file whose reading has begun, for a tab to wait on."""

    path: Path
    options: OpenOptions
    stamp: Stamp | None  # of the file just before it was read
    pending: PendingLoad
    ahead: ForkedResults | None = None  # see `profile.head_start`


def request(path: Path, options: OpenOptions) -> Request:
    """Start reading a file. A big one is parsed in another process while Qt is imported."""
    stamp = stamp_of(path)
    pending = PendingLoad(path, options.read, use_cache=options.use_cache)
    pending.give_way()
    return Request(path, options, stamp, pending)


def for_window(options: OpenOptions) -> OpenOptions:
    """Add the user's servers, and keep native parsers, which can crash, out of our process."""
    symbols = dataclasses.replace(with_stored_servers(options.symbols), isolated=True)
    return dataclasses.replace(options, symbols=symbols)


def stamp_of(path: Path) -> Stamp | None:
    """Return what changes when a file does; None unless it is a regular file."""
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return (status.st_size, status.st_mtime_ns) if os.path.isfile(path) else None
