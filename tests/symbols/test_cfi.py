"""Unwind rules, against `readelf`'s reading of the same tables."""

import re
from pathlib import Path

import pytest

from profviewer.model.code_files import CFA, Value
from profviewer.symbols.binary.base import PinnedFile
from profviewer.symbols.binary.elf import ElfFile
from profviewer.symbols.cfi.tables import UnwindTables
from tests.symbols.helpers import run
from tests.symbols.programs import build

NAMES = ["rax", "rdx", "rcx", "rbx", "rsi", "rdi", "rbp", "rsp", *(f"r{n}" for n in range(8, 16))]


def rows_by_readelf(path):
    """Yield each row's address and its cells by column, for functions and not common entries."""
    for entry in run(["readelf", "-wFN", path], path.parent).split("\n\n"):
        heading, *lines = entry.strip().splitlines() or [""]
        if (bounds := re.search(r"FDE .* pc=\w+\.\.(\w+)", heading)) and lines:
            for line in lines[1:]:
                address, *cells = re.sub(r" \(\w+\)", "", line).split()
                if int(address, 16) < int(bounds[1], 16):
                    yield int(address, 16), dict(zip(lines[0].split()[1:], cells, strict=True))


def check(path, step=1):
    file = ElfFile(PinnedFile.pin(path))
    if file.arch != "x86_64":
        pytest.skip("needs x86-64")
    tables, rows = UnwindTables(file), list(dict(rows_by_readelf(path)).items())[::step]
    assert rows
    for address, cells in rows:
        rule = tables.rule(address - file.base)
        if cfa := re.fullmatch(r"(\w+)([+-]\d+)", cells.pop("CFA")):
            assert rule.cfa == Value(NAMES.index(cfa[1]), int(cfa[2]))
        found = {NAMES[n]: value for n, value in rule.saved if n < 16} | {"ra": rule.return_address}
        for name, cell in cells.items():
            if cell.startswith("c"):
                assert found[name] == Value(CFA, int(cell[1:]), is_loaded=True)
            elif cell == "u":
                assert found.get(name) is None


@pytest.mark.parametrize(
    "flags", ["-O2", "-O0 -no-pie", "-O2 -g -fno-asynchronous-unwind-tables -fno-exceptions"]
)
def test_a_program(tmp_path, flags):
    check(build(tmp_path, flags, "gcc"))


def test_the_c_library(tmp_path):
    check(Path(run("gcc -print-file-name=libc.so.6", tmp_path).strip()).resolve(), step=7)


def test_a_plt_entry_has_pushed_a_word_in_its_last_five_bytes(tmp_path):
    (tmp_path / "a.c").write_text('int puts(const char *); int main() { return puts("") + 1; }')
    run("gcc a.c -o a -fcf-protection=none -Wl,-z,lazy", tmp_path)
    file = ElfFile(PinnedFile.pin(tmp_path / "a"))
    entry = file.elf.named[".plt"].address + 16 - file.base
    rules = [UnwindTables(file).rule(entry + offset) for offset in (0, 6, 11)]
    assert [rule.cfa for rule in rules] == [Value(7, 8), Value(7, 8), Value(7, 16)]
