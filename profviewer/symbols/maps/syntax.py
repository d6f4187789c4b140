"""Recognising and naming the function at a position of JavaScript or TypeScript text.

Engines place a function at its parameters. A map leads from there to its name, a modifier, its
parameters or the first of them, as the compiler chose. Only the text nearby is read.
"""

from __future__ import annotations

import bisect
import functools
import itertools
import re

from profviewer.runtimes.base import ANONYMOUS

_NEAR = 160  # characters
_LONGEST_PARAMETERS = 2000
_ASTRAL = re.compile("[\U00010000-\U0010ffff]")
_OTHER_BREAKS = str.maketrans("\r\u2028\u2029", "\n\n\n")

_NAME = r"\#?[\w$]++"
_MODIFIER = "export|default|async|static|public|private|protected|override|readonly"
_MODIFIERS = rf"(?:(?:{_MODIFIER})\s++){{0,5}}+"
_GENERICS = r"(?:<[^()]{0,160}?>\s*+)?"
_NAMED = re.compile(
    rf"{_MODIFIERS}(?:(?P<accessor>[gs]et\s++)|function\b\s*+)?(?:\*\s*+)?"
    rf"(?P<name>{_NAME})\s*+{_GENERICS}\("
)
_UNNAMED = re.compile(
    rf"{_MODIFIERS}(?:function\b\s*+\*?\s*+{_GENERICS}\(|{_NAME}\s*+=>"
    rf"|(?:async)?{_GENERICS}(?P<parameters>\())"
)
_KEYED_METHOD = re.compile(
    rf"(?:^|[{{}},;])\s*+(?P<start>{_MODIFIERS})\*?\s*+"
    rf"""(?:(\[[\w$.]++\])|"([^"\n]++)"|'([^'\n]++)')\s*+{_GENERICS}\(""",
    re.MULTILINE,
)
_CLASS = re.compile(rf"\bclass\s++(?!extends\b)({_NAME})\s*+(?:[{{<]|extends\b|implements\b)")
_KEYWORDS = frozenset(("function", "async", "return", "default", "yield", "await", "else", "if"))
_BODY = re.compile(r"\s*+(?:[{:]|=>)")
_REST_OF_HEADER = re.compile(r"[^;{}]*+(?:\{\s*+(?://.*\s*+)*+)?")
# What follows the name of one of TypeScript's overloads or abstract methods, which have no body.
_SIGNATURE = re.compile(rf"\s*+{_GENERICS}\([^()]{{0,400}}\)[^;{{}}\n]{{0,160}};")
_BRACKET = re.compile(r"[()]")
_DECLARATION = re.compile(
    rf"\bfunction\b[\s*+]*({_NAME})\s*+[(<]|\bclass\s++({_NAME})"
    rf"|(?<![\w$.#])({_NAME})\s*+(?::[^=;\n]{{0,160}}=|[=:])\s*+(?:async\b\s*+)?"
    rf"(?:function\b|{_NAME}\s*+=>|{_GENERICS}\([^()]{{0,400}}\)[^=;\n]{{0,160}}=>)"
    rf"|^[ \t]*+{_MODIFIERS}(?:[gs]et\s++)?\*?({_NAME}){_GENERICS}\([^()]{{0,400}}\)\s*+[{{:]",
    re.MULTILINE,
)

