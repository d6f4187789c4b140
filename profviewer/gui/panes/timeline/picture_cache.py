"""The pictures of the tracks on screen, redrawn in the background when they go out of date."""

from __future__ import annotations

from collections.abc import Hashable, Sequence

from PySide6.QtCore import QObject, Signal

from profviewer.analysis.timeline.activity import Emphasis
from profviewer.analysis.timeline.tracks import SAMPLED_KINDS, Track
from profviewer.analysis.tree.nodes import ROOT
from profviewer.frozen import frozen
from profviewer.gui.panes.timeline.picture import Picture, PixelGrid
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.state.base import BaseController
from profviewer.system.progress import Progress

_MOST_KEPT = 64


@frozen()
class CachedPicture:
    grid: PixelGrid
    state: Hashable  # the track, its height, and the selection that is marked in it
    picture: Picture


class PictureCache(QObject):
    """The latest picture of each track."""

    changed = Signal()

    def __init__(self, controller: BaseController, parent: QObject) -> None:
        super().__init__(parent)
        self._controller = controller
        self._drawn: dict[str, CachedPicture] = {}
        self._job = Job(self, queued=True)
        self._job.failed.connect(lambda error: controller.failed.emit(str(error)))

    def get(self, track: Track) -> CachedPicture | None:
        """Return the latest picture, which may be for another zoom or size."""
        return self._drawn.get(track.key)

    def request(self, grid: PixelGrid, tracks: Sequence[tuple[Track, int]]) -> None:
        """Bring the pictures of these tracks, each with its height, up to date."""
        from profviewer.gui.panes.timeline.graphs import draw_track  # not for the first picture

        view, node = self._controller.view, self._controller.node
        selection, marked_node = self._controller.selection, self._controller.marked_node
        selected, marks, placement = set[int](), None, self._controller.placement
        if view is not None:
            selected = {thread - placement.first_thread for thread in view.query.threads}
            # The selected range is drawn over the pictures, so dragging it redraws none.
            marks = (view.query.replace(range=None), node)
            if selection and (view.query.invert or selection.inverted) and node != ROOT:
                marks = (marks[0], selection)  # type: ignore[assignment]
        states = []
        for track, height in tracks:
            marked = track.kind in SAMPLED_KINDS and not selected.isdisjoint(track.threads)
            states.append((track, height, marks if marked else None))

        def is_stale(state: tuple[Track, int, object]) -> bool:
            old = self.get(state[0])
            return old is None or (old.grid, old.state) != (grid, state)

        def work(progress: Progress) -> dict[str, CachedPicture]:
            # Asked only now, since the job before this one may have drawn them.
            wanted = list(filter(is_stale, states))
            emphasis, drawn = None, {}
            if view and any(state[2] for state in wanted):
                emphasis = Emphasis(*marked_node(view, node, selection), placement)
            for state in wanted:
                progress.check()
                picture = draw_track(grid, state[0], state[1], emphasis if state[2] else None)
                drawn[state[0].key] = CachedPicture(grid, state, picture)
            return drawn

        def done(drawn: dict[str, CachedPicture]) -> None:
            if len(self._drawn) > _MOST_KEPT:
                self._drawn = {t.key: old for t, _ in tracks if (old := self.get(t))}
            self._drawn.update(drawn)
            self.changed.emit()

        if any(map(is_stale, states)):
            self._job.start(work, done, interrupt=False)
        else:
            self._job.cancel()
