"""Turns a chunk's stack traces into functions, lines and stacks."""

from __future__ import annotations

import re
from typing import Any

from profviewer.formats.importers import values
from profviewer.formats.importers.jfr.chunks import JfrChunk
from profviewer.formats.importers.jfr.encoding import field_of
from profviewer.formats.importers.listed import NO_STACK
from profviewer.model.builder import ProfileBuilder
from profviewer.model.profile import Category
from profviewer.model.table import NONE
from profviewer.model.tables import ResourceKind

TRUNCATED = "(truncated stacks)"
_JAVA_TYPES = ("Other", "Interpreted", "JIT compiled", "Inlined", "C1 compiled")
CATEGORIES = (
    Category("Other"),
    Category("Java", "yellow", _JAVA_TYPES),
    Category("Native", "blue"),
    Category("Kernel", "orange"),
)
# A frame's type -> its category and subcategory. async-profiler has more types than the JVM.
_KINDS = {name: (1, at) for at, name in enumerate(_JAVA_TYPES)}
_KINDS |= {"Native": (2, 0), "C++": (2, 0), "Kernel": (3, 0)}
# The JVM numbers the classes that it generates, anew in each run.
_GENERATED = re.compile(r"(?:(?<=\$\$Lambda)\$\d+)?[+./](?:0x[0-9a-f]+(?:[./]\d+)?|\d+)$")
_LIBRARY = re.compile(r".*\.(?:so(?:\.\d+)*|dylib)|\[.*\]")
_TYPE = re.compile(r"(\[*+)(?:L([^;]*+);|([BCDFIJSZ]))")
_PRIMITIVES = {"J": "long", "Z": "boolean"} | {
    name[0].upper(): name for name in ("byte", "char", "double", "float", "int", "short")
}


class ChunkStacks:
    """Converts each stack trace of one chunk once."""

    def __init__(self, builder: ProfileBuilder, chunk: JfrChunk) -> None:
        self._builder, self._chunk = builder, chunk
        self._stacks: dict[int, tuple[int, bool]] = {}
        self._frames: dict[tuple[int, int, int], int] = {}

    def of(self, event: Any) -> tuple[int, bool]:
        """Return the event's stack, and whether its root was cut off."""
        key = field_of(event, "stackTrace", int)
        if key not in self._stacks:
            self._stacks[key] = self._stack(self._chunk.constant("StackTrace", key))
        return self._stacks[key]

    def _stack(self, trace: Any) -> tuple[int, bool]:
        builder = self._builder
        frames = [] if trace is None else [*map(self._frame, field_of(trace, "frames", list))]
        is_cut = bool(frames and field_of(trace, "truncated", int))
        if is_cut or not frames:
            frames.append(builder.frame(builder.func(TRUNCATED if is_cut else NO_STACK)))
        return builder.stack_of(reversed(frames)), is_cut

    def _frame(self, frame: Any) -> int:
        key = method, line, kind = (
            field_of(frame, "method", int),
            field_of(frame, "lineNumber", int),
            field_of(frame, "type", int),
        )
        if key not in self._frames:
            described = self._chunk.text(self._chunk.constant("FrameType", kind), "description")
            category, subcategory = _KINDS.get(described, (1, 0))
            self._frames[key] = self._builder.frame(
                self._func(self._chunk.constant("Method", method)),
                line=values.position(line or None),
                category=category,
                subcategory=subcategory,
            )
        return self._frames[key]

    def _func(self, method: Any) -> int:
        """Name a method with its parameters, as HotSpot's perf map does."""
        builder, chunk = self._builder, self._chunk
        name = chunk.symbol(method, "name") or "(unknown method)"
        owner = chunk.symbol(chunk.follow(method, "type", "Class"), "name")
        if not owner or _LIBRARY.fullmatch(owner):
            return builder.func(name, resource=builder.resource(owner) if owner else NONE)
        stable = _GENERATED.sub("", owner)
        package, _, simple = stable.replace("/", ".").rpartition(".")
        # The recording names no file. A class is in that of its outermost class, by convention.
        path = "/".join([*filter(None, package.split(".")), f"{simple.partition('$')[0]}.java"])
        parameters = _parameters(chunk.symbol(method, "descriptor"))
        return builder.func(
            ".".join(filter(None, (package, simple, name))) + parameters,
            resource=builder.resource(package, ResourceKind.UNKNOWN) if package else NONE,
            source=builder.source(path) if stable == owner else NONE,
        )


def _parameters(descriptor: str) -> str:
    """Return `(int[], java.lang.String)` for `([ILjava/lang/String;)V`."""
    if not descriptor.startswith("("):
        return ""
    types = (
        _PRIMITIVES.get(letter, name.replace("/", ".")) + "[]" * len(arrays)
        for arrays, name, letter in _TYPE.findall(descriptor.partition(")")[0])
    )
    return f"({', '.join(types)})"
