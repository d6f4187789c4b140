"""Paired runs: false alarms and power on recorded pairs, and the limits of the method."""

import csv
import functools
from collections import defaultdict

import numpy as np
import pytest
from scipy import stats

from profviewer.diff.gate import Gate
from profviewer.diff.stats.distributions import always_valid_bounds, student_bounds
from profviewer.diff.stats.planning import more_runs
from profviewer.diff.stats.verdicts import Verdict
from tests.diff.calibration.paired.replay import Pool, has_verdict
from tests.support import recording

HASH_BLOCK = 0


@functools.cache
def recorded(mode, *variants, undo=False):
    """With `undo`, the work that each variant added is taken out again."""
    with recording("paired/counts.csv").open(newline="") as file:
        rows = [row for row in csv.DictReader(file) if (row["mode"], row["rounds"]) == (mode, "50")]
    sides = defaultdict(list)
    for row in sorted(rows, key=lambda row: int(row["pair"])):
        if row["variant"] in variants:
            counts = np.array(list(row.values())[7:], float)
            if undo and row["side"] == "new" and row["variant"].startswith("extra"):
                counts[HASH_BLOCK] /= 1 + int(row["variant"][5:]) / 100
            sides[row["side"]].append(counts)
    return Pool.of_counts(
        np.transpose(sides["base"]), np.transpose(sides["new"]), duet=mode == "duet"
    )


def itself(mode):
    return recorded(mode, "same", "extra3", "extra5", "extra10", undo=True)


def simulated(rng, pairs, factors, *, whim=0.1, samples=2000):
    """Each function takes its factor as long in the new runs, on a machine whose speed wanders."""
    speed = np.exp(rng.normal(0, whim, (2, 1, pairs)))
    mean = samples * speed * np.stack([np.ones(len(factors)), factors])[:, :, None]
    return Pool.of_counts(*rng.poisson(mean), duet=False)


def test_the_bounds_are_never_below_students_and_close_to_it():
    for freedom in (2, 3.5, 6, 20, 200):
        exact = stats.t.isf(np.array([0.05, 0.005, 1e-5]) / 2, freedom)
        found = student_bounds(np.array([0.05, 0.005, 1e-5]), freedom)
        assert (found >= exact - 1e-3).all()
        assert freedom < 6 or found == pytest.approx(exact, rel=0.12)


def test_looking_after_every_pair_keeps_the_risk():
    values = np.random.default_rng(1).normal(size=(3000, 200))
    count = np.arange(1, 201)
    mean = values.cumsum(axis=1) / count
    variance = ((values**2).cumsum(axis=1) - count * mean**2)[:, 2:] / (count[2:] - 1)
    t = np.abs(mean[:, 2:]) / np.sqrt(variance / count[2:])
    bounds = [always_valid_bounds(0.05, n - 1.0, n) for n in count[2:]]
    assert 0.005 < (t > bounds).any(axis=1).mean() <= 0.05
    assert (t > student_bounds(0.05, count[2:] - 1.0)).any(axis=1).mean() > 0.2


@pytest.mark.parametrize("mode", ["turns", "duet"])
def test_one_build_against_itself_rarely_gets_a_verdict(mode):
    rng = np.random.default_rng(2)
    draws = [itself(mode).drawn(rng, 20, shuffle_sides=True) for _ in range(100)]
    for pairs in (3, 20):
        assert np.mean([has_verdict(each.judged(pairs)) for each in draws]) <= 0.05
    assert sum(any(map(has_verdict, each.looks())) for each in draws[:20]) <= 1


@pytest.mark.parametrize(
    ("mode", "variant"), [("turns", "extra10"), ("duet", "extra5"), ("duet", "extra3")]
)
def test_the_recorded_regression_is_found_and_no_other(mode, variant):
    pool = recorded(mode, variant)
    for judgement in (pool.judged(), list(pool.looks())[-1]):
        assert np.flatnonzero(judgement.verdict != Verdict.SAME).tolist() == [HASH_BLOCK]
        assert judgement.verdict[HASH_BLOCK] == Verdict.SLOWER
        planted = int(variant[5:]) / 100 * judgement.rows.base[HASH_BLOCK]
        assert judgement.rows.low[HASH_BLOCK] < planted < judgement.rows.high[HASH_BLOCK]


