"""Real recordings, against what the Firefox Profiler makes of them."""

import gzip
import re

import numpy as np
import orjson
import pytest

from profviewer.formats.read import read_profile
from profviewer.model.metric import SAMPLES
from tests.formats.importers.reading import folded, functions, read
from tests.support import expected, public, public_expected, recording

EXACT = [
    "firefox-profiler/dhat.json.gz",
    "firefox-profiler/flamegraph.txt",
    "firefox-profiler/gecko-1.json",
    "firefox-profiler/gzip.perf.gz",
    "firefox-profiler/hello.cjs-20231120T211435.cpuprofile",
    "firefox-profiler/simple-perf.txt.gz",
    "firefox-profiler/simpleperf-cpu-clock.trace.gz",
    "firefox-profiler/test.chrome-unchunked.json",
    "firefox-profiler/test.perf.gz",
    "speedscope/Firefox/59/simple-firefox.json",
    "speedscope/Firefox/61/recursion.json",
    "speedscope/Firefox/63/simple-firefox.json",
    "speedscope/stackcollapse/recursion.txt",
    "speedscope/stackcollapse/simple-crlf.txt",
    "speedscope/stackcollapse/simple.txt",
]


def by_name(profile, samples):
    return {
        name: {"self": own, "total": total} for name, _, own, total in functions(profile, samples)
    }


def check(profile, samples, want):
    got = by_name(profile, samples)
    assert {name: got[name] for name in want["functions"]} == want["functions"]
    assert sum(row[2] for row in functions(profile, samples)) == want["self_sum"]
    assert samples.unit == want["weight_type"].removeprefix("tracing-")


@pytest.mark.parametrize("name", EXACT)
def test_public_file_gives_the_engines_numbers(name):
    profile, want = read_profile(public(name)), public_expected(name)
    thread = profile.threads[want["thread"]]
    assert [len(t.samples) for t in profile.threads] == want["sample_counts"]
    assert thread.name == want["thread_name"]
    samples = thread.native_allocations or thread.samples
    if profile.format == "perf-script":  # the engine counts samples, whatever their periods
        samples = samples.replace(weight=None, metric=SAMPLES)
    check(profile, samples, want)


@pytest.mark.parametrize("name", ["gzip.perf.gz", "test.perf.gz"])
def test_public_perf_text_weighs_the_sum_of_its_periods(name):
    path = public("firefox-profiler", name)
    periods = re.findall(rb": +(\d+) cycles", gzip.decompress(path.read_bytes()))
    total = sum(thread.samples.total_weight() for thread in read_profile(path).threads)
    assert total == sum(map(int, periods))


def test_chrome_trace_holds_the_samples_that_the_engine_keeps_and_those_it_thins_out():
    name = "firefox-profiler/test.chrome.gz"
    profile, want = read_profile(public(name)), public_expected(name)
    thread = profile.threads[want["thread"]]
    assert thread.name == want["thread_name"]
    assert [len(t.samples) > 0 for t in profile.threads] == [n > 0 for n in want["sample_counts"]]
    kept, last = [], -np.inf
    for row, time in enumerate(thread.samples.time.tolist()):
        if time - last >= 0.5:
            kept.append(row)
            last = time
    assert len(kept) == pytest.approx(want["self_sum"], rel=0.005)
    got = by_name(profile, thread.samples.take(np.array(kept)))
    for function in ("(idle)", "(program)", "search"):
        assert got[function]["self"] == pytest.approx(want["functions"][function]["self"], abs=4)


def test_trace_without_samples_weighs_the_time_that_its_spans_cover():
    name = "firefox-profiler/chrome-tracing.json.gz"
    profile, want = read_profile(public(name)), public_expected(name)
    assert len(profile.threads) == len(want["sample_counts"])
    assert profile.threads[want["thread"]].name == want["thread_name"]
    events = orjson.loads(gzip.decompress(public(name).read_bytes()))["traceEvents"]
    checked = 0
    for thread in profile.threads:
        own = [e for e in events if f"{e['pid']}:{e['tid']}" == thread.tid and e["ph"] in "BX"]
        if all("dur" in event for event in own):
            covered = until = 0
            for start, end in sorted((e["ts"], e["ts"] + e["dur"]) for e in own):
                covered += max(end - max(start, until), 0)
                until = max(until, end)
            assert thread.samples.total_weight() == pytest.approx(covered / 1000)
            checked += covered > 0
    assert checked > 5


