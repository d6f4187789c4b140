"""What the user chose, kept between runs as plain JSON. Imports no Qt."""

from __future__ import annotations

import atexit
import contextlib
import json
import sys
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from profviewer.errors import ProfileError
from profviewer.system.paths import config_dir
from profviewer.system.stored import StoredJson

T = TypeVar("T")

_SAVE_DELAY = 0.5


class Settings:
    """The user's choices, by key. A key never changes its meaning, so all releases share a file."""

    def __init__(self, path: Path | None) -> None:
        """Without a path, nothing is read or written."""
        self.path = path
        self._values: dict[str, Any] = _read(path)["values"] if path else {}
        self._changes: list[tuple[str, Callable[[Any], Any]]] = []  # since the last saving
        self._lock, self._saving = threading.Lock(), threading.Lock()

    def get(self, key: str, default: T) -> T:
        """Return the stored value if it has the default's type. Check the items of containers."""
        value = self._values.get(key)
        if type(default) is float and type(value) is int:
            value = float(value)
        return value if type(value) is type(default) else default

    def list_of(self, key: str, kind: type[T]) -> list[T]:
        items: list[Any] = self.get(key, [])
        return [item for item in items if type(item) is kind]

    def set(self, key: str, value: Any) -> None:
        """Store anything that JSON can hold. It is written soon, off the calling thread."""
        value = json.loads(json.dumps(value))
        if self._values.get(key) != value:
            self._change(key, lambda _: value)

    def put_first(self, key: str, item: str, most: int) -> None:
        """Move an item to the head of a list, keeping what other windows have added to it."""

        def moved(items: Any) -> list[Any]:
            others = [each for each in items if each != item] if isinstance(items, list) else []
            return [item, *others][:most]

        self._change(key, moved)

    def save(self) -> None:
        with self._saving:
            with self._lock:
                changes, self._changes = self._changes, []
            if self.path is None or not changes:
                return
            try:
                # Another window may have stored something since we read the file.
                with _file(self.path).locked():
                    document = _read(self.path)
                    values = document["values"]
                    for key, change in changes:
                        values[key] = change(values.get(key))
                    _file(self.path).write(document | {"values": dict(sorted(values.items()))})
            except ProfileError as error:
                print(f"profviewer: settings are not kept: {error}", file=sys.stderr)

    def _change(self, key: str, change: Callable[[Any], Any]) -> None:
        with self._lock:
            self._values[key] = change(self._values.get(key))
            if self.path is None:
                return
            if not self._changes:
                timer = threading.Timer(_SAVE_DELAY, self.save)
                timer.daemon = True
                timer.start()
            self._changes.append((key, change))


def _file(path: Path) -> StoredJson:
    return StoredJson(path, {"values": dict})


def _read(path: Path) -> dict[str, Any]:
    def set_aside() -> None:
        aside = path.with_suffix(".damaged")
        with contextlib.suppress(OSError):
            path.replace(aside)
        print(f"profviewer: the settings were damaged; see {aside}", file=sys.stderr)

    return _file(path).read(on_damage=set_aside) or {"values": {}}


_stored: dict[Path, Settings] = {}
_override: Settings | None = None


def settings() -> Settings:
    if _override is not None:
        return _override
    path = config_dir("settings.json")
    if path not in _stored:
        _stored[path] = Settings(path)
        atexit.register(_stored[path].save)
    return _stored[path]


def use_settings(replacement: Settings | None) -> None:
    """Use other settings than the user's, as a screenshot does; None goes back to theirs."""
    global _override
    _override = replacement
