"""The total, wall time and peak memory of a comparison, each with its interval and verdict."""

from __future__ import annotations

import numpy as np

from profviewer.diff.difference import Difference
from profviewer.diff.measures import run_measures
from profviewer.diff.stats.noise import Intervals
from profviewer.diff.stats.planning import more_runs
from profviewer.diff.stats.verdicts import Verdict
from profviewer.frozen import frozen
from profviewer.report import summary
from profviewer.report.page import Report, TextPage
from profviewer.text import format_bytes, format_duration, format_percent, plain_number

_MEMORY_LABELS = {Verdict.SLOWER: "▲ larger", Verdict.FASTER: "▼ smaller"}


@frozen()
class Measure:
    """One figure for whole runs."""

    key: str  # in the JSON
    title: str
    unit: str
    row: Intervals
    more_runs: float  # NaN if no number of runs would decide it
    is_judged: bool

    @property
    def verdict(self) -> Verdict:
        return Verdict.of_sign(self.row.sign.item())

    @property
    def label(self) -> str:
        if not self.is_judged:
            return summary.NOT_JUDGED
        if self.key == "peak_memory" and self.verdict != Verdict.SAME:
            return _MEMORY_LABELS[self.verdict]
        return summary.verdict_labels(self.row, np.array([self.verdict]), [self.more_runs])[0]

    def amount(self, value: float) -> str:
        if self.key == "overall":
            return f"{summary.figure(value, self.unit).replace('—', '0')} {self.unit}"
        return format_bytes(round(value)) if self.unit == "bytes" else format_duration(value)

    @property
    def interval(self) -> str:
        ends, whole = (self.row.low.item(), self.row.high.item()), abs(self.row.base.item())
        return " … ".join(format_percent(end, whole, signed=True).replace("—", "0") for end in ends)

    def cells(self) -> list[str]:
        base, new = self.row.base.item(), self.row.new.item()
        shown = summary.would_show(self.row.detectable.item(), base)
        change = summary.relative_change(base, new)
        return [self.amount(base), self.amount(new), change, self.interval, shown, self.label]

    def sentence(self) -> str:
        """For the window, which has the total's weights elsewhere."""
        base, new, _, interval, shown, label = self.cells()
        if self.key == "overall":
            label = label.partition(" (")[0]  # a note says how many more runs it needs
            return f"{self.title}: {interval}, {label}; a change of {shown} would show."
        return f"{self.title}: {base} → {new}, {label}."

    def report(self) -> Report:
        row = self.row
        numbers = ("base", "new", "delta", "low", "high", "detectable")
        return {
            **{key: plain_number(getattr(row, key).item()) for key in numbers},
            "verdict": str(self.verdict),
            "decided": self.is_judged and row.decided.item(),
            "more_runs": summary.whole_or_none(self.more_runs),
        }


def measures(difference: Difference) -> list[Measure]:
    """The total comes first."""
    judgement, beside = difference.judgement, run_measures(difference)
    is_duet = difference.pairing is not None and difference.pairing.duet
    names = {
        "overall": ("Total", difference.unit),
        "wall_time": ("Wall time" + ", sharing cores" * is_duet, "ms"),
        "peak_memory": ("Peak memory", "bytes"),
    }
    return [
        Measure(
            key,
            *names[key],
            row,
            more_runs(row, judgement.noise).item(),
            is_judged=key in beside or not judgement.withheld.all(),
        )
        for key, row in {"overall": judgement.total, **beside}.items()
    ]


def shown_measures(difference: Difference) -> list[Measure]:
    """Leave out a total of shares, which is always the whole."""
    return measures(difference)[difference.scope.share :]


def write_overall(page: TextPage, difference: Difference) -> None:
    rows = [[*each.cells(), each.title] for each in shown_measures(difference)]
    if rows:
        header = ("Base", "New", "Δ%", "Interval", "Would show", "Verdict", "Whole run")
        page.table([header, *rows], ">>>>><<")
