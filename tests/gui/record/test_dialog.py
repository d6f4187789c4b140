"""File > Record…, over a stand-in for perf."""

import time

import pytest
from PySide6.QtCore import QCoreApplication

from profviewer.gui.record.console import Console
from profviewer.gui.record.dialog import RecordDialog
from tests.gui.shell_support import CTRL, Key, new_window, press, settle  # noqa: F401
from tests.record.stand_ins import tools, work  # noqa: F401


@pytest.fixture
def dialog(new_window, tools):  # noqa: F811
    tools.script("app", 'echo "given $1"; exec /bin/sleep 600')
    window = new_window()
    press(Key.Key_R, held=CTRL)
    return window.findChild(RecordDialog)


def until(condition):
    for _ in range(20_000):
        QCoreApplication.processEvents()
        if condition():
            return
        time.sleep(0.005)
    pytest.fail("it did not happen")


def test_output_shows_and_stop_opens_the_recording(dialog):
    assert not dialog.start_button.isEnabled()
    dialog.command.setText("app '$HOME; x'")
    dialog.start_button.click()
    until(lambda: "given $HOME; x" in dialog.console.toPlainText())
    dialog.stop_button.click()
    until(lambda: dialog.parent().page)
    settle()
    assert dialog.parent().tab.path.name == "app.json.gz" and not dialog.isVisible()


@pytest.mark.parametrize(
    ("command", "folder", "why"),
    [("nope", ".", "command not found"), ("app '", ".", "quotation"), ("app", "no", "such folder")],
)
def test_a_failure_is_explained(dialog, command, folder, why):
    dialog.command.setText(command)
    dialog.folder.setText(folder)
    dialog.start_button.click()
    until(dialog.banner.isVisible)
    assert why in dialog.banner.label.text() and not dialog.parent().tabs


def test_the_console_shows_what_a_terminal_would(qtbot):
    console = Console()
    qtbot.addWidget(console)
    for piece in ("\x1b[3", "1m<b>red\x1b[0m\r\n10%\r", "90%\r\nend"):
        console.add(piece)
    assert console.toPlainText() == "<b>red\n90%\nend"
