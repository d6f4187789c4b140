import orjson
import pytest

from profviewer.analysis.engine import Engine
from profviewer.analysis.query import Query
from profviewer.analysis.view import View
from profviewer.errors import ProfileError
from tests.formats.importers import specimens
from tests.formats.importers.reading import column_of, folded, functions, markers, read


def test_subprocesses_at_any_depth_are_moved_onto_the_roots_clock():
    profile = read(specimens.gecko())
    assert [t.pid for t in profile.threads] == ["1", "2", "3"]
    last = profile.threads[2]
    assert last.samples.time.tolist() == [21, 22, 23, 24]
    assert (last.start, last.process_start) == (20.5, 20)
    assert last.markers.start.tolist() == [21, 22]
    assert last.js_allocations.time.tolist() == [22]
    assert [(c.thread, c.samples.time.item()) for c in profile.counters] == [
        (0, 1),
        (1, 11),
        (2, 21),
    ]
    assert folded(profile, last.samples) == {
        "(root);run;0x7000000120": 1,
        "(root);run;0x7000000120;load": 1,
        "(root);bg": 1,
    }


def test_addresses_are_lib_relative_and_callers_point_into_the_call():
    profile = read(specimens.gecko())
    thread = profile.threads[1]
    leaf, caller = thread.samples.stack[:2]
    assert column_of(profile, leaf, "address") == [-1, -1, 0x1120]
    assert column_of(profile, caller, "address") == [-1, -1, 0x111F, -1]
    assert column_of(profile, thread.native_allocations.stack[0], "address")[-1] == 0x111F
    assert [lib.name for lib in profile.libs] == ["xul"]


def test_scripts_get_their_origin_or_extension():
    profile = read(specimens.gecko())
    resources = {
        name: resource for name, resource, *_ in functions(profile, profile.threads[0].samples)
    }
    assert resources["run"] == resources["load"] == "https://a.org"
    assert resources["bg"] == 'Extension "Blocker" (ID: x@y)'


def test_allocations_leave_the_markers():
    profile = read(specimens.gecko())
    thread = profile.threads[1]
    assert folded(profile, thread.js_allocations) == {"(root);run": 48}
    assert folded(profile, thread.native_allocations) == {"(root);run;0x7000000120": -16}
    collection, text = (payload for *_, payload in markers(profile, 1))
    assert collection["timings"] == {"phase_times": {"mark": 2000}, "mmu_20ms": 0.5}
    assert text["name"] == "Paint"
    assert column_of(profile, thread.markers.stack[1], "line") == [-1, 9]


def test_version_4_keeps_libs_and_subprocesses_as_json_text():
    root = specimens.gecko()
    child = root.pop("processes")[0] | {"processes": []}
    root["meta"] = {"version": 4, "startTime": 1000, "interval": 1}
    root["libs"] = orjson.dumps(root["libs"]).decode()
    root["threads"].append(orjson.dumps(child).decode())
    root["threads"][0]["frameTable"]["data"][1][3] = 512
    profile = read(root)
    assert [t.samples.time[0] for t in profile.threads] == [1, 11]
    stack = profile.threads[0].samples.stack[0]
    assert profile.categories[column_of(profile, stack, "category")[1]].name == "Network"
    assert column_of(profile, stack, "address")[-1] == 0x1120


@pytest.mark.parametrize("wrap", [lambda group: group, lambda group: [group]])
def test_old_counters_keep_their_samples_in_groups(wrap):
    root = specimens.gecko()
    counter = root["counters"][0]
    counter["sample_groups"] = wrap({"samples": counter.pop("samples")})
    assert read(root).counters[0].samples.count.tolist() == [8]


@pytest.mark.parametrize(
    ("table", "column"), [("samples", 1), ("stackTable", 0), ("frameTable", 0)]
)
def test_an_index_cannot_reach_into_the_next_thread(table, column):
    root = specimens.gecko()
    root["threads"][0][table]["data"][1][column] = 6
    with pytest.raises(ProfileError, match=f"out of range.*{table}"):
        read(root)


def test_a_newer_version_is_refused():
    root = specimens.gecko()
    root["meta"]["version"] = 37
    with pytest.raises(ProfileError, match="version 37"):
        read(root)


@pytest.mark.parametrize("unwrap", range(4))
def test_devtools_samples_in_any_wrapping(unwrap):
    document = specimens.devtools()
    for keys in [["profile"], ["threads", 0], ["samples"]][:unwrap]:
        for key in keys:
            document = document[key]
    profile = read(document)
    assert folded(profile) == {"(root);A;B;C": 2, "(root);A;B;D": 1, "(root);A;E;F": 1}
    assert profile.threads[0].samples.time.tolist() == [5, 11, 14, 20]


def content_functions(profile):
    view = View(Engine(profile), Query(threads=(0,), only="content"))
    return {view.profile.func_name(func) for func in view.functions.label.tolist()}


def test_content_filter_keeps_only_a_pages_own_scripts():
    frames = [
        "http://A",
        "b (https://a.org/x.js:1:2)",
        "c (file:///x.js)",
        "chrome://D",
        "e (resource://gre/l.js -> https://a.org/x.js:1:2)",
        "f (https://a.org/l.js -> https://a.org/y.js:3)",
        {"location": "g (https://a.org/x.js:5)", "category": 16},
        "h (chrome://browser/x.js:5)",
        "js::Run",
    ]
    assert content_functions(read(specimens.devtools(frames))) == {"http://A", "b", "c", "f"}
    assert content_functions(read(specimens.gecko())) == {"run"}


def test_cleopatra_sample_without_a_time_is_kept():
    profile = read(specimens.cleopatra())
    assert folded(profile) == {"main;f": 1, "main": 1}
    assert markers(profile) == [("Click", 3, None, None)]


def test_unknown_keys_are_kept():
    made = specimens.gecko()
    for holder in (made, made["threads"][0], made["counters"][0]):
        holder["ours"] = [1]
    profile = read(made)
    holders = (profile, profile.threads[0], profile.counters[0])
    assert [dict(holder.extra) for holder in holders] == [{"ours": [1]}] * 3