def test_more_pairs_find_more():
    rng = np.random.default_rng(3)
    draws = [
        itself("turns").drawn(rng, 40, shuffle_sides=True).slowed([HASH_BLOCK], 1.05)
        for _ in range(40)
    ]
    found = [
        np.mean([each.judged(pairs).verdict[HASH_BLOCK] == Verdict.SLOWER for each in draws])
        for pairs in (3, 10, 20, 40)
    ]
    assert found == sorted(found)
    assert found[-1] >= 0.95


def test_a_slowdown_all_round_fails_the_gate_by_the_total():
    looks = list(recorded("duet", "all10").looks())
    gate = Gate.of(looks[-1], 5)
    assert (gate.total_slower, gate.slower, gate.fails) == (True, [], True)
    assert len(looks) + 2 <= 8
    assert not Gate.of(looks[-1], 15).fails


def test_a_slowdown_all_round_that_cannot_be_seen_is_not_called_unchanged():
    rng = np.random.default_rng(4)
    for _ in range(30):
        judgement = simulated(rng, 8, np.full(8, 1.1), whim=0.15, samples=50_000).judged()
        assert not (judgement.decided & (judgement.verdict == Verdict.SAME)).any()
        assert Gate.of(judgement, 5).fails or Gate.of(judgement, 5).is_undecided


@pytest.mark.parametrize(
    "factors", [[1.1, 1], [1.3] + [1] * 7, [1] + [0.85] * 7, [1.1, 1.1, 1, 1, 1]]
)
def test_a_function_is_not_blamed_for_the_others_changes(factors):
    rng, unchanged = np.random.default_rng(5), np.equal(factors, 1)
    signs = [simulated(rng, 20, factors).judged().rows.sign for _ in range(60)]
    assert np.mean([sign[unchanged].any() for sign in signs]) <= 0.07
    assert np.mean([sign[~unchanged].all() for sign in signs]) >= 0.7


@pytest.mark.parametrize(("mode", "pairs"), [("turns", 10), ("turns", 20), ("duet", 10)])
def test_the_change_said_to_be_detectable_is_mostly_found(mode, pairs):
    rng, found = np.random.default_rng(6), []
    for _ in range(60):
        first, second = (itself(mode).drawn(rng, pairs, shuffle_sides=True) for _ in range(2))
        rows = first.judged().rows
        slowed = second.slowed(
            [HASH_BLOCK], 1 + rows.detectable[HASH_BLOCK] / rows.base[HASH_BLOCK]
        )
        found.append(slowed.judged().verdict[HASH_BLOCK] == Verdict.SLOWER)
    assert 0.7 <= np.mean(found) < 1


def test_the_runs_asked_for_decide_the_total():
    rng, decided = np.random.default_rng(7), []
    for factor in (1, 1.025, 1.06) * 10:
        first = simulated(rng, 8, np.full(5, factor), whim=0.08).judged()
        more = int(more_runs(first.total, first.noise).item())
        again = simulated(rng, 8 + more, np.full(5, factor), whim=0.08).judged()
        decided.append((first.total.decided.item(), again.total.decided.item()))
    before, after = np.mean(decided, axis=0)
    assert before < 0.2
    assert after >= 0.8


def test_swapping_the_sides_mirrors_every_interval():
    pool = recorded("turns", "extra10")
    base, new = np.split(pool.costs.weights, 2, axis=1)
    ours, swapped = pool.judged(), Pool.of_counts(new, base, duet=False).judged()
    for one, other in ((ours.rows, swapped.rows), (ours.total, swapped.total)):
        assert one.low == pytest.approx(-other.high)
        assert one.detectable == pytest.approx(other.detectable)


def test_an_experiment_on_one_build_ends_only_once_a_small_change_is_ruled_out():
    *_, last = itself("duet").drawn(np.random.default_rng(8), 90, shuffle_sides=True).looks()
    assert last.noise.runs.base_count < 90
    assert last.rows.reach[HASH_BLOCK] < 0.03 * last.rows.base[HASH_BLOCK]


def test_alignment_alone_is_excused_only_while_the_total_stands_still():
    rng = np.random.default_rng(9)
    for factors, fails in (([1.14, 0.86, 1, 1, 1], False), ([1.14, 1, 1, 1, 1], True)):
        gate = Gate.of(simulated(rng, 30, factors, whim=0.002).judged(), 1)
        assert gate.slower == [0]
        assert gate.excusing([0]).fails == fails
        assert gate.excusing([1]).fails
