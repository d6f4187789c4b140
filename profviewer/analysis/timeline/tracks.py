"""The tracks that a profile has: threads, and under them counters and kinds of marker."""

from __future__ import annotations

from collections import Counter as Tally
from collections.abc import Iterator
from enum import Enum

import numpy as np

from profviewer.analysis.markers import kinds
from profviewer.analysis.markers.pairing import number, window_of
from profviewer.analysis.markers.store import MarkerStore, marker_store
from profviewer.analysis.threads import ThreadChoice
from profviewer.frozen import frozen
from profviewer.model.profile import Profile, Thread

STRIP_PLACES = ("timeline-overview", "timeline-fileio")


class Kind(Enum):
    """What a track shows."""

    PROCESS = "process"  # a heading, where no main thread stands for the process
    ALL = "all"  # the sum of every thread, shown or not
    THREAD = "thread"
    JANK = "jank"
    SCREENSHOTS = "screenshots"
    NETWORK = "network"
    IPC = "ipc"
    GRAPH = "graph"
    COUNTER = "counter"


SAMPLED_KINDS = (Kind.ALL, Kind.THREAD)


@frozen()
class Track:
    """One row of the timeline."""

    key: str  # names it in saved views
    kind: Kind
    label: str
    pid: str
    threads: tuple[int, ...]  # those that it shows or belongs to
    detail: str = ""  # an id, or a count
    process: str = ""
    leads: bool = False  # it is the first row of its process, and serves as its heading
    shown: bool = True  # until the user says otherwise
    idle: bool = False
    strip: bool = False  # it has markers above its graph
    counter: int = -1
    subject: tuple[str, ...] = ()  # a graph's marker type and name; a screenshot's window


def list_tracks(profile: Profile, choice: ThreadChoice) -> list[Track]:
    """Return every track in its default order, those of one process together."""
    store, visible, tracks = marker_store(profile), set(choice.visible), list[Track]()
    counters: dict[str, list[int]] = {}
    pids = {thread.pid for thread in profile.threads}
    for index, counter in enumerate(profile.counters if profile.threads else ()):
        pid = counter.pid if counter.pid in pids else profile.threads[counter.thread].pid
        counters.setdefault(pid, []).append(index)
    if choice.opens_on_all:
        every = tuple(range(len(profile.threads)))
        tracks.append(Track("all", Kind.ALL, "All threads", "", every, leads=True))
    for members in choice.processes:
        first = profile.threads[members[0]]
        process = process_label(first)
        for index in members:
            leads = index == members[0] and first.is_main
            tracks += _thread_tracks(
                store, index, process, leads, index in visible, index in choice.idle
            )
        for index in sorted(counters.get(first.pid, ()), key=lambda i: _sort_weight(profile, i)):
            counter = profile.counters[index]
            place = str(counter.display.get("markerSchemaLocation"))
            tracks.append(
                Track(
                    f"counter {index}",
                    Kind.COUNTER,
                    str(counter.display.get("label") or counter.name),
                    first.pid,
                    (counter.thread,),
                    process=process,
                    shown=not visible.isdisjoint(members) and len(counter.samples) > 0,
                    strip=_has_strip(store, counter.thread, place),
                    counter=index,
                )
            )
    return tracks


def process_label(thread: Thread) -> str:
    site = thread.extra.get("eTLD+1")
    if isinstance(site, str) and site:
        return site
    if thread.name == "GeckoMain" and not thread.process_name:
        names = {"default": "Parent Process", "tab": "Content Process", "gpu": "GPU Process"}
        return names.get(thread.process_type, f"{thread.process_type} process")
    return thread.process_name or (thread.name if thread.is_main else "Process")


def repeated_names(profile: Profile) -> set[str]:
    return {name for name, count in Tally(t.name for t in profile.threads).items() if count > 1}


def _sort_weight(profile: Profile, counter: int) -> float:
    return number(profile.counters[counter].display.get("sortWeight")) or 0.0


def _has_strip(store: MarkerStore, thread: int, *places: str) -> bool:
    types = kinds.types_of(store.profile, store.profile.threads[thread]) & store.schemas.keys()
    return any(not store.schemas[name].display.isdisjoint(places) for name in types)


def _thread_tracks(
    store: MarkerStore, index: int, process: str, leads: bool, shown: bool, idle: bool
) -> Iterator[Track]:
    thread = store.profile.threads[index]
    types = kinds.types_of(store.profile, thread)
    schemas = {name: store.schemas[name] for name in sorted(types) if name in store.schemas}
    strip = _has_strip(store, index, *STRIP_PLACES)
    label = thread.name or f"Thread {thread.tid}"
    if leads:
        label = process if thread.name in ("GeckoMain", "", process) else f"{process}: {label}"
    yield Track(
        f"thread {index}",
        Kind.THREAD,
        label,
        thread.pid,
        (index,),
        detail=str(thread.pid if leads else thread.tid),
        process=process,
        leads=leads,
        shown=shown,
        idle=idle,
        strip=strip or bool(thread.extra.get("showMarkersInTimeline") and len(thread.markers)),
    )

    def below(kind: Kind, label: str, shown: bool, *subject: str) -> Track:
        key = " ".join((kind.value, str(index), *subject))
        detail = "" if leads else thread.name
        return Track(
            key, kind, label, thread.pid, (index,), detail, process, shown=shown, subject=subject
        )

    if len(kinds.jank_spans(thread)[0]):
        yield below(Kind.JANK, "Jank", shown)
    if kinds.NETWORK in types:
        yield below(Kind.NETWORK, "Network", shown)
    if kinds.IPC in types:
        yield below(Kind.IPC, "IPC", False)
    for window in _windows(store, index) if kinds.SCREENSHOT in types else ():
        # The compositor that takes them is often too idle to be shown itself.
        yield below(Kind.SCREENSHOTS, "Screenshots", True, window)
    for kind in (name for name, schema in schemas.items() if schema.graphs):
        markers = store.of_thread(index)
        for name in kinds.distinct(markers.name[store.of_type(markers, [kind])]):
            yield below(Kind.GRAPH, store.texts[name], shown, kind, store.texts[name])


def _windows(store: MarkerStore, thread: int) -> list[str]:
    markers = store.of_thread(thread)
    rows = np.flatnonzero(store.of_type(markers, [kinds.SCREENSHOT])).tolist()
    payloads = (store.payload(markers, row) for row in rows)
    return list(dict.fromkeys(window_of(payload) for payload in payloads if "url" in payload))
