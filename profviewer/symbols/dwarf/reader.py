"""Inline chains from an ELF file's DWARF. Only the units that are asked about are parsed."""

from __future__ import annotations

import bisect
import contextlib
import functools
import struct
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, TypeVar

from profviewer.symbols.binary.base import Chain
from profviewer.symbols.dwarf import forms
from profviewer.symbols.dwarf.companions import Companions
from profviewer.symbols.dwarf.line_table import LineTable, has_checksums
from profviewer.symbols.dwarf.sections import Sections
from profviewer.symbols.dwarf.unit import Attributes, Unit, units_of
from profviewer.symbols.ranges import row_covering

_FUNCTION, _INLINED = 0x2E, 0x1D
_MOST_SEARCHED_BYTES = 4 << 20  # of entries that are parsed only to improve a name
_SAMPLE = 4000
_MAX_HOPS = 16  # from an entry to the declaration that names it

T = TypeVar("T")


class _Ranges(Generic[T]):
    """Ranges that do not overlap."""

    def __init__(self) -> None:
        self._rows: list[tuple[int, int, T]] = []
        self._is_sorted = True

    def add(self, ranges: list[tuple[int, int]], item: T) -> None:
        self._rows += [(low, high - low, item) for low, high in ranges]
        self._is_sorted = False

    def at(self, address: int) -> T | None:
        if not self._is_sorted:
            self._rows.sort(key=lambda row: row[:2])
            self._is_sorted = True
        row = row_covering(self._rows, address)
        return row[2] if row else None


@dataclass
class _Scope:
    attributes: Attributes
    inlined: _Ranges[_Scope] = field(default_factory=_Ranges)
    name: str | None = None


def _functions(unit: Unit) -> _Ranges[_Scope]:
    functions: _Ranges[_Scope] = _Ranges()
    open_scopes: list[_Scope] = []
    for depth, tag, attributes in unit.entries((_FUNCTION, _INLINED)):
        del open_scopes[depth:]
        scope = _Scope(attributes)
        if tag == _FUNCTION:
            functions.add(unit.ranges(attributes), scope)
        elif open_scopes:
            open_scopes[-1].inlined.add(unit.ranges(attributes), scope)
        open_scopes.append(scope)
    return functions


