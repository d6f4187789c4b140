"""The dialog that records a command or a process."""

from __future__ import annotations

from PySide6.QtCore import QRegularExpression
from PySide6.QtGui import QRegularExpressionValidator
from PySide6.QtWidgets import QWidget

from profviewer.gui.record.running import HINT, Order, RunDialog, text_field
from profviewer.gui.widgets.controls import dim_label
from profviewer.record.outputs import PROCESSED
from profviewer.record.program import split_command


class RecordDialog(RunDialog):
    """Runs `profviewer record`."""

    def __init__(self, parent: QWidget) -> None:
        promise = "The profile will be saved in the folder, and opened in a tab."
        super().__init__(parent, "Record", "Record", promise)
        self.command, self.pid = text_field("./my-program --its-arguments"), text_field("")
        self.pid.setValidator(QRegularExpressionValidator(QRegularExpression("[0-9]{0,9}"), self))
        self.pid.setMaximumWidth(self.pid.fontMetrics().horizontalAdvance("0" * 12))
        attach = dim_label("Records a running process instead, and leaves it running")
        self.add_row("&Command", self.command)
        self.rows.addRow("", dim_label(HINT))
        self.add_folder_row()
        self.add_row("Or &process ID", self.pid, attach, wide=attach)
        self.begin_at(self.command)

    def is_filled_in(self) -> bool:
        return bool(self.pid.text() or self.command.text().strip())

    def order(self) -> Order:
        if pid := self.pid.text():
            return Order(["record", "--pid", pid], f"pid-{pid}", PROCESSED)
        words = split_command(self.command.text())
        return Order(["record", "--", *words], words[0], PROCESSED)

    def refresh(self) -> None:
        super().refresh()
        self.command.setEnabled(not self.pid.text())
