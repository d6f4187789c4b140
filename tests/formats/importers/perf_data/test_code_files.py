"""What the reader needs from outside the file: binaries, generated code and the kernel's names."""

import contextlib
import os
import shutil
import struct

import numpy as np
import pytest

from profviewer.errors import ProfileError
from profviewer.formats.options import ReadOptions
from profviewer.model.code_files import Machine, MappedFile
from profviewer.symbols.base import SymbolOptions
from profviewer.symbols.recorded import kernel
from profviewer.symbols.recorded.files import RecordedFiles
from profviewer.system.progress import SILENT
from profviewer.workspace.opening import open_session
from profviewer.workspace.reading import read_file
from tests.formats.importers.perf_data import writing
from tests.formats.importers.perf_data.writing import KERNEL, Event, perf_data, words
from tests.formats.importers.reading import folded
from tests.symbols.helpers import run

AT, SP, TEXT = 0x550000000000, 0x7FFF00000000, 0xFFFFFFFF81000000
E = Event(monotonic=1)

ARM = """
.macro function name
.type \\name, %function; \\name: .cfi_startproc
.endm
.macro finish name
.cfi_endproc; .size \\name, . - \\name
.endm
.globl _start
function _start; .cfi_undefined x30; bl outer; after_outer: brk 0; finish _start
function outer
  paciasp; .cfi_negate_ra_state
  stp x29, x30, [sp, -32]!; .cfi_def_cfa_offset 32; .cfi_offset x29, -32; .cfi_offset x30, -24
  mov x29, sp; .cfi_def_cfa_register x29
  sub sp, sp, x0
  bl leaf
after_leaf: brk 0
finish outer
function leaf; nop; in_leaf: ret; finish leaf
function handler
  str x30, [sp, -16]!; .cfi_def_cfa_offset 16; .cfi_offset x30, -16
in_handler: brk 0
finish handler
nop
.type trampoline, %function; trampoline: mov x8, 139; svc 0; .size trampoline, 8
"""


def opened(folder, events, records, **more):
    path = folder / "perf.data"
    path.write_bytes(perf_data(events, records, **more))
    session = open_session(path)
    session.close()
    return session.profile


def stacks(profile):
    """Leave out the root that gathers broken stacks."""
    return {path.removeprefix("(broken or cut stacks);"): n for path, n in folded(profile).items()}


class Arm:
    """The AArch64 program, loaded at AT."""

    def __init__(self, folder, directives=""):
        (folder / "arm.s").write_text(directives + ARM.replace("; ", "\n"))
        run("clang --target=aarch64-linux-gnu -march=armv8.3-a -c arm.s", folder)
        run("ld.lld --build-id --discard-none -pie arm.o -o arm", folder)
        self.path = folder / "arm"
        rows = [line.split() for line in run("llvm-nm arm", folder).splitlines()]
        self.at = {name: AT + int(address, 16) for address, _, name in rows}

    def mapping(self, event):
        # lld's code is 64 KiB above its place in the file.
        return event.mmap(1, AT + 0x10000, 0x1000, str(self.path), inode=self.path.stat().st_ino)


def arm_registers(fp, link, sp, pc):
    return [*range(29), fp, link, sp, pc]


@pytest.mark.parametrize("directives", ["", ".cfi_sections .debug_frame\n"])
def test_aarch64_dwarf_stacks(tmp_path, directives):
    arm, signed = Arm(tmp_path, directives), 0x2B << 48
    at = arm.at
    event = Event(fields="ip tid time chain registers stack", mask=2**33 - 1)
    # `outer` has 48 bytes below its frame record.
    calls = bytes(48) + words(0, at["after_outer"] | signed, 0, 0)
    in_leaf = arm_registers(SP + 48, at["after_leaf"], SP, at["in_leaf"])
    context = bytes(312) + words(*in_leaf)
    below = SP - len(context) - 16
    samples = [
        (in_leaf, calls),
        (arm_registers(SP + 48, 0xBAD, SP, at["after_leaf"]), calls),
        (
            arm_registers(0xBAD, 0xBAD, below, at["in_handler"]),
            words(at["trampoline"], 0) + context + calls,
        ),
        (in_leaf, calls[:48]),
    ]
    records = [
        event.sample(2, registers[-1], registers=registers, stack=stack)
        for registers, stack in samples
    ]
    profile = opened(tmp_path, [event], [arm.mapping(event), *records], arch="aarch64")
    assert stacks(profile) == {
        "_start;outer;leaf": 1,
        "_start;outer": 1,
        "_start;outer;leaf;trampoline;handler": 1,
        "outer;leaf": 1,
    }
    assert profile.warnings[0].startswith("1 of 4 stacks (25.0%) are cut")


