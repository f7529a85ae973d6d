"""The keys `rules`, `use` and `sees`: conditions on a call's arguments, its evidence and the loads in force.

A rule that cannot be worked out is unknown. While a need is unmet, no rule is tried. A rule on what it sees must hold
on the current items, and again with the stale ones added, so that a warning does not lapse into a yes.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from rightful.gate.clauses.ask import Question, Reply
from rightful.gate.clauses.check import (
    Check,
    Inquiry,
    ToolKeys,
    declares_keys,
    require_declared,
    state_when_broken,
    with_otherwise,
)
from rightful.gate.clauses.names import known_names, name_of, session_grounds, values_on_call
from rightful.gate.clauses.needs import has_unmet_need, sources_in_words
from rightful.gate.evidence.seen import Seen
from rightful.gate.evidence.validity import KnownEvidence
from rightful.gate.expressions import Evaluation, Expression, Template
from rightful.gate.findings import Finding, Otherwise, confidential, found
from rightful.ledger.declarations.table import Declaration

if TYPE_CHECKING:
    from rightful.gate.policy import Policy
    from rightful.ledger.loads.knowledge import Knowledge


@dataclass(frozen=True, kw_only=True)
class Condition(Declaration):
    """One rule, with either `require` or `ask`. `says` is what the agent is told when it does not hold."""

    TYPE = "condition"
    SHORTHAND = ("require",)
    require: Expression | None = None
    """A Python expression over JSON, which must be true."""
    ask: Question | None = None
    """A SPARQL ASK on the loads in force, which must be true. `?arg_NAME` and `?session_NAME` are bound in it."""
    loads: tuple[str, ...] = ()
    """The only loads that `ask` reads, all of which must be in force. By default it may read any."""
    says: Template | None = None
    """A message, in which each expression in braces is filled in."""
    otherwise: Otherwise = "deny"
    """Whether a call that breaks the rule is denied, or put to a person."""

    @property
    def wording(self) -> str:
        """What the rule asks for, in words, before any value is filled in."""
        return self.says or f"It needs `{' '.join((self.require or self.ask or '').split())}`."

    @property
    def expressions(self) -> list[Expression]:
        """What it works out: its `require`, or else the inputs of its `ask`."""
        if self.require is not None:
            return [self.require]
        return list(self.ask.inputs.values()) if self.ask else []

    @cached_property
    def names(self) -> frozenset[str]:
        """The names that it reads, apart from those in `says`."""
        return frozenset(name for expression in self.expressions for name in expression.names)

    def check(self, names: Collection[str]) -> None:
        """Refuse it if it does not parse, or reads any other name than these."""
        if (self.require is None) == (self.ask is None):
            raise self.error("", "give either `require`, a Python expression, or `ask`, a SPARQL ASK.")
        if self.require is not None:
            self.require.check(self, "require", names=names)
        if self.ask is not None:
            self.ask.check(self)
        elif self.loads:
            raise self.error("loads", "only an `ask` reads loads. Remove this key.")
        if self.says:
            self.says.check(self, "says", names=names)


@declares_keys
class RuleKeys(ToolKeys):
    """A tool's rules, and what they may read."""

    rules: Mapping[str, Condition] = field(default_factory=dict)
    use: tuple[str, ...] = ()
    """The names of rules that the policy shares between tools."""
    sees: tuple[str, ...] = ()
    """The kinds of evidence that the rules may read, though none of it need exist."""


def conditions_of(tool: ToolKeys, policy: "Policy") -> list[Condition]:
    """List all of a tool's rules: the shared ones that it uses, and then its own."""
    keys = tool.keys_of(RuleKeys)
    return [*(policy.rules[name] for name in keys.use), *keys.rules.values()]


def requirements_of(tool: ToolKeys, policy: "Policy") -> list[Expression]:
    """List the `require` of each of a tool's rules that has one."""
    return [condition.require for condition in conditions_of(tool, policy) if condition.require]


def asking_conditions(policy: "Policy") -> list[Condition]:
    """List the rules of a policy that have an `ask`."""
    own = [condition for tool in policy.every_rule for condition in tool.keys_of(RuleKeys).rules.values()]
    return [condition for condition in (*policy.rules.values(), *own) if condition.ask]


def require_loads(policy: "Policy", knowledge: "Knowledge") -> None:
    """Raise BadInput if some loads lack a prefix, a class or a property that an `ask` names."""
    for condition in asking_conditions(policy):
        assert condition.ask
        condition.ask.check_against(knowledge, condition, names=condition.loads)


