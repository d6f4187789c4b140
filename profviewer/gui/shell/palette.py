"""The command palette: any command, by typing part of its name."""

from __future__ import annotations

import re
from collections.abc import Sequence

import shiboken6
from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QAction, QKeyEvent, QKeySequence
from PySide6.QtWidgets import (
    QApplication,
    QDialog,
    QHeaderView,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QVBoxLayout,
    QWidget,
)

from profviewer.gui.widgets.controls import add_widgets
from profviewer.gui.widgets.theme import theme

_LIST_KEYS = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_PageUp, Qt.Key.Key_PageDown)


class Palette(QDialog):
    def __init__(self, window: QWidget, commands: Sequence[tuple[str, QAction]]) -> None:
        super().__init__(window)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setWindowTitle("Commands")
        self._commands = [(*_describe(menu, action), action) for menu, action in commands]
        self._shown: list[QAction] = []
        self.field, self.list = QLineEdit(self), QTreeWidget(self)
        self.field.setPlaceholderText("Type a command")
        self.field.setAccessibleName("Command")
        self.field.installEventFilter(self)
        self.list.setAccessibleName("Matching commands")
        self.list.setColumnCount(3)
        self.list.setHeaderHidden(True)
        self.list.setRootIsDecorated(False)
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(QHeaderView.ResizeMode.ResizeToContents)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        add_widgets(QVBoxLayout(self), self.field, self.list)
        self.field.textChanged.connect(self._filter)
        self.field.returnPressed.connect(self._run)
        self.list.itemClicked.connect(self._run)
        self._filter("")
        line = self.fontMetrics().height()
        self.resize(min(40 * line, window.width()), min(26 * line, window.height()))
        self.move(window.mapToGlobal(QPoint((window.width() - self.width()) // 2, 3 * line)))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        pressed = isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress
        if pressed and event.key() in _LIST_KEYS:  # type: ignore[attr-defined]
            QApplication.sendEvent(self.list, event)
            return True
        return False

    def _filter(self, text: str) -> None:
        words = text.casefold().split()
        found = [c for c in self._commands if all(w in f"{c[0]} {c[1]}".casefold() for w in words)]
        found.sort(key=lambda command: not command[0].casefold().startswith(text.casefold()))
        self._shown = [action for *_, action in found]
        self.list.clear()
        for title, menu, keys, _ in found:
            item = QTreeWidgetItem(self.list, [title, menu, keys])
            for at in (1, 2):
                item.setForeground(at, theme().dim)
        self.list.setCurrentIndex(self.list.model().index(0, 0))

    def _run(self) -> None:
        if (row := self.list.currentIndex().row()) >= 0:
            action = self._shown[row]
            self.accept()
            if shiboken6.isValid(action):
                action.trigger()


def _describe(menu: str, action: QAction) -> tuple[str, str, str]:
    title, _, keys = action.text().partition("\t")
    keys = keys or action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)
    return re.sub("&(.)", r"\1", title), re.sub("&(.)", r"\1", menu), keys
