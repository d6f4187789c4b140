"""The commands that open the window: `profviewer [FILE...]`, `compare` and `demo`."""

from __future__ import annotations

import argparse
import os
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from profviewer.cli import options as shared
from profviewer.errors import ProfileError
from profviewer.gui.profile.head_start import request_with_head_start
from profviewer.gui.start import handover
from profviewer.gui.start.launch import DEMOS, STDIN, Launch, absolute, demo
from profviewer.gui.start.pyside import import_pyside
from profviewer.gui.start.request import for_window, request
from profviewer.gui.start.system import check_system
from profviewer.workspace.options import OpenOptions

if TYPE_CHECKING:
    from profviewer.workspace.filters import Filters

_STARTED_RUNS = 2  # of a comparison, while Qt is imported; the others wait their turn


def add_arguments(parser: argparse.ArgumentParser) -> None:
    command, add = parser.get_default("command"), parser.add_argument
    if command == "demo":
        add("name", nargs="?", choices=list(DEMOS), default="native", help="default: native")
    elif command == "compare":
        shared.add_sides(parser)
    else:
        add("files", nargs="*", type=Path, metavar="FILE", help="profiles, or - for standard input")
    add("--new-window", action="store_true", help="do not use a window that is already open")
    shared.add_filter_options(parser)
    shared.add_open_options(parser)


def run(arguments: argparse.Namespace) -> int:
    launch, options = _launch(arguments), shared.open_options(arguments)
    named = launch.files + launch.base + launch.new
    # Most likely a slip of the keyboard, in the name or in a command, and no reason for a window.
    if named and STDIN not in named and not any(map(os.path.exists, named)):
        raise ProfileError(f"{named[0]}: there is no such file; `profviewer --help` lists commands")
    # A window that is already open has its own options, and cannot read our standard input.
    plain = options == OpenOptions() and not has_filters(arguments) and STDIN not in named
    address = handover.address() if plain and not arguments.new_window else None
    if address is not None and handover.hand_over(launch, address):
        return 0
    first = launch.profiles if launch.files else named[:_STARTED_RUNS]
    is_alone = len(named) == 1 and not has_filters(arguments)
    begin = request_with_head_start if is_alone else request
    requests = [begin(path, for_window(options)) for path in first]
    try:
        check_system()
        import_pyside()
        from profviewer.gui.app import run_window

        return run_window(launch, requests, options, given_filters(arguments), address)
    finally:
        for each in requests:
            each.pending.cancel()


def has_display() -> bool:
    names = ("DISPLAY", "WAYLAND_DISPLAY")
    return not sys.platform.startswith("linux") or any(map(os.environ.get, names))


def open_files(*paths: Path) -> int:
    """Do what `profviewer FILE...` does."""
    parser = argparse.ArgumentParser()
    parser.set_defaults(command="window")
    add_arguments(parser)
    return run(parser.parse_args([str(path.absolute()) for path in paths]))


def has_filters(arguments: argparse.Namespace) -> bool:
    parser = argparse.ArgumentParser()
    shared.add_filter_options(parser)
    return any(getattr(arguments, k) != v for k, v in vars(parser.parse_args([])).items())


def given_filters(arguments: argparse.Namespace) -> Filters | None:
    return shared.filters(arguments) if has_filters(arguments) else None


def _launch(arguments: argparse.Namespace) -> Launch:
    if arguments.command == "demo":
        return demo(arguments.name)
    if arguments.command == "window" or shared.saved_comparison(arguments):
        return Launch(tuple(dict.fromkeys(absolute(arguments.files))))
    base, new = map(absolute, shared.sides(arguments))
    return Launch(base=base, new=new)
