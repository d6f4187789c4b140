"""The record that describes a runtime, and the parts that it is made of."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from enum import Enum, auto
from pathlib import Path
from typing import NamedTuple

from profviewer.frozen import frozen
from profviewer.runtimes.launch import Launcher
from profviewer.system.patterns import lazy_pattern

ANONYMOUS = "(anonymous)"
_POSITION = lazy_pattern(r":(\d{1,9})(?::(\d{1,9}))?$")


class ScriptFunction(NamedTuple):
    """A function of a runtime's language, and where it is declared."""

    name: str
    script: str | None = None
    line: int | None = None
    column: int | None = None
    package: str | None = None  # its resource, where that is not its script


class JitName(NamedTuple):
    """What the name of a piece of generated code says."""

    runtime: Runtime
    tier: str  # details follow a comma
    function: ScriptFunction
    label: str = ""  # the name of the extra frame that samply puts above the code


class Varies(Enum):
    """What a number in a function's name changes with."""

    COMPILATION = auto()  # so it tells no two functions apart
    RUN = auto()  # it tells namesakes apart, but only in one profile
    BUILD = auto()  # the same, in all profiles of one build
    ORDER = auto()  # it counts the lambdas or the like, so an edit shifts it


class Numbering(NamedTuple):
    """A number that a runtime or its compiler puts into names."""

    varies: Varies
    hint: str  # every such name holds this
    pattern: str  # of two groups: what comes before the number and stays, and the number
    is_ambiguous: bool = False  # a C function might be called so too


Parser = Callable[[str], JitName | None]


@frozen(eq=False, kw_only=True)
class Runtime:
    """How a runtime is recorded, how it names code, and what to say of what it leaves out."""

    title: str
    language: str
    libraries: str  # a pattern for the file names of its own binaries and built-in scripts
    modules: str = ""  # and one for resources that hold only its language
    by_hand: str  # what it must be started with, to name its code
    launcher: Launcher | None = None

    # `parse` gets names with one of these starts or ends, in any format. `parse_generated` gets
    # all other names of a jitdump or perf map: it is for those that native code might have too.
    starts: tuple[str, ...] = ()
    ends: tuple[str, ...] = ()
    parse: Parser = lambda name: None
    parse_generated: Parser = lambda name: None
    numberings: tuple[Numbering, ...] = ()
    spell_script: Callable[[str], str] = str
    built_in_scripts: tuple[str, ...] = ()  # how their URLs start, where no other runtime's do
    transpiles: tuple[str, ...] = ()  # the endings of the files that it translates and then runs
    transpiled: Callable[[str], Path | None] = lambda script: None  # where it keeps what it ran
    has_overloads: bool = False  # namesakes whose code starts on different lines are different

    # Where a name has a file but no line: patterns for the lines that open each scope down to it.
    declaration: Callable[[str], Sequence[str]] = lambda name: ()

    # Whole sentences, for the user.
    no_source: str = ""  # why a function has no file
    no_lines: str = ""  # why samples have no line
    no_code: str = ""  # set if the recorded bytes are never the function's own
    for_stacks: str = ""  # what keeps stacks whole


def script_url(script: str) -> str:
    """Spell a JS file as V8's own profiles do, so that functions match across formats."""
    return f"file://{script}" if script.startswith("/") else script


def split_position(text: str) -> tuple[str, int | None, int | None]:
    """Take `:line` or `:line:column` off the end."""
    match = _POSITION.search(text)
    if match is None:
        return text, None, None
    return text[: match.start()], int(match[1]), int(match[2]) if match[2] else None
