import random
import re
import shutil
import subprocess

import pytest

from profviewer.errors import ProfileError
from profviewer.symbols.base import Symbol
from profviewer.symbols.jit import lines
from profviewer.symbols.jit.dump import JitDump
from tests.support import expected, recording
from tests.symbols.jit.dumps import NOP4, dump, load, record, v8_load

DEMO = recording("jit/run1/jit-19889.dump")


@pytest.fixture
def opened(tmp_path):
    dumps = []

    def open_bytes(data):
        path = tmp_path / f"jit-{len(dumps)}.dump"
        path.write_bytes(data)
        dumps.append(JitDump(path))
        return dumps[-1]

    yield open_bytes
    for each in dumps:
        each.close()


def places(jitdump, start, count):
    """Return (function, file, line) at the first `count` instructions of the load at `start`."""
    found = jitdump.lookup([start + 4 * step + 1 for step in range(count)])
    return [
        (f.frames[0].function, f.frames[0].file, f.frames[0].line) if f.frames else None
        for f in found
    ]


@pytest.mark.parametrize(
    "name", ["run1/run1.json.gz", "run2/run2.json.gz", "node20/node20.json.gz"]
)
def test_ids_symbols_and_code_match_the_corpus(name):
    facts = expected("jit")["profiles"][name]
    lib, hot = facts["bundledLibs"][0], facts["hotFunction"]
    jitdump = JitDump(recording("jit", lib["file"]))
    assert jitdump.debug_id == lib["breakpadId"]
    for row in facts["selfBySymbol"]:
        last_byte = row["address"] + row["size"] - 1
        symbol = Symbol(row["address"], row["size"], row["symbol"])
        assert jitdump.lookup([last_byte])[0].symbol == symbol
    assert jitdump.code(hot["address"], hot["size"]).data.hex() == hot["codeHex"]
    jitdump.close()


@pytest.mark.parametrize("order", "<>")
def test_addresses_are_sums_of_sizes_and_plain_lines_are_taken_as_written(opened, order):
    entries = [(0, 3, 0, b"a.wat"), (8, 9, 0, b"longer/b.wat")]
    records = [load("f", b"\xc3" * 5, order=order), record(4, bytes(24), order)]
    records.append(load("g", at=0x5000, entries=entries, order=order))
    jitdump = opened(dump(*records, order=order, v8=False))
    assert [f and f.symbol.name for f in jitdump.lookup([0, 4, 5, 36, 37])] == [
        "f",
        "f",
        "g",
        "g",
        None,
    ]
    assert places(jitdump, 5, 3) == [*[("g", "a.wat", 3)] * 2, ("b.wat", "longer/b.wat", 9)]
    assert jitdump.code(5, 32).load_address == 0x5000
    assert jitdump.lookup([0x5000])[0].symbol == Symbol(5, 32, "g")


def test_a_cut_off_file_gives_the_whole_records_before_the_cut(opened):
    records = [load("f"), v8_load("JS:*g /app/a.js:1:5", (2, 3)), load("h")]
    data, ends = dump(*records), [len(dump(*records[:count])) for count in (1, 2, 3)]
    for length in range(40, len(data) + 1, 3):
        found = opened(data[:length]).lookup([0, 32, 64])
        assert [item is not None for item in found] == [end <= length for end in ends]
    assert opened(data[:-1]).truncated
    assert not opened(data).truncated


@pytest.mark.parametrize("data", [b"", b"DTiJ", b"\x7fELF" + bytes(100)])
def test_what_is_no_jitdump_is_refused_by_name(opened, data):
    with pytest.raises(ProfileError, match=r"jit-0\.dump: not a jitdump"):
        opened(data)


def test_mutations_give_answers_or_our_own_error(opened):
    rng = random.Random(1)
    baseline = v8_load("JS:^f /app/a.js:1:5", (2, 3), (3, 3))
    clean = dump(baseline, v8_load("JS:*f /app/a.js:1:5", (2, 3), (3, 3)))
    outcomes = set()
    for _ in range(400):
        data = bytearray(clean)
        for _ in range(rng.randint(1, 4)):
            data[rng.randrange(len(data))] = rng.choice([0, 1, 0xFF, rng.randrange(256)])
        try:
            jitdump = opened(bytes(data))
            outcomes.add(any(found and found.frames for found in jitdump.lookup(range(0, 70, 5))))
            jitdump.close()
        except ProfileError:
            outcomes.add("refused")
    assert outcomes == {True, False, "refused"}


def test_shifted_lines_under_damaged_names_are_recovered(opened):
    jitdump = opened(dump(v8_load("JS:*f /app/a.js:4:11", (4, 11), (5, 3), (7, 9))))
    assert places(jitdump, 0, 4) == [("f", "file:///app/a.js", line) for line in (4, 5, 7, 7)]
    assert jitdump.lookup([0])[0].note == lines.RECOVERED


@pytest.mark.parametrize(
    ("name", "step", "note"),
    [("JS:*f /app/a.js:4:11", 3, lines.DAMAGED), ("JS:^f /app/a.js:4:11", 4, lines.BYTECODE)],
)
def test_lines_that_are_not_of_instructions_are_discarded(opened, name, step, note):
    jitdump = opened(dump(v8_load(name, (5, 3), (6, 3), (7, 9), step=step)))
    assert places(jitdump, 0, 3) == [None] * 3
    assert jitdump.lookup([0])[0].note == note


