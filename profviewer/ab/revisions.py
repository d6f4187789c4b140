"""Checks out and builds git revisions in temporary folders. The user's repository is only read.

`git worktree` would register itself in the repository. A clone that borrows its objects does not.
"""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from profviewer.errors import ProfileError
from profviewer.record.environment import user_environment
from profviewer.record.recording import scratch_parent
from profviewer.system.temporary import temporary_folder

_SUBMODULE = "160000"


class Revision(NamedTuple):
    """A commit, by the user's name for it."""

    name: str
    commit: str

    def __str__(self) -> str:
        short = self.commit[:10]
        return short if self.commit.startswith(self.name) else f"{self.name} ({short})"


class Repository:
    """The one around the current folder."""

    def __init__(self) -> None:
        self._root = Path(_git(Path(), "rev-parse", "--show-toplevel"))
        self._prefix = _git(Path(), "rev-parse", "--show-prefix")
        # Under a hook, these would point every git command at the user's own index.
        for name in _git(Path(), "rev-parse", "--local-env-vars").split():
            if not name.startswith("GIT_CONFIG"):
                os.environ.pop(name, None)

    def revision(self, name: str) -> Revision:
        try:
            wanted = ("--verify", "--end-of-options", f"{name}^{{commit}}")
            return Revision(name, _git(self._root, "rev-parse", *wanted))
        except ProfileError:
            raise ProfileError(
                f"{self._root} has no revision {name}; a shallow clone may have to fetch it"
            ) from None

    def has_uncommitted_changes(self) -> bool:
        return bool(_git(self._root, "status", "--porcelain", "--untracked-files=no"))

    @contextlib.contextmanager
    def checked_out(self, revisions: Sequence[Revision]) -> Iterator[list[Path]]:
        """Give the folder that stands for the current one in each. The paths are equally long."""
        with temporary_folder("git", scratch_parent()) as scratch:
            roots = [Path(scratch, side, self._root.name) for side in "ab"]
            for root, revision in zip(roots, revisions, strict=True):
                _check_out(self._root, revision.commit, root)
                (root / self._prefix).mkdir(parents=True, exist_ok=True)
            yield [root / self._prefix for root in roots]


def build(command: str, revision: Revision, folder: Path) -> None:
    """Run it in a shell. It prints on standard error, since standard output is for the answer."""
    environment = {**user_environment(), "PWD": str(folder)}
    streams = {"stdin": subprocess.DEVNULL, "stdout": sys.stderr, "stderr": sys.stderr}
    if status := subprocess.call(command, shell=True, cwd=folder, env=environment, **streams):  # type: ignore[arg-type]
        raise ProfileError(f"the build of {revision} ended with status {status}")


def _check_out(source: Path, commit: str, target: Path) -> None:
    _git(source, "clone", "--quiet", "--shared", "--no-checkout", ".", str(target))
    # A shallow repository is copied in spite of --shared, and only as far as its branches reach.
    objects = source / _git(source, "rev-parse", "--git-path", "objects")
    (target / ".git/objects/info/alternates").write_bytes(os.fsencode(objects) + b"\n")
    _git(target, "checkout", "--quiet", "--detach", commit)
    for entry in _git(target, "ls-files", "--stage", "-z").split("\0"):
        facts, _, path = entry.partition("\t")
        if facts.startswith(_SUBMODULE) and (source / path / ".git").exists():
            _check_out(source / path, facts.split()[1], target / path)


def _git(folder: Path, *arguments: str) -> str:
    words = ["git", "--no-optional-locks", *arguments]
    try:
        done = subprocess.run(
            words,
            cwd=folder,
            env=user_environment(),
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except OSError as error:
        raise ProfileError(f"git cannot be run: {error.strerror}") from error
    if done.returncode:
        why = " ".join(done.stderr.decode(errors="replace").split()).removeprefix("fatal: ")
        raise ProfileError(f"git {arguments[0]}: {why}")
    return os.fsdecode(done.stdout).removesuffix("\n")
