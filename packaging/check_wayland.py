"""The steps of `check-wayland`."""

from __future__ import annotations

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from checking import (
    FIRST_FILE,
    PATIENCE,
    SECOND_FILE,
    enter_copy_of_demos,
    has_loaded,
    require,
    running,
    wait_until,
)

_PROFVIEWER = (sys.executable, "-m", "profviewer")
_CONFIG = "xwayland disable\nfocus_on_window_activation focus\noutput * resolution 1440x900\n"
_TOKEN = "from-the-file-manager"


@contextlib.contextmanager
def compositor(folder: Path, log: Path) -> Iterator[None]:
    """Run sway, and make it the only display of what is started from now on."""
    for name in ("DISPLAY", "WAYLAND_DISPLAY", "SWAYSOCK", "QT_QPA_PLATFORM"):
        os.environ.pop(name, None)
    os.environ.update(XDG_RUNTIME_DIR=str(folder), WLR_BACKENDS="headless", WLR_RENDERER="pixman")
    (folder / "sway.conf").write_text(_CONFIG)
    user: dict[str, Any] = {}
    if os.getuid() == 0:  # sway wants an ordinary user
        user = {"user": "nobody", "group": "nogroup", "extra_groups": []}
        shutil.chown(folder, "nobody")
    command = ["sway", "--config", folder / "sway.conf"]
    with log.open("wb") as output, running(command, stderr=output, **user) as sway:
        wait_until(lambda: list(folder.glob("sway-ipc.*")), "sway starts", sway)
        os.environ["SWAYSOCK"] = str(next(folder.glob("sway-ipc.*")))
        os.environ["WAYLAND_DISPLAY"] = next(folder.glob("wayland-?")).name
        yield


def ask_sway(*words: str) -> Any:
    return json.loads(subprocess.check_output(["swaymsg", "--raw", *words]))


def windows() -> list[dict[str, Any]]:
    nodes = [ask_sway("--type", "get_tree")]
    for node in nodes:
        nodes += node["nodes"] + node["floating_nodes"]
    return [node for node in nodes if node.get("app_id") == "profviewer"]


def start_again(file: str, **variables: str) -> None:
    done = subprocess.run([*_PROFVIEWER, file], env=os.environ | variables, timeout=PATIENCE)
    require(done.returncode == 0, f"a later start hands {Path(file).name} over, and ends")


def check_window(out: Path, settings: Path) -> None:
    log, traced = out / "window.log", os.environ | {"WAYLAND_DEBUG": "client"}
    with (
        log.open("wb") as output,
        running([*_PROFVIEWER, FIRST_FILE], env=traced, stderr=output) as window,
    ):
        wait_until(lambda: has_loaded(settings, FIRST_FILE), "the window opens a file", window)
        ask_sway("workspace", "elsewhere")
        require([each["focused"] for each in windows()] == [False], "the window is out of sight")
        start_again(SECOND_FILE)
        wait_until(lambda: windows()[0]["focused"], "the window comes to the front", window)
        wait_until(lambda: has_loaded(settings, SECOND_FILE), "it opens the second file", window)
        (only,) = windows()
        require(only["name"].startswith(Path(SECOND_FILE).name), "its tab is the current one")
        # sway believes a window without a token too, and stricter compositors do not.
        start_again(FIRST_FILE, XDG_ACTIVATION_TOKEN=_TOKEN)
        asked = f'.activate("{_TOKEN}"'
        wait_until(lambda: asked in log.read_text(), "it passes a launcher's token on", window)
        ask_sway("[app_id=profviewer]", "border", "none")  # sway 1.7 redraws only after a command
        time.sleep(3)  # only so that the picture has the code in it
        subprocess.run(["grim", out / "window.png"], check=True)
        ask_sway("[app_id=profviewer]", "kill")
        require(window.wait(PATIENCE) == 0, "it quits when it is closed")
    require("Traceback" not in log.read_text(), "it prints no traceback")


def main(out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as name, compositor(Path(name), out / "sway.log"):
        os.environ.update(XDG_CONFIG_HOME=f"{name}/config", XDG_CACHE_HOME=f"{name}/cache")
        enter_copy_of_demos(Path(name))
        check_window(out, Path(name, "config/profviewer/settings.json"))
    print(f"The screenshot is in {out}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
