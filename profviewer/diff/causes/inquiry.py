"""All that the search for causes looks at."""

from __future__ import annotations

from collections.abc import Collection

from profviewer.analysis.cache import lazy
from profviewer.analysis.short_names import name_in_prose
from profviewer.diff.causes.bodies import Body
from profviewer.diff.causes.cause import Cause
from profviewer.diff.causes.changes import CodeChanges
from profviewer.diff.causes.effects import TracedEffects, find_effects
from profviewer.diff.causes.matching import CodeChange, CodeMatch
from profviewer.diff.comparison import Comparison
from profviewer.diff.difference import Difference
from profviewer.model.function_names import bare_name
from profviewer.model.profile import Lib
from profviewer.system.progress import Progress

UNCHANGED = (CodeChange.SAME, CodeChange.REALIGNED)
_MOST_SUSPECTS = 150


class Inquiry:
    """The effects, and the suspects: the functions that they arose in or came through."""

    def __init__(self, comparison: Comparison, difference: Difference, progress: Progress) -> None:
        self.comparison, self.difference, self.progress = comparison, difference, progress
        self.changes = CodeChanges.of(comparison, difference.scope.swapped)
        self.builds, self.files = self.changes.builds, self.changes.files

    @lazy
    def effects(self) -> TracedEffects:
        # A lib that only one side sampled is a cause only of a clear change, which is traced.
        differ = any(not self.builds.is_shared(*each) for each in self.builds.partners)
        differ = differ or any(pair.differs for pair in self.files.all_pairs)
        return find_effects(self.difference, builds_differ=differ)

    @lazy
    def suspects(self) -> list[int]:
        weights: dict[int, float] = {}
        for effect in self.effects.each:
            for func, passage in effect.through.items():
                part = effect.weight * passage.share / (1 + passage.calls)
                weights[func] = weights.get(func, 0) + part
        ranked = sorted(weights, key=lambda func: -weights[func])
        return [func for func in ranked if func < self.builds.count][:_MOST_SUSPECTS]

    def name(self, func: int) -> str:
        return name_in_prose(self.difference.view.profile.func_name(func))

    def identifier(self, func: int) -> str:
        """The word by which the source calls a function."""
        return bare_name(self.difference.view.profile.func_name(func)).rpartition(".")[2]

    def change(self, func: int) -> CodeChange:
        self.progress.check()
        return self.changes.of_func(func)

    @lazy
    def words(self) -> dict[int, set[str]]:
        """The words in each suspect's source, on either side."""
        found = {}
        for func in self.suspects:
            if pair := self.files.of_func(func):
                found[func] = {
                    word
                    for side, version in enumerate(pair.sides)
                    if version is not None
                    for word in version.code.words(self.files.extent(pair, side, func))
                }
        return found

    def body_pairs(self, func: int) -> list[tuple[Body, Body]]:
        """The machine functions of both builds that hold it, where those builds differ."""
        if not any(self.builds.has_code(*each) for each in self.rebuilt_libs(func)):
            return []
        pairs = dict.fromkeys(pair for pair, _ in self.changes.pairs(func))
        return [(pair.base, pair.new) for pair in pairs if pair.base and pair.new]

    def matches(self, func: int) -> list[tuple[Body, Body, CodeMatch]]:
        self.progress.check()
        return [(base, new, self.builds.match(base, new)) for base, new in self.body_pairs(func)]

    def owns(self, func: int, bodies: Collection[Body]) -> bool:
        """Whether one of these machine functions is the function's own."""
        sides = self.builds.placed(func)
        return any(not copy.depth and copy.body in bodies for side in sides for copy in side)

    def placed(self, cause: Cause, func: int) -> Cause:
        """Point a cause at the start of a function."""
        cause.subject = func
        if pair := self.files.of_func(func):
            cause.file, rows = pair.paths[1], self.files.extent(pair, 1, func)
            cause.line = rows.start + 1 if rows else None
        return cause

    def rebuilt_libs(self, func: int) -> list[tuple[int, Lib]]:
        return [each for each in self.builds.libs_of(func) if not self.builds.is_shared(*each)]

    def is_untouched(self, func: int) -> bool:
        """Whether it is compiled, and neither its machine functions nor their data differ."""
        if not self.changes.is_compiled[func] or self.change(func) not in UNCHANGED:
            return False
        return all(m.change in UNCHANGED and not m.data for _, _, m in self.matches(func))
