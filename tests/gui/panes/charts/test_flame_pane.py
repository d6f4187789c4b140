import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QContextMenuEvent, QImage, QPainter, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QToolTip

from profviewer.analysis.query import FuncKey
from profviewer.gui.panes.charts.colors import category_colors, ink, match_color
from profviewer.gui.panes.charts.flame_graph import FlameGraph
from profviewer.gui.panes.charts.flame_pane import FlamePane
from profviewer.gui.widgets.theme import DARK, LIGHT, apply_theme
from profviewer.model.profile import Category
from profviewer.workspace.session import Session
from tests.gui.pane_support import (
    LEFT,
    boxes_named,
    centre,
    click,
    fill_of,
    selected_path,
    show_pane,
)
from tests.gui.shell_support import CTRL, Key, press, settle
from tests.support import profile_from_stacks

STACKS = ("main;parse;lex 5", "main;parse 1", "main;draw;<b>fill 3", "main;draw;lex 1")


@pytest.fixture
def pane(qtbot):
    return show_pane(qtbot, FlamePane, profile_from_stacks(*STACKS))


def wheel(chart, point, notches, held):
    at, no_button = QPointF(point), Qt.MouseButton.NoButton
    turn, phase = QPoint(0, 120 * notches), Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(
        chart.viewport(), QWheelEvent(at, at, QPoint(), turn, no_button, held, phase, False)
    )
    settle()


def test_the_selection_is_shared_both_ways(pane):
    assert fill_of(pane.graph, "lex") == LIGHT.accent
    click(pane.graph, "draw")
    assert selected_path(pane) == "main;draw"
    pane.controller.select_function(FuncKey("parse"))
    settle()
    assert fill_of(pane.graph, "parse") == LIGHT.accent != fill_of(pane.graph, "draw")


@pytest.mark.parametrize(("others", "followed"), [(10, True), (100_000, False)])
def test_it_scrolls_to_a_deep_selection_only_if_that_can_be_seen(qtbot, others, followed):
    deep = ";".join(f"f{depth}" for depth in range(100))
    pane = show_pane(qtbot, FlamePane, profile_from_stacks(f"main;{deep} 1", f"main;a {others}"))
    pane.controller.select_function(FuncKey("f99"))
    settle()
    rows = pane.graph.chart_geometry().rows
    assert (100 in rows, 0 in rows) == (followed, not followed)


def test_arrows_walk_the_graph_and_enter_opens_code(pane, qtbot):
    walked = []
    for key in (Key.Key_Down, Key.Key_Right, Key.Key_Up, Key.Key_Up, Key.Key_Left):
        press(key)
        walked.append(selected_path(pane).removeprefix("main;"))
    assert walked == ["parse", "draw", "draw;<b>fill", "draw;<b>fill", "parse;lex"]
    with qtbot.waitSignal(pane.controller.code_requested):
        press(Key.Key_Return)
    with qtbot.waitSignal(pane.controller.code_requested):
        QTest.mouseDClick(pane.graph.viewport(), LEFT, pos=centre(pane.graph, "draw"))
    assert selected_path(pane) == "main;draw"


def test_keys_typed_faster_than_the_layout_all_count(pane):
    for key in (Key.Key_Down, Key.Key_Right, Key.Key_Up):
        QTest.keyClick(pane.graph, key)
    settle()
    assert selected_path(pane) == "main;draw;<b>fill"


def test_the_inverted_graph_hangs_from_the_top(pane):
    assert centre(pane.graph, "main").y() > centre(pane.graph, "parse").y()
    pane.controller.update(invert=True)
    settle()
    assert boxes_named(pane.graph, "lex")[0][:3] == (0, 0, 0.6)
    assert centre(pane.graph, "lex").y() < pane.graph.row_height()
    press(Key.Key_Down)
    assert selected_path(pane) == "lex;parse"


def test_the_wheel_zooms_about_the_pointer_and_a_drag_pans(pane):
    graph, point = pane.graph, QPoint(700, 290)
    under = graph.chart_geometry().position_at(700)
    wheel(graph, point, 3, CTRL)
    start, end = graph.span
    assert end - start == pytest.approx(1.3**-3)
    assert graph.chart_geometry().position_at(700) == pytest.approx(under)
    QTest.mousePress(graph.viewport(), LEFT, pos=point)
    QTest.mouseMove(graph.viewport(), point + QPoint(100, 0))
    QTest.mouseRelease(graph.viewport(), LEFT, pos=point + QPoint(100, 0))
    assert graph.chart_geometry().position_at(800) == pytest.approx(under)
    assert selected_path(pane) == "main;parse;lex"
    QTest.mouseClick(graph.reset_button, LEFT)
    assert graph.span == (0, 1)


