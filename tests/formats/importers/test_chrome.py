import orjson
import pytest

from profviewer.errors import ProfileError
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
