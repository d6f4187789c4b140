"""The `profviewer` program."""

from __future__ import annotations

import gc
import importlib
import os
import sys

# What `system.child.ChildProcess` can start. Each module has a `serve` function.
_WORKERS = {
    "--symbol-worker": "profviewer.symbols.native.worker",
    "--load-worker": "profviewer.workspace.load_worker",
}


def main() -> int:
    # We multiply no matrices, and starting OpenBLAS's threads delays every command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if len(sys.argv) == 2 and sys.argv[1] in _WORKERS:
        return importlib.import_module(_WORKERS[sys.argv[1]]).serve()
    # Start-up and parsing make millions of objects and hardly any cycles, and each collection would
    # visit them all. A command ends soon, and the window collects from a timer of its own.
    gc.disable()
    # A thread waits this long for the GIL after each call to numpy or Qt, and a painting of the
    # window makes hundreds.
    sys.setswitchinterval(0.0001)
    from profviewer.cli.main import main as run

    status = run(sys.argv[1:])
    gc.freeze()  # the interpreter collects once more at exit
    return status


if __name__ == "__main__":
    sys.exit(main())
