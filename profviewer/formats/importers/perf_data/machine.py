"""What a recording says of the kernel and the processor that it was made on."""

from __future__ import annotations

import hashlib

from profviewer.formats.importers import values
from profviewer.formats.importers.perf_data.scan import Scan
from profviewer.model.code_files import Machine

KERNEL = "[kernel.kallsyms]"

_ARCHES = {"arm64": "aarch64", "amd64": "x86_64", "i386": "x86", "i686": "x86", "armv7l": "arm"}
# The registers that perf asks for with `--call-graph dwarf`, without and with x86's segments.
_ARCH_OF_MASK = {0xFF0FFF: "x86_64", 0xFFFFFF: "x86_64", 2**33 - 1: "aarch64"}


def machine_of(scan: Scan) -> Machine:
    features, mappings = scan.header.features, scan.side_band.kernel_mappings
    samples = scan.samples
    first = (samples.time[:1].tolist(), samples.tid[:1].tolist(), samples.ip[:1].tolist())
    machine = Machine(
        recording=hashlib.sha256(ascii(first).encode()).hexdigest()[:32],
        last_time=int(samples.time.max(initial=0)),
        release=features.release,
        kernel_id=features.build_ids.get(KERNEL, ""),
        modules=tuple(
            (
                values.base_name(m.file.path).partition(".ko")[0].strip("[]").replace("-", "_"),
                m.start,
            )
            for m in mappings
            if not m.file.path.startswith(KERNEL)
        ),
    )
    # The kernel's mapping is named after a symbol, and its offset is that symbol's address.
    for _, _, start, file in mappings:
        if file.path.startswith(KERNEL):
            return machine._replace(
                kernel_id=file.build_id or machine.kernel_id,
                anchor=file.path.removeprefix(KERNEL),
                anchor_address=file.offset,
                kernel_end=start + file.size,
            )
    return machine


def arch_of(scan: Scan) -> str:
    """A file that is cut short does not name it, but its choice of registers may."""
    if arch := scan.header.features.arch:
        return _ARCHES.get(arch, arch)
    masks = (event.register_mask & 2**33 - 1 for event in scan.header.events.all)
    return next((_ARCH_OF_MASK[mask] for mask in masks if mask in _ARCH_OF_MASK), "")
