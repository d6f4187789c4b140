"""A difference in words, the same in the window and on the terminal."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from profviewer.diff.difference import Difference
from profviewer.diff.gate import Gate
from profviewer.diff.measures import only_wall_time_grew
from profviewer.diff.stats.noise import Intervals
from profviewer.diff.stats.planning import more_runs
from profviewer.diff.stats.verdicts import Verdict
from profviewer.model.table import Ints
from profviewer.text import counted, format_percent, format_weight, short_name

VERDICT_LABELS = {
    Verdict.SLOWER: "▲ slower",
    Verdict.FASTER: "▼ faster",
    Verdict.MOVED: "↔ moved",
    Verdict.SAME: "no change found",
}
TOO_LITTLE, NOT_JUDGED = "too little data", "not judged"
UNKNOWN_COUNTS = (
    "The weights are sums, and the number of samples behind them is unknown, so no precision is "
    "assumed."
)


def figure(value: float, unit: str, *, signed: bool = False) -> str:
    """Format a mean weight. Means of counts need not be whole, so all but bytes get a decimal."""
    if unit == "bytes" or (unit == "events" and (abs(value) >= 100 or value == round(value))):
        return format_weight(round(value), unit, signed=signed)
    if 0 < abs(value) < 1 and abs(value) >= 0.05:
        return ("−" if value < 0 else "+" if signed else "") + f"{abs(value):.1f}"
    return format_weight(value, "ms", signed=signed)


def relative_change(base: float, new: float) -> str:
    if base and not new:
        return "gone"
    return "new" if new and not base else format_percent(new - base, abs(base), signed=True)


def interval_text(low: float, high: float, unit: str) -> str:
    if not low and not high:
        return "—"
    return " … ".join(figure(end, unit, signed=True).replace("—", "0") for end in (low, high))


def marked_change(delta: float, beyond_noise: bool, unit: str) -> str:
    arrow = ("▲ " if delta > 0 else "▼ ") if beyond_noise else ""
    return arrow + figure(delta, unit, signed=True)


def block_text(base: float, new: float, beyond_noise: bool, unit: str) -> str:
    ends = " → ".join(figure(value, unit).replace("—", "0") for value in (base, new))
    return (
        ends
        if math.isclose(base, new)
        else f"{ends} {marked_change(new - base, beyond_noise, unit)}"
    )


def judged_change(base: float, new: float, verdict: int) -> str:
    """The relative change. What only moved, or was too rare to sample, is neither gone nor new."""
    if bool(base) != bool(new) and verdict in (Verdict.MOVED, Verdict.SAME):
        return "—"
    return relative_change(base, new)


def would_show(detectable: float, base: float) -> str:
    """The smallest change that would probably have been found, as a part of the base."""
    return ">100%" if detectable > abs(base) > 0 else format_percent(detectable, abs(base))


def verdict_labels(rows: Intervals, verdicts: Ints, more_runs: Iterable[float]) -> list[str]:
    """Tell a weight that stood still from one of which too little is known."""

    def label(verdict: Verdict, decided: bool, reach: float, size: float, more: float) -> str:
        if verdict != Verdict.SAME:
            return VERDICT_LABELS[verdict]
        if decided:
            return _unchanged(reach, size)
        return TOO_LITTLE + ("" if math.isnan(more) else f" (+{counted(int(more), 'run')})")

    columns = (each.tolist() for each in (verdicts, rows.decided, rows.reach, rows.size))
    return list(map(label, *columns, more_runs))


def function_labels(difference: Difference, funcs: Ints) -> list[str]:
    judgement = difference.judgement
    rows = judgement.rows.take(funcs)
    labels = verdict_labels(rows, judgement.verdict[funcs], more_runs(rows, judgement.noise))
    return np.where(judgement.withheld[funcs], NOT_JUDGED, labels).tolist()


def whole_or_none(count: float) -> int | None:
    return None if math.isnan(count) else int(count)


def _unchanged(reach: float, size: float) -> str:
    return f"unchanged within ±{math.ceil(1000 * reach / size) / 10:g}%" if reach else "unchanged"


def why_unjudged(difference: Difference, gate: Gate) -> str | None:
    """Say why a gate can neither pass nor fail, if so."""
    total = difference.judgement.total
    if difference.obstacles:
        return " ".join(obstacle.cause for obstacle in difference.obstacles)
    empty = [name for name, side in (("base", total.base), ("new", total.new)) if not side.item()]
    if empty:
        return f"No samples count on the {' or the '.join(empty)} side."
    grew = difference.judgement.rows.delta.max(initial=0) > gate.limit
    if grew and not difference.knows_sample_counts and not gate.fails:
        return f"A function grew by more than the limit. {UNKNOWN_COUNTS}"
    return None


def remark(difference: Difference, func: int) -> str:
    """Say where a moved cost went, or which machine function an inlined one lies in."""
    judgement, name = difference.judgement, difference.view.profile.func_name
    if judgement.verdict[func] == Verdict.MOVED and judgement.partner[func] >= 0:
        direction = "cost came from" if judgement.rows.delta[func] > 0 else "cost went to"
        return f"{direction} {short_name(name(judgement.partner.item(func)))}"
    host = judgement.host.item(func)
    return f"inlined in {short_name(name(host))}" if host >= 0 and host != func else ""


def total_change(difference: Difference) -> str:
    total, unit = difference.judgement.total, difference.unit
    base, new = total.base.item(), total.new.item()
    if difference.scope.share:
        return "Shares of each run's total"
    ends = " → ".join(figure(value, unit).replace("—", "0") for value in (base, new))
    if math.isclose(base, new):
        return f"{ends} {difference.label}"
    change = f"{figure(new - base, unit, signed=True)} {unit} ({relative_change(base, new)})"
    return f"{ends} {difference.label}   {change}"


def pairing_text(difference: Difference) -> str:
    """How the runs were made, to follow the names of the sides."""
    if (pairing := difference.pairing) is None:
        return ""
    way = "at once" if pairing.duet else "in turns"
    return f"   {counted(pairing.count, 'pair')}, {way}" + ", by their clocks" * (
        pairing.experiment is None
    )


def tally(difference: Difference) -> str:
    """Waiting has no samples, so a longer wall time is said too."""
    return _sampled_tally(difference) + "; wall time slower" * only_wall_time_grew(difference)


def _sampled_tally(difference: Difference) -> str:
    slower, faster, moved = (difference.count(verdict) for verdict in list(Verdict)[:3])
    judgement, total = difference.judgement, difference.judgement.total
    overall, also = Verdict.of_sign(total.sign.item()), f", {moved:,} moved" if moved else ""
    if difference.obstacles:
        return "Cannot be judged"
    if slower or faster:
        counts = f"{slower:,} slower, {faster:,} faster{also}"
        return counts + f"; {overall} overall" * (overall != Verdict.SAME)
    if overall != Verdict.SAME:
        return f"{str(overall).capitalize()} overall, in no one function{also}"
    if len(judgement.diffuse):
        return "Changed only with inlined code counted"
    if difference.scope.share:
        return f"No share changed beyond noise{also}"
    if total.decided.item():
        return f"Total {_unchanged(total.reach.item(), total.size.item())}{also}"
    return f"Could not tell: {TOO_LITTLE}{also}"
