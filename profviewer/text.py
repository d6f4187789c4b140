"""Numbers and untrusted names as text, spelt the same in the window and on the terminal."""

from __future__ import annotations

import itertools
import math
import re
from collections.abc import Iterable, Iterator, Sequence

# C0 and C1 controls, line separators, and the bidirectional overrides that reorder a line.
_CONTROLS = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_MARKDOWN = re.compile(r"[\\`*_{}\[\]<>|~&#!@$:]")
_KEPT_WHOLE = re.compile(
    r"\(anonymous namespace\)|\boperator\s*(?:\(\)|<=>|<<=?|>>=?|<=|>=|->\*?|<|>)|->"
)
_TOKEN = re.compile(f"{_KEPT_WHOLE.pattern}|[<>()]")
_CLOSERS = {"<": ">", "(": ")"}


def printable(text: str) -> str:
    """Spell out the characters that a terminal or a label would obey."""
    if text.isprintable():
        return text
    return _CONTROLS.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def markdown_text(text: str) -> str:
    """Escape text so that it makes no link, mention, tag or table cell."""
    return _MARKDOWN.sub(lambda match: "\\" + match[0], printable(text))


def spreadsheet_text(text: str) -> str:
    """Keep a cell from being read as a formula."""
    text = printable(text)
    return "'" + text if text.lstrip().startswith(("=", "+", "-", "@")) else text


def aligned_lines(rows: Iterable[Sequence[str]], align: str) -> list[str]:
    """Pad printable cells into columns. `align` has a `<` or `>` for each."""
    cells = list(map(tuple, rows))
    if not "".join(itertools.chain.from_iterable(cells)).isprintable():
        cells = [tuple(map(printable, row)) for row in cells]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    line = "  ".join(f"%{'-' * (s == '<')}{width}s" for s, width in zip(align, widths, strict=True))
    return [(line % row).rstrip() for row in cells]


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def cut_end(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def cut_start(text: str, most: int) -> str:
    return text if len(text) <= most else "…" + text[len(text) + 1 - most :]


def short_name(name: str, fits: int = 40) -> str:
    """Shorten a long name's templates and parameters to `sort<…>(…)`."""
    if len(name) <= fits:
        return name
    pieces, copied = [], 0
    for start, stop in bracketed_spans(name):
        pieces += [name[copied:start], "…" if stop - start > 1 else name[start:stop]]
        copied = stop
    return "".join(pieces) + name[copied:]


def bracketed_spans(name: str) -> Iterator[tuple[int, int]]:
    """Yield where the contents of each outermost template or parameter list start and stop."""
    open_brackets: list[str] = []
    start = 0
    for match in _TOKEN.finditer(name):
        token, at = match[0], match.start()
        if token in _CLOSERS:
            if not open_brackets and _holds_the_name(name, at):
                continue
            start = start if open_brackets else at + 1
            open_brackets.append(token)
        elif open_brackets and token == _CLOSERS[open_brackets[-1]]:
            open_brackets.pop()
            if not open_brackets:
                yield start, at


def _holds_the_name(name: str, at: int) -> bool:
    """Tell `<Type as Trait>::method` and `ptr::<impl T>::add` from `sort::<T>` and `sort<T>`."""
    if name.endswith("::", 0, at):
        return name.startswith(("<impl ", "<lambda", "("), at)
    return at == 0 or name[at - 1] in " &*"


def plain_number(value: float) -> int | float:
    """Return a weight for JSON: whole numbers as integers, without the noise of float sums."""
    value = float(value)
    if value.is_integer() and abs(value) < 2**53:
        return int(value)  # most are, and rounding is slow
    # What is left of a sum that cancels has only a few bits. A tiny weight has many, and counts.
    is_tiny = abs(value) < 1e-6 and not (math.frexp(value)[0] * 2**16).is_integer()
    value = float(f"{value:.6e}") if is_tiny else round(value, 9)
    return int(value) if value.is_integer() and abs(value) < 2**53 else value


def format_weight(value: float, unit: str = "samples", *, signed: bool = False) -> str:
    """Format a weight without its unit, which belongs in the column's header."""
    value = plain_number(value)
    if value == 0:
        return "—"
    size = abs(value)
    if unit != "ms" and isinstance(value, int):
        digits = f"{size:,}"
    elif size < 0.001:
        digits = "<0.001"
    else:
        digits = f"{size:,.{1 if size >= 1 else 3}f}"
    return ("−" if value < 0 else "+" if signed else "") + digits


def format_percent(part: float, whole: float, *, signed: bool = False) -> str:
    if not whole or plain_number(part) == 0:
        return "—"
    percent = 100 * part / whole
    digits = "<0.1%" if abs(percent) < 0.05 else f"{abs(percent):,.1f}%"
    return ("−" if percent < 0 else "+" if signed else "") + digits


def format_duration(milliseconds: float) -> str:
    """Format a time with the unit that suits it."""
    for unit, scale in (("s", 1e3), ("ms", 1.0), ("µs", 1e-3), ("ns", 1e-6)):
        if abs(milliseconds) >= scale:
            return f"{_three_digits(milliseconds / scale)} {unit}"
    return "0 ms"


def format_bytes(count: float) -> str:
    for unit, scale in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if abs(count) >= scale:
            return f"{_three_digits(count / scale)} {unit}"
    return f"{count:,.0f} B"


def _three_digits(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
