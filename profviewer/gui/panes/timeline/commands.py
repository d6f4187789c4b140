"""The timeline's commands, in the order of its context menu."""

from __future__ import annotations

from functools import partial

from profviewer.analysis.query import TimeRange
from profviewer.analysis.timeline.tracks import Kind, Track, repeated_names
from profviewer.frozen import frozen
from profviewer.gui.commands.command import BoundCommand, Command
from profviewer.gui.panes.timeline.actions import TrackActions, select_range, slide_range
from profviewer.gui.state.base import BaseController

STEPS = 50  # key presses that cross the timeline
_GROWTH = 40  # pixels for each key press


@frozen()
class TimelineTarget:
    """What is under the pointer, or at the keyboard's cursor."""

    actions: TrackActions
    track: Track | None
    marker_span: TimeRange | None = None

    @property
    def controller(self) -> BaseController:
        return self.actions.controller


def commands_at(target: TimelineTarget) -> list[BoundCommand]:
    return [command.on(target) for command in TIMELINE_COMMANDS]


def _has_range(at: TimelineTarget) -> bool:
    return at.controller.query.range is not None


def _has_tracks(at: TimelineTarget) -> bool:
    return not at.actions.compact


def _on_track(at: TimelineTarget) -> bool:
    return _has_tracks(at) and at.track is not None


def _tracks(at: TimelineTarget, *, same_process: bool) -> list[Track]:
    tracks = at.actions.arrangement.tracks
    return [t for t in tracks if at.track and (t.pid == at.track.pid) == same_process]


def _among_processes(at: TimelineTarget) -> bool:
    return _has_tracks(at) and bool(_tracks(at, same_process=False))


def _shared_name(at: TimelineTarget) -> str | None:
    """Return the name of the track's thread, if other threads have it too."""
    if at.track is None or at.track.kind is not Kind.THREAD or not _has_tracks(at):
        return None
    profile = at.controller.session.profile
    name = profile.threads[at.track.threads[0]].name
    return name if name in repeated_names(profile) else None


def _merge(title: str, merged: bool) -> Command[[TimelineTarget]]:
    def shown(at: TimelineTarget) -> bool:
        name = _shared_name(at)
        return name is not None and (name in at.actions.arrangement.merged) != merged

    return Command(
        title,
        "",
        lambda at: at.actions.merge([_shared_name(at) or ""], merged),
        "track",
        subject=lambda at: (_shared_name(at) or "")[:60],
        shown=shown,
    )


def _slide(direction: int, at: TimelineTarget) -> None:
    if selected := at.controller.query.range:
        first, last = at.controller.zoomed_range
        slide_range(at.controller, selected, direction * (last - first) / STEPS)


def _grow(direction: int, at: TimelineTarget) -> None:
    at.actions.growth_wanted.emit(direction * _GROWTH)


TIMELINE_COMMANDS: list[Command[[TimelineTarget]]] = [
    Command(
        "Select this marker's range",
        "",
        lambda at: select_range(at.controller, at.marker_span) if at.marker_span else None,
        shown=lambda at: at.marker_span,
    ),
    Command(
        "Zoom to the selected range",
        "Enter",
        lambda at: at.controller.zoom_to_range(),
        shown=_has_range,
    ),
    Command(
        "Clear the selected range",
        "Esc",
        lambda at: at.controller.update(range=None),
        shown=_has_range,
    ),
    Command(
        "Zoom out",
        "Backspace",
        lambda at: at.controller.zoom_out(),
        shown=lambda at: at.controller.query.zooms,
    ),
    Command("Slide the range left", "a", partial(_slide, -1), in_menu=False),
    Command("Slide the range right", "d", partial(_slide, 1), in_menu=False),
    Command(
        "Hide track",
        "Del",
        lambda at: at.actions.hide(at.track) if at.track else None,
        "track",
        subject=lambda at: at.track.label[:60] if at.track else "",
        shown=_on_track,
    ),
    Command(
        "Hide this process",
        "",
        lambda at: at.actions.show(_tracks(at, same_process=True), False),
        "track",
        shown=_among_processes,
    ),
    Command(
        "Hide the other processes",
        "",
        lambda at: at.actions.show(_tracks(at, same_process=False), False),
        "track",
        shown=_among_processes,
    ),
    _merge("Merge all threads named", True),
    _merge("Split threads named", False),
    Command(
        "Show all tracks",
        "",
        lambda at: at.actions.show(at.actions.arrangement.tracks, True),
        "all",
        shown=_has_tracks,
    ),
    Command(
        "Choose tracks…", "t", lambda at: at.actions.chooser_wanted.emit(), "all", shown=_has_tracks
    ),
    Command("Make the timeline taller", "+", partial(_grow, 1), in_menu=False),
    Command("Make the timeline shorter", "-", partial(_grow, -1), in_menu=False),
]
