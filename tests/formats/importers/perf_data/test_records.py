"""Files built from the format's description: all that this machine's perf cannot record, too."""

import gzip
import random
import struct

import numpy as np
import pytest

from profviewer.errors import ProfileError
from profviewer.formats.importers.perf_data import grouping, stacks
from profviewer.formats.importers.perf_data import records as blocks
from profviewer.formats.importers.perf_data.ranges import Ranges
from profviewer.formats.read import read_profile
from profviewer.model.metric import Metric
from tests.formats.importers.perf_data import writing
from tests.formats.importers.perf_data.writing import (
    DEFERRED,
    KERNEL,
    USER,
    Event,
    compressed,
    perf_data,
    piped,
    record,
    words,
)
from tests.formats.importers.reading import column_of, folded, read

E = Event()
AT, MS, TEXT = 0x550000000000, 10**6, 0xFFFFFFFF81000000
START = [E.comm(1, "app", is_exec=True), E.mmap(2, AT, 0x2000, "/bin/app", offset=0x1000)]
PLAIN = [
    *START,
    E.sample(3 * MS, AT + 0x10, AT + 0x105, period=300),
    E.sample(1 * MS, AT + 0x20, AT + 0x105, period=100),
    E.sample(2 * MS, AT + 0x10, AT + 0x105, period=50),
]
WEIGHTS = {"0x1104;0x1010": 350, "0x1104;0x1020": 100}


def by_metric(profile, thread=0):
    return {table.metric.name: folded(profile, table) for table in profile.threads[thread].sampled}


def leaf_libs(profile, thread=0):
    frames = profile.stacks.frame[profile.threads[thread].samples.stack]
    return [profile.func_resource(func) for func in profile.frames.func[frames]]


@pytest.mark.parametrize(
    "data",
    [
        perf_data([E], PLAIN),
        piped([E], PLAIN),
        piped([E], [record(66, words(5)) + b"trace", *PLAIN]),
        perf_data([E], compressed(PLAIN)),
        perf_data([E], compressed(PLAIN, kind=83)),
        piped([E], compressed(PLAIN)),
        gzip.compress(perf_data([E], PLAIN)),
        perf_data([E], [*PLAIN[2:], record(68), record(40, words(1)), *START]),
    ],
    ids=["file", "pipe", "tracing", "zstd", "zstd2", "piped zstd", "gzip", "out of order"],
)
@pytest.mark.parametrize("block_bytes", [64, 1 << 20])
def test_every_container_gives_the_same_weights(data, block_bytes, tmp_path, monkeypatch):
    monkeypatch.setattr(blocks, "BLOCK_BYTES", block_bytes * 2)
    monkeypatch.setattr(stacks, "_BATCH_BYTES", block_bytes // 2)
    (tmp_path / "perf.data").write_bytes(data)
    for profile in (read(data), read_profile(tmp_path / "perf.data")):
        assert (folded(profile), profile.warnings) == (WEIGHTS, ())
        (thread,) = profile.threads
        assert (thread.name, thread.samples.time.tolist()) == ("app", [0, 1, 2])
        assert (thread.samples.metric.name, thread.samples.unit) == ("cycles", "events")


def test_a_fixed_period_comes_from_the_event():
    event = Event("instructions:pp", "ip tid time", period=5000)
    profile = read(perf_data([event], [event.sample(MS, AT), event.sample(2 * MS, AT)]))
    assert profile.threads[0].samples.metric == Metric("instructions", "samples", 5000, "events")


def test_each_event_has_its_own_layout():
    faults = Event("page-faults", "identifier ip tid time addr cpu period raw weight", id=5)
    cycles = Event("cycles:P", "identifier ip tid time stream period chain", id=9)
    records = [
        faults.mmap(1, AT, 0x1000, "/bin/app"),
        faults.sample(MS, AT + 1, period=2),
        cycles.sample(2 * MS, AT + 2, AT + 9, period=70),
        faults.sample(3 * MS, AT + 1, period=3),
        cycles.sample(4 * MS, AT + 2, AT + 9, period=30),
        Event(fields="identifier ip", id=77).sample(0, AT),
    ]
    profile = read(perf_data([faults, cycles], records))
    assert list(by_metric(profile).items()) == [
        ("cycles", {"0x8;0x2": 100}),
        ("page-faults", {"0x1": 5}),
    ]
    assert "Skipped 1 sample of an event" in profile.warnings[0]


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        (("cpu_core/cycles/P", "cpu_atom/cycles/P"), {"cycles": {"[unknown]": 3}}),
        (("cycles", "cycles:u"), {"cycles": {"[unknown]": 1}, "cycles:u": {"[unknown]": 1}}),
    ],
)
def test_only_kinds_of_core_add_up(names, expected):
    events = [Event(name, "ip tid time id period", id) for id, name in enumerate(names, 1)]
    records = [event.sample(MS, AT, period=event.id) for event in events]
    assert by_metric(read(perf_data(events, records))) == expected


