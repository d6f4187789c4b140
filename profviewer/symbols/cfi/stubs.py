"""Rules for code that often has no unwind data: PLT stubs, and the return from a signal."""

from __future__ import annotations

from profviewer.model.code_files import CFA, UnwindRule, Value
from profviewer.symbols.binary.elf import ElfFile

_ON_ENTRY = {
    "x86_64": UnwindRule(Value(7, 8), Value(CFA, -8, is_loaded=True)),
    "aarch64": UnwindRule(Value(31, 0), Value(30, 0)),
}
# The system call rt_sigreturn: `mov $15, %rax; syscall` and `mov x8, #139; svc #0`.
_SIGRETURN = {
    "x86_64": bytes.fromhex("48c7c00f0000000f05"),
    "aarch64": bytes.fromhex("681180d2010000d4"),
}
# The stack pointer, the offset of the saved registers from it, and those by DWARF's numbers.
_CONTEXTS = {
    "x86_64": (7, 40, (*range(8, 16), 5, 4, 6, 3, 1, 0, 2, 7, 16)),
    "aarch64": (31, 312, tuple(range(33))),
}


def plt_rule(file: ElfFile, address: int) -> UnwindRule | None:
    """A stub only jumps, so the stack is as the call left it."""
    sections = (file.elf.named.get(name) for name in (".plt", ".plt.sec", ".plt.got", ".iplt"))
    inside = any(s and 0 <= address + file.base - s.address < s.size for s in sections)
    return _ON_ENTRY.get(file.arch) if inside else None


def signal_rule(file: ElfFile, address: int) -> UnwindRule | None:
    """The address may be in the trampoline or, as a caller's is, one byte before it."""
    if (wanted := _SIGRETURN.get(file.arch)) is None:
        return None
    size = len(wanted)
    near = file.code(address + 1 - size, 2 * size)
    if near is None or wanted not in near.data[1:]:
        return None
    sp, start, order = _CONTEXTS[file.arch]
    slots = {number: Value(sp, start + 8 * at, is_loaded=True) for at, number in enumerate(order)}
    pc = slots.pop(order[-1])
    return UnwindRule(slots.pop(sp), pc, tuple(slots.items()), is_signal=True)
