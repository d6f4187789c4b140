"""`profviewer convert`: write, combine or pack profiles."""

from __future__ import annotations

import argparse
import contextlib
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from profviewer.cli.options import add_open_options, open_options
from profviewer.cli.output import print_line, terminal_progress, warn
from profviewer.errors import ProfileError
from profviewer.system.storage import refuse_input
from profviewer.workspace.opening import open_session

if TYPE_CHECKING:
    from profviewer.model.profile import Json, Profile


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="profiles; several are combined")
    add(
        "-o",
        "--output",
        required=True,
        type=Path,
        metavar="OUT",
        help="a name that ends in .json, .json.gz, .jslb or .jslb.gz",
    )
    add("--pack", action="store_true", help="keep symbols, source and machine code inside it")
    add_open_options(parser)


def run(arguments: argparse.Namespace) -> int:
    from profviewer.formats.combine import combine
    from profviewer.formats.write import check_output_name, write_profile

    output = arguments.output
    check_output_name(output)
    refuse_input(output, arguments.files)
    profiles, sources = zip(*(_open(path, arguments) for path in arguments.files), strict=True)
    # The profile chose these paths, so the user must see them before sharing the file.
    for file in dict.fromkeys(file for files in sources for file in files):
        print_line(f"Packed source: {file}")
    try:
        profile = combine(profiles).replace(packed=_joined_packs(profiles))
    except ProfileError as error:
        raise ProfileError(f"{', '.join(map(str, arguments.files))}: {error}") from error
    for warning in profile.warnings:
        warn(warning)
    with terminal_progress() as progress:
        write_profile(profile, output, progress)
    return 0


def _open(path: Path, arguments: argparse.Namespace) -> tuple[Profile, tuple[str, ...]]:
    """Return the profile to write, and the source files that were packed into it."""
    from profviewer.workspace.code.keep import pack

    with terminal_progress() as progress:
        session = open_session(path, open_options(arguments), progress)
        with contextlib.closing(session):
            packed = pack(session, progress) if arguments.pack else None
    for warning in session.profile.warnings:
        warn(f"{session.name}: {warning}")
    if packed is None:
        return session.profile.replace(warnings=()), ()
    for reason in packed.skipped:
        warn(f"not packed: {reason}")
    if packed.missing:
        warn(f"{session.name}: source files not found, and so not packed: {len(packed.missing):,}")
    return packed.profile.replace(warnings=()), packed.source_files


def _joined_packs(profiles: Sequence[Profile]) -> dict[str, Json]:
    """Two recordings of one build need different parts of it."""
    from profviewer.symbols.providers.extract import Extract

    joined: dict[str, Json] = {}
    for profile in profiles:
        for key, document in profile.packed.items():
            if joined.setdefault(key, document) != document:
                where = f"the packed data for {key}"
                earlier, later = (Extract.from_json(d, where) for d in (joined[key], document))
                joined[key] = earlier.joined(later).to_json()
    return joined
