"""Verdicts on constructed runs, where the truth is known."""

import collections

import numpy as np
import pytest

from profviewer.diff.difference import Scope
from profviewer.diff.stats.verdicts import Verdict
from profviewer.diff.trees import TreePair
from profviewer.report.comparison import diff_report
from tests.diff.builds import STEADY, comparison, report, run, selfs, verdicts

BOTH_MOVED = {"step": "moved", "drag": "moved"}


def judged(base, new, **options):
    return verdicts(report(STEADY | base, STEADY | new, **options))


def test_an_inlined_frame_matches_its_out_of_line_twin():
    base, new = {"main;step": 40, "main;step;drag": 300}, {"main;step": 40, "main;step;~drag": 300}
    assert judged(base, new) == {}
    assert judged(base, new, fold_inlines=True) == BOTH_MOVED


@pytest.mark.parametrize("called", ["main;step;drag", "main;drag", "drag"])
def test_inlining_without_inline_information_is_a_move(called):
    """Stacks that are walked by frame pointers may lack the leaf's caller, or every caller."""
    base, new = {"main;step": 40, called: 300}, {"main;step": 330}
    assert judged(base, new) == judged(new, base) == BOTH_MOVED


def test_inlines_are_folded_if_only_one_side_has_debug_information():
    bare = run(STEADY | {"main;step": 340}, has_lines=False)
    found = report([bare] * 3, STEADY | {"main;step": 40, "main;step;~drag": 300})
    assert ("step", 340, 340) in selfs(found)
    assert "Only one side knows its inlines, so they are folded." in found["notes"]


def test_a_move_says_where_the_cost_went():
    found = report(STEADY | {"main;step": 40, "main;step;drag": 300}, STEADY | {"main;step": 340})
    assert {f["name"]: f["moved_with"] for f in found["functions"][:2]} == {
        "drag": "step",
        "step": "drag",
    }


def test_a_callee_of_the_inlined_function_keeps_its_own_verdict():
    base = {"main;step": 40, "main;step;drag": 300, "main;step;drag;root": 100}
    new = {"main;step": 340, "main;step;root": 400}
    assert judged(base, new) == BOTH_MOVED | {"root": "slower"}


def test_inlining_at_only_one_call_is_a_move():
    base = {"main;step": 40, "main;step;drag": 300, "main;other;drag": 200}
    assert judged(base, {"main;step": 340, "main;other;drag": 200}) == BOTH_MOVED


def test_inlining_does_not_hide_a_regression_of_the_host():
    found = judged({"main;step": 40, "main;step;drag": 300}, {"main;step": 700})
    assert found == {"step": "slower", "drag": "moved"}


def test_a_renamed_function_moved_but_a_removed_one_is_faster():
    assert judged({"main;old": 300}, {"main;new": 300}) == {"old": "moved", "new": "moved"}
    assert judged({"main;old": 300}, {}) == {"old": "faster"}
    assert judged({}, {"main;new": 300}) == {"new": "slower"}


def test_opposite_changes_of_two_inlinees_are_no_move():
    base, new = {"main;f;~a": 400, "main;f;~b": 100}, {"main;f;~a": 150, "main;f;~b": 350}
    assert judged(base, new) == {"a": "faster", "b": "slower"}


def test_nothing_moves_within_one_build():
    base, new = ([run(STEADY | {f"main;{name}": 300})] * 3 for name in ("old", "new"))
    assert verdicts(report(base, new)) == {"old": "faster", "new": "slower"}


def test_a_function_that_stood_still_is_not_slower_because_the_others_sped_up():
    assert (
        verdicts(report(STEADY | {"main;hot": 9000}, scaled(STEADY, 0.85) | {"main;hot": 9200}))
        == {}
    )


def test_cost_that_shifts_to_a_new_inlinee_moved():
    base, new = {"main;f;~a": 500}, {"main;f;~a": 150, "main;f;~b": 350}
    assert judged(base, new) == {"a": "moved", "b": "moved"}
    big = {"main;f": 5000}
    assert judged(base | big, new | big) == {"a": "moved", "b": "moved"}


def test_inlinees_keep_their_verdicts_when_the_host_changed():
    base, new = {"main;f;~a": 700, "main;f;~b": 100}, {"main;f;~a": 100, "main;f;~b": 300}
    assert judged(base, new) == {"a": "faster", "b": "slower"}


def test_opposite_changes_in_two_functions_are_no_move():
    base, new = {"main;a": 400, "main;b": 100}, {"main;a": 100, "main;b": 400}
    assert judged(base, new) == {"a": "faster", "b": "slower"}


def test_a_regression_spread_thinly_over_inlinees_is_still_told():
    base, new = ({f"main;f;~part{n}": each for n in range(150)} for each in (3, 5))
    found = report(STEADY | base, STEADY | new)
    assert any("f is slower with its inlined code counted (+300.0 ms)" in n for n in found["notes"])


