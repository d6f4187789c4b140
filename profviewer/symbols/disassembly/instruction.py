"""A machine instruction, and what it does, in terms that every processor shares."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import NamedTuple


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
    refers_to: int | None = None
    """The lib-relative address of the data that it uses or points at, or of a call's slot.

    In a program with fixed addresses, this may be a plain number that looks like an address.
    """
    encoding: bytes = b""

    @property
    def text(self) -> str:
        return f"{self.mnemonic} {self.operands}" if self.operands else self.mnemonic

    @property
    def destination(self) -> int | None:
        """The target, or the slot that the loader fills with it, as for most calls in Rust."""
        if self.target is not None or self.refers_to is None:
            return self.target
        return self.refers_to if self.flow in (Flow.CALL, Flow.JUMP) else None

    @property
    def is_padding(self) -> bool:
        return _is_padding(self.mnemonic)


def padding_rows(instructions: Sequence[Instruction]) -> list[int]:
    mnemonics = [each.mnemonic for each in instructions]
    padding = set(filter(_is_padding, set(mnemonics)))
    return [row for row, mnemonic in enumerate(mnemonics) if mnemonic in padding]


def _is_padding(mnemonic: str) -> bool:
    return "nop" in mnemonic or mnemonic == "int3"


class StackUse(Enum):
    """How an instruction moves a register to or from the function's own stack frame."""

    NONE = "none"
    SAVE = "save"  # pushes it, as a prologue does
    RESTORE = "restore"
    SPILL = "spill"  # stores it in a slot of the frame
    RELOAD = "reload"


class Effects(NamedTuple):
    """What an instruction does. Registers are whole ones, named as `registers_in` names them."""

    reads: frozenset[str] = frozenset()
    writes: frozenset[str] = frozenset()  # without those that a callee may overwrite
    loads: bool = False  # a call's and a return's own use of the stack does not count
    stores: bool = False
    stack: StackUse = StackUse.NONE
    divides: bool = False
    vector_bits: int = 0  # of packed data that it works on; 0 if scalar, SIZELESS for SVE
    computes: bool = False  # arithmetic in vector or floating-point registers, not just a move
    element: str = ""  # of that arithmetic, or of the memory read: "f32", "f64", "i8" to "i64"
    memory_bytes: int = 0  # of its memory operand


SIZELESS = 1
