"""The runtimes that generate code, and the settings that make each one name it for a recorder."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from profviewer.record.program import Program
from profviewer.record.stacks import Walk
from profviewer.record.trial import Answer, trial

SCRATCH = "<scratch>"
"""In a variable's value, a folder that each run makes for itself."""

_V8_FLAGS = ("--perf-prof", "--interpreted-frames-native-stack")


@dataclass(frozen=True)
class RuntimeSettings:
    """What to add to a command."""

    options: tuple[str, ...] = ()  # they go first, so that the user's own win
    variables: Mapping[str, str] = field(default_factory=dict)  # with their whole new values
    lack: str = ""  # what the profile will miss, and why


@dataclass(frozen=True)
class Runtime:
    """A runtime, known by the name of its command."""

    title: str
    command: str  # a pattern, which a version may follow
    settings: Callable[[Program], RuntimeSettings]
    by_hand: str  # what a process must have been started with, to be attached to
    walk: Walk | None = Walk.FRAME_POINTERS  # None where its own binary may omit them
    beside: str = (
        ""  # a program is this runtime's too, if a file of its name and this suffix exists
    )

    def runs(self, name: str, path: os.PathLike[str] | None) -> bool:
        if re.fullmatch(rf"(?:{self.command})(?:[-_]?\d[\d.]*[a-z]{{0,2}})?(?:\.exe)?", name):
            return True
        return bool(path and self.beside and os.path.exists(os.path.realpath(path) + self.beside))


def runtime_of(name: str, path: os.PathLike[str] | None) -> Runtime | None:
    """Go by the command's name, or else by that of the file which it links to."""
    names = [name, *([os.path.basename(os.path.realpath(path))] if path else [])]
    return next((each for name in names for each in RUNTIMES if each.runs(name, path)), None)


def _version(program: Program, *arguments: str) -> tuple[tuple[int, int], str]:
    """Ask in the program's own folder, by which a version manager chooses."""
    answer = trial([str(program.path), *arguments], program.environment, str(program.folder))
    pattern = r'(?:version "|^(?:Python|ruby|openjdk|java) )(\d+)(?:\.(\d+))?'
    found = re.search(pattern, answer.text, re.MULTILINE)
    return (int(found[1]), int(found[2] or 0)) if found else (0, 0), answer.text


def _accepts(program: Program, variables: Mapping[str, str], *arguments: str) -> Answer:
    tried = {name: value.replace(SCRATCH, ".") for name, value in variables.items()}
    return trial([str(program.path), *arguments], {**program.environment, **tried})


def _unset(program: Program, **variables: str) -> dict[str, str]:
    return {name: value for name, value in variables.items() if name not in program.environment}


def _v8_flags(program: Program, variable: str, *flags: str) -> list[str]:
    """Return the flags about which the user has said nothing."""
    given = " ".join([program.environment.get(variable, ""), *program.arguments]).replace("_", "-")
    named = set(re.findall(r"--(?:no-?)?([\w-]+)", given))
    return [flag for flag in flags if re.sub("^--(no-)?|=.*", "", flag) not in named]


def _node(program: Program) -> RuntimeSettings:
    # In the environment, since npm, tsx and test runners do their work in further processes.
    # Node writes its jitdump to the current folder, and its perf map to /tmp.
    can_dump = os.access(program.folder, os.W_OK)
    wanted = _V8_FLAGS if can_dump else ("--perf-basic-prof", _V8_FLAGS[1])
    for flags in (wanted, wanted[:1]):
        if not (new := _v8_flags(program, "NODE_OPTIONS", *flags)):
            return RuntimeSettings()
        if _accepts(program, {"NODE_OPTIONS": " ".join(new)}, "--version").ok:
            value = " ".join([*new, program.environment.get("NODE_OPTIONS", "")]).strip()
            lack = "" if can_dump else "it cannot write a jitdump here, so there is no assembly"
            return RuntimeSettings(variables={"NODE_OPTIONS": value}, lack=lack)
    return RuntimeSettings(lack="this version refuses --perf-prof, so JavaScript has no names")


def _deno(program: Program) -> RuntimeSettings:
    own = program.environment.get("DENO_V8_FLAGS", "")
    for flags in ((*_V8_FLAGS, f"--perf-prof-path={SCRATCH}"), _V8_FLAGS):
        if not (new := _v8_flags(program, "DENO_V8_FLAGS", *flags)):
            return RuntimeSettings()
        tried = {"DENO_V8_FLAGS": ",".join(new), "DENO_NO_UPDATE_CHECK": "1"}
        if _accepts(program, tried, "eval", "0").ok:
            return RuntimeSettings(variables={"DENO_V8_FLAGS": ",".join(filter(None, [*new, own]))})
    return RuntimeSettings(lack="this version refuses --perf-prof, so JavaScript has no names")