def scaled(stacks, factor):
    return {stack: round(count * factor) for stack, count in stacks.items()}


def test_a_slower_machine_is_noise_unless_it_is_known_to_be_steady():
    found = report(STEADY, scaled(STEADY, 1.2))
    assert (verdicts(found), found["verdict"]) == ({}, "same")
    assert any("20% more time" in note for note in found["notes"])
    assert len(verdicts(report(STEADY, scaled(STEADY, 1.2), drift=0))) == len(STEADY)


def test_a_program_that_is_slower_all_over_is_not_explained_away():
    found = report(STEADY, scaled(STEADY, 1.35))
    assert (found["verdict"], list(verdicts(found).values())) == (
        "slower",
        ["slower"] * len(STEADY),
    )


@pytest.mark.parametrize("rest", [{"main;rest": 1000}, scaled(STEADY, 0.3)])
def test_a_dominant_function_is_not_explained_away(rest):
    found = report(rest | {"main;hot": 4500}, rest | {"main;hot": 5400})
    assert verdicts(found) == {"hot": "slower"}


def test_large_changes_do_not_make_a_small_program_look_noisy():
    base = {"a": 470, "b": 300, "c": 100, "d": 250, "e": 100}
    found = verdicts(report(base, base | {"a": 610, "b": 40, "c": 500}))
    assert found == {"a": "slower", "b": "faster", "c": "slower"}


def test_the_only_function_is_slower_once_past_the_drift():
    assert verdicts(report({"hot": 5000}, {"hot": 7000})) == {"hot": "slower"}


def test_one_run_a_side_says_what_is_unknown():
    notes = report([run(STEADY)], [run(STEADY)])["notes"]
    assert any("Run-to-run noise unknown" in note for note in notes)
    assert not any("unknown" in note for note in report(STEADY, STEADY)["notes"])


def test_an_empty_side_is_explained():
    found = report({"main;a": 300}, {"main;b": 300}, search="main,b")
    assert (found["base_total"], found["notes"]) == (0, ["The base side has no samples here."])
    assert report(STEADY, STEADY, search="nothing")["functions"] == []


def random_runs(rng, count):
    names = [f"f{n}" for n in range(6)]
    return [
        {
            ";".join(rng.choice(names, rng.integers(1, 5))): int(rng.integers(1, 90))
            for _ in range(25)
        }
        for _ in range(count)
    ]


@pytest.mark.parametrize("seed", range(6))
def test_figures_are_means_per_run_and_agree_with_their_verdicts(seed):
    rng = np.random.default_rng(seed)
    sides = random_runs(rng, 1 + seed % 3), random_runs(rng, 2)
    expected = collections.defaultdict(float)
    for label, side in zip(("base", "new"), sides, strict=True):
        for stack, count in (item for stacks in side for item in stacks.items()):
            expected[stack.split(";")[-1], f"{label}_self"] += count / len(side)
            for name in set(stack.split(";")):
                expected[name, f"{label}_total"] += count / len(side)
    rows = report(*([run(stacks) for stacks in side] for side in sides))["functions"]
    assert {
        (f["name"], key): f[key] for f in rows for name, key in expected if name == f["name"]
    } == pytest.approx(expected)
    for row in rows:
        assert row["delta"] == pytest.approx(row["new_self"] - row["base_self"])
        assert row["low"] <= row["delta"] <= row["high"]
        assert (row["low"] <= 0 <= row["high"]) == (row["verdict"] == "same")
    order = [(Verdict[row["verdict"].upper()], -abs(row["delta"])) for row in rows]
    assert order == sorted(order)


def test_swapping_equals_comparing_the_other_way():
    base, new = [run(STEADY | {"main;a": 100})] * 2, [run(STEADY | {"main;a": 400}, build="B")] * 3
    both = comparison(base, new)
    swapped = diff_report(both, both.difference(scope=Scope(swapped=True)))
    assert swapped == report(new, base)
    assert verdicts(swapped) == {"a": "faster"}


def test_transforms_and_search_act_on_both_sides():
    base, new = {"main;a;b": 5, "main;c": 1}, {"main;a;b.isra.0": 7, "main;c": 2}
    assert selfs(report(base, new, transforms=["merge-function:b"], search="main,a")) == [
        ("a", 5, 7),
        ("c", 1, 2),
    ]
    assert selfs(report(base, new, search="b")) == [("b", 5, 7)]


def test_trees_share_nodes_and_keep_what_vanished():
    both = comparison(STEADY | {"main;old;leaf": 200}, STEADY | {"main;steady0": 900})
    pair = TreePair(both.difference(), inverted=False)
    nodes = pair.both.children(pair.both.children().item())
    names = map(both.joined.profile.func_name, pair.both.nodes.func[nodes].tolist())
    columns = (pair.base.totals(nodes), pair.new.totals(nodes), pair.judge(nodes)[1])
    found = dict(zip(names, zip(*columns, strict=True), strict=True))
    assert found["old"] == pytest.approx((200, 0, Verdict.FASTER))
    assert found["steady0"] == pytest.approx((300, 900, Verdict.SLOWER))
    assert found["steady1"] == pytest.approx((350, 350, Verdict.SAME))


