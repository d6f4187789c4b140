"""Deno. Its code has V8's names, which `node` reads."""

from __future__ import annotations

import os
import posixpath
from pathlib import Path
from urllib.parse import unquote

from profviewer.runtimes.base import Runtime
from profviewer.runtimes.launch import SCRATCH, Invocation, Launcher, RuntimeSettings
from profviewer.runtimes.node import FLAGS, REFUSED, new_flags


def _settings(run: Invocation) -> RuntimeSettings:
    own = run.environment.get("DENO_V8_FLAGS", "")
    for flags in ((*FLAGS, f"--perf-prof-path={SCRATCH}"), FLAGS):
        if not (new := new_flags(run, "DENO_V8_FLAGS", *flags)):
            return RuntimeSettings()
        if run.accepts({"DENO_V8_FLAGS": ",".join(new), "DENO_NO_UPDATE_CHECK": "1"}, "eval", "0"):
            return RuntimeSettings(variables={"DENO_V8_FLAGS": ",".join(filter(None, [*new, own]))})
    return REFUSED


def _transpiled(script: str) -> Path | None:
    """Deno keeps each TypeScript file's JavaScript, with an inline map, under the file's path."""
    import platformdirs

    if not script.startswith("file:///") or "\0" in (path := unquote(script[len("file:///") :])):
        return None
    cache = os.environ.get("DENO_DIR") or platformdirs.user_cache_dir("deno", False, opinion=False)
    inside = posixpath.normpath("/" + path.replace("\\", "/").replace(":", "")).lstrip("/")
    return Path(cache, "gen", "file", f"{inside}.js")


RUNTIME = Runtime(
    title="Deno",
    language="JavaScript",
    libraries="deno",
    by_hand=f"--v8-flags={','.join(FLAGS)}",
    launcher=Launcher("deno", _settings, keeps_frame_pointers=False),
    built_in_scripts=("ext:",),
    transpiles=(".ts", ".mts", ".cts", ".tsx", ".jsx"),
    transpiled=_transpiled,
)
