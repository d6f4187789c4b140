"""Linux's `perf record`."""

from __future__ import annotations

import functools
import os
import re
import shutil
import signal
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from profviewer.record.processes import blocking, handled_signals
from profviewer.record.recorders.base import (
    Recorder,
    RecorderLaunch,
    Refusal,
    Setup,
    Wish,
    complaint,
    permission_advice,
)
from profviewer.record.stacks import Walk
from profviewer.record.trial import trial

# The clock comes first: it weighs in milliseconds, and virtual machines have it too.
_EVENTS = ("cpu-clock", "cycles")
# Primes, so that sampling keeps no step with a timer. A DWARF sample copies the stack.
_RATES = {Walk.FRAME_POINTERS: 1999, Walk.DWARF: 997}
_STACK_BYTES = 16384
# A burst of events fills perf's usual 512 KB with 30 DWARF samples. Each CPU has a buffer.
_BUFFER_MEGABYTES = (128, 64, 32, 16, 4, 2, 1)
_STEADY_MEGABYTES = 16  # enough for the default event, which has no bursts
_FRAME_POINTER_MEGABYTES = 4  # at a high rate
_ALL_BUFFERS_MEGABYTES = 256
_ENV = "/usr/bin/env"
_TRIAL = ("-o", "trial.data", "--", _ENV, "-i")
_CHANGED_BY_PERF = ("PATH", "PREFIX", "DEBUGINFOD_URLS", "PERF_BUILDID_DIR")
_DENIED = re.compile(r"paranoid|permission|not permitted|access to performance", re.IGNORECASE)


def _install() -> str:
    if not sys.platform.startswith("linux"):
        return ""
    if shutil.which("dnf"):
        return "`sudo dnf install perf`"
    if shutil.which("pacman"):
        return "`sudo pacman -S perf`"
    return "`sudo apt install linux-perf`, or on Ubuntu `sudo apt install linux-tools-generic`"


def _set_up(path: Path, wish: Wish, environment: Mapping[str, str]) -> Setup:
    walk, why = wish.stacks
    rate = wish.rate or _RATES[walk]
    graph = f"dwarf,{wish.stack_bytes or _STACK_BYTES}" if walk is Walk.DWARF else "fp"
    # Jitdumps go by the monotonic clock. An id in each mapping tells apart the builds of one path.
    clock, ids = ("-k", "mono"), ("--buildid-mmap", "--no-bpf-event")
    extras = [(*clock, *ids, "-z")] * (walk is Walk.DWARF) + [(*clock, *ids), clock, ()]
    failure = ""
    for events in [wish.events] if wish.events else [(event,) for event in _EVENTS]:
        for extra in extras:
            chosen = [word for event in events for word in ("-e", event)]
            words = (str(path), "record", "-N", *chosen, "-F", str(rate))
            words += ("--call-graph", graph, *extra)
            answer = trial([*words, *_TRIAL], environment)
            if not answer.ok and _DENIED.search(answer.text):
                # perf leaves out the kernel's samples where they are forbidden, but not its stacks.
                words += ("--user-callchains",)
                if not (answer := trial([*words, *_TRIAL], environment)).ok:
                    raise Refusal(_denied(wish))
            if answer.ok:
                way = "DWARF" if walk is Walk.DWARF else "frame pointers"
                summary = f"{', '.join(events)} at {rate:,} Hz; stacks by {way} ({why})"
                is_heavy = walk is Walk.DWARF or rate > 2 * _RATES[walk]
                buffer = _largest_buffer(words, wish, environment) if is_heavy else ()
                return Setup((*words, *buffer), summary, _has_control(words, environment))
        failure = failure or complaint(answer.text)
    if wish.events:
        raise Refusal(f"it cannot record {', '.join(wish.events)} ({failure}); see `perf list`")
    raise Refusal(f"it does not work ({failure}). To install one that does: {_install()}")


def _largest_buffer(
    words: Sequence[str], wish: Wish, environment: Mapping[str, str]
) -> tuple[str, ...]:
    """What may be locked depends on limits, capabilities and other recordings, so perf is asked."""
    most = max(_ALL_BUFFERS_MEGABYTES // (os.cpu_count() or 1), 1)
    if not wish.events:
        most = min(most, _STEADY_MEGABYTES)
    if wish.stacks.walk is Walk.FRAME_POINTERS:
        most = min(most, _FRAME_POINTER_MEGABYTES)
    for size in (size for size in _BUFFER_MEGABYTES if size <= most):
        if trial([*words, "-m", f"{size}M", *_TRIAL], environment).ok:
            # Part of what may be locked is the user's, and not each process's.
            return "-m", f"{size * 512}K" if wish.is_one_of_two else f"{size}M"
    return ()


def _has_control(words: Sequence[str], environment: Mapping[str, str]) -> bool:
    """perf has, from 5.9 on. The question has the plain form, which any stand-in for perf knows."""
    return "ctl-fd" in trial([*words, "-h", "--control", *_TRIAL], environment).text


def _denied(wish: Wish) -> str:
    if wish.events:
        most = 1 if any(":" in event for event in wish.events) else 2
        return f"it is not allowed to record {', '.join(wish.events)}. {permission_advice(most)}"
    return f"it is not allowed to sample. {permission_advice(2)}"


def _launch(
    setup: Setup, file: Path, command: Sequence[str], environment: Mapping[str, str]
) -> RecorderLaunch:
    """For a program that cannot be held while perf attaches.

    perf changes the program's variables, and answers Ctrl-C by sending it SIGTERM.
    So perf starts with SIGINT blocked, and `env` puts both right for the program.
    """
    words = [*setup.words, "-q", "-o", str(file), "--"]
    if "=" in command[0]:  # `env` would take it for a variable
        return RecorderLaunch([*words, *command])
    unblocks = _env_unblocks()
    # perf itself blocks SIGWINCH, and the program would not hear of a resized terminal.
    restored = "SIGINT,SIGWINCH"
    if signal.getsignal(signal.SIGUSR2) != signal.SIG_IGN:
        restored += ",SIGUSR2"  # which perf ignores
    words += [_ENV, f"--default-signal={restored}"] if unblocks else [_ENV]
    words += [word for name in _CHANGED_BY_PERF if name not in environment for word in ("-u", name)]
    words += [f"{name}={environment[name]}" for name in _CHANGED_BY_PERF if name in environment]
    words += command
    return (
        RecorderLaunch(words, [signal.SIGINT], _interrupted) if unblocks else RecorderLaunch(words)
    )


def _interrupted(perf: int) -> int | None:
    """perf passes on the signal that ended the program by dropping its handler and raising it.

    A blocked SIGINT does nothing, and perf exits with 0. The dropped handler still shows.
    """
    handled = handled_signals(perf)
    is_perf = {signal.SIGCHLD, signal.SIGTERM, signal.SIGSEGV} <= handled
    return -signal.SIGINT if is_perf and signal.SIGINT not in handled else None


@functools.cache
def _env_unblocks() -> bool:
    """GNU's does, from coreutils 8.31 on."""
    with blocking([signal.SIGINT]):
        words = [_ENV, "--default-signal=SIGINT", "cat", "/proc/self/status"]
        mask = re.search(r"SigBlk:\s*(\w+)", trial(words, {"PATH": os.defpath}).text)
    return mask is not None and not int(mask[1], 16) >> signal.SIGINT - 1 & 1


def _attach(setup: Setup, file: Path, pid: int) -> list[str]:
    return [*setup.words, "-o", str(file), "-p", str(pid)]


RECORDER = Recorder("perf", ".perf.data", _install, _set_up, _launch, _attach)