class DwarfReader:
    """Looks up the inline chain and line of an address in DWARF.

    Addresses are virtual. A damaged file raises what `reading` expects.
    """

    def __init__(self, sections: Sections, companions: Companions) -> None:
        self._sections = sections
        self._companions = companions
        self._defined = functools.cache(self._find_defined)
        self._parsed: dict[Unit, tuple[Unit, _Ranges[_Scope]] | None] = {}
        self._table = functools.cache(LineTable)
        self._units = functools.cache(lambda of: list(units_of(of, shared=companions.shared)))
        self._unit = functools.cache(lambda at: Unit(sections, at, shared=companions.shared))

    def _unit_at(self, address: int) -> Unit | None:
        if (offset := self._listed[0].at(address)) is None:
            offset = self._unlisted.at(address)
        return None if offset is None else self._unit(offset)

    @functools.cached_property
    def _listed(self) -> tuple[_Ranges[int], set[int]]:
        """The offsets of the units in `.debug_aranges`: by address, and all of them."""
        found: _Ranges[int] = _Ranges()
        listed = dict(self._listed_ranges())
        for offset, ranges in listed.items():
            found.add(ranges, offset)
        return found, set(listed)

    @functools.cached_property
    def _unlisted(self) -> _Ranges[int]:
        found: _Ranges[int] = _Ranges()
        for unit in self._units(self._sections):
            if unit.offset not in self._listed[1]:
                found.add(unit.ranges(unit.root), unit.offset)
        return found

    def _listed_ranges(self) -> Iterator[tuple[int, list[tuple[int, int]]]]:
        """Read `.debug_aranges`, which spares opening each unit. Not every compiler writes it."""
        offset = 0
        while offset < self._sections.size("aranges"):
            cursor, end, offset_size = self._sections.record("aranges", offset)
            start = cursor.at - (4 if offset_size == 4 else 12)
            cursor.take(2)
            unit, size = cursor.number(offset_size), cursor.take(2)[0]
            cursor.take((start - cursor.at) % (2 * size))
            layout = self._sections.elf.order + {4: "II", 8: "QQ"}[size]
            pairs = struct.iter_unpack(layout, cursor.take((end - cursor.at) & -2 * size))
            yield unit, [(low, low + length) for low, length in pairs if low > 1 and length]
            offset += end - start

    def may_describe(self, address: int) -> bool:
        """Tell without unpacking the units. GCC lists all its code, and Clang by default none."""
        return not self._is_all_by_gcc or self._listed[0].at(address) is not None

    @functools.cached_property
    def _is_all_by_gcc(self) -> bool:
        signed = self._sections.elf.data(".comment").split(b"\0")
        return {each[:4] for each in signed if each} == {b"GCC:"} and bool(self._listed[1])

    def share_needed(self, addresses: Sequence[int]) -> tuple[int, int]:
        """Estimate the bytes of units that these addresses lie in. Returns also those of all."""
        sample = addresses[:: len(addresses) // _SAMPLE + 1]
        units = set(map(self._unit_at, sample))
        needed = sum(unit.size for unit in units if unit and unit not in self._parsed)
        return needed, self._sections.size("info")

    def chain(self, address: int) -> Chain:
        if self._companions.lacks_shared:
            return []
        unit = self._unit_at(address)
        if unit is None or forms.STMT_LIST not in unit.root:
            return []
        # Without its entries, the lines of inlined code would be given to the wrong function.
        if (parsed := self._parse(unit)) is None:
            return []
        full, ranges = parsed
        scopes = []
        while (scope := ranges.at(address)) is not None:
            scopes.append(scope)
            ranges = scope.inlined
        table = self._table(unit)
        position = table.at(address)
        chain: Chain = []
        for scope in reversed(scopes):
            if scope.name is None:
                scope.name = self._name(full, scope.attributes)
            chain.append((scope.name, *position))
            file, line = (
                forms.number(scope.attributes.get(a, (0, -1)))
                for a in (forms.CALL_FILE, forms.CALL_LINE)
            )
            position = table.file(file), line if line > 0 else None
        return chain or [("", *position)]

    def producer(self, address: int) -> str | None:
        """Return the compiler's name and version, and the flags that it recorded."""
        unit = self._unit_at(address)
        if unit is not None and forms.PRODUCER not in unit.root:
            unit = self._full(unit)
        return unit.string(unit.root.get(forms.PRODUCER)) if unit else None

    def declared_name(self, address: int, symbol: str) -> str | None:
        """Return what the source calls the function that starts here, unless it is another's."""
        for unit, attributes in self._entries_at(address):
            with contextlib.suppress(LookupError, ValueError):
                linkage, name = self._names(unit, attributes)
                if name and linkage in (symbol, None):  # line tables alone have no linkage names
                    return name
        return None

    def _entries_at(self, address: int) -> Iterator[tuple[Unit, Attributes]]:
        if (unit := self._unit_at(address)) is None:
            return
        # Looking for the address in the bytes spares parsing a unit, and Rust's are large.
        yield from ((unit, attributes) for attributes in unit.entries_starting_at(address))
        parsed = self._parse(unit) if unit.size <= _MOST_SEARCHED_BYTES else None
        if parsed and (scope := parsed[1].at(address)):
            yield parsed[0], scope.attributes

    def defined_functions(self, address: int) -> set[str]:
        """Return the symbols that have a body: in a large file, only those of this one's unit."""
        if self._sections.size("info") <= _MOST_SEARCHED_BYTES:
            return self._defined(None)
        unit = self._unit_at(address)
        return self._defined(unit) if unit else set()

    def _find_defined(self, only: Unit | None) -> set[str]:
        names = set()
        for unit in [only] if only else self._units(self._sections):
            if full := self._full(unit):
                names |= {
                    self._name(full, attributes)
                    for _, _, attributes in full.entries((_FUNCTION,))
                    if forms.LOW_PC in attributes or forms.RANGES in attributes
                }
        return names

    def _full(self, unit: Unit) -> Unit | None:
        return self._companions.split_unit(unit) if forms.DWO_NAME in unit.root else unit

    def _parse(self, unit: Unit) -> tuple[Unit, _Ranges[_Scope]] | None:
        if unit not in self._parsed:
            full = self._full(unit)
            self._parsed[unit] = (full, _functions(full)) if full else None
        return self._parsed[unit]

    def _name(self, unit: Unit, attributes: Attributes) -> str:
        linkage, name = self._names(unit, attributes)
        return linkage or name or ""

    def _names(self, unit: Unit, attributes: Attributes) -> tuple[str | None, str | None]:
        """Return an entry's linkage name, and its name in the source."""
        name = None
        for _ in range(_MAX_HOPS):
            name = name or unit.string(attributes.get(forms.NAME))
            if linkage := unit.string(attributes.get(forms.LINKAGE_NAME)):
                return linkage, name
            origin = attributes.get(forms.ABSTRACT_ORIGIN) or attributes.get(forms.SPECIFICATION)
            if origin is None or (target := self._follow(unit, *origin)) is None:
                break
            unit, attributes = target[0], target[0].attributes(target[1])
        return None, name

    def _follow(self, unit: Unit, form: int, at: int) -> tuple[Unit, int] | None:
        if form in forms.LOCAL_REFERENCES:
            return unit, at
        if unit.skeleton is not None:
            return (unit, at - unit.offset) if 0 <= at - unit.offset < unit.size else None
        if form in forms.SHARED_REFERENCES and self._companions.shared:
            units = self._units(self._companions.shared)
        elif form == forms.REF_ADDR:
            units = self._units(unit.sections)
        else:
            return None
        unit = units[bisect.bisect_right(units, at, key=lambda unit: unit.offset) - 1]
        return unit, at - unit.offset

    @functools.cached_property
    def checksums(self) -> dict[str, str]:
        """The MD5 of each source file, by path, where the compiler recorded it."""
        found: dict[str, str] = {}
        has_any = not self._is_all_by_gcc and has_checksums(self._sections)  # GCC writes none
        for unit in self._units(self._sections) if has_any else ():
            if unit.version == 5 and forms.STMT_LIST in unit.root:
                found |= LineTable(unit).checksums
        return found
