"""A loop's cycles a turn as `llvm-mca` models them, where that is installed.

It is given only text of our own decoder, and a processor's name from our own table.
"""

from __future__ import annotations

import functools
import re
import shutil
from collections.abc import Sequence
from typing import NamedTuple

from profviewer.symbols.base import Code
from profviewer.symbols.disassembly.decode import decode
from profviewer.symbols.disassembly.instruction import Instruction
from profviewer.system.patterns import lazy_pattern

_TURNS = 200
_SECONDS = 10
_TRIPLES = {"x86_64": "x86_64", "x86": "i686", "aarch64": "aarch64"}
_UNIT = lazy_pattern(r"^  - (\w+) +\[ ([\d.]+)%", re.MULTILINE)
_PRESSING = 10  # percent of the cycles


class LoopModel(NamedTuple):
    """What a loop would cost if every load hit the cache and every branch were predicted."""

    cpu: str  # as LLVM names the one that was modelled
    cycles: float
    bottleneck: str


@functools.cache
def mca_program() -> str | None:
    names = ("llvm-mca", *(f"llvm-mca-{version}" for version in range(30, 10, -1)))
    return next(filter(None, map(shutil.which, names)), None)


def model_loop(body: Sequence[Instruction], arch: str, cpus: Sequence[str]) -> LoopModel | None:
    """Model one turn on the first of these processors that LLVM knows; None if it cannot."""
    if arch not in _TRIPLES or not cpus or mca_program() is None:
        return None
    known = _run(_TRIPLES[arch], "help", "")
    cpu = next((cpu for cpu in cpus if f"  {cpu} " in known), None)
    if cpu is None:
        return None
    lines = [_assembler_text(instruction, arch) for instruction in body]
    report = _run(_TRIPLES[arch], cpu, "\n".join([".Lturn:", *lines, ""]))

    def figure(label: str) -> float:
        match = re.search(rf"{label}:? +\[? ?([\d.]+)", report)
        return float(match[1]) if match else 0.0

    # It leaves out a line that it cannot parse, and still succeeds.
    if figure("Instructions") != _TURNS * len(body):
        return None
    cycles, waiting = figure("Total Cycles") / _TURNS, figure("Data Dependencies")
    if figure("Resource Pressure") > max(waiting, _PRESSING) and (units := _UNIT.findall(report)):
        bottleneck = f"the unit {max(units, key=lambda unit: float(unit[1]))[0]}"
    elif waiting > _PRESSING or cycles > 1.25 * figure("Block RThroughput") + 0.25:
        bottleneck = "a chain of dependencies"
    else:
        bottleneck = "instruction throughput"
    return LoopModel(cpu, round(cycles, 1), bottleneck)


def _assembler_text(instruction: Instruction, arch: str) -> str:
    text = decode(Code(arch, instruction.encoding), 0, "att")[0].text
    return text if instruction.target is None else re.sub(r"#?0x[0-9a-f]+$", ".Lturn", text)


@functools.lru_cache(maxsize=256)
def _run(triple: str, cpu: str, source: str) -> str:
    """Return all that it prints; nothing if it cannot be run."""
    import subprocess

    options = (f"-iterations={_TURNS}", "-all-views=0", "-summary-view", "-bottleneck-analysis")
    command = [str(mca_program()), f"-mtriple={triple}", f"-mcpu={cpu}", *options]
    try:
        done = subprocess.run(command, input=source.encode(), capture_output=True, timeout=_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return ""
    return (done.stdout + done.stderr).decode(errors="replace")
