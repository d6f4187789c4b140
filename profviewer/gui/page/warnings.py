"""Which of a profile's warnings the window shows."""

from __future__ import annotations

from profviewer.formats.importers.notes import other_events
from profviewer.workspace.session import Session


def warnings_of(session: Session) -> list[str]:
    """Leave out the one on which event is shown: the window has a column for each."""
    extra = session.profile.meta.extra
    names, chosen = extra.get("sampleTypes"), extra.get("sampleType")
    if not isinstance(names, list) or chosen not in names:
        return session.warnings
    needless = other_events([*map(str, names)], names.index(chosen), None)
    return [text for text in session.warnings if text not in needless]
