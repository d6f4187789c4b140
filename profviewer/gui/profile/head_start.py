"""Working out a profile's first picture on another core, while the window imports Qt.

A copy of the process reads the file, looks up its symbols and lists the hottest function. The page
shows those results, and then replaces them with its own: it needs the open builds for all else.
So a fault in the copy costs only time. Imports nothing heavy until the copy runs.
"""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator
from pathlib import Path

from profviewer.gui.start.request import Request, Stamp, request, stamp_of
from profviewer.system.fork import can_fork
from profviewer.system.heap import use_huge_pages
from profviewer.system.results import ForkedResults
from profviewer.workspace.loading import PendingLoad, is_quick_to_read
from profviewer.workspace.opening import read_session
from profviewer.workspace.options import OpenOptions


def request_with_head_start(path: Path, options: OpenOptions) -> Request:
    """Like `request`, and the same as it where a copy cannot be made or would not help."""
    stamp = stamp_of(path)
    downloads = options.symbols.debuginfod or options.symbols.servers  # they must show progress
    if stamp is not None and not downloads and is_quick_to_read(path) and can_fork():
        with contextlib.suppress(OSError):
            results = ForkedResults(_first_picture(path, options, stamp))
            pending = PendingLoad(path, options.read, use_cache=options.use_cache, ahead=results)
            return Request(path, options, stamp, pending, results)
    return request(path, options)


def _first_picture(path: Path, options: OpenOptions, stamp: Stamp) -> Iterator[tuple[str, object]]:
    use_huge_pages()
    # A native parser that crashes takes only this copy with it.
    symbols = dataclasses.replace(options.symbols, isolated=False)
    session = read_session(path, dataclasses.replace(options, symbols=symbols))
    yield "profile", session.recorded

    from profviewer.analysis.owners.coloring import coloring
    from profviewer.analysis.selection import hottest, locate
    from profviewer.gui.panes.code.content import CodeRequest, stored_syntax
    from profviewer.gui.panes.code.loading import first_listing
    from profviewer.gui.profile.saved_view import place_of, recall

    usual = session.engine.window_query()
    session.symbolicate()
    coloring(session.engine.profile)  # it stays with the profile
    yield "symbols", session.naming()

    place = place_of(path, options.read, stamp)
    saved = recall(place, len(session.profile.threads)) if place else None
    query = saved.query if saved else usual.replace(only=session.engine.window_query().only)
    view = session.view(query)
    if selection := (saved and saved.selection) or hottest(view):
        wanted = CodeRequest(selection.func)
        yield (
            "listing",
            first_listing(session, view, locate(view, selection), wanted, stored_syntax()),
        )
