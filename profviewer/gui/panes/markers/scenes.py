"""What a marker chart shows in one window. Labels need payloads, so this is work for a worker."""

from __future__ import annotations

import numpy as np

from profviewer.analysis.charts.boxes import Boxes, Window
from profviewer.analysis.charts.marker_lanes import Lanes
from profviewer.analysis.markers.kinds import NETWORK, distinct
from profviewer.analysis.markers.marker import Marker
from profviewer.analysis.markers.network import request_phases
from profviewer.frozen import frozen
from profviewer.gui.panes.charts.colors import packed
from profviewer.gui.panes.charts.painting import Scene
from profviewer.gui.widgets.theme import Theme, blend
from profviewer.model.table import NONE
from profviewer.text import format_bytes, printable

_TINT_FROM, _LABEL_FROM = 4, 24  # pixels
_LONGEST = 300


@frozen()
class Title:
    """What is written left of a row."""

    text: str
    color: str  # of its chip; empty for none
    note: str = ""  # written after the row's last box


@frozen(eq=False)
class Drawing:
    """The boxes and row titles in sight, and the lanes that they were made from."""

    lanes: Lanes
    scene: Scene
    titles: dict[int, Title]  # by row


def box_color(name: str | None, theme: Theme, strong: bool = False) -> int:
    """Wide boxes are pale, so that text on them is legible. Thin ones need the full colour."""
    color = theme.category(name or "grey")
    if name is None or not color.alpha():
        return packed(blend(theme.base, theme.dim, 0.3))
    if strong:
        return packed(color.darker(115) if name in ("yellow", "grey") and not theme.dark else color)
    pale = name in ("yellow", "grey")
    return packed(blend(theme.base, color, 0.75 if pale or theme.dark else 0.5))


def chart_drawing(lanes: Lanes, window: Window, theme: Theme) -> Drawing:
    listing, boxes = lanes.listing, lanes.boxes(window)
    markers, categories = listing.markers, listing.store.profile.categories
    pixels = (boxes.right - boxes.left) / window.pixel
    wide, labelled = pixels >= _TINT_FROM, boxes.node[pixels >= _LABEL_FROM].tolist()
    table = np.array([[box_color(c.color, theme, s) for s in (True, False)] for c in categories])
    colors = table[markers.category[boxes.node], wide.astype(np.intp)]
    types = markers.type[boxes.node]
    jank = markers.row[boxes.node] == NONE
    own = [kind for kind in distinct(types) if listing.store.schema(kind).color_field]
    for at in np.flatnonzero(np.isin(types, own) | jank).tolist():
        colors[at] = box_color(listing.marker(boxes.node.item(at)).color, theme, not wide[at])
    labels = {n: _line(listing.marker(n).label("chart")) for n in labelled}
    titles = {}
    for row in range(window.rows.start, min(window.rows.stop, len(lanes))):
        marker = listing.marker(lanes.first_of(row))
        name = "Network requests" if marker.type == NETWORK else marker.name
        titles[row] = Title(_line(name), marker.category.color)
    return Drawing(lanes, Scene(boxes, colors, lambda node: labels.get(node, "")), titles)


def waterfall_drawing(lanes: Lanes, window: Window, theme: Theme) -> Drawing:
    parts, colors, titles = [], [], {}
    for row in range(window.rows.start, min(window.rows.stop, len(lanes))):
        marker = lanes.listing.marker(lanes.first_of(row))
        end = max(marker.end or marker.start, marker.start)
        phases = request_phases(marker.payload, marker.start, end)
        left, right = np.array([(phase.start, phase.end) for phase in phases]).T
        right[-1] = max(right[-1], marker.start + 2 * window.pixel)
        parts.append(Boxes.of_row(row, left, right, np.full(len(phases), NONE)))
        colors += [box_color(phase.color, theme, strong=True) for phase in phases]
        url = str(marker.payload.get("URI") or marker.name)
        titles[row] = Title(_line(url.removeprefix("https://")), "", _outcome(marker))
    return Drawing(lanes, Scene(Boxes.concat(parts), np.array(colors, np.int64), str), titles)


def _outcome(marker: Marker) -> str:
    payload = marker.payload
    endings = {"STATUS_REDIRECT": "redirected", "STATUS_CANCEL": "cancelled"}
    size, result = payload.get("count"), payload.get("requestStatus")
    facts = (
        marker.duration_text,
        payload.get("responseStatus"),
        format_bytes(size) if type(size) in (int, float) and size else None,
        endings.get(str(payload.get("status"))) or (result != "NS_OK" and result),
    )
    return _line(" · ".join(str(fact) for fact in facts if fact))


def _line(text: str) -> str:
    return printable(text[:_LONGEST].replace("\n", " "))
