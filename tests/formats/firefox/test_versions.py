import json
import math

import pytest

from profviewer.errors import ProfileError
from profviewer.formats.firefox.locations import Location, parse_location
from profviewer.model.tables import Phase, ResourceKind
from tests.formats.documents import (
    COUNTS,
    counts,
    described,
    document,
    frames_of,
    names_of,
    read,
    table,
)


@pytest.mark.parametrize("version", range(76))
def test_every_version_gives_the_same_recording(version):
    profile = read(document(version))
    frames, (thread,) = profile.frames, profile.threads
    unweighted = {"main": (1, 4), "work": (2, 2), "idle": (1, 1)}
    assert profile.version == version
    assert counts(profile) == (COUNTS if version >= 29 else unweighted)
    assert (thread.pid, thread.samples.time.tolist()) == ("7", [1, 2, 3, 4, 5])
    assert [lib.name for lib in profile.libs] == ["libapp.so"]
    main, work = frames_of(profile, thread.samples.stack[0])
    _, idle = frames_of(profile, thread.samples.stack[2])
    rows = [main, work, idle]
    assert frames.address[rows].tolist() == [16, 32, -1]
    assert frames.lib[rows].tolist() == [0, 0, -1]
    assert frames.line[rows].tolist() == [3, 9, -1]
    assert [profile.func_file(f) for f in frames.func[rows]] == ["app.c", "app.c", None]
    assert [profile.func_resource(f) for f in frames.func[rows]] == ["libapp.so"] * 2 + [None]
    assert profile.categories[frames.category[main]].name == "JavaScript"
    assert frames.category[work] == -1
    assert thread.markers.payloads.get(0) == {"type": "Note", "text": "hello", "cause": {}}
    assert names_of(profile, thread.markers.stack[0]) == ["main", "idle"]
    assert thread.markers.start[0] == 2 and math.isnan(thread.markers.end[0])


@pytest.mark.parametrize("version", [49, 75])
def test_whole_numbers_may_have_a_point(version):
    pointed = json.loads(json.dumps(document(version)), parse_int=float)
    assert described(read(pointed)) == described(read(document(version)))


def test_newer_version_is_refused_naming_both():
    with pytest.raises(ProfileError, match=r"test.json: .*version 76 .*version 75"):
        read(document(76))


def test_a_frame_that_is_both_caller_and_leaf_gets_two_addresses():
    profile = read(document(37))
    stacks = profile.threads[0].samples.stack
    as_caller, as_leaf = frames_of(profile, stacks[0])[0], frames_of(profile, stacks[4])[0]
    assert profile.frames.address[[as_caller, as_leaf]].tolist() == [16, 17]
    assert 31 not in profile.frames.address


@pytest.mark.parametrize("version", [20, 49, 57, 59])
def test_threads_with_tables_of_their_own_share_functions(version):
    both = document(version)
    (second,) = document(version)["threads"]
    second["funcTable"]["name"] = [0, 2, 1]
    second["funcTable"]["resource"] = [0, -1, 0]
    column = second["funcTable"]["source" if version >= 58 else "fileName"]
    column[:] = [column[1], None, column[1]]
    both["threads"].append(second)
    profile = read(both)
    assert (len(profile.funcs), len(profile.sources), len(profile.libs)) == (3, 1, 1)
    assert counts(profile, 1)["idle"] == counts(profile, 0)["work"]
    assert names_of(profile, profile.threads[1].markers.stack[0]) == ["main", "work"]


def test_an_index_may_not_reach_into_the_next_threads_table():
    both = document(49)
    both["threads"] += document(49)["threads"]
    both["threads"][0]["samples"]["stack"][0] = 3
    with pytest.raises(ProfileError, match=r"index out of range.*threads\[0\].samples"):
        read(both)


def test_inline_flags_become_depths():
    flagged = document(75)
    flagged["shared"]["stackTable"]["prefixOffset"] = [0, 1, 1]
    flagged["shared"]["frameTable"]["flags"] = [22, 19, 1]
    assert read(flagged).frames.inline_depth.tolist() == [0, 1, 2]


def test_signed_addresses_are_read_as_unsigned():
    signed = document(70)
    signed["shared"]["frameTable"]["address"][1] = -16
    assert read(signed).frames.address.tolist() == [16, 2**32 - 16, -1]


def test_stack_categories_are_used_only_if_frames_have_none():
    lean = document(48)
    thread = lean["threads"][0]
    thread["stackTable"] |= {"category": [0, 1, 0], "subcategory": [0, 0, 0]}
    assert read(lean).frames.category.tolist() == [1, -1, -1]
    del thread["frameTable"]["category"]
    assert read(lean).frames.category.tolist() == [0, 1, 0]


