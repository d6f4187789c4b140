"""Time the Firefox Profiler engine (profiler-cli) on one profile and print JSON.

    python time_peer.py profile.json.gz path/to/profiler-cli [--thread t-0]

Linux only (the daemon's CPU time and peak RSS come from /proc). Node 24 must be on PATH.

Every command starts a Node client that asks a daemon. For each step the output has:
  wall_s        what a user of the command line waits
  engine_s      wall_s minus the client's start-up, measured with "status" ("load"
                keeps the daemon's own start-up and up to 0.1 s of polling)
  daemon_cpu_s  user + system time of the daemon; the steadiest on a busy machine
  main_cpu_s    the same for its main thread: a floor for the wall time on an idle one
"first_tree" is "load" plus "top_down"; compare against its engine_s. For single queries
use main_cpu_s: the client's start-up varies by as much as a short query takes.
Each query runs once, because the engine caches its answers. The client gives up on
a query after 30 s; such a step is marked "client_timed_out" and timed until the
daemon answers again. The exit status is 1 if a step failed.
"""

from __future__ import annotations

import argparse
import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

Json = dict[str, Any]
SESSION = "timing"


class PeerError(Exception):
    """A profiler-cli command failed."""


def cpu_seconds(stat: str) -> float:
    """User + system time from a /proc stat file."""
    fields = Path(stat).read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Peer:
    """One profiler-cli daemon with a session directory of its own."""

    def __init__(self, cli: Path, directory: Path, timeout: float) -> None:
        self.cli = cli
        self.directory = directory
        self.timeout = timeout
        self.pid: int | None = None
        self.peak_rss_mb = 0.0
        self.cpu_s = 0.0
        self.main_cpu_s = 0.0
        self.steps: dict[str, Json] = {}
        self.env = {
            **os.environ,
            "PROFILER_CLI_SESSION_DIR": str(directory),
            "PROFILER_CLI_LOAD_TIMEOUT_MS": str(int(timeout * 1000)),
            "PROFILER_CLI_NO_SYMBOLICATE": "1",  # never ask a symbol server
        }

    def poll(self) -> None:
        """Refresh the daemon's figures, keeping the last ones if it is gone."""
        with contextlib.suppress(OSError, ValueError, IndexError):
            if self.pid is None:
                self.pid = json.loads((self.directory / f"{SESSION}.json").read_text())["pid"]
            self.cpu_s = cpu_seconds(f"/proc/{self.pid}/stat")
            self.main_cpu_s = cpu_seconds(f"/proc/{self.pid}/task/{self.pid}/stat")
            status = Path(f"/proc/{self.pid}/status").read_text()
            self.peak_rss_mb = int(status.split("VmHWM:")[1].split()[0]) * 1024 / 1e6

    def run(self, *args: str) -> str:
        command = [str(self.cli), *args, "--session", SESSION]
        deadline = time.monotonic() + self.timeout
        pipe = subprocess.PIPE
        with subprocess.Popen(command, env=self.env, stdout=pipe, stderr=pipe, text=True) as client:
            try:
                while time.monotonic() < deadline:
                    self.poll()
                    with contextlib.suppress(subprocess.TimeoutExpired):
                        out, err = client.communicate(timeout=0.25)
                        if client.returncode:
                            raise PeerError((err + out).strip()[:1000])
                        return out
            finally:
                client.kill()
                self.poll()
        raise PeerError(f"no answer within {self.timeout} s")

    def step(self, name: str, *commands: list[str]) -> str:
        """Time the commands as one step; return the last output ("" after a time-out)."""
        self.poll()
        cpu, main_cpu, start, out = self.cpu_s, self.main_cpu_s, time.perf_counter(), ""
        result: Json = {"commands": len(commands)}
        self.steps[name] = result
        try:
            for command in commands:
                while True:
                    try:
                        out = self.run(*command)
                        break
                    except PeerError as error:
                        late = time.perf_counter() - start > self.timeout
                        if late or "Timed out after" not in str(error):
                            result["error"] = str(error)
                            raise
                        result["client_timed_out"] = True
                        command = ["status"]
        finally:
            result["wall_s"] = round(time.perf_counter() - start, 3)
            result["daemon_cpu_s"] = round(self.cpu_s - cpu, 2)
            result["main_cpu_s"] = round(self.main_cpu_s - main_cpu, 2)
            result["peak_rss_mb"] = round(self.peak_rss_mb)
        return "" if result.get("client_timed_out") else out

    def load(self, profile: Path, attempts: int = 30) -> None:
        """Time the load. The client allows its daemon 0.5 s to start, so a busy machine retries."""
        for remaining in reversed(range(attempts)):
            try:
                self.step("load", ["load", str(profile)])
                return
            except PeerError as error:
                if named := re.search(r"as pid (\d+)", str(error)):
                    self.pid = int(named[1])
                if not remaining or "did not become ready" not in str(error):
                    raise
                self.stop()
                for leftover in self.directory.iterdir():
                    leftover.unlink(missing_ok=True)
                self.pid = None
                self.cpu_s = self.main_cpu_s = self.peak_rss_mb = 0.0

    def stop(self) -> None:
        """Ask the daemon to stop, then kill it if it is still there."""
        self.poll()
        with contextlib.suppress(subprocess.TimeoutExpired, OSError):
            subprocess.run(
                [self.cli, "stop", SESSION], env=self.env, capture_output=True, timeout=10
            )
        with contextlib.suppress(OSError):
            # The check guards against a process id that has been reused.
            if self.pid and str(self.directory) in Path(f"/proc/{self.pid}/environ").read_text(
                errors="replace"
            ):
                os.kill(self.pid, signal.SIGKILL)


