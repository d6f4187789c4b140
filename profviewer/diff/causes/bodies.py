"""Machine code with its addresses resolved, so that it can be held against another build's."""

from __future__ import annotations

import functools
import re
import struct

from profviewer.analysis.cache import lazy
from profviewer.analysis.short_names import name_in_prose
from profviewer.diff.match.names import split_ordinals, without_clone_suffix
from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.model.profile import Lib
from profviewer.symbols.base import Code, Datum, SourceFrame, Symbol
from profviewer.symbols.demangle import split_folded
from profviewer.symbols.disassembly.decode import decode, effects
from profviewer.symbols.disassembly.instruction import Instruction
from profviewer.workspace.session import Session

_MAX_BYTES = 4 << 20
_UNNAMED_TABLE_BYTES = 16  # its end is not known, and what follows it is another function's
_MOST_COUNTED_BYTES = 32
_NUMBER = re.compile(r"0x[0-9a-f]+|\d+")
_RELATIVE = re.compile(r"(?<=rip)(?: [+-] \w+)?(?=\])")
_LAST_NUMBER = re.compile(r"(?:, )?#?(?:0x[0-9a-f]+|\b\d+)(?=\]?$)")
_LOCAL_NUMBER = re.compile(r"\.\d+$|@(?:plt|got)$")
_TEXT = re.compile(rb"(?:[^\0-\x06\x0e-\x1a\x1c-\x1f\x7f]+|[^\0]{4,15})(?=\0|\Z)")
# LLVM stores a table of pointers to nearby strings as their distances from the table.
_DISTANCES = re.compile(rb"(?:.[^\xff]\xff\xff){2}", re.DOTALL)
_FOLDER = re.compile(rb"^/\S*/(?=[^/\s]+\.\w{1,3}$)")
# Their strings end with no NUL, so each runs into the next. A C++ name ends with its parameters.
_RUST_OR_GO = re.compile(r".*(?:::|\w\.)[^)]*")


@functools.lru_cache(maxsize=1 << 14)
def stable_name(name: str) -> str:
    """Drop what a compiler numbers anew in each build."""
    name = without_clone_suffix(_LOCAL_NUMBER.sub("", split_folded(name)[0]))
    return split_ordinals(name)[0]


def is_text(content: bytes) -> bool:
    """Whether it starts with a string too long to be a number that looks like one."""
    return bool((text := _TEXT.match(content)) and len(text[0]) > 3 and text[0].isascii())


