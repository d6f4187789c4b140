"""Whether recorded addresses lie where a file has instructions, and the repair if they do not.

samply 0.13 writes file offsets in place of lib-relative addresses when it cannot open a binary,
and when a binary's code starts in its first page. With GNU ld's layout the two are equal. With
lld's and mold's they are a page or more apart, which gives plausible, wrong names.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from profviewer.model.profile import Profile
from profviewer.model.table import Ints, distinct_values
from profviewer.symbols.base import Symbol
from profviewer.symbols.binary.elf import ElfFile
from profviewer.symbols.providers.build import BinarySource
from profviewer.system.patterns import lazy_pattern

_X86 = ("x86", "x86_64")
_CHECKED_CODE_BYTES = 64 << 10
_CHECKED_ADDRESSES = 64
_CONVINCING_CALLS = 4
_CALL_BYTES = 7
# `call rel32`, or `call r/m` with 0, 1, 2, 4 or 5 bytes after its ModR/M byte.
_X86_CALL = lazy_pattern(
    rb"(?:\xe8.{4}|\xff[\x10-\x17\x50-\x57\x90-\x97\xd0-\xd7](?:.{0,2}|.{4,5}))\Z", re.DOTALL
)


def frames_in(profile: Profile, lib: int) -> Ints:
    """Return the frames that have an address in a lib."""
    return np.flatnonzero((profile.frames.lib == lib) & (profile.frames.address >= 0))


def leaf_addresses(profile: Profile, lib: int) -> Ints:
    """Return the distinct addresses in a lib at which samples were taken."""
    return _addresses(profile, lib, [table.stack for t in profile.threads for table in t.sampled])


def _addresses(profile: Profile, lib: int, columns: list[Ints]) -> Ints:
    """Return the distinct addresses in a lib of the last frames of these stacks."""
    listed = np.zeros(len(profile.stacks) + 1, np.bool_)  # the spare last item is for NONE
    for stacks in columns:
        listed[stacks] = True
    wanted, frames = np.zeros(len(profile.frames), np.bool_), frames_in(profile, lib)
    wanted[profile.stacks.frame[listed[:-1]]] = True
    return distinct_values(profile.frames.address[frames[wanted[frames]]])


def between_instructions(source: BinarySource, leaves: Sequence[int]) -> int:
    """Count the addresses at which no x86 stack can end, in the functions that have the most."""
    from profviewer.symbols.disassembly.decode import decode
    from profviewer.symbols.disassembly.instruction import Flow

    if source.files[0].arch not in _X86:
        return 0
    hits: dict[Symbol, set[int]] = defaultdict(set)
    for address, function in zip(leaves, source.functions(leaves), strict=True):
        if function is not None:
            hits[function.symbol].add(address)
    count, budget = 0, _CHECKED_CODE_BYTES
    for symbol in sorted(hits, key=lambda symbol: -len(hits[symbol])):
        size = symbol.size or 0
        if size > budget or not (code := source.code(symbol.address, size)):
            continue
        budget -= size
        listing = decode(code, symbol.address)
        if all(instruction.mnemonic != ".byte" for instruction in listing):
            # The stacks of allocations end inside a call.
            calls = {i.address + i.size - 1 for i in listing if i.flow is Flow.CALL}
            count += len(hits[symbol] - calls - {i.address for i in listing})
    return count


def offset_error(profile: Profile, lib: int, source: BinarySource) -> int:
    """Return what to add to a lib's bare addresses if they prove to be file offsets, else 0."""
    file = source.code_file
    if not isinstance(file, ElfFile) or (profile.native_symbols.lib == lib).any():
        return 0
    if not (shifts := _shifts(source)):
        return 0
    callers = _some(_addresses(profile, lib, [profile.stacks.parent]))
    calls = {shift: sum(_ends_call(file, at + shift) for at in callers) for shift in (0, *shifts)}
    # The usual case, settled without a disassembler.
    if calls[0] >= max(len(callers) / 2, _CONVINCING_CALLS, *calls.values()):
        return 0
    leaves = _some(leaf_addresses(profile, lib))
    misses = {shift: _misses(source, [at + shift for at in leaves]) for shift in calls}
    possible = [s for s in calls if s == 0 or misses[s] <= min(misses[0], len(leaves) // 10)]
    return max(possible, key=lambda shift: calls[shift] - misses[shift])


def misses_instructions(source: BinarySource, leaves: Sequence[int]) -> bool:
    """Tell whether samples, taken as addresses and as file offsets, are not of this file's code."""
    some = _some(np.array(leaves, np.int64))
    tolerated = len(some) // 10
    return between_instructions(source, some) > tolerated and all(
        _misses(source, [at + shift for at in some]) > tolerated for shift in _shifts(source)
    )


def _shifts(source: BinarySource) -> set[int]:
    """Return the differences, other than 0, between code's addresses and its file offsets."""
    segments = source.code_file.segments if source.code_file else ()
    return {segment.address - segment.offset for segment in segments} - {0}


def _some(addresses: Ints) -> list[int]:
    return addresses[:: len(addresses) // _CHECKED_ADDRESSES + 1].tolist()


def _misses(source: BinarySource, leaves: list[int]) -> int:
    return source.functions(leaves).count(None) + between_instructions(source, leaves)


def _ends_call(file: ElfFile, address: int) -> bool:
    """A caller's address is that of the last byte of its call."""
    code = file.code(address + 1 - _CALL_BYTES, _CALL_BYTES)
    if code is None or len(code.data) < _CALL_BYTES:
        return False
    if file.arch == "aarch64":
        word = int.from_bytes(code.data[-4:], "little")
        return word >> 26 == 0b100101 or word & 0xFFFFFC1F == 0xD63F0000  # bl, blr
    return file.arch in _X86 and _X86_CALL.search(code.data) is not None
