"""Registers in an instruction's text. `al`, `eax` and `rax` are one register."""

from __future__ import annotations

import functools
import re
from collections.abc import Iterator

from profviewer.system.patterns import lazy_pattern

_WORD = lazy_pattern(r"\b[a-z][a-z0-9]*\b")
_FAMILIES = {
    "x86": (
        (r"[re]?([abcd])x|([abcd])[lh]", "r{}x"),
        (r"[re]?(si|di|bp|sp|ip)l?", "r{}"),
        (r"r(\d+)[dwb]?", "r{}"),
        (r"[xyz]mm(\d+)", "xmm{}"),
        (r"(k[0-7]|mm[0-7]|[c-gs]s|st)", "{}"),
    ),
    "aarch64": (
        (r"[xw](\d+|zr)", "x{}"),
        (r"[vqdshbz](\d+)", "v{}"),
        (r"w?(sp|lr|fp|p\d+)", "{}"),
    ),
    "arm": ((r"([rsdq]\d+|sp|lr|pc|fp|ip|sb|sl)", "{}"),),
}
_SAME_REGISTERS = {"x86_64": "x86", "thumb": "arm"}


def registers_in(operands: str, arch: str) -> Iterator[tuple[int, int, str]]:
    """Yield the start, end and whole register of each register named."""
    for match in _WORD.finditer(operands):
        if register := whole_register(match[0], arch):
            yield match.start(), match.end(), register


@functools.lru_cache(maxsize=1024)
def whole_register(word: str, arch: str) -> str | None:
    """Return the register that a name is part of; None if it is no register."""
    for pattern, whole in _FAMILIES.get(_SAME_REGISTERS.get(arch, arch), ()):
        if match := re.fullmatch(pattern, word):
            return whole.format(match[match.lastindex or 0])
    return None
