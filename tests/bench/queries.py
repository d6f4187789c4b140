"""Time our queries on one file, in the order and with the arguments of `time_peer.py`.

Each step goes from a new query to the rows that the window or the peer would show first.
With --everything, also runs every transform, to show that all complete.
With --window, uses the heap as the window does; otherwise as the Python API leaves it.
"""

import gc
import json
import sys
import time
from pathlib import Path

from profviewer.analysis.query import Query, Transform
from profviewer.analysis.selection import hottest
from profviewer.analysis.transforms.base import Argument
from profviewer.analysis.transforms.kinds import TRANSFORMS
from profviewer.symbols.base import SymbolOptions
from profviewer.system.heap import keep_one_heap
from profviewer.workspace.opening import open_session
from profviewer.workspace.options import OpenOptions

SEARCH = "decode_11("


def main(path, everything, window):
    session = open_session(path, OpenOptions(symbols=SymbolOptions(use_cache=False)))
    if window:
        keep_one_heap()
        gc.disable()  # the window collects between turns of its event loop
    query, seconds = Query(threads=(0,)), {}

    def timed(name, work):
        start = time.perf_counter()
        result = work()
        seconds[name] = time.perf_counter() - start
        return result

    def show(query):
        view = session.view(query)
        roots = view.tree.children()[:100]
        return view.tree.totals(roots), view.tree.children(roots.item(0)), view.denominator

    show(query)
    timed("bottom_up", lambda: show(query.replace(invert=True)))
    functions = timed("functions", lambda: session.view(query).functions.by_self())
    key = session.engine.funcs.key(functions.label.item(0))
    timed("search", lambda: show(query.replace(search=SEARCH)))
    timed("focus", lambda: show(query.transformed(Transform("focus-function", (key,)))))
    timed("merge", lambda: show(query.transformed(Transform("merge-function", (key,)))))
    start, end = session.engine.full_range
    timed(
        "zoom",
        lambda: show(query.replace(range=(0.75 * start + 0.25 * end, 0.25 * start + 0.75 * end))),
    )
    if everything:
        path = hottest(session.view(query)).path
        texts = {"focus-category": "User", "collapse-resource": "app"}
        for kind, record in TRANSFORMS.items():
            funcs = path if record.argument is Argument.PATH else path[-1:]
            changed = query.transformed(Transform(kind, funcs, texts.get(kind, "Paint")))
            timed(kind, lambda changed=changed: show(changed))
    print(json.dumps(seconds))


if __name__ == "__main__":
    main(Path(sys.argv[1]), "--everything" in sys.argv, "--window" in sys.argv)
