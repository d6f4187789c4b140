"""The weight of a function that is on no line of its own, and why."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from profviewer.analysis.weighted_stacks import WeightedStacks
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Ints, distinct_values
from profviewer.runtimes.registry import parse_name
from profviewer.symbols.sources.recorded import file_name
from profviewer.text import format_weight
from profviewer.workspace.code.advice import why_no_line


def generated_script(profile: Profile, func: int) -> str | None:
    """Return the script that a source map led this function away from."""
    location = profile.funcs.generated.item(func)
    script = None if location == NONE else profile.source_path(profile.locations.source[location])
    return None if script == profile.func_file(func) else script


def without_line(profile: Profile, frames: Ints) -> Ints:
    """Return those of these frames that count on their function's declaration."""
    table = profile.frames
    is_mapped = profile.funcs.original[table.func[frames]] != NONE
    return frames[((table.line[frames] <= 0) | is_mapped) & (table.original[frames] == NONE)]


def unplaced_note(view: WeightedStacks, funcs: Sequence[int], frames: Ints) -> str | None:
    """Say how much of the function's weight is on no line of its own, and why."""
    profile, table = view.profile, view.profile.frames
    lineless = without_line(profile, frames)
    located = frames[(table.native_symbol[frames] >= 0) & (table.original[frames] >= 0)]
    own_source = profile.funcs.source[table.func[located]]
    elsewhere = located[profile.locations.source[table.original[located]] != own_source]
    if not len(lineless) and not len(elsewhere):
        return None
    labels = np.full(len(table), NONE, np.int32)
    labels[frames], labels[lineless], labels[elsewhere] = 0, 1, 2
    weights = view.code_weights(("placed", tuple(funcs)), lambda: labels).as_dict()
    notes = []
    if 1 in weights:
        amount = f"{format_weight(weights[1][1], view.unit)} {view.metric.label}"
        note = f"No line for {amount}" if 0 in weights else "No line is known for this function"
        note += _tiers(view, lineless)
        if (declared := profile.funcs.line.item(funcs[0])) > 0:
            note += f": counted on {'line' if 0 in weights else 'its declaration, line'} {declared}"
        notes.append(f"{note}.{_why(profile, funcs[0], lineless)}")
    if 2 in weights:
        sources = distinct_values(profile.locations.source[table.original[elsewhere]]).tolist()
        files = ", ".join(file_name(profile.source_path(source) or "") for source in sources[:3])
        amount = f"{format_weight(weights[2][1], view.unit)} {view.metric.label}"
        kind = "Code inlined from" if profile.funcs.is_js[funcs[0]] else "Its code in"
        notes.append(f"{kind} {files} has {amount} more.")
        if profile.funcs.is_js[funcs[0]]:
            notes.append("The recording does not say which line called it.")
    return " ".join(notes) or None


def _tiers(view: WeightedStacks, frames: Ints) -> str:
    profile = view.profile
    symbols = distinct_values(profile.frames.native_symbol[frames])
    names = (
        profile.strings[name]
        for name in profile.native_symbols.name[symbols[symbols >= 0]].tolist()
    )
    jits = (jit for jit in map(parse_name, names) if jit and not jit.runtime.no_lines)
    tiers = sorted({jit.tier.partition(",")[0] for jit in jits})
    return f" ({', '.join(tiers)})" if tiers else ""


def _why(profile: Profile, func: int, lineless: Ints) -> str:
    """Explain the lines that a profile does have, but that lead to none of this file."""
    if profile.funcs.generated[func] == NONE:
        return f" {why_no_line(profile, func, lineless)}".rstrip()
    frames = profile.frames
    if (script := generated_script(profile, func)) is None:
        # Deno's transpiled text has its original's name, and a map.
        in_file = profile.funcs.source[frames.func] == profile.funcs.source[func]
        if (frames.original[in_file] != NONE).any():
            return ""
        return (
            " Its positions are those of transpiled text for which there is no source map, "
            "or of the file before an edit."
        )
    if ((frames.line[lineless] > 0) & (frames.column[lineless] == NONE)).any():
        return f" The profile has lines of {file_name(script)}, but no columns."
    return ""
