"""The HTML page in Chromium. `harness.html` opens each variant in a frame and reports on it."""

import html
import json
import os
import re
import shutil
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from profviewer.diff.opening import open_comparison
from profviewer.report.html.document import HtmlReport
from tests.diff.builds import STEADY, comparison
from tests.support import DEMOS

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")

FLAG = "-m\"'><img/src=/flag>"
_QUIET = "gpu quic background-networking component-update sync"


def markup(place):
    """Text that would close whatever holds it, then run a script and ask our server for a file."""
    closers = "\"'></title></svg></pre></style></script>"
    return f"{closers}<img src=/{place}><script>ran=1</script>"


def page_of_names():
    slow = f"main;{markup('function')}@{markup('lib')}|{markup('file')}:1"
    both = comparison(STEADY | {f"{slow};leaf": 500}, STEADY | {f"{slow};leaf": 2500, slow: 1000})
    query = both.default_query()
    return HtmlReport(
        both, both.difference(query.replace(search="m|" + markup("search"), regex=True))
    ).text()


def page_of_builds(folder):
    """The bundled builds, with markup in the new one's flags and source."""
    shutil.copytree(DEMOS / "native", folder, dirs_exist_ok=True)
    for name, old, new in (
        ("libgeom.so", "-mtune=generic -march=x86-64", FLAG.ljust(28)),
        ("src/geom.cpp", "continue;", f"continue; // {markup('source')}"),
    ):
        path = folder / "b" / name
        path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))
    both = open_comparison(*([folder / build / "run1.json.gz"] for build in "ab"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("profviewer.report.html.listing.MOST_ROWS", 40)  # so that something folds
        text = HtmlReport(both, both.difference()).text()
    both.close()
    return text


@pytest.fixture(scope="module")
def browsed(tmp_path_factory):
    """Return what the harness saw in each frame, and all else that the server was asked for."""
    folder, asked = tmp_path_factory.mktemp("browser"), []
    names, builds = page_of_names(), page_of_builds(folder)

    def bare(page):
        return re.sub('<meta http-equiv="Content-Security-Policy"[^>]*>', "", page)

    pages = {
        "/harness": Path(__file__).with_name("harness.html").read_text("utf-8"),
        "/names": names,
        "/names-bare": bare(names),
        "/builds-bare": bare(builds),
        "/builds-no-script": builds,
        "/unescaped": names.replace("<main>", "<main>" + markup("despite-policy")),
        "/unescaped-bare": bare(names).replace("<main>", "<main>" + markup("control")),
    }

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()
            self.wfile.write(pages.get(self.path, "").encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        command = ["chromium", "--headless", "--no-first-run", f"--user-data-dir={folder}/browser"]
        command += [f"--disable-{each}" for each in _QUIET.split()]
        command += ["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0)
        command += ["--dump-dom", f"http://127.0.0.1:{server.server_port}/harness"]
        try:
            done = subprocess.run(command, capture_output=True, check=True, timeout=300)
        finally:
            server.shutdown()
    seen = re.search("<output>(.+)</output>", done.stdout.decode())[1]
    return json.loads(html.unescape(seen)), set(asked) - set(pages)


def test_nothing_runs_or_is_requested_unless_both_escaping_and_policy_are_gone(browsed):
    frames, requested = browsed
    assert [name for name, frame in frames.items() if frame["ran"]] == ["unescaped-bare"]
    assert requested == {"/control"}


def test_a_profiles_text_shows_as_it_is(browsed):
    frames, _ = browsed
    for frame, texts in (
        ("names-bare", [markup("search")]),
        ("builds-bare", [markup("source"), FLAG]),
    ):
        assert [text for text in texts if text not in frames[frame]["text"]] == []
        assert frames[frame]["images"] == 0
    assert frames["names-bare"]["code"] == frames["builds-bare"]["code"]


def test_hover_and_zoom_work_under_the_policy(browsed):
    frame = browsed[0]["names"]
    assert frame["styled"]
    assert frame["tip"].split("\n")[:2] == [markup("function"), "Base: 500.0 of 2,500.0 ms"]
    # The function, its callee and a sibling, in percent of the graph's width.
    assert frame["widths"] == {
        "before": [50, 38, 13],
        "zoomed": [100, 75, 0],
        "reset": [50, 38, 13],
    }


def test_it_reads_and_unfolds_with_scripts_off(browsed):
    frame = browsed[0]["builds-no-script"]
    assert (frame["styled"], frame["scripted"], frame["fold"]) == (True, False, [False, True])
    assert frame["graphHeight"] > 50
