"""Prints the table of paired runs in docs/verdicts.md, from the files that record.sh wrote.

python -m tests.diff.calibration.paired FOLDER NAME FUNCTION [DRAWS]

Where the extra work lies in two functions, FUNCTION names both with a comma, and either counts.
"""

import sys
from pathlib import Path

import numpy as np

from profviewer.diff.gate import Gate
from profviewer.diff.saved.reading import open_saved
from profviewer.diff.stats.verdicts import Verdict
from profviewer.workspace.options import OpenOptions
from tests.diff.calibration.paired.replay import Pool, has_verdict

PLANS = (
    ("+10% in it, in turns", "turns-10-00", 20),
    ("+5% in it, duet", "duet-05-00", 30),
    ("+3% in it, duet", "duet-03-00", 30),
    ("+10% all round fails the gate, duet", "duet-00-10", 15),
    ("Itself, in turns", "turns-00-00", 20),
    ("Itself, duet", "duet-00-00", 30),
)


def load(path, function):
    comparison = open_saved(path, OpenOptions()).comparison
    difference = comparison.difference()
    quantum, duet = difference.quanta.mean(), comparison.pairing.duet
    pool = Pool(difference._costs, difference._inlining(), quantum, duet)
    named, weight = difference.view.funcs.named, difference.judgement.rows.base.__getitem__
    return pool, [max(named(name), key=weight) for name in function.split(",")]


def row(folder, name, function, draws, title, plan, pairs):
    pool, funcs = load(folder / f"{name}-{plan}.pvcmp", function)
    is_itself, rng = plan.endswith("00-00"), np.random.default_rng(1)
    limit = 5 if plan.endswith("00-10") else None

    def found(judgement):
        if is_itself:
            return has_verdict(judgement)
        if limit:
            return Gate.of(judgement, limit).fails
        return (judgement.verdict[funcs] == Verdict.SLOWER).any()

    outcomes = []
    for _ in range(draws):
        drawn = pool.drawn(rng, pairs, shuffle_sides=is_itself)
        looks = list(drawn.looks(limit))
        # Someone may stop at any look, so a false verdict at any of them counts.
        stopped = any(map(found, looks)) if is_itself else found(looks[-1])
        outcomes.append((found(drawn.judged()), stopped, len(looks) + 2))
    fixed, stopped, lengths = np.transpose(outcomes)
    whole = pool.judged()
    rows, total, func = whole.rows, whole.total, funcs[0]
    print(
        f"| {name} | {title} | {pairs} of {pool.count} | {rows.base[func] / total.base[0]:.0%} "
        f"| {rows.excess[func] / rows.base[func]:+.1%} | {fixed.mean():.0%} "
        f"| {stopped.mean():.0%} | {np.median(lengths):.0f} |",
        flush=True,
    )


if __name__ == "__main__":
    folder, name, function, *draws = sys.argv[1:]
    print("| Program | Change | Pairs | Share | Measured | `--pairs` | Stopping early | Used |")
    for plan in PLANS:
        if (Path(folder) / f"{name}-{plan[1]}.pvcmp").exists():
            row(Path(folder), name, function, int(*draws or [100]), *plan)
