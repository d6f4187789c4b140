"""Which instructions each line of source was compiled to. Imports no Qt."""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from profviewer.model.builder import Interner
from profviewer.workspace.code.listings import Chain


class RowsByLine:
    """A line has the instructions of whatever is inlined into it, too. Make it on a worker."""

    def __init__(self, chains: Sequence[Chain] = ()) -> None:
        # Each frame of each row's chain, as columns. Rows of one line share their chain.
        identities = np.fromiter(map(id, chains), np.int64, len(chains))
        _, first, self._chain_of_row = np.unique(identities, True, True)
        distinct = [chains[row] for row in first.tolist()]
        frames = list(itertools.chain.from_iterable(distinct))
        self._files: Interner[str | None] = Interner()
        self._file = self._files.number_all([frame.file for frame in frames])
        self._line = np.array([frame.line for frame in frames], np.float64)  # None becomes NaN
        self._chain = np.repeat(np.arange(len(distinct)), np.array(list(map(len, distinct)), int))

    def __bool__(self) -> bool:
        return len(self._line) > 0

    def rows(self, file: str | None, line: int) -> list[int]:
        here = (self._line == line) & (self._file == self._files.get(file, -1))
        is_wanted = np.zeros(len(self._chain_of_row), np.bool_)
        is_wanted[self._chain[here]] = True
        return np.flatnonzero(is_wanted[self._chain_of_row]).tolist()
