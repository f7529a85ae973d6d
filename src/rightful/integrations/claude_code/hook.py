"""Claude Code's hooks: judging a tool call before it runs, and recording what came of it.

The gate only ever objects. To say `allow` would skip the person's own permission rules.
"""

import json
import os
import shlex
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.strict_json import RepeatedKey, refuse_repeated_keys
from rightful.gate import records, state
from rightful.gate.checked_json import checked_json
from rightful.gate.clauses.idempotency import has_own_keys, named_key
from rightful.gate.clauses.limits import LimitKeys
from rightful.gate.commands import ReconcileContent
from rightful.gate.paths import Site
from rightful.gate.reconciliation import unsigned_reconciliation
from rightful.gate.service import Gate, open_gate
from rightful.gate.verdicts import Verdict
from rightful.integrations.claude_code.protection import Guard
from rightful.ledger.session import Session
from rightful.ledger.view import View

CLIENT = "Claude Code"
BEFORE = "PreToolUse"
AFTER = "PostToolUse"
AFTER_FAILURE = "PostToolUseFailure"
EVENTS = (BEFORE, AFTER, AFTER_FAILURE)
MAX_INPUT = 64 << 20
MARGIN = 10
"""Seconds by which the client's timeout, which lets a tool run, exceeds the hook's own deadline."""


class Reply(NamedTuple):
    """The hook's answer. With neither field, it has no objection."""

    blocks: str | None = None
    """The reason to exit with 2."""
    output: Mapping[str, Any] | None = None
    """JSON for standard output."""


class _Event(NamedTuple):
    """What the client sends on standard input."""

    name: str
    conversation: str
    cwd: str
    tool: str
    arguments: dict[str, Any]
    use_id: str
    """The client's id for this use of the tool. It is the call's idempotency key, by which its attempt is found."""
    result: Any
    """After the call, what the tool returned, or its error."""


def settings(session: Session, policy: Path, root: Path, principal: str, deadline: int) -> dict[str, Any]:
    """Give the settings that make Claude Code run the hook. This writes the policy to the store, which must exist."""
    open_gate(session, policy, principal=principal, conversation=None)
    # -E and -P keep the agent's folder off Python's path.
    words = [sys.executable, "-E", "-P", "-m", "rightful", "gate", "hook", str(policy.absolute())]
    words += ["--store", str(session.location.public_setting), "--root", str(root.absolute())]
    words += ["--principal", principal, "--deadline", str(deadline)]
    # `|| exit 2` blocks the call even if Python cannot start.
    hook = {"type": "command", "command": f"{shlex.join(words)} || exit 2", "timeout": deadline + MARGIN}
    return {"hooks": {event: [{"matcher": "*", "hooks": [hook]}] for event in EVENTS}}


def answer(session: Session, policy: Path, text: bytes, *, root: Path | None = None, principal: str = "agent") -> Reply:
    """Answer one event, and write the verdict or the outcome. The caller must block the call on any error."""
    event = _read_event(text)
    gate = open_gate(session, policy, principal=principal, conversation=event.conversation)
    project = str(root or os.environ.get("CLAUDE_PROJECT_DIR") or event.cwd)
    site = Site(cwd=event.cwd, root=project, implied=_implied_paths(event.tool, event.arguments))
    if event.name != BEFORE:
        return _after_call(session, gate, event, site)
    objection = Guard(session.folder, policy, project).objection(event.tool, event.arguments, event.cwd)
    if objection:
        return _bar_call(gate, event, site._replace(barred=objection))
    return _before_call(gate, event, site)


def _read_event(text: bytes) -> _Event:
    given = _read_json(text)
    if not isinstance(given, dict) or given.get("hook_event_name") not in EVENTS:
        raise BadInput("bad-hook-input", f"Standard input must be the JSON of one of: {', '.join(EVENTS)}.")
    for key in ("session_id", "tool_name", "tool_use_id", "cwd"):
        if not (isinstance(given.get(key), str) and given[key]):
            raise BadInput("bad-hook-input", f"The hook's input needs the text {key}.")
    if not isinstance(given.get("tool_input"), dict):
        raise BadInput("bad-hook-input", "The hook's input needs the object tool_input.")
    name = given["hook_event_name"]
    return _Event(
        name=name,
        conversation=given["session_id"],
        cwd=given["cwd"],
        tool=given["tool_name"],
        arguments=checked_json(given["tool_input"], "arguments"),
        use_id=given["tool_use_id"],
        result=given.get("error" if name == AFTER_FAILURE else "tool_response"),
    )


def _read_json(text: bytes) -> Any:
    """Parse the input, or return None if it is no JSON."""
    if len(text) > MAX_INPUT:
        raise BadInput("too-large", f"The hook's input is larger than the limit of {MAX_INPUT >> 20} MiB.")
    try:
        return json.loads(text, object_pairs_hook=refuse_repeated_keys)
    except RepeatedKey as error:
        raise BadInput("bad-hook-input", f"In the hook's input, {error}.") from None
    except (ValueError, RecursionError):
        return None


