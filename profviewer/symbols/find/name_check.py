"""Checks a file against the recorded names, for libs with no build id or shifted addresses."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from profviewer.frozen import frozen
from profviewer.model.profile import Profile
from profviewer.model.table import Ints, distinct_rows
from profviewer.symbols.apply.frames import ADDRESS_NAME
from profviewer.symbols.binary.base import Rank
from profviewer.symbols.demangle import bare_name, demangle, source_name
from profviewer.symbols.find.placement import between_instructions, frames_in, leaf_addresses
from profviewer.symbols.providers.build import BinarySource
from profviewer.system.patterns import lazy_pattern

ADDRESS_KIND = "addressKind"
"""In `Lib.extra`, from an importer: "fileOffset", "virtual" or "shifted" by a number of pages."""
_PAGE = 4096
# Go's symbols have an ABI, a wrapper's pointer receiver and type arguments, which pprof leaves out.
_GO_DETAIL = lazy_pattern(r"\.abi(?:0|internal)$|(?<=\.)\(\*|\)(?=\.)|\[.*\]")


@frozen()
class RecordedSymbols:
    """The names and addresses that a recording has for one lib, to check a file against."""

    kind: str | None = None
    first_address: int = 0
    starts: tuple[tuple[int, str], ...] = ()  # of symbols
    names: tuple[tuple[int, str], ...] = ()  # of the functions at sampled addresses
    leaves: tuple[int, ...] = ()  # the addresses at which samples were taken

    @classmethod
    def of(cls, profile: Profile, lib: int) -> RecordedSymbols:
        symbols, frames = profile.native_symbols, profile.frames
        rows: Ints = np.flatnonzero(symbols.lib == lib)
        starts = zip(symbols.address[rows].tolist(), symbols.name[rows].tolist(), strict=True)
        rows = frames_in(profile, lib)
        first = int(frames.address[rows].min()) if len(rows) else 0
        rows = rows[frames.inline_depth[rows] == 0]
        rows = rows[distinct_rows(frames.address[rows])[0]]
        texts = profile.funcs.name[frames.func[rows]]
        names = zip(frames.address[rows].tolist(), texts.tolist(), strict=True)

        def named(pairs: Iterator[tuple[int, int]]) -> tuple[tuple[int, str], ...]:
            # perf's names for stubs are often those of a neighbour.
            return tuple(
                (address, name)
                for address, text in pairs
                if not ADDRESS_NAME.fullmatch(name := profile.strings[text])
                and not name.endswith("@plt")
                and not name.startswith(("fun_", "(below main)"))  # the second is Valgrind's
            )

        leaves = leaf_addresses(profile, lib)
        kind = profile.libs[lib].extra.get(ADDRESS_KIND)
        return cls(kind, first, named(starts), named(names), tuple(leaves.tolist()))

    def shift(self, source: BinarySource, *, trusted: bool) -> int | None:
        """Return what makes the addresses lib-relative, or None if the file does not fit them.

        A `trusted` file is known to be the right build.
        """
        shifts = list(dict.fromkeys(self._possible_shifts(source)))
        if trusted and len(shifts) == 1:
            return shifts[0]
        agreeing = (shift for shift in shifts if self._agrees(source, shift))
        return next((s for s in agreeing if trusted or self._hits_instructions(source, s)), None)

    def refutes(self, source: BinarySource) -> bool:
        """Of a file that does not fit: is it another build, or is there too little to go by?"""
        shifts = set(self._possible_shifts(source))
        if not shifts:
            return bool(self.names)
        return not any(
            self._agrees(source, shift) is None and self._hits_instructions(source, shift)
            for shift in shifts
        )

    def _possible_shifts(self, source: BinarySource) -> Iterator[int]:
        if self.kind is None:
            yield 0
        elif self.kind == "virtual":
            yield -source.files[0].base
        elif self.kind == "fileOffset" and source.code_file is not None:
            for segment in source.code_file.segments:
                if segment.offset <= self.first_address < segment.offset + segment.size:
                    yield segment.address - segment.offset
        else:
            for start, name in self.starts[:4]:
                yield from _shifts_to_name(source, start, name)

    def _agrees(self, source: BinarySource, shift: int) -> bool | None:
        """Whether the file has the recorded names. None if there are too few to tell."""
        recorded = self.starts or self.names
        functions = source.functions([address + shift for address, _ in recorded])
        confirmed = refuted = labels = 0
        for (address, name), function in zip(recorded, functions, strict=True):
            if self.starts and (function is None or function.symbol.address != address + shift):
                # perf also names labels in assembly code, which unwind data knows nothing of.
                labels += 1
                if labels > len(recorded) // 6 or (function and function.rank == Rank.FULL):
                    return False
            elif function is None:
                refuted += 1
            elif same_name(name, function.aliases):
                confirmed += 1
            elif function.rank == Rank.FULL:  # other tables may lack the alias that was recorded
                refuted += 1
        if not confirmed and not refuted:  # a stripped file has only the starts to go by
            return len(self.starts) > 1 or None
        # Tools spell some names differently. Where starts agree, that is no reason for doubt.
        return confirmed > refuted * (1 if self.starts else 19)

    def _hits_instructions(self, source: BinarySource, shift: int) -> bool:
        """Check that samples lie on instructions. A rebuild may move them but no symbol."""
        return not between_instructions(source, [address + shift for address in self.leaves])


def _shifts_to_name(source: BinarySource, start: int, name: str) -> Iterator[int]:
    for file in source.files:
        for rank in (Rank.FULL, Rank.MINI, Rank.EXPORTS):
            if (table := file.symbols(rank, np.zeros(0, np.int64))) is not None:
                for row in np.flatnonzero((table.starts - start) % _PAGE == 0).tolist():
                    if same_name(name, table.aliases(row)):
                        yield table.starts.item(row) - start


def same_name(recorded: str, aliases: list[str]) -> bool:
    return any(_spellings(recorded) & _spellings(alias) for alias in aliases)


def _spellings(name: str) -> set[str]:
    name = name.partition("@")[0]
    return {name, _GO_DETAIL.sub("", name), demangle(name), bare_name(source_name(name)) or name}


def rebased(profile: Profile, lib: int, shift: int) -> Profile:
    """Make a lib's addresses lib-relative."""
    libs, frames, symbols = list(profile.libs), profile.frames, profile.native_symbols
    extra = {key: value for key, value in libs[lib].extra.items() if key != ADDRESS_KIND}
    libs[lib] = replace(libs[lib], extra=extra)
    moved = (frames.lib == lib) & (frames.address >= 0)
    return profile.replace(
        libs=tuple(libs),
        frames=frames.replace(address=np.maximum(frames.address + shift * moved, -1)),
        native_symbols=symbols.replace(address=symbols.address + shift * (symbols.lib == lib)),
    )