def measure(peer: Peer, args: argparse.Namespace, report: Json) -> None:
    scope = ["--thread", args.thread, "--include-idle", "--json"]
    tree = ["thread", "samples-top-down", *scope]
    peer.load(args.profile.resolve())
    peer.step("top_down", tree)
    first = [peer.steps["load"], peer.steps["top_down"]]
    report["first_tree"] = {
        key: round(sum(step[key] for step in first), 3)
        for key in ("wall_s", "daemon_cpu_s", "main_cpu_s")
    }
    report["first_tree"]["peak_rss_mb"] = round(peer.peak_rss_mb)
    overheads = []
    for _ in range(3):
        start = time.perf_counter()
        status = json.loads(peer.run("status", "--json"))
        overheads.append(time.perf_counter() - start)
    report["client_overhead_s"] = round(sorted(overheads)[1], 3)
    if args.first_tree_only:
        return

    peer.step("bottom_up", ["thread", "samples-bottom-up", *scope])
    query = ["thread", "functions", "--limit", "20", *scope]
    functions = json.loads(peer.step("functions", query) or peer.run(*query))["functions"]
    if not functions:
        raise PeerError(f"thread {args.thread} has no samples")
    hottest = functions[0]["functionHandle"]
    report["hottest"] = functions[:3]
    peer.step("search", [*tree, "--search", args.search])
    peer.step("focus", [*tree, "--root-at", hottest])
    peer.step("merge", [*tree, "--merge", hottest])
    # Last, because profiler-cli 0.10.0 goes on applying a zoom after it is cleared.
    seconds = (status["rootRange"]["end"] - status["rootRange"]["start"]) / 1000
    peer.step("zoom", ["zoom", "push", f"{seconds * 0.25:.6f},{seconds * 0.75:.6f}"], tree)


def main() -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("profile", type=Path)
    parser.add_argument("cli", type=Path, help="the profiler-cli executable")
    parser.add_argument("--thread", default="t-0")
    parser.add_argument("--search", default="decode_11(")
    parser.add_argument("--timeout", type=float, default=600, help="seconds per step")
    parser.add_argument("--first-tree-only", action="store_true")
    args = parser.parse_args()
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(143))  # still stop the daemon

    report: Json = {"profile": args.profile.name}
    with tempfile.TemporaryDirectory(prefix="peer-") as directory:
        peer = Peer(args.cli.absolute(), Path(directory), args.timeout)
        try:
            measure(peer, args, report)
        except (PeerError, OSError) as error:
            report["error"] = str(error)
            with contextlib.suppress(OSError):
                log = (Path(directory) / f"{SESSION}.log").read_text(errors="replace")
                report["daemon_log_tail"] = log[-600:]
        finally:
            peer.stop()
    for step in peer.steps.values():
        overhead = step.pop("commands") * report.get("client_overhead_s", 0.0)
        step["engine_s"] = round(max(step["wall_s"] - overhead, 0.0), 3)
    if "first_tree" in report:
        first = peer.steps["load"]["engine_s"] + peer.steps["top_down"]["engine_s"]
        report["first_tree"]["engine_s"] = round(first, 3)
    report.update(steps=peer.steps, peak_rss_mb=round(peer.peak_rss_mb))
    print(json.dumps(report, indent=2))
    return int("error" in report)


if __name__ == "__main__":
    sys.exit(main())
