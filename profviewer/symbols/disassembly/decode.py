"""Bytes to instructions. x86 is decoded by iced-x86, and ARM by Capstone."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from profviewer.errors import ProfileError
from profviewer.symbols.base import Code
from profviewer.symbols.disassembly.instruction import Effects, Instruction

SYNTAXES = ("intel", "att")
_X86_BITS = {"x86": 32, "x86_64": 64}


def has_syntaxes(arch: str) -> bool:
    return arch in _X86_BITS


def decode(code: Code, address: int, syntax: str = "intel") -> list[Instruction]:
    """Disassemble a symbol that starts at `address`. Bytes that are no instruction are `.byte`."""
    arch = "thumb" if code.arch == "arm" and address & 1 else code.arch
    start = address & ~1 if arch == "thumb" else address
    if arch in _X86_BITS:
        from profviewer.symbols.disassembly import x86

        found = x86.decode(code, start, _X86_BITS[arch], syntax)
    elif arch in ("aarch64", "arm", "thumb"):
        from profviewer.symbols.disassembly import arm

        found = arm.decode(code.data, start, arch)
    else:
        raise ProfileError(f"machine code for {arch or 'this processor'} cannot be disassembled")
    if code.load_address is None:
        return found
    shift, limit = code.load_address - start, 2 ** (64 if arch in ("x86_64", "aarch64") else 32)
    return [
        i
        if i.target is None or 0 <= i.target - start < len(code.data)
        else retargeted(i, (i.target + shift) % limit)
        for i in found
    ]


def retargeted(instruction: Instruction, target: int) -> Instruction:
    """Return a direct branch or call with another address as its last operand."""
    head = instruction.operands[: instruction.operands.rindex("0x")]
    return instruction._replace(operands=f"{head}{target:#x}", target=target)


def effects(instruction: Instruction, arch: str) -> Effects:
    """Work out what an instruction does. Several times dearer than decoding it."""
    if instruction.mnemonic in ("", ".byte"):
        return Effects()
    if arch in _X86_BITS:
        return _x86_effects(instruction.encoding, _X86_BITS[arch])
    from profviewer.symbols.disassembly import arm

    return arm.effects(instruction, arch)


def operations(instructions: Sequence[Instruction], arch: str) -> list[Effects]:
    """The same for many, and quicker, for a caller that does not need their registers."""
    if arch not in _X86_BITS:
        return [effects(each, arch) for each in instructions]
    from profviewer.symbols.disassembly.x86_effects import operation

    # What could not be decoded has no encoding.
    encodings, bits = [each.encoding for each in instructions], _X86_BITS[arch]
    found = {each: operation(each, bits) if each else Effects() for each in set(encodings)}
    return list(map(found.__getitem__, encodings))


@functools.lru_cache(maxsize=1 << 14)
def _x86_effects(encoding: bytes, bits: int) -> Effects:
    from profviewer.symbols.disassembly import x86_effects

    return x86_effects.effects(encoding, bits)
