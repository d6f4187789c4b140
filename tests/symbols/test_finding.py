"""Where files are looked for, and what a hostile path or a damaged file costs."""

import dataclasses
import os
import random
import shutil
import subprocess
import sys
import threading

import pytest

from profviewer.errors import ProfileError
from profviewer.formats.read import read_profile
from profviewer.model.profile import Lib
from profviewer.symbols import search
from profviewer.symbols.base import SymbolOptions
from profviewer.symbols.native import host
from profviewer.symbols.providers.debug_lines import DebugLines
from profviewer.symbols.symbolizer import Symbolizer
from profviewer.system import child
from profviewer.system.progress import Cancelled, Progress
from tests.support import DEMOS, copy_of_jit_run
from tests.symbols.helpers import (
    bare_profile,
    lib_named,
    opened,
    sample_names,
    self_by_name,
    symbolizer_for,
)

A, B = DEMOS / "native" / "a", DEMOS / "native" / "b"
RECORDED = read_profile(A / "run1.json.gz")
LIB = lib_named(RECORDED, "particles")
CHECKSUM = 5602  # an address in that function


@pytest.fixture(autouse=True)
def through_symbolic(monkeypatch):
    """The demo is small enough for our own reader, which needs no worker."""
    monkeypatch.setattr("profviewer.symbols.providers.debug_lines.QUICK_BYTES", 0)


def place(path, source=A / "particles"):
    path.parent.mkdir(parents=True, exist_ok=True)
    return shutil.copyfile(source, path)


def test_subfolders_of_symbols_are_searched_past_other_builds(tmp_path):
    place(tmp_path / "particles", B / "particles")
    right = place(tmp_path / "x" / "y z" / "particles")
    (tmp_path / "loop").symlink_to(tmp_path)
    status = symbolizer_for(tmp_path).status(LIB)
    assert os.path.samefile(status.found, right)
    assert (status.why, status.mismatched) == (None, False)


def test_search_is_bounded(tmp_path):
    place(tmp_path.joinpath(*"d" * (search.MAX_DEPTH + 1), "particles"))
    status = symbolizer_for(tmp_path).status(LIB)
    assert status.found is None
    assert status.searched[:2] == (LIB.path, str(tmp_path))


def test_profile_folder_is_tried_with_the_recorded_path_but_not_crawled(tmp_path):
    place(tmp_path / "elsewhere" / "particles")
    assert Symbolizer(tmp_path / "p.json").status(LIB).found is None
    right = place(tmp_path / "a" / "particles")
    assert Symbolizer(tmp_path / "p.json").status(LIB).found == str(right)


def test_locate_checks_the_id_and_is_remembered(tmp_path):
    symbolizer = symbolizer_for()
    assert symbolizer.status(LIB).found is None
    with pytest.raises(ProfileError, match="another build"):
        symbolizer.locate(LIB, B / "particles")
    renamed = place(tmp_path / "renamed")
    sibling = place(tmp_path / "libgeom.so", A / "libgeom.so")
    symbolizer.locate(LIB, renamed)
    for each in (symbolizer, symbolizer_for()):
        assert each.status(LIB).found == str(renamed)
        assert each.status(lib_named(RECORDED, "libgeom.so")).found == str(sibling)


def test_names_cannot_leave_the_folder(tmp_path):
    place(tmp_path / "particles")
    (inner := tmp_path / "inner").mkdir()
    for name in (
        "../particles",
        "..\\particles",
        str(tmp_path / "particles"),
        "..",
        "a\0b",
        "\ud800",
    ):
        path = name if not os.path.isabs(name) else ""
        lib = dataclasses.replace(LIB, name=name, debug_name=name, path=path, debug_path=path)
        assert symbolizer_for(inner).status(lib).found is None


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_pipe_does_not_block(tmp_path):
    os.mkfifo(tmp_path / "particles")
    lib = dataclasses.replace(LIB, path=str(tmp_path / "particles"))
    assert "not a regular file" in symbolizer_for().status(lib).why


def test_missing_libs_import_no_parser(tmp_path):
    script = """if True:
        import sys
        slow = {"lief", "symbolic", "capstone", "iced_x86", "multi_demangle", "urllib.request"}
        from profviewer.model.profile import Lib
        from profviewer.symbols.symbolizer import Symbolizer
        assert Symbolizer().status(Lib("x.so", "/no/x.so", debug_id="A1" * 16 + "0")).found is None
        print(slow & set(sys.modules))
    """
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize(
    "content", [b"", b"text", b"\x7fELF" + b"\1" * 99, b"MZ" + b"\0" * 99, None]
)
def test_corrupt_binary_costs_only_its_own_symbols(tmp_path, content):
    folder = shutil.copytree(A, tmp_path / "a")
    whole = (A / "particles").read_bytes()
    (folder / "particles").write_bytes(whole[:9000] if content is None else content)
    profile, symbolizer = opened(folder / "run1.json.gz")
    status = symbolizer.status(LIB)
    assert status.found is None
    assert str(folder / "particles") in status.why
    assert "corrupt" in status.why
    assert self_by_name(profile)["geom::pair_energy<float>(float const*, unsigned long)"] == 276


