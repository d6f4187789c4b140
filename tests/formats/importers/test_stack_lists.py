"""The formats that are plain lists of stacks."""

import cProfile
import io
import pstats

import pytest

from profviewer.errors import ProfileError
from profviewer.model.metric import Metric
from tests.formats.importers import specimens
from tests.formats.importers.reading import column_of, folded, functions, read, stack_weights

UNSTATED = Metric("samples", "samples", period_unit="")
TEXTS = ["DTRACE", "BCC", "BPFTRACE", "MACOS_SAMPLE", "AUSTIN"]


def leaf_lines(profile):
    weights = stack_weights(profile.threads[0].samples)
    return {column_of(profile, stack, "line")[-1]: weight for stack, weight in weights.items()}


@pytest.mark.parametrize("name", TEXTS)
@pytest.mark.parametrize("ending", ["\r\n", "\r", "  \n", "\n\n"])
def test_line_endings_change_nothing(name, ending):
    text = getattr(specimens, name)
    assert folded(read(text.replace("\n", ending))) == folded(read(text))


def test_dtrace_joins_the_kernel_stack_to_the_user_stack():
    profile = read(specimens.DTRACE)
    assert folded(profile) == {
        "main+0x50;write+0xa;sys_syscall+0x17a;copyin+0x20": 2,
        "main+0x58;0x104d08831": 3,
        "(no stack)": 1,
    }
    assert ("write+0xa", "libc.so.1", 0, 2) in functions(profile, profile.threads[0].samples)
    assert profile.threads[0].samples.metric == UNSTATED
    assert not profile.warnings


@pytest.mark.parametrize(
    "text",
    [
        f"\n  {'my app':50}\n              a`f\n              a`main\n                5\n",
        f"\n              a`f\n              a`main\n  {'my app':50}{5:16}\n",
    ],
)
def test_a_dtrace_key_is_a_root_and_takes_no_self_weight(text):
    assert folded(read(text)) == {"my app;main;f": 5}


def test_bcc_states_its_rate():
    profile = read(specimens.BCC)
    assert folded(profile) == {"my app;main;read;vfs_read": 2, "my app;main": 3}
    assert profile.threads[0].samples.metric == Metric("cpu-clock", "samples", 20)
    assert profile.meta.interval == 20
    assert not profile.warnings


def test_bcc_off_cpu_time_is_in_microseconds():
    body = specimens.BCC.partition("\n")[2]
    profile = read(f"Tracing off-CPU time (us) of all threads by user stack for 5 secs.\n{body}")
    assert folded(profile)["my app;main"] == 0.003
    assert profile.threads[0].samples.metric == Metric("off-cpu", "ms", summed=True)
    assert read(body).threads[0].samples.metric == UNSTATED


def test_bcc_stackcount_counts_calls():
    profile = read(
        'Tracing 1 functions for "f"... Hit Ctrl-C to end.\n  f\n  g\n    a [7]\n    4\n'
    )
    assert folded(profile) == {"a;g;f": 4}
    assert profile.threads[0].samples.metric.period_unit == "events"


def test_bpftrace_maps_are_never_added_up():
    profile = read(specimens.BPFTRACE)
    cpu, faults = profile.threads[0].sampled
    assert (cpu.metric.name, faults.metric.name) == ("@cpu", "@faults")
    assert folded(profile, cpu) == {
        "app;main+24;read+4;do_syscall_64+9;vfs_read+1": 2,
        "app;main+8": 3,
        "idle": 1,
    }
    assert folded(profile, faults) == {"main+30;grow+4": 7}
    assert ["@start" in warning for warning in profile.warnings] == [True]


def test_bpftrace_kernel_stack_may_come_first():
    text = "@[app, \n    vfs_read+1\n    do_syscall_64+9\n, \n    read+4\n]: 2\n"
    assert folded(read(text)) == {"app;read+4;do_syscall_64+9;vfs_read+1": 2}


def test_macos_sample_has_totals_from_which_self_weights_follow():
    profile = read(specimens.MACOS_SAMPLE)
    assert folded(profile) == {"main": 1, "main;run(int)": 7, "main;run(int);0x1a40": 2}
    main, worker = profile.threads
    assert (worker.name, folded(profile, worker.samples)) == ("worker", {"0x344e": 10})
    assert main.samples.metric.period == profile.meta.interval == 10
    assert leaf_lines(profile)[4] == 4
    assert 2 not in leaf_lines(profile)
    assert not profile.warnings


