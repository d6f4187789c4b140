import random

import numpy as np
import pytest

from profviewer.analysis.engine import Engine
from profviewer.analysis.lists.markers import find_markers
from profviewer.analysis.markers.kinds import has_markers, has_network
from profviewer.analysis.markers.network import request_phases
from profviewer.model.tables import Phase
from tests.marker_support import Recording, begin, listed, mark, request, spans


def test_an_end_closes_the_latest_open_start_of_its_name():
    rows = (
        begin("a", 1),
        begin("b", 2),
        begin("a", 3),
        *(mark(name, end=end) for name, end in (("a", 4), ("a", 5), ("b", 6))),
    )
    assert spans(listed(*rows)) == [("a", 1, 5), ("b", 2, 6), ("a", 3, 4)]


def test_unmatched_rows_reach_the_ends_of_the_thread():
    found = listed(mark("early", end=7), begin("late", 90), begin("after", 120), mark("tick", 8))
    assert spans(found) == [
        ("early", 0, 7),
        ("tick", 8, None),
        ("late", 90, 100),
        ("after", 120, 120),
    ]
    assert [marker.duration_text for marker in found] == ["≥ 7 ms", "", "≥ 10 ms", "≥ 0 ms"]


def test_payloads_merge_and_the_ends_values_win():
    start = begin("a", 1, type="T", kept=1, both="start", stack="main;f")
    (marker,) = listed(start, mark("a", end=2, both="end"))
    assert marker.payload == {"type": "T", "kept": 1, "both": "end"}
    assert marker.type == "T"
    assert marker.details()[-3:] == ["Stack:", "    f", "    main"]


def test_names_pair_by_text_even_if_the_string_table_repeats_it():
    profile = Recording().thread(markers=[begin("a", 1), mark("b", end=2)]).build()
    strings = ["a" if text == "b" else text for text in profile.strings]
    assert spans(find_markers(Engine(profile.replace(strings=strings)), (0,))) == [("a", 1, 2)]


@pytest.mark.parametrize("seed", range(20))
def test_pairing_agrees_with_a_stack_for_each_name(seed):
    choose, rows, wanted, opened = random.Random(seed).choice, [], [], {"a": [], "b": [], "c": []}
    for time in range(1, 90):
        name, phase = choose("abc"), choose([Phase.START, Phase.END, Phase.END, Phase.START, 0])
        if phase == Phase.START:
            rows.append(begin(name, time))
            opened[name].append(time)
        elif phase == Phase.END:
            rows.append(mark(name, end=time))
            wanted.append((name, opened[name].pop() if opened[name] else 0, time))
        else:
            rows.append(mark(name, time))
            wanted.append((name, time, None))
    wanted += [(name, time, 100) for name, times in opened.items() for time in times]
    assert spans(listed(*rows)) == sorted(wanted, key=lambda m: (m[1], -(m[2] or m[1])))


def test_requests_pair_by_id():
    one, two = request(1, 10, 12, 50, count=7), request(2, 11, 13, 20)
    rows = one[0], two[0], two[1], one[1], request(3, 60, 61, 0)[0], request(4, 0, 70, 80)[1]
    found = listed(*rows)
    assert spans(found) == [
        ("Load 4", 0, 80),
        ("Load 1", 10, 50),
        ("Load 2", 11, 20),
        ("Load 3", 60, 100),
    ]
    payload = list(found)[1].payload
    assert (payload["startTime"], payload["fetchStart"], payload["count"]) == (10, 12, 7)


def test_the_phases_of_a_request_cover_it_and_skip_times_out_of_order():
    times = {"connectStart": 2, "requestStart": 14, "responseStart": 30, "responseEnd": 45}
    assert [(p.name, p.start, p.end) for p in request_phases(times, 10, 50)] == [
        ("Queued", 10, 14),
        ("Waiting for the response", 14, 30),
        ("Receiving", 30, 45),
        ("Waiting for the main thread", 45, 50),
    ]


def test_a_screenshot_lasts_until_the_next_of_its_window():
    def shot(time, window, **url):
        return mark(window, time, type="CompositorScreenshot", windowID=window, **url)

    rows = shot(1, "a", url=""), shot(2, "b", url=""), shot(5, "a", url=""), shot(9, "b")
    assert spans(listed(*rows)) == [("a", 1, 5), ("b", 2, 9), ("a", 5, 100), ("b", 9, None)]


@pytest.mark.parametrize("column", ["event_delay", "responsiveness"])
def test_jank_ends_at_each_peak_of_50_ms_or_more(column):
    delays = [0, 49, 0, 30, np.nan, 70, 70, 5, 50]
    samples = {"time": np.arange(9) * 100, column: delays}
    found = listed(stacks=["main"] * 9, samples=samples)
    assert spans(found) == [("Jank", 530, 600), ("Jank", 750, 800)]


def test_a_message_lasts_from_its_sender_to_its_receiver():
    def step(time, direction, other, phase="endpoint", seqno=1):
        fields = {"otherPid": other, "messageSeqno": seqno, "messageType": "PTab::Msg"}
        return mark(
            "IPC", time, type="IPC", startTime=time, direction=direction, phase=phase, **fields
        )

    transfer = [step(11, "sending", "2", "transferStart"), step(12, "sending", "2", "transferEnd")]
    recording = (
        Recording()
        .thread(
            "parent", markers=[step(10, "sending", "2"), step(40, "sending", "2", seqno=2)], pid="1"
        )
        .thread("io", markers=transfer, pid="1")
        .thread("child", markers=[step(15, "receiving", 1)], pid="2")
    )
    engine = Engine(recording.build())
    sent, carried, received = (find_markers(engine, (thread,)) for thread in range(3))
    assert spans(sent) == [("IPCOut", 10, 15), ("IPCOut", 40, 40)]
    assert spans(carried) == [("IPCOut", 10, 15)]
    assert spans(received) == [("IPCIn", 10, 15)]
    assert received.marker(0).label("table") == "PTab::Msg, received from parent (thread 0)"
    assert len(find_markers(engine, (0,), "child")) == 1


def test_threads_interleave_by_time_and_keep_their_own_payloads():
    recording = Recording().thread(markers=[mark("a", 1, n=1), mark("a", 5, n=3)])
    profile = recording.thread("other", markers=[mark("b", 3, n=2)]).build()
    found = find_markers(Engine(profile), (0, 1))
    assert [(m.thread, m.payload["n"]) for m in found] == [(0, 1), (1, 2), (0, 3)]
    assert spans(find_markers(Engine(profile), (0, 1), "n:2")) == [("b", 3, None)]


def test_quick_checks():
    plain, marked = Recording().thread().build(), Recording().thread(markers=[mark("a", 1)]).build()
    loading = Recording().thread(markers=request(1, 1, 2, 3)).build()
    assert [has_markers(p) for p in (plain, marked, loading)] == [False, True, True]
    assert [has_network(p) for p in (plain, marked, loading)] == [False, False, True]
