import pytest

from profviewer.errors import ProfileError
from profviewer.formats.combine import combine
from profviewer.model.categories import idle_category
from tests.formats.documents import COUNTS, counts, document, names_of, read


def recording(version=75, cpu=None, **meta):
    made = document(version)
    made["meta"] |= meta
    if cpu:
        made["meta"]["sampleUnits"] = {"threadCPUDelta": cpu}
        made["threads"][0]["samples"]["threadCPUDelta"] = [2] * 5
    return read(made)


def test_threads_keep_their_numbers_and_share_libs_and_functions():
    both = combine([recording(49), recording(75)])
    assert [counts(both, thread) for thread in (0, 1)] == [COUNTS, COUNTS]
    assert (len(both.libs), len(both.funcs), both.warnings) == (1, 3, ())
    assert names_of(both, both.threads[1].markers.stack[0]) == ["main", "idle"]
    assert [(t.pid, t.tid) for t in both.threads] == [("7", 7), ("7#2", "7#2")]


def test_two_builds_stay_two_libs():
    rebuilt = document(75)
    rebuilt["libs"][1]["breakpadId"] = "C3" * 16 + "0"
    both = combine([recording(), read(rebuilt)])
    assert both.frames.lib.tolist() == [0, 0, -1, 1, 1, -1]


@pytest.mark.parametrize(("start", "first_sample"), [(1002, 3), (9_000_000, 1)])
def test_only_recordings_that_overlap_keep_their_clock_times(start, first_sample):
    second = combine([recording(), recording(startTime=start)]).threads[1]
    assert (second.samples.time[0], second.markers.start[0]) == (first_sample, first_sample + 1)


def test_each_input_counts_only_within_its_own_recorded_range():
    both = combine([recording(profilingStartTime=2, profilingEndTime=3), recording()])
    assert both.meta.recorded_range == (1, 6)
    assert [counts(both, 0), counts(both, 1)] == [{"main": (0, 3), "work": (3, 3)}, COUNTS]


def test_cpu_is_put_in_one_unit_and_the_rest_is_told():
    cycles = recording(cpu="variable CPU cycles", interval=2)
    joined = combine([recording(cpu="µs"), recording(cpu="ns"), cycles])
    micro, nano, dropped = (thread.samples.cpu for thread in joined.threads)
    assert (joined.meta.cpu_unit, micro[0], nano[0], dropped) == ("ns", 2000, 2, None)
    assert "different intervals" in joined.warnings[0] and "cycles" in joined.warnings[1]


def test_time_and_bytes_do_not_combine():
    with pytest.raises(ProfileError, match="bytes"):
        combine([recording(), recording(sampleUnits={"time": "bytes"})])


def test_idle_stays_idle_whatever_its_colour():
    both = combine(
        [
            recording(categories=[{"name": "Other"}, {"name": "Idle", "color": color}])
            for color in ("transparent", "blue")
        ]
    )
    assert both.frames.category[[0, 3]].tolist() == [idle_category(both)] * 2


def test_pauses_move_with_their_thread():
    later = document(75)
    later["meta"]["startTime"] += 2
    later["threads"][0]["pausedRanges"] = [{"startTime": 3, "endTime": None}]
    thread = combine([recording(), read(later)]).threads[1]
    assert thread.extra["pausedRanges"] == [{"startTime": 5, "endTime": None}]
