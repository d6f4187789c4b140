"""Syntax styles for source lines. A large file is lexed a block at a time, as it is looked at."""

from __future__ import annotations

import bisect
import functools
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from profviewer.symbols.sources.recorded import parse_path
from profviewer.text import printable

if TYPE_CHECKING:
    from profviewer.gui.widgets.table.columns import TextSpan

_BLOCK_LINES = 300
_LEXED_AROUND = 60  # rows on either side of where the source opens
_LONGEST_LEXED_LINE = 1000
_LEXERS = {
    "c": "CLexer",
    "rs": "RustLexer",
    "py": "PythonLexer",
    "html": "HtmlLexer",
    "ts": "TypeScriptLexer",
    **dict.fromkeys(("js", "mjs", "cjs", "jsm"), "JavascriptLexer"),
    **dict.fromkeys(("h", "cc", "cpp", "cxx", "hpp", "hh", "tcc", "inl", "inc", ""), "CppLexer"),
}
_TOKEN_STYLES = (
    ("Token.Comment.Preproc", "keyword"),
    ("Token.Comment", "comment"),
    ("Token.Keyword.Type", "type"),
    ("Token.Keyword", "keyword"),
    ("Token.Operator.Word", "keyword"),
    ("Token.Name.Function", "function"),
    ("Token.Name.Class", "type"),
    ("Token.Name.Builtin", "type"),
    ("Token.Literal.String.Doc", "comment"),
    ("Token.Literal.String", "string"),
    ("Token.Literal.Number", "number"),
)


class Highlighter:
    """A source file's printable `lines` and their styles. Make it and `prepare` it on a worker."""

    def __init__(self, file: str, lines: Sequence[str | None]) -> None:
        self._name = parse_path(file).name
        self.lines = [printable(line.expandtabs(4)) if line else "" for line in lines]
        self.longest = max(map(len, self.lines), default=0)
        self._starts = _block_starts(self.lines)
        self._spans: dict[int, list[list[TextSpan]]] = {}

    def spans(self, row: int) -> Sequence[TextSpan]:
        block = self._block(row)
        return self._spans[block][row - self._starts[block]] if block in self._spans else ()

    def is_ready(self, rows: range) -> bool:
        return all(block in self._spans for block in self._blocks(rows))

    def prepare(self, rows: range) -> None:
        for block in self._blocks(rows):
            if block not in self._spans:
                lines = self.lines[self._starts[block] : self._starts[block + 1]]
                self._spans[block] = _lex(_lexer(self._name), lines)

    def prepare_around(self, row: int) -> None:
        self.prepare(range(row - _LEXED_AROUND, row + _LEXED_AROUND))

    def _block(self, row: int) -> int:
        return bisect.bisect_right(self._starts, row) - 1

    def _blocks(self, rows: range) -> range:
        first, last = max(rows.start, 0), min(rows.stop, len(self.lines)) - 1
        return range(self._block(first), self._block(last) + 1) if first <= last else range(0)


def _block_starts(lines: Sequence[str]) -> list[int]:
    """Cut where a lexer can start afresh: after a closing brace, or before a Python definition."""
    starts = [0]
    for row in range(_BLOCK_LINES, len(lines)):
        length = row - starts[-1]
        if length >= _BLOCK_LINES and (
            lines[row - 1].strip() in ("}", "};")
            or lines[row].lstrip().startswith(("def ", "class "))
            or length >= 5 * _BLOCK_LINES
        ):
            starts.append(row)
    return [*starts, len(lines)]


@functools.lru_cache(maxsize=64)
def _lexer(name: str) -> Any:
    from pygments import lexers

    # The search by file name also scans every installed package for plugins.
    known = _LEXERS.get(name.rpartition(".")[2].lower() if "." in name else "")
    kind = getattr(lexers, known) if known else lexers.find_lexer_class_for_filename(name)
    return kind and kind()


def _lex(lexer: Any, lines: Sequence[str]) -> list[list[TextSpan]]:
    spans: list[list[TextSpan]] = [[] for _ in lines]
    text = "".join(f"{line if len(line) <= _LONGEST_LEXED_LINE else ''}\n" for line in lines)
    row = column = 0
    for _, token, value in lexer.get_tokens_unprocessed(text) if lexer else ():
        style = _style(token)
        for place, piece in enumerate(value.split("\n")):
            if place:
                row, column = row + 1, 0
            if style and piece and row < len(spans):
                spans[row].append((column, column + len(piece), style))
            column += len(piece)
    return spans


@functools.cache
def _style(token: Any) -> str | None:
    return next((style for kind, style in _TOKEN_STYLES if str(token).startswith(kind)), None)
