"""One function for all the tiers that a runtime compiled it in."""

from __future__ import annotations

import numpy as np

from profviewer.model.compact import drop_unused
from profviewer.model.forest import with_ancestors
from profviewer.model.profile import Lib, Profile
from profviewer.model.references import keep_rows, referenced
from profviewer.model.table import NONE, Bools, Ints, distinct_rows, follow
from profviewer.runtimes import node
from profviewer.runtimes.base import JitName, ScriptFunction
from profviewer.runtimes.registry import is_generated, parse_name, parse_names
from profviewer.symbols.jit.additions import Additions
from profviewer.symbols.jit.dump import is_jitdump

LINES_CHECKED = "profviewerLinesChecked"
"""A key of a lib in a saved profile: its frames' lines were checked and unshifted by `lines`."""


def fold_tiers(profile: Profile) -> Profile:
    """Give the frames of `JS:~f`, `JS:*f` and so on one function `f`, with its script.

    Each keeps its address and native symbol, which is the compilation. The plain `f` that samply
    puts above each goes, so a call is one frame again.
    """
    tiers = _tier_funcs(profile)
    return _without_unchecked_lines(_folded(profile, tiers) if tiers else profile)


def _tier_funcs(profile: Profile) -> dict[int, JitName]:
    resources = np.array(list(map(is_generated, profile.texts(profile.resources.name))), np.bool_)
    # A function that has been folded may keep its resource.
    generated = follow(resources, profile.funcs.resource, False) & ~profile.funcs.is_js
    parsed = parse_names(profile.func_names, set(np.flatnonzero(generated).tolist()))
    # A converter may have given the code a file, which its frames' lines refer to.
    for func, name in parsed.items():
        if not name.function.script and (file := profile.func_file(func)):
            parsed[func] = name._replace(function=name.function._replace(script=file))
    return parsed


def _has_code(profile: Profile) -> Bools:
    frames, marked = profile.frames, np.zeros(len(profile.funcs), np.bool_)
    marked[frames.func[(frames.address >= 0) | (frames.lib >= 0)]] = True
    return marked


def _folded(profile: Profile, tiers: dict[int, JitName]) -> Profile:
    additions, count = Additions(profile), len(profile.funcs)
    merged = _folded_before(profile, tiers)
    by_label: dict[str, int] = {}
    new_func = np.arange(count, dtype=np.int32)
    for func, name in tiers.items():
        if name.function not in merged:
            merged[name.function] = _add_func(additions, name, profile.funcs.resource.item(func))
        new_func[func] = by_label[name.label] = merged[name.function]
    by_label.pop("", None)
    is_tier = np.isin(np.arange(count), list(tiers))
    for func in np.flatnonzero(profile.funcs.is_js & ~is_tier & ~_has_code(profile)).tolist():
        new_func[func] = by_label.get(profile.func_name(func).removeprefix("'"), func)
    is_label = (new_func != np.arange(count)) & ~is_tier

    frames, stacks = profile.frames, profile.stacks
    func_of = frames.func[stacks.frame]
    rows = np.flatnonzero(is_tier[func_of] & (stacks.parent >= 0))
    above = func_of[stacks.parent[rows]]
    rows = rows[is_label[above] & (new_func[above] == new_func[func_of[rows]])]
    parent = stacks.parent.copy()
    parent[rows] = stacks.parent[stacks.parent[rows]]

    symbols = _compilations(profile, is_tier[frames.func], additions)
    profile = additions.applied().replace(
        frames=frames.replace(func=new_func[frames.func], native_symbol=symbols),
        stacks=stacks.replace(parent=parent),
    )
    sampled = np.flatnonzero(referenced(profile, "stacks"))
    profile = keep_rows(profile, "stacks", with_ancestors(parent, sampled))
    return drop_unused(profile, "frames", "funcs", "resources")


def _folded_before(profile: Profile, tiers: dict[int, JitName]) -> dict[ScriptFunction, int]:
    """Return the functions whose other tiers had their names sooner."""
    frames, symbols = profile.frames, profile.native_symbols
    is_folded = profile.funcs.is_js[frames.func] & ~np.isin(frames.func, list(tiers))
    rows = np.flatnonzero(is_folded & (frames.native_symbol >= 0))
    rows = rows[distinct_rows(frames.func[rows])[0]]
    names = profile.texts(symbols.name[frames.native_symbol[rows]])
    parsed = (parse_name(name, generated=True) for name in names)
    return {
        jit.function: f for jit, f in zip(parsed, frames.func[rows].tolist(), strict=True) if jit
    }


def _add_func(additions: Additions, name: JitName, resource: int) -> int:
    function, source = name.function, NONE
    if function.script:
        source = additions.source(name.runtime.spell_script(function.script))
    if group := function.package or function.script:
        resource = additions.script_resource(name.runtime.spell_script(group))
    return additions.row(
        "funcs",
        name=additions.string(function.name),
        resource=resource,
        source=source,
        is_js=True,
        line=function.line or NONE,
        column=function.column or NONE,
    )


def _compilations(profile: Profile, in_tier: Bools, additions: Additions) -> Ints:
    """Return the frames' native symbols, with one made up for each tier that has none."""
    frames = profile.frames
    symbols = frames.native_symbol.copy()
    rows = np.flatnonzero(in_tier & (symbols < 0) & (frames.lib >= 0) & (frames.address >= 0))
    rows = rows[np.argsort(frames.address[rows], kind="stable")]
    first, group = distinct_rows(frames.func[rows], frames.lib[rows])
    made = [
        additions.row(
            "native_symbols",
            lib=frames.lib.item(frame),
            address=frames.address.item(frame),
            name=profile.funcs.name.item(frames.func.item(frame)),
        )
        for frame in rows[first].tolist()
    ]
    symbols[rows] = np.array(made, np.int32)[group]
    return symbols


def _without_unchecked_lines(profile: Profile) -> Profile:
    """Forget the lines that another tool took from V8's records, which keep their shift."""
    suspect = np.array([_is_unchecked(lib) for lib in profile.libs], np.bool_)
    if not suspect.any():
        return profile
    frames, symbols = profile.frames, profile.native_symbols
    by_v8 = np.zeros(len(symbols), np.bool_)
    for symbol in np.flatnonzero(suspect[symbols.lib]).tolist():
        name = parse_name(profile.strings[symbols.name.item(symbol)])
        by_v8[symbol] = name is not None and name.runtime is node.RUNTIME
    shifted = follow(by_v8, frames.native_symbol, False) & (frames.line >= 0)
    if not shifted.any():
        return profile
    line, column = (np.where(shifted, NONE, values) for values in (frames.line, frames.column))
    return profile.replace(frames=frames.replace(line=line, column=column))


def _is_unchecked(lib: Lib) -> bool:
    return is_jitdump(lib) and LINES_CHECKED not in lib.extra
