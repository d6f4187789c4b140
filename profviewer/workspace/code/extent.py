"""Guessing from its text where a function begins and ends."""

from __future__ import annotations

import re
from collections.abc import Sequence

from profviewer.system.patterns import lazy_pattern
from profviewer.workspace.code.wording import own_name

_LOOK_BACK = 2000
_LONGEST_HEADER = 300
_CONTINUES = ("{", ")", "#", "where", ":", "/", "*", "->")
_LABEL = lazy_pattern(r"\w+:\s*$")


def function_rows(
    lines: Sequence[str], name: str, declared: int | None, hit: Sequence[int]
) -> list[range]:
    """Return a function's rows, given its sampled rows and, if known, that of its declaration."""
    if declared is None:
        first = _header(lines, name, hit[0]) if hit else None
        if first is None:
            return [range(hit[0], hit[-1] + 1)] if hit else []
        return [range(first, max(_last_row(lines, first), hit[-1]) + 1)]
    # JIT code is also hit in the callees that were inlined into it.
    own = range(declared, _last_row(lines, declared) + 1)
    found = [own]
    for row in hit:
        if row not in own and row not in found[-1]:
            above = range(row, max(row - _LOOK_BACK, -1), -1)
            depth = _indent(lines[declared])
            first = next((r for r in above if lines[r].strip() and _indent(lines[r]) <= depth), row)
            found.append(range(first, max(_last_row(lines, first), row) + 1))
    return found


def declaration_row(lines: Sequence[str], scopes: Sequence[str]) -> int | None:
    """Follow a pattern for each enclosing scope to a function. None unless each is unambiguous."""
    rows, found = range(len(lines)), None
    for pattern in map(re.compile, scopes):
        matches = [row for row in rows if pattern.match(lines[row][:_LONGEST_HEADER])]
        least = min((_indent(lines[row]) for row in matches), default=0)
        outermost = [row for row in matches if _indent(lines[row]) == least]
        if len(outermost) != 1:
            return None
        found = outermost[0]
        rows = range(found + 1, _last_row(lines, found) + 1)
    return found


def _header(lines: Sequence[str], name: str, first_hit: int) -> int | None:
    own = own_name(name).rpartition(".")[2] or name  # Java's scopes end in a dot
    mention = re.compile(rf"(?<!\w){re.escape(own)}\s*[(<]")
    deepest = _indent(lines[first_hit])
    for row in range(first_hit, max(first_hit - _LOOK_BACK, -1), -1):
        line = lines[row]
        if _indent(line) <= deepest and mention.search(line) and not line.rstrip().endswith(";"):
            last = _last_row(lines, row)
            if last > first_hit or (last == first_hit and line.rstrip().endswith(("}", "{", ":"))):
                return row
    return None


def _last_row(lines: Sequence[str], first: int) -> int:
    header = lines[first]
    if "{" in header and header.count("{") == header.count("}"):
        return first
    depth, last = _indent(header), first
    for row in range(first + 1, len(lines)):
        text = lines[row].strip()
        if not text:
            continue
        if _indent(lines[row]) <= depth and not text.startswith(_CONTINUES):
            if text.startswith("}") or text == "end":
                return row
            if header.rstrip().endswith(":") or not _LABEL.fullmatch(text):
                break
        last = row
    return last


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))
