"""Settings of coding agents and of MCP clients."""

from pathlib import Path
from typing import Any

from rightful.connectors.setups.documents import Found


def read_settings(document: Any, path: Path) -> Found | None:
    """None if the document is no such settings."""
    return None
