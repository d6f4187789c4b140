"""What can be done to tracks, whether by mouse, key or menu."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from PySide6.QtCore import QObject, Signal

from profviewer.analysis.query import TimeRange
from profviewer.analysis.selection import Selection
from profviewer.analysis.timeline.activity import sample_selection
from profviewer.analysis.timeline.arrangement import Arrangement
from profviewer.analysis.timeline.tracks import Kind, Track
from profviewer.analysis.weights.kinds import available_weights
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.state.base import BaseController


def select_threads(controller: BaseController, threads: Iterable[int]) -> None:
    """Select threads, giving up a weight that they do not have."""
    if chosen := tuple(sorted(set(threads))):
        weight = controller.query.weight
        if weight != "samples" and weight not in available_weights(
            controller.session.profile, chosen
        ):
            weight = "samples"
        controller.update(threads=chosen, weight=weight)


def select_range(controller: BaseController, span: TimeRange, *, record: bool = True) -> None:
    """Select the part of a span that lies within the zoom."""
    first, last = controller.zoomed_range
    start, end = max(min(span), first), min(max(span), last)
    controller.update(range=(start, end) if start < end else None, record=record)


def slide_range(controller: BaseController, span: TimeRange, shift: float) -> None:
    """Select a span moved by `shift`, or by as much of it as the zoom has room for."""
    first, last = controller.zoomed_range
    shift = min(max(shift, first - span[0]), last - span[1])
    select_range(controller, (span[0] + shift, span[1] + shift), record=False)


class TrackActions(QObject):
    """Selects, hides, moves and merges tracks, and keeps the query's threads in step."""

    rearranged = Signal()
    chooser_wanted = Signal()
    growth_wanted = Signal(int)  # pixels

    def __init__(self, controller: BaseController, parent: QObject, *, compact: bool) -> None:
        super().__init__(parent)
        self.controller, self.compact = controller, compact
        self.arrangement = Arrangement()
        self._anchor: str | None = None  # where Shift extends from
        self._job = Job(self)

    # Threads and samples

    def select(self, track: Track, *, toggle: bool = False, extend: bool = False) -> None:
        if self.compact:
            return
        rows, now = self.arrangement.rows(), set(self.controller.query.threads)
        threads = set(track.threads or self._threads(t for t in rows if t.pid == track.pid))
        keys = [row.key for row in rows]
        if extend and track.key in keys:
            selected = (at for at, row in enumerate(rows) if now.intersection(self._threads([row])))
            anchor = keys.index(self._anchor) if self._anchor in keys else next(selected, 0)
            first, last = sorted((anchor, keys.index(track.key)))
            self._anchor, threads = keys[anchor], threads | self._threads(rows[first : last + 1])
        else:
            self._anchor = track.key
            if toggle:
                threads = now - threads if threads <= now else now | threads
        select_threads(self.controller, threads)

    def select_all(self) -> None:
        select_threads(self.controller, range(len(self.controller.session.profile.threads)))

    def select_sample(self, track: Track, time: float) -> None:
        controller, placement = self.controller, self.controller.placement
        query, view = controller.query, controller.coming_view()
        threads, time = [t + placement.first_thread for t in track.threads], time + placement.shift

        def done(selection: Selection | None) -> None:
            if selection is not None and controller.query == query:
                controller.select(selection)

        self._job.start(lambda _: sample_selection(view, threads, time), done)

    # Tracks

    def show(self, tracks: Sequence[Track], shown: bool) -> None:
        """Hiding a thread deselects it. The last one stays, and so does the sum of all."""
        arrangement, selected = self.arrangement, self.controller.query.threads
        arrangement.show(tracks, shown)
        left = [t for t in arrangement.rows() if t.kind is Kind.THREAD]
        if not left:
            arrangement.reveal(selected)
        elif not shown and not arrangement.is_summed(selected):
            select_threads(self.controller, self._threads(left) & set(selected) or left[0].threads)
        self.rearranged.emit()

    def hide(self, track: Track) -> None:
        self.show(self._process(track) if track.kind is Kind.PROCESS else [track], False)

    def move(self, track: Track, target: Track) -> None:
        self.arrangement.move(track, target)
        self.rearranged.emit()

    def merge(self, names: Iterable[str], merged: bool) -> None:
        """A merged track is selected as a whole, and its threads stay in sight when it splits."""
        selected = set(self.controller.query.threads)
        self.arrangement.merge(names, merged)
        touched = (t for t in self.arrangement.tracks if not selected.isdisjoint(t.threads))
        select_threads(self.controller, self._threads(touched))
        self.arrangement.reveal(self.controller.query.threads)
        self.rearranged.emit()

    def reset(self) -> None:
        self.arrangement.reset()
        self.arrangement.reveal(self.controller.query.threads)
        self.rearranged.emit()

    def _process(self, track: Track) -> list[Track]:
        return [other for other in self.arrangement.tracks if other.pid == track.pid]

    @staticmethod
    def _threads(tracks: Iterable[Track]) -> set[int]:
        return {i for track in tracks if track.kind is Kind.THREAD for i in track.threads}
