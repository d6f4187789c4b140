"""The menu bar. Every command of the window is here, which is where the palette finds them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import shiboken6
from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction, QActionGroup, QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QMenuBar

from profviewer.gui.shell import files
from profviewer.gui.shell.palette import Palette
from profviewer.gui.shell.shortcuts import show_shortcuts
from profviewer.gui.shell.titles import distinct_names
from profviewer.gui.start.launch import DEMOS, Launch, demo
from profviewer.gui.widgets.appearance import THEMES, appearance
from profviewer.gui.widgets.controls import tell
from profviewer.gui.widgets.labels import button_text
from profviewer.version import __version__

if TYPE_CHECKING:
    from profviewer.gui.shell.main import MainWindow


class Menus(QObject):
    def __init__(self, window: MainWindow, bar: QMenuBar) -> None:
        super().__init__(window)
        self._window = window
        self._needs: dict[QAction, str] = {}
        self.menus = [bar.addMenu(t) for t in ("&File", "&Edit", "&View", "&Profile", "&Help")]
        file, edit, view, self._profile, help_ = self.menus
        self._fill_file(file)
        self._fill_edit(edit)
        self._fill_view(view)
        self._fill_help(help_)
        self._clear_profile()
        self._profile.aboutToShow.connect(self._fill_profile)
        for menu in self.menus:
            menu.aboutToShow.connect(self._enable_what_applies)
            menu.aboutToHide.connect(self._enable_all)
        for number in range(9):
            shortcut = QShortcut(QKeySequence(f"Ctrl+{number + 1}"), window)
            shortcut.activated.connect(partial(window.show_tab, number))

    def commands(self) -> list[tuple[str, QAction]]:
        """Return what can be done now, each with the titles of its menus."""
        found, menus = [], [(menu.title(), menu) for menu in self.menus]
        for title, menu in menus:
            menu.aboutToShow.emit()
            for action in menu.actions():
                if isinstance(inner := action.menu(), QMenu):
                    menus.append((inner.title(), inner))
                elif action.isEnabled() and action.isVisible() and action.text():
                    found.append((title, action))
        self._enable_all()
        return found

    def _fill_file(self, menu: QMenu) -> None:
        window = self._window
        self._add(menu, "&Open…", window.ask_to_open, "Ctrl+O")
        recent = menu.addMenu("Open &Recent")
        recent.aboutToShow.connect(partial(self._fill_recent, recent))
        demos = menu.addMenu("Open &Demo")
        for name, (title, _) in DEMOS.items():
            self._add(demos, title, partial(window.open, demo(name)))
        self._add(menu, "Compare &With…", window.ask_to_compare, "Ctrl+Shift+O")
        self._for_tab(menu, "Re&load", "reload", "F5")
        menu.addSeparator()
        self._for_tab(menu, "Save &As…", "save_as", "Ctrl+S", "Ctrl+Shift+S")
        self._for_tab(menu, "&Export View…", "export_view", "Ctrl+E")
        menu.addSeparator()
        self._add(menu, "&Close Tab", lambda: window.close_tab(self._tab(0)), "Ctrl+W")
        self._add(menu, "&Quit", window.close, "Ctrl+Q").setMenuRole(QAction.MenuRole.QuitRole)

    def _fill_edit(self, menu: QMenu) -> None:
        self._for_tab(menu, "&Undo", "back", "Ctrl+Z", "Alt+Left")
        self._for_tab(menu, "&Redo", "forward", "Ctrl+Shift+Z", "Ctrl+Y", "Alt+Right")
        self._for_tab(menu, "Reset &View", "reset_view")
        menu.addSeparator()
        self._for_tab(menu, "&Find", "focus_search", "Ctrl+F")

    def _fill_view(self, menu: QMenu) -> None:
        window, look = self._window, appearance()
        self._add(menu, "Command &Palette…", self._show_palette, "Ctrl+Shift+P")
        menu.addSeparator()
        self._for_tab(menu, "&Next Pane", "focus_next_pane", "F6")
        self._add(menu, "Next &Tab", lambda: window.show_tab(self._tab(1)), "Ctrl+Tab")
        self._add(menu, "Pre&vious Tab", lambda: window.show_tab(self._tab(-1)), "Ctrl+Shift+Tab")
        menu.addSeparator()
        resize = look.choose_text_step
        self._add(menu, "&Larger Text", lambda: resize(look.text_step + 1), "Ctrl++", "Ctrl+=")
        self._add(menu, "&Smaller Text", lambda: resize(look.text_step - 1), "Ctrl+-")
        self._add(menu, "&Usual Text Size", lambda: resize(0), "Ctrl+0")
        themes, group = menu.addMenu("T&heme"), QActionGroup(self)
        for name, title in THEMES.items():
            action = group.addAction(self._add(themes, title, partial(look.choose_theme, name)))
            action.setCheckable(True)
            action.setChecked(name == look.theme_name)

    def _fill_help(self, menu: QMenu) -> None:
        window = self._window
        about = f"profviewer {__version__}\n\nCPU profiles, their source and assembly, offline."
        self._add(menu, "&Keyboard Shortcuts", partial(show_shortcuts, window), "?", "F1")
        self._add(menu, "&About profviewer", partial(tell, window, "About profviewer", about))

    def _fill_recent(self, menu: QMenu) -> None:
        menu.clear()
        paths = files.recent_files()
        for path, name in zip(paths, distinct_names(paths), strict=True):
            self._add(menu, button_text(name), partial(self._window.open, Launch((path,))))
        menu.addSeparator()
        self._add(menu, "Clear the List", files.clear_recent).setEnabled(bool(paths))

    def _fill_profile(self) -> None:
        self._clear_profile()
        if (page := getattr(self._window.current_tab(), "page", None)) is not None:
            self._profile.clear()
            page.fill_menu(self._profile)
            # The items would otherwise keep a closed profile in memory.
            page.destroyed.connect(self._clear_profile, Qt.ConnectionType.UniqueConnection)

    def _clear_profile(self) -> None:
        if shiboken6.isValid(self._profile):
            self._profile.clear()
            for inner in self._profile.findChildren(QMenu):
                inner.deleteLater()
            # Never empty, or macOS would leave it out of the bar.
            self._profile.addAction("No Profile Is Open").setEnabled(False)

    def _add(self, menu: QMenu, title: str, run: Callable[[], object], *keys: str) -> QAction:
        action = menu.addAction(title)
        action.triggered.connect(lambda: run())
        if keys:
            action.setShortcuts([QKeySequence(key) for key in keys])
            self._window.addAction(action)
        return action

    def _for_tab(self, menu: QMenu, title: str, method: str, *keys: str) -> None:
        self._needs[self._add(menu, title, partial(self._window.ask_tab, method), *keys)] = method

    def _enable_what_applies(self) -> None:
        for action, method in self._needs.items():
            action.setEnabled(self._window.tab_method(method) is not None)

    def _enable_all(self) -> None:
        # A tab gains commands as it loads, and their keys must work without a menu being opened.
        for action in self._needs:
            action.setEnabled(True)

    def _tab(self, step: int) -> int:
        return (self._window.tab_bar.currentIndex() + step) % max(len(self._window.tabs), 1)

    def _show_palette(self) -> None:
        Palette(self._window, self.commands()).open()
