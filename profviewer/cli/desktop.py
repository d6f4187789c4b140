"""`profviewer desktop`."""

from __future__ import annotations

import argparse

from profviewer.cli.output import print_line
from profviewer.desktop.file_types import FILE_TYPES
from profviewer.desktop.install import install, uninstall


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("action", choices=("install", "uninstall"))


def run(arguments: argparse.Namespace) -> int:
    if arguments.action == "install":
        for item in install():
            print_line(f"Added {item}")
        print_line("profviewer is registered for " + ", ".join(f".{t.suffix}" for t in FILE_TYPES))
        return 0
    for line in [f"Removed {item}" for item in uninstall()] or ["Nothing was installed."]:
        print_line(line)
    return 0
