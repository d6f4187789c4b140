"""Causes that show in the machine code: inlining, data, alignment, and unexplained changes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from profviewer.diff.causes.bodies import Body
from profviewer.diff.causes.cause import Cause, Touch, accounted_for
from profviewer.diff.causes.inquiry import Inquiry
from profviewer.diff.causes.matching import LINE_BYTES, CodeChange
from profviewer.symbols.base import Datum

_INLINING, _DATA, _CODE = 0.5, 0.55, 0.5
_ALIGNMENT, _ALIGNMENT_IF_TOTAL_MOVED = 0.3, 0.1
_MOST_BY_ALIGNMENT = 0.35  # of a function's time; a larger change has seldom that cause
_MOST_NAMED = 3


def inlining_causes(inquiry: Inquiry) -> Iterator[Cause]:
    """Functions that one build inlines into a host, where the other calls them from it."""
    for func in inquiry.suspects:
        if not inquiry.body_pairs(func) or inquiry.change(func) != CodeChange.CHANGED:
            continue
        sampled = inquiry.builds.placed(func)
        for side, verb in enumerate(("no longer", "now")):
            if all(copy.depth for copy in sampled[1 - side]):
                continue
            if hosts := list(_hosts_in_one_build(inquiry, func, side)):
                funcs = [host for host in inquiry.suspects if inquiry.owns(host, hosts)]
                names = ", ".join(dict.fromkeys(body.short_name for body in hosts[:_MOST_NAMED]))
                touches = dict.fromkeys(
                    funcs, Touch(_INLINING, f"calls {inquiry.name(func)}", False)
                )
                touches[func] = Touch(_INLINING, "", False)
                title = f"{inquiry.name(func)} is {verb} inlined into {names}"
                yield inquiry.placed(Cause("inlining", title, touches=touches), func)


def _hosts_in_one_build(inquiry: Inquiry, func: int, side: int) -> Iterator[Body]:
    for (base, new, _), inlined in inquiry.changes.pairs(func):
        if inlined and base and new and base.has_lines and new.has_lines:
            holds = [bool(inquiry.changes.rows_of(b, inlined, nested=True)) for b in (base, new)]
            if holds[side] and not holds[1 - side]:
                yield (base, new)[side]


def code_causes(inquiry: Inquiry, known: Sequence[Cause]) -> Iterator[Cause]:
    """Changed data and machine code that none of the `known` causes accounts for."""
    accounted = accounted_for(known)
    edited = "\n".join(cause.text for cause in known if cause.kind == "source")
    variables: dict[str, Cause] = {}
    hosts: dict[Body, Cause] = {}
    for func in (func for func in inquiry.suspects if func not in accounted):
        for _, body, match in inquiry.matches(func):
            for was, now in match.data:
                if now.name not in edited:
                    made = Cause("code", _data_title(was, now), subject=func)
                    touch = Touch(_DATA, f"uses {now.name}")
                    variables.setdefault(now.name, made).touches[func] = touch
            if not match.data and inquiry.change(func) == match.change == CodeChange.CHANGED:
                if body not in hosts:
                    title = f"The machine code of {body.short_name} changed"
                    made = Cause("code", title, evidence=[_no_source(inquiry, func)])
                    hosts[body] = inquiry.placed(made, func)
                hosts[body].touches[func] = Touch(_CODE)
    yield from variables.values()
    # A host is accounted for along with what is inlined into it.
    explained = {body for func in accounted for _, body in inquiry.body_pairs(func)}
    yield from (cause for body, cause in hosts.items() if body not in explained)


def _data_title(was: Datum, now: Datum) -> str:
    name = now.name.removesuffix("@got")
    sizes = [
        len(d.value) if len(d.value) <= 8 else int.from_bytes(d.value[:8], "little")
        for d in (was, now)
    ]
    if sizes[0] != sizes[1]:
        return f"{name} has {sizes[1]:,} bytes, where it had {sizes[0]:,}"
    old, new = (int.from_bytes(d.value, "little", signed=True) for d in (was, now))
    # The type is not known, and a larger number is more likely a float or several fields.
    if sizes[0] <= 8 and max(abs(old), abs(new)) < 1 << 28:
        return f"{name} starts as {new:,}, where it was {old:,}"
    return f"The contents of {name} changed"


def _no_source(inquiry: Inquiry, func: int) -> str:
    pair = inquiry.files.of_func(func)
    if pair is None or not pair.is_known:
        return "The source of both builds is needed to name the edit."
    return (
        "No edit was found to account for it. Look at what builds do not record: "
        "-D options, generated headers, and flags other than GCC's."
    )


def alignment_causes(inquiry: Inquiry) -> Iterator[Cause]:
    judgement = inquiry.difference.judgement
    strength = _ALIGNMENT_IF_TOTAL_MOVED if judgement.total.sign.item() else _ALIGNMENT
    touches: dict[int, Touch] = {}
    lines: dict[str, None] = {}
    for effect in inquiry.effects.each:
        if effect.is_clear and inquiry.change(effect.func) == CodeChange.REALIGNED:
            relative = abs(effect.delta) / (abs(judgement.rows.base[effect.func]) or 1e-300)
            likeness = min(_MOST_BY_ALIGNMENT / relative, 1) ** 2
            touches[effect.func] = Touch(strength * likeness, "", False)
            for base, new, match in inquiry.matches(effect.func):
                old, now = (body.symbol.address % LINE_BYTES for body in (base, new))
                if match.change == CodeChange.REALIGNED:
                    moved = (
                        f"starts at byte {now}, not {old}"
                        if old != now
                        else "is padded differently"
                    )
                    lines[f"{new.short_name} {moved}"] = None
    if touches:
        title = "Alignment: the same instructions lie elsewhere in their 64-byte lines"
        yield Cause("alignment", title, list(lines)[:6], touches=touches)
