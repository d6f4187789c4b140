"""The recorders, best first, and choosing the one that works."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path

from profviewer.errors import ProfileError
from profviewer.record.program import find_program
from profviewer.record.recorders import perf, samply
from profviewer.record.recorders.base import Recorder, Refusal, Setup, Wish

RECORDERS = (perf.RECORDER, samply.RECORDER)


def choose_recorder(
    wish: Wish, environment: Mapping[str, str], only: str | None = None
) -> tuple[Recorder, Setup]:
    """Try each in turn. The error says what stands in the way of each."""
    reasons = []
    for recorder in (each for each in RECORDERS if only in (None, each.name)):
        path = find_program(recorder.name, environment, Path.cwd())
        if path is None or not os.access(path, os.X_OK):
            if advice := recorder.install():
                reasons.append(f"{recorder.name} is not installed: {advice}.")
            continue
        try:
            return recorder, recorder.set_up(path, wish, environment)
        except Refusal as refusal:
            reasons.append(f"{recorder.name}: {refusal}.")
    raise ProfileError(f"cannot record. {' '.join(reasons) or f'{only} needs Linux.'}")
