"""Reads a list of tools, as MCP, OpenAI or Anthropic write it.

Every entry becomes a definition, or the whole file is refused: a tool that was passed over would escape its audit.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from rightful.connectors.tool_definitions import SCHEMA_KEYS, Definition, parse_definition
from rightful.core.errors import BadInput

_LIST_KEYS = ("tools", "functions")
_ENVELOPE_KEYS = ("result", "request", "body")
_MAX_ENVELOPES = 3
_CURSOR_KEYS = ("nextCursor", "next_cursor")
# The types of the tools that a model's provider defines.
_PROVIDERS_TYPE = re.compile(
    r"\w+_\d{8}|(web|file)_search\w*|code_interpreter|(local_)?shell|computer\w*|mcp|namespace"
)
_DATED_TYPE = re.compile(r"_\d{8}$")  # As in Anthropic's `bash_20250124`.


@dataclass(frozen=True)
class ToolList:
    """The tools in one file.

    Attributes:
        format: The name of the file's format, such as `MCP tools`.
        definitions: The tools, in the file's order.
        source: The file's path.
    """

    format: str
    definitions: list[Definition]
    source: str


class _Located(NamedTuple):
    """A JSON value, and its place in the document for an error to name."""

    place: str
    value: Any


def read_tool_list(document: Any, path: Path) -> ToolList | None:
    """Read the tools in a JSON document, or return None if it is no list of tools.

    Raises:
        BadInput: An entry is no tool, or the list is incomplete.
    """
    entries = _find_entries(document, path)
    if entries is None:
        _refuse_grouped_tools(document, path)
        return None
    format = _name_format(entries)
    definitions = []
    for place, entry in entries:
        try:
            definitions.append(parse_definition(entry))
        except BadInput as error:
            raise _refusal(path, read_as=format, place=place, problem=error.message, code=error.code) from None
    return ToolList(format=format, definitions=definitions, source=str(path))


def _find_entries(document: Any, path: Path) -> list[_Located] | None:
    """Return every entry that should be a tool, or None if the document has neither a list nor a tool."""
    if _is_bare_list(document):
        return list(_entries_of(_Located("", document)))
    lists = list(_find_lists(document, path))
    entries = [entry for tools in lists for entry in _entries_of(tools)]
    if _is_tool(document):
        entries.append(_Located("the top", document))
    elif not lists:
        return None
    return entries


def _is_tool(entry: Any) -> bool:
    if not isinstance(entry, dict) or "role" in entry:
        return False
    if isinstance(entry.get("function"), dict):
        return True
    return "name" in entry and not entry.keys().isdisjoint(SCHEMA_KEYS)


def _is_bare_list(document: Any) -> bool:
    """Tell whether this is a list of tools. With no `tools` key to say so, one entry at least must look like one."""
    return isinstance(document, list) and any(_resembles_tool(entry) for entry in document)


def _resembles_tool(entry: Any) -> bool:
    if not isinstance(entry, dict):
        return False
    is_described = "name" in entry and "description" in entry and "role" not in entry
    is_providers_own = _PROVIDERS_TYPE.fullmatch(str(entry.get("type"))) is not None
    return _is_tool(entry) or is_described or is_providers_own


def _find_lists(holder: Any, path: Path, prefix: str = "") -> Iterator[_Located]:
    """Yield each list of tools in an object, and in the envelopes within it. `prefix` is the object's place."""
    if not isinstance(holder, dict):
        return
    if "jsonrpc" in holder and holder.get("error") is not None:
        problem = "the server sent an error. Record `tools/list` again."
        raise _refusal(path, read_as="an MCP reply", place=f"{prefix}error", problem=problem)
    for key in _LIST_KEYS:
        tools = holder.get(key)
        if tools is None:
            continue
        if not isinstance(tools, list):
            problem = "it must be a list of tools."
            raise _refusal(path, read_as="MCP, OpenAI or Anthropic tools", place=prefix + key, problem=problem)
        _refuse_single_page(holder, path, prefix)
        yield _Located(prefix + key, tools)
    if isinstance(holder.get("mcp_servers"), list) and not prefix.startswith("result"):
        yield _Located(f"{prefix}mcp_servers", _implied_toolsets(holder))
    if prefix.count(".") < _MAX_ENVELOPES:
        for key in _ENVELOPE_KEYS:
            yield from _find_lists(holder.get(key), path, prefix=f"{prefix}{key}.")


def _refuse_single_page(holder: dict[str, Any], path: Path, prefix: str) -> None:
    for key in _CURSOR_KEYS:
        if holder.get(key) is not None:  # An empty text is a cursor too.
            problem = "this is one page of a longer list. Fetch every page, and join their `tools` in one list."
            raise _refusal(path, read_as="MCP tools", place=prefix + key, problem=problem, code="partial-tool-list")


def _implied_toolsets(request: dict[str, Any]) -> list[dict[str, Any]]:
    """Make an entry for each server that has none. A request gets all the tools of its servers without listing them."""
    tools = request.get("tools") or []
    listed_servers = [tool.get("mcp_server_name") for tool in tools if isinstance(tool, dict)]
    toolsets = []
    for server in request["mcp_servers"]:
        name = server.get("name") if isinstance(server, dict) else server
        if name not in listed_servers:
            toolsets.append({"type": "mcp_toolset", "mcp_server_name": name, "server": server})
    return toolsets


def _entries_of(tools: _Located) -> Iterator[_Located]:
    """Yield a list's entries, with each namespace replaced by the tools in it."""
    for index, entry in enumerate(tools.value):
        place = f"{tools.place}[{index}]"
        if isinstance(entry, dict) and entry.get("type") == "namespace" and isinstance(entry.get("tools"), list):
            for inner_index, inner_entry in enumerate(entry["tools"]):
                yield _Located(f"{place}.tools[{inner_index}]", inner_entry)
        else:
            yield _Located(place, entry)


def _refuse_grouped_tools(document: Any, path: Path) -> None:
    if not isinstance(document, dict):
        return
    for key, group in document.items():
        if isinstance(group, dict) and _is_bare_list(group.get("tools")):
            problem = "its tools are in groups, which may be different agents'. Save each group as a file."
            raise _refusal(path, read_as="a catalogue of tool lists", place=f"{key}.tools", problem=problem)


def _name_format(entries: list[_Located]) -> str:
    tools = [entry.value for entry in entries if isinstance(entry.value, dict)]
    if any(isinstance(tool.get("arguments"), list) for tool in tools):
        return "MCP catalogue tools"
    if any("input_schema" in tool or _DATED_TYPE.search(str(tool.get("type"))) for tool in tools):
        return "Anthropic tools"
    if any("inputSchema" in tool for tool in tools):
        return "MCP tools"
    if any(tool.keys() & {"type", "function", "parameters"} for tool in tools):
        return "OpenAI tools"
    return "MCP tools"


def _refusal(path: Path, *, read_as: str, place: str, problem: str, code: str = "bad-tool-list") -> BadInput:
    return BadInput(code, f"{path}, read as {read_as}, at {place}: {problem}", file=str(path), place=place)
