"""The readers of profiles and saved comparisons, and of the files that lie beside a profile."""

import contextlib
import gzip
import io
import shutil
import struct
import tempfile
import zipfile
import zlib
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
from profviewer.report.comparison import diff_report
from profviewer.symbols.base import SymbolOptions
from profviewer.system.progress import SILENT
from profviewer.workspace.opening import open_session
from profviewer.workspace.options import OpenOptions
from profviewer.workspace.reading import read_file
from tests.formats.importers import jfr_writing, specimens
from tests.formats.importers.perf_data import writing
from tests.formats.importers.reading import read
from tests.fuzz.target import Target
from tests.support import DEMOS, recording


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
            if str(error).endswith("save as JSON"):  # a limit of JsonSlabs, which it states
                return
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
    size = 1 + len(data) // 7
    scanner.scan(data[at : at + size] for at in range(0, len(data), size))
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
    "source-map": _beside("source-maps/node-ts", "a.cpuprofile", "dist/app.js.map"),
    "wasm": _beside("runtimes/node-wasm", "a.cpuprofile", "work.wasm"),
    "comparison-index": _saved_part("profviewer-comparison.json"),
    "comparison-code": _saved_part("code.json"),
}
