"""The gate's policy: which clauses each tool needs. Its version is the digest of its content."""

import json
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property
from hashlib import sha256
from typing import Literal

from rightful.core.errors import BadInput, suggest
from rightful.core.records import Record
from rightful.gate.patterns import Commands, Paths
from rightful.gate.state import GATE
from rightful.graph.sparql.rules import Rule, spelling
from rightful.harness import policy as starter
from rightful.ledger.command import Command, canonical
from rightful.ledger.declarations.files import read_tree
from rightful.ledger.declarations.table import Declaration, Source, spelt
from rightful.ledger.declarations.trees import build, tree_of
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.provenance.approvals.answers import DEFAULT_ROLE

PRINCIPAL = "principal"
"""Under `from`, what the person said."""
ARGUMENT = "arg_"
_GIVEN = ("call", "now", "principal")


@dataclass(frozen=True, kw_only=True)
class Evidence(Declaration):
    """Accepted results of some tools. `key` is a field of the result, or else an argument of its call."""

    TYPE = "evidence"
    SHORTHAND = ("from",)
    tools: tuple[str, ...] = field(metadata=spelt("from"))
    key: str | None = None
    keep: Literal["latest", "all"] = "latest"
    fresh_for: timedelta | None = None


@dataclass(frozen=True, kw_only=True)
class Need(Declaration):
    """Its name is a kind of evidence. `argument` gives the key of the item that is needed; else the latest is."""

    TYPE = "need"
    SHORTHAND = ("argument",)
    argument: str | None = None


@dataclass(frozen=True, kw_only=True)
class Condition(Declaration):
    TYPE = "condition"
    SHORTHAND = ("require",)
    require: Rule
    says: str | None = None
    otherwise: Literal["deny", "ask"] = "deny"


@dataclass(frozen=True, kw_only=True)
class Limit(Declaration):
    """On the number of calls or, with `sum`, on the total of an argument."""

    TYPE = "limit"
    max: float
    sum: str | None = None
    within: timedelta | None = None
    per: Literal["all", "principal", "conversation", "entity"] = "all"
    otherwise: Literal["deny", "ask"] = "deny"


@dataclass(frozen=True, kw_only=True)
class Contract(Declaration):
    TYPE = "contract"
    id: str
    environment: str


@dataclass(frozen=True, kw_only=True)
class Emitted(Declaration):
    """`purpose` is NAME@VERSION. `returns` is its type of event as which the outcome comes back."""

    TYPE = "emitted"
    purpose: str
    action: str
    returns: str | None = None


@dataclass(frozen=True, kw_only=True)
class Bar(Declaration):
    """The least share of failures, and the greatest share of fine calls, that the policy may flag."""

    TYPE = "bar"
    recall: float
    false_alarms: float


@dataclass(frozen=True, kw_only=True)
class Context(Declaration):
    """In `topic` and `scope`, `{entity}` stands for the call's entity."""

    TYPE = "context"
    branch: str
    topic: str
    scope: str


@dataclass(frozen=True, kw_only=True)
class ToolRule(starter.Rule):
    entity: str | None = None
    resource: str = "{entity}"
    action: str | None = None
    contract: Contract | None = None
    authority: bool = False
    needs: Mapping[str, Need] = field(default_factory=dict)
    sees: tuple[str, ...] = ()
    rules: Mapping[str, Condition] = field(default_factory=dict)
    after: tuple[str, ...] = ()
    not_after: tuple[str, ...] = ()
    limits: Mapping[str, Limit] = field(default_factory=dict)
    emitted: Emitted | None = None
    context: Context | None = None
    key: str | None = None
    once: bool = False
    accept: Rule | None = None
    approver: str = DEFAULT_ROLE
    commands: Commands | None = None
    paths: Paths | None = None

    @property
    def confirmable(self) -> bool:
        """Whoever sits at a client counts as an operator. Any other role must sign."""
        return self.approver == DEFAULT_ROLE


@dataclass(frozen=True, kw_only=True)
class Policy(starter.Policy):
    tools: Mapping[str, ToolRule] = field(default_factory=dict)
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    shadow: bool = False
    bar: Bar | None = None

    def sources(self, kind: str) -> list[str]:
        """Where to get a kind of evidence. A tool that itself needs evidence is named only if there is no other."""
        tools = self.evidence[kind].tools
        return [name for name in tools if not (name in self.tools and self.tools[name].needs)] or list(tools)

    @cached_property
    def version(self) -> str:
        """The digest by which denials, approvals and reports find this policy. It is the same in every release."""
        return _version_of(canonical(tree_of(self)))


