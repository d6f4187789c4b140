"""With a real perf, the recording holds the program's whole run and nothing else."""

import os
import re
import resource
import shutil
import signal
import subprocess

import pytest

from profviewer.record import held
from profviewer.record.plan import RecordRequest, make_plan
from profviewer.record.stacks import Walk
from tests.record.stand_ins import Tools, run, start

FAULTS = ("-e", "page-faults/period=1/u")
# Touches 200 pages, is stopped or waits for a signal, and touches 300 more.
PROGRAM = """\
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>
#define TOUCH(name, pages) void name(void) { \\
  char *p = mmap(0, pages * 65536, 3, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0); \\
  madvise(p, pages * 65536, MADV_NOHUGEPAGE); \\
  for (int i = 0; i < pages; i++) p[i * 65536] = 1; }
TOUCH(before, 200)
TOUCH(after, 300)
int main(int count, char **words) {
  sigset_t all; int number, pid = getpid();
  sigfillset(&all); sigprocmask(SIG_BLOCK, &all, 0);
  before();
  write(1, "ready\\n", 6);
  if (count == 1) sigwait(&all, &number);
  else if (fork()) raise(SIGSTOP);
  else { while (getppid() == pid) { usleep(100000); kill(pid, SIGCONT); } _exit(0); }
  after();
  return 4;
}
"""

pytestmark = pytest.mark.usefixtures("real_perf")


def build(work, code, *flags):
    (work / "app.c").write_text(code)
    subprocess.run(["cc", "-w", *flags, "app.c", "-o", "app"], check=True)


def symbols(path):
    words = ["perf", "script", "-i", path, "-G", "-F", "ip,sym"]
    lines = subprocess.run(words, capture_output=True, text=True, check=True).stdout.splitlines()
    return [line.split()[-1] for line in lines]


@pytest.mark.parametrize("name", ["stop", "SIGHUP", "SIGTERM", "SIGQUIT", "SIGUSR1", "SIGUSR2"])
def test_a_stop_or_a_signal_to_the_group_loses_nothing(work, name):
    build(work, PROGRAM)
    words = ["./app", *["stop"] * (name == "stop")]
    process = start("record", "-o", "out", *FAULTS, "--call-graph", "fp", "--", *words)
    assert process.stdout.readline() == "ready\n"
    if name != "stop":
        os.killpg(process.pid, signal.Signals[name])
    process.communicate()
    found = symbols("out")
    assert (process.returncode, found.count("before"), found.count("after")) == (4, 200, 300)


def test_only_the_program_is_counted(work):
    code = "#include <unistd.h>\nvoid _start(void) { _exit(0); }"
    build(work, code, "-static", "-nostartfiles")
    assert run("record", "-o", "out", *FAULTS, "--", "./app")[0] == 0
    assert {*symbols("out")} <= {"_start", "_exit", "_Exit"} and symbols("out")


@pytest.mark.parametrize("attaches", [True, False])
def test_the_program_runs_once_untraced_with_the_signals_that_it_was_given(
    tmp_path, monkeypatch, attaches
):
    if not attaches:
        text = f'case " $* " in *" -- "*) exec {shutil.which("perf")} "$@";; esac; exit 1'
        wrapper = Tools(tmp_path / "bin").script("perf", text)
        monkeypatch.setenv("PATH", f"{wrapper.parent}:{os.environ['PATH']}")
    words = ["grep", "-E", "SigIgn|SigBlk|TracerPid", "/proc/self/status"]
    plain = subprocess.run(words, capture_output=True, text=True).stdout
    assert run("record", "-o", "out", "--", *words)[:2] == (0, plain)


def test_a_set_id_program_is_not_traced(work):
    (work / "app").touch()
    assert not held.is_privileged([work / "app"])
    (work / "app").chmod(0o4700)
    assert held.is_privileged([work / "app"])


def test_dwarf_stacks_get_a_larger_buffer(work):
    if 0 <= resource.getrlimit(resource.RLIMIT_MEMLOCK)[0] < os.cpu_count() << 21:
        pytest.skip("needs more memory that may be locked")
    plan = make_plan(RecordRequest(("true",), events=FAULTS[1:], walk=Walk.DWARF))
    assert re.search(r" -m \d+M", " ".join(plan.setup.words))
