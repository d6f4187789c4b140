"""Makes one recording: runs a plan, saves the result, and keeps the build's code and source."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
import time
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from profviewer.errors import ProfileError
from profviewer.formats.write import SUFFIXES, write_profile
from profviewer.model.profile import Profile
from profviewer.model.table import NONE
from profviewer.record import jit_files
from profviewer.record.outputs import PROCESSED, check_writable, free_name
from profviewer.record.plan import Plan
from profviewer.record.sampling import Streams, sample
from profviewer.record.signals import Signals
from profviewer.symbols.base import SymbolOptions
from profviewer.system.paths import cache_dir
from profviewer.system.progress import SILENT, Cancelled, Progress
from profviewer.system.storage import atomic_write, is_same_file, is_writable_folder
from profviewer.system.temporary import temporary_folder
from profviewer.workspace.code.sharing import Sharing
from profviewer.workspace.opening import open_session
from profviewer.workspace.options import OpenOptions
from profviewer.workspace.session import Session

_CLOCK_SLACK = 2  # seconds by which a file system's dates may lag


@dataclass
class Recording:
    """A recording on disk, and what became of its program."""

    path: Path  # the recorder's own file, if the one asked for could not be made from it
    status: int  # the program's, as a shell gives it
    samples: int = 0
    problem: str = ""  # why it could not be read or converted
    warnings: list[str] = field(default_factory=list)
    jit_folder: Path | None = None  # holds files that belong with it


def default_output(plan: Plan) -> Path:
    """A processed profile can hold generated code, for which a perf.data needs further files."""
    suffix = PROCESSED if plan.runtime else plan.recorder.suffix
    return free_name(plan.request.folder, plan.name, suffix)


def check_output(plan: Plan, output: Path) -> None:
    check_writable(output)
    if any(is_same_file(path, output) for path in plan.files):
        raise ProfileError(f"{output}: it is the program itself; choose another name to write")


def record(
    plan: Plan,
    output: Path,
    signals: Signals,
    progress: Progress = SILENT,
    streams: Streams | None = None,
) -> Recording:
    """Run the plan once. `output` is replaced whole, and only by a recording.

    `signals` go to the program. `progress` is called once it has ended; cancelling then keeps the
    recorder's file.
    """
    check_output(plan, output)
    # Out of the program's sight: it may list its folder, or clean it.
    with temporary_folder("record", scratch_parent()) as name:
        file, scratch = Path(name, f"recording{plan.recorder.suffix}"), Path(name, "jit")
        scratch.mkdir()
        since = time.time() if plan.request.pid is None else 0
        ending = sample(plan, file, scratch, signals, streams or Streams())
        recording = Recording(output, ending.status, warnings=list(ending.warnings))
        profile, is_processed = _save(plan, file, recording, progress)
        left = left_behind(plan, ending.pid, profile, scratch, since)
        try:
            if not is_processed:
                recording.jit_folder = jit_files.store_beside(recording.path, left)
            if plan.added:
                jit_files.clear_away(left)
        except ProfileError as error:
            recording.warnings.append(f"the generated code was not stored: {error}")
    return recording


def scratch_parent() -> Path | None:
    """The cache is on a disk, where the system's temporary folder may be in memory."""
    folder = cache_dir("recording")
    return folder if is_writable_folder(folder) else None


def _save(
    plan: Plan, file: Path, recording: Recording, progress: Progress
) -> tuple[Profile | None, bool]:
    """Returns the profile if it can be read, and whether the saved file holds all that it needs."""
    output, profile = recording.path, None
    converts = output.name.lower().endswith(SUFFIXES)
    if not converts and plan.recorder.suffix in SUFFIXES:
        recording.warnings.append(
            f"{plan.recorder.name} writes no perf.data, so {output.name} holds its own format"
        )
    if not converts and not os.path.exists(output):
        _move(file, output)  # now, so that the window finds this reading in the cache
        file = output
    options = OpenOptions(symbols=SymbolOptions(source_dirs=(plan.request.folder,)))
    try:
        # Opening is what keeps the code and source, and here it also proves the file sound.
        with contextlib.closing(open_session(file, options, progress)) as session:
            profile = session.profile
            _describe(plan, profile, session.warnings, recording)
            if converts:
                write_profile(_with_generated_code(session, progress), output, progress)
                return profile, True
    except ProfileError as error:
        recording.problem = str(error).replace(f"{file}: ", "").replace(f"{file.name}: ", "")
    except MemoryError:
        recording.problem = "there is not enough memory to read it"
    except Cancelled:
        recording.problem = "reading it was interrupted, so open it before you rebuild"
    if file != output:
        if recording.problem:
            recording.path = free_name(output.parent, plan.name, plan.recorder.suffix)
        _move(file, recording.path)
    return profile, False


def _with_generated_code(session: Session, progress: Progress) -> Profile:
    """Pack only that: binaries are in the cache, and packing a large one takes a minute."""
    profile = session.profile.replace(warnings=())
    rows = [row for row, lib in enumerate(profile.libs) if jit_files.is_code_file(lib.name)]
    if not rows:
        return profile
    if session.maps:
        profile = session.maps.pack(profile, Sharing(session).allows_map)[0]
    lib = np.where(np.isin(profile.frames.lib, rows), profile.frames.lib, NONE)
    generated = profile.replace(frames=profile.frames.replace(lib=lib))
    return profile.replace(packed=session.symbolizer.pack(generated, progress).packed)


def _describe(plan: Plan, profile: Profile, warnings: list[str], recording: Recording) -> None:
    tables = [table for thread in profile.threads for table in thread.sampled]
    recording.samples = sum(map(len, tables))
    recording.warnings += warnings
    asked = " ".join(plan.request.events)
    has_clock = any(table.metric.name == "cpu-clock" for table in tables)
    if has_clock and "cycles" in asked and "cpu-clock" not in asked:
        recording.warnings.append("this machine counts no cycles, so perf took cpu-clock")


def _move(file: Path, output: Path) -> None:
    target = Path(os.path.realpath(output))
    try:
        if target.exists():
            file.chmod(stat.S_IMODE(target.stat().st_mode))
        os.replace(file, target)
    except OSError:  # it is on another file system, or the copy will fail too and say why
        with file.open("rb") as source, atomic_write(output, private=True) as copy:
            shutil.copyfileobj(source, copy)


def left_behind(
    plan: Plan, pid: int | None, profile: Profile | None, scratch: Path, since: float
) -> list[jit_files.JitFile]:
    """Return the files that the runtime wrote for a run that started at `since`."""
    pids = {pid} if pid else set()
    folders = [plan.program.folder if plan.program else plan.request.folder, Path("/tmp")]
    if profile is not None:
        # samply tells the processes that had one pid apart as 12 and 12.1.
        numbers = (str(thread.pid).partition(".")[0] for thread in profile.threads)
        pids |= {int(number) for number in numbers if number.isdigit()}
        paths = (Path(lib.path) for lib in profile.libs if jit_files.is_code_file(lib.name))
        folders += [path.parent for path in paths if path.is_absolute()]
    return jit_files.find(pids, folders, scratch, since - _CLOCK_SLACK)
