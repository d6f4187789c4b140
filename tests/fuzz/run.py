"""Fuzzes our parsers. Run by hand, on Linux or macOS, from the root of the checkout:

    python -m tests.fuzz.run                       # every parser, ten minutes each
    python -m tests.fuzz.run gecko pprof --seconds 20
    python -m tests.fuzz.run gecko --replay FILE

The only outcomes allowed are a result and a ProfileError. Any other exception, a warning, an input
that takes seconds of CPU, or one that takes hundreds of megabytes, is a finding, and is saved.
"""

import argparse
import contextlib
import random
import resource
import signal
import sys
import tempfile
import time
import traceback
import warnings
from pathlib import Path

from profviewer.errors import ProfileError
from tests.fuzz.mutations import mutate
from tests.fuzz.targets import TARGETS

CPU_SECONDS = 3
GROWTH_BYTES = 400 << 20
ADDRESS_SPACE = 6 << 30
POOL = 200


class Hang(BaseException):
    pass


def _hang(number, frame):
    raise Hang(f"more than {CPU_SECONDS} s of CPU")


def _peak_memory():
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def attempt(target, data, file):
    """Return the message of the refusal, or None for a result. Raises whatever is a finding."""
    peak, message = _peak_memory(), None
    signal.setitimer(signal.ITIMER_PROF, CPU_SECONDS)
    try:
        target.parse(data, file)
    except ProfileError as error:
        message = str(error)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
    if _peak_memory() - peak > GROWTH_BYTES or "enough memory" in (message or ""):
        raise MemoryError("a huge allocation")
    if "MemoryError" in (message or ""):
        raise MemoryError(message)
    return message


def fuzz(name, seconds, seed, folder, file):
    """Return the number of distinct findings."""
    target, rng = TARGETS[name], random.Random(seed)
    seeds = target.inputs()
    pool, findings, runs, accepted = list(seeds), set(), 0, 0
    began = time.process_time()
    while time.process_time() < began + seconds:
        data = mutate(rng, rng.choice(rng.choice((seeds, pool))))
        runs += 1
        try:
            if attempt(target, data, file) is not None:
                continue
        except (Exception, Hang) as error:  # noqa: BLE001 (finding these is the purpose)
            last = traceback.extract_tb(error.__traceback__)[-1]
            if (place := (type(error), last.filename, last.lineno)) not in findings:
                findings.add(place)
                folder.mkdir(parents=True, exist_ok=True)
                (saved := folder / f"{name}-{seed}-{runs}.bin").write_bytes(data)
                print(
                    f"FINDING {saved}",
                    *traceback.format_exception(error, limit=-4),
                    sep="\n",
                    flush=True,
                )
            continue
        # Inputs that still parse are damaged further, so that faults add up.
        accepted += 1
        if len(data) < 2 * max(map(len, seeds)):
            pool = [*pool[-POOL:], data]
    cpu = time.process_time() - began
    print(
        f"{name}: {runs:,} executions in {cpu:.0f} s of CPU, {accepted:,} accepted, "
        f"{len(findings)} findings (seed {seed})",
        flush=True,
    )
    return len(findings)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("parsers", nargs="*", metavar="PARSER", help=", ".join(TARGETS))
    parser.add_argument("--seconds", type=float, default=600, help="of CPU, for each parser")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--findings", type=Path, default=Path("build/fuzz"), help="where inputs go")
    parser.add_argument("--replay", type=Path, help="parse one saved input")
    arguments = parser.parse_args()
    if unknown := set(arguments.parsers) - set(TARGETS):
        parser.error(f"no such parser: {', '.join(unknown)}")
    warnings.simplefilter("error")
    signal.signal(signal.SIGPROF, _hang)
    with contextlib.suppress(ValueError):  # macOS has no such limit
        resource.setrlimit(resource.RLIMIT_AS, (ADDRESS_SPACE, ADDRESS_SPACE))
    findings = 0
    with tempfile.TemporaryDirectory() as scratch:
        file = Path(scratch, "input")
        for name in arguments.parsers or TARGETS:
            if arguments.replay:
                print(attempt(TARGETS[name], arguments.replay.read_bytes(), file) or "accepted")
            else:
                findings += fuzz(name, arguments.seconds, arguments.seed, arguments.findings, file)
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
