"""What the name of a piece of JIT code says: its function, script, position and tier."""

from __future__ import annotations

import re
from typing import NamedTuple

ANONYMOUS = "(anonymous)"


class ScriptFunction(NamedTuple):
    name: str
    script: str | None = None
    line: int | None = None
    column: int | None = None


class JitName(NamedTuple):
    runtime: str
    tier: str
    function: ScriptFunction
    label: str  # the name of the extra frame that samply puts above the code


# An apostrophe marks code specialised for one closure, and `o` an entry in the middle of a loop.
_V8 = re.compile(r"(?:JS|LazyCompile|Function|InterpretedFunction|Script|Eval):(o?[+*]|[~^?])?('?)")
_V8_TIERS = {"~": "Interpreter", "^": "Baseline", "+": "Maglev", "*": "Turbofan"}
_V8_WASM = re.compile(r"-(\d+)-(liftoff|turbofan)$")
_SCRIPT_START = re.compile(r" (?=/|[A-Za-z][\w+.-]{0,20}:\S|\[(?:eval|stdin))")
_POSITION = re.compile(r":(\d{1,9})(?::(\d{1,9}))?$")
_JSC_CALL_KIND = re.compile(r"\[(?:Call|Construct)[^\]]{0,80}\]")
_DOTNET = re.compile(
    r"\[(QuickJitted|MinOptJitted|Optimized(?:Tier1(?:OSR)?)?|Tier[01](?:OSR)?|PreJIT|ReadyToRun"
    r"|InstrumentedTier(?:Optimized)?)\]$"
)
# Tools that fold V8's stacks may leave only the tier of its prefix.
_V8_BARE = re.compile(r"([~*^+])(.*\.[cm]?[jt]sx?:\d++(?::\d++)?)")
_JSC_HASH = re.compile(r"#([A-Za-z0-9]{6})(?::\[[^\]]{0,200}+\])?$")
_TIER_MARKS = ("_[j]", "_[i]", "_[0]", "_[1]")  # async-profiler's: C2, inlined, interpreted, C1
# Ids that differ between runs or builds. Within one, two of them are two functions.
_CLASS_OR_CODE_ID = re.compile(
    r" \((?:WASM|JSC):\w++\)$"
    # The JVM's hidden classes, and the subclasses that CGLIB and Byte Buddy make.
    r"|(?:(?<=\$\$Lambda)|(?<=\$[DB]MH)|(?<=\$[MV]H))[/.+](?:0x[0-9a-f]++|\d++)"
    r"|(?<=\w)[/.+]0x[0-9a-f]{16}(?=[.:;])"
    r"|(?<=CGLIB)\$\$[0-9a-f]{5,8}\b|(?<=\$ByteBuddy)\$\w{8}\b|(?<=\$HibernateProxy)\$\w{8}\b"
)
# These tell nothing apart: a numbered lambda's address, and a compilation of a Julia function.
_LAMBDA_ADDRESS = re.compile(r"(\$\$Lambda\$\d++)[/.+](?:0x[0-9a-f]++|\d++)")
_JULIA = re.compile(r"((?:julia|japi[13]|jfptr)_.+?)_\d++(?:u\d++)?")
_PREFIXES = {
    "Interpreter: ": ("spidermonkey", "Interpreter"),
    "BaselineInterpreter: ": ("spidermonkey", "Baseline interpreter"),
    "Baseline: ": ("spidermonkey", "Baseline"),
    "Ion: ": ("spidermonkey", "Ion"),
    "Wasm: ": ("spidermonkey", "Wasm"),
    "LLInt: ": ("jsc", "LLInt"),
    "Baseline JIT code for ": ("jsc", "Baseline"),
    "DFG JIT code for DFG: ": ("jsc", "DFG"),
    "FTL B3 code for FTL: ": ("jsc", "FTL"),
    "JSC-LLInt: ": ("jsc", "LLInt"),
    "JSC-Baseline: ": ("jsc", "Baseline"),
    "JSC-DFG: ": ("jsc", "DFG"),
    "JSC-FTL: ": ("jsc", "FTL"),
    "py::": ("python", "Python"),
}
_STARTS = (
    *_PREFIXES,
    "JS:",
    "LazyCompile:",
    "Function:",
    "InterpretedFunction:",
    "Script:",
    "Eval:",
)


