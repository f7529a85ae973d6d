"""Claude Code's hooks. The gate only ever objects: to say `allow` would skip the person's own permission rules."""

import json
import os
import shlex
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.strict_json import RepeatedKey, unique
from rightful.gate.approvals import OPEN, exact_call
from rightful.gate.calls import folded, group
from rightful.gate.effects import UNCONFIRMED
from rightful.gate.gating import Gating, plain
from rightful.gate.limits import user_of
from rightful.gate.paths import Site
from rightful.gate.policy import subject_of
from rightful.gate.verdicts import Verdict
from rightful.integrations.claude_code.protection import Guard
from rightful.ledger.session import Session

CLIENT = "Claude Code"
EVENTS = ("PreToolUse", "PostToolUse", "PostToolUseFailure")
MAX_INPUT = 64 << 20
MARGIN = 10
"""Seconds by which the client's timeout, which lets a tool run, exceeds the hook's own deadline."""


@dataclass(frozen=True)
class Reply:
    """`blocks` is the reason to exit with 2, and `output` is for standard output. Neither is no objection."""

    blocks: str | None = None
    output: Mapping[str, Any] | None = None


def settings(session: Session, policy: Path, root: Path, principal: str, deadline: int) -> dict[str, Any]:
    """`-E -P` keep the agent's folder off Python's path, and `|| exit 2` blocks even if Python cannot start."""
    Gating._open(session, policy, principal, None)
    words = [sys.executable, "-E", "-P", "-m", "rightful", "gate", "hook", policy.absolute(), "--store"]
    words += [session.location.public_setting]
    words += ["--root", root.absolute(), "--principal", principal, "--deadline", str(deadline)]
    hook = {"type": "command", "command": f"{shlex.join(map(str, words))} || exit 2", "timeout": deadline + MARGIN}
    return {"hooks": {event: [{"matcher": "*", "hooks": [hook]}] for event in EVENTS}}


def _read(text: bytes) -> dict[str, Any]:
    if len(text) > MAX_INPUT:
        raise BadInput("too-large", f"The hook's input is larger than the limit of {MAX_INPUT >> 20} MiB.")
    try:
        event = json.loads(text, object_pairs_hook=unique)
    except RepeatedKey as error:
        raise BadInput("bad-hook-input", f"In the hook's input, {error}.") from None
    except (ValueError, RecursionError):
        event = None
    if not isinstance(event, dict) or event.get("hook_event_name") not in EVENTS:
        raise BadInput("bad-hook-input", f"Standard input must be the JSON of one of: {', '.join(EVENTS)}.")
    for key in ("session_id", "tool_name", "tool_use_id", "cwd"):
        if not (isinstance(event.get(key), str) and event[key]):
            raise BadInput("bad-hook-input", f"The hook's input needs the text {key}.")
    if not isinstance(event.get("tool_input"), dict):
        raise BadInput("bad-hook-input", "The hook's input needs the object tool_input.")
    return event | {"tool_input": plain(event["tool_input"], "arguments")}


def _implied(tool: str, arguments: Mapping[str, Any]) -> tuple[str, ...]:
    """A search reads the current folder by default, and a glob may lead out of its folder."""
    folder = str(arguments.get("path") or ".")
    if tool == "Glob":
        pattern = str(arguments.get("pattern", ""))
        return (pattern if pattern.startswith("~") else str(Path(folder, pattern)),)
    if tool != "Grep":
        return ()
    only = str(arguments.get("glob") or "")
    return (folder, str(Path(folder, only))) if only and not only.startswith("!") else (folder,)


