"""Cuts `perf script` text into samples. Equal call chains are kept, and later parsed, once."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from profviewer.formats.importers.text import first_lines
from profviewer.frozen import frozen
from profviewer.model.builder import Interner
from profviewer.system.progress import Progress

# A call chain's lines start with a tab, so they stay with the line before them.
_BREAK = re.compile(r"\n(?=[^\t\n])")
_HEADER = re.compile(
    r"""(?P<task>(?:[^ \t\n]*+[ \t]++){0,12}?)
    (?P<time>[0-9]++\.[0-9]++):(?![^ \t\n])
    # A period is followed by its event, or else told from an address by its ten columns.
    (?:(?=[ ][ 0-9]{9}[0-9](?:[ ]*+(?:\n|$)|[ ]{2}|[ ][ 0-9a-f]{16}[ ])
         |[ \t]++[0-9]++[ \t]++[^\s:]\S{0,200}:(?![^ \t\n]))
       [ \t]++(?P<period>[0-9]++))?
    (?:[ \t]++(?P<event>[^\s:]\S{0,200}):(?![^ \t\n]))?""",
    re.VERBOSE,
)
# Without a time, only the exact layout of the frames that follow marks a sample.
_UNTIMED = re.compile(
    r"""(?P<task>[^\n]{0,80}?)(?P<time>)
    (?:(?:^|[ ])(?=[ 0-9]{9}[0-9])  # a period has ten columns, and comes before an event or last
       (?=[ ]*+[0-9]++[ ]++[^\s:]\S{0,200}:|[ ]*+[0-9]++[ ]\n)[ ]*+(?P<period>[0-9]++))?
    (?:(?:^|[ ]++)(?P<event>[^\s:]\S{0,200}):)?
    (?=[ ]*+\n\t[ 0-9a-f]{16}[ \n]
      |(?<=\S:)[ ]*+\n\t[ ]*+[0-9a-f]++[ ]\S[^\n]*+(?<=\))
      |(?=[ 0-9a-f]{17})[ ]{2,}+[0-9a-f]{3,16}[ ]\S[^\n]*+(?<=\)))""",
    re.VERBOSE,
)
_HEADLESS = re.compile(rb"(?:#[^\n]*+\n|\r?\n)*+\t[ 0-9a-f]{16} ")
_FRAMES_FOLLOW = re.compile(
    r"[^\n]*+\n\s*[ \t][0-9a-f]++[ \t]"  # a call chain
    r"|\s++[0-9a-f]{4,}+ [^\n]*+(?<=\))"  # an address, a name and a file
    r"| +[ 0-9a-f]{12}[0-9a-f]{4} \S"  # a padded address and a name
)
_TASK = re.compile(
    r"(?P<name>.*?)(?:(?:^| )(?:(?P<pid>-?[0-9]{1,10})/)?(?P<tid>-?[0-9]{1,10})"
    r"(?: \[-?[0-9]+\])?(?: [KUHGgMESp]{1,4})?| \[[0-9]+\])?"
)
_FRAME_START = re.compile(r"\s++[0-9a-f]++(?:\s|$)|  \S")
_SPACED_FRAME = re.compile(rb"\n ++([0-9a-f]{1,16}+ )(?=\S)")
_CHUNK = 1 << 22


@frozen()
class Task:
    name: str
    pid: int | None
    tid: int | None

    @classmethod
    def parse(cls, text: str) -> Task:
        """Read what precedes the time: command, pid/tid, [cpu] and flags, each optional."""
        match = _TASK.fullmatch(" ".join(text.split())[:200])
        assert match is not None  # the name can take all of it
        pid, tid = (None if match[key] is None else int(match[key]) for key in ("pid", "tid"))
        return cls(match["name"], pid, tid)


@dataclass
class Records:
    """A row per sample. Tasks, events and bodies are numbers of their distinct texts."""

    times: list[str] = field(default_factory=list)
    periods: list[str | None] = field(default_factory=list)
    tasks: list[int] = field(default_factory=list)
    events: list[int] = field(default_factory=list)
    bodies: list[int] = field(default_factory=list)
    task_texts: Interner[str] = field(default_factory=Interner)
    event_texts: Interner[str | None] = field(default_factory=Interner)
    body_texts: Interner[str] = field(default_factory=Interner)
    comments: list[str] = field(default_factory=list)
    side_band: list[str] = field(default_factory=list)  # PERF_RECORD_…
    skipped: list[str] = field(default_factory=list)

    def drop_last(self) -> None:
        for column in (self.times, self.periods, self.tasks, self.events, self.bodies):
            del column[-1:]


def layout_of(data: bytes) -> tuple[bytes, re.Pattern[str]] | None:
    """Return the text in a shape that `read_records` takes, and the pattern of its headers."""
    data = _with_headers(data)
    head = first_lines(data)
    if header := _header_pattern(head):
        return data, header
    # Without times, only the tabs tell frames from headers, and pasting turns them into spaces.
    if header := _header_pattern(_with_tabs(head.encode()).decode()):
        return _with_tabs(data), header
    return None


def _with_tabs(data: bytes) -> bytes:
    return _SPACED_FRAME.sub(rb"\n\t\1", data)


def _with_headers(data: bytes) -> bytes:
    """Give a blank first line to samples that were printed with nothing but their call chains."""
    if not _HEADLESS.match(data):
        return data
    return (b"\n\n" + data.replace(b"\r\n", b"\n")).replace(b"\n\n\t", b"\n\n \n\t")


def _header_pattern(head: str) -> re.Pattern[str] | None:
    """Return the pattern of a sample's first line, or None if the text is not perf's."""
    texts = (p for p in _BREAK.split(with_newlines(head)) if p.strip() and not _is_comment(p))
    pieces = list(itertools.islice(texts, 200))
    headers = [match for piece in pieces if (match := _HEADER.match(piece))]
    other_lines = sum(not _FRAME_START.match(piece) for piece in pieces) - len(headers)
    if len(headers) >= max(other_lines - 3, 1) and any(map(_is_convincing, headers)):
        return _HEADER
    if pieces and all(_UNTIMED.match(piece) or _FRAME_START.match(piece) for piece in pieces[:-1]):
        return _UNTIMED if _UNTIMED.match(pieces[0]) else None
    return None


def _is_comment(piece: str) -> bool:
    """A thread's name may start with # too."""
    if not piece.startswith("#"):
        return False
    header = _HEADER.match(piece)
    return not (_is_convincing(header) if header else _UNTIMED.match(piece))