def test_d_pans_a_zoomed_graph_and_drops_samples_from_a_whole_one(pane):
    press("z")
    assert pane.graph.span == (0, 0.5)
    press("d")
    assert pane.graph.span == pytest.approx((0.05, 0.55))
    assert not pane.controller.query.transforms
    press("a", "e")
    assert pane.graph.span == pytest.approx((0, 0.7))
    press("0", "d")
    assert [(t.kind, t.subject) for t in pane.controller.query.transforms] == [
        ("drop-function", "lex")
    ]


def test_a_right_click_selects_and_offers_transforms(pane):
    viewport, point = pane.graph.viewport(), centre(pane.graph, "draw")
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, point, viewport.mapToGlobal(point))
    QApplication.sendEvent(viewport, event)
    menu = QApplication.activePopupWidget()
    actions = {action.text().partition("\t")[0]: action for action in menu.actions()}
    actions["Zoom to This Box"].trigger()
    assert pane.graph.span == (0.6, 1)
    actions["Focus on Function"].trigger()
    menu.close()
    settle()
    assert boxes_named(pane.graph, "draw")[0][:3] == (0, 0, 1)
    assert not pane.graph.zoomed


def test_a_tooltip_has_exact_counts_and_keeps_names_as_text(pane):
    QTest.mouseMove(pane.graph.viewport(), centre(pane.graph, "<b>fill"))
    assert "&lt;b&gt;fill" in QToolTip.text()
    assert "Total: 3 of 10 samples (30.0%)" in QToolTip.text()


def test_search_highlights_matches_and_explains_finding_none(pane):
    pane.controller.update(search="draw")
    settle()
    assert fill_of(pane.graph, "draw") == QColor(match_color(LIGHT)) != fill_of(pane.graph, "main")
    pane.controller.update(search="nothing")
    settle()
    assert pane.notice.isVisible()


def test_negative_weights_take_room_and_keep_their_sign(qtbot):
    graph = show_pane(qtbot, FlamePane, profile_from_stacks("m;up 6", "m;down -2")).graph
    assert boxes_named(graph, "down")[0][:3] == (1, 0.75, 1)
    assert "Total: −2 of 8 samples (−25.0%)" in graph.hovered(QPointF(centre(graph, "down")))
    assert fill_of(graph, "down").blue() > fill_of(graph, "down").red() + 40


def test_only_the_rows_in_sight_are_laid_out(qtbot):
    graph = show_pane(qtbot, FlamePane, profile_from_stacks("f;" * 3000 + "leaf 1")).graph
    assert graph.viewport().rect().contains(centre(graph, "leaf"))
    assert len(graph.scene.boxes) < 40
    press(Key.Key_Home)
    assert graph.scene.boxes[0].row == 0
    assert len(graph.scene.boxes) < 40


def test_colours_follow_the_theme(pane):
    try:
        apply_theme(True)
        settle()
        assert fill_of(pane.graph, "draw").lightness() < 110
    finally:
        apply_theme(False)
    settle()
    assert fill_of(pane.graph, "draw").lightness() > 150


def test_edges_fall_on_device_pixels_at_double_scale(pane):
    size = pane.graph.viewport().size()
    image = QImage(size * 2, QImage.Format.Format_RGB32)
    image.setDevicePixelRatio(2)
    image.fill(LIGHT.base)
    with QPainter(image) as painter:
        pane.graph.export_drawing()(painter)
    edge, y = round(size.width() * 2 * 0.6), centre(pane.graph, "draw").y() * 2
    parse, draw = fill_of(pane.graph, "parse"), fill_of(pane.graph, "draw")
    assert [image.pixelColor(edge + x, y) for x in range(-3, 1)] == [
        parse,
        LIGHT.base,
        LIGHT.base,
        draw,
    ]


@pytest.mark.parametrize("theme", [LIGHT, DARK])
def test_labels_are_readable_on_every_category(theme):
    def luminance(color):
        parts = np.array(color.getRgbF()[:3])
        linear = np.where(parts <= 0.04045, parts / 12.92, ((parts + 0.055) / 1.055) ** 2.4)
        return linear @ [0.2126, 0.7152, 0.0722] + 0.05

    for name in (
        "yellow",
        "orange",
        "lightgreen",
        "blue",
        "purple",
        "lightred",
        "transparent",
        "?",
    ):
        for color in category_colors([Category("c", name)], np.zeros(9, int), np.arange(9), theme):
            dark, light = sorted([luminance(QColor(int(color))), luminance(ink(int(color)))])
            assert light / dark >= 4.5


def test_the_graph_works_without_a_controller(qtbot):
    view, graph = Session(profile_from_stacks(*STACKS)).view(), FlameGraph()
    qtbot.addWidget(graph)
    graph.set_tree(
        view.tree, view.profile, colors=lambda nodes: np.tile([1, 2, 3], (len(nodes), 1))
    )
    graph.show()
    settle()
    assert fill_of(graph, "main") == QColor(1, 2, 3)
    with qtbot.waitSignal(graph.selected) as signal:
        click(graph, "main")
    assert signal.args == view.tree.children().tolist()
