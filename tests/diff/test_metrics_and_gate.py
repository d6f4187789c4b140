"""A comparison has one metric, knows its precision, and judges nothing in the dark."""

import numpy as np
import pytest

from profviewer.cli.main import main
from profviewer.errors import ProfileError
from profviewer.formats.write import write_profile
from profviewer.model.metric import Metric
from profviewer.model.tables import Samples
from tests.diff.builds import STEADY, report, run, selfs, verdicts

CLOCK = Metric("cpu-clock", "samples", 0.25, "ms")
FAULTS = Metric("page-faults", "samples", 10, "events")
BARE = Metric("samples", "samples", None, "")


def measured(stacks, *metrics, scale=1):
    """Every metric has the same rows."""
    profile = run(stacks)
    (thread,) = profile.threads
    weight = thread.samples.weights() * scale
    first, *others = (thread.samples.replace(metric=metric, weight=weight) for metric in metrics)
    return profile.replace(threads=(thread.replace(samples=first, other_metrics=tuple(others)),))


def summed(weights):
    profile = run(dict.fromkeys(weights, 1))
    (thread,) = profile.threads
    table = thread.samples.replace(weight=list(weights.values()), metric=BARE.replace(summed=True))
    return profile.replace(threads=(thread.replace(samples=table),))


def test_counts_become_what_they_stand_for_and_never_time():
    slow_rate = measured({"a": 4}, FAULTS.replace(period=25))
    found = report([measured({"a": 10}, FAULTS)], [slow_rate])
    assert (found["metric"], found["unit"], selfs(found)) == (
        "page-faults",
        "events",
        [("a", 100, 100)],
    )
    assert report([measured({"a": 3}, BARE)], [measured({"a": 3}, BARE)])["unit"] == "samples"
    assert selfs(report([measured({"a": 8}, CLOCK)], [run({"a": 2})])) == [("a", 2, 2)]


@pytest.mark.parametrize(
    ("other", "named"),
    [(FAULTS, "page-faults"), (BARE, "no sampling interval"), (Metric("delay", "ms"), "delay")],
)
def test_two_metrics_are_refused_by_name(other, named):
    sides = [measured({"a": 9}, CLOCK)], [measured({"a": 9}, other)]
    for base, new in (sides, sides[::-1]):
        with pytest.raises(ProfileError, match=named) as refusal:
            report(base, new)
        assert "cpu-clock" in str(refusal.value)


def test_shares_need_no_interval():
    found = report(
        [measured({"a": 30, "b": 10}, BARE)], [measured({"a": 6, "b": 2}, CLOCK)], share=True
    )
    assert selfs(found) == [("a", 75, 75), ("b", 25, 25)]


def test_a_metric_that_both_sides_have_is_compared():
    sides = [measured({"a": 4}, CLOCK, FAULTS)], [measured({"a": 4}, FAULTS)]
    for base, new in (sides, sides[::-1]):
        assert report(base, new)["metric"] == "page-faults"
        assert selfs(report(base, new, metric="page-faults")) == [("a", 40, 40)]
        with pytest.raises(ProfileError, match="no metric 'cpu-clock', only: page-faults"):
            report(base, new, metric="cpu-clock")


def test_uneven_samples_compare_by_their_times():
    def timed(count):
        profile = measured({"a": count}, BARE)
        (thread,) = profile.threads
        times = thread.samples.replace(
            weight=np.full(count, 600 / count), metric=Metric("wall-time", "ms")
        )
        return profile.replace(threads=(thread.replace(other_metrics=(times,)),))

    assert selfs(report([timed(200)], [timed(600)])) == [("a", 600, 600)]


def test_noise_follows_the_samples_behind_a_weight():
    few, many = ({"a": a * k, "b": 9 * k, "c": 7 * k} for a, k in ((5, 1), (5, 1000)))
    for base, expected in ((few, {}), (many, {"a": "slower"})):
        sides = base, base | {"a": 2 * base["a"]}
        events = Metric("cycles", "events")
        assert verdicts(report(*([measured(s, events, scale=1e6)] * 3 for s in sides))) == expected


def test_sums_of_periods_have_the_precision_of_their_samples_or_none():
    counts, period = {"a": 501, "b": 902, "c": 700}, 10_101_010
    sides = counts, counts | {"a": 1003}
    exact = report(*([summed({k: n * period for k, n in side.items()})] for side in sides))
    assert verdicts(exact) == {"a": "slower"}
    uneven = report(*([summed({k: n * period + n % 7 for k, n in side.items()})] for side in sides))
    assert verdicts(uneven) == {}
    assert any("number of samples behind them is unknown" in note for note in uneven["notes"])


