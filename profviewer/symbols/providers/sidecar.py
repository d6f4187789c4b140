"""The `.syms.json` file that `samply record --unstable-presymbolicate` writes."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson

from profviewer.model.profile import Lib
from profviewer.symbols.base import Lookup, SourceFrame, Symbol, SymbolSource
from profviewer.symbols.binary.base import reading
from profviewer.symbols.identity import breakpad_id, is_id
from profviewer.system.shapes import EMPTY, SCALAR, check, natural, optional
from profviewer.system.storage import read_regular

_MAX_BYTES = 1 << 30
_NOTE = "The sidecar's lines for this function are unreliable, so they were left out."
_ENTRY = {"frames": (EMPTY, [dict])}
_DOCUMENT = {
    "string_table": list,
    "data": [{"debug_id": str, "symbol_table": (EMPTY, [{"rva": SCALAR}])}],
}


def sidecar_paths(profile: Path) -> list[Path]:
    """samply replaces only the last extension; the others are for files packed afterwards."""
    stems = profile.stem, Path(profile.stem).stem, profile.name
    return [profile.with_name(f"{stem}.syms.json") for stem in dict.fromkeys(stems)]


class SidecarSymbols(SymbolSource):
    """One lib's entries. They answer for the recorded addresses only."""

    def __init__(self, lookups: dict[int, Lookup]) -> None:
        self._lookups = lookups
        self.has_lines = any(item.frames for item in lookups.values()) and not any(
            item.note for item in lookups.values()
        )

    def lookup(self, addresses: Sequence[int]) -> list[Lookup | None]:
        return [self._lookups.get(at) for at in addresses]


class Sidecar:
    """A `.syms.json` file: the symbols that samply looked up while it recorded."""

    def __init__(self, path: Path) -> None:
        self.path = path
        with reading(path):
            document = check(orjson.loads(read_regular(path, _MAX_BYTES)), _DOCUMENT, "")
            self._strings = document["string_table"]
            self._libs = {breakpad_id(lib["debug_id"]): lib for lib in document["data"]}
            # Writers whose frames are right for every address repeat a symbol as needed.
            self._exact = any(
                len({entry["rva"] for entry in table}) < len(table)
                for lib in self._libs.values()
                if (table := lib.get("symbol_table"))
            )

    def symbols(self, lib: Lib) -> SidecarSymbols | None:
        if not is_id(lib.debug_id) or (data := self._libs.get(lib.debug_id.upper())) is None:
            return None
        with reading(self.path):
            known = check(data["known_addresses"], [list], "known_addresses")
            check([at for at, _ in known], [SCALAR], "the known addresses")
            if "symbol_table" not in data:
                check([entry for _, entry in known], [_ENTRY], "the symbols")
                return SidecarSymbols(
                    {at: self._lookup({"rva": at} | e, True) for at, e in known if e["symbol"]}
                )
            rows = Counter(natural(row) for _, row in known)
            table = check(data["symbol_table"], [_ENTRY], "symbol_table") if rows else []
            lookups = {
                row: self._lookup(table[row], self._exact or uses == 1)
                for row, uses in rows.items()
            }
            return SidecarSymbols({at: lookups[row] for at, row in known})

    def _text(self, index: Any) -> str:
        if type(text := self._strings[natural(index)]) is not str:
            raise ValueError("a name is not text")
        return text

    def _lookup(self, entry: Any, exact: bool) -> Lookup:
        size = optional(natural, entry.get("size"))
        symbol = Symbol(natural(entry["rva"]), size, self._text(entry["symbol"]))
        frames = tuple(
            SourceFrame(
                optional(self._text, frame.get("function")) or symbol.name,
                optional(self._text, frame.get("file")),
                optional(natural, frame.get("line")),
            )
            for frame in entry.get("frames") or ()
        )
        if exact or not frames:
            return Lookup(symbol, frames)
        # samply 0.13 gives all of a symbol's addresses the frames of the first that it saw.
        return Lookup(symbol, (SourceFrame(frames[-1].function, frames[-1].file),), _NOTE)
