import random
import re

import pytest

from profviewer.errors import ProfileError
from profviewer.symbols.base import Code
from profviewer.symbols.disassembly.decode import decode
from profviewer.symbols.disassembly.instruction import Flow, Instruction
from profviewer.symbols.disassembly.loops import find_loops
from profviewer.symbols.disassembly.registers import registers_in
from profviewer.symbols.disassembly.skid import skid_causes
from tests.symbols.helpers import run

NEXT, BRANCH, JUMP, CALL, STOP = Flow
X86 = [
    ("top: add $1, %eax", NEXT, None),
    ("jne top", BRANCH, 0),
    ("call last", CALL, -1),
    ("call *8(%{r}bx)", CALL, None),
    ("jmp *%{r}ax", JUMP, None),
    ("push $0x1000", NEXT, None),
    ("jmp top", JUMP, 0),
    ("last: ret", STOP, None),
]
ARM = [
    ("top: adds r0, r0, #1", NEXT, None),
    ("bls top", BRANCH, 0),
    ("blt top", BRANCH, 0),
    ("bl last", CALL, -1),
    ("blx r3", CALL, None),
    ("b top", JUMP, 0),
    ("pop {{r4, pc}}", STOP, None),
    ("last: bx lr", STOP, None),
]
PROGRAMS = {
    "x86_64": ("x86_64-linux", X86),
    "x86": ("i686-linux", X86),
    "arm": ("armv7-linux", ARM),
    "thumb": ("thumbv7-linux", ARM),
    "aarch64": (
        "aarch64-linux",
        [
            ("top: add x0, x0, #1", NEXT, None),
            ("b.ne top", BRANCH, 0),
            ("tbz w0, #3, last", BRANCH, -1),
            ("cbnz x1, top", BRANCH, 0),
            ("bl last", CALL, -1),
            ("blr x8", CALL, None),
            ("br x9", JUMP, None),
            ("last: ret", STOP, None),
        ],
    ),
}


@pytest.mark.parametrize("syntax", ["intel", "att"])
@pytest.mark.parametrize("arch", PROGRAMS)
def test_what_an_assembler_wrote_is_read_back(tmp_path, arch, syntax):
    triple, program = PROGRAMS[arch]
    source = "\n".join(line for line, *_ in program).format(r="r" if arch == "x86_64" else "e")
    run(
        f"llvm-mc --triple={triple} --filetype=obj -o a.o",
        tmp_path,
        re.sub("top|last", r".L\g<0>", source),
    )
    run("ld.lld -e 0 a.o -o a.out", tmp_path)
    run("llvm-objcopy -O binary -j .text a.out a.bin", tmp_path)
    found = decode(Code(arch, (tmp_path / "a.bin").read_bytes()), 0x4000, syntax)
    wanted = [(flow, None if row is None else found[row].address) for _, flow, row in program]
    assert [(i.flow, i.target) for i in found] == wanted


def test_both_syntaxes():
    code = Code("x86_64", bytes.fromhex("488b4708"))
    assert decode(code, 0)[0].text == "mov rax, qword ptr [rdi + 8]"
    assert decode(code, 0, "att")[0].text == "movq 8(%rdi), %rax"


def test_an_odd_arm_address_means_thumb():
    assert decode(Code("arm", bytes.fromhex("7047")), 0x101)[0][:4] == (0x100, 2, "bx", "lr")


def test_a_call_out_of_jit_code_leads_to_its_run_time_address():
    code = Code("x86_64", bytes.fromhex("e8f0feffff ebf9"), load_address=0x7F0000001000)
    assert [i.target for i in decode(code, 16)] == [0x7F0000001000 + 5 - 0x110, 16]


@pytest.mark.parametrize("arch", PROGRAMS)
def test_any_bytes_are_covered_exactly(arch):
    data = random.Random(2).randbytes(2001)
    found = decode(Code(arch, data), 0x100)
    assert [i.address + i.size for i in found] == [*(i.address for i in found[1:]), 0x100 + 2001]
    assert len(find_loops(found)[1]) == len(found)


def test_an_unknown_processor_is_named():
    with pytest.raises(ProfileError, match="riscv"):
        decode(Code("riscv", b"\0"), 0)


def program(text):
    """Rows such as `b3`, a branch to row 3; `j` jumps, `r` returns, `.` does nothing special."""
    flows = {".": NEXT, "b": BRANCH, "j": JUMP, "r": STOP}
    return [
        Instruction(row, 1, "op", "", flows[word[0]], int(word[1:]) if word[1:] else None)
        for row, word in enumerate(text.split())
    ]


def test_nested_loops_hold_their_rare_paths_and_a_jump_back_is_no_loop():
    loops, innermost = find_loops(program("b10 . . b8 . b2 b1 r . j4 . j1"))
    assert loops == [(2, 5, 1), (1, 6, -1)]
    assert innermost == [-1, 1, 0, 0, 0, 0, 1, -1, 0, 0, -1, -1]


def test_cases_of_a_jump_table_are_in_the_loop_around_it():
    loops, innermost = find_loops(program(". . j . j1 . j1 r"))
    assert (loops, innermost) == ([(1, 6, -1)], [-1, 0, 0, 0, 0, 0, 0, -1])


def test_a_row_is_in_a_loop_exactly_if_it_can_reach_itself():
    rng = random.Random(3)
    for _ in range(200):
        words, edges = [], {}
        for row in range(12):
            # Backward branches lead to row 0, so that every loop has one entry.
            target = rng.choice([None, None, 0, rng.randint(row + 1, 12)])
            words.append("." if target is None else f"b{target}")
            edges[row] = {row + 1, target} - {None}
        reach = {row: set(after) for row, after in edges.items()}
        for middle in edges:
            reach = {r: s | reach[middle] if middle in s else s for r, s in reach.items()}
        innermost = find_loops(program(" ".join(words) + " r"))[1]
        assert [loop >= 0 for loop in innermost[:12]] == [row in reach[row] for row in edges]


def test_skid_is_hinted_after_slow_instructions_only():
    # div rcx; mov eax, edx; lea rax, [rax+1]; mov ecx, [rdi]; add eax, ecx
    found = decode(Code("x86_64", bytes.fromhex("48f7f1 89d0 488d4001 8b0f 01c8")), 0)
    assert skid_causes(found, [22, 216, 0, 90, 1]) == {1: "a division"}
    assert skid_causes(found, [50, 50, 0, 3, 90]) == {4: "a memory access"}


def test_parts_of_a_register_are_that_register():
    def wholes(text, arch):
        return [whole for *_, whole in registers_in(text, arch)]

    assert wholes("al, byte ptr [rax + r8d*4 + 0xd], sil", "x86_64") == ["rax", "rax", "r8", "rsi"]
    assert wholes("%ymm1, %xmm1", "x86_64") == ["xmm1", "xmm1"]
    assert wholes("w3, [x3, #8], v0.4s, s0, lsl", "aarch64") == ["x3", "x3", "v0", "v0"]
