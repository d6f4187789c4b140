"""`profviewer diff` on real recordings: the bundled two builds, and the reference ones."""

import contextlib
import itertools
import json
import shutil

import pytest

from profviewer.cli.main import main
from profviewer.diff import opening
from profviewer.diff.comparison import Comparison
from profviewer.errors import ProfileError
from profviewer.formats.write import write_profile
from profviewer.system.paths import cache_dir
from profviewer.workspace import loading
from profviewer.workspace.opening import open_session
from tests.diff.builds import BUILD_A, BUILD_B, STEADY, run, verdicts
from tests.support import DEMOS, expected, recording

NEIGHBOURS = "geom::Grid::neighbours(float) const"
THREE_RUNS = ["--base", *BUILD_A, "--new", *BUILD_B]
ONE_RUN = [BUILD_A[0], BUILD_B[0]]


@pytest.fixture
def diff(capsys):
    def diff(*words, status=0):
        assert main(["diff", *map(str, words)]) == status
        printed = capsys.readouterr()
        return json.loads(printed.out) if "--json" in words else printed

    return diff


def texts(aligned, side, *edits):
    return [r[side]["text"].strip() for r in aligned["rows"] if r[side] and r["code"] in edits]


@pytest.mark.parametrize("runs", [THREE_RUNS, ONE_RUN])
def test_the_planted_changes_are_found(diff, runs):
    found = diff(*runs, "--json")
    assert (found["functions"][0]["name"], found["functions"][0]["verdict"]) == (
        NEIGHBOURS,
        "slower",
    )
    assert verdicts(found)["checksum"] == "faster"
    hosts = {f["inlined_in"] or f["name"] for f in found["functions"] if f["verdict"] != "same"}
    assert hosts == {NEIGHBOURS, "checksum"}
    assert verdicts(diff(*runs, "--json", "--fold-inlines")) == {
        NEIGHBOURS: "slower",
        "checksum": "faster",
        "apply_drag": "moved",
        "integrate": "moved",
    }


def test_machine_functions_have_the_reference_counts(diff):
    symbols = expected("native-two-builds")["comparison"]
    rows = diff(*THREE_RUNS, "--json", "--fold-inlines")["functions"]
    for symbol in symbols:
        (row,) = (f for f in rows if f" {symbol['symbol']}".endswith(f" {f['name']}"))
        means = [sum(symbol["self"][build]) / 3 for build in "ab"]
        assert [row["base_self"], row["new_self"]] == pytest.approx(means)


@pytest.mark.parametrize("build", [BUILD_A, BUILD_B])
def test_runs_of_one_build_show_nothing(build):
    runs = [open_session(path) for path in build]
    for first, second, third in itertools.permutations(runs):
        for base, new in (([first], [second]), ([first, second], [third])):
            both = Comparison(base, new)
            for folded in (False, True):
                difference = both.difference(both.default_query().replace(fold_inlines=folded))
                assert not len(difference.changed())


def test_the_aligned_code_shows_the_changed_loop(diff):
    found = diff(*THREE_RUNS, "--json", "--function", "::neighbours")
    source, (assembly,) = found["code"]["source"], found["code"]["symbols"]
    assert texts(source, "new", "added") == ["if (j == i)", "continue;"]
    assert texts(source, "base", "changed")[0] == "for (size_t j = i + 1; j < count_; j++) {"
    assert "sqrtss xmm1, xmm1" in texts(assembly, "new", "added")
    # The reference counts of the three runs: 101, 90, 95 against 230, 245, 225.
    totals = pytest.approx([286 / 3, 700 / 3])
    (block,) = source["blocks"]
    assert [block["base_total"], block["new_total"]] == totals
    assert block["cost_changed"]
    sums = [sum(r[side]["self"] for r in assembly["rows"] if r[side]) for side in ("base", "new")]
    assert sums == totals
    shifted = next(r for r in source["rows"] if r["base"] and "return found" in r["base"]["text"])
    assert (shifted["base"]["line"], shifted["new"]["line"], shifted["code"]) == (49, 51, "same")


def test_code_that_only_moved_is_unchanged(diff):
    (assembly,) = diff(*ONE_RUN, "--json", "--function", "simulate_step")["code"]["symbols"]
    assert assembly["base"]["address"] != assembly["new"]["address"]
    assert ({row["code"] for row in assembly["rows"]}, assembly["blocks"]) == ({"same"}, [])


def test_an_inlined_copy_is_set_against_its_out_of_line_twin(diff):
    assembly = diff(*ONE_RUN, "--json", "--function", "apply_drag")["code"]["symbols"][0]
    assert (assembly["base"]["name"], assembly["new"]["name"]) == ("apply_drag", "integrate")


