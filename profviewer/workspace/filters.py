"""Turning what a user types (names, seconds, KIND:ARG) into a Query."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from profviewer.analysis.engine import Engine
from profviewer.analysis.frame_filters.kinds import FRAME_FILTERS
from profviewer.analysis.funcs import first_collapsed_func
from profviewer.analysis.query import FuncKey, Query, TimeRange, Transform
from profviewer.analysis.short_names import short_names, terminal_names
from profviewer.analysis.transforms.base import Argument
from profviewer.analysis.transforms.kinds import TRANSFORMS
from profviewer.analysis.view import View
from profviewer.analysis.weights.kinds import WEIGHTS, available_weights, metrics_of
from profviewer.errors import ProfileError
from profviewer.frozen import frozen
from profviewer.model.profile import Profile
from profviewer.model.table import Ints
from profviewer.runtimes.registry import parse_name
from profviewer.system.patterns import lazy_pattern
from profviewer.text import counted

Seconds = tuple[float | None, float | None]
Ranking = Callable[[], Ints]
"""Lists the functions that ranks count, if a rank is given."""

_LONGEST_LIST = 1000
_RANK = lazy_pattern(r"(#?)([0-9]{1,9})")


@frozen(kw_only=True)
class Filters:
    """The command line's shared options, and the Python API's keyword arguments."""

    thread: str | int | Sequence[str | int] | None = None
    range: Seconds | None = None  # seconds from the profile's start
    search: str = ""
    regex: bool = False
    only: str = "all"
    transforms: str | Sequence[str] = ()
    fold_inlines: bool = False
    idle: bool = True
    weight: str = "samples"
    metric: str | None = None  # by its name in `info`
    crates: bool = False

    def query(self, engine: Engine, *, all_threads: bool = False, ranks: bool = True) -> Query:
        """`all_threads` is what to do if no thread is named. A comparison has no `ranks`."""
        _check_choice("frame filter", self.only, list(FRAME_FILTERS))
        _check_choice("weight", self.weight, list(WEIGHTS))
        wanted = [self.thread] if isinstance(self.thread, str | int) else self.thread
        wanted = wanted or (["all"] if all_threads else [])
        threads = find_threads(engine.profile, wanted) if wanted else engine.thread_choice.selected
        if self.weight != "samples" and self.weight not in (
            offered := available_weights(engine.profile, threads)
        ):
            raise ProfileError(
                f"the selected threads have no '{self.weight}' weight, only: {', '.join(offered)}"
            )
        if self.range and engine.profile.is_call_graph:
            raise ProfileError("a range needs times, and this profile holds only sums")
        names = engine.by_crate if self.crates else engine
        transforms = [self.transforms] if isinstance(self.transforms, str) else self.transforms
        query = Query(
            threads=threads,
            weight=self.weight if self.metric is None else self._metric(engine.profile, threads),
            range=self.range and in_milliseconds(self.range, engine.full_range[0]),
            fold_inlines=self.fold_inlines,
            crates=self.crates,
            idle=self.idle,
            only=self.only,
            search=self.search,
            regex=self.regex,
        )
        for count, text in enumerate(transforms):
            # A rank is one in the list that the transforms before this one give.
            ranking = partial(replace(self, transforms=transforms[:count]).ranking, engine)
            step = parse_transform(names, text, self.only, cache(ranking) if ranks else None)
            query = query.transformed(step)
        return query

    def ranking(self, engine: Engine) -> Ints:
        """Return the functions as `top` lists them under these options."""
        return top_ranking(View(engine, self.query(engine)))

    def functions(self, view: View, text: str) -> list[int]:
        """Resolve a FUNCTION for a view that was made from these options."""
        return find_functions(view.engine, text, partial(self.ranking, view.base_engine))

    def _metric(self, profile: Profile, threads: tuple[int, ...]) -> str:
        if self.weight != "samples":
            raise ProfileError("choose a metric or a weight, not both")
        # A metric that only other threads have is no fault: here it has no samples.
        metrics = metrics_of(profile, tuple(range(len(profile.threads)))) | metrics_of(
            profile, threads
        )
        _check_choice("metric", self.metric or "", list(metrics))
        return metrics[self.metric or ""]


def find_threads(profile: Profile, wanted: Sequence[str | int]) -> tuple[int, ...]:
    """Resolve indexes, names and "all". A name stands for every thread that has it."""
    threads, found = profile.threads, set[int]()
    for text in map(str, wanted):
        if text == "all":
            found.update(range(len(threads)))
        elif text.isascii() and text.isdigit() and int(text) < len(threads):
            found.add(int(text))
        elif named := [index for index, thread in enumerate(threads) if thread.name == text]:
            found.update(named)
        else:
            known = _listed(_thread_names(profile))
            choices = f"the threads are: {known}" if threads else "the profile has none"
            raise ProfileError(f"there is no thread '{text}'; {choices}")
    return tuple(sorted(found))


def _thread_names(profile: Profile) -> list[str]:
    """Namesakes are told apart by their processes."""
    uses = Counter(thread.name for thread in profile.threads)
    return [
        f"{index} ({t.name} of {t.process_name or t.pid})"
        if uses[t.name] > 1
        else f"{index} ({t.name})"
        for index, t in enumerate(profile.threads)
    ]


def top_ranking(view: View) -> Ints:
    return view.functions.by_self().label


def find_functions(engine: Engine, text: str, ranking: Ranking | None = None) -> list[int]:
    """Resolve a FUNCTION: a full name, else `#RANK`, else a substring of one name, else `RANK`.

    Several functions may have that name; `NAME@PLACE` keeps those whose file or resource ends so.
    """
    funcs, real = engine.funcs, first_collapsed_func(engine.profile)
    if exact := funcs.named(text):
        return [func for func in exact if func < real] or exact
    names = sorted({name for name in funcs.names[:real] if text in name})
    if ranking and (rank := _RANK.fullmatch(text)) and (rank[1] or len(names) != 1):
        return [_ranked(ranking(), int(rank[2]))]
    shorten = short_names(engine.profile)
    if not names and "…" in text:  # as it was printed
        names = sorted({name for name in funcs.names[:real] if text in shorten(name)})
    if len(names) > 1:
        printed = list(map(terminal_names(engine.profile), names[:_LONGEST_LIST]))
        listed = _listed(printed + names[_LONGEST_LIST:])
        raise ProfileError(f"'{text}' matches {len(names):,} functions: {listed}")
    if names:
        return find_functions(engine, names[0])
    name, _, place = text.rpartition("@")
    if name and (
        placed := [f for f in find_functions(engine, name) if _is_at(funcs.key(f), place)]
    ):
        return placed
    if compiled := _compiled_as(engine.profile, text) or funcs.formerly(FuncKey(text)):
        return compiled
    raise ProfileError(f"no function matches '{text}'")


def _ranked(funcs: Ints, rank: int) -> int:
    if not 1 <= rank <= len(funcs):
        listed = counted(len(funcs), "function")
        raise ProfileError(
            f"no function has the rank {rank}: ranks start at 1, and the list has {listed}"
        )
    return funcs.item(rank - 1)


def _compiled_as(profile: Profile, text: str) -> list[int]:
    """Return the one function whose generated code the runtime called so, as `julia_f_41`."""
    frames, symbols = profile.frames, profile.native_symbols
    rows = [
        row
        for row, name in enumerate(profile.texts(symbols.name))
        if text in name and parse_name(name, generated=True)
    ]
    funcs = sorted(set(frames.func[np.isin(frames.native_symbol, rows)].tolist()))
    return funcs if len(set(map(profile.func_name, funcs))) == 1 else []


def parse_transform(
    engine: Engine, text: str, only: str = "all", ranking: Ranking | None = None
) -> Transform:
    kind, _, argument = text.partition(":")
    _check_choice("transform", kind, list(TRANSFORMS))
    if not argument:
        raise ProfileError(f"the transform '{kind}' needs an argument, as in {kind}:NAME")
    funcs, profile = engine.funcs, engine.profile
    takes = TRANSFORMS[kind].argument
    if takes is Argument.FUNCTION:
        return Transform(
            kind, tuple(map(funcs.key, find_functions(engine, argument, ranking))), only=only
        )
    if not takes.is_text:
        steps = [
            find_functions(engine, name, ranking) for name in _split_path(argument, funcs.names)
        ]
        keys = (funcs.key(s[0]) if len(s) == 1 else FuncKey(funcs.names[s[0]]) for s in steps)
        return Transform(kind, tuple(keys), only=only)
    if takes is Argument.CATEGORY:
        _check_choice("category", argument, [category.name for category in profile.categories])
    elif takes is Argument.RESOURCE:
        argument = _find_resource(engine, argument, ranking)
    return Transform(kind, text=argument, only=only)


def _split_path(text: str, names: Sequence[str]) -> Iterator[str]:
    """Split at each `;` that is not inside a function's full name, as in Rust's `[u8; 4]`."""
    whole = {name for name in names if ";" in name and name in text}
    longest = 1 + max((name.count(";") for name in whole), default=0)
    parts, start = text.split(";"), 0
    while start < len(parts):
        stops = range(min(start + longest, len(parts)), start + 1, -1)
        stop = next((s for s in stops if ";".join(parts[start:s]) in whole), start + 1)
        yield ";".join(parts[start:stop])
        start = stop


def _find_resource(engine: Engine, text: str, ranking: Ranking | None) -> str:
    """Resolve a resource's name, or else a FUNCTION that has one."""
    profile = engine.profile
    if any(profile.strings[name] == text for name in profile.resources.name.tolist()):
        return text
    for func in find_functions(engine, text, ranking):
        if (resource := profile.func_resource(func)) is not None:
            return resource
    raise ProfileError(f"the function '{text}' has no resource to collapse")


