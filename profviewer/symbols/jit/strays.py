"""Gives generated code back the addresses that a converter left outside every lib.

samply forgets a function once another overlaps it, as YJIT's blocks do all the time, and does not
follow code that moves.
"""

from __future__ import annotations

import bisect
from collections.abc import Sequence

import numpy as np

from profviewer.model.code_files import JitFunction
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, distinct_values
from profviewer.model.tables import ResourceKind
from profviewer.symbols.jit.additions import Additions
from profviewer.system.patterns import lazy_pattern

_ADDRESS = lazy_pattern(r"0x[0-9a-f]{1,16}")


def stray_funcs(profile: Profile) -> dict[int, int]:
    """Return the run-time address of each function that is nothing else."""
    outside = distinct_values(profile.frames.func[profile.frames.lib < 0])
    outside = outside[profile.funcs.resource[outside] < 0]
    names = zip(outside.tolist(), profile.texts(profile.funcs.name[outside]), strict=True)
    return {func: int(name, 16) for func, name in names if _ADDRESS.fullmatch(name)}


def with_strays_in(profile: Profile, lib: int, functions: Sequence[JitFunction]) -> Profile:
    """Move into the lib each address that only one function ever had. Lookups then name them."""
    strays = sorted((address, func) for func, address in stray_funcs(profile).items())
    claims: dict[int, dict[str, int]] = {}
    for _, start, size, relative, name in functions:
        first, stop = (bisect.bisect_left(strays, (at,)) for at in (start, start + size))
        for address, func in strays[first:stop]:
            claims.setdefault(func, {})[name] = relative + address - start
    addresses = np.full(len(profile.funcs), NONE, np.int64)
    for func, by_name in claims.items():
        if len(by_name) == 1:
            (addresses[func],) = by_name.values()
    if (addresses < 0).all():
        return profile
    additions, funcs, frames = Additions(profile), profile.funcs, profile.frames
    resource = additions.resource(profile.libs[lib].name, ResourceKind.LIBRARY)
    moved = (addresses[frames.func] >= 0) & (frames.lib < 0)
    return additions.applied().replace(
        funcs=funcs.replace(resource=np.where(addresses >= 0, resource, funcs.resource)),
        frames=frames.replace(
            lib=np.where(moved, lib, frames.lib),
            address=np.where(moved, addresses[frames.func], frames.address),
        ),
    )
