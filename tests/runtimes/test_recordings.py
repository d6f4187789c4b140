"""Real recordings of one small program in each runtime. Its source marks the hot line."""

import shutil

import numpy as np
import pytest

from profviewer.analysis.owners.ownership import ownership
from profviewer.analysis.selection import hottest
from profviewer.cli.main import main
from profviewer.formats.read import read_profile
from profviewer.gui.state.controller import Controller
from profviewer.report.code import function_assembly
from profviewer.workspace.code.source import source_listing
from profviewer.workspace.filters import find_functions
from profviewer.workspace.opening import open_session
from profviewer.workspace.session import Session
from tests.gui.shell_support import settle
from tests.support import recording


@pytest.fixture
def opened():
    """Gives the window's first view of a recording, and the function that it selects."""
    sessions = []

    def open_one(path):
        sessions.append(session := open_session(recording("runtimes") / path))
        view = session.view(session.engine.window_query())
        return session, view, view.funcs.find(hottest(view).func)

    yield open_one
    for session in sessions:
        session.close()


@pytest.mark.parametrize(
    ("path", "name", "file", "line", "why"),
    [
        ("cpython/jit-a.json.gz", "checksum", "work.py", 4, "tells perf only the function"),
        ("jvm/a.json.gz", "Work.checksum(int[], int)", "Work.java", 2, "JFR"),
        ("ruby/a.json.gz", "block (2 levels) in checksum", "work.rb", 4, "Ruby's perf map"),
        ("julia/a.json.gz", "checksum", "work.jl", 1, "inlined from int.jl"),
        ("node-wasm/a.cpuprofile", "checksum", "work.c", 7, "which part of the module"),
        ("node-wasm/b.json.gz", "checksum", "work.c", 7, "which part of the module"),
        ("wasmtime/a.json.gz", "checksum", "work.c", 7, "which part of the module"),
        ("wasmtime/guest-a.json", "checksum", "work.c", 7, "which part of the module"),
        ("dotnet/a.json.gz", "Work::Checksum(int32[],int32)", "", None, ".NET records"),
        ("bun/a.json.gz", "checksum", "", None, "--cpu-prof"),
    ],
)
def test_the_window_opens_on_the_hot_function(opened, path, name, file, line, why):
    session, view, funcs = opened(path)
    assert view.profile.func_name(funcs[0]) == name
    listing = source_listing(session, view, funcs)
    assert listing.file.rpartition("/")[2] == file and listing.warning is None
    assert why in (listing.note if file else listing.problem.detail)
    if file:
        assert listing.numbers[listing.hottest_row()] == line


@pytest.mark.parametrize(
    ("base", "new", "name"),
    [
        ("cpython/jit-a.json.gz", "cpython/jit-b.json.gz", "Counter.count_odd"),
        ("jvm/a.json.gz", "jvm/b.json.gz", "Work.countOdd(int[], int)"),
        ("dotnet/a.json.gz", "dotnet/b.json.gz", "Work::CountOdd(int32[],int32)"),
        ("julia/a.json.gz", "julia/b.json.gz", "count_odd"),
        ("bun/a.json.gz", "bun/edited/c.json.gz", "countOdd"),
        ("node-wasm/shifted/c.json.gz", "node-wasm/b.json.gz", "count_odd"),
    ],
)
def test_tripled_work_fails_the_gate_for_that_function_alone(capsys, base, new, name):
    sides = (str(recording("runtimes", side)) for side in (base, new))
    assert main(["diff", *sides, "--fail-over", "2"]) == 1
    failed = capsys.readouterr().err.rpartition("of the base's total: ")[2]
    assert failed.removeprefix("the total; ") == f"{name}\n"


def test_julias_division_is_on_the_line_of_rem(opened):
    session, view, funcs = opened("julia/a.json.gz")
    code = function_assembly(session, view, funcs)[0].code
    rows = [row for row, each in enumerate(code.instructions) if each.mnemonic in ("div", "idiv")]
    assert {(code.chains[r][0].file, code.chains[r][0].line) for r in rows} == {("./int.jl", 302)}
    assert find_functions(view.engine, "julia_checksum_41") == list(funcs)


@pytest.mark.parametrize(
    ("path", "why"),
    [
        ("cpython/jit-a.json.gz", "only a stub"),
        ("julia/b.json.gz", "zeros"),
        ("jvm/a.json.gz", "names but no code"),
        ("wasmtime/guest-a.json", "no machine code"),
    ],
)
def test_there_is_no_assembly_of_what_is_not_the_functions_code(opened, path, why):
    session, view, funcs = opened(path)
    problem = function_assembly(session, view, funcs)[0].code.problem
    assert why in problem.detail and not problem.can_locate


def test_addresses_that_samply_left_bare_count_as_in_the_raw_recording(opened):
    def self_weight(path):
        _, view, funcs = opened(path)
        return view.functions.as_dict()[funcs[0]][0]

    assert self_weight("ruby/a.json.gz") == self_weight("ruby/a.perf.data.gz")


def test_bare_addresses_come_with_the_settings_that_were_missing(opened):
    assert "EnableWriteXorExecute=0" in "".join(opened("dotnet/default.json.gz")[0].warnings)
    assert "DOTNET_" not in "".join(opened("dotnet/a.json.gz")[0].warnings)


@pytest.mark.parametrize("module", ["shifted/work.wasm", "work.c"])
def test_another_builds_module_or_a_broken_one_gives_no_source(opened, tmp_path, module):
    shutil.copy(recording("runtimes/node-wasm", module), tmp_path / "work.wasm")
    for name in ("a.cpuprofile", "b.json.gz"):
        session, view, funcs = opened(shutil.copy(recording("runtimes/node-wasm", name), tmp_path))
        assert "No WebAssembly module" in source_listing(session, view, funcs).problem.detail


@pytest.mark.parametrize(("is_given", "only"), [(False, "js"), (True, "all")])
def test_the_window_turns_to_python_unless_a_view_was_given(qapp, is_given, only):
    path = recording("runtimes/cpython/jit-a.json.gz")
    session = Session(read_profile(path), path)
    controller = Controller(
        session, query=session.engine.default_query().replace() if is_given else None
    )
    controller.symbolicate()
    settle()
    assert controller.query.only == only
    controller.close()


def test_the_panes_of_unnamed_generated_code_say_what_the_runtime_lacked(opened):
    session, view, funcs = opened("dotnet/default.json.gz")
    assembly = function_assembly(session, view, funcs)[0]
    for problem in (source_listing(session, view, funcs).problem, assembly.code.problem):
        assert "EnableWriteXorExecute=0" in problem.detail and not problem.can_locate
    mine = np.flatnonzero(ownership(view.profile).is_mine).tolist()
    assert "libcoreclr.so" not in map(view.profile.func_resource, mine)


def test_a_comparison_of_python_starts_with_its_functions(capsys):
    main(["diff", *(str(recording(f"runtimes/cpython/jit-{side}.json.gz")) for side in "ab")])
    first, _, _ = capsys.readouterr().out.partition("By all frames")
    assert "1 slower, 0 faster" in first and "Could not tell" not in first
