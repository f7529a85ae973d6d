"""Claude Code's hooks: judging a tool call before it runs, and recording what came of it.

The gate only ever objects. To say `allow` would skip the person's own permission rules.
"""

import os
import shlex
import sys
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from rightful.core.assignments import as_assignment
from rightful.core.iris import Iri
from rightful.gate import records, state
from rightful.gate.clauses.idempotency import has_own_keys, named_key
from rightful.gate.clauses.limits import LimitKeys
from rightful.gate.clauses.needs import NeedKeys, uses_up
from rightful.gate.clauses.results import ResultKeys
from rightful.gate.commands import ReconcileContent
from rightful.gate.conversations import require_declared_facts
from rightful.gate.paths import Script, Search, Site
from rightful.gate.reconciliation import unsigned_reconciliation
from rightful.gate.service import Gate, open_gate
from rightful.gate.verdicts import Verdict, withheld
from rightful.integrations.coding_agents.events import AFTER, AFTER_FAILURE, BEFORE, EVENTS, Event, read_event
from rightful.integrations.coding_agents.protection import protected
from rightful.integrations.people import client_can_settle, question_of, refusal_of
from rightful.ledger.session import Session
from rightful.ledger.view import View

CLIENT = "Claude Code"
_CANNOT_SCREEN = (
    "The policy has `show` for this tool, and a hook cannot be sure to keep a result from the model."
    " Put the tool behind `rightful gate proxy`, or remove `show`."
)
MARGIN = 10
"""Seconds by which the client's timeout, which lets a tool run, exceeds the hook's own deadline."""


class Reply(NamedTuple):
    """The hook's answer. With neither field, it has no objection."""

    blocks: str | None = None
    """The reason to exit with 2."""
    output: Mapping[str, Any] | None = None
    """JSON for standard output."""


