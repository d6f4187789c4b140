"""`profviewer screenshot`: the real window, drawn into a file with no display."""

from __future__ import annotations

import argparse
import os
import re
import sys
from pathlib import Path

from profviewer.cli import options as shared
from profviewer.cli.window import given_filters
from profviewer.diff.saved.kind import is_saved_comparison
from profviewer.errors import ProfileError
from profviewer.gui.panes.registry import COMPARISON_VIEWS, PROFILE_VIEWS
from profviewer.gui.start.launch import Launch, absolute
from profviewer.gui.start.pyside import import_pyside
from profviewer.gui.start.system import check_system
from profviewer.system.storage import atomic_write, is_same_file

_VIEWS = list(PROFILE_VIEWS | COMPARISON_VIEWS)
_SIDES = range(200, 8193)
# Qt's offscreen platform finds no fonts on Windows. The display's scale must not change the size.
_PLATFORM = "windows:dpiawareness=0" if sys.platform == "win32" else "offscreen"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("file", type=Path, metavar="FILE", help="a profile or a .pvcmp, or - for standard input")
    add("new", type=Path, nargs="?", metavar="NEW", help="a profile to compare FILE with")
    add("-o", "--output", type=Path, required=True, metavar="OUT.png", help="the picture to write")
    add("--view", choices=_VIEWS, help="default: what the window opens on")
    add("--select", metavar="FUNCTION", help="open this function's source and assembly")
    add("--size", type=_size, default=(1280, 800), metavar="WxH", help="default: 1280x800")
    add("--theme", choices=("light", "dark"), default="light", help="default: light")
    shared.add_filter_options(parser)
    shared.add_open_options(parser)


def run(arguments: argparse.Namespace) -> int:
    files = absolute(filter(None, (arguments.file, arguments.new)))
    output = arguments.output
    if any(is_same_file(file, output) for file in files):
        raise ProfileError(f"{output}: is an input, and is never written over")
    if arguments.view not in (None, *PROFILE_VIEWS) and not (
        arguments.new or is_saved_comparison(files[0])
    ):
        raise ProfileError(f"--view {arguments.view} needs two profiles to compare")
    os.environ["QT_QPA_PLATFORM"] = _PLATFORM
    check_system()
    import_pyside()
    from profviewer.gui.screenshot import Shot, take

    launch = Launch(files) if len(files) == 1 else Launch(base=files[:1], new=files[1:])
    shot = Shot(arguments.size, arguments.theme, arguments.view, arguments.select)
    options = shared.open_options(arguments)
    picture = take(launch, options, given_filters(arguments), shot)
    with atomic_write(output) as file:
        file.write(picture)
    return 0


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,5})[xX×]([0-9]{1,5})", text)
    if match is None or not all(int(side) in _SIDES for side in match.groups()):
        limits = f"each from {_SIDES[0]} to {_SIDES[-1]}"
        raise argparse.ArgumentTypeError(f"{text!r} is not a size such as 1280x800, {limits}")
    return int(match[1]), int(match[2])
