"""Ranks what differs between the builds by its likely part in the change. See docs/causes.md."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from profviewer.diff.causes.cause import Cause, Touch, accounted_for
from profviewer.diff.causes.compiled import alignment_causes, code_causes, inlining_causes
from profviewer.diff.causes.edits import SourceEdits
from profviewer.diff.causes.effects import Effect
from profviewer.diff.causes.expert import describe_code
from profviewer.diff.causes.inquiry import UNCHANGED, Inquiry
from profviewer.diff.causes.matching import CodeChange
from profviewer.diff.causes.toolchain import compiler_causes, library_causes, setting_causes
from profviewer.diff.comparison import Comparison
from profviewer.diff.difference import Difference
from profviewer.model.table import NONE
from profviewer.system.progress import SILENT, Progress

_NAMES_IT = 0.5  # a function's text names the slower one, though no stack shows the call
_LEAST_LINK = 0.13
_LIKELY_LINK, _LIKELY_BESIDE_BEST, _LIKELY_PART = 0.3, 0.85, 0.3
_LEAST_PART = 0.05  # of the largest effect, for another to be named
_MOST_CAUSES = 100
_MOST_DESCRIBED = 5
_MOST_FUNCS = 8


class Bystander(NamedTuple):
    """A slower function whose own code is unchanged."""

    func: int
    is_realigned: bool
    host_changed: bool  # it is inlined into a function whose code is not the same
    callers: list[tuple[int, float]]  # through which the extra cost came, with how much


class Explanation(NamedTuple):
    """Causes, likeliest first. Without a change beyond noise, none is said to explain anything."""

    causes: list[Cause]
    bystanders: list[Bystander]
    has_change: bool


class _Link(NamedTuple):
    strength: float
    via: int = NONE  # the function that the cause touches


def explain(
    comparison: Comparison, difference: Difference, progress: Progress = SILENT
) -> Explanation:
    """Reads code and source, so call it on a worker."""
    inquiry = Inquiry(comparison, difference, progress)
    causes = [*SourceEdits(inquiry).causes(), *compiler_causes(inquiry), *inlining_causes(inquiry)]
    causes += library_causes(inquiry, accounted_for(causes))
    causes += [*code_causes(inquiry, causes), *alignment_causes(inquiry), *setting_causes(inquiry)]
    effects = inquiry.effects.each
    has_change = any(e.is_clear for e in effects) or bool(difference.judgement.total.sign.item())
    links = {id(cause): [_link(inquiry, cause, effect) for effect in effects] for cause in causes}
    best = [max(link.strength for link in each) for each in zip(*links.values(), strict=True)]
    for cause in causes:
        _score(cause, effects, links[id(cause)], best)
    causes = sorted(causes, key=lambda cause: -cause.score)[:_MOST_CAUSES]
    recompiled = {func for cause in causes if cause.kind == "flags" for func in cause.touches}
    for rank, cause in enumerate(causes):
        if cause.funcs:
            is_likely = has_change and _is_likely(effects, links[id(cause)], best)
            cause.likelihood = "likely" if is_likely else "possible"
        if rank < _MOST_DESCRIBED:
            pairs = zip(effects, links[id(cause)], strict=True)
            via = {effect.func: link.via if has_change else NONE for effect, link in pairs}
            _describe(inquiry, cause, via, recompiled)
    return Explanation(causes, list(_bystanders(inquiry)), has_change)


def _link(inquiry: Inquiry, cause: Cause, effect: Effect) -> _Link:
    """The strongest way in which a cause reaches an effect."""
    best = _Link(cause.background)
    for func, touch in cause.touches.items():
        if (strength := touch.strength * _closeness(inquiry, func, touch, effect)) > best.strength:
            best = _Link(strength, func)
    return best


def _closeness(inquiry: Inquiry, func: int, touch: Touch, effect: Effect) -> float:
    if func == effect.func:
        return 1.0
    if not touch.is_passed_down:
        return 0.0
    # A stack walked by frame pointers loses a leaf's caller, and a flat profile has none.
    named = _NAMES_IT * (inquiry.identifier(effect.func) in inquiry.words.get(func, ()))
    if (passage := effect.through.get(func)) is None:
        return named
    near = 0.22 + 0.58 / max(passage.calls, 0.85)
    # A caller that has more of the change than it had of the cost is singled out by it.
    singled_out = 1 + 0.6 * max(passage.share - passage.base_share, 0) * (passage.base_share > 0)
    return max(passage.share * near * singled_out, named * passage.share)


def _score(cause: Cause, effects: list[Effect], links: list[_Link], best: list[float]) -> None:
    """An effect that another cause explains better counts for less."""
    parts = [
        effect.weight * link.strength**2 / (most or 1)
        for effect, link, most in zip(effects, links, best, strict=True)
    ]
    cause.score = sum(parts)
    has_clear = any(effect.is_clear for effect in effects)
    named = [
        (part, effect.func)
        for part, effect, link in zip(parts, effects, links, strict=True)
        if link.strength >= _LEAST_LINK or (link.via == effect.func and link.strength >= 0.05)
        if effect.is_clear or not has_clear
        if effect.weight >= _LEAST_PART * effects[0].weight
    ]
    cause.funcs = [func for _, func in sorted(named, key=lambda each: -each[0])[:_MOST_FUNCS]]


def _is_likely(effects: list[Effect], links: list[_Link], best: list[float]) -> bool:
    """Whether a cause best explains a good part of what got slower, or of what got faster."""
    has_clear = any(effect.is_clear for effect in effects)
    largest = max(abs(effect.delta) for effect in effects if effect.is_clear or not has_clear)
    for way in (1, -1):
        whole = explained = 0.0
        for effect, link, most in zip(effects, links, best, strict=True):
            if effect.delta * way > 0 and (effect.is_clear or not has_clear):
                whole += abs(effect.delta)
                if link.strength >= max(_LIKELY_LINK, _LIKELY_BESIDE_BEST * most):
                    explained += abs(effect.delta)
        if explained >= _LIKELY_PART * max(whole, largest / 2):
            return True
    return False


def _describe(inquiry: Inquiry, cause: Cause, via: dict[int, int], recompiled: set[int]) -> None:
    """Say how the cause reaches its main effect, and what it did to the machine code."""
    said, touched = [], NONE
    if cause.funcs and (touched := via[effect := cause.funcs[0]]) != NONE:
        name, how = inquiry.name(touched), cause.touches[touched].how
        if how and cause.kind in ("source", "code"):
            said.append(f"{name} {how}.")
        if touched != effect:
            said.append(f"The change in {inquiry.name(effect)} lies under {name}.")
    if cause.subject == NONE:
        cause.subject = touched if touched != NONE else next(iter(cause.funcs), NONE)
    if cause.kind not in ("alignment", "machine"):
        funcs = (func for func in dict.fromkeys((cause.subject, touched)) if func != NONE)
        # With other flags as well, what an edit did to the code cannot be told apart.
        funcs = (func for func in funcs if cause.kind != "source" or func not in recompiled)
        sentences = (describe_code(inquiry.changes, func) for func in funcs)
        said += list(filter(None, sentences))[:1]
    cause.evidence = said + cause.evidence


def _bystanders(inquiry: Inquiry) -> Iterator[Bystander]:
    for effect in inquiry.effects.each:
        if effect.is_clear and effect.delta > 0 and inquiry.change(effect.func) in UNCHANGED:
            callers = [each for each in effect.callers if each[1] >= 0.1 * effect.delta]
            is_realigned = inquiry.change(effect.func) == CodeChange.REALIGNED
            matches = [match.change for _, _, match in inquiry.matches(effect.func)]
            yield Bystander(effect.func, is_realigned, CodeChange.CHANGED in matches, callers[:3])
