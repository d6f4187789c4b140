"""A pprof file's `drop_frames` and `keep_frames`, applied as pprof's own tool does."""

from __future__ import annotations

import re
from collections.abc import Iterable

import numpy as np

from profviewer.formats.importers.regex import Regex
from profviewer.formats.importers.stacks import counts_within
from profviewer.model.table import Bools, Ints

_BEFORE_PARAMETERS = re.compile(r"\.?((?:\(anonymous namespace\)|operator\(\)|[^(])*+)")


def dropped_names(names: Iterable[str], drop: str, keep: str) -> set[str]:
    """Return the functions whose cost goes to their callers. May raise UnusablePattern."""
    dropped, kept = Regex(drop), Regex(keep) if keep else None
    bare = {name: found[1] for name in names if name and (found := _BEFORE_PARAMETERS.match(name))}
    return {
        name
        for name, text in bare.items()
        if dropped.matches(text) and not (kept and kept.matches(text))
    }


def pruned(location: Ints, lengths: Ints, is_cut: Bools, is_gone: Bools) -> tuple[Ints, Ints]:
    """End each path, which has its root first, at its first location with a dropped function.

    Such a location `is_gone` if nothing of it is left. Those that come before any other location
    stay, or else a program's entry point could empty every path.
    """
    path, depth = np.repeat(np.arange(len(lengths)), lengths), counts_within(lengths)
    cut = is_cut[location]
    first_other = lengths.copy()
    np.minimum.at(first_other, path[~cut], depth[~cut])
    ends = cut & (depth > first_other[path])
    left = lengths.copy()
    np.minimum.at(left, path[ends], depth[ends] + ~is_gone[location[ends]])
    return location[depth < left[path]], left
