"""One profile on screen: timeline, views, sidebar and code around one controller."""

from __future__ import annotations

import sys
import threading
from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QMenu, QSplitter, QToolButton, QWidget

from profviewer.errors import ProfileError
from profviewer.gui.panes.code.pane import CodePane
from profviewer.gui.panes.functions.sidebar import Sidebar
from profviewer.gui.panes.node_menu import NodeMenu
from profviewer.gui.panes.timeline.pane import TimelinePane
from profviewer.gui.profile import commands
from profviewer.gui.profile.breadcrumbs import Breadcrumbs
from profviewer.gui.profile.filter_bar import FilterBar
from profviewer.gui.profile.opening import find_call
from profviewer.gui.profile.saved_view import SavedView, store
from profviewer.gui.profile.status_bar import StatusBar
from profviewer.gui.profile.views import OF_MARKERS, VIEWS, Views, restore_state
from profviewer.gui.settings.store import settings
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.controls import Banner, column, flat_button, row, rule, show_panel

_LINES_FOR_SIDEBAR = 60  # a narrower window, in line heights, needs its width for the tree


class ProfilePage(QWidget):
    reload_requested = Signal(str, object)  # a field of ReadOptions, and its new value

    def __init__(
        self, controller: Controller, start: SavedView, place: Path | None, parent: QWidget
    ) -> None:
        """`place` is where to store the view when the page is finished with."""
        super().__init__(parent)
        self.hide()
        self.controller, self._place, self._start = controller, place, start
        self.node_menu = NodeMenu(controller, self, keys=False)
        controller.setParent(self)

    def build(self) -> Iterator[None]:
        """Make the widgets, in steps short enough for the window to stay live."""
        controller, start = self.controller, self._start
        # Each pane is made in its final parent: moving it would restyle all that it holds.
        above = _splitter(Qt.Orientation.Vertical, self)
        beside = _splitter(Qt.Orientation.Horizontal, above)
        self.timeline = TimelinePane(controller, self)
        restore_state(self.timeline, start.panes.get("timeline"))
        yield
        self.views = Views(controller, start.panes, beside)
        self.views.show_view(start.view if start.view in self.views.offered() else "tree")
        yield
        self.sidebar = Sidebar(controller, beside)
        yield
        self._filters = QWidget(self)
        self.filter_bar, self.breadcrumbs = FilterBar(controller), Breadcrumbs(controller)
        column(self._filters, self.filter_bar, self.breadcrumbs, rule())
        yield
        self.code = CodePane(controller, above)
        yield from self.code.build()
        # They cost more than the tree, which is what the eye follows during a drag.
        self.code.pace = self.sidebar.pace = 0.15
        yield
        self.banner = Banner()
        self.status = StatusBar(controller, self.show_symbols, self.show_info)
        parts = (self.banner, self.timeline, self._view_bar(), rule(), self._filters, above)
        column(self, *parts, rule(), self.status, stretch=above)
        beside.setStretchFactor(0, 1)
        _keep_sizes(beside, "profile.split_sidebar", [1000, 280])
        _keep_sizes(above, "profile.split_code", [4600, 5400])
        self._connect()
        for pane in (self.code, self):
            yield
            pane.ensurePolished()

    @property
    def error(self) -> str | None:
        failure = self.controller.failure
        return failure and f"{self.controller.session.name}: {failure}"

    def _connect(self) -> None:
        controller = self.controller
        self.views.changed.connect(self._show_panes)
        self._show_panes()
        self.setFocusProxy(self.views)
        commands.install_keys(self)
        self.filter_bar.search.returnPressed.connect(self.views.setFocus)
        controller.query_changed.connect(self._show_history)
        controller.selection_changed.connect(self._show_history)
        controller.code_requested.connect(self._reveal_code)
        controller.query_changed.connect(self.banner.hide)
        controller.failed.connect(self._show_failure)
        self._show_history()
        if controller.failure:
            self._show_failure(controller.failure)

    # Commands that the window's menus name

    def back(self) -> None:
        self.controller.back()

    def forward(self) -> None:
        self.controller.forward()

    def reset_view(self) -> None:
        self.controller.reset()

    def focus_search(self) -> None:
        """Find within the pane that has the focus."""
        if self._holds_focus(self.code):
            self.code.focus_search()
        else:
            self.focus_filter()

    def focus_filter(self) -> None:
        if self.views.name in OF_MARKERS:
            self.views.pane.focus_search()
        else:
            self.filter_bar.search.setFocus()
            self.filter_bar.search.selectAll()

    def focus_next_pane(self) -> None:
        panes = [p for p in (self.views, self.sidebar, self.code, self.timeline) if p.isVisible()]
        at = next((at for at, pane in enumerate(panes) if self._holds_focus(pane)), -1)
        for pane in panes[at + 1 :] + panes[: at + 1]:
            if (target := _focus_target(pane)) is not None:
                target.setFocus(Qt.FocusReason.TabFocusReason)
                return

    def save_as(self) -> None:
        from profviewer.gui.profile.save_dialog import SaveDialog

        dialog = SaveDialog(self.controller, self)
        dialog.saved.connect(self.status.say)
        dialog.open()

    def export_view(self) -> None:
        from profviewer.gui.widgets.export import Exporter

        exporter = Exporter(self)
        exporter.finished.connect(self.status.say)
        exporter.failed.connect(self.banner.say)
        stem = f"{self.controller.session.name.partition('.')[0]}-{self.views.name}"
        exporter.ask(self.views.pane, self.controller.view, stem)

    def fill_menu(self, menu: QMenu) -> None:
        commands.fill_menu(self, menu)

    # Other commands

    def show_view(self, name: str) -> None:
        """Show one of VIEWS, or "inverted" for the inverted call tree."""
        if name == "inverted":
            self.controller.update(invert=True)
        self.views.show_view(name if name in VIEWS else "tree")
        self.views.setFocus()

    def select_function(self, text: str) -> None:
        """Select a function by what the command line calls FUNCTION."""
        controller, session = self.controller, self.controller.session
        query, key = find_call(session.view(controller.query), text)
        controller.set_query(query)
        controller.select_function(key)
        self.code_button.setChecked(True)

    def show_symbols(self) -> None:
        from profviewer.gui.panes.symbols.pane import SymbolsPane

        show_panel(self, "Symbols", SymbolsPane(self.controller), (900, 520))

    def show_info(self) -> None:
        from profviewer.gui.profile.info import show_info

        show_info(self, self.controller.session)

    def toggle_sidebar(self) -> None:
        self.sidebar_button.click()

    def toggle_code(self) -> None:
        self.code_button.click()

    def saved_view(self) -> SavedView:
        panes = {"timeline": self.timeline, **self.views.panes}
        states = {n: pane.save_state() for n, pane in panes.items() if hasattr(pane, "save_state")}
        selection = self.controller.selection if self.controller.user_selected else None
        return SavedView(
            self.controller.query, selection, self.views.name, self._start.panes | states
        )

    def finish(self) -> None:
        """Stop all work and store the view. Both may wait on the disk, so not on this thread."""
        self.hide()
        self.controller.close()
        if self._place is not None:
            threading.Thread(target=_store, args=(self._place, self.saved_view())).start()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() != Qt.Key.Key_Escape:
            event.ignore()
        elif self._holds_focus(self.filter_bar):
            self.views.setFocus()
        elif not self.filter_bar.clear_search():
            self.controller.update(range=None)

    # Layout

    def _view_bar(self) -> QWidget:
        self.back_button = flat_button("←", "Back (Alt+←)", self.back)
        self.forward_button = flat_button("→", "Forward (Alt+→)", self.forward)
        self.code_button = self._pane_button("Code", "Ctrl+J", "profile.code", True)
        wide = self.window().width() >= _LINES_FOR_SIDEBAR * self.fontMetrics().height()
        self.sidebar_button = self._pane_button("Sidebar", "Ctrl+B", "profile.sidebar", wide)
        bar = QWidget(self)
        layout = row(bar, spacing=4, margin=0)
        layout.setContentsMargins(0, 0, 6, 0)
        layout.addWidget(self.views.bar, 1)
        for each in (self.back_button, self.forward_button, self.code_button, self.sidebar_button):
            layout.addWidget(each)
        return bar

    def _pane_button(self, title: str, key: str, setting: str, usual: bool) -> QToolButton:
        button = flat_button(title, f"Show the {title.lower()} ({key})")
        button.setCheckable(True)
        button.setChecked(settings().get(setting, usual))
        button.toggled.connect(self._show_panes)
        button.toggled.connect(lambda shown: settings().set(setting, shown))
        return button

    def _show_panes(self) -> None:
        of_samples = self.views.name not in OF_MARKERS
        self._filters.setVisible(of_samples)
        for pane, button in ((self.sidebar, self.sidebar_button), (self.code, self.code_button)):
            button.setEnabled(of_samples)
            pane.setVisible(of_samples and button.isChecked())

    def _reveal_code(self) -> None:
        if self.views.name in OF_MARKERS:
            self.views.show_view("tree")
        self.code_button.setChecked(True)
        if not self._holds_focus(self.code):
            self.code.setFocus()

    def _show_history(self) -> None:
        self.back_button.setEnabled(self.controller.history.can_go_back)
        self.forward_button.setEnabled(self.controller.history.can_go_forward)

    def _show_failure(self, message: str) -> None:
        self.banner.say(message[:1].upper() + message[1:])

    def _holds_focus(self, pane: QWidget) -> bool:
        focused = self.window().focusWidget()
        return focused is not None and (focused is pane or pane.isAncestorOf(focused))


def _splitter(orientation: Qt.Orientation, parent: QWidget) -> QSplitter:
    return QSplitter(orientation, parent, childrenCollapsible=False, handleWidth=1)


def _keep_sizes(splitter: QSplitter, setting: str, usual: list[int]) -> None:
    stored = [size for size in settings().list_of(setting, int) if 0 < size < 100_000]
    splitter.setSizes(stored if len(stored) == 2 else usual)
    splitter.splitterMoved.connect(lambda *_: settings().set(setting, splitter.sizes()))


def _focus_target(pane: QWidget) -> QWidget | None:
    """Return the pane's main widget, or else the first that takes the focus."""
    target = pane
    while (proxy := target.focusProxy()) is not None:
        target = proxy
    for widget in (target, *pane.findChildren(QWidget)):
        takes_focus = widget.focusPolicy() & Qt.FocusPolicy.TabFocus
        if takes_focus and widget.isVisible() and widget.isEnabled():
            return widget
    return None


def _store(place: Path, saved: SavedView) -> None:
    try:
        store(place, saved)
    except ProfileError as error:
        print(f"profviewer: the view is not kept: {error}", file=sys.stderr)
