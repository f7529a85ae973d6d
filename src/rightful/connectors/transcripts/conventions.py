"""What a span says, in the GenAI conventions old and new, in OpenInference, and in frameworks' own attributes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Literal

from rightful.connectors.transcripts.draft import text_of
from rightful.connectors.transcripts.json_values import decode_if_json
from rightful.connectors.transcripts.nodes import Node
from rightful.connectors.transcripts.spans import Span, numbered

_ADK = "gcp.vertex.agent."
_MODEL = ("chat", "text_completion", "generate_content", "call_llm", "llm")
_MODEL_MARKS = ("llm.request.type", "gen_ai.prompt.0.role", "gen_ai.completion.0.role", _ADK + "llm_request")
_ARGUMENTS = ("gen_ai.tool.call.arguments", "gen_ai.tool.args", _ADK + "tool_call_args", "tool_arguments")
_RESULTS = ("gen_ai.tool.call.result", "gen_ai.output", _ADK + "tool_response", "tool_response", "ai.toolCall.result")


@dataclass
class Use:
    """One call. `span` is where it ran, if the trace shows that."""

    id: str
    tool: str
    arguments: Any
    result: Any = None
    span: Span | None = None
    hosted: bool = False


@dataclass
class Message:
    role: str
    texts: list[str] = field(default_factory=list)
    calls: list[Use] = field(default_factory=list)
    results: dict[str, Any] = field(default_factory=dict)


def kind_of(span: Span) -> Literal["model", "tool", "agent"] | None:
    keys = ("gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind")
    said = {span.word(key).lower() for key in keys} - {""}
    if span.word("gen_ai.tool.name").startswith("(merged"):  # ADK's summary of parallel calls that have their own spans
        return None
    named = span.first("gen_ai.tool.name", "ai.toolCall.name") or span.name.startswith("execute_tool ")
    if said & {"execute_tool", "tool"} or (named and not said):
        return "tool"
    if said & {"invoke_agent", "agent"}:
        return "agent"
    marked = span.first(*_MODEL_MARKS, "gen_ai.request.model") and not said
    marked = marked and span.word("llm.request.type") not in ("embedding", "rerank")
    return "model" if said.intersection(_MODEL) or marked else None


def execution(span: Span) -> Use:
    tool = span.word("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name")
    if not tool and span.name.startswith("handoff to "):  # the OpenAI Agents SDK offers a handoff under this name
        tool = "transfer_to_" + re.sub(r"\W", "_", span.name.removeprefix("handoff to ")).lower()
    tool = tool or span.name.removeprefix("execute_tool").strip()
    if not tool:
        raise Node(None, span.place).fault("is a tool span that names no tool")
    events = dict(span.events)
    arguments = span.first(*_ARGUMENTS, "ai.toolCall.args", "input.value", "traceloop.entity.input")
    arguments = events.get("gen_ai.tool.message", {}).get("content") if arguments is None else arguments
    if (wrapped := Node(decode_if_json(arguments))).get("args") == [] and wrapped.has("kwargs"):
        arguments = wrapped.get("kwargs")
    result = span.first(*_RESULTS, "output.value", "traceloop.entity.output")
    result = events.get("gen_ai.choice", {}).get("message") if result is None else result
    id = span.word("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id")
    return Use("" if id == "<not specified>" else id, tool, arguments, result, span)


def inputs(span: Span) -> list[Message]:
    request = _value(span, _ADK + "llm_request")
    system = _value(span, "gen_ai.system_instructions").value or Node(request.get("config")).get("system_instruction")
    events = [
        {"role": name.split(".")[1]} | fields | {"content": decode_if_json(fields.get("content"))}
        for name, fields in span.events
        if re.fullmatch(r"gen_ai\.\w+\.message", name)
    ]
    found = (
        _listed(_value(span, "gen_ai.input.messages").value)
        or [_unflattened(each) for each in span.numbered("llm.input_messages") or span.numbered("gen_ai.prompt")]
        or _listed(request.get("contents"))
        or events
    )
    opening = [{"role": "system", "content": system}] if system else []
    return [_message(each, "user") for each in opening + found]


def outputs(span: Span) -> list[Message]:
    choices = [decode_if_json(fields.get("message")) for name, fields in span.events if name == "gen_ai.choice"]
    found = (
        _listed(_value(span, "gen_ai.output.messages").value)
        or [_unflattened(each) for each in span.numbered("llm.output_messages") or span.numbered("gen_ai.completion")]
        or _listed(_value(span, _ADK + "llm_response").get("content"))
        or [each if isinstance(each, dict) else {"content": each} for each in choices]
    )
    if not found and (output := _value(span, "gen_ai.output")):
        calls = [each for each in _listed(output.value) if Node(each).has("tool.name")]
        found = [{"tool_calls": calls} if calls else {"content": text_of(span.first("gen_ai.output"))}]
    return [_message(each, "assistant") for each in found]


def offered(span: Span) -> Node:
    """Its value is None if the span lists no tools, and text if the list was cut short."""
    config = Node(_value(span, _ADK + "llm_request").get("config"))
    found = (
        _value(span, "gen_ai.tool.definitions").value
        or [_defined(each) for each in span.numbered("llm.tools")]
        or [
            {key: decode_if_json(value) for key, value in each.items()}
            for each in span.numbered("llm.request.functions")
        ]
        or [
            each for group in _listed(config.get("tools")) for each in _listed(Node(group).get("function_declarations"))
        ]
        or _value(span, "gen_ai.agent.tools").value
    )
    return Node(found or None, f"{span.place} tools")


def _defined(flat: dict[str, Any]) -> Any:
    """OpenInference's `json_schema` is the whole definition, or only the parameters."""
    schema = decode_if_json(flat.get("tool.json_schema"))
    if "tool.name" not in flat or Node(schema).has("name", "function"):
        return schema
    parameters = schema if isinstance(schema, dict) else {}
    return {"name": flat["tool.name"], "description": flat.get("tool.description", ""), "parameters": parameters}