def test_a_host_whose_cost_moved_is_slower_if_what_it_calls_is():
    base = {"main;step": 40, "main;step;drag": 300, "main;step;log": 100}
    both = comparison(STEADY | base, STEADY | {"main;step": 340, "main;step;log": 2000})
    pair = TreePair(both.difference(), inverted=False)
    nodes = pair.both.children(pair.both.children().item())
    names = map(both.joined.profile.func_name, pair.both.nodes.func[nodes].tolist())
    assert dict(zip(names, pair.judge(nodes)[1], strict=True))["step"] == Verdict.SLOWER
    assert (
        verdicts(report(*[[run.profile for run in side] for side in both.sides]))["step"] == "moved"
    )


@pytest.mark.parametrize(
    "names",
    [
        ("sum (WASM:1)", "sum (WASM:0)", "odd (WASM:2)", "odd (WASM:1)"),
        ("julia_sum_41", "julia_sum_44", "julia_odd_39", "julia_odd_40"),
        ("sum|int.jl", "sum|array.jl", "odd|int.jl", "odd|array.jl"),
        ("ns::sum(int)", "ns::sum(long)", "odd<int>(int) const", "odd<long>(long)"),
    ],
)
def test_a_vanished_function_is_paired_by_its_base_name(names):
    old_sum, new_sum, old_odd, new_odd = (f"main;{name}" for name in names)
    found = judged({old_sum: 1400, old_odd: 100}, {new_sum: 1400, new_odd: 300})
    assert found == {names[3].partition("|")[0]: "slower"}


def test_a_rename_does_not_explain_away_another_function():
    found = judged({"main;a": 1400, "main;b": 100}, {"main;x": 1400, "main;y": 300})
    assert found == {"a": "moved", "x": "moved", "b": "faster", "y": "slower"}


@pytest.mark.parametrize("collisions", [400, 700])
def test_a_cheaper_hash_that_causes_collisions_did_not_move(collisions):
    base = {"main;intern;~hash": 400, "main;intern": 200, "main;intern;memcmp": 100}
    new = {"main;intern;~hash": 200, "main;intern": collisions, "main;intern;memcmp": 600}
    assert judged(base, new) == {"hash": "faster", "intern": "slower", "memcmp": "slower"}


def test_inlining_hides_no_regression_with_or_without_folding():
    base, new = {"main;step": 40, "main;step;drag": 300}, {"main;step": 40, "main;step;~drag": 450}
    assert judged(base, new) == {"drag": "slower"}
    assert judged(base, new, fold_inlines=True) == {"step": "slower", "drag": "moved"}


def test_a_mirror_image_under_another_caller_is_no_move():
    base = {"main;x;step": 40, "main;y;drag": 300, "main;y": 50}
    assert judged(base, {"main;x;step": 330, "main;y": 50}) == {"step": "slower", "drag": "faster"}


def edited_builds(seed):
    """Two builds in which some calls are inlined, renamed or changed in cost."""
    rng, sides = np.random.default_rng(seed), ({}, {})
    for n in range(14):
        host, cost = f"main;h{n % 5}", rng.integers(20, 400)
        for side, speed in zip(
            sides, (1, rng.choice([0.85, 1, 1.2], p=[0.1, 0.2, 0.7])), strict=True
        ):
            name = rng.choice([f"f{n}", f"~f{n}", f"g{n}"], p=[0.6, 0.3, 0.1])
            side[f"{host};{name}"] = cost * speed * rng.choice([1, 1.4, 3], p=[0.8, 0.1, 0.1])
            side[host], side[f"main;alone{n}"] = 60 * speed, cost * speed * rng.choice([1, 1, 2])
    return [
        [
            run({k: rng.poisson(v) for k, v in side.items()}, build=build)
            for _ in range(1 + seed % 3)
        ]
        for side, build in zip(sides, "AB", strict=True)
    ]


@pytest.mark.parametrize("seed", range(12))
def test_a_verdict_depends_on_neither_the_base_nor_folding(seed):
    base, new = edited_builds(seed)
    mirror, alone = {"slower": "faster", "faster": "slower", "moved": "moved"}, []
    for fold in (False, True):
        there = verdicts(report(base, new, fold_inlines=fold))
        back = verdicts(report(new, base, fold_inlines=fold))
        assert there == {name: mirror[verdict] for name, verdict in back.items()}
        alone.append({name: verdict for name, verdict in there.items() if "alone" in name})
    assert alone[0] == alone[1] != {}


def test_a_host_may_take_a_little_of_what_is_inlined_into_it():
    base, new = {"main;step;drag": 900}, {"main;step": 60, "main;step;~drag": 900}
    assert judged(base, new) == judged(new, base) == {"step": "moved"}
