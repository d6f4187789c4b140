"""Real files against callgrind_annotate and the program's own text, and small ones by hand."""

import pytest

import profviewer
from profviewer.errors import ProfileError
from tests.formats.importers import specimens
from tests.formats.importers.reading import folded, read
from tests.support import expected, recording

FIB_CALLS, FIB_LEAVES = 177, 89  # of fib(10)


@pytest.fixture(scope="module")
def pairs():
    with profviewer.load(recording("callgrind/a.out")) as opened:
        yield opened


def by_name(opened, **filters):
    return {function["name"]: function for function in opened.top(**filters)["functions"]}


def calls(neighbours):
    return {each["name"]: (each["calls"], each["total"]) for each in neighbours}


def load_text(folder, text):
    (path := folder / "callgrind.out").write_text(text)
    return profviewer.load(path)


@pytest.mark.parametrize("file", ["a.out", "stacks.out"])
def test_costs_are_those_of_callgrind_annotate(file):
    figures = expected("callgrind")
    with profviewer.load(recording("callgrind", file)) as opened:
        found, lines = by_name(opened), opened.source("main")["lines"]
        assert not opened.warnings
    assert {name: found[name]["self"] for name in figures["self"]} == figures["self"]
    assert {name: found[name]["total"] for name in figures["self"]} == figures["inclusive"]
    assert {str(each["line"]): each["self"] for each in lines if each["self"]} == figures["lines"]
    assert lines[26]["total"] == figures["lines"]["27"] + figures["inclusive"]["fib"]
    assert (found["fib"]["calls"], found["checksum"]["calls"]) == (FIB_CALLS, FIB_LEAVES + 1)
    callers = calls(found["checksum"]["callers"])
    in_fib = figures["inclusive"]["fib"] - figures["self"]["fib"]
    assert callers == {
        "fib": (FIB_LEAVES, in_fib),
        "main": (1, figures["self"]["checksum"] - in_fib),
    }


def test_recursion_is_counted_once(pairs):
    fib = by_name(pairs)["fib"]
    assert calls(fib["callees"])["fib"] == (FIB_CALLS - 1, 6463)  # callgrind_annotate's line 20
    assert max(line["total"] for line in pairs.source("fib")["lines"][18:21]) <= fib["total"]


def test_instructions_have_each_event(pairs):
    (symbol,) = pairs.asm("count_odd")["symbols"]
    assert {each["self"] for each in symbol["instructions"]} == {0, 1, 20_000}
    (symbol,) = pairs.asm("count_odd", metric="Bc")["symbols"]
    branches = [each for each in symbol["instructions"] if each["self"]]
    assert [(each["text"][0], each["self"]) for each in branches] == [("j", 1), ("j", 20_000)]
    (symbol,) = pairs.asm("main")["symbols"]
    (call,) = (each for each in symbol["instructions"] if each["text"].endswith("<count_odd>"))
    assert (call["self"], call["total"]) == (1, 1 + expected("callgrind")["inclusive"]["count_odd"])


def test_no_stack_is_invented(pairs):
    tree = pairs.tree()
    assert tree["total"] == expected("callgrind")["total"]
    assert not any(root["children"] for root in tree["roots"])
    with pytest.raises(ProfileError, match="transform needs whole stacks"):
        pairs.top(transforms="focus-function:main")
    with pytest.raises(ProfileError, match="range needs times"):
        pairs.top(range=(0, 1))


def test_separate_callers_give_real_stacks():
    with profviewer.load(recording("callgrind/stacks.out")) as opened:
        (fib,) = opened.tree(transforms="focus-function:fib")["roots"]
    assert fib["total"] == expected("callgrind")["inclusive"]["fib"]
    assert [child["name"] for child in fib["children"]] == ["checksum"]


def test_stacks_that_are_cut_keep_the_recorded_totals(tmp_path):
    text = (
        "creator: callgrind-3\nevents: Ir\nfn=a\n1 1\ncfn=b'a\ncalls=1 1\n1 6\n"
        "fn=b'a\n1 2\ncfn=c<'x>'b\ncalls=1 1\n1 4\nfn=c<'x>'b\n1 4\ntotals: 7\n"
    )
    assert {k: v for k, v in folded(read(text)).items() if v} == {"a": 1, "a;b": 2, "b;c<'x>": 4}
    with load_text(tmp_path, text) as opened:
        assert {k: v["total"] for k, v in by_name(opened).items()} == {"a": 7, "b": 6, "c<'x>": 4}


def test_cachegrind_keeps_inlined_code_in_its_function():
    with profviewer.load(recording("callgrind/cachegrind.out")) as opened:
        found = [each for each in opened.top()["functions"] if each["name"] == "checksum"]
        assert not opened.warnings
    assert [each["self"] for each in found] == [expected("callgrind")["self"]["checksum"]]


@pytest.mark.parametrize(("name", "file"), [("sum(int)", "a.cpp"), ("void std::sort<T>()", "v.h")])
def test_a_function_that_starts_with_inlined_code_is_in_its_own_file(name, file):
    profile = read(f"events: Ir\nfl=v.h\nfn={name}\n90 1\nfi=a.cpp\n4 7\n")
    assert profile.func_file(0) == file


def test_parts_add_up_and_threads_stay_apart(tmp_path):
    with load_text(tmp_path, specimens.CALLGRIND) as opened:
        assert [(t["name"], t["weight"]) for t in opened.info()["threads"]] == [
            ("Thread 1", 37),
            ("Thread 2", 100),
        ]
        main = by_name(opened, thread=0)["main"]
        assert (main["self"], main["total"], calls(main["callees"])) == (17, 37, {"f": (2, 20)})
        assert by_name(opened, metric="Dr")["f"]["self"] == 4
        assert not opened.warnings


def test_a_circle_without_levels_is_capped_and_named(tmp_path):
    text = "events: T\nfn=a\n1 5\ncfn=b\ncalls=2 1\n1 12\nfn=b\n1 5\ncfn=a\ncalls=1 1\n1 4\n"
    with load_text(tmp_path, text) as opened:
        assert by_name(opened)["a"]["total"] == 10
        assert "in a circle" in opened.warnings[0]


def test_a_file_that_lacks_costs_says_so():
    text = specimens.CALLGRIND
    assert "cut short" in read(text[: text.rindex("totals")]).warnings[0]
    assert "add up to 136" in read(text.replace("+3 * 5", "+3 * 4")).warnings[0]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("1 2 3", "line 3: it has 2 costs, for 1 events"),
        ("1 1,000", "line 3 is not in callgrind's format"),
        ("fn=(7)", r"function \(7\) is used before it is named"),
        ("calls=1 1", "names no function"),
        ("events: Dr", "different events"),
    ],
)
def test_a_bad_line_is_named(line, words):
    with pytest.raises(ProfileError, match=words):
        read(f"events: Ir\nfn=f\n{line}\n")
