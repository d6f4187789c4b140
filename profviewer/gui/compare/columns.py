"""The number columns of the comparison's trees."""

from __future__ import annotations

from collections.abc import Callable, Sequence

import numpy as np

from profviewer.diff.stats.verdicts import Verdict
from profviewer.diff.trees import TreePair
from profviewer.gui.panes.tree.content import BY_TOTAL, TreeContent, matched_funcs
from profviewer.gui.widgets.table.columns import SortOrder, TableColumn, of_metric
from profviewer.gui.widgets.table.numbers import ValuesOf, number_column, share_column
from profviewer.model.table import Floats, Ints
from profviewer.report import summary
from profviewer.report.findings import Findings
from profviewer.report.summary import figure

BY_CHANGE = SortOrder("change", descending=True)
BY_VERDICT = SortOrder("verdict", descending=True)
VERDICT_STYLES = {
    Verdict.SLOWER: "slower",
    Verdict.FASTER: "faster",
    Verdict.MOVED: "text",
    Verdict.SAME: "dim",
}


class TreeColumns(Findings):
    """The columns of a pair of trees, and the verdicts that they show. Make it on a worker."""

    def __init__(self, pair: TreePair) -> None:
        super().__init__(pair)
        self.matches = matched_funcs(self.difference.view)
        self._widest = figure(-max(self._wholes), self.unit)

    def side(self, side: int) -> TreeContent:
        """One side's tree. Both sort by the mean of the two, so that their rows stay level."""
        pair, whole = self.pair, self._wholes[side]
        tree, name = (pair.new, "New") if side else (pair.base, "Base")

        def total(node: int, value: float) -> str:
            mark = {Verdict.SLOWER: "▲ ", Verdict.FASTER: "▼ "}.get(self.finding(node).verdict, "")
            return mark * side + figure(value, self.unit)

        columns = (
            number_column(
                BY_TOTAL.key,
                name,
                self._judging(tree.totals),
                total,
                f"▲ {self._widest}",
                style=self._style_if_changed if side else None,
                sort_values=pair.both.totals,
            ),
            share_column("total share", tree.totals, whole, pair.both.totals),
            number_column(
                "self", "Self", tree.selfs, self._weight, self._widest, sort_values=pair.both.selfs
            ),
        )
        return self._content((self._named(columns[0]), *columns[1:]))

    def changes(self) -> TreeContent:
        """Needs an inverted pair: its roots are the functions, and their callers open below."""
        # An interval reaches past the weights themselves, by as much as drift allows.
        longest = summary.interval_text(2 * max(self._wholes), 2 * max(self._wholes), self.unit)
        interval = number_column(
            "interval", "Interval", self.pair.deltas, self._interval, longest, style=self._style
        )
        shown = self._plain("would show", "Would show", self.pair.deltas, self._would_show)
        return self._content((*self._totals(), interval, shown, self._verdict()), remarks=True)

    def differences(self) -> TreeContent:
        own = self._plain("self change", "Δ self", self.pair.self_deltas, self._signed)
        return self._content((*self._totals(), own, self._verdict()), remarks=True)

    def _content(self, columns: Sequence[TableColumn], *, remarks: bool = False) -> TreeContent:
        def remark(node: int) -> tuple[str, bool]:
            return self._remark(node), self.finding(node).verdict == Verdict.SAME

        profile, tree = self.difference.view.profile, self.pair.both
        return TreeContent(
            tree, profile, columns, self.describe, self.matches, remark if remarks else None
        )

    def _named(self, column: TableColumn) -> TableColumn:
        return of_metric(column, self.label, self.unit)

    def _totals(self) -> tuple[TableColumn, ...]:
        pair, style = self.pair, self._style
        return (
            self._named(self._plain("base", "Base", self._judging(pair.base.totals), self._weight)),
            self._named(self._plain("new", "New", pair.new.totals, self._weight)),
            number_column(BY_CHANGE.key, "Δ", pair.deltas, self._signed, self._widest, style=style),
            number_column("ratio", "Δ%", self._ratios, self._relative, "+1,000.0%", style=style),
        )

    def _plain(
        self, key: str, title: str, values: ValuesOf, text: Callable[[int, float], str]
    ) -> TableColumn:
        """Weights that do not take the verdict's colour, and are dim when within noise."""

        def style(node: int) -> str | None:
            return "dim" if self.finding(node).verdict == Verdict.SAME else None

        return number_column(key, title, values, text, self._widest, style=style)

    def _verdict(self) -> TableColumn:
        def order(nodes: Ints) -> Floats:
            found, verdict = self.pair.judge(nodes)
            size = np.abs(found.delta)
            return size / (size.max(initial=0) * 2 or 1) - verdict

        def text(node: int, _: float) -> str:
            return self._verdict_label(node)

        return number_column(
            BY_VERDICT.key,
            "Verdict",
            self.pair.deltas,
            text,
            "too little data (+100 runs)",
            style=self._style,
            sort_values=order,
        )

    def _judging(self, values: ValuesOf) -> ValuesOf:
        """Judge rows in bulk, when their numbers are first asked for."""

        def judged(nodes: Ints) -> Floats:
            self.judge(nodes)
            return values(nodes)

        return judged

    def _ratios(self, nodes: Ints) -> Floats:
        return self.pair.deltas(nodes) / np.maximum(np.abs(self.pair.base.totals(nodes)), 1e-12)

    def _weight(self, _: int, value: float) -> str:
        return figure(value, self.unit)

    def _signed(self, _: int, value: float) -> str:
        return figure(value, self.unit, signed=True)

    def _relative(self, node: int, _: float) -> str:
        found = self.finding(node)
        return summary.judged_change(found.base, found.new, found.verdict)

    def _would_show(self, node: int, _: float) -> str:
        """A caller may be most of what it is judged against, so only functions have this."""
        found, is_function = self.finding(node), self.pair.both.nodes.parent[node] < 0
        return summary.would_show(found.detectable, found.base) if is_function else ""

    def _interval(self, node: int, _: float) -> str:
        found = self.finding(node)
        return summary.interval_text(found.low, found.high, self.unit)

    def _style(self, node: int) -> str:
        return VERDICT_STYLES[self.finding(node).verdict]

    def _style_if_changed(self, node: int) -> str | None:
        return self._style(node) if self.finding(node).verdict <= Verdict.FASTER else None
