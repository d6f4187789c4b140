"""A profile's markers, paired when a thread's are first asked for."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Iterable, Sequence

import numpy as np

from profviewer.analysis.cache import lazy
from profviewer.analysis.markers.kinds import IPC, JANK, NETWORK, SCREENSHOT, distinct, jank_spans
from profviewer.analysis.markers.messages import Messages
from profviewer.analysis.markers.pairing import Pairing
from profviewer.analysis.markers.schema import Schema, read_schemas
from profviewer.analysis.markers.table import MarkerList
from profviewer.model.payloads import Payload
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Bools, Ints, follow

_stores: weakref.WeakKeyDictionary[Profile, MarkerStore] = weakref.WeakKeyDictionary()


def marker_store(profile: Profile) -> MarkerStore:
    """Return the profile's one store. This is quick; asking it for markers is not."""
    if profile not in _stores:
        # The store gets a copy, or it would keep its own key alive.
        _stores.setdefault(profile, MarkerStore(profile.replace()))
    return _stores[profile]


class MarkerStore:
    """A profile's marker schemas, and each thread's MarkerList once it is built. Thread-safe."""

    def __init__(self, profile: Profile) -> None:
        self.profile = profile
        self.schemas = read_schemas(profile.meta.marker_schemas)
        self.texts: list[str] = []
        self._rows: dict[str, int] = {}
        self._threads: dict[int, MarkerList] = {}
        self._joined: tuple[tuple[int, ...], MarkerList] = ((), MarkerList())
        self._lock = threading.Lock()

    def of_thread(self, thread: int) -> MarkerList:
        with self._lock:
            if thread not in self._threads:
                self._threads[thread] = self._pair(thread)
            return self._threads[thread]

    def of_threads(self, threads: Sequence[int]) -> MarkerList:
        """Return the markers of some threads, in order of start."""
        if len(threads) == 1:
            return self.of_thread(threads[0])
        joined = self._joined
        if joined[0] != tuple(threads):
            markers = MarkerList.concat([self.of_thread(thread) for thread in threads])
            joined = self._joined = (tuple(threads), markers.in_order())
        return joined[1]

    def of_type(self, markers: MarkerList, types: Iterable[str]) -> Bools:
        return np.isin(markers.type, [self._rows[name] for name in types if name in self._rows])

    def shown_in(self, markers: MarkerList, *places: str) -> Bools:
        """Mark the markers whose schema asks for one of these places."""
        shown = np.zeros(markers.type.max(initial=NONE) + 2, np.bool_)
        for kind in (NONE, *distinct(markers.type)):
            shown[kind] = not self.schema(kind).display.isdisjoint(places)
        return shown[markers.type]

    def schema(self, kind: int) -> Schema:
        """Return the schema for a value of the `type` column."""
        return self.schemas.get(self.texts[kind] if kind >= 0 else None) or self.schemas[None]

    def payload(self, markers: MarkerList, index: int) -> Payload:
        """Return a marker's fields, those of its end winning over those of its start."""
        thread = self.profile.threads[markers.thread.item(index)]
        table, kind = thread.markers, markers.type.item(index)
        first, last = (
            (table.payloads.get(table.payload.item(row)) if row >= 0 else None) or {}
            for row in (markers.opening.item(index), markers.row.item(index))
        )
        payload = {**first, **last}
        name = self.texts[kind] if kind >= 0 else None
        if name == NETWORK and first:
            payload.update(startTime=first.get("startTime"), fetchStart=first.get("endTime"))
        return self._messages.completed(thread, payload) if name == IPC else payload

    @lazy
    def _messages(self) -> Messages:
        return Messages(self.profile)

    def _intern(self, text: str) -> int:
        if text not in self._rows:
            self.texts.append(text)
            self._rows[text] = len(self.texts) - 1
        return self._rows[text]

    def _intern_column(self, strings: Ints) -> Ints:
        used = distinct(strings)
        rows = np.array([self._intern(self.profile.strings[row]) for row in used], np.int32)
        return follow(rows, np.where(strings < 0, NONE, np.searchsorted(used, strings)))

    def _pair(self, index: int) -> MarkerList:
        thread, default = self.profile.threads[index], self.profile.default_category
        table = thread.markers
        names, types = self._intern_column(table.name), self._intern_column(table.type)
        # A marker with no start or no end lasts as long as its own thread was observed.
        meta = self.profile.meta.replace(recorded_range=None)
        alone = self.profile.replace(meta=meta, threads=(thread,))
        pairing = Pairing(table, alone.full_range())
        network, screenshot, ipc = (types == self._intern(t) for t in (NETWORK, SCREENSHOT, IPC))
        pairing.by_phase(np.flatnonzero(~(network | screenshot | ipc)), names)
        if network.any():
            pairing.by_request(np.flatnonzero(network))
        if screenshot.any():
            pairing.by_window(np.flatnonzero(screenshot))
        if ipc.any():
            ways = self._messages.stretch(thread, pairing, np.flatnonzero(ipc))
            names[ipc] = [self._intern(way) for way in ways]
        rows = np.flatnonzero(pairing.kept & np.isfinite(pairing.start))
        recorded = MarkerList(
            start=pairing.start[rows],
            end=pairing.end[rows],
            name=names[rows],
            type=pairing.inherited(types)[rows],
            category=np.where(table.category < 0, default, table.category)[rows],
            stack=pairing.inherited(table.stack)[rows],
            thread=np.full(len(rows), index),
            opening=pairing.opening[rows],
            row=rows,
            incomplete=pairing.incomplete[rows],
        )
        start, end = jank_spans(thread)
        same = np.ones(len(start), np.int32)
        name = same * self._intern(JANK)
        jank = MarkerList(
            start=start, end=end, name=name, type=name, category=same * default, thread=same * index
        )
        return MarkerList.concat([recorded, jank] if len(jank) else [recorded]).in_order()
