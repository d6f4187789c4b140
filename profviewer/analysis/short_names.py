"""Short names of functions, which keep what tells namesakes apart."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from profviewer.analysis.cache import per_profile
from profviewer.model.profile import Profile
from profviewer.system.patterns import lazy_pattern
from profviewer.text import bracketed_spans, short_name

_FITS, _FITS_A_LINE = 40, 72
_LONGEST_IN_PROSE = 44
_HEAD = lazy_pattern(r".?[^<(]*", re.DOTALL)
_LAST_WORD = lazy_pattern(r"\w+(?=\W*$)")
# A lambda's number, a type with the marks that follow it, or a lone bracket or comma.
_PART = lazy_pattern(
    r"(?:\w+)?#\d+|(?:&(?:mut )?)?(?:(?:un)?signed |long )*\w+(?: const)?[*&]*|::|\S"
)
_RETURN_TYPE = lazy_pattern(r"^(?:(?!operator)(?:[^ (<]|<[^<>]*+>)++ )+(?=[^ ]*::)")
_ANGLES = r"<(?:[^<>]|<(?:[^<>]|<[^<>]*+>)*+>)*+>"
_SCOPE = lazy_pattern(rf"[^:<(]*+(?:{_ANGLES}|\([^()]*+\))*+::")
_BESIDE_A_PART = lazy_pattern(r"(?<=[<(])…(?![>)])|(?<![<(])…(?=[>)])")
_MOST_PARTS = 3  # in one pair of brackets, beyond which a name stops being short


class ShortNames:
    """Shortens a profile's names when asked, each with the few that could be mistaken for it."""

    def __init__(self, names: Iterable[str]) -> None:
        self._sorted = sorted(name for name in names if len(name) > _FITS)
        self._known: dict[str, str] = {}

    def __call__(self, name: str) -> str:
        if len(name) > _FITS and name not in self._known:
            plain = short_name(name)
            word = match[0] if (match := _LAST_WORD.search(plain[-200:])) else ""
            near = (other for other in self._with_head(_head(name)) if word in other)
            alike = sorted({name, *(other for other in near if short_name(other) == plain)})
            self._known.update(zip(alike, _told_apart(alike), strict=True))
        return self._known.get(name, name)

    def _with_head(self, head: str) -> set[str]:
        names, found = self._sorted, set()
        for first, beyond in (("", "\0"), ("(", ")"), ("<", "=")):
            found.update(
                names[bisect_left(names, head + first) : bisect_left(names, head + beyond)]
            )
        return found


def terminal_names(profile: Profile, *, whole: bool = False) -> Callable[[str], str]:
    """Return what shortens a name for a line of text, where nothing else limits its length."""
    return lambda name: name if whole or len(name) <= _FITS_A_LINE else short_names(profile)(name)


@per_profile
def short_names(profile: Profile) -> ShortNames:
    return ShortNames(profile.texts(profile.funcs.name))


def narrower_forms(short: str) -> list[str]:
    """Return a short name, and ever shorter forms for less room. Its end says most."""
    forms = [short]
    if "::" in short:
        name = _RETURN_TYPE.sub("", short, count=1) if short.endswith((")", " const")) else short
        forms.append(name := name.removesuffix(" const").removesuffix("(…)"))
        while scope := _SCOPE.match(name):
            # A closure or an operator means little without its scope.
            if name.startswith(("operator", "{"), scope.end()):
                break
            name = name[scope.end() :]
            forms.append(f"…::{name}")
        forms.append(name)
    forms.append(_BESIDE_A_PART.sub("", forms[-1]))
    return list(dict.fromkeys(forms))


def name_in_prose(name: str) -> str:
    """Return a name that leaves room for the sentence around it."""
    forms = narrower_forms(short_name(name, _LONGEST_IN_PROSE))
    # Once scopes must go, the class or module says enough.
    fitting = (f for f in forms if not f.startswith("…") or f.count("::") <= 2)
    return next((form for form in fitting if len(form) <= _LONGEST_IN_PROSE), forms[-1])


def _head(name: str) -> str:
    match = _HEAD.match(name)
    return match[0] if match else ""


def _told_apart(names: Sequence[str]) -> list[str]:
    """Shorten names whose brackets alone differ, keeping the parts at which they first do."""
    if len(names) == 1:
        return [short_name(names[0])]
    parts = [list(_PART.finditer(name)) for name in names]
    words = [[part[0] for part in each] for each in parts]
    kept: list[list[re.Match[str]]] = [[] for _ in names]
    undecided = [(list(range(len(names))), 0)]
    while undecided:
        group, at = undecided.pop()
        first, last = min(words[n][at:] for n in group), max(words[n][at:] for n in group)
        pairs = enumerate(zip(first, last, strict=False))
        at += next((step for step, (a, b) in pairs if a != b), len(first))
        branches: defaultdict[str, list[int]] = defaultdict(list)
        for n in group:
            if at < len(words[n]):
                branches[words[n][at]].append(n)
                kept[n].append(parts[n][at])
        undecided += [(branch, at + 1) for branch in branches.values() if len(branch) > 1]
    for most in (1, _MOST_PARTS, None):
        shorts = [_with_parts(name, own, most) for name, own in zip(names, kept, strict=True)]
        if len(set(shorts)) == len(shorts):
            return shorts
    return list(names)


def _with_parts(name: str, parts: Sequence[re.Match[str]], most: int | None) -> str:
    """Leave in each pair of brackets the last of the telling parts, at most so many."""
    pieces, copied = [], 0
    for start, stop in bracketed_spans(name):
        inside = [p for p in parts if start <= p.start() < stop and p[0][-1] not in "<>(),:"]
        pieces.append(name[copied:start])
        copied = start
        for part in inside[-(most or len(inside)) :]:
            is_lambda = part[0].startswith("#")
            pieces.append("…" * (part.start() > copied) + "lambda" * is_lambda + part[0])
            copied = part.end()
        pieces.append("…" if stop - copied > (copied == start) else name[copied:stop])
        copied = stop
    return "".join(pieces) + name[copied:]
