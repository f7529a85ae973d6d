"""Says what a span is, and which tools it ran or offered.

It knows OpenTelemetry's GenAI conventions old and new, OpenInference, and the attributes of some frameworks. Where
they have several names for one thing, the names are tried in order.
"""

import re
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

from rightful.connectors.transcripts import claude_code_spans
from rightful.connectors.transcripts.items import RETURNED, Ending, PermissionMove, ending_of_command
from rightful.connectors.transcripts.json_values import decode_if_json
from rightful.connectors.transcripts.nodes import Node
from rightful.connectors.transcripts.spans import Span, unflatten_list
from rightful.core.tracing import DECISION_OPERATION

SpanKind: TypeAlias = Literal["model", "tool", "agent"]

# Google's Agent Development Kit (ADK) keeps a whole request and a whole response in one attribute each.
ADK_REQUEST = "gcp.vertex.agent.llm_request"
ADK_RESPONSE = "gcp.vertex.agent.llm_response"

EXIT_CODE = "process.exit.code"

_OPERATION_KEYS = ("gen_ai.operation.name", "openinference.span.kind", "traceloop.span.kind")
_TOOL_OPERATIONS = {"execute_tool", "tool"}
_AGENT_OPERATIONS = {"invoke_agent", "agent"}
_MODEL_OPERATIONS = {"chat", "text_completion", "generate_content", "call_llm", "llm"}
_MODEL_KEYS = (
    "llm.request.type",
    "gen_ai.prompt.0.role",
    "gen_ai.completion.0.role",
    ADK_REQUEST,
    "gen_ai.request.model",
)
_TOOL_NAME_KEYS = ("gen_ai.tool.name", "tool.name", "ai.toolCall.name", "traceloop.entity.name", "tool_name")
_CALL_ID_KEYS = ("gen_ai.tool.call.id", "tool.id", "tool_call.id", "ai.toolCall.id", "tool_use_id")
_ARGUMENT_KEYS = (
    "gen_ai.tool.call.arguments",
    "gen_ai.tool.args",
    "gcp.vertex.agent.tool_call_args",
    "tool_arguments",
    "ai.toolCall.args",
    "input.value",
    "traceloop.entity.input",
)
_RESULT_KEYS = (
    "gen_ai.tool.call.result",
    "gen_ai.output",
    "gcp.vertex.agent.tool_response",
    "tool_response",
    "ai.toolCall.result",
    "output.value",
    "traceloop.entity.output",
)


@dataclass(kw_only=True)
class TracedCall:
    """One call, as far as the spans that were read so far show it. Other spans may fill in what it lacks.

    Attributes:
        id: Its id, or empty if none is known.
        tool: The tool's name.
        arguments: Its arguments, in whatever form the span has them.
        result: What it returned.
        span: The span in which it ran, if the trace shows that.
        hosted: Whether the model's provider ran it.
        partial: Whether the span keeps only some of its arguments.
        ending: How it ended.
        permission: What was decided on it, if the trace says.
    """

    id: str
    tool: str
    arguments: Any
    result: Any = None
    span: Span | None = None
    hosted: bool = False
    partial: bool = False
    ending: Ending = RETURNED
    permission: PermissionMove | None = None


def kind_of(span: Span) -> SpanKind | None:
    """Say whether a span is of a model, a tool or an agent. Return None for any other span."""
    if span.name == claude_code_spans.TOOL:
        return "tool"
    if span.name == claude_code_spans.MODEL:
        return "model"
    if _is_beside_a_call(span):
        return None
    operations = {span.text(key).lower() for key in _OPERATION_KEYS} - {""}
    if not operations:
        return _guess_kind(span)
    if operations & _TOOL_OPERATIONS:
        return "tool"
    if operations & _AGENT_OPERATIONS:
        return "agent"
    if operations & _MODEL_OPERATIONS:
        return "model"
    return None


def _is_beside_a_call(span: Span) -> bool:
    """Tell whether a span only tells more about calls that have spans of their own."""
    is_adk_summary = span.text("gen_ai.tool.name").startswith("(merged")
    is_our_decision = span.text("gen_ai.operation.name") == DECISION_OPERATION
    return is_adk_summary or is_our_decision or span.name in (*claude_code_spans.STAGES, claude_code_spans.HOOK)


def tool_named_by(span: Span) -> str:
    """Return the tool that a span of no known kind names, which suggests that it ran it. Most name none."""
    if _is_beside_a_call(span):
        return ""
    if span.name.startswith("tools/call "):
        return span.name.removeprefix("tools/call ")
    return span.text("gen_ai.tool.name", "tool.name", "tool_name", "mcp.tool.name")