def settings(
    session: Session, policy: Path, root: Path, principal: str, deadline: int, facts: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    """Give the settings that make Claude Code run the hook. This writes the policy to the store, which must exist."""
    facts = facts or {}
    gate = open_gate(session, policy, principal=principal, conversation=None)
    require_declared_facts(facts, declared=gate.policy.session)
    # -E and -P keep the agent's folder off Python's path.
    words = [sys.executable, "-E", "-P", "-m", "rightful", "gate", "hook", str(policy.absolute())]
    words += ["--store", str(session.location.public_setting), "--root", str(root.absolute())]
    words += ["--principal", principal, "--deadline", str(deadline)]
    for name, value in facts.items():
        words += ["--session", as_assignment(name, value)]
    # `|| exit 2` blocks the call even if Python cannot start.
    hook = {"type": "command", "command": f"{shlex.join(words)} || exit 2", "timeout": deadline + MARGIN}
    return {"hooks": {event: [{"matcher": "*", "hooks": [hook]}] for event in EVENTS}}


def answer(
    session: Session,
    policy: Path,
    text: bytes,
    *,
    root: Path | None = None,
    principal: str = "agent",
    facts: Mapping[str, Any] | None = None,
) -> Reply:
    """Answer one event, and write the verdict or the outcome. The caller must block the call on any error."""
    event = read_event(text)
    gate = open_gate(session, policy, principal=principal, conversation=event.conversation, facts=facts)
    project = str(root or os.environ.get("CLAUDE_PROJECT_DIR") or event.cwd)
    site = _described(Site(cwd=event.cwd, root=project), event.tool, event.arguments)
    rule = gate.policy.rule_for(event.tool)
    site = protected(site, store=session.folder, policy=policy, rule=rule, arguments=event.arguments)
    if site.barred and event.name == BEFORE:
        return _bar_call(gate, event, site)
    if _is_screened(gate, event.tool):
        site = site._replace(barred=_CANNOT_SCREEN)
    if event.name != BEFORE:
        return _after_call(session, gate, event, site)
    return _before_call(gate, event, site)


def _is_screened(gate: Gate, tool: str) -> bool:
    """Say whether the policy may keep a tool's result from the agent, which no hook can promise.

    A hook may offer other output. But the client may reject that or take another hook's, it keeps the original if the
    hook fails, and a tool's error cannot be replaced at all.
    """
    rule = gate.policy.rule_for(tool)
    return rule is not None and rule.keys_of(ResultKeys).show is not None and not gate.policy.shadow


def _described(site: Site, tool: str, arguments: Mapping[str, Any]) -> Site:
    """Add to a site what one of the client's own tools touches."""
    folder = str(arguments.get("path") or ".")
    if tool == "Glob":
        return site._replace(searches=(Search(folder, str(arguments.get("pattern", "")), lists_only=True),))
    if tool == "Grep":
        return site._replace(searches=(Search(folder, str(arguments.get("glob") or "") or None),))
    if tool == "Read" and "file_path" in arguments:
        return site._replace(reads=(str(arguments["file_path"]),))
    if tool == "Bash" and "command" in arguments:
        return site._replace(scripts=(Script(str(arguments["command"])),))
    return site


def _bar_call(gate: Gate, event: Event, site: Site) -> Reply:
    """Block a call that would touch the gate itself, even in shadow."""
    # It never runs, so it is given no key that somebody would then have to free.
    verdict = gate.decide(event.tool, event.arguments, site=site)
    if verdict.attempt:
        # A policy in shadow would have let it run.
        gate.observe(verdict, site.barred, failed=True)
    return Reply(blocks=f"deny: {event.tool}. {site.barred}")


def _before_call(gate: Gate, event: Event, site: Site) -> Reply:
    verdict = gate.decide(event.tool, event.arguments, key=event.use_id, site=site)
    if verdict.outcome == "allow":
        return Reply()
    if verdict.attempt:
        # The policy is in shadow, so the person is only told.
        return Reply(output={"systemMessage": str(verdict)})
    if verdict.outcome == "ask" and _can_ask_at_prompt(gate, verdict):
        question = {
            "hookEventName": BEFORE,
            "permissionDecision": "ask",
            "permissionDecisionReason": question_of(verdict),
        }
        return Reply(output={"hookSpecificOutput": question})
    return Reply(blocks=refusal_of(verdict))


def _can_ask_at_prompt(gate: Gate, verdict: Verdict) -> bool:
    """Say whether a yes at the client's prompt will do."""
    return client_can_settle(verdict, gate.policy) and _can_be_recorded_late(gate, verdict.tool)


def _can_be_recorded_late(gate: Gate, tool: str) -> bool:
    """Say whether a call's attempt may be written after it has run, which is when the gate hears of a yes.

    It may not if it spends a limit or a key, or uses evidence up, since another call could do the same meanwhile. Nor
    may a lookup's, since evidence is as old as its attempt.
    """
    policy = gate.policy
    rule = policy.rule_for(tool)
    if rule is None or rule.keys_of(LimitKeys).limits or has_own_keys(rule) or policy.kinds_from(tool):
        return False
    keys = rule.keys_of(NeedKeys)
    return not keys.changes and not any(uses_up(keys, policy.evidence[kind]) for kind in keys.needs)


def _after_call(session: Session, gate: Gate, event: Event, site: Site) -> Reply:
    """Write the outcome of a call that has run, whether or not the gate had let it."""
    verdict = _earlier_verdict(session.view(), gate, event)
    if verdict:
        _end_call(session, gate, event, verdict, may_give_evidence=True)
        return Reply()

    verdict = _judge_afterwards(gate, event, site)
    reply = Reply()
    if not verdict.attempt:
        reply = _late_objection(gate, event, verdict)
        # It has run all the same, so it must count. In shadow, any call leaves an attempt.
        in_shadow = replace(gate.policy, shadow=True)
        gate = Gate(session, in_shadow, principal=gate.principal, conversation=event.conversation)
        verdict = gate.decide(event.tool, event.arguments, key=event.use_id, site=site)
    # Nothing tells when it began, so its result would look fresher than it is.
    _end_call(session, gate, event, verdict, may_give_evidence=False)
    return reply


def _late_objection(gate: Gate, event: Event, verdict: Verdict) -> Reply:
    """Object to a call that has run without leave. If its result is screened, offer other output in its place."""
    reason = f"This call ran, and is recorded, but the gate would stop it now. {verdict}"
    if event.name != AFTER or not _is_screened(gate, event.tool):
        return Reply(blocks=reason)
    replacement = {"hookEventName": AFTER, "updatedToolOutput": withheld(verdict).message}
    return Reply(output={"decision": "block", "reason": reason, "hookSpecificOutput": replacement})


def _end_call(session: Session, gate: Gate, event: Event, verdict: Verdict, *, may_give_evidence: bool) -> None:
    """Write what came of an attempt. One that the client stopped waiting for stays in progress."""
    if event.is_unfinished:
        return
    accepted = False
    if may_give_evidence or not gate.policy.kinds_from(event.tool):
        accepted = gate.observe(verdict, event.result, failed=event.name == AFTER_FAILURE, arguments=event.arguments)
    rule = gate.policy.rule_for(event.tool)
    if not accepted and rule and not has_own_keys(rule):
        # A key keeps a failed attempt unconfirmed. The id of a use guards no effect, so the client's word settles it.
        assert verdict.attempt
        content = ReconcileContent(attempt=verdict.attempt, done=True, provider_id=event.use_id)
        session.writer().submit([unsigned_reconciliation(session, content)])


def _earlier_verdict(view: View, gate: Gate, event: Event) -> Verdict | None:
    """Give as much as `observe` needs of the verdict that let a call run, if one did."""
    attempt = _find_attempt(view, gate, event)
    if attempt is None:
        return None
    judgement = view.record(view.record(attempt).used)
    return Verdict(
        outcome="allow",
        tool=event.tool,
        clauses=[],
        id=judgement.iri,
        attempt=attempt,
        request=None,
        shadow=judgement.shadow,
    )


def _find_attempt(view: View, gate: Gate, event: Event) -> Iri[records.Attempt] | None:
    if gate.policy.rule_for(event.tool):
        return state.user_of_key(view, named_key(event.tool, event.use_id))
    # A tool that the policy does not name, which runs only in shadow, holds no keys.
    subject = state.conversation_subject(event.conversation)
    latest = state.latest_attempt(view, subject, event.tool)
    if latest and state.is_unconfirmed(view, subject, latest):
        return latest
    return None


def _judge_afterwards(gate: Gate, event: Event, site: Site) -> Verdict:
    """Judge a call that ran with no attempt."""
    confirmed = None
    # The client reports no answer to its prompt, but a call that was asked about and then ran was confirmed.
    if gate.has_asked(event.tool, event.arguments) and _can_be_recorded_late(gate, event.tool):
        confirmed = CLIENT
    return gate.decide(event.tool, event.arguments, key=event.use_id, confirmed=confirmed, site=site)
