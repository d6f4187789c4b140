import json
import re
import shutil

import pytest

import profviewer
from profviewer.cli.main import main
from profviewer.formats.write import write_profile
from tests.diff import builds
from tests.support import recording
from tests.symbols.helpers import run
from tests.workspace.code.sessions import JIT, NATIVE


@pytest.fixture
def command(capsys):
    def call(*arguments, status=0):
        assert main([str(argument) for argument in arguments]) == status
        out, err = capsys.readouterr()
        return json.loads(out) if "--json" in arguments else out, err

    return call


def test_source_json_has_every_line_and_the_table_the_function(command):
    text = (NATIVE.parent / "src/main.c").read_text().splitlines()
    report, err = command("source", NATIVE, "checksum", "--json")
    assert (report["unit"], report["function"], err) == ("samples", "checksum", "")
    assert [(line["line"], line["text"]) for line in report["lines"]] == list(enumerate(text, 1))
    hottest = max(report["lines"], key=lambda line: line["total"] * ("checksum" in line["text"]))
    assert hottest["total"] > 250
    table = command("source", NATIVE, "checksum")[0]
    assert "checksum(" in table and "merge_sort" not in table and "Self (samples)" in table


def test_asm_lists_compilations_hottest_first(command):
    symbols = command("asm", JIT, "mandelbrot", "--json")[0]["symbols"]
    assert [sum(i["self"] for i in s["instructions"]) for s in symbols] == [249, 28, 11, 2]
    first = symbols[0]
    assert (first["lib"], first["arch"], first["address"]) == ("jit-19889.dump", "x86_64", 2355840)
    wanted = {"address": 2355840, "text": "push rbp", "self": 0, "total": 0, "line": 27}
    assert first["instructions"][0].items() >= wanted.items()
    assert first["instructions"][0]["file"].endswith("/hot.js")


def test_the_asm_table_is_annotated_and_cut_around_the_hottest(command):
    table = command("asm", NATIVE, "merge_sort", "--syntax", "att")[0]
    assert "%rsp" in table and "callq   merge_runs" in table
    rows = command("asm", NATIVE, "merge_sort", "--json")[0]["symbols"][0]["instructions"]
    assert any(re.fullmatch(r"call 0x\w+ <merge_runs>", row["text"]) for row in rows)
    whole, cut = (
        command("asm", NATIVE, "checksum", "--json", *more)[0] for more in ((), ("--limit", 3))
    )
    rows, shown = (report["symbols"][0]["instructions"] for report in (whole, cut))
    assert len(shown) == 3 and max(rows, key=lambda row: row["self"]) in shown


def test_what_is_missing_is_a_warning_and_counts_stay(command, tmp_path):
    path = shutil.copy(JIT, tmp_path)
    report, err = command("asm", path, "mandelbrot", "--json")
    assert "jit-19889.dump was not found" in err and str(tmp_path) in err and "--symbols" in err
    assert report["symbols"][0]["instructions"] == []
    assert sum(row["self"] for row in report["symbols"][0]["addresses"]) == 249
    report, err = command("source", path, "mandelbrot", "--json", "--symbols", JIT.parent)
    assert max(report["lines"], key=lambda line: line["self"])["text"] is not None


def test_a_function_without_code_or_several_matches_is_an_error(command, tmp_path):
    (path := tmp_path / "stacks.txt").write_text("main;parse 3\n")
    assert "has no source" in command("source", path, "parse", status=2)[1]
    assert "has no machine code" in command("asm", path, "parse", status=2)[1]
    assert "merge_runs" in command("asm", NATIVE, "merge_", status=2)[1]


def test_a_template_instance_shows_its_own_weight(tmp_path, capsys):
    profile = builds.run({"main;sort<int>|sort.h": 7, "main;sort<char>|sort.h": 5})
    path = str(tmp_path / "p.json")
    write_profile(profile, tmp_path / "p.json")
    for options, weight in (((), "7"), (("--whole-file",), "12")):
        assert main(["source", path, "sort<int>", *options]) == 0
        assert capsys.readouterr().out.splitlines()[-1].split() == [weight, weight, "1"]
    (line,) = profviewer.load(path).source("sort<int>")["lines"]
    assert (line["total"], line["own_total"]) == (12, 7)


def test_asm_describes_loops_and_folds_on_request(command):
    (symbol,) = command("asm", NATIVE, "pair_energy", "--json")[0]["symbols"]
    loop = symbol["hot_spots"][0]
    assert (loop["type"], loop["kind"], loop["element"]) == ("loop", "scalar", "f32")
    assert (loop["divisions"], loop["calls"], loop["stores"]) == (1, 0, 0)
    assert "1.0" in [row["data"] for row in symbol["instructions"]]

    whole, brief = (command("asm", JIT, "mandelbrot", *more)[0] for more in ([], ["--brief"]))
    folded = [int(count) for count in re.findall(r"⋮ +(\d+) cold instructions", brief)]
    assert whole.count("\n") - brief.count("\n") == sum(folded) - len(folded) > 100


def test_asm_numbers_instructions_as_objdump_does(command):
    path = recording("other", "no-pie", "run1.json.gz")
    listed = run("llvm-objdump --disassemble-symbols=merge_sort particles", path.parent)
    listed = listed[: listed.index("\n", listed.rindex("\tret"))]  # padding follows
    out = command("asm", path, "merge_sort", "--addresses", "objdump")[0].partition("Hot spot")[0]
    assert re.findall(r"0x(\w+)  [a-z]", out) == re.findall(r"(?m)^ +(\w+):", listed)
    assert re.findall(r"  j\w+ +(0x\w+)", out) == re.findall(r"\tj\w+\t(0x\w+)", listed)
