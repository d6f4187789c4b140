"""New rows for the tables of a profile that exists already."""

from __future__ import annotations

from typing import Any

from profviewer.model.profile import Profile
from profviewer.model.table import Table
from profviewer.model.tables import ResourceKind


class Additions:
    """Collects new rows. Each method returns the number that its row has after `applied`."""

    def __init__(self, profile: Profile) -> None:
        self._profile = profile
        self._strings: dict[str, int] = {}
        self._rows: dict[str, list[dict[str, Any]]] = {}
        self._sources = {profile.source_path(row): row for row in range(len(profile.sources))}
        names = profile.resources.name.tolist()
        self._resources = {profile.strings[name]: row for row, name in enumerate(names)}

    def string(self, text: str) -> int:
        return self._strings.setdefault(text, len(self._profile.strings) + len(self._strings))

    def row(self, table: str, **columns: Any) -> int:
        """Add a row. All rows of one table must give the same columns."""
        rows = self._rows.setdefault(table, [])
        rows.append(columns)
        return len(getattr(self._profile, table)) + len(rows) - 1

    def source(self, path: str) -> int:
        if path not in self._sources:
            self._sources[path] = self.row("sources", path=self.string(path))
        return self._sources[path]

    def script_resource(self, name: str) -> int:
        return self.resource(name, ResourceKind.URL)

    def resource(self, name: str, kind: ResourceKind) -> int:
        if name not in self._resources:
            row = self.row("resources", name=self.string(name), kind=int(kind))
            self._resources[name] = row
        return self._resources[name]

    def applied(self) -> Profile:
        tables = {}
        for name, rows in self._rows.items():
            old: Table = getattr(self._profile, name)
            columns: dict[str, Any] = {column: [row[column] for row in rows] for column in rows[0]}
            tables[name] = old.concat([old, type(old)(**columns)])
        return self._profile.replace(strings=[*self._profile.strings, *self._strings], **tables)
