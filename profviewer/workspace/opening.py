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
    finish_opening(session, progress)
    return session


def finish_opening(session: Session, progress: Progress = SILENT) -> None:
    """Take the last two steps, or else close the session."""
    try:
        session.symbolicate(progress)
        keep_session(session, progress)
    except BaseException:
        session.close()
        raise


def read_session(
    path: Path,
    options: OpenOptions,
    progress: Progress = SILENT,
    pending: PendingLoad | None = None,
) -> Session:
    """Read the file here, or wait for a `pending` load of it. No symbols are looked up yet."""
    if pending is None:
        profile = load_profile(
            path,
            options.read,
            use_cache=options.use_cache,
            progress=progress,
            shared=options.symbols.shared,
            index_ahead=options.symbolicate and not options.symbols.isolated,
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
