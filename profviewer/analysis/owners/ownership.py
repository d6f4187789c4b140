"""The owner of each function of a profile.

A binary that is someone else's owns all its code. In the user's binaries and among scripts the
source file decides, so code from a header stays its library's wherever it was inlined. A function
without a file is judged by its name.
"""

from __future__ import annotations

import functools
from collections.abc import Iterable

import numpy as np

from profviewer.analysis.cache import per_profile
from profviewer.analysis.own_language import is_memory
from profviewer.analysis.owners import rules
from profviewer.analysis.owners.rules import CodeOwner, OwnerKind
from profviewer.frozen import frozen
from profviewer.model.builder import Interner
from profviewer.model.profile import Profile
from profviewer.model.runtime_code import runtimes_in
from profviewer.model.table import NONE, Bools, Ints, follow
from profviewer.runtimes.registry import is_generated
from profviewer.system.patterns import lazy_pattern

OUTSIDE_NAME = "(outside my code)"
"""The function that takes the samples with none of the user's frames, under `--only mine`."""

_USERS = 0  # the user's place in `Ownership.owners`
_JVM_FILES = (".java", ".kt", ".scala")
_INSTALLATION = lazy_pattern(r"(.+?)/(?:lib|bin)/")


@frozen(eq=False)
class Ownership:
    """The owners of a profile's code, the user first, and the place of each function's."""

    owners: tuple[CodeOwner, ...]
    of_func: Ints

    @property
    def is_mine(self) -> Bools:
        return self.of_func == _USERS

    def is_of(self, kind: OwnerKind) -> Bools:
        return np.array([owner.kind == kind for owner in self.owners])[self.of_func]

    def owner(self, func: int) -> CodeOwner:
        return self.owners[self.of_func.item(func)]


@per_profile
def ownership(profile: Profile) -> Ownership:
    judge = _Judge(profile)
    of_func = judge.owners_of_funcs()
    if not (of_func[profile.frames.func] == _USERS).any():
        # Whoever profiles an installed program, or an interpreter alone, is studying that.
        of_func = judge.owners_of_funcs(programs_are_mine=True)
    used, of_func = np.unique(np.append(of_func, _USERS), return_inverse=True)
    owners = list(judge.owners)
    return Ownership(tuple(owners[at] for at in used.tolist()), of_func[:-1].astype(np.int32))


class _Judge:
    """Applies the rules once to each binary and file, and spreads the answers over functions."""

    def __init__(self, profile: Profile) -> None:
        self._profile, self._funcs = profile, profile.funcs
        self._file_owner = functools.cache(rules.file_owner)  # each run of a comparison lists them
        self.owners: Interner[CodeOwner] = Interner()
        self.owners.number_all([rules.USER])
        runtimes = runtimes_in(profile)
        self._runtime = CodeOwner(OwnerKind.RUNTIME, runtimes[0].title) if runtimes else None
        self._resources = profile.texts(profile.resources.name)
        # The program of a runtime that did not name its code is there, but cannot be told.
        self._hides_program = bool(runtimes) and any(map(is_memory, self._resources))
        paths = {lib.name: lib.path for lib in profile.libs if lib.path}
        self._binaries = [paths.get(name, name) for name in self._resources]
        # What is installed with a runtime, such as its LLVM or zlib, is not the user's either.
        homes = (_INSTALLATION.match(path) for path in self._binaries if rules.runtime_owner(path))
        self._runtime_folders = tuple({f"{home[1]}/lib/" for home in homes if home})

    def owners_of_funcs(self, *, programs_are_mine: bool = False) -> Ints:
        profile, funcs = self._profile, self._funcs
        of_binary = self._numbers(self._binary(path, programs_are_mine) for path in self._binaries)
        of_script = self._numbers(
            rules.file_owner(name) or rules.runtime_owner(name) for name in self._resources
        )
        owner = np.where(
            funcs.is_js,
            follow(of_script, funcs.resource, _USERS),
            follow(of_binary, funcs.resource, _USERS),
        )
        files = profile.texts(profile.sources.path)
        of_file = self._numbers(map(self._file_owner, files))
        by_file = (funcs.source != NONE) & (owner == _USERS)
        # The JVM knows a file only by its package, which the function's name has too.
        has_folder = np.array([not file.endswith(_JVM_FILES) for file in files], np.bool_)
        owner[by_file] = of_file[funcs.source[by_file]]
        fileless = np.flatnonzero(~follow(has_folder, funcs.source, False) & (owner == _USERS))
        owner[fileless] = self._numbers(map(rules.name_owner, profile.texts(funcs.name[fileless])))
        self._mark_kernel(owner)
        self._mark_placeless(owner)
        self._mark_rust_entry(owner, fileless)
        return owner

    def _numbers(self, owners: Iterable[CodeOwner | None]) -> Ints:
        runtime = self._runtime or rules.SOME_RUNTIME
        return self.owners.number_all(
            [runtime if each is rules.SOME_RUNTIME else each or rules.USER for each in owners]
        )

    def _binary(self, path: str, programs_are_mine: bool) -> CodeOwner | None:
        if is_generated(path):
            return rules.SOME_RUNTIME  # stubs: the functions of its language count as scripts
        owner = rules.binary_owner(path)
        if owner is None and path.startswith(self._runtime_folders):
            owner = rules.library_owner(path)
        is_program = owner and owner.kind in (OwnerKind.LIBRARY, OwnerKind.RUNTIME)
        if programs_are_mine and owner and is_program:
            is_mine = not rules.is_shared_library(path) or owner == self._runtime
            return None if is_mine and not self._hides_program else owner
        return owner or rules.file_owner(path)

    def _mark_kernel(self, owner: Ints) -> None:
        """A module may have any name, but the recorder knew whether it ran in the kernel."""
        frames = self._profile.frames
        is_kernel = np.array([each.name == "Kernel" for each in self._profile.categories])
        owner[frames.func[follow(is_kernel, frames.category, False)]] = self.owners[rules.KERNEL]

    def _mark_placeless(self, owner: Ints) -> None:
        """Where other code has a binary or a file, what has neither is a label or a built-in."""
        funcs = self._funcs
        is_placed, is_users = (funcs.resource != NONE) | (funcs.source != NONE), owner == _USERS
        rows = np.flatnonzero(is_users & ~is_placed)
        # Folded stacks name a binary only for some frames, if at all.
        if self._profile.libs or (is_users & is_placed & funcs.is_js).any():
            owner[rows] = self.owners[rules.UNKNOWN]
        else:
            names = self._profile.texts(funcs.name[rows])
            is_address = [name.startswith("0x") or name == OUTSIDE_NAME for name in names]
            owner[rows[np.array(is_address, np.bool_)]] = self.owners[rules.UNKNOWN]

    def _mark_rust_entry(self, owner: Ints, fileless: Ints) -> None:
        """The `main` of a Rust program is the compiler's; the user's is `crate::main`."""
        names = self._profile.texts(self._funcs.name[fileless])
        if "main" in names and any("std::rt::lang_start" in s for s in self._profile.strings):
            is_main = np.array([name == "main" for name in names])
            owner[fileless[is_main]] = self.owners[rules.STANDARD]
