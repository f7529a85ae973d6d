"""A span as it can be kept until the rest of its trace has come: all that the reader uses, and none of its text.

An outline is a span in the GenAI conventions, so the one reader of traces makes the same run of it.
"""

from collections.abc import Callable
from typing import Any

from rightful.connectors.transcripts import conventions, traces
from rightful.connectors.transcripts.conventions import Message
from rightful.connectors.transcripts.draft import Draft, arguments_of, text_of
from rightful.connectors.transcripts.nodes import Malformed
from rightful.connectors.transcripts.spans import Span

_OPERATIONS = {"model": "chat", "tool": "execute_tool", "agent": "invoke_agent"}


def outline(span: Span, withhold: Callable[[object], object]) -> dict[str, Any]:
    """It has no `attributes` unless the span is of a model, a tool or an agent. `withhold` replaces each text."""
    place = {"traceId": span.trace, "spanId": span.id, "parentSpanId": span.parent, "name": "", "flags": span.flags}
    kind = conventions.kind_of(span)
    if kind is None:
        return place
    attributes: dict[str, Any] = {"gen_ai.operation.name": _OPERATIONS[kind], "gen_ai.tool.definitions": _offered(span)}
    if kind == "tool":
        use = conventions.execution(span)
        attributes["gen_ai.tool.name"], attributes["gen_ai.tool.call.id"] = use.tool, use.id
        attributes["gen_ai.tool.call.arguments"] = withhold(arguments_of(use.arguments))
        attributes["gen_ai.tool.call.result"] = withhold(text_of(use.result))
    else:
        heard, said = conventions.inputs(span), conventions.outputs(span)
        # Of the history that each request repeats, the reader takes neither the model's own words nor its calls.
        heard = [Message(m.role, m.texts if m.role in traces.HEARD else [], [], m.results) for m in heard]
        spoken = [traces.spoken(said)]
        said = [Message(m.role, [] if n else spoken, m.calls, m.results) for n, m in enumerate(said)]
        attributes["gen_ai.input.messages"] = [_message(each, withhold) for each in heard if each.texts or each.results]
        attributes["gen_ai.output.messages"] = [_message(each, withhold) for each in said]
    times = {"startTime": span.start and span.start.isoformat(), "endTime": span.end and span.end.isoformat()}
    return place | times | {"status": "ERROR" if span.failed else "", "attributes": attributes}


def _message(message: Message, withhold: Callable[[object], object]) -> dict[str, Any]:
    parts: list[dict[str, Any]] = [{"type": "text", "content": withhold(text)} for text in message.texts if text]
    for call in message.calls:
        kind, arguments = "server_tool_call" if call.hosted else "tool_call", withhold(arguments_of(call.arguments))
        parts.append({"type": kind, "id": call.id, "name": call.tool, "arguments": arguments})
    for id, result in message.results.items():
        parts.append({"type": "tool_call_response", "id": id, "response": withhold(text_of(result))})
    return {"role": message.role if message.role in traces.HEARD else "assistant", "parts": parts}


def _offered(span: Span) -> list[str]:
    draft = Draft("", traces.FORMAT)
    try:
        traces.offer(draft, span)
    except Malformed:
        return ["{"]  # A list that was cut short stays so.
    return list(draft.offered or ())
