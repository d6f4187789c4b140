"""The JVM: HotSpot's own perf map, and the maps and jitdumps that agents write."""

from __future__ import annotations

import re

from profviewer.runtimes.base import JitName, Numbering, Runtime, ScriptFunction, Varies
from profviewer.runtimes.launch import Invocation, Launcher, RuntimeSettings, given, version_in
from profviewer.system.patterns import lazy_pattern

# `int a.B.f(int[])`. The return type tells nothing apart but a bridge from its target.
_HOTSPOT = re.compile(r"[\w.$\[\]]++ (([\w.$/+]+)\.[\w$<>-]++\([^()]*+\))")
# `La/B;::f` from perf-map-agent, and `La/B;f([I)I` from perf's own agent.
_AGENT = lazy_pattern(r"L([\w$/.]++);(?:::)?([\w$<>-]++(?:\([^()]*+\))?)[\w$/;\[]*+")
_HIDDEN = lazy_pattern(r"[/.+](?:0x[0-9a-f]++|\d++)$")
_BEFORE_TYPE = r"\s*+(?:(?:final|@[\w.]++)\s++)*+(?:\w++\.(?!\.))*+"
_GENERICS = r"(?:\s*+<(?:[^<>()]|<(?:[^<>()]|<[^<>()]*+>)*+>)*+>)?"
_ADDRESS = r"[/.+](?:0x[0-9a-f]++|\d++)"


def _parse_generated(name: str) -> JitName | None:
    if found := _HOTSPOT.fullmatch(name):
        method, holder = found[1], found[2]
    elif found := _AGENT.fullmatch(name):
        holder = found[1].replace("/", ".")
        method = f"{holder}.{found[2]}"
    else:
        return None
    named = _HIDDEN.sub("", holder)
    outer = named.partition("$")[0]
    # By Java's convention. A hidden class has no source, and an agent may record the true file.
    is_guessed = found.re is _HOTSPOT and named == holder and outer
    script = f"{outer.replace('.', '/')}.java" if is_guessed else None
    package = outer.rpartition(".")[0] or outer
    return JitName(RUNTIME, "JIT", ScriptFunction(method, script, package=package))


def _declaration(name: str) -> list[str]:
    qualified, _, parameters = name.partition("(")
    holder, _, method = qualified.rpartition(".")
    classes = holder.rpartition(".")[2].split("$")
    method = re.escape(classes[-1] if method == "<init>" else method)
    types = parameters.removesuffix(")").replace(",", " ").split()
    listed = ",".join(map(_parameter, types)) or r"\s*"
    return [
        *(rf"[\w\s@]*\b(?:class|interface|enum|record)\s+{re.escape(c)}\b" for c in classes),
        rf"\s*+(?!return\b|new\b|else\b|throw\b)[\w\s<>\[\],.?@]*(?<![\w.]){method}\s*"
        rf"\((?:{listed}\)[\w\s,.]*(?:\{{|$)|[^()]*$)",
    ]


def _parameter(erased: str) -> str:
    """Return a pattern for a parameter of this type. A class may stand for a type variable."""
    own = re.split(r"[.$]", erased.rstrip("[]"))[-1]
    spelt = re.escape(own) + ("" if own.islower() else r"|[A-Z][A-Z\d_]*+")
    array = r"(?:\[\]|\.\.\.)[\w\s$]*+" * erased.count("[")
    return rf"{_BEFORE_TYPE}(?:{spelt})\b{_GENERICS}[\w\s$]*+{array}"


def _settings(run: Invocation) -> RuntimeSettings:
    major, minor = version_in(run.ask("-version"))
    version = minor if major == 1 else major
    own = given(run, "JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS")
    names = ["PreserveFramePointer"] * (version >= 8) + ["DumpPerfMapAtExit"] * (version >= 17)
    options = [f"-XX:+{name}" for name in names if not re.search(rf"-XX:[+-]{name}\b", own)]
    if "-XX:+DumpPerfMapAtExit" in options:
        options.insert(0, "-XX:+UnlockDiagnosticVMOptions")
    lack = "" if version >= 17 else "before 17 it writes no perf map, so methods have no names"
    return RuntimeSettings(tuple(options), lack=lack)


RUNTIME = Runtime(
    title="Java",
    language="Java",
    libraries=r"java|lib(?:jvm|java|jli|jimage)\.so",
    by_hand=(
        "-XX:+PreserveFramePointer, and either -XX:+UnlockDiagnosticVMOptions "
        "-XX:+DumpPerfMapAtExit or `jcmd PID Compiler.perfmap` run"
    ),
    launcher=Launcher("java", _settings),
    parse_generated=_parse_generated,
    declaration=_declaration,
    numberings=(
        Numbering(Varies.COMPILATION, "$", rf"(\$\$Lambda\$\d++)({_ADDRESS})"),
        # Hidden classes, and the subclasses that CGLIB and Byte Buddy make.
        Numbering(Varies.RUN, "$", rf"(\$\$Lambda|\$[DB]MH|\$[MV]H)({_ADDRESS})"),
        Numbering(Varies.RUN, "$", r"(\w)([/.+]0x[0-9a-f]{8,16})(?=[.:;])"),
        Numbering(Varies.RUN, "$", r"(CGLIB)(\$\$[0-9a-f]{5,8})\b"),
        Numbering(Varies.RUN, "$", r"(\$ByteBuddy|\$HibernateProxy)(\$\w{8})\b"),
        Numbering(Varies.ORDER, "$", r"(\$\$Lambda\$|lambda\$\w++\$)(\d++)"),
    ),
    no_source="The JVM made this class itself, or names no file for it.",
    no_lines="HotSpot's perf map has no lines. A flight recording (JFR) has them.",
    for_stacks="Start Java with -XX:+PreserveFramePointer.",
)
