"""A track drawn for one zoom and size, with what is needed to explain it under the pointer."""

from __future__ import annotations

from collections.abc import Callable

from profviewer.analysis.axis import axis_unit
from profviewer.analysis.charts.ticks import position_text
from profviewer.analysis.engine import Engine
from profviewer.analysis.markers.marker import Marker
from profviewer.analysis.markers.store import MarkerStore, marker_store
from profviewer.analysis.owners.coloring import AUTOMATIC
from profviewer.analysis.query import TimeRange
from profviewer.analysis.timeline.binning import to_pixels
from profviewer.analysis.timeline.tracks import Kind, Track
from profviewer.frozen import frozen
from profviewer.gui.panes.timeline.raster import Pixels
from profviewer.gui.widgets.theme import Theme
from profviewer.model.table import Floats
from profviewer.text import format_bytes

STRIP_HEIGHT = 7

_HEIGHTS = {
    Kind.PROCESS: 18,
    Kind.ALL: 36,
    Kind.THREAD: 28,
    Kind.JANK: 16,
    Kind.IPC: 18,
    Kind.SCREENSHOTS: 46,
}


def track_height(track: Track, line_height: int) -> int:
    return max(_HEIGHTS.get(track.kind, 24) + STRIP_HEIGHT * track.strip, line_height + 1)


@frozen()
class PixelGrid:
    """How times map to pixels, with the profile and the theme: what all tracks are drawn from."""

    engine: Engine
    span: TimeRange
    width: int  # in device pixels
    scale: float  # device pixels for each logical one
    theme: Theme
    color_by: str = AUTOMATIC

    @property
    def store(self) -> MarkerStore:
        return marker_store(self.engine.profile)

    def pixels(self, times: Floats) -> Floats:
        return to_pixels(times, self.span, self.width)

    def column(self, time: float) -> int:
        return int((time - self.span[0]) * self.width / ((self.span[1] - self.span[0]) or 1.0))

    def size(self, logical: float) -> int:
        return max(1, round(logical * self.scale))

    def moment(self, time: float) -> str:
        """Format a time with the digits that tell pixels apart."""
        zero, (start, end) = self.engine.full_range[0], self.span
        if (unit := axis_unit(self.engine.profile)) == "bytes":
            return format_bytes(time - zero)
        return position_text(unit, time - zero, max((end - start) / self.width, 1e-6), end - zero)


@frozen()
class Spot:
    """A point in a track, for which a tooltip or a marker is wanted."""

    time: float
    y: float  # device pixels from the track's top
    selected: TimeRange | None = None


@frozen(eq=False)
class Picture:
    """A track's pixels, and what lies under a point of them."""

    pixels: Pixels
    tooltip: Callable[[Spot], str] = lambda _: ""
    marker: Callable[[Spot], Marker | None] = lambda _: None
    note: str = ""  # the graph's scale
