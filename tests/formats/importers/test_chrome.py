import orjson
import pytest

from profviewer.errors import ProfileError
from profviewer.formats.importers import spans
from profviewer.formats.importers.chrome import cut
from profviewer.model.metric import Metric
from tests.formats.importers import specimens
from tests.formats.importers.reading import folded, markers, read

CPU = {"(root);main;(anonymous)": 3, "(root);(idle)": 1}


def test_cpuprofile_keeps_every_sample_however_close_or_late():
    profile = read(specimens.cpuprofile())
    assert folded(profile) == CPU
    assert profile.threads[0].samples.time.tolist() == [1.1, 1.15, 1.2, 2.05]
    assert profile.meta.recorded_range[1] > 2.05
    assert set(profile.funcs.line[profile.funcs.is_js].tolist()) == {5}


def test_cpuprofile_with_only_hit_counts():
    document = specimens.cpuprofile()
    del document["samples"], document["timeDeltas"]
    assert folded(read({"id": 1, "result": {"profile": document}})) == CPU


def test_nested_cpuprofile_and_heap_profile():
    leaf = {"id": 2, "functionName": "f", "url": "a.js", "lineNumber": 3, "children": []}
    head = {"id": 1, "functionName": "(root)", "children": [leaf]}
    old = {
        "head": head,
        "startTime": 1,
        "endTime": 2,
        "samples": [2, 1],
        "timestamps": [1.1e6, 1.2e6],
    }
    profile = read(old)
    assert folded(profile) == {"(root);f": 1, "(root)": 1}
    assert profile.threads[0].samples.time.tolist() == [1100, 1200]
    heap = read({"head": {**head, "selfSize": 0, "children": [{**leaf, "selfSize": 512}]}})
    assert (folded(heap), heap.threads[0].samples.unit) == ({"(root);f": 512}, "bytes")


def test_a_cycle_of_nodes_is_refused():
    document = specimens.cpuprofile()
    document["nodes"][0]["children"] = [1]
    with pytest.raises(ProfileError, match="cycle"):
        read(document)


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        lambda events: {"traceEvents": events},
        lambda events: orjson.dumps(events)[:-1] + b",\n",
    ],
)
def test_trace_joins_chunks_on_the_sampled_thread(wrap):
    profile = read(wrap(specimens.trace()))
    assert [(t.name, t.tid) for t in profile.threads] == [
        ("CrRendererMain", "5:1"),
        ("Chrome Thread", "5:2"),
    ]
    assert folded(profile) == {"(root);f": 3, "(root);(program)": 1}
    assert profile.threads[0].samples.time.tolist() == [1.2, 1.4, 1.6, 1.8]


def test_trace_markers_pair_by_nesting_or_by_id():
    profile = read(specimens.trace())
    assert markers(profile) == [
        ("Layout", 1, 3, {"type": "Layout", "type2": "full", "nodes": 4}),
        ("Fetch", 1, 4, None),
        ("Fetch", 2, 7, None),
    ]
    task, (name, start, _, picture) = markers(profile, 1)
    assert task == ("Task", 5, 5.5, None)
    assert (name, start) == ("CompositorScreenshot", 6)
    assert (picture["windowWidth"], picture["windowHeight"]) == (40, 30)


def test_trace_with_its_own_stack_frames():
    frames = {"1": {"name": "[root]"}, "2": {"name": "f", "parent": 1}}
    samples = [{"ts": str(time), "pid": 1, "tid": "2", "sf": 2, "weight": "1"} for time in (10, 20)]
    document = {"traceEvents": [], "stackFrames": frames, "samples": samples}
    assert folded(read(document)) == {"[root];f": 2}


def test_a_sample_lasts_until_the_next_in_time():
    profile = read(specimens.cpuprofile())  # at 1.1, 1.2, 1.15 (idle) and 2.05 ms
    counts, times = profile.threads[0].sampled
    assert (counts.metric.period_unit, times.metric) == ("", Metric("wall-time", "ms"))
    want = {"(root);main;(anonymous)": 0.05 + 0.85 + 0.95 / 3, "(root);(idle)": 0.05}
    assert folded(profile, times) == pytest.approx(want)