def _is_convincing(header: re.Match[str]) -> bool:
    """A log may have times and colons too, but no code addresses, nor perf's microseconds."""
    if _FRAMES_FOLLOW.match(header.string, header.end(), header.end() + 4096):
        return True
    has_task = Task.parse(header["task"]).tid is not None
    return has_task and bool(header["event"]) and len(header["time"].partition(".")[2]) in (6, 9)


def with_newlines(text: str) -> str:
    """Make every line end in a line feed, with no run of blank lines to cost memory."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return re.sub("\n\n\n++", "\n\n", text) if "\n\n\n" in text else text


def _pieces(data: bytes, progress: Progress) -> Iterator[list[str]]:
    """Yield the text in pieces that each start with a line that is no part of a call chain."""
    start = 0
    boundary = re.compile(_BREAK.pattern.encode() + b"(?!\r)")
    while start < len(data):
        progress("Reading samples", start / len(data))
        found = boundary.search(data, start + _CHUNK)
        end = found.end() if found else len(data)
        yield _BREAK.split(with_newlines(data[start:end].decode(errors="replace")))
        start = end


def read_records(data: bytes, header: re.Pattern[str], progress: Progress) -> Records:
    records = Records()
    body: list[str] | None = None  # of the sample being read, which later pieces may continue
    for piece in itertools.chain.from_iterable(_pieces(data, progress)):
        match = None if piece.startswith("#") and _is_comment(piece) else header.match(piece)
        if match is None and body is not None and _FRAME_START.match(piece):
            body.append(piece)
        elif match is None:
            _note(records, piece)
        elif "PERF_RECORD_" in piece[match.end("time") : match.end("time") + 16]:
            records.side_band.append(piece)
        else:
            if body is not None:
                records.bodies.append(records.body_texts["\n".join(body)])
            task, time, period, event = match.groups()
            records.times.append(time)
            records.periods.append(period)
            records.tasks.append(records.task_texts[task])
            records.events.append(records.event_texts[event])
            # Before a call chain come only a tracepoint's arguments, which differ every time.
            body = [piece[max(match.end(), piece.find("\n\t")) :]]
    if body is not None:
        records.bodies.append(records.body_texts["\n".join(body)])
    return records


def _note(records: Records, piece: str) -> None:
    if piece.startswith("#"):
        records.comments.append(piece)
    elif not piece.startswith("PERF_RECORD_"):
        records.skipped += [line for line in piece.split("\n") if line.strip()]
