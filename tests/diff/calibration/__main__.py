"""Prints the calibration tables of docs/verdicts.md.

python -m tests.diff.calibration [TRIALS]   simulated runs
python -m tests.diff.calibration DIR        the runs that record.sh left in DIR
"""

import itertools
import random
import sys
from pathlib import Path

from profviewer.diff.comparison import Comparison
from profviewer.diff.stats.verdicts import Verdict
from profviewer.workspace.opening import open_session
from tests.diff.calibration.simulation import SCENARIOS, detections, false_alarms

DRAWS = 100


def simulated(trials):
    print("| Simulated runs | False alarms | 20% slowdown found |\n|---|---:|---:|")
    for title, scenario in SCENARIOS.items():
        rates = false_alarms(scenario, trials), detections(scenario, trials)
        print(f"| {title} | {rates[0]:.1%} | {rates[1]:.0%} |", flush=True)


def changes(base, new):
    """Return the ranked (name, verdict) of the functions that have one."""
    difference = Comparison(base, new).difference()
    name, verdict = difference.view.profile.func_name, difference.judgement.verdict
    return [(name(func), Verdict(verdict[func])) for func in difference.changed().tolist()]


def has(found, name, verdict):
    return any(name in each and said == verdict for each, said in found)


def planted_changes_found(found):
    innocent = ("::interest", "::accrue")
    return (
        has(found[:1], "lookup_accounts", Verdict.SLOWER)
        and has(found, "parse_amounts", Verdict.FASTER)
        and not any(has(found, n, v) for n in innocent for v in (Verdict.SLOWER, Verdict.FASTER))
    )


def recorded(folder):
    plain, slow, changed = (
        [open_session(path) for path in sorted(folder.glob(pattern))]
        for pattern in ("a/run*.json.gz", "a/slow*.json.gz", "b/run*.json.gz")
    )
    rng, count = random.Random(1), len(plain)
    draws = [rng.sample(range(count), 6) for _ in range(DRAWS)]
    # Three runs in a row share the machine's mood, which is the harder case.
    blocks = [
        [*range(first, first + 3), *range(second, second + 3)]
        for first, second in itertools.permutations(range(count - 2), 2)
        if abs(first - second) >= 3
    ]
    print(
        "| Recorded runs | Comparisons | False alarms | 20% slowdown found | Three changes right |"
    )
    print("|---|---:|---:|---:|---:|")
    for title, picks, size in (
        ("3 a side, drawn at random", draws, 3),
        ("3 a side, each side's recorded in a row", blocks, 3),
        ("1 a side", draws, 1),
    ):
        outcomes = []
        for pick in picks:
            base = [plain[at] for at in pick[:size]]
            same, slower, other = (
                changes(base, [runs[at] for at in pick[3 : 3 + size]])
                for runs in (plain, slow, changed)
            )
            found = has(slower, "hash_memos", Verdict.SLOWER)
            outcomes.append((bool(same), found, planted_changes_found(other)))
        rates = " | ".join(f"{sum(each) / len(picks):.1%}" for each in zip(*outcomes, strict=True))
        print(f"| {title} | {len(picks)} | {rates} |", flush=True)


if __name__ == "__main__":
    argument = sys.argv[1] if len(sys.argv) > 1 else "1000"
    simulated(int(argument)) if argument.isdigit() else recorded(Path(argument))
