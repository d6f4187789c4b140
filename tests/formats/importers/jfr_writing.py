"""Writes a small JFR chunk. A real one is mostly descriptions of events that we do not read."""

import struct

# A field is `name:type`, with `*` for a key in the type's pool and `[` for an array.
TYPES = {
    "long": "",
    "int": "",
    "boolean": "",
    "java.lang.String": "",
    "jdk.types.Symbol": "string:3",
    "java.lang.Class": "name:4*",
    "jdk.types.Method": "type:5* name:4* descriptor:4*",
    "jdk.types.FrameType": "description:3",
    "jdk.types.StackFrame": "method:6* lineNumber:1 type:7*",
    "jdk.types.StackTrace": "truncated:2 frames:8[",
    "java.lang.Thread": "osName:3 osThreadId:0 javaName:3",
    "jdk.ExecutionSample": "startTime:0 sampledThread:10* stackTrace:9*",
    "jdk.ActiveSetting": "startTime:0 id:0 name:3 value:3",
}
FIRST_ID = 10


def pack(*items):
    """Strings are UTF-8, and numbers take seven bits a byte."""
    data = b""
    for item in items:
        if isinstance(item, str):
            data += b"\3" + pack(len(item.encode())) + item.encode()
        else:
            data += bytes([item]) if item < 128 else bytes([item % 128 + 128]) + pack(item >> 7)
    return data


def event(body):
    size = len(body) + 2
    return bytes([size % 128 + 128, size >> 7]) + body


def metadata():
    strings = {}

    def element(tag, attributes, children=()):
        texts = [tag, *(str(text) for pair in attributes.items() for text in pair)]
        name, *rest = (strings.setdefault(text, len(strings)) for text in texts)
        return pack(name, len(attributes), *rest, len(children)) + b"".join(children)

    def field(text):
        name, kind = text.split(":")
        more = {"*": {"constantPool": "true"}, "[": {"dimension": 1}}.get(kind[-1], {})
        return element("field", {"name": name, "class": FIRST_ID + int(kind.rstrip("*[")), **more})

    classes = [
        element("class", {"id": FIRST_ID + at, "name": name}, [*map(field, fields.split())])
        for at, (name, fields) in enumerate(TYPES.items())
    ]
    root = element("root", {}, [element("metadata", {}, classes)])
    return event(pack(0, 0, 0, 0, len(strings), *strings) + root)


def chunk(second=0, period="10 ms", owner="app/Main$Inner", descriptor="()V"):
    """Two samples in `run`, at line 7, from that second on."""
    pools = [
        pack(FIRST_ID + 4, 3, 1, owner, 2, "run", 3, descriptor),
        pack(FIRST_ID + 5, 1, 1, 1),
        pack(FIRST_ID + 6, 1, 1, 1, 2, 3),
        pack(FIRST_ID + 7, 1, 1, "Inlined"),
        pack(FIRST_ID + 9, 1, 1, 0, 1, 1, 7, 1),
        pack(FIRST_ID + 10, 1, 1, "java", 9, "main"),
    ]
    body = event(pack(FIRST_ID + 12, 0, FIRST_ID + 11, "period", period))
    body += b"".join(event(pack(FIRST_ID + 11, ticks, 1, 1)) for ticks in (100, 200))
    body += event(pack(1, 0, 0, 0, 0, len(pools)) + b"".join(pools))
    at, types = 68 + len(body), metadata()
    header = (b"FLR\0", 2, 1, at + len(types), 0, at, second * 10**9, 10**9, 0, 1000, 1)
    return struct.pack(">4sHH7qI", *header) + body + types
