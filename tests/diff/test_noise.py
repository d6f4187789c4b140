"""The noise model is calibrated. `python -m tests.diff.calibration` runs many more trials."""

import numpy as np
import pytest
from scipy import stats

from profviewer.diff.stats.distributions import normal_bound, student_bound
from profviewer.diff.stats.drift import estimate_drift
from profviewer.diff.stats.noise import FALSE_ALARMS, share_out
from profviewer.diff.stats.unpaired import UnpairedNoise
from tests.diff.calibration.simulation import Scenario, detections, false_alarms

TRIALS = 300


def test_quantiles_agree_with_scipy():
    tails = np.logspace(-20, np.log10(0.5), 50)
    assert normal_bound(tails) == pytest.approx(stats.norm.isf(tails), abs=2e-3)
    for freedom in (1, 2, 4, 10, 100, 1000):
        assert student_bound(0.01, freedom) == pytest.approx(stats.t.isf(0.01, freedom), rel=5e-3)


@pytest.mark.parametrize(
    "scenario",
    [
        Scenario(drift=0.25, memory=0.5, spread=0.02),
        Scenario(side_drift=0.25, memory=0.5, inlinees=2),
        Scenario(drift=0.25, spread=0.02, runs=1),
    ],
)
def test_a_build_against_itself_rarely_raises_an_alarm(scenario):
    assert false_alarms(scenario, TRIALS) <= 0.05


@pytest.mark.parametrize("scenario", [Scenario(), Scenario(drift=0.25)])
def test_a_fifth_more_in_a_tenth_of_the_samples_is_found(scenario):
    assert detections(scenario, TRIALS) >= 0.8


def test_the_change_said_to_be_detectable_is_found_four_times_in_five():
    weights = np.outer([500, 1000, 500, 500, 1500, 1000], np.ones(6))
    noise = UnpairedNoise(estimate_drift(weights, 3, np.ones(6), 0.25))
    least = noise.intervals(weights, share_out(weights, FALSE_ALARMS)).detectable[0] / 500
    assert 0.7 <= detections(Scenario(), TRIALS, slowdown=1 + least) <= 0.92