def _value(span: Span, key: str) -> Node:
    return Node(decode_if_json(span.first(key)), f"{span.place} {key}")


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value] if isinstance(value, dict) else []


def _unflattened(flat: dict[str, Any]) -> dict[str, Any]:
    flat = {key.removeprefix("message."): value for key, value in flat.items()}
    calls = [{key.rpartition(".")[2]: value for key, value in each.items()} for each in numbered(flat, "tool_calls")]
    if name := flat.get("function_call.name") or flat.get("function_call_name"):
        calls.append({"name": name, "arguments": flat.get("function_call.arguments")})
    parts = [each.get("message_content.text") for each in numbered(flat, "contents")]
    return flat | {"tool_calls": calls, "content": flat.get("content") or parts}


def _message(value: Any, role: str) -> Message:
    node = Node(decode_if_json(value))
    message = Message(node.word("role") or role)
    content = node.get("parts") or node.get("content")
    if call := node.word("tool_call_id"):
        message.results[call] = content
        return message
    for part in [Node(each) for each in (content if isinstance(content, list) else [content])]:
        kind = part.word("type")
        if kind.endswith(("tool_call", "tool_use")):
            message.calls += _uses(part, hosted=kind.startswith("server"))
        elif kind.endswith(("tool_call_response", "tool_result")):
            result = part.first("response", "result", "content", "server_tool_call_response").value
            message.results[part.word("id") or part.word("tool_use_id")] = result
        elif part.has("function_call", "toolUse"):
            message.calls += _uses(part.first("function_call", "toolUse"))
        elif part.has("function_response", "toolResult"):
            inner = Node(part.first("function_response", "toolResult").value)
            message.results[inner.word("id") or inner.word("toolUseId")] = inner.get("response") or inner.get("content")
        elif kind in ("", "text", "input_text", "output_text"):
            message.texts.append(
                part.value if isinstance(part.value, str) else part.word("text") or part.word("content")
            )
    listed = [use for each in _listed(decode_if_json(node.get("tool_calls"))) for use in _uses(Node(each))]
    message.calls = listed or message.calls
    return message


def _uses(call: Node, hosted: bool = False) -> Iterator[Use]:
    function = call["function"] if isinstance(call.get("function"), dict) else call
    if tool := function.word("name") or function.word("tool.name"):
        arguments = function.first("arguments", "args", "input", "tool.args").value
        yield Use(call.word("id") or call.word("toolUseId"), tool, arguments, hosted=hosted)
