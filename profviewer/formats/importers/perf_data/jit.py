"""Places generated code, from jitdumps and perf maps, in the processes that ran it."""

from __future__ import annotations

import bisect
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from profviewer.errors import ProfileError
from profviewer.formats.importers.perf_data.side_band import Mapping
from profviewer.formats.importers.perf_data.spaces import Space
from profviewer.model.code_files import CodeFiles, JitCode, JitFunction
from profviewer.system.patterns import lazy_pattern

_DUMP = lazy_pattern(r"(?:.*/)?jit-\d+(?:-\w+)?\.dump", re.DOTALL)
_ANONYMOUS = lazy_pattern(
    r"//anon|/dev/zero|/anon_hugepage|/memfd:|/SYSV|\[(?:heap|stack|anon)|[^/\[]|\Z"
)
_CREATION_NANOSECONDS = 60 * 10**9  # at most, from a dump's header to its mapping


class Placed(NamedTuple):
    """Generated code, with its functions' times by the recording's clock."""

    code: JitCode
    times: Sequence[tuple[int, JitFunction]]


def is_anonymous(path: str) -> bool:
    return bool(_ANONYMOUS.match(path))


def generated_code(
    space: Space, files: CodeFiles, is_monotonic: bool, problems: list[str]
) -> Iterator[Placed]:
    """Yield a process's jitdumps, or else its perf map. Adds to `problems` if it has none."""
    dumps = {m.file.path: m for m in reversed(space.mappings) if _DUMP.fullmatch(m.file.path)}
    if not dumps and not any(is_anonymous(m.file.path) for m in space.mappings):
        return
    found, reasons = [], []
    for mapping in dumps.values():
        try:
            found.append(_jitdump(space, mapping, files, is_monotonic))
        except ProfileError as error:
            reasons.append(str(error))
    if not any(placed.times for placed in found):
        try:
            code = files.perf_map(space.pid, lambda code: _lies_in(space, code))
            found.append(Placed(code, [(space.start, function) for function in code.functions]))
        except ProfileError as error:
            problems += reasons or [str(error)]
    yield from found


def _jitdump(space: Space, mapping: Mapping, files: CodeFiles, is_monotonic: bool) -> Placed:
    """A runtime maps its dump just after making it, so that perf notes the name."""

    def fits(code: JitCode) -> bool:
        if is_monotonic and mapping.time and code.created:
            late = abs(mapping.time - code.created) > _CREATION_NANOSECONDS
            # Some runtimes put the time of day in the header.
            if late and code.functions and code.functions[0].time >= code.created:
                return False
        return _lies_in(space, code)

    code = files.jitdump(mapping.file, fits)
    if is_monotonic and code.created is not None:
        return Placed(code, [(max(f.time, space.start), f) for f in code.functions])
    # Without one clock, an address's first function stands from the start. Those that replace it
    # go by the time since the dump was made, if that is known, and else the last one stands.
    times = [(space.start, function) for function in reversed(code.functions)]
    if code.created is None or not mapping.time or not code.functions:
        return Placed(code, times[::-1])
    first = code.functions[0].time
    shift = mapping.time - (code.created if 0 <= first - code.created < 10**12 else first)
    later = [(min(max(f.time + shift, space.start), 2**62), f) for f in code.functions]
    return Placed(code, times + later)


def _lies_in(space: Space, code: JitCode) -> bool:
    """A file left by another process with this pid has its code at other addresses."""
    edges = sorted((m.start, m.start + m.file.size) for m in space.mappings)
    starts, ends = [start for start, _ in edges], [0]
    for _, end in edges:
        ends.append(max(ends[-1], end))
    some = code.functions[:: len(code.functions) // 200 + 1]
    inside = sum(f.start < ends[bisect.bisect_right(starts, f.start)] for f in some)
    # The process may have gone on after the recording, and made much more.
    return 10 * inside >= len(some)
