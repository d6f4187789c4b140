import pytest

from profviewer.symbols.base import Code
from profviewer.symbols.disassembly.blocks import block_edges
from profviewer.symbols.disassembly.decode import decode, effects
from profviewer.symbols.disassembly.loops import target_rows
from tests.symbols.disassembly.helpers import assembled

# Each instruction, the registers that it reads and writes, and all else that is true of it.
X86 = [
    ("movups xmmword ptr [rdi], xmm1", "rdi xmm1", "", "stores 128"),
    ("vmovdqu ymmword ptr [rdi + rax], ymm0", "rdi rax xmm0", "", "stores 256"),
    ("cmovne eax, ecx", "rax rcx", "rax", ""),
    ("lock cmpxchg dword ptr [rdi], esi", "rdi rsi rax", "rax", "loads stores"),
    ("xor eax, eax", "", "rax", ""),
    ("div rcx", "rax rdx rcx", "rax rdx", "divides"),
    ("imul eax, eax, 0xe", "rax", "rax", ""),
    ("lea rax, [rdi + 8]", "rdi", "rax", ""),
    ("addsd xmm0, xmm1", "xmm0 xmm1", "xmm0", "computes"),
    ("cvtsi2sd xmm0, rax", "xmm0 rax", "xmm0", "computes"),
    ("vdivps ymm0, ymm1, ymm2", "xmm1 xmm2", "xmm0", "divides computes 256"),
    ("vpaddd zmm0 {k1} {z}, zmm1, zmm2", "xmm1 xmm2 k1", "xmm0", "computes 512"),
    ("vaddph zmm0, zmm1, zmm2", "xmm1 xmm2", "xmm0", "computes 512"),
    ("pxor xmm0, xmm0", "", "xmm0", "128"),
    ("push rbx", "rbx rsp", "rsp", "stores save"),
    ("mov qword ptr [rsp + 8], r9", "rsp r9", "", "stores spill"),
    ("mov eax, dword ptr [rbp - 0x14]", "rbp", "rax", "loads reload"),
    ("mov eax, dword ptr [rbp + 0x14]", "rbp", "rax", "loads"),
    ("call qword ptr [rax]", "rax", "", "loads"),
    ("movabs rax, 0x7fffffffffff", "", "rax", ""),
    ("nop word ptr cs:[rax + rax]", "", "", ""),
    ("ret", "", "", ""),
]
AARCH64 = [
    ("ldr x0, [x1, #8]!", "x1", "x0 x1", "loads"),
    ("ldp x2, x3, [x1], #0x10", "x1", "x1 x2 x3", "loads"),
    ("str q0, [x1]", "v0 x1", "", "stores 128"),
    ("cmp w0, w1", "x0 x1", "", ""),
    ("udiv x0, x1, x2", "x1 x2", "x0", "divides"),
    ("fmla v0.4s, v1.4s, v2.4s", "v0 v1 v2", "v0", "computes 128"),
    ("fadd d0, d1, d2", "v1 v2", "v0", "computes"),
    ("stp x29, x30, [sp, #-0x10]!", "x29 x30 sp", "sp", "stores save"),
    ("str w8, [sp, #4]", "x8 sp", "", "stores spill"),
]


@pytest.mark.parametrize(("arch", "rows"), [("x86_64", X86), ("aarch64", AARCH64)])
def test_what_instructions_do(tmp_path, arch, rows):
    found = assembled(tmp_path, "\n".join(text for text, *_ in rows), arch)
    for instruction, (text, reads, writes, rest) in zip(found, rows, strict=True):
        does = effects(instruction, arch)
        facts = {name for name in ("loads", "stores", "divides", "computes") if getattr(does, name)}
        facts |= {does.stack.value, str(does.vector_bits)} - {"none", "0"}
        assert (instruction.text, does.reads, does.writes, facts) == (
            text,
            *(set(words.split()) for words in (reads, writes, rest)),
        )


def test_an_address_is_put_together_from_its_page():
    # adrp x0, +0x2000; ldr x1, [x0, #16]; add x0, x0, #32; ldr x2, [x0]
    found = decode(Code("aarch64", bytes.fromhex("000000d0 010840f9 00800091 020040f9")), 0x1000)
    assert [i.refers_to for i in found] == [None, 0x3010, 0x3020, None]


def test_blocks_start_at_targets_and_after_branches(tmp_path):
    found = assembled(tmp_path, "inc eax; 1: call rax; dec eax; jne 1b; ret; nop; inc eax; ret")
    assert block_edges(found, target_rows(found)).tolist() == [0, 1, 4, 6, 8]
