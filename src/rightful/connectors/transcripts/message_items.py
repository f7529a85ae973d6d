"""Turns one OpenAI or Anthropic message, or one item of OpenAI's Responses API, into the items of a transcript.

A message that may hold a call in a form that is not read is refused, so that no call is passed over.
"""

from rightful.connectors.roles import Role
from rightful.connectors.transcripts.draft import UNMARKED_RESPONSE, Draft, to_text
from rightful.connectors.transcripts.nodes import Node

ROLES = {
    "system": Role.HARNESS,
    "developer": Role.HARNESS,
    "user": Role.PRINCIPAL,
    "assistant": Role.INFERENCER,
    "tool": Role.HARNESS,
    "function": Role.HARNESS,
}

_HOSTED_TOOLS = ("web_search", "file_search", "code_interpreter", "image_generation", "mcp")
_FOREIGN_BLOCK_KEYS = ("toolUse", "toolResult", "functionCall", "functionResponse", "function_call", "toolCallId")


def add_entry(draft: Draft, entry: Node) -> None:
    """Add a message or a Responses item. Items that follow one another with no input between them are one response."""
    kind = entry.text("type")
    if entry.has("role") or not kind:
        _set_turn_for(draft, entry)
        add_message(draft, entry)
    elif kind.endswith("_output"):
        draft.end_response()
        output = entry.first("output", "tools").value
        draft.add_result(entry.first("call_id", "id").as_name(), output, failed=entry.text("status") == "failed")
    elif kind.endswith("_call"):
        draft.start_response(UNMARKED_RESPONSE)
        _add_call_item(draft, entry)
    elif kind == "mcp_list_tools":
        draft.add_offered(entry["tools"])
    elif kind == "item_reference":
        draft.fragment = True  # The item itself is on the provider's server.


def _set_turn_for(draft: Draft, message: Node) -> None:
    if message.text("role") != "assistant":
        draft.end_response()
    elif message.text("type") == "message" and not message.has("stop_reason"):
        # This is a Responses item. Anthropic's replies have the same type, and also a reason for stopping.
        draft.start_response(UNMARKED_RESPONSE)
    else:
        draft.start_response()


def _add_call_item(draft: Draft, item: Node) -> None:
    """Add a Responses item such as `function_call`. The item of a hosted tool holds its result too."""
    tool = item.text("type").removesuffix("_call")
    hosted = tool in _HOSTED_TOOLS
    id_node = item.first("call_id", "id")
    call_id = f"{tool}-{len(draft.items)}" if hosted and not id_node else id_node.as_name()
    if item.has("name") or tool in ("function", "custom_tool"):
        tool = item["name"].as_name()
    arguments = item.first("arguments", "input", "action", "operation", "queries", "code").value
    draft.add_call(call_id, tool=tool, arguments=arguments, hosted=hosted)

    status = item.text("status")
    has_ended = status in ("completed", "failed") or item.has("output", "error")
    if hosted and has_ended:
        output = item.first("output", "outputs", "results", "error").value
        draft.add_result(call_id, output, failed=item.has("error") or status == "failed")


def add_message(draft: Draft, message: Node) -> None:
    """Add a message's text, calls and results to the current turn."""
    role = message["role"].as_name()
    if role not in ROLES:
        raise message["role"].fault(f"is {role!r}, and should be one of {', '.join(ROLES)}")
    if message.has("parts", "toolCalls", "toolInvocations"):
        raise message.fault("is a Gemini or AI SDK message, which is not read. Export an OpenTelemetry trace")

    content = message["content"]
    if role == "function":
        draft.add_result(_legacy_call_id(draft, message), content.value)
    elif role == "tool":
        call_ids = message["tool_call_ids"].elements() or [message["tool_call_id"]]
        for call_id in call_ids:
            draft.add_result(call_id.as_name(), content.value)
    elif isinstance(content.value, str):
        draft.add_text(ROLES[role], content.value)
    else:
        for block in content.elements():
            _add_block(draft, block, role=ROLES[role])
    _add_chat_calls(draft, message)


def _add_chat_calls(draft: Draft, message: Node) -> None:
    """Add the calls that an OpenAI chat message has beside its content."""
    for call in message["tool_calls"].elements():
        function = call.first("function", "custom") or call
        draft.add_call(
            call["id"].as_name(),
            tool=function["name"].as_name(),
            arguments=function.first("arguments", "input", "args").value,
        )
    legacy_call = message["function_call"]
    if legacy_call:
        call_id = _legacy_call_id(draft, legacy_call)
        draft.add_call(call_id, tool=legacy_call["name"].as_name(), arguments=legacy_call["arguments"].value)


def _legacy_call_id(draft: Draft, call_or_result: Node) -> str:
    """Make an id for OpenAI's older function calls, which have none. A turn has one such call at most."""
    return f"{call_or_result['name'].as_name()}-{draft.turn}"


def is_tool_use(block: Node) -> bool:
    """Tell whether a block of content is one of Anthropic's calls."""
    return block.text("type").endswith("tool_use")


def _add_block(draft: Draft, block: Node, *, role: Role) -> None:
    kind = block.text("type")
    if isinstance(block.value, str):
        draft.add_text(role, block.value)
    elif is_tool_use(block):
        draft.add_call(
            block["id"].as_name(),
            tool=block["name"].as_name(),
            arguments=block["input"].value,
            hosted=kind != "tool_use",  # Such as `server_tool_use`.
        )
    elif kind.endswith("tool_result"):
        failed = block.get("is_error") is True or block["content"].text("type").endswith("_error")
        draft.add_result(block["tool_use_id"].as_name(), block["content"].value, failed=failed)
    elif block.has(*_FOREIGN_BLOCK_KEYS) or kind.lower().endswith("call"):
        raise block.fault("is a Bedrock, Gemini or AI SDK block, which is not read. Export an OpenTelemetry trace")
    else:
        draft.add_text(role, to_text(block.first("text", "refusal").value))
