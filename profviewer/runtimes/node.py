"""Node, and the names that V8 gives its code in any program."""

from __future__ import annotations

import os
import re

from profviewer.runtimes.base import (
    ANONYMOUS,
    JitName,
    Runtime,
    ScriptFunction,
    script_url,
    split_position,
)
from profviewer.runtimes.launch import Invocation, Launcher, RuntimeSettings, given
from profviewer.system.patterns import lazy_pattern

FLAGS = ("--perf-prof", "--interpreted-frames-native-stack")
REFUSED = RuntimeSettings(lack="this version refuses --perf-prof, so JavaScript has no names")

_KINDS = ("JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:")
_TIERS = {"~": "Interpreter", "^": "Baseline", "+": "Maglev", "*": "Turbofan"}
# An apostrophe marks code specialised for one closure, and `o` an entry in the middle of a loop.
_MARKER = lazy_pattern(rf"(?:{'|'.join(_KINDS)})(o?[+*]|[~^?])?('?)")
# Tools that fold V8's stacks may leave only the tier of its prefix.
_BARE = lazy_pattern(r"([~*^+])(.*\.[cm]?[jt]sx?:\d++(?::\d++)?)")
_SCRIPT_START = lazy_pattern(r" (?=/|[A-Za-z][\w+.-]{0,20}:\S|\[(?:eval|stdin))")


def _parse(name: str) -> JitName | None:
    if found := _MARKER.match(name):
        marker, specialised, body = found[1] or "", bool(found[2]), name[found.end() :]
    elif found := _BARE.fullmatch(name):
        marker, specialised, body = found[1], False, found[2]
    else:
        return None
    function = name_then_script(body)
    # Without a tier or a position it may be anything, such as C++'s `JS::Call`.
    if not marker and (function.line is None or body.startswith((":", " ("))):
        return None
    tier = _TIERS.get(marker[-1:], "JIT")
    tier += ", entered in a loop" * marker.startswith("o") + ", specialised" * specialised
    return JitName(RUNTIME, tier, function, body)


def name_then_script(body: str) -> ScriptFunction:
    """Split `name script:line:column`, where both name and script may hold spaces."""
    head, line, column = split_position(body)
    if line is None or " " not in head:
        return ScriptFunction(body.strip() or ANONYMOUS)
    match = _SCRIPT_START.search(head)
    space = 0 if head.startswith(" ") else match.start() if match else head.rindex(" ")
    return ScriptFunction(head[:space] or ANONYMOUS, head[space + 1 :] or None, line, column)


def new_flags(run: Invocation, variable: str, *flags: str) -> list[str]:
    """Return the flags about which the user has said nothing."""
    named = set(re.findall(r"--(?:no-?)?([\w-]+)", given(run, variable).replace("_", "-")))
    return [flag for flag in flags if re.sub("^--(no-)?|=.*", "", flag) not in named]


def _settings(run: Invocation) -> RuntimeSettings:
    # In the environment, since npm, tsx and test runners do their work in further processes.
    # Node writes its jitdump to the current folder, and its perf map to /tmp.
    can_dump = os.access(run.folder, os.W_OK)
    wanted = FLAGS if can_dump else ("--perf-basic-prof", FLAGS[1])
    for flags in (wanted, wanted[:1]):
        if not (new := new_flags(run, "NODE_OPTIONS", *flags)):
            return RuntimeSettings()
        if run.accepts({"NODE_OPTIONS": " ".join(new)}, "--version"):
            value = " ".join([*new, run.environment.get("NODE_OPTIONS", "")]).strip()
            lack = "" if can_dump else "it cannot write a jitdump here, so there is no assembly"
            return RuntimeSettings(variables={"NODE_OPTIONS": value}, lack=lack)
    return REFUSED


RUNTIME = Runtime(
    title="Node",
    language="JavaScript",
    libraries=r"node(?:js)?|libnode\..*",
    by_hand=" ".join(FLAGS),
    launcher=Launcher("node|nodejs", _settings),
    starts=(*_KINDS, *_TIERS),
    parse=_parse,
    spell_script=script_url,
    no_source="V8 names no script for this code.",
)
