import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from profviewer.gui.panes.markers.network_pane import NetworkPane
from profviewer.gui.panes.markers.pane import MarkersPane
from profviewer.gui.state.controller import Controller
from profviewer.workspace.session import Session
from tests.gui.shell_support import CTRL, Key, press, settle, show_pane
from tests.marker_support import Recording, mark, request, schema

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
IO = schema("IO", fields={"file": "file-path"}, chartLabel="{marker.data.file}")
ROWS = (
    mark("Read", 10, 30, type="IO", file="<a>.txt", stack="main;load"),
    mark("Tick", 40),
    mark("Read", 50, 90, type="IO", file="b.txt"),
)


@pytest.fixture
def show(qtbot):
    def make(kind=MarkersPane, rows=ROWS):
        loads = *request(1, 10, 12, 50, requestStart=20, responseStart=40), *request(2, 60, 61, 70)
        recording = Recording().thread(markers=rows).thread("net", ["m"] * 50, loads)
        controller = Controller(Session(recording.build(IO)))
        pane = kind(controller)
        controller.setParent(pane)
        pane.job.failed.connect(lambda error: pytest.fail(str(error)))
        return show_pane(qtbot, controller, pane, (1100, 500))

    return make


def at(pane, row, time):
    geometry = pane.chart.chart_geometry()
    return QPoint(round(geometry.x_of(time)), round(geometry.y_of(row)) + 6)


def cells(pane, column):
    model = pane.table.cells
    return [model.index(row, column).data() for row in range(model.rowCount())]


def search(pane, text):
    pane.focus_search()
    QTest.keyClicks(pane.search, text)
    press(Key.Key_Return)


def test_the_table_lists_sorts_and_follows_the_range(show, qtmodeltester):
    pane = show()
    qtmodeltester.check(pane.table.cells)
    assert cells(pane, 1) == ["20.000", "—", "40.000"]
    assert cells(pane, 5) == ["File: <a>.txt", "", "File: b.txt"]
    header = pane.table.horizontalHeader()
    QTest.mouseClick(header.viewport(), LEFT, PLAIN, QPoint(header.sectionPosition(1) + 20, 8))
    settle()
    assert cells(pane, 0) == ["0.050000", "0.010000", "0.040000"]
    pane.controller.update(range=(25, 45))
    settle()
    assert (cells(pane, 2), pane.count.text()) == (["Read", "Tick"], "2 of 3 markers")
    assert pane.chart.span == (25, 45)


def test_a_click_selects_in_the_table_and_shows_fields_and_stack(show):
    pane = show()
    assert "File: &lt;a&gt;.txt" in pane.chart.hovered(QPointF(at(pane, 0, 20)))
    assert pane.chart.drawing.scene.label(0) == "<a>.txt"
    QTest.mouseClick(pane.chart.viewport(), LEFT, PLAIN, at(pane, 0, 20))
    assert pane.table.currentIndex().row() == 0
    lines = ["Read", "20 ms at 0.010 s · Other", "File: <a>.txt", "Stack:", "    load", "    main"]
    assert pane.details.toPlainText().splitlines() == lines
    press("c", held=CTRL)
    assert QApplication.clipboard().text().splitlines() == lines
    QTest.mouseDClick(pane.chart.viewport(), LEFT, PLAIN, at(pane, 0, 20))
    settle()
    assert (pane.controller.view.total, pane.marker.start) == (20, 10)


def test_keys_walk_the_chart_and_the_table(show):
    pane = show()
    press(Key.Key_Right, Key.Key_Right, Key.Key_Down)
    assert (pane.marker.name, pane.range_button.isEnabled()) == ("Tick", False)
    pane.table.setFocus()
    press(Key.Key_Down, Key.Key_Return)
    assert (pane.chart.marker, pane.controller.query.range) == (2, (50, 90))


def test_zooming_the_chart_selects_that_range(show, qtbot):
    pane = show()
    press("q", "q", "d")
    qtbot.waitUntil(lambda: pane.controller.query.range == pane.chart.span)
    assert 30 < pane.chart.span[0] < pane.chart.span[1] < 90


def test_search_narrows_both_and_can_filter_the_samples(show):
    pane = show()
    assert not pane.keep_button.isEnabled()
    search(pane, "file:b.txt")
    assert (cells(pane, 0), pane.chart.lanes.order.tolist()) == (["0.050000"], [2])
    assert list(pane.export_rows())[1:] == [[50, 40, "Read", "File: b.txt", "Other", "main"]]
    pane.keep_button.click()
    settle()
    assert pane.controller.view.total == 40
    again = show()
    again.restore_state(pane.save_state())
    settle()
    assert cells(again, 0) == ["0.050000"]
    press(Key.Key_Escape)
    assert len(cells(again, 0)) == 3


def test_other_threads_drop_the_selection(show):
    pane = show()
    press(Key.Key_Right)
    pane.controller.update(threads=(0, 1))
    settle()
    assert (pane.marker, pane.details.toPlainText()) == (None, "")
    assert cells(pane, 4) == ["net", "main", "main", "main", "net"]


def test_a_thread_without_markers_points_to_those_with_some(show):
    pane = show(rows=())
    assert pane.notice.isVisible()
    pane.notice.buttons[0].click()
    settle()
    assert cells(pane, 2) == ["Load 1", "Load 2"]


def test_the_waterfall_has_a_row_of_phases_for_each_request(show):
    pane = show(NetworkPane)
    boxes = pane.chart.drawing.scene.boxes
    assert [boxes[at][:3] for at in range(len(boxes))] == [
        (0, 10, 20),
        (0, 20, 40),
        (0, 40, 50),
        (1, 60, 70),
    ]
    assert pane.count.text().startswith("2 requests in other threads")
    press(Key.Key_Down)
    assert "Waiting for the response: 20 ms" in pane.details.toPlainText()
    search(pane, "test/2")
    assert not pane.keep_button.isEnabled()
    press(Key.Key_Down, Key.Key_Return)
    assert pane.controller.query.range == (60, 70)
