"""The answers of the Firefox Profiler's own engine, kept so that the tests need no Node.

With `profiler-cli` and Node 24 on the PATH, this asks it again and rewrites `tests/data/peer`:

    python -m tests.peer

The peer alone gives every number, and chooses the functions that the transforms act on.
"""

import contextlib
import json
import lzma
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path
from typing import NamedTuple

from tests.bench.time_peer import Peer
from tests.support import recording

KEPT = Path(__file__).parent / "data" / "peer"


class Subject(NamedTuple):
    """A recording, and what to ask about it."""

    recording: str
    thread: int
    search: str
    range: tuple[int, int]  # ms from the start; it holds the middle third of the thread's samples
    marker: str | None = None  # a search that finds interval markers of that thread
    marker_thread: int | None = None  # the thread whose markers are listed and searched


SUBJECTS = {
    "firefox": Subject("firefox/shutdown.json.gz", 3, "page.js", (2389, 3435), "setTimeout", 0),
    "native": Subject(
        "native-two-builds/symbolicated/a-run1.v70.json.gz", 2, "distance", (1132, 1660)
    ),
}
# The peer's option for each of our transforms.
FUNCTION_TRANSFORMS = {
    "merge-function": "--merge",
    "focus-function": "--root-at",
    "drop-function": "--excludes-function",
    "filter-samples-function": "--includes-function",
    "filter-samples-leaf": "--includes-suffix",
}
MARKER_TRANSFORMS = {
    "filter-samples": "--during-marker",
    "filter-samples-outside": "--outside-marker",
}
MARKER_SEARCHES = (
    "network",
    "true",
    "12",
    "cat:GC",
    "-name:Preference",
    "name:DOMEvent,-eventType:load",
)


def answers(name):
    """Return the kept answers for one of `SUBJECTS`."""
    return json.loads(lzma.decompress((KEPT / f"{name}.json.xz").read_bytes()))


def _rows(root):
    """Return (depth, name, self, total) for each node of one of the peer's trees, depth first."""
    rows, pending = [], [(0, child) for child in reversed(root["children"])]
    while pending:
        depth, node = pending.pop()
        rows.append((depth, node["name"], node["selfSamples"], node["totalSamples"]))
        pending += [(depth + 1, child) for child in reversed(node["children"])]
    return rows


def _ask_about_samples(peer, subject):
    def ask(command, *options):
        scope = ("--thread", f"t-{subject.thread}", "--include-idle", "--json")
        return json.loads(peer.run("thread", command, *scope, *options))

    def top_down(*options):
        return ask("samples-top-down", "--max-lines", "1000000", *options)["regularCallTree"]

    # The peer applies its filter options to the selected thread only.
    peer.run("thread", "select", f"t-{subject.thread}")
    functions = ask("functions", "--limit", "0")["functions"]
    namesakes = Counter(f["name"] for f in functions)
    chosen = next(
        f
        for f in functions
        if 0 < f["selfSamples"] < f["totalSamples"] and namesakes[f["name"]] == 1
    )
    node = root = top_down()
    prefix = []
    while node["children"] and len(prefix) < 6:
        prefix.append(node := node["children"][0])
    handles = ",".join(node["functionHandle"] for node in prefix)

    trees = {
        "top-down": root,
        "inverted": ask("samples-bottom-up", "--max-lines", "1000000")["invertedCallTree"],
        "search": top_down("--search", subject.search),
        "filter-samples-prefix": top_down("--includes-prefix", handles),
    }
    for kind, option in FUNCTION_TRANSFORMS.items():
        trees[kind] = top_down(option, chosen["functionHandle"])
    if subject.marker:
        for kind, option in MARKER_TRANSFORMS.items():
            peer.run("filter", "push", option, "--search", subject.marker)
            trees[kind] = top_down()
            peer.run("filter", "clear")
    # Last, because profiler-cli 0.10.0 goes on applying a zoom after it is popped or cleared.
    peer.run("zoom", "push", ",".join(str(edge / 1000) for edge in subject.range))
    trees["range"] = top_down()
    return {
        "functions": [(f["name"], f["selfSamples"], f["totalSamples"]) for f in functions],
        "function": chosen["name"],
        "prefix": [node["name"] for node in prefix],
        "trees": {question: _rows(root) for question, root in trees.items()},
    }


def _ask_about_markers(peer, thread):
    def ask(*options):
        scope = ("--thread", f"t-{thread}", "--json")
        return json.loads(peer.run("thread", "markers", *scope, *options))

    listed = ask("--list", "--limit", "0")["flatMarkers"]
    return {
        "markers": [(m["name"], m["start"], m.get("duration") or 0, m["category"]) for m in listed],
        "marker_counts": {s: ask(f"--search={s}")["filteredMarkerCount"] for s in MARKER_SEARCHES},
    }


@contextlib.contextmanager
def _loaded(cli, path):
    with tempfile.TemporaryDirectory(prefix="peer-") as folder:
        peer = Peer(Path(cli), Path(folder), 120)
        try:
            peer.load(path)
            yield peer
        finally:
            peer.stop()


def main():
    cli = shutil.which("profiler-cli") or sys.exit("profiler-cli is not on the PATH")
    version = subprocess.check_output([cli, "--version"], text=True).strip()
    for name, subject in SUBJECTS.items():
        found = {"peer": f"profiler-cli {version}", "recording": subject.recording}
        with _loaded(cli, recording(subject.recording)) as peer:
            if subject.marker_thread is not None:
                found |= _ask_about_markers(peer, subject.marker_thread)
            found |= _ask_about_samples(peer, subject)
        path = KEPT / f"{name}.json.xz"
        path.write_bytes(lzma.compress(json.dumps(found).encode()))
        print(f"{path}: {len(found['trees'])} trees from {found['peer']}")


if __name__ == "__main__":
    main()
