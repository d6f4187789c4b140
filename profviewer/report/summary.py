"""A difference in words, the same in the window and on the terminal."""

from __future__ import annotations

import math

import numpy as np

from profviewer.diff.difference import Difference
from profviewer.diff.stats.noise import detectable
from profviewer.diff.stats.verdicts import Verdict
from profviewer.text import format_percent, format_weight, short_name

VERDICT_LABELS = {
    Verdict.SLOWER: "▲ slower",
    Verdict.FASTER: "▼ faster",
    Verdict.MOVED: "↔ moved",
    Verdict.SAME: "within noise",
}
_UNKNOWN_COUNTS = (
    "The weights are sums, and the number of samples behind them is unknown, so no precision is "
    "assumed."
)
_REFERENCE_SHARE = 0.1
_NOTABLE_SHARE = 0.02


def figure(value: float, unit: str, *, signed: bool = False) -> str:
    """Format a mean weight. Means of counts need not be whole, so all but bytes get a decimal."""
    if unit == "bytes" or (unit == "events" and abs(value) >= 100):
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


def verdict_label(difference: Difference, func: int) -> str:
    judgement = difference.judgement
    return "not judged" if judgement.withheld[func] else VERDICT_LABELS[judgement.verdict[func]]


def why_unjudged(difference: Difference, percent: float) -> str | None:
    """Say why a gate at this share of the base's total can neither pass nor fail, if so."""
    total = difference.judgement.total
    if difference.obstacles:
        return " ".join(obstacle.cause for obstacle in difference.obstacles)
    empty = [name for name, side in (("base", total.base), ("new", total.new)) if not side.item()]
    if empty:
        return f"No samples count on the {' or the '.join(empty)} side."
    grew = difference.judgement.rows.delta.max(initial=0) > percent / 100 * abs(total.base.item())
    if grew and not difference.knows_sample_counts and not difference.regressions_over(percent):
        return f"A function grew by more than the limit. {_UNKNOWN_COUNTS}"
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


def tally(difference: Difference) -> str:
    slower, faster, moved = (difference.count(verdict) for verdict in list(Verdict)[:3])
    judgement = difference.judgement
    overall = Verdict.of_sign(judgement.total.sign.item())
    if difference.obstacles:
        return "Cannot be judged"
    if slower or faster:
        counts = f"{slower:,} slower, {faster:,} faster" + (f", {moved:,} moved" if moved else "")
        is_unexplained = overall != Verdict.SAME and not difference.count(overall)
        return counts + f"; {overall} overall" * is_unexplained
    if overall != Verdict.SAME:
        return f"{str(overall).capitalize()} overall, in no one function"
    if len(judgement.diffuse):
        return "Changed only with inlined code counted"
    return "No change beyond noise" + (f", {moved:,} moved" if moved else "")


def smallest_detectable(difference: Difference) -> float | None:
    """The relative slowdown that would probably show in a function with a tenth of the total."""
    judgement = difference.judgement
    total = abs(judgement.total.base.item())
    return detectable(_REFERENCE_SHARE, total, judgement.drift) if total else None


def notes(difference: Difference) -> list[str]:
    """What a reader must know to trust the verdicts."""
    judgement, joined = difference.judgement, difference.joined
    said = [obstacle.cause for obstacle in difference.obstacles]
    for name, total in (("base", judgement.total.base), ("new", judgement.total.new)):
        if not total.item() and not difference.obstacles:
            said.append(f"The {name} side has no samples here.")
    quiet = not difference.count(Verdict.SLOWER) and not difference.count(Verdict.FASTER)
    quiet &= difference.knows_sample_counts
    if quiet and not said and (least := smallest_detectable(difference)) is not None:
        said.append(
            f"A slowdown of {least:.0%} in a function with a tenth of the total "
            "would probably have shown."
        )
    if not difference.knows_sample_counts:
        said.append(_UNKNOWN_COUNTS)
    if joined.run_count == 2:
        said.append("Run-to-run noise unknown: there is one run a side. Three are better.")
    threads = difference.view.query.threads
    if joined.profile.format == "dhat" and len(threads) > joined.run_count:
        said.append(
            "DHAT's threads measure the same allocations, so their sum means nothing. Choose one."
        )
    if joined.uneven_inlines:
        folded = difference.view.query.fold_inlines
        effect = "they are folded" if folded else "inlined functions look new or gone"
        said.append(f"Only one side knows its inlines, so {effect}.")
    said += _drift_notes(difference)
    said += _diffuse_notes(difference)
    return said + _unnamed_notes(difference)


def _unnamed_notes(difference: Difference) -> list[str]:
    rows, said = difference.judgement.rows, []
    for name in difference.joined.matching.unnamed:
        funcs = difference.view.funcs.named(name)
        base, new = (
            np.abs(side[funcs]).sum() / (np.abs(side).sum() or 1) for side in (rows.base, rows.new)
        )
        if min(base, new) >= _NOTABLE_SHARE:
            said.append(f"Addresses differ between builds, so {name} is compared as a whole.")
    return said


def _drift_notes(difference: Difference) -> list[str]:
    drift = difference.judgement.drift
    if abs(drift.common) < 0.05 or not drift.limit:
        return []
    size, total = abs(math.expm1(drift.common)), difference.judgement.total
    # Each function has one vote, so a few heavy ones can take the total the other way.
    if total.delta.item() * math.copysign(1, drift.common) < size * abs(total.base.item()) / 2:
        return [f"The intervals allow for a drift of {size:.0%} in the machine's speed."] * bool(
            drift.shift
        )
    way = "more" if drift.common > 0 else "less"
    what = "time" if difference.view.unit == "ms" else "weight"
    change = f"Most functions took about {size:.0%} {way} {what}"
    if drift.shift:
        return [f"{change}. The machine alone can do that, so it is counted as noise."]
    return [f"{change}, which is too much to put down to the machine."]


def _diffuse_notes(difference: Difference) -> list[str]:
    judgement, unit = difference.judgement, difference.unit
    delta, name = judgement.hosts.delta, difference.view.profile.func_name
    # Beside larger changes that have a row, these would be clutter.
    least = 0.25 * np.abs(judgement.rows.delta[judgement.verdict <= Verdict.FASTER]).max(initial=0)
    notable = judgement.diffuse[np.abs(delta[judgement.diffuse]) >= least]
    return [
        f"{short_name(name(func))} is {Verdict.of_sign(judgement.hosts.sign[func])} with its "
        f"inlined code counted ({figure(delta[func], unit, signed=True)} {unit}); "
        "fold inlines to see it."
        for func in sorted(notable.tolist(), key=lambda func: -abs(delta[func]))[:3]
    ]
