"""What the dialogs that run a command of profviewer share: its output, Stop, and its result."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from PySide6.QtCore import QCoreApplication, QSize, QTimer, Signal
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
from profviewer.gui.widgets.controls import Banner, ElidedLabel, add_widgets, push_button
from profviewer.gui.widgets.labels import plain_label
from profviewer.gui.widgets.theme import code_font
from profviewer.record.outputs import free_name

_SIZE = QSize(820, 520)
_TICK_MS = 100
_LAST_TICKS = 3  # to wait for the last output, which a child that lives on would never end
HINT = "Quotes group words. For pipes, redirection or variables, write sh -c '…'"


class Order(NamedTuple):
    """What a dialog's form asks for."""

    arguments: Sequence[str]  # the subcommand first
    program: str  # to name the file after
    suffix: str
    elsewhere: Path | None = None  # a folder for the file, in place of the one that it runs in


class RunDialog(QDialog):
    """A form above a console. Closing it, or its window, stops a run as Stop does."""

    recorded = Signal(object)  # a Launch

    @classmethod
    def show_for(cls, window: QWidget, opener: Callable[[Launch], object]) -> None:
        """A window has one of each kind, which keeps its last command and output."""
        dialog = window.findChild(cls)
        if dialog is None:
            dialog = cls(window)  # type: ignore[call-arg]
            dialog.recorded.connect(opener)
        dialog.show()
        dialog.raise_()
        dialog.activateWindow()

    def __init__(self, parent: QWidget, title: str, verb: str, promise: str) -> None:
        """`promise` says what will become of the result."""
        super().__init__(parent)
        self.setWindowTitle(title)
        self._promise = promise
        self.process: RecordProcess | None = None
        self._output, self._started = Path(), 0.0
        self._stops = self._last_ticks = 0
        self._job, self._timer = Job(self), QTimer(self, interval=_TICK_MS)
        self._job.failed.connect(self._fail)
        self._timer.timeout.connect(self._tick)
        self.folder = text_field("")
        self.folder.setText(os.getcwd())
        self.banner, self.console = Banner(dismissable=False), Console()
        self.state = ElidedLabel()
        self.start_button = push_button(verb, self.start)
        self.stop_button = push_button("Stop", self.stop)
        self._close = push_button("Close", self.reject)
        self._form = QWidget()
        self.rows = QFormLayout(self._form)
        self.rows.setContentsMargins(0, 0, 0, 0)
        self._lay_out()
        if (app := QCoreApplication.instance()) is not None:
            app.aboutToQuit.connect(self.reject)
        self.resize(_SIZE.boundedTo(self.screen().availableSize()))

    def is_filled_in(self) -> bool:
        raise NotImplementedError

    def order(self) -> Order:
        """Read the form. May raise ProfileError."""
        raise NotImplementedError

    def add_row(
        self, title: str, field: QWidget, *rest: QWidget, wide: QWidget | None = None
    ) -> None:
        label = plain_label(title)
        label.setBuddy(field)
        field.setAccessibleName(title.replace("&", ""))
        self.rows.addRow(label, add_widgets(QHBoxLayout(), field, *rest, stretch=wide or field))
        if isinstance(field, QLineEdit):
            field.textChanged.connect(self.refresh)

    def add_folder_row(self) -> None:
        browse = push_button("Choose…", self._choose_folder)
        browse.setAutoDefault(False)
        self.add_row("&Folder", self.folder, browse)

    def begin_at(self, field: QWidget) -> None:
        """Call it once the form is complete."""
        self._form.setFocusProxy(field)
        field.setFocus()
        self.refresh()

    def _lay_out(self) -> None:
        self._close.setAutoDefault(False)
        self.start_button.setDefault(True)
        buttons = self.state, self._close, self.stop_button, self.start_button
        layout = QVBoxLayout(self)
        layout.setSpacing(10)
        add_widgets(layout, self._form, self.banner, self.console, stretch=self.console)
        layout.addLayout(add_widgets(QHBoxLayout(), *buttons, stretch=self.state))

    def start(self) -> None:
        if self.process is not None or not self.is_filled_in():
            return
        try:
            order = self.order()
        except ProfileError as error:
            self._fail(error)
            return
        self.banner.say("")
        folder = Path(os.path.expanduser(self.folder.text().strip())).absolute()
        self._job.start(lambda _: _new_file(folder, order), partial(self._launch, order, folder))

    def stop(self) -> None:
        """Each further press is firmer. What was recorded is kept in every case."""
        if self.process is not None:
            (self.process.terminate if self._stops else self.process.interrupt)()
            self._stops += 1
            self.refresh()

    def reject(self) -> None:
        self._job.cancel()
        if not self._stops:
            self.stop()
        super().reject()

    def _launch(self, order: Order, folder: Path, output: Path) -> None:
        subcommand, *rest = order.arguments
        try:
            self.process = RecordProcess(subcommand, ["-o", str(output), *rest], folder)
        except ProfileError as error:
            self._fail(error)
            return
        self._output, self._started = output, time.monotonic()
        self._stops = self._last_ticks = 0
        self.console.reset()
        self._timer.start()
        self.refresh()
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
        self.refresh()

    def _finish(self, status: int, is_written: bool) -> None:
        self._form.setFocus()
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
            self.banner.say(opened, title=f"It ended with status {status}")
        else:
            self.hide()

    def _fail(self, error: ProfileError) -> None:
        self.banner.say(str(error), title="Cannot record")

    def refresh(self) -> None:
        is_running = self.process is not None
        self._form.setEnabled(not is_running)
        self.start_button.setVisible(not is_running)
        self.start_button.setEnabled(self.is_filled_in())
        self._close.setVisible(not is_running)
        self.stop_button.setVisible(is_running)
        self.stop_button.setText(("Stop", "Terminate", "Kill")[min(self._stops, 2)])
        minutes, seconds = divmod(int(time.monotonic() - self._started), 60)
        if not is_running:
            self.state.setText(self._promise)
        elif self._stops:
            self.state.setText(f"Stopping, then saving {self._output.name}…")
        else:
            self.state.setText(f"● Recording {self._output.name}  {minutes}:{seconds:02}")

    def _choose_folder(self) -> None:
        if chosen := QFileDialog.getExistingDirectory(self, "Run In", self.folder.text()):
            self.folder.setText(chosen)


def text_field(example: str) -> QLineEdit:
    field = QLineEdit(placeholderText=example)
    field.setFont(code_font())
    return field


def _new_file(folder: Path, order: Order) -> Path:
    if not os.path.isdir(folder):
        raise ProfileError(f"{folder}: there is no such folder")
    return free_name(order.elsewhere or folder, order.program, order.suffix)
