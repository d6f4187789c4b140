"""LLVM's names for processors, from the ids that perf records."""

from __future__ import annotations

from collections.abc import Container
from pathlib import Path

from profviewer.system.patterns import lazy_pattern

_Line = dict[str, Container[int]]
"""A line of designs, oldest first, with the ids of each."""

_INTEL_CORES: _Line = {
    "nehalem": (26, 30, 31, 46, 37, 44, 47),
    "sandybridge": (42, 45),
    "ivybridge": (58, 62),
    "haswell": (60, 63, 69, 70),
    "broadwell": (61, 71, 79, 86),
    "skylake": (78, 94, 142, 158, 165, 166),
    "skylake-avx512": (85,),
    "icelake-client": (125, 126, 167),
    "icelake-server": (106, 108),
    "tigerlake": (140, 141),
    "alderlake": (151, 154, 183, 186, 191),
    "sapphirerapids": (143, 207),
    "meteorlake": (170, 172),
    "graniterapids": (173, 174),
    "arrowlake": (181, 189, 197, 198),
}
_ZEN: _Line = {  # family × 256 + model
    "znver1": range(0x1700, 0x1730),
    "znver2": range(0x1730, 0x1800),
    "znver3": (*range(0x1900, 0x1910), *range(0x1920, 0x1960)),
    "znver4": (*range(0x1910, 0x1920), *range(0x1960, 0x1A00)),
    "znver5": range(0x1A00, 0x1A80),
}
_ARM_CORES: _Line = {
    "cortex-a53": (0xD03,),
    "cortex-a72": (0xD08,),
    "cortex-a76": (0xD0B,),
    "neoverse-n1": (0xD0C,),
    "neoverse-v1": (0xD40,),
    "neoverse-n2": (0xD49,),
    "neoverse-v2": (0xD4F,),
}
_X86_ID = lazy_pattern(r"(GenuineIntel|AuthenticAMD),(\d{1,3}),(\d{1,3})")
_ARM_ID = lazy_pattern(r"0x0*41..([0-9a-f]{3}).")
_OWN_ID = lazy_pattern(r"vendor_id\s*: (\w+)\ncpu family\s*: (\d+)\nmodel\s*: (\d+)")


def llvm_names(processor_id: str, arch: str) -> list[str]:
    """Return the processor's name, then its forerunners' for an LLVM that is too old for it."""
    if arch == "aarch64" and (match := _ARM_ID.fullmatch(processor_id)):
        line, number = _ARM_CORES, int(match[1], 16)
    elif arch.startswith("x86") and (match := _X86_ID.match(processor_id)):
        family, model = int(match[2]), int(match[3])
        is_core = match[1] == "GenuineIntel" and family == 6
        line, number = (_INTEL_CORES, model) if is_core else (_ZEN, family * 256 + model)
    else:
        return []
    names = list(line)
    return next((names[at::-1] for at, name in enumerate(names) if number in line[name]), [])


def own_processor_id() -> str:
    """Return this machine's id as perf writes it; nothing unless it is x86 under Linux."""
    path = Path("/proc/cpuinfo")
    match = _OWN_ID.search(path.read_text()) if path.exists() else None
    return ",".join(match.groups()) if match else ""
