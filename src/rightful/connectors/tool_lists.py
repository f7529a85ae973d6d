"""Lists of tools, as MCP, OpenAI and Anthropic write them. Every entry becomes a tool, or the file is refused."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from rightful.connectors.tool_definitions import SCHEMA_KEYS, Definition, parse_definition
from rightful.core.errors import BadInput

_LISTS = ("tools", "functions")
_ENVELOPES = ("result", "request", "body")
_PROVIDED = re.compile(r"\w+_\d{8}|(web|file)_search\w*|code_interpreter|(local_)?shell|computer\w*|mcp|namespace")


@dataclass(frozen=True)
class ToolList:
    format: str
    definitions: list[Definition]
    source: str


def _is_tool(entry: Any) -> bool:
    if not isinstance(entry, dict) or "role" in entry:
        return False
    return isinstance(entry.get("function"), dict) or ("name" in entry and not entry.keys().isdisjoint(SCHEMA_KEYS))


def _is_list(document: Any) -> bool:
    """Outside a `tools` key, one entry at least must look like a tool."""
    return isinstance(document, list) and any(
        _is_tool(each)
        or (isinstance(each, dict) and "role" not in each and {"name", "description"} <= each.keys())
        or (isinstance(each, dict) and _PROVIDED.fullmatch(str(each.get("type"))))
        for each in document
    )


def _format(entries: list[Any]) -> str:
    objects = [each for each in entries if isinstance(each, dict)]
    if any(isinstance(each.get("arguments"), list) for each in objects):
        return "MCP catalogue tools"
    if any("input_schema" in each or re.search(r"_\d{8}$", str(each.get("type"))) for each in objects):
        return "Anthropic tools"
    if any("inputSchema" in each for each in objects):
        return "MCP tools"
    return "OpenAI tools" if any(each.keys() & {"type", "function", "parameters"} for each in objects) else "MCP tools"


def _refused(path: Path, kind: str, place: str, problem: str, code: str = "bad-tool-list") -> BadInput:
    return BadInput(code, f"{path}, read as {kind}, at {place}: {problem}", file=str(path), place=place)


def _lists(holder: Any, path: Path, prefix: str = "") -> Iterator[tuple[str, list[Any]]]:
    """Each list of tools in a document, with its place."""
    if not isinstance(holder, dict):
        return
    if "jsonrpc" in holder and holder.get("error") is not None:
        raise _refused(path, "an MCP reply", f"{prefix}error", "the server sent an error. Record `tools/list` again.")
    for key in _LISTS:
        if holder.get(key) is None:
            continue
        if not isinstance(holder[key], list):
            raise _refused(path, "MCP, OpenAI or Anthropic tools", prefix + key, "it must be a list of tools.")
        # An empty text is a cursor too.
        if cursor := next((each for each in ("nextCursor", "next_cursor") if holder.get(each) is not None), None):
            problem = "this is one page of a longer list. Fetch every page, and join their `tools` in one list."
            raise _refused(path, "MCP tools", prefix + cursor, problem, "partial-tool-list")
        yield prefix + key, holder[key]
    if isinstance(servers := holder.get("mcp_servers"), list) and not prefix.startswith("result"):
        # A request gets every tool of the servers that it names, and lists none of them.
        sets = [each.get("mcp_server_name") for each in holder.get("tools") or () if isinstance(each, dict)]
        names = [each.get("name") if isinstance(each, dict) else each for each in servers]
        toolsets = [{"type": "mcp_toolset", "mcp_server_name": name} for name in names]
        whole = [one | {"server": each} for one, each in zip(toolsets, servers, strict=True)]
        yield f"{prefix}mcp_servers", [each for each in whole if each["mcp_server_name"] not in sets]
    if prefix.count(".") < len(_ENVELOPES):
        for key in _ENVELOPES:
            yield from _lists(holder.get(key), path, f"{prefix}{key}.")


def _entries(place: str, entries: list[Any]) -> Iterator[tuple[str, Any]]:
    for n, entry in enumerate(entries):
        if isinstance(entry, dict) and entry.get("type") == "namespace" and isinstance(entry.get("tools"), list):
            yield from ((f"{place}[{n}].tools[{m}]", each) for m, each in enumerate(entry["tools"]))
        else:
            yield f"{place}[{n}]", entry


def read_tool_list(document: Any, path: Path) -> ToolList | None:
    """None if the document is no list of tools."""
    lists = [("", document)] if _is_list(document) else list(_lists(document, path))
    entries = [each for place, listed in lists for each in _entries(place, listed)]
    if _is_tool(document):
        entries.append(("the top", document))
    elif not lists:
        for key, value in document.items() if isinstance(document, dict) else ():
            if isinstance(value, dict) and _is_list(value.get("tools")):
                problem = "its tools are in groups, which may be different agents'. Save each group as a file."
                raise _refused(path, "a catalogue of tool lists", f"{key}.tools", problem)
        return None
    kind, tools = _format([entry for _, entry in entries]), []
    for place, entry in entries:
        try:
            definition = parse_definition(entry)
        except BadInput as error:
            raise _refused(path, kind, place, error.message, error.code) from None
        tools.append(definition)
    return ToolList(kind, tools, str(path))
