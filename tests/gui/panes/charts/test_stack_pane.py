import pytest
from PySide6.QtCore import QPointF

from profviewer.gui.panes.charts.stack_pane import StackChartPane
from profviewer.gui.widgets.theme import LIGHT
from profviewer.model.metric import BYTES
from profviewer.model.tables import Samples
from tests.gui.pane_support import boxes_named, centre, click, fill_of, selected_path, show_pane
from tests.gui.shell_support import Key, press, settle
from tests.support import profile_from_stacks

STACKS = ("m;a 1", "m;b 1", "m;a;x 1", "m;a;x 1", "m;a;x 1", "m;b 1", "m 1", "m 1")


@pytest.fixture
def pane(qtbot):
    return show_pane(qtbot, StackChartPane, profile_from_stacks(*STACKS))


def test_a_click_selects_every_stay_of_the_node(pane):
    click(pane.chart, "b", 1)
    assert selected_path(pane) == "m;b"
    assert fill_of(pane.chart, "b", 0) == fill_of(pane.chart, "b", 1) == LIGHT.accent
    assert "3 ms from 2.0 ms, 3 samples" in pane.chart.hovered(QPointF(centre(pane.chart, "x")))


@pytest.mark.parametrize("invert", [False, True])
def test_arrows_move_through_time(qtbot, invert):
    pane, stays = show_pane(qtbot, StackChartPane, profile_from_stacks(*STACKS), invert=invert), []
    for key in (Key.Key_Up, Key.Key_Left, Key.Key_Left, Key.Key_Up, Key.Key_Down):
        press(key)
        stays.append((selected_path(pane), *pane.chart.cursor_box[1:3]))
    assert stays == [("m;a", 2, 5), ("m;b", 1, 2), ("m;a", 0, 1), ("m", 0, 8), ("m;a", 2, 5)]


def test_the_chart_follows_the_range_and_the_zoom(pane):
    pane.controller.update(range=(2, 6))
    assert (pane.chart.extent, pane.chart.span) == ((0, 8), (2, 6))
    pane.controller.zoom_to_range()
    assert pane.chart.extent == pane.chart.span == (2, 6)


def test_zooming_selects_a_range_in_one_step_of_history(pane, qtbot):
    controller = pane.controller
    press("z", "d")
    qtbot.waitUntil(lambda: controller.history.current[0].range == pytest.approx((2.3, 5.3)))
    assert not controller.query.transforms
    controller.back()
    assert pane.chart.span == (0, 8)


def test_a_range_between_samples_keeps_the_chart(pane):
    pane.controller.update(range=(2.2, 2.4))
    settle()
    assert pane.chart.isVisible()
    assert boxes_named(pane.chart, "x")[0][1:3] == (2, 5)


def test_each_thread_has_its_own_rows(qtbot):
    profile = profile_from_stacks(threads={"ui": ["m;a 1", "m;a 1"], "idle": [], "io": ["w;r 1"]})
    chart = show_pane(qtbot, StackChartPane, profile, threads=(0, 1, 2)).chart
    rows = [(box.row, chart.scene.label(box.node), box.right) for box in chart.scene.boxes]
    assert rows == [(1, "m", 2), (2, "a", 2), (4, "w", 1), (5, "r", 1)]
    assert "io (2)" in chart.hovered(QPointF(centre(chart, "r")))


def test_time_is_still_charted_when_allocations_are_the_weight(qtbot):
    profile = profile_from_stacks(*STACKS)
    (thread,) = profile.threads
    allocations = Samples(time=[1], stack=thread.samples.stack[1:2], weight=[64], metric=BYTES)
    profile = profile.replace(threads=(thread.replace(js_allocations=allocations),))
    pane = show_pane(qtbot, StackChartPane, profile, weight="js-allocations")
    assert fill_of(pane.chart, "b") == LIGHT.accent
    click(pane.chart, "x")
    assert selected_path(pane) == "m;a;x"
