"""Source maps and V8 profiles made by hand."""

import json
import string

DIGITS = string.ascii_uppercase + string.ascii_lowercase + string.digits + "+/"


def vlq(number):
    rest, text = abs(number) << 1 | (number < 0), ""
    while rest >= 32:
        text, rest = text + DIGITS[32 | rest & 31], rest >> 5
    return text + DIGITS[rest]


def mappings(lines):
    """Encode lines of segments, each (column), (column, source, line, column) or with a name."""
    last, encoded = [0] * 5, []
    for line in lines:
        last[0], segments = 0, []
        for segment in line:
            segments.append(
                "".join(vlq(new - old) for new, old in zip(segment, last, strict=False))
            )
            last[: len(segment)] = segment
        encoded.append(",".join(segments))
    return ";".join(encoded)


def write_cpuprofile(path, url, functions):
    """Write one sample for each (name, line, column), which count from 0."""
    keys = ("functionName", "lineNumber", "columnNumber")
    nodes = [
        {"id": at, "callFrame": {"url": url, **dict(zip(keys, function, strict=True))}}
        for at, function in enumerate(functions, 1)
    ]
    ids = [node["id"] for node in nodes]
    times = {"startTime": 0, "endTime": 1000 * len(ids) + 1, "timeDeltas": [1000] * len(ids)}
    path.write_text(json.dumps({"nodes": nodes, "samples": ids, **times}))
    return path
