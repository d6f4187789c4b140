"""One side of an experiment: its plan, and the files of its runs."""

from __future__ import annotations

import contextlib
import dataclasses
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from profviewer.errors import ProfileError
from profviewer.model.profile import Profile
from profviewer.record import jit_files
from profviewer.record.measuring import Take
from profviewer.record.plan import Plan
from profviewer.record.recording import left_behind, scratch_parent
from profviewer.symbols.symbolizer import Symbolizer
from profviewer.system.progress import Progress
from profviewer.system.storage import status_of
from profviewer.system.temporary import temporary_folder
from profviewer.workspace.options import OpenOptions
from profviewer.workspace.reading import read_file
from profviewer.workspace.session import Session

_OUTPUT_BYTES = 8 << 10  # of a failed run, to show
# At our rates the kernel drops a few samples of every run, whatever the size of perf's buffer.
_FEW_LOST = re.compile(r"\(0\.[0-4]%\) (?:was|were) lost")


class RunFailed(ProfileError):
    """A program ended with a status other than 0. `output` is the end of what it printed."""

    def __init__(self, message: str, output: str) -> None:
        super().__init__(message)
        self.output = output


class Contender:
    """Makes room for the runs of one program, checks them and reads them."""

    def __init__(self, side: str, plan: Plan, options: OpenOptions, symbolizer: Symbolizer) -> None:
        self.side, self.plan = side, plan
        folders = (*options.symbols.source_dirs, plan.request.folder)
        symbols = dataclasses.replace(options.symbols, source_dirs=folders)
        self._options = dataclasses.replace(options, symbols=symbols)
        self._symbolizer = symbolizer
        self._stamps = self._current_stamps()
        self._profile: Profile | None = None  # of the current take

    @contextlib.contextmanager
    def take(self) -> Iterator[Take]:
        """Give a run its folder, and afterwards delete that and what its runtime left behind."""
        with temporary_folder("run", scratch_parent()) as folder:
            take, since, self._profile = Take(self.plan, Path(folder)), time.time(), None
            try:
                yield take
            finally:
                if self.plan.added:
                    profile = self._profile or self._unread(take)
                    left = left_behind(self.plan, take.pid, profile, take.scratch, since)
                    jit_files.clear_away(left)

    def check(self, take: Take, status: int, when: str) -> None:
        """Raise unless the run succeeded, and was of the same build as the others."""
        if status:
            with take.output.open("rb") as file:
                file.seek(max(file.seek(0, os.SEEK_END) - _OUTPUT_BYTES, 0))
                output = file.read().decode(errors="replace")
            message = f"the {self.side} command ended with status {status} {when}"
            raise RunFailed(message + ("" if output else ", and printed nothing"), output)
        for path, stamp in self._current_stamps().items():
            if stamp != self._stamps[path]:
                raise ProfileError(f"{path} changed {when}, so its runs are not of one build")

    def read(self, take: Take, name: str, progress: Progress) -> Session:
        """Open the run, with its names. Its files last until the take is over."""
        if not take.file.exists():
            raise ProfileError(f"{self.plan.recorder.name} wrote no recording of {name}")
        self._profile = profile = self._recorded(take, progress)
        notable = (warning for warning in profile.warnings if not _FEW_LOST.search(warning))
        profile = profile.replace(warnings=(*take.warnings, *notable))
        session = Session(profile, Path(name), self._options, self._symbolizer)
        session.symbolicate(progress)
        return session

    def _recorded(self, take: Take, progress: Progress) -> Profile:
        read, shared = self._options.read, self._options.symbols.shared
        return read_file(take.file, read, False, progress, shared).profile

    def _unread(self, take: Take) -> Profile | None:
        """A run that failed or was cut short still tells which processes it started."""
        try:
            return self._recorded(take, Progress())
        except ProfileError:
            return None

    def _current_stamps(self) -> dict[Path, tuple[int, int] | None]:
        statuses = {path: status_of(path) for path in self.plan.files}
        return {path: s and (s.st_size, s.st_mtime_ns) for path, s in statuses.items()}
