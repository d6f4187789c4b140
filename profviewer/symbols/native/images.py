"""What a Mach-O or PE file holds, through LIEF, as plain data. Addresses are lib-relative.

Each image has its ids, `arch`, `has_lines`, `segments` of code as (address, offset, size), and
tables of (start, limit, name): a function ends at its limit, or earlier at the next one's start.
"""

from __future__ import annotations

import uuid
from typing import Any

import lief

_MACH_ARCHES = {7: "x86", 0x1000007: "x86_64", 12: "thumb", 0x100000C: "aarch64"}
_PE_ARCHES = {0x14C: "x86", 0x8664: "x86_64", 0x1C4: "thumb", 0xAA64: "aarch64"}
_MACH_INSTRUCTIONS = 0x80000400
_PE_EXECUTABLE = 0x20000000

_Row = tuple[int, int, str]


def describe(path: str) -> list[dict[str, Any]]:
    lief.logging.disable()
    if lief.is_pe(path):
        config = lief.PE.ParserConfig()
        config.parse_exceptions = True
        config.parse_signature = config.parse_rsrc = config.parse_reloc = False
        if (binary := lief.PE.parse(path, config)) is not None:
            return [_pe(binary)]
    elif (fat := lief.MachO.parse(path, lief.MachO.ParserConfig.quick)) is not None:
        return [_mach_o(binary) for binary in fat]
    raise ValueError("it is corrupt")


def _text(name: str | bytes) -> str:
    return name.decode(errors="replace") if isinstance(name, bytes) else name


def _number(constant: Any) -> int:
    """LIEF gives a member of an enum, or a plain number for a value that it does not know."""
    return constant if isinstance(constant, int) else constant.value


def _bounded(functions: list[tuple[int, str]], code: list[tuple[int, int]]) -> list[_Row]:
    """Keep the functions that lie in code, each limited by its section."""
    return [(at, end, name) for at, name in functions for start, end in code if start <= at < end]


def _mach_o(binary: Any) -> dict[str, Any]:
    text = binary.get_segment("__TEXT")
    base = text.virtual_address if text is not None else 0
    code = [
        (s.virtual_address - base, s.virtual_address - base + s.size)
        for s in binary.sections
        if int(s.flags) & _MACH_INSTRUCTIONS
    ]
    arch = _MACH_ARCHES.get(_number(binary.header.cpu_type), "unknown")
    mask = ~1 if arch == "thumb" else ~0
    # Defined in a section, and not a debugger's entry. C names start with an added underscore.
    named = [
        (s.value - base, name.removeprefix("_"))
        for s in binary.symbols
        if s.raw_type & 0xEE == 0x0E and not (name := _text(s.name)).startswith(("ltmp", "__mh_"))
    ]
    starts = binary.function_starts.functions if binary.has_function_starts else []
    identity = bytes(binary.uuid.uuid).hex().upper() if binary.has_uuid else ""
    is_debug_file = binary.header.file_type == lief.MachO.Header.FILE_TYPE.DSYM
    return {
        "debug_id": identity and identity + "0",
        "code_id": identity,
        "arch": arch,
        "has_lines": binary.has_section("__debug_info"),
        "segments": [
            (s.virtual_address - base, binary.fat_offset + s.file_offset, s.file_size)
            for s in binary.segments
            if s.init_protection & 4 and not is_debug_file
        ],
        "FULL": _bounded(named, code),
        "STUBS": [] if is_debug_file else _mach_stubs(binary, base),
        "UNWIND": _bounded([(start & mask, "") for start in starts], code),
    }


def _mach_stubs(binary: Any, base: int) -> list[_Row]:
    command = binary.dynamic_symbol_command
    targets = [] if command is None else list(command.indirect_symbols)
    rows = []
    for section in binary.sections:
        if section.type == lief.MachO.Section.TYPE.SYMBOL_STUBS and (size := section.reserved2):
            for index, target in enumerate(targets[section.reserved1 :][: section.size // size]):
                start = section.virtual_address - base + index * size
                rows.append((start, start + size, _text(target.name).removeprefix("_") + "@plt"))
    return rows


def _pe(binary: Any) -> dict[str, Any]:
    sections = list(binary.sections)
    executable = [s for s in sections if s.characteristics & _PE_EXECUTABLE]
    code = [(s.virtual_address, s.virtual_address + s.virtual_size) for s in executable]
    # MinGW leaves a COFF symbol table, in which functions have type 0x20.
    named = [
        (sections[s.section_idx - 1].virtual_address + s.value, _text(s.name))
        for s in binary.symbols
        if 0 < s.section_idx <= len(sections) and s.type & 0x20
    ]
    exports = binary.get_export().entries if binary.has_exports else []
    return {
        "debug_id": _pdb_id(binary),
        "code_id": f"{binary.header.time_date_stamps:08X}{binary.optional_header.sizeof_image:x}",
        "arch": _PE_ARCHES.get(_number(binary.header.machine), "unknown"),
        "has_lines": any(s.coff_string and s.coff_string.string == ".debug_info" for s in sections),
        "segments": [
            (s.virtual_address, s.pointerto_raw_data, s.sizeof_raw_data) for s in executable
        ],
        "FULL": _bounded(named, code),
        "EXPORTS": _bounded([(e.address, _text(e.name)) for e in exports if e.name], code),
        "UNWIND": [(f.address, f.address + f.size, "") for f in binary.exception_functions],
    }


def _pdb_id(binary: Any) -> str:
    """Older kinds of debug record name no GUID, and so give no id."""
    for record in binary.debug:
        if isinstance(record, lief.PE.CodeViewPDB) and record.cv_signature.name == "PDB_70":
            return f"{uuid.UUID(bytes_le=bytes(record.signature)).hex.upper()}{record.age:X}"
    return ""
