"""The command that opens a source file in the user's editor, at a line."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from pathlib import Path

from profviewer.errors import ProfileError

_GOTO = ("--goto", "{file}:{line}")
_SUFFIX = ("{file}:{line}",)
_PLUS = ("+{line}", "{file}")
_OPTION = ("--line", "{line}", "{file}")
_WINDOWED = {
    **dict.fromkeys(("code", "codium", "cursor"), _GOTO),
    **dict.fromkeys(("zed", "subl"), _SUFFIX),
    **dict.fromkeys(("clion", "idea", "rustrover", "pycharm", "kate", "kwrite", "xed"), _OPTION),
    **dict.fromkeys(("gnome-text-editor", "gedit", "geany", "gvim", "emacs", "emacsclient"), _PLUS),
    "mousepad": _OPTION,
}
_IN_TERMINAL = {
    **dict.fromkeys(("vi", "vim", "nvim", "nano", "micro", "kak", "joe"), _PLUS),
    **dict.fromkeys(("hx", "helix"), _SUFFIX),
}
_TERMINALS = (
    ("x-terminal-emulator", "-e"),
    ("gnome-terminal", "--"),
    ("konsole", "-e"),
    ("xterm", "-e"),
)
# Windows runs a batch file, such as VS Code's `code.cmd`, through its shell, which acts on these.
_BATCH_SUFFIXES, _SHELL_CHARACTERS = (".bat", ".cmd"), frozenset('&|<>^%!"')


def editor_command(file: Path, line: int) -> list[str]:
    """Return an argument list, for no shell.

    The system's own opener is never used, since for some kinds of file it would run them.
    """
    chosen = (os.environ.get(name, "") for name in ("PROFVIEWER_EDITOR", "VISUAL", "EDITOR"))
    for setting in (*chosen, *_WINDOWED):
        if words := _template(setting):
            # The path is absolute, so it cannot pass for an option, and goes in last, so that
            # braces in it stay as they are.
            path = str(file.absolute())
            if words[0].lower().endswith(_BATCH_SUFFIXES) and _SHELL_CHARACTERS & set(path):
                raise ProfileError(
                    f"{words[0]} is a batch file, which could take part of {path} for a command. "
                    "Set PROFVIEWER_EDITOR to the editor's .exe."
                )
            return [word.replace("{line}", str(line)).replace("{file}", path) for word in words]
    raise ProfileError(
        "No editor found. Set PROFVIEWER_EDITOR to a command like 'code --goto {file}:{line}'."
    )


def _split(setting: str) -> list[str]:
    if os.path.isabs(setting) and os.path.isfile(setting):
        return [setting]  # a path alone needs no quotes
    lexer = shlex.shlex(setting, posix=True)
    lexer.whitespace_split, lexer.commenters = True, ""
    if sys.platform == "win32":
        lexer.escape, lexer.quotes = "", '"'  # backslashes and apostrophes are parts of paths
    try:
        return list(lexer)
    except ValueError as error:
        raise ProfileError(f"The editor command {setting!r} cannot be read: {error}") from error


def _template(setting: str) -> list[str] | None:
    words = _split(setting)
    program = shutil.which(words[0]) if words else None
    if program is None:
        return None
    name, words = Path(words[0]).stem.lower(), [program, *words[1:]]
    if any("{file}" in word for word in words):
        return words
    if name not in _IN_TERMINAL:
        return [*words, *_WINDOWED.get(name, ("{file}",))]
    terminal = next((terminal for terminal in _TERMINALS if shutil.which(terminal[0])), None)
    return terminal and [*terminal, *words, *_IN_TERMINAL[name]]
