"""Lists of tools."""

from pathlib import Path
from typing import Any

from rightful.connectors.setups.documents import Found
from rightful.harness.inference import graded
from rightful.harness.tools import Definition, Tool


def read_tool_list(document: Any, path: Path) -> Found | None:
    """None if the document is no list of tools."""
    if not (isinstance(document, dict) and isinstance(document.get("tools"), list)):
        return None
    defined = [
        Definition(each["name"], each["description"], each["inputSchema"], each.get("annotations", {}), each)
        for each in document["tools"]
    ]
    return Found("MCP tools", [Tool(each.name, graded(each), each, source=str(path)) for each in defined])
