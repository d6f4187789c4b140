"""Which tracks the user shows, in what order, and which threads are merged."""

from __future__ import annotations

import dataclasses
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from profviewer.analysis.timeline.tracks import Kind, Track

_VERSION = 1


class Arrangement:
    """The user's choices of which tracks are shown, their order, and which threads are merged.

    Choices are kept by track key, so they can be restored before the tracks are known.
    """

    def __init__(self) -> None:
        self.tracks: list[Track] = []  # all of them, merged and in order
        self.merged: set[str] = set()  # thread names
        self._listed: Sequence[Track] = ()
        self._names: Sequence[str] = ()
        self._shown: dict[str, bool] = {}
        self._order: list[str] = []

    def set_tracks(self, tracks: Sequence[Track], thread_names: Sequence[str]) -> None:
        self._listed, self._names = tracks, thread_names
        self._arrange()

    def is_shown(self, track: Track) -> bool:
        return self._shown.get(track.key, track.shown)

    def show(self, tracks: Iterable[Track], shown: bool) -> None:
        self._shown.update((track.key, shown) for track in tracks)

    def reveal(self, threads: Iterable[int]) -> bool:
        """Show the tracks of these threads. True if one was hidden."""
        wanted = set(threads)
        if self.is_summed(wanted):
            return False
        hidden = [t for t in self.hidden() if t.kind is Kind.THREAD and wanted & set(t.threads)]
        self.show(hidden, True)
        return bool(hidden)

    def is_summed(self, threads: Collection[int]) -> bool:
        """Tell whether these are all the threads, and the track of their sum is shown."""
        sums = (track for track in self.tracks if track.kind is Kind.ALL)
        return any(self.is_shown(track) and len(track.threads) == len(threads) for track in sums)

    def hidden(self) -> list[Track]:
        return [track for track in self.tracks if not self.is_shown(track)]

    def rows(self) -> list[Track]:
        """Return the shown tracks, with a heading for each process whose main thread is not."""
        rows: list[Track] = []
        several = len({track.pid for track in self.tracks if track.kind is not Kind.ALL}) > 1
        for track in filter(self.is_shown, self.tracks):
            if several and not track.leads and (not rows or rows[-1].pid != track.pid):
                key, pid = f"process {track.pid}", track.pid
                rows.append(Track(key, Kind.PROCESS, track.process, pid, (), pid, leads=True))
            rows.append(track)
        return rows

    def merge(self, names: Iterable[str], merged: bool) -> None:
        self.merged = self.merged | set(names) if merged else self.merged - set(names)
        self._arrange()

    def move(self, track: Track, target: Track) -> None:
        """Put a track in the place of another of its process; else move the whole process."""
        same = track.pid == target.pid
        if same and (track.leads or target.leads or track.key == target.key):
            return
        moved = [track] if same else [t for t in self.tracks if t.pid == track.pid]
        passed = [target] if same else [t for t in self.tracks if t.pid == target.pid]
        keys, moved_keys = [t.key for t in self.tracks], {t.key: None for t in moved}
        down = keys.index(moved[0].key) < keys.index(passed[0].key)
        rest = [key for key in keys if key not in moved_keys]
        at = rest.index(passed[-1].key) + 1 if down else rest.index(passed[0].key)
        self._order = [*rest[:at], *moved_keys, *rest[at:]]
        self._arrange()

    def reset(self) -> None:
        self.restore({})

    def save(self) -> dict[str, Any]:
        return {
            "version": _VERSION,
            "shown": dict(self._shown),
            "order": list(self._order),
            "merged": sorted(self.merged),
        }

    def restore(self, state: dict[str, Any]) -> None:
        """Whatever is not understood is left at its default."""

        def texts(value: Any) -> list[str]:
            return [item for item in value if type(item) is str] if type(value) is list else []

        shown = state.get("shown")
        self._shown = {k: bool(v) for k, v in shown.items()} if type(shown) is dict else {}
        self._order, self.merged = texts(state.get("order")), set(texts(state.get("merged")))
        self._arrange()

    def _arrange(self) -> None:
        tracks = self._merged_tracks()
        saved = {key: place for place, key in enumerate(self._order)}
        places, first, place = {}, dict[str, int](), -1
        for track in tracks:
            # A track without a saved place stays after the one that it follows by default.
            places[track.key] = place = saved.get(track.key, place)
            first.setdefault(track.pid, place)
        default = {pid: at for at, pid in enumerate(first)}
        tracks.sort(key=lambda t: (first[t.pid], default[t.pid], not t.leads, places[t.key]))
        self.tracks = tracks

    def _merged_tracks(self) -> list[Track]:
        groups: dict[str, list[Track]] = {}
        for track in self._listed:
            if track.kind is Kind.THREAD and self._names[track.threads[0]] in self.merged:
                groups.setdefault(self._names[track.threads[0]], []).append(track)
        replaced: dict[str, Track | None] = {}
        for name, group in groups.items():
            if len(group) > 1:
                replaced.update(dict.fromkeys(track.key for track in group))
                replaced[group[0].key] = dataclasses.replace(
                    group[0],
                    key=f"merged {name}",
                    label=name,
                    detail=f"×{len(group):,}",
                    threads=tuple(sorted(track.threads[0] for track in group)),
                    shown=any(map(self.is_shown, group)),
                    idle=all(track.idle for track in group),
                    strip=any(track.strip for track in group),
                )
        return [kept for track in self._listed if (kept := replaced.get(track.key, track))]
