"""Lists of tools, as MCP, OpenAI and Anthropic write them. Every entry becomes a tool, or the file is refused."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from rightful.connectors.setups.documents import Found
from rightful.core.errors import BadInput
from rightful.harness.inference import graded
from rightful.harness.tools import Definition, Tool

_SCHEMAS = ("inputSchema", "input_schema", "parameters", "arguments")
_WRAPPERS = ("function", "custom")
_LISTS = ("tools", "functions")
_ENVELOPES = ("result", "request", "body")


def _bad(problem: str) -> BadInput:
    return BadInput("bad-tool", problem)


def _text(body: Mapping[str, Any], key: str) -> str:
    value = body.get(key)
    if value is not None and not isinstance(value, str):
        raise _bad(f"its `{key}` must be text.")
    return value or ""


def _schema(body: Mapping[str, Any]) -> Mapping[str, Any]:
    """Catalogues list the arguments one by one, in place of a JSON Schema."""
    keys = [key for key in _SCHEMAS if body.get(key) is not None]
    if not keys:
        return {}
    key, given = keys[0], body[keys[0]]
    if rival := next((other for other in keys if body[other] != given), None):
        raise _bad(f"it has both `{key}` and `{rival}`. Keep one.")
    if isinstance(given, list) and key in ("parameters", "arguments"):
        named = {each["name"]: each for each in given if isinstance(each, dict) and isinstance(each.get("name"), str)}
        if len(named) != len(given):
            raise _bad(f"each of its `{key}` must be an object with a `name` of its own.")
        return {"type": "object", "properties": named}
    if not isinstance(given, dict):
        raise _bad(f"its `{key}` must be a JSON Schema object.")
    if not isinstance(given.get("properties"), dict | None):
        raise _bad(f"its `{key}.properties` must be an object.")
    return given


def definition_of(entry: Any) -> Definition:
    """One tool in any of the formats. A provider's own tool that has no name is named by its type."""
    if not isinstance(entry, dict):
        raise _bad("a tool must be an object with a `name`.")
    kind, body = _text(entry, "type"), entry
    if wrapper := next((key for key in _WRAPPERS if key in entry), None):
        body = entry[wrapper]
        if not isinstance(body, dict):
            raise _bad(f"its `{wrapper}` must be an object with a `name`.")
        if rival := next((key for key in ("name", *_SCHEMAS) if entry.get(key) not in (None, body.get(key))), None):
            raise _bad(f"its `{rival}` is not that under `{wrapper}`. Keep one.")
    name = _text(body, "name")
    if not name and kind not in ("", *_WRAPPERS) and not body.keys() & {*_SCHEMAS}:
        server = _text(body, "server_label") or _text(body, "mcp_server_name")
        name = f"mcp__{server}__*" if server else kind
    if not name.strip():
        raise _bad("it has no `name`.")
    annotations = body.get("annotations")
    if not isinstance(annotations, dict | None):
        raise _bad("its `annotations` must be an object.")
    for key in ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"):
        if not isinstance((annotations or {}).get(key), bool | None):
            raise _bad(f"its `annotations.{key}` must be true or false.")
    return Definition(name, _text(body, "description"), _schema(body), annotations or {}, entry)


def read_tool_list(document: Any, path: Path) -> Found | None:
    """None if the document is no list of tools."""
    if not (isinstance(document, dict) and isinstance(document.get("tools"), list)):
        return None
    defined = [definition_of(each) for each in document["tools"]]
    return Found("MCP tools", [Tool(each.name, graded(each), each, source=str(path)) for each in defined])
