"""Real recordings against the figures that llvm-symbolizer and objdump gave."""

import re
from collections import Counter

import pytest

from profviewer.model.profile import Lib
from profviewer.symbols.base import SymbolOptions
from profviewer.symbols.demangle import demangle
from profviewer.symbols.symbolizer import Symbolizer
from tests.support import expected, recording
from tests.symbols.helpers import frame_name, lib_named, opened, sample_frames, self_by_name

RECORDINGS = [
    ("native-two-builds", "a/run1.json.gz"),
    ("native-two-builds", "b/run2.json.gz"),
    ("other", "no-pie/run1.json.gz"),
    ("rust", "run1.json.gz"),
]


@pytest.fixture(params=RECORDINGS, ids=lambda item: "/".join(item))
def case(request):
    folder, name = request.param
    want = expected(folder)["profiles"][name]
    return *opened(recording(folder, name)), want


def generic(name):
    """Spell an instance of a Rust generic as the oracle does, which names all of them alike."""
    if not (instance := re.fullmatch(r"(.*)::h[0-9a-f]{16}", name)):
        return name
    name = path = instance[1].replace("->", "")
    while name.endswith(">") and (path == name or path.count("<") != path.count(">")):
        path = path.rpartition("<")[0]
    return re.sub(r"\{closure#\d+\}$", "{{closure}}", path)


def chain(frames):
    return [(demangle(f["linkageName"]), f["file"] or None, f["line"] or None) for f in frames]


def test_functions_and_call_tree(case):
    profile, _, want = case
    bundled = {lib["name"] for lib in want["bundledLibs"]}
    symbols = profile.frames.native_symbol

    def is_bundled(frame):
        return (
            symbols[frame] >= 0
            and profile.libs[profile.frames.lib[frame]].name in bundled
            and not frame_name(profile, frame).endswith("@plt")
        )

    def function(frame):
        func = profile.frames.func[frame]
        name = profile.func_name(func)
        return generic(name), func if generic(name) == name else profile.func_file(func)

    for thread in (thread for thread in want["threads"] if thread.get("functions")):
        own, total, node_own, node_total = Counter(), Counter(), Counter(), Counter()
        for path in sample_frames(profile, [profile.threads[thread["index"]]]):
            kept = [frame for frame in path if is_bundled(frame)]
            names = tuple(generic(frame_name(profile, frame)) for frame in kept)
            total.update(set(map(function, kept)))
            node_total.update(names[: depth + 1] for depth in range(len(names)))
            if is_bundled(path[-1]):
                own[function(path[-1])] += 1
                node_own[names] += 1
        for row in thread["functions"]:
            funcs = [func for func in total if func[0] == row["name"]]
            assert [(own[f], total[f]) for f in funcs] == [(row["self"], row["total"])], row
        path = ()
        for depth, name, *weights in thread["bundledCallTree"]:
            path = (*path[:depth], name)
            assert [node_own[path], node_total[path]] == weights, path


def test_inline_chains(case):
    profile, symbolizer, want = case
    for row in want["hotAddresses"] + want["callerAddresses"]:
        (found,) = symbolizer.lookup(lib_named(profile, row["lib"]), [row["address"]])
        got = [(generic(f.function), f.file, f.line) for f in found.frames]
        assert (got or [(found.symbol.name, None, None)]) == chain(row["frames"])


def test_self_by_symbol_line_and_address(case):
    profile, _, want = case
    frames, symbols = profile.frames, profile.native_symbols
    leaves = [path[-1] for path in sample_frames(profile) if frames.native_symbol[path[-1]] >= 0]
    libs = [profile.libs[lib].name for lib in frames.lib[leaves]]
    rows = frames.native_symbol[leaves]
    names = map(generic, map(profile.text, symbols.name[rows]))
    by_symbol = Counter(zip(libs, names, symbols.address[rows], symbols.size[rows], strict=True))
    by_address = Counter(zip(libs, frames.address[leaves], strict=True))
    by_line = Counter((profile.func_file(frames.func[f]), frames.line[f]) for f in leaves)
    for row in want["selfBySymbol"]:
        key = row["lib"], demangle(row["linkageName"]), row["address"], row["size"]
        assert by_symbol[key] == row["self"]
    for row in want["hotAddresses"]:
        assert by_address[row["lib"], row["address"]] == row["self"]
    for row in want["selfByLine"]:
        assert by_line[row["file"], row["line"]] == row["self"]


def test_aarch64(either_reader):
    binaries = expected("other")["binaries"]
    for name, binary in binaries.items():
        path = recording("other", name)
        lib = Lib(path.name, str(path), code_id=binary["buildId"])
        symbolizer = Symbolizer(None, SymbolOptions())
        for function in binary["functions"]:
            rows = function["instructions"]
            for row, found in zip(
                rows, symbolizer.lookup(lib, [r["address"] for r in rows]), strict=True
            ):
                assert (found.symbol.address, found.symbol.size) == (
                    function["address"],
                    function["size"],
                )
                assert [(f.function, f.file, f.line) for f in found.frames] == chain(row["frames"])
            code = symbolizer.code(lib, function["address"], function["size"])
            assert (code.arch, len(code.data)) == ("aarch64", function["size"])


def test_sidecar_gives_names_but_not_its_unreliable_lines():
    profile, symbolizer = opened(recording("native-two-builds", "sidecar", "run1.json.gz"))
    want = expected("native-two-builds")["profiles"]["a/run1.json.gz"]
    own = self_by_name(profile)
    for row in want["selfBySymbol"][:8]:
        assert own[demangle(row["linkageName"])] == row["self"]
    hot = want["hotAddresses"][0]
    (found,) = symbolizer.lookup(lib_named(profile, hot["lib"]), [hot["address"]])
    assert [(frame.function, frame.line) for frame in found.frames] == [("checksum", None)]
    assert symbolizer.status(lib_named(profile, "particles")).origin == "sidecar"


def test_symbolicated_profile_keeps_its_frames_and_gains_code():
    builds = recording("native-two-builds")
    path = builds / "symbolicated" / "b-run1.v70.json.gz"
    profile, symbolizer = opened(path, symbol_dirs=(builds,))
    plain, _ = opened(path)
    assert self_by_name(profile) == self_by_name(plain)
    status = symbolizer.status(lib_named(profile, "particles"))
    assert (status.found, status.has_code, status.why) == (
        str(builds / "b" / "particles"),
        True,
        None,
    )
