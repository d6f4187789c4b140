"""The threads of a Chrome trace: their names and their order."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Mapping
from typing import Any

from profviewer.errors import ProfileError
from profviewer.model.profile import Thread

ThreadKey = tuple[Any, Any]

_LISTED_FIRST = ("CrBrowserMain", "CrGpuMain")


def thread_key(event: Mapping[str, Any]) -> ThreadKey:
    return event.get("pid", 0), event.get("tid", 0)


class Metadata:
    """What the events of phase M say."""

    def __init__(self, events: Iterable[Mapping[str, Any]]) -> None:
        self._arguments: dict[tuple[str, Any], Mapping[str, Any]] = {}
        for event in events:
            name, key = str(event.get("name")), thread_key(event)
            owner = key if name.startswith("thread") else key[0]
            self._arguments.setdefault((name, owner), event.get("args") or {})

    def _get(self, name: str, owner: Any, field: str) -> Any:
        arguments = self._arguments.get((name, owner), {})
        if type(arguments) is not dict or type(arguments.get("sort_index")) in (list, dict):
            raise ProfileError(f"the arguments of a {name} event are malformed")
        return arguments.get(field)

    def thread(self, key: ThreadKey) -> Thread:
        pid, tid = key
        name = str(self._get("thread_name", key, "name") or "Chrome Thread")
        process = str(self._get("process_name", pid, "name") or "")
        if labels := self._get("process_labels", pid, "labels"):
            process = f"{process or f'Process {pid}'} ({labels})"
        is_main = (name.startswith("Cr") and name.endswith("Main")) or pid == tid
        return Thread(
            name=name, pid=str(pid), tid=f"{pid}:{tid}", process_name=process, is_main=is_main
        )

    def in_order(self, keys: Iterable[ThreadKey]) -> list[ThreadKey]:
        """Sort as the Firefox Profiler does, so that a thread has the same index in both.

        A thread's sort index counts only within its process. Ties keep the given order.
        """

        def thread_rank(key: ThreadKey) -> float:
            rank = self._get("thread_sort_index", key, "sort_index")
            if rank is None:
                return -(self._get("thread_name", key, "name") in _LISTED_FIRST)
            return float(rank)

        def process_rank(key: ThreadKey) -> float:
            return float(self._get("process_sort_index", key[0], "sort_index") or 0)

        arrival = {key: index for index, key in enumerate(keys)}

        def compare(a: ThreadKey, b: ThreadKey) -> int:
            rank = thread_rank if a[0] == b[0] else process_rank
            return -1 if (rank(a), arrival[a]) < (rank(b), arrival[b]) else 1

        return sorted(arrival, key=functools.cmp_to_key(compare))
