"""Pictures of threads and counters, and the choice of picture for each kind of track."""

from __future__ import annotations

import dataclasses

import numpy as np
from PySide6.QtGui import qGray

from profviewer.analysis.markers.marker import stack_lines
from profviewer.analysis.owners.coloring import coloring
from profviewer.analysis.timeline.activity import (
    FILTERED,
    PLAIN,
    SELECTED,
    Activity,
    Emphasis,
    binned_activity,
    kept_activity,
    recolored,
    thread_activity,
)
from profviewer.analysis.timeline.binning import extremes, topmost
from profviewer.analysis.timeline.counters import counter_graph
from profviewer.analysis.timeline.tracks import SAMPLED_KINDS, STRIP_PLACES, Kind, Track
from profviewer.gui.panes.timeline import raster
from profviewer.gui.panes.timeline.marker_tracks import (
    graph_picture,
    lanes_picture,
    line_graph,
    strip_picture,
)
from profviewer.gui.panes.timeline.picture import STRIP_HEIGHT, Picture, PixelGrid, Spot
from profviewer.gui.panes.timeline.screenshots import screenshots_picture
from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.theme import Theme
from profviewer.model.table import NONE

_TICKS_HEIGHT = 3
_TOOLTIP_FRAMES = 8


def draw_track(grid: PixelGrid, track: Track, height: int, emphasis: Emphasis | None) -> Picture:
    """Slow: call it on a worker. `height` is in device pixels."""
    if track.kind in SAMPLED_KINDS:
        return _thread(grid, track, height, emphasis)
    if track.kind is Kind.COUNTER:
        return _counter(grid, track, height)
    if track.kind is Kind.SCREENSHOTS:
        return screenshots_picture(grid, track, height)
    if track.kind is Kind.GRAPH:
        return graph_picture(grid, track, height)
    return lanes_picture(grid, track, height)


def _thread(grid: PixelGrid, track: Track, height: int, emphasis: Emphasis | None) -> Picture:
    strip_height = grid.size(STRIP_HEIGHT) * track.strip
    graph = _activity(grid, track, height - strip_height, emphasis)
    if not track.strip:
        return graph
    markers, threads = grid.store.of_threads(track.threads), grid.engine.profile.threads
    all_shown = [i for i in track.threads if threads[i].extra.get("showMarkersInTimeline")]
    chosen = grid.store.shown_in(markers, *STRIP_PLACES) | np.isin(markers.thread, all_shown)
    return _stacked(strip_picture(grid, markers, chosen, strip_height), graph)


def _activity(grid: PixelGrid, track: Track, height: int, emphasis: Emphasis | None) -> Picture:
    theme, colors = grid.theme, coloring(grid.engine.profile, grid.color_by)
    # A track with emphasis is drawn again at every change of selection.
    measure = kept_activity if emphasis else thread_activity
    activities = [measure(grid.engine, thread) for thread in track.threads]
    levels = [emphasis.levels(thread) if emphasis else PLAIN for thread in track.threads]
    colored = [recolored(activity, grid.engine.profile, colors) for activity in activities]
    bands = binned_activity(list(zip(colored, levels, strict=True)), grid.span, grid.width)
    categories = colors.entries
    # Idle time is transparent, so it takes no room either.
    bands = {key: b for key, b in bands.items() if categories[key[0]].color != "transparent"}
    total = np.sum([np.zeros(grid.width), *bands.values()], axis=0)
    cores = max(1.0, float(total.max()))
    graph_height = height - grid.size(_TICKS_HEIGHT)
    # A thread that ran at all gets one pixel.
    scale = np.maximum((graph_height - grid.size(2)) / cores, 1 / np.maximum(total, 1e-9))
    stacked, bottom = [], np.zeros(grid.width)
    for category, level in sorted(bands, key=lambda key: key[::-1]):
        top = bottom + bands[category, level] * scale
        stacked.append((bottom, top, _paint(theme, categories[category].color, level)))
        bottom = top
    times = [emphasis.selected_times(thread) for thread in track.threads] if emphasis else []
    at = grid.pixels(np.concatenate([np.zeros(0), *times]))
    ticks = np.minimum(topmost(at - grid.scale / 2, at + grid.scale / 2, grid.width), 0)
    pixels = np.vstack(
        [
            raster.layers(stacked, graph_height, grid.width),
            raster.stripes(ticks, [raster.rgba(theme.accent)], height - graph_height),
        ]
    )
    # Without CPU times, the height only counts the threads that have a sample nearby.
    is_cpu = any(activity.measured for activity in activities)
    note = f"{cores:,.1f} cores" if cores >= 1.05 and is_cpu else ""
    return Picture(pixels, lambda spot: _describe_samples(grid, activities, spot), note=note)


