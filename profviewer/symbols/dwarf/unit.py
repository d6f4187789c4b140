"""One compilation unit: its entries, and the strings, addresses and ranges that they refer to."""

from __future__ import annotations

import functools
import struct
from collections.abc import Container, Iterator
from typing import NamedTuple

from profviewer.symbols.binary.cursor import Cursor
from profviewer.symbols.dwarf import forms
from profviewer.symbols.dwarf.forms import Value, read_value
from profviewer.symbols.dwarf.sections import Sections
from profviewer.system.patterns import lazy_pattern

Attributes = dict[int, Value]
_SKELETON, _SPLIT = 4, 5
_MOST_MATCHES = 16
_TYPE_UNITS = (2, 6)
# A code, a tag, a flag, and pairs of attribute and form, of which one form has a value after it.
_ABBREVIATION = lazy_pattern(
    rb"(?s)(?!\0)NN.(?:(?!\0\0)N(?:\x21N|N))*+\0\0".replace(b"N", rb"[\x80-\xff]*+[\0-\x7f]")
)


class _Abbreviation(NamedTuple):
    tag: int
    has_children: bool
    fields: list[tuple[int, int, int]]  # attribute, form, implicit value
    size: int | None  # if every field's is fixed


class Unit:
    """A compilation unit, at an offset in `.debug_info`.

    A split unit has the `skeleton` that stands for it in the binary. `shared` is the file to which
    dwz moved common entries.
    """

    def __init__(
        self,
        sections: Sections,
        offset: int,
        skeleton: Unit | None = None,
        shared: Sections | None = None,
    ) -> None:
        self.sections, self.offset, self.skeleton, self._shared = sections, offset, skeleton, shared
        cursor = sections.cursor("info", offset, 64)
        start = cursor.at
        end, self.offset_size = cursor.unit_length()
        self.size = end - start
        self.version = cursor.number(2)
        if not 2 <= self.version <= 5:
            raise ValueError(f"unknown DWARF version {self.version}")
        self._id = None
        if self.version == 5:
            kind, self.address_size = cursor.take(2)
            self._abbreviations_at = cursor.number(self.offset_size)
            if kind in (_SKELETON, _SPLIT):
                self._id = cursor.number(8)
            elif kind in _TYPE_UNITS:
                cursor.take(8 + self.offset_size)
        else:
            self._abbreviations_at = cursor.number(self.offset_size)
            self.address_size = cursor.number(1)
        if self.address_size not in (4, 8):
            raise ValueError("a DWARF unit has a bad address size")
        self._first = cursor.at - start
        self._abbreviations: dict[int, _Abbreviation] = {}
        self._abbreviation_starts: dict[int, int] = {}

    @functools.cached_property
    def _sizes(self) -> dict[int, int]:
        return forms.fixed_sizes(self.version, self.address_size, self.offset_size)

    @functools.cached_property
    def _abbreviation_cursor(self) -> Cursor:
        return self.sections.cursor("abbrev", self._abbreviations_at)

    def _abbreviation(self, code: int) -> _Abbreviation:
        if code not in self._abbreviations:
            cursor = self._abbreviation_at(code)
            tag, children, fields = cursor.unsigned(), cursor.number(1), []
            while (pair := (cursor.unsigned(), cursor.unsigned())) != (0, 0):
                implicit = cursor.signed() if pair[1] == forms.IMPLICIT_CONST else 0
                fields.append((forms.STANDARD_NAMES.get(pair[0], pair[0]), pair[1], implicit))
            sizes = [self._sizes.get(form, -1) for _, form, _ in fields]
            size = None if -1 in sizes else sum(sizes)
            self._abbreviations[code] = _Abbreviation(tag, bool(children), fields, size)
        return self._abbreviations[code]

    def _abbreviation_at(self, code: int) -> Cursor:
        # Others are only skipped, and only as far as needed: most units are opened for their root.
        cursor, starts = self._abbreviation_cursor, self._abbreviation_starts
        while code not in starts:
            skipped = _ABBREVIATION.match(cursor.data, cursor.at)
            if skipped is None:  # the next unit's abbreviations follow
                raise ValueError("a DWARF entry has an unknown abbreviation")
            number = cursor.unsigned()
            starts[number], cursor.at = cursor.at, skipped.end()
        return Cursor(cursor.data, starts[code], self.sections.elf.order)

    def _read(self, cursor: Cursor, abbreviation: _Abbreviation) -> Attributes:
        sizes = self._sizes
        return {
            name: (form, implicit)
            if form == forms.IMPLICIT_CONST
            else read_value(cursor, form, sizes)
            for name, form, implicit in abbreviation.fields
        }

    def attributes(self, at: int) -> Attributes:
        """Read the entry at an offset from the start of the unit."""
        cursor = self.sections.cursor("info", self.offset + at, 1 << 15)
        code = cursor.unsigned()
        return self._read(cursor, self._abbreviation(code)) if code else {}

    @functools.cached_property
    def root(self) -> Attributes:
        return self.attributes(self._first)

    @property
    def id(self) -> int | None:
        """What ties a skeleton to its split unit."""
        if self.version == 5 or forms.GNU_DWO_ID not in self.root:
            return self._id
        return forms.number(self.root[forms.GNU_DWO_ID])

    def entries(self, tags: Container[int]) -> Iterator[tuple[int, int, Attributes]]:
        """Yield the entries with these tags: how many of them enclose it, tag, attributes."""
        cursor = self.sections.cursor("info", self.offset + self._first, self.size)
        end, depth, known = cursor.at + self.size - self._first, 0, self._abbreviations
        enclosing: list[int] = []  # their depths
        while cursor.at < end:
            if not (code := cursor.unsigned()):
                depth -= 1
                if enclosing and enclosing[-1] == depth:
                    enclosing.pop()
                continue
            abbreviation = known.get(code) or self._abbreviation(code)
            if abbreviation.tag in tags:
                yield len(enclosing), abbreviation.tag, self._read(cursor, abbreviation)
                if abbreviation.has_children:
                    enclosing.append(depth)
            elif abbreviation.size is None:
                self._read(cursor, abbreviation)
            else:
                cursor.at += abbreviation.size
            depth += abbreviation.has_children

    def entries_starting_at(self, address: int) -> Iterator[Attributes]:
        """Yield what may be entries whose first attribute is this address. Some may be chance."""
        cursor = self.sections.cursor("info", self.offset, self.size)
        order = self.sections.elf.order + ("Q" if self.address_size == 8 else "I")
        wanted = struct.pack(order, address % (1 << 8 * self.address_size))
        at, end = cursor.at + self._first, cursor.at + self.size
        for _ in range(_MOST_MATCHES):
            if (at := cursor.data.find(wanted, at + 1, end)) < 0:
                return
            for code_size in (1, 2):
                try:
                    attributes = self.attributes(at - cursor.at - code_size)
                except (LookupError, ValueError):
                    continue
                if attributes.get(forms.LOW_PC) == (forms.ADDRESS, address):
                    yield attributes

    def _base(self, attribute: int, default: int = 0) -> int:
        return forms.number(self.root.get(attribute, (0, default)))

    def string(self, value: Value | None) -> str | None:
        if value is None:
            return None
        if (form := value[0]) == forms.STRING:
            return value[1]
        at = forms.number(value)
        if form in forms.SHARED_STRINGS:
            return self._shared.cursor("str", at).string() if self._shared else None
        if form in forms.STRING_INDEXES:
            base = self._base(forms.STR_OFFSETS_BASE, 2 * self.offset_size * (self.version == 5))
            table = self.sections.cursor("str_offsets", base + at * self.offset_size, 8)
            at = table.number(self.offset_size)
        return self.sections.cursor("line_str" if form == forms.LINE_STRP else "str", at).string()

    def _indexed_address(self, index: int) -> int:
        owner = self.skeleton or self
        at = owner._base(forms.ADDR_BASE) + index * self.address_size
        return owner.sections.cursor("addr", at, 8).number(self.address_size)

    def _address(self, value: Value) -> int:
        at = forms.number(value)
        return self._indexed_address(at) if value[0] in forms.ADDRESS_INDEXES else at

    def ranges(self, attributes: Attributes) -> list[tuple[int, int]]:
        """Return an entry's virtual address ranges, without those of discarded code."""
        owner = self.skeleton or self
        if forms.RANGES in attributes:
            base = owner._address(owner.root.get(forms.LOW_PC, (0, 0)))
            read = self._range_list if self.version == 5 else self._old_range_list
            found = list(read(attributes[forms.RANGES], base))
        elif forms.LOW_PC in attributes and (high := attributes.get(forms.HIGH_PC)):
            low = self._address(attributes[forms.LOW_PC])
            is_address = high[0] == forms.ADDRESS or high[0] in forms.ADDRESS_INDEXES
            found = [(low, self._address(high) if is_address else low + forms.number(high))]
        else:
            found = []
        return [(low, high) for low, high in found if 1 < low < high]

    def _old_range_list(self, value: Value, base: int) -> Iterator[tuple[int, int]]:
        owner, size = self.skeleton or self, self.address_size
        shift = owner._base(forms.GNU_RANGES_BASE) if self.skeleton else 0
        cursor = owner.sections.cursor("ranges", forms.number(value) + shift)
        while (pair := (cursor.number(size), cursor.number(size))) != (0, 0):
            if pair[0] == (1 << 8 * size) - 1:
                base = pair[1]
            else:
                yield base + pair[0], base + pair[1]

    def _range_list(self, value: Value, base: int) -> Iterator[tuple[int, int]]:
        at = forms.number(value)
        if value[0] == forms.RNGLISTX:
            first = self._base(forms.RNGLISTS_BASE, 12 if self.offset_size == 4 else 20)
            table = self.sections.cursor("rnglists", first + at * self.offset_size, 8)
            at = first + table.number(self.offset_size)
        cursor, discarded = self.sections.cursor("rnglists", at), False

        def address(indexed: bool) -> int:
            if indexed:
                return self._indexed_address(cursor.unsigned())
            return cursor.number(self.address_size)

        while kind := cursor.number(1):
            if kind in (1, 5):  # a new base
                base = address(kind == 1)
                discarded = base <= 1
            elif kind in (2, 6):  # start and end
                yield address(kind == 2), address(kind == 2)
            elif kind in (3, 7):  # start and length
                low = address(kind == 3)
                yield low, low + cursor.unsigned()
            else:
                pair = base + cursor.unsigned(), base + cursor.unsigned()
                if not discarded:
                    yield pair


def units_of(
    sections: Sections, skeleton: Unit | None = None, shared: Sections | None = None
) -> Iterator[Unit]:
    offset = 0
    while offset < sections.size("info"):
        unit = Unit(sections, offset, skeleton, shared)
        yield unit
        offset += unit.size
