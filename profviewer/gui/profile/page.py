"""One profile on screen: timeline, views, sidebar and code around one controller."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QMenu, QSplitter, QToolButton, QWidget

from profviewer.gui.commands.menus import fill_menu
from profviewer.gui.page.breadcrumbs import TransformBreadcrumbs
from profviewer.gui.page.filter_bar import FilterBar
from profviewer.gui.page.page import Page
from profviewer.gui.page.views import ViewStack
from profviewer.gui.panes.base import Pane
from profviewer.gui.panes.code.pane import CodePane
from profviewer.gui.panes.figure_choice import TABLES, figure_commands
from profviewer.gui.panes.functions.sidebar import Sidebar
from profviewer.gui.panes.node_menu import NodeMenu
from profviewer.gui.panes.registry import PROFILE_PANES, PROFILE_VIEWS, PaneKind
from profviewer.gui.panes.timeline.pane import TimelinePane
from profviewer.gui.profile.opening import find_call
from profviewer.gui.profile.saved_view import SavedView
from profviewer.gui.profile.status_bar import StatusBar
from profviewer.gui.settings.store import settings
from profviewer.gui.state.controller import Controller
from profviewer.gui.widgets.controls import column, flat_button, rule, show_panel, splitter
from profviewer.system.results import ForkedResults
from profviewer.workspace.session import Session

_LINES_FOR_SIDEBAR = 60  # a narrower window, in line heights, needs its width for the tree


class ProfilePage(Page):
    """The page of one profile."""

    reload_requested = Signal(str, object)  # a field of ReadOptions, and its new value

    noun, view_names = "profile", PROFILE_VIEWS

    def __init__(
        self,
        session: Session,
        start: SavedView,
        parent: QWidget,
        *,
        big: bool,
        ahead: ForkedResults | None = None,
    ) -> None:
        super().__init__(parent)
        self._start, self.is_big, self._ahead = start, big, ahead
        self._stacks_note: str | None = None  # the last one shown
        self.controller = Controller(session, self, start.query, start.selection, started=False)
        self.node_menu = NodeMenu(self.controller, self, keys=False)

    def make_parts(self) -> Iterator[None]:
        controller, start = self.controller, self._start
        above = splitter(Qt.Orientation.Vertical, parent=self)
        beside = splitter(Qt.Orientation.Horizontal, parent=above)
        self.timeline = TimelinePane(controller, self)
        self._restore("timeline", self.timeline)
        yield
        self.views = ViewStack(PROFILE_PANES, controller.session.profile, self._make_pane, beside)
        self.views.show_view(start.view if start.view in self.views.offered() else "tree")
        yield
        self.sidebar = Sidebar(controller, beside)
        yield
        self._filters = QWidget(self)
        self.filter_bar, self.breadcrumbs = FilterBar(controller), TransformBreadcrumbs(controller)
        column(self._filters, self.filter_bar, self.breadcrumbs, rule())
        yield
        self.code = CodePane(controller, above)
        yield from self.code.build()
        # During a drag these two refresh less often, so that the tree keeps up.
        self.code.pace = self.sidebar.pace = 0.15
        yield
        self.status = StatusBar(controller, self.show_symbols, self.show_info)
        profile = controller.session.profile
        notice = self.stacks_notice(profile, "functions")
        parts = (self.banner, self.timeline, self._view_bar(), rule(), self._filters, notice, above)
        if profile.is_call_graph and len(profile.threads) == 1:  # no times, and nothing to choose
            self.timeline.hide()
        column(self, *parts, rule(), self.status, stretch=above)
        beside.setStretchFactor(0, 1)
        _keep_sizes(beside, "profile.split_sidebar", [1000, 280])
        _keep_sizes(above, "profile.split_code", [4600, 5400])
        self._connect()
        yield
        self.code.ensurePolished()

    def start(self) -> None:
        if self.is_big:
            self.controller.start()
            self.controller.symbolicate()
        else:
            self.controller.start_with_symbols(self._ahead)

    def stop(self) -> None:
        self.controller.close()

    def focus_order(self) -> Sequence[QWidget]:
        return self.views, self.sidebar, self.code, self.timeline

    def focus_search(self) -> None:
        if self.holds_focus(self.code):
            self.code.focus_search()
        else:
            self.focus_filter()

    def clear_range(self) -> None:
        self.controller.update(range=None)

    def reset_view(self) -> None:
        self.controller.reset()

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
        exporter.ask(self.pane, self.controller.view, stem)

    def select_function(self, text: str) -> None:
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

    def choose_columns(self) -> QMenu:
        menu, button = QMenu(self), self.columns_button
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        for table, (title, *_) in TABLES.items():
            fill_menu(menu.addMenu(title), figure_commands(self.controller, table))
        menu.popup(button.mapToGlobal(button.rect().bottomLeft()))
        return menu

    def saved_view(self) -> SavedView:
        states = {name: pane.save_state() for name, pane in self.views.panes.items()}
        states = {name: state for name, state in states.items() if state}
        states = self._start.panes | {"timeline": self.timeline.save_state()} | states
        selection = self.controller.selection if self.controller.user_selected else None
        return SavedView(self.controller.query, selection, self.views.name, states)

    def _make_pane(self, kind: PaneKind) -> Pane:
        pane = kind.load()(self.controller, self.views)
        self._restore(kind.name, pane)
        return pane

    def _restore(self, name: str, pane: Pane | TimelinePane) -> None:
        if isinstance(state := self._start.panes.get(name), dict):
            pane.restore_state(state)

    def _connect(self) -> None:
        controller = self.controller
        self.views.changed.connect(self._show_panes)
        self._show_panes()
        controller.query_changed.connect(self._show_history)
        controller.selection_changed.connect(self._show_history)
        controller.code_requested.connect(self._reveal_code)
        controller.query_changed.connect(self.banner.hide)
        controller.failed.connect(self.show_failure)
        controller.symbols_changed.connect(self._show_stacks_note)
        controller.view_changed.connect(self._show_stacks_note)
        controller.view_changed.connect(self._offer_columns)
        self._offer_columns()
        self._show_history()
        if controller.symbolicated:
            self._show_stacks_note()
        if controller.failure:
            self.show_failure(controller.failure)

    def _offer_columns(self) -> None:
        self.columns_button.setVisible(bool(self.controller.figures))

    def _show_stacks_note(self) -> None:
        note = self.controller.session.stacks_note
        if note is not None and note != self._stacks_note:
            self._stacks_note = note
            self.banner.say(note)

    def _view_bar(self) -> QWidget:
        self.back_button = flat_button("←", "Back (Alt+←)", self.controller.back)
        self.forward_button = flat_button("→", "Forward (Alt+→)", self.controller.forward)
        self.code_button = self._pane_button("Code", "Ctrl+J", "profile.code", True)
        wide = self.window().width() >= _LINES_FOR_SIDEBAR * self.fontMetrics().height()
        self.sidebar_button = self._pane_button("Sidebar", "Ctrl+B", "profile.sidebar", wide)
        self.columns_button = flat_button(
            "Columns ▾", "Choose which other metrics to show", self.choose_columns
        )
        buttons = (
            self.back_button,
            self.forward_button,
            self.columns_button,
            self.code_button,
            self.sidebar_button,
        )
        return self.view_bar(*buttons, stretch=self.views.bar)

    def _pane_button(self, title: str, key: str, setting: str, usual: bool) -> QToolButton:
        button = flat_button(title, f"Show the {title.lower()} ({key})")
        button.setCheckable(True)
        button.setChecked(settings().get(setting, usual))
        button.toggled.connect(self._show_panes)
        button.toggled.connect(lambda shown: settings().set(setting, shown))
        return button

    def _show_panes(self) -> None:
        of_samples = not self.views.kind.of_markers
        self._filters.setVisible(of_samples)
        for pane, button in ((self.sidebar, self.sidebar_button), (self.code, self.code_button)):
            button.setEnabled(of_samples)
            pane.setVisible(of_samples and button.isChecked())

    def _reveal_code(self) -> None:
        if self.views.kind.of_markers:
            self.views.show_view("tree")
        self.code_button.setChecked(True)
        if not self.holds_focus(self.code):
            self.code.setFocus()

    def _show_history(self) -> None:
        self.back_button.setEnabled(self.controller.history.can_go_back)
        self.forward_button.setEnabled(self.controller.history.can_go_forward)


def _keep_sizes(splitter: QSplitter, setting: str, usual: list[int]) -> None:
    stored = [size for size in settings().list_of(setting, int) if 0 < size < 100_000]
    splitter.setSizes(stored if len(stored) == 2 else usual)
    splitter.splitterMoved.connect(lambda *_: settings().set(setting, splitter.sizes()))