class RulesCheck(Check[RuleKeys]):
    keys = RuleKeys
    wording_order = 40

    def applies(self, tool: RuleKeys) -> bool:
        return bool(tool.rules or tool.use or tool.sees)

    def validate(self, tool: RuleKeys, policy: "Policy") -> None:
        require_declared(tool, "sees", tool.sees, among=policy.evidence)
        require_declared(tool, "use", tool.use, among=policy.rules)
        names = known_names(tool, sees=tool.sees)
        for name in tool.use:
            _require_usable(policy.rules[name], tool, names=names)
        for condition in conditions_of(tool, policy):
            condition.check(names)

    def expressions(self, tool: RuleKeys, policy: "Policy") -> Iterator[Expression | Template]:
        for condition in conditions_of(tool, policy):
            yield from condition.expressions
            if condition.says:
                yield condition.says
        for name in tool.sees:
            if scope := policy.evidence[name].scope:
                yield scope

    def needs_conversation(self, tool: RuleKeys, policy: "Policy") -> bool:
        return bool(tool.sees)

    def evaluate(self, tool: RuleKeys, inquiry: Inquiry) -> Iterator[Finding]:
        if has_unmet_need(inquiry):
            return
        conditions = conditions_of(tool, inquiry.policy)
        seen = {}
        for name in tool.sees:
            known = KnownEvidence(inquiry.transaction, inquiry.policy, inquiry.policy.evidence[name])
            seen[name_of(name)] = Seen(known)
        values = inquiry.once(values_on_call) if conditions else {}
        if seen:
            values = values | {name: facts.current for name, facts in seen.items()}
        for condition in conditions:
            yield _finding_on(condition, inquiry, values=values, seen=seen).due_to("rules", condition.name)
        # These say nothing, and put what the rules have read into the call's cone.
        on_session = [condition for condition in conditions if "session" in condition.names]
        yield session_grounds(inquiry, [read for condition in on_session for read in condition.expressions])
        for facts in seen.values():
            yield Finding("pass", grounds=tuple(facts.grounds))

    def describe(self, tool: RuleKeys, policy: "Policy") -> Iterator[str]:
        for name in tool.sees:
            sources = sources_in_words(policy.evidence[name], policy)
            yield f"Its rules also read any evidence of {name}" + (f", from {sources}." if sources else ".")
        for condition in conditions_of(tool, policy):
            text = f"{condition.name}: {condition.wording}"
            if condition.says:
                # It is written for a call that breaks the rule, so by itself it would read as a fact.
                text = f'{condition.name}: a call that breaks this rule is told "{condition.says.strip()}"'
            yield with_otherwise(text, condition.otherwise)


def _require_usable(shared: Condition, tool: RuleKeys, *, names: Collection[str]) -> None:
    """Refuse a shared rule that reads evidence which a tool lacks, or whose name one of the tool's own rules has."""
    if shared.name in tool.rules:
        raise tool.error("use", f"{shared.name} is also the name of one of this tool's own rules. Rename one.")
    read = shared.names | (shared.says.names if shared.says else frozenset())
    for name in sorted(read.difference(names)):
        raise tool.error("use", f"the rule {shared.name} reads {name}. Add that to this tool's `needs` or `sees`.")


def _finding_on(condition: Condition, inquiry: Inquiry, *, values: dict[str, Any], seen: Mapping[str, Seen]) -> Finding:
    if condition.ask:
        reply = condition.ask.put(inquiry, values, names=condition.loads)
        inquiry.evaluations.append(reply)
        return _finding_from(condition, reply, values=values, note="")._replace(grounds=reply.grounds)

    assert condition.require
    evaluation = condition.require.test(values)
    if condition.names.isdisjoint(seen):
        inquiry.evaluations.append(evaluation)
        return _finding_from(condition, evaluation, values=values, note="")

    read = {name: facts for name, facts in seen.items() if name in condition.names}
    note = ""
    if any(facts.passed_stale for facts in read.values()):
        stale = f"Some evidence of {' or '.join(read)} is stale."
        if evaluation.value:
            values = values | {name: facts.with_stale for name, facts in seen.items()}
            evaluation = condition.require.test(values)
            note = f" {stale} That still counts against this call, until it is looked up again."
        else:
            note = f" {stale} It does not count for this call, until it is looked up again."
    inquiry.evaluations.append(evaluation)
    finding = _finding_from(condition, evaluation, values=values, note=note)
    if finding.state in ("pass", "ask") and (warning := _warning_above(condition, inquiry, values=values, read=read)):
        return warning
    return finding


def _warning_above(
    condition: Condition, inquiry: Inquiry, *, values: Mapping[str, Any], read: Mapping[str, Seen]
) -> Finding | None:
    """Try a sub-agent's rule on all that its ancestors know, so that a warning is not lost by withholding it."""
    assert condition.require
    for lists in zip(*(facts.with_ancestors for facts in read.values()), strict=True):
        evaluation = condition.require.test({**values, **dict(zip(read, lists, strict=True))})
        inquiry.evaluations.append(evaluation)
        if evaluation.value:
            continue
        told = f"{condition.name} does not hold on what the agent that delegated this work knows."
        if evaluation.problem:
            return confidential(found("unknown", f"{told} It cannot be worked out: {evaluation.problem}."), told)
        return confidential(found(state_when_broken(condition.otherwise), f"{told} {evaluation.trace()}."), told)
    return None


def _finding_from(
    condition: Condition, evaluation: Evaluation | Reply, *, values: Mapping[str, Any], note: str
) -> Finding:
    """Say whether a rule holds. The values that it read are for the operator, since the agent may not know them."""
    if evaluation.value:
        says = f"{condition.name}: {evaluation.trace()}."
        return Finding("pass", (says,), disclosures={says: f"{condition.name} holds."})
    wording = condition.says.fill(values) if condition.says else condition.wording
    if evaluation.problem:
        if condition.says:
            wording = f'Its message, which may not apply, is "{wording.strip()}"'
        told = f"{condition.name} cannot be worked out: {evaluation.problem}. {wording}{note}"
        return found("unknown", told)
    told = f"{condition.name}: {wording}{note}"
    return confidential(found(state_when_broken(condition.otherwise), f"{told} {evaluation.trace()}."), told)
