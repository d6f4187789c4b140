"""`profviewer record`: record a command or a process, then open the window on it."""

from __future__ import annotations

import argparse
import os
import shlex
import signal
from pathlib import Path

from profviewer.cli import window
from profviewer.cli.options import count
from profviewer.cli.output import note, report_error, terminal_progress, warn
from profviewer.errors import ProfileError
from profviewer.record.plan import Plan, RecordRequest, make_plan
from profviewer.record.program import CannotStart
from profviewer.record.recorders.kinds import RECORDERS
from profviewer.record.recording import Recording, check_output, default_output, record
from profviewer.record.signals import Signals
from profviewer.record.stacks import Walk
from profviewer.system.leaving import unwinding
from profviewer.system.progress import Cancelled, Progress

_MOST_STACK_BYTES = 65528


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [OPTIONS] -- COMMAND...\n       %(prog)s [OPTIONS] --pid PID"
    add = parser.add_argument
    add(
        "-o",
        "--output",
        type=Path,
        metavar="OUT",
        help="a processed profile if it ends in .json, .json.gz, .jslb or .jslb.gz, else a "
        "perf.data; default: a new file here, named after the program",
    )
    add("--pid", type=positive, help="attach, until Ctrl-C or until it or COMMAND ends")
    add("--no-open", action="store_true", help="do not open the window")
    add_recorder_options(parser)


def add_recorder_options(parser: argparse._ActionsContainer) -> None:
    add = parser.add_argument
    events = "a perf event; repeatable; default: cpu-clock"
    add("-e", "--event", action="append", default=[], metavar="EVENT", help=events)
    add("--rate", type=positive, metavar="HZ", help="samples a second")
    add(
        "--call-graph",
        type=_call_graph,
        default=(None, None),
        metavar="HOW",
        help="fp, dwarf or dwarf,BYTES: how perf walks stacks; default: to suit the binary",
    )
    names = [recorder.name for recorder in RECORDERS]
    add("--recorder", choices=names, help="default: the first that works")
    add("--as-is", action="store_true", help="add no settings for Node, Python and the like")


def run(arguments: argparse.Namespace) -> int:
    try:
        wanted = request(arguments, tuple(arguments.program), Path.cwd(), arguments.pid)
        with unwinding():
            plan = make_plan(wanted)
    except CannotStart as error:
        report_error(str(error))
        return error.status
    output = arguments.output or default_output(plan)
    check_output(plan, output)
    with Signals().catching() as signals, terminal_progress() as progress:
        announce(plan)
        recording = record(plan, output, signals, _abandonable(progress, signals))
    _report(recording)
    if recording.problem:
        return recording.status or 2
    is_dismissed = {signal.SIGTERM, signal.SIGHUP} & set(signals.received)
    if recording.samples and (arguments.no_open or is_dismissed or not opened(recording.path)):
        note(f"for the hottest functions: profviewer top {shown(recording.path)}")
    return recording.status


def request(
    arguments: argparse.Namespace, command: tuple[str, ...], folder: Path, pid: int | None = None
) -> RecordRequest:
    return RecordRequest(
        command=command,
        pid=pid,
        folder=folder,
        events=tuple(arguments.event),
        rate=arguments.rate,
        walk=arguments.call_graph[0],
        stack_bytes=arguments.call_graph[1],
        recorder=arguments.recorder,
        add_settings=not arguments.as_is,
    )


def announce(plan: Plan) -> None:
    pid = plan.request.pid
    target = plan.name if pid is None else f"{plan.name} (process {pid})"
    note(f"recording {target} with {plan.recorder.name}: {plan.setup.summary}")
    if plan.runtime and plan.added:
        note(f"added for {plan.runtime.title}: {plan.added}")
    if plan.runtime and plan.settings.lack:
        note(f"{plan.runtime.title}: {plan.settings.lack}")
    if pid is not None and not plan.request.command:
        note("Ctrl-C ends the recording, and leaves the process running")


def _abandonable(progress: Progress, signals: Signals) -> Progress:
    """One more Ctrl-C may be a slip of the finger, so it takes two to give up on saving."""
    earlier: int | None = None

    def report(phase: str, fraction: float | None) -> None:
        nonlocal earlier
        earlier = len(signals.received) if earlier is None else earlier
        if len(signals.received) >= earlier + 2:
            raise Cancelled
        progress(phase, fraction)

    return Progress(report)


def _report(recording: Recording) -> None:
    for warning in recording.warnings:
        warn(warning)
    path = shown(recording.path)
    if recording.problem:
        report_error(f"the recording is left as it was made, in {path}: {recording.problem}")
    elif recording.samples:
        note(f"wrote {path}: {recording.samples:,} samples")
    else:
        warn(f"wrote {path}, with no samples: the program hardly ran. Give it more work")
    if recording.jit_folder is not None:
        note(f"its generated code is in {shown(recording.jit_folder)}; move the two together")


def opened(path: Path) -> bool:
    if not window.has_display():
        return False
    try:
        window.open_files(path)
    except ProfileError as error:
        warn(str(error))
        return False
    return True


def shown(path: Path) -> str:
    near = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return shlex.quote(os.path.join(".", near) if str(near).startswith("-") else str(near))


def positive(text: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return count(text)


def _call_graph(text: str) -> tuple[Walk, int | None]:
    if text in [walk.value for walk in Walk]:
        return Walk(text), None
    if text.startswith("dwarf,") and (size := positive(text[6:])) <= _MOST_STACK_BYTES:
        return Walk.DWARF, size
    raise argparse.ArgumentTypeError(
        f"{text!r} is not fp, dwarf, or dwarf,BYTES with at most {_MOST_STACK_BYTES}"
    )