def test_a_group_weighs_what_each_counter_has_gained():
    form = {"fields": "ip tid time id period read chain", "read_format": 1 | 4 | 8 | 16}
    cycles, misses = Event("cycles", id=1, **form), Event("cache-misses", id=2, **form)
    records = [cycles.mmap(1, AT, 0x1000, "/bin/app")] + [
        cycles.sample(time * MS, AT + time, read=words(2, 999, first, 1, 0, second, 2, 0))
        for time, first, second in [(3, 600, 12), (1, 100, 5), (2, 300, 5)]
    ]
    assert by_metric(read(perf_data([cycles, misses], records))) == {
        "cycles": {"0x1": 100, "0x2": 200, "0x3": 300},
        "cache-misses": {"0x1": 5, "0x3": 7},
    }


def test_a_precise_address_replaces_the_one_after_the_skid():
    sample = E.sample(MS, AT + 0x14, AT + 0x105, ip=AT + 0x10)
    assert folded(read(perf_data([E], [*START, sample]))) == {"0x1104;0x1010": 1}


def test_the_branch_stack_gives_the_callers():
    event = Event(fields="ip tid time chain branches", branch_format=1 << 11 | 1 << 17)
    calls = words(2, 31, AT + 0x100, AT, 0, AT + 0x200, AT + 0xF0, 0)
    sample = event.sample(MS, AT + 0x10, 0xBAD, branches=calls)
    assert folded(read(perf_data([event], [*START, sample]))) == {"0x1200;0x1100;0x1010": 1}


def test_a_deferred_chain_joins_its_samples():
    samples = [E.sample(MS, KERNEL, TEXT, DEFERRED, cookie) for cookie in (41, 41, 42)]
    later = E.other(22, words(41, 2, AT + 0x10, AT + 0x105), 2 * MS)
    profile = read(perf_data([E], [*START, *samples, later]))
    assert folded(profile) == {"0x1104;0x1010;[kernel]": 2, "[kernel]": 1}


def test_a_kernel_without_names_is_one_frame_and_bpf_names_itself():
    program = E.other(17, struct.pack("<QIHH", TEXT + 2**29, 64, 1, 0) + b"bpf_prog_f\0\0", 1)
    records = [
        *START,
        program,
        E.sample(MS, KERNEL, TEXT + 5, TEXT + 90, USER, AT + 0x10, AT + 0x105),
        E.sample(MS, KERNEL, TEXT + 2**29 + 3, TEXT + 90, TEXT + 200),
    ]
    profile = read(perf_data([E], records))
    assert folded(profile) == {"0x1104;0x1010;[kernel]": 1, "[kernel];bpf_prog_f": 1}
    assert "gathered as [kernel]" in profile.warnings[0]


def test_the_idle_task_is_idle():
    profile = read(perf_data([E], [E.sample(MS, KERNEL, TEXT, pid=0)]))
    (category,) = column_of(profile, profile.threads[0].samples.stack[0], "category")
    assert (profile.threads[0].name, profile.categories[category].name) == ("swapper", "Idle")


def test_a_mapping_holds_from_its_time_until_it_is_covered():
    records = [
        E.mmap(10, AT, 0x3000, "/lib/old.so"),
        E.mmap(20, AT + 0x1000, 0x1000, "/lib/new.so"),
        E.mmap(21, AT, 0x3000, "/data/file", misc=2 | 1 << 13),
        *(E.sample(time, AT + 0x1800) for time in (5, 15, 25)),
        E.sample(26, AT + 0x2800),
        E.sample(27, AT + 0x3000),
    ]
    assert leaf_libs(read(perf_data([E], records))) == [None, "old.so", "new.so", "old.so", None]


def test_a_child_has_its_parents_mappings_as_they_were_until_it_execs():
    records = [
        *START,
        E.fork(10, 8, 8),
        E.mmap(11, AT, 0x1000, "/lib/later.so"),
        E.sample(12, AT, pid=8),
        E.comm(20, "cc1", pid=8, is_exec=True),
        E.sample(21, AT, pid=8),
        E.mmap(22, AT, 0x1000, "/bin/cc1", pid=8),
        E.sample(23, AT, pid=8),
        E.sample(24, AT),
        E.fork(30, 8, 8, kind=4),
        E.fork(40, 8, 8),
        E.sample(41, AT, pid=8),
        E.fork(50, 7, 9),
        E.sample(51, AT, tid=9),
    ]
    profile = read(perf_data([E], records))
    assert [
        (t.name, t.pid, t.tid, leaf_libs(profile, at)) for at, t in enumerate(profile.threads)
    ] == [
        ("cc1", "8", 8, ["app", None, "cc1"]),
        ("app", "7", 7, ["later.so"]),
        ("app", "8", 8, ["later.so"]),
        ("app", "7", 9, ["later.so"]),
    ]
    assert profile.meta.selected_threads == (0, 1, 2, 3)


def test_a_path_s_build_id_is_that_of_its_last_file():
    records = [
        E.mmap(1, AT, 0x1000, "/bin/app", inode=1),
        E.sample(2, AT),
        E.mmap(3, AT, 0x1000, "/bin/app", inode=2),
        E.sample(4, AT),
        E.mmap(5, AT, 0x1000, "/bin/own", build_id=b"\xab" * 16),
        E.sample(6, AT),
    ]
    profile = read(perf_data([E], records, features={2: writing.build_id("/bin/app")}))
    assert [lib.code_id for lib in profile.libs] == ["", writing.BUILD_ID.hex(), "ab" * 16]


