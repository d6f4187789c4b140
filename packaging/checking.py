"""What the checks of other systems share."""

from __future__ import annotations

import contextlib
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[1]
FIRST_FILE = "native/a/run1.json.gz"
SECOND_FILE = "typescript/run.json.gz"
PATIENCE = 600  # seconds


def require(holds: object, claim: str) -> None:
    if not holds:
        sys.exit(f"FAILED: {claim}")
    print(f"ok: {claim}", flush=True)


def wait_until(holds: Callable[[], object], claim: str, process: subprocess.Popen[bytes]) -> None:
    """Give up at once if the process that should bring it about has ended."""
    deadline = time.monotonic() + PATIENCE
    while not holds() and process.poll() is None and time.monotonic() < deadline:
        time.sleep(0.5)
    require(holds(), claim)


def enter_copy_of_demos(folder: Path) -> None:
    """Go where the two files are. The demos themselves never join the recent files."""
    os.chdir(shutil.copytree(ROOT / "resources/demos", folder / "demos"))


def has_loaded(settings: Path, file: str) -> bool:
    """A file joins the recent ones when its page is shown."""
    return settings.exists() and Path(file).name in settings.read_text("utf-8")


@contextlib.contextmanager
def running(command: Sequence[str | Path], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
    with subprocess.Popen(command, stdin=subprocess.DEVNULL, **options) as process:
        try:
            yield process
        finally:
            process.kill()