def _implied_paths(tool: str, arguments: Mapping[str, Any]) -> tuple[str, ...]:
    """List what a search reads. That is the current folder by default, and a glob may lead out of its folder."""
    folder = str(arguments.get("path") or ".")
    if tool == "Glob":
        pattern = str(arguments.get("pattern", ""))
        if pattern.startswith("~"):
            return (pattern,)
        return (str(Path(folder, pattern)),)
    if tool == "Grep":
        glob = str(arguments.get("glob") or "")
        if glob and not glob.startswith("!"):
            return (folder, str(Path(folder, glob)))
        return (folder,)
    return ()


def _bar_call(gate: Gate, event: _Event, site: Site) -> Reply:
    """Block a call that would touch the gate itself, even in shadow."""
    # It never runs, so it is given no key that somebody would then have to free.
    verdict = gate.decide(event.tool, event.arguments, site=site)
    if verdict.attempt:
        # A policy in shadow would have let it run.
        gate.observe(verdict, site.barred, failed=True)
    return Reply(blocks=f"deny: {event.tool}. {site.barred}")


def _before_call(gate: Gate, event: _Event, site: Site) -> Reply:
    verdict = gate.decide(event.tool, event.arguments, key=event.use_id, site=site)
    if verdict.outcome == "allow":
        return Reply()
    if verdict.attempt:
        # The policy is in shadow, so the person is only told.
        return Reply(output={"systemMessage": str(verdict)})
    if verdict.outcome == "ask" and _can_ask_at_prompt(gate, event.tool):
        question = {
            "hookEventName": BEFORE,
            "permissionDecision": "ask",
            "permissionDecisionReason": str(replace(verdict, request=None)),
        }
        return Reply(output={"hookSpecificOutput": question})
    return Reply(blocks=str(verdict))


def _can_ask_at_prompt(gate: Gate, tool: str) -> bool:
    """Say whether a yes at the client's prompt will do.

    The gate hears of that yes only after the call has run, so a call that spends a limit or a key must be signed.
    """
    rule = gate.policy.rule_for(tool)
    if rule is None or not rule.confirmable:
        return False
    return not rule.keys_of(LimitKeys).limits and not has_own_keys(rule)


def _after_call(session: Session, gate: Gate, event: _Event, site: Site) -> Reply:
    """Write the outcome of a call that has run, whether or not the gate had let it."""
    verdict = _earlier_verdict(session.view(), gate, event) or _judge_afterwards(gate, event, site)
    reply = Reply()
    if not verdict.attempt:
        reply = Reply(blocks=f"This call ran, and is recorded, but the gate would stop it now. {verdict}")
        # It has run all the same, so it must count. In shadow, any call leaves an attempt.
        in_shadow = replace(gate.policy, shadow=True)
        gate = Gate(session, in_shadow, principal=gate.principal, conversation=event.conversation)
        verdict = gate.decide(event.tool, event.arguments, key=event.use_id, site=site)

    accepted = gate.observe(verdict, event.result, failed=event.name == AFTER_FAILURE, arguments=event.arguments)
    rule = gate.policy.rule_for(event.tool)
    if not accepted and rule and not has_own_keys(rule):
        # A key keeps a failed attempt unconfirmed. The id of a use guards no effect, so the client's word settles it.
        assert verdict.attempt
        content = ReconcileContent(attempt=verdict.attempt, done=True, provider_id=event.use_id)
        session.writer().submit([unsigned_reconciliation(session, content)])
    return reply


def _earlier_verdict(view: View, gate: Gate, event: _Event) -> Verdict | None:
    """Give as much as `observe` needs of the verdict that let a call run, if one did."""
    attempt = _find_attempt(view, gate, event)
    if attempt is None:
        return None
    return Verdict(
        outcome="allow",
        tool=event.tool,
        clauses=[],
        id=view.record(attempt).used,
        attempt=attempt,
        request=None,
        shadow=gate.policy.shadow,
    )


def _find_attempt(view: View, gate: Gate, event: _Event) -> Iri[records.Attempt] | None:
    if gate.policy.rule_for(event.tool):
        return state.user_of_key(view, named_key(event.tool, event.use_id))
    # A tool that the policy does not name, which runs only in shadow, holds no keys.
    subject = state.conversation_subject(event.conversation)
    latest = state.latest_attempt(view, subject, event.tool)
    if latest and state.is_unconfirmed(view, subject, latest):
        return latest
    return None


def _judge_afterwards(gate: Gate, event: _Event, site: Site) -> Verdict:
    """Judge a call that ran with no attempt."""
    confirmed = None
    # The client reports no answer to its prompt, but a call that was asked about and then ran was confirmed.
    if gate.has_asked(event.tool, event.arguments) and _can_ask_at_prompt(gate, event.tool):
        confirmed = CLIENT
    return gate.decide(event.tool, event.arguments, key=event.use_id, confirmed=confirmed, site=site)
