"""What becomes one function, and how recordings that already have names are completed."""

import re

import numpy as np
import pytest

from profviewer.analysis.tree.labels import frame_positions
from profviewer.cli.main import main
from profviewer.formats.write import write_profile
from profviewer.model.profile import Lib
from profviewer.symbols.apply.frames import Found, apply_symbols
from profviewer.symbols.base import Lookup, SourceFrame, Symbol
from profviewer.symbols.demangle import bare_name, demangle, source_name
from profviewer.symbols.find.name_check import same_name
from tests.support import DEMOS, recording
from tests.symbols.helpers import (
    bare_profile,
    lib_named,
    llvm_chains,
    opened,
    run,
    sample_frames,
    sample_names,
    symbolizer_for,
)
from tests.symbols.programs import build, elf_lib, every_address, functions, write_sources


@pytest.mark.parametrize(
    ("linkage", "name", "bare"),
    [
        ("_ZN4geom4rootIfEET_S1_", "geom::root<float>(float)", "root"),
        ("_ZNK4geom4Grid10neighboursEf.cold", "geom::Grid::neighbours(float) const", "neighbours"),
        ("_ZN3app4main17h22f602660cf02b26E.llvm.123", "app::main", "main"),
        ("_RNvCs1234_7mycrate3foo", "mycrate::foo", "foo"),
        ("?run@Task@@QEAAHH@Z", "Task::run(int)", "run"),
        ("sort.part.0.isra.0", "sort", "sort"),
        ("_Znot mangled", "_Znot mangled", "_Znot"),
    ],
)
def test_names(linkage, name, bare):
    assert (source_name(linkage), bare_name(name)) == (name, bare)


def test_stub_names_are_demangled():
    assert demangle("_Znwm@plt") == "operator new(unsigned long)@plt"


def test_stacks_expand_to_their_inline_chains(tmp_path):
    binary = build(tmp_path)
    addresses = every_address(functions(binary))
    want = dict(zip(addresses, llvm_chains(binary, addresses), strict=True))
    stacks = [addresses[start::17] for start in range(17)] + [addresses[:40], addresses[:39]]
    symbolizer = symbolizer_for()
    profile = symbolizer.symbolicate(bare_profile(elf_lib(binary), *stacks))
    frames = profile.frames

    def described(frame):
        func = frames.func[frame]
        place = profile.func_file(func).rpartition("/")[2], frames.line[frame]
        return frames.address[frame], frames.inline_depth[frame], profile.func_name(func), *place

    assert [list(map(described, path)) for path in sample_frames(profile)] == [
        [(at, depth, *link) for at in stack for depth, link in enumerate(want[at][::-1])]
        for stack in stacks
    ]
    names = sorted(map(profile.func_name, range(len(profile.funcs))))
    assert names == ["helper", "helper", "hot", "main", "mix", "other", "rotate"]
    assert sample_names(symbolizer.symbolicate(profile)) == sample_names(profile)


TWINS = """\
volatile int sink;
namespace {
inline __attribute__((always_inline)) int step(int n) {
    sink = n;
    return sink * 3;
}
inline __attribute__((always_inline)) int step(double n) {
    sink = n;
    return sink * 5;
}
}
int (*volatile pointer)(int) = step;
extern "C" int hot(int n) { return step(n) + step(n * 0.5); }
int main() { return hot(pointer(1)); }
"""


@pytest.mark.parametrize("command", ["g++ -g", "clang++ -gline-tables-only"])
def test_inlined_and_out_of_line_copies_are_one_function(tmp_path, command):
    write_sources(tmp_path, {"twins.cpp": TWINS})
    run(f"{command} -O1 -Wl,--build-id twins.cpp -o app", tmp_path)
    rows = map(str.split, run("llvm-nm -S app", tmp_path).splitlines())
    spans = [("", int(r[0], 16), int(r[1], 16)) for r in rows if "step" in r[-1] or r[-1] == "hot"]
    profile = symbolizer_for().symbolicate(
        bare_profile(elf_lib(tmp_path / "app"), every_address(spans))
    )
    frames = profile.frames
    of_int, of_double = (frames.func[(frames.line >= at) & (frames.line < at + 4)] for at in (3, 7))
    (func,) = set(of_int)
    assert profile.func_name(func) == "(anonymous namespace)::step(int)"
    assert set(frames.inline_depth[frames.func == func]) == {0, 1}
    assert len(of_double)
    assert func not in of_double


