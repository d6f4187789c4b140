"""`profviewer ab`: record two programs in pairs, save the runs, and compare them."""

from __future__ import annotations

import argparse
import contextlib
import math
import os
import signal
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

from profviewer.ab import revisions
from profviewer.ab.contender import RunFailed
from profviewer.ab.pairs import Design, Runner
from profviewer.cli import diff, options, record
from profviewer.cli.output import note, terminal_progress, warn
from profviewer.diff.comparison import Comparison
from profviewer.diff.saved.kind import SUFFIX
from profviewer.diff.saved.writing import check_comparison_name
from profviewer.diff.stopping import Standing, standing
from profviewer.errors import ProfileError
from profviewer.record.environment import check_can_record
from profviewer.record.outputs import check_writable, folder_for_revisions, free_name
from profviewer.record.program import split_command
from profviewer.record.signals import Signals
from profviewer.system.leaving import unwinding
from profviewer.system.progress import Cancelled, Progress
from profviewer.text import counted, format_bytes, printable


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = (
        "%(prog)s [OPTIONS] BASE_COMMAND NEW_COMMAND\n"
        "       %(prog)s [OPTIONS] --git BASE_REV NEW_REV [--build COMMAND] RUN_COMMAND"
    )
    add = parser.add_argument
    add("commands", nargs="*", metavar="COMMAND", help="one argument, split as a shell would")
    add("--git", nargs=2, metavar=("BASE_REV", "NEW_REV"), help="run in a checkout of each")
    add("--build", metavar="COMMAND", help="with --git: a shell command that builds a checkout")
    add("--duet", action="store_true", help="run the two at once, on the same cores")
    budget = "stop after this long; default: time for 30 pairs, from 120 to 300"
    add("--budget", type=_seconds, metavar="SECONDS", help=budget)
    add("--pairs", type=record.positive, metavar="N", help="record this many, with no early stop")
    output = f"where to save the comparison; default: a new {SUFFIX} named after the program"
    add("-o", "--output", "--save", type=Path, metavar=f"OUT{SUFFIX}", help=output)
    add("--no-open", action="store_true", help="do not open the window")
    record.add_recorder_options(parser.add_argument_group("recording"))
    diff.add_answer_options(parser)


def run(arguments: argparse.Namespace) -> int:
    check_can_record()
    diff.check_answer_options(arguments)
    commands = _commands(arguments)
    output = _output(arguments, commands[0])
    diff.check_html(arguments, output)
    signals = Signals()
    try:
        with _design(arguments, commands) as design:
            _experiment(arguments, design, output, signals)
    except RunFailed as failure:
        for line in failure.output.splitlines():
            print(printable(line.expandtabs()), file=sys.stderr)
        raise
    except Cancelled:
        note("interrupted before the first pair was complete")
        return 128 + signals.received[0]
    # From the file, so that whoever opens it gets the same numbers.
    status = diff.answer_saved(output, arguments)
    sys.stdout.flush()
    is_dismissed = {signal.SIGTERM, signal.SIGHUP} & set(signals.received)
    if arguments.no_open or is_dismissed or not record.opened(output):
        note(f"for its source and assembly: profviewer {record.shown(output)}")
    return status


def _commands(arguments: argparse.Namespace) -> list[tuple[str, ...]]:
    if arguments.build is not None and not arguments.git:
        raise ProfileError("--build needs --git BASE_REV NEW_REV")
    if len(arguments.commands) != (1 if arguments.git else 2):
        wanted = "one command to run in both checkouts" if arguments.git else "two commands"
        example = "--git main HEAD --build make" if arguments.git else "'./old input.txt'"
        raise ProfileError(f"give {wanted}, each in quotes: ab {example} './app input.txt'")
    return [tuple(split_command(text)) for text in arguments.commands] * (2 if arguments.git else 1)


