"""Instructions spelt without their addresses, which move whenever anything does."""

from __future__ import annotations

import re

from profviewer.diff.code.aligned import Keys
from profviewer.diff.match import names
from profviewer.symbols.disassembly.references import DataKind, DataName
from profviewer.symbols.disassembly.registers import registers_in
from profviewer.workspace.code.listings import Disassembly

_NUMBER = r"(?:0x[0-9a-f]+|\d+)"
_TARGET = re.compile(rf"#?{_NUMBER}$")
_NEAR_DATA = re.compile(rf"(?<=rip) [+-] {_NUMBER}|-?{_NUMBER}(?=\(%rip\))|(?<=\[pc, )#-?{_NUMBER}")
# Fixed-address executables keep their data from 0x400000 on; a JIT embeds heap pointers.
_FIXED_DATA = re.compile(r"\b0x[4-9a-f][0-9a-f]{4}[048c]\b")
_POINTER = re.compile(r"\b0x[0-9a-f]{7,12}\b")
_PAGE_ADDRESS = ("adrp", "adr")
_STACK_SLOT = re.compile(
    rf"(?<=\[[re]sp)(?: \+ {_NUMBER})?(?=\])|(?<=\[[re]bp) - {_NUMBER}(?=\])"
    rf"|{_NUMBER}(?=\(%[re]sp\))|-{_NUMBER}(?=\(%[re]bp\))|(?<=\[sp), #{_NUMBER}"
)
_PAGE_OFFSET = re.compile(rf", #{_NUMBER}(?=\]?$)")
_SURE_CHARACTERS = 8  # of a string whose end is not known


def instruction_keys(code: Disassembly, *, jit: bool = False) -> list[Keys]:
    fixed_data = _POINTER if jit else _FIXED_DATA
    known: dict[tuple[str, str, str], Keys] = {}
    keys = []
    for row, instruction in enumerate(code.instructions):
        mnemonic, operands, name = instruction.mnemonic, instruction.operands, ""
        if instruction.target is not None or mnemonic in _PAGE_ADDRESS:
            operands = _TARGET.sub("", operands)
        if (callee := code.callees.get(row)) and not callee.sampled:
            name = _plain(callee.name.partition("+0x")[0])
        elif (data := code.data.get(row)) and instruction.refers_to is not None:
            operands = operands.replace(f"{instruction.refers_to + code.base:#x}", "")
            operands, name = _PAGE_OFFSET.sub("", operands), _data_key(data)
        if (mnemonic, operands, name) not in known:
            text = f"{mnemonic} {fixed_data.sub('', _NEAR_DATA.sub('', operands))}"
            loose = _without_registers(_STACK_SLOT.sub("", text), code.arch)
            known[mnemonic, operands, name] = (
                (text, "nop", "nop")
                if instruction.is_padding
                else (text + name, loose + name, mnemonic)
            )
        keys.append(known[mnemonic, operands, name])
    return keys


def _plain(name: str) -> str:
    return names.split_ordinals(names.without_clone_suffix(name))[0]


def _data_key(data: DataName) -> str:
    if data.kind is DataKind.SYMBOL:
        name, _, offset = data.text.partition("+0x")
        return re.sub(r"\.\d+$", "", _plain(name)) + offset
    if data.text.endswith("…"):
        return data.text[: _SURE_CHARACTERS + 1]
    return "" if data.kind is DataKind.SECTION else data.text


def _without_registers(text: str, arch: str) -> str:
    for start, end, _ in reversed(list(registers_in(text, arch))):
        text = f"{text[:start]}%{text[end:]}"
    return text