def test_aarch64_frame_pointers_take_a_leaf_s_caller_from_the_link_register(tmp_path):
    arm, event = Arm(tmp_path), Event(fields="ip tid time chain registers", mask=1 << 30)
    at = arm.at
    records = [
        event.sample(2, at[place], at["after_outer"], registers=[at["after_leaf"]])
        for place in ("in_leaf", "after_leaf")
    ]
    profile = opened(tmp_path, [event], [arm.mapping(event), *records], arch="aarch64")
    assert stacks(profile) == {"_start;outer;leaf": 1, "_start;outer": 1}


def test_a_32_bit_process_keeps_its_sampled_address(tmp_path):
    event = Event(fields="ip tid time chain registers stack", mask=0xFF0FFF)
    sample = event.sample(2, 0x8048010, registers=range(20), abi=1, stack=bytes(64))
    profile = opened(tmp_path, [event], [event.mmap(1, 0x8048000, 0x1000, "/no/app"), sample])
    assert stacks(profile) == {"0x10": 1}
    assert "1 stack could not be unwound" in profile.warnings[0]


def test_without_build_ids_the_inode_tells_the_build_and_the_cache_remembers_it(tmp_path):
    arm = Arm(tmp_path)
    records = [arm.mapping(E), E.sample(2, arm.at["in_leaf"])]
    assert stacks(opened(tmp_path, [E], records)) == {"leaf": 1}
    other = shutil.copy(tmp_path / "perf.data", tmp_path / "other.data")
    (tmp_path / "next").mkdir()
    arm.path.write_bytes(Arm(tmp_path / "next", "nop\nnop\n").path.read_bytes())
    os.utime(arm.path, ns=2 * (os.stat(other).st_mtime_ns + 10**9,))
    assert stacks(opened(tmp_path, [E], records)) == {"leaf": 1}
    # Without the cache, the new build is not taken for the old.
    profile, is_final = read_file(other, ReadOptions(), False, SILENT)
    assert (profile.libs[0].code_id, is_final) == ("", False)
    assert any(f"{arm.path} is not the file that ran" in each for each in profile.warnings)


@pytest.mark.parametrize(
    ("release", "why"), [("", "does not say which kernel"), ("0.1", "is of another kernel")]
)
def test_an_unknown_kernel_is_not_called_another(release, why):
    machine = Machine(recording="0", last_time=0, release=release)
    vdso = MappedFile(path="[vdso]", offset=0, size=8192)
    files = RecordedFiles(None, machine, SymbolOptions())
    with contextlib.closing(files), pytest.raises(ProfileError, match=why):
        files.binary(vdso, lambda: np.zeros(0, np.int64), download=False)


def jitdump(*records, created=100):
    return struct.pack("<4s5I2Q", b"DTiJ", 1, 40, 62, 0, 7, created, 0) + b"".join(records)


def load(time, index, at, name):
    body = struct.pack("<II4Q", 7, 7, at, at, 16, index) + name.encode() + b"\0" + b"\x90" * 16
    return struct.pack("<IIQ", 0, 16 + len(body), time) + body


@pytest.mark.parametrize("ahead", [0, 5000], ids=["one clock", "two clocks"])
def test_generated_code_goes_by_its_time(tmp_path, ahead):
    event = Event(monotonic=int(not ahead))
    move = struct.pack("<IIQII5Q", 1, 64, ahead + 400, 7, 7, AT + 64, AT, AT + 64, 16, 2)
    loads = load(ahead + 200, 1, AT, "first"), load(ahead + 300, 2, AT, "second")
    (tmp_path / "jit-7.dump").write_bytes(jitdump(*loads, move, created=ahead + 100))
    records = [
        event.mmap(50, AT, 0x1000, "//anon"),
        event.mmap(100, AT + 0x8000, 0x1000, "/gone/jit-7.dump"),
        *(event.sample(*each) for each in [(250, AT + 1), (350, AT + 2), (450, AT + 67)]),
    ]
    for _ in ("beside the recording", "kept"):
        profile = opened(tmp_path, [event], records)
        assert stacks(profile) == {"first": 1, "second": 2}
        assert sorted(profile.frames.address.tolist()) == [1, 18, 19]
        (tmp_path / "jit-7.dump").unlink(missing_ok=True)