def test_ranges_agree_with_a_plain_search():
    rng = random.Random(1)
    rows = [(rng.randrange(3), a := rng.randrange(90), a + rng.randrange(40)) for _ in range(60)]
    asked = [(rng.randrange(4), rng.randrange(140), rng.randrange(61)) for _ in range(3000)]
    expected = [
        max((i for i, (s, a, b) in enumerate(rows[:n]) if s == space and a <= at < b), default=-1)
        for space, at, n in asked
    ]
    assert Ranges(*np.array(rows).T).find(*np.array(asked).T).tolist() == expected


def test_rows_that_only_share_a_hash_stay_apart(monkeypatch):
    monkeypatch.setattr(grouping, "_MIXER", np.uint64(0))
    assert folded(read(perf_data([E], PLAIN))) == WEIGHTS


def test_an_address_that_looks_like_a_record_is_not_one():
    (head,) = struct.unpack("<Q", record(9, bytes(8))[:8])
    samples = [E.sample(MS, AT + 0x10, head, head, head)] * 5
    assert len(read(perf_data([E], [*START, *samples])).threads[0].samples) == 5


def test_waiting_is_a_metric_of_its_own():
    cycles = Event(fields="identifier ip tid time period chain")
    switches = Event("context-switches", "identifier ip tid time chain", id=2, period=1)
    records = [
        cycles.mmap(1, AT, 0x1000, "/bin/app"),
        cycles.sample(MS, AT + 1),
        switches.sample(2 * MS - 5, AT + 2),
        cycles.switch(2 * MS, True),
        cycles.switch(12 * MS, False),
        cycles.switch(13 * MS, True, is_preempted=True),
        cycles.switch(16 * MS, False),
        cycles.switch(17 * MS, True),  # its switch back in is lost
        cycles.switch(30 * MS, True),
        cycles.switch(31 * MS, False),
        cycles.switch(25 * MS, True, tid=9),  # and waits to the end
    ]
    profile = read(perf_data([cycles, switches], records))
    assert by_metric(profile)["cycles"] == {"0x1": 1}
    assert by_metric(profile)["waiting"] == {"0x2;[blocked]": 10, "[preempted]": 3, "[blocked]": 1}
    assert by_metric(profile, 1) == {"cycles": {}, "waiting": {"[blocked]": 6}}


def test_a_loss_that_is_reported_twice_counts_once():
    lost = [E.other(2, words(1, 4), 5), E.other(2, words(1, 5), 6), E.other(13, words(9), 0)]
    (warning,) = read(perf_data([E], [*PLAIN, *lost])).warnings
    assert warning.startswith("9 samples (75.0%) were lost")


@pytest.mark.parametrize("container", [perf_data, piped])
def test_a_cut_file_opens_as_far_as_it_goes(container):
    data = container([E], PLAIN)
    ends = [data.index(sample) + len(sample) for sample in PLAIN[2:]]
    for size in range(data.index(PLAIN[0]) + 1, len(data)):
        profile = read(data[:size])
        assert sum(len(t.samples) for t in profile.threads) == sum(end <= size for end in ends)
        # A pipe that ends between two records cannot be told from a whole one.
        assert profile.warnings or (container is piped and size in ends)


def test_a_growing_file_has_no_length_and_no_names_yet():
    event = Event("unwritten", config=3)
    data = bytearray(perf_data([event], PLAIN))
    data[48:56] = bytes(8)
    profile = read(bytes(data[: data.index(PLAIN[-1]) + len(PLAIN[-1])]))
    assert by_metric(profile) == {"cache-misses": WEIGHTS}
    assert "still writing" in profile.warnings[0]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"PERFILE2", "ends inside its header"),
        (b"PERFILE2" + bytes(200), "header claims"),
        (perf_data([E], [bytes(8), *PLAIN]), "no record at byte 256"),
        (perf_data([E], [*PLAIN, PLAIN[-1][:-8]]), "runs past the end"),
        (perf_data([E], [record(9, words(1, 2))]), "too short for its fields"),
        (perf_data([E], [record(9, words(1, 2, 3, 4, 2**61))]), "too short for its fields"),
        (perf_data([E], [record(10, words(1, 2, 3))]), "too short"),
        (perf_data([E], [record(81, b"not zstd")]), "cannot be unpacked"),
        (perf_data([E], compressed([record(68) * 500_000])), "not such as perf writes"),
        (perf_data([E, Event(id=2)], PLAIN), "do not say which"),
        (piped([], PLAIN), "no description"),
        (perf_data([E], PLAIN, features={19: b""}), "perf stat"),
        (perf_data([E], PLAIN, features={24: words(1)}), "--threads"),
        (perf_data([E], PLAIN, features={129: b""}), "simpleperf report-sample"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_damage_is_named(data, message):
    with pytest.raises(ProfileError, match=message):
        read(data)