def gate(tmp_path, capsys, base, new, *options):
    paths = [tmp_path / "base.json", tmp_path / "new.json"]
    for profile, path in zip((base, new), paths, strict=True):
        write_profile(profile, path)
    status = main(["diff", *map(str, paths), "--no-symbolicate", "--fail-over", "2", *options])
    return status, capsys.readouterr().err


def emptied(profile):
    return profile.replace(threads=tuple(t.replace(samples=Samples()) for t in profile.threads))


def test_the_gate_refuses_a_side_without_samples(tmp_path, capsys):
    full, empty = run(STEADY), emptied(run(STEADY))
    for base, new, name in ((full, empty, "new"), (empty, full, "base"), (empty, empty, "new")):
        status, message = gate(tmp_path, capsys, base, new)
        assert (status, f"{name}.json has no samples" in message) == (2, True)
        assert verdicts(report([base], [new])) == {}
    assert gate(tmp_path, capsys, full, full, "--search", "nothing")[0] == 2
    assert gate(tmp_path, capsys, full, full)[0] == 0


@pytest.mark.parametrize("build", ["A", "B"])
@pytest.mark.parametrize(
    ("bare", "named"), [("@lib", "@lib"), ("@jit", "@app.js"), ("@old", "@new")]
)
def test_the_gate_refuses_symbols_on_one_side(tmp_path, capsys, build, bare, named):
    blind = run(STEADY | {f"main;0x10{bare}": 400, f"main;0x24{bare}": 500}, build=build)
    seeing = run(STEADY | {f"main;work{named}": 900})
    for base, new in ((blind, seeing), (seeing, blind)):
        status, message = gate(tmp_path, capsys, base, new)
        assert (status, "has no symbols for 31% of its weight" in message) == (2, True)
        assert verdicts(report([base], [new])) == {}


def test_new_work_in_a_stripped_library_is_judged(tmp_path, capsys):
    base = run(STEADY | {"main;crc": 200})
    assert gate(tmp_path, capsys, base, run(STEADY | {"main;0x10@libz": 900}, build="B"))[0] == 1


def test_the_header_never_contradicts_the_total():
    light = {f"main;f{n}": 400 for n in range(8)}
    found = report(light | {"main;hot": 9000}, dict.fromkeys(light, 450) | {"main;hot": 8550})
    assert found["new_total"] < found["base_total"]
    assert not any("more time" in note for note in found["notes"])


def test_the_gate_does_not_pass_a_growth_of_unknown_precision(tmp_path, capsys):
    base = {"a": 501_000_001, "b": 902_000_003, "c": 700_000_000}
    assert gate(tmp_path, capsys, summed(base), summed(base))[0] == 0
    status, message = gate(tmp_path, capsys, summed(base), summed(base | {"a": 1_500_000_001}))
    assert (status, "number of samples" in message) == (2, True)


def test_counts_of_an_event_without_its_period_are_not_judged(tmp_path, capsys):
    for name, status in (("page-faults", 2), ("syscalls:sys_enter_read", 1)):
        base, new = (measured(STEADY | {"a": n}, BARE.replace(name=name)) for n in (300, 1500))
        assert gate(tmp_path, capsys, base, new)[0] == status


@pytest.mark.parametrize("bare", ["[unknown]", "[app]", "app`0x1234", "app+0x1234"])
def test_the_gate_refuses_folded_stacks_without_symbols(tmp_path, capsys, bare):
    (tmp_path / "a.folded").write_text("main;work 900\nmain;wait 500\n")
    (tmp_path / "b.folded").write_text(f"main;{bare} 900\nmain;wait 500\n")
    paths = [str(tmp_path / name) for name in ("a.folded", "b.folded")]
    assert main(["diff", *paths, "--no-symbolicate", "--fail-over", "2"]) == 2
    assert "b.folded has no symbols for 64%" in capsys.readouterr().err


def test_wall_time_is_not_compared_with_cpu_time():
    with pytest.raises(ProfileError, match="wall-time in ms"):
        report([measured({"a": 9}, Metric("wall-time", "ms"))], [measured({"a": 9}, CLOCK)])
