"""RunPairs the threads of two sides by process and thread name. Ids mean nothing across runs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from profviewer.diff.match.names import pool_name
from profviewer.frozen import frozen
from profviewer.model.profile import Profile, Thread


@dataclass(frozen=True, order=True)
class Pool:
    """The threads of one name in the processes of one name. Numbers in names do not count."""

    process: str
    thread: str

    @classmethod
    def of(cls, thread: Thread) -> Pool:
        process = thread.process_name or thread.process_type
        return cls(pool_name(process), pool_name(thread.name))

    def __str__(self) -> str:
        return (
            self.thread
            if self.process in (self.thread, "default")
            else f"{self.thread} ({self.process})"
        )


@frozen()
class ThreadPair:
    """A pool that one side lacks is paired with None. It still counts: its work is gone, or new."""

    base: Pool | None
    new: Pool | None


def pools(runs: Sequence[Profile]) -> dict[Pool, float]:
    """Return each pool's weight in a run, heaviest first."""
    weights: dict[Pool, float] = defaultdict(float)
    for run in runs:
        for thread in run.threads:
            weights[Pool.of(thread)] += abs(thread.samples.total_weight()) / len(runs)
    return dict(sorted(weights.items(), key=lambda item: -item[1]))


def pair_threads(base: Sequence[Profile], new: Sequence[Profile]) -> tuple[ThreadPair, ...]:
    """Pair every pool of both sides, the base's heaviest first."""
    old_pools, new_pools = pools(base), pools(new)
    renamed = _renamed_processes(old_pools, new_pools)
    pairs, unpaired = [], dict.fromkeys(new_pools)
    for pool in old_pools:
        process = renamed.get(pool.process, pool.process)
        # A thread that was never named carries the program's name.
        candidates = (Pool(process, pool.thread), Pool(process, renamed.get(pool.thread, "")))
        other = next((other for other in candidates if other in unpaired), None)
        if other is not None:
            del unpaired[other]
        pairs.append(ThreadPair(pool, other))
    return (*pairs, *(ThreadPair(None, pool) for pool in unpaired))


def _renamed_processes(base: dict[Pool, float], new: dict[Pool, float]) -> dict[str, str]:
    """Two builds often have two file names: pair them if each side has one busy stranger."""
    old_names, new_names = ({p.process for p, w in side.items() if w} for side in (base, new))
    gone, added = old_names - new_names, new_names - old_names
    return {gone.pop(): added.pop()} if len(gone) == len(added) == 1 else {}
