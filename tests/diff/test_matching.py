"""Which functions, resources, threads and units of two builds are taken to be the same."""

import pytest

from profviewer.diff.match.functions import pair_places
from profviewer.diff.match.threads import pair_threads
from profviewer.errors import ProfileError
from tests.diff.builds import STEADY, report, run, selfs, verdicts


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("app::parse::h0123456789abcdef", "app::parse::hfedcba9876543210"),
        ("app[1a2b3c4d5e6f7a8b]::parse", "app[ffeeddccbbaa9988]::parse"),
        ("parse.llvm.1234567890", "parse.llvm.99887766"),
        ("parse(int) (.llvm.123)", "parse(int)"),
        ("parse.constprop.0", "parse.isra.3"),
        ("parse.constprop.0.isra.0.cold", "parse"),
        ("parse(char*) [clone .isra.0] [clone .cold]", "parse(char*) [clone .part.2]"),
        ("f()::{lambda(int)#1}::operator()(int)", "f()::{lambda(int)#2}::operator()(int)"),
        ("f()::$_3::operator()()", "f()::$_7::operator()()"),
        ("f()::'lambda'()::operator()()", "f()::'lambda0'()::operator()()"),
        ("f::<lambda_9fa2c1>::operator()", "f::<lambda_77be01>::operator()"),
        ("app::main::{closure#0}", "app::main::{closure#2}"),
        ("App.lambda$main$0", "App.lambda$main$1"),
        ("work (/ci/job1/app.py:12)", "work (/ci/job2/app.py:15)"),
        ("parse|/ci/job1/src/a.c", "parse|/home/me/src/a.c"),
        ("parse|/ci/job1/src/a.c", "parse"),
        ("draw@/old/ui.js|/old/ui.js:10", "draw@/new/ui.js|/new/ui.js:42"),
        ("parse@libwork-0123456789abcdef.so", "parse@libwork-fedcba9876543210.so"),
        ("parse@libwork.so.1.2", "parse@libwork.so.1.3"),
        ("parse@app-old", "parse@app-new"),
        ("app::step|a.rs", "main;~step|a.rs"),
        ("(anonymous namespace)::step(float)|a.cpp", "main;~step|a.cpp"),
    ],
)
def test_names_that_differ_for_no_reason_match(old, new):
    assert [row[1:] for row in selfs(report({old: 7}, {new: 9}))] == [(7, 9)]


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("helper|src/a.c", "helper|src/b.c"),
        ("helper|net/util.c", "helper|disk/util.c"),
        ("helper@liba.so", "helper@libb.so"),
        ("f()::{lambda()#1}::operator()()", "f()::{lambda()#2}::operator()()"),
        ("(anonymous)|ui.js:10", "(anonymous)|ui.js:20"),
        ("sum<int>(int)", "sum<long>(long)"),
        ("step1", "step2"),
    ],
)
def test_different_functions_stay_apart(one, other):
    found = selfs(report({one: 1, other: 2}, {other: 20, one: 10}))
    assert sorted(row[1:] for row in found) == [(1, 10), (2, 20)]


def test_statics_stay_apart_when_the_build_folder_changes_too():
    base = {"helper|/one/net/util.c": 1, "helper|/one/disk/util.c": 2}
    new = {"helper|/two/disk/util.c": 20, "helper|/two/net/util.c": 10}
    assert selfs(report(base, new)) == [("helper", 1, 10), ("helper", 2, 20)]


def test_clones_of_one_function_add_up_and_count_once_in_its_total():
    found = report({"f.isra.0;f.cold": 3, "f.constprop.1": 4}, {"f": 7})["functions"]
    assert [(f["name"], f["base_self"], f["base_total"]) for f in found] == [("f", 7, 7)]


def test_anonymous_functions_follow_an_edit_above_them():
    base = [(line, 4) for line in (10, 20, 30, 40, 50)]
    # Five lines were added after the second; the fourth was not sampled again.
    new = [(line, 4) for line in (10, 20, 35, 55)]
    assert pair_places(base, new) == dict(zip(new, [*base[:3], base[4]], strict=True))


def test_addresses_match_only_within_one_build():
    same = report([run({"0x10": 5, "0x20": 1})], [run({"0x10": 6, "0x20": 2})])
    assert selfs(same) == [("0x10", 5, 6), ("0x20", 1, 2)]
    rebuilt = report({"0x10": 500, "0x20": 100}, {"0x10": 100, "0x90": 500})
    assert selfs(rebuilt) == [("(unnamed code in app)", 600, 600)]
    assert any("compared as a whole" in note for note in rebuilt["notes"])


def test_threads_pair_by_name_and_pools_as_a_group():
    base = run(threads=[("app", {"a": 9}), ("worker-1", {"w": 1}), ("worker-2", {"w": 2})])
    new = run(
        threads=[("worker-7", {"w": 4}), ("gc", {"g": 1}), ("app2x", {"a": 8})], process="app2x"
    )
    pairs = [
        (p.base and p.base.thread, p.new and p.new.thread) for p in pair_threads([base], [new])
    ]
    assert pairs == [("app", "app2x"), ("worker", "worker"), (None, "gc")]
    assert selfs(report([base], [new])) == [("a", 9, 8), ("g", 0, 1), ("w", 3, 4)]
    for wanted in ("worker", "worker-2", 1):
        assert selfs(report([base], [new], thread=wanted)) == [("w", 3, 4)]
    assert selfs(report([base], [new], thread=0)) == [("a", 9, 8)]
    with pytest.raises(ProfileError, match="neither side has a thread 'io'"):
        report([base], [new], thread="io")


def test_ranges_count_from_each_runs_own_start():
    base, new = run({"early": 10, "late": 10}), run({"early": 5, "late": 30}, build="B")
    assert selfs(report([base, base], [new], range=(0.005, 0.012))) == [
        ("early", 5, 0),
        ("late", 2, 7),
    ]
    assert selfs(report([base], [new], base_range=(0.01, None))) == [
        ("early", 0, 5),
        ("late", 10, 30),
    ]


def test_another_sampling_interval_is_not_a_regression():
    fine = run({stack: 4 * count for stack, count in STEADY.items()}, interval=0.25)
    found = report([run(STEADY)] * 3, [fine] * 3)
    assert (found["unit"], found["base_total"], found["new_total"]) == ("ms", 2000, 2000)
    assert verdicts(found) == {}


def test_shares_on_request():
    found = report({"a": 500, "b": 500}, {"a": 1500, "b": 500}, share=True)
    assert (found["unit"], selfs(found)) == ("%", [("a", 50, 75), ("b", 50, 25)])


def test_bytes_and_samples_cannot_be_compared():
    with pytest.raises(
        ProfileError, match=r"measures time in ms and .* measures bytes.*cannot be compared"
    ):
        report([run({"a": 1})], [run({"a": 1}, unit="bytes")])


def test_rust_instances_are_one_function_if_only_one_side_tells_them_apart():
    apart = {"main;sort<u64>|a.rs": 300, "main;sort<&str>|a.rs": 200}
    assert selfs(report(apart, {"main;sort|a.rs": 500})) == [("sort", 500, 500)]
    assert selfs(report(apart, apart)) == [("sort<&str>", 200, 200), ("sort<u64>", 300, 300)]


def test_a_function_matches_itself_once_the_linker_has_folded_it():
    folded = "b(long) [folded with a(long)]"
    assert selfs(report({"main;b(long)": 300}, {f"main;{folded}": 300})) == [(folded, 300, 300)]
