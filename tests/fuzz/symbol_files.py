"""The readers of binaries, debug information, jitdumps and lists of symbols."""

import functools
import shutil
import struct
import tempfile
from pathlib import Path

import numpy as np
import orjson

from profviewer.errors import ProfileError
from profviewer.model.profile import Lib
from profviewer.symbols.binary.base import PinnedFile, Rank, reading
from profviewer.symbols.binary.elf import ElfFile
from profviewer.symbols.binary.foreign import BreakpadFile
from profviewer.symbols.binary.opening import open_objects
from profviewer.symbols.cfi.tables import UnwindTables
from profviewer.symbols.dwarf.companions import Companions
from profviewer.symbols.dwarf.reader import DwarfReader
from profviewer.symbols.dwarf.sections import Sections
from profviewer.symbols.find.placement import misses_instructions
from profviewer.symbols.jit.dump import JitDump
from profviewer.symbols.native.host import ParserHost
from profviewer.symbols.providers.build import BinarySource
from profviewer.symbols.providers.extract import Extract
from profviewer.symbols.providers.perf_map import PerfMap
from profviewer.symbols.providers.sidecar import Sidecar
from profviewer.symbols.recorded.generated import read_jitdump
from profviewer.symbols.recorded.kernel import Kallsyms
from profviewer.symbols.search import Search
from tests.formats.importers import specimens
from tests.fuzz.target import Target
from tests.support import DEMOS
from tests.symbols.helpers import run
from tests.symbols.programs import build, write_sources

ADDRESSES = [0, 5, 20, 40, 0x1000, 0x1010, 0x1120, 0x1300, 0x1663, 2**32 - 1]
DEBUG_ID = "AB981F938C16EC3F481673C459DCA5390"


def _from_file(parse):
    def from_file(data, file):
        file.write_bytes(data)
        parse(file)

    return from_file


def _query(source):
    for found in filter(None, source.lookup(ADDRESSES)):
        source.code(found.symbol.address, found.symbol.size or 16)


def _jitdump_seed():
    def record(kind, body):
        return struct.pack("<IIQ", kind, 16 + len(body), 1) + body

    def function(index, name):
        at = 0x7000 + 64 * index
        entries = b"".join(struct.pack("<QII", at + i, i + 1, 1) + b"/a.js\0" for i in (0, 4, 9))
        load = struct.pack("<IIQQQQ", 1, 1, at, at, 16, index) + name + b"\0" + b"\x90" * 16
        return record(2, struct.pack("<QQ", at, 3) + entries) + record(0, load)

    header = struct.pack("<4sIIIIIQQ", b"DTiJ", 1, 40, 62, 0, 1, 1, 0)
    names = (b"JS:*f /a.js:1:2", b"JS:~g /a.js:5:1", b"Builtin:Call")
    return [header + b"".join(map(function, range(3), names))]


def _jitdump(file):
    dump = JitDump(file)
    try:
        _query(dump)
        read_jitdump(file, Lib("jit-1.dump"))
    finally:
        dump.close()


def _symbols_of(kind):
    def parse(file):
        with reading(file):
            found = kind(PinnedFile.pin(file))
            found.debug_links()
            for rank in Rank:
                found.symbols(rank, np.array(ADDRESSES))
            found.code(0x1120, 64)

    return parse


