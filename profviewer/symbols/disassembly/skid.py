"""Where samples probably belong to the instruction before the one that they landed on.

A timer interrupt is taken once the instruction in progress has finished, so the recorded address is
the next one's. This only gives a hint: counts are never moved.
"""

from __future__ import annotations

import re
from collections.abc import Sequence

from profviewer.symbols.disassembly.instruction import Flow, Instruction

_MIN_SHARE = 0.05  # of the symbol's self weight
_MIN_RATIO = 2  # to the weight of the instruction before

_SLOW = (
    (re.compile(r"^(?:v|f|fi|[isu])?div|^fprem"), "a division"),
    (re.compile(r"^[vf]?sqrt"), "a square root"),
    (re.compile(r"^lock |^(?:ld|st)[al]?xr|^cas|^ldadd|^swp|^(?:ld|st)rex"), "an atomic operation"),
    (re.compile(r"^(?:[lms]fence|d[ms]b|isb|pause|cpuid|rdtsc)"), "a barrier"),
    (re.compile(r"^(?:syscall|sysenter|svc|int$)"), "a system call"),
    (re.compile(r"^rep|gather|scatter"), "a bulk memory access"),
)
_NO_ACCESS = ("lea", "nop", "prefetch", "prfm", ".byte")


def skid_causes(instructions: Sequence[Instruction], weights: Sequence[float]) -> dict[int, str]:
    """Return, for each row with a hint, what the slow instruction above it is."""
    floor = _MIN_SHARE * sum(weights)
    causes = {}
    for row in range(1, len(instructions)):
        stands_out = weights[row] >= max(floor, _MIN_RATIO * weights[row - 1]) and weights[row] > 0
        if stands_out and (cause := _slowness(instructions[row - 1])):
            causes[row] = cause
    return causes


def _slowness(instruction: Instruction) -> str | None:
    if instruction.flow is not Flow.NEXT or instruction.mnemonic.startswith(_NO_ACCESS):
        return None
    for pattern, cause in _SLOW:
        if pattern.search(instruction.mnemonic):
            return cause
    return "a memory access" if re.search(r"\[|\(%|\(,", instruction.operands) else None
