"""Markers as plain data, for the command line, the API and exports."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from typing import Any

from profviewer.analysis.lists.markers import Listing, find_markers
from profviewer.analysis.markers.marker import Marker
from profviewer.analysis.view import View
from profviewer.errors import ProfileError


def view_markers(view: View) -> Listing:
    """Return the markers of the view's threads and range. Its search is a marker search."""
    query = view.query
    if query.regex:
        raise ProfileError("markers are searched by text, not by regular expression")
    listing = find_markers(view.base_engine, query.threads, query.search)
    return listing.within(query.selected_range)


def markers_report(view: View, limit: int | None = None) -> dict[str, Any]:
    """Times are milliseconds from the profile's start. An instant's end is None."""
    return {"markers": [_entry(marker) for marker in itertools.islice(view_markers(view), limit)]}


def marker_rows(listing: Listing) -> Iterator[list[str | float]]:
    """Yield a header, then the cells of each marker."""
    yield ["Start (ms)", "Duration (ms)", "Name", "Details", "Category", "Thread"]
    for marker in listing:
        yield [
            _since(marker.start, marker.zero),
            "" if marker.end is None else _since(marker.end, marker.start),
            marker.name,
            marker.label("table"),
            marker.category.name,
            listing.store.profile.threads[marker.thread].name,
        ]


def _entry(marker: Marker) -> dict[str, Any]:
    return {
        "name": marker.name,
        "start": _since(marker.start, marker.zero),
        "end": None if marker.end is None else _since(marker.end, marker.zero),
        "category": marker.category.name,
        "fields": {key: value for key, value in marker.payload.items() if key != "type"},
        "type": marker.type,
        "label": marker.label("table"),
        "thread": marker.thread,
        "incomplete": marker.incomplete,
    }


def _since(time: float, zero: float) -> float:
    """Round to a nanosecond, which hides the noise of the subtraction."""
    return round(time - zero, 6)