def _spread_over(binary):
    code = (range(s.address, s.address + s.size, s.size // 40 + 1) for s in binary.segments[:4])
    return [at for at in (*ADDRESSES, *(at for span in code for at in span)) if 0 <= at < 2**62]


def _elf(file):
    _symbols_of(ElfFile)(file)
    with reading(file):
        binary = ElfFile(PinnedFile.pin(file))
        binary.slots([s.address - binary.base for s in binary.elf.named.values()])
        source = BinarySource([binary], ParserHost(isolated=True), Search(None, ()))
        misses_instructions(source, _spread_over(binary))


def _unwind_tables(file):
    with reading(file):
        binary = ElfFile(PinnedFile.pin(file))
    tables = UnwindTables(binary)
    for address in _spread_over(binary):
        tables.rule(address)


KALLSYMS = "ffffffff81000000 T _text\nffffffff81000040 t f\nffffffffa0000000 t g\t[m]\n"


def _kallsyms(file):
    with reading(file):
        symbols = Kallsyms(file.read_bytes())
        symbols.address_of("_text")
    symbols.find(np.array([0, 0xFFFFFFFF81000041, 2**64 - 1], np.uint64))


def _dwarf(file):
    with reading(file):
        binary = ElfFile(PinnedFile.pin(file))
        reader = DwarfReader(Sections(binary.elf), Companions(binary, [file], Search(None, ())))
        for address in _spread_over(binary):
            reader.chain(address + binary.base)
        assert all(len(digest) == 32 for digest in reader.checksums.values())


@functools.cache
def _binaries():
    """Compilers and DWARF versions use different forms and sections."""
    seeds = [(DEMOS / "native/a/particles").read_bytes()]
    for compiler, flags in (
        ("gcc", "-O2 -gdwarf-4 -no-pie"),
        ("gcc", "-O2 -gdwarf-3 -gz -flto"),
        ("clang", "-O2 -gdwarf-5 -ffunction-sections"),
    ):
        if shutil.which(compiler):
            with tempfile.TemporaryDirectory() as folder:
                seeds.append(build(Path(folder), flags, compiler).read_bytes())
    return seeds


@functools.cache
def _foreign_binaries():
    """A Mach-O file, and a PE file from each family of linkers."""
    mach_o = "-arch arm64 -platform_version macos 11 11 -undefined dynamic_lookup"
    windows = "/debug /entry:main /export:hot"
    mingw = "-m i386pep --entry main"
    seeds = []
    for target, link in (
        ("arm64-apple-macos11", f"ld64.lld {mach_o} one.o -o app.bin"),
        ("x86_64-pc-windows-msvc", f"lld-link {windows} one.o two.o /out:app.bin"),
        ("x86_64-w64-windows-gnu", f"ld.lld {mingw} one.o two.o main.o -o app.bin"),
    ):
        with tempfile.TemporaryDirectory() as name:
            write_sources(folder := Path(name), {"main.c": "int __main(void) { return 0; }\n"})
            write_sources(folder)
            run(f"clang --target={target} -O1 -c one.c two.c main.c", folder)
            run(link, folder)
            seeds.append((folder / "app.bin").read_bytes())
    return seeds


_HOST = ParserHost(isolated=True)


def _foreign(file):
    for binary in open_objects(PinnedFile.pin(file), _HOST):
        _query(BinarySource([binary], _HOST, Search(None, ())))


def _sidecar(file):
    if symbols := Sidecar(file).symbols(Lib("a", debug_id=DEBUG_ID)):
        _query(symbols)


def _perf_map(file):
    for debug_id in ("", "0" * 33):
        _query(PerfMap(file, Lib("perf-1.map", debug_id=debug_id)))


def _extract(data, file):
    try:
        document = orjson.loads(data)
    except orjson.JSONDecodeError as error:
        raise ProfileError("not JSON") from error
    _query(Extract.from_json(document, "the packed symbols"))


BREAKPAD = f"""\
MODULE Linux x86_64 {DEBUG_ID} a
INFO CODE_ID {specimens.BUILD_ID}
FILE 0 a.c
FUNC 1000 20 0 main
1000 20 3 0
FUNC m 1100 40 0 f(int)
PUBLIC 1300 0 g
"""
SIDECAR = {
    "string_table": ["UNKNOWN", "main", "a.c"],
    "data": [
        {
            "debug_id": "ab981f93-8c16-ec3f-4816-73c459dca539",
            "symbol_table": [
                {
                    "rva": 0,
                    "size": 9,
                    "symbol": 1,
                    "frames": [{"function": 1, "file": 2, "line": 3}],
                }
            ],
            "known_addresses": [[0, 0], [5, 0]],
        }
    ],
}
EXTRACT = {
    "version": 1,
    "texts": ["main", "a.c"],
    "symbols": [[0, 9, 0]],
    "frames": [[0, 1, 3]],
    "results": [[0, None, 0]],
    "spans": [[0, 9, 0]],
    "code": [[0, "x86_64", None, "kJCQ"]],
}


TARGETS = {
    "unwind-tables": Target(_binaries, _from_file(_unwind_tables)),
    "kallsyms": Target(lambda: [KALLSYMS], _from_file(_kallsyms)),
    "jitdump": Target(_jitdump_seed, _from_file(_jitdump)),
    "elf": Target(_binaries, _from_file(_elf)),
    "dwarf": Target(_binaries, _from_file(_dwarf)),
    "mach-o-and-pe": Target(_foreign_binaries, _from_file(_foreign)),
    "breakpad": Target(lambda: [BREAKPAD], _from_file(_symbols_of(BreakpadFile))),
    "sidecar": Target(lambda: [SIDECAR], _from_file(_sidecar)),
    "perf-map": Target(lambda: ["1000 20 JS:*f a.js:1\n0x1100 0x40 g\n"], _from_file(_perf_map)),
    "packed-symbols": Target(lambda: [EXTRACT], _extract),
}
