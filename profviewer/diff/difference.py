"""The answers to one query on a comparison: each side's weights, and what changed."""

from __future__ import annotations

import re
from collections.abc import Sequence

import numpy as np

from profviewer.analysis.cache import lazy
from profviewer.analysis.call_costs import CallCosts
from profviewer.analysis.lists.inverted_roots import LeafView
from profviewer.analysis.query import TimeRange
from profviewer.analysis.tree.ranges import RowIndex
from profviewer.analysis.tree.stacks import StackRows
from profviewer.analysis.view import View
from profviewer.diff.match.join import Joined
from profviewer.diff.match.metrics import check_comparable
from profviewer.diff.obstacles import (
    Obstacle,
    empty_runs,
    missing_maps,
    missing_symbols,
    unknown_periods,
)
from profviewer.diff.pairing import RunPairs
from profviewer.diff.stats.costs import Costs, StackTable, gather_costs
from profviewer.diff.stats.counted import CountedNoise
from profviewer.diff.stats.drift import DRIFT, estimate_drift
from profviewer.diff.stats.few_pairs import MOST_PAIRS, FewPairsNoise
from profviewer.diff.stats.noise import Noise
from profviewer.diff.stats.paired import paired_noise
from profviewer.diff.stats.precision import Quantum, quantum_of
from profviewer.diff.stats.regions import Inlining
from profviewer.diff.stats.unpaired import UnpairedNoise
from profviewer.diff.stats.verdicts import Judgement, Verdict, judge
from profviewer.frozen import frozen
from profviewer.model.metric import Metric
from profviewer.model.record import Record
from profviewer.model.table import NONE, Bools, Floats, Ints, distinct_rows, follow, gather
from profviewer.system.threads import in_parallel

_STEADY_EVENTS = re.compile(r"faults$|^instructions$|^branches$|_objects$")


@frozen()
class Scope(Record):
    """What a comparison chooses besides the query, which both sides share."""

    ranges: tuple[TimeRange | None, TimeRange | None] = (None, None)  # ms from each run's start
    share: bool = False  # compare percentages of each run's total
    drift: float = DRIFT
    swapped: bool = False  # the new runs are the base; `ranges` stay with their runs


