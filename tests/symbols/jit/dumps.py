"""Writing jitdumps, as V8 and as other runtimes do."""

import struct

NOP4 = b"\x0f\x1f\x40\x00"
"""An instruction of four bytes, so that only some offsets are boundaries."""


def dump(*records, order="<", machine=62, v8=True):
    padding = 0xDEADBEEF if v8 else 0
    header = struct.pack(f"{order}6I2Q", 0x4A695444, 1, 40, machine, padding, 7, 1234, 0)
    return header + b"".join(records)


def record(kind, body, order="<"):
    return struct.pack(f"{order}IIQ", kind, 16 + len(body), 0) + body


def load(name, code=NOP4 * 8, at=0x7F0000000000, entries=(), shift=0, order="<"):
    """`entries` are (offset, line, column, file as bytes)."""
    lines = b""
    if entries:
        body = struct.pack(f"{order}QQ", at, len(entries))
        for offset, line, column, file in entries:
            body += struct.pack(f"{order}QII", at + offset + shift, line, column) + file + b"\0"
        lines = record(2, body + bytes(-len(body) % 8), order)
    fields = struct.pack(f"{order}II4Q", 7, 7, at, at, len(code), 0)
    return lines + record(0, fields + name.encode() + b"\0" + code, order)


def v8_load(name, *positions, step=4):
    """Entries `step` bytes apart, shifted, under a name that is partly freed memory."""
    script = name.split(" ")[1].split(":")[0].encode()
    garbage = b"\x1e\0\0\xd4" + script[4:]
    entries = [(step * place, *position, garbage) for place, position in enumerate(positions)]
    return load(name, entries=entries, shift=64)
