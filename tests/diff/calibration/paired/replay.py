"""Experiments replayed on pairs drawn from a long recorded one."""

from dataclasses import dataclass, replace

import numpy as np

from profviewer.diff.stats.costs import Costs
from profviewer.diff.stats.paired import paired_noise
from profviewer.diff.stats.regions import Inlining
from profviewer.diff.stats.verdicts import judge
from profviewer.diff.stopping import has_answer


@dataclass(frozen=True)
class Pool:
    """The columns of `costs` are the base's runs and then the new ones, in the order of pairs."""

    costs: Costs
    inlining: Inlining
    quantum: float
    duet: bool

    @staticmethod
    def of_counts(base, new, *, duet):
        """Rows are functions, and columns are pairs."""
        funcs, nobody, no_pairs = (
            np.arange(len(base)),
            np.full(len(base), -1),
            np.zeros((0, 2), int),
        )
        costs = Costs(funcs, funcs, nobody, nobody, np.hstack([base, new]).astype(float))
        inlining = Inlining((no_pairs, no_pairs), 0 * funcs, np.ones(len(base), bool))
        return Pool(costs, inlining, 1.0, duet)

    @property
    def count(self):
        return self.costs.weights.shape[1] // 2

    def drawn(self, rng, pairs, *, shuffle_sides=False):
        """Some of the pairs, each once. Two runs of one build may as well change sides."""
        base = rng.choice(self.count, min(pairs, self.count), replace=False)
        base += self.count * (rng.random(len(base)) < 0.5 * shuffle_sides)
        columns = np.append(base, (base + self.count) % (2 * self.count))
        return replace(self, costs=replace(self.costs, weights=self.costs.weights[:, columns]))

    def slowed(self, funcs, factor):
        weights = self.costs.weights.copy()
        weights[np.isin(self.costs.func, funcs), self.count :] *= factor
        return replace(self, costs=replace(self.costs, weights=weights))

    def judged(self, pairs=None, *, sequential=False, first=0):
        base = np.arange(first, first + (pairs or self.count))
        weights = self.costs.weights[:, np.append(base, base + self.count)]
        quanta = np.full(weights.shape[1], self.quantum)
        return judge(
            replace(self.costs, weights=weights),
            self.inlining,
            lambda hosts: paired_noise(hosts, quanta, sequential=sequential, duet=self.duet),
        )

    def looks(self, fail_over=None):
        """The judgement after each pair, until `ab` would stop or the pairs run out."""
        for pairs in range(3, self.count + 1):
            yield (judgement := self.judged(pairs, sequential=True))
            if has_answer(judgement, fail_over):
                return


def has_verdict(judgement):
    return bool(judgement.rows.sign.any() or judgement.total.sign.any())
