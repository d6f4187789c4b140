"""A build is read once, and what is kept of it never changes an answer."""

import os
import shutil
import threading

import pytest

from profviewer.model.profile import Lib
from profviewer.symbols import indexes
from profviewer.symbols.base import SymbolOptions
from profviewer.symbols.binary.base import PinnedFile
from profviewer.symbols.binary.elf import ElfFile
from profviewer.symbols.context import Context
from profviewer.symbols.dwarf.reader import DwarfReader
from profviewer.symbols.providers import debug_lines
from profviewer.symbols.shared import SharedWork
from profviewer.symbols.store.cache import KeptBuild
from profviewer.symbols.symbolizer import Symbolizer
from profviewer.system.paths import cache_dir
from tests.symbols.helpers import chains, llvm_chains, run
from tests.symbols.programs import build, elf_lib, every_address, functions, write_sources


class App:
    def __init__(self, folder, flags=""):
        self.path = build(folder, flags)
        self.lib, self.addresses = elf_lib(self.path), every_address(functions(self.path, 0))
        self.expected = llvm_chains(self.path, self.addresses)

    def chains(self, rows=slice(None), **options):
        """Ask as one command would."""
        symbolizer = Symbolizer(None, SymbolOptions(**options))
        try:
            return chains(symbolizer, self.lib, self.addresses[rows])
        finally:
            symbolizer.close()


@pytest.fixture
def app(tmp_path):
    return App(tmp_path)


def entries():
    return sorted(cache_dir("indexes").glob("*"))


def forbid(monkeypatch, owner, name):
    monkeypatch.setattr(owner, name, lambda *_: pytest.fail(f"{name} ran again"))


def test_known_addresses_need_no_reader(app, either_reader, monkeypatch):
    assert app.chains(slice(0, None, 2)) == app.expected[::2]
    assert app.chains() == app.expected
    forbid(monkeypatch, debug_lines.DebugLines, "_read_chains")
    assert app.chains() == app.expected


def test_new_addresses_use_the_kept_index_with_no_worker(app, monkeypatch):
    lines = pytest.importorskip("profviewer.symbols.native.lines")
    monkeypatch.setattr(debug_lines, "QUICK_BYTES", -(10**12))
    app.chains(slice(3))
    forbid(monkeypatch, lines, "_built")
    forbid(monkeypatch, debug_lines.ParserHost, "_ask_worker")
    assert app.chains(isolated=True) == app.expected


def test_no_cache_neither_reads_nor_writes(app, either_reader, monkeypatch):
    assert app.chains(use_cache=False) == app.expected
    assert not entries()
    app.chains()
    assert entries()
    forbid(monkeypatch, debug_lines.indexes, "load")
    assert app.chains(use_cache=False) == app.expected


def test_damaged_entries_are_made_again(app, either_reader):
    app.chains()
    sound = {path: path.read_bytes() for path in entries()}
    for path, data in sound.items():
        assert b"rotate" in data
        path.write_bytes(data.replace(b"rotate", b"mutate"))
    assert app.chains() == app.expected
    assert {path: path.read_bytes() for path in entries()} == sound


def test_edited_debug_information_of_the_same_id_size_and_date(app, either_reader):
    app.chains()
    before = app.path.stat()
    app.path.write_bytes(app.path.read_bytes().replace(b"rotate\0", b"mutate\0"))
    os.utime(app.path, ns=(before.st_atime_ns, before.st_mtime_ns))
    expected = llvm_chains(app.path, app.addresses)
    assert app.chains() == expected != app.expected


def test_a_missing_split_file_is_not_remembered(tmp_path):
    app, away = App(tmp_path / "app", "-gsplit-dwarf"), tmp_path / "away"
    whole = App(tmp_path / "whole")
    away.mkdir()
    for part in app.path.parent.glob("*one.dwo"):
        shutil.move(part, away)
    assert app.chains() != whole.expected
    assert app.chains(symbol_dirs=(away,)) == whole.expected


def test_runs_share_a_build_only_where_they_find_the_same_files(app, tmp_path, monkeypatch):
    options = SymbolOptions(use_cache=False, shared=SharedWork())
    assert chains(Symbolizer(None, options), app.lib, app.addresses) == app.expected
    forbid(monkeypatch, DwarfReader, "chain")
    assert chains(Symbolizer(None, options), app.lib, app.addresses) == app.expected
    run("strip -g app -o bare", tmp_path)
    stripped = elf_lib(app.path, tmp_path / "bare")
    app.path.unlink()
    assert not any(chains(Symbolizer(None, options), stripped, app.addresses))


@pytest.mark.parametrize("is_writable", [True, False])
def test_a_lookup_waits_for_the_index_that_is_under_way(app, monkeypatch, is_writable):
    lines = pytest.importorskip("profviewer.symbols.native.lines")
    monkeypatch.setattr(debug_lines, "QUICK_BYTES", 0)
    if not is_writable:
        monkeypatch.setattr(indexes, "store", lambda *_: None)
    builders, asked, built = [], threading.Event(), lines._built

    class Watched(dict):
        def get(self, name):
            found = super().get(name)
            asked.set()
            return found

    def build_late(*arguments):
        builders.append(threading.current_thread())
        asked.wait(60)
        return built(*arguments)

    monkeypatch.setattr(indexes, "under_way", Watched())
    monkeypatch.setattr(lines, "_built", build_late)
    Context(None, SymbolOptions(), {}).index_new([app.lib])
    assert app.chains() == app.expected
    assert len(builders) == 1
    assert builders[0] is not threading.current_thread()
    assert not indexes.under_way


def test_clang_s_lines_without_entries_are_found_beside_gcc_s(tmp_path, monkeypatch):
    """Only GCC lists its code in `.debug_aranges`, so that list does not cover a mixed program."""
    pytest.importorskip("profviewer.symbols.native.lines")
    monkeypatch.setattr(debug_lines, "QUICK_BYTES", -(10**12))
    write_sources(tmp_path)
    run("gcc -O1 -g -c one.c", tmp_path)
    run("clang -O0 -gdwarf-4 -gline-tables-only -fno-inline -c two.c", tmp_path)
    run("gcc -Wl,--build-id=sha1 one.o two.o -o app", tmp_path)
    path = tmp_path / "app"
    addresses = every_address(functions(path, 0))
    found = chains(Symbolizer(None, SymbolOptions()), elf_lib(path), addresses)
    assert found == llvm_chains(path, addresses)
    assert "two.c" in str(found)


@pytest.mark.parametrize("build_id", ["sha1", "none"])
def test_only_a_file_with_a_build_id_is_kept_before_the_samples_are_known(tmp_path, build_id):
    path = build(tmp_path, f"-Wl,--build-id={build_id}")
    file = ElfFile(PinnedFile.pin(path))
    lib = Lib("app", str(path), debug_id=file.debug_id, code_id=file.code_id)
    assert Context(None, SymbolOptions(), {}).read_ahead([lib])
    assert len(KeptBuild(lib).copies()) == (build_id == "sha1")
