"""Real recordings against the counts of the Firefox Profiler, and against its engine."""

import pytest

from profviewer.analysis.engine import Engine
from profviewer.analysis.lists.markers import find_markers
from profviewer.analysis.timeline.counters import counter_graph
from profviewer.analysis.timeline.tracks import Kind, list_tracks
from profviewer.formats.read import read_profile
from tests.peer import MARKER_SEARCHES, SUBJECTS, answers
from tests.support import CORPUS, expected, recording

FIREFOX = ("firefox", "shutdown.json.gz")


@pytest.fixture(scope="module")
def firefox():
    return Engine(read_profile(recording(*FIREFOX)))


@pytest.mark.parametrize("folder", CORPUS)
def test_marker_counts(folder):
    counted = 0
    for name, facts in expected(folder)["profiles"].items():
        if wanted := {t["index"]: t["markers"] for t in facts["threads"] if "markers" in t}:
            engine = Engine(read_profile(recording(folder, name)))
            assert {i: len(find_markers(engine, (i,))) for i in wanted} == wanted, name
            counted += sum(wanted.values())
    assert counted


def test_counters(firefox):
    ours = {}
    for index, counter in enumerate(firefox.profile.counters):
        graph = counter_graph(firefox.profile, index, firefox.full_range)
        ours[counter.name, counter.pid] = len(graph.time), [graph.peak] * graph.accumulated
    assert ours == {
        (c["name"], c["pid"]): (c["rangeSampleCount"], [stat["value"] for stat in c["stats"]])
        for c in expected(FIREFOX[0])["profiles"][FIREFOX[1]]["counters"]
    }


def test_processes(firefox):
    tracks = list_tracks(firefox.profile, firefox.thread_choice)
    assert [t.label for t in tracks if t.leads] == [
        "Parent Process",
        "file:// Content",
        "WebExtensions",
    ]
    assert [t.label for t in tracks if t.kind is Kind.COUNTER] == ["Memory", "Process CPU"] * 3


def test_markers_and_searches_match_the_peer(firefox):
    theirs, threads = answers("firefox"), (SUBJECTS["firefox"].marker_thread,)
    counts = {search: len(find_markers(firefox, threads, search)) for search in MARKER_SEARCHES}
    assert counts == theirs["marker_counts"]
    wanted = sorted(map(tuple, theirs["markers"]))
    ours = sorted(
        (m.name, m.start - m.zero, (m.end or m.start) - m.start, m.category.name)
        for m in find_markers(firefox, threads)
    )
    assert [row[::3] for row in ours] == [row[::3] for row in wanted]
    assert (
        max(abs(a[at] - b[at]) for a, b in zip(ours, wanted, strict=True) for at in (1, 2)) < 1e-6
    )
