"""The markers that match a search, in some order."""

from __future__ import annotations

import dataclasses
import heapq
from collections.abc import Iterator

import numpy as np

from profviewer.analysis.engine import Engine
from profviewer.analysis.markers.kinds import distinct
from profviewer.analysis.markers.marker import Marker
from profviewer.analysis.markers.search import search_markers
from profviewer.analysis.markers.store import MarkerStore, marker_store
from profviewer.analysis.markers.table import MarkerList
from profviewer.analysis.query import TimeRange
from profviewer.frozen import frozen
from profviewer.model.table import NONE, Bools, Ints
from profviewer.system.progress import SILENT, Progress

_MOST_SORTED_AT_ONCE = 20_000


@frozen(eq=False)
class MarkerListing:
    """The markers of some threads that pass a search and filters, in display order."""

    store: MarkerStore
    markers: MarkerList  # all those of the threads
    rows: Ints  # the ones listed
    zero: float

    def __len__(self) -> int:
        return len(self.rows)

    def __iter__(self) -> Iterator[Marker]:
        return (self.marker(int(index)) for index in self.rows)

    def marker(self, index: int) -> Marker:
        """Return a row of `markers`."""
        return Marker(self.store, self.markers, index, self.zero)

    def place_of(self, index: int) -> int:
        places = np.flatnonzero(self.rows == index)
        return places.item(0) if len(places) else NONE

    def only(self, kept: Bools) -> MarkerListing:
        """Keep some markers, given a flag for each row of `markers`."""
        return dataclasses.replace(self, rows=self.rows[kept[self.rows]])

    def within(self, span: TimeRange | None) -> MarkerListing:
        return self if span is None else self.only(self.markers.touching(span))

    def shown_in(self, place: str) -> MarkerListing:
        return self.only(self.store.shown_in(self.markers, place))

    def sorted_by(self, key: str, descending: bool = False) -> MarkerListing:
        """Sort by "start", "duration", "name", "category" or "thread"; ties stay in time order."""
        markers, rows, profile = self.markers, self.rows, self.store.profile
        if key == "start":
            return dataclasses.replace(self, rows=rows[::-1]) if descending else self
        if key == "duration":
            values = np.nan_to_num(markers.end[rows] - markers.start[rows], nan=-1)
        else:
            texts = {
                "name": self.store.texts,
                "category": [category.name for category in profile.categories],
                "thread": [thread.name for thread in profile.threads],
            }[key]
            values = alphabetical(getattr(markers, key)[rows], texts).astype(np.float64)
        order = np.argsort(-values if descending else values, kind="stable")
        return dataclasses.replace(self, rows=rows[order])


def find_markers(
    engine: Engine, threads: tuple[int, ...], text: str = "", progress: Progress = SILENT
) -> MarkerListing:
    store = marker_store(engine.profile)
    markers = store.of_threads(threads)
    listing = MarkerListing(store, markers, np.arange(len(markers)), engine.full_range[0])
    if not text.strip():
        return listing
    key = ("marker search", threads, text)
    return listing.only(engine.cached(key, lambda: search_markers(store, markers, text, progress)))


def alphabetical(column: Ints, texts: list[str]) -> Ints:
    """Return the rank of each value's text."""
    used = distinct(column)
    # One call to `sorted` would keep the window from running until it is done.
    runs = [
        sorted((texts[row].lower(), row) for row in used[at : at + _MOST_SORTED_AT_ONCE])
        for at in range(0, len(used), _MOST_SORTED_AT_ONCE)
    ]
    rank = np.zeros(max(used, default=0) + 1, np.int64)
    rank[np.fromiter((row for _, row in heapq.merge(*runs)), np.int64)] = np.arange(len(used))
    return rank[column]
