"""The machine functions that hold a function, hottest first."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.analysis.weighted_stacks import WeightedStacks
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Ints, distinct_rows, is_among
from profviewer.runtimes.registry import parse_name
from profviewer.text import short_name
from profviewer.workspace.code.listings import Compilation


def compilations(view: WeightedStacks, funcs: Sequence[int]) -> list[Compilation]:
    """List all of them, also those without weight in this view. `funcs` count as one function."""
    key = ("compilations", tuple(funcs))
    holders, labels = view.engine.cached(key, lambda: _label_frames(view.profile, funcs))
    weights = view.code_weights(key, lambda: labels).as_dict()
    found = [
        _compilation(view.profile, frame, *weights.get(label, (0.0, 0.0)))
        for label, frame in enumerate(holders.tolist())
    ]
    # An interpreter's frame stays on the stack under optimised code, so total alone would mislead.
    works_itself = 4 * sum(abs(c.self) for c in found) >= max(
        (abs(c.total) for c in found), default=0
    )
    return sorted(found, key=lambda c: (-abs(c.self) * works_itself, -abs(c.total)))


def _label_frames(profile: Profile, funcs: Sequence[int]) -> tuple[Ints, Ints]:
    """Return a frame of each compilation, and the compilation of every frame at those addresses."""
    frames = profile.frames
    is_ours = np.isin(frames.func, funcs) & (frames.lib >= 0) & (frames.address >= 0)
    near = np.flatnonzero(is_among(frames.address, frames.address[is_ours]))
    _, site = distinct_rows(frames.lib[near], frames.native_symbol[near], frames.address[near])
    inside = near[np.isin(site, site[is_ours[near]])]
    inside = inside[np.argsort(~is_ours[inside], kind="stable")]
    first, group = distinct_rows(frames.lib[inside], frames.native_symbol[inside])
    labels = np.full(len(frames), NONE, np.int32)
    labels[inside] = group
    return inside[first], labels


def _compilation(profile: Profile, frame: int, self: float, total: float) -> Compilation:
    frames, symbols = profile.frames, profile.native_symbols
    lib, symbol = profile.libs[frames.lib.item(frame)], frames.native_symbol.item(frame)
    if symbol == NONE:
        name = profile.func_name(frames.func.item(frame))
        return Compilation(lib, NONE, name, None, None, lib.name, self, total)
    name, size = profile.strings[symbols.name.item(symbol)], symbols.size.item(symbol)
    label = compilation_label(name, inlined=frames.inline_depth.item(frame) > 0)
    address = symbols.address.item(symbol)
    return Compilation(lib, symbol, name, address, size if size > 0 else None, label, self, total)


def compilation_label(symbol_name: str, *, inlined: bool = False) -> str:
    if jit := parse_name(symbol_name):
        return jit.tier
    return f"inlined in {short_name(symbol_name)}" if inlined else short_name(symbol_name)
