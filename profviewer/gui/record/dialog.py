"""The dialog that records a command or a process."""

from __future__ import annotations

import os
import shlex
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QCoreApplication, QRegularExpression, QSize, QTimer, Signal
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import (
    QDialog,
    QFileDialog,
    QFormLayout,
    QHBoxLayout,
    QLineEdit,
    QVBoxLayout,
    QWidget,
)

from profviewer.errors import ProfileError
from profviewer.gui.record.console import Console
from profviewer.gui.record.process import RecordProcess
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.start.launch import Launch
from profviewer.gui.widgets.controls import Banner, ElidedLabel, add_widgets, dim_label, push_button
from profviewer.gui.widgets.labels import plain_label
from profviewer.gui.widgets.theme import code_font
from profviewer.record.outputs import PROCESSED, free_name

_SIZE = QSize(820, 520)
_TICK_MS = 100
_LAST_TICKS = 3  # to wait for the last output, which a child that lives on would never end
_HINT = "Quotes group words. For pipes, redirection or variables, write sh -c '…'"


def show_record_dialog(window: QWidget, opener: Callable[[Launch], object]) -> RecordDialog:
    """A window has one, which keeps its last command and output."""
    dialog = window.findChild(RecordDialog)
    if dialog is None:
        dialog = RecordDialog(window)
        dialog.recorded.connect(opener)
    dialog.show()
    dialog.raise_()
    dialog.activateWindow()
    return dialog


