"""The standard files: our numbers checked against the peer's, then both timed in turn."""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from tests.bench import window_run
from tests.bench.measure import PROFVIEWER, REPEATS, medians, note, print_table, run
from tests.bench.time_peer import Peer

FILES = {
    "large70": ("--size", "large", "--version", "70"),
    "large49": ("--size", "large", "--version", "49"),
    "large70b": ("--size", "large", "--version", "70", "--variant", "b"),
    "huge70": ("--size", "huge", "--version", "70"),
}
QUERIES = {
    "zoom": ("New range", 0.15),
    "bottom_up": ("Invert", 0.15),
    "search": ("Search", 0.33),
    "focus": ("Focus", 0.15),
    "merge": ("Merge", 0.15),
    "functions": ("Function list", 0.15),
}
COMPARING = ["Large files", "Comparing two", "Opening one", "Ratio", "Limit"]
FIRST_TREE = ("tree", "--depth", "3")
VIEWS = ("tree", "inverted", "functions", "flame", "chart", "markers")


def generate(folder, name):
    path = folder / f"{name}.json.gz"
    if not path.exists():
        note(f"Generating {path}")
        run(sys.executable, "-m", "tests.bench.make_big_profile", path, *FILES[name])
    return path


def check_numbers(path, cli):
    """Stop unless every function's self and total weight, and the tree's top, equal the peer's."""
    note(f"Checking the numbers of {path.name}")
    scope = ("--thread", "t-0", "--include-idle", "--json")
    with tempfile.TemporaryDirectory() as state:
        peer = Peer(cli, Path(state), 1800)
        try:
            peer.load(path)
            # The first query may outlast the client's patience; the answer is cached after it.
            questions = (["functions", "--limit", "0"], ["samples-top-down", "--max-lines", "1000"])
            answers = [
                peer.step("q", ["thread", *q, *scope]) or peer.run("thread", *q, *scope)
                for q in questions
            ]
        finally:
            peer.stop()
    listed, tree = json.loads(answers[0])["functions"], json.loads(answers[1])["regularCallTree"]
    ours = json.loads(run(*PROFVIEWER, "top", path, "--json", "--no-cache").output)["functions"]
    theirs = sorted((f["name"], f["selfSamples"], f["totalSamples"]) for f in listed)
    if sorted((f["name"], f["self"], f["total"]) for f in ours) != theirs:
        raise SystemExit(f"{path}: our function list differs from the peer's")
    roots = json.loads(run(*PROFVIEWER, *FIRST_TREE, path, "--json", "--no-cache").output)["roots"]
    pending = [(roots, node, 1) for node in tree["children"]]
    for siblings, node, depth in pending:
        wanted = (node["name"], node["selfSamples"], node["totalSamples"])
        twin = next((n for n in siblings if (n["name"], n["self"], n["total"]) == wanted), None)
        if twin is None:
            raise SystemExit(f"{path}: our tree lacks the peer's node {wanted}")
        pending += [(twin["children"], child, depth + 1) for child in node["children"] if depth < 3]


def first_trees(path, cli, *, queries=False):
    """Time the peer and then us. Peer figures start with "peer_"."""
    options = () if queries else ("--first-tree-only",)
    command = (
        sys.executable,
        "-m",
        "tests.bench.time_peer",
        path,
        cli,
        "--timeout",
        1800,
        *options,
    )
    peer = json.loads(run(*command).output)
    # Timed first, and without the memory watcher, which takes from a core that we use.
    ours = (*PROFVIEWER, *FIRST_TREE, path, "--no-cache")
    figures = {
        "peer_s": peer["first_tree"]["engine_s"],
        "peer_mb": peer["first_tree"]["peak_rss_mb"],
        "s": run(*ours, weigh=False).seconds,
        "mb": run(*ours).peak_mb,
    }
    if queries:
        figures |= {f"peer_{step}": peer["steps"][step]["main_cpu_s"] for step in QUERIES}
        timer = (sys.executable, "-m", "tests.bench.queries", path)
        figures |= json.loads(run(*timer, "--window").output)
        figures |= {f"api_{name}": s for name, s in json.loads(run(*timer).output).items()}
    return figures


def large_round(folder, cli):
    large, other, slabs = (
        generate(folder, "large70"),
        generate(folder, "large70b"),
        folder / "large.jslb",
    )
    if not slabs.exists():
        run(*PROFVIEWER, "convert", large, "-o", slabs)
    run(*PROFVIEWER, *FIRST_TREE, large)
    figures = first_trees(large, cli, queries=True)
    commands = {
        "slabs": (*FIRST_TREE, slabs, "--no-cache"),
        "cached": (*FIRST_TREE, large),
        "text": ("diff", large, other, "--no-cache"),
        "top": ("top", large, "--no-cache"),
        "json": ("diff", large, other, "--no-cache", "--json"),
        "top json": ("top", large, "--no-cache", "--json"),
    }
    for name, command in commands.items():
        figures[name] = run(*PROFVIEWER, *command, weigh=False).seconds
    return figures


def row(name, ours, theirs, unit, limit):
    scale, digits = {"s": (1, 2), "ms": (1000, 0), "MB": (1, 0)}[unit]
    ours_text, theirs_text = (f"{value * scale:,.{digits}f} {unit}" for value in (ours, theirs))
    verdict = "" if ours / theirs <= limit else " (missed)"
    return [
        name,
        ours_text,
        theirs_text,
        f"{ours / theirs:.{3 if limit < 0.2 else 2}f}{verdict}",
        f"{limit:g}",
    ]


