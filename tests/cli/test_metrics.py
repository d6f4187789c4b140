"""A profile with several metrics: choosing one, naming it, and keeping them all."""

import json

import pytest

import profviewer
from profviewer.cli.main import main
from tests.formats.importers import specimens

METRICS = [
    {"name": "cpu", "unit": "ms", "total": 40},
    {"name": "samples", "unit": "samples", "total": 4},
]


@pytest.fixture
def two_metrics(tmp_path):
    (tmp_path / "cpu.pb").write_bytes(specimens.pprof())
    return tmp_path / "cpu.pb"


def selfs(report):
    return {row["name"]: row["self"] for row in report["functions"] if row["self"]}


@pytest.mark.parametrize("saved_as", [None, "out.json", "out.jslb.gz"])
def test_each_metric_is_listed_chosen_and_saved(two_metrics, saved_as):
    path = two_metrics.with_name(saved_as) if saved_as else two_metrics
    if saved_as:
        assert main(["convert", str(two_metrics), "-o", str(path)]) == 0
    with profviewer.load(path) as profile:
        assert profile.info()["metrics"] == METRICS
        for metric, each in ((None, 10), ("cpu", 10), ("samples", 1)):
            top = profile.top(metric=metric)
            assert top["metric"] == (metric or "cpu")
            assert selfs(top) == {"inlined": 3 * each, "main": each}
        assert profile.tree(metric="samples")["metric"] == "samples"
        assert profile.source("main", metric="samples")["lines"][0]["total"] == 4


def test_an_unknown_metric_lists_the_others(two_metrics):
    with pytest.raises(profviewer.ProfileError, match=r"no metric 'faults'.*cpu, samples"):
        profviewer.load(two_metrics).top(metric="faults")


def test_metrics_are_dropped_once_another_viewer_has_renumbered_the_stacks(two_metrics):
    path = two_metrics.with_name("out.json")
    assert main(["convert", str(two_metrics), "-o", str(path)]) == 0
    document = json.loads(path.read_text())
    table = document["shared"]["stackTable"]
    table["length"] += 1
    for column in ("frame", "prefixOffset"):
        table[column].append(0)
    path.write_text(json.dumps(document))
    with profviewer.load(path) as profile:
        assert profile.info()["metrics"] == METRICS[:1]
        assert "only its default metric" in profile.warnings[0]


def perf_text(path, *samples):
    """Each sample is (period, event, function)."""
    lines = (
        f"app 7 1.{at:06}: {period} {event}:\n\t1000 {name} (/bin/app)\n\n"
        for at, (period, event, name) in enumerate(samples)
    )
    path.write_text("".join(lines))
    return str(path)


def test_an_event_recorded_twice_is_not_added_up(tmp_path):
    both = [(1000, event, "a") for event in ("cpu-clock:u", "cpu-clock")] * 3
    assert profviewer.load(perf_text(tmp_path / "p.txt", *both)).top()["total"] == 3
    halves = [(1000, event, "a") for event in ("cycles:u", "cycles:k")] * 3
    assert profviewer.load(perf_text(tmp_path / "q.txt", *halves)).top()["total"] == 6


def test_combined_recordings_add_up_by_period_or_not_at_all(tmp_path):
    fine = perf_text(tmp_path / "a.txt", *[(1_000_000, "cpu-clock", "a")] * 4)
    coarse = perf_text(tmp_path / "b.txt", *[(4_000_000, "cpu-clock", "b")] * 2)
    faults = perf_text(tmp_path / "c.txt", *[(10, "page-faults", "c")] * 2)
    out = str(tmp_path / "out.json")
    assert main(["convert", fine, coarse, "-o", out]) == 0
    assert selfs(profviewer.load(out).top(thread="all")) == {"a": 4, "b": 8}
    assert main(["convert", fine, faults, "-o", out]) == 0
    assert profviewer.load(out).info()["metrics"][0]["total"] == 4
    with pytest.raises(profviewer.ProfileError, match="page-faults, which cannot be added"):
        profviewer.load(out).top(thread="all")
