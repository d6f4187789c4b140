"""Decoding AArch64, ARM and Thumb. Their regular syntax says what each instruction does."""

from __future__ import annotations

import re
from collections.abc import Iterator

from profviewer.symbols.disassembly.instruction import (
    SIZELESS,
    Effects,
    Flow,
    Instruction,
    StackUse,
)
from profviewer.symbols.disassembly.registers import registers_in

_CONDITION = "(?:eq|ne|cs|hs|cc|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)"
_ARM_CALL = re.compile(f"blx?{_CONDITION}?")
_ARM_BRANCH = re.compile(f"bx?{_CONDITION}|cbn?z")
_ARM_WRITES_PC = re.compile(f"(pop|ldm(?:ia|db|ib|da)?|ldr|mov|add|sub)s?({_CONDITION})?")
_DIRECT_TARGET = re.compile(r"(?:^|#)(0x[0-9a-f]+|\d+)$")
_PAGE = re.compile(r"(x\d+), #(0x[0-9a-f]+|\d+)")
_INTO_PAGE = re.compile(r", \[?(x\d+)(?:, #(0x[0-9a-f]+|\d+)\]?|\])$")
_LOAD = re.compile(r"v?(?:ld|pop)|cas|swp")
_STORE = re.compile(r"v?(?:st|push)|cas|swp|ld(?:add|clr|eor|set|[su]m(?:ax|in))")
_NO_RESULT = re.compile(r"[fv]?c?cmpe?(?:\.|$)|c?cmn|tst|teq|prf|pld|v?push|v?st(?!l?x|rex)")
_TWO_RESULTS = re.compile(r"ld[anx]*p|ldrd|[su]mull$")
_KEEPS_RESULT = re.compile(r"movk|movt|[fv]?ml[as]|vfm[as]|bf[ix]|bi[ft]$|bsl|ins|[su]dot|cas")
_NO_ARITHMETIC = re.compile(r"[fvsu]?(?:mov|mvn|ld|st|dup|ins|push|pop|zip|uzp|trn|ext|tbl|csel)")
_ARRANGEMENT = re.compile(r"\b(?:v\d+\.(\d+)|z\d+\.)([bhsd])\b")
_SCALAR = re.compile(r"\b([bhsdqwx])\d+\b")
_BITS = {"b": 8, "h": 16, "s": 32, "w": 32, "d": 64, "x": 64, "q": 128}
_FRAME_SLOT = re.compile(r"\[(?:sp|x29|fp)(?:, #[^\]]+)?\]")
_SAVED = re.compile(r"x(?:19|2\d|30)|lr|fp")


def decode(data: bytes, start: int, arch: str) -> list[Instruction]:
    flow_of = _aarch64_flow if arch == "aarch64" else _arm_flow
    found: list[Instruction] = []
    pages: dict[str, int] = {}
    for at, size, mnemonic, operands in _sweep(arch, data, start):
        flow, target, refers_to = flow_of(mnemonic, operands), None, None
        if flow not in (Flow.NEXT, Flow.STOP) and (match := _DIRECT_TARGET.search(operands)):
            target = int(match[1], 0)
            operands = f"{operands[: match.start(1)]}{target:#x}"
        elif arch == "aarch64":
            refers_to = _data_address(mnemonic, operands, pages)
        if flow in (Flow.JUMP, Flow.STOP):
            pages.clear()
        encoding = data[at - start : at - start + size]
        found.append(Instruction(at, size, mnemonic, operands, flow, target, refers_to, encoding))
    return found


def _sweep(arch: str, data: bytes, start: int) -> Iterator[tuple[int, int, str, str]]:
    import capstone

    engine = capstone.Cs(
        capstone.CS_ARCH_ARM64 if arch == "aarch64" else capstone.CS_ARCH_ARM,
        capstone.CS_MODE_THUMB if arch == "thumb" else capstone.CS_MODE_ARM,
    )
    engine.skipdata = True
    end = start
    for row in engine.disasm_lite(data, start) if data else ():
        end = row[0] + row[1]
        yield row
    # Capstone drops a tail shorter than the smallest instruction.
    if rest := data[end - start :]:
        yield end, len(rest), ".byte", ", ".join(f"{byte:#04x}" for byte in rest)


def _data_address(mnemonic: str, operands: str, pages: dict[str, int]) -> int | None:
    """Put together an address from `adrp`, which `pages` remembers, and the offset after it."""
    if mnemonic in ("adrp", "adr") and (match := _PAGE.fullmatch(operands)):
        if mnemonic == "adr":
            pages.pop(match[1], None)
            return int(match[2], 0)
        pages[match[1]] = int(match[2], 0)
        return None
    if not pages:
        return None
    match = _INTO_PAGE.search(operands) if mnemonic.startswith(("add", "ldr", "str")) else None
    address = pages[match[1]] + int(match[2] or "0", 0) if match and match[1] in pages else None
    for register in effects(Instruction(0, 4, mnemonic, operands), "aarch64").writes:
        pages.pop(register, None)
    return address