class Difference:
    """Like a View, it computes when first asked, so ask on a worker. Weights are means per run.

    Side 0 is the base and side 1 the new one. Function numbers are those of `view.profile`.
    """

    def __init__(
        self, joined: Joined, view: View, scope: Scope, pairing: RunPairs | None = None
    ) -> None:
        check_comparable(joined.metrics, view.query.weight, shares=scope.share)
        self.joined, self.view, self.scope, self.pairing = joined, view, scope, pairing

    @property
    def unit(self) -> str:
        return "%" if self.scope.share else self.view.unit

    @property
    def label(self) -> str:
        """The metric and unit, for a header. Time that the files leave unnamed is just `ms`."""
        metric = self.view.metric
        named = Metric.of_unit(metric.unit) if metric.name == "samples" else metric
        if self.scope.share:
            return "%" if named.label == named.unit else f"% of {named.name}"
        return named.label

    @lazy
    def sides(self) -> tuple[View, View]:
        """Views of each side alone. They share the joined view's node numbers."""
        base, new = (self.view.reweighted(self.mean_weights(self.runs_of(s))) for s in (0, 1))
        return base, new

    def of_leaves(self) -> Difference | None:
        """Return the same verdicts on trees of one level, if this query allows that shortcut."""
        if not LeafView.suits(self.view.query):
            return None
        leaves = LeafView(self.view.base_engine, self.view.query)
        other = Difference(self.joined, leaves, self.scope, self.pairing)
        vars(other).update(
            judgement=self.judgement, obstacles=self.obstacles, _weights=self._weights
        )
        return other

    def runs_of(self, side: int) -> range:
        return self.joined.runs_of(side ^ self.scope.swapped)

    @property
    def run_order(self) -> list[int]:
        """The runs as the noise model's columns: the base's first, and pairs in the same order."""
        sides = self.pairing.sides if self.pairing else [self.joined.runs_of(s) for s in (0, 1)]
        return [*sides[self.scope.swapped], *sides[not self.scope.swapped]]

    def run_weights(self, run: int) -> Floats:
        """The weights of one run's samples; 0 for those that do not count."""
        return self._weights[self.run_samples[run]]

    def call_costs(self, run: int, rows: StackRows | None = None) -> CallCosts | None:
        """What a run's totals come from, if not from its stacks. `rows` replaces the view's."""
        view, part = self.view, self.run_samples[run]
        if not CallCosts.apply_to(view.samples, view.query):
            return None
        rows = rows or view.rows.replace(of_sample=view.rows.of_sample[part])
        return CallCosts.of(view.samples, part, view.counted[part] * self._scales[run], rows)

    def mean_weights(self, runs: Sequence[int]) -> Floats:
        """The sample weights that give the mean of these runs."""
        weights = np.zeros(len(self._weights))
        for run in runs:
            weights[self.run_samples[run]] = self._weights[self.run_samples[run]] / len(runs)
        return weights

    @lazy
    def judgement(self) -> Judgement:
        withheld = (
            np.any([each.funcs for each in self.obstacles], axis=0) if self.obstacles else None
        )
        return judge(self._costs, self._inlining(), self._noise, withheld)

    def _noise(self, weights: Floats) -> Noise:
        steady, shares = _is_steady(self.view.metric), self.scope.share
        pairing, quanta = self.pairing, self.quanta[self.run_order]
        if self.is_counted:
            return CountedNoise.of(weights, len(self.runs_of(0)), quanta)

        def unpaired() -> UnpairedNoise:
            drift = self.scope.drift * max(quantum.drift for quantum in self._quanta)
            allowed, count = 0.0 if steady else drift, len(self.runs_of(0))
            return UnpairedNoise(estimate_drift(weights, count, quanta, allowed, shares=shares))

        if pairing is None:
            return unpaired()
        noise = paired_noise(
            weights,
            quanta,
            sequential=pairing.sequential,
            duet=pairing.duet,
            steady=steady or shares,
        )
        if pairing.experiment is None and pairing.count <= MOST_PAIRS:
            return FewPairsNoise(**vars(noise), unpaired=unpaired())
        return noise

    @lazy
    def obstacles(self) -> list[Obstacle]:
        """What keeps some functions, or all, from being judged."""
        profile, costs, order = self.view.profile, self._costs, self.run_order
        by_func = costs.sum_by(costs.func, len(profile.funcs))
        names = [self.joined.metrics[run].name for run in order]
        # A run that only the choice of threads or the filters leave empty can be judged.
        has_samples = [bool(self.joined.metrics[run].defaults) for run in order]
        metrics = [m for run in self.joined.metrics for m in run.under(self.view.query.weight)]
        return (
            empty_runs(by_func, has_samples, names)
            or unknown_periods(by_func, metrics)
            or missing_symbols(profile, by_func, names)
            + missing_maps(by_func, self.joined.unpaired)
        )

    @lazy
    def function_totals(self) -> tuple[Floats, Floats]:
        """Each side's total weight by func."""
        table, stacks = self.stacks
        count = len(self.view.profile.funcs)
        # Each run's stacks follow those of the run before.
        stops = np.maximum.accumulate(
            [stacks[rows].max(initial=NONE) + 1 for rows in self.run_samples]
        )
        edges = [0, *stops.tolist()]

        def of_run(run: int) -> Floats:
            if (costs := self.call_costs(run)) is not None:
                return costs.function_totals(count)
            first, rows = edges[run], slice(edges[run], edges[run + 1])
            parent, own = (
                np.maximum(each - first, NONE)
                for each in (table.parent[rows], stacks[self.run_samples[run]])
            )
            # Totals need no call nodes, which would take several times longer.
            index = RowIndex(parent, gather(table.func, table.frame[rows]), own)
            return index.label_totals(index.tip_weights(self.run_weights(run)), count)

        totals = np.array(in_parallel(of_run, range(self.joined.run_count)))
        base, new = (totals[list(self.runs_of(side))].mean(axis=0) for side in (0, 1))
        return base, new

    def ranked(self, *, callers: bool = False) -> Ints:
        """The funcs with self weight, by verdict and then size. `callers` adds those with none."""
        rows, verdict = self.judgement.rows, self.judgement.verdict
        size = np.abs(rows.base) + np.abs(rows.new)
        listed = size > 0
        if callers:
            listed |= np.logical_or(*self.function_totals)
        funcs = np.flatnonzero(listed)
        return funcs[np.lexsort((-size[funcs], -np.abs(rows.delta[funcs]), verdict[funcs]))]

    def changed(self) -> Ints:
        """The funcs with a verdict other than SAME, ranked."""
        ranked = self.ranked()
        return ranked[self.judgement.verdict[ranked] != Verdict.SAME]

    def count(self, verdict: Verdict) -> int:
        return int(np.count_nonzero(self.judgement.verdict == verdict))

    @lazy
    def run_samples(self) -> list[slice]:
        """Each run's rows of the view's samples, which lie in the order of their threads."""
        samples = self.view.samples
        runs = self.joined.thread_run[list(samples.threads)]
        edges = samples.offsets[runs.searchsorted(np.arange(self.joined.run_count + 1))].tolist()
        return list(map(slice, edges, edges[1:]))

    @lazy
    def _absolute(self) -> Floats:
        weights = self.view.sample_weights
        for side, span in enumerate(self.scope.ranges):
            if span is not None:
                weights = weights.copy()
                for run in self.joined.runs_of(side):
                    rows, start = self.run_samples[run], self.joined.starts[run]
                    time = self.view.samples.time[rows]
                    weights[rows] *= (time >= start + span[0]) & (time < start + span[1])
        return weights

    @lazy
    def _scales(self) -> Floats:
        if not self.scope.share:
            return np.ones(len(self.run_samples))
        return np.array(
            [100 / (np.abs(self._absolute[rows]).sum() or 100) for rows in self.run_samples]
        )

    @lazy
    def _weights(self) -> Floats:
        if not self.scope.share:
            return self._absolute
        return self._absolute * np.repeat(
            self._scales, [r.stop - r.start for r in self.run_samples]
        )

    @lazy
    def quanta(self) -> Floats:
        """The weight of one sample in each run."""
        return self._scales * [quantum.weight for quantum in self._quanta]

    @property
    def is_counted(self) -> bool:
        """Whether the weights are exact counts, not samples or times."""
        return all(quantum.exact for quantum in self._quanta)

    @property
    def knows_sample_counts(self) -> bool:
        return all(quantum.known for quantum in self._quanta)

    @lazy
    def _quanta(self) -> list[Quantum]:
        samples, found = self.view.samples, []
        for run, rows in zip(self.joined.metrics, self.run_samples, strict=True):
            recorded = run.under(self.view.query.weight)
            metric = recorded[0] if len(recorded) == 1 else Metric.of_unit(samples.unit)
            found.append(quantum_of(metric, samples.stack[rows], samples.weight[rows]))
        return found

    @lazy
    def stacks(self) -> tuple[StackTable, Ints]:
        """The stacks as the query leaves them, and each sample's."""
        view, query, profile = self.view, self.view.query, self.view.profile
        if query.changes_stacks:
            rows, stack = view.rows, view.rows.of_sample
            # A collapsed resource gives a row a func that is not its frame's.
            own = np.arange(len(rows.parent), dtype=np.int32)
            table = StackTable(rows.parent, own, rows.func, view.engine.inlined(rows))
        else:
            # The file's own stacks will do, which saves copying them.
            stacks, frames, stack = profile.stacks, profile.frames, view.samples.stack
            table = StackTable(stacks.parent, stacks.frame, frames.func, frames.inline_depth > 0)
        return table, stack

    @lazy
    def _costs(self) -> Costs:
        (table, stack), samples = self.stacks, []
        for run in self.run_order:
            calls = self.call_costs(run) if self.view.profile.lacks_stacks else None
            weights = self.run_weights(run) if calls is None else calls.shared_among_callers()
            samples.append((stack[self.run_samples[run]][weights != 0], weights[weights != 0]))
        return gather_costs(table, samples)

    def _rebuilt(self) -> Bools:
        """Mark the funcs whose code may differ: all but those of a build that both sides ran."""
        profile, frames = self.view.profile, self.view.profile.frames
        ran = np.zeros((2, len(profile.libs) + 1), np.bool_)
        ran[(self.joined.frame_run >= self.joined.base_count).astype(np.intp), frames.lib] = True
        has_id = [bool(lib.debug_id.strip("0") or lib.code_id) for lib in profile.libs]
        rebuilt = np.ones(len(profile.funcs), np.bool_)
        rebuilt[frames.func[(ran[0] & ran[1] & np.array([*has_id, False]))[frames.lib]]] = False
        return rebuilt

    def _inlining(self) -> Inlining:
        profile, joined = self.view.profile, self.joined
        frames = profile.frames
        outer = np.flatnonzero((frames.inline_depth == 0) & (frames.native_symbol >= 0))
        host_of_symbol = np.full(len(profile.native_symbols), NONE, np.int32)
        host_of_symbol[frames.native_symbol[outer]] = frames.func[outer]
        host = follow(host_of_symbol, frames.native_symbol)
        inlined = (frames.inline_depth > 0) & (host >= 0) & (host != frames.func)

        def pairs(side: int) -> Ints:
            rows = np.flatnonzero(inlined & np.isin(joined.frame_run, self.runs_of(side)))
            rows = rows[distinct_rows(frames.func[rows], host[rows])[0]]
            return np.column_stack([frames.func[rows], host[rows]])

        return Inlining((pairs(0), pairs(1)), profile.funcs.resource, self._rebuilt())


def _is_steady(metric: Metric) -> bool:
    """A slower machine allocates no more, and neither faults nor executes more."""
    return metric.unit == "bytes" or bool(_STEADY_EVENTS.search(metric.name))
