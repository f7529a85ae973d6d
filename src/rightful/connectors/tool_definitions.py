"""One tool's definition, as MCP, OpenAI or Anthropic write it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from typing import Any

from rightful.core.errors import BadInput
from rightful.core.spelling import has_surrogate
from rightful.ledger.command import canonical

SCHEMA_KEYS = ("inputSchema", "input_schema", "parameters", "arguments")
_WRAPPERS = ("function", "custom")


@dataclass(frozen=True)
class Definition:
    """A tool as its server or its author describes it. `whole` is all that was said, and is what a digest pins."""

    name: str
    description: str = ""
    schema: Mapping[str, Any] = field(default_factory=dict)
    annotations: Mapping[str, Any] = field(default_factory=dict)
    whole: Mapping[str, Any] = field(default_factory=dict)

    @property
    def digest(self) -> str:
        return "sha256:" + sha256(canonical(self.whole).encode()).hexdigest()


def _bad(problem: str) -> BadInput:
    return BadInput("bad-tool", problem)


def _text(body: Mapping[str, Any], key: str) -> str:
    value = body.get(key)
    if value is not None and not isinstance(value, str):
        raise _bad(f"its `{key}` must be text.")
    return value or ""


def _schema(key: str, given: Any) -> Mapping[str, Any]:
    """In place of a JSON Schema, catalogues give a list or a table of the arguments."""
    if isinstance(given, list) and key in ("parameters", "arguments"):
        named = {each["name"]: each for each in given if isinstance(each, dict) and isinstance(each.get("name"), str)}
        if len(named) != len(given):
            raise _bad(f"each of its `{key}` must be an object with a `name` of its own.")
        return {"type": "object", "properties": named}
    if not isinstance(given, dict):
        raise _bad(f"its `{key}` must be a JSON Schema object.")
    if not isinstance(given.get("properties"), dict | None):
        raise _bad(f"its `{key}.properties` must be an object.")
    if given.get("type") != "object" and given.keys().isdisjoint(("properties", "$ref", "anyOf", "oneOf", "allOf")):
        return {"type": "object", "properties": given}
    return given


def parse_definition(entry: Any) -> Definition:
    """One tool in any of the formats. A provider's own tool that has no name is named by its type."""
    if not isinstance(entry, dict):
        raise _bad("a tool must be an object with a `name`.")
    kind, body = _text(entry, "type"), entry
    if wrapper := next((key for key in _WRAPPERS if key in entry), None):
        body = entry[wrapper]
        if not isinstance(body, dict):
            raise _bad(f"its `{wrapper}` must be an object with a `name`.")
        if rival := next((key for key in ("name", *SCHEMA_KEYS) if entry.get(key) not in (None, body.get(key))), None):
            raise _bad(f"its `{rival}` is not that under `{wrapper}`. Keep one.")
    if "tools" in body:
        raise _bad("it holds `tools` of its own. Save them as one list.")
    name = _text(body, "name")
    if not name and kind not in ("", *_WRAPPERS) and not body.keys() & {*SCHEMA_KEYS}:
        server = _text(body, "server_label") or _text(body, "mcp_server_name")
        name = f"mcp__{server}__*" if server else kind
    if not name.strip():
        raise _bad("it has no `name`.")
    if has_surrogate(name):
        raise _bad("its `name` is not valid Unicode.")
    annotations = body.get("annotations")
    if not isinstance(annotations, dict | None):
        raise _bad("its `annotations` must be an object.")
    for key in ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint"):
        if not isinstance((annotations or {}).get(key), bool | None):
            raise _bad(f"its `annotations.{key}` must be true or false.")
    # With several schemas, a client may read any, so each is graded.
    schemas = [_schema(key, body[key]) for key in SCHEMA_KEYS if body.get(key) not in (None, {}, [])]
    schema = {"allOf": schemas} if len(schemas) > 1 else next(iter(schemas), {})
    return Definition(name, _text(body, "description"), schema, annotations or {}, entry)
