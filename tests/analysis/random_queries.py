"""Random queries that mean something for `reference.random_profile`."""

from profviewer.analysis.query import FuncKey, Query, Transform
from profviewer.analysis.transforms.base import Argument
from profviewer.analysis.transforms.kinds import TRANSFORMS
from tests.analysis import reference


def random_transform(rng, kind, samples):
    only = rng.choice(["all", "js", "native"])
    if TRANSFORMS[kind].argument.is_text:
        texts = {"focus-category": ["Work", "Other"], "collapse-resource": ["liba", "libb"]}
        texts = texts.get(kind, ["Paint", "Load"])
        return Transform(kind, text=rng.choice(texts), only=only)
    stack = rng.choice(samples).stack if samples else []
    names = [frame.name for frame in stack if reference.visible(frame, only)] or ["f0"]
    if TRANSFORMS[kind].argument is Argument.FUNCTION:
        names = [rng.choice(names)]
    elif kind.endswith("inverted"):
        names.reverse()
    return Transform(kind, tuple(map(FuncKey, names[: rng.randint(1, 3)])), only=only)


def random_query(rng):
    start = rng.randrange(50)
    return Query(
        threads=tuple(sorted(rng.sample(range(3), rng.randint(1, 3)))),
        range=rng.choice([None, (start, start + rng.randint(1, 60))]),
        fold_inlines=rng.random() < 0.3,
        idle=rng.random() < 0.7,
        only=rng.choice(["all", "all", "js", "native"]),
        search=rng.choice(["", "", "", "F1", "f2, x.c", "liba,", "nothing"]),
    )
