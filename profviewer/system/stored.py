"""A JSON file of the user's choices, which outlives the release that wrote it."""

from __future__ import annotations

import contextlib
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from profviewer.frozen import frozen
from profviewer.system.shapes import check
from profviewer.system.storage import atomic_write, is_writable_folder, read_regular

Document = dict[str, Any]

_MAX_BYTES = 16 << 20


@frozen()
class StoredJson:
    """A JSON file with a "version" key. A later release's file is read too, if its shape fits."""

    path: Path
    shape: Mapping[str, Any]  # as in `shapes`, except that each of these keys must be present
    # The first turns version 1 into version 2, and so on. To change a format, append one.
    migrations: Sequence[Callable[[Document], Document]] = ()

    @property
    def version(self) -> int:
        return len(self.migrations) + 1

    def read(self, on_damage: Callable[[], None] = lambda: None) -> Document | None:
        """Return the document, brought up to `version`. None if it is missing or damaged."""
        try:
            document = check(json.loads(read_regular(self.path, _MAX_BYTES)), {"version": int}, "")
            for migrate in self.migrations[max(document["version"] - 1, 0) :]:
                document = migrate(document) | {"version": document["version"] + 1}
            for key, shape in self.shape.items():
                check(document[key], shape, key)
        except OSError:
            return None
        except (ValueError, KeyError, RecursionError):
            on_damage()
            return None
        return document

    @contextlib.contextmanager
    def locked(self) -> Iterator[None]:
        """Keep other processes waiting between a reading and a writing, where folders lock."""
        with contextlib.ExitStack() as stack:
            if sys.platform != "win32" and is_writable_folder(self.path.parent):
                import fcntl

                with contextlib.suppress(OSError):  # some network drives have no locks
                    folder = os.open(self.path.parent, os.O_RDONLY)
                    stack.callback(os.close, folder)
                    fcntl.flock(folder, fcntl.LOCK_EX)
            yield

    def write(self, document: Document) -> None:
        """Raises ProfileError on failure. A later version that the document states is kept."""
        version = max(self.version, document.get("version", 0))
        with atomic_write(self.path, private=True) as file:
            file.write(json.dumps(document | {"version": version}, indent=1).encode())