def applied(*chains):
    """Give each chain (innermost first) an address. Returns its function's file, and its place."""
    profile = bare_profile(Lib("app"), *([at] for at in range(len(chains))))
    lookups = [
        Lookup(Symbol(0, 99, "run"), tuple(SourceFrame(*frame) for frame in chain))
        for chain in chains
    ]
    rows = np.arange(len(chains))
    profile = apply_symbols(profile, [Found(0, rows, rows, lookups)])
    sources, lines = frame_positions(profile)
    leaves = [path[-1] for path in sample_frames(profile)]
    return [
        (profile.func_file(profile.frames.func[f]), profile.source_path(sources[f]), lines[f])
        for f in leaves
    ]


def test_an_instruction_with_no_line_stays_in_its_function():
    found = applied([("run", "macros.rs", None)], [("run", "a.rs", 4)], [("run", "b.rs", None)])
    assert found == [("a.rs", "a.rs", -1), ("a.rs", "a.rs", 4), ("a.rs", "a.rs", -1)]


def test_lines_of_another_file_do_not_split_a_function():
    found = applied([("run", "a.c", 4)], [("run", "ops.inc", 70)], [("run", "a.c", 6)])
    assert found == [("a.c", "a.c", 4), ("a.c", "ops.inc", 70), ("a.c", "a.c", 6)]


@pytest.mark.parametrize("line", [9, 10])
def test_an_inlined_instruction_with_its_callers_line_stays_in_its_function(line):
    caller = ("run", "a.rs", 10)
    found = applied([("clear", "a.rs", line), caller], [("clear", "vec.rs", 2978), caller])
    assert found == [("vec.rs", "a.rs", line), ("vec.rs", "vec.rs", 2978)]


def test_namesakes_inlined_into_one_function_stay_apart():
    found = applied(
        [("helper", "a.c", 2), ("run", "a.c", 10)], [("helper", "b.h", 3), ("run", "a.c", 11)]
    )
    assert found == [("a.c", "a.c", 2), ("b.h", "b.h", 3)]


def test_each_instance_of_the_hot_function_of_a_rust_recording_is_listed_once():
    profile, _ = opened(recording("rust/run1.json.gz"))
    names = list(map(profile.func_name, range(len(profile.funcs))))
    # The hashes are those that nm prints.
    assert sorted(name for name in names if "levenshtein" in name and "closure" not in name) == [
        "textkit::distance::levenshtein<char>::hc091622488f30713",
        "textkit::distance::levenshtein<u8>::h52252073a50875c0",
    ]


@pytest.mark.parametrize(
    ("recorded", "symbol", "same"),
    [
        ("runtime.futex", "runtime.futex.abi0", True),
        ("sort.IntSlice.Less", "sort.(*IntSlice).Less", True),
        ("main.sum[...]", "main.sum[go.shape.int_0]", True),
        ("sort.IntSlice.Less", "sort.(*IntSlice).Swap", False),
        ("runtime.futex", "runtime.usleep.abi0", False),
    ],
)
def test_go_spellings(recorded, symbol, same):
    assert same_name(recorded, [symbol]) == same


PERF_SCRIPT = """\
app 1   1.000000:    1000000 cpu-clock:
\t{hot:x} hot+0x0 (/gone/app)
\t{main:x} main+0x8 (/gone/app)

"""


def test_lib_without_an_id_is_checked_by_its_symbols(tmp_path):
    binary = build(tmp_path / "right", "-fuse-ld=lld", "clang")
    build(tmp_path / "wrong", "-fuse-ld=lld -O0", "clang")
    starts = {name: at for name, at, _ in functions(binary)}
    text = next(
        line for line in run("readelf -SW app", binary.parent).splitlines() if ".text" in line
    )
    address, offset = (int(word, 16) for word in text.partition("PROGBITS")[2].split()[:2])
    assert address != offset
    shift = offset - address
    path = tmp_path / "app.perf.txt"
    path.write_text(PERF_SCRIPT.format(hot=starts["hot"] + shift, main=starts["main"] + 8 + shift))

    profile, symbolizer = opened(path, symbol_dirs=(tmp_path / "wrong",))
    assert symbolizer.status(profile.libs[0]).mismatched
    assert symbolizer.code(profile.libs[0], starts["hot"], 4) is None

    profile, symbolizer = opened(path, symbol_dirs=(tmp_path / "wrong", tmp_path / "right"))
    status = symbolizer.status(profile.libs[0])
    assert status.found == str(binary)
    assert "could not be verified by id" in status.why
    leaf = sample_frames(profile)[0][-1]
    assert profile.frames.address[leaf] == starts["hot"]
    assert profile.frames.line[leaf] == llvm_chains(binary, [starts["hot"]])[0][-1][2]
    assert sample_names(profile) == [["main", "hot"]]

    run("strip app", binary.parent)
    profile, symbolizer = opened(path, symbol_dirs=(tmp_path,))
    assert symbolizer.status(profile.libs[0]).found == str(binary)

    # One start, and no name to compare, is too little to accept the file or to refuse it.
    path.write_text("".join(x for x in path.read_text().splitlines(True) if " main+" not in x))
    profile, symbolizer = opened(path, symbol_dirs=(binary.parent,))
    status = symbolizer.status(profile.libs[0])
    assert (status.found, status.mismatched) == (None, False)
    assert "cannot be checked" in status.why
    symbolizer.locate(profile.libs[0], binary)
    assert symbolizer.status(profile.libs[0]).found == str(binary)


