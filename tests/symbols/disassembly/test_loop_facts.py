import random

import iced_x86 as iced
import pytest

from profviewer.symbols.disassembly import x86_effects
from profviewer.symbols.disassembly.mca import model_loop
from profviewer.symbols.disassembly.origins import find_origins
from profviewer.symbols.disassembly.processors import llvm_names
from profviewer.symbols.disassembly.traits import traits_of
from profviewer.workspace.code.spot_wording import kind_text
from tests.symbols.disassembly.helpers import assembled
from tests.symbols.helpers import tool

TAIL = "; add rax, 8; cmp rax, rdx; jne 1b"


@pytest.mark.parametrize(
    ("body", "kind", "loads_stores_divisions"),
    [
        ("vmulps ymm0, ymm1, [rax]; vmovups [rax], ymm0", "vector 256-bit, 8 × f32", (1, 1, 0)),
        ("movdqu xmm0, [rax]; movups [rdi], xmm0", "vector 128-bit", (1, 1, 0)),
        # What GCC reports as vectorised, for a sum of floats that must keep its order.
        ("movups xmm1, [rax]; addss xmm0, xmm1; shufps xmm1, xmm1, 1", "scalar f32", (1, 0, 0)),
        ("movapd xmm1, xmm2; divsd xmm1, [rax]", "scalar f64", (1, 0, 1)),
        ("add qword ptr [rax], 1", "scalar", (1, 1, 0)),
    ],
)
def test_what_a_loop_is(tmp_path, body, kind, loads_stores_divisions):
    traits = traits_of(assembled(tmp_path, f"1: {body}{TAIL}"), "x86_64")
    assert kind_text(traits) == kind
    assert (traits.loads, traits.stores, traits.divisions) == loads_stores_divisions


def test_the_model_finds_latency_and_a_busy_divider(tmp_path):
    tool("llvm-mca")

    def model(body):
        loop = assembled(tmp_path, f"1: {body}{TAIL}")
        return model_loop(loop, "x86_64", ["no-such-lake", "skylake"])

    # Intel documents 4 cycles of latency for the first, and a throughput of 5 for the second.
    assert model("addsd xmm0, [rax]") == ("skylake", 4.0, "a chain of dependencies")
    division = model("vdivps ymm0, ymm1, [rax]")
    assert 5 <= division.cycles < 5.3 and "Divider" in division.bottleneck


def test_a_processor_stands_in_only_for_its_successors():
    assert llvm_names("AuthenticAMD,25,17,1", "x86_64") == ["znver4", "znver3", "znver2", "znver1"]
    assert llvm_names("GenuineIntel,6,85,7", "x86_64")[0] == "skylake-avx512"
    assert llvm_names("0x00000000410fd0c0", "aarch64")[0] == "neoverse-n1"
    assert llvm_names("GenuineIntel,6,92,9", "x86_64") == []  # an Atom
    assert llvm_names("GenuineIntel,6,85,7", "aarch64") == []


def test_a_value_is_traced_along_every_path(tmp_path):
    rows = "mov ecx, 1; test edi, edi; je 1f; mov ecx, 2; 1: add esi, ecx; call rbx; add esi, eax"
    found = assembled(tmp_path, f"{rows}; jne 1b; ret")

    def origins(row, register):
        rows, from_caller = find_origins(found, "x86_64", row, register)
        return sorted(rows), from_caller

    assert origins(4, "rcx") == ([0, 3], False)
    assert origins(4, "rsi") == ([6], True)
    assert origins(6, "rax") == ([5], False)
    assert origins(1, "rdi") == ([], True)


@pytest.mark.parametrize("bits", [32, 64])
def test_instructions_share_an_answer_only_if_it_is_their_own(bits):
    code = random.Random(bits).randbytes(60_000)
    for each in filter(lambda each: each.code, iced.Decoder(bits, code)):
        encoding = code[each.ip : each.next_ip]
        assert x86_effects.operation(encoding, bits) == x86_effects._operation(each), each
