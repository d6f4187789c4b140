"""Opening a profile from start to finish, for callers that can wait."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from profviewer.system.progress import SILENT, Progress
from profviewer.workspace.loading import load_profile
from profviewer.workspace.options import OpenOptions

if TYPE_CHECKING:
    from profviewer.workspace.session import Session


def open_session(
    path: Path, options: OpenOptions | None = None, progress: Progress = SILENT
) -> Session:
    """Read and symbolicate a file, and keep what it needed."""
    options = options or OpenOptions()
    profile = load_profile(path, options.read, use_cache=options.use_cache, progress=progress)
    from profviewer.workspace.session import Session

    session = Session(profile, path, options)
    session.symbolicate(progress)
    session.keep(progress)
    return session
