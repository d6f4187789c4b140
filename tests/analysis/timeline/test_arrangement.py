import itertools
import json

import pytest

from profviewer.analysis.threads import choose_threads
from profviewer.analysis.timeline.arrangement import Arrangement
from profviewer.analysis.timeline.tracks import list_tracks
from tests.marker_support import Recording, mark, request, schema


def arrange(profile):
    arrangement = Arrangement()
    names = [thread.name for thread in profile.threads]
    arrangement.set_tracks(list_tracks(profile, choose_threads(profile)), names)
    return arrangement


def labels(arrangement):
    return [track.label for track in arrangement.rows()]


def named(arrangement, label):
    return next(track for track in arrangement.tracks if track.label == label)


@pytest.fixture
def tracks():
    recording = Recording().thread("app").thread("pool").thread("idle", ["m"]).thread("gc")
    recording.thread("helper", ["m"] * 50, pid="9", is_main=True).thread("pool", pid="9")
    return arrange(recording.counter("malloc", "Memory", [0, 1], [0, 1]).build())


def test_threads_and_counters_sit_under_their_process(tracks):
    assert labels(tracks) == ["app", "gc", "pool", "Memory", "helper", "pool"]
    assert [track.label for track in tracks.hidden()] == ["idle"]


def test_a_process_keeps_a_heading_when_its_main_thread_is_hidden(tracks):
    tracks.show([named(tracks, "helper")], False)
    assert [(t.label, t.kind.value) for t in tracks.rows()[-2:]] == [
        ("helper", "process"),
        ("pool", "thread"),
    ]


def test_a_track_moves_within_its_process_and_otherwise_takes_it_along(tracks):
    tracks.move(named(tracks, "Memory"), named(tracks, "gc"))
    tracks.move(named(tracks, "gc"), named(tracks, "app"))
    tracks.move(named(tracks, "app"), named(tracks, "helper"))
    assert labels(tracks) == ["helper", "pool", "app", "Memory", "gc", "pool"]


def test_any_row_can_be_dropped_on_any_and_on_itself_changes_nothing(tracks):
    default = labels(tracks)
    for track, target in itertools.product(tracks.rows(), repeat=2):
        tracks.reset()
        tracks.move(track, target)
        assert sorted(labels(tracks)) == sorted(default)
        assert labels(tracks) == default or track is not target


def test_merging_and_splitting(tracks):
    tracks.merge(["pool"], True)
    assert labels(tracks) == ["app", "gc", "pool", "Memory", "helper"]
    assert (named(tracks, "pool").threads, named(tracks, "pool").detail) == ((1, 5), "×2")
    tracks.merge(["pool"], False)
    assert labels(tracks).count("pool") == 2


def test_choices_survive_json_and_junk_restores_the_default(tracks):
    default = labels(tracks)
    tracks.move(named(tracks, "helper"), named(tracks, "app"))
    tracks.show([named(tracks, "idle")], True)
    tracks.merge(["pool"], True)
    chosen, saved = labels(tracks), json.loads(json.dumps(tracks.save()))
    tracks.restore({"shown": [1], "order": [{}, "no such"], "merged": 3})
    assert labels(tracks) == default != chosen
    tracks.restore(saved)
    assert labels(tracks) == chosen


def test_markers_make_tracks():
    rows = (
        *request(1, 1, 2, 3),
        mark("IPC", 4, type="IPC"),
        mark("Shot", 5, type="CompositorScreenshot", url="", windowID=1),
        mark("Queue", 6, type="Depth", n=1),
    )
    depth = schema("Depth", "timeline-overview", graphs=[{"key": "n", "type": "line"}])
    recording = Recording().thread(markers=rows, samples={"event_delay": [60] * 100})
    tracks = arrange(recording.build(depth))
    assert labels(tracks) == ["main", "Jank", "Network", "Screenshots", "Queue"]
    assert [track.label for track in tracks.hidden()] == ["IPC"]
    assert tracks.rows()[0].strip
