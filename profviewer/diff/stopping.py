"""When an experiment has its answer. Its intervals hold at every look, so any rule is valid."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from profviewer.analysis.short_names import name_in_prose
from profviewer.diff.difference import Difference
from profviewer.diff.gate import Gate
from profviewer.diff.stats.noise import Intervals
from profviewer.diff.stats.verdicts import Judgement, Verdict
from profviewer.model.table import Bools
from profviewer.text import format_percent

_LEAST_PAIRS = 6
_UNLOCATED_PAIRS = 30  # by then, a change of the total that no function shows is spread thinly
# A change is ruled out once it is this small, as a fraction of the function or of the total.
_OF_FUNCTION, _FUNCTION_OF_TOTAL, _OF_TOTAL = 0.02, 0.004, 0.01
_NOTABLE = 0.005  # of the total
_PRECISE = 0.8  # of a change: stopping as soon as it shows would overstate it


class Standing(NamedTuple):
    """How an experiment stands after some pairs."""

    done: bool
    text: str  # the interval so far, on one line


def standing(difference: Difference, fail_over: float | None = None) -> Standing:
    judgement = difference.judgement
    if difference.obstacles:
        return Standing(len(difference.runs_of(0)) >= _LEAST_PAIRS, "the sides cannot be judged")
    return Standing(has_answer(judgement, fail_over), _text(difference))


def has_answer(judgement: Judgement, fail_over: float | None = None) -> bool:
    if fail_over is not None and Gate.of(judgement, fail_over).is_undecided:
        return False
    pairs = judgement.noise.runs.base_count
    located = _is_located(judgement) or pairs >= _UNLOCATED_PAIRS
    return pairs >= _LEAST_PAIRS and located and (_is_settled(judgement) or _has_finding(judgement))


def _is_located(judgement: Judgement) -> bool:
    """If the total has changed, functions with a verdict hold most of its change."""
    total, rows = judgement.total, judgement.rows
    explained = rows.delta[rows.sign != 0].sum() * total.sign.item()
    return bool(explained >= abs(total.delta.item() * total.sign.item()) / 2)


def _is_settled(judgement: Judgement) -> bool:
    """Every machine function and the total has changed, or cannot have changed by much."""
    total, hosts = judgement.total, judgement.hosts
    small = np.maximum(_OF_FUNCTION * hosts.size, _FUNCTION_OF_TOTAL * total.size)
    settled = np.append(
        _is_precise(hosts) | (hosts.reach <= small),
        (total.sign != 0) | (total.reach <= _OF_TOTAL * total.size),
    )
    return bool(settled.all()) and not len(judgement.diffuse)


def _has_finding(judgement: Judgement) -> bool:
    """Something is notably slower; or faster, and that hides no slowdown of the whole."""
    total, rows = judgement.total, judgement.rows
    notable = _is_precise(rows) & (np.abs(rows.excess) >= _NOTABLE * total.size)
    found = judgement.verdict[notable]
    if Verdict.SLOWER in found or _is_precise(total).item():
        return True
    return Verdict.FASTER in found and total.decided.item()


def _is_precise(rows: Intervals) -> Bools:
    nearest = np.minimum(np.abs(rows.low), np.abs(rows.high))
    return (rows.sign != 0) & (nearest >= (1 - _PRECISE) * np.abs(rows.excess))


def _text(difference: Difference) -> str:
    judgement, changed = difference.judgement, difference.changed()[:1].tolist()
    named = [("total", judgement.total)]
    for func in changed:
        name = name_in_prose(difference.view.profile.func_name(func))
        named.append((name, judgement.rows.take(np.array([func]))))
    return "; ".join(
        f"{name} "
        + " … ".join(
            format_percent(end.item(), abs(row.base.item() or row.new.item()), signed=True)
            for end in (row.low, row.high)
        )
        for name, row in named
    )
