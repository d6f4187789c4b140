"""What a loop or a block is made of."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from profviewer.symbols.disassembly.decode import operations
from profviewer.symbols.disassembly.instruction import Effects, Flow, Instruction, StackUse

_VECTOR_SHARE = 0.1  # of the instructions; a few packed ones do not make a big loop a vector loop


class Traits(NamedTuple):
    """Counts of instructions as they are written, however often each runs."""

    instructions: int
    kind: str  # "scalar", "vector", or "partly vector"
    vector_bits: int | None  # the widest; 1 if the processor decides
    element: str | None  # the commonest type of vector or floating-point arithmetic
    loads: int
    stores: int
    divisions: int
    calls: int
    spills: int  # those of the loads and stores that only move a register to or from the stack


def traits_of(
    instructions: Sequence[Instruction], arch: str, known: Sequence[Effects] | None = None
) -> Traits:
    """`known` is their `operations`, if the caller has those."""
    pairs = zip(instructions, known or operations(instructions, arch), strict=True)
    does = [effects for each, effects in pairs if not each.is_padding]
    packed = [each for each in does if each.vector_bits]
    packed_sums = [each for each in packed if each.computes]
    scalar_sums = [each for each in does if each.computes and not each.vector_bits]
    accesses = [each.vector_bits > 0 for each in does if each.loads or each.stores]
    # Wide loads that feed scalar arithmetic are scalar code, whatever the compiler reports.
    only_copies = not scalar_sums and any(accesses) and 2 * sum(accesses) >= len(accesses)
    if not packed_sums and not only_copies:
        kind, packed = "scalar", []
    elif len(packed_sums) >= len(scalar_sums) and len(packed) >= _VECTOR_SHARE * len(does):
        kind = "vector"
    else:
        kind = "partly vector"
    sums = packed_sums or scalar_sums
    elements = Counter(each.element for each in sums if each.element)
    is_typical = kind == "vector" or len(sums) >= _VECTOR_SHARE * len(does)
    return Traits(
        len(does),
        kind,
        max((each.vector_bits for each in packed_sums or packed), default=None),
        elements.most_common(1)[0][0] if elements and is_typical else None,
        sum(each.loads for each in does),
        sum(each.stores for each in does),
        sum(each.divides for each in does),
        [each.flow for each in instructions].count(Flow.CALL),
        sum(map([each.stack for each in does].count, (StackUse.SPILL, StackUse.RELOAD))),
    )
