"""The frame filters that tell scripts from native code."""

from __future__ import annotations

import re

import numpy as np

from profviewer.analysis.frame_filters.base import FrameFilter
from profviewer.model.profile import Profile
from profviewer.model.table import NONE, Bools

_CONTENT_SCHEMES = ("http://", "https://", "file://")
_PLATFORM_SCHEMES = ("chrome://", "resource://")
_ABSOLUTE_PATH = re.compile(r"/|[A-Za-z]:[\\/]")


def _native(profile: Profile) -> Bools:
    shown = ~profile.funcs.is_js
    # A bare address outside every library is taken to be JIT code.
    outside = np.flatnonzero(shown & (profile.funcs.resource == NONE)).tolist()
    shown[outside] = [not profile.func_name(func).startswith("0x") for func in outside]
    return shown


def _content(profile: Profile) -> Bools:
    shown = profile.funcs.is_js.copy()
    scripts = np.flatnonzero(shown).tolist()
    shown[scripts] = [_is_content(profile, func) for func in scripts]
    return shown


def _is_content(profile: Profile, func: int) -> bool:
    # What counts is the script that was loaded, not the file that a source map leads to.
    source, generated = profile.funcs.source.item(func), profile.funcs.generated.item(func)
    source = source if generated == NONE else profile.locations.source.item(generated)
    url = profile.source_path(source) or profile.func_resource(func) or ""
    # A script that a platform loader fetched has the whole chain of URLs as its id.
    chain = source != NONE and profile.text(profile.sources.id.item(source))
    if any(scheme in text for text in (url, chain or "") for scheme in _PLATFORM_SCHEMES):
        return False
    # Node and other runtimes give a script's path where a browser gives its file: URL.
    return url.startswith(_CONTENT_SCHEMES) or bool(_ABSOLUTE_PATH.match(url))


KINDS = (
    FrameFilter("all", "All frames", lambda profile: np.ones(len(profile.funcs), np.bool_)),
    FrameFilter("js", "JavaScript", lambda p: p.funcs.is_js | p.funcs.relevant_for_js),
    FrameFilter("native", "Native", _native),
    FrameFilter("content", "Content", _content),
)
