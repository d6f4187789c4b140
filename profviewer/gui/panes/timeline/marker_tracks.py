"""Pictures of markers: the strip above a graph, and the jank, network, IPC and graph tracks."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from profviewer.analysis.markers import kinds
from profviewer.analysis.markers.marker import Marker
from profviewer.analysis.markers.pairing import number
from profviewer.analysis.markers.table import MarkerList
from profviewer.analysis.markers.values import format_value
from profviewer.analysis.timeline.binning import extremes, topmost
from profviewer.analysis.timeline.tracks import Kind, Track
from profviewer.gui.panes.timeline import raster
from profviewer.gui.panes.timeline.picture import Picture, PixelGrid, Spot
from profviewer.gui.widgets.labels import tooltip
from profviewer.model.table import NONE, Bools, Floats, Ints, follow

_LOOKS = {  # the payload type, its colour, and the number of lanes
    Kind.JANK: (kinds.JANK, "red", 1),
    Kind.NETWORK: (kinds.NETWORK, "lightblue", 5),
    Kind.IPC: (kinds.IPC, "magenta", 2),
}
_REACH = 3  # pixels within which the pointer finds a thin marker


def strip_picture(grid: PixelGrid, markers: MarkerList, chosen: Bools, height: int) -> Picture:
    """Draw markers in one line, inner ones over outer ones, in their categories' colours."""
    top = _top_markers(grid, markers, np.flatnonzero(chosen))
    colors = [
        raster.rgba(grid.theme.category("grey" if c.color == "transparent" else c.color))
        for c in grid.engine.profile.categories
    ]
    pixels = raster.stripes(follow(markers.category, top), colors, height)
    pixels[-grid.size(1) :] = 0
    return _with_markers(grid, markers, pixels, lambda spot: _near(grid, top, spot))


def lanes_picture(grid: PixelGrid, track: Track, height: int) -> Picture:
    kind, color, count = _LOOKS[track.kind]
    markers = grid.store.of_threads(track.threads)
    rows = np.flatnonzero(grid.store.of_type(markers, [kind]))
    tops = [_top_markers(grid, markers, rows[lane::count]) for lane in range(count)]
    margin = grid.size(4 if count == 1 else 2)
    pitch = max(1, (height - 2 * margin) // count)
    pixels, fill = raster.blank(height, grid.width), [raster.rgba(grid.theme.category(color))]
    for lane, top in enumerate(tops):
        y = margin + lane * pitch
        pixels[y : y + pitch - (count > 1)] = raster.stripes(np.minimum(top, 0), fill, 1)

    def find(spot: Spot) -> int:
        nearest = sorted(range(count), key=lambda n: abs(margin + (n + 0.5) * pitch - spot.y))
        return next((row for n in nearest if (row := _near(grid, tops[n], spot)) != NONE), NONE)

    return _with_markers(grid, markers, pixels, find)


def graph_picture(grid: PixelGrid, track: Track, height: int) -> Picture:
    """Plot the fields that the schema asks for, on one scale."""
    store, (kind, name) = grid.store, track.subject
    markers, schema = store.of_threads(track.threads), store.schemas[kind]
    chosen = store.of_type(markers, [kind]) & (markers.name == store.texts.index(name))
    rows = np.flatnonzero(chosen)
    series = grid.engine.cached(("marker graph", track.key), lambda: _series(grid, track, rows))
    known = series[np.isfinite(series)]
    low, high = known.min(initial=0), known.max(initial=0)
    pixels, starts = raster.blank(height, grid.width), grid.pixels(markers.start[rows])
    for graph, values in zip(schema.graphs, (series - low) / (high - low or 1), strict=True):
        ends = grid.pixels(markers.stop[rows])
        if graph.type == "bar":
            # Sorted by value, the highest bar of each pixel is the last.
            order = np.argsort(np.nan_to_num(values, nan=-1))
            top = follow(values[order], topmost(starts[order], ends[order], grid.width), np.nan)
            bottom = top
        else:
            bottom, top = extremes(np.append(starts, ends[-1:]), values, grid.width)
        fill = {"bar": 0.9, "line-filled": 0.3}.get(graph.type, 0.0)
        pixels = raster.overlay(pixels, line_graph(grid, bottom, top, graph.color, fill, height))

    def find(spot: Spot) -> int:
        at = starts.searchsorted(grid.column(spot.time) + 1) - 1
        return rows.item(at) if at >= 0 else NONE

    note = format_value(float(high), schema.field(schema.graphs[0].key).format or "decimal")
    return _with_markers(grid, markers, pixels, find, note)


def line_graph(
    grid: PixelGrid, low: Floats, high: Floats, color: str, fill: float, height: int
) -> raster.Pixels:
    """Draw a line through each pixel's extremes, given from 0 to 1, over a wash."""
    thickness, paint = 1.25 * grid.scale, grid.theme.category(color)
    if color == "grey":
        paint = grid.theme.dim
    room = height - thickness - grid.size(2)
    bottom, top = low * room, high * room + thickness
    bands = [
        (np.zeros(grid.width), bottom, raster.rgba(paint, fill)),
        (bottom, top, raster.rgba(paint)),
    ]
    return raster.layers(bands, height, grid.width)


def _series(grid: PixelGrid, track: Track, rows: Ints) -> Floats:
    store = grid.store
    markers, graphs = store.of_threads(track.threads), store.schemas[track.subject[0]].graphs
    payloads = (store.payload(markers, row) for row in rows.tolist())
    values = [number(payload.get(graph.key)) for payload in payloads for graph in graphs]
    return np.array(values, np.float64).reshape(len(rows), len(graphs)).T


def _top_markers(grid: PixelGrid, markers: MarkerList, rows: Ints) -> Ints:
    left, right = grid.pixels(markers.start[rows]), grid.pixels(markers.stop[rows])
    return follow(rows, topmost(left, np.maximum(right, left + grid.scale - 1), grid.width))


def _near(grid: PixelGrid, top: Ints, spot: Spot) -> int:
    column, reach = grid.column(spot.time), grid.size(_REACH)
    columns = sorted(range(column - reach, column + reach + 1), key=lambda c: abs(c - column))
    return next((top.item(c) for c in columns if 0 <= c < len(top) and top[c] != NONE), NONE)


def _with_markers(
    grid: PixelGrid,
    markers: MarkerList,
    pixels: raster.Pixels,
    find: Callable[[Spot], int],
    note: str = "",
) -> Picture:
    def marker(spot: Spot) -> Marker | None:
        row = find(spot)
        return None if row == NONE else Marker(grid.store, markers, row, grid.engine.full_range[0])

    def describe(spot: Spot) -> str:
        return tooltip(*found.details()) if (found := marker(spot)) else ""

    return Picture(pixels, describe, marker, note)
