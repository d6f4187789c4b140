"""The listings against what objdump, llvm-symbolizer and the Firefox Profiler gave."""

from collections import Counter

import numpy as np
import pytest

from profviewer.model.profile import Lib
from profviewer.symbols.base import SymbolOptions
from profviewer.symbols.disassembly.decode import decode
from profviewer.symbols.disassembly.instruction import Flow
from profviewer.symbols.symbolizer import Symbolizer
from profviewer.workspace.code.assembly import assembly_listing
from profviewer.workspace.code.compilations import compilations
from profviewer.workspace.code.source import source_listing
from tests.support import CORPUS, expected, recording
from tests.workspace.code.sessions import assembly_of, open_file, source_of, view_of


def recordings(key):
    return [
        pytest.param(recording(folder), name, facts, id=f"{folder}/{name}")
        for folder in CORPUS
        for name, facts in expected(folder)["profiles"].items()
        if key in facts
    ]


def opened(folder, name, facts):
    folders = {(folder / lib["file"]).parent for lib in facts["bundledLibs"]}
    sources = (recording("native-two-builds", "a"),) if folder.name == "other" else ()
    return open_file(folder / name, symbol_dirs=tuple(folders), source_dirs=sources)


def listing_at(session, view, lib, address):
    """Return the assembly of the symbol that holds a sampled address."""
    profile, frames = view.profile, view.profile.frames
    in_lib = frames.lib == [each.name for each in profile.libs].index(lib)
    frame = np.flatnonzero(in_lib & (frames.address == address) & (frames.inline_depth == 0))[0]
    funcs = [frames.func.item(frame)]
    holder = next(c for c in compilations(view, funcs) if c.symbol == frames.native_symbol[frame])
    listing = assembly_listing(session, view, funcs, holder)
    return listing, int(listing.code.starts.searchsorted(address, side="right")) - 1, funcs


def places(frames):
    return [(f["file"].rpartition("/")[2], f["line"]) for f in frames if f["line"]]


@pytest.mark.parametrize(("folder", "name", "facts"), recordings("hotFunction"))
def test_the_hot_function(folder, name, facts):
    session, hot = opened(folder, name, facts), facts["hotFunction"]
    sampled = next(i["address"] for i in hot["instructions"] if i["self"])
    listing, _, funcs = listing_at(session, view_of(session), hot["lib"], sampled)
    assert (listing.compilation.address, listing.compilation.size) == (hot["address"], hot["size"])
    rows = [
        (i.address, i.size, s) for i, s in zip(listing.code.instructions, listing.self, strict=True)
    ]
    wanted = [(i["address"], i["size"], i["self"]) for i in hot["instructions"]]
    # JIT code ends in tables of data, which no two disassemblers decode alike.
    count = len(wanted)
    if "codeHex" in hot:
        count = max(row for row, i in enumerate(hot["instructions"]) if i["mnemonic"] == "call") + 1
    assert rows[:count] == wanted[:count]
    assert listing.self.sum() == hot["self"]

    view = view_of(session, (hot["cli"]["thread"],))
    listing = listing_at(session, view, hot["lib"], sampled)[0]
    selfs, totals = np.zeros(len(listing)), np.zeros(len(listing))
    for hit in hot["cli"]["addresses"]:
        row = listing.code.starts.searchsorted(hit["address"], side="right") - 1
        selfs[row] += hit["self"]
        totals[row] += hit["total"]
    assert (listing.self.tolist(), listing.total.tolist()) == (selfs.tolist(), totals.tolist())

    if "lines" in hot["cli"]:
        source = source_listing(session, view, funcs).whole_file()
        lines = zip(source.numbers.tolist(), source.self, source.total, strict=True)
        wanted = sorted(
            (x["line"], x["self"], x["total"]) for x in hot["cli"]["lines"] if x["line"]
        )
        assert (source.file, [line for line in lines if line[2]]) == (hot["cli"]["file"], wanted)
        assert (source.problem, source.warning) == (None, None)


@pytest.mark.parametrize(("folder", "name", "facts"), recordings("hotAddresses"))
def test_hot_addresses_and_callers(folder, name, facts):
    session = opened(folder, name, facts)
    view = view_of(session)
    for hit in [*facts["hotAddresses"], *facts.get("callerAddresses", ())]:
        listing, row, _ = listing_at(session, view, hit["lib"], hit["address"])
        instruction = listing.code.instructions[row]
        assert places(f._asdict() for f in listing.code.chains[row]) == places(hit["frames"])
        if call := hit.get("instruction"):
            assert instruction[:2] == (call["address"], call["size"])
            assert instruction.flow is Flow.CALL and listing.total[row] > listing.self[row]
        else:
            assert (instruction.address, listing.self[row]) == (hit["address"], hit["self"])


@pytest.mark.parametrize(("folder", "name", "facts"), recordings("compilations"))
def test_jit_functions_are_the_same_as_recorded_and_as_version_70(folder, name, facts):
    derived, raw = (opened(folder, n, facts) for n in (name, name.replace(".v70-derived", "")))
    for function in {row["function"] for row in facts["compilations"]}:
        rows = [c for c in facts["compilations"] if c["function"] == function and c["self"]]
        wanted = [(c["symbol"], c["address"], c["size"], c["self"]) for c in rows]
        sources = []
        for session in (derived, raw):
            assert len(session.engine.funcs.named(function)) == 1
            # Version 70 has no addresses for interpreted frames.
            listings = [
                x for x in assembly_of(session, function) if "JS:~" not in x.compilation.name
            ]
            weighed = [(x.compilation, x.self.sum()) for x in listings if x.self.any()]
            found = [(c.name, c.address, c.size, weight) for c, weight in weighed]
            assert Counter(found) == Counter(wanted)
            assert [row[3] for row in found] == sorted((row[3] for row in wanted), reverse=True)
            assert not any(listing.code.problem for listing in listings)
            sources.append(source_of(session, function))
        assert sources[0].lines == recording("jit", "hot.js").read_text().splitlines()
        assert sources[0].self.tolist() == sources[1].self.tolist()
        assert sources[0].warning is None


def test_rust_calls_through_the_global_offset_table_are_named():
    session = open_file(recording("rust", "run1.json.gz"))
    code = assembly_of(session, "wordstats::count_words")[0].code
    rows = [
        r for r, i in enumerate(code.instructions) if i.flow is Flow.CALL and "rip" in i.operands
    ]
    assert rows and not any(code.callees[row].sampled for row in rows)
    assert "memcmp@got" in {code.callees[row].name for row in rows}


def test_aarch64_instruction_boundaries():
    binaries = expected("other")["binaries"]
    for name, facts in binaries.items():
        path = recording("other", name)
        lib = Lib(path.name, str(path), code_id=facts["buildId"])
        symbolizer = Symbolizer(None, SymbolOptions())
        for function in facts["functions"]:
            code = symbolizer.code(lib, function["address"], function["size"])
            wanted = [(i["address"], i["size"]) for i in function["instructions"]]
            assert [i[:2] for i in decode(code, function["address"])] == wanted
    assert binaries
