"""A unit's line table: its files, and the file and line at each address."""

from __future__ import annotations

import functools
import posixpath

from profviewer.symbols.binary.cursor import Cursor
from profviewer.symbols.dwarf import forms
from profviewer.symbols.dwarf.forms import Value, read_value
from profviewer.symbols.dwarf.sections import Sections
from profviewer.symbols.dwarf.unit import Unit
from profviewer.symbols.ranges import row_before

_PATH, _DIRECTORY, _MD5 = 1, 2, 5
_END = -1  # in place of a file, where a sequence of instructions ends

_Row = tuple[int, int, int]  # address, file, line


def has_checksums(sections: Sections) -> bool:
    """Tell from the tables' headers alone, which is far quicker than reading their files."""
    offset = 0
    while offset < sections.size("line"):
        cursor, end, offset_size = sections.record("line", offset)
        offset += end - cursor.at + (4 if offset_size == 4 else 12)
        if end > cursor.at and (version := cursor.number(2)) >= 5:
            sizes = forms.fixed_sizes(version, cursor.take(2)[0], offset_size)
            cursor.take(max(cursor.take(offset_size + 6)[-1] - 1, 0))
            _entries(cursor, sizes, end)
            if any(kind == _MD5 for kind, _ in _layout(cursor)):
                return True
    return False


def _layout(cursor: Cursor) -> list[tuple[int, int]]:
    return [(cursor.unsigned(), cursor.unsigned()) for _ in range(cursor.number(1))]


def _entries(cursor: Cursor, sizes: dict[int, int], end: int) -> list[dict[int, Value]]:
    layout = _layout(cursor)
    if (count := cursor.unsigned()) > end - cursor.at:
        raise ValueError("a line table has more files than bytes")
    return [{kind: read_value(cursor, form, sizes) for kind, form in layout} for _ in range(count)]


class LineTable:
    """Reads the header at once, and runs the line program when an address is first asked for."""

    def __init__(self, unit: Unit) -> None:
        self._unit = unit
        start = forms.number(unit.root[forms.STMT_LIST])
        cursor, self._end, offset_size = unit.sections.record("line", start)
        self._cursor = cursor
        version = cursor.number(2)
        if version >= 5:
            cursor.take(2)
        self._program_at = cursor.number(offset_size) + cursor.at
        self._step = cursor.number(1)
        cursor.take(2 if version >= 4 else 1)
        self._line_base = int.from_bytes(cursor.take(1), signed=True)
        self._line_range, self._first_special = cursor.take(2)
        self._operand_counts = b"\0" + cursor.take(max(self._first_special - 1, 0))
        self._folder = unit.string(unit.root.get(forms.COMP_DIR)) or ""
        self.files: list[str | None] = []
        self.checksums: dict[str, str] = {}
        if version >= 5:
            self._read_files(forms.fixed_sizes(version, unit.address_size, offset_size))
        else:
            self._read_old_files()

    def _path(self, folder: str, name: str) -> str:
        # Normalised as symbolic does it, or the two readers would make two functions of one.
        return posixpath.normpath(posixpath.join(self._folder, folder, name))

    def _read_old_files(self) -> None:
        cursor = self._cursor
        folders = ["", *iter(cursor.string, "")]
        self.files.append(None)  # files count from 1
        while name := cursor.string():
            folder, _time, _size = cursor.unsigned(), cursor.unsigned(), cursor.unsigned()
            self.files.append(self._path(folders[folder], name))

    def _read_files(self, sizes: dict[int, int]) -> None:
        string = self._unit.string
        entries = functools.partial(_entries, self._cursor, sizes, self._program_at)
        folders = [string(entry[_PATH]) or "" for entry in entries()]
        for entry in entries():
            folder = folders[forms.number(entry.get(_DIRECTORY, (0, 0)))]
            path = self._path(folder, string(entry[_PATH]) or "")
            self.files.append(path)
            if digest := forms.number(entry.get(_MD5, (0, 0))):
                little = self._unit.sections.elf.order == "<"
                self.checksums[path] = digest.to_bytes(16, "little" if little else "big").hex()

    def file(self, number: int) -> str | None:
        return self.files[number] if 0 <= number < len(self.files) else None

    def at(self, address: int) -> tuple[str | None, int | None]:
        row = row_before(self._rows, address)
        if row is None or row[1] == _END:
            return None, None
        return self.file(row[1]), row[2] or None

    @functools.cached_property
    def _rows(self) -> list[_Row]:
        # The code of functions that the linker discarded is left at address 0.
        sequences = sorted((s for s in self._run() if s[0][0] > 1), key=lambda rows: rows[0][0])
        return [row for sequence in sequences for row in sequence]

    def _run(self) -> list[list[_Row]]:
        cursor, step = self._cursor, self._step
        special, span = self._first_special, self._line_range
        cursor.at = self._program_at
        sequences: list[list[_Row]] = []
        rows: list[_Row] = []
        address, file, line = 0, 1, 1
        while cursor.at < self._end:
            opcode = cursor.data[cursor.at]
            cursor.at += 1
            if opcode >= special:
                address += (opcode - special) // span * step
                line += self._line_base + (opcode - special) % span
                rows.append((address, file, line))
            elif opcode == 0:
                length = cursor.unsigned()
                following, extended = cursor.at + length, cursor.number(min(length, 1))
                if extended == 1:
                    sequences.append([*rows, (address, _END, 0)])
                    rows, address, file, line = [], 0, 1, 1
                elif extended == 2:
                    address = cursor.number(length - 1)
                cursor.at = following
            elif opcode == 1:
                rows.append((address, file, line))
            elif opcode == 2:
                address += cursor.unsigned() * step
            elif opcode == 3:
                line += cursor.signed()
            elif opcode == 4:
                file = cursor.unsigned()
            elif opcode == 8:
                address += (255 - special) // span * step
            elif opcode == 9:
                address += cursor.number(2)
            else:
                for _ in range(self._operand_counts[opcode]):
                    cursor.unsigned()
        return sequences
