"""Mach-O, PE and Breakpad files, cross-built here."""

import re
import shutil

import pytest

from profviewer.model.profile import Lib
from tests.symbols.helpers import chains, llvm_chains, run, symbolizer_for, symbols
from tests.symbols.programs import write_sources

MACH_BASE, PE_BASE = 0x100000000, 0x140000000


def build_mach_o(folder, arch):
    write_sources(folder)
    run(f"clang --target={arch}-apple-macos11 -O1 -g -c one.c two.c", folder)
    link = f"-arch {arch} -platform_version macos 11 11 -undefined dynamic_lookup"
    run(f"ld64.lld {link} one.o two.o -o app", folder)
    run("dsymutil app", folder)
    uuid = run("llvm-dwarfdump --uuid app", folder).split()[1].replace("-", "")
    rows = map(str.split, run("llvm-nm -n app", folder).splitlines())
    starts = [
        (r[2][1:], int(r[0], 16) - MACH_BASE) for r in rows if r[1] in "tT" and "mh_" not in r[2]
    ]
    return Lib("app", "/Users/me/app", "app", "/Users/me/app", uuid + "0", uuid), starts


def instructions(binary, base):
    """Return each instruction's address and bytes, without padding."""
    listing = run(["llvm-objdump", "-d", binary], binary.parent)
    rows = re.findall(r"(?m)^ *([0-9a-f]+): ((?:\w\w )+)\s*(\w+)", listing)
    return {
        int(a, 16) - base: bytes.fromhex(b)
        for a, b, op in rows
        if not op.startswith(("nop", "int3"))
    }


def test_fat_mach_o_with_dsym(tmp_path):
    built = {arch: build_mach_o(tmp_path / arch, arch) for arch in ("x86_64", "arm64")}
    inner = "app.dSYM/Contents/Resources/DWARF/app"
    (tmp_path / "fat" / inner).parent.mkdir(parents=True)
    for name in ("app", inner):
        run(f"llvm-lipo -create x86_64/{name} arm64/{name} -output fat/{name}", tmp_path)
    run("llvm-strip fat/app", tmp_path)
    symbolizer = symbolizer_for(tmp_path / "fat")
    for arch, (lib, starts) in built.items():
        code = instructions(tmp_path / arch / "app", MACH_BASE)
        want = llvm_chains(tmp_path / arch / inner, code, MACH_BASE)
        assert max(map(len, want)) == 3
        want = [[(name.removeprefix("_"), *rest) for name, *rest in chain] for chain in want]
        assert chains(symbolizer, lib, list(code)) == want
        assert [row[:2] for row in symbols(symbolizer, lib, [at for _, at in starts])] == starts
        found = symbolizer.code(lib, at := starts[1][1], len(code[at]))
        assert (found.arch, found.data) == (arch.replace("arm64", "aarch64"), code[at])
        assert symbolizer.status(lib).why is None

    shutil.rmtree(tmp_path / "fat" / "app.dSYM")
    stripped = symbolizer_for(tmp_path / "fat")
    helper = next(at for name, at in starts if name == "helper")
    assert symbols(stripped, lib, [helper + 4])[0][:2] == (f"fun_{helper:x}", helper)


def test_mach_o_stubs_are_named(tmp_path):
    write_sources(tmp_path)
    run("clang --target=arm64-apple-macos11 -O1 -c one.c", tmp_path)
    link = "-arch arm64 -platform_version macos 11 11 -undefined dynamic_lookup"
    run(f"ld64.lld {link} one.o -o app", tmp_path)
    uuid = run("llvm-dwarfdump --uuid app", tmp_path).split()[1].replace("-", "")
    stub = re.search(
        r"0x(\w+) +\d+ _other", run("llvm-objdump --macho --indirect-symbols app", tmp_path)
    )
    at = int(stub[1], 16) - MACH_BASE
    lib = Lib("app", debug_id=uuid + "0")
    assert symbols(symbolizer_for(tmp_path), lib, [at + 4]) == [("other@plt", at, 12)]


@pytest.fixture
def windows(tmp_path):
    write_sources(tmp_path)
    run("clang --target=x86_64-pc-windows-msvc -O1 -g -gcodeview -c one.c two.c", tmp_path)
    run("lld-link /debug /entry:main /export:hot /nodefaultlib one.o two.o /out:app.exe", tmp_path)
    guid = re.search(r"GUID: \{(.*)\}", run("llvm-pdbutil dump --summary app.pdb", tmp_path))[1]
    folder = "C:\\Users\\me\\"
    return Lib(
        "App.exe", folder + "App.exe", "app.pdb", folder + "app.pdb", guid.replace("-", "") + "1"
    )


