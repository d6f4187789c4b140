"""Decides how a command or a process will be recorded. Nothing is recorded or printed here."""

from __future__ import annotations

import shlex
from collections.abc import Callable, Mapping, Sequence
from dataclasses import field
from functools import partial
from pathlib import Path

from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.record.environment import check_can_record, user_environment
from profviewer.record.processes import executable_of, is_running
from profviewer.record.program import Program, programs_of
from profviewer.record.recorders.base import Recorder, Setup, Wish
from profviewer.record.recorders.kinds import choose_recorder
from profviewer.record.runtimes import runtime_of, settings_for
from profviewer.record.stacks import StackWalk, Walk, stacks_for
from profviewer.runtimes.base import Runtime
from profviewer.runtimes.launch import SCRATCH, RuntimeSettings
from profviewer.system.storage import is_same_file


@frozen()
class RecordRequest:
    """What the user asked for. With a `pid`, a command only sets how long it is recorded."""

    command: tuple[str, ...] = ()
    pid: int | None = None
    folder: Path = field(default_factory=Path.cwd)
    events: tuple[str, ...] = ()
    rate: int | None = None
    walk: Walk | None = None
    stack_bytes: int | None = None  # to copy for DWARF
    recorder: str | None = None
    add_settings: bool = True


@frozen()
class Plan:
    """A recording that is ready to be made, any number of times."""

    request: RecordRequest
    name: str  # of the program
    recorder: Recorder
    setup: Setup
    environment: Mapping[str, str]
    runtime: Runtime | None = None
    settings: RuntimeSettings = field(default_factory=RuntimeSettings)
    program: Program | None = None  # the one that gets the settings
    files: tuple[Path, ...] = ()  # that the command runs: wrappers, script and interpreter

    @property
    def added(self) -> str:
        """The settings, as they would be typed."""
        variables = (f"{name}={shlex.quote(v)}" for name, v in self.settings.variables.items())
        return " ".join([*variables, *map(shlex.quote, self.settings.options)])

    def command(self, scratch: Path) -> tuple[list[str], dict[str, str]]:
        """Return the words to run and their environment, with the runtime's settings."""
        program, options = self.program, self.settings.options
        added = {k: v.replace(SCRATCH, str(scratch)) for k, v in self.settings.variables.items()}
        if program is None or not (added or options):
            return list(self.request.command), dict(self.environment)
        # An `env` on the way may clear or set the very variables that we add.
        if not options and program.assign_at is None:
            return list(self.request.command), {**self.environment, **added}
        words = list(program.words)
        words[program.at + 1 : program.at + 1] = options
        if (at := program.assign_at) is not None:
            words[at:at] = [f"{name}={value}" for name, value in added.items()]
        return words, {**self.environment, **added}


_Examined = tuple[Wish, Callable[..., Plan]]
"""What a program needs of a recorder, and its plan but for the recorder and its setup."""


def make_plan(request: RecordRequest) -> Plan:
    """Look at the program, and try the recorders. Raises ProfileError, or its CannotStart."""
    return make_plans([request])[0]


def make_plans(
    requests: Sequence[RecordRequest], rates: Mapping[Walk, int] | None = None
) -> list[Plan]:
    """Plan several programs with one recorder, rate and way of walking stacks.

    `rates` replaces the recorder's own, for requests that name none.
    """
    check_can_record()
    environment = user_environment()
    examined = [_examine(request, environment) for request in requests]
    # DWARF suits a program with frame pointers too.
    wish = max((wish for wish, _ in examined), key=lambda wish: wish.stacks.walk is Walk.DWARF)
    wish = wish._replace(is_one_of_two=len(requests) > 1)
    if rates and wish.rate is None:
        wish = wish._replace(rate=rates[wish.stacks.walk])
    recorder, setup = choose_recorder(wish, environment, requests[0].recorder)
    return [plan(recorder=recorder, setup=setup) for _, plan in examined]


def _examine(request: RecordRequest, environment: Mapping[str, str]) -> _Examined:
    if not request.command and request.pid is None:
        raise ProfileError("give a command after --, or --pid. See `profviewer record --help`")
    if not request.folder.is_dir():
        raise ProfileError(f"{request.folder}: there is no such folder")
    if "PWD" in environment and not is_same_file(request.folder, Path()):
        environment = {**environment, "PWD": str(request.folder)}
    chain = programs_of(request.command, environment, request.folder) if request.command else []
    if request.pid is not None:
        return _attaching(request, request.pid, environment)
    name = next((each for each in chain if not each.is_wrapper), chain[0]).name
    # The outermost, since a version manager's `python` is a shell script.
    known = ((each, runtime_of(each.name, each.path)) for each in chain if each.path)
    program, runtime = next((pair for pair in known if pair[1]), (chain[-1], None))
    settings = settings_for(runtime if request.add_settings else None, program)
    # Without names for its generated code, a runtime is a binary like any other.
    generating = (
        None if settings.lack and not settings.variables and not settings.options else runtime
    )
    files = tuple(each.path for each in chain if each.path)
    plan = partial(Plan, request, name, environment=environment, runtime=runtime)
    wish = _wish(request, generating, program.name, program.path)
    return wish, partial(plan, settings=settings, program=program, files=files)


def _attaching(request: RecordRequest, pid: int, environment: Mapping[str, str]) -> _Examined:
    if not is_running(pid):
        raise ProfileError(f"there is no process {pid}")
    try:
        name, path = executable_of(pid)
    except PermissionError:
        raise ProfileError(
            f"process {pid} may not be recorded by this user; record it as its owner, or with sudo"
        ) from None
    except OSError:
        name, path = f"pid-{pid}", None  # a thread of the kernel has no binary
    runtime = runtime_of(name, path)
    wish = _wish(request, runtime, name, path)
    plan = partial(Plan, request, name, environment=environment)
    if runtime is None:
        return wish, plan
    lack = f"its functions have names only if it was started with {runtime.by_hand}"
    return wish, partial(plan, runtime=runtime, settings=RuntimeSettings(lack=lack))


def _wish(request: RecordRequest, runtime: Runtime | None, name: str, path: Path | None) -> Wish:
    if request.walk is not None:
        stacks = StackWalk(request.walk, "as asked")
    elif runtime and runtime.launcher and runtime.launcher.keeps_frame_pointers:
        stacks = StackWalk(Walk.FRAME_POINTERS, f"{runtime.title} keeps them")
    else:
        stacks = stacks_for(name, path)
    return Wish(request.events, request.rate, stacks, request.stack_bytes)
