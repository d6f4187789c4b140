"""The menu bar. Every command of the window is in it, which is where the palette finds them."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import shiboken6
from PySide6.QtCore import Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QMenu, QMenuBar, QWidget

from profviewer.gui.commands.command import BoundCommand, Command, MenuEntry
from profviewer.gui.commands.keys import add_shortcuts, key_sequences
from profviewer.gui.commands.menus import clear_menu, fill_menu
from profviewer.gui.page.page import Page


class MenuBar(QMenuBar):
    """The window's own menus, which are made once, and the menu of whichever page is current."""

    def __init__(self, window: QWidget) -> None:
        super().__init__(window)
        self._window = window
        self._menus: list[QMenu] = []
        self._items: dict[QAction, BoundCommand] = {}

    def add_window_menu(self, title: str, entries: Sequence[MenuEntry[[]]]) -> None:
        """Its items own their keys, so that each system shows them in its own notation."""
        menu = self._add_menu(title)
        for action, command in fill_menu(menu, entries).items():
            action.setText(command.title)
            action.setShortcuts(key_sequences(command))
            self._window.addAction(action)
            self._items[action] = command
        unlisted = (each for each in entries if isinstance(each, Command) and not each.in_menu)
        add_shortcuts(self._window, unlisted)
        menu.aboutToShow.connect(self._enable_what_applies)
        menu.aboutToHide.connect(self._enable_all)
        self._enable_all()

    def add_page_menu(self, title: str, current_page: Callable[[], Page | None]) -> None:
        self._page_menu, self._current_page = self._add_menu(title), current_page
        self._clear_page_menu()
        self._page_menu.aboutToShow.connect(self._fill_page_menu)

    def commands(self) -> list[tuple[str, QAction]]:
        """Return what can be done now, each with the title of its menu."""
        found, menus = [], list(self._menus)
        for menu in menus:
            menu.aboutToShow.emit()
            # Not `QAction.menu`, after which older PySide takes the menu for deleted.
            submenus = {each.menuAction(): each for each in menu.findChildren(QMenu)}
            for action in menu.actions():
                if action in submenus:
                    menus.append(submenus[action])
                elif action.isEnabled() and action.isVisible() and action.text():
                    found.append((menu.title(), action))
        self._enable_all()
        return found

    def _add_menu(self, title: str) -> QMenu:
        self._menus.append(self.addMenu(title))
        return self._menus[-1]

    def _fill_page_menu(self) -> None:
        self._clear_page_menu()
        if (page := self._current_page()) is not None:
            self._page_menu.clear()
            fill_menu(self._page_menu, page.commands)
            # The items would otherwise keep a closed profile in memory.
            page.destroyed.connect(self._clear_page_menu, Qt.ConnectionType.UniqueConnection)

    def _clear_page_menu(self) -> None:
        if shiboken6.isValid(self._page_menu):
            clear_menu(self._page_menu)
            # Never empty, or macOS would leave it out of the bar.
            self._page_menu.addAction("No Profile Is Open").setEnabled(False)

    def _enable_what_applies(self) -> None:
        for action, command in self._items.items():
            action.setEnabled(command.applies())

    def _enable_all(self) -> None:
        # A tab gains commands as it loads, and their keys must work without a menu being opened.
        for action in self._items:
            action.setEnabled(True)
