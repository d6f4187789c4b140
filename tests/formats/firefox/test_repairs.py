"""Processed profiles that open with a warning."""

import pytest

from tests.formats.documents import COUNTS, counts, document, read, table


@pytest.mark.parametrize("version", [48, 66])
@pytest.mark.parametrize(
    ("change", "rows"), [({"name": [5, 5]}, 1), ({"length": 3}, 1), ({"length": 0}, 0)]
)
def test_marker_columns_of_the_wrong_length_leave_the_samples_alone(version, change, rows):
    raw = document(version)
    raw["threads"][0]["markers"] |= change
    profile = read(raw)
    assert (counts(profile), len(profile.threads[0].markers)) == (COUNTS, rows)
    assert "marker columns" in profile.warnings[0]


@pytest.mark.parametrize(
    ("cpu", "gaps", "is_time"),
    [
        (1000, [1, 9], True),  # a clock, on a thread that sleeps
        (3100, [1, 1], True),  # cycles
        (0, [1, 1], True),  # a clock with a fixed period
        (0, [0.2, 1.7], False),  # page faults
        (4, [1, 1], False),  # cache misses
    ],
)
def test_samply_import_of_an_event_that_is_not_time(cpu, gaps, is_time):
    raw = document(66)
    raw["meta"] |= {
        "product": "app on host (perf version 6.1)",
        "sampleUnits": {"threadCPUDelta": "µs"},
    }
    samples = table(stack=[1] * 40, timeDeltas=gaps * 20, threadCPUDelta=[cpu] * 40)
    raw["threads"][0]["samples"] = samples
    profile = read(raw)
    assert profile.threads[0].samples.metric.period_unit == ("ms" if is_time else "")
    assert ["perf.data" in warning for warning in profile.warnings] == [True] * (not is_time)
