"""Which runtimes a profile was recorded in, and which of them a function belongs to."""

from __future__ import annotations

import re

from profviewer.model.profile import Profile
from profviewer.model.table import Ints, distinct_values
from profviewer.model.tables import ResourceKind
from profviewer.runtimes.base import Runtime
from profviewer.runtimes.registry import RUNTIMES, parse_name, runtimes_among


def runtimes_in(profile: Profile) -> list[Runtime]:
    """Return those whose own binaries are in the profile. One that hosts another comes after it."""
    resources = profile.resources
    names = profile.texts(resources.name[resources.kind == ResourceKind.LIBRARY])
    return runtimes_among([*names, *(lib.name for lib in profile.libs)])


def runtime_of_function(profile: Profile, func: int, frames: Ints) -> Runtime | None:
    """Return the runtime in whose language a function is written, given its frames."""
    if not profile.funcs.is_js[func]:
        return None
    symbols = distinct_values(profile.frames.native_symbol[frames])
    for name in profile.texts(profile.native_symbols.name[symbols[symbols >= 0]]):
        if jit := parse_name(name, generated=True):
            return jit.runtime
    resource = profile.func_resource(func) or ""
    by_module = (r for r in RUNTIMES if r.modules and re.fullmatch(r.modules, resource))
    by_binary = runtimes_in(profile) if symbols.max(initial=-1) >= 0 else []
    return next(by_module, by_binary[0] if by_binary else None)
