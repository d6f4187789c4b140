"""The main window: its tabs, with the commands that its menus, keys and mouse buttons run."""

from __future__ import annotations

from collections.abc import Sequence

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QMouseEvent, QShowEvent

from profviewer.gui.commands.command import MenuEntry
from profviewer.gui.shell import commands
from profviewer.gui.shell.window import TabbedWindow
from profviewer.workspace.options import OpenOptions

_SIDE_BUTTONS = {
    Qt.MouseButton.BackButton: commands.UNDO,
    Qt.MouseButton.ForwardButton: commands.REDO,
}


class MainWindow(TabbedWindow):
    """The program's window."""

    def __init__(self, options: OpenOptions | None = None) -> None:
        super().__init__(options)
        self._add_menu("&File", commands.FILE_MENU)
        self._add_menu("&Edit", commands.EDIT_MENU)
        self._add_menu("&View", commands.VIEW_MENU)
        self.menus.add_page_menu("&Profile", lambda: self.page)
        self._add_menu("&Help", commands.HELP_MENU)

    def _add_menu(self, title: str, entries: Sequence[MenuEntry[[TabbedWindow]]]) -> None:
        self.menus.add_window_menu(title, [entry.on(self) for entry in entries])

    def showEvent(self, event: QShowEvent) -> None:
        # Tables would keep the mouse's side buttons to themselves.
        self.windowHandle().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QMouseEvent) or event.button() not in _SIDE_BUTTONS:
            return False
        if event.type() == QEvent.Type.MouseButtonPress:
            _SIDE_BUTTONS[event.button()].run(self)
        return True
