"""Reads one tool's definition, as MCP, OpenAI or Anthropic write it.

An entry that two clients could read as different tools is refused.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from rightful.core.errors import BadInput
from rightful.core.spelling import has_surrogate
from rightful.ledger.command import canonical

SCHEMA_KEYS = ("inputSchema", "input_schema", "parameters", "arguments")
"""The keys under which the formats keep the schema of a tool's arguments."""

_WRAPPER_KEYS = ("function", "custom")  # OpenAI's chat format puts the definition under one of these.
_SCHEMA_KEYWORDS = ("properties", "$ref", "anyOf", "oneOf", "allOf")
_HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")


@dataclass(frozen=True)
class Definition:
    """A tool as its server or its author describes it.

    Attributes:
        name: The tool's name.
        description: What it is said to do.
        schema: The JSON Schema of its arguments.
        annotations: MCP's hints, such as `readOnlyHint`.
        whole: The entry exactly as it was given.
    """

    name: str
    description: str = ""
    schema: Mapping[str, Any] = field(default_factory=dict)
    annotations: Mapping[str, Any] = field(default_factory=dict)
    whole: Mapping[str, Any] = field(default_factory=dict)

    @property
    def digest(self) -> str:
        """A digest of the whole entry, by which a policy pins the tool."""
        return "sha256:" + sha256(canonical(self.whole).encode()).hexdigest()


def parse_definition(entry: Any) -> Definition:
    """Read one tool in any of the formats.

    Raises:
        BadInput: The entry is no definition. The message is a clause, for the caller to put the place before.
    """
    if not isinstance(entry, dict):
        raise _bad_tool("a tool must be an object with a `name`.")
    tool_type = _read_text(entry, "type")
    body = _unwrap(entry)
    if "tools" in body:
        raise _bad_tool("it holds `tools` of its own. Save them as one list.")
    return Definition(
        name=_read_name(body, tool_type),
        annotations=_read_annotations(body),
        schema=_read_schema(body),
        description=_read_text(body, "description"),
        whole=entry,
    )


def _unwrap(entry: dict[str, Any]) -> dict[str, Any]:
    """Return the object that holds the name and the schema: the one under a wrapper's key, or else the entry."""
    wrappers = [key for key in _WRAPPER_KEYS if key in entry]
    if not wrappers:
        return entry
    wrapper = wrappers[0]
    body = entry[wrapper]
    if not isinstance(body, dict):
        raise _bad_tool(f"its `{wrapper}` must be an object with a `name`.")
    for key in ("name", *SCHEMA_KEYS):
        if entry.get(key) not in (None, body.get(key)):
            raise _bad_tool(f"its `{key}` is not that under `{wrapper}`. Keep one.")
    return body


def _read_name(body: Mapping[str, Any], tool_type: str) -> str:
    name = _read_text(body, "name")
    is_providers_own = tool_type not in ("", *_WRAPPER_KEYS) and body.keys().isdisjoint(SCHEMA_KEYS)
    if not name and is_providers_own:
        # It is named by its type, unless it stands for all the tools of an MCP server.
        server = _read_text(body, "server_label") or _read_text(body, "mcp_server_name")
        name = f"mcp__{server}__*" if server else tool_type
    if not name.strip():
        raise _bad_tool("it has no `name`.")
    if has_surrogate(name):
        raise _bad_tool("its `name` is not valid Unicode.")
    return name


def _read_annotations(body: Mapping[str, Any]) -> Mapping[str, Any]:
    annotations = body.get("annotations")
    if annotations is None:
        return {}
    if not isinstance(annotations, dict):
        raise _bad_tool("its `annotations` must be an object.")
    for hint in _HINTS:
        if not isinstance(annotations.get(hint), bool | None):
            raise _bad_tool(f"its `annotations.{hint}` must be true or false.")
    return annotations


def _read_schema(body: Mapping[str, Any]) -> Mapping[str, Any]:
    schemas = [_to_json_schema(key, body[key]) for key in SCHEMA_KEYS if body.get(key) not in (None, {}, [])]
    if not schemas:
        return {}
    if len(schemas) == 1:
        return schemas[0]
    # A client may read any one of them, so all are kept to be graded.
    return {"allOf": schemas}


def _to_json_schema(key: str, given: Any) -> Mapping[str, Any]:
    """Return a JSON Schema. Catalogues often give a list or a table of the arguments in place of one."""
    if isinstance(given, list) and key in ("parameters", "arguments"):
        return {"type": "object", "properties": _index_by_name(key, given)}
    if not isinstance(given, dict):
        raise _bad_tool(f"its `{key}` must be a JSON Schema object.")
    if not isinstance(given.get("properties"), dict | None):
        raise _bad_tool(f"its `{key}.properties` must be an object.")
    if given.get("type") != "object" and given.keys().isdisjoint(_SCHEMA_KEYWORDS):
        return {"type": "object", "properties": given}
    return given


def _index_by_name(key: str, arguments: list[Any]) -> dict[str, Any]:
    by_name: dict[str, Any] = {}
    for argument in arguments:
        is_named = isinstance(argument, dict) and isinstance(argument.get("name"), str)
        if not is_named or argument["name"] in by_name:
            raise _bad_tool(f"each of its `{key}` must be an object with a `name` of its own.")
        by_name[argument["name"]] = argument
    return by_name


def _read_text(body: Mapping[str, Any], key: str) -> str:
    value = body.get(key)
    if value is None:
        return ""
    if not isinstance(value, str):
        raise _bad_tool(f"its `{key}` must be text.")
    return value


def _bad_tool(problem: str) -> BadInput:
    return BadInput("bad-tool", problem)