@frozen(eq=False)
class Body:
    """One machine function of one build. Rows count its instructions without the padding."""

    session: Session
    lib: Lib
    symbol: Symbol

    @lazy
    def code(self) -> Code | None:
        size = self.symbol.size or 0
        if not 0 < size <= _MAX_BYTES:
            return None
        return self.session.symbolizer.code(self.lib, self.symbol.address, size)

    @lazy
    def with_padding(self) -> list[Instruction]:
        """Empty if the code is missing, or is for a processor that we cannot decode."""
        try:
            return decode(self.code, self.symbol.address) if self.code else []
        except ProfileError:
            return []

    @lazy
    def instructions(self) -> list[Instruction]:
        return [each for each in self.with_padding if not each.is_padding]

    @lazy
    def producer(self) -> str | None:
        return self.session.symbolizer.producer(self.lib, self.symbol.address)

    @property
    def short_name(self) -> str:
        return name_in_prose(without_clone_suffix(self.symbol.name))

    @lazy
    def chains(self) -> list[tuple[SourceFrame, ...]]:
        """Each row's inlined functions and lines, innermost first."""
        found = self.session.symbolizer.lookup(self.lib, [i.address for i in self.instructions])
        return [lookup.frames if lookup else () for lookup in found]

    @lazy
    def has_lines(self) -> bool:
        """Of a cold function, an extract may have the lines of only the sampled addresses."""
        return 2 * sum(map(bool, self.chains)) > len(self.chains)

    @lazy
    def referred(self) -> dict[int, Datum | None]:
        """What lies at each address outside it that it names."""
        named = {i.refers_to if i.target is None else i.target for i in self.instructions}
        outside = sorted(at for at in named if at is not None and not self.holds(at))
        found = self.session.symbolizer.data(self.lib, outside)
        return dict(zip(outside, found, strict=True))

    @property
    def arch(self) -> str:
        return self.code.arch if self.code else ""

    def holds(self, address: int) -> bool:
        return 0 <= address - self.symbol.address < (self.symbol.size or 0)

    def outside(self, instruction: Instruction) -> int | None:
        """The address of what it calls or uses, unless that is part of this function."""
        address = instruction.refers_to if instruction.target is None else instruction.target
        return None if address is None or self.holds(address) else address

    def goal(self, instruction: Instruction) -> int | None:
        """The row of this function that it jumps to or points at."""
        address = instruction.refers_to if instruction.target is None else instruction.target
        return None if address is None else self._rows.get(address)

    @lazy
    def is_resolved(self) -> bool:
        """Whether every address in it can be told from a number, and what it names is known."""
        own = self.session.symbolizer.data(self.lib, [self.symbol.address])[0]
        return self.arch == "x86_64" and own is not None

    def spelling(self, instruction: Instruction) -> str:
        """The instruction without any address."""
        operands, address = instruction.operands, instruction.refers_to
        if instruction.target is not None or instruction.mnemonic == "adrp":
            operands = _LAST_NUMBER.sub("", operands)
        elif address is not None and self.code is not None:
            if "rip" in operands:
                operands = _RELATIVE.sub("", operands)
            elif self.code.arch == "aarch64":
                operands = _LAST_NUMBER.sub("", operands)
            else:
                operands = operands.replace(f"{address + self.code.base:#x}", "")
        return f"{instruction.mnemonic} {operands}"

    def literal(self, row: int, datum: Datum) -> object:
        """The value of nameless read-only data. How the code uses it says where it ends."""
        instruction, content = self.instructions[row], datum.value
        if cases := self._cases(instruction.refers_to or 0, content):
            return cases
        does = effects(instruction, self.arch)
        if does.loads and "*" not in instruction.operands:
            return content[: does.memory_bytes]
        if _DISTANCES.match(content):
            return b""
        if self._counts_strings and not does.loads:
            return content[: self._length_near(row)]
        if text := _TEXT.match(content):
            return _FOLDER.sub(b"", text[0])  # `__FILE__` tells only where the build was made
        return content[: _UNNAMED_TABLE_BYTES if content[:1] != b"\0" or does.loads else 1]

    @lazy
    def _rows(self) -> dict[int, int]:
        """By address. A jump into padding leads to the row after it."""
        rows, end = {}, self.symbol.address
        for row, instruction in enumerate(self.instructions):
            rows[end] = rows[instruction.address] = row
            end = instruction.address + instruction.size
        return rows

    def _cases(self, table: int, content: bytes) -> list[int]:
        """Read a jump table, of offsets from itself or of addresses, as rows of this function."""
        assert self.code is not None
        ends = (at - table for at in self.referred if at > table)
        content = content[: min(ends, default=len(content))]
        for form, origin in (("<i", table), ("<q", -self.code.base)):
            whole = content[: len(content) - len(content) % struct.calcsize(form)]
            cases, strangers = [], 0
            for (entry,) in struct.iter_unpack(form, whole):
                if (row := self._rows.get(origin + entry)) is not None:
                    cases.append(row)
                # A case may lie in the function's cold part, so only several end the table.
                if (strangers := 0 if row is not None else strangers + 1) == 4:
                    break
            if len(cases) >= 2:
                return cases
        return []

    @lazy
    def _counts_strings(self) -> bool:
        return bool(_RUST_OR_GO.fullmatch(stable_name(self.symbol.name)))

    def _length_near(self, row: int) -> int:
        """A counted string's length is put in place beside its address."""
        for instruction in self.instructions[row + 1 : row + 4]:
            last = instruction.operands.rpartition(", ")[2].lstrip("#")
            if instruction.mnemonic == "mov" and _NUMBER.fullmatch(last):
                # Rust's formatting code doubles a length, and adds one.
                length = int(last, 0)
                return min(length // 2 if length % 2 else length, _MOST_COUNTED_BYTES)
        return 0
