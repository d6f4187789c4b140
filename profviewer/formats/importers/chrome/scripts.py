"""The scripts and source maps that Chrome DevTools can save in a trace."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from profviewer.formats.importers.chrome.markers import Event
from profviewer.model.map_urls import map_data_url
from profviewer.model.profile import Profile
from profviewer.system.json_text import json_bytes
from profviewer.system.shapes import EMPTY, SCALAR, check

_TEXT = (EMPTY, str)
_DATA = {
    **dict.fromkeys(("url", "sourceMapUrl", "sourceText"), _TEXT),
    **dict.fromkeys(("isolate", "scriptId", "startLine", "startColumn"), SCALAR),
    "splitIndex": int,
}
_EVENT = {"pid": SCALAR, "args": (EMPTY, {"data": (EMPTY, _DATA)})}
_MAPS = {"sourceMaps": (EMPTY, [{"url": _TEXT, "sourceMapUrl": _TEXT}])}


def with_scripts(
    profile: Profile, by_name: Mapping[Any, Sequence[Event]], metadata: Any
) -> Profile:
    """Give the sampled scripts their text and their maps, where the trace has them."""
    events = [*by_name.get("ScriptCatchup", ()), *by_name.get("LargeScriptCatchup", ())]
    texts, links = _rundown(check(events, [_EVENT], "ScriptCatchup"))
    listed = check(metadata, _MAPS, "metadata").get("sourceMaps") if type(metadata) is dict else ()
    maps = {entry.get("url"): entry for entry in listed or () if entry.get("sourceMap")}
    if not (texts or links or maps):
        return profile
    sources, strings = profile.sources, list(profile.strings)
    content, map_url = sources.content.copy(), sources.map_url.copy()
    for row, url in enumerate(profile.texts(sources.path)):
        link = links.get(url)
        if entry := maps.get(url):
            text = json_bytes(entry["sourceMap"]).decode()
            link = map_data_url(text, entry.get("sourceMapUrl") or url)
        for column, value in ((content, texts.get(url)), (map_url, link)):
            if value:
                column[row] = len(strings)
                strings.append(value)
    return profile.replace(
        strings=strings, sources=sources.replace(content=content, map_url=map_url)
    )


def _rundown(events: Sequence[Event]) -> tuple[dict[str, str], dict[str, str]]:
    """Return the text and the map's URL of each script. A long text comes in pieces."""
    facts: dict[Any, dict[str, Any]] = defaultdict(dict)
    pieces: dict[Any, dict[int, str]] = defaultdict(dict)
    for event in events:
        data = (event.get("args") or {}).get("data") or {}
        script = event.get("pid"), str(data.get("isolate")), str(data.get("scriptId"))
        facts[script] |= data
        if data.get("sourceText"):
            pieces[script][data.get("splitIndex", 0)] = data["sourceText"]
    versions: dict[str, set[str]] = defaultdict(set)
    links = {}
    for script, data in facts.items():
        # A page's inline script has the page's URL and positions.
        if (url := data.get("url")) and not (data.get("startLine") or data.get("startColumn")):
            versions[url].add("".join(text for _, text in sorted(pieces[script].items())))
            links[url] = data.get("sourceMapUrl") or ""
    texts = {url: found.pop() for url, found in versions.items() if len(found) == 1}
    return texts, links
