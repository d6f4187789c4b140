"""Which file each function at an address belongs to, since a function is a name and a file.

A line table gives an instruction's file, and that is not always its function's: an instruction
with no line keeps the file of the one before, an inlined one may keep the line of its call, and
macros and `#include` put other files in a body.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple

from profviewer.symbols.base import Lookup, SourceFrame

FrameIndex = tuple[int, int]  # a row of the lookups, and an inline depth


class _Vote(NamedTuple):
    frame_index: FrameIndex
    frame: SourceFrame
    weight: int  # how much its file says about its function
    groups: tuple[Hashable, ...]  # its name at this call, in this machine function, and anywhere


def function_files(lookups: Sequence[Lookup | None]) -> dict[FrameIndex, str]:
    """Return the function's file for the frames whose name is seen with several."""
    votes = list(_votes(lookups))
    tally: dict[Hashable, Counter[str]] = defaultdict(Counter)
    guesses: dict[Hashable, str] = {}
    for _, frame, weight, groups in votes:
        if frame.file:
            guesses.setdefault(groups[1], frame.file)
            for group in groups if weight else ():
                tally[group][frame.file] += weight
    chosen = {}
    for frame_index, frame, _, (call, *wider) in votes:
        if call in tally:
            chosen[frame_index] = tally[call].most_common(1)[0][0]
        elif files := next((tally[group] for group in wider if group in tally), None):
            # With several files these are different functions of one name, such as statics, and
            # the frame keeps the file that it has.
            if len(files) == 1:
                chosen[frame_index] = next(iter(files))
        elif not frame.line and wider[0] in guesses:
            chosen[frame_index] = guesses[wider[0]]
    return chosen


def _votes(lookups: Sequence[Lookup | None]) -> Iterator[_Vote]:
    pairs = {(frame.function, frame.file) for item in lookups if item for frame in item.frames}
    unclear = {name for name, count in Counter(name for name, _ in pairs).items() if count > 1}
    for row, item in enumerate(lookups if unclear else ()):
        if item is None or unclear.isdisjoint(frame.function for frame in item.frames):
            continue
        chain, host = item.frames[::-1], item.symbol.address
        for depth, frame in enumerate(chain):
            if (name := frame.function) in unclear:
                groups = (host, name, chain[:depth][-1:]), (host, name), name
                yield _Vote((row, depth), frame, _weight(frame, chain[:depth]), groups)


def _weight(frame: SourceFrame, callers: Sequence[SourceFrame]) -> int:
    lines = [caller.line for caller in callers if caller.file == frame.file]
    return 0 if not frame.line or frame.line in lines else 1 if lines else 2
