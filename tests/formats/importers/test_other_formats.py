"""speedscope, DHAT, pprof, simpleperf and ART."""

import gzip
import json

import pytest

from profviewer.errors import ProfileError
from profviewer.model.metric import Metric
from tests.formats.importers import specimens
from tests.formats.importers.reading import column_of, folded, functions, read


def test_speedscope_weights_are_milliseconds():
    profile = read(specimens.speedscope())
    sampled, evented = (thread.samples for thread in profile.threads)
    assert folded(profile, sampled) == {"a;b": 1.5, "a": 0.5}
    assert folded(profile, evented) == {"a": 3000, "a;b": 3000, "b": 1000}
    assert sampled.unit == evented.unit == "ms"


def test_a_range_inside_a_long_call_finds_its_time():
    samples = read(specimens.speedscope()).threads[1].samples
    inside = (samples.time >= 3000) & (samples.time < 4000)
    assert samples.weight[inside].sum() == pytest.approx(1000, abs=5)


@pytest.mark.parametrize(("exporter", "count"), [("py-spy@0.4", 1), ("other", 2)])
def test_speedscope_lines_split_functions_unless_they_are_running_lines(exporter, count):
    document = specimens.speedscope() | {"exporter": exporter}
    document["shared"]["frames"][1] = {"name": "a", "file": "a.py", "line": 8}
    assert len(read(document).funcs) == count


def test_speedscope_events_must_nest():
    document = specimens.speedscope()
    document["profiles"][1]["events"][2]["frame"] = 0
    with pytest.raises(ProfileError, match="innermost"):
        read(document)


def test_dhat_has_a_thread_per_measure_and_one_function_for_all_its_lines():
    profile = read(specimens.dhat())
    sums = {t.name: t.native_allocations.total_weight() for t in profile.threads}
    assert list(sums.values()) == [130, 90, 50, 30]
    assert sorted(functions(profile, profile.threads[0].native_allocations)) == [
        ("./prog", None, 0, 130),
        ("main", None, 0, 130),
        ("malloc", "/lib/preload.so", 130, 130),
    ]


def test_pprof_shows_its_last_sample_type_unless_it_or_the_user_prefers_another():
    profile = read(gzip.compress(specimens.pprof()))
    assert folded(profile) == {"main;leaf;inlined": 30, "main": 10}
    assert profile.threads[0].samples.unit == "ms"
    assert profile.meta.extra["sampleTypes"] == ["samples", "cpu"]
    counts = {"main;leaf;inlined": 3, "main": 1}
    assert folded(read(specimens.pprof(), sample_type="samples")) == counts
    assert folded(read(specimens.pprof((14, 1)))) == counts
    with pytest.raises(ProfileError, match="samples, cpu"):
        read(specimens.pprof(), sample_type="wall")


def test_pprof_keeps_libs_addresses_lines_and_inlining():
    profile = read(specimens.pprof())
    stack = profile.threads[0].samples.stack[0]
    assert column_of(profile, stack, "address") == [0x1010, 0x1100, 0x1100]
    assert column_of(profile, stack, "line") == [7, 20, 30]
    assert column_of(profile, stack, "inline_depth") == [0, 0, 1]
    assert profile.libs[0].debug_id == "AB981F938C16EC3F481673C459DCA5390"


def test_simpleperf_weighs_the_chosen_event():
    profile = read(specimens.simpleperf())
    assert folded(profile) == {"main;work": 0.25, "main;liba.so+0x999": 0.25, "main": 0}
    assert column_of(profile, profile.threads[0].samples.stack[0], "address") == [0x20F, 0x120]
    assert "lost 2 samples" in profile.warnings[1]
    switches = folded(read(specimens.simpleperf(), sample_type="sched:sched_switch"))
    assert (switches["main"], switches["main;work"]) == (1, 0)


@pytest.mark.parametrize("streaming", [False, True])
def test_art_weighs_stacks_by_the_wall_clock(streaming):
    profile = read(specimens.art(streaming=streaming))
    assert folded(profile) == {"a.Main.run": 5, "a.Main.run;java.lang.Object.wait": 3}
    assert (profile.threads[0].name, profile.warnings) == ("main", ())