def test_mutated_binaries_raise_nothing(tmp_path, monkeypatch):
    whole, rng, outcomes = (A / "particles").read_bytes(), random.Random(2), set()
    profile = bare_profile(LIB, range(0x1000, 0x1A00, 23))
    for turn in range(80):
        if turn == 40:
            monkeypatch.setitem(sys.modules, "profviewer.symbols.native.lines", None)
        data = bytearray(whole)
        for _ in range(rng.choice([1, 8, 60])):
            data[rng.choice([rng.randrange(1800), rng.randrange(12000, len(data))])] = (
                rng.randrange(256)
            )
        (tmp_path / "particles").write_bytes(data)
        symbolizer = symbolizer_for(tmp_path)
        symbolizer.pack(symbolizer.symbolicate(profile))
        status = symbolizer.status(LIB)
        outcomes.add((status.found is not None, status.why is not None))
    assert outcomes == {(True, False), (True, True), (False, True)}


@pytest.mark.parametrize("content", ["{", "[]", '{"string_table": [], "data": [1]}'])
def test_corrupt_sidecar_is_reported(tmp_path, content):
    (tmp_path / "p.json.syms.json").write_text(content)
    assert "syms.json is corrupt" in Symbolizer(tmp_path / "p.json.gz").status(LIB).why


def test_worker_process_gives_the_same_answers(tmp_path, monkeypatch):
    (tmp_path / "json.py").write_text("raise SystemExit")
    monkeypatch.chdir(tmp_path)
    want = sample_names(opened(A / "run1.json.gz", use_cache=False)[0])
    monkeypatch.setitem(sys.modules, "profviewer.symbols.native.lines", None)
    # Our own reader is left only what symbolic cannot read, such as the system's dwz files.
    fill = DebugLines._fill
    monkeypatch.setattr(DebugLines, "_prefers_ours", lambda *_: False)
    monkeypatch.setattr(
        DebugLines, "_fill", lambda self, *rest: self._use_symbolic or fill(self, *rest)
    )
    profile, symbolizer = opened(A / "run1.json.gz", isolated=True, use_cache=False)
    symbolizer.close()
    assert sample_names(profile) == want


def test_crashed_worker_costs_one_request(monkeypatch):
    parsers = host.ParserHost(isolated=True)
    with monkeypatch.context() as patch:
        patch.setattr(
            child, "command", lambda flag: [sys.executable, "-c", "input(); raise SystemExit(9)"]
        )
        with pytest.raises(ProfileError, match=r"particles.*crashed"):
            parsers.call("identify", A / "particles")
    assert parsers.call("identify", A / "particles") == [LIB.debug_id]
    parsers.close()


@pytest.mark.parametrize(("isolated", "kind"), [(False, TypeError), (True, RuntimeError)])
def test_a_bug_in_a_parser_is_not_blamed_on_the_file(isolated, kind):
    parsers = host.ParserHost(isolated=isolated)
    with pytest.raises(kind, match="positional argument"):
        parsers.call("identify", A / "particles", "one too many")
    assert parsers.call("identify", A / "particles") == [LIB.debug_id]
    parsers.close()


def test_the_program_can_be_its_own_worker(monkeypatch):
    """A frozen bundle has no Python to start."""
    monkeypatch.setattr(child, "command", lambda flag: [sys.executable, "-m", "profviewer", flag])
    parsers = host.ParserHost(isolated=True)
    assert parsers.call("identify", A / "particles") == [LIB.debug_id]
    parsers.close()


def test_jitdump_cut_short_gives_what_it_has(tmp_path):
    folder = copy_of_jit_run(tmp_path / "jit")
    dump = next(folder.glob("*.dump"))
    os.truncate(dump, dump.stat().st_size // 2 + 1)
    profile, symbolizer = opened(folder / "run1.json.gz")
    status = symbolizer.status(lib_named(profile, dump.name))
    assert status.has_code
    assert "cut short" in status.why


def test_cancel_stops_a_busy_worker(monkeypatch):
    monkeypatch.setattr(child, "command", lambda flag: [sys.executable, "-c", "input(); input()"])
    cancel = threading.Event()
    threading.Timer(0.2, cancel.set).start()
    symbolizer = Symbolizer(A / "run1.json.gz", SymbolOptions(isolated=True))
    with pytest.raises(Cancelled):
        symbolizer.symbolicate(RECORDED, Progress(cancel=cancel))
    monkeypatch.undo()
    assert symbolizer.lookup(LIB, [CHECKSUM])[0].frames[0].line == 77
    symbolizer.close()


MAP = "7f0000001000 40 first\nnonsense\n0x7f0000000100 0x10 second one\n"


@pytest.mark.parametrize(
    ("debug_id", "addresses"),
    [("0" * 33, [0x3F, 0x41, 0x50]), ("", [0x7F000000103F, 0x7F0000000101, 0x50])],
)
def test_perf_map(tmp_path, debug_id, addresses):
    (tmp_path / "perf-7.map").write_text(MAP)
    lib = Lib("perf-7.map", str(tmp_path / "perf-7.map"), debug_id=debug_id)
    symbolizer = symbolizer_for()
    profile = symbolizer.symbolicate(bare_profile(lib, addresses))
    assert sample_names(profile) == [["first", "second one", "0x50"]]
    assert "could not be verified" in symbolizer.status(lib).why

    (tmp_path / "perf-7.map").write_text(MAP.replace("first", "x").replace("second", "y"))
    later = symbolizer_for()
    later.symbolicate(profile)
    assert later.status(lib).mismatched
