import itertools

import numpy as np
import pytest

from profviewer.analysis.charts.boxes import Window
from profviewer.analysis.charts.stack_chart import StackLayout
from profviewer.analysis.engine import Engine
from profviewer.analysis.query import FuncKey, Query, Transform
from profviewer.analysis.view import View
from tests.analysis import reference
from tests.support import profile_from_stacks


def expected_boxes(profile, query):
    """Return (thread, path, start, end) for each run of samples that share a path."""
    boxes = set()
    for thread in query.threads:
        table, paths = profile.threads[thread].samples, []
        for row in range(len(table)):
            alone = profile.threads[thread].replace(samples=table.take(np.array([row])))
            kept = reference.filtered_samples(
                profile.replace(threads=(alone,)), query.replace(threads=(0,))
            )
            paths.append(tuple(frame.name for sample in kept for frame in sample.stack))
        times = [*table.time.tolist(), table.time[-1] + profile.meta.interval]
        for length in range(1, max(map(len, paths)) + 1):
            heads = [path[:length] for path in paths]
            for path, run in itertools.groupby(range(len(paths)), heads.__getitem__):
                rows = list(run)
                if len(path) == length and times[rows[-1] + 1] > times[rows[0]]:
                    boxes.add((thread, path, times[rows[0]], times[rows[-1] + 1]))
    return boxes


def described(view, layout, boxes):
    found = set()
    for box in boxes:
        funcs = view.nodes.func[view.call_tree.path(box.node)].tolist()
        lane = layout.lane_of(box.row)
        assert box.row - lane.top == len(funcs) - 1
        found.add((lane.thread, tuple(map(view.profile.func_name, funcs)), box.left, box.right))
    assert len(found) == len(boxes)
    return found


@pytest.mark.parametrize("seed", range(12))
def test_any_window_holds_the_boxes_of_the_reference(seed):
    profile = reference.random_profile(seed, funcs=3 + seed % 4, samples=60)
    merge = Transform("merge-function", (FuncKey("f1"),))
    query = Query(
        threads=(2, 0)[: 1 + seed % 2],
        search="f2" * (seed % 3 == 0),
        transforms=(merge,) * (seed % 4 == 0),
        idle=seed % 5 > 0,
    )
    view, expected = View(Engine(profile), query), expected_boxes(profile, query)
    layout = StackLayout(view)
    rows = range(layout.row_count + 3)
    for start, end in ((-5, 200), (20.5, 47), (33.2, 33.4)):
        inside = {box for box in expected if box[2] < end and box[3] > start}
        assert described(view, layout, layout.boxes(Window(start, end, rows, 1e-3))) == inside
    # With fewer pixels than samples, every box is still true, and none of a pixel is missing.
    coarse = described(view, layout, layout.boxes(Window(0, 120, rows, 4)))
    assert {box for box in expected if box[3] - box[2] >= 4} <= coarse <= expected


def test_a_node_is_found_at_its_longest_stay_in_the_window():
    profile = profile_from_stacks("m;a 1", "m;b 1", "m;a;x 1", "m;a 1", "m;a;y 1", "m 1")
    view = View(Engine(profile), Query(threads=(0,)))
    layout, a = StackLayout(view), view.nodes.of_sample.item(0)
    assert layout.find(a, 0, 6) == (1, 2, 5, a)
    rows = layout.rows_in(layout.find(a, 0, 6))
    assert rows.stop - rows.start == 3
    assert layout.find(a, 0, 2.5) == (1, 0, 1, a)
    assert layout.find(a, 5, 6) is None


def test_a_stack_100000_deep():
    tower = "f;" * 99_999
    view = View(Engine(profile_from_stacks(tower + "a 1", tower + "b 1")), Query(threads=(0,)))
    boxes = StackLayout(view).boxes(Window(0, 2, range(99_998, 100_010), 0.01))
    assert [box[:3] for box in boxes] == [(99_998, 0, 2), (99_999, 0, 1), (99_999, 1, 2)]
