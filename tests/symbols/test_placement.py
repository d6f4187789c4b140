"""File offsets taken for lib-relative addresses are repaired, and nothing else is."""

import functools
import itertools
import operator
import re

import pytest

from profviewer.model.profile import Lib
from profviewer.symbols.identity import elf_debug_id
from profviewer.symbols.symbolizer import Symbolizer
from tests.symbols.helpers import bare_profile, run, sample_frames, sample_names, symbolizer_for
from tests.symbols.programs import elf_lib, functions, write_sources

# Enough code that a file offset, too, lands in some function.
PADDING = 'asm(".text; .globl pad; .type pad, @function; pad: .fill 900, 8, 0x841f0f; ret");\n'
PADDING += 'asm(".size pad, . - pad");\n'


@pytest.fixture(params=["x86_64", "aarch64"])
def program(request, tmp_path):
    """Returns a binary, the error of a file offset, its instructions, and its calls' last bytes."""
    write_sources(tmp_path)
    write_sources(tmp_path, {"pad.c": PADDING})
    flags = "-O1 -g -fuse-ld=lld -nostdlib -fPIE -pie -Wl,--build-id=sha1,-e,main"
    run(f"clang --target={request.param}-linux-gnu {flags} pad.c one.c two.c -o app", tmp_path)
    text = run("readelf -SW app", tmp_path).partition(".text")[2].split()
    listing = run("llvm-objdump -d --no-show-raw-insn app", tmp_path)
    rows = [(int(at, 16), name) for at, name in re.findall(r"^ +(\w+):\s+(\w+)", listing, re.M)]
    own = [range(at, at + size) for _, at, size in functions(tmp_path / "app")]
    starts = [at for at, _ in rows if any(at in span for span in own)]
    calls = [b[0] - 1 for a, b in itertools.pairwise(rows) if a[1] in ("callq", "bl")]
    return tmp_path / "app", int(text[1], 16) - int(text[2], 16), starts, calls


def addresses(profile):
    outer = profile.frames.inline_depth == 0
    return [
        [profile.frames.address[f] for f in path if outer[f]] for path in sample_frames(profile)
    ]


@pytest.mark.parametrize("with_callers", [True, False])
def test_file_offsets_become_addresses(program, with_callers):
    binary, error, starts, calls = program
    assert error >= 0x1000
    lib = elf_lib(binary)
    stacks = [[*calls * with_callers, leaf] for leaf in starts]
    symbolizer = symbolizer_for()
    right = symbolizer.symbolicate(bare_profile(lib, *stacks))
    assert addresses(right) == stacks
    assert symbolizer.status(lib).why is None

    offsets = bare_profile(lib, *([at - error for at in stack] for stack in stacks))
    repaired = symbolizer.symbolicate(offsets)
    assert addresses(repaired) == stacks
    assert sample_names(repaired) == sample_names(right)
    assert f"{error:#x} was added" in symbolizer.status(lib).why
    assert addresses(Symbolizer().symbolicate(repaired)) == stacks


def test_no_single_right_address_is_moved(program):
    binary, _, starts, _ = program
    symbolizer, lib = symbolizer_for(), elf_lib(binary)
    pad = int(re.search(r"(\w+) T pad", run("llvm-nm app", binary.parent))[1], 16)
    # In the padding, there is code a page further on too.
    for at in (*starts[::5], *range(pad, pad + 80, 8)):
        assert addresses(symbolizer.symbolicate(bare_profile(lib, [at]))) == [[at]]


def test_a_rebuild_without_a_build_id_is_told_by_its_instructions(tmp_path):
    def rebuild(level):
        run(f"gcc {level} -g -Wl,--build-id=none pad.c one.c two.c -o app", tmp_path)
        text = run("readelf -SW app", tmp_path).partition(".text")[2].split()
        page = (tmp_path / "app").read_bytes()[int(text[2], 16) :][:4096]
        blocks = (int.from_bytes(page[at : at + 16]) for at in range(0, 4096, 16))
        return elf_debug_id(functools.reduce(operator.xor, blocks).to_bytes(16))

    write_sources(tmp_path)
    one = (tmp_path / "one.c").read_text().rpartition("int main")[0]
    # `main` moves to the front, so that the first page of code does not depend on the edit.
    write_sources(
        tmp_path, {"pad.c": 'asm(".text; .globl main; main: ret");\n' + PADDING, "one.c": one}
    )
    lib = Lib("app", str(tmp_path / "app"), "app", "", rebuild("-O1 -fno-inline"))
    hot = run("objdump --disassemble=hot --no-show-raw-insn app", tmp_path)
    profile = bare_profile(lib, *([int(at, 16)] for at in re.findall(r"^ +(\w+):", hot, re.M)))
    symbolizer = symbolizer_for()
    named = symbolizer.symbolicate(profile)
    assert {names[0] for names in sample_names(named)} == {"hot"}
    symbolizer.keep(named)

    assert rebuild("-O0") == lib.debug_id
    symbolizer = symbolizer_for(use_cache=False)
    assert sample_names(symbolizer.symbolicate(profile)) == sample_names(profile)
    assert symbolizer.status(lib).mismatched
    assert sample_names(symbolizer_for().symbolicate(profile)) == sample_names(named)
