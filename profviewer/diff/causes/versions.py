"""A source file's text in each of two builds."""

from __future__ import annotations

from dataclasses import field

from profviewer.analysis.cache import lazy
from profviewer.diff.causes.statements import Statements
from profviewer.frozen import frozen
from profviewer.symbols.sources.found import SourceText


@frozen(eq=False)
class Version:
    """One build's text of a file."""

    path: str  # as recorded
    found: SourceText

    @lazy
    def code(self) -> Statements:
        return Statements(self.path, self.found.text or "")


@frozen(eq=False)
class FilePair:
    """A file in both builds. A side is None if its text is missing, or is known to be wrong."""

    paths: tuple[str, str]
    sides: tuple[Version | None, Version | None]
    extents: tuple[dict[int, range], ...] = field(default_factory=lambda: ({}, {}))

    @property
    def is_known(self) -> bool:
        """One text, in doubt, may be the later version standing in for both."""
        base, new = self.sides
        if base is None or new is None:
            return False
        return base.found.text != new.found.text or not (base.found.doubt or new.found.doubt)

    @property
    def differs(self) -> bool:
        base, new = self.sides
        return base is not None and new is not None and base.found.text != new.found.text