def _bun(program: Program) -> RuntimeSettings:
    # Some versions refuse these, and some crash with them.
    variables = _unset(program, BUN_JSC_useJITDump="1", BUN_JSC_jitDumpDirectory=SCRATCH)
    answer = _accepts(program, variables, "-e", "0")
    if answer.ok and "invalid" not in answer.text:
        return RuntimeSettings(variables=variables)
    return RuntimeSettings(lack="this version cannot write a jitdump, so JavaScript has no names")


def _python(program: Program) -> RuntimeSettings:
    given = " ".join(program.arguments)
    variables = ("PYTHONPERFSUPPORT", "PYTHON_PERF_JIT_SUPPORT")
    if re.search(r"(^| )-X ?perf", given) or any(v in program.environment for v in variables):
        return RuntimeSettings()
    if _version(program, "--version")[0] < (3, 12):
        return RuntimeSettings(
            lack="before 3.12 it cannot name Python functions, so only C's are shown"
        )
    return RuntimeSettings(("-X", "perf"))


def _java(program: Program) -> RuntimeSettings:
    (major, minor), _ = _version(program, "-version")
    version = minor if major == 1 else major
    variables = ("JAVA_TOOL_OPTIONS", "JDK_JAVA_OPTIONS")
    given = " ".join([*program.arguments, *(program.environment.get(v, "") for v in variables)])
    names = ["PreserveFramePointer"] * (version >= 8) + ["DumpPerfMapAtExit"] * (version >= 17)
    options = [f"-XX:+{name}" for name in names if not re.search(rf"-XX:[+-]{name}\b", given)]
    if "-XX:+DumpPerfMapAtExit" in options:
        options.insert(0, "-XX:+UnlockDiagnosticVMOptions")
    lack = "" if version >= 17 else "before 17 it writes no perf map, so methods have no names"
    return RuntimeSettings(tuple(options), lack=lack)


def _dotnet(program: Program) -> RuntimeSettings:
    wanted = {
        "PerfMapEnabled": "1",
        "EnableWriteXorExecute": "0",  # or the code runs at addresses that the map does not list
        "PerfMapStubGranularity": "2",  # or the jitdump ends at the first block of stubs
        "PerfMapJitDumpPath": SCRATCH,
    }
    free = {
        f"DOTNET_{k}": v for k, v in wanted.items() if f"COMPlus_{k}" not in program.environment
    }
    return RuntimeSettings(variables=_unset(program, **free))


def _julia(program: Program) -> RuntimeSettings:
    return RuntimeSettings(variables=_unset(program, ENABLE_JITPROFILING="1", JITDUMPDIR=SCRATCH))


def _ruby(program: Program) -> RuntimeSettings:
    given = " ".join([*program.arguments, program.environment.get("RUBYOPT", "")])
    if "--yjit-perf" in given:
        return RuntimeSettings()
    if re.search(r"--disable[-=]y?jit|--[zrm]jit", given):
        return RuntimeSettings(lack="YJIT is off, and only YJIT names Ruby's methods")
    version, text = _version(program, "--yjit", "--version")
    if version < (3, 3) or "without YJIT" in text:
        return RuntimeSettings(lack="only 3.3 and later, built with YJIT, can name Ruby's methods")
    return RuntimeSettings(("--yjit", "--yjit-perf"))


RUNTIMES = (
    Runtime("Node", "node|nodejs", _node, " ".join(_V8_FLAGS)),
    Runtime("Deno", "deno", _deno, f"--v8-flags={','.join(_V8_FLAGS)}", walk=None),
    Runtime("Bun", "bunx?", _bun, "BUN_JSC_useJITDump=1"),
    Runtime("Python", "python", _python, "-X perf", walk=None),
    Runtime(
        "Java", "java", _java, "-XX:+PreserveFramePointer, and `jcmd PID Compiler.perfmap` run"
    ),
    Runtime(
        ".NET",
        "dotnet",
        _dotnet,
        "DOTNET_PerfMapEnabled=1 DOTNET_EnableWriteXorExecute=0",
        beside=".runtimeconfig.json",
    ),
    Runtime("Julia", "julia", _julia, "ENABLE_JITPROFILING=1"),
    Runtime("Ruby", "ruby", _ruby, "--yjit --yjit-perf", walk=None),
)