def compare_large(folder, cli):
    for name in ("large70", "large49"):
        check_numbers(generate(folder, name), cli)
    note("Timing the large files")
    new = medians([large_round(folder, cli) for _ in range(REPEATS)])
    old = medians([first_trees(generate(folder, "large49"), cli) for _ in range(REPEATS)])
    rows = [
        row("First tree, large, version 70", new["s"], new["peer_s"], "s", 0.18),
        row("First tree, large, version 49", old["s"], old["peer_s"], "s", 0.18),
        row("Peak memory, version 70", new["mb"], new["peer_mb"], "MB", 0.5),
        row("Peak memory, version 49", old["mb"], old["peer_mb"], "MB", 0.5),
        *(
            row(f"{name}, {where}", new[prefix + step], new[f"peer_{step}"], "ms", limit)
            for step, (name, limit) in QUERIES.items()
            for prefix, where in (("", "window"), ("api_", "API"))
        ),
        row("Opening it again, from the cache", new["cached"], new["peer_s"], "s", 0.15),
        row("Opening its JsonSlabs form", new["slabs"], new["peer_s"], "s", 0.15),
    ]
    print_table(["Large", "Ours", "Peer", "Ratio", "Limit"], rows)
    rows = [
        row("`diff`, to the first tree", new["text"], new["s"], "s", 2.5),
        row("`diff`, to `top`", new["text"], new["top"], "s", 2.5),
        row("`diff --json`, to `top --json`", new["json"], new["top json"], "s", 2.5),
    ]
    print_table(COMPARING, rows)


def compare_window(folder, cli):
    note("Timing the window")
    large, other = generate(folder, "large70"), generate(folder, "large70b")
    rounds = [first_trees(large, cli) | window_run.measure(large, other, 1) for _ in range(REPEATS)]
    ours = medians(rounds)
    rows = [
        row(
            "Tree and timeline shown, large, to the peer's first tree",
            ours["tree_and_timeline_s"],
            ours["peer_s"],
            "s",
            0.55,
        ),
        row("Peak memory by then, to the peer's", ours["tree_peak_mb"], ours["peer_mb"], "MB", 0.5),
        row(
            "Assembly shown, small, to an empty window with a plot",
            ours["small_assembly_s"],
            ours["empty_window_s"],
            "s",
            2,
        ),
    ]
    print_table(["The window", "Ours", "Other", "Ratio", "Limit"], rows)
    rows = [
        row("The window's first picture", ours["changes_s"], ours["tree_and_timeline_s"], "s", 2.5),
        row("The window with every pane filled", ours["compared_s"], ours["complete_s"], "s", 2.5),
    ]
    print_table(COMPARING, rows)
    stalls = [
        [
            key[6:-3].replace("_", " ").capitalize(),
            f"{value:.0f} ms",
            f"{max(r[key] for r in rounds):.0f} ms",
        ]
        for key, value in ours.items()
        if key.startswith("stall_")
    ]
    print_table(["While", "Longest pause (limit 50 ms)", "In the worst run"], stalls)
    print(f"The hottest function is selected, in the whole tree, at {ours['selected_s']:.2f} s.")
    print(
        f"Closing the tab takes memory from {ours['open_mb']:.0f} to {ours['closed_mb']:.0f} MB.\n"
    )


def compare_huge(folder, cli):
    huge, large = generate(folder, "huge70"), generate(folder, "large70")
    check_numbers(huge, cli)
    note("Timing the huge file")
    big = medians([first_trees(huge, cli) for _ in range(REPEATS)])
    rows = [
        row("First tree, huge, version 70", big["s"], big["peer_s"], "s", 0.15),
        row("Peak memory", big["mb"], big["peer_mb"], "MB", 0.5),
    ]
    print_table(["Huge", "Ours", "Peer", "Ratio", "Limit"], rows)
    runs = [run(*PROFVIEWER, *FIRST_TREE, large, "--no-cache") for _ in range(REPEATS)]
    small = medians([{"s": each.seconds, "mb": each.peak_mb} for each in runs])
    rows = [
        row("First tree", big["s"], small["s"], "s", 12),
        row("Peak memory", big["mb"], small["mb"], "MB", 12),
    ]
    print_table(["Growth", "Huge", "Large", "Ratio", "Limit"], rows)


def complete_on_huge(folder):
    """Show that every transform and view completes on the huge file, and how it grew."""
    paths = [generate(folder, name) for name in ("huge70", "large70")]

    def queries(path):
        done = run(sys.executable, "-m", "tests.bench.queries", path, "--everything", "--window")
        return {"s": sum(json.loads(done.output).values()), "mb": done.peak_mb}

    def screenshot(view, path):
        draw = ("-o", folder / "view.png", "--view", view, "--no-cache")
        done = run(*PROFVIEWER, "screenshot", path, *draw)
        return {"s": done.seconds, "mb": done.peak_mb}

    def growth(name, measure, repeats):
        note(f"Timing on both sizes: {name}")
        # The machine's speed wanders, so the short runs go either side of each long one.
        rounds = [[measure(paths[size]) for size in (1, 0, 1)] for _ in range(repeats)]
        big = medians([each[1] for each in rounds])
        small = medians([one for each in rounds for one in each[::2]])
        return [
            name,
            *row("", big["s"], small["s"], "s", 12)[1:4],
            *row("", big["mb"], small["mb"], "MB", 12)[1:4],
        ]

    rows = [growth("Every query and transform", queries, REPEATS)]
    rows += [growth(f"`screenshot --view {v}`", partial(screenshot, v), 1) for v in VIEWS]
    print_table(["Growth (limit 12)", *["Huge", "Large", "Ratio"] * 2], rows)