def answer(session: Session, policy: Path, text: bytes, *, root: Path | None = None, principal: str = "agent") -> Reply:
    """Answer one event. An error must block the call."""
    event = _read(text)
    tool, arguments, cwd = event["tool_name"], event["tool_input"], event["cwd"]
    gate = Gating._open(session, policy, principal, event["session_id"])
    project = str(root or os.environ.get("CLAUDE_PROJECT_DIR") or cwd)
    site = Site(cwd, project, _implied(tool, arguments))
    if event["hook_event_name"] != "PreToolUse":
        return _after(session, gate, event, site)
    barred = Guard(session.folder, policy, project).objection(tool, arguments, cwd)
    # A call that is barred never runs, so it uses up no key that somebody would then have to free.
    key = None if barred else event["tool_use_id"]
    verdict = gate.decide(tool, arguments, key=key, site=replace(site, barred=barred))
    if barred:
        if verdict.attempt:  # A shadow policy would have let it run.
            gate.observe(verdict, barred, failed=True)
        return Reply(blocks=f"deny: {tool}. {barred}")
    if verdict.attempt:
        return Reply(output=None if verdict.outcome == "allow" else {"systemMessage": str(verdict)})
    if verdict.outcome != "ask" or not _at_prompt(gate, tool):
        return Reply(blocks=str(verdict))
    asking = {"permissionDecision": "ask", "permissionDecisionReason": str(replace(verdict, request=None))}
    return Reply(output={"hookSpecificOutput": {"hookEventName": "PreToolUse", **asking}})


def _at_prompt(gate: Gating, tool: str) -> bool:
    """A call that spends a limit or a key must be signed: the gate hears of a yes only after the call has run."""
    rule = gate.policy.tools.get(tool)
    return bool(rule and rule.confirmable and not (rule.limits or rule.key or rule.once or rule.emitted))


def _attempt(gate: Gating, tool: str, use: str) -> Iri | None:
    """The id of the use is the call's key. A tool that is not named, which runs only in shadow, holds no keys."""
    view, subject = gate._view(), subject_of(gate.conversation)
    if tool in gate.policy.tools:
        return user_of(view, group("key", tool, "named", folded(use)))
    latest = view.slot(tool, subject, "tried")
    return latest if latest and view.slot(latest, subject, UNCONFIRMED) else None


def _after(session: Session, gate: Gating, event: Mapping[str, Any], site: Site) -> Reply:
    """The client reports no answer to its prompt: a call that was asked about, and then ran, was confirmed."""
    tool, arguments, key, view = event["tool_name"], event["tool_input"], event["tool_use_id"], gate._view()
    reply, failed = Reply(), event["hook_event_name"] == "PostToolUseFailure"
    if attempt := _attempt(gate, tool, key):
        verdict = Verdict("allow", tool, [], view.record(attempt)["prov:used"], attempt, None, gate.policy.shadow)
    else:
        exact = exact_call(gate.policy.version, gate._digest([gate.principal, gate.conversation, tool, arguments]))
        asked = view.slot(exact, subject_of(gate.conversation), OPEN)
        confirmed = CLIENT if asked and _at_prompt(gate, tool) else None
        verdict = gate.decide(tool, arguments, key=key, confirmed=confirmed, site=site)
    if not verdict.attempt:  # It has run all the same, so it must count. In shadow, any call leaves an attempt.
        reply = Reply(blocks=f"This call ran, and is recorded, but the gate would stop it now. {verdict}")
        gate = Gating(session, replace(gate.policy, shadow=True), gate.principal, gate.conversation)
        verdict = gate.decide(tool, arguments, key=key, site=site)
    _observe(gate, verdict, key, event.get("error" if failed else "tool_response"), failed=failed)
    return reply


def _observe(gate: Gating, verdict: Verdict, use: str, result: Any, *, failed: bool) -> None:
    """A key keeps a failed attempt unconfirmed. The id of a use guards no effect, so the client's word settles it."""
    rule = gate.policy.tools.get(verdict.tool)
    accepted = gate.observe(verdict, result, failed=failed)
    if not accepted and rule and not (rule.key or rule.once or rule.emitted):
        gate._tell("gate-reconcile", {"attempt": verdict.attempt, "done": True, "provider_id": use})
