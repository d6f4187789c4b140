"""The `profviewer` program."""

from __future__ import annotations

import atexit
import gc
import importlib
import os
import sys

# What `system.child.ChildProcess` can start. Each module has a `serve` function.
_WORKERS = {
    "--symbol-worker": "profviewer.symbols.native.worker",
    "--load-worker": "profviewer.workspace.load_worker",
}
_CANNOT_RUN = 2
_INTERNAL_ERROR = 70  # EX_SOFTWARE


def program() -> int:
    """Run `main`, and end without freeing each module and object, which takes 30 ms."""
    statuses: list[int] = []
    atexit.register(_end, statuses)  # the first to be registered is the last to run
    statuses.append(main())
    return statuses[0]


def _end(statuses: list[int]) -> None:
    if statuses:
        for stream in filter(None, (sys.stdout, sys.stderr)):
            stream.flush()  # if this raises, the interpreter goes on to end as usual
        os._exit(statuses[0])


def main() -> int:
    # We multiply no matrices, and starting OpenBLAS's threads delays every command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if sys.platform == "win32":
        # A double-click starts us in the profile's folder, where Windows would look for an editor.
        os.environ["NODEFAULTCURRENTDIRECTORYINEXEPATH"] = "1"
    if len(sys.argv) == 2 and sys.argv[1] in _WORKERS:
        return importlib.import_module(_WORKERS[sys.argv[1]]).serve()
    from profviewer.system.leaving import leave_on_signals

    leave_on_signals()
    # Start-up and parsing make millions of objects and hardly any cycles, and each collection would
    # visit them all. A command ends soon, and the window collects from a timer of its own.
    gc.disable()
    # A thread waits this long for the GIL after each call to numpy or Qt, and a painting of the
    # window makes hundreds.
    sys.setswitchinterval(0.0001)
    try:
        from profviewer.cli.main import main as run

        status = run(sys.argv[1:])
    except Exception as error:  # noqa: BLE001 (Python would exit with 1, which means a regression)
        return _report_crash(error)
    gc.freeze()  # the interpreter collects once more at exit
    return status


def _report_crash(error: Exception) -> int:
    import contextlib
    import traceback

    if isinstance(error, BrokenPipeError):  # of standard error, while a fault was being told
        return _CANNOT_RUN
    if isinstance(error, ImportError):
        status, text = _CANNOT_RUN, f"profviewer: a library cannot be loaded: {error}"
    else:
        trace = "".join(traceback.format_exception(error))
        status, text = _INTERNAL_ERROR, f"{trace}profviewer: internal error; please report it"
    with contextlib.suppress(OSError):  # standard error may be what failed
        print(text, file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(program())
