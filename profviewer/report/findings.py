"""The verdict on each call node of a comparison, in words."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from profviewer.diff.stats.planning import more_runs
from profviewer.diff.stats.verdicts import Verdict
from profviewer.diff.trees import TreePair
from profviewer.model.table import Floats, Ints
from profviewer.report import summary
from profviewer.report.summary import figure

_MARKS = {Verdict.SLOWER: "▲", Verdict.FASTER: "▼", Verdict.MOVED: "↔"}


class Finding(NamedTuple):
    """A node's weight on each side, the interval of its change, and its verdict."""

    base: float
    new: float
    low: float
    high: float
    verdict: Verdict
    detectable: float
    label: str

    @property
    def strength(self) -> float:
        """How large the change is, from 0 to 1."""
        base, new = abs(self.base), abs(self.new)
        return abs(new - base) / (max(base, new) or 1)

    def box_label(self, name: str) -> str:
        if self.verdict == Verdict.SAME:
            return name
        change = summary.judged_change(self.base, self.new, self.verdict).replace("—", "")
        return f"{_MARKS[self.verdict]} {name}  {change}".rstrip()


def tint_share(verdict: Ints, strength: Floats) -> Floats:
    """How much of its verdict's colour a box of the flame graph gets."""
    return np.select(
        [verdict == Verdict.SAME, verdict == Verdict.MOVED], [0.17, 0.42], 0.3 + 0.55 * strength
    )


class Findings:
    """Judges the nodes of a pair of trees as they are asked for. Make it on a worker."""

    def __init__(self, pair: TreePair) -> None:
        self.pair, self.difference = pair, pair.difference
        self.unit, self.label = self.difference.unit, self.difference.label
        self._wholes = [side.denominator for side in self.difference.sides]
        self._found: dict[int, Finding] = {}

    def judge(self, nodes: Ints) -> None:
        nodes = nodes[np.array([node not in self._found for node in nodes.tolist()], np.bool_)]
        if len(nodes):
            found, verdict = self.pair.judge(nodes)
            more = more_runs(found, self.difference.judgement.noise)
            rows = zip(
                *(each.tolist() for each in (found.base, found.new, found.low, found.high)),
                map(Verdict, verdict.tolist()),
                found.detectable.tolist(),
                summary.verdict_labels(found, verdict, more),
                strict=True,
            )
            self._found.update(zip(nodes.tolist(), map(Finding._make, rows), strict=True))

    def finding(self, node: int) -> Finding:
        if node not in self._found:
            self.judge(np.array([node]))
        return self._found[node]

    def describe(self, node: int) -> list[str]:
        found, unit = self.finding(node), self.unit
        sides = [
            f"{name}: {figure(value, unit).replace('—', '0')} of {figure(whole, unit)} {self.label}"
            for name, value, whole in zip(("Base", "New"), found[:2], self._wholes, strict=True)
        ]
        change = f"Change: {figure(found.new - found.base, unit, signed=True)} {self.label}"
        interval = summary.interval_text(found.low, found.high, unit)
        verdict = self._verdict_label(node)
        return [*sides, f"{change}, interval {interval}", verdict, self._remark(node)]

    def _verdict_label(self, node: int) -> str:
        """A call has a verdict of its own, unless its function cannot be judged."""
        func = self.pair.both.nodes.func.item(node)
        is_withheld = self.difference.judgement.withheld[func]
        return summary.NOT_JUDGED if is_withheld else self.finding(node).label

    def _remark(self, node: int) -> str:
        nodes = self.pair.both.nodes
        is_function = self.pair.both.inverted and nodes.parent[node] < 0
        if is_function or self.finding(node).verdict == Verdict.MOVED:
            return summary.remark(self.difference, nodes.func.item(node))
        return ""
