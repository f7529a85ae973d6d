"""Reads Claude Code's stream messages and session logs.

A subagent has a context of its own, so it has a transcript of its own.
"""

import re
from dataclasses import replace
from typing import NamedTuple

from rightful.connectors.roles import Role
from rightful.connectors.transcripts.draft import Draft
from rightful.connectors.transcripts.items import (
    Call,
    Item,
    Permission,
    PermissionMove,
    ToolResult,
    Transcript,
    Utterance,
)
from rightful.connectors.transcripts.message_items import add_message
from rightful.connectors.transcripts.nodes import Node

FORMAT = "Claude Code log"

_RECORD_TYPES = ("user", "assistant", "system", "result", "stream_event")
# A session log has no record of a decision but the error that the inferencer was sent.
_REFUSED_BY_PERSON = re.compile(r"The user doesn't want to (proceed with this tool use|take this action)")
_DENIED_BY_RULE = re.compile(
    r"(<tool_use_error>)?(Permission (to use|for this) .*(denied|rejected)|Claude requested permissions? to "
    r"|This (Bash )?command (requires|contains multiple operations\..* requires?) approval)",
    re.DOTALL,
)
_SEARCHED_CHARACTERS = 2000  # The patterns above can be slow on a long error.


class _Context(NamedTuple):
    """Whose transcript a record belongs to. `subagent` is empty for a session's main agent."""

    session: str
    subagent: str = ""


def recognises(record: Node) -> bool:
    """Tell whether a record is one of Claude Code's."""
    kind = record.text("type")
    if kind in ("user", "assistant") and Node(record.get("message")).has("role"):
        return True
    return kind in _RECORD_TYPES and record.has("session_id", "sessionId")


def read(records: list[Node]) -> list[Transcript]:
    """Read one transcript for each session, and one for each of its subagents."""
    drafts = _build_drafts(records)
    decisions = _user_decisions(records)
    for call_id in _add_denied_calls(drafts, records):
        decisions.setdefault(call_id, "deny")
    for draft in drafts.values():
        draft.items = _with_permissions(draft.items, decisions)
    return [draft.finish() for draft in drafts.values()]


def _build_drafts(records: list[Node]) -> dict[_Context, Draft]:
    drafts: dict[_Context, Draft] = {}
    session = ""
    for record in filter(recognises, records):
        session = record.text("session_id") or record.text("sessionId") or session
        context = _Context(session, _subagent_of(record))
        if context not in drafts:
            drafts[context] = _start_draft(context, main=drafts.get(_Context(session)))
        _add_record(drafts[context], record)
    return drafts


def _subagent_of(record: Node) -> str:
    parent_call = record.text("parent_tool_use_id")
    if parent_call:
        return parent_call
    if record.get("isSidechain"):
        return record.text("agentId") or "sidechain"
    return ""


def _start_draft(context: _Context, *, main: Draft | None) -> Draft:
    """Start a draft. It is a fragment until its beginning is seen, unless it is a subagent's within a whole session."""
    name = context.session or "run 1"
    if context.subagent:
        name += f", subagent {context.subagent}"
    return Draft(name, FORMAT, fragment=main is None or main.fragment)


def _add_record(draft: Draft, record: Node) -> None:
    kind = record.text("type")
    draft.time = record["timestamp"].as_time()
    if kind == "system" and record.text("subtype") == "init":
        draft.add_offered(record["tools"])
        if not draft.items:
            draft.fragment = False
    elif kind in ("user", "assistant"):
        if kind == "assistant":
            draft.start_response(record["message"].text("id") or None)
        _add_message_record(draft, record)


def _add_message_record(draft: Draft, record: Node) -> None:
    first_new = len(draft.items)
    add_message(draft, record["message"])
    # Claude Code writes reminders and summaries in the user's name.
    is_from_harness = record.get("isMeta") or record.get("isCompactSummary")
    for index in range(first_new, len(draft.items)):
        item = draft.items[index]
        if not isinstance(item, Utterance) or item.role is not Role.PRINCIPAL:
            continue
        if index == 0:
            draft.fragment = False  # The log starts with the prompt.
        if is_from_harness:
            draft.items[index] = replace(item, role=Role.HARNESS)


def _user_decisions(records: list[Node]) -> dict[str, PermissionMove]:
    """Return, by the call's id, the replies to `can_use_tool`, which is how the SDK asks its user."""
    call_by_request: dict[str, str] = {}
    decisions: dict[str, PermissionMove] = {}
    for record in records:
        kind = record.text("type")
        if kind == "control_request" and record["request"].text("subtype") == "can_use_tool":
            call_by_request[record.text("request_id")] = record["request"].text("tool_use_id")
        elif kind == "control_response":
            reply = record["response"]
            call_id = call_by_request.get(reply.text("request_id"))
            if not call_id:
                continue
            behavior = reply["response"].text("behavior")
            if behavior:
                decisions[call_id] = "grant" if behavior == "allow" else "refuse"
    return decisions


def _add_denied_calls(drafts: dict[_Context, Draft], records: list[Node]) -> list[str]:
    """Add the calls that only a list of `permission_denials` shows, and return the ids of all that are in such lists.

    Without the messages, as with `--output-format json`, a denial is all that is known of its call.
    """
    shown = _shown_calls(drafts)
    log_shows_calls = bool(shown)
    denied = []
    for record in records:
        for index, denial in enumerate(record["permission_denials"].elements()):
            first_draft = next(iter(drafts.values()))
            draft = drafts.get(_Context(record.text("session_id")), first_draft)
            call_id = denial.text("tool_use_id") or f"denied-{len(draft.items)}-{index}"
            denied.append(call_id)
            may_be_shown = log_shows_calls and not denial.has("tool_use_id")
            if call_id in shown or may_be_shown:
                continue
            shown.add(call_id)
            draft.fragment = True
            draft.ensure_turn()
            draft.add_call(call_id, tool=denial["tool_name"].as_name(), arguments=denial["tool_input"].value)
    return denied


def _shown_calls(drafts: dict[_Context, Draft]) -> set[str]:
    """Return the id of each call that the drafts have, or have a result of."""
    shown = set()
    for draft in drafts.values():
        for item in draft.items:
            if isinstance(item, Call):
                shown.add(item.id)
            elif isinstance(item, ToolResult):
                shown.add(item.call)
    return shown


def _with_permissions(items: list[Item], decisions: dict[str, PermissionMove]) -> list[Item]:
    """Put each decision before its call's result, or after its call if there is no result."""
    with_result = {item.call for item in items if isinstance(item, ToolResult)}
    merged: list[Item] = []
    for item in items:
        if isinstance(item, ToolResult):
            move = _decision_behind(item, decisions)
            if move:
                merged.append(Permission(call=item.call, move=move, turn=item.turn, time=item.time))
        merged.append(item)
        if isinstance(item, Call) and item.id in decisions and item.id not in with_result:
            merged.append(Permission(call=item.id, move=decisions[item.id], turn=item.turn))
    return merged


def _decision_behind(result: ToolResult, decisions: dict[str, PermissionMove]) -> PermissionMove | None:
    error = ""
    if result.failed and result.text:
        error = result.text[:_SEARCHED_CHARACTERS]
    if _REFUSED_BY_PERSON.match(error):
        return "refuse"
    if result.call in decisions:
        return decisions[result.call]
    if _DENIED_BY_RULE.match(error):
        return "deny"
    return None
