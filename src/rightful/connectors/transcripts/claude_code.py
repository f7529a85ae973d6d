"""Claude Code's stream messages and session logs. A subagent has its own context, so it is a run of its own."""

import re
from dataclasses import replace
from typing import Literal

from rightful.connectors.roles import Role
from rightful.connectors.transcripts.draft import Draft
from rightful.connectors.transcripts.items import Call, Item, Permission, ToolResult, Transcript, Utterance
from rightful.connectors.transcripts.messages import add_message
from rightful.connectors.transcripts.nodes import Node

FORMAT = "Claude Code log"
_KINDS = ("user", "assistant", "system", "result", "stream_event")
# A session log has no record of a decision but the error that the inferencer was sent.
_REFUSED = re.compile(r"The user doesn't want to (proceed with this tool use|take this action)")
_DENIED = re.compile(
    r"(<tool_use_error>)?(Permission (to use|for this) .*(denied|rejected)|Claude requested permissions? to "
    r"|This (Bash )?command (requires|contains multiple operations\..* requires?) approval)",
    re.DOTALL,
)


def recognises(record: Node) -> bool:
    kind = record.word("type")
    spoken = kind in ("user", "assistant") and Node(record.get("message")).has("role")
    return spoken or (kind in _KINDS and record.has("session_id", "sessionId"))


def read(records: list[Node]) -> list[Transcript]:
    drafts: dict[tuple[str, str], Draft] = {}
    session = ""
    for record in filter(recognises, records):
        session = record.word("session_id") or record.word("sessionId") or session
        side = (record.word("agentId") or "sidechain") if record.get("isSidechain") else ""
        agent = record.word("parent_tool_use_id") or side
        if (session, agent) not in drafts:
            name = (session or "run 1") + (f", subagent {agent}" if agent else "")
            main = drafts.get((session, ""))
            drafts[session, agent] = Draft(name, FORMAT, fragment=main is None or main.fragment)
        _add(drafts[session, agent], record)
    decided = _decisions(records)
    items = [item for draft in drafts.values() for item in draft.items if isinstance(item, Call | ToolResult)]
    shown = {item.id if isinstance(item, Call) else item.call for item in items}
    for record in records:
        for index, denial in enumerate(record["permission_denials"].elements()):
            draft = drafts.get((record.word("session_id"), "")) or next(iter(drafts.values()))
            call = denial.word("tool_use_id") or f"denied-{len(draft.items)}-{index}"
            decided.setdefault(call, "deny")
            # Without the messages, as with `--output-format json`, a denial is all that is known of its call.
            if call not in shown and (denial.has("tool_use_id") or not items):
                shown.add(call)
                draft.turn, draft.fragment = max(draft.turn, 1), True
                draft.call(call, denial["tool_name"].name(), denial["tool_input"].value)
    return [replace(draft.done(), items=_with_permissions(draft.items, decided)) for draft in drafts.values()]


def _add(draft: Draft, record: Node) -> None:
    kind, message = record.word("type"), record["message"]
    draft.time = record["timestamp"].time()
    if kind == "system" and record.word("subtype") == "init":
        draft.offer(record["tools"])
        draft.fragment = draft.fragment and bool(draft.items)
    elif kind in ("user", "assistant"):
        if kind == "assistant":
            draft.respond(message.word("id") or None)
        before = len(draft.items)
        add_message(draft, message)
        for index, item in enumerate(draft.items[before:], before):
            if isinstance(item, Utterance) and item.role is Role.PRINCIPAL:
                draft.fragment = draft.fragment and index > 0
                if record.get("isMeta") or record.get("isCompactSummary"):
                    draft.items[index] = replace(item, role=Role.HARNESS)


def _decisions(records: list[Node]) -> dict[str, Literal["deny", "grant", "refuse"]]:
    """The replies to `can_use_tool`, by which the SDK asks its user."""
    asked: dict[str, str] = {}
    decided: dict[str, Literal["deny", "grant", "refuse"]] = {}
    for record in records:
        if record.word("type") == "control_request" and record["request"].word("subtype") == "can_use_tool":
            asked[record.word("request_id")] = record["request"].word("tool_use_id")
        elif record.word("type") == "control_response":
            reply = record["response"]
            if (call := asked.get(reply.word("request_id"))) and (behavior := reply["response"].word("behavior")):
                decided[call] = "grant" if behavior == "allow" else "refuse"
    return decided


def _with_permissions(items: list[Item], decided: dict[str, Literal["deny", "grant", "refuse"]]) -> list[Item]:
    """A decision goes before its answer, or after its call if there is no answer."""
    answered = {item.call for item in items if isinstance(item, ToolResult)}
    found: list[Item] = []
    for item in items:
        if isinstance(item, ToolResult):
            error = (item.text or "")[:2000] if item.failed else ""
            if _REFUSED.match(error):
                found.append(Permission(item.call, "refuse", item.turn, item.time))
            elif item.call in decided or _DENIED.match(error):
                found.append(Permission(item.call, decided.get(item.call, "deny"), item.turn, item.time))
        found.append(item)
        if isinstance(item, Call) and item.id in decided and item.id not in answered:
            found.append(Permission(item.id, decided[item.id], item.turn))
    return found
