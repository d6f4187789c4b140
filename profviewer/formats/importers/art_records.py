"""The two layouts of an Android ART method trace: regular and streaming."""

from __future__ import annotations

import struct
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from profviewer.errors import ProfileError

_NEW_METHOD, _NEW_THREAD, _SUMMARY = 1, 2, 3
_STREAMING = 0xF0  # added to the version
_END = b"*end\n"


@dataclass
class Trace:
    version: int = 0
    record_size: int = 0
    records: bytes = b""
    details: dict[str, str] = field(default_factory=dict)
    threads: dict[int, str] = field(default_factory=dict)
    methods: dict[int, list[str]] = field(default_factory=dict)  # class, name, signature, file
    is_cut_short: bool = False

    def events(self) -> NDArray[Any]:
        """Return the columns tid, method (its two low bits are the action) and time."""
        tid_size = 1 if self.version == 1 else 2
        # With two clocks, the thread's CPU time comes first and the wall clock second.
        time_at = tid_size + (8 if self.record_size >= tid_size + 12 else 4)
        layout = np.dtype(
            {
                "names": ["tid", "method", "time"],
                "formats": [f"<u{tid_size}", "<u4", "<u4"],
                "offsets": [0, tid_size, time_at],
                "itemsize": self.record_size,
            }
        )
        return np.frombuffer(self.records, layout, len(self.records) // self.record_size)


def parse(data: bytes) -> Trace:
    trace = Trace()
    if data.startswith(b"SLOW"):
        _read_stream(trace, data, _read_header(trace, data, 0))
        return trace
    end = data.find(b"\n" + _END) + 1
    if not end:
        raise ProfileError("this ART trace is cut short: its list of methods has no end")
    _read_text(trace, data[:end])
    trace.records = data[_read_header(trace, data, end + len(_END)) :]
    trace.is_cut_short = len(trace.records) % trace.record_size != 0
    return trace


def _read_header(trace: Trace, data: bytes, at: int) -> int:
    """Return where the records start."""
    if data[at : at + 4] != b"SLOW" or len(data) < at + 18:
        raise ProfileError("this ART trace is cut short, or has no records")
    version, offset, size = struct.unpack_from("<HH8xH", data, at + 4)
    trace.version = version & ~_STREAMING
    if not 1 <= trace.version <= 3:
        raise ProfileError(f"this ART trace has version {trace.version}; versions 1 to 3 are read")
    trace.record_size = {1: 9, 2: 10}.get(trace.version, size)
    if trace.record_size < (9 if trace.version == 1 else 10) or offset < 16:
        raise ProfileError("the header of this ART trace is corrupt")
    return at + offset


def _read_text(trace: Trace, text: bytes, section: str = "") -> None:
    for line in text.decode(errors="replace").split("\n"):
        if line.startswith("*"):
            section = line
        elif section == "*version" and "=" in line:
            key, _, value = line.partition("=")
            trace.details[key] = value
        elif section == "*threads" and line:
            tid, _, name = line.partition("\t")
            trace.threads[int(tid)] = name
        elif section == "*methods" and line:
            identifier, *fields = line.split("\t")
            trace.methods[int(identifier, 16)] = fields


def _read_stream(trace: Trace, data: bytes, at: int) -> None:
    """Records lie between announcements of methods and threads, which have 0 as their thread."""
    size, runs = trace.record_size, []
    while at < len(data):
        start = at
        while at + size <= len(data) and (data[at] or data[at + 1]):
            at += size
        runs.append(data[start:at])
        operation = data[at + 2 : at + 3]
        if not operation or data[at] or data[at + 1]:
            break
        layout = {_NEW_METHOD: "<H", _NEW_THREAD: "<HH", _SUMMARY: "<I"}.get(operation[0])
        if layout is None:
            raise ProfileError(f"this ART trace has an unknown kind of record at byte {at:,}")
        body = at + 3 + struct.calcsize(layout)
        if body > len(data):
            break
        *tid, length = struct.unpack_from(layout, data, at + 3)
        at = body + length
        if at > len(data):
            break
        if tid:
            trace.threads[tid[0]] = data[body:at].decode(errors="replace")
        else:
            _read_text(trace, data[body:at], "*methods")
    trace.is_cut_short = at != len(data) or not trace.details
    trace.records = b"".join(runs)
