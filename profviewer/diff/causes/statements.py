"""Source text as far as it can be read without knowing its language: what a line defines and uses.

Indentation stands in for a parser. A wrong guess only ranks a cause wrongly.
"""

from __future__ import annotations

import re

from profviewer.analysis.cache import lazy
from profviewer.symbols.sources.text import split_lines
from profviewer.workspace.code.extent import function_rows

_STRING = r"""(?P<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')"""
_COMMENTS = {
    "#": re.compile(rf'"""[\s\S]*?"""(?=[ \t]*\n)|{_STRING}|#.*'),
    "--": re.compile(rf"{_STRING}|--\[\[[\s\S]*?\]\]|--.*"),
    "//": re.compile(rf"{_STRING}|/\*[\s\S]*?(?:\*/|\Z)|//.*"),
}
_STYLES = dict.fromkeys(("py", "pyx", "rb", "jl", "r", "pl", "pm", "ex", "exs", "nim"), "#")
_STYLES |= dict.fromkeys(("lua", "hs", "lean"), "--")
_WORD = re.compile(r"[A-Za-z_$][\w$]*")
_TOKEN = re.compile(rf"{_STRING}|[\w$]+|\S")
_PROSE = re.compile(r"[a-z']{2} [a-z']{2}")
_MACRO = re.compile(r"\s*#\s*(?:define|undef)\s+(\w+)")
_TYPE = re.compile(r"\b(?:struct|class|enum|union|interface|trait|type)\s+(?:class\s+)?(\w+)")
_DECLARED = re.compile(
    r"(?:const|static|let|var|val)\s+(?:mut\s+)?(\w+)\s*:|\b(?:fn|def|function|func)\s+(\w+)"
    r"|(?<![\w$])([A-Za-z_$][\w$]*)\s*(?:\[[^\]]*\]\s*)*(?:=(?!=)|[;,({]|:(?!:)|$)"
)
_SCOPE = re.compile(r"\s*(?:pub\S* |export |public |final )*(?:namespace|class|impl|mod|extern)\b")
_FIELD_SET = re.compile(r"(?:->|\.)(\w{4,})\s*=(?!=)")  # shorter names are everyone's
_BARE_SET = re.compile(r"\s+(\w{4,})\s*=(?!=)")
_NO_HEADER = re.compile(r"\s*(?:#|\w+\s*:\s*$|\)|where\b)")  # a directive, a label, a continuation
_NOT_A_NAME = re.compile(
    "if|else|for|while|switch|case|do|return|sizeof|static|const|int|void|char|long|unsigned|struct"
    "|enum|union|typedef|pub|fn|def|self|this|let|var|function|class|public|private|template"
    "|__attribute__|__declspec|alignas|aligned|noinline|always_inline|cold|hot"
)
_LOOK_BACK = 3000


