"""Real recordings of `work.c`, against what perf itself said of them."""

import contextlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import profviewer
from profviewer.cli.main import main
from profviewer.symbols.base import SymbolOptions
from profviewer.workspace import loading
from profviewer.workspace.opening import open_session
from profviewer.workspace.options import OpenOptions
from tests.formats.importers.perf_data import against_perf
from tests.formats.importers.perf_data.record import MODES
from tests.support import expected, recording


def path_of(mode):
    return recording("perf-data", f"{mode}.perf.data")


@pytest.fixture
def elsewhere(tmp_path):
    """The DWARF recording without its binary, and that in a folder of its own."""
    (tmp_path / "build").mkdir()
    shutil.copy(recording("perf-data", "work"), tmp_path / "build")
    (tmp_path / "run").mkdir()
    data = path_of("dwarf").read_bytes().replace(b"/tmp/rec/", b"/no/such/")
    (tmp_path / "run/perf.data").write_bytes(data)
    return tmp_path / "run/perf.data", tmp_path / "build"


def total_of(session, name):
    view = session.view()
    names = [session.profile.func_name(func) for func in range(len(session.profile.funcs))]
    return view.functions.total[names.index(name)] if name in names else 0


@pytest.mark.parametrize("mode", MODES)
def test_weights_and_stacks_are_perfs(mode):
    answers = expected("perf-data")[mode]
    with contextlib.closing(open_session(path_of(mode))) as session:
        count, differences = against_perf.function_differences(
            session.profile, answers["functions"]
        )
        assert count and not differences
        assert answers["instructions"] or len(answers["functions"]) > 1
        assert not against_perf.instruction_differences(session.profile, answers["instructions"])
        pairs = list(against_perf.stack_pairs(session.recorded, answers["stacks"]))
    assert pairs or mode == "flat"
    # perf's unwinder does not read the last word of a dump, which may hold one more caller.
    for theirs, ours in pairs:
        is_cut = mode == "dwarf" and len(theirs) > 15
        assert against_perf.is_same_stack(theirs, ours) or (
            is_cut and against_perf.is_same_stack(theirs, ours[:-1])
        )


def test_stacks_pass_through_signals_and_the_cut_ones_are_counted():
    with profviewer.load(path_of("dwarf")) as profile:
        roots = {root["name"]: root["total"] for root in profile.tree()["roots"]}
        handled = profile.tree(search="on_signal")["roots"]
        warning = profile.warnings[0]
    assert [root["name"] for root in handled] == ["_start"]
    cut = sum(roots.values()) - roots["_start"]
    assert cut and warning.startswith(f"{cut} of {sum(roots.values())} stacks")


@pytest.mark.parametrize("in_child", [False, True])
def test_a_reading_without_its_binary_is_not_final(elsewhere, in_child):
    path, build = elsewhere

    def opened(*folders):
        options = OpenOptions(symbols=SymbolOptions(symbol_dirs=folders))
        pending = loading.PendingLoad(path, options.read, use_cache=True) if in_child else None
        with contextlib.closing(open_session(path, options, pending=pending)) as session:
            return total_of(session, "_start"), " ".join(session.profile.warnings)

    assert path.stat().st_size > loading.BIG_BYTES
    total, warnings = opened()
    assert not total and "end in work, which is needed to unwind them" in warnings
    whole = opened(build)
    assert whole[0] > 0
    # A copy is not in the cache of profiles, so it needs the build that was kept.
    shutil.rmtree(build)
    path = Path(shutil.copy(path, path.with_name("copy.data")))
    assert opened() == whole


def test_the_commands_take_it(elsewhere, tmp_path, capsys):
    path, build = elsewhere

    def answer(*words):
        assert main([*map(str, words), "--json", "--no-cache"]) == 0
        return json.loads(capsys.readouterr().out)

    top, info = (answer(command, path, "--symbols", build) for command in ("top", "info"))
    assert top["total"] == sum(thread["weight"] for thread in info["threads"])
    assert info["recording"]["events"] == "cpu-clock:u at 2999 Hz"
    assert info["recording"].keys() == {"command", "events", "cpu", "system"}
    rows = answer("diff", path, path, "--symbols", build)["functions"]
    assert next(row for row in rows if row["name"] == "_start")["base_total"] > 0
    code, packed = answer("asm", path, "spin", "--symbols", build), tmp_path / "packed.json.gz"
    assert main(["convert", str(path), "--symbols", str(build), "--pack", "-o", str(packed)]) == 0
    capsys.readouterr()
    shutil.rmtree(build)
    assert answer("top", packed) == top
    assert answer("asm", packed, "spin") == code
    assert answer("info", packed)["recording"] == info["recording"]


def test_standard_input():
    command = [sys.executable, "-m", "profviewer", "top", "-", "--json"]
    command += ["--symbols", str(path_of("pipe").parent)]
    done = subprocess.run(command, input=path_of("pipe").read_bytes(), capture_output=True)
    with profviewer.load(path_of("pipe")) as profile:
        assert json.loads(done.stdout) == profile.top()
