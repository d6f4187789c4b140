"""The number columns of the comparison's trees."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from PySide6.QtGui import QColor

from profviewer.diff.stats.verdicts import Verdict
from profviewer.diff.trees import TreePair
from profviewer.gui.panes.charts.chart_pane import matched_funcs
from profviewer.gui.panes.tree.content import Column, TreeContent
from profviewer.gui.widgets.theme import theme
from profviewer.model.table import Floats, Ints
from profviewer.report import summary
from profviewer.report.summary import figure
from profviewer.text import format_percent


class Finding(NamedTuple):
    base: float
    new: float
    low: float
    high: float
    verdict: Verdict


def verdict_color(verdict: Verdict) -> QColor:
    colors = theme()
    return (colors.slower, colors.faster, colors.text, colors.dim)[verdict]


class TreeColumns:
    """Make it on a worker."""

    def __init__(self, pair: TreePair) -> None:
        self.pair, self.difference = pair, pair.difference
        self.unit = self.difference.unit
        self.matches = matched_funcs(self.difference.view)
        self._wholes = [side.denominator for side in self.difference.sides]
        self._widest = figure(-max(self._wholes), self.unit)
        self._found: dict[int, Finding] = {}

    def side(self, side: int) -> TreeContent:
        """One side's tree. Both sort by the mean of the two, so that their rows stay level."""
        pair, whole = self.pair, self._wholes[side]
        tree, name = (pair.new, "New") if side else (pair.base, "Base")

        def total(node: int, value: float) -> str:
            mark = {Verdict.SLOWER: "▲ ", Verdict.FASTER: "▼ "}.get(self.finding(node).verdict, "")
            return mark * side + figure(value, self.unit)

        columns = (
            Column(
                f"{name} ({self.unit})",
                self._judging(tree.totals),
                total,
                f"▲ {self._widest}",
                color=self._loud_color if side else None,
                order=pair.both.totals,
            ),
            Column(
                "%",
                tree.totals,
                lambda _, value: format_percent(value, whole),
                "100.0%",
                bar=whole,
                order=pair.both.totals,
            ),
            Column("Self", tree.selfs, self._weight, self._widest, order=pair.both.selfs),
        )
        return self._content(columns)

    def changes(self) -> TreeContent:
        """Needs an inverted pair: its roots are the functions, and their callers open below."""
        # An interval reaches past the weights themselves, by as much as drift allows.
        longest = summary.interval_text(2 * max(self._wholes), 2 * max(self._wholes), self.unit)
        interval = Column("Interval", self.pair.deltas, self._interval, longest, self._color)
        return self._content((*self._totals(), interval, self._verdict()), remarks=True)

    def differences(self) -> TreeContent:
        own = Column("Δ self", self.pair.self_deltas, self._signed, self._widest, self._quiet_color)
        return self._content((*self._totals(), own, self._verdict()), remarks=True)

    def finding(self, node: int) -> Finding:
        if node not in self._found:
            self.judge(np.array([node]))
        return self._found[node]

    def describe(self, node: int) -> list[str]:
        found, unit = self.finding(node), self.unit
        sides = [
            f"{name}: {figure(value, unit).replace('—', '0')} of {figure(whole, unit)} {unit}"
            for name, value, whole in zip(("Base", "New"), found[:2], self._wholes, strict=True)
        ]
        change = f"Change: {figure(found.new - found.base, unit, signed=True)} {unit}"
        interval = summary.interval_text(found.low, found.high, unit)
        verdict = summary.VERDICT_LABELS[found.verdict]
        return [*sides, f"{change}, interval {interval}", verdict, self._remark(node)]

    def _content(self, columns: Sequence[Column], *, remarks: bool = False) -> TreeContent:
        def remark(node: int) -> tuple[str, bool]:
            return self._remark(node), self.finding(node).verdict == Verdict.SAME

        profile, tree = self.difference.view.profile, self.pair.both
        return TreeContent(
            tree, profile, columns, self.describe, self.matches, remark if remarks else None
        )

    def _totals(self) -> tuple[Column, ...]:
        pair, unit, widest, quiet = self.pair, self.unit, self._widest, self._quiet_color
        return (
            Column(f"Base ({unit})", self._judging(pair.base.totals), self._weight, widest, quiet),
            Column(f"New ({unit})", pair.new.totals, self._weight, widest, quiet),
            Column("Δ", pair.deltas, self._signed, widest, self._color),
            Column("Δ%", self._ratios, self._relative, "+1,000.0%", self._color),
        )

    def _verdict(self) -> Column:
        def order(nodes: Ints) -> Floats:
            found, verdict = self.pair.judge(nodes)
            size = np.abs(found.delta)
            return size / (size.max(initial=0) * 2 or 1) - verdict

        def text(node: int, _: float) -> str:
            return summary.VERDICT_LABELS[self.finding(node).verdict]

        return Column("Verdict", self.pair.deltas, text, "within noise", self._color, order=order)

    def _judging(self, values: Callable[[Ints], Floats]) -> Callable[[Ints], Floats]:
        """Judge rows in bulk, when their numbers are first asked for."""

        def judged(nodes: Ints) -> Floats:
            self.judge(nodes)
            return values(nodes)

        return judged

    def judge(self, nodes: Ints) -> None:
        nodes = nodes[np.array([node not in self._found for node in nodes.tolist()], np.bool_)]
        if len(nodes):
            found, verdict = self.pair.judge(nodes)
            columns = (
                c.tolist() for c in (nodes, verdict, found.base, found.new, found.low, found.high)
            )
            for node, code, base, new, low, high in zip(*columns, strict=True):
                self._found[node] = Finding(base, new, low, high, Verdict(code))

    def _remark(self, node: int) -> str:
        nodes = self.pair.both.nodes
        is_function = self.pair.both.inverted and nodes.parent[node] < 0
        if is_function or self.finding(node).verdict == Verdict.MOVED:
            return summary.remark(self.difference, nodes.func.item(node))
        return ""

    def _ratios(self, nodes: Ints) -> Floats:
        return self.pair.deltas(nodes) / np.maximum(np.abs(self.pair.base.totals(nodes)), 1e-12)

    def _weight(self, _: int, value: float) -> str:
        return figure(value, self.unit)

    def _signed(self, _: int, value: float) -> str:
        return figure(value, self.unit, signed=True)

    def _relative(self, node: int, _: float) -> str:
        found = self.finding(node)
        return summary.judged_change(found.base, found.new, found.verdict)

    def _interval(self, node: int, _: float) -> str:
        found = self.finding(node)
        return summary.interval_text(found.low, found.high, self.unit)

    def _color(self, node: int, _: float) -> QColor:
        return verdict_color(self.finding(node).verdict)

    def _quiet_color(self, node: int, _: float) -> QColor | None:
        return theme().dim if self.finding(node).verdict == Verdict.SAME else None

    def _loud_color(self, node: int, _: float) -> QColor | None:
        verdict = self.finding(node).verdict
        return verdict_color(verdict) if verdict <= Verdict.FASTER else None
