import numpy as np
import pytest

from profviewer.analysis.charts.ticks import range_label, tick_label, tick_step
from profviewer.analysis.engine import Engine
from profviewer.analysis.query import FuncKey, Query
from profviewer.analysis.selection import Selection, locate
from profviewer.analysis.timeline.activity import (
    FILTERED,
    PLAIN,
    SELECTED,
    Emphasis,
    binned_activity,
    sample_selection,
    thread_activity,
)
from profviewer.analysis.timeline.binning import extremes, mean_heights, topmost
from profviewer.analysis.timeline.counters import counter_graph
from profviewer.analysis.view import View
from tests.marker_support import Recording


@pytest.mark.parametrize("seed", range(10))
def test_binning_agrees_with_a_loop_over_pixels(seed):
    random, width = np.random.default_rng(seed), 37
    left = np.sort(random.uniform(-10, 45, 30))
    right, height = left + random.exponential(4, 30), random.random(30)
    band, pixels = random.integers(0, 3, 30), range(width)
    overlap = np.array([np.minimum(right, p + 1) - np.maximum(left, p) for p in pixels]).clip(0)
    wanted = [overlap @ (height * (band == each)) for each in range(3)]
    assert mean_heights(left, right, height, band, 3, width) == pytest.approx(
        np.array(wanted), abs=1e-8
    )
    last = [max(np.flatnonzero(row), default=-1) for row in overlap]
    assert topmost(left, right, width).tolist() == last
    held = [height[:-1][(left[1:] > p) & (left[:-1] < p + 1)] for p in pixels]
    for got, pick in zip(extremes(left, height[:-1], width), (min, max), strict=True):
        np.testing.assert_array_equal(got, [pick(values, default=np.nan) for values in held])


def graph(recording, span, width, **meta):
    engine = Engine(recording.build(**meta))
    parts = [(thread_activity(engine, i), PLAIN) for i in range(len(recording.threads))]
    return {key[0]: band.tolist() for key, band in binned_activity(parts, span, width).items()}


def test_a_cpu_delta_describes_the_time_before_its_sample():
    samples = {"time": [0, 2, 4, 6], "cpu": [9999, 1000, 5000, np.nan]}
    recording = Recording().thread(stacks=["a", "b.js", "a", "a"], samples=samples)
    assert graph(recording, (0, 8), 8, cpu_unit="µs") == {
        0: [0.5, 0, 0, 1, 1, 1, 0, 0],
        1: [0, 0.5, 1, 0, 0, 0, 0, 0],
    }


def test_without_cpu_deltas_a_long_gap_is_empty():
    recording = Recording().thread(stacks=["a"] * 5, samples={"time": [0, 1, 2, 10, 11]})
    assert graph(recording, (0, 12), 6) == {0: [1, 1, 0, 0, 1, 1]}


def test_threads_add_up_and_a_callee_inherits_its_category():
    recording = Recording().thread(stacks=["a.js;b"] * 4).thread("other", ["a.js"] * 2)
    assert graph(recording, (0, 4), 2) == {1: [2, 1]}


@pytest.fixture
def engine():
    return Engine(Recording().thread(stacks=["m;a;x", "m;a", "m;b;x", "m;c"]).thread("t").build())


def test_samples_of_the_node_stand_out_and_filtered_ones_fade(engine):
    view = View(engine, Query(threads=(0,), search="x", range=(0, 3)))
    emphasis = Emphasis(view, locate(view, Selection((FuncKey("m"), FuncKey("a")))))
    assert emphasis.levels(0).tolist() == [SELECTED, FILTERED, PLAIN, FILTERED]
    assert emphasis.selected_times(0).tolist() == [0]
    assert emphasis.levels(1) == PLAIN


@pytest.mark.parametrize(
    ("search", "time", "path"),
    [("", 1.4, "ma"), ("", 1.6, "mbx"), ("x", 0.9, "max"), ("no", 1, "")],
)
def test_a_moment_selects_its_sample_or_the_nearest_that_counts(engine, search, time, path):
    found = sample_selection(View(engine, Query(threads=(0,), search=search)), [0], time)
    assert "".join(key.name for key in (found.path if found else ())) == path


def counter(name, category, count, span=(0, 100), **meta):
    recording = Recording().thread().counter(name, category, np.arange(len(count)) * 10, count)
    return counter_graph(recording.build(**meta), 0, span)


def test_memory_is_a_running_sum_above_its_lowest_point():
    memory = counter("malloc", "Memory", [10**9, 5000, -7000, 4000])
    assert memory.values.tolist() == [2000, 7000, 0, 4000]
    assert memory.details(memory.row_at(15), (5, 25)) == [
        "7 kB above the lowest point",
        "Change since the sample before: 5 kB",
        "Range: 7 kB",
        "Change in the selected range: -2 kB",
    ]


def test_a_zoom_takes_one_more_row_on_each_side():
    assert counter("malloc", "Memory", [0, 1, 1, 1, 1, 9], (15, 35)).time.tolist() == [
        10,
        20,
        30,
        40,
    ]


@pytest.mark.parametrize(
    ("name", "category", "count", "unit", "rate", "total"),
    [
        ("net", "Bandwidth", 5000, None, "500 kB/s", "5 kB"),
        ("Package", "power", 25e6, None, "9 W", "25 µWh"),
        ("processCPU", "CPU", 15e6, "ns", "150%", "15 ms of CPU"),
        ("jobs", "Mine", 3, None, "300/s", "3"),
    ],
)
def test_a_rate_is_the_count_over_the_gap_before_it(name, category, count, unit, rate, total):
    rates = counter(name, category, [7e9, count, 0], cpu_unit=unit)
    assert rates.details(rates.row_at(4), (0, 30)) == [
        rate,
        f"Peak: {rate}",
        f"Total in the selected range: {total}",
    ]


def test_ticks_are_round_and_told_apart():
    assert tick_step(4476, 1100) == 500
    assert [tick_label(1500, 500, 4476), tick_label(0.25, 0.05, 1)] == ["1.5 s", "0.25 ms"]
    assert range_label(200, 1100) == "0.20–1.10 s"
