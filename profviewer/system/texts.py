"""Finding the few among many short texts that start with, end with or hold something."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

_FEW = 2000  # texts, which a plain loop searches as fast


class Texts(list[str]):
    """Texts that must not change. Searches return places, in order; no part sought may be empty.

    numpy picks out the likely texts from all their letters, and only those are tested one by one.
    """

    def __init__(self, texts: Iterable[str]) -> None:
        super().__init__(texts)
        if len(self) >= _FEW:
            self._letters = _letters("\n".join([*self, "", ""]))
            lengths = np.fromiter(map(len, self), np.intp, len(self))
            self._stops = np.cumsum(lengths + 1) - 1
            self._starts = self._stops - lengths

    def starting(self, parts: tuple[str, ...]) -> list[int]:
        likely: Iterable[int] = range(len(self))
        if len(self) >= _FEW:
            likely = self._with_pairs([part[:2] for part in parts], self._starts, self._starts + 1)
        return [at for at in likely if self[at].startswith(parts)]

    def ending(self, parts: tuple[str, ...]) -> list[int]:
        likely: Iterable[int] = range(len(self))
        if len(self) >= _FEW:
            pairs = [part[:-3:-1] for part in parts]
            likely = self._with_pairs(pairs, self._stops - 1, self._stops - 2)
        return [at for at in likely if self[at].endswith(parts)]

    def holding(self, parts: Collection[str]) -> list[int]:
        if len(self) < _FEW:
            parts = list(filter("\n".join(self).__contains__, parts))
            found = {at for part in parts for at, text in enumerate(self) if part in text}
        else:
            counts = np.bincount(self._letters[::61], minlength=128)
            found = {at for part in parts for at in self._near(part, counts) if part in self[at]}
        return sorted(found)

    def _with_pairs(self, pairs: list[str], first: NDArray[Any], second: NDArray[Any]) -> list[int]:
        """Return the texts whose letters at these two places begin with one of the pairs."""
        is_wanted = np.zeros((128, 128), np.bool_)
        for pair in pairs:
            is_wanted[tuple(_letters(pair))] = True
        return np.flatnonzero(is_wanted[self._letters[first], self._letters[second]]).tolist()

    def _near(self, part: str, counts: NDArray[Any]) -> set[int]:
        """Return the texts in which the part seems to start, going by its rarest letter first."""
        wanted = _letters(part)
        rarest = counts[wanted].argmin()
        places = np.flatnonzero(self._letters[rarest:] == wanted[rarest])
        for offset, letter in enumerate(wanted):
            places = places[self._letters.take(places + offset, mode="clip") == letter]
        return set((self._starts.searchsorted(places, "right") - 1).tolist())


def _letters(text: str) -> NDArray[np.uint8]:
    """Return one byte for each letter; a question mark for those outside ASCII."""
    return np.frombuffer(text.encode("ascii", "replace"), np.uint8)
