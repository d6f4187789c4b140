"""Erlang's BeamAsm, which also runs Elixir and Gleam. Lines come from its jitdump."""

from __future__ import annotations

from profviewer.runtimes.base import JitName, Numbering, Runtime, ScriptFunction, Varies
from profviewer.runtimes.launch import Invocation, Launcher, RuntimeSettings, given
from profviewer.system.patterns import lazy_pattern

_ATOM = r"(?:[a-z][\w@]*+|'[^']*+')"
_FUNCTION = lazy_pattern(rf"\$?(({_ATOM}):{_ATOM}/\d++)(-CodeInfoPrologue)?")


def _parse_generated(name: str) -> JitName | None:
    if not (found := _FUNCTION.fullmatch(name)):
        return None
    function = ScriptFunction(found[1], package=found[2].strip("'"))
    return JitName(RUNTIME, "Prologue" if found[3] else "JIT", function)


def _settings(run: Invocation) -> RuntimeSettings:
    if "+JPperf" in given(run, "ERL_FLAGS", "ERL_AFLAGS", "ERL_ZFLAGS"):
        return RuntimeSettings()
    flags = f"+JPperf true {run.environment.get('ERL_FLAGS', '')}".strip()
    # Every one of these commands starts the emulator, which refuses the flag if it has no JIT.
    if run.accepts({"ERL_FLAGS": "+JPperf true -noshell -s erlang halt"}, "--version"):
        return RuntimeSettings(variables={"ERL_FLAGS": flags})
    return RuntimeSettings(lack="only OTP 24 and later, with the JIT, can name its functions")


RUNTIME = Runtime(
    title="Erlang",
    language="Erlang",
    libraries=r"beam(?:\.\w+)*\.smp",
    by_hand="+JPperf true",
    launcher=Launcher("erl|elixir|iex|mix|rebar3", _settings),
    parse_generated=_parse_generated,
    numberings=(Numbering(Varies.ORDER, "'-", r"(-fun-|-lb?c\$\^)(\d++)"),),
    no_source="Erlang recorded no lines for this code.",
)
