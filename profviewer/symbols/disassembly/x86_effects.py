"""What an x86 instruction reads, writes and computes."""

from __future__ import annotations

import functools
from collections.abc import Iterable
from typing import Any

import iced_x86 as iced
from iced_x86 import MemorySize, MemorySizeExt, OpAccess, OpKind, Register, RegisterExt

from profviewer.symbols.disassembly.instruction import Effects, StackUse
from profviewer.symbols.disassembly.registers import whole_register
from profviewer.system.patterns import lazy_pattern

_READS = (OpAccess.READ, OpAccess.COND_READ, OpAccess.READ_WRITE, OpAccess.READ_COND_WRITE)
_WRITES = (OpAccess.WRITE, OpAccess.COND_WRITE, OpAccess.READ_WRITE, OpAccess.READ_COND_WRITE)
_STACK_POINTERS = (Register.RSP, Register.ESP)
_FRAME_POINTERS = (Register.RBP, Register.EBP)
_IDLE, _CALLS = ("nop", "vzeroupper"), ("call", "ret")
_X87 = frozenset(range(Register.ST0, Register.ST7 + 1))
_FLOATS = {
    MemorySize.FLOAT16: "f16",
    MemorySize.BFLOAT16: "bf16",
    MemorySize.FLOAT32: "f32",
    MemorySize.FLOAT64: "f64",
    MemorySize.FLOAT80: "f80",
}
_DIVISION = lazy_pattern(r"(?:i|v|fi?)?div|fprem")
# Scalar code uses these on whole registers: to copy, clear, negate, select or put together.
_NO_ARITHMETIC = lazy_pattern(
    r"v?(?:mov|lddqu|p?(?:xor|andn?|or)(?:p[sd]|[dq])?$|p?unpck|p?shuf|p?blend|p?broadcast"
    r"|pinsr|pextr|insert|extract|perm|zero|p?maskmov|p?gather|p?scatter|palignr|ps[lr]ldq)"
    r"|f(?:ld|st|xch|cmov|nst|ist|ild)"
)
_FACTORY = iced.InstructionInfoFactory()
_NAMES = iced.Formatter(iced.FormatterSyntax.NASM)
_MNEMONICS = {
    number: name.lower() for name, number in vars(iced.Mnemonic).items() if name.isupper()
}
_operations: dict[tuple[object, ...], Effects] = {}


def effects(encoding: bytes, bits: int) -> Effects:
    instruction = iced.Decoder(bits, encoding).decode()
    used = _used_registers(instruction, _FACTORY.info(instruction))
    return operation(encoding, bits)._replace(
        reads=_registers(register for register, access in used if access in _READS),
        writes=_registers(register for register, access in used if access in _WRITES),
    )


def operation(encoding: bytes, bits: int) -> Effects:
    """Leave out the registers. The rest is the same for most instructions of one opcode."""
    each = iced.Decoder(bits, encoding).decode()
    key = (
        *(each.code, each.op0_kind, each.op1_kind, each.op2_kind, each.op3_kind),
        *(each.memory_size, each.memory_base, each.memory_index, each.memory_displacement < 2**31),
        each.op1_kind == OpKind.IMMEDIATE8_2ND and each.immediate8_2nd,  # the depth of `enter`
    )
    if (found := _operations.get(key)) is None:
        found = _operations[key] = _operation(each)
    return found


def _used_registers(instruction: iced.Instruction, info: Any) -> list[tuple[Any, Any]]:
    name = _MNEMONICS[instruction.mnemonic]
    used = [(each.register, each.access) for each in info.used_registers() if name not in _IDLE]
    return [each for each in used if name not in _CALLS or each[0] not in _STACK_POINTERS]


def _operation(instruction: iced.Instruction) -> Effects:
    name, info = _MNEMONICS[instruction.mnemonic], _FACTORY.info(instruction)
    if name in _IDLE:
        return Effects()
    used, memory = _used_registers(instruction, info), info.used_memory()
    if name in _CALLS:
        memory = memory[:-1]  # the return address
    loads = any(each.access in _READS for each in memory)
    stores = any(each.access in _WRITES for each in memory)
    kinds = [instruction.op_kind(n) for n in range(instruction.op_count)]
    operands = [instruction.op_register(n) for n, k in enumerate(kinds) if k == OpKind.REGISTER]
    widths = [RegisterExt.size(each) for each in operands if RegisterExt.is_vector_register(each)]
    form, is_packed = _memory_form(instruction.code)
    is_x87 = not _X87.isdisjoint(register for register, _ in used)
    is_packed |= instruction.is_vsib
    has_operand = OpKind.MEMORY in kinds and (loads or stores)
    return Effects(
        frozenset(),
        frozenset(),
        loads,
        stores,
        _stack_use(instruction, name, bool(operands), stores),
        bool(_DIVISION.match(name)),
        8 * max(widths, default=0) * is_packed,
        (bool(widths) or is_x87) and not _NO_ARITHMETIC.match(name),
        _element(form) if widths or has_operand else "",
        MemorySizeExt.size(instruction.memory_size) * has_operand,
    )


@functools.cache
def _memory_form(opcode: Any) -> tuple[Any, bool]:
    """The register's width does not tell packed from scalar; the opcode's memory form does."""
    form = iced.OpCodeInfo(opcode).memory_size
    is_wide = MemorySizeExt.size(form) >= 16
    return form, MemorySizeExt.is_packed(form) or is_wide or form == MemorySize.UNKNOWN


def _registers(registers: Iterable[Any]) -> frozenset[str]:
    return frozenset(filter(None, map(_whole_register, registers)))


@functools.cache
def _whole_register(register: Any) -> str | None:
    return whole_register(_NAMES.format_register(register), "x86")


@functools.cache
def _element(size: Any) -> str:
    element = MemorySizeExt.element_type(size)
    width = MemorySizeExt.size(element)
    return _FLOATS.get(element) or (f"i{8 * width}" if width in (1, 2, 4, 8) else "")


def _stack_use(
    instruction: iced.Instruction, name: str, has_register: bool, stores: bool
) -> StackUse:
    if not has_register:
        return StackUse.NONE
    if name in ("push", "pop"):
        return StackUse.SAVE if stores else StackUse.RESTORE
    base = instruction.memory_base
    # Without a frame pointer `rbp` is any pointer, but those are seldom followed backwards.
    in_frame = base in _STACK_POINTERS or (
        base in _FRAME_POINTERS and instruction.memory_displacement >> 31
    )
    if in_frame and instruction.memory_index == Register.NONE and name.startswith(("mov", "vmov")):
        return StackUse.SPILL if stores else StackUse.RELOAD
    return StackUse.NONE