HOST = v8_load("JS:^host /app/main.js:10:14", (11, 3), (12, 9))
MIX = v8_load("JS:^mix /app/lib.js:1:13", (2, 5), (3, 7))
OPTIMISED = v8_load("JS:*host /app/main.js:10:14", (11, 3), (2, 5), (3, 7), (12, 9))
IN_HOST = [("host", "file:///app/main.js", line) for line in (11, 12)]


def test_code_inlined_from_another_script_gets_that_script(opened):
    inlined = [("mix", "file:///app/lib.js", line) for line in (2, 3)]
    assert places(opened(dump(OPTIMISED, HOST, MIX)), 0, 4) == [IN_HOST[0], *inlined, IN_HOST[1]]


@pytest.mark.parametrize(
    "others",
    [
        pytest.param([], id="nothing explains the positions"),
        pytest.param([MIX, v8_load("JS:^twin /app/b.js:1:14", (2, 5), (3, 7))], id="two do"),
        pytest.param(
            [load("JS:+a /app/main.js:1:11"), load("JS:+b /app/lib.js:1:11")], id="two might"
        ),
    ],
)
def test_positions_whose_script_is_in_doubt_get_no_line(opened, others):
    jitdump = opened(dump(OPTIMISED, HOST, *others))
    assert places(jitdump, 0, 4) == [IN_HOST[0], None, None, IN_HOST[1]]
    assert jitdump.lookup([0])[0].note == lines.PARTLY


def test_one_chance_position_does_not_move_a_line_to_another_script(opened):
    stranger = v8_load("JS:^other /app/lib.js:1:15", *((line, 3) for line in range(2, 9)))
    jitdump = opened(dump(v8_load("JS:*f /app/a.js:1:11", (2, 9), (5, 3)), stranger))
    assert places(jitdump, 0, 2) == [("f", "file:///app/a.js", 2), None]


def test_the_demo_has_lines_of_inlined_callees():
    jitdump = JitDump(DEMO)
    frames = {
        f for found in jitdump.lookup(range(2355840, 2355840 + 1140)) for f in found.frames[:1]
    }
    assert {f.line for f in frames if f.function == "escapeTime"} == {18, 19, 20, 22}
    assert {f.line for f in frames if f.function == "mandelbrot"} == {27, 29, 30, 31, 34}
    jitdump.close()


def test_only_wanted_code_is_read(opened, monkeypatch):
    jitdump = opened(dump(*(load(f"f{n}", NOP4 * 4, at=2**40 + 64 * n) for n in range(20_000))))
    reads, read = [], jitdump._file._read
    monkeypatch.setattr(jitdump._file, "_read", lambda *span: reads.append(span) or read(*span))
    assert jitdump.lookup([16 * 12_345])[0].symbol.name == "f12345"
    assert jitdump.code(16 * 12_345, 16).data == NOP4 * 4
    assert [size for _, size in reads] == [16]


LIBRARY = """'use strict';

exports.mix = function mix(a, b) {
  let x = (a * 31 + b) | 0;
  x ^= x >>> 7;
  return x % 1009;
};
"""
MAIN = """const { mix } = require('./library.js');
function work(n) {
  let sum = 0;
  for (let i = 0; i < n; i++) sum = mix(sum, i) + (i % 17);
  return sum;
}
for (let round = 0; round < 300; round++) work(5000);
"""


@pytest.mark.skipif(not shutil.which("node"), reason="needs node")
def test_recovered_lines_are_those_that_node_prints(tmp_path):
    (tmp_path / "library.js").write_text(LIBRARY)
    (tmp_path / "main.js").write_text(MAIN)
    flags = "--perf-prof --always-sparkplug --no-concurrent-recompilation --no-use-osr"
    command = [
        "node",
        *flags.split(),
        "--print-opt-code",
        "--print-opt-code-filter=work",
        "main.js",
    ]
    printed = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, timeout=60
    ).stdout
    listing = printed.rpartition("--- Optimized code ---")[2]
    if "Source positions" not in listing:
        pytest.skip("this node prints no source positions")
    jitdump = JitDump(next(tmp_path.glob("jit-*.dump")))
    start = jitdump.symbol_at(int(re.search(r"Instructions \(.*\n(0x\w+)", listing)[1], 16)).address
    table = listing.partition("Source positions")[2].partition("Inlined functions")[0]
    positions = dict(re.findall(r"^ +([0-9a-f]+) +(\d+)", table, re.MULTILINE))
    files = set()
    for offset, character in positions.items():
        frame = jitdump.lookup([start + int(offset, 16)])[0].frames[0]
        text = LIBRARY if frame.file.endswith("library.js") else MAIN
        assert frame.line == text.count("\n", 0, int(character)) + 1
        files.add(frame.file.rpartition("/")[2])
    assert files == {"main.js", "library.js"}
    jitdump.close()


@pytest.mark.parametrize(("first", "shift"), [(0, 64), (0, 0), (-48, 0)])
def test_llvms_shift_is_removed_and_erlangs_early_start_is_kept(opened, first, shift):
    entries = [(first, 3, 0, b"a.c"), (8, 5, 0, b"\xff")]
    jitdump = opened(dump(load("f", entries=entries, shift=shift), v8=False))
    assert places(jitdump, 0, 3) == [("f", "a.c", 3), ("f", "a.c", 3), ("f", "a.c", 5)]
