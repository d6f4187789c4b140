"""What DTrace prints for an aggregation by `stack()` or `ustack()`."""

from __future__ import annotations

import numpy as np

from profviewer.formats.importers import listed
from profviewer.formats.importers.blocks import Blocks
from profviewer.formats.options import ReadOptions
from profviewer.model.profile import Meta, Profile
from profviewer.system.progress import Progress

_CHATTER = r"dtrace: |\^C$|CPU ++ID ++FUNCTION:NAME| *+\d++ ++\d++ ++[^\s:]*+:\S"
# A key that follows the stack shares its line with the count.
_LAST_LINE = r"(?P<key> {1,4}[^\s`]++(?: ++[^\s`]++(?= ))*+) {2,}+(?P<count>[0-9]{1,20})"
_KEY_INDENT = 4  # frames have 14 spaces, and keys such as `execname` 2


def read(data: bytes, options: ReadOptions, progress: Progress) -> Profile:
    blocks, paths = Blocks(data, progress, _CHATTER, _LAST_LINE), listed.StackList()
    counts = []
    for lines, count in blocks:
        keys = [line for line in lines if _is_key(line)]
        frames = [line for line in lines if not _is_key(line)] if keys else lines
        paths.add([" ".join(key.split()) for key in keys] + frames[::-1])
        counts.append(count)

    def frame_of(line: str) -> int:
        module, tick, name = line.lstrip().partition("`")
        return paths.frame(name, module) if tick else paths.frame(module)

    stacks, stack = paths.stacks(frame_of)
    figures = np.array(counts, np.float64)
    return listed.listed_profile(
        paths.builder,
        [listed.only_thread(listed.laid_out(stack, figures, listed.unstated(figures)))],
        Meta(product="DTrace"),
        format="dtrace",
        stacks=stacks,
        warnings=blocks.warnings(),
    )


def _is_key(line: str) -> bool:
    return (
        "`" not in line
        and not line[: _KEY_INDENT + 1].isspace()
        and (line[0] == " " and not line.lstrip().startswith("0x"))
    )
