"""Simulated runs of a program whose functions follow Zipf's law, judged as real ones are."""

from dataclasses import dataclass

import numpy as np

from profviewer.diff.stats.costs import Costs
from profviewer.diff.stats.drift import DRIFT, estimate_drift
from profviewer.diff.stats.regions import Inlining
from profviewer.diff.stats.unpaired import UnpairedNoise
from profviewer.diff.stats.verdicts import Verdict, judge

SAMPLES = 5000


@dataclass(frozen=True)
class Scenario:
    runs: int = 3
    functions: int = 40
    share: float = 0.1  # of function 0, the one that may slow down
    drift: float = 0.0  # each run's speed is off by up to this much, either way
    side_drift: float = 0.0  # one side's runs are all slower by up to this much
    memory: float = 0.0  # how much more a fifth of the functions feel both
    spread: float = 0.0  # each function's own, from run to run
    inlinees: int = 0  # in each function but the first


SCENARIOS = {
    "Sampling error alone": Scenario(),
    "Runs drift by ±25%": Scenario(drift=0.25),
    "The same, 8 functions": Scenario(drift=0.25, functions=8),
    "The same, 500 functions": Scenario(drift=0.25, functions=500),
    "The same, 3 inlinees in each function": Scenario(drift=0.25, inlinees=3),
    "The same, a fifth of the functions drift 1.5 times as much": Scenario(drift=0.25, memory=0.5),
    "The same, twice as much": Scenario(drift=0.25, memory=1),
    "The same, each function also varies by 2%": Scenario(drift=0.25, spread=0.02),
    "The same, by 8%": Scenario(drift=0.25, spread=0.08),
    "Runs agree, one side is up to 25% slower, a fifth 1.5 times as much": Scenario(
        side_drift=0.25, memory=0.5
    ),
    "Runs drift by ±25%, 2 runs a side": Scenario(drift=0.25, spread=0.02, runs=2),
    "Runs drift by ±25%, 1 run a side": Scenario(drift=0.25, spread=0.02, runs=1),
    "Runs drift by ±25%, 5 runs a side": Scenario(drift=0.25, spread=0.02, runs=5),
}


def verdicts(rng, scenario, slowdown=1.0, overall=1.0, allowed=DRIFT):
    """Return each function's verdict. Function 0 takes `slowdown` times as long in the new runs."""
    runs, count = scenario.runs, scenario.functions
    others = 1 / np.arange(1, count)
    share = np.append(scenario.share, (1 - scenario.share) * others / others.sum())
    speed = rng.uniform(1 - scenario.drift, 1 + scenario.drift, 2 * runs)
    speed[runs:] *= (1 + scenario.side_drift * rng.random()) ** rng.choice([-1, 1])
    sensitivity = 1 + scenario.memory * np.append(False, rng.random(count - 1) < 0.2)
    mean = SAMPLES * share[:, None] * speed ** sensitivity[:, None]
    mean *= np.exp(rng.normal(0, scenario.spread, mean.shape))
    mean[0, runs:] *= slowdown
    mean[:, runs:] *= overall
    host = np.append(np.arange(count), np.tile(np.arange(1, count), scenario.inlinees))
    mean = mean[host] / np.bincount(host)[host, None]
    nobody, no_pairs = np.full(len(host), -1), np.zeros((0, 2), int)
    costs = Costs(np.arange(len(host)), host, nobody, nobody, rng.poisson(mean).astype(float))
    inlining = Inlining((no_pairs, no_pairs), np.zeros(len(host), int), np.ones(len(host), bool))

    def noise(weights):
        return UnpairedNoise(estimate_drift(weights, runs, np.ones(2 * runs), allowed))

    return judge(costs, inlining, noise).verdict


def false_alarms(scenario, trials, seed=1):
    """The share of comparisons of a build with itself in which any function has a verdict."""
    rng = np.random.default_rng(seed)
    return np.mean([(verdicts(rng, scenario) != Verdict.SAME).any() for _ in range(trials)])


def detections(scenario, trials, seed=2, slowdown=1.2):
    rng = np.random.default_rng(seed)
    return np.mean([verdicts(rng, scenario, slowdown)[0] == Verdict.SLOWER for _ in range(trials)])
