"""The options that commands share, and what they open and select."""

from __future__ import annotations

import argparse
import contextlib
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from profviewer.cli.output import note, terminal_progress, warn
from profviewer.diff.saved.kind import is_saved_comparison
from profviewer.errors import ProfileError
from profviewer.formats.options import ReadOptions
from profviewer.symbols.base import SymbolOptions
from profviewer.system.patterns import lazy_pattern
from profviewer.workspace.options import OpenOptions

if TYPE_CHECKING:
    from profviewer.analysis.view import View
    from profviewer.workspace.filters import Filters
    from profviewer.workspace.session import Session

_SIZE = lazy_pattern(r"([0-9]{1,20}(?:\.[0-9]+)?) ?(?:([KMGT])I?)?B?")
_SIZE_SHIFTS = {"K": 10, "M": 20, "G": 30, "T": 40}
_LARGEST_COUNT = 2**31 - 1  # no table has more rows


def add_text_command_arguments(parser: argparse.ArgumentParser) -> None:
    """Add FILE and every shared option."""
    parser.add_argument(
        "file", type=Path, metavar="FILE", help="a profile, or - for standard input"
    )
    add_output_options(parser)
    add_filter_options(parser)
    add_open_options(parser)


def add_sides(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("files", nargs="*", type=Path, metavar="BASE NEW", help="a run of each, or one .pvcmp")
    for side in ("base", "new"):
        runs = f"several runs of the {side} build"
        add(f"--{side}", nargs="+", action="extend", type=Path, metavar="FILE", help=runs)


def sides(arguments: argparse.Namespace) -> tuple[list[Path], list[Path]]:
    files = arguments.files
    if arguments.base and arguments.new and not files:
        return arguments.base, arguments.new
    if len(files) == 2 and not (arguments.base or arguments.new):
        return files[:1], files[1:]
    raise ProfileError(
        "give two profiles, BASE NEW, or several: --base FILE... --new FILE..., or one .pvcmp"
    )


def saved_comparison(arguments: argparse.Namespace) -> Path | None:
    """Return the one file that is given in place of two sides, if it is."""
    files, is_alone = arguments.files, not (arguments.base or arguments.new)
    return files[0] if is_alone and len(files) == 1 and is_saved_comparison(files[0]) else None


def add_output_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("output").add_argument
    add("--json", action="store_true", help="print one JSON object")
    add("--limit", type=count, metavar="N", help="rows to print; 0 for all")


def add_names_option(parser: argparse.ArgumentParser) -> None:
    whole = "print functions' whole names, as the JSON has them"
    parser.add_argument("--full-names", action="store_true", help=whole)


def add_filter_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what counts").add_argument
    add(
        "--thread",
        action="append",
        metavar="T",
        help="an index from `info`, a name, or all; repeatable",
    )
    add("--range", type=seconds_range, metavar="A:B", help="seconds from the profile's start")
    add("--search", default="", metavar="TEXT", help="keep stacks that match; commas mean and")
    add("--regex", action="store_true", help="the search is a regular expression")
    add("--only", metavar="FRAMES", help="keep only these frames: mine, js, native, content")
    add("--transform", action="append", default=[], metavar="KIND:ARG", help="repeatable, in order")
    add("--fold-inlines", action="store_true", help="give inlined frames' weight to their host")
    add("--no-idle", action="store_true", help="leave idle samples out")
    add(
        "--weight", default="samples", metavar="KIND", help="samples, cpu, traced, retained-memory…"
    )
    add("--metric", metavar="NAME", help="what to weigh by, as `info` names it")
    add("--crates", action="store_true", help="make each Rust crate a resource")


def add_open_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("symbols and sources").add_argument
    folders = {"action": "append", "default": [], "type": _folder, "metavar": "DIR"}
    add("--symbols", **folders, help="where else to look for binaries, debug files and jitdumps")  # type: ignore[arg-type]
    add("--sources", **folders, help="where else to look for source files")  # type: ignore[arg-type]
    add("--no-symbolicate", action="store_true", help="keep the file's names as they are")
    add("--no-cache", action="store_true", help="neither read nor write the cache")
    add("--debuginfod", action="store_true", help="ask the servers in DEBUGINFOD_URLS")
    add("--symbol-server", action="append", default=[], metavar="URL", help="ask this server too")
    add = parser.add_argument_group("reading").add_argument
    add("--member", metavar="NAME", help="which profile of a zip")
    add("--sample-type", metavar="NAME", help="which pprof sample type or perf event")
    add("--max-size", type=_size, metavar="SIZE", help="the largest unpacked size, such as 8G")
    add("--max-nesting", type=count, metavar="N", help="the deepest JSON nesting")


def open_options(arguments: argparse.Namespace) -> OpenOptions:
    read = ReadOptions(
        member=arguments.member,
        sample_type=arguments.sample_type,
        max_unpacked_bytes=arguments.max_size or ReadOptions.max_unpacked_bytes,
        max_nesting=arguments.max_nesting or ReadOptions.max_nesting,
    )
    symbols = SymbolOptions(
        symbol_dirs=tuple(arguments.symbols),
        source_dirs=tuple(arguments.sources),
        use_cache=not arguments.no_cache,
        debuginfod=arguments.debuginfod,
        servers=tuple(arguments.symbol_server),
    )
    return OpenOptions(read, symbols, not arguments.no_symbolicate)


def filters(arguments: argparse.Namespace) -> Filters:
    from profviewer.workspace.filters import Filters

    return Filters(
        thread=arguments.thread,
        range=arguments.range,
        search=arguments.search,
        regex=arguments.regex,
        only=arguments.only or "all",
        transforms=arguments.transform,
        fold_inlines=arguments.fold_inlines,
        idle=not arguments.no_idle,
        weight=arguments.weight,
        metric=arguments.metric,
        crates=arguments.crates,
    )


@contextlib.contextmanager
def opened(
    arguments: argparse.Namespace, *, all_threads: bool = False, needs: Sequence[str] = ()
) -> Iterator[tuple[Session, View]]:
    """Open FILE under the shared options. Errors raised inside are given the file's name."""
    from profviewer.system.heap import use_huge_pages
    from profviewer.workspace.command import open_for_command

    use_huge_pages()
    with terminal_progress() as progress:
        session = open_for_command(arguments.file, open_options(arguments), progress, needs)
    try:
        for warning in session.warnings:
            warn(f"{session.name}: {warning}")
        query = filters(arguments).query(session.engine, all_threads=all_threads)
        if session.profile.format == "dhat" and len(query.threads) > 1:
            warn(
                f"{session.name}: DHAT's threads are measures of the same allocations, "
                "so their sum means nothing. Choose one with --thread"
            )
        yield session, session.view(query)
    except ProfileError as error:
        raise ProfileError(f"{session.name}: {error}") from error
    finally:
        session.close()


def note_coverage(arguments: argparse.Namespace, view: View) -> None:
    from profviewer.report.totals import coverage_note

    if not arguments.thread and (message := coverage_note(view)):
        note(message)


def row_limit(arguments: argparse.Namespace, for_tables: int | None = None) -> int | None:
    """Return how many rows to print; None for all. JSON is cut only on request."""
    if arguments.limit is None:
        return None if arguments.json else for_tables
    return arguments.limit or None


def count(text: str) -> int:
    if not (text.isascii() and text.isdigit()):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return min(int(text), _LARGEST_COUNT)


def seconds_range(text: str) -> tuple[float | None, float | None]:
    try:
        start, end = (float(part) if part else None for part in text.split(":"))
        if not all(math.isfinite(edge) for edge in (start, end) if edge is not None):
            raise ValueError(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not A:B in seconds, such as 0.5:2") from None
    return start, end


def _size(text: str) -> int:
    match = _SIZE.fullmatch(text.upper())
    size = int(float(match[1]) * 2 ** _SIZE_SHIFTS.get(match[2], 0)) if match else 0
    if not size:
        raise argparse.ArgumentTypeError(f"{text!r} is not a size, such as 500M or 8G")
    return size


def _folder(text: str) -> Path:
    if not Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is not a folder")
    return Path(text).absolute()
