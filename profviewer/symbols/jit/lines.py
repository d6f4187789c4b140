"""The source line of each byte of JIT code, where it can be shown to be right."""

from __future__ import annotations

import functools
import posixpath
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from profviewer.errors import ProfileError
from profviewer.runtimes import node
from profviewer.runtimes.base import JitName, ScriptFunction, script_url
from profviewer.runtimes.registry import parse_name
from profviewer.symbols.base import Code, SourceFrame
from profviewer.symbols.disassembly.decode import decode
from profviewer.symbols.jit.entries import Entries, read_entries
from profviewer.symbols.jit.records import DumpFile, Load
from profviewer.symbols.jit.scripts import BaselinePositions, Owner, position
from profviewer.symbols.ranges import START, row_before

_V8_SHIFTS = (64, 52, 0)
"""V8 adds the size of an ELF header to each address, for the sake of `perf inject`."""
_LLVM_SHIFT = 64
"""So does LLVM, whose jitdumps say nothing of who wrote them."""
_RECORDS_TRIED = 200

RECOVERED = "Lines were recovered from V8's shifted line records."
PARTLY = "Lines were recovered from V8's line records, except where their script is in doubt."
NO_RECORD = "The jitdump has no lines for this code."
BYTECODE = (
    "V8's lines for baseline code refer to bytecode, not to instructions, so they are unused."
)
DAMAGED = "The jitdump's lines for this code are damaged, and were discarded."

Chain = tuple[SourceFrame, ...]


class JitLines(NamedTuple):
    """The source frames at each offset of one piece of JIT code."""

    rows: Sequence[tuple[int, Chain]] = ()  # sorted by offset
    note: str | None = None

    def at(self, offset: int) -> Chain:
        row = row_before(self.rows, offset)
        return row[1] if row else ()


class JitLineReader:
    """Reads and checks the line records of a jitdump."""

    def __init__(self, file: DumpFile, loads: Sequence[Load]) -> None:
        self._file, self._loads = file, loads

    def table(self, load: Load) -> JitLines:
        record = self._file.line_record(load)
        if record is None:
            return JitLines(note=NO_RECORD)
        name = parse_name(load.name, generated=True)
        if name and _is_v8_baseline(name):
            return JitLines(note=BYTECODE)
        entries = read_entries(record, load.size)
        if entries is None:
            return JitLines(note=DAMAGED)
        by_v8 = self._file.by_v8 or (name is not None and name.runtime is node.RUNTIME)
        offsets = self._unshifted(load, entries.offsets) if by_v8 else self._moved(entries.offsets)
        if offsets is None:
            return JitLines(note=DAMAGED)
        if name and name.runtime is node.RUNTIME and name.function.script:
            return self._v8_table(name.function, offsets, entries)
        if entries.files is None:
            return JitLines(note=DAMAGED)
        return _table_as_written(name, load, offsets, entries.files, entries.lines)

    def _moved(self, offsets: list[int]) -> list[int]:
        return [offset - self._shift for offset in offsets]

    @functools.cached_property
    def _shift(self) -> int:
        """Some function has a line for its first byte, so the lowest offset shows a shift."""
        loads = [load for load in self._loads if load.lines_offset][:_RECORDS_TRIED]
        records = ((self._file.line_record(load), load.size) for load in loads)
        found = (read_entries(record, size) for record, size in records if record)
        lowest = min((min(entries.offsets) for entries in found if entries), default=0)
        return _LLVM_SHIFT if lowest == _LLVM_SHIFT else 0

    def _unshifted(self, load: Load, offsets: list[int]) -> list[int] | None:
        """Remove the shift that puts every entry on the first byte of an instruction."""
        try:
            instructions = decode(Code(self._file.arch, self._file.code(load)), 0)
        except ProfileError:
            return None
        starts = {instruction.address for instruction in instructions} | {load.size}
        for shift in _V8_SHIFTS:
            if starts.issuperset(moved := [offset - shift for offset in offsets]):
                return moved
        return None

    def _v8_table(self, host: ScriptFunction, offsets: list[int], entries: Entries) -> JitLines:
        positions = list(map(position, entries.lines, entries.columns))
        owners = self._baseline.owners(host, positions)
        chains = list(map(functools.partial(_chain, host), owners, entries.lines, entries.columns))
        note = RECOVERED if all(chains) else PARTLY if any(chains) else DAMAGED
        # The checks before the first entry belong to the function's header.
        own = Owner(host.script or "", host)
        header = _chain(host, own, host.line or 0, host.column or 0) if any(chains) else ()
        return _sorted_table([0, *offsets], [header, *chains], note)

    @functools.cached_property
    def _baseline(self) -> BaselinePositions:
        return BaselinePositions(self._compiled())

    def _compiled(self) -> Iterator[tuple[ScriptFunction, Iterator[int] | None]]:
        for load in self._loads:
            name = parse_name(load.name)
            if name is None or name.runtime is not node.RUNTIME or name.tier == "Interpreter":
                continue
            record = self._file.line_record(load) if _is_v8_baseline(name) else None
            # These entries count bytes of bytecode, which has no fixed relation to the code's size.
            entries = record and read_entries(record, 2**31)
            yield (
                name.function,
                map(position, entries.lines, entries.columns) if entries else None,
            )


def _table_as_written(
    name: JitName | None, load: Load, offsets: list[int], files: list[str], lines: list[int]
) -> JitLines:
    """Code starts in its function's own file. Only its file names what was inlined."""
    function, spell = (name.function.name, name.runtime.spell_script) if name else (load.name, str)
    rows = sorted(zip(offsets, map(spell, files), lines, strict=True), key=START)
    own = next((file for _, file, line in rows if file and line), None)
    if name and (script := name.function.script) and script in files:
        own = spell(script)

    def chain(file: str, line: int) -> Chain:
        if not file or not line:
            return ()
        if file == own:
            return (SourceFrame(function, file, line),)
        return SourceFrame(posixpath.basename(file), file, line), SourceFrame(function, own)

    return JitLines([(offset, chain(file, line)) for offset, file, line in rows])


def _is_v8_baseline(name: JitName) -> bool:
    return name.runtime is node.RUNTIME and name.tier == "Baseline"


def _chain(host: ScriptFunction, owner: Owner | None, line: int, column: int) -> Chain:
    if owner is None or not line:
        return ()
    file, host_file = script_url(owner.script), script_url(host.script or "")
    if owner.function == host or (owner.function is None and file == host_file):
        return (SourceFrame(host.name, file, line, column or None, _declared(host)),)
    # The record does not say where the inlined call is.
    callee = owner.function.name if owner.function else "(inlined)"
    inner = SourceFrame(callee, file, line, column or None, _declared(owner.function))
    return inner, SourceFrame(host.name, host_file, declared=_declared(host))


def _declared(function: ScriptFunction | None) -> tuple[int, int] | None:
    if function and function.line and function.column:
        return function.line, function.column
    return None


def _sorted_table(offsets: list[int], chains: Sequence[Chain], note: str | None) -> JitLines:
    return JitLines(sorted(zip(offsets, chains, strict=True), key=START), note)