# These are matched against reversed text, which is how a pattern can end at a position.
_NAME_BEFORE = re.compile(r"\s*+(?:>(?:[^<>]|>(?:[^<>]|>[^<>]*+<)*+<)*+<)?[\w$]++\#?")
_ACCESSOR_BEFORE = re.compile(r"\s++te[gs]\b")
_OPENING_BEFORE = re.compile(r"\s*+(?:[{\[]\s*+|\.\.\.)?\(")
_PREFIX_BEFORE = re.compile(r"\s*+(?:>[^()=]{0,160}?<\s*+)?(?:\*?\s*+noitcnuf\s*+)?(?:cnysa\s*+)?")
_TARGET_BEFORE = re.compile(
    r"=[^;\n]*?:\s*+([\w$]++)\s++(?:tsnoc|tel|rav)\b"  # const f: Type =
    r"|=[^;\n(]*?:[?!]?([\w$]++\#?)(?:[ \t]+[a-z]+)*[ \t]*\n"  # a field, f: Type =
    r"|=\s*+([\w$.#]++)"
    r"""|:\s*+(?:([\w$]++|\][\w$.]++\[)|"([^"\n]++)"|'([^'\n]++)')"""  # a property
    r"(?:\s*+[{,]|[ \t]*\n)"
)
_CLASS_TARGET_BEFORE = re.compile(r"\s*+=\s*+([\w$]++)")
_MEMBER_BEFORE = re.compile(r"\s*+[{;}]|[ \t]++\n")
_WORD_BEFORE = re.compile(r"[\w$]*+\#?")
_START = re.compile(rf"{_GENERICS}\(|async\b|class\b|function\b|{_NAME}\s*+=>")


