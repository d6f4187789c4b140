"""Whether a difference holds a regression of a given size, or rules one out."""

from __future__ import annotations

import dataclasses
from collections.abc import Iterable

import numpy as np

from profviewer.diff.stats.verdicts import Judgement, Verdict
from profviewer.frozen import frozen


@frozen()
class Gate:
    """The lists hold funcs, the largest change first."""

    judgement: Judgement
    limit: float  # in the difference's unit
    slower: list[int]  # by more than the limit
    undecided: list[int]  # their intervals reach past it
    excused: list[int] = dataclasses.field(default_factory=list)

    @staticmethod
    def of(judgement: Judgement, percent: float) -> Gate:
        """`percent` is of the base's total."""
        funcs = np.argsort(-judgement.rows.delta, kind="stable")
        limit = percent / 100 * abs(judgement.total.base.item())
        rows, verdict = judgement.rows.take(funcs), judgement.verdict[funcs]
        slower = (verdict == Verdict.SLOWER) & (rows.delta > limit)
        undecided = (rows.high > limit) & ~slower & (verdict != Verdict.MOVED)
        return Gate(judgement, limit, funcs[slower].tolist(), funcs[undecided].tolist())

    @property
    def total_slower(self) -> bool:
        total = self.judgement.total
        return total.sign.item() > 0 and total.delta.item() > self.limit

    @property
    def total_undecided(self) -> bool:
        return self.judgement.total.high.item() > self.limit and not self.total_slower

    @property
    def fails(self) -> bool:
        return bool(self.slower) or self.total_slower

    @property
    def is_undecided(self) -> bool:
        return not self.fails and (bool(self.undecided) or self.total_undecided)

    def excusing(self, realigned: Iterable[int]) -> Gate:
        """Let off the funcs whose code only lies elsewhere in memory, if the total stands still."""
        total, excused = self.judgement.total, set(realigned)
        # A total that is too noisy to tell still has the sum of the functions' own changes.
        is_still = total.decided.item() or np.sum(self.judgement.rows.excess) <= self.limit
        if total.sign.item() > 0 or not is_still:
            return self
        return dataclasses.replace(
            self,
            slower=[func for func in self.slower if func not in excused],
            excused=[func for func in self.slower if func in excused],
        )
