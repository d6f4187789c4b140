"""The experiment itself: a warm-up, then pairs of runs until there is an answer."""

from __future__ import annotations

import contextlib
import gc
import math
import os
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal

from profviewer.ab.contender import Contender
from profviewer.ab.machine import describe_machine, duet_cores, sampling_rates
from profviewer.diff.comparison import Comparison
from profviewer.diff.experiment import Experiment, RunFacts
from profviewer.diff.saved.reading import stored_profile
from profviewer.diff.saved.writing import ComparisonWriter
from profviewer.diff.stopping import Standing
from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.record.measuring import Take, Usage, measure
from profviewer.record.plan import RecordRequest, make_plans
from profviewer.symbols.symbolizer import Symbolizer
from profviewer.system.progress import SILENT, Cancelled, Progress
from profviewer.workspace.options import OpenOptions
from profviewer.workspace.session import Session

LEAST_PAIRS = 3  # whatever the budget, since fewer say next to nothing of the noise
_LOOK_SHARE = 0.2  # of the time, at most, goes to looking at the results so far
# With no budget given: the time that this many pairs take, within these bounds.
_USUAL_PAIRS, _USUAL_SECONDS = 30, (120, 300)

Ended = Literal["decided", "budget", "pairs", "interrupted"]


@frozen()
class Design:
    """What to run, and for how long."""

    requests: tuple[RecordRequest, RecordRequest]
    titles: tuple[str, str]
    duet: bool = False
    budget: float | None = None  # seconds, from the end of the warm-up
    pairs: int | None = None  # with a number, the results do not end the experiment


class Runner:
    """Call `warm_up`, then `run`. `writer` then has the runs. Nothing is read while one is made."""

    def __init__(
        self, design: Design, options: OpenOptions, judge: Callable[[Comparison], Standing]
    ) -> None:
        if design.duet and not hasattr(os, "sched_setaffinity"):
            raise ProfileError("--duet needs Linux, which can keep two programs on the same cores")
        self.writer = ComparisonWriter()
        self.spent = 0.0  # seconds, from the end of the warm-up to that of the last pair
        self.cores: list[int] = []
        self.is_timed_alone = True  # or the wall time includes the recorder's start and end
        options = options.for_many_runs()
        self._design, self._options, self._judge = design, options, judge
        self._facts: tuple[list[RunFacts], list[RunFacts]] = [], []
        self._sessions: tuple[list[Session], list[Session]] = [], []
        self._ended: Ended = "pairs"
        self._symbolizer = Symbolizer(None, options.symbols)  # reads each build's symbols once
        plans = make_plans(design.requests, sampling_rates())
        self.contenders = [
            Contender(side, plan, options, self._symbolizer)
            for side, plan in zip(("base", "new"), plans, strict=True)
        ]

    @property
    def pairs(self) -> int:
        return len(self._facts[0])

    @property
    def budget(self) -> float:
        if self._design.budget or self._design.pairs:
            return self._design.budget or math.inf
        least, most = _USUAL_SECONDS
        return min(max(self.spent / max(self.pairs, 1) * (_USUAL_PAIRS + 0.5), least), most)

    def comparison(self) -> Comparison:
        """Compare the pairs so far."""
        experiment = Experiment(
            mode="duet" if self._design.duet else "turns",
            base=tuple(self._facts[0]),
            new=tuple(self._facts[1]),
            # Whoever presses Ctrl-C has seen the results so far.
            sequential=self._design.pairs is None or self._ended == "interrupted",
            commands=self._design.titles,
            machine=describe_machine(),
            ended=self._ended,
        )
        return Comparison(*self._sessions, experiment)

    def warm_up(self, progress: Progress, check: Callable[[Comparison], object]) -> None:
        """Run each once, uncounted. `check` may refuse the two before more time is spent."""
        with self._pair("in the warm-up", progress, together=False) as (takes, usages):
            base, new = (self._read(side, take, "warm-up") for side, take in enumerate(takes))
            check(Comparison([base], [new]))
        parallelism = max(usage.cpu_ms / usage.wall_ms for usage in usages)
        if self._design.duet:
            self.cores = duet_cores(parallelism)
        cpu_ms = max(usage.cpu_ms for usage in usages)
        if (rates := sampling_rates(parallelism, cpu_ms)) != sampling_rates():
            plans = make_plans(self._design.requests, rates)
            for contender, plan in zip(self.contenders, plans, strict=True):
                contender.plan = plan

    def run(self, progress: Progress, show: Callable[[str], None]) -> None:
        """`show` gets the interval after each pair. Cancelling keeps the whole pairs."""
        design, began, next_look, text = self._design, time.monotonic(), 0.0, ""
        while self.pairs != design.pairs:
            if self.pairs >= LEAST_PAIRS and self.spent * (1 + 1 / self.pairs) > self.budget:
                self._ended = "budget"
                return
            try:
                self._add_pair(progress)
            except Cancelled:
                self._ended = "interrupted"
                return
            is_done = False
            if self.pairs >= LEAST_PAIRS and (now := time.monotonic()) >= next_look:
                is_done, text = self._look()
                next_look = now + (time.monotonic() - now) / _LOOK_SHARE
            # The program runs with the collector off. What is left now stays to the end.
            gc.collect()
            gc.freeze()
            self.spent = time.monotonic() - began
            show(text)
            if is_done and design.pairs is None:
                self._ended = "decided"
                return

    def close(self) -> None:
        self._symbolizer.close()

    def _add_pair(self, progress: Progress) -> None:
        number = self.pairs + 1
        when = f"in pair {number}" + ", while the other ran too" * self._design.duet
        with self._pair(when, progress, self._design.duet) as (takes, usages):
            for side, (take, usage) in enumerate(zip(takes, usages, strict=True)):
                session = self._read(side, take, f"run{number}")
                self._sessions[side].append(self._as_saved(side, session))
                facts = RunFacts(usage.start, usage.wall_ms)
                if take.is_held:
                    facts = replace(facts, cpu_ms=usage.cpu_ms, peak_bytes=usage.peak_bytes)
                self.is_timed_alone &= take.is_held
                self._facts[side].append(facts)

    @contextlib.contextmanager
    def _pair(
        self, when: str, progress: Progress, together: bool
    ) -> Iterator[tuple[Sequence[Take], Sequence[Usage]]]:
        """Run both sides, in random order. Their files last until the block is left."""
        order, usages = random.sample([0, 1], 2), dict[int, Usage]()
        with contextlib.ExitStack() as stack:
            takes = [stack.enter_context(contender.take()) for contender in self.contenders]
            for sides in [order] if together else [order[:1], order[1:]]:
                progress.check()
                measured = measure([takes[side] for side in sides], self.cores, progress)
                for side, usage in zip(sides, measured, strict=True):
                    self.contenders[side].check(takes[side], usage.status, when)
                    usages[side] = usage
            yield takes, [usages[0], usages[1]]

    def _read(self, side: int, take: Take, name: str) -> Session:
        contender = self.contenders[side]
        # Not to be cancelled, so that a pair is added whole.
        return contender.read(take, f"{contender.side}/{name}", SILENT)

    def _as_saved(self, side: int, session: Session) -> Session:
        """Add a run to the file, and open it from there: each look sees what the answer will."""
        profile = stored_profile(self.writer.add(side, session), self._options.read, session.name)
        saved = Session(profile, session.path, session.options, session.symbolizer)
        if session.options.symbolicate:
            saved.show(profile)
        return saved

    def _look(self) -> Standing:
        try:
            return self._judge(self.comparison())
        except ProfileError as error:  # as when no run has yet reached a function that is named
            return Standing(False, str(error))