def _output(arguments: argparse.Namespace, command: tuple[str, ...]) -> Path:
    output = arguments.output
    if output is None:
        folder = folder_for_revisions() if arguments.git else Path()
        program = next((word for word in command if word != "env" and "=" not in word), "ab")
        output = free_name(folder, program, SUFFIX)
    check_comparison_name(output)
    check_writable(output)
    return output


@contextlib.contextmanager
def _design(arguments: argparse.Namespace, commands: list[tuple[str, ...]]) -> Iterator[Design]:
    with contextlib.ExitStack() as stack:
        # So that the checkouts are deleted when a CI job is cancelled during a build.
        stack.enter_context(unwinding())
        folders, titles = [Path.cwd()] * 2, arguments.commands
        if arguments.git:
            repository = revisions.Repository()
            both = [repository.revision(name) for name in arguments.git]
            if repository.has_uncommitted_changes():
                note("the checkout has uncommitted changes, which are in neither side")
            folders = stack.enter_context(repository.checked_out(both))
            titles = [f"{titles[0]} at {revision}" for revision in both]
            for revision, folder in zip(both, folders, strict=True) if arguments.build else ():
                note(f"building {revision}")
                revisions.build(arguments.build, revision, folder)
        base, new = (
            record.request(arguments, command, folder)
            for command, folder in zip(commands, folders, strict=True)
        )
        yield Design((base, new), tuple(titles), arguments.duet, arguments.budget, arguments.pairs)


def _experiment(
    arguments: argparse.Namespace, design: Design, output: Path, signals: Signals
) -> None:
    def judge(comparison: Comparison) -> Standing:
        difference = diff.difference_of(comparison, diff.choices(arguments))
        return standing(diff.by_language(comparison, difference) or difference, arguments.fail_over)

    runner = Runner(design, options.open_options(arguments), judge)
    with contextlib.closing(runner), signals.catching():
        interruptible = Progress(cancel=signals.arrived)
        note("warming up")
        runner.warm_up(interruptible, lambda c: diff.difference_of(c, diff.choices(arguments)))
        for plan in {each.plan.name: each.plan for each in runner.contenders}.values():
            record.announce(plan)
        way = f"at once on {counted(len(runner.cores), 'core')}" if design.duet else "in turns"
        note(f"running the two {way}. Ctrl-C gives the answer so far")
        with _status_line(runner, design.pairs) as show:
            runner.run(interruptible, show)
        if not runner.pairs:
            raise Cancelled
        with terminal_progress() as progress:
            runner.writer.write(output, runner.comparison(), diff.choices(arguments), progress)
    if not runner.is_timed_alone:
        warn("wall times include the recorder's own, and peak memory is unknown: that needs perf")
    for reason in runner.writer.skipped:
        warn(f"not packed: {reason}")
    note(
        f"wrote {record.shown(output)} ({format_bytes(output.stat().st_size)}): "
        f"{counted(runner.pairs, 'pair')}, with the code that ran and "
        f"{counted(len(runner.writer.source_files), 'source file')}"
    )


@contextlib.contextmanager
def _status_line(runner: Runner, pairs: int | None) -> Iterator[Callable[[str], None]]:
    """A terminal has one line that changes, and a log a line for each new interval."""
    is_terminal, last = sys.stderr.isatty(), None

    def show(text: str) -> None:
        nonlocal last
        planned = f" of {pairs}" if pairs else ""
        budget = f" of {runner.budget:.0f}" if runner.budget < math.inf else ""
        line = f"pair {runner.pairs}{planned}, {runner.spent:.0f}{budget} s"
        line += f": {text}" if text else ""
        if is_terminal:
            width = os.get_terminal_size(sys.stderr.fileno()).columns or 200
            print(f"\r\x1b[K{printable(line)[: width - 1]}", end="", file=sys.stderr, flush=True)
        elif text != last or not text:
            note(line)
        last = text

    try:
        yield show
    finally:
        if is_terminal and last is not None:
            print(file=sys.stderr)


def _seconds(text: str) -> float:
    try:
        value = float(text.removesuffix("s"))
    except ValueError:
        value = math.nan
    if not 0 < value < math.inf:
        raise argparse.ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return value
