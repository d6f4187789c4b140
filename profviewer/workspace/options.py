"""How to open a profile. Imports nothing heavy, so loading can start before numpy is imported."""

from __future__ import annotations

from dataclasses import dataclass, field

from profviewer.formats.options import ReadOptions
from profviewer.symbols.base import SymbolOptions


@dataclass(frozen=True)
class OpenOptions:
    """How to read a file, and where to look for its symbols and sources."""

    read: ReadOptions = field(default_factory=ReadOptions)
    symbols: SymbolOptions = field(default_factory=SymbolOptions)
    symbolicate: bool = True

    @property
    def use_cache(self) -> bool:
        return self.symbols.use_cache
