"""The parts of a policy under which a call was judged, as they were for its principal."""

from collections.abc import Iterator, Sequence

from rightful.core.records import Record
from rightful.gate import records
from rightful.gate.clauses.grounded import kinds_that_ground
from rightful.gate.clauses.needs import NeedKeys
from rightful.gate.clauses.rules import RuleKeys, conditions_of
from rightful.gate.policy import Policy, ToolRule, policy_of_judgement
from rightful.ledger.declarations.as_text import as_text
from rightful.ledger.view import View
from rightful.provenance.rules import RuleText


def rules_of(view: View, cone: Sequence[Record]) -> Iterator[RuleText]:
    """Yield the terms of each judged call among these records, and of each lookup whose result was accepted."""
    judgements = [record for record in cone if isinstance(record, records.Judgement)]
    for judgement in judgements:
        policy = policy_of_judgement(view, judgement)
        for name, text in _terms(policy, view.record(judgement.intent).tool):
            yield RuleText(_source(policy), name, text)
    for record in cone:
        if isinstance(record, records.Acceptance):
            yield from _terms_of_earlier_call(view, view.record(record.attempt))


def _source(policy: Policy) -> str:
    return f"the policy {policy.version[:12]}"


def _terms(policy: Policy, name: str) -> Iterator[tuple[str, str]]:
    """Yield the heading and the text of every part of a policy that bears on a tool."""
    tool = policy.rule_for(name)
    if tool is None:
        yield f"tool {name}", policy.why_no_terms(name)
    else:
        yield _entry_of(tool)
        yield from _parts_named_by(tool, policy)
    for level in policy.lineage:
        for owner, whose in ((level, ""), (level.agent, f" of {level.agent.name}")):
            if owner.budget:
                yield f"budget{whose}", as_text(owner.budget)
            if owner.max_level:
                yield f"max-level{whose}", as_text(owner.max_level)
    if policy.shadow:
        yield "shadow", "true"


def _entry_of(tool: ToolRule) -> tuple[str, str]:
    """Give a tool's own entry. Its rules have headings of their own."""
    return f"tool {tool.name}", f"mode: {tool.mode}\n{as_text(tool, without=('mode', 'rules'))}".rstrip()


def _parts_named_by(tool: ToolRule, policy: Policy) -> Iterator[tuple[str, str]]:
    for condition in conditions_of(tool, policy):
        yield f"rule {condition.name}", as_text(condition)
    needs = tool.keys_of(NeedKeys)
    for kind in (*needs.needs, *needs.changes, *tool.keys_of(RuleKeys).sees, *kinds_that_ground(tool)):
        yield f"evidence {kind}", as_text(policy.evidence[kind])
    if tool.sandbox:
        yield f"sandbox {tool.sandbox}", as_text(policy.sandboxes[tool.sandbox], defaults=True)


def _terms_of_earlier_call(view: View, attempt: records.Attempt) -> Iterator[RuleText]:
    """Yield the entry of a tool whose result was relied on. It has the rules by which that result was accepted."""
    if attempt.erased:
        return
    policy = policy_of_judgement(view, view.record(attempt.used))
    if tool := policy.rule_for(view.record(attempt.intent).tool):
        yield RuleText(_source(policy), *_entry_of(tool))
