"""Formats that we know and do not read, and what to do with them instead."""

from __future__ import annotations

import re
from typing import Any

from profviewer.errors import ProfileError
from profviewer.formats.options import ReadOptions
from profviewer.system.progress import Progress

_RECORD = "Record it with `profviewer record -- PROGRAM`."
_BESIDE = "Open the profile that it belongs to, with --symbols naming this file's folder."
_PPROF = "Convert it with `pprof -proto PROGRAM FILE > out.pb.gz`."

# What it is, a pattern for the start of the file, and the way forward.
_BYTES = (
    (
        "a .NET nettrace file",
        rb"Nettrace",
        "Convert it with `dotnet-trace convert FILE --format Speedscope`.",
    ),
    (
        "a Windows ETL trace",
        rb"(?s).{72}[\x01\x02]\0[\x01\x02]\xc0",
        "On Windows, convert it with `samply import FILE --save-only -o out.json.gz`.",
    ),
    (
        "an Instruments trace or export",
        rb"(?s)bplist00|<\?xml.{0,200}<trace-(?:query-result|toc)"
        rb"|(?:Weight|Running Time)\tSelf[^\n]*Symbol Name",
        "Export it with `xctrace export --input FILE --xpath '//table[@schema=\"time-profile\"]'`, "
        "and convert that with `inferno-collapse-xctrace`.",
    ),
    (
        "a table printed by Python's cProfile (pstats)",
        rb"(?:[^\n]*+\n){0,200}? *+ncalls ++tottime ++percall ++cumtime",
        "Save the profile itself with `python -m cProfile -o out.prof`, and open that.",
    ),
    (
        "a stackprof dump in Ruby's Marshal format",
        rb"(?s)\x04\x08\{.:\x0cversionf.{0,16}:\tmode",
        "Convert it with `stackprof --json FILE > out.json`.",
    ),
    (
        "Austin's binary (MOJO) output",
        rb"MOJ[\x01-\x08]",
        "Convert it with `mojo2austin FILE out.austin`.",
    ),
    (
        "bpftrace's JSON output",
        rb'\{"type": "(?:attached_probes|map)", "(?:data|count)"',
        "Run bpftrace without `-f json`, and open the text that it prints.",
    ),
    (
        "the output of BCC's offwaketime or wakeuptime",
        rb"(?:[^\n]*+\n){0,8}? ++(?:waker|target): ++\S",
        "Run the tool with -f, and open the folded stacks that it prints.",
    ),
    (
        "a macOS spindump report",
        rb"Date/Time:(?:[^\n]*+\n){1,40}?Steps: ++\d",
        "Record with `sample PID -file out.txt` or `samply record --save-only` instead.",
    ),
    (
        "a gprof gmon.out file",
        rb"gmon\x01\0\0\0|gmon\0\0\0\x01",
        "It holds no stacks. Read it with `gprof PROGRAM FILE`.",
    ),
    (
        "a heaptrack recording",
        rb"v [0-9a-f]+ [0-9a-f]+\n[xXI] ",
        "Convert it with `heaptrack_print -f FILE --print-flamegraph out.folded`.",
    ),
    (
        "a Valgrind Massif file",
        rb"desc: [^\n]*+\ncmd: [^\n]*+\ntime_unit:",
        "Record with `valgrind --tool=dhat PROGRAM` instead.",
    ),
    ("a gperftools CPU profile", rb"\0{8}\x03\0{15}|\0{4}\x03\0{7}", _PPROF),
    ("a profile in pprof's old text form", rb"heap profile: *\d|heap_v2/|--- contention", _PPROF),
    (
        "a V8 log",
        rb"v8-version,",
        "Record with `node --cpu-prof` instead, and open the .cpuprofile file.",
    ),
    (
        "a perf report",
        rb"(?:#[^\n]*+\n){0,200}# (?:Total Lost Samples|Samples: [^\n]{1,20} of event)",
        "Open the recording itself, perf.data.",
    ),
    (
        "a flame graph picture",
        rb"(?s)<\?xml.{0,2000}<svg.{0,2000}[Ff]lame ?[Gg]raph",
        "Open the folded stacks that it was drawn from.",
    ),
    ("a jitdump, which holds code and no samples", rb"DTiJ|JiTD", _BESIDE),
    ("a Breakpad symbol file", rb"MODULE \w+ \w+ [0-9A-Fa-f]{32}", _BESIDE),
    ("a PDB symbol file", rb"Microsoft C/C\+\+ MSF 7", _BESIDE),
    ("an ELF binary", rb"\x7fELF", _RECORD),
    ("a Mach-O binary", rb"[\xce\xcf]\xfa\xed\xfe", _RECORD),
    ("a Windows binary", rb"MZ[\x90x]\0", _RECORD),
)

# Fields with which a Perfetto packet starts: trusted uid, clock snapshot, timestamp, sequence id,
# trace configuration, system information, trace UUID, service event.
_PERFETTO = (
    rb"(?s)\n[\x80-\xff]{0,3}[\x01-\x7f](?:[\x18\x32\x40\x50]|[\x8a\xea]\x02|\xca\x05|\xaa\x04)"
)
_COMMENTED_JSON = rb'(?s)(?:\s*+(?:(?:#|//)[^\n]*+|/\*(?>.*?\*/)))++\s*+(?=(?:\[\s*+)?\{\s*+")'
_BINARY = rb"[\0-\x08]"


def read(content: Any, options: ReadOptions, progress: Progress) -> None:
    """Raise ProfileError if the content is in a format that we can name."""
    (_refuse_bytes if isinstance(content, bytes) else _refuse_json)(content)


def _refuse_bytes(data: bytes) -> None:
    head = data[:8192]
    for what, pattern, advice in _BYTES:
        if re.match(pattern, head):
            raise _refusal(what, advice)
    if comment := re.match(_COMMENTED_JSON, head):
        line = comment[0].count(b"\n")
        raise ProfileError(
            "it starts with a comment, which JSON does not allow. "
            f"Remove what comes before the JSON, which starts on line {line + 1}."
        )
    if re.match(_PERFETTO, head) and re.search(_BINARY, head):
        raise _refusal("a Perfetto trace", "Convert it with `traceconv json FILE out.json`.")


def _refuse_json(document: Any) -> None:
    keys = document.keys() if isinstance(document, dict) else set()
    if keys >= {"snapshot", "nodes", "edges"}:
        raise _refusal("a V8 heap snapshot", "Record with `node --heap-prof` instead.")
    if keys >= {"string_table", "data"}:
        raise _refusal("samply's symbol sidecar", "Open the profile that lies beside it.")
    if keys >= {"code", "ticks"}:
        raise _refusal("a preprocessed V8 log", "Record with `node --cpu-prof` instead.")


def _refusal(what: str, advice: str) -> ProfileError:
    return ProfileError(f"this is {what}, which profviewer does not open. {advice}")