class ScriptText:
    """Text addressed as JavaScript does it: lines from 1, and columns from 1 in UTF-16 units."""

    def __init__(self, text: str) -> None:
        if "\r" in text or "\u2028" in text or "\u2029" in text:
            text = text.replace("\r\n", "\n").translate(_OTHER_BREAKS)
        self._text = text if text.isascii() else _ASTRAL.sub("\ufffd\ufffd", text)
        lengths = map((1).__add__, map(len, self._text.split("\n")))
        self._starts = [0, *itertools.accumulate(lengths)]

    def offset(self, line: int, column: int) -> int | None:
        """Return where a position is in the text; None if the text has no such position."""
        if not 0 < line < len(self._starts) or column < 1:
            return None
        at = self._starts[line - 1] + column - 1
        return at if at < self._starts[line] else None

    def can_start_token(self, line: int, column: int) -> bool:
        at = self.offset(line, column)
        return at is not None and not (at and self._text[at - 1 : at + 1].isalpha())

    def starts_block(self, line: int, column: int) -> bool:
        at = self.offset(line, column)
        return at is not None and self._text[at : at + 1] == "{"

    def closes(self, line: int, column: int) -> bool:
        at = self.offset(line, column)
        return at is not None and self._text[at : at + 1] == ")"

    def has_function(self, name: str, line: int, column: int) -> bool:
        """Tell whether an engine could have placed a function of this name here."""
        at = self.offset(line, column)
        if at is None:
            return False
        if self.starts_block(line, column):  # where Bun places the body of an async function
            return True
        if _START.match(self._text, at):
            word = self._match_before(_WORD_BEFORE, at)
            spelt = word[0][::-1] if word else ""
            return spelt in _KEYWORDS or spelt == "constructor" or spelt in name
        # What sets a class's fields has no name in a jitdump, and the class's in newer V8s.
        is_member = self._match_before(_MEMBER_BEFORE, at) is not None
        if name == ANONYMOUS or (is_member and self._class_around(at) == name):
            return is_member
        # Some runtimes point at the name, or at a keyword before it.
        return own_name(name) in self._text[at : min(at + 40 + len(name), self._starts[line])]

    def starts_name(self, name: str, line: int, column: int) -> bool:
        """Tell whether this is the name before a function's parameters, where V8 places none."""
        at, own = self.offset(line, column), own_name(name)
        return at is not None and self._text.startswith((f"{own}(", f"{own}<"), at)

    def function_name(self, line: int, column: int) -> str | None:
        """Return the name of the function that starts about here, if one does."""
        at = self.offset(line, column)
        if at is None:
            return None
        if (found := self._key_at(at) or self._name_at(at)) is not None:
            return found
        opening = self._match_before(_OPENING_BEFORE, at)
        return self._name_at(at - opening.end()) if opening else None

    def function_around(self, line: int, column: int) -> tuple[str, int] | None:
        """Return the name and line of the function whose body starts here."""
        at = self.offset(line, column)
        if at is None:
            return None
        found = list(_DECLARATION.finditer(self._text, max(at - 2 * _NEAR, 0), at + 1))
        if not found or not _REST_OF_HEADER.fullmatch(self._text, min(found[-1].end(), at), at):
            return None
        name = found[-1].lastindex or 0
        return found[-1][name], bisect.bisect_right(self._starts, found[-1].start(name))

    def declaration(self, name: str) -> int | None:
        """Return the line that declares this function, if only one does."""
        found = self._declarations.get(own_name(name), ())
        return bisect.bisect_right(self._starts, found[0]) if len(found) == 1 else None

    @functools.cached_property
    def _declarations(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for match in _DECLARATION.finditer(self._text):
            group = match.lastindex or 0
            if not _SIGNATURE.match(self._text, match.end(group)):
                found.setdefault(match[group], []).append(match.start(group))
        return found

    def _key_at(self, at: int) -> str | None:
        """Name a method such as `[Symbol.iterator](` or `"on-load"(`, from anywhere in that."""
        for method in _KEYED_METHOD.finditer(self._text, max(at - _NEAR, 0), at + _NEAR):
            if method.start("start") <= at <= method.end() and self._has_body(method.end()):
                return method[method.lastindex or 0]
        return None

    def _name_at(self, at: int) -> str | None:
        text = self._text
        word = self._match_before(_NAME_BEFORE, at) if text.startswith(("(", "<"), at) else None
        if named := self._declared_name(at - word.end() if word else at):
            return named
        unnamed = _UNNAMED.match(text, at)
        if unnamed is None or (unnamed["parameters"] and not self._has_body(unnamed.end())):
            return None
        prefix = self._match_before(_PREFIX_BEFORE, at)
        target = self._match_before(_TARGET_BEFORE, at - (prefix.end() if prefix else 0))
        if target is None:
            return ANONYMOUS
        return target[target.lastindex or 0][::-1].removeprefix("this.").replace(".prototype", "")

    def _declared_name(self, at: int) -> str | None:
        """Read `function f(`, or a method's `f(`, but not a call."""
        match = _NAMED.match(self._text, at)
        if match is None or match["name"] in _KEYWORDS or not self._has_body(match.end()):
            return None
        if match["name"] == "constructor":
            return self._class_around(at)
        before = self._match_before(_ACCESSOR_BEFORE, at)
        accessor = match["accessor"] or (before[0][::-1] if before else "")
        return f"{accessor[:3]} {match['name']}".lstrip()

    def _class_around(self, at: int) -> str | None:
        starts, names = self._classes
        row = bisect.bisect_right(starts, at) - 1
        return names[row] if row >= 0 else None

    @functools.cached_property
    def _classes(self) -> tuple[list[int], list[str]]:
        found = {}
        for keyword in re.finditer(r"class\b", self._text):
            at = keyword.start()
            if own := _CLASS.match(self._text, at):
                found[at] = own[1]
            elif target := self._match_before(_CLASS_TARGET_BEFORE, at):
                found[at] = target[1][::-1]
        return list(found), list(found.values())

    def _has_body(self, parameters: int) -> bool:
        depth = 1
        for bracket in _BRACKET.finditer(self._text, parameters, parameters + _LONGEST_PARAMETERS):
            depth += 1 if bracket[0] == "(" else -1
            if not depth:
                return _BODY.match(self._text, bracket.end()) is not None
        return False

    def _match_before(self, pattern: re.Pattern[str], at: int) -> re.Match[str] | None:
        return pattern.match(self._text[max(at - _NEAR, 0) : at][::-1])


def own_name(name: str) -> str:
    """Return `area` for `get area` or `Grid.area`."""
    return name.rpartition(" ")[2].rpartition(".")[2]
