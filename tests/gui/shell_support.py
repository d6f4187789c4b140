"""Helpers for the tests of the window and the call tree."""

import time

import pytest
from PySide6.QtCore import QCoreApplication, QEvent, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from profviewer.gui.runtime.jobs import any_job_busy
from profviewer.gui.start.launch import Launch
from profviewer.gui.widgets.theme import apply_theme

CTRL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
ALT, Key = Qt.KeyboardModifier.AltModifier, Qt.Key


def settle():
    """Wait until no job has been busy for a few turns of the event loop."""
    quiet = 0
    for _ in range(20_000):
        # Not QTest.qWait, which holds the GIL and so starves the jobs that this waits for.
        QCoreApplication.processEvents()
        QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
        time.sleep(0.001)
        quiet = 0 if any_job_busy() else quiet + 1
        if quiet > 5:
            QCoreApplication.sendPostedEvents(None, QEvent.Type.DeferredDelete)
            return
    pytest.fail("the background work did not end")


def press(*keys, held=Qt.KeyboardModifier.NoModifier):
    """Type into whatever has the focus, as a keyboard does."""
    for key in keys:
        shifted = isinstance(key, str) and key.isupper()
        QTest.keyClick(QApplication.focusWidget(), key, held | SHIFT if shifted else held)
        settle()


def lines(tree):
    """Return a tree view's rows as "  name total self"."""
    model = tree.model

    def line(row):
        total, _, own, name = (model.index(row, at).data() for at in range(4))
        return f"{'  ' * tree.outline.depths[row]}{name} {total} {own}".rstrip()

    return [line(row) for row in range(model.rowCount())]


def selected(tree):
    return tree.rows.currentIndex().data()


def activate(widget):
    widget.activateWindow()
    assert QTest.qWaitForWindowActive(widget)


def show_pane(qtbot, controller, pane, size, window=None):
    """Show a pane, or the window that holds it, with its work done and the focus in it."""
    window = window or pane
    qtbot.addWidget(window, before_close_func=lambda _: controller.close())
    window.resize(*size)
    window.show()
    activate(window)
    settle()
    pane.setFocus()
    return pane


@pytest.fixture
def new_window(qtbot):
    """Return a function that opens a window on some files; the application is restored after."""
    from profviewer.gui.app import application
    from profviewer.gui.shell.main import MainWindow

    def make(*paths):
        application()
        window = MainWindow()
        qtbot.addWidget(window)
        window.resize(1280, 720)
        window.open(Launch(paths))
        window.show()
        activate(window)
        settle()
        return window

    yield make
    restore_look()


def restore_look():
    from profviewer.gui.widgets.appearance import appearance

    look = appearance()
    look.choose_text_step(0)
    QApplication.instance().setStyleSheet("")
    apply_theme(False)
    look.setParent(None)
    look.deleteLater()
    settle()
