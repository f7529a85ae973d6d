"""Codex: the events of `codex exec --json`, and the session logs that wrap Responses items."""

from typing import Any

from rightful.connectors.roles import Role
from rightful.connectors.transcripts.draft import Draft, text_of
from rightful.connectors.transcripts.items import Permission, Transcript
from rightful.connectors.transcripts.messages import add_entry
from rightful.connectors.transcripts.nodes import Node

FORMAT = "Codex log"
_STARTS = ("thread.started", "session_meta")
_ITEMS = ("item.started", "item.updated", "item.completed")
_SPOKEN = ("agent_message", "assistant_message")
_SILENT = ("reasoning", "todo_list", "error")


def recognises(record: Node) -> bool:
    kind = record.word("type")
    wrapped = kind in ("session_meta", "response_item") and record.has("payload")
    return wrapped or kind == "thread.started" or (kind in _ITEMS and record.has("item"))


def read(records: list[Node]) -> list[Transcript]:
    drafts: list[Draft] = []
    running: set[str] = set()
    for record in records:
        kind = record.word("type")
        if kind in _STARTS or (not drafts and kind in (*_ITEMS, "response_item")):
            name = record.word("thread_id") or (record["payload"].word("id") if kind in _STARTS else "")
            if not name or any(draft.name == name for draft in drafts[-1:]):
                name = f"{name} run {len(drafts) + 1}".strip()
            drafts.append(Draft(name, FORMAT, fragment=kind not in _STARTS))
            running = set()
        if kind == "response_item":
            drafts[-1].time = record["timestamp"].time()
            add_entry(drafts[-1], record["payload"])
        elif kind in _ITEMS:
            _add_item(drafts[-1], record["item"], kind, running)
        elif kind == "turn.started" and drafts:
            drafts[-1].pause()
    return [draft.done() for draft in drafts]


def _add_item(draft: Draft, item: Node, event: str, running: set[str]) -> None:
    """Responses are not marked, so a new one is taken to begin once every call has its answer."""
    kind, ended = item.first("type", "item_type").name(), event == "item.completed"
    if kind in _SPOKEN and ended:
        draft.respond("items")
        draft.say(Role.INFERENCER, item.word("text"))
    elif kind == "user_message" and ended:
        draft.say(Role.PRINCIPAL, text_of(item.first("text", "content").value))
    if kind in (*_SPOKEN, *_SILENT, "user_message"):
        return
    call, status = item["id"].name(), item.word("status")
    if call not in running or event == "item.started":
        draft.respond("items")
        draft.call(call, *_proposed(kind, item), hosted=kind == "web_search")
        running.add(call)
    if ended and status != "in_progress":
        if status == "declined":
            draft.items.append(Permission(call, "deny", draft.turn))
        failed = status in ("failed", "declined") or bool(item.get("exit_code")) or item.has("error")
        draft.answer(call, item.first("aggregated_output", "result", "error").value, failed)
    if ended:
        running.discard(call)
        if not running:
            draft.pause()


def _proposed(kind: str, item: Node) -> tuple[str, Any]:
    match kind:
        case "command_execution":
            return "shell", {"command": item["command"].value}
        case "file_change":
            return "apply_patch", {"changes": item["changes"].value}
        case "mcp_tool_call":
            return f"mcp__{item['server'].name()}__{item['tool'].name()}", item["arguments"].value
        case "collab_tool_call":
            return item["tool"].name(), {"prompt": item["prompt"].value}
        case "web_search":
            return "web_search", {"query": item["query"].value}
    raise item.fault(f"is of the unknown type {kind!r}, which may be a call")
