"""The clause `grounds`: fresh, unretracted evidence, the rules on it, rules that span calls, and an emitted action."""

import json
from collections.abc import Iterator

from rightful.core.records import Record
from rightful.core.redaction import hidden_in
from rightful.core.times import show_duration
from rightful.gate import limits as spending
from rightful.gate.calls import TRIED, Call, Finding, confidential, found, group, together
from rightful.gate.emitted import check_emitted
from rightful.gate.frames import Frame
from rightful.gate.policy import ARGUMENT, Evidence, Limit, Policy, ToolRule
from rightful.graph.sparql.rules import Rule, spelling
from rightful.ledger.command import canonical
from rightful.ledger.transaction import Transaction
from rightful.provenance.validity import Validity, expiry_after


def grounds(run: Transaction, policy: Policy, tool: ToolRule, call: Call) -> Finding:
    limits = (_limit(run, tool, limit, call) for limit in tool.limits.values())
    return together([*_evidence(run, policy, tool, call), *_order(run, tool), *limits, *check_emitted(run, tool, call)])


def _fault(run: Transaction, kind: Evidence, fact: Record) -> str | None:
    """Say, in the gate's words, why a fact no longer stands."""
    if ending := Validity(run).ending_of(fact.iri):
        return f"was retracted ({ending.reason})"
    if kind.fresh_for is None:
        return None
    if expiry_after(kind.fresh_for, since=fact["prov:generatedAtTime"], now=run.received):
        return f"is older than {show_duration(kind.fresh_for)}"
    return None


def _facts(run: Transaction, kind: str) -> list[Record]:
    """Oldest first."""
    records = run.view.records(run.state(group=group("facts", kind)).values())
    return sorted(records, key=lambda each: each["gate:sequence"])


def _latest(run: Transaction, kind: Evidence, key: str | None) -> Record | None:
    """With a key, the latest that has it."""
    if key and kind.keep == "latest":
        return run.get_record(canonical(key), group=group("facts", kind.name))
    return next((each for each in reversed(_facts(run, kind.name)) if not key or each.get("gate:key") == key), None)


def _evidence(run: Transaction, policy: Policy, tool: ToolRule, call: Call) -> Iterator[Finding]:
    needed: dict[str, Record] = {}
    for name, need in tool.needs.items():
        kind, key = policy.evidence[name], call.name_in(need.argument)
        what, fetch = f"{name} {key}" if key else name, f"Get it from {' or '.join(policy.sources(name))}."
        if need.argument and key is None:
            yield found("fail", f"The argument {need.argument} must name one {name}.")
        elif (fact := _latest(run, kind, key)) is None:
            yield found("fail", f"There is no evidence of {what}. {fetch}")
        elif fault := _fault(run, kind, fact):
            yield found("fail", f"The evidence of {what} {fault}. {fetch}", fact.iri)
        else:
            needed[name] = fact
            yield found("pass", f"It has evidence of {what}.", fact.iri)
    if not tool.rules or len(needed) < len(tool.needs):
        return
    frame = Frame(tuple([each.require for each in tool.rules.values()]), call.arguments)
    seen = [f for name in tool.sees for f in _facts(run, name) if not _fault(run, policy.evidence[name], f)]
    for fact in {each.iri: each for each in (*seen, *needed.values())}.values():
        about = {
            "gate:kind": fact["core:name"],
            "gate:tool": fact["gate:tool"],
            "gate:sequence": fact["gate:sequence"],
            "gate:needed": fact in needed.values(),
            "gate:arguments": frame.add(json.loads(fact["gate:arguments"]), {}),
            "prov:generatedAtTime": fact["prov:generatedAtTime"],
        }
        node = frame.add(json.loads(fact["gate:content"]), about)
        if fact in needed.values():
            frame.bind(spelling(fact["core:name"]), node)
    frame.bind("now", run.received)
    frame.bind("principal", call.principal)
    yield Finding("pass", (), tuple([each.iri for each in seen]))
    hidden = hidden_in(call.arguments)
    for (name, rule), holds in zip(tool.rules.items(), frame.results(), strict=True):
        says = rule.says or f"It needs `{rule.require}`."
        if hidden and (unseen := _unseen(rule.require, hidden)):
            yield found("unknown", f"{name}: it reads {', '.join(unseen)}, from which a credential was taken. {says}")
        elif holds is None:
            yield found("unknown", f"{name}: it could not be worked out from these arguments. {says}")
        elif holds:
            yield found("pass", f"{name} holds.")
        else:
            yield found("ask" if rule.otherwise == "ask" else "fail", f"{name}: {says}")


def _unseen(rule: Rule, hidden: set[str]) -> list[str]:
    """The redacted arguments that a rule may read. It would judge another call than the one that is to run."""
    fields, every = rule.fields, "gate:entry" in rule and "call" in rule.variables
    return sorted(name for name in hidden if every or name in fields or ARGUMENT + spelling(name) in rule.variables)


def _order(run: Transaction, tool: ToolRule) -> Iterator[Finding]:
    done, tried = (run.state(group=what) for what in ("done", TRIED))
    for name in tool.after:
        learnt = run.state(group=group("learnt", done[name])).values() if name in done else ()
        if name in done and not any(Validity(run).ending_of(fact) for fact in learnt):
            yield found("pass", f"{name} came first.", done[name])
        else:
            yield found("fail", f"Call {name} first.")
    for name in tool.not_after:
        if name in tried:
            yield found("fail", f"It may not follow {name} in one conversation.", tried[name])
        else:
            yield found("pass", f"It does not follow {name}.")


def _limit(run: Transaction, tool: ToolRule, limit: Limit, call: Call) -> Finding:
    """An attempt counts whatever became of it."""
    amount = spending.amount_of(limit, call)
    account = spending.account(run, tool, limit, call)
    if amount is None:
        return found("unknown", f"{limit.name}: the argument {limit.sum} must be a number, from 0.")
    if limit.per == "entity" and not call.name_in(tool.entity):
        return found("unknown", f"{limit.name}: the argument {tool.entity} must name the entity.")
    span = f" in {show_duration(limit.within)}" if limit.within else ""
    most = f"{limit.max:.15g}{span}"
    says = f"{limit.name}: {account.spent.normalize():f} of {most} is spent, and this takes {amount}."
    if account.allows(amount, limit):
        finding = found("pass", says)
        disclosure = f"{limit.name}: this takes {amount}, and stays within the limit of {most}."
    else:
        finding = found("ask" if limit.otherwise == "ask" else "fail", says)
        disclosure = f"{limit.name}: this takes {amount}, and would go over the limit of {most}."
    if spending.spends_alone(run, account, limit, call):
        return finding
    return confidential(finding, disclosure)
