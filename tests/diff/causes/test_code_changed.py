"""Whether a function's code changed, on builds that differ in known ways."""

import pytest

import profviewer
from tests.diff.builds import BUILD_A, BUILD_B, STEADY, report
from tests.diff.causes.built import STACKS, build, changed, compare

FIXED = "-fno-pic -no-pie"
# More code, data, strings and constants before the rest, so that every address moves.
MOVED = (
    "int table[256],",
    'int pad[99] = {1}; void first(double x) { printf("%f pad", x * 1.5); fflush(0); }\n'
    "int table[256],",
)


@pytest.mark.parametrize("flags", ["", FIXED])
def test_only_what_was_edited_has_changed(flags, tmp_path):
    base = build(tmp_path / "base", flags=flags)
    assert not changed(compare(base, build(tmp_path / "moved", [MOVED], flags)))
    edits = [
        MOVED,
        ("long enough", "long indeed"),
        ("0.75", "0.76"),
        ("case 2:", "case 9:"),
        ("case 5:", "case 2:"),
        ("case 9:", "case 5:"),
    ]
    edited = build(tmp_path / "edited", edits, flags)
    assert changed(compare(base, edited)) == {"greet", "damp", "dispatch"}


def test_a_constant_table_is_part_of_the_code_and_a_variable_is_not(base, tmp_path):
    new = build(tmp_path, [("9, 2, 6", "9, 2, 7"), ("rounds = 100", "rounds = 150")])
    assert changed(compare(base, new)) == {"damp"}


def test_a_function_that_one_side_never_ran_is_found_by_name(base, tmp_path):
    new = build(tmp_path, [MOVED, ("0.75", "0.5")])
    assert changed(compare(base, new, without=("main;damp", "main;greet"))) == {"damp"}


def test_code_at_another_offset_in_its_line_is_realigned(tmp_path):
    base, new = (
        build(tmp_path / str(n), flags=f"-falign-functions=64 -fpatchable-function-entry={n},{n}")
        for n in (64, 88)
    )
    rows = compare(base, new)["functions"]
    assert {row["name"] for row in rows if row["realigned"]} >= {"total", "batch", "dispatch"}
    assert not any(row["code_changed"] for row in rows)
    assert not any(row["realigned"] for row in compare(base, base)["functions"])


def test_inlined_functions_are_judged_by_their_own_instructions():
    rows = {row["name"]: row for row in profviewer.compare(BUILD_A, BUILD_B)["functions"]}
    assert rows["checksum"]["code_changed"] is True
    assert rows["rotate_left"]["code_changed"] is False  # inlined in checksum, and still one `rol`
    assert not rows["rotate_left"]["realigned"]
    assert rows["walk_even"]["code_changed"] is False


def test_without_the_code_it_is_unknown():
    found = report(STEADY | STACKS, STEADY | STACKS)
    assert {row["code_changed"] for row in found["functions"]} == {None}
    assert found["causes"] == []
