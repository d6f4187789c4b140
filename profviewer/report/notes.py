"""What a reader must know to trust a comparison's verdicts."""

from __future__ import annotations

import math

import numpy as np

from profviewer.diff.difference import Difference
from profviewer.diff.measures import only_wall_time_grew
from profviewer.diff.stats.drift import Drift
from profviewer.diff.stats.paired import PairedNoise
from profviewer.diff.stats.planning import MOST_RUNS, more_runs, pairs_needed
from profviewer.diff.stats.unpaired import UnpairedNoise
from profviewer.diff.stats.verdicts import Verdict
from profviewer.report.summary import UNKNOWN_COUNTS, figure
from profviewer.text import counted, short_name

_NOTABLE_SHARE = 0.02
_NOISY_TURNS = 10  # more pairs than this to decide the total
_COUNTED_ONCE = (
    "The counts are exact. If the program itself varies, as with random hash seeds or threads, "
    "give three runs a side."
)


def notes(difference: Difference) -> list[str]:
    judgement, joined = difference.judgement, difference.joined
    said = [obstacle.cause for obstacle in difference.obstacles]
    for name, total in (("base", judgement.total.base), ("new", judgement.total.new)):
        if not total.item() and not difference.obstacles:
            said.append(f"The {name} side has no samples here.")
    if not said and difference.knows_sample_counts and not difference.scope.share:
        said += _undecided_notes(difference)
    if not difference.knows_sample_counts:
        said.append(UNKNOWN_COUNTS)
    if difference.is_counted:
        said += [_COUNTED_ONCE] * (joined.run_count == 2)
    elif joined.run_count == 2:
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
    if isinstance(judgement.noise, UnpairedNoise):
        said += _drift_notes(difference, judgement.noise.drift)
    said += _experiment_notes(difference)
    said += _diffuse_notes(difference)
    return said + _unnamed_notes(difference)


def _undecided_notes(difference: Difference) -> list[str]:
    """Say what it would take to decide the total."""
    total, noise = difference.judgement.total, difference.judgement.noise
    if total.decided.item():
        return []
    more = more_runs(total, noise).item()
    if difference.pairing is None and noise.least and math.isnan(more):
        speed = np.log(noise.runs.speed)
        pairs = int(pairs_needed(math.sqrt(2 * (speed @ speed) / max(noise.runs.freedom, 1))))
        enough = f"about {max(pairs, 10)} pairs" if pairs <= MOST_RUNS else "a duet"
        return [
            f"These runs were not interleaved, so more runs like them cannot show a change under "
            f"{noise.least:.0%}. Record {enough} with `profviewer ab`."
        ]
    needed = f"over {MOST_RUNS:,} runs" if math.isnan(more) else f"about {more:.0f} more runs"
    said = [f"Deciding the total needs {needed.replace(' 1 more runs', ' 1 more run')} a side."]
    if difference.pairing and not difference.pairing.duet and not more <= _NOISY_TURNS:
        said.append(
            "Runs in turns vary too much here. If two copies of the program can run at once, "
            "try `ab --duet`."
        )
    if isinstance(noise, PairedNoise) and noise.reference and len(difference.changed()):
        said.append("Each function is judged against the speed of the others in its own run.")
    return said


def _experiment_notes(difference: Difference) -> list[str]:
    pairing, said = difference.pairing, []
    if pairing is None or (made := pairing.experiment) is None:
        return []
    may_wait = only_wall_time_grew(difference) and difference.judgement.total.decided.item()
    if may_wait:
        said.append(
            "The wall time grew, but not what was sampled: the program may wait longer, "
            "which the gate does not see."
        )
    if made.ended in ("budget", "interrupted"):
        why = "its budget ran out" if made.ended == "budget" else "it was interrupted"
        said.append(f"The experiment ended after {counted(pairing.count, 'pair')}, when {why}.")
    if made.mode == "duet" and (may_wait or len(difference.changed())):
        said.append(
            "In a duet the two share caches and cores, which can hide or spread a change in "
            "memory traffic, locking or waiting. Check such a change in turns."
        )
    return said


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


def _drift_notes(difference: Difference, drift: Drift) -> list[str]:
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
