"""Each parser that we wrote: sound inputs, and a function that parses one and uses the result."""

import contextlib
import functools
import gzip
import io
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import orjson

from profviewer.analysis.engine import Engine
from profviewer.analysis.query import Query
from profviewer.analysis.view import View
from profviewer.diff.saved.reading import open_saved
from profviewer.errors import ProfileError
from profviewer.formats.json.scanner import ColumnScanner
from profviewer.formats.json.text import JsonText
from profviewer.formats.options import ReadOptions
from profviewer.formats.read import read_bytes
from profviewer.formats.snapshot import read_snapshot, write_snapshot
from profviewer.formats.write import write_profile
from profviewer.model.profile import Lib
from profviewer.report.comparison import diff_report
from profviewer.symbols.base import SymbolOptions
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
from profviewer.system.progress import SILENT
from profviewer.workspace.opening import open_session
from profviewer.workspace.options import OpenOptions
from profviewer.workspace.reading import read_file
from tests.formats.importers import jfr_writing, specimens
from tests.formats.importers.perf_data import writing
from tests.formats.importers.reading import encoded, read
from tests.support import DEMOS, recording
from tests.symbols.helpers import run
from tests.symbols.programs import build, write_sources

ADDRESSES = [0, 5, 20, 40, 0x1000, 0x1010, 0x1120, 0x1300, 0x1663, 2**32 - 1]
DEBUG_ID = "AB981F938C16EC3F481673C459DCA5390"


@dataclass(frozen=True)
class Target:
    seeds: Callable[[], list]
    parse: Callable[[bytes, Path], object]  # the data, and a file that it may overwrite

    def inputs(self):
        return [encoded(seed) for seed in self.seeds()]


def _use(profile):
    for index in range(min(len(profile.threads), 2)):
        assert np.isfinite(View(Engine(profile), Query(threads=(index,))).functions.total).all()


def _profile(data, file):
    profile = read_bytes(data)
    _use(profile)
    if len(data) % 4 == 0:  # saving is slow, so only some are saved
        saved = file.with_suffix(".jslb" if len(data) % 8 else ".json")
        try:
            write_profile(profile, saved)
            read_bytes(saved.read_bytes())
        except ProfileError as error:
            raise AssertionError("what opened is not saved, or does not open again") from error


def _saved(content, suffix):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"profile{suffix}")
        write_profile(read(content), path)
        return path.read_bytes()


def _processed():
    # samply's version keeps tables in each thread. Its two smallest threads with samples will do.
    old = orjson.loads(gzip.decompress((DEMOS / "native/a/run1.json.gz").read_bytes()))
    old["threads"].sort(key=lambda thread: thread["samples"]["length"] or 10**9)
    del old["threads"][2:]
    return [old, _saved(specimens.gecko(), ".json"), _saved(specimens.PERF, ".json")]


def _archives():
    text, archive = specimens.FOLDED.encode(), io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as members:
        members.writestr(zipfile.ZipInfo("a.folded"), text)
    packed = gzip.compress(text, mtime=0)
    return [
        packed,
        gzip.compress(packed, mtime=0),
        archive.getvalue(),
        text.decode().encode("utf-16"),
    ]


def _columns():
    numbers = [*range(-5, 40), None, 0.25, 1e21, 2**40]
    return [{"a": numbers, "b": {"c": list(range(60)), "d": "[1,2,3,4,5,6,7,8,9]"}, "e": [numbers]}]


