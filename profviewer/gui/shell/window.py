"""A window with a tab for each profile or comparison, and the start page when there is none."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QSize, Qt
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QHBoxLayout, QMainWindow, QStackedWidget, QTabBar, QWidget

from profviewer.diff.saved.kind import is_saved_comparison
from profviewer.gui.page.page import Page
from profviewer.gui.page.tab import Tab
from profviewer.gui.profile.tab import FileTab
from profviewer.gui.runtime.memory import release_soon
from profviewer.gui.settings.store import settings
from profviewer.gui.shell import files
from profviewer.gui.shell.menus import MenuBar
from profviewer.gui.shell.titles import distinct_names
from profviewer.gui.start.launch import STDIN, Launch
from profviewer.gui.start.request import Request, for_window, request
from profviewer.gui.widgets.controls import column, rule
from profviewer.gui.widgets.labels import button_text, tooltip
from profviewer.text import printable
from profviewer.workspace.filters import Filters
from profviewer.workspace.options import OpenOptions

if TYPE_CHECKING:
    from profviewer.gui.shell.start_page import StartPage

_FIRST_SIZE = QSize(1400, 900)


class TabbedWindow(QMainWindow):
    """Opens, switches and closes tabs. `MainWindow` fills its menus."""

    def __init__(self, options: OpenOptions | None = None) -> None:
        super().__init__()
        self.options = options or OpenOptions()
        self.tabs: list[Tab] = []
        self.start_page: StartPage | None = None
        self.tab_bar = self._make_tab_bar()
        self._pages = QStackedWidget(self)
        self.setCentralWidget(self._pages)
        self.menus = MenuBar(self)
        self.setMenuWidget(self._make_top())
        self.setAcceptDrops(True)
        self.setWindowTitle("profviewer")
        self.resize(_FIRST_SIZE.boundedTo(self.screen().availableSize()))
        stored = settings().get("window.geometry", "").encode(errors="replace")
        self.restoreGeometry(QByteArray.fromBase64(stored))

    # Opening

    def open(self, launch: Launch, filters: Filters | None = None) -> None:
        for path in launch.files:
            shown = [tab for tab in self.tabs if isinstance(tab, FileTab) and tab.path == path]
            if shown:
                self.show_tab(self.tabs.index(shown[0]))
                shown[0].reload_if_stale()
            elif is_saved_comparison(path):
                self._add_saved_comparison(path, filters)
            else:
                self.add_file(request(path, for_window(self.options)), filters)
        if launch.base:
            self.add_comparison(launch, filters)
        if not self.tabs:
            self._show_current()

    def receive(self, launch: Launch) -> None:
        """Open what another launch or the desktop sent, and come to the front."""
        self.open(launch)
        self.setWindowState(self.windowState() & ~Qt.WindowState.WindowMinimized)
        self.raise_()
        self.activateWindow()

    def add_file(self, loading: Request, filters: Filters | None = None) -> None:
        tab = FileTab(loading, filters, self)
        tab.page_shown.connect(partial(files.note_recent, loading.path))
        tab.open_requested.connect(self.ask_to_open)
        self._add_tab(tab)

    def add_comparison(
        self, launch: Launch, filters: Filters | None, started: Sequence[Request] = ()
    ) -> None:
        # Only now, so that a window which compares nothing starts sooner.
        from profviewer.gui.compare.tab import CompareTab

        options, loads = for_window(self.options), [each.pending for each in started]
        self._add_tab(
            CompareTab(launch.base, launch.new, options, self, filters=filters, started=loads)
        )

    def _add_saved_comparison(self, path: Path, filters: Filters | None) -> None:
        from profviewer.gui.compare.tab import SavedComparisonTab

        for at, shown in enumerate(self.tabs):
            if isinstance(shown, SavedComparisonTab) and shown.path == path:
                self.show_tab(at)
                shown.reload_if_stale()
                return
        tab = SavedComparisonTab(path, for_window(self.options), self, filters=filters)
        tab.page_shown.connect(partial(files.note_recent, path))
        self._add_tab(tab)

    def ask_to_open(self) -> None:
        self.open(Launch(files.ask_for_files(self, "Open Profiles")))

    def ask_to_compare(self) -> None:
        """Compare the current file, as the base, with others; without one, ask for both sides."""
        tab = self.tab
        base: tuple[Path, ...] = ()
        if isinstance(tab, FileTab) and tab.page is not None and tab.path != STDIN:
            base = (tab.path,)
        base = base or files.ask_for_files(self, "Choose the Base: One Run or Several")
        title = f"Compare {base[0].name if base else ''} With: One Run or Several"
        if base and (new := files.ask_for_files(self, title)):
            self.open(Launch(base=base, new=new))

    # Tabs

    def current_tab(self) -> QWidget:
        """Return the tab that is shown, or the start page."""
        return self._pages.currentWidget() or self._pages

    @property
    def tab(self) -> Tab | None:
        shown = self.current_tab()
        return shown if isinstance(shown, Tab) else None

    @property
    def page(self) -> Page | None:
        return self.tab.page if self.tab else None

    def show_tab(self, index: int) -> None:
        self.tab_bar.setCurrentIndex(index)

    def step_tab(self, step: int) -> None:
        self.show_tab((self.tab_bar.currentIndex() + step) % max(len(self.tabs), 1))

    def close_tab(self, index: int) -> None:
        if not 0 <= index < len(self.tabs):
            return
        tab = self.tabs.pop(index)
        tab.close()
        self.tab_bar.removeTab(index)
        self._show_current()
        self._pages.removeWidget(tab)
        tab.deleteLater()
        release_soon()

    def _add_tab(self, tab: Tab) -> None:
        self.tabs.append(tab)
        self._pages.addWidget(tab)
        tab.close_requested.connect(self._close_sender)
        self.show_tab(self.tab_bar.addTab(""))
        self._name_tabs()

    def _close_sender(self) -> None:
        if isinstance(tab := self.sender(), Tab) and tab in self.tabs:
            self.close_tab(self.tabs.index(tab))

    def _move_tab(self, old: int, new: int) -> None:
        self.tabs.insert(new, self.tabs.pop(old))

    def _show_current(self) -> None:
        if self.tabs:
            page: QWidget = self.tabs[min(self.tab_bar.currentIndex(), len(self.tabs) - 1)]
        else:
            page = self.start_page = self.start_page or self._make_start_page()
        self._pages.setCurrentWidget(page)
        (page.focusWidget() or page).setFocus()
        self._name_tabs()

    def _name_tabs(self) -> None:
        opened = [tab for tab in self.tabs if isinstance(tab, FileTab)]
        names = dict(zip(opened, distinct_names([tab.path for tab in opened]), strict=True))
        title = "profviewer"
        for index, tab in enumerate(self.tabs):
            name, tip = (names[tab], str(tab.path)) if isinstance(tab, FileTab) else (tab.name,) * 2
            self.tab_bar.setTabText(index, button_text(name))
            self.tab_bar.setTabToolTip(index, tooltip("", tip))
            if tab is self.current_tab():
                title = f"{printable(name)} — profviewer"
        self.setWindowTitle(title)

    # Parts

    def _make_tab_bar(self) -> QTabBar:
        bar = QTabBar(self)
        bar.setObjectName("files")
        bar.setAccessibleName("Open profiles")
        bar.setTabsClosable(True)
        bar.setMovable(True)
        bar.setExpanding(False)
        bar.setElideMode(Qt.TextElideMode.ElideMiddle)
        bar.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        bar.currentChanged.connect(self._show_current)
        bar.tabCloseRequested.connect(self.close_tab)
        bar.tabMoved.connect(self._move_tab)
        return bar

    def _make_top(self) -> QWidget:
        """Put menus and tabs on one line, which leaves a small screen more room for the profile."""
        top, line = QWidget(self), QWidget(self)
        layout = QHBoxLayout(line)
        layout.setContentsMargins(0, 0, 0, 0)
        layout.addWidget(self.menus, 0, Qt.AlignmentFlag.AlignVCenter)
        layout.addWidget(self.tab_bar, 1, Qt.AlignmentFlag.AlignBottom)
        column(top, line, rule())
        return top

    def _make_start_page(self) -> StartPage:
        from profviewer.gui.shell.start_page import StartPage

        page = StartPage(self)
        page.launched.connect(self.open)
        page.open_requested.connect(self.ask_to_open)
        page.compare_requested.connect(self.ask_to_compare)
        self._pages.addWidget(page)
        return page

    # Events

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if files.dropped_files(event.mimeData()):
            self._accept_copy(event)

    def dropEvent(self, event: QDropEvent) -> None:
        self._accept_copy(event)
        self.open(files.launch_for_drop(files.dropped_files(event.mimeData())))

    def _accept_copy(self, event: QDropEvent) -> None:
        # Agreeing to a move would have the file manager delete the profile.
        event.setDropAction(Qt.DropAction.CopyAction)
        event.accept()

    def closeEvent(self, event: QCloseEvent) -> None:
        settings().set("window.geometry", bytes(self.saveGeometry().toBase64().data()).decode())
        for tab in self.tabs:
            tab.close()
        super().closeEvent(event)
