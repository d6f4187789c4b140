"""The user's choice of symbol servers, as kept in the settings. Imports no Qt."""

from __future__ import annotations

import dataclasses

from profviewer.gui.settings.store import settings
from profviewer.symbols.base import SymbolOptions

DEBUGINFOD, USE_SERVERS, SERVERS = "symbols.debuginfod", "symbols.use_servers", "symbols.servers"


def with_stored_servers(options: SymbolOptions) -> SymbolOptions:
    """Add the servers that were turned on in the panel to those of the command line."""
    stored = settings()
    servers = stored.list_of(SERVERS, str) if stored.get(USE_SERVERS, False) else []
    return dataclasses.replace(
        options,
        debuginfod=options.debuginfod or stored.get(DEBUGINFOD, False),
        servers=tuple(dict.fromkeys([*options.servers, *servers])),
    )
