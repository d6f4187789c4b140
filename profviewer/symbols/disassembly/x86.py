"""Decoding x86. Instructions are spelt as LLVM's tools and Capstone spell them."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import NamedTuple

import iced_x86 as iced
from iced_x86 import FlowControl, Mnemonic, OpKind, Register

from profviewer.symbols.base import Code
from profviewer.symbols.disassembly.instruction import Flow, Instruction
from profviewer.system.patterns import lazy_pattern

_FLOWS = {
    FlowControl.UNCONDITIONAL_BRANCH: Flow.JUMP,
    FlowControl.INDIRECT_BRANCH: Flow.JUMP,
    FlowControl.CONDITIONAL_BRANCH: Flow.BRANCH,
    FlowControl.RETURN: Flow.STOP,
    FlowControl.EXCEPTION: Flow.STOP,
}
_FLOWS_BY_MNEMONIC = {Mnemonic.CALL: Flow.CALL, Mnemonic.HLT: Flow.STOP, Mnemonic.INT3: Flow.STOP}
_NEAR = (OpKind.NEAR_BRANCH16, OpKind.NEAR_BRANCH32, OpKind.NEAR_BRANCH64)
_EXTENDED = (
    OpKind.IMMEDIATE8TO16,
    OpKind.IMMEDIATE8TO32,
    OpKind.IMMEDIATE8TO64,
    OpKind.IMMEDIATE32TO64,
)
_WIDE = (OpKind.IMMEDIATE32, OpKind.IMMEDIATE32TO64, OpKind.IMMEDIATE64)
_BIT_PATTERNS = (Mnemonic.MOV, Mnemonic.AND, Mnemonic.OR, Mnemonic.XOR)
_TAKE_ADDRESSES = (Mnemonic.MOV, Mnemonic.PUSH, Mnemonic.CMP, Mnemonic.ADD, Mnemonic.SUB)
_MAX_IMAGE_BYTES = 1 << 30
_DECORATOR = lazy_pattern(r"(?<=\S)(?=\{(?:%?k|z))")

_Respell = Callable[[iced.Instruction, str, str], tuple[str, str]]


class _Form(NamedTuple):
    """What all instructions with one opcode share, worked out once."""

    formatter: iced.Formatter
    flow: Flow
    is_direct: bool
    immediate: int | None  # the operand that could be an address
    respell: _Respell | None


def decode(code: Code, start: int, bits: int, syntax: str) -> list[Instruction]:
    data, base = code.data, code.base
    decoder, found = iced.Decoder(bits, data, ip=start), []
    forms: dict[int, _Form] = {}
    at = 0
    for each in decoder:
        if not (opcode := each.code):
            found.append(Instruction(start + at, 1, ".byte", f"{data[at]:#04x}"))
            at += 1
            decoder.position, decoder.ip = at, start + at
            continue
        if opcode not in forms:
            forms[opcode] = _form(each, syntax)
        formatter, flow, is_direct, immediate, respell = forms[opcode]
        mnemonic, target, refers_to = formatter.format_mnemonic(each), None, None
        if is_direct:
            target = each.near_branch_target
            operands = f"{target:#x}"
        else:
            operands = formatter.format_all_operands(each)
            if each.is_ip_rel_memory_operand:
                refers_to = each.ip_rel_memory_address
            elif base:
                refers_to = _fixed_address(each, immediate, base)
        if respell:
            mnemonic, operands = respell(each, mnemonic, operands)
        size = each.len
        encoding = data[at : at + size]
        fields = start + at, size, mnemonic, operands, flow, target, refers_to, encoding
        found.append(tuple.__new__(Instruction, fields))  # a third of the constructor's time
        at += size
    return found


def _fixed_address(instruction: iced.Instruction, immediate: int | None, base: int) -> int | None:
    """Return what a displacement or an immediate points at, in a program that is not moved."""
    address = instruction.memory_displacement - base
    if not 0 < address < _MAX_IMAGE_BYTES and immediate is not None:
        address = instruction.immediate(immediate) - base
    return address if 0 < address < _MAX_IMAGE_BYTES else None


def _form(instruction: iced.Instruction, syntax: str) -> _Form:
    mnemonic, last = instruction.mnemonic, instruction.op_count - 1
    kind = instruction.op_kind(last) if last >= 0 else None
    flow = _FLOWS_BY_MNEMONIC.get(mnemonic) or _FLOWS.get(instruction.flow_control, Flow.NEXT)
    is_signed = kind in _EXTENDED and mnemonic not in _BIT_PATTERNS
    if syntax == "att" and kind == OpKind.IMMEDIATE32TO64 and mnemonic == Mnemonic.MOV:
        is_signed = True
    return _Form(
        _formatter(syntax, is_signed),
        flow,
        kind in _NEAR and flow is not Flow.NEXT,
        last if kind in _WIDE and mnemonic in _TAKE_ADDRESSES else None,
        _respelling(instruction, kind, syntax),
    )


@functools.cache
def _formatter(syntax: str, is_signed: bool) -> iced.Formatter:
    is_att = syntax == "att"
    made = iced.Formatter(iced.FormatterSyntax.GAS if is_att else iced.FormatterSyntax.INTEL)
    made.hex_prefix, made.hex_suffix, made.uppercase_hex = "0x", "", False
    made.space_after_operand_separator = made.space_between_memory_add_operators = True
    made.gas_space_after_memory_operand_comma = made.gas_show_mnemonic_size_suffix = True
    made.branch_leading_zeros = made.show_branch_size = False
    made.rip_relative_addresses = made.prefer_st0 = True
    made.memory_size_options = iced.MemorySizeOptions.ALWAYS
    made.signed_immediate_operands = is_signed
    return made


def _respelling(instruction: iced.Instruction, kind: int | None, syntax: str) -> _Respell | None:
    """Return what puts right the few spellings that the formatter has no option for."""
    mnemonic, is_att = instruction.mnemonic, syntax == "att"
    if instruction.encoding == iced.EncodingKind.EVEX:
        return lambda _, name, operands: (name, _DECORATOR.sub(" ", operands))
    if mnemonic == Mnemonic.NOP:
        return _nop
    if kind == OpKind.IMMEDIATE64 and not is_att:
        return lambda _, name, operands: ("movabs", operands)
    if mnemonic == Mnemonic.IMUL and instruction.op_count == 3:
        return _three_operands
    if instruction.is_string_instruction and not is_att:
        return _with_accumulator
    if is_att and (
        mnemonic == Mnemonic.LEAVE or instruction.op_code().op_code_string[:4] == "0F 9"
    ):
        return lambda _, name, operands: (name[:-1], operands)  # `sete` has no size suffix
    return None


def _nop(instruction: iced.Instruction, name: str, operands: str) -> tuple[str, str]:
    if name.startswith("xchg"):
        return "nop", ""
    if instruction.segment_prefix == Register.CS and "cs:" not in operands:
        return name, operands.replace("[", "cs:[") if "[" in operands else f"%cs:{operands}"
    return name, operands


def _with_accumulator(instruction: iced.Instruction, name: str, operands: str) -> tuple[str, str]:
    """Name the register that `stos`, `lods` and `scas` use."""
    register = {"b": "al", "w": "ax", "d": "eax", "q": "rax"}.get(name[-1])
    if "," in operands:
        return name, operands
    is_first = instruction.op0_kind == OpKind.REGISTER
    return name, f"{register}, {operands}" if is_first else f"{operands}, {register}"


def _three_operands(_: iced.Instruction, name: str, operands: str) -> tuple[str, str]:
    """Write `imul eax, eax, 3` in full."""
    first, _comma, rest = operands.partition(", ")
    if ", " in rest:
        return name, operands
    return name, f"{first}, {rest if first[0] == '$' else first}, {rest}"
