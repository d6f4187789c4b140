"""An instruction's annotations as text, spelt the same in the window and on the terminal."""

from __future__ import annotations

import functools
import re

from profviewer.model.table import NONE
from profviewer.symbols.base import SourceFrame
from profviewer.symbols.disassembly.decode import retargeted
from profviewer.symbols.disassembly.references import DataKind
from profviewer.symbols.sources.recorded import file_name
from profviewer.system.patterns import lazy_pattern
from profviewer.text import cut_end, format_percent, short_name
from profviewer.workspace.code.listings import AssemblyListing, Chain, Disassembly

MNEMONIC_WIDTH = 7
_LONGEST_DATA = 48
_TRAILING = lazy_pattern(r"(?:<…?>|\([^()]*\)| const|::)+$")
_FILLER = lazy_pattern(r" ptr\b| (?=[-+] )|(?<= [-+]) ")
_FROM_RIP = lazy_pattern(r"(?<=\[)rip[-+]\w+|-?\w+(?=\(%rip)")


ADDRESS_STYLES = {
    "library": "From the start of the library",
    "objdump": "As objdump shows them",
    "perf": "From the start of the function, as perf annotate shows them",
}


def address_shift(code: Disassembly, style: str) -> int:
    """Return what to add to lib-relative addresses, for one of the ADDRESS_STYLES."""
    if style == "perf" and not code.problem:
        return -code.starts.item(0)
    return code.base if style == "objdump" else 0


def shifted_operands(code: Disassembly, row: int, shift: int) -> str:
    """Return the operands, with a target in this lib shifted as the listing's addresses are."""
    instruction = code.instructions[row]
    if instruction.target is None or not shift:
        return instruction.operands
    if code.jumps[row] == NONE:
        # Outside the function, JIT code's targets are run-time addresses already.
        shift = 0 if code.is_generated else code.base
    return retargeted(instruction, instruction.target + shift).operands


def instruction_text(code: Disassembly, row: int, shift: int = 0) -> tuple[str, int]:
    """Return an instruction with its callee or data named, and where in the text that starts."""
    instruction, callee = code.instructions[row], code.callees.get(row)
    operands = shifted_operands(code, row, shift) if shift else instruction.operands
    text = f"{instruction.mnemonic.ljust(MNEMONIC_WIDTH)} {operands}".rstrip()
    if data := code.data.get(row):
        name = short_name(data.text) if data.kind is DataKind.SYMBOL else data.text
        return f"{text}  # {cut_end(name, _LONGEST_DATA)}", len(text) + 2
    if callee is None:
        return text, len(text)
    # A name says more than the address of the target, or of the slot that holds it.
    if instruction.target is not None:
        head = text[: text.rindex("0x")].rstrip("#")
    else:
        head = f"{text} → " if callee.sampled else f"{instruction.mnemonic:{MNEMONIC_WIDTH}} *"
    return head + short_name(callee.name), len(head)


def compact_text(code: Disassembly, row: int, text: str, name_at: int) -> tuple[str, int]:
    """Shorten what `instruction_text` returned, for a narrow column."""
    head = _FILLER.sub("", text[:name_at])
    if row in code.data:
        head = _FROM_RIP.sub("…", head)
    return head + text[name_at:], len(head)


def chain_text(chain: Chain, fits: int = 60) -> str:
    """Return `:12`, or `bucket›mix:6` for inlined code: outermost first, and the innermost line."""
    if not chain:
        return ""
    names = [own_name(frame.function) for frame in reversed(chain[:-1])]
    line = f":{chain[0].line}" if chain[0].line else ""
    if len(whole := "›".join(names) + line) <= fits:
        return whole
    spellings = [[names[0], "…", names[-1]]] if len(names) > 2 else []
    texts = ("›".join(links) + line for links in (*spellings, ["…", *names[-1:]]))
    # A name is known by its start.
    shortest = cut_end("".join(names[-1:]), max(fits - len(line), 2)) + line
    return next((text for text in texts if len(text) <= fits), shortest)


def text_widths(code: Disassembly) -> tuple[int, int]:
    """Return the longest instruction and the longest chain. The first call reads every row."""
    known = vars(code)  # so that they go with it to another process
    if "widths" not in known:
        # Of the rows that name nothing, one of each length will do.
        named = {*code.data, *code.callees}
        rows = (pair for pair in enumerate(code.instructions) if pair[0] not in named)
        plain = {(each.mnemonic, len(each.operands)): row for row, each in rows}
        texts = (instruction_text(code, row)[0] for row in (*named, *plain.values()))
        chains = map(chain_text, set(code.chains))
        known["widths"] = max(map(len, texts), default=0), max(map(len, chains), default=0)
    return known["widths"]


def frame_text(frame: SourceFrame) -> str:
    place = file_name(frame.file or "") + (f":{frame.line}" if frame.line else "")
    return f"{short_name(frame.function)}  {place}".rstrip()


@functools.lru_cache(maxsize=4096)
def own_name(function: str) -> str:
    """Drop a function's scopes, template arguments and parameters."""
    name = short_name(function, 0)
    if "operator" in name:
        return re.sub(r"(?<=.{10})\(.*|(?<=.{9})<….*", "", name[name.rindex("operator") :])
    return _TRAILING.sub("", name[-200:]).rpartition("::")[2] or function


def row_hints(listing: AssemblyListing) -> dict[int, str]:
    """Return the skid hints, and each loop's share of the symbol at the row that closes it."""
    hints: dict[int, list[str]] = {row: ["↑ skid?"] for row in listing.skid}
    for loop, total in sorted(listing.loop_totals.items()):
        share = f"loop {format_percent(total, listing.symbol_total)}"
        hints.setdefault(listing.code.loops[loop].latch, []).append(share)
    return {row: ", ".join(texts) for row, texts in hints.items()}
