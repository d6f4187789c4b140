"""CRuby, with YJIT or ZJIT."""

from __future__ import annotations

import re

from profviewer.runtimes.base import JitName, Runtime, ScriptFunction, split_position
from profviewer.runtimes.launch import Invocation, Launcher, RuntimeSettings, given, version_in
from profviewer.system.patterns import lazy_pattern

_TIERS = {"[JIT] ": "YJIT", "zjit::": "ZJIT", "ZJIT: ": "ZJIT"}
# A method may be called `-@`, and a folder `ruby@3`.
_BODY = lazy_pattern(r"([^@]++@?)@(.+)")


def _parse(name: str) -> JitName | None:
    prefix = next(filter(name.startswith, _TIERS))
    head, line, _ = split_position(name[len(prefix) :])
    if line is None or not (found := _BODY.fullmatch(head)):
        return None
    return JitName(RUNTIME, _TIERS[prefix], ScriptFunction(found[1], found[2], line))


def _settings(run: Invocation) -> RuntimeSettings:
    own = given(run, "RUBYOPT")
    if re.search("--[yz]jit-perf", own):
        return RuntimeSettings()
    if re.search(r"--disable[-=]y?jit|--[zrm]jit", own):
        return RuntimeSettings(lack="YJIT is off, and only YJIT names Ruby's methods")
    answer = run.ask("--yjit", "--version")
    if version_in(answer) < (3, 3) or "without YJIT" in answer:
        return RuntimeSettings(lack="only 3.3 and later, built with YJIT, can name Ruby's methods")
    return RuntimeSettings(("--yjit", "--yjit-perf"))


RUNTIME = Runtime(
    title="Ruby",
    language="Ruby",
    libraries=r"ruby[\d.]*|libruby.*|<internal:.*>",
    by_hand="--yjit --yjit-perf",
    launcher=Launcher("ruby", _settings, keeps_frame_pointers=False),
    starts=tuple(_TIERS),
    parse=_parse,
    no_lines="Ruby's perf map has only the line on which a method or block starts.",
)
