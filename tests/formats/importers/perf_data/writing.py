"""Writes perf.data files from the format's description, sharing nothing with the reader."""

import struct
import sys

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

KERNEL, USER, DEFERRED = 2**64 - 128, 2**64 - 512, 2**64 - 640
BUILD_ID = bytes(range(1, 21))
# In the order in which a sample has them, with their bits.
FIELDS = {
    "identifier": 16,
    "ip": 0,
    "tid": 1,
    "time": 2,
    "addr": 3,
    "id": 6,
    "stream": 9,
    "cpu": 7,
    "period": 8,
    "read": 4,
    "chain": 5,
    "raw": 10,
    "branches": 11,
    "registers": 12,
    "stack": 13,
    "weight": 14,
}


def words(*values):
    return struct.pack(f"<{len(values)}Q", *values)


def padded(text):
    return text.encode() + bytes(8 - len(text.encode()) % 8)


def string(text):
    return struct.pack("<I", len(padded(text))) + padded(text)


def record(kind, body=b"", misc=0):
    return struct.pack("<IHH", kind, misc, 8 + len(body)) + body


class Event:
    """Describes an event, and writes its records."""

    def __init__(self, name="cycles:u", fields="ip tid time period chain", id=1, **attributes):
        self.name, self.fields, self.id = name, fields.split(), id
        self.attributes = attributes

    def attribute(self):
        get = self.attributes.get
        flags = 1 << 18 | ("period" not in self.attributes) << 10 | get("monotonic", 0) << 25
        bits = sum(1 << FIELDS[name] for name in self.fields)
        head = struct.pack("<II", get("type", 0), 128)
        middle = words(get("config", 0), get("period", 4000), bits, get("read_format", 0), flags)
        tail = words(get("branch_format", 0), get("mask", 0)) + struct.pack("<Ii", 0, 1)
        return (head + middle + bytes(24) + tail).ljust(128, b"\0")

    def _common(self, time, pid, tid):
        task = struct.pack("<ii", pid, pid if tid is None else tid)
        ids = dict.fromkeys(("identifier", "id", "stream"), words(self.id))
        return {"tid": task, "time": words(time), "cpu": words(1), **ids}

    def sample(self, time, *chain, pid=7, tid=None, period=1, ip=None, **more):
        """`chain` is innermost first. Without a mark at its start, it is the user's."""
        chain = chain if chain[0] == KERNEL else (USER, *chain)
        stack, filled = more.get("stack", b""), more.get("filled")
        registers = more.get("registers")
        parts = self._common(time, pid, tid) | {
            "ip": words(chain[1] if ip is None else ip),
            "addr": words(0xDEAD),
            "period": words(period),
            "read": more.get("read", b""),
            "chain": words(len(chain), *chain),
            "raw": struct.pack("<I", 12) + b"raw contents",
            "branches": more.get("branches", words(0)),
            "registers": words(more.get("abi", 2), *registers) if registers else words(0),
            "stack": words(len(stack)) + stack + words(filled or len(stack)) * bool(stack),
            "weight": words(99),
        }
        if "stack" in self.fields and chain[0] == USER:
            parts["chain"] = words(0)
        body = b"".join(parts[name] for name in FIELDS if name in self.fields)
        return record(9, body, 1 if chain[0] == KERNEL else 2)

    def other(self, kind, body, time, pid=7, tid=None, misc=0):
        parts = self._common(time, pid, tid)
        order = ("tid", "time", "id", "stream", "cpu", "identifier")
        return record(kind, body + b"".join(parts[n] for n in order if n in self.fields), misc)

    def mmap(self, time, start, size, path, offset=0, pid=7, build_id=None, inode=0, misc=2):
        file = struct.pack("<B3x20s", len(build_id), build_id) if build_id else words(0, inode, 0)
        body = struct.pack("<ii3Q", pid, pid, start, size, offset) + file + words(5) + padded(path)
        return self.other(10, body, time, pid, misc=misc | bool(build_id) << 14)

    def kernel(self, start, size, path="[kernel.kallsyms]_text"):
        body = struct.pack("<ii3Q", -1, 0, start, size, start) + padded(path)
        return self.other(1, body, 0, misc=1)

    def comm(self, time, name, pid=7, tid=None, is_exec=False):
        body = struct.pack("<ii", pid, tid or pid) + padded(name)
        return self.other(3, body, time, pid, tid, is_exec << 13)

    def fork(self, time, pid, tid, parent=7, kind=7):
        return self.other(kind, struct.pack("<4iQ", pid, parent, tid, parent, time), time, pid, tid)

    def switch(self, time, is_out, tid=7, is_preempted=False):
        return self.other(14, b"", time, 7, tid, is_out << 13 | is_preempted << 14)


def build_id(path, id=BUILD_ID, misc=2):
    return record(0, struct.pack("<i20sB3x", -1, id, len(id)) + padded(path), misc | 1 << 15)


def _features(events, arch, more):
    names = b"".join(
        event.attribute() + struct.pack("<I", 1) + string(event.name) + words(event.id)
        for event in events
    )
    found = {6: string(arch), 12: struct.pack("<II", len(events), 128) + names} | (more or {})
    return dict(sorted(found.items()))


def perf_data(events, records, arch="x86_64", features=None):
    features, data = _features(events, arch, features), b"".join(records)
    ids = words(*(event.id for event in events))
    table = b"".join(e.attribute() + words(104 + 8 * at, 8) for at, e in enumerate(events))
    start = 104 + len(ids) + len(table)
    header = b"PERFILE2" + words(104, 144, 104 + len(ids), len(table), start, len(data), 0, 0)
    header += sum(1 << number for number in features).to_bytes(32, "little")
    index, at = b"", start + len(data) + 16 * len(features)
    for section in features.values():
        index, at = index + words(at, len(section)), at + len(section)
    return header + ids + table + data + index + b"".join(features.values())


def piped(events, records, arch="x86_64", features=None):
    head = [record(64, event.attribute() + words(event.id)) for event in events]
    head += [record(80, words(n) + data) for n, data in _features(events, arch, features).items()]
    return b"PERFILE2" + words(16) + b"".join([*head, *records])


def compressed(records, kind=81, step=37):
    """One unfinished stream, cut without regard to the records in it."""
    stream = zstd.ZstdCompressor().compress(b"".join(records), zstd.ZstdCompressor.FLUSH_BLOCK)
    pieces = [stream[at : at + step] for at in range(0, len(stream), step)]
    if kind == 83:
        pieces = [words(len(piece)) + piece + bytes(-len(piece) % 8) for piece in pieces]
    return [record(kind, piece) for piece in pieces]