def _is_at(key: FuncKey, place: str) -> bool:
    places = (key.file, key.resource, f"{key.file}:{key.line}")
    return any(text is not None and text.endswith(place) for text in places)


def in_milliseconds(seconds: Seconds | None, zero: float = 0.0) -> TimeRange | None:
    if seconds is None:
        return None
    start = -math.inf if seconds[0] is None else seconds[0]
    end = math.inf if seconds[1] is None else seconds[1]
    if not start < end:
        raise ProfileError(f"the range {start:g}:{end:g} is empty: its end must follow its start")
    # Rounding keeps 0.007 s from becoming 7.000000000000001 ms, which would lose a sample at 7.
    return zero + round(start * 1000, 9), zero + round(end * 1000, 9)


def _check_choice(what: str, value: str, choices: list[str]) -> None:
    if value not in choices:
        raise ProfileError(f"there is no {what} '{value}'; choose from: {', '.join(choices)}")


def _listed(texts: list[str]) -> str:
    """List as many as fit in a paragraph, and at least two."""
    lengths = itertools.accumulate(len(text) + 2 for text in texts)
    count = max(2, sum(length <= _LONGEST_LIST for length in lengths))
    more = f"; and {len(texts) - count:,} more" if len(texts) > count else ""
    return "; ".join(texts[:count]) + more