@pytest.mark.parametrize("streaming", [False, True])
def test_art_trace_that_is_cut_short_gives_what_it_has(streaming):
    profile = read(specimens.art(streaming=streaming)[:-5])
    assert folded(profile)["a.Main.run;java.lang.Object.wait"] == 3
    assert "cut short" in profile.warnings[0]


@pytest.mark.parametrize("data", [specimens.pprof(), specimens.simpleperf()])
def test_protobuf_that_is_cut_short_is_refused(data):
    with pytest.raises(ProfileError, match="cut short"):
        read(data[:-9])


@pytest.mark.parametrize("specimen", [specimens.gecko, specimens.dhat])
def test_whole_numbers_may_be_written_with_a_point(specimen):
    def summary(profile):
        return [
            (t.pid, t.tid, folded(profile, t.native_allocations), t.markers.stack.tolist())
            for t in profile.threads
        ]

    pointed = json.loads(json.dumps(specimen()), parse_int=float)
    assert summary(read(pointed)) == summary(read(specimen()))


def evented(steps, names="abc"):
    events = [{"type": s[0], "frame": int(s[1]), "at": int(s[3:])} for s in steps.split()]
    return {
        "shared": {"frames": [{"name": name} for name in names]},
        "profiles": [{"type": "evented", "unit": "milliseconds", "events": events}],
    }


@pytest.mark.parametrize(
    ("steps", "want", "warnings"),
    [
        ("O0@0 O1@1 O2@3 C1@7 C2@7 C0@9", {"a": 3, "a;b": 2, "a;b;c": 4}, 0),
        ("O0@0 O1@1 O2@3 C1@6 C2@7 C0@9", {"a": 3, "a;b": 2, "a;b;c": 3, "a;c": 1}, 1),
        ("O0@0 O1@1 C1@7 O2@6 C2@9 C0@9", {"a": 1, "a;b": 6, "a;c": 2}, 1),
    ],
)
def test_speedscope_events_may_cross_or_step_back(steps, want, warnings):
    profile = read(evented(steps))
    assert (folded(profile), len(profile.warnings)) == (want, warnings)


def test_speedscope_events_far_out_of_order_are_refused():
    with pytest.raises(ProfileError, match="order of time"):
        read(evented("O0@0 O1@50 C1@20 C0@90"))


@pytest.mark.parametrize("mark", ["CPU_TIME", "UNMANAGED_CODE_TIME"])
def test_dotnets_time_marks_belong_to_the_method_above(mark):
    document = evented("O0@0 O2@0 C2@3 O1@3 O2@3 C2@9 C1@9 C0@9", ("a", "b", mark))
    rows = {"samples": [[0, 2], [0, 1, 2]], "weights": [3, 6]}
    document["profiles"].append({"type": "sampled", "unit": "milliseconds", **rows})
    profile = read(document)
    assert [folded(profile, t.samples) for t in profile.threads] == [{"a": 3, "a;b": 6}] * 2


@pytest.mark.parametrize(
    ("unit", "amounts", "metric"),
    [
        ("none", [1, 5], Metric("samples", "samples", period_unit="")),
        ("seconds", [0.01, 0.01], Metric("time", "ms")),
        ("seconds", [0.01, 0.05], Metric("time", "ms", summed=True)),
    ],
)
def test_speedscope_says_what_its_rows_are(unit, amounts, metric):
    rows = {"type": "sampled", "unit": unit, "samples": [[0], [1]], "weights": amounts}
    assert read(evented("") | {"profiles": [rows]}).threads[0].samples.metric == metric


def test_simpleperfs_other_events_are_metrics():
    profile = read(specimens.simpleperf())
    clock, switches = profile.threads[0].sampled
    assert clock.metric == Metric("cpu-clock", "ms", 0.25)
    assert switches.metric == Metric("sched:sched_switch", "samples", 250_000, "events")
    assert folded(profile, switches) == {"main": 1}
