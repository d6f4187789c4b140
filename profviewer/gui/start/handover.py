"""Handing a launch to the window that is already open, over a socket only this user can reach."""

from __future__ import annotations

import json
import os
import socket
import stat
import sys
import zlib
from pathlib import Path

from profviewer.gui.start.launch import Launch
from profviewer.system.paths import config_dir
from profviewer.system.shapes import check

ACCEPTED = b"ok\n"
MAX_MESSAGE = 1 << 20
_VERSION = 1
_LISTS = {"files": [str], "base": [str], "new": [str]}
_PATIENCE = 3.0
_LONGEST_ADDRESS = 100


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
    try:
        if sys.platform == "win32":
            with open(to, "r+b", buffering=0) as pipe:
                pipe.write(encode(launch))
                return pipe.read(len(ACCEPTED)) == ACCEPTED
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(_PATIENCE)
            connection.connect(to)
            connection.sendall(encode(launch))
            return connection.recv(len(ACCEPTED)) == ACCEPTED
    except OSError:
        return False


def encode(launch: Launch) -> bytes:
    lists = {name: list(map(str, paths)) for name, paths in vars(launch).items()}
    return json.dumps({"version": _VERSION, **lists}).encode() + b"\n"


def decode(line: bytes) -> Launch | None:
    """Return None for what another release sent, which then opens a window of its own."""
    try:
        message = check(json.loads(line), _LISTS, "the message")
        files, base, new = (tuple(map(Path, message[name])) for name in _LISTS)
        whole = bool(base) == bool(new) and all(p.is_absolute() for p in files + base + new)
        return Launch(files, base, new) if whole and message["version"] == _VERSION else None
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
