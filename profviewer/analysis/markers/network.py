"""The phases of a network request."""

from __future__ import annotations

from typing import NamedTuple

from profviewer.analysis.markers.pairing import number
from profviewer.model.payloads import Payload

# The field that begins each phase, its name, and its colour; None for waiting on the browser.
_PHASES = (
    ("domainLookupStart", "DNS lookup", "magenta"),
    ("domainLookupEnd", "After the DNS lookup", None),
    ("connectStart", "TCP connection", "orange"),
    ("tcpConnectEnd", "After the TCP connection", None),
    ("secureConnectionStart", "TLS handshake", "purple"),
    ("connectEnd", "Waiting to send", None),
    ("requestStart", "Waiting for the response", "green"),
    ("responseStart", "Receiving", "blue"),
    ("responseEnd", "Waiting for the main thread", None),
)


class RequestPhase(NamedTuple):
    """One stage of a request, such as its DNS lookup."""

    name: str
    color: str | None
    start: float
    end: float


def request_phases(payload: Payload, start: float, end: float) -> list[RequestPhase]:
    """Cut a request at its recorded times. Those out of order (a reused connection) are skipped."""
    phases = [RequestPhase("Queued", None, start, end)]
    for key, name, color in _PHASES:
        time = number(payload.get(key))
        if time is not None and phases[-1].start <= time <= end:
            phases[-1] = phases[-1]._replace(end=time)
            phases.append(RequestPhase(name, color, time, end))
    if len(phases) == 1:
        return [RequestPhase("", "lightblue", start, end)]
    return [phase for phase in phases if phase.end > phase.start] or phases[:1]