def test_jit_tiers_become_subcategories():
    old = document(53)
    old["threads"][0]["frameTable"]["implementation"] = [None, 6, None]
    profile = read(old)
    category = profile.categories[profile.frames.category[1]]
    assert category.subcategories[profile.frames.subcategory[1]] == "JIT (hello)"


def test_oldest_js_names_are_split_and_grouped_by_origin():
    old = document(3)
    thread = old["threads"][0]
    thread["stringArray"][1] = "tick (https://example.org/a.js:12)"
    thread["stringArray"][2] = "AutoEntryScript timer"
    thread["stringArray"][3] = "https://example.org/a.js"
    thread["funcTable"]["isJS"][1] = True
    thread["resourceTable"] |= {"type": [ResourceKind.URL], "lib": []}
    profile = read(old)
    assert [profile.func_name(f) for f in range(3)] == ["main", "tick", "timer"]
    assert (profile.func_file(1), profile.funcs.line[1]) == ("https://example.org/a.js", 12)
    assert profile.func_resource(1) == "https://example.org"
    assert profile.funcs.relevant_for_js.tolist() == [False, False, True]


def test_a_line_left_in_the_file_name_is_moved():
    old = document(17)
    thread = old["threads"][0]
    thread["stringArray"][4] = "a.js:12"
    thread["funcTable"] |= {"isJS": [False, True, False], "lineNumber": [None, 5, None]}
    profile = read(old)
    assert (profile.func_file(1), profile.funcs.line[1], profile.funcs.column[1]) == ("a.js", 12, 5)


def test_funcs_with_addresses_become_native_symbols():
    old = document(35)
    old["threads"][0]["funcTable"]["address"] = [8, 24, -1]
    assert read(old).native_symbols.address.tolist() == [8, 24]


def test_old_marker_times_become_phases():
    old = document(29)
    payloads = [
        {"type": "tracing", "interval": "start"},
        {"type": "tracing", "interval": "end"},
        {"type": "Load", "startTime": 2.5, "endTime": 8},
        None,
    ]
    old["threads"][0]["markers"] = table(name=[5] * 4, time=[1, 2, 8, 9], data=payloads)
    markers = read(old).threads[0].markers
    assert markers.phase.tolist() == [Phase.START, Phase.END, Phase.INTERVAL, Phase.INSTANT]
    assert markers.start[[0, 2, 3]].tolist() == [1, 2.5, 9]
    assert markers.end[[1, 2]].tolist() == [2, 8]


@pytest.mark.parametrize(
    ("version", "key", "wrap"),
    [
        (25, "sampleGroups", lambda samples: {"samples": samples}),
        (47, "sampleGroups", lambda samples: [{"samples": samples}]),
        (48, "samples", lambda samples: samples),
    ],
)
def test_counters_of_every_shape(version, key, wrap):
    samples = wrap(table(time=[1, 2], count=[64, -8]))
    counter = {"name": "malloc", "category": "Memory", "pid": 7, key: samples}
    (counter,) = read(document(version) | {"counters": [counter]}).counters
    assert (counter.pid, counter.samples.count.tolist()) == ("7", [64, -8])
    assert counter.display["graphType"] == "line-accumulated"


def test_old_schemas_and_pages_get_the_newest_shape():
    old = document(34) | {"pages": [{"browsingContextID": 4, "innerWindowID": 9, "url": "u"}]}
    old["meta"]["markerSchema"][0]["data"].append({"label": "Description", "value": "A note"})
    old["threads"][0]["frameTable"]["innerWindowID"] = [0, 9, None]
    profile = read(old)
    schema = profile.meta.marker_schemas[0]
    assert schema["fields"] == [{"key": "text", "format": "unique-string"}]
    assert schema["description"] == "A note"
    assert profile.extra["pages"][0]["tabID"] == 4
    assert profile.threads[0].extra["usedInnerWindowIDs"] == [9]


@pytest.mark.parametrize(
    ("text", "location"),
    [
        ("f(int) (in libc) + 12", Location("f(int)", lib="libc")),
        ("f (in libc) (a.c:3)", Location("f", lib="libc")),
        ("f (a -> b.js:3:4)[2]", Location("f", None, "b.js", 3, 4, 2, True)),
        ("b.js:3", Location("(root scope) b.js", None, "b.js", 3, None, None, True)),
        ("Paint (all)", Location("Paint (all)")),
    ],
)
def test_location_strings(text, location):
    assert parse_location(text) == location