def test_pe_with_pdb(tmp_path, windows):
    code = instructions(tmp_path / "app.exe", PE_BASE)
    symbolizer = symbolizer_for(tmp_path)
    found = chains(symbolizer, windows, list(code))
    assert found[0][0][0] == "hot(int)"
    got = [[(name.partition("(")[0], *rest) for name, *rest in chain] for chain in found]
    want = llvm_chains(tmp_path / "app.exe", code, PE_BASE)
    assert [chain[-1][:2] for chain in got] == [chain[-1][:2] for chain in want]
    # `helper` has two lines at one address, of which readers may take either.
    assert [c[-1] for c in got if c[-1][0] != "helper"] == [
        c[-1] for c in want if c[-1][0] != "helper"
    ]
    # LLVM 14 misreads the lines of inlined code in a PDB, so these are from the source.
    inlined = {tuple(chain[:-1]) for chain in got}
    assert inlined == {(), (("mix", "mix.h", 5),), (("rotate", "mix.h", 2), ("mix", "mix.h", 5))}
    listing = run("llvm-pdbutil dump --symbols app.pdb", tmp_path)
    sizes = re.findall(r"PROC32.*`(\w+)`\n.*addr = 0001:(\d+), code size = (\d+)", listing)
    rows = [(name, 0x1000 + int(at), int(size)) for name, at, size in sizes]
    assert len(rows) == 5
    found = symbols(symbolizer, windows, [row[1] for row in rows])
    assert [(name.partition("(")[0], *rest) for name, *rest in found] == rows
    assert symbolizer.code(windows, 0x1000, len(code[0x1000])).data == code[0x1000]
    assert symbolizer.status(windows).debug_file == str(tmp_path / "app.pdb")

    (tmp_path / "app.pdb").unlink()
    named = {row[0]: row for row in rows}
    assert symbols(symbolizer, windows, [named["hot"][1], named["other"][1]]) == [
        named["hot"],
        (f"fun_{named['other'][1]:x}", *named["other"][1:]),
    ]


def test_mingw_binary_with_dwarf(tmp_path):
    write_sources(tmp_path, {"main.c": "int __main(void) { return 0; }\n"})
    write_sources(tmp_path)
    run("clang --target=x86_64-w64-windows-gnu -O1 -gdwarf-4 -c one.c two.c main.c", tmp_path)
    run("ld.lld -m i386pep --entry main one.o two.o main.o -o app.exe", tmp_path)
    header = run("llvm-readobj --file-headers app.exe", tmp_path)
    stamp = int(re.search(r"TimeDateStamp: .*\(0x(\w+)\)", header)[1], 16)
    size = int(re.search(r"SizeOfImage: (\d+)", header)[1])
    lib = Lib("app.exe", code_id=f"{stamp:08X}{size:x}")
    code = list(instructions(tmp_path / "app.exe", PE_BASE))[:30]
    assert chains(symbolizer_for(tmp_path), lib, code) == llvm_chains(
        tmp_path / "app.exe", code, PE_BASE
    )


BREAKPAD = """\
MODULE windows x86_64 0123456789ABCDEF0123456789ABCDEF2 xul.pdb
FILE 0 main.cpp
FILE 1 vec.h
INLINE_ORIGIN 0 Vec::at(int)
FUNC m 1000 30 0 run(int, char)
INLINE 0 12 0 0 1010 10
1000 10 11 0
1010 10 7 1
1020 10 13 0
PUBLIC 2000 0 exported
PUBLIC 2040 0 last
"""


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_breakpad_file_in_a_symbol_store(tmp_path, newline):
    lib = Lib("xul.dll", debug_name="xul.pdb", debug_id="0123456789ABCDEF0123456789ABCDEF2")
    path = tmp_path / "xul.pdb" / lib.debug_id / "xul.sym"
    path.parent.mkdir(parents=True)
    path.write_text(BREAKPAD, newline=newline)
    symbolizer = symbolizer_for(tmp_path)
    run_ = "run(int, char)"
    assert chains(symbolizer, lib, [0x1004, 0x1014]) == [
        [(run_, "main.cpp", 11)],
        [("Vec::at(int)", "vec.h", 7), (run_, "main.cpp", 12)],
    ]
    assert symbols(symbolizer, lib, [0x102F, 0x1030, 0x2010]) == [
        (run_, 0x1000, 0x30),
        None,
        ("exported", 0x2000, 0x40),
    ]
