"""The worker's part of opening a tab: from a request to a session and the view to start at."""

from __future__ import annotations

import contextlib
import dataclasses
from collections.abc import Iterator

import numpy as np

from profviewer.analysis.markers.kinds import has_markers
from profviewer.analysis.query import FuncKey, Query
from profviewer.analysis.view import View
from profviewer.analysis.weights.kinds import available_weights
from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.gui.panes.tree.preview import preview
from profviewer.gui.profile.saved_view import SavedView, place_of, recall
from profviewer.gui.start.request import Request
from profviewer.gui.state.base import closed_range
from profviewer.model.profile import Profile
from profviewer.system.progress import Progress
from profviewer.workspace.filters import Filters, find_functions, top_ranking
from profviewer.workspace.opening import read_session
from profviewer.workspace.session import Session


@frozen()
class Opened:
    """A file that has been read, and the view that its page starts at."""

    session: Session
    start: SavedView


def open_request(
    request: Request, filters: Filters | None, before: SavedView | None, progress: Progress
) -> Opened:
    """`before` is the view of an earlier recording under this name, when the tab is reloading."""
    session = read_session(request.path, request.options, progress, request.pending)
    with _closed_on_failure(session):
        start = _start(session, request, filters, before, progress)
        _ = session.engine.full_range
        progress("Building the call tree")
        # Quickest now, while no pane is at work. The tree pane finds it in the engine's cache.
        preview(session.view(start.query))
    return Opened(session, start)


def find_call(view: View, text: str) -> tuple[Query, FuncKey]:
    """Return a query that shows the function that `text` names, and its heaviest match.

    If the thread that the profile opens on never ran it, that query has the threads that did.
    """
    funcs, profile = find_functions(view.engine, text, lambda: top_ranking(view)), view.profile
    views = [view]
    if view.query.threads == view.base_engine.window_query().threads:
        views.append(
            view.with_query(view.query.replace(threads=tuple(range(len(profile.threads)))))
        )
    for each in views:
        calls = np.flatnonzero(np.isin(each.nodes.func, funcs))
        if (weights := each.call_tree.magnitudes(calls)).any():
            func = each.nodes.func.item(calls[weights.argmax()])
            ran = each.samples_of(np.flatnonzero(each.nodes.tips_under(each.nodes.func == func)))
            threads = tuple(t for t in each.query.threads if ran[each.samples.rows_of(t)].any())
            query = view.query if each is view else view.query.replace(threads=threads)
            return query, view.funcs.key(func)
    raise ProfileError(f"'{text}' has no samples in these threads, under these filters")


def _start(
    session: Session,
    request: Request,
    filters: Filters | None,
    before: SavedView | None,
    progress: Progress,
) -> SavedView:
    default = session.engine.window_query()
    place = place_of(request.path, request.options.read, request.stamp)
    if filters is not None:
        if filters.transforms:
            session.symbolicate(progress)
        query = filters.query(session.engine, all_threads=session.engine.thread_choice.opens_on_all)
        if query.range is not None:
            query = query.replace(range=closed_range(query.range, session.engine.full_range))
        return SavedView(query, view=_default_view(session.profile, query))
    saved = recall(place, len(session.profile.threads)) if place else None
    if before is not None and saved is None:
        saved = _for_new_recording(before, default, session.profile)
    if saved is not None and saved.query.transforms:
        # They name functions, so until there are symbols they could leave no sample.
        session.symbolicate(progress)
    return saved or SavedView(default, view=_default_view(session.profile, default))


def _default_view(profile: Profile, query: Query) -> str:
    if profile.lacks_stacks:
        return "functions"
    threads = [profile.threads[index] for index in query.threads]
    weighted = any(len(t.samples) or t.js_allocations or t.native_allocations for t in threads)
    return "tree" if weighted or not has_markers(profile) else "markers"


def _for_new_recording(before: SavedView, default: Query, profile: Profile) -> SavedView:
    """Keep the filters. Thread numbers and times mean nothing in another recording."""
    query = before.query.replace(threads=default.threads, zooms=(), range=None)
    if query.weight not in available_weights(profile, query.threads):
        query = query.replace(weight=default.weight)
    return dataclasses.replace(before, query=query, panes={})


@contextlib.contextmanager
def _closed_on_failure(session: Session) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        session.close()
        if isinstance(error, ProfileError):
            raise ProfileError(f"{session.name}: {error}") from error
        raise
