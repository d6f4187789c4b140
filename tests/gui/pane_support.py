"""Helpers for the tests of the charts, the function list and the sidebar."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor
from PySide6.QtTest import QTest

from profviewer.gui.panes.charts.painting import box_rect
from profviewer.gui.state.controller import Controller
from profviewer.workspace.session import Session
from tests.gui.shell_support import activate, settle

LEFT = Qt.MouseButton.LeftButton


def show_pane(qtbot, kind, profile, size=(1000, 300), **query):
    session = Session(profile)
    controller = Controller(session, query=session.engine.default_query().replace(**query))
    pane = kind(controller)
    controller.setParent(pane)
    # qtbot holds widgets weakly; the callback keeps the pane until the test ends.
    qtbot.addWidget(pane, before_close_func=lambda _: pane.controller.close())
    pane.resize(*size)
    pane.show()
    activate(pane)
    settle()
    pane.setFocus()
    return pane


def selected_path(pane):
    return ";".join(key.name for key in pane.controller.selection.path)


def boxes_named(chart, name):
    return [
        box for box in chart.scene.boxes if box.node >= 0 and chart.scene.label(box.node) == name
    ]


def centre(chart, name, which=0):
    return box_rect(boxes_named(chart, name)[which], chart.chart_geometry()).center().toPoint()


def click(chart, name, which=0):
    QTest.mouseClick(chart.viewport(), LEFT, pos=centre(chart, name, which))
    settle()


def fill_of(chart, name, which=0):
    """Return the colour on screen at the right end of a box, clear of its label."""
    rect = box_rect(boxes_named(chart, name)[which], chart.chart_geometry())
    image, point = chart.viewport().grab().toImage(), QPointF(rect.right() - 3, rect.center().y())
    return QColor(image.pixel((point * image.devicePixelRatio()).toPoint()))
