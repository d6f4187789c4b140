"""The Why view: the causes, likeliest first, each beside the changes that it may explain."""

from __future__ import annotations

import html
from collections.abc import Iterator
from typing import NamedTuple

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QTextBrowser

from profviewer.analysis.view import View
from profviewer.diff.causes.cause import Cause
from profviewer.diff.causes.changes import code_changes
from profviewer.diff.causes.ranking import Explanation, explain
from profviewer.diff.difference import Difference
from profviewer.gui.compare.code_column import code_cell
from profviewer.gui.compare.columns import VERDICT_STYLES
from profviewer.gui.compare.controller import CompareController
from profviewer.gui.compare.pane import ComparePane
from profviewer.gui.widgets.controls import column, splitter
from profviewer.gui.widgets.labels import tooltip
from profviewer.gui.widgets.table.columns import Cell, TableColumn
from profviewer.gui.widgets.table.view import TableView
from profviewer.gui.widgets.theme import blend, code_font, theme
from profviewer.model.table import NONE
from profviewer.report import summary
from profviewer.report.causes import bystander_text, cause_label, causes_heading
from profviewer.system.progress import Progress
from profviewer.text import cut_end, printable, short_name

_LONGEST_LINE = 400


class _Explained(NamedTuple):
    difference: Difference
    found: Explanation
    code: dict[int, int]  # the CodeChange of each function that a cause may explain


class WhyPane(ComparePane):
    """Choosing a cause shows its code below, and choosing an effect shows that function's."""

    def __init__(self, compare: CompareController) -> None:
        super().__init__(compare)
        self._shown: _Explained | None = None
        self.causes, self.effects = TableView("Causes"), TableView("Effects")
        self.detail = QTextBrowser()
        self.detail.setAccessibleName("The chosen cause")
        self.detail.setFrameShape(QTextBrowser.Shape.NoFrame)
        self.effects.empty_text = "No change is linked to this"
        beside = splitter(Qt.Orientation.Horizontal, self.causes, self.detail, self.effects)
        beside.setSizes([3000, 4200, 2800])
        column(self.content, beside)
        self.setFocusProxy(self.causes)
        self.causes.item_chosen.connect(self._choose)
        self.effects.item_chosen.connect(compare.select_func)
        for table in (self.causes, self.effects):
            table.item_opened.connect(lambda _: self.controller.code_requested.emit())

    def refresh(self, view: View) -> None:
        comparison, answer = self.compare.comparison, self.compare.answer
        difference = answer.difference
        if self._shown is not None and self._shown.difference is difference:
            return

        def work(progress: Progress) -> _Explained:
            found = answer.explanation or explain(comparison, difference, progress)
            funcs = sorted({func for cause in found.causes for func in cause.funcs})
            changes = code_changes(comparison, difference, funcs, progress).tolist()
            return _Explained(difference, found, dict(zip(funcs, changes, strict=True)))

        if self._shown is None and answer.explanation is None:
            self.show_notice("Comparing the code and source of the two builds…")
        self.compute(work, self._show)

    def changeEvent(self, event: QEvent) -> None:
        super().changeEvent(event)
        if event.type() == QEvent.Type.PaletteChange and getattr(self, "_shown", None):
            self._describe()

    def _show(self, shown: _Explained) -> None:
        chosen, found = self._cause, shown.found
        self._shown = shown
        if not found.causes:
            said = [bystander_text(shown.difference, each) for each in found.bystanders[:3]]
            advice = "Causes are found from the binaries, debug information and source of both."
            detail = printable(" ".join(said)) or advice
            self.show_notice("No difference between the builds was found", detail)
            return
        had_focus = self.isAncestorOf(self.window().focusWidget() or self.window())
        self.show_content()
        self.causes.cells.set_table(
            _cause_columns(found),
            range(len(found.causes)),
            lambda at: tooltip(found.causes[at].title, found.causes[at].file or ""),
        )
        titles = [cause.title for cause in found.causes]
        self.causes.set_current(
            titles.index(chosen.title) if chosen and chosen.title in titles else 0
        )
        self._describe()
        if had_focus and not self.effects.hasFocus():
            self.setFocus()

    @property
    def _cause(self) -> Cause | None:
        at = self.causes.current_item
        return None if self._shown is None or at is None else self._shown.found.causes[at]

    def _choose(self, _: int) -> None:
        self._describe()
        if (cause := self._cause) and cause.subject != NONE:
            self.compare.select_func(cause.subject)

    def _describe(self) -> None:
        if self._shown is None or not self._shown.found.causes or (cause := self._cause) is None:
            return
        name = self._shown.difference.view.profile.func_name
        self.detail.setHtml("".join(_detail(self._shown, cause)))
        columns = _effect_columns(self._shown)
        self.effects.cells.set_table(columns, cause.funcs, lambda func: tooltip(name(func)))


def _cause_columns(found: Explanation) -> list[TableColumn]:
    def cell(at: int, text: str) -> Cell:
        is_faint = found.has_change and found.causes[at].likelihood == "unlinked"
        return Cell(printable(text), "dim" if is_faint else "text")

    title = "Cause" if found.has_change else causes_heading(found)
    return [
        TableColumn("", lambda at: cell(at, cause_label(found, found.causes[at])), "Also differs"),
        TableColumn(title, lambda at: cell(at, found.causes[at].title), 10, stretches=True),
    ]


def _effect_columns(shown: _Explained) -> list[TableColumn]:
    difference = shown.difference
    judgement, unit = difference.judgement, difference.unit

    def name(func: int) -> Cell:
        return Cell(printable(short_name(difference.view.profile.func_name(func))))

    def change(func: int) -> Cell:
        style = VERDICT_STYLES[judgement.verdict[func]]
        delta = judgement.rows.delta.item(func)
        return Cell(summary.marked_change(delta, style in ("slower", "faster"), unit), style)

    widest = summary.marked_change(-abs(judgement.rows.delta).max(initial=0), True, unit)
    return [
        TableColumn("Effect", name, 10, stretches=True),
        TableColumn(f"Δ ({unit})", change, widest, right=True),
        TableColumn("Code", lambda func: code_cell(shown.code[func]), "realigned"),
    ]


def _detail(shown: _Explained, cause: Cause) -> Iterator[str]:
    """Yield HTML in which all of the profile's text is escaped."""

    def escaped(text: str) -> str:
        return html.escape(printable(cut_end(text, _LONGEST_LINE)))

    colors = theme()
    yield f'<p style="margin:0 0 4px 0"><b>{escaped(cause.title)}</b></p>'
    tints = {"-": colors.slower, "+": colors.faster}
    font = f"font-family:'{html.escape(code_font().family())}'; white-space:pre-wrap; margin:0"
    for line in cause.lines:
        tint = blend(colors.base, tints.get(line[:1], colors.base), 0.14)
        yield f'<p style="{font}; background:{tint.name()}">{escaped(line)}</p>'
    bystanders = [each for each in shown.found.bystanders if each.func in cause.funcs[:2]]
    for sentence in (*cause.evidence, *(bystander_text(shown.difference, b) for b in bystanders)):
        yield f'<p style="margin:4px 0 0 0">{escaped(sentence)}</p>'