@pytest.mark.parametrize("name", ["particles.perf.txt", "particles-pid-header.perf.txt"])
def test_real_perf_script_output(name):
    path = recording("other", name)
    for build_name, fits in (("a", True), ("b", False)):
        profile, symbolizer = opened(path, symbol_dirs=(DEMOS / "native" / build_name,))
        for lib in ("particles", "libgeom.so"):
            status = symbolizer.status(lib_named(profile, lib))
            assert (status.has_code, status.mismatched) == (fits, not fits)


def test_jit_tiers_fold_without_the_jitdump(tmp_path):
    (tmp_path / "run.json.gz").write_bytes((recording("jit/run1/run1.json.gz")).read_bytes())
    profile, symbolizer = opened(tmp_path / "run.json.gz")
    assert sample_names(profile) == sample_names(opened(recording("jit/run1/run1.json.gz"))[0])
    assert not any(name.startswith("JS:*") for names in sample_names(profile) for name in names)
    assert "--perf-prof" in symbolizer.status(lib_named(profile, "jit-19889.dump")).why


def perf_text(binary, rows):
    path = binary.with_name("perf.txt")
    sample = "app 1 1.{:06}: 1000 cpu-clock:\n\t{:x} {}+0x0 ({})\n\n"
    path.write_text(
        "".join(sample.format(n, at, name, binary) for n, (name, at) in enumerate(rows))
    )
    return path


def test_namesakes_that_perf_names_alike_each_get_their_lines(tmp_path):
    binary = build(tmp_path)
    rows = [(name, at) for name, at, _ in functions(binary) if name == "helper"]
    profile, _ = opened(perf_text(binary, rows))
    sources, lines = frame_positions(profile)
    found = [(profile.source_path(sources[f]), lines[f]) for (f,) in sample_frames(profile)]
    want = [chain[-1] for chain in llvm_chains(binary, [at for _, at in rows])]
    assert found == [(str(tmp_path / file), line) for _, file, line in want]
    assert len({file for file, _ in found}) == 2


@pytest.mark.parametrize(("labels", "accepted"), [(1, True), (2, False)])
def test_a_stripped_file_may_lack_the_odd_label(tmp_path, labels, accepted):
    binary = build(tmp_path)
    rows = [(f"{name}{at}", at) for name, at, _ in functions(binary)]
    listing = run("objdump --disassemble=hot --no-show-raw-insn app", tmp_path)
    inside = re.findall(r"^ +(\w+):", listing, re.M)[1 : 1 + labels]
    rows += [(f"label{at}", int(at, 16)) for at in inside]
    run("strip app", tmp_path)
    profile, symbolizer = opened(perf_text(binary, rows))
    assert symbolizer.status(profile.libs[0]).has_code == accepted


def test_source_of_a_function_says_what_lies_in_another_file(tmp_path, capsys):
    body = (
        'volatile int sink;\nint main(void) {\n sink = 1;\n#include "ops.inc"\n return sink;\n}\n'
    )
    write_sources(tmp_path, {"main.c": body, "ops.inc": "sink = 2;\n"})
    run("gcc -O1 -g -Wl,--build-id main.c -o app", tmp_path)
    binary, path = tmp_path / "app", tmp_path / "profile.json"
    addresses = every_address(functions(binary))
    files = [chain[0][1] for chain in llvm_chains(binary, addresses)]
    write_profile(bare_profile(elf_lib(binary), *([at] for at in addresses)), path)
    assert main(["source", str(path), "main"]) == 0
    shown = capsys.readouterr()
    assert str(tmp_path / "main.c") in shown.out
    assert f"Its code in ops.inc has {files.count('ops.inc')} samples more." in shown.err
