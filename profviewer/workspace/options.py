"""How to open a profile. Imports nothing heavy, so loading can start before numpy is imported."""

from __future__ import annotations

from dataclasses import field, replace

from profviewer.formats.options import ReadOptions
from profviewer.frozen import frozen
from profviewer.symbols.base import SymbolOptions
from profviewer.symbols.shared import SharedWork


@frozen()
class OpenOptions:
    """How to read a file, and where to look for its symbols and sources."""

    read: ReadOptions = field(default_factory=ReadOptions)
    symbols: SymbolOptions = field(default_factory=SymbolOptions)
    symbolicate: bool = True

    def __post_init__(self) -> None:
        # A raw recording needs its binaries while it is read, perhaps in another process.
        folders = tuple(map(str, self.symbols.symbol_dirs))
        read = replace(self.read, symbol_dirs=folders, debuginfod=self.symbols.debuginfod)
        object.__setattr__(self, "read", read)

    def for_many_runs(self) -> OpenOptions:
        """Runs that are opened with the result read each build once, and must close together."""
        return replace(self, symbols=replace(self.symbols, shared=SharedWork()))

    @property
    def use_cache(self) -> bool:
        return self.symbols.use_cache
