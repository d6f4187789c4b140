"""Causes outside the source: the compiler and its flags, libraries, the command and the machine."""

from __future__ import annotations

import re
import statistics
from collections.abc import Iterator

import numpy as np

from profviewer.diff.causes.cause import Cause, Touch
from profviewer.diff.causes.inquiry import UNCHANGED, Inquiry
from profviewer.diff.causes.matching import CodeChange
from profviewer.model.profile import Lib
from profviewer.symbols.identity import has_id

_FLAG = 0.75
_LIBRARY, _UNREADABLE_BUILD, _RUNTIME = 0.55, 0.3, 0.2
_ARGUMENTS, _OTHER_MACHINE, _OTHER_SYSTEM, _DRIFT = 0.5, 0.45, 0.15, 0.14
_UNUSED = 0.02
# Flags that change no instruction, with the value that some of them take as the next word.
_IDLE_FLAG = re.compile(
    r"-(?:g|W|M|I|i[sq]|o\b|c$|pipe$|dump|frandom-seed|f\w+-prefix-map|f(?:no-)?diagnostics"
    r"|fdebug|fmessage|frecord|fltrans|fresolution|fcolor)"
)
_SHARED_OBJECT = re.compile(r"\.(?:so|dylib|dll|node|pyd|ko)\b|^\[|^vmlinu")
_MACHINE_FACTS = {"CPUName": "processor", "logicalCPUs": "number of CPUs", "oscpu": "system"}
_LEAST_WITNESSES = 4
_LEAST_DRIFT = 0.05


def compiler_causes(inquiry: Inquiry) -> Iterator[Cause]:
    """One for each distinct change of compiler or flags among the suspects' units."""
    found: dict[tuple[str, ...], Cause] = {}
    for func in inquiry.suspects:
        for base, new in inquiry.body_pairs(func):
            old, now = base.producer, new.producer
            if old is None or now is None or not (lines := _producer_change(old, now)):
                continue
            title, *rest = lines
            cause = found.setdefault(lines, Cause("flags", title, rest, background=_UNUSED))
            if not inquiry.is_untouched(func):
                cause.touches[func] = Touch(_FLAG, "was compiled differently")
    yield from found.values()


def _producer_change(old: str, new: str) -> tuple[str, ...]:
    """Return a title and the lines of a diff; nothing if they make the same code."""
    (old_compiler, old_flags), (new_compiler, new_flags) = _parse(old), _parse(new)
    if bool(old_flags) != bool(new_flags):  # one build did not record them
        old_flags = new_flags = []
    gone = [flag for flag in old_flags if flag not in new_flags]
    added = [flag for flag in new_flags if flag not in old_flags]
    # GCC spells out `-march=native` as a hundred flags.
    before, after = (" ".join(f[:6]) + " …" * (len(f) > 6) for f in (gone, added))
    what = (
        f"{before} → {after}"
        if gone and added
        else f"{after} added"
        if added
        else f"{before} removed"
    )
    lines = [f"{mark} {' '.join(flags)}" for mark, flags in (("-", gone), ("+", added)) if flags]
    if old_compiler != new_compiler:
        title = f"Compiler: {old_compiler} → {new_compiler}"
        return title, f"- {old_compiler}", f"+ {new_compiler}", *lines
    return (f"Compiler flags: {what}", *lines) if lines else ()


def _parse(producer: str) -> tuple[str, list[str]]:
    """Split `GNU C17 12.2.0 -mtune=generic -O2` into the compiler and the flags that matter."""
    compiler, *flags = re.split(r" (?=-)", producer)
    flags = [
        flag.partition(" ")[0] if " /" in flag or "." in flag.partition(" ")[2] else flag
        for flag in flags
    ]
    flags = [flag for flag in flags if not _IDLE_FLAG.match(flag)]
    levels = [flag for flag in flags if flag.startswith("-O")]
    if flags:  # the last level is the one that counts
        flags = [*(levels[-1:] or ["-O0"]), *(flag for flag in flags if flag not in levels)]
    return re.sub(r" /\S+$", "", compiler), list(dict.fromkeys(flags))