class RecordDialog(QDialog):
    """Closing it, or its window, stops a recording as Stop does."""

    recorded = Signal(object)  # a Launch

    def __init__(self, parent: QWidget) -> None:
        super().__init__(parent)
        self.setWindowTitle("Record")
        self.process: RecordProcess | None = None
        self._output, self._started = Path(), 0.0
        self._stops = self._last_ticks = 0
        self._job, self._timer = Job(self), QTimer(self, interval=_TICK_MS)
        self._job.failed.connect(self._fail)
        self._timer.timeout.connect(self._tick)
        self.command = _field("./my-program --its-arguments")
        self.folder, self.pid = _field(""), _field("")
        self.folder.setText(os.getcwd())
        self.pid.setValidator(QRegularExpressionValidator(QRegularExpression("[0-9]{0,9}"), self))
        self.banner, self.console = Banner(dismissable=False), Console()
        self.state = ElidedLabel()
        self.start_button = push_button("Record", self.start)
        self.stop_button = push_button("Stop", self.stop)
        self._close = push_button("Close", self.reject)
        self._form = self._make_form()
        self._lay_out()
        for field in (self.command, self.pid):
            field.textChanged.connect(self._update)
        if (app := QCoreApplication.instance()) is not None:
            app.aboutToQuit.connect(self.reject)
        self._update()
        self.resize(_SIZE.boundedTo(self.screen().availableSize()))

    def _make_form(self) -> QWidget:
        form, browse = QWidget(), push_button("Choose…", self._choose_folder)
        browse.setAutoDefault(False)
        self.pid.setMaximumWidth(self.pid.fontMetrics().horizontalAdvance("0" * 12))
        attach = dim_label("Records a running process instead, and leaves it running")
        layout = QFormLayout(form)
        layout.setContentsMargins(0, 0, 0, 0)
        for title, field, *rest in (
            ("&Command", self.command),
            ("&Folder", self.folder, browse),
            ("Or &process ID", self.pid, attach),
        ):
            label = plain_label(title)
            label.setBuddy(field)
            field.setAccessibleName(title.replace("&", ""))
            stretch = attach if field is self.pid else field
            layout.addRow(label, add_widgets(QHBoxLayout(), field, *rest, stretch=stretch))
        layout.insertRow(1, "", dim_label(_HINT))
        return form

    def _lay_out(self) -> None:
        self._close.setAutoDefault(False)
        self.start_button.setDefault(True)
        buttons = self.state, self._close, self.stop_button, self.start_button
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        add_widgets(layout, self._form, self.banner, self.console, stretch=self.console)
        layout.addLayout(add_widgets(QHBoxLayout(), *buttons, stretch=self.state))

    def start(self) -> None:
        pid, folder = self.pid.text(), Path(os.path.expanduser(self.folder.text().strip()))
        try:
            words = [] if pid else shlex.split(self.command.text())
        except ValueError as error:
            self._fail(ProfileError(f"the command is incomplete: {str(error).lower()}"))
            return
        if self.process is not None or not (words or pid):
            return
        self.banner.say("")
        target = ["--pid", pid] if pid else ["--", *words]
        name = f"pid-{pid}" if pid else words[0]
        self._job.start(lambda _: _new_file(folder, name), partial(self._launch, target))

    def stop(self) -> None:
        """Each further press is firmer. What was recorded is kept in every case."""
        if self.process is not None:
            (self.process.terminate if self._stops else self.process.interrupt)()
            self._stops += 1
            self._update()

    def reject(self) -> None:
        self._job.cancel()
        if not self._stops:
            self.stop()
        super().reject()

    def _launch(self, target: list[str], output: Path) -> None:
        try:
            self.process = RecordProcess(["-o", str(output), *target], output.parent)
        except ProfileError as error:
            self._fail(error)
            return
        self._output, self._started = output, time.monotonic()
        self._stops = self._last_ticks = 0
        self.console.reset()
        self._timer.start()
        self._update()
        self.stop_button.setFocus()

    def _tick(self) -> None:
        assert self.process is not None
        status, may_print = self.process.status, self.process.may_print
        self.console.add(self.process.take_output())
        self._last_ticks += status is not None
        if status is not None and (not may_print or self._last_ticks > _LAST_TICKS):
            self._timer.stop()
            self.process = None
            self._job.start(lambda _: os.path.exists(self._output), partial(self._finish, status))
        self._update()

    def _finish(self, status: int, is_written: bool) -> None:
        self.command.setFocus()
        if not is_written:
            earlier, _, last = self.console.toPlainText().strip().rpartition("\n")
            why = last.removeprefix("profviewer: ") if last.startswith("profviewer: ") else ""
            if why and not earlier:
                self.console.reset()
            self.banner.say(why, title="Nothing was recorded")
            return
        self.recorded.emit(Launch((self._output,)))
        if status and not self._stops:
            opened = f"{self._output.name} is open, with what was recorded."
            self.banner.say(opened, title=f"The program ended with status {status}")
        else:
            self.hide()

    def _fail(self, error: ProfileError) -> None:
        self.banner.say(str(error), title="Cannot record")

    def _update(self) -> None:
        is_running = self.process is not None
        self._form.setEnabled(not is_running)
        self.command.setEnabled(not self.pid.text())
        self.start_button.setVisible(not is_running)
        self.start_button.setEnabled(bool(self.pid.text() or self.command.text().strip()))
        self._close.setVisible(not is_running)
        self.stop_button.setVisible(is_running)
        self.stop_button.setText(("Stop", "Terminate", "Kill")[min(self._stops, 2)])
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        if not is_running:
            self.state.setText("The profile will be saved in the folder, and opened in a tab.")
        elif self._stops:
            self.state.setText(f"Stopping, then saving {self._output.name}…")
        else:
            self.state.setText(f"● Recording {self._output.name}  {minutes}:{seconds:02}")

    def _choose_folder(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self, "Run In", self.folder.text()):
            self.folder.setText(chosen)


def _field(example: str) -> QLineEdit:
    field = QLineEdit(placeholderText=example)
    field.setFont(code_font())
    return field


def _new_file(folder: Path, program: str) -> Path:
    if not os.path.isdir(folder):
        raise ProfileError(f"{folder}: there is no such folder")
    return free_name(folder.absolute(), program, PROCESSED)
