"""All the code of one function in a comparison."""

from __future__ import annotations

from collections.abc import Sequence

from profviewer.analysis.cache import lazy
from profviewer.diff.code.aligned import Aligned
from profviewer.diff.code.assembly import CopyPair, aligned_assembly, paired_copies
from profviewer.diff.code.runs import side_runs
from profviewer.diff.code.source import aligned_source
from profviewer.diff.comparison import Comparison
from profviewer.diff.difference import Difference
from profviewer.workspace.code.listings import AssemblyListing, SourceListing


class FunctionCode:
    """Each side's text and instructions come from its own runs. Slow, so use it on a worker."""

    def __init__(self, comparison: Comparison, difference: Difference, func: int) -> None:
        self.difference, self.func = difference, func
        self.runs = tuple(side_runs(comparison, difference, side) for side in (0, 1))
        self._shift = difference.judgement.noise.shift

    @lazy
    def source(self) -> Aligned[SourceListing]:
        return aligned_source(self.runs[0], self.runs[1], [self.func], self._shift)

    @lazy
    def compilations(self) -> Sequence[CopyPair]:
        """The one in which the function changed most comes first."""
        host = self.difference.judgement.host.item(self.func)
        return paired_copies(self.runs[0], self.runs[1], [self.func], host)

    def assembly(self, index: int = 0, syntax: str = "intel") -> Aligned[AssemblyListing]:
        pair = self.compilations[index] if self.compilations else (None, None)
        return aligned_assembly(pair, [self.func], self._shift, syntax)