@pytest.mark.parametrize(("count", "warnings"), [(5, 0), (3, 1), (9, 1)])
def test_time_deltas_may_differ_in_number_from_the_samples(count, warnings):
    profile = read(specimens.cpuprofile() | {"timeDeltas": [100] * count})
    assert (folded(profile), len(profile.warnings)) == (CPU, warnings)
    assert profile.threads[0].other_metrics[0].total_weight() == pytest.approx(0.4)


def test_a_lost_chunk_costs_only_the_names_that_it_held():
    events = specimens.trace()
    del events[2]
    profile = read(events)
    assert folded(profile) == {"(lost frames);(program)": 1, "(lost frames)": 1}
    assert "lost" in profile.warnings[0]


def test_chunks_without_their_profile_are_reported():
    events = specimens.trace()
    del events[1]
    assert "lost the start" in read(events).warnings[0]


@pytest.mark.parametrize("opening", [b"", b'{"metadata":{"a":[{}]},"traceEvents":'])
def test_a_trace_cut_anywhere_gives_its_whole_events(opening, monkeypatch):
    monkeypatch.setattr(cut, "_BLOCK", 97)
    whole = opening + orjson.dumps(specimens.trace())[:-1] + b","
    last = orjson.dumps({"name": '}]"\\', "ph": "i", "args": {"a": [{"b": True}, 1.5]}})
    for end in range(1, len(last)):
        profile = read(whole + last[:end])
        assert folded(profile) == {"(root);f": 3, "(root);(program)": 1}
        assert "cut short" in profile.warnings[0]


def test_a_trace_cut_in_a_long_list_or_after_its_events():
    whole = b'{"traceEvents":' + orjson.dumps(specimens.trace())
    for text in (whole[:-1] + b',{"a":[' + b"1000," * 9000, whole + b',"metadata":{"a":{},"b'):
        assert folded(read(text)) == {"(root);f": 3, "(root);(program)": 1}


def span(name, start, end=None, phase="X", **rest):
    length = {} if end is None else {"dur": (end - start) * 1000}
    return {"name": name, "ph": phase, "ts": start * 1000, "pid": 1, "tid": 1, **length, **rest}


@pytest.mark.parametrize(
    "events",
    [
        [span("a", 0, 10), span("b", 1, 7), span("c", 1, 7), span("d", 7, 10)],
        [span("c", 1, 7), span("b", 1, 7), span("d", 7, 10), span("a", 0, 10)],
        [
            *(span(name, at, phase="B") for name, at in (("a", 0), ("b", 1), ("c", 1))),
            *(span("", at, phase="E") for at in (7, 7, 10)),
            span("d", 7, 10),
        ],
    ],
)
def test_a_trace_of_spans_weighs_their_durations(events):
    others = [
        span("fetch", 2, phase="b", id=1),
        span("fetch", 30, phase="e", id=1),
        span("Total b", 0, 6, tid=2, args={"count": 1, "avg ms": 6}),
        span("e", 3, 5, tid=3),
    ]
    profile = read(events + others)
    trees = {thread.tid: folded(profile, thread.samples) for thread in profile.threads}
    assert trees == {"1:1": {"a": 1, "a;b;c": 6, "a;d": 3}, "1:2": {}, "1:3": {"e": 2}}
    assert sum(len(thread.markers) for thread in profile.threads) == 7
    assert (profile.threads[0].samples.unit, profile.warnings) == ("ms", ())
    assert profile.meta.recorded_range[1] >= 30


def test_spans_that_overlap_or_never_end_count_each_instant_once():
    profile = read([span("a", 0, phase="B"), span("b", 1, 4), span("c", 3, 8), span("d", 5, 5)])
    assert folded(profile) == {"a": 1, "a;b": 2, "a;b;c": 1, "a;c": 4}
    assert "no end" in profile.warnings[0]


def test_spans_too_tangled_for_a_tree_stay_markers(monkeypatch):
    monkeypatch.setattr(spans, "_MOST_MOVES", 100)
    profile = read([span("a", start, start + 50) for start in range(50)])
    assert (folded(profile), len(markers(profile))) == ({}, 50)
    assert "overlap" in profile.warnings[0]
