"""A perf that attaches as the real one does, and leaves a profile that the program chose."""

import sys

# A program's last argument is folded stacks, with commas for line ends.
_ATTACHING = """\
import os, signal, sys
words = sys.argv[1:]
if "-h" in words:
    sys.exit("--control <fd:ctl-fd[,ack-fd]>")
if "-p" in words:
    after = dict(zip(words, words[1:]))
    with open(f"/proc/{after['-p']}/cmdline") as line, open(after["-o"], "w") as output:
        output.write(line.read().split("\\0")[-2].replace(",", "\\n"))
    signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
    os.write(int(after["--control"].split(",")[1]), b"ack\\n")
    signal.sigwait([signal.SIGINT])
"""
QUICK, SLOW = "'main;f 1000,main;g 4000,'", "'main;f 2000,main;g 4000,'"


def attaching_perf(tools):
    tools.script("perf", _ATTACHING, f"{sys.executable} -IS")