@pytest.mark.parametrize(
    ("name", "end", "expected"),
    [
        ("DTRACE", "                3", {"main+0x50;write+0xa;sys_syscall+0x17a;copyin+0x20": 2}),
        ("BCC", "        3", {"my app;main;read;vfs_read": 2}),
        ("BPFTRACE", ", , app", {"app;main+24;read+4;do_syscall_64+9;vfs_read+1": 2}),
        ("MACOS_SAMPLE", "    10 Thread_8", {"main;run(int)": 4, "main;run(int);0x1a40": 2}),
    ],
)
def test_text_that_is_cut_off_warns_and_invents_no_weight(name, end, expected):
    profile = read(getattr(specimens, name).partition(end)[0])
    assert folded(profile) == expected
    assert profile.warnings


def test_austin_full_mode_has_three_metrics():
    profile = read(specimens.AUSTIN)
    wall, cpu, memory = profile.threads[0].sampled
    assert wall.metric == Metric("wall", "ms", 0.1, summed=True)
    first, second = "a.py:main:7;a.py:work:2", "a.py:main:7;a.py:work:3"
    assert folded(profile, wall) == {first: 0.25, second: 0.125, "(no stack)": 0.125}
    assert folded(profile, cpu) == {first: 0.25, second: 0, "(no stack)": 0.125}
    assert folded(profile, memory) == {first: 4096, second: -1024, "(no stack)": 0}
    assert folded(profile, profile.threads[1].samples) == {"a.py:wait:9": 0.5}


@pytest.mark.parametrize(("mode", "unit", "weight"), [("cpu", "ms", 2), ("memory", "bytes", 2000)])
def test_austin_mode_sets_the_unit(mode, unit, weight):
    profile = read(f"# austin: 3.6.0\n# interval: 1000\n# mode: {mode}\n\nP1;T0:1;a.py:f:1 2000\n")
    assert (profile.threads[0].samples.unit, folded(profile)) == (unit, {"a.py:f:1": weight})


def test_stackprof():
    profile = read(specimens.stackprof())
    assert folded(profile) == {"<main>;A#run": 5, "(garbage collection)": 1}
    assert leaf_lines(profile) == {4: 3, 5: 2, -1: 1}
    assert profile.threads[0].samples.metric == Metric("cpu", "samples", 0.5)
    objects = read(specimens.stackprof() | {"mode": "object", "interval": 10})
    assert objects.threads[0].samples.metric == Metric("allocations", "samples", 10, "events")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (specimens.stackprof() | {"raw": None}, "stackprof.*raw: true"),
        (specimens.stackprof() | {"raw": [5, 1, 1]}, "past the end"),
        (specimens.stackprof() | {"raw": [1, 99, 1], "raw_lines": None}, "99"),
        (specimens.DTRACE.replace("   3\n", "   3,000\n"), "separators"),
        (specimens.DTRACE + "  a`f\n   value  ------ Distribution ------ count\n", "histograms"),
        ("@[\n    f+1\n]:\n[1]   4 |@@@|\n", "no map from stacks to numbers"),
        (specimens.MACOS_SAMPLE.replace("6 run", "8 run"), "more samples than it has"),
        ('# made by a tool\n\n{"meta": {}}', "comment.*line 3"),
        ('/* a\n b */ [{"ph": "X"}]', "comment.*line 2"),
        ('// a;b 1\n{\n "nodes": []}', "comment.*line 2"),
        ('{"type": "attached_probes", "data": {"probes": 1}}\n{"type": "map"}\n', "bpftrace"),
        (b"MOJ\x03\x01austin\0", "mojo2austin"),
    ],
)
def test_refusal_names_the_cause(content, cause):
    with pytest.raises(ProfileError, match=cause):
        read(content)


def test_the_table_that_cprofile_prints_is_named():
    with cProfile.Profile() as recording:
        sorted(range(9))
    pstats.Stats(recording, stream=(text := io.StringIO())).print_stats()
    with pytest.raises(ProfileError, match=r"cProfile.*-o out.prof"):
        read(text.getvalue())
