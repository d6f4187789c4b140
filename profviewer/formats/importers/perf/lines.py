"""One frame of `perf script` text: address, symbol+offset, (file), and perhaps a source line."""

from __future__ import annotations

import re
from dataclasses import dataclass

_FRAME = re.compile(r"\s*+([0-9a-f]{1,16}+)(?:\s++(.*))?", re.DOTALL)
_OFFSET = re.compile(r"\+0x([0-9a-f]{1,16})$")
_SOURCE = re.compile(r"(.+):([0-9]{1,9})(?: \(discriminator [0-9]+\))?")
# perf pads an address to 16 columns, which tells it from a period, an argument or a name.
_PADDED_ADDRESS = re.compile(r" (?=[ 0-9a-f]{15}[0-9a-f](?: |$)) *+[0-9a-f]++(?= |$)")
_SOURCE_LINE = re.compile(r"\n  (?=\S)(?![0-9a-f]++[ \t])")
_INLINED = " (inlined)"
_JOINT = "\0"  # joins a source line to its frame


@dataclass(frozen=True, slots=True)
class Line:
    address: int
    name: str
    offset: int | None  # of the address within its symbol
    path: str
    is_inlined: bool
    is_chained: bool  # perf prints a call chain's addresses as file offsets, and others as they ran
    file: str | None
    line: int | None


def frame_lines(body: str) -> list[str]:
    """Return the texts of a sample's frames, leaf first. Those of a call chain are indented."""
    if "\n  " in body:
        body = _SOURCE_LINE.sub(_JOINT, body)
    first, *chain = body.rstrip().split("\n")
    if chain or not first:
        return chain
    frame, joint, source = first.partition(_JOINT)
    starts = [match.start() for match in _PADDED_ADDRESS.finditer(frame)]
    if not starts and not (_FRAME.match(frame) and frame.endswith(")")):
        return []
    return [frame[starts[-1] if starts else 0 :].lstrip() + joint + source]


def parse_line(text: str) -> Line | None:
    frame, _, source = text.partition(_JOINT)
    match = _FRAME.fullmatch(frame.rstrip())
    if match is None:
        return None
    symbol, path = split_path(match[2] or "")
    is_inlined = path == "inlined" or source.rstrip().endswith(_INLINED)
    offset = _OFFSET.search(symbol)
    position = _SOURCE.fullmatch(source.rstrip().removesuffix(_INLINED))
    if position is not None and (position[1] == "??" or not int(position[2])):
        position = None
    return Line(
        address=int(match[1], 16),
        name=(symbol[: offset.start()] if offset else symbol) or f"0x{match[1]}",
        offset=int(offset[1], 16) if offset else None,
        path="" if is_inlined else _OFFSET.sub("", path).removesuffix(" (deleted)"),
        is_inlined=is_inlined,
        is_chained=text[0].isspace(),
        file=position[1] if position else None,
        line=int(position[2]) if position else None,
    )


def split_path(text: str) -> tuple[str, str]:
    """Take the last parenthesis off `name(int) (/path/to (old)/file)`."""
    depth, at = 0, len(text)
    for bracket in reversed(list(re.finditer("[()]", text))) if text.endswith(")") else ():
        depth += 1 if bracket[0] == ")" else -1
        if not depth:
            at = bracket.start()
            break
    if at == len(text) or (at and not text[at - 1].isspace()):
        return text, ""
    return text[:at].rstrip(), text[at + 1 : -1]
