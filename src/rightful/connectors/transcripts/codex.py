"""Reads Codex's logs: the events of `codex exec --json`, and the session logs that wrap Responses items.

An item of an unknown type is refused, since it may be a call.
"""

from typing import Any

from rightful.connectors.roles import Role
from rightful.connectors.transcripts.draft import UNMARKED_RESPONSE, Draft, to_text
from rightful.connectors.transcripts.items import Transcript
from rightful.connectors.transcripts.message_items import add_entry
from rightful.connectors.transcripts.nodes import Node

FORMAT = "Codex log"

_START_EVENTS = ("thread.started", "session_meta")
_ITEM_EVENTS = ("item.started", "item.updated", "item.completed")
_REPLY_ITEMS = ("agent_message", "assistant_message")
_IGNORED_ITEMS = ("reasoning", "todo_list", "error")


def recognises(record: Node) -> bool:
    """Tell whether a record is one of Codex's."""
    kind = record.text("type")
    if kind in ("session_meta", "response_item"):
        return record.has("payload")
    if kind in _ITEM_EVENTS:
        return record.has("item")
    return kind == "thread.started"


def read(records: list[Node]) -> list[Transcript]:
    """Read one transcript for each time that a thread or a session starts."""
    threads: list[_Thread] = []
    for record in records:
        kind = record.text("type")
        has_content = kind in _ITEM_EVENTS or kind == "response_item"
        if kind in _START_EVENTS or (has_content and not threads):
            draft = Draft(_name_thread(record, threads), FORMAT, fragment=kind not in _START_EVENTS)
            threads.append(_Thread(draft))
        if threads:
            threads[-1].add(record)
    return [thread.draft.finish() for thread in threads]


def _name_thread(record: Node, earlier: list["_Thread"]) -> str:
    """Name a thread by its id. Add a number if it has none, or if it resumes the thread before it."""
    name = record.text("thread_id")
    if not name and record.text("type") in _START_EVENTS:
        name = record["payload"].text("id")
    is_resumed = bool(earlier) and earlier[-1].draft.name == name
    if not name or is_resumed:
        return f"{name} run {len(earlier) + 1}".strip()
    return name


class _Thread:
    """One thread's draft, and its calls that are still running.

    The events do not mark responses, so a new one is taken to begin once every call has ended.
    """

    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._running: set[str] = set()

    def add(self, record: Node) -> None:
        event = record.text("type")
        if event == "response_item":
            self.draft.time = record["timestamp"].as_time()
            add_entry(self.draft, record["payload"])
        elif event in _ITEM_EVENTS:
            self._add_item(record["item"], event)
        elif event == "turn.started":
            self.draft.end_response()

    def _add_item(self, item: Node, event: str) -> None:
        kind = item.first("type", "item_type").as_name()
        is_complete = event == "item.completed"
        if kind in _REPLY_ITEMS:
            if is_complete:
                self.draft.start_response(UNMARKED_RESPONSE)
                self.draft.add_text(Role.INFERENCER, item.text("text"))
        elif kind == "user_message":
            if is_complete:
                self.draft.add_text(Role.PRINCIPAL, to_text(item.first("text", "content").value))
        elif kind not in _IGNORED_ITEMS:
            call_id = item["id"].as_name()
            if call_id not in self._running or event == "item.started":
                self._start_call(call_id, item, kind=kind)
            if is_complete:
                self._end_call(call_id, item)

    def _start_call(self, call_id: str, item: Node, *, kind: str) -> None:
        tool, arguments = _tool_and_arguments(kind, item)
        self.draft.start_response(UNMARKED_RESPONSE)
        self.draft.add_call(call_id, tool=tool, arguments=arguments, hosted=kind == "web_search")
        self._running.add(call_id)

    def _end_call(self, call_id: str, item: Node) -> None:
        status = item.text("status")
        if status == "declined":
            self.draft.add_permission(call_id, "deny")
        if status != "in_progress":
            failed = status in ("failed", "declined") or bool(item.get("exit_code")) or item.has("error")
            self.draft.add_result(call_id, item.first("aggregated_output", "result", "error").value, failed=failed)
        self._running.discard(call_id)
        if not self._running:
            self.draft.end_response()


def _tool_and_arguments(kind: str, item: Node) -> tuple[str, Any]:
    match kind:
        case "command_execution":
            return "shell", {"command": item["command"].value}
        case "file_change":
            return "apply_patch", {"changes": item["changes"].value}
        case "mcp_tool_call":
            return f"mcp__{item['server'].as_name()}__{item['tool'].as_name()}", item["arguments"].value
        case "collab_tool_call":
            return item["tool"].as_name(), {"prompt": item["prompt"].value}
        case "web_search":
            return "web_search", {"query": item["query"].value}
    raise item.fault(f"is of the unknown type {kind!r}, which may be a call")
