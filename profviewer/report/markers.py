"""The answer of `markers`, and markers as rows for a spreadsheet."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

from profviewer.analysis.lists.markers import MarkerListing, find_markers
from profviewer.analysis.markers.marker import Marker
from profviewer.analysis.threads import marker_threads
from profviewer.analysis.view import View
from profviewer.errors import ProfileError
from profviewer.report.page import Report, TextPage
from profviewer.text import cut_end

_LONGEST_NAME, _LONGEST_DETAILS = 40, 200


def on_default_threads(view: View) -> View:
    """Return the view to list if the user named no thread."""
    return view.with_query(view.query.replace(threads=marker_threads(view.profile)))


def view_markers(view: View) -> MarkerListing:
    """Return the markers of the view's threads and range. Its search is a marker search."""
    query = view.query
    if query.regex:
        raise ProfileError("markers are searched by text, not by regular expression")
    listing = find_markers(view.base_engine, query.threads, query.search)
    return listing.within(query.selected_range)


def markers_report(view: View, limit: int | None = None) -> Report:
    """Times are milliseconds from the profile's start. An instant's end is None."""
    return {"markers": [_entry(marker) for marker in itertools.islice(view_markers(view), limit)]}


def write_markers(page: TextPage, view: View, limit: int | None, *, named_threads: bool) -> None:
    listing = view_markers(view)
    if not len(listing):
        page.paragraph("No markers." + " --thread all looks in every thread." * (not named_threads))
        return
    several, threads = len(view.query.threads) > 1, view.profile.threads
    rows = [
        (
            f"{(marker.start - marker.zero) / 1000:,.6f}",
            marker.milliseconds_text,
            *[threads[marker.thread].name] * several,
            marker.category.name,
            cut_end(marker.name, _LONGEST_NAME),
            cut_end(marker.label("table"), _LONGEST_DETAILS),
        )
        for marker in itertools.islice(listing, limit)
    ]
    header = ("Start (s)", "Duration (ms)", *["Thread"] * several, "Category", "Name", "Details")
    page.listing([header, *rows], ">>".ljust(len(header), "<"))
    page.omitted(len(listing) - len(rows))


def marker_rows(listing: MarkerListing) -> Iterator[list[str | float]]:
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


def _entry(marker: Marker) -> Report:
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
