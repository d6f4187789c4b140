"""Building binaries, profiles of them, and the answers that other tools give."""

import json
import shutil
import subprocess
from collections import Counter
from pathlib import Path, PureWindowsPath

import pytest

from profviewer.formats.read import read_profile
from profviewer.model.builder import ProfileBuilder
from profviewer.model.profile import Thread
from profviewer.model.tables import Samples
from profviewer.model.validate import validate
from profviewer.symbols.base import SymbolOptions
from profviewer.symbols.symbolizer import Symbolizer


def tool(name):
    found = shutil.which(name) or next(iter(sorted(Path("/usr/bin").glob(f"{name}-[0-9]*"))), None)
    if found is None:
        pytest.skip(f"needs {name}")
    return str(found)


def run(command, folder, stdin=None):
    name, *arguments = command.split() if isinstance(command, str) else map(str, command)
    done = subprocess.run(
        [tool(name), *arguments],
        cwd=folder,
        input=stdin,
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def llvm_chains(binary, addresses, base=0):
    """Return (linkage name, file name, line) of each frame at each address, innermost first."""
    command = ["llvm-symbolizer", "--output-style=JSON", "--no-demangle", f"--obj={binary}"]
    lines = run(command, binary.parent, "\n".join(hex(at + base) for at in addresses)).splitlines()
    return [
        [(f["FunctionName"], Path(f["FileName"]).name, f["Line"]) for f in json.loads(x)["Symbol"]]
        for x in lines
    ]


def opened(path, **options):
    """Return a recording, symbolicated, and its symbolizer."""
    profile = read_profile(path)
    symbolizer = Symbolizer(path, SymbolOptions(**options), profile.packed)
    return validate(symbolizer.symbolicate(profile)), symbolizer


def lib_named(profile, name):
    return next(lib for lib in profile.libs if lib.name == name)


def bare_profile(lib, *stacks):
    """Build a profile with one sample for each list of addresses, root first."""
    builder = ProfileBuilder()
    row, resource = builder.lib(lib), builder.resource(lib.name)

    def frame(at):
        return builder.frame(builder.func(hex(at), resource=resource), lib=row, address=at)

    rows = [builder.stack_of(map(frame, stack)) for stack in stacks]
    samples = Samples(time=range(len(rows)), stack=rows)
    return validate(builder.build(threads=(Thread(name="main", samples=samples),)))


def sample_frames(profile, threads=None):
    """Walk every sample's stack, one row at a time. Returns frames, root first."""
    frame, parent = profile.stacks.frame.tolist(), profile.stacks.parent.tolist()
    paths = []
    for thread in threads or profile.threads:
        for stack in thread.samples.stack.tolist():
            path = []
            while stack >= 0:
                path.append(frame[stack])
                stack = parent[stack]
            paths.append(path[::-1])
    return [path for path in paths if path]


def frame_name(profile, frame):
    return profile.func_name(profile.frames.func[frame])


def sample_names(profile):
    return [[frame_name(profile, frame) for frame in path] for path in sample_frames(profile)]


def self_by_name(profile):
    return Counter(names[-1] for names in sample_names(profile))


def chains(symbolizer, lib, addresses):
    """Return our answers in the shape of `llvm_chains`."""
    return [
        [(f.function, PureWindowsPath(f.file or "").name, f.line or 0) for f in found.frames]
        for found in symbolizer.lookup(lib, addresses)
    ]


def symbols(symbolizer, lib, addresses):
    return [
        found and (found.symbol.name, found.symbol.address, found.symbol.size)
        for found in symbolizer.lookup(lib, addresses)
    ]


def symbolizer_for(*symbol_dirs, **options):
    return Symbolizer(None, SymbolOptions(symbol_dirs=symbol_dirs, **options))
