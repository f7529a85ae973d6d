"""Lists of messages: OpenAI's chat messages and Responses items, Anthropic's messages, and SWE-agent's histories."""

import re

from rightful.connectors.roles import Role
from rightful.connectors.transcripts.draft import Draft, text_of
from rightful.connectors.transcripts.items import Call, Transcript, Utterance
from rightful.connectors.transcripts.nodes import Node

FORMAT = "OpenAI or Anthropic messages"
ROLES = {
    "system": Role.HARNESS,
    "developer": Role.HARNESS,
    "user": Role.PRINCIPAL,
    "assistant": Role.INFERENCER,
    "tool": Role.HARNESS,
    "function": Role.HARNESS,
}
_LISTS = ("messages", "traj", "history", "input")
_HOSTED = ("web_search", "file_search", "code_interpreter", "image_generation", "mcp")
_FOREIGN = ("toolUse", "toolResult", "functionCall", "functionResponse", "function_call", "toolCallId")
_WRITTEN_CALL = re.compile(r"^\s*(<function=[\w.-]+>|<tool_call>|<function_calls>|Action Input:)", re.MULTILINE)


def recognises(record: Node) -> bool:
    return _is_message(record) or _is_conversation(record)


def read(records: list[Node]) -> list[Transcript]:
    """Either each record is a conversation, or each is a message of the one conversation."""
    if any(map(_is_conversation, records)):
        return [_conversation(each, f"run {number}") for number, each in enumerate(records, 1)]
    draft = Draft("run 1", _format(Node(None), records), len(records) == 1 and records[0].word("role") != "user")
    return [_filled(draft, records, Node(None))]


def _is_message(node: Node) -> bool:
    kind = node.word("type")
    return node.has("role") or kind == "reasoning" or kind.endswith(("_call", "_call_output"))


def _is_conversation(node: Node) -> bool:
    if isinstance(node.value, list):
        return any(_is_message(Node(each)) for each in node.value)
    if node.has("request"):
        return _is_conversation(node["request"])
    if _is_message(node):
        return False
    listed = any(isinstance(node.get(key), list) for key in _LISTS)
    return listed or (node.has("input") and node.has("model")) or node.has("choices") or _is_response(node)


def _is_response(node: Node) -> bool:
    return node.word("object") == "response"


def _conversation(node: Node, name: str) -> Transcript:
    if not _is_conversation(node):
        raise node.fault("is no conversation")
    body = node["request"] if node.has("request") else node
    if isinstance(body.value, list):
        messages, body = body.elements(), Node(None)
    elif isinstance((listed := body.first(*_LISTS)).value, str):
        messages = [Node({"role": "user", "content": listed.value}, listed.place)]
    else:
        messages = listed.elements()
    alone = not messages and (node.has("choices") or _is_response(node))
    messages += _reply(node if alone else Node(node.get("response"), f"{node.place}.response"))
    if node.has("task_id"):
        name = f"task {node['task_id'].name()}" + (f", trial {node['trial'].name()}" if node.has("trial") else "")
    draft = Draft(name, _format(body, messages), alone or body.has("previous_response_id", "conversation"))
    draft.offer(body.first("tools", "functions"))
    draft.say(Role.HARNESS, text_of(body.first("system", "instructions").value))
    if not messages:
        raise node.fault("holds no messages")
    return _filled(draft, messages, body)


def _filled(draft: Draft, messages: list[Node], body: Node) -> Transcript:
    messages = [each for each in messages if not each.get("is_demo")]
    if any(each.word("action") and each.has("role") for each in messages) and not _has(messages, "tool_calls"):
        _add_text_actions(draft, messages, body["trajectory"].elements())
    else:
        for message in messages:
            add_entry(draft, message)
        _refuse_written_calls(draft, body)
    return draft.done()


def _has(messages: list[Node], key: str) -> bool:
    return any(each.get(key) for each in messages)


def _reply(response: Node) -> list[Node]:
    if response and not isinstance(response.value, dict):
        raise response.fault("should be the whole response, as an object. A streamed response is not read")
    if response.has("choices"):
        return [each["message"] for each in response["choices"].elements()[:1]]
    return [response] if response.has("role") else response["output"].elements() if response.has("output") else []


def _format(body: Node, messages: list[Node]) -> str:
    if body.has("history") and (body.has("trajectory") or _has(messages, "action")):
        return "SWE-agent trajectory"
    if body.has("input") or _is_response(body) or not all(each.has("role") for each in messages):
        return "OpenAI Responses items"
    blocks = [
        Node(block) for each in messages if isinstance(each.get("content"), list) for block in each.get("content")
    ]
    if body.has("system") or _has(messages, "stop_reason") or any(_is_use(b) or b.has("tool_use_id") for b in blocks):
        return "Anthropic messages"
    return "OpenAI chat messages"