def test_the_base_keeps_its_own_code_after_a_rebuild(diff, tmp_path, capsys):
    expected_code = diff(*ONE_RUN, "--json", "--no-cache", "--function", "::neighbours")["code"]
    folder = tmp_path / "build"
    shutil.copytree(DEMOS / "native/a", folder)
    (folder / "run1.json.gz").rename(folder / "before.json.gz")
    assert main(["top", str(folder / "before.json.gz")]) == 0
    capsys.readouterr()
    shutil.copytree(DEMOS / "native/b", folder, dirs_exist_ok=True, copy_function=shutil.copyfile)
    runs = (folder / "before.json.gz", folder / "run1.json.gz")
    assert diff(*runs, "--json", "--function", "::neighbours")["code"] == expected_code


def test_without_the_old_build_nothing_of_it_is_drawn_on_the_new(diff, tmp_path):
    shutil.copytree(DEMOS / "native/b", tmp_path / "b")
    before = shutil.copy(BUILD_A[0], tmp_path / "b/before.json.gz")
    found = diff(before, tmp_path / "b/run1.json.gz", "--json", "--function", "::neighbours")
    assert found["code"]["symbols"][0]["base"] is None
    assert any("has no symbols" in note for note in found["notes"])


def test_two_jit_runs_match_and_each_has_its_own_code(diff):
    runs = [recording("jit", name, f"{name}.json.gz") for name in ("run1", "run2")]
    found = diff(*runs, "--json", "--function", "mandelbrot")
    assert verdicts(found) == {}
    for name in ("mandelbrot", "longestCollatz", "fib", "main"):
        (row,) = (
            f
            for f in found["functions"]
            if (f["name"], f["file"]) == (name, "file:///opt/demo/jit/hot.js")
        )
        assert row["base_total"] > 100 < row["new_total"]
    hottest = found["code"]["symbols"][0]
    assert (hottest["base"]["lib"], hottest["new"]["lib"]) == ("jit-19889.dump", "jit-20037.dump")
    assert sum(row["code"] == "same" for row in hottest["rows"]) > 0.8 * len(hottest["rows"])


def test_fail_over_compares_with_the_bases_total(diff):
    # The regression's own row grew by 65 of 1,311 ms, which is 4.96%.
    assert "neighbours" in diff(*THREE_RUNS, "--fail-over", 4.9, status=1).err
    assert "cannot be ruled out" in diff(*THREE_RUNS, "--fail-over", 5).err
    diff(*THREE_RUNS, "--fail-over", 5, "--fail-undecided", status=3)
    assert diff(*THREE_RUNS, "--fail-over", 50, "--fail-undecided").err == ""
    diff(BUILD_A[0], BUILD_A[1], "--fail-over", 0)


def test_text_and_markdown_keep_names_as_text(diff, tmp_path):
    name = "<b>[x](y)`\x1b[2J"
    for file, count in (("a.json", 100), ("b.json", 900)):
        write_profile(run(STEADY | {f"main;{name}": count}), tmp_path / file)
    files = (tmp_path / "a.json", tmp_path / "b.json", "--no-symbolicate")
    lines = diff(*files).out.splitlines()
    assert lines[0] == "2,100.0 → 2,900.0 ms   +800.0 ms (+38.1%)   1 slower, 0 faster"
    assert lines[7].split()[:4] == ["100.0", "900.0", "+800.0", "+800.0%"]
    assert lines[7].endswith(r"<b>[x](y)`\x1b[2J")
    assert r"| \<b\>\[x\](y)\`\\x1b\[2J | 100.0 | 900.0 |" in diff(*files, "--markdown").out
    assert len(diff(*files, "--json", "--limit", 2)["functions"]) == 2


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (ONE_RUN[:1], "give two profiles"),
        ([*ONE_RUN, "--base", BUILD_A[1]], "give two profiles"),
        ([BUILD_A[0], "missing.json"], "missing.json"),
        (["-", "-"], "standard input"),
        ([*ONE_RUN, "--function", "walk"], "matches 2 functions"),
        ([*ONE_RUN, "--range", "2:1"], "is empty"),
    ],
)
def test_bad_usage_is_explained(diff, words, message):
    assert message in diff(*words, status=2).err


def test_many_runs_keep_their_places_whichever_process_reads_them(tmp_path, monkeypatch):
    monkeypatch.setattr(loading, "BIG_BYTES", 1)
    monkeypatch.setattr(opening, "is_quick_to_read", lambda _: True)
    paths = [tmp_path / f"{number}.folded" for number in range(12)]
    for number, path in enumerate(paths):
        path.write_text(f"main;run{number} 5\n")
    comparison = opening.open_comparison(paths[:6], paths[6:])
    with contextlib.closing(comparison):
        for number, session in enumerate(comparison.runs):
            assert f"run{number}" in session.profile.strings
    assert [entry.suffix for entry in cache_dir("profiles").iterdir()] == [".snapshot"] * 12
    paths[7].write_bytes(b"\0\1")
    with pytest.raises(ProfileError, match=r"7\.folded"):
        opening.open_comparison(paths[:6], paths[6:])
