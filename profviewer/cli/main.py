"""Chooses the command, and turns its failures into messages and exit statuses."""

from __future__ import annotations

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NamedTuple, NoReturn

from profviewer.cli.output import report_error
from profviewer.errors import ProfileError
from profviewer.version import __version__


class Subcommand(NamedTuple):
    """Only the chosen command's module is imported, so none pays for another's libraries."""

    module: str  # of this folder; it has `add_arguments` and `run`
    summary: str
    runs_program: bool = False  # its arguments end in another command line, given as `program`


COMMANDS = {
    "record": Subcommand("record", "record a command or a process, and open it", runs_program=True),
    "ab": Subcommand("ab", "record two commands or revisions in pairs, and compare them"),
    "compare": Subcommand("window", "open the comparison window"),
    "demo": Subcommand("window", "open a bundled recording: native, jit or compare"),
    "info": Subcommand("info", "show the format, the threads, and where symbols were found"),
    "top": Subcommand("top", "list functions by self weight"),
    "tree": Subcommand("tree", "print the call tree"),
    "source": Subcommand("source", "print a function's source with weights"),
    "asm": Subcommand("asm", "print a function's instructions with weights"),
    "markers": Subcommand("markers", "list markers"),
    "diff": Subcommand("diff", "compare two builds, as text"),
    "convert": Subcommand("convert", "write, combine or pack profiles"),
    "screenshot": Subcommand("screenshot", "draw the window into a PNG file"),
    "desktop": Subcommand("desktop", "install or uninstall the launcher and file types"),
}

BAD_INPUT = 2
_INTERRUPTED = 130
_BROKEN_PIPE = 141


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """Give the fault alone, since a dozen lines of usage would bury it."""
        report_error(f"{message}. See `{self.prog} --help`")
        self.exit(BAD_INPUT)


def main(argv: Sequence[str]) -> int:
    _prepare_streams()
    try:
        status = _run(list(argv))
        sys.stdout.flush()
        return status
    except ProfileError as error:
        report_error(str(error))
    except MemoryError:
        report_error("there is not enough memory for this profile; try one thread or a range")
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        _abandon_output()
        return _BROKEN_PIPE
    except OSError as error:
        report_error(f"{error.filename or 'output'}: {error.strerror or error}")
        _abandon_output()
    return BAD_INPUT


def _run(argv: list[str]) -> int:
    if argv and argv[0] in COMMANDS:
        command = argv.pop(0)
        name, summary, runs_program = COMMANDS[command]
        parser = _Parser(f"profviewer {command}", description=f"{summary[0].upper()}{summary[1:]}.")
    else:
        command, name, runs_program = "window", "window", False
        parser = _window_parser()
    # An abbreviation that works today would break scripts when a similar option is added.
    parser.allow_abbrev = False
    parser.set_defaults(command=command)
    module = importlib.import_module(f"profviewer.cli.{name}")
    module.add_arguments(parser)
    parse = _parse_with_program if runs_program else _Parser.parse_intermixed_args
    return module.run(parse(parser, argv))


def _parse_with_program(parser: _Parser, argv: list[str]) -> argparse.Namespace:
    """Nothing after `--` or after the program's name is ours. argparse would drop a later `--`."""
    parser.add_argument(
        "program", nargs=argparse.REMAINDER, metavar="COMMAND", help="a program and its arguments"
    )
    end = argv.index("--") if "--" in argv else len(argv)
    arguments = parser.parse_args(argv[:end])
    arguments.program += argv[end:] if arguments.program else argv[end + 1 :]
    return arguments


def _window_parser() -> _Parser:
    commands = "\n".join(f"  {name:<12}{each.summary}" for name, each in COMMANDS.items())
    parser = _Parser(
        "profviewer",
        usage="profviewer [FILE...]\n       profviewer COMMAND [--help] ...",
        description="View CPU profiles. With no command, opens the window.",
        epilog=f"commands:\n{commands}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"profviewer {__version__}")
    return parser


def _prepare_streams() -> None:
    # Into a file or a pipe, Windows would write a code page that lacks our arrows and many names.
    needs_utf8 = sys.platform == "win32" and not os.environ.get("PYTHONIOENCODING")
    for name in ("stdout", "stderr"):
        # A closed stream is None, and `print` would then put warnings among the JSON.
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, "w", encoding="utf-8"))  # noqa: SIM115
        if isinstance(stream := getattr(sys, name), io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if needs_utf8 else None, errors="backslashreplace")


def _abandon_output() -> None:
    """Keep the interpreter from trying, at exit, to flush what cannot be written."""
    if (real := sys.__stdout__) is not None and sys.stdout is real:
        os.dup2(os.open(os.devnull, os.O_WRONLY), real.fileno())
