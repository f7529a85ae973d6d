"""Deciding on a call."""

from dataclasses import replace
from datetime import datetime

from rightful.core.records import ACTIVITY, Properties, Record
from rightful.core.redaction import HIDDEN
from rightful.gate import clauses
from rightful.gate import limits as spending
from rightful.gate.approvals import REQUESTS, exact_call
from rightful.gate.calls import (
    NOT_REQUIRED,
    TRIED,
    Call,
    Finding,
    confidential,
    folded,
    found,
    group,
    made_by,
    together,
    value_of,
)
from rightful.gate.effects import UNCONFIRMED
from rightful.gate.emitted import emitted_for
from rightful.gate.policy import ToolRule, declared, subject_of
from rightful.ledger.command import Command, canonical, salted_receipt
from rightful.ledger.records import Approval
from rightful.ledger.transaction import Transaction
from rightful.provenance.approvals import life_cycle


def decision(version: str, call: Call, now: datetime) -> Command:
    content = {"policy": version, "call": vars(call).copy()}
    return Command("gate-decide", subject_of(call.conversation), content, receipt=salted_receipt(now))


def _keys(run: Transaction, tool: ToolRule, call: Call) -> tuple[list[str], Finding]:
    """The free idempotency keys that the call would use up, and whether another is used already.

    In shadow the call runs even so. A used key then stays with its first attempt, so that no later one can free it.
    """
    keys = [group("key", call.tool, what, key) for what, key in _named_keys(tool, call) if key]
    if tool.emitted and (action := emitted_for(run, tool, call)[1]):
        keys.append(group("key", action.iri))
    users = {key: spending.user_of(run, key) for key in keys}
    free = [key for key in keys if not users[key]]
    if tool.key and HIDDEN in str(call.arguments.get(tool.key)):
        says = f"The argument {tool.key} was redacted as a credential, so it cannot be the idempotency key."
        return free, found("unknown", says)
    if tool.key and not call.name_in(tool.key):
        return free, found("unknown", f"The argument {tool.key} must give the idempotency key.")
    if attempt := next(filter(None, users.values()), None):
        rule = "is not run again unless reconciled as not done."
        used = found("fail", f"It was attempted as {attempt.short}, and {rule}", attempt)
        if made_by(run.view, attempt, call.principal):
            return free, used
        return free, confidential(used, f"Its idempotency key is taken, so it {rule}")
    return free, NOT_REQUIRED


def _named_keys(tool: ToolRule, call: Call) -> list[tuple[str, str | None]]:
    whole = (call.sameness or canonical(value_of(call.arguments))) if tool.once else None
    named = dict.fromkeys([folded(call.key), folded(call.name_in(tool.key))])
    return [*(("named", key) for key in named), ("call", whole)]


def _answered(findings: dict[str, Finding], approval: Approval | None, confirmed: str | None) -> dict[str, Finding]:
    """An approval settles what the policy asks about. A denial stops the call even if the policy no longer asks."""
    asking = [name for name, each in findings.items() if each.state == "ask"]
    if approval and approval.verdict == "denied":
        denied = found("fail", "A person denied this call.", approval.iri)
        return findings | {name: together([findings[name], denied]) for name in asking or ["harness"]}
    return findings | {name: _settled(findings[name], approval, confirmed) for name in asking}


def _settled(finding: Finding, approval: Approval | None, confirmed: str | None) -> Finding:
    if approval:
        says = (*finding.says, "A person approved it.")
        return replace(finding, state="pass", says=says, grounds=(*finding.grounds, approval.iri))
    if confirmed:
        return replace(finding, state="pass", says=(*finding.says, f"A person confirmed it in {confirmed}."))
    return finding


def decide(run: Transaction) -> None:
    """The judgement and, if the tool is to run, its attempt, are one entry, and its charges commit with it."""
    version, call = run.command.content["policy"], Call(**run.command.content["call"])
    (stored, policy), exact = declared(run, version), exact_call(version, call.digest)
    tool, findings = policy.tools.get(call.tool), clauses.evaluate(run, policy, call)
    keys, once = _keys(run, tool, call) if tool else ([], NOT_REQUIRED)
    findings["harness"] = together([findings["harness"], once])
    confirmed = call.confirmed if tool and tool.confirmable else None
    answer = life_cycle.standing_answer(run, REQUESTS, call=exact, now=run.received)
    findings = _answered(findings, answer, confirmed)
    outcome = {"pass": "allow", "ask": "ask"}.get(together(findings.values()).state, "deny")
    asked: Properties = {
        "gate:principal": call.principal,
        "gate:conversation": call.conversation,
        "gate:tool": call.tool,
        "gate:arguments": canonical(call.arguments),
        "gate:digest": call.digest,
        "prov:generatedAtTime": run.received,
    }
    intent, listed = run.mint_properties("gate:Intent", asked), []
    for name, each in findings.items():
        said = {"core:name": name, "gate:state": each.state, "core:description": " ".join(each.says) or None}
        said["core:disclosure"] = each.disclosure()
        listed.append(run.mint_properties("gate:Clause", said | {"prov:wasDerivedFrom": each.grounds}).iri)
    waiting = None
    if outcome == "ask":
        waiting = life_cycle.find_open(run, REQUESTS, slot=exact, now=run.received)
    judged: Properties = {
        "gate:intent": intent.iri,
        "gate:policy": stored.iri,
        "gate:outcome": outcome,
        "gate:shadow": policy.shadow,
        "gate:role": tool.approver if tool and outcome == "ask" else None,
        "gate:repeats": waiting.iri if waiting else None,
        "prov:generatedAtTime": run.received,
        "prov:wasDerivedFrom": (intent.iri, *listed),
    }
    judgement = run.mint_properties("gate:Judgement", judged)
    run.index(judgement)
    if outcome == "ask" and not (waiting or policy.shadow):
        life_cycle.open_request(run, REQUESTS, slot=exact, request=judgement)
    if outcome == "allow":  # Even if it needed nobody: an answer to an earlier request would let it be made twice.
        life_cycle.forget_answer(run, REQUESTS, call=exact)
        life_cycle.close_request(run, REQUESTS, slot=exact)
    if outcome == "allow" or policy.shadow:
        _attempt(run, tool, call, judgement, keys)


def _attempt(run: Transaction, tool: ToolRule | None, call: Call, judgement: Record, keys: list[str]) -> None:
    properties = {
        "gate:intent": judgement["gate:intent"],
        "gate:uses": tuple(keys),
        "prov:used": judgement.iri,
        "prov:startedAtTime": run.received,
    }
    attempt = run.mint_properties("gate:Attempt", properties, ACTIVITY).iri
    run.set_state(attempt, attempt, UNCONFIRMED)
    run.set_state(call.tool, attempt, TRIED)
    amounts = {}
    for limit in tool.limits.values() if tool else ():
        if tool and (amount := spending.amount_of(limit, call)):
            account = spending.account(run, tool, limit, call)
            amounts[account] = amount
            if limit.per == "conversation":
                alone = spending.spends_alone(run, account, limit, call)
                run.set_state(account.name, attempt if alone else None, spending.SOLE_SPENDERS)
    if keys or amounts:
        run.next.append(spending.charging(run, attempt, keys, amounts))
