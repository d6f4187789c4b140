"""The `profviewer` program."""

from __future__ import annotations

import os
import sys


def main() -> int:
    # A frozen bundle has no interpreter to start, so its worker processes enter here.
    if sys.argv[1:] == ["--symbol-worker"]:
        from profviewer.symbols.native.worker import serve

        return serve()
    if getattr(sys, "frozen", False):
        import multiprocessing

        multiprocessing.freeze_support()
    # We multiply no matrices, and starting OpenBLAS's threads delays every command.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from profviewer.cli.main import main as run

    return run(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
