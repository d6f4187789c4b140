"""What the user chose, kept between runs as plain JSON. Imports no Qt."""

from __future__ import annotations

import atexit
import contextlib
import json
import sys
import threading
from pathlib import Path
from typing import Any, TypeVar

from profviewer.errors import ProfileError
from profviewer.system.paths import config_dir
from profviewer.system.storage import atomic_write, read_regular

T = TypeVar("T")

VERSION = 1
_MAX_BYTES = 16 << 20
_SAVE_DELAY = 0.5


class Settings:
    """A key keeps its meaning for good, so any release can read any other's file."""

    def __init__(self, path: Path | None) -> None:
        """Without a path, nothing is read or written."""
        self.path = path
        self._values = self._read()[1]
        self._changed: dict[str, Any] = {}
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
        if self._values.get(key) == value:
            return
        with self._lock:
            if self.path is not None and not self._changed:
                timer = threading.Timer(_SAVE_DELAY, self.save)
                timer.daemon = True
                timer.start()
            self._values[key] = self._changed[key] = value

    def save(self) -> None:
        with self._saving:
            with self._lock:
                changed, self._changed = self._changed, {}
            if self.path is None or not changed:
                return
            # Another window may have stored other keys since we read them.
            version, values = self._read()
            document = {"version": max(version, VERSION), "values": values | changed}
            try:
                with atomic_write(self.path, private=True) as file:
                    file.write(json.dumps(document, indent=1, sort_keys=True).encode())
            except ProfileError as error:
                print(f"profviewer: settings are not kept: {error}", file=sys.stderr)

    def _read(self) -> tuple[int, dict[str, Any]]:
        if self.path is None:
            return VERSION, {}
        try:
            document = json.loads(read_regular(self.path, _MAX_BYTES))
            version, values = document["version"], document["values"]
            if type(version) is not int or type(values) is not dict:
                raise ValueError("it has another shape")
        except OSError:
            return VERSION, {}
        except (ValueError, KeyError, TypeError, RecursionError):
            aside = self.path.with_suffix(".damaged")
            with contextlib.suppress(OSError):
                self.path.replace(aside)
            print(f"profviewer: the settings were damaged; see {aside}", file=sys.stderr)
            return VERSION, {}
        return version, values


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