def _scanned(data, file):
    """The scanner must agree with the JSON parser on every text that both accept."""
    text = JsonText(500)
    scanner = ColumnScanner(text, stride=8, piece=32)
    for at in range(0, len(data), 1 + len(data) // 7):
        scanner.feed(data[at : at + 1 + len(data) // 7])
    scanner.finish()
    document = text.parse(is_whole=not scanner.columns)
    scanner.restore(document, keep_arrays=False)
    if not text.warnings:
        assert _rounded(document) == _rounded(orjson.loads(data))


def _rounded(value):
    if isinstance(value, dict):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list):
        return [*map(_rounded, value)]
    return float(value) if type(value) is int else value


def _from_file(parse):
    def from_file(data, file):
        file.write_bytes(data)
        parse(file)

    return from_file


def _snapshot_seed():
    file = io.BytesIO()
    write_snapshot(read(specimens.gecko()), file)
    return [file.getvalue()]


def _snapshot(data, file):
    # With the checksum mended, so that the damage reaches the parser.
    body, start, magic = data[:-20], data[-20:-12], data[-8:]
    file.unlink(missing_ok=True)
    file.write_bytes(body + start + struct.pack("<I", zlib.crc32(body)) + magic)
    with file.open("rb") as opened:
        read_snapshot(opened)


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


def _perf_data_seeds():
    modes = ("pipe", "zstd", "events", "group")
    event = writing.Event(fields=" ".join(writing.FIELDS), branch_format=1 << 11, mask=1 << 30)
    sample = event.sample(9, 0x1010, 0x1105, read=bytes(8), registers=[5], stack=bytes(16))
    records = [event.kernel(2**63, 99), event.mmap(1, 0x1000, 0x1000, "//anon"), sample]
    records += [event.fork(2, 8, 8), event.switch(3, True), event.switch(10, False)]
    built = [write([event], records, "aarch64") for write in (writing.perf_data, writing.piped)]
    return [*built, *(recording("perf-data", f"{mode}.perf.data").read_bytes() for mode in modes)]


def _perf_data_with_stacks():
    """A few of the real samples, with only the start of each dump, so that damage meets fields."""
    data, records = recording("perf-data", "dwarf.perf.data").read_bytes(), []
    at, size = struct.unpack_from("<QQ", data, 40)
    table, end = struct.unpack_from("<Q", data, 24)[0], at + size
    while at < end:
        kind, misc, size = struct.unpack_from("<IHH", data, at)
        body, at = data[at + 8 : at + size], at + size
        if kind == 9 and at % 9 == 0:
            head, stack = body.split(writing.words(8192), 1)
            body = head + writing.words(256) + stack[:256] + writing.words(256) + body[-8:]
        if kind < 64 and len(body) < 1000:
            records.append(writing.record(kind, body, misc))
    attribute = writing.record(64, data[table : table + 128])
    return [b"PERFILE2" + writing.words(16) + attribute + b"".join(records)]


def _with_binaries(data, file):
    file.write_bytes(data)
    options = ReadOptions(symbol_dirs=(str(recording("perf-data")),))
    _use(read_file(file, options, False, SILENT).profile)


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


def _beside(folder, profile, name):
    """The damaged file takes the place of `name`, in a copy of a recording's folder."""

    def parse(data, file):
        if not (copy := file.with_name(folder.replace("/", "-"))).exists():
            shutil.copytree(recording(folder), copy)
        (copy / name).write_bytes(data)
        options = OpenOptions(symbols=SymbolOptions(use_cache=False))
        with contextlib.closing(open_session(copy / profile, options)) as session:
            _use(session.profile)

    return Target(lambda: [recording(folder, name).read_bytes()], parse)


def _saved_part(name):
    """The damaged part goes into a sound archive, so that the damage reaches its reader."""
    saved = Path(__file__).parents[1] / "data/saved/version-1.pvcmp"

    def parse(data, file):
        with zipfile.ZipFile(saved) as sound, zipfile.ZipFile(file, "w") as damaged:
            for member in sound.namelist():
                damaged.writestr(member, data if member == name else sound.read(member))
        comparison = open_saved(file, OpenOptions()).comparison
        diff_report(comparison, comparison.difference())

    return Target(lambda: [zipfile.Path(saved, name).read_bytes()], parse)


def _profiles(*seeds):
    return Target(lambda: [seed() if callable(seed) else seed for seed in seeds], _profile)


TARGETS = {
    "processed": Target(_processed, _profile),
    "jslb": _profiles(lambda: _saved(specimens.gecko(), ".jslb")),
    "json-columns": Target(_columns, _scanned),
    "snapshot": Target(_snapshot_seed, _snapshot),
    "archives": Target(_archives, _profile),
    "gecko": _profiles(specimens.gecko),
    "devtools": _profiles(specimens.devtools, specimens.cleopatra),
    "perf-script": _profiles(specimens.PERF, specimens.PERF_FLAT),
    "folded": _profiles(specimens.FOLDED, "a<[u8; 4]>;La/B;::c(La/D;)La/E;;f+4 2\n"),
    "austin": _profiles(specimens.AUSTIN),
    "bcc": _profiles(specimens.BCC),
    "bpftrace": _profiles(specimens.BPFTRACE),
    "dtrace": _profiles(specimens.DTRACE),
    "macos-sample": _profiles(specimens.MACOS_SAMPLE),
    "stackprof": _profiles(specimens.stackprof),
    "cpuprofile": _profiles(specimens.cpuprofile),
    "chrome-trace": _profiles(specimens.trace),
    "speedscope": _profiles(specimens.speedscope),
    "pprof": _profiles(specimens.pprof),
    "simpleperf": _profiles(specimens.simpleperf),
    "art": _profiles(specimens.art, lambda: specimens.art(streaming=True)),
    "cprofile": _profiles(specimens.cprofile),
    "callgrind": _profiles(specimens.CALLGRIND, specimens.CALLGRIND.replace(") f", ") f'2'main")),
    "jfr": _profiles(jfr_writing.chunk() + jfr_writing.chunk(1, "5 ms")),
    "dhat": _profiles(specimens.dhat),
    "perf-data": Target(_perf_data_seeds, _profile),
    "perf-data-dwarf": Target(_perf_data_with_stacks, _with_binaries),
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
    "source-map": _beside("source-maps/node-ts", "a.cpuprofile", "dist/app.js.map"),
    "wasm": _beside("runtimes/node-wasm", "a.cpuprofile", "work.wasm"),
    "comparison-index": _saved_part("profviewer-comparison.json"),
    "comparison-code": _saved_part("code.json"),
}
