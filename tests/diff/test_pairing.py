"""Which runs count as pairs, and what the answer then says."""

import dataclasses

import numpy as np
import pytest

from profviewer.cli.main import main
from profviewer.diff.comparison import Comparison
from profviewer.diff.experiment import Experiment, RunFacts
from profviewer.formats.write import write_profile
from profviewer.report.comparison import diff_report
from profviewer.report.comparison_pages import write_difference
from profviewer.report.page import MarkdownPage, TextPage
from tests.diff.builds import comparison, report, run, verdicts
from tests.diff.calibration.simulation import Scenario, detections

COUNTS = {f"main;f{n}": 1000 for n in range(5)}
NOON = 1.8e12


def runs(order, *, extra=1.0, overall=1.0, noise=0.004, **meta):
    """A run for each letter, ten seconds apart. `b` is the base, and `n` the new build."""
    rng, sides = np.random.default_rng(1), {"b": [], "n": []}
    for at, side in enumerate(order):
        factors = np.array([extra, 1, 1, 1, 1]) * overall if side == "n" else 1
        counts = np.round(1000 * factors * rng.normal(1, noise, 5)).astype(int)
        profile = run(dict(zip(COUNTS, counts.tolist(), strict=True)), build=side)
        changes = {"start_time": NOON + 1e4 * at} | {k: v(at, side) for k, v in meta.items()}
        sides[side].append(profile.replace(meta=profile.meta.replace(**changes)))
    return sides["b"], sides["n"]


@pytest.mark.parametrize(
    ("order", "paired"),
    [
        ("bnbnbn", True),
        ("bnnbnb", True),
        ("bbbnnn", False),
        ("bbnnbn", False),
        ("bnbn", False),
        ("bnbnbnb", False),
    ],
)
def test_runs_are_paired_when_their_clocks_alternate(order, paired):
    assert report(*runs(order))["paired"] is paired


def test_clocks_that_prove_nothing_pair_nothing():
    own_zero = runs("bn" * 5, start_time=lambda at, _: 0.1 * at)
    assert not report(*own_zero)["paired"]
    base, new = runs("bn" * 5)
    elsewhere = [r.replace(meta=r.meta.replace(extra={"CPUName": "another"})) for r in new]
    assert not report(base, elsewhere)["paired"]


def test_the_order_of_the_arguments_does_not_matter():
    base, new = runs("bn" * 8, extra=1.05, noise=0.01)
    assert report(base[::-1], new)["overall"] == report(base, new)["overall"]


def test_pairs_have_no_floor_and_other_runs_keep_it():
    assert verdicts(report(*runs("bn" * 10, extra=1.04))) == {"f0": "slower"}
    in_a_row = report(*runs("b" * 10 + "n" * 10, extra=1.04))
    assert (verdicts(in_a_row), in_a_row["overall"]["decided"]) == ({}, False)
    assert "not interleaved" in " ".join(in_a_row["notes"])
    row = next(row for row in in_a_row["functions"] if row["name"] == "f0")
    assert (row["decided"], row["more_runs"]) == (False, None)
    assert row["detectable"] > 0.09 * row["base_self"]


def test_more_unpaired_runs_find_no_less():
    few, many = (
        detections(Scenario(drift=0.1, share=0.2, runs=count), 100, slowdown=1.1)
        for count in (5, 20)
    )
    assert 0 < few <= many


@pytest.mark.parametrize(
    ("sides", "options", "status", "words"),
    [
        (runs("bn" * 8, overall=1.1), ["--fail-over", 5], 1, "slower overall"),
        (runs("bn" * 8), ["--fail-over", 5, "--fail-undecided"], 0, "unchanged within ±"),
        (runs("bbbnnn", overall=1.1), ["--fail-over", 5], 0, "too little data"),
        (runs("bbbnnn", overall=1.1), ["--fail-over", 5, "--fail-undecided"], 3, "profviewer ab"),
        (runs("bn" * 3, noise=0.1), ["--fail-over", 5, "--fail-undecided"], 3, "more runs a side"),
        (runs("bn"), ["--fail-undecided"], 2, ""),
    ],
)
def test_the_gate_reads_the_total(tmp_path, capsys, sides, options, status, words):
    arguments = ["diff", "--no-symbolicate", *map(str, options)]
    for name, side in zip(("base", "new"), sides, strict=True):
        arguments.append(f"--{name}")
        for at, profile in enumerate(side):
            write_profile(profile, path := tmp_path / f"{name}{at}.json")
            arguments.append(str(path))
    assert main(arguments) == status
    assert words in capsys.readouterr().out


def test_wall_time_and_peak_memory_stand_beside_the_total():
    def facts(wall, peak):
        return tuple(RunFacts(0, wall + at % 3, None, peak + 4096 * (at % 2)) for at in range(8))

    made = Experiment("turns", facts(1000, 1 << 24), facts(1500, 1 << 25), sequential=True)
    both = Comparison(*comparison(*runs("bn" * 8)).sides, made)
    found = diff_report(both, both.difference())
    assert (found["wall_time"]["delta"], found["peak_memory"]["delta"]) == (500, 1 << 24)
    said = [found[key]["verdict"] for key in ("overall", "wall_time", "peak_memory")]
    assert said == ["same", "slower", "slower"]
    assert "may wait longer" in " ".join(found["notes"])
    duet = Comparison(*both.sides, dataclasses.replace(made, mode="duet"))
    said = " ".join(diff_report(duet, duet.difference())["notes"])
    assert "may wait longer" in said and "In a duet" in said
    for page in (TextPage(), MarkdownPage()):
        write_difference(page, both, both.difference())
        assert all(words in page.text() for words in ("wall time slower", "1.5 s", "▲ larger"))