def _guess_kind(span: Span) -> SpanKind | None:
    """Tell the kind of a span that names no operation by its other attributes."""
    if span.first("gen_ai.tool.name", "ai.toolCall.name") or span.name.startswith("execute_tool "):
        return "tool"
    if span.first(*_MODEL_KEYS) and span.text("llm.request.type") not in ("embedding", "rerank"):
        return "model"
    return None


def executed_call(span: Span) -> TracedCall:
    """Read the call that a tool's span ran."""
    tool = _tool_name(span)
    events = {event.name: event.fields for event in span.events}

    arguments = span.first(*_ARGUMENT_KEYS)
    if arguments is None:
        arguments = events.get("gen_ai.tool.message", {}).get("content")
    # Some instrumentations record the Python call that ran the tool.
    python_call = Node(decode_if_json(arguments))
    if python_call.get("args") == [] and python_call.has("kwargs"):
        arguments = python_call.get("kwargs")

    result = span.first(*_RESULT_KEYS)
    if result is None:
        result = events.get("gen_ai.choice", {}).get("message")

    call_id = span.text(*_CALL_ID_KEYS)
    if call_id == "<not specified>":
        call_id = ""
    call = TracedCall(id=call_id, tool=tool, arguments=arguments, result=result, span=span, ending=_ending_of(span))
    if span.name == claude_code_spans.TOOL:
        if arguments is None:
            call.arguments, call.partial = claude_code_spans.arguments_of(span)
        if result is None:
            call.result = claude_code_spans.result_of(span)
    return call


def _ending_of(span: Span) -> Ending:
    exit_code = span.text(EXIT_CODE)
    if exit_code:
        return ending_of_command(succeeded=exit_code == "0" and not span.failed)
    return Ending(failed=span.failed)


def _tool_name(span: Span) -> str:
    name = span.text(*_TOOL_NAME_KEYS)
    if name:
        return name
    if span.name.startswith("handoff to "):
        # The OpenAI Agents SDK offers a handoff to the model under this name.
        agent = span.name.removeprefix("handoff to ")
        return "transfer_to_" + re.sub(r"\W", "_", agent).lower()
    name = span.name.removeprefix("execute_tool").strip()
    if not name or name == claude_code_spans.TOOL:
        raise Node(None, span.place).fault("is a tool span that names no tool")
    return name


def offered_tools(span: Span) -> Node:
    """Return the list of the tools that a span offered, or a missing node if it lists none.

    Raises:
        Malformed: The list was cut short, as exporters do to long attributes.
    """
    listed = (
        json_attribute(span, "gen_ai.tool.definitions").value
        or _openinference_tools(span)
        or _traceloop_tools(span)
        or _adk_tools(span)
        or json_attribute(span, "gen_ai.agent.tools").value
    )
    tools = Node(listed or None, f"{span.place} tools")
    for tool in tools.elements():
        # JSON that was cut short could not be decoded, and so is still text.
        if isinstance(tool.value, str) and tool.value.startswith("{"):
            raise tools.fault("was cut short")
    return tools


def _openinference_tools(span: Span) -> list[Any]:
    tools = []
    for fields in unflatten_list(span.attributes, "llm.tools"):
        # `json_schema` is either the whole definition, or only the parameters.
        schema = decode_if_json(fields.get("tool.json_schema"))
        if "tool.name" not in fields or Node(schema).has("name", "function"):
            tools.append(schema)
            continue
        description = fields.get("tool.description", "")
        parameters = schema if isinstance(schema, dict) else {}
        tools.append({"name": fields["tool.name"], "description": description, "parameters": parameters})
    return tools


def _traceloop_tools(span: Span) -> list[Any]:
    tools = []
    for fields in unflatten_list(span.attributes, "llm.request.functions"):
        tools.append({key: decode_if_json(value) for key, value in fields.items()})
    return tools


def _adk_tools(span: Span) -> list[Any]:
    config = Node(json_attribute(span, ADK_REQUEST).get("config"))
    tools = []
    for group in as_list(config.get("tools")):
        tools += as_list(Node(group).get("function_declarations"))
    return tools


def json_attribute(span: Span, key: str) -> Node:
    """Return an attribute, decoded if it is JSON in a text."""
    return Node(decode_if_json(span.first(key)), f"{span.place} {key}")


def as_list(value: Any) -> list[Any]:
    """Return a list as it is, and an object as a list of one. Anything else gives an empty list."""
    if isinstance(value, list):
        return value
    if isinstance(value, dict):
        return [value]
    return []
