import numpy as np
import pytest

from profviewer.analysis.charts.boxes import Window
from profviewer.analysis.charts.marker_lanes import chart_lanes, stack_up
from profviewer.model.table import NONE
from tests.marker_support import listed, mark, request


def rows_of(lanes):
    parts = np.split(lanes.order, lanes.offsets[1:-1])
    return [[lanes.listing.marker(int(index)).start for index in part] for part in parts]


def test_rows_go_by_category_then_name_with_instants_apart():
    rows = mark("z", 1, 9), mark("z", 2, 3), mark("z", 4), mark("a", 5, 6, category=1), mark("b", 7)
    lanes = chart_lanes(listed(*rows, *request(1, 20, 21, 22), *request(2, 30, 31, 32)))
    assert rows_of(lanes) == [[5], [7], [20, 30], [4], [1], [2]]
    assert lanes.heads.tolist() == [True, True, True, True, False, False]


@pytest.mark.parametrize("seed", range(20))
def test_each_interval_takes_the_lowest_free_lane(seed):
    random = np.random.default_rng(seed)
    start, group = np.sort(random.integers(0, 150, 60)).astype(float), random.integers(0, 8, 60)
    end, wanted = start + random.integers(1, 25, 60), []
    for at in range(60):
        taken = {wanted[i] for i in range(at) if group[i] == group[at] and end[i] > start[at]}
        wanted.append(min(set(range(61)) - taken))
    assert stack_up(group, start, end).tolist() == wanted


def test_boxes_are_bounded_by_pixels_and_lose_no_wide_marker():
    crowd = [mark("m", at / 1000, at / 1000 + 0.0005) for at in range(9990)]
    lanes = chart_lanes(listed(*crowd, mark("m", 9.995, 60), mark("m", 80, 80.001)))
    boxes = lanes.boxes(Window(0, 100, range(5), 1.0))
    assert len(boxes) <= 13
    assert (boxes[-2].left, boxes[-2].right) == (9.995, 60)
    assert (boxes[-1].left, boxes[-1].right) == (80, 82)
    assert lanes.boxes(Window(20, 30, range(5), 0.1)).node.tolist() == [9990]
    assert [lanes.nearest(0, time, 1) for time in (30, 70, 80.5)] == [9990, NONE, 9991]


def test_no_markers_make_no_rows():
    lanes = chart_lanes(listed())
    assert (len(lanes), len(lanes.boxes(Window(0, 1, range(5), 0.1)))) == (0, 0)
