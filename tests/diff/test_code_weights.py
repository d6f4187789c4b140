"""A comparison's lines and instructions count what its functions count, under every transform."""

import random
from collections import Counter

import pytest

import profviewer
from profviewer.analysis.query import Query
from profviewer.analysis.transforms.kinds import TRANSFORMS
from profviewer.diff.code.function import FunctionCode
from tests.analysis import reference
from tests.analysis.random_queries import random_transform
from tests.diff import builds

PATH = "clone3;start_thread;physics_main;simulate_step;integrate"
ARGUMENTS = {
    "focus-subtree": PATH,
    "focus-subtree-inverted": "apply_drag;integrate",
    "focus-category": "User",
    "merge-call-node": f"{PATH};apply_drag",
    "merge-function": "apply_drag",
    "drop-function": "apply_drag",
    "filter-samples": "none",
    "filter-samples-outside": "none",
    "filter-samples-prefix": PATH,
}


def two_runs(seed):
    """The same program, with other samples."""
    first = reference.random_profile(seed, weights=[1, 2, 4])
    threads = [
        t.replace(samples=t.samples.replace(stack=t.samples.stack[::-1])) for t in first.threads
    ]
    return first, first.replace(threads=tuple(threads))


def mean_by_label(runs, label):
    means = Counter()
    for samples in runs:
        for key, (own, total) in reference.by_label(samples, label).items():
            means[key, "self"] += own / len(runs)
            means[key, "total"] += total / len(runs)
    return +means


def shown(listing, labels):
    rows = list(enumerate(labels.tolist()))
    return +Counter(
        {(at, k): getattr(listing, k)[row] for row, at in rows for k in ("self", "total")}
    )


@pytest.mark.parametrize("kind", TRANSFORMS)
def test_both_panes_agree_with_the_reference(kind):
    compared = 0
    for seed in range(3):
        first, second = two_runs(seed)
        sides = ([first], [second, first])
        own = Query(threads=(0, 1, 2), fold_inlines=seed == 1, only="js" if seed == 2 else "all")
        before = reference.filtered_samples(first, own)
        own = own.transformed(random_transform(random.Random(seed), kind, before))
        both = builds.comparison(*sides)
        difference = both.difference(own.replace(threads=both.default_query().threads))
        for func in range(seed, len(first.funcs), 3):
            code = FunctionCode(both, difference, both.joined.matching.funcs[0].item(func))
            for side, runs in enumerate(sides):
                samples = [reference.filtered_samples(run, own) for run in runs]
                source = code.source.sides[side].listing
                label = reference.line_label(first, first.func_name(func), source.file)
                lines = mean_by_label(samples, label)
                assert shown(source, source.numbers) == lines
                for index in range(len(code.compilations)):
                    listing = code.assembly(index).sides[side].listing
                    addresses = mean_by_label(
                        list(map(reference.in_machine_code, samples)),
                        lambda f, at=listing.compilation.symbol: (
                            f.address if f.symbol == at else None
                        ),
                    )
                    assert shown(listing, listing.code.starts) == addresses
                    compared += len(addresses)
    assert compared


@pytest.fixture(scope="module")
def recordings():
    with (
        profviewer.load(builds.BUILD_A[0], cache=False) as base,
        profviewer.load(builds.BUILD_B[0], cache=False) as new,
    ):
        yield base, new


@pytest.mark.parametrize("kind", TRANSFORMS)
def test_both_panes_add_up_to_the_row_of_a_real_function(recordings, kind):
    transform = f"{kind}:{ARGUMENTS.get(kind, 'integrate')}"
    # The new build inlines apply_drag, whose instructions are then among those of integrate.
    for side, fold in (("base", False), ("new", True)):
        found = profviewer.compare(
            *recordings, function="integrate", transforms=transform, fold_inlines=fold
        )
        row = next((f for f in found["functions"] if f["name"] == "integrate"), Counter())
        if (kind, side) == ("merge-call-node", "base"):
            assert row["base_self"] == 166
        for panes in ([found["code"]["source"]], found["code"]["symbols"]):
            rows = [r[side] for pane in panes for r in pane["rows"] if r[side] and r["in_function"]]
            assert sum(each["self"] for each in rows) == pytest.approx(row[f"{side}_self"])
