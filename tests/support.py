"""Helpers that tests of every layer use."""

import atexit
import functools
import json
import lzma
import os
import shutil
import tempfile
from pathlib import Path

import pytest

from profviewer.model.builder import ProfileBuilder
from profviewer.model.profile import Thread
from profviewer.model.table import NONE
from profviewer.model.tables import Samples
from profviewer.model.validate import validate
from profviewer.system.paths import resource_path

DEMOS = resource_path("demos")
RECORDINGS = Path(__file__).parent / "data" / "recordings"
CORPUS = ("firefox", "jit", "native-two-builds", "other", "rust")
PUBLIC = Path(__file__).resolve().parents[2] / "shared" / "public"

# Where each demo belongs among the recordings, so that the project keeps it only once.
_FROM_DEMOS = {
    "native-two-builds/a": "native/a",
    "native-two-builds/b": "native/b",
    "native-two-builds/sidecar/run1.json.gz": "native/a/run1.json.gz",
}


@functools.cache
def _unpacked():
    """Lay the recordings out in a folder of this process's own, as they were recorded."""
    root = Path(tempfile.mkdtemp(prefix="recordings-")).resolve()
    atexit.register(shutil.rmtree, root, ignore_errors=True)
    places = {root: RECORDINGS} | {root / to: DEMOS / demo for to, demo in _FROM_DEMOS.items()}
    for place, kept in places.items():
        for file in filter(Path.is_file, [kept, *kept.rglob("*")]):
            target, data = place / file.relative_to(kept), file.read_bytes()
            if file.suffix == ".xz":
                target, data = target.with_suffix(""), lzma.decompress(data)
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
            # One date for all: a source newer than its binary would count as edited since.
            os.utime(target, (1e9, 1e9))
    return root


def recording(*parts):
    """Return the path of a file or folder of `tests/data/recordings`, named without `.xz`."""
    return _unpacked().joinpath(*parts).resolve(strict=True)


def copy_of_jit_run(folder):
    """Put a recording of Node, its jitdump and its script into one new folder."""
    shutil.copytree(recording("jit/run1"), folder)
    shutil.copy2(recording("jit/hot.js"), folder)
    return folder


def expected(folder):
    """Return the figures that other tools gave for a folder of recordings."""
    return json.loads(recording(folder, "expected.json").read_bytes())


def public(*parts):
    """Return the path of another project's test file, or skip the test if those are absent."""
    if not PUBLIC.is_dir():
        pytest.skip("needs other projects' files in ../shared/public")
    return PUBLIC.joinpath(*parts)


def public_expected(name):
    """Return the Firefox Profiler's figures for another project's test file."""
    return json.loads(public("expected.json").read_bytes())[name]


def profile_from_stacks(*lines, threads=None):
    """Build a profile from lines such as "main;parse;lex 2": one sample each, 1 ms apart.

    `name@resource` gives a function a resource, and a name ending in `.js` is JavaScript.
    `threads` maps thread names to lines, for more than one thread.
    """
    builder = ProfileBuilder()

    def frame(text):
        name, _, resource = text.partition("@")
        resource = builder.resource(resource) if resource else NONE
        return builder.frame(builder.func(name, resource=resource, is_js=name.endswith(".js")))

    def thread(index, name, lines):
        stacks, weights = (
            zip(*(line.rsplit(" ", 1) for line in lines), strict=True) if lines else ((), ())
        )
        samples = Samples(
            time=range(len(lines)),
            stack=[builder.stack_of(map(frame, stack.split(";"))) for stack in stacks],
            weight=[float(weight) for weight in weights],
        )
        return Thread(name=name, tid=index, is_main=index == 0, samples=samples)

    named = threads or {"main": lines}
    built = tuple(thread(index, *item) for index, item in enumerate(named.items()))
    return validate(builder.build(threads=built))
