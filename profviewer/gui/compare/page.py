"""A comparison on screen: the answer and timelines, a view of the functions, and their code."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QWidget

from profviewer.analysis.selection import Selection
from profviewer.diff.comparison import Comparison
from profviewer.diff.run_warnings import merged_warnings
from profviewer.gui.compare.code import AlignedCodePane
from profviewer.gui.compare.controller import CompareController, RankedDifference
from profviewer.gui.compare.header import Header
from profviewer.gui.page.breadcrumbs import TransformBreadcrumbs
from profviewer.gui.page.filter_bar import FilterBar
from profviewer.gui.page.page import Page
from profviewer.gui.page.views import ViewStack
from profviewer.gui.page.warnings import warnings_of
from profviewer.gui.panes.registry import COMPARISON_PANES, COMPARISON_VIEWS
from profviewer.gui.runtime.jobs import Job
from profviewer.gui.widgets.controls import column, rule, splitter
from profviewer.gui.widgets.labels import tooltip
from profviewer.report.comparison import find_function


class ComparePage(Page):
    """The page of two builds. Its `controller` is that of their joined profile."""

    reload_requested = Signal()

    noun, view_names = "comparison", COMPARISON_VIEWS

    def __init__(
        self,
        comparison: Comparison,
        first: RankedDifference,
        selection: Selection | None,
        parent: QWidget,
    ) -> None:
        super().__init__(parent)
        self.compare = CompareController(comparison, first, selection, self)
        self.controller, self.is_big = self.compare.joined, self.compare.is_big
        self.copying = Job(self)
        self.copying.failed.connect(lambda error: self.show_failure(str(error)))

    def make_parts(self) -> Iterator[None]:
        compare, profile = self.compare, self.controller.session.profile
        self.header = Header(compare, self)
        yield
        above = splitter(Qt.Orientation.Vertical, parent=self)
        self.views = ViewStack(COMPARISON_PANES, profile, lambda kind: kind.load()(compare), above)
        self.code = AlignedCodePane(compare, above)
        yield from self.code.build()
        yield
        self.filter_bar = FilterBar(self.controller)
        self.changed_code = QCheckBox("Changed code")
        self.changed_code.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.changed_code.setToolTip(tooltip("", "List only the functions whose code changed"))
        self.changed_code.toggled.connect(compare.list_changed_code)
        yield
        above.setSizes([3400, 6600])
        crumbs = TransformBreadcrumbs(self.controller)
        bar = self.view_bar(
            self.changed_code, self.filter_bar, *self.code.toggles, stretch=self.filter_bar
        )
        notice = self.stacks_notice(profile, "changes", "why")
        parts = (self.banner, self.header, rule(), bar, crumbs, rule(), notice, above)
        column(self, *parts, stretch=above)
        yield
        opens_on = "why" if compare.answer.first_cause else "changes"
        next(kind for kind in COMPARISON_PANES if kind.name == opens_on).load()
        yield
        self.views.changed.connect(self._follow_view)
        self.views.show_view(opens_on)
        self.controller.code_requested.connect(self._reveal_code)
        self.code.located.connect(self.reload_requested)
        compare.failed.connect(self.show_failure)
        compare.changed.connect(self._forget_failure)
        runs = compare.comparison.runs
        if warnings := merged_warnings((run.name, warnings_of(run)) for run in runs):
            self.banner.say(" ".join(warnings))

    def start(self) -> None:
        self.controller.start()
        if self.is_big:
            self.code.invalidate()  # the code does not wait for the call nodes

    def stop(self) -> None:
        self.compare.close()
        # Closing waits for any lookup under way.
        threading.Thread(target=self.compare.comparison.close).start()

    def focus_order(self) -> Sequence[QWidget]:
        return self.views, self.code.source, self.code.assembly, *self.header.timelines

    def focus_search(self) -> None:
        for panel in (self.code.source, self.code.assembly):
            if self.holds_focus(panel):
                panel.find_bar.open()
                return
        self.focus_filter()

    def select_function(self, text: str) -> None:
        self.compare.select_func(find_function(self.compare.difference, text))
        self.code.reveal()

    def clear_range(self) -> None:
        self.compare.clear_ranges()

    def reset_view(self) -> None:
        self.changed_code.setChecked(False)
        self.compare.clear_ranges()
        self.controller.set_query(self.compare.comparison.default_query())

    def export_view(self) -> None:
        from profviewer.gui.widgets.export import Exporter
        from profviewer.report.html.document import HtmlReport

        exporter = Exporter(self)
        exporter.failed.connect(self.banner.say)
        for signal in (exporter.started, exporter.finished):
            signal.connect(lambda text: self.banner.say(text, warning=False))
        compare = self.compare
        report = HtmlReport(
            compare.comparison, compare.difference, changed_code=compare.only_changed_code
        )
        exporter.ask(self.pane, None, "comparison", report.save)

    def _follow_view(self) -> None:
        self.filter_bar.switches["invert"].setEnabled(self.views.name not in ("changes", "why"))
        self.changed_code.setVisible(self.views.name == "changes")

    def _reveal_code(self) -> None:
        self.code.reveal()
        self.code.setFocus()

    def _forget_failure(self) -> None:
        if self.error is not None:
            self.error = None
            self.banner.hide()
