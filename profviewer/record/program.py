"""Finds the program that a command really runs, behind wrappers and `#!` lines."""

from __future__ import annotations

import os
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.system.storage import open_regular

NOT_RUNNABLE, NOT_FOUND = 126, 127
_HEAD_BYTES = 256  # as much of a `#!` line as Linux reads
_QUOTED = re.compile(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*+["]""", re.DOTALL)
_OPERATOR = re.compile(r"[<>|&;]")


class CannotStart(ProfileError):
    """The command cannot be run. `status` is what a shell would exit with."""

    def __init__(self, message: str, status: int) -> None:
        super().__init__(message)
        self.status = status


class _Wrapper(NamedTuple):
    """A program that runs the rest of its arguments."""

    valued: str = ""  # its options that take the next word
    operands: int = 0  # words between its options and the command


_WRAPPERS = {
    "env": _Wrapper("-u --unset -C --chdir -a --argv0"),
    "nice": _Wrapper("-n --adjustment"),
    "ionice": _Wrapper("-c --class -n --classdata"),
    "nohup": _Wrapper(),
    "setsid": _Wrapper(),
    "stdbuf": _Wrapper("-i -o -e --input --output --error"),
    "time": _Wrapper("-f --format -o --output"),
    "timeout": _Wrapper("-k --kill-after -s --signal", 1),
    "taskset": _Wrapper(operands=1),
    "chrt": _Wrapper(operands=1),
    "numactl": _Wrapper("-C -N -m -i -p"),
}


@frozen()
class Program:
    """One reading of a command: `words[at]` is the program, and what comes before only starts it.

    `words` does what the typed command does, with the `#!` lines passed so far written out.
    """

    words: tuple[str, ...]
    at: int
    path: Path | None  # None if it was not found
    environment: Mapping[str, str]  # as the wrappers leave it
    folder: Path
    assign_at: int | None = None  # where in `words` the last `env` takes more variables

    @property
    def name(self) -> str:
        return os.path.basename(self.words[self.at])

    @property
    def arguments(self) -> tuple[str, ...]:
        return self.words[self.at + 1 :]

    @property
    def is_wrapper(self) -> bool:
        return self.name in _WRAPPERS


def split_command(text: str) -> list[str]:
    """Split it as a shell would. What needs a shell is refused, and not passed on as a word."""
    try:
        words = shlex.split(text)
    except ValueError as error:
        raise ProfileError(f"the command is incomplete: {str(error).lower()}") from None
    if not words:
        raise ProfileError("a command is empty")
    if _OPERATOR.search(_QUOTED.sub("", text)):
        raise ProfileError(
            f"no shell runs the command {text}. For pipes or redirection, write sh -c '…'"
        )
    return ["env", *words] if re.match(r"[A-Za-z_]\w*=", words[0]) else words


def programs_of(
    command: Sequence[str], environment: Mapping[str, str], folder: Path
) -> list[Program]:
    """Return the command's program, then what that runs, and so on. Raises CannotStart."""
    chain = [_located(Program(tuple(command), 0, None, environment, folder))]
    _check(chain[0])
    while len(chain) < 12 and chain[-1].path is not None:
        inner = _wrapped(chain[-1]) if chain[-1].is_wrapper else _interpreter(chain[-1])
        if inner is None:
            break
        chain.append(_located(inner))
    return chain


def find_program(word: str, environment: Mapping[str, str], folder: Path) -> Path | None:
    """Search as `execvp` does. A file that may not be run is returned only for want of another."""
    places = [""] if os.sep in word else os.get_exec_path(dict(environment))
    found = [path for place in places if os.path.exists(path := folder / place / word)]
    if os.sep not in word:
        found = list(filter(os.path.isfile, found))
    return next((path for path in found if os.access(path, os.X_OK)), next(iter(found), None))


def _located(program: Program) -> Program:
    word = program.words[program.at]
    return replace(program, path=find_program(word, program.environment, program.folder))


def _check(program: Program) -> None:
    word, path = program.words[0], program.path
    if path is None:
        here = os.sep not in word and os.path.isfile(program.folder / word)
        why = "there is no such file" if os.sep in word else "command not found"
        hint = f"; for the one in this folder, write ./{word}" if here else ""
        if "=" in word:
            hint = "; to set a variable, write env before it"
        elif " " in word:
            hint = "; give the program and each argument as a word of its own, without quotes"
        raise CannotStart(f"{word or repr(word)}: {why}{hint}", NOT_FOUND)
    if not path.is_file() or not os.access(path, os.X_OK):
        why = "it is a folder" if path.is_dir() else "permission denied; it is not executable"
        raise CannotStart(f"{word}: cannot be run: {why}", NOT_RUNNABLE)
    head = _head(path)
    if line := _shebang(head):
        if not os.path.exists(program.folder / line[0]):
            raise CannotStart(f"{word}: its interpreter {line[0]} was not found", NOT_FOUND)
    elif head and b"\0" not in head:
        raise CannotStart(f"{word}: cannot be run: it is text with no #! line", NOT_RUNNABLE)


def _head(path: Path) -> bytes:
    try:
        with open_regular(path, 1 << 62) as file:
            return file.read(_HEAD_BYTES)
    except OSError:
        return b""  # a binary can be run without being readable


def _shebang(head: bytes) -> list[str]:
    """Return the interpreter, and the rest of the line as one word, as Linux does."""
    if not head.startswith(b"#!"):
        return []
    line = os.fsdecode(head[2:].partition(b"\n")[0]).strip(" \t")
    return re.split(r"[ \t]+", line, maxsplit=1) if line and "\0" not in line else []


def _interpreter(script: Program) -> Program | None:
    if script.path is None or not (line := _shebang(_head(script.path))):
        return None
    if os.path.basename(line[0]) == "env" and line[-1].startswith("-S"):
        if re.search(r"[$\\#]", line[-1]):
            return None  # `env` has rules of its own for these
        try:
            line[1:] = shlex.split(line[-1][2:])
        except ValueError:
            return None
    word = script.words[script.at]
    named = word if os.sep in word else str(script.path)
    return replace(script, words=(*script.words[: script.at], *line, named, *script.arguments))


def _wrapped(outer: Program) -> Program | None:
    wrapper, words, at = _WRAPPERS[outer.name], outer.words, outer.at + 1
    options: list[tuple[str, str]] = []
    while at < len(words) and words[at].startswith("-"):
        name, _, value = words[at].partition("=")
        at += 1
        if name == "--":
            break
        if words[at - 1] in wrapper.valued.split() and at < len(words):
            value, at = words[at], at + 1
        elif name[:2] in wrapper.valued.split():
            name, value = name[:2], words[at - 1][2:]
        options.append((name, value))
    inner: Program | None = replace(outer, at=at + wrapper.operands)
    if outer.name == "env":
        inner = _after_env(replace(outer, at=at), options)
    return inner if inner and inner.at < len(words) else None


def _after_env(program: Program, options: list[tuple[str, str]]) -> Program | None:
    variables, folder, at = dict(program.environment), program.folder, program.at
    for name, value in options:
        if name in ("-", "-i", "--ignore-environment"):
            variables.clear()
        elif name in ("-u", "--unset"):
            variables.pop(value, None)
        elif name in ("-C", "--chdir"):
            folder = program.folder / value
        elif name.startswith(("-S", "--split-string")):
            return None
    while at < len(program.words) and "=" in program.words[at]:
        name, _, variables[name] = program.words[at].partition("=")
        at += 1
    return replace(program, at=at, environment=variables, folder=folder, assign_at=at)
