"""Spans, from any encoding of a trace: OTLP JSON and its variants, Jaeger, Zipkin and dumps of an SDK's objects."""

import base64
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from rightful.connectors.transcripts.nodes import Node

_CONTAINERS = (
    *("resourceSpans", "resource_spans", "batches", "scopeSpans", "scope_spans", "instrumentationLibrarySpans"),
    *("spans", "data", "traces", "trace", "result"),
)
_IDS = ("spanId", "span_id", "spanID")
_NAMESPACES = ("gen_ai", "openinference", "llm", "tool", "input", "output")


@dataclass(frozen=True, eq=False)
class Span:
    trace: str
    id: str
    parent: str
    name: str
    start: datetime | None
    end: datetime | None
    attributes: dict[str, Any]
    events: list[tuple[str, dict[str, Any]]]
    failed: bool
    place: str
    flags: int = 0

    def first(self, *keys: str) -> Any:
        return next((self.attributes[key] for key in keys if self.attributes.get(key) not in (None, "")), None)

    def word(self, *keys: str) -> str:
        return str(found) if isinstance(found := self.first(*keys), str | int) else ""

    def numbered(self, prefix: str) -> list[dict[str, Any]]:
        return numbered(self.attributes, prefix)


def numbered(attributes: dict[str, Any], prefix: str) -> list[dict[str, Any]]:
    """The list that was flattened into `prefix.0.key`, `prefix.1.key` and so on."""
    found: dict[int, dict[str, Any]] = {}
    for key, value in attributes.items():
        if key.startswith(prefix + "."):
            index, _, rest = key[len(prefix) + 1 :].partition(".")
            if index.isdecimal() and len(index) < 10:
                found.setdefault(int(index), {})[rest] = value
    return [found[index] for index in sorted(found)]


def recognises(record: Node) -> bool:
    if isinstance(record.value, list):
        return any(_is_span(Node(each)) for each in record.value)
    if _is_span(record) or record.has(*_CONTAINERS[:7]):
        return True
    inner = (record.get(key) for key in _CONTAINERS[7:])
    return any(recognises(Node(each[0] if isinstance(each, list) else each)) for each in inner if each)


def _is_span(node: Node) -> bool:
    identified = node.has(*_IDS) or Node(node.get("context")).has(*_IDS) or (node.has("traceId") and node.has("id"))
    return identified and node.has("name", "operationName") and not node.has("spans")


def find_spans(node: Node) -> Iterator[Node]:
    if isinstance(node.value, list):
        for each in node.elements():
            yield from find_spans(each)
    elif _is_span(node) or (node.has("attributes", "tags") and not node.has("body", *_CONTAINERS)):
        # A log record has a `body`, and shares its span's id.
        yield node
    elif node:
        for key in _CONTAINERS:
            yield from find_spans(node[key])


def with_hex_ids(span: Span) -> Span:
    """OTLP's ids in one spelling. Its JSON has them in hexadecimal of either case, and protobuf's has base64."""

    def spelt(id: str, size: int) -> str:
        with suppress(ValueError):
            found = bytes.fromhex(id) if len(id) == 2 * size else base64.b64decode(id, validate=True)
            if len(found) == size and any(found):
                return found.hex()
        raise Node(None, span.place).fault("should have a trace id of 16 bytes and span ids of 8, none of them zero")

    parent = "" if span.parent in ("", "0" * 16, "A" * 11 + "=") else spelt(span.parent, 8)
    return replace(span, trace=spelt(span.trace, 16), id=spelt(span.id, 8), parent=parent)


def parse_span(node: Node) -> Span:
    ids = node["context"] if node["context"].has(*_IDS) else node
    references = [each["spanID"] for each in node["references"].elements()]
    parent = node.first("parentSpanId", "parent_span_id", "parentSpanID", "parent_id", "parentId")
    parent = parent or next(iter(references), node.first("parent", "parentSpanContext").first(*_IDS))
    attributes = _attributes(node.first("attributes", "tags"))
    events = []
    for event in node.first("events", "span_events", "logs").elements():
        fields = _attributes(event.first("attributes", "fields"))
        events.append((event.word("name") or event.word("event_name") or str(fields.get("event", "")), fields))
        if events[-1][0] == "gen_ai.client.inference.operation.details":
            attributes = fields | attributes
    status = node["status"]
    code = str(status.first("code", "status_code").value if isinstance(status.value, dict) else status.value)
    codes = (code, node.word("status_code"), str(attributes.get("otel.status_code")))
    failed = any(each.upper().endswith("ERROR") or each == "2" for each in codes)
    return Span(
        str(ids.first("traceId", "trace_id", "traceID").value or ""),
        ids.first(*_IDS, "id").name(),
        parent.name() if parent.value else "",
        node.word("name") or node.word("operationName"),
        *_times(node),
        attributes,
        events,
        failed or "error.type" in attributes or attributes.get("error") in (True, "true"),
        node.place,
        flags if isinstance(flags := node.get("flags"), int) else 0,
    )


def _times(node: Node) -> tuple[datetime | None, datetime | None]:
    start = node.first("startTimeUnixNano", "start_time_unix_nano", "start_time", "startTime", "timestamp")
    end = node.first("endTimeUnixNano", "end_time_unix_nano", "end_time", "endTime")
    if not end and isinstance(start.value, int | float) and isinstance(length := node.get("duration"), int | float):
        return start.time(10**6), Node(int(start.value) + int(length), f"{node.place}.duration").time(10**6)
    return _nanoseconds(start), _nanoseconds(end)


def _nanoseconds(node: Node) -> datetime | None:
    match node.value:
        case [int(seconds), int(rest)]:
            return Node(seconds * 10**9 + rest, node.place).time(10**9)
    return node.time(10**9)


def _attributes(node: Node) -> dict[str, Any]:
    if not isinstance(node.value, dict):
        return {each["key"].name(): _plain(each["value"]) for each in node.elements()}
    found: dict[str, Any] = {}
    for key, value in node.value.items():
        found.update(_flat(key, value) if key in _NAMESPACES else [(key, value)])
    return found


def _flat(key: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Some back ends export the dotted names as nested objects."""
    if isinstance(value, list) and key.startswith("llm."):
        value = dict(enumerate(value))
    if isinstance(value, dict) and not key.endswith(("arguments", "result", "value", "json_schema")):
        for inner, each in value.items():
            yield from _flat(f"{key}.{inner}", each)
    else:
        yield key, value


def _plain(node: Node) -> Any:
    """OTLP wraps each value in an object that names its type."""
    if not isinstance(node.value, dict):
        return node.value
    if node.has("arrayValue", "array_value"):
        return [_plain(each) for each in node.first("arrayValue", "array_value")["values"].elements()]
    if node.has("kvlistValue", "kvlist_value"):
        return _attributes(node.first("kvlistValue", "kvlist_value")["values"])
    return next(iter(node.value.values()), None)
