"""Hot spots, folds and origins as text, spelt the same in the window and on the terminal."""

from __future__ import annotations

from typing import TYPE_CHECKING

from profviewer.symbols.disassembly.instruction import SIZELESS, Flow
from profviewer.text import format_percent
from profviewer.workspace.code.listings import AssemblyListing, Disassembly
from profviewer.workspace.code.wording import instruction_text

if TYPE_CHECKING:
    from profviewer.symbols.disassembly.origins import ValueOrigins
    from profviewer.symbols.disassembly.traits import Traits
    from profviewer.workspace.code.hot_spots import HotSpot


def _counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def kind_text(traits: Traits) -> str:
    """Return `scalar`, `scalar f64` or `vector 256-bit, 8 × f32`."""
    kind, bits, element = traits.kind, traits.vector_bits, traits.element
    if not bits or bits == SIZELESS:
        return " ".join(filter(None, (kind, "of any width" if bits else None, element)))
    lanes = f", {bits // int(element.lstrip('bfi'))} × {element}" if element else ""
    return f"{kind} {bits}-bit{lanes}"


def spot_text(spot: HotSpot) -> str:
    traits = spot.traits
    counts = [(traits.loads, "load"), (traits.stores, "store")]
    rare = (traits.divisions, "division"), (traits.calls, "call"), (spot.inner_loops, "inner loop")
    counts += [each for each in rare if each[0]]
    parts = [_counted(traits.instructions, "instruction"), *(_counted(*each) for each in counts)]
    if traits.spills:
        parts.append(f"{_counted(traits.spills, 'spill')} or reload{'s' * (traits.spills > 1)}")
    return f"{kind_text(traits)}: {', '.join(parts)}"


def model_text(spot: HotSpot) -> str:
    if (model := spot.model) is None:
        return spot.model_note and f"No model: {spot.model_note}"
    cpu = ", ".join(filter(None, (model.cpu, spot.model_note)))
    return f"Model: {model.cycles:g} cycles a turn, bound by {model.bottleneck} (llvm-mca, {cpu})"


def fold_text(listing: AssemblyListing, fold: range) -> str:
    weight = float(listing.total[fold.start : fold.stop].sum())
    share = f", with {format_percent(weight, listing.symbol_total)}" * bool(weight)
    return f"{len(fold):,} cold instructions{share}"


def origins_text(
    code: Disassembly, row: int, register: str, found: ValueOrigins, shift: int
) -> str:
    if found.rows == [row] and not found.from_caller:
        return f"{register} is set by this instruction"
    sources = []
    for at in found.rows[:2]:
        text = " ".join(instruction_text(code, at, shift)[0].split())
        result = "the result of " * (code.instructions[at].flow is Flow.CALL)
        sources.append(f"{result}{text} at {code.starts.item(at) + shift:x}")
    if len(found.rows) > 2:
        sources.append(_counted(len(found.rows) - 2, "other place"))
    if found.from_caller:
        sources.append("the caller")
    return f"{register} comes from {', or '.join(sources) or 'code that was not found'}"
