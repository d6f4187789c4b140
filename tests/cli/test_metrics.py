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
