"""The changes of cost that want a cause, and the stacks through which each came."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import field
from typing import Any, NamedTuple

import numpy as np

from profviewer.analysis.arrays import sum_by
from profviewer.analysis.owners.ownership import ownership
from profviewer.analysis.owners.rules import OwnerKind
from profviewer.diff.difference import Difference
from profviewer.diff.stats.costs import StackTable
from profviewer.diff.stats.verdicts import Verdict
from profviewer.frozen import frozen
from profviewer.model.table import Floats, Ints, distinct_rows, follow

_MOST_EFFECTS = 32
_MOST_STEPS = 3_000_000  # up all the stacks together; the outermost callers are left out past it
_LEAST_SHARE = 0.03
# What a change counts for, beside one that is beyond noise and goes the leading way.
_UNCLEAR, _MOVED, _CONTRARY = 0.4, 0.25, 0.3


class Passage(NamedTuple):
    """How much of an effect came through one function that was above it on the stacks."""

    share: float  # of the change, from 0 to 1
    base_share: float  # of what the effect's function cost before
    calls: float  # between the two, on average; 0 if it is the function or a host of it


@frozen()
class Effect:
    """The change in one function's self weight."""

    func: int
    delta: float
    weight: float  # how much it matters that a cause explains it
    is_clear: bool  # beyond noise
    through: dict[int, Passage] = field(default_factory=dict)
    callers: list[tuple[int, float]] = field(default_factory=list)  # each with its part of `delta`


class TracedEffects(NamedTuple):
    """The weightiest effects, and the lines that they and their callers were on."""

    each: list[Effect]
    lines: dict[tuple[int, int], dict[int, float]]  # (side, func) -> line -> weight


def find_effects(difference: Difference, *, builds_differ: bool) -> TracedEffects:
    """Climbing the stacks is slow, and of no use if neither builds nor costs differ."""
    judgement = difference.judgement
    rows, verdict, delta = judgement.rows, judgement.verdict, judgement.rows.delta
    is_clear = verdict <= Verdict.FASTER
    # The functions of a host that changed only as a whole.
    is_clear |= np.isin(judgement.host, judgement.diffuse) & (
        delta * judgement.hosts.delta[judgement.host] > 0
    )
    reach = np.maximum((rows.high - rows.low) / 2, 1e-300)
    trust = _UNCLEAR * np.minimum(np.abs(delta), reach) ** 2 / reach / reach
    trust = np.select([is_clear, verdict == Verdict.MOVED], [1, _MOVED], trust)
    # What got slower leads, unless it is small beside what got faster.
    way = 1 if (delta * trust * np.where(delta < 0, _CONTRARY, 1)).sum() >= 0 else -1
    weight = np.abs(delta) * trust * np.where(delta * way < 0, _CONTRARY, 1) * ~judgement.withheld
    funcs = np.argsort(-weight, kind="stable")[:_MOST_EFFECTS]
    effects = [
        Effect(func, delta.item(func), weight.item(func), is_clear.item(func))
        for func in funcs[weight[funcs] > 0].tolist()
    ]
    is_traced = any(builds_differ or effect.is_clear for effect in effects)
    return TracedEffects(effects, _trace(difference, effects) if is_traced else {})


def _trace(
    difference: Difference, effects: list[Effect]
) -> dict[tuple[int, int], dict[int, float]]:
    """Fill in each effect's callers. Returns the weights of the lines on the way."""
    view, (table, stacks) = difference.view, difference.stacks
    effect_of = np.full(len(view.profile.funcs), -1)
    effect_of[[effect.func for effect in effects]] = np.arange(len(effects))
    samples = np.flatnonzero(
        follow(follow(effect_of, table.func), follow(table.frame, stacks)) >= 0
    )
    leaves, leaf_of = np.unique(stacks[samples], return_inverse=True)
    of_leaf = effect_of[table.func[table.frame[leaves]]]
    base, new = (
        sum_by(leaf_of, difference.mean_weights(difference.runs_of(side))[samples], len(leaves))
        for side in (0, 1)
    )
    leaf, frame, calls = _climb(table, leaves)
    first = distinct_rows(leaf, table.func[frame])[0]  # a recursive function counts once
    leaf, frame, calls = leaf[first], frame[first], calls[first]
    effect, func = of_leaf[leaf], table.func[frame]
    size = (np.abs(base) + np.abs(new))[leaf]
    before = np.bincount(of_leaf, base, len(effects))
    for at, above, change, was, total, steps in _sums(
        (effect, func), (new - base)[leaf], base[leaf], size, size * calls
    ):
        if (share := change / effects[at].delta) >= _LEAST_SHARE:
            base_share = was / before[at] if before[at] else 0.0
            effects[at].through[above] = Passage(min(share, 1.0), base_share, steps / total)
    # "Through operator new" says nothing of malloc, so such callers are the last resort.
    called = np.flatnonzero(calls > 0)
    is_standard = ownership(view.profile).is_of(OwnerKind.STANDARD)[func[called]]
    called = called[np.argsort(is_standard, kind="stable")]
    direct = called[np.unique(leaf[called], return_index=True)[1]]
    sums = _sums((effect[direct], func[direct]), (new - base)[leaf[direct]])
    for at, above, change in sorted(sums, key=lambda row: -row[2] * effects[row[0]].delta):
        effects[at].callers.append((above, change))
    lines: dict[tuple[int, int], dict[int, float]] = {}
    if view.query.changes_stacks:
        frame = view.rows.frame[frame]  # the table's frames are these rows
    line, side = view.engine.positions[1][frame], (new[leaf] != 0).astype(np.int8)
    for at, owner, number, weight in _sums((side, func, line), size):
        lines.setdefault((at, owner), {})[number] = weight
    return lines


def _climb(table: StackTable, leaves: Ints) -> tuple[Ints, Ints, Ints]:
    """Return every row at or above each leaf, nearest first: leaf, frame, and the calls between."""
    leaf, row, calls = np.arange(len(leaves)), leaves, np.zeros(len(leaves), np.int32)
    frame = table.frame[row]
    steps, count = [(leaf, frame, calls)], 0
    while len(leaf) and (count := count + len(leaf) + 100) < _MOST_STEPS:
        row = table.parent[row]
        goes_on = row >= 0
        leaf, calls, row = leaf[goes_on], (calls + ~table.inlined[frame])[goes_on], row[goes_on]
        steps.append((leaf, frame := table.frame[row], calls))
    leaf, frame, calls = (np.concatenate(column) for column in zip(*steps, strict=True))
    return leaf, frame, calls


def _sums(keys: tuple[Ints, ...], *values: Floats) -> Iterator[tuple[Any, ...]]:
    """Add up values by key. Yields the keys and then the sums."""
    first, group = distinct_rows(*keys)
    sums = [np.bincount(group, each, len(first)) for each in values]
    return zip(*(column.tolist() for column in (*(k[first] for k in keys), *sums)), strict=True)
