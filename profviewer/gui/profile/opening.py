"""The worker's part of opening a tab: from a request to a session and the view to start at."""

from __future__ import annotations

import contextlib
import dataclasses
import math
from collections.abc import Iterator
from dataclasses import dataclass

from profviewer.analysis.markers.kinds import has_markers
from profviewer.analysis.query import Query
from profviewer.analysis.samples import available_weights
from profviewer.errors import ProfileError
from profviewer.gui.profile.saved_view import SavedView, place_of, recall
from profviewer.gui.start.request import Request
from profviewer.model.profile import Profile
from profviewer.progress import Progress
from profviewer.workspace.filters import Filters
from profviewer.workspace.session import Session


@dataclass(frozen=True)
class Opened:
    session: Session
    start: SavedView


def open_request(
    request: Request, filters: Filters | None, before: SavedView | None, progress: Progress
) -> Opened:
    """`before` is the view of an earlier recording under this name, when the tab is reloading."""
    session = Session(request.pending.result(progress), request.path, request.options)
    with _closed_on_failure(session):
        start = _start(session, request, filters, before, progress)
        _ = session.engine.full_range
        progress("Building the call tree")
    return Opened(session, start)


def _start(
    session: Session,
    request: Request,
    filters: Filters | None,
    before: SavedView | None,
    progress: Progress,
) -> SavedView:
    default, place = session.engine.default_query(), place_of(request)
    if filters is not None:
        if filters.transforms:
            session.symbolicate(progress)
        query = _within_profile(filters.query(session.engine), session)
        return SavedView(query, view=_default_view(session.profile, query))
    saved = recall(place, len(session.profile.threads)) if place else None
    if before is not None and saved is None:
        saved = _for_new_recording(before, default, session.profile)
    if saved is not None and saved.query.transforms:
        # They name functions, so until there are symbols they could leave no sample.
        session.symbolicate(progress)
    return saved or SavedView(default, view=_default_view(session.profile, default))


def _default_view(profile: Profile, query: Query) -> str:
    threads = [profile.threads[index] for index in query.threads]
    weighted = any(len(t.samples) or t.js_allocations or t.native_allocations for t in threads)
    return "tree" if weighted or not has_markers(profile) else "markers"


def _for_new_recording(before: SavedView, default: Query, profile: Profile) -> SavedView:
    """Keep the filters. Thread numbers and times mean nothing in another recording."""
    query = before.query.replace(threads=default.threads, zooms=(), range=None)
    if query.weight not in available_weights(profile, query.threads):
        query = query.replace(weight=default.weight)
    return dataclasses.replace(before, query=query, panes={})


def _within_profile(query: Query, session: Session) -> Query:
    """Give an open-ended range the ends of the timeline."""
    if query.range is None:
        return query
    (start, end), full = query.range, session.engine.full_range
    start = start if math.isfinite(start) else min(full[0], end - 1)
    return query.replace(range=(start, end if math.isfinite(end) else max(full[1], start + 1)))


@contextlib.contextmanager
def _closed_on_failure(session: Session) -> Iterator[None]:
    try:
        yield
    except BaseException as error:
        session.close()
        if isinstance(error, ProfileError):
            raise ProfileError(f"{session.name}: {error}") from error
        raise
