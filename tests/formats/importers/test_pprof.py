"""What pprof's weights measure, and the frames that a file asks to drop."""

import itertools
import os
import re

import pytest

from profviewer.cli.main import main
from profviewer.formats.importers.regex import Regex, UnusablePattern
from profviewer.model.builder import Interner
from profviewer.model.metric import Metric
from tests.formats.importers.reading import folded, read
from tests.formats.importers.specimens import message


def pprof(rows, types="space/bytes", period=("", 0), drop="", keep="", file="", nanos=0):
    """`rows` has the values of each path. In a path, `a+b` is b inlined into a."""
    text, functions, locations = Interner({"": 0}), Interner({"": 0}), Interner({"": 0})

    def kind(name):
        return message(*zip((1, 2), (text[part] for part in name.split("/")), strict=False))

    fields = [(1, kind(name)) for name in types.split()]
    for path, amounts in rows.items():
        places = ((1, locations[place]) for place in reversed(path.split(";")))
        fields.append((2, message(*places, *((2, amount) for amount in amounts))))
    for place, number in list(locations.items())[1:]:
        lines = ((4, message((1, functions[f]), (2, 1))) for f in reversed(place.split("+")))
        fields.append((4, message((1, number), *lines)))
    for name, number in list(functions.items())[1:]:
        fields.append((5, message((1, number), (2, text[name]), (4, text[file]))))
    fields += [(7, text[drop]), (8, text[keep]), (9, nanos), (11, kind(period[0])), (12, period[1])]
    return message(*fields, *((6, each.encode()) for each in text))


@pytest.mark.parametrize(
    ("unit", "weight", "ours"),
    [
        ("ns", 0.002, "ms"),
        ("us", 2, "ms"),
        ("Milliseconds", 2000, "ms"),
        ("s", 2e6, "ms"),
        ("secs", 2e6, "ms"),
        ("B", 2000, "bytes"),
        ("kb", 2_048_000, "bytes"),
        ("MBytes", 2000 << 20, "bytes"),
        ("count", 2000, "samples"),
    ],
)
def test_units(unit, weight, ours):
    profile = read(pprof({"f": [2000]}, f"x/{unit}"))
    assert (folded(profile), profile.threads[0].samples.unit) == ({"f": weight}, ours)


@pytest.mark.parametrize(
    ("kind", "period", "metric"),
    [
        ("cpu/ns", ("cpu/nanoseconds", 10**7), ("ms", 10, "ms", True)),
        ("samples/count", ("cpu/nanoseconds", 10**7), ("samples", 10, "ms", False)),
        ("samples/count", ("cycles/count", 500), ("samples", 500, "events", False)),
        ("samples/count", ("", 0), ("samples", None, "", False)),
        ("alloc_space/bytes", ("space/bytes", 4096), ("bytes", 4096, "bytes", True)),
        ("alloc_objects/count", ("space/bytes", 4096), ("samples", 1, "events", True)),
        ("contentions/count", ("contentions/count", 1), ("samples", 1, "events", False)),
        ("delay/nanoseconds", ("contentions/count", 1), ("ms", None, "ms", True)),
    ],
)
def test_what_a_sample_stands_for(kind, period, metric):
    samples = read(pprof({"f": [5]}, kind, period)).threads[0].samples
    assert samples.metric == Metric(kind.split("/")[0], *metric)


def test_a_default_type_that_is_all_zero_gives_way():
    data = pprof({"f": [64, 2, 0]}, "alloc_space/bytes objects/count inuse_space/bytes")
    assert folded(read(data)) == {"f": 64}
    assert "inuse_space" in read(data).warnings[0]
    assert folded(read(data, sample_type="inuse_space")) == {}


PRUNED = {
    "main;load;malloc;sbrk": "main;load",
    "main;.malloc(unsigned long)": "main",
    "main;load+malloc+inner;sbrk": "main;load",
    "main;malloc+inner": "main",
    "malloc;main;tc_new;x": "malloc;main",
    "main;tc_keep;x": "main;tc_keep;x",
    "main;mallocx": "main;mallocx",
    "main;(anonymous namespace)::grow(int)": "main",
}
PATTERNS = {"drop": r"malloc|tc_.*|\(anonymous namespace\)::grow", "keep": "tc_keep"}


@pytest.mark.parametrize("path", PRUNED)
def test_dropped_frames_go_with_all_that_they_call(path):
    profile = read(pprof({path: [8], "other": [1]}, **PATTERNS))
    assert (folded(profile), profile.warnings) == ({PRUNED[path]: 8, "other": 1}, ())


@pytest.mark.parametrize("pattern", ["(", "a)", "*", r"\pL", "((a{999}){999}){999}", "(" * 999])
def test_an_unusable_pattern_drops_nothing_and_says_so(pattern):
    profile = read(pprof({"main;a": [1]}, drop=pattern))
    assert folded(profile) == {"main;a": 1}
    assert "not applied" in profile.warnings[0]


@pytest.mark.parametrize(
    "pattern",
    ["a*b|c", "(a|)+?b{2,3}", "^(?:a.?)*$", "[^a]{2,}", r"(?i)A\w", "(?i:A)B|a{2}", "a^b|[]a-b]c"],
)
def test_patterns_match_as_pythons_do(pattern):
    ours = Regex(pattern)
    for text in ("".join(t) for n in range(1, 6) for t in itertools.product("abc", repeat=n)):
        assert ours.matches(text) == bool(re.fullmatch(pattern, text)), text


def test_gos_own_syntax():
    assert Regex(r"\Qnew[]\E[[:digit:]_]+\z").matches("new[]1_")
    with pytest.raises(UnusablePattern):
        Regex("a**(?=b)")


def test_a_pattern_that_backtracks_for_years_is_quick():
    assert not Regex("(a*)*(a|aa)+b").matches("a" * 100_000)


@pytest.mark.parametrize(("edited", "is_doubted"), [(-60, False), (60, True)])
def test_source_newer_than_a_heap_profile_says_so(edited, is_doubted, tmp_path, capsys):
    recorded, source, path = 1_700_000_000, tmp_path / "a.go", tmp_path / "heap.pb"
    source.write_text("func f() {}\n")
    os.utime(source, (recorded + edited,) * 2)
    path.write_bytes(pprof({"f": [1 << 30]}, file=str(source), nanos=recorded * 10**9))
    assert main(["source", str(path), "f", "--no-cache"]) == 0
    assert ("newer than the recording" in capsys.readouterr().err) == is_doubted
