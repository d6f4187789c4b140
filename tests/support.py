"""Helpers that tests of every layer use."""

import json
from pathlib import Path

import pytest

from profviewer.model.builder import ProfileBuilder
from profviewer.model.profile import Thread
from profviewer.model.table import NONE
from profviewer.model.tables import Samples
from profviewer.model.validate import validate
from profviewer.system.paths import resource_path

SHARED = Path(__file__).resolve().parents[2] / "shared"
DEMOS = resource_path("demos")


def shared(*parts):
    """Return a path among the reference recordings, or skip the test if they are absent."""
    path = SHARED.joinpath(*parts)
    if not path.exists():
        pytest.skip("needs the reference recordings in ../shared")
    return path


def expected(*parts):
    return json.loads(shared(*parts, "expected.json").read_text(encoding="utf-8"))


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
