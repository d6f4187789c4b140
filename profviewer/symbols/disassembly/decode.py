"""Bytes to instructions, with what each does to the flow of control."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator
from enum import Enum
from typing import NamedTuple

from profviewer.errors import ProfileError
from profviewer.symbols.base import Code

SYNTAXES = ("intel", "att")


class Flow(Enum):
    """Where control goes after an instruction."""

    NEXT = "next"
    BRANCH = "branch"  # goes to its target or to the next instruction
    JUMP = "jump"
    CALL = "call"
    STOP = "stop"  # a return or a trap


class Instruction(NamedTuple):
    """One decoded machine instruction."""

    address: int
    size: int
    mnemonic: str
    operands: str = ""
    flow: Flow = Flow.NEXT
    target: int | None = None
    """Of a direct branch or call. Where JIT code leaves itself, this is a run-time address."""

    @property
    def text(self) -> str:
        return f"{self.mnemonic} {self.operands}" if self.operands else self.mnemonic


_CONDITION = "(?:eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)"
_ARM_CALL = re.compile(f"blx?{_CONDITION}?")
_ARM_BRANCH = re.compile(f"bx?{_CONDITION}|cbn?z")
_ARM_WRITES_PC = re.compile(f"(pop|ldm(?:ia|db|ib|da)?|ldr|mov|add|sub)s?({_CONDITION})?")
_DIRECT_TARGET = re.compile(r"(?:^|#)(0x[0-9a-f]+|\d+)$")


def has_syntaxes(arch: str) -> bool:
    return arch in ("x86", "x86_64")


def decode(code: Code, address: int, syntax: str = "intel") -> list[Instruction]:
    """Disassemble a symbol that starts at `address`. Bytes that are no instruction are `.byte`."""
    arch = "thumb" if code.arch == "arm" and address & 1 else code.arch
    start = address & ~1 if arch == "thumb" else address
    flow_of = _FLOWS.get(arch)
    if flow_of is None:
        raise ProfileError(f"machine code for {arch or 'this processor'} cannot be disassembled")
    instructions = []
    for at, size, mnemonic, operands in _sweep(arch, code.data, start, syntax):
        flow, target = flow_of(mnemonic, operands), None
        if flow not in (Flow.NEXT, Flow.STOP) and (match := _DIRECT_TARGET.search(operands)):
            target = int(match[1], 0)
            if code.load_address is not None and not 0 <= target - start < len(code.data):
                width = 64 if arch in ("x86_64", "aarch64") else 32
                target = (target - start + code.load_address) % 2**width
            operands = f"{operands[: match.start(1)]}{target:#x}"
        instructions.append(Instruction(at, size, mnemonic, operands, flow, target))
    return instructions


def _sweep(arch: str, data: bytes, start: int, syntax: str) -> Iterator[tuple[int, int, str, str]]:
    import capstone

    engine = capstone.Cs(
        *{
            "x86_64": (capstone.CS_ARCH_X86, capstone.CS_MODE_64),
            "x86": (capstone.CS_ARCH_X86, capstone.CS_MODE_32),
            "aarch64": (capstone.CS_ARCH_ARM64, capstone.CS_MODE_ARM),
            "arm": (capstone.CS_ARCH_ARM, capstone.CS_MODE_ARM),
            "thumb": (capstone.CS_ARCH_ARM, capstone.CS_MODE_THUMB),
        }[arch]
    )
    engine.skipdata = True
    if syntax == "att" and has_syntaxes(arch):
        engine.syntax = capstone.CS_OPT_SYNTAX_ATT
    end = start
    for row in engine.disasm_lite(data, start) if data else ():
        end = row[0] + row[1]
        yield row
    # Capstone drops a tail shorter than the smallest instruction.
    if rest := data[end - start :]:
        yield end, len(rest), ".byte", ", ".join(f"{byte:#04x}" for byte in rest)


def _x86_flow(mnemonic: str, operands: str) -> Flow:
    name = mnemonic.rpartition(" ")[2]  # without prefixes such as `notrack`
    if name.startswith(("jmp", "ljmp")):
        return Flow.JUMP
    if name.startswith(("j", "loop")):
        return Flow.BRANCH
    if name.startswith(("call", "lcall")):
        return Flow.CALL
    return Flow.STOP if name.startswith(("ret", "iret", "ud", "hlt", "int3")) else Flow.NEXT


def _aarch64_flow(mnemonic: str, operands: str) -> Flow:
    if mnemonic in ("b", "br") or mnemonic.startswith("bra"):
        return Flow.JUMP
    if mnemonic.startswith(("b.", "bc.", "cbz", "cbnz", "tbz", "tbnz")):
        return Flow.BRANCH
    if mnemonic == "bl" or mnemonic.startswith("blr"):
        return Flow.CALL
    return (
        Flow.STOP if mnemonic.startswith(("ret", "eret", "udf")) or mnemonic == "brk" else Flow.NEXT
    )


def _arm_flow(mnemonic: str, operands: str) -> Flow:
    name = mnemonic.partition(".")[0]  # without Thumb's width
    if name == "bx" and operands == "lr":
        return Flow.STOP
    if name in ("b", "bx", "tbb", "tbh"):
        return Flow.JUMP
    # Before calls: `bls` and `blt` are conditional branches, not `bl`.
    if _ARM_BRANCH.fullmatch(name):
        return Flow.BRANCH
    if _ARM_CALL.fullmatch(name):
        return Flow.CALL
    writes = _ARM_WRITES_PC.fullmatch(name)
    if writes and not writes[2] and (operands.endswith("pc}") or operands.startswith("pc, [sp")):
        return Flow.STOP
    return Flow.STOP if name in ("udf", "trap") else Flow.NEXT


_FLOWS: dict[str, Callable[[str, str], Flow]] = {
    "x86_64": _x86_flow,
    "x86": _x86_flow,
    "aarch64": _aarch64_flow,
    "arm": _arm_flow,
    "thumb": _arm_flow,
}