def test_art_trace_gives_the_time_that_the_engine_resamples():
    name = "firefox-profiler/art-trace-regular.trace.gz"
    profile, want = read_profile(public(name)), public_expected(name)
    thread = profile.threads[want["thread"]]
    assert thread.name == want["thread_name"]
    tick = thread.samples.total_weight() / want["self_sum"]
    ticks = [t.samples.total_weight() / tick for t in profile.threads]
    assert ticks == pytest.approx(want["sample_counts"], rel=0.1, abs=1.5)
    got = by_name(profile, thread.samples)
    for function, numbers in want["functions"].items():
        assert got[function]["total"] / tick == pytest.approx(numbers["total"], rel=0.01, abs=3)


@pytest.mark.parametrize(
    ("folder", "name"),
    [
        ("firefox", "shutdown.json.gz"),
        ("other", "particles.perf.txt"),
        ("other", "particles-pid-header.perf.txt"),
        ("other", "hot.cpuprofile"),
        ("other", "pyspy.collapsed.txt"),
    ],
)
def test_corpus_recording(folder, name):
    profile = read_profile(recording(folder, name))
    want = expected(folder)["profiles"][name]
    assert (profile.format, profile.version) == (want["format"], want["version"])
    start, end = profile.meta.recorded_range
    assert end - start == pytest.approx(want["durationMs"])
    assert not profile.warnings
    for thread, row in zip(profile.threads, want["threads"], strict=True):
        row = row | row.get("unthinned", {})
        assert (thread.name, thread.pid, thread.tid) == (row["name"], row["pid"], row["tid"])
        assert len(thread.samples) == thread.samples.total_weight() == row["samples"]
        assert len(thread.markers) == row.get("markerRows", 0)
        cpu = thread.samples.cpu
        assert (0 if cpu is None else np.nansum(cpu[1:]) / 1e6) == pytest.approx(row["cpuMs"])
        got = functions(profile, thread.samples)
        for f in row["functionsAsRecorded"]:
            if "unthinned" in row and sum(g[:2] == (f["name"], f["lib"]) for g in got) > 1:
                continue  # that list adds up a script's anonymous functions
            # The engine takes perf's "(inlined)" for the name of a library.
            libs = {lib for _, lib, _, _ in got} if f["lib"] == "inlined" else {f["lib"]}
            assert any((f["name"], lib, f["self"], f["total"]) in got for lib in libs), f
    assert sorted((c.name, c.pid, len(c.samples)) for c in profile.counters) == sorted(
        (c["name"], c["pid"], c["rangeSampleCount"]) for c in want.get("counters", ())
    )


def test_perfs_gecko_script():
    profile = read_profile(recording("quirks", "perf-gecko-v24.json"))
    want = expected("quirks")["perf-gecko-v24.json"]["functions"]
    assert by_name(profile, profile.threads[0].samples) == want


@pytest.mark.parametrize(
    ("name", "scale"),
    [
        ("stackcollapse/simple-utf16-le.txt", 1),
        ("stackcollapse/simple-with-invalids.txt", 1),
        ("speedscope/0.0.1/simple.speedscope.json", 1),
        ("speedscope/0.1.2/simple-sampled.speedscope.json", 1000),
    ],
)
def test_speedscopes_simple_profile_in_each_of_its_forms(name, scale):
    got = folded(read_profile(public("speedscope", name)))
    assert got == {"a;b;c": 5 * scale, "a;b;d": 4 * scale, "a;b": 5 * scale}


def test_go_profile_has_the_same_shape_in_both_its_sample_types():
    data = gzip.decompress(public("speedscope/pprof/simple.prof").read_bytes())
    counts = folded(read(data, sample_type="samples"))
    assert all(path.startswith("runtime.") for path in counts)
    assert folded(read(data)) == {path: count * 10 for path, count in counts.items()}
