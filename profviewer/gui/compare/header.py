"""The answer in one line, what qualifies it, and both sides' timelines."""

from __future__ import annotations

from functools import partial

from PySide6.QtWidgets import QComboBox, QHBoxLayout, QSizePolicy, QWidget

from profviewer.analysis.charts.ticks import length_text
from profviewer.diff.stats.verdicts import Verdict
from profviewer.gui.compare.controller import CompareController
from profviewer.gui.compare.threads_dialog import ThreadsDialog
from profviewer.gui.panes.timeline.pane import TimelinePane
from profviewer.gui.widgets.controls import (
    ElidedLabel,
    add_widgets,
    column,
    dim_label,
    flat_button,
    row,
    rule,
)
from profviewer.gui.widgets.labels import plain_label, tooltip
from profviewer.model.profile import Profile
from profviewer.report import summary
from profviewer.text import printable


class Header(QWidget):
    def __init__(self, compare: CompareController, parent: QWidget) -> None:
        super().__init__(parent)
        self._compare = compare
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Maximum)
        self.total, self.tally = plain_label(), ElidedLabel(bold=True)
        self.notes = dim_label(wrap=True)
        self.notes.setContentsMargins(8, 0, 8, 4)
        self.total.setAccessibleName("Total change")
        self.tally.setAccessibleName("Verdicts")
        self.scale = QComboBox()
        self.scale.setAccessibleName("Scale")
        self.scale.setToolTip("Shares make untouched functions look faster when another slows down")
        self.scale.addItems(["Absolute", "Share of total"])
        self.scale.activated.connect(
            lambda at: compare.set_scope(compare.scope.replace(share=bool(at)))
        )
        self.threads = flat_button("", "Choose and pair threads", self.choose_threads)
        self.swap = flat_button("⇄ Swap", "Swap the sides (x)", compare.swap)
        top = QWidget()
        parts = (self.tally, self.total, self.swap, self.threads, self.scale)
        add_widgets(row(top, spacing=14, margin=3), *parts, stretch=self.total)

        self.timelines = [TimelinePane(side, compact=True) for side in compare.sides]
        self.titles = [ElidedLabel() for _ in self.timelines]
        self._halves = [QWidget() for _ in self.timelines]
        for half, title, timeline in zip(self._halves, self.titles, self.timelines, strict=True):
            caption = QWidget()
            row(caption, margin=1).addWidget(title)
            column(half, caption, timeline)
            if compare.comparison.joined.profile.is_call_graph:  # it has no times
                timeline.hide()
            half.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        both = QWidget()
        self._sides = QHBoxLayout(both)
        self._sides.setContentsMargins(0, 0, 0, 0)
        self._sides.setSpacing(8)
        column(self, top, self.notes, rule(), both)
        compare.changed.connect(self._show_answer)
        compare.scope_changed.connect(self._show_scope)
        self._show_answer()
        self._show_scope()

    def choose_threads(self) -> None:
        ThreadsDialog(self._compare, self).open()

    def _show_answer(self) -> None:
        answer = self._compare.answer
        difference = answer.difference
        overall = Verdict.of_sign(difference.judgement.total.sign.item())
        marks = (Verdict.SLOWER, Verdict.FASTER)
        mark = overall if overall in marks else next(filter(difference.count, marks), None)
        arrow = "" if mark is None else summary.VERDICT_LABELS[mark][:2]
        self.tally.setText(arrow + summary.tally(difference))
        self.total.setText(summary.total_change(difference) + summary.pairing_text(difference))
        lines = [measure.sentence() for measure in answer.measures]
        self.total.setToolTip(tooltip("The total, as a mean per run", *lines))
        self.notes.setText(printable(" ".join([*lines, *answer.notes])))
        self.notes.setVisible(bool(lines or answer.notes))
        counted, pairs = len(self._compare.counted_pairs()), len(self._compare.pairing)
        self.threads.setText(
            "All threads…" if counted == pairs else f"{counted} of {pairs} threads…"
        )

    def _show_scope(self) -> None:
        scope, sides = self._compare.scope, self._compare.comparison.sides
        self.scale.setCurrentIndex(scope.share)
        names = self._compare.comparison.titles
        for place, role in enumerate(("Base", "New")):
            side = place ^ scope.swapped
            if self._sides.indexOf(self._halves[side]) != place:
                self._sides.removeWidget(self._halves[side])
                self._sides.insertWidget(place, self._halves[side], 1)
            span = scope.ranges[side]
            text = partial(_position, sides[side][0].profile)
            ends = "" if span is None else " · " + " to ".join(map(text, span, ("start", "end")))
            self.titles[side].setText(f"{role}: {names[side]}{ends}")
            shown = "The timeline shows the first run. A range applies to every run."
            paths = [str(run.path) for run in sides[side]]
            self.titles[side].setToolTip(tooltip(role, *paths, shown * (len(paths) > 1)))
            self.timelines[side].set_title(role)


def _position(profile: Profile, position: float, open_end: str) -> str:
    return f"the {open_end}" if abs(position) == float("inf") else length_text(profile, position)
