"""An instruction's annotations as text, spelt the same in the window and on the terminal."""

from __future__ import annotations

import re
import weakref

from profviewer.symbols.base import SourceFrame
from profviewer.symbols.sources.recorded import file_name
from profviewer.text import format_percent, short_name
from profviewer.workspace.code.listings import AssemblyListing, Chain, Disassembly

MNEMONIC_WIDTH = 7
_TRAILING = re.compile(r"(?:<…?>|\([^()]*\)| const|::)+$")
_widths: weakref.WeakKeyDictionary[Disassembly, tuple[int, int]] = weakref.WeakKeyDictionary()


def instruction_text(code: Disassembly, row: int) -> tuple[str, int]:
    """Return an instruction with its callee named, and where in the text that name starts."""
    instruction, callee = code.instructions[row], code.callees.get(row)
    text = f"{instruction.mnemonic:{MNEMONIC_WIDTH}} {instruction.operands}".rstrip()
    if callee is None:
        return text, len(text)
    # A name says more than the address of the target, or of the slot that holds it.
    if instruction.target is not None:
        head = text[: text.rindex("0x")].rstrip("#")
    else:
        head = f"{text} → " if callee.sampled else f"{instruction.mnemonic:{MNEMONIC_WIDTH}} *"
    return head + short_name(callee.name), len(head)


def chain_text(chain: Chain, fits: int = 60) -> str:
    """Return `:12`, or `bucket›mix:6` for inlined code: outermost first, and the innermost line."""
    if not chain:
        return ""
    names = [own_name(frame.function) for frame in reversed(chain[:-1])]
    line = f":{chain[0].line}" if chain[0].line else ""
    spellings = [names, [names[0], "…", names[-1]]] if len(names) > 2 else [names]
    texts = ("›".join(links) + line for links in spellings)
    shortest = "…›" * (len(names) > 1) + "".join(names[-1:]) + line
    return next((text for text in texts if len(text) <= fits), shortest)


def text_widths(code: Disassembly) -> tuple[int, int]:
    """Return the longest instruction and the longest chain. The first call reads every row."""
    if code not in _widths:
        texts = (instruction_text(code, row)[0] for row in range(len(code.instructions)))
        chains = map(chain_text, set(code.chains))
        _widths[code] = max(map(len, texts), default=0), max(map(len, chains), default=0)
    return _widths[code]


def frame_text(frame: SourceFrame) -> str:
    place = file_name(frame.file or "") + (f":{frame.line}" if frame.line else "")
    return f"{short_name(frame.function)}  {place}".rstrip()


def own_name(function: str) -> str:
    """Drop a function's scopes, template arguments and parameters."""
    name = short_name(function, 0)
    if "operator" in name:
        return re.sub(r"(?<=.{10})\(.*", "", name[name.rindex("operator") :])
    return _TRAILING.sub("", name[-200:]).rpartition("::")[2] or function


def row_hints(listing: AssemblyListing) -> dict[int, str]:
    """Return the skid hints, and each loop's share of the symbol at the row that closes it."""
    hints: dict[int, list[str]] = {row: ["↑ skid?"] for row in listing.skid}
    for loop, total in sorted(listing.loop_totals.items()):
        share = f"loop {format_percent(total, listing.symbol_total)}"
        hints.setdefault(listing.code.loops[loop].latch, []).append(share)
    return {row: ", ".join(texts) for row, texts in hints.items()}