def parse_names(names: list[str]) -> dict[int, JitName]:
    """Parse the few names that may be a script function's; returns them by their places."""
    initials = {start[0] for start in (*_STARTS, *_V8_TIERS)}
    likely = [at for at, name in enumerate(names) if name[:1] in initials or name[-1:] == "]"]
    return {at: parsed for at in likely if (parsed := parse_name(names[at]))}


def parse_name(name: str) -> JitName | None:
    """Read the name that a runtime gave its code; None if it is no script function's."""
    if not name.startswith(_STARTS):
        if name.endswith("]") and "::" in name and (tier := _DOTNET.search(name)):
            method = name[: tier.start()]
            return JitName("dotnet", tier[1], ScriptFunction(method), method)
        if bare := _V8_BARE.fullmatch(name):
            return _v8_name(bare[1], False, bare[2])
        return None
    if marker := _V8.match(name):
        return _v8_name(marker[1] or "", bool(marker[2]), name[marker.end() :])
    prefix = next(prefix for prefix in _PREFIXES if name.startswith(prefix))
    (runtime, tier_name), body = _PREFIXES[prefix], name[len(prefix) :]
    if runtime == "python":
        function, _, script = body.partition(":")
        # A C++ namespace called `py` has a second colon, or none.
        if not script or script.startswith(":") or "(" in function:
            return None
        return JitName(runtime, tier_name, ScriptFunction(function, script), body)
    if prefix.startswith("JSC-"):
        # The hash is of the function's text, and all that tells two of one name apart.
        if hashed := _JSC_HASH.search(body):
            body = f"{body[: hashed.start()] or ANONYMOUS} (JSC:{hashed[1]})"
        return JitName(runtime, tier_name, ScriptFunction(body), body)
    if runtime == "jsc":
        body = _JSC_CALL_KIND.sub("", body, count=1)
        return JitName(runtime, tier_name, _name_then_script(body), body)
    return JitName(runtime, tier_name, _script_in_brackets(body), body)


def without_tier_mark(name: str) -> str:
    return name[:-4] if name.endswith(_TIER_MARKS) and len(name) > 4 else name


def without_generated_id(name: str, *, julia: bool) -> tuple[str, str]:
    """Return the name without any id, and with those that may tell it from a namesake."""
    if julia and (match := _JULIA.fullmatch(name)):
        return match[1], match[1]
    if "$" not in name and not name.endswith(")"):
        return name, name
    name = _LAMBDA_ADDRESS.sub(r"\1", name)
    return _CLASS_OR_CODE_ID.sub("", name), name


def _v8_name(marker: str, specialised: bool, body: str) -> JitName | None:
    if not marker and (wasm := _V8_WASM.search(body)):
        label = f"{body[: wasm.start()]} (WASM:{wasm[1]})"
        return JitName("wasm", wasm[2].capitalize(), ScriptFunction(label), label)
    function = _name_then_script(body)
    # Without a tier or a position it may be anything, such as C++'s `JS::Call`.
    if not marker and (function.line is None or body.startswith((":", " ("))):
        return None
    tier = _V8_TIERS.get(marker[-1:], "JIT")
    tier += ", entered in a loop" * marker.startswith("o") + ", specialised" * specialised
    return JitName("v8", tier, function, body)


def _split_position(text: str) -> tuple[str, int | None, int | None]:
    match = _POSITION.search(text)
    if match is None:
        return text, None, None
    return text[: match.start()], int(match[1]), int(match[2]) if match[2] else None


def _name_then_script(body: str) -> ScriptFunction:
    """Split `name script:line:column`, where both name and script may hold spaces."""
    head, line, column = _split_position(body)
    if line is None or " " not in head:
        return ScriptFunction(body.strip() or ANONYMOUS)
    match = _SCRIPT_START.search(head)
    space = 0 if head.startswith(" ") else match.start() if match else head.rindex(" ")
    return ScriptFunction(head[:space] or ANONYMOUS, head[space + 1 :] or None, line, column)


def _script_in_brackets(body: str) -> ScriptFunction:
    """Split `name (script:line:column)`, or an anonymous function's `script:line:column`."""
    name, bracket, rest = body.partition(" (")
    if not (bracket and rest.endswith(")")):
        name, rest = ANONYMOUS, body + ")"
    script, line, column = _split_position(rest[:-1])
    return ScriptFunction(body) if line is None else ScriptFunction(name, script, line, column)


def script_url(script: str, runtime: str = "v8") -> str:
    """Spell a JS file as V8's own profiles do, so that functions match across formats."""
    return f"file://{script}" if script.startswith("/") and runtime != "python" else script
