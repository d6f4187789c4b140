"""Profiles of runtimes: when their own machinery hides the program, or leaves it without names."""

from __future__ import annotations

import numpy as np

from profviewer.model.forest import nearest
from profviewer.model.profile import Profile
from profviewer.model.runtime_code import runtimes_in
from profviewer.model.table import Floats, Ints, follow, gather
from profviewer.runtimes.base import Runtime
from profviewer.runtimes.registry import owner_of

_LEAST_RIVAL = 0.25  # of the hottest function's weight
_LEAST_UNNAMED = 0.2  # stubs and adapters often have no name


def language_title(profile: Profile) -> str | None:
    """Return what the `js` frame filter keeps, if the profile's runtimes tell."""
    languages = dict.fromkeys(runtime.language for runtime in runtimes_in(profile))
    return " and ".join(languages) or None


def is_hidden_by_runtime(profile: Profile) -> bool:
    """Tell whether most samples are under a runtime's language, yet the hottest code is native."""
    is_js, frames = profile.funcs.is_js, profile.frames
    if not _has_generated_code(profile):
        return False
    stacks, weights = _sampled(profile)
    func = gather(frames.func, profile.stacks.frame)
    if not len(stacks) or is_js[np.bincount(func[stacks], weights).argmax()]:
        return False
    is_under = nearest(profile.stacks.parent, is_js[func])[stacks] >= 0
    return bool(2 * weights[is_under].sum() >= weights.sum())


def function_to_open(profile: Profile, own: Floats) -> int:
    """Return the function with most self weight, but the program's rather than its runtime's."""
    hottest, is_js = int(own.argmax()), profile.funcs.is_js
    if not _has_generated_code(profile) or not _is_runtimes(profile, hottest):
        return hottest
    rivals = np.flatnonzero(is_js & (own[: len(is_js)] >= _LEAST_RIVAL * own[hottest])).tolist()
    rivals = [func for func in rivals if not _is_runtimes(profile, func)]
    return max(rivals, key=own.__getitem__, default=hottest)


def _is_runtimes(profile: Profile, func: int) -> bool:
    return owner_of(profile.func_resource(func) or "") is not None


def _has_generated_code(profile: Profile) -> bool:
    """A runtime's own profiler has chosen what to show, and gives its frames no machine code."""
    frames = profile.frames
    return bool(profile.funcs.is_js[frames.func[frames.lib >= 0]].any())


def unnamed_code_note(profile: Profile) -> str | None:
    """Say which settings were missing, if much of a runtime's time is at bare addresses."""
    if not (runtimes := runtimes_in(profile)):
        return None
    names = profile.texts(profile.resources.name)
    in_memory = np.array(list(map(is_memory, names)), np.bool_)
    unnamed = follow(in_memory, profile.funcs.resource, True)
    rows = np.flatnonzero(unnamed).tolist()
    unnamed[rows] = [profile.func_name(row).startswith(("0x", "[unknown]")) for row in rows]
    stacks, weights = _sampled(profile)
    leaves = profile.frames.func[profile.stacks.frame[stacks]]
    if weights[unnamed[leaves]].sum() <= _LEAST_UNNAMED * weights.sum():
        return None
    return naming_advice(runtimes[0])


def is_memory(resource: str) -> bool:
    """Tell whether this names a mapping that no file is behind."""
    return resource.startswith(("memfd:", "anon"))


def naming_advice(runtime: Runtime) -> str:
    return (
        f"To name its generated code, {runtime.title} needs {runtime.by_hand}. "
        "Keep the jitdump or perf map that it then writes beside the profile."
    )


def _sampled(profile: Profile) -> tuple[Ints, Floats]:
    """Return the stacks at which samples end, and the weight of each."""
    weights = np.zeros(len(profile.stacks) + 1)
    for samples in (thread.samples for thread in profile.threads):
        np.add.at(weights, samples.stack, np.abs(samples.weights()))
    stacks = np.flatnonzero(weights[:-1])
    return stacks, weights[stacks]
