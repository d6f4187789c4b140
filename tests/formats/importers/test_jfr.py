"""Recordings of three chunks each, against `jfr print`."""

from collections import Counter

import pytest

import profviewer
from profviewer.errors import ProfileError
from profviewer.formats.importers.jfr.chunks import whole_chunks
from profviewer.formats.importers.jfr.methods import TRUNCATED
from tests.formats.documents import frames_of
from tests.formats.importers.jfr_writing import chunk
from tests.formats.importers.reading import folded, read
from tests.support import expected, recording

EVENTS = {
    "samples": "jdk.ExecutionSample",
    "native": "jdk.NativeMethodSample",
    "allocated": "jdk.ObjectAllocationSample",
}


@pytest.mark.parametrize("file", ["jdk11.jfr", "jdk21.jfr"])
def test_samples_are_those_of_jfr_print(file):
    profile, figures = read(recording("jfr", file).read_bytes()), expected("jfr")[file]
    frames, totals, leaves, names = profile.frames, Counter(), Counter(), Counter()
    for thread in profile.threads:
        for table in thread.sampled:
            totals[EVENTS[table.metric.name]] += table.total_weight()
        for stack in thread.samples.stack.tolist():
            *_, leaf = path = frames_of(profile, stack)
            names.update(profile.func_name(frames.func[frame]) for frame in path)
            kind = profile.categories[frames.category[leaf]].subcategories[frames.subcategory[leaf]]
            name = profile.func_name(frames.func[leaf]).partition("(")[0]
            leaves[f"{thread.name} {name}:{frames.line[leaf]} {kind}"] += 1
    assert (totals, leaves) == (figures["totals"], figures["leaves"])
    assert (names.pop(TRUNCATED), names.total()) == (figures["truncated"], figures["frames"])
    assert "demo.Work$$Lambda.applyAsInt(int)" in names
    periods = {table.metric.name: table.metric.period for table in profile.threads[1].sampled}
    assert periods == {"samples": 10, "native": 20}  # as in samples.jfc
    assert ["stackdepth" in warning for warning in profile.warnings] == [True]


def test_source_is_found_by_package_and_outer_class():
    with profviewer.load(recording("jfr/jdk21.jfr")) as opened:
        source = opened.source("countOdd")
    line = source["lines"][20]
    assert (source["file"], line["self"]) == ("demo/Work.java", 44)
    assert "total = total * 3" in line["text"]


def test_a_period_that_is_not_stated_is_measured():
    data = recording("jfr/jdk11.jfr").read_bytes()
    profile = read(data.replace(b"jdk.ActiveSetting", b"jdk.ActiveNothing"))
    assert profile.threads[0].samples.metric.period == 10
    assert "does not state the period" in profile.warnings[0]


def test_a_cut_recording_keeps_its_whole_chunks():
    data = recording("jfr/jdk21.jfr").read_bytes()
    *_, (last, _) = whole_chunks(data)
    cut, whole = read(data[:-100]), read(data[:last])
    assert len(cut.threads[0].samples) == len(whole.threads[0].samples) > 0
    assert "no whole chunk" in cut.warnings[0]
    with pytest.raises(ProfileError, match="cut short or still being written"):
        read(data[:5000])


def test_a_tripled_method_is_slower_alone():
    report = profviewer.compare(recording("jfr/jdk21.jfr"), recording("jfr/jdk21-tripled.jfr"))
    changed = {f["name"]: f["verdict"] for f in report["functions"] if f["verdict"] != "same"}
    assert changed == {"demo.Work$Counter.countOdd(int)": "slower"}


def test_each_chunk_has_its_own_clock_constants_and_period():
    profile = read(chunk() + chunk(2, "20 ms", "app/Main$$Lambda$7+0x00007f12.345"))
    samples = profile.threads[0].samples
    assert (samples.time.tolist(), samples.unit) == ([100, 200, 2100, 2200], "ms")
    assert folded(profile) == {"app.Main$Inner.run()": 20, "app.Main$$Lambda.run()": 40}


def test_source_is_found_in_a_maven_project(tmp_path):
    (folder := tmp_path / "src/main/java/app").mkdir(parents=True)
    (folder / "Main.java").write_text("".join(f"line {n}\n" for n in range(1, 10)))
    (tmp_path / "out.jfr").write_bytes(chunk())
    with profviewer.load(tmp_path / "out.jfr") as opened:
        assert opened.source("run")["lines"][6].items() >= {"text": "line 7", "self": 2}.items()


def test_overloads_are_functions_of_their_own():
    overloads = {"(J[[Z)I": "long, boolean[][]", "([La/B$C;BLD;)La/E;": "a.B$C[], byte, D"}
    chunks = (chunk(at, descriptor=descriptor) for at, descriptor in enumerate(overloads))
    names = [f"app.Main$Inner.run({parameters})" for parameters in overloads.values()]
    assert folded(read(b"".join(chunks))) == dict.fromkeys(names, 2)
