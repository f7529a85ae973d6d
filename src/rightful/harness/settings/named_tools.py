"""Tools of which settings give only the name. A server's tool is named `mcp__SERVER__TOOL`, as in permission rules."""

import re
from dataclasses import replace

from rightful.connectors.tool_definitions import Definition
from rightful.harness.builtins import builtin
from rightful.harness.inference import graded
from rightful.harness.tools import Capability, Tool, unknown

_MCP_NAME = re.compile(r"mcp__(?P<server>.+?)(?:__(?P<tool>.*))?")


def mcp_name(server: str, tool: str = "*") -> str:
    """Name one of a server's tools, or by default all of them."""
    safe_server = re.sub(r"[^A-Za-z0-9_-]", "_", server)
    return f"mcp__{safe_server}__{tool}"


def server_of(name: str) -> str | None:
    """Return the server in a tool's name, or None if the name is not that of one server's tool."""
    match = _MCP_NAME.fullmatch(name)
    if match is None or "*" in match["server"]:
        return None
    return match["server"]


def expand_server_name(name: str) -> str:
    """Turn `mcp__SERVER`, which stands for all of that server's tools, into a pattern. Leave any other name alone."""
    match = _MCP_NAME.fullmatch(name)
    if match and not match["tool"] and "*" not in match["server"]:
        return mcp_name(match["server"])
    return name


def tool_named(name: str, source: str) -> Tool:
    """Make a tool that is graded by its name alone."""
    return Tool(name, _capability_of(name), source=source)


def _capability_of(name: str) -> Capability:
    if "*" in name:
        return unknown("the server's tools are not listed")
    match = _MCP_NAME.fullmatch(name)
    if match:
        return graded(Definition(match["tool"] or name))
    return builtin(name) or graded(Definition(name))


def with_note(tool: Tool, note: str) -> Tool:
    """Add a note to the reason for a tool's grade."""
    capability = replace(tool.capability, reason=f"{tool.capability.reason}; {note}")
    return replace(tool, capability=capability)
