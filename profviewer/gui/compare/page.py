"""A comparison on screen: the answer and timelines, a view of the functions, and their code."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PySide6.QtWidgets import (
    QApplication,
    QMenu,
    QSplitter,
    QStackedWidget,
    QTabBar,
    QWidget,
)

from profviewer.analysis.selection import Selection
from profviewer.diff.comparison import Comparison
from profviewer.errors import ProfileError
from profviewer.gui.compare.code import CodePane
from profviewer.gui.compare.controller import Answer, CompareController
from profviewer.gui.compare.flame import FlamePane
from profviewer.gui.compare.header import Header
from profviewer.gui.compare.pane import ComparePane
from profviewer.gui.compare.trees import ChangesPane, DifferencePane, SideBySidePane
from profviewer.gui.profile.breadcrumbs import Breadcrumbs
from profviewer.gui.profile.filter_bar import FilterBar
from profviewer.gui.widgets.controls import Banner, column, row, rule
from profviewer.report.comparison import find_function
from profviewer.report.comparison_pages import TextPage, write_difference

VIEWS: dict[str, tuple[str, Callable[[CompareController], ComparePane]]] = {
    "changes": ("Changes", ChangesPane),
    "tree": ("Side by side", SideBySidePane),
    "difference": ("Difference", DifferencePane),
    "flame": ("Flame", FlamePane),
}
_ALIASES = {"functions": "changes", "inverted": "difference"}


class ComparePage(QWidget):
    def __init__(
        self, comparison: Comparison, first: Answer, selection: Selection | None, parent: QWidget
    ) -> None:
        super().__init__(parent)
        self.error: str | None = None
        self.compare = CompareController(comparison, first, selection, self)
        self.controller = self.compare.joined
        self.hide()

    def build(self) -> Iterator[None]:
        """Make the widgets, in steps short enough for the window to stay live."""
        compare = self.compare
        self.banner, self.header = Banner(), Header(compare, self)
        yield
        # Each pane is made in its final parent: moving it would restyle all that it holds.
        self._splitter = QSplitter(
            Qt.Orientation.Vertical, self, childrenCollapsible=False, handleWidth=1
        )
        self._stack = QStackedWidget(self._splitter)
        self.code = CodePane(compare, self._splitter)
        yield from self.code.build()
        yield
        self.filter_bar = FilterBar(self.controller)
        self.bar = QTabBar()
        self.panes: dict[str, ComparePane] = {}
        self.bar.setAccessibleName("Views")
        self.bar.setExpanding(False)
        for title, _ in VIEWS.values():
            self.bar.addTab(title)
        self.bar.currentChanged.connect(self._show_current)
        yield
        self._lay_out()
        yield
        self._show_current()
        self._install_keys()
        self.filter_bar.search.returnPressed.connect(lambda: self.pane.setFocus())
        self.controller.code_requested.connect(self._reveal_code)
        compare.failed.connect(self._show_failure)
        compare.changed.connect(self._forget_failure)
        yield
        self.ensurePolished()

    def start(self) -> None:
        """Set a big comparison's slow work going. The code does not wait for the call nodes."""
        self.controller.start()
        self.code.invalidate()

    @property
    def view_name(self) -> str:
        return list(VIEWS)[self.bar.currentIndex()]

    @property
    def pane(self) -> ComparePane:
        return self.panes[self.view_name]

    # Commands that the window's menus name

    def back(self) -> None:
        self.controller.back()

    def forward(self) -> None:
        self.controller.forward()

    def reset_view(self) -> None:
        self.compare.clear_ranges()
        self.controller.set_query(self.compare.comparison.default_query())

    def focus_search(self) -> None:
        for panel in (self.code.source, self.code.assembly):
            if self._holds_focus(panel):
                panel.find_bar.open()
                return
        self.focus_filter()

    def focus_filter(self) -> None:
        self.filter_bar.search.setFocus()
        self.filter_bar.search.selectAll()

    def focus_next_pane(self) -> None:
        panes = (self.pane, self.code.source, self.code.assembly, *self.header.timelines)
        shown = [pane for pane in panes if pane.isVisible()]
        at = next((at for at, pane in enumerate(shown) if self._holds_focus(pane)), -1)
        shown[(at + 1) % len(shown)].setFocus(Qt.FocusReason.TabFocusReason)

    def export_view(self) -> None:
        from profviewer.gui.widgets.export import Exporter

        exporter = Exporter(self)
        exporter.failed.connect(self.banner.say)
        exporter.ask(self.pane, None, f"comparison-{self.view_name}")

    def fill_menu(self, menu: QMenu) -> None:
        for title, key, action in self._commands():
            menu.addAction(f"{title}\t{key.lower() if len(key) == 1 else key}").triggered.connect(
                lambda _=False, action=action: action()
            )

    def show_view(self, name: str) -> None:
        """Show one of VIEWS. "inverted" is the inverted tree of differences."""
        view = _ALIASES.get(name, name)
        if view not in VIEWS:
            known = ", ".join([*VIEWS, *_ALIASES])
            raise ProfileError(f"a comparison has no '{name}' view; choose from: {known}")
        if name == "inverted":
            self.controller.update(invert=True)
        self.bar.setCurrentIndex(list(VIEWS).index(view))
        self.pane.setFocus()

    def select_function(self, text: str) -> None:
        self.compare.select_func(find_function(self.compare.difference, text))
        self.code.reveal()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() != Qt.Key.Key_Escape:
            event.ignore()
        elif self._holds_focus(self.filter_bar):
            self.pane.setFocus()
        elif not self.filter_bar.clear_search():
            self.compare.clear_ranges()

    def _commands(self) -> list[tuple[str, str, Callable[[], object]]]:
        compare = self.compare
        return [
            *(
                (title, f"Alt+{number}", partial(self.show_view, name))
                for number, (name, (title, _)) in enumerate(VIEWS.items(), 1)
            ),
            ("Swap Sides", "X", compare.swap),
            ("Next Change", "N", partial(compare.step_change, 1)),
            ("Previous Change", "Shift+N", partial(compare.step_change, -1)),
            ("Next Compilation", "]", partial(self.code.step_compilation, 1)),
            ("Previous Compilation", "[", partial(self.code.step_compilation, -1)),
            ("Invert", "I", self._invert),
            ("Search", "/", self.focus_filter),
            ("Source and Assembly", "Ctrl+J", self.code.toggle),
            ("Absolute or Share of Total", "", self._toggle_share),
            ("Threads…", "", self.header.choose_threads),
            ("Copy the Comparison", "Ctrl+Shift+C", self._copy),
        ]

    def _install_keys(self) -> None:
        """Text fields, and the code tables, keep the plain letters that they use."""
        for _, key, action in self._commands():
            if key:
                QShortcut(QKeySequence(key), self).activated.connect(action)

    def _invert(self) -> None:
        if self.view_name == "changes":
            self.show_view("inverted")
        else:
            self.controller.update(invert=not self.controller.query.invert)

    def _toggle_share(self) -> None:
        self.compare.set_scope(self.compare.scope.replace(share=not self.compare.scope.share))

    def _copy(self) -> None:
        page, difference = TextPage(), self.compare.difference
        write_difference(page, self.compare.comparison, difference)
        QApplication.clipboard().setText(page.text())

    def _lay_out(self) -> None:
        top = QWidget()
        layout = row(top, spacing=4, margin=0)
        layout.setContentsMargins(0, 0, 6, 0)
        layout.addWidget(self.bar, 0, Qt.AlignmentFlag.AlignBottom)
        layout.addWidget(self.filter_bar, 1)
        for toggle in self.code.toggles:
            layout.addWidget(toggle)
        self._splitter.setSizes([3400, 6600])
        parts = (self.banner, self.header, rule(), top, Breadcrumbs(self.controller), rule())
        column(self, *parts, self._splitter, stretch=self._splitter)

    def _show_current(self) -> None:
        name = self.view_name
        if name not in self.panes:
            self.panes[name] = VIEWS[name][1](self.compare)
            self._stack.addWidget(self.panes[name])
        self._stack.setCurrentWidget(self.pane)
        self.setFocusProxy(self.pane)
        self.filter_bar.switches["invert"].setEnabled(name != "changes")

    def _reveal_code(self) -> None:
        self.code.reveal()
        self.code.setFocus()

    def _show_failure(self, message: str) -> None:
        self.error = message
        self.banner.say(message[:1].upper() + message[1:])

    def _forget_failure(self) -> None:
        if self.error is not None:
            self.error = None
            self.banner.hide()

    def _holds_focus(self, pane: QWidget) -> bool:
        focused = self.window().focusWidget()
        return focused is not None and (focused is pane or pane.isAncestorOf(focused))
