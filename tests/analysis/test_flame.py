import numpy as np
import pytest

from profviewer.analysis.charts.boxes import Window, step_sideways, step_vertically
from profviewer.analysis.charts.flame import FlameLayout
from profviewer.analysis.engine import Engine
from profviewer.analysis.query import Query
from profviewer.analysis.view import View
from profviewer.model.table import NONE
from tests.analysis import reference
from tests.support import profile_from_stacks


def expected_boxes(profile, query):
    """Return {path: (left, right)}, by placing each node's children one after another."""
    widths = {}
    for path, weight in reference.self_by_path(reference.filtered_samples(profile, query)).items():
        path = path[::-1] if query.invert else path
        for length in range(len(path) + 1):
            widths[path[:length]] = widths.get(path[:length], 0) + abs(weight)
    whole, free, boxes = widths.pop((), 1), {(): 0}, {}
    for path in sorted(widths, key=lambda path: (len(path), -widths[path], path[-1])):
        left = free[path] = free[path[:-1]]
        free[path[:-1]] += widths[path]
        boxes[path] = (left / whole, (left + widths[path]) / whole)
    return boxes


def path_of(view, node):
    return tuple(map(view.profile.func_name, view.tree.nodes.func[view.tree.path(node)].tolist()))


def named(view, boxes):
    real = list(boxes.take(boxes.node != NONE))
    assert all(len(path_of(view, box.node)) == box.row + 1 for box in real)
    return {path_of(view, box.node): pytest.approx((box.left, box.right)) for box in real}


def flame(*lines, **query):
    view = View(Engine(profile_from_stacks(*lines)), Query(threads=(0,), **query))
    return view, FlameLayout(view.tree)


@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize("seed", range(12))
def test_any_window_holds_the_boxes_of_the_reference(seed, invert):
    profile, rng = reference.random_profile(seed), np.random.default_rng(seed)
    query = Query(threads=(0, 2), invert=invert, range=(10, 90), search="f1" * (seed % 3 == 0))
    view, expected = View(Engine(profile), query), expected_boxes(profile, query)
    layout = FlameLayout(view.tree)
    for _ in range(4):
        start, end = sorted(rng.random(2))
        first = int(rng.integers(8))
        rows, pixel = range(first, first + 5), rng.random() / 30
        assert named(view, layout.boxes(Window(start, end, rows, pixel))) == {
            path: (left, right)
            for path, (left, right) in expected.items()
            if len(path) - 1 in rows and left < end and right > start and right - left >= pixel
        }
    assert layout.row_count == max(map(len, expected), default=0)
    everything = layout.boxes(Window(0, 1, range(layout.row_count), 0))
    assert named(view, everything) == expected
    for box in everything:
        assert layout.find(box.node) == pytest.approx(box)


def test_children_narrower_than_a_pixel_share_a_box_and_self_stays_empty():
    _, layout = flame("main;big 50", "main 20", *(f"main;tiny{i};below 1" for i in range(30)))
    boxes = layout.boxes(Window(0, 1, range(1, 3), 0.02))
    assert [(b.row, b.left, b.right, b.node == NONE) for b in boxes] == [
        (1, 0, 0.5, False),
        (1, 0.5, 0.8, True),
    ]


def test_weights_that_cancel_keep_their_room():
    view, layout = flame("main;grow 3", "main;shrink -3")
    assert named(view, layout.boxes(Window(0, 1, range(2), 0))) == {
        ("main",): (0, 1),
        ("main", "grow"): (0, 0.5),
        ("main", "shrink"): (0.5, 1),
    }


@pytest.mark.parametrize("invert", [False, True])
def test_rows_far_down_towers_that_branch_and_end(invert):
    tower = [f"f{i % 9}" for i in range(900)]
    stacks = [tower, [*tower[:700], "g", *tower[:90]], tower[:300], ["h", *tower[:800]]]
    lines = [f"{';'.join(s[::-1] if invert else s)} {2**i}" for i, s in enumerate(stacks)]
    view, layout = flame(*lines, invert=invert)
    expected = expected_boxes(view.profile, view.query)
    for first, start, pixel in ((698, 0.6, 0.1), (298, 0, 0), (698, 0, 0), (898, 0, 0), (5, 0, 0)):
        rows = range(first, first + 4)
        assert named(view, layout.boxes(Window(start, 1, rows, pixel))) == {
            path: (left, right)
            for path, (left, right) in expected.items()
            if len(path) - 1 in rows and right > start and right - left >= pixel
        }


@pytest.mark.parametrize("invert", [False, True])
def test_a_stack_100000_deep(invert):
    view, layout = flame("a;" + "f;" * 99_998 + "z 3", "other 1", invert=invert)
    (box,) = layout.boxes(Window(0, 1, range(99_999, 100_020), 0.001))
    assert (layout.row_count, box.row, box.left, box.right) == (100_000, 99_999, 0, 0.75)
    assert path_of(view, box.node)[-2:] == ("f", "a" if invert else "z")
    assert layout.find(box.node) == box


def test_steps_reach_the_widest_child_the_parent_and_cousins():
    view, layout = flame("m;a;x 1", "m;a;y 4", "m;b;z 2", "m;c 1000000")
    root = layout.find(view.tree.children().item(0))
    a = step_sideways(layout, step_vertically(layout, root, 1), 1, (0, 1), 1e-7)
    y = step_vertically(layout, a, 1)
    x = step_sideways(layout, y, 1, (0, 1), 1e-7)
    z = step_sideways(layout, x, 1, (0, 1), 1e-7)
    b = step_vertically(layout, z, -1)
    assert [path_of(view, box.node)[-1] for box in (a, y, x, z, b)] == list("ayxzb")
    assert step_sideways(layout, z, 1, (0, 1), 1e-7) is None
    assert step_sideways(layout, y, -1, (0, 1), 1e-7) is None
    assert step_vertically(layout, z, 1) is None
    assert step_vertically(layout, root, -1) is None
