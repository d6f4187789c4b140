"""When an experiment has its answer."""

from __future__ import annotations

from typing import NamedTuple

from profviewer.diff.difference import Difference


class Standing(NamedTuple):
    """How an experiment stands after some pairs."""

    done: bool
    text: str  # the interval so far, on one line


def standing(difference: Difference, fail_over: float | None = None) -> Standing:
    total = difference.judgement.total
    low, high = (end.item() / (abs(total.base.item()) or 1) for end in (total.low, total.high))
    return Standing(bool(len(difference.changed())), f"total {low:+.1%} … {high:+.1%}")