def effects(instruction: Instruction, arch: str) -> Effects:
    name, operands = instruction.mnemonic, instruction.operands
    loads, stores = bool(_LOAD.match(name)), bool(_STORE.match(name))
    named = [(start, whole) for start, _, whole in registers_in(operands, arch)]
    if (instruction.flow is not Flow.NEXT and not loads) or _NO_RESULT.match(name):
        results = []
    elif "{" in operands and loads:
        results = [each for each in named if operands.index("{") < each[0] < operands.index("}")]
    elif loads and stores and not name.startswith("cas"):
        results = named[1:2]
    else:
        results = named[: 2 if _TWO_RESULTS.match(name) else 1]
    reads = {each[1] for each in named if each not in results or _KEEPS_RESULT.match(name)}
    writes = {whole for _, whole in results}
    if "[" in operands and (operands.endswith("!") or "], " in operands[operands.rindex("[") :]):
        writes.update([whole for start, whole in named if start > operands.rindex("[")][:1])
    bits, element, size = _shape(name, operands, arch)
    is_float = name.startswith(("f", "v", "scvtf", "ucvtf"))
    return Effects(
        frozenset(reads),
        frozenset(writes),
        loads,
        stores,
        _stack_use(name, operands, stores) if loads != stores else StackUse.NONE,
        name[1:4] == "div",
        bits,
        bool(bits or is_float) and not _NO_ARITHMETIC.match(name),
        element,
        size * (loads or stores),
    )


def _shape(name: str, operands: str, arch: str) -> tuple[int, str, int]:
    """Return the width of a vector, the type of an element, and the bytes of a register."""
    if arch != "aarch64":
        element = name.rpartition(".")[2] if name[0] == "v" and "." in name else ""
        return 128 * bool(re.search(r"\bq\d", operands)), re.sub("^[su]", "i", element), 0
    if match := _ARRANGEMENT.search(operands):
        bits = int(match[1]) * _BITS[match[2]] if match[1] else SIZELESS
        return bits, f"{'f' if name[0] == 'f' else 'i'}{_BITS[match[2]]}", bits // 8
    if not (match := _SCALAR.match(operands)):
        return 0, "", 0
    bits = {"b": 8, "h": 16, "w": 32}.get(name[-1], 0) if name[:3] == "ldr" else 0
    bits = bits or _BITS[match[1]]
    element = "" if bits == 128 else f"{'f' if match[1] in 'hsd' else 'i'}{bits}"
    return 128 * (bits == 128), element, bits // 8


def _stack_use(name: str, operands: str, stores: bool) -> StackUse:
    in_frame = _FRAME_SLOT.search(operands)
    is_pair = in_frame and name in ("stp", "ldp") and _SAVED.match(operands)
    if is_pair or name.lstrip("v").startswith(("push", "pop")):
        return StackUse.SAVE if stores else StackUse.RESTORE
    if in_frame:
        return StackUse.SPILL if stores else StackUse.RELOAD
    return StackUse.NONE


def _aarch64_flow(mnemonic: str, operands: str) -> Flow:
    if mnemonic in ("b", "br") or mnemonic.startswith("bra"):
        return Flow.JUMP
    if mnemonic.startswith(("b.", "bc.", "cbz", "cbnz", "tbz", "tbnz")):
        return Flow.BRANCH
    if mnemonic == "bl" or mnemonic.startswith("blr"):
        return Flow.CALL
    return (
        Flow.STOP if mnemonic.startswith(("ret", "eret", "udf")) or mnemonic == "brk" else Flow.NEXT
    )


def _arm_flow(mnemonic: str, operands: str) -> Flow:
    name = mnemonic.partition(".")[0]  # without Thumb's width
    if name == "bx" and operands == "lr":
        return Flow.STOP
    if name in ("b", "bx", "tbb", "tbh"):
        return Flow.JUMP
    # Before calls: `bls` and `blt` are conditional branches, not `bl`.
    if _ARM_BRANCH.fullmatch(name):
        return Flow.BRANCH
    if _ARM_CALL.fullmatch(name):
        return Flow.CALL
    writes = _ARM_WRITES_PC.fullmatch(name)
    if writes and not writes[2] and (operands.endswith("pc}") or operands.startswith("pc, [sp")):
        return Flow.STOP
    return Flow.STOP if name in ("udf", "trap") else Flow.NEXT
