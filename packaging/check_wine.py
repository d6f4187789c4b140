"""The steps of `check-wine`, which has set Wine and a display up. This runs on Linux."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
import time
from pathlib import Path

from answers import COMMANDS
from checking import (
    FIRST_FILE,
    PATIENCE,
    ROOT,
    SECOND_FILE,
    enter_copy_of_demos,
    has_loaded,
    require,
    running,
    wait_until,
)
from PySide6.QtGui import QGuiApplication, QImage

from profviewer.workspace.loading import BIG_BYTES


class Wine:
    """Windows' Python on the checkout, with no settings or cache from an earlier run."""

    def __init__(self, work: Path) -> None:
        self.python = ("wine", str(work / "python/python.exe"))
        self.environment = os.environ | {
            "PYTHONPATH": f"Z:{ROOT};Z:{work}/site",
            "PYTHONPYCACHEPREFIX": f"Z:{work}/pycache",
            "PYTHONDONTWRITEBYTECODE": "",
        }
        self.stored = next(work.glob("prefix/drive_c/users/*/AppData/Local")) / "profviewer"
        shutil.rmtree(self.stored, ignore_errors=True)

    def run(self, *words: str, status: int = 0) -> str:
        """Return all that it printed. Its streams are pipes, since it cannot use Linux's files."""
        done = subprocess.run(
            [*self.python, *words],
            env=self.environment,
            input=b"",
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=PATIENCE,
        )
        text = done.stdout.decode()
        if done.returncode != status or "Traceback" in text:
            sys.exit(f"FAILED: {' '.join(words)} ended with {done.returncode}:\n{text}")
        return text

    def profviewer(self, *words: str, status: int = 0) -> str:
        return self.run("-m", "profviewer", *words, status=status)


def neutral(answer: Path) -> str:
    """Return an answer with its paths as Linux spells them, less the folder that it is in."""
    text = re.sub(r"\\+", "/", answer.read_text("utf-8")).replace("Z:/", "/")
    return text.replace(str(answer.parent), "")


def check_answers(wine: Wine, out: Path) -> None:
    here, there = out / "linux", out / "windows"
    here.mkdir()
    there.mkdir()
    # With no PATH, Linux lacks llvm-mca too.
    bare = {"XDG_CACHE_HOME": f"{out}/cache", "XDG_CONFIG_HOME": f"{out}/config", "PATH": ""}
    command = [sys.executable, "packaging/answers.py", here]
    with running(command, env=os.environ | bare, stderr=subprocess.DEVNULL) as linux:
        wine.run("packaging/answers.py", f"Z:{there}")
        require(linux.wait() == 0, "every command answers on both systems")
    names = [*COMMANDS, "report.html"]
    differing = [name for name in names if neutral(here / name) != neutral(there / name)]
    require(not differing, f"the answers are the same: {', '.join(differing or names)}")


def check_other_commands(wine: Wine, out: Path) -> None:
    for words in (("record", "--", "cmd"), ("ab", "--git", "a", "b", "cmd")):
        require("needs Linux" in wine.profviewer(*words, status=2), f"{words[0]} says why not")
    wine.profviewer("desktop", "install")
    require("HKCU" in wine.profviewer("desktop", "uninstall"), "file types come and go")
    picture = out / "screenshot.png"
    wine.profviewer("screenshot", "tests/data/saved/version-1.pvcmp", "-o", f"Z:{picture}")
    require(QImage(str(picture)).size().toTuple() == (1280, 800), "screenshot draws a .pvcmp")
    for demo in ("native", "compare"):
        wine.run("packaging/check_demo.py", demo)
        print(f"ok: the window shows the {demo} demo's source and assembly", flush=True)


def is_shown(file: str) -> bool:
    search = ["xdotool", "search", "--onlyvisible", "--name", f"^{Path(file).name}"]
    return subprocess.run(search, stdout=subprocess.DEVNULL).returncode == 0


def check_window(wine: Wine, out: Path, app: QGuiApplication) -> None:
    settings = wine.stored / "settings.json"
    big = out / "big.folded"
    big.write_text("main;work 1\n" * (BIG_BYTES // 10))
    # As a double-click starts it: with no console.
    command = ["wine", wine.python[1].replace("python.exe", "pythonw.exe"), "-m", "profviewer"]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with running([*command, FIRST_FILE], env=wine.environment, **streams) as window:
        wait_until(lambda: has_loaded(settings, FIRST_FILE), "the window opens a file", window)
        wine.profviewer(f"Z:{big}")
        wait_until(lambda: has_loaded(settings, big.name), "a second start hands over", window)
        kept = [entry.suffix for entry in wine.stored.glob("Cache/profiles/*")]
        require(kept.count(".snapshot") == len(kept) > 0, "a big file's snapshot is kept")
        wine.profviewer(SECOND_FILE)
        wait_until(lambda: has_loaded(settings, SECOND_FILE), "and so does a third", window)
        require(is_shown(SECOND_FILE) and not is_shown(FIRST_FILE), "there is still one window")
        time.sleep(10)  # only so that the picture has the code in it
        app.primaryScreen().grabWindow(0).save(str(out / "window.png"))
        subprocess.run(
            ["xdotool", "search", "--onlyvisible", "--name", "profviewer", "windowfocus"]
        )
        subprocess.run(["xdotool", "key", "ctrl+q"], check=True)
        require(window.wait(PATIENCE) == 0, "Ctrl+Q quits")
        printed = window.communicate(timeout=PATIENCE)[0].decode()
        require("Traceback" not in printed, f"it prints no traceback {printed}")


def main(work: Path) -> None:
    shutil.rmtree(out := work / "results", ignore_errors=True)
    out.mkdir()
    app, wine = QGuiApplication(["check-wine", "-platform", "xcb"]), Wine(work)
    # Wine's services would otherwise start with the first command, and hold its pipe open.
    subprocess.run(["wineserver", "--persistent"], check=True)
    subprocess.run(["wineboot"], check=True)
    enter_copy_of_demos(out)
    check_window(wine, out, app)
    os.chdir(ROOT)
    check_other_commands(wine, out)
    check_answers(wine, out)
    print(f"The answers and screenshots are in {out}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