@pytest.mark.parametrize(("start", "name"), [(AT, "int f()"), (AT + 2**30, f"0x{AT + 5:x}")])
def test_a_perf_map_must_lie_in_the_process(tmp_path, start, name):
    pid = 2**30  # which no process here has
    (tmp_path / f"perf-{pid}.map").write_text(f"0x{start:016x} 0x{32:016x} int f()\n")
    records = [E.mmap(1, AT, 0x1000, "//anon", pid=pid), E.sample(2, AT + 5, pid=pid)]
    profile = opened(tmp_path, [E], records)
    assert stacks(profile) == {name: 1}
    assert ("is from another run" in "".join(profile.warnings)) == (start != AT)


@pytest.mark.parametrize(
    ("running", "hidden", "expected"),
    [
        (writing.BUILD_ID, False, {"entry;work;in_module": 1, "[kernel]": 1}),
        (writing.BUILD_ID, True, {"[kernel]": 2}),
        (bytes(20), False, {"[kernel]": 2}),
    ],
    ids=["booted again", "hidden", "another kernel"],
)
def test_the_kernel_is_named_only_by_its_own_symbols(
    tmp_path, monkeypatch, running, hidden, expected
):
    now, module = TEXT + 2**24, TEXT + 2**29
    symbols = [(now, "T _text"), (now, "T entry"), (now + 64, "t work"), (now + 80, "d data")]
    symbols += [(module, "t in_module\t[my_fs]"), (module + 4096, "t moved\t[other]")]
    contents = {
        "KALLSYMS": "".join(f"{0 if hidden else at:016x} {n}\n" for at, n in symbols).encode(),
        "NOTES": struct.pack("<III4s", 4, 20, 3, b"GNU") + running,
        "MODULES": f"my_fs 1 0 - Live 0x{module:x}\nother 1 0 - Live 0x{module + 4096:x}".encode(),
    }
    for name, content in contents.items():
        (tmp_path / name).write_bytes(content)
        monkeypatch.setattr(kernel, name, tmp_path / name)
    records = [
        E.kernel(TEXT, 4096),
        E.kernel(module, 4096, "/lib/modules/my-fs.ko.xz"),
        E.sample(2, KERNEL, module + 3, TEXT + 90, TEXT + 64),
        E.sample(3, KERNEL, module + 4100),
    ]
    features = {2: writing.build_id("[kernel.kallsyms]", misc=1)}
    assert stacks(opened(tmp_path, [E], records, features=features)) == expected


@pytest.mark.parametrize("change", ["nothing", "BOOT_ID", "MODULES", "hidden", "no cache"])
def test_the_kernels_list_is_kept_while_it_holds(tmp_path, monkeypatch, change):
    def write(name, text):
        (tmp_path / name).write_text(text)
        monkeypatch.setattr(kernel, name, tmp_path / name)

    def list_symbols(name, first=TEXT):
        filler = f"{TEXT + 1:016x} d data\n" * 1000
        write("KALLSYMS", f"{first:016x} T _text\n{filler}{TEXT + 64:016x} t {name}\n")

    def name(use_cache=True):
        machine = Machine(
            "", anchor="_text", anchor_address=TEXT, kernel_end=TEXT + 99, release="6"
        )
        return kernel.kernel_symbols(machine, (), use_cache).find(np.array([TEXT + 70], "u8"))[0][1]

    monkeypatch.setattr(kernel, "is_running", lambda _: True)
    write("BOOT_ID", "first")
    write("MODULES", "")
    list_symbols("before")
    assert name() == "before"
    list_symbols("after", 0 if change == "hidden" else TEXT)
    if change.isupper():
        write(change, "my_fs 1 0 - Live 0xffffffffa0000000")
    if change == "hidden":
        with pytest.raises(ProfileError, match="hides"):
            name()
    else:
        assert name(change != "no cache") == ("before" if change == "nothing" else "after")