def _version_of(content: str) -> str:
    return sha256(content.encode()).hexdigest()


def load_policy(file: str | os.PathLike[str]) -> Policy:
    policy = build(Policy, *read_tree(file, Policy))
    if policy.bar and not (0 <= policy.bar.recall <= 1 and 0 <= policy.bar.false_alarms <= 1):
        raise policy.bar.error("", "`recall` and `false-alarms` are shares, from 0 to 1.")
    for kind in policy.evidence.values():
        _known(kind, "from", kind.tools, [*policy.tools, PRINCIPAL])
    for tool in policy.tools.values():
        for key, names in (("needs", tuple(tool.needs)), ("sees", tool.sees)):
            _known(tool, key, names, list(policy.evidence))
        for key, names in (("after", tool.after), ("not-after", tool.not_after)):
            _known(tool, key, names, list(policy.tools))
        about_entity = tool.emitted or any(limit.per == "entity" for limit in tool.limits.values())
        if about_entity and not tool.entity:
            raise tool.error("", "give `entity`, the argument that names what the call is about.")
        for need in tool.needs.values():
            if need.argument and not policy.evidence[need.name].key:
                raise need.error("", f"the evidence {need.name} has no `key` to find it by.")
        if tool.rules:
            _distinct(tool)
        for condition in tool.rules.values():
            _check(condition, "require", condition.require, {*_GIVEN, *map(spelling, tool.needs)})
        for patterns in (tool.commands, tool.paths):
            if patterns:
                patterns.check()
        if tool.accept:
            _check(tool, "accept", tool.accept, {"call", "result"})
    return policy


def _known(owner: Declaration, key: str, names: tuple[str, ...], known: list[str]) -> None:
    for name in names:
        if name not in known:
            raise owner.error(key, f"this policy does not declare {name!r}.{suggest(name, known)}")


def _distinct(tool: ToolRule) -> None:
    """Evidence must not stand in for the call, an argument or other evidence in a rule."""
    variables = [*_GIVEN, *map(spelling, tool.needs)]
    for need in tool.needs.values():
        name = spelling(need.name)
        if variables.count(name) > 1 or name.startswith(ARGUMENT):
            raise need.error("", f"?{name} already means something else in a rule. Give this evidence another name.")
    if "call" in tool.sees:
        raise tool.error("sees", 'in a rule, the kind "call" is the call itself. Give this evidence another name.')


def _check(owner: Declaration, key: str, rule: Rule, known: set[str]) -> None:
    try:
        rule.check()
    except ValueError as error:
        raise owner.error(key, str(error)) from None
    for name in sorted(rule.variables - rule.own_variables - known):
        if not name.startswith(ARGUMENT):
            raise owner.error(key, f"?{name} is not known here. An argument of that name is ?{ARGUMENT}{name}.")


def subject_of(conversation: str) -> str:
    return f"{GATE}/{conversation}"


def declaration(policy: Policy) -> Command:
    return Command("gate-policy", GATE, tree_of(policy))


def is_declared(view: View, policy: Policy) -> bool:
    return view.slot(policy.version, GATE, "policies") is not None


def declare(run: Transaction) -> None:
    """Store a policy once, under the digest of the very text that is stored."""
    # Building it refuses content that is no policy.
    build(Policy, dict(run.command.content), Source("the policy", {}))
    content = canonical(run.command.content)
    version = _version_of(content)
    if not run.slot(version, group="policies"):
        record = run.mint_properties("gate:GatePolicy", {"gate:version": version, "gate:content": content})
        run.set_state(version, record.iri, "policies")


def declared(run: Transaction, version: str) -> tuple[Record, Policy]:
    record = run.get_record(version, GATE, "policies")
    if record is None:
        raise BadInput("unknown-policy", "This policy is not in the store.")
    return record, stored(run.view, record)


def stored(view: View, record: Record) -> Policy:
    source = Source("the policy", {})
    return view.cache.get((Policy, record.iri), lambda _: build(Policy, json.loads(record["gate:content"]), source))
