"""Handing a launch to the window that is already open, over a socket only this user can reach."""

from __future__ import annotations

import contextlib
import json
import os
import socket
import stat
import sys
import threading
import zlib
from pathlib import Path
from typing import NamedTuple

from profviewer.gui.start.launch import Launch
from profviewer.system.paths import config_dir
from profviewer.system.shapes import check

ACCEPTED = b"ok\n"
MAX_MESSAGE = 1 << 20
TOKEN_VARIABLE = "XDG_ACTIVATION_TOKEN"
_VERSION = 1
_LISTS = {"files": [str], "base": [str], "new": [str]}
_PATIENCE = 3.0
_LONGEST_ADDRESS = 100
_ANY_PROCESS = -1  # Windows' ASFW_ANY


class Handover(NamedTuple):
    """What a later launch sends."""

    launch: Launch
    token: str = ""  # from the file manager; Wayland lets a window that has it come to the front


def address() -> str | None:
    """Return where this user's window on this display listens; None if no place is safe."""
    names = ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM")
    session = repr([str(config_dir()), *map(os.environ.get, names)])
    name = f"window-{zlib.crc32(session.encode()):08x}"
    if sys.platform == "win32":
        return rf"\\.\pipe\profviewer-{name}"
    for parent in (os.environ.get("XDG_RUNTIME_DIR"), os.environ.get("TMPDIR"), "/tmp"):
        folder = Path(parent or "", f"profviewer-{os.getuid()}")
        fits = len(os.fsencode(folder / name)) < _LONGEST_ADDRESS
        if folder.is_absolute() and fits and _is_private(folder):
            return str(folder / name)
    return None


def hand_over(launch: Launch, to: str) -> bool:
    """Ask the running window to open these files. False if none answered."""
    message = encode(Handover(launch, os.environ.get(TOKEN_VARIABLE, "")))
    if sys.platform == "win32":
        import ctypes

        # Only the program that the user has just started may bring a window to the front.
        ctypes.windll.user32.AllowSetForegroundWindow(_ANY_PROCESS)
        return _send_over_pipe(message, to)
    try:
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(_PATIENCE)
            connection.connect(to)
            connection.sendall(message)
            return connection.recv(len(ACCEPTED)) == ACCEPTED
    except OSError:
        return False


def _send_over_pipe(message: bytes, to: str) -> bool:
    """A named pipe has no time-out, so a thread does the waiting, and may be left behind."""
    answers = []

    def exchange() -> None:
        with contextlib.suppress(OSError), open(to, "r+b", buffering=0) as pipe:
            pipe.write(message)
            answers.append(pipe.read(len(ACCEPTED)))

    thread = threading.Thread(target=exchange, daemon=True)
    thread.start()
    thread.join(_PATIENCE)
    return answers == [ACCEPTED]


def encode(handover: Handover) -> bytes:
    lists = {name: list(map(str, paths)) for name, paths in vars(handover.launch).items()}
    return json.dumps({"version": _VERSION, "token": handover.token, **lists}).encode() + b"\n"


def decode(line: bytes) -> Handover | None:
    """Return None for what another release sent, which then opens a window of its own."""
    try:
        message = check(json.loads(line), _LISTS, "the message")
        files, base, new = (tuple(map(Path, message[name])) for name in _LISTS)
        whole = bool(base) == bool(new) and all(p.is_absolute() for p in files + base + new)
        if not whole or message["version"] != _VERSION:
            return None
        token = message.get("token")
        is_usable = isinstance(token, str) and token.isprintable()
        return Handover(Launch(files, base, new), token if is_usable else "")
    except (ValueError, KeyError, RecursionError):
        return None


def _is_private(folder: Path) -> bool:
    try:
        if not os.path.lexists(folder):
            folder.mkdir(mode=0o700, exist_ok=True)
        status = folder.lstat()
    except OSError:
        return False
    mine = stat.S_ISDIR(status.st_mode) and status.st_uid == os.getuid()
    return mine and not status.st_mode & 0o077