def library_causes(inquiry: Inquiry, accounted: set[int]) -> Iterator[Cause]:
    """Libraries that differ, unless an edit or a flag has said how."""
    builds = inquiry.builds
    members: dict[tuple[Lib | None, Lib | None], list[int]] = {}
    for func in inquiry.suspects:
        for side, lib in inquiry.rebuilt_libs(func):
            other = builds.partners.get((side, lib))
            members.setdefault((other, lib) if side else (lib, other), []).append(func)
    runs_scripts = any(not inquiry.changes.is_compiled[func] for func in inquiry.suspects[:5])
    for (base, new), funcs in members.items():
        if base is None or new is None:
            only, who = (new, "new side") if new else (base, "base")
            # A library that is merely rare may have had no sample on the other side.
            is_clear = any(e.is_clear and e.func in funcs for e in inquiry.effects.each)
            if only and is_clear and builds.is_one_sided(int(base is None), only):
                touches = dict.fromkeys(funcs, Touch(_UNREADABLE_BUILD, f"is in {only.name}"))
                yield Cause("library", f"Only the {who} ran {only.name}", touches=touches)
        elif has_id(base) and has_id(new) and accounted.isdisjoint(funcs):
            is_readable = builds.has_code(0, base)
            if _SHARED_OBJECT.search(new.name) or runs_scripts or not is_readable:
                yield _other_build(inquiry, base, new, funcs, _RUNTIME * runs_scripts)


def _other_build(
    inquiry: Inquiry, base: Lib, new: Lib, funcs: list[int], background: float
) -> Cause:
    lines = [
        f"{m} {lib.path or lib.name} ({(lib.code_id or lib.debug_id)[:12].lower()})"
        for m, lib in (("-", base), ("+", new))
    ]
    cause = Cause(
        "library", f"Another build of {new.name}", lines, background=background or _UNUSED
    )
    for func in funcs:
        if (change := inquiry.change(func)) not in UNCHANGED:
            is_known = change == CodeChange.CHANGED or _SHARED_OBJECT.search(new.name)
            strength = _LIBRARY if is_known else _UNREADABLE_BUILD
            cause.touches[func] = Touch(strength, f"is in {new.name}")
    if not inquiry.builds.has_code(0, base):
        cause.evidence.append("The code of both builds is needed to say what changed in it.")
    return cause


def setting_causes(inquiry: Inquiry) -> Iterator[Cause]:
    """What differs around the program."""
    if experiment := inquiry.comparison.experiment:
        commands = experiment.commands[:: -1 if inquiry.difference.scope.swapped else 1]
        # A path may differ only because each side has a folder of its own.
        old, now = (
            [w for w in c.partition(" at ")[0].split()[1:] if not re.search(r"/|\.[a-z]", w)]
            for c in commands
        )
        if old != now:
            lines = [f"- {commands[0]}", f"+ {commands[1]}"]
            yield Cause(
                "flags", "The commands have different arguments", lines, background=_ARGUMENTS
            )
        return
    base, new = (
        inquiry.comparison.runs[runs[0]].profile.meta.extra for runs in inquiry.builds.runs
    )
    for key, noun in _MACHINE_FACTS.items():
        if base.get(key) and new.get(key) and base[key] != new[key]:
            strength = _OTHER_MACHINE if key == "CPUName" else _OTHER_SYSTEM
            lines = [f"- {base[key]}", f"+ {new[key]}"]
            yield Cause("machine", f"The runs had a different {noun}", lines, background=strength)
    yield from _drift(inquiry)


def _drift(inquiry: Inquiry) -> Iterator[Cause]:
    """Unchanged functions that all move alike are witnesses to the machine's speed."""
    rows, difference = inquiry.difference.judgement.rows, inquiry.difference
    if difference.scope.share or difference.view.unit not in ("ms", "samples"):
        return
    size = np.minimum(rows.base, rows.new)
    heavy = np.flatnonzero(size > 0.02 * abs(difference.judgement.total.base.item()))
    ratios = [rows.new[f] / rows.base[f] for f in heavy.tolist() if inquiry.change(f) in UNCHANGED]
    if len(ratios) < _LEAST_WITNESSES:
        return
    shift = statistics.median(ratios) - 1
    alike = sum((ratio - 1) * shift > 0 for ratio in ratios)
    if abs(shift) >= _LEAST_DRIFT and alike >= 0.8 * len(ratios):
        speed, time = ("slower", "more") if shift > 0 else ("faster", "less")
        title = f"The machine may have been {speed} for the new runs"
        said = (
            f"{alike} of {len(ratios)} hot functions whose code is unchanged took {time} time, "
            f"typically by {abs(shift):.0%}."
        )
        # It accounts for that part of each function's change, and for no more.
        touches = {
            e.func: Touch(3 * _DRIFT * min(shift * rows.base[e.func] / e.delta, 1), "", False)
            for e in inquiry.effects.each
            if e.delta * shift > 0
        }
        yield Cause("machine", title, touches=touches, evidence=[said])
