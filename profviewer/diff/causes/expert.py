"""What an expert would notice first in a function's changed machine code, as one sentence."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from profviewer.analysis.cache import lazy
from profviewer.analysis.short_names import name_in_prose
from profviewer.diff.causes.bodies import Body, stable_name
from profviewer.diff.causes.changes import CodeChanges
from profviewer.diff.causes.matching import CodeChange
from profviewer.model.function_names import bare_name
from profviewer.model.table import NONE
from profviewer.symbols.disassembly.decode import effects
from profviewer.symbols.disassembly.instruction import SIZELESS, Flow, StackUse
from profviewer.symbols.disassembly.loops import find_loops
from profviewer.text import counted

_NUMBER = re.compile(r"(?<![\w*])-?(?:0x[0-9a-f]+|\d+)\b")
_ATOMIC = re.compile(r"lock|mfence|cas|ld(?:add|a?x)|swp|dmb")
_MOST_NAMED = 2
_MOST_FINDINGS = 4


def describe_code(changes: CodeChanges, func: int) -> str | None:
    """Return the findings for the function's largest changed copy; None if it has none."""
    if changes.of_func(func) != CodeChange.CHANGED or not changes.is_compiled[func]:
        return None
    found = []
    for (base, new, _), inlined in changes.pairs(func):
        if base and new and changes.builds.match(base, new).change == CodeChange.CHANGED:
            rows = [
                changes.rows_of(b, inlined, nested=True) if inlined and b.has_lines else []
                for b in (base, new)
            ]
            # If one build has it out of line, the change shows in the host.
            old, now = (
                _Code(b, own if all(rows) else None)
                for b, own in zip((base, new), rows, strict=True)
            )
            found.append((old, now))
    if not found:
        return None
    old, now = max(found, key=lambda pair: (pair[1].is_whole, len(pair[1].rows)))
    findings = [*_vectors(old, now), *_slow_operations(old, now), *_calls(old, now)]
    findings += [*_registers(old, now), *_constants(old, now)]
    sizes = len(old.rows), len(now.rows)
    findings = findings[:_MOST_FINDINGS]
    if sizes[0] != sizes[1]:
        findings.append(f"{sizes[0]:,} → {counted(sizes[1], 'instruction')}")
    elif not findings:
        before, after = (Counter(map(c.body.spelling, c.instructions)) for c in (old, now))
        if not (count := (after - before).total()):
            return None
        findings.append(
            f"{count:,} of {counted(sizes[1], 'instruction')} {'differ' + 's' * (count == 1)}"
        )
    name = changes.builds.comparison.joined.profile.func_name(func)
    where = now.body.short_name if now.is_whole else name_in_prose(name)
    return f"In {where}, {'; '.join(findings)}."


class _Code:
    """Some rows of a machine function, or all of them."""

    def __init__(self, body: Body, rows: Sequence[int] | None) -> None:
        self.body, self.is_whole = body, rows is None
        self.rows = range(len(body.instructions)) if rows is None else rows
        self.instructions = [body.instructions[row] for row in self.rows]
        self.effects = [effects(each, body.arch) for each in self.instructions]

    @lazy
    def vector_bits(self) -> int:
        """The width at which its loops compute; 0 if they are scalar, and NONE without any."""
        listed = self.body.with_padding
        in_loop = {
            i.address for i, at in zip(listed, find_loops(listed)[1], strict=True) if at != NONE
        }
        looped = [
            e for i, e in zip(self.instructions, self.effects, strict=True) if i.address in in_loop
        ]
        # Scalar code too moves small structures through vector registers.
        widths = (e.vector_bits * e.computes for e in looped)
        return max(widths, default=NONE)

    @lazy
    def callees(self) -> dict[str, str]:
        """What it calls, by the last part of the name, which may be all that inlined code has."""
        targets = (
            self.body.outside(i) for i in self.instructions if i.flow in (Flow.CALL, Flow.JUMP)
        )
        data = (self.body.referred[at] for at in targets if at is not None)
        names = (stable_name(d.name) for d in data if d and (d.is_code or d.name.endswith("@got")))
        own = stable_name(self.body.symbol.name)
        return {bare_name(name): name for name in names if name != own}

    @lazy
    def inlined(self) -> set[str]:
        names = {frame.function for row in self.rows for frame in self.body.chains[row][:-1]}
        return set(map(bare_name, names))

    def stack_uses(self, *uses: StackUse) -> int:
        return sum(each.stack in uses for each in self.effects)


