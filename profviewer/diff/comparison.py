"""Two sides, each of one or more open runs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path

from profviewer.analysis.cache import lazy
from profviewer.analysis.own_language import is_hidden_by_runtime, language_title
from profviewer.analysis.query import Query
from profviewer.diff.difference import Difference, Scope
from profviewer.diff.experiment import Experiment
from profviewer.diff.match.join import join
from profviewer.diff.match.threads import Pool, ThreadPair, pair_threads
from profviewer.diff.pairing import find_pairing
from profviewer.diff.titles import side_titles
from profviewer.errors import ProfileError
from profviewer.symbols.maps.apply import on_original_sources
from profviewer.text import cut_end
from profviewer.workspace.options import OpenOptions
from profviewer.workspace.session import Session

_LONGEST_TITLE = 80


class Comparison:
    """Takes symbolicated sessions. `session` holds the joined profile, which queries refer to."""

    def __init__(
        self,
        base: Sequence[Session],
        new: Sequence[Session],
        experiment: Experiment | None = None,
        saved_in: Path | None = None,
    ) -> None:
        self.saved_in = saved_in
        self.sides, self.experiment = (tuple(base), tuple(new)), experiment
        self.runs = (*base, *new)
        # A session gets a new engine when a library is located; the join is of these.
        self.engines = [run.engine for run in self.runs]
        self.joined = join(
            [on_original_sources(run.profile) for run in self.runs],
            len(base),
            [str(run.path or run.name) for run in self.runs],
        )
        self.pairing = find_pairing([run.profile for run in self.runs], len(base), experiment)
        self.session = Session(self.joined.profile, None, OpenOptions(symbolicate=False))

    @lazy
    def titles(self) -> list[str]:
        """What to call each side: the command that we ran, or else its files."""
        if self.experiment and all(self.experiment.commands):
            return [cut_end(command, _LONGEST_TITLE) for command in self.experiment.commands]
        return side_titles([[run.path for run in side] for side in self.sides])

    @lazy
    def pairs(self) -> tuple[ThreadPair, ...]:
        base, new = ([run.profile for run in side] for side in self.sides)
        return pair_threads(base, new)

    @lazy
    def thread_pools(self) -> list[tuple[int, Pool]]:
        """The side and pool of each of the joined profile's threads."""
        sides = (self.joined.thread_run >= self.joined.base_count).astype(int).tolist()
        return list(zip(sides, map(Pool.of, self.joined.profile.threads), strict=True))

    def threads_of(self, pairs: Iterable[ThreadPair]) -> tuple[int, ...]:
        """Return the joined profile's threads that belong to these pairs."""
        wanted = {(side, pool) for p in pairs for side, pool in enumerate((p.base, p.new))}
        return tuple(index for index, pool in enumerate(self.thread_pools) if pool in wanted)

    def pairs_named(self, wanted: Iterable[str | int]) -> tuple[ThreadPair, ...]:
        """Choose by name, by "all", or by index in the first base run. A pool is taken whole."""
        chosen: set[ThreadPair] = set()
        for text in map(str, wanted):
            pools = self._pools_named(text)
            chosen.update(p for p in self.pairs if p.base in pools or p.new in pools)
        return tuple(pair for pair in self.pairs if pair in chosen)

    def default_query(self) -> Query:
        threads = tuple(range(len(self.joined.thread_run)))
        return Query(threads=threads, fold_inlines=bool(self.joined.uneven_inlines))

    @lazy
    def hidden_language(self) -> str | None:
        """The language whose functions an interpreter's own hide in every run, if there is one."""
        if not all(is_hidden_by_runtime(run.profile) for run in self.runs):
            return None
        return language_title(self.runs[-1].profile) or "Script"

    def difference(self, query: Query | None = None, scope: Scope | None = None) -> Difference:
        view = self.session.view(query or self.default_query())
        return Difference(self.joined, view, scope or Scope(), self.pairing)

    def inputs(self) -> set[Path]:
        """The files that it was read from, and the binaries and sources that they name."""
        files = [self.saved_in] if self.saved_in else [run.path for run in self.runs if run.path]
        profile = self.joined.profile
        named = [*(lib.path for lib in profile.libs), *profile.texts(profile.sources.path)]
        return {*files, *(Path(name.removeprefix("file://")) for name in named)}

    def close(self) -> None:
        for session in (*self.runs, self.session):
            session.close()

    def _pools_named(self, text: str) -> set[Pool]:
        threads, first = self.joined.profile.threads, self.runs[0].profile.threads
        if text.isdecimal() and int(text) < len(first):
            return {Pool.of(first[int(text)])}
        pools = {
            pool
            for thread in threads
            for pool in [Pool.of(thread)]
            if text in ("all", thread.name, pool.thread, str(pool))
        }
        if not pools and text != "all":
            known = sorted({thread.name for thread in threads})
            listed = ", ".join(known[:20]) + (", …" if len(known) > 20 else "")
            raise ProfileError(
                f"neither side has a thread {text!r}; give a name ({listed}), an index of "
                f"{self.runs[0].name} from 0 to {len(first) - 1}, or 'all'"
            )
        return pools