def _paint(theme: Theme, name: str, level: int) -> raster.Rgba:
    if level == FILTERED:
        return raster.rgba(theme.dim, 0.2)
    color = theme.category(name)
    if not theme.dark and qGray(color.rgb()) > 190:
        color = color.darker(110)  # thin yellow spikes vanish on white
    if level == SELECTED:
        return raster.rgba(color.lighter(135) if theme.dark else color.darker(135))
    return raster.rgba(color, 0.8)


def _describe_samples(grid: PixelGrid, activities: list[Activity], spot: Spot) -> str:
    profile, found = grid.engine.profile, []
    for activity in activities:
        if (row := activity.sample_at(spot.time)) != NONE:
            share = activity.before if spot.time < activity.samples.time[row] else activity.after
            found.append((share.item(row), activity, row))
    if not found:
        return tooltip(grid.moment(spot.time), "No sample")
    _, busiest, row = max(found, key=lambda each: each[0])
    facts = [grid.moment(busiest.samples.time.item(row))]
    if all(activity.measured for _, activity, _ in found):
        facts.append(f"CPU {100 * sum(share for share, _, _ in found):,.0f}%")
    if (category := busiest.category.item(row)) != NONE:
        func = profile.frames.func.item(profile.stacks.frame.item(busiest.samples.stack.item(row)))
        facts.append(coloring(profile, grid.color_by).entry(func, category).name)
    stack = stack_lines(profile, busiest.samples.stack.item(row), _TOOLTIP_FRAMES)
    several = f"The busiest of {len(found):,} threads:" if len(found) > 1 else ""
    return tooltip(" · ".join(facts), several, *(line.strip() for line in stack))


def _counter(grid: PixelGrid, track: Track, height: int) -> Picture:
    graph = counter_graph(grid.engine.profile, track.counter, grid.span)
    counter, (edges, values) = graph.counter, graph.steps()
    least = min(0.0, float(values.min(initial=0)))
    shares = (values - least) / (graph.peak - least or 1.0)
    low, high = extremes(grid.pixels(edges), shares, grid.width)
    strip_height = grid.size(STRIP_HEIGHT) * track.strip
    color = str(counter.display.get("color"))

    def describe(spot: Spot) -> str:
        if (row := graph.row_at(spot.time)) == NONE:
            return ""
        title = f"{track.label} at {grid.moment(graph.time.item(row))}"
        return tooltip(title, *graph.details(row, spot.selected), counter.description)

    pixels = line_graph(grid, low, high, color, 0.22, height - strip_height)
    relative = graph.unit == "percent" and not graph.full_core
    picture = Picture(pixels, describe, note="" if relative else graph.format(graph.peak))
    if not track.strip:
        return picture
    markers = grid.store.of_threads(track.threads)
    chosen = grid.store.shown_in(markers, str(counter.display.get("markerSchemaLocation")))
    return _stacked(strip_picture(grid, markers, chosen, strip_height), picture)


def _stacked(strip: Picture, graph: Picture) -> Picture:
    edge = len(strip.pixels)
    return dataclasses.replace(
        graph,
        pixels=np.vstack([strip.pixels, graph.pixels]),
        tooltip=lambda spot: (spot.y < edge and strip.tooltip(spot)) or graph.tooltip(spot),
        marker=lambda spot: strip.marker(spot) if spot.y < edge else None,
    )
