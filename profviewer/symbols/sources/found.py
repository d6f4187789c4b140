"""What the search for a source file gives."""

from __future__ import annotations

from pathlib import Path

from profviewer.frozen import frozen
from profviewer.symbols.sources.build import Doubt


@frozen()
class SourceText:
    """A source file's text and how far it can be trusted, or why there is none."""

    text: str | None = None
    path: Path | None = None  # the file that it is, or was, read from; links resolved
    is_kept: bool = False  # the text is the cache's, since that file has changed or gone
    is_proven: bool = False  # by the compiler's checksum
    is_downloaded: bool = False
    doubt: Doubt | None = None
    why: str | None = None  # the reason for the doubt
    searched: tuple[str, ...] = ()  # without text: where we looked
    refused: tuple[str, ...] = ()  # and, as "path: reason", what was there but is no source file