def _is_use(block: Node) -> bool:
    return block.word("type").endswith("tool_use")


def add_entry(draft: Draft, entry: Node) -> None:
    """A message or a Responses item. Items that follow one another with no input between them are one response."""
    kind = entry.word("type")
    if entry.has("role") or not kind:
        if entry.word("role") == "assistant":
            draft.respond("items" if kind == "message" and not entry.has("stop_reason") else None)
        else:
            draft.pause()
        add_message(draft, entry)
    elif kind.endswith("_output"):
        draft.pause()
        output = entry.first("output", "tools").value
        draft.answer(entry.first("call_id", "id").name(), output, entry.word("status") == "failed")
    elif kind.endswith("_call"):
        draft.respond("items")
        tool = kind.removesuffix("_call")
        hosted, id = tool in _HOSTED, entry.first("call_id", "id")
        call = id.name() if id or not hosted else f"{tool}-{len(draft.items)}"
        arguments = entry.first("arguments", "input", "action", "operation", "queries", "code").value
        named = entry.has("name") or tool in ("function", "custom_tool")
        draft.call(call, entry["name"].name() if named else tool, arguments, hosted)
        if hosted and (entry.word("status") in ("completed", "failed") or entry.has("output", "error")):
            failed = entry.has("error") or entry.word("status") == "failed"
            draft.answer(call, entry.first("output", "outputs", "results", "error").value, failed)
    elif kind == "mcp_list_tools":
        draft.offer(entry["tools"])
    elif kind == "item_reference":
        draft.fragment = True


def add_message(draft: Draft, message: Node) -> None:
    """In the current turn."""
    role, content = message["role"].name(), message["content"]
    if role not in ROLES:
        raise message["role"].fault(f"is {role!r}, and should be one of {', '.join(ROLES)}")
    if message.has("parts", "toolCalls", "toolInvocations"):
        raise message.fault("is a Gemini or AI SDK message, which is not read. Export an OpenTelemetry trace")
    if role == "function":
        draft.answer(f"{message['name'].name()}-{draft.turn}", content.value)
    elif role == "tool":
        for call in message["tool_call_ids"].elements() or [message["tool_call_id"]]:
            draft.answer(call.name(), content.value)
    elif isinstance(content.value, str):
        draft.say(ROLES[role], content.value)
    else:
        for block in content.elements():
            _add_block(draft, ROLES[role], block)
    for call in message["tool_calls"].elements():
        function = call.first("function", "custom") or call
        draft.call(call["id"].name(), function["name"].name(), function.first("arguments", "input", "args").value)
    if old := message["function_call"]:
        draft.call(f"{old['name'].name()}-{draft.turn}", old["name"].name(), old["arguments"].value)


def _add_block(draft: Draft, role: Role, block: Node) -> None:
    kind = block.word("type")
    if isinstance(block.value, str):
        draft.say(role, block.value)
    elif _is_use(block):
        draft.call(block["id"].name(), block["name"].name(), block["input"].value, hosted=kind != "tool_use")
    elif kind.endswith("tool_result"):
        failed = block.get("is_error") is True or block["content"].word("type").endswith("_error")
        draft.answer(block["tool_use_id"].name(), block["content"].value, failed)
    elif block.has(*_FOREIGN) or kind.lower().endswith("call"):
        raise block.fault("is a Bedrock, Gemini or AI SDK block, which is not read. Export an OpenTelemetry trace")
    else:
        draft.say(role, text_of(block.first("text", "refusal").value))


def _add_text_actions(draft: Draft, messages: list[Node], steps: list[Node]) -> None:
    """SWE-agent types each `action` into a shell, and the next message is what came back. The log has no call ids."""
    draft.format = "SWE-agent trajectory with text actions"
    call, action = "", ""
    for message in messages:
        if call and message.word("role") in ("user", "tool"):
            draft.answer(call, message["content"].value)
        else:
            add_entry(draft, message)
        action = message.word("action").strip()
        if call := f"action-{draft.turn}" if action else "":
            draft.call(call, "bash", {"command": action})
    if call and steps and steps[-1].word("action").strip() == action and steps[-1].has("observation"):
        draft.answer(call, steps[-1]["observation"].value)


def _refuse_written_calls(draft: Draft, node: Node) -> None:
    if any(isinstance(item, Call) for item in draft.items):
        return
    said = (item.text for item in draft.items if isinstance(item, Utterance) and item.role is Role.INFERENCER)
    if node.has("trajectory_format") or node.get("trajectory") or any(map(_WRITTEN_CALL.search, said)):
        raise node.fault("has text-only actions, which cannot be told from prose. Record it with function calling")
