"""Opening a profile: read it, look up its symbols, and keep what it needed.

Imports nothing heavy, so that reading can start before numpy is imported.
"""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from profviewer.system.progress import SILENT, Progress
from profviewer.workspace.loading import PendingLoad, load_profile
from profviewer.workspace.options import OpenOptions

if TYPE_CHECKING:
    from profviewer.workspace.session import Session


def open_session(
    path: Path,
    options: OpenOptions | None = None,
    progress: Progress = SILENT,
    pending: PendingLoad | None = None,
) -> Session:
    """Take all three steps. The window takes them one by one, and draws between them."""
    session = read_session(path, options or OpenOptions(), progress, pending)
    try:
        session.symbolicate(progress)
        keep_session(session, progress)
    except BaseException:
        session.close()
        raise
    return session


def read_session(
    path: Path,
    options: OpenOptions,
    progress: Progress = SILENT,
    pending: PendingLoad | None = None,
) -> Session:
    """Read the file here, or wait for a `pending` load of it. No symbols are looked up yet."""
    if pending is None:
        use_cache, shared = options.use_cache, options.symbols.shared
        profile = load_profile(
            path, options.read, use_cache=use_cache, progress=progress, shared=shared
        )
    else:
        profile = pending.result(progress)
    from profviewer.workspace.session import Session

    return Session(profile, path, options)


def keep_session(session: Session, progress: Progress = SILENT) -> None:
    """Cache the symbols, code and source that the profile needs, against a later rebuild."""
    if session.options.use_cache and session.options.symbolicate:
        from profviewer.workspace.code.keep import keep

        keep(session, progress)
