"""Tells a `perf script` text that is cut off, as by `head` or a full disk, from a whole one."""

from __future__ import annotations

import re
from typing import NamedTuple

from profviewer.formats.importers.perf.lines import parse_line, split_path
from profviewer.formats.importers.perf.records import with_newlines

WARNING = "The text is cut off; its unfinished last sample is left out."

_TAIL = 1 << 18


class TextEnding(NamedTuple):
    whole_lines: bytes
    is_cut: bool = False
    cuts_a_chain: bool = False  # the last sample of `whole_lines` lacks its outer frames


def ending_of(data: bytes) -> TextEnding:
    """A last line without a line feed is whole if it ends as lines do, since editors drop it."""
    tail = with_newlines(data[-_TAIL:].decode(errors="replace"))
    if tail.endswith("\n\n"):
        return TextEnding(data)
    before, _, last = tail.removesuffix("\n").rpartition("\n")
    has_chains = re.search(r"\n\s++[0-9a-f]++\s[^\n]*+\n(?:  [^\n]*+\n)?\n", before + "\n")
    in_chain = last.startswith("\t") or bool(
        has_chains and last.startswith(" ") and not before.endswith("\n")
    )
    if not tail.endswith("\n") and not _is_whole(last, before):
        return TextEnding(data[: max(data.rfind(b"\n"), data.rfind(b"\r")) + 1], True, in_chain)
    # perf ends every call chain with a blank line.
    is_bare_header = before.endswith("\n") and last.rstrip().endswith(":")
    is_cut = bool(has_chains) and (_has_callers(last, before) if in_chain else is_bare_header)
    return TextEnding(data, is_cut, is_cut)


def _is_whole(line: str, before: str) -> bool:
    if line.startswith("# ") or split_path(line)[1].startswith(("/", "[")):
        return True
    word = line.rpartition(" ")[2]
    return bool(word) and f" {word}\n" in before


def _has_callers(line: str, before: str) -> bool:
    """Tell whether a frame's function is called in other samples, and is the root of none."""
    frame = parse_line(line)
    if frame is None:
        return False
    name = re.escape(frame.name[:1000])
    after = re.findall(rf"[0-9a-f] {name}(?![^+ \n])[^\n]*+\n(.?)", before + "\n")
    return bool(after) and all(after)
