"""IPC markers: the steps of one message are recorded by several threads of two processes."""

from __future__ import annotations

from collections import defaultdict

import numpy as np

from profviewer.analysis.markers.kinds import IPC, distinct
from profviewer.analysis.markers.pairing import Pairing, number
from profviewer.model.payloads import Payload
from profviewer.model.profile import Profile, Thread
from profviewer.model.table import Ints

_STEPS = {
    ("sending", "endpoint"): "startTime",
    ("sending", "transferStart"): "sendStartTime",
    ("sending", "transferEnd"): "sendEndTime",
    ("receiving", "transferEnd"): "recvEndTime",
    ("receiving", "endpoint"): "endTime",
}


class Messages:
    """What all threads know of each message."""

    def __init__(self, profile: Profile) -> None:
        self._known: dict[tuple[str, ...], Payload] = defaultdict(dict)
        for thread in profile.threads:
            markers = thread.markers
            types = [row for row in distinct(markers.type) if profile.strings[row] == IPC]
            for row in np.flatnonzero(np.isin(markers.type, types)).tolist() if types else ():
                payload = markers.payloads.get(markers.payload.item(row)) or {}
                self._note(thread, payload, np.fmin(markers.start[row], markers.end[row]).item())

    def _note(self, thread: Thread, payload: Payload, recorded: float) -> None:
        known, step = self._known[_key(thread, payload)], _step(payload)
        time = number(payload.get("startTime"))
        if step:
            known[step] = recorded if time is None else time
        if step in ("startTime", "endTime"):
            name = thread.process_name if thread.is_main and thread.process_name else thread.name
            side = "sendThreadName" if step == "startTime" else "recvThreadName"
            known[side] = f"{name} (thread {thread.tid})"

    def completed(self, thread: Thread, payload: Payload) -> Payload:
        """Add what the other threads recorded of this payload's message."""
        known, other = self._known.get(_key(thread, payload), {}), payload.get("otherPid")
        if payload.get("direction") == "sending":
            direction = f"sent to {known.get('recvThreadName', other)}"
        else:
            direction = f"received from {known.get('sendThreadName', other)}"
        return {**payload, **known, "niceDirection": direction}

    def stretch(self, thread: Thread, pairing: Pairing, rows: Ints) -> list[str]:
        """Let these markers last from sending to receiving. Returns their names."""
        names = []
        for row, payload in pairing.payloads(rows):
            known = self._known[_key(thread, payload)]
            if "startTime" in known and "endTime" in known:
                pairing.start[row], pairing.end[row] = known["startTime"], known["endTime"]
            else:
                pairing.end[row], pairing.incomplete[row] = pairing.start[row], True
            # The I/O thread records both ends of a transfer, and one marker shows them.
            pairing.kept[row] = not (_step(payload) == "sendEndTime" and "sendStartTime" in known)
            way = "IPCOut" if payload.get("direction") == "sending" else "IPCIn"
            names.append("Sync" + way if payload.get("sync") else way)
        return names


def _step(payload: Payload) -> str | None:
    return _STEPS.get((str(payload.get("direction")), str(payload.get("phase") or "endpoint")))


def _key(thread: Thread, payload: Payload) -> tuple[str, ...]:
    ends = (thread.pid, str(payload.get("otherPid")))
    ordered = ends if payload.get("direction") == "sending" else ends[::-1]
    return (*ordered, str(payload.get("messageSeqno")), str(payload.get("messageType")))