def _vectors(old: _Code, new: _Code) -> Iterator[str]:
    before, after = old.vector_bits, new.vector_bits
    was, now = ("scalable" if bits == SIZELESS else f"{bits}-bit" for bits in (before, after))
    if before > 0 and after == 0:
        yield f"the loop is no longer vectorised (it was {was})"
    elif before == 0 and after > 0:
        yield f"the loop is now vectorised ({now})"
    elif before > 0 and after > 0 and before != after:
        yield f"vectors are {now}, where they were {was}"


def _slow_operations(old: _Code, new: _Code) -> Iterator[str]:
    for one, noun, (before, after) in (
        ("a", "division", (sum(e.divides for e in c.effects) for c in (old, new))),
        (
            "a",
            "square root",
            (sum("sqrt" in i.mnemonic for i in c.instructions) for c in (old, new)),
        ),
        (
            "an",
            "atomic operation",
            (sum(bool(_ATOMIC.match(i.mnemonic)) for i in c.instructions) for c in (old, new)),
        ),
    ):
        if after and not before:
            yield f"{one} {noun} appeared" if after == 1 else f"{after} {noun}s appeared"
        elif before and not after:
            yield f"the {noun} is gone" if before == 1 else f"the {noun}s are gone"
        elif before != after:
            yield f"{before} → {counted(after, noun)}"


def _calls(old: _Code, new: _Code) -> Iterator[str]:
    came = [key for key in new.callees if key not in old.callees]
    went = [key for key in old.callees if key not in new.callees]
    for keys, code, one, several in (
        (
            [k for k in came if k in old.inlined],
            new,
            "{} is no longer inlined",
            "{} are no longer inlined",
        ),
        ([k for k in went if k in new.inlined], old, "{} is now inlined", "{} are now inlined"),
        (
            [k for k in came if k not in old.inlined],
            new,
            "a call to {} appeared",
            "calls to {} appeared",
        ),
        (
            [k for k in went if k not in new.inlined],
            old,
            "the call to {} is gone",
            "the calls to {} are gone",
        ),
    ):
        names = [name_in_prose(code.callees[key]) for key in keys]
        if len(names) > _MOST_NAMED:
            names = [", ".join(names[:_MOST_NAMED]), f"{len(names) - _MOST_NAMED} more"]
        if names:
            yield (one if len(keys) == 1 else several).format(" and ".join(names))


def _registers(old: _Code, new: _Code) -> Iterator[str]:
    before, after = (code.stack_uses(StackUse.SAVE) for code in (old, new))
    if before != after and new.is_whole:
        yield f"{'more' if after > before else 'fewer'} registers are saved ({before} → {after})"
    before, after = (code.stack_uses(StackUse.SPILL, StackUse.RELOAD) for code in (old, new))
    if abs(after - before) >= max(2, 0.2 * min(before, after)):
        way = "more" if after > before else "fewer"
        yield f"{way} registers are spilled ({before} → {after} moves to and from the stack)"


def _constants(old: _Code, new: _Code) -> Iterator[str]:
    """Where nothing but numbers differ, they are the whole story."""
    before, after = ([c.body.spelling(i) for i in c.instructions] for c in (old, new))
    if [_NUMBER.sub("", text) for text in before] != [_NUMBER.sub("", text) for text in after]:
        return
    numbers = (_NUMBER.findall(" ".join(texts)) for texts in (before, after))
    changed = Counter(pair for pair in zip(*numbers, strict=True) if pair[0] != pair[1])
    if not changed:
        yield "the instructions are the same, but for a target or the data that they read"
        return
    listed = ", ".join(f"{_spelt(a)} → {_spelt(b)}" for (a, b), _ in changed.most_common(3))
    what = "constants differ" if len(changed) > 1 else "a constant differs"
    yield f"only {what} ({listed}{', …' * (len(changed) > 3)})"


def _spelt(number: str) -> str:
    value = int(number, 0)
    return str(value) if abs(value) < 1 << 24 else number
