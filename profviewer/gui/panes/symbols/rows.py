"""The panel's rows: each lib with its weight and the state of its symbols."""

from __future__ import annotations

from profviewer.analysis.view import View
from profviewer.frozen import frozen
from profviewer.model.profile import Lib
from profviewer.symbols.base import LibStatus
from profviewer.symbols.symbolizer import Symbolizer
from profviewer.text import printable

FULL_STATE = "Names, lines, assembly"
_ORIGINS = {
    "file": "Found at",
    "server": "Downloaded to",
    "cache": "Kept from an earlier opening, at",
    "packed": "Packed in",
    "sidecar": "From the sidecar",
    "map": "From the perf map",
}


@frozen()
class LibRow:
    lib: Lib
    self_weight: float
    total: float
    has_names: bool
    status: LibStatus | None  # None while symbols are being looked for

    @property
    def name(self) -> str:
        return printable(self.lib.name) or "(unnamed)"

    @property
    def state(self) -> str:
        status = self.status
        if status is None:
            return "Looking…"
        if status.mismatched and status.found is None:
            return "Another build"
        if status.found is None:
            return "Names in the profile" if self.has_names else "None"
        parts = ["Names", *["lines"] * status.has_lines, *["assembly"] * status.has_code]
        return ", ".join(parts)

    @property
    def source(self) -> str:
        status = self.status
        if status is None:
            return ""
        if status.origin in ("cache", "server"):
            return "The cache" if status.origin == "cache" else "A server"
        return printable(status.found or status.why or "")

    def details(self) -> str:
        lib, status = self.lib, self.status
        lines = [f"{self.name}, build id {lib.code_id or lib.debug_id or 'not recorded'}"]
        if status is not None:
            if status.found:
                lines.append(f"{_ORIGINS[status.origin or 'file']} {status.found}")
            if status.debug_file:
                lines.append(f"Debug information: {status.debug_file}")
            lines += [status.why] if status.why else []
            lines += ["Searched:", *(f"    {place}" for place in status.searched)]
        return "\n".join(map(printable, lines))


def lib_rows(view: View, symbolizer: Symbolizer | None) -> list[LibRow]:
    """Heaviest first. Reads files, so it belongs on a worker."""
    weights = view.row_weights("libs", lambda: view.profile.frames.lib[view.rows.frame]).as_dict()
    named = set(view.profile.native_symbols.lib.tolist())
    rows = [
        LibRow(
            lib,
            *weights.get(index, (0.0, 0.0)),
            index in named,
            symbolizer.status(lib) if symbolizer else None,
        )
        for index, lib in enumerate(view.profile.libs)
    ]
    return sorted(rows, key=lambda row: (-abs(row.self_weight), -abs(row.total), row.name))
