"""Short names, ranks and folded start-up frames on the terminal."""

import json
import random

import pytest

from profviewer.analysis.short_names import ShortNames, narrower_forms
from profviewer.cli.main import main

SORT = (
    "std::__introsort_loop<__gnu_cxx::__normal_iterator<unsigned int*, std::vector<unsigned int> >,"
    " long, __gnu_cxx::__ops::_Iter_comp_iter<main::{lambda(unsigned int, unsigned int)#%d}> >"
    "(long)"
)
START = "_start;__libc_start_main;__libc_start_call_main;main"


@pytest.fixture
def run(tmp_path, capsys):
    path = tmp_path / "a.folded"
    lines = [f"{SORT % 1} 50", f"{SORT % 2} 40", "sha256 30", "3 20", "last 10"]
    path.write_text("".join(f"{START};{line}\n" for line in lines))

    def output(command, *arguments, status=0):
        assert main([command, str(path), *arguments]) == status
        printed = capsys.readouterr()
        return printed.err if status else printed.out

    return output


def test_top_tells_instances_apart_and_can_print_them_whole(run):
    first, second = run("top").splitlines()[1:3]
    assert first.split()[0] == "1" and first.endswith("std::__introsort_loop<…lambda#1…>(…)")
    assert second.endswith("std::__introsort_loop<…lambda#2…>(…)")
    assert SORT % 1 in run("top", "--full-names")
    assert json.loads(run("top", "--json"))["functions"][0]["name"] == SORT % 1


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("#2", SORT % 2),
        ("4", "3"),
        ("3", "3"),
        ("#3", "sha256"),
        ("256", "sha256"),
        ("…lambda#2", SORT % 2),
    ],
)
def test_a_rank_names_a_function_unless_a_name_does(run, text, name):
    report = json.loads(run("top", "--transform", f"focus-function:{text}", "--json"))
    assert [row["name"] for row in report["functions"]] == [name]


def test_a_rank_counts_after_the_transforms_before_it(run):
    drop = ("--transform", "drop-function:#1")
    assert json.loads(run("top", *drop, *drop, "--json"))["total"] == 60
    assert "the list has 9 functions" in run("asm", "#10", status=2)


def test_the_text_tree_folds_start_up_frames(run):
    rows = run("tree").splitlines()[1:]
    assert rows[0].endswith("—  _start … __libc_start_call_main [3 frames]")
    assert rows[1].endswith("—    main") and rows[-1].endswith("10      last")
    assert len(run("tree", "--unfold").splitlines()[1:]) == len(rows) + 2
    assert json.loads(run("tree", "--json"))["roots"][0]["name"] == "_start"


def test_different_names_never_get_one_short_name():
    chance = random.Random(2)

    def kind(depth):
        if not depth or chance.random() < 0.3:
            return chance.choice(["int", "unsigned int", "char const*", "a::B", "&str", "long"])
        return f"std::pair<{', '.join(kind(depth - 1) for _ in range(chance.randint(1, 2)))}>"

    for count in (2, 5, 200):
        names = {
            f"some_namespace::a_long_function_name<{kind(3)}>({kind(1)})" for _ in range(count)
        }
        assert len(set(map(ShortNames(names), names))) == len(names)


def test_less_room_costs_the_scopes_before_the_name():
    assert narrower_forms("void a::b<…>::scan<…int…>(…) const") == [
        "void a::b<…>::scan<…int…>(…) const",
        "a::b<…>::scan<…int…>",
        "…::b<…>::scan<…int…>",
        "…::scan<…int…>",
        "scan<…int…>",
        "scan<int>",
    ]
    assert narrower_forms("a::<impl b::Map<…>>::entry")[-1] == "entry"