class Statements:
    """A file's lines, and the same without their comments. Rows count from 0."""

    def __init__(self, path: str, text: str) -> None:
        self.lines = split_lines(text)
        self._style = _STYLES.get(path.rpartition(".")[2].lower(), "//")

    @lazy
    def bare(self) -> list[str]:
        def blank(match: re.Match[str]) -> str:
            return match["string"] or "\n" * match[0].count("\n")

        text = "".join(f"{line}\n" for line in self.lines)
        return _COMMENTS[self._style].sub(blank, text).split("\n")[:-1]

    @lazy
    def keys(self) -> list[str]:
        """Each line without what cannot change the program. Where `#` comments, indents count."""
        return [
            " " * (_indent(line) * (self._style == "#"))
            + " ".join(match[0] for match in _TOKEN.finditer(line))
            if line.strip()
            else ""
            for line in self.bare
        ]

    def without_messages(self, row: int) -> str:
        """A line's key, less its strings of several words. Others may be patterns or settings."""
        return re.sub(_STRING, lambda m: "''" if _PROSE.search(m[0]) else m[0], self.keys[row])

    def within(self, rows: range) -> list[str]:
        return list(filter(None, self.keys[rows.start : rows.stop]))

    def words(self, rows: range) -> set[str]:
        return set(_WORD.findall(" ".join(self.bare[rows.start : rows.stop])))

    def counterpart(self, other: Statements, rows: range) -> range:
        """Find in this text the function that has these rows in another, by its first line."""
        if not rows or not (header := other.keys[rows.start]):
            return range(0)
        names = other.defined_on(rows.start)
        found = [row for row, key in enumerate(self.keys) if key == header] or [
            row
            for name in names[:1]
            for row in self.mentions.get(name, ())
            if _indent(self.bare[row]) == _indent(other.bare[rows.start])
            and self.defined_on(row)[:1] == [name]
            and not self.keys[row].endswith(";")
        ]
        if not found:
            return range(0)
        first = min(found, key=lambda row: abs(row - rows.start))
        return function_rows(self.lines, "", first, [])[0]

    @lazy
    def mentions(self) -> dict[str, list[int]]:
        """The rows on which each word occurs."""
        found: dict[str, list[int]] = {}
        for row, line in enumerate(self.bare):
            for word in set(_WORD.findall(line)):
                found.setdefault(word, []).append(row)
        return found

    def defined_on(self, row: int) -> list[str]:
        """The name that a line seems to define, if it is one outside any function."""
        line = self.bare[row][:500]
        if match := _MACRO.match(line):
            return [match[1]]
        if line.lstrip().startswith(("#", "@")):
            return []
        if re.search(r"\benum\b[^(]*\{", line):
            return _TYPE.findall(line) + re.findall(r"[{,]\s*(\w+)", line)
        is_variable = "=" in line and not line.lstrip().startswith(("type", "pub type"))
        if (match := _TYPE.search(line)) and not is_variable and not re.search(r"[(\[]", line):
            return [match[1]]
        declared = (next(filter(None, groups)) for groups in _DECLARED.findall(line))
        names = [name for name in declared if not _NOT_A_NAME.fullmatch(name)]
        # A declaration may give several values on one line.
        return names[:1] if "(" in line else [*names[:1], *re.findall(r"[,{]\s*(\w+)\s*=", line)]

    def fields_set(self, row: int) -> list[str]:
        """Also a member or a global that a statement sets by its bare name."""
        line = self.bare[row][:500]
        found = _FIELD_SET.findall(line)
        if self._style == "//" and (match := _BARE_SET.match(line)) and self.is_function(row):
            before = " ".join(self.keys[self._header(row) : row])
            if not re.search(rf"(?:\w|[*&>,]) {match[1]} [=;,):]", before):
                found.append(match[1])
        return found

    def owners(self, row: int) -> list[str]:
        """The name of the definition that a row is part of, after any that the row gives itself."""
        header = self._header(row)
        is_member = (
            header < row and not self.is_function(row) and not _MACRO.match(self.bare[header])
        )
        return self.defined_on(row) * is_member + self.defined_on(header)

    def is_function(self, row: int) -> bool:
        """Whether the definition that a row is part of is that of a function."""
        line = self.bare[self._header(row)]
        if _MACRO.match(line):
            return False
        return "(" in line.partition("=")[0] or bool(re.search(r"=>|\bfunction\b", line))

    def _header(self, row: int) -> int:
        """The first line of the outermost definition around a row, classes and namespaces aside."""
        while row and self.bare[row - 1].rstrip().endswith("\\"):
            row -= 1
        if _MACRO.match(self.bare[row]):
            return row
        header, depth = row, _indent(self.bare[row])
        for above in range(row - 1, max(row - _LOOK_BACK, -1), -1) if depth else ():
            line = self.bare[above]
            if _indent(line) < depth and _WORD.search(line) and not _NO_HEADER.match(line):
                if _SCOPE.match(line):
                    break
                header, depth = above, _indent(line)
                if not depth:
                    break
        # An attribute or a return type on a line of its own belongs to the line below.
        for _ in range(3):
            line = self.bare[header].strip()
            is_whole = line.endswith((";", "{", "}", ",", ":")) or "=" in line
            if (
                is_whole
                or (self.defined_on(header) and "(" in line)
                or header + 1 == len(self.bare)
            ):
                break
            if "(" not in self.bare[header + 1] and not line.startswith(("#[", "@")):
                break
            header += 1
        return header


def _indent(line: str) -> int:
    return len(line[: len(line) - len(line.lstrip())].expandtabs(4))
