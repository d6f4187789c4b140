"""Drive the real window under Xvfb, and print how soon it is ready and how long it ever stalls.

    python -m tests.bench.window_run LARGE.json.gz LARGE_B.json.gz

Times are seconds from the start of the process. A stall is the longest gap, in milliseconds,
between two beats of a timer on the GUI thread. Each figure is the median of the runs.
"""

import argparse
import contextlib
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from profviewer.gui.start.launch import demo

_CHILD = ("-c", "from tests.bench.window_child import run; run()")

_EMPTY_WINDOW = """
import os, time
import pyqtgraph
from PySide6.QtWidgets import QApplication
class Plot(pyqtgraph.PlotWidget):
    def paintEvent(self, event):
        super().paintEvent(event)
        print('{"ready_s": %f}' % (time.time() - float(os.environ["STARTED"])), flush=True)
        os._exit(0)
app, plot = QApplication([]), Plot()
plot.plot([1, 3, 2])
plot.resize(1400, 900)
plot.show()
app.exec()
"""

_BARE_WINDOW = """
import os, time
import numpy
from PySide6.QtWidgets import QApplication, QMainWindow
class Window(QMainWindow):
    def paintEvent(self, event):
        print('{"ready_s": %f}' % (time.time() - float(os.environ["STARTED"])), flush=True)
        os._exit(0)
app, window = QApplication([]), Window()
window.resize(1400, 900)
window.show()
app.exec()
"""


def beside_empty_window(display, path):
    """Time a window with nothing in it, and ours until it shows assembly, with the cache as is."""
    empty = _run(display, "-c", _BARE_WINDOW)["ready_s"]
    ours = _run(display, *_CHILD, "code", path, keeps_cache=True)
    return {"empty_s": empty} | {name: ours[name] for name in ("assembly_s", "timeline_s")}


def longest_pause(display, *paths):
    """Open a recording, or compare two, with an empty cache, and show each view. Returns ms."""
    script = "compare" if len(paths) > 1 else "recording"
    figures = _run(display, *_CHILD, script, *paths)
    return max(value for name, value in figures.items() if name.startswith("stall_"))


def measure(large, other, repeats=3):
    """Return the figures as a flat dictionary."""
    from tests.bench.measure import medians

    child, rounds = _CHILD, []
    with xvfb() as display:
        # An installed program has its bytecode compiled, which the first run sees to.
        _run(display, *child, "code", demo("native").files[0])
        for _ in range(repeats):
            empty = _run(display, "-c", _EMPTY_WINDOW)["ready_s"]
            small = _run(display, *child, "code", demo("native").files[0])["assembly_s"]
            figures = {"empty_window_s": empty, "small_assembly_s": small}
            figures["small_ratio"] = small / empty
            figures |= _run(display, *child, "all", large)
            figures["tree_peak_mb"] = _run(display, *child, "tree", large)["peak_mb"]
            figures |= _run(display, *child, "compare", large, other)
            rounds.append(figures)
    return {name: round(value, 3) for name, value in medians(rounds).items()}


@contextlib.contextmanager
def xvfb():
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1600x1000x24", "-nolisten", "tcp"]
    # It complains of each display number that it finds taken.
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([*command, "-noreset"], text=True, **pipes) as server:
        try:
            yield f":{server.stdout.readline().strip()}"
        finally:
            server.terminate()


def _run(display, *arguments, keeps_cache=False):
    """Run Python with no settings and by default no cache, and return what it prints."""
    from tests.bench.measure import run

    with tempfile.TemporaryDirectory() as home:
        variables = {"DISPLAY": display, "QT_QPA_PLATFORM": "xcb", "STARTED": str(time.time())}
        variables["XDG_CONFIG_HOME"] = f"{home}/config"
        if not keeps_cache:
            variables["XDG_CACHE_HOME"] = f"{home}/cache"
        variables["PYTHONDONTWRITEBYTECODE"] = ""
        done = run(sys.executable, *arguments, env=os.environ | variables)
    return json.loads(done.output) | {"peak_mb": done.peak_mb}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", type=Path, nargs="+", help="the large file, and its other build")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--child", choices=("tree", "code", "all", "compare", "recording"))
    arguments = parser.parse_args()
    if arguments.child:
        sys.exit(subprocess.call([sys.executable, *_CHILD, arguments.child, *arguments.files]))
    print(json.dumps(measure(*arguments.files, repeats=arguments.repeats), indent=1))
