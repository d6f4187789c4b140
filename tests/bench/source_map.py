"""What a 20 MB source map adds to opening a profile, against the time of parsing it once."""

import json
import os
import statistics
import tempfile
import time

from profviewer.symbols.maps.document import SourceMap
from profviewer.workspace.opening import open_session
from tests.symbols.maps.building import mappings, write_cpuprofile

FILES, FUNCTIONS, STATEMENTS = 640, 50, 9
SAMPLED = 10  # one function in so many


def write_bundle(folder):
    """Write a minified bundle of 32,000 functions, its map and a profile of 3,200 of them."""
    pieces, segments, contents, names, sampled, at = [], [], [], [], [], 0

    def emit(text, *origin):
        nonlocal at
        pieces.append(text)
        segments.append((at, *origin))
        at += len(text)

    for file in range(FILES):
        lines = []
        for _ in range(FUNCTIONS):
            name, short = f"updateTotal{len(names)}", f"f{len(names):x}"
            emit("function ", file, len(lines), 7)
            emit(short, file, len(lines), 16, len(names))
            if len(names) % SAMPLED == 0:
                sampled.append((short, 0, at))
            emit("(t){", file, len(lines), 16 + len(name))
            names.append(name)
            lines.append(f"export function {name}(sum: number): number {{")
            for step in range(STATEMENTS):
                for place, token in enumerate(("t", "=", "t", "*", "31", "+", f"{step};")):
                    emit(token, file, len(lines), 2 + 3 * place)
                lines.append(f"  sum = sum * 31 + {step};")
            emit("}", file, len(lines), 0)
            lines.append("}")
        contents.append("\n".join(lines))
    sources = [f"src/file{file}.ts" for file in range(FILES)]
    document = {"sources": sources, "sourcesContent": contents, "names": names}
    (folder / "app.js").write_text("".join(pieces) + "\n//# sourceMappingURL=app.js.map\n")
    (folder / "app.js.map").write_text(json.dumps({**document, "mappings": mappings([segments])}))
    return write_cpuprofile(folder / "app.cpuprofile", (folder / "app.js").as_uri(), sampled)


def cpu_seconds(work):
    """Return the median of five runs, each with an empty cache."""
    times = []
    for _ in range(5):
        with tempfile.TemporaryDirectory() as cache:
            usual, os.environ["XDG_CACHE_HOME"] = os.environ["XDG_CACHE_HOME"], cache
            start = time.process_time()
            work()
            times.append(time.process_time() - start)
            os.environ["XDG_CACHE_HOME"] = usual
    return statistics.median(times)


def measure(folder):
    folder = folder / "source-map"
    folder.mkdir(exist_ok=True)
    profile, file = write_bundle(folder), folder / "app.js.map"
    assert "updateTotal0" in open_session(profile).engine.funcs.names
    size = file.stat().st_size
    parsing = cpu_seconds(lambda: SourceMap(file.read_bytes(), file.as_uri()))
    mapped = cpu_seconds(lambda: open_session(profile))
    file.unlink()
    added = mapped - cpu_seconds(lambda: open_session(profile))
    print(
        f"A map of {size / 1e6:.1f} MB: parsing it takes {parsing:.2f} s, and it adds "
        f"{added:.2f} s to opening the profile, {added / parsing:.2f} times as much."
    )
