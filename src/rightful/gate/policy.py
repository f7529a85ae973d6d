"""The gate's policy: what each tool needs. Its version is the digest of its content.

The keys at the top of the file are declared here. Those of a tool belong to the checks in `clauses/`.
"""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from hashlib import sha256
from typing import TYPE_CHECKING, Any

from rightful.core.errors import BadInput
from rightful.core.paths import File
from rightful.gate import records, state
from rightful.gate.clauses import CHECKS
from rightful.gate.clauses.accept import AcceptKeys
from rightful.gate.clauses.check import ToolKeys, require_declared
from rightful.gate.clauses.needs import NeedKeys
from rightful.gate.commands import DECLARE
from rightful.gate.evidence import PRINCIPAL, Evidence
from rightful.harness import policy as starter
from rightful.ledger.command import Command, canonical
from rightful.ledger.declarations.files import read_tree
from rightful.ledger.declarations.table import Declaration, Source
from rightful.ledger.declarations.trees import build, tree_of
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View

_STORED = Source("the policy", {})

if TYPE_CHECKING:
    # mypy cannot follow a list of base classes, so code asks for a check's keys: `tool.keys_of(LimitKeys).limits`.
    ToolRule = ToolKeys
else:
    _KEY_CLASSES = dict.fromkeys(check.keys for check in CHECKS if check.keys is not ToolKeys)

    @dataclass(frozen=True, kw_only=True)
    class ToolRule(*_KEY_CLASSES):
        """All that a policy says of one tool: the keys of every check, side by side."""


@dataclass(frozen=True, kw_only=True)
class Bar(Declaration):
    """The least share of failures that the policy must flag, and the greatest share of fine calls that it may."""

    TYPE = "bar"
    recall: float
    false_alarms: float


@dataclass(frozen=True, kw_only=True)
class Policy(starter.Policy):
    """A policy file, as it was loaded.

    Attributes:
        tools: What each tool needs. Any other tool is denied.
        evidence: The kinds of evidence, by name.
        shadow: Whether calls are only judged, and none is stopped.
        bar: What `Calls.report` measures the policy against.
    """

    tools: Mapping[str, ToolRule] = field(default_factory=dict)
    evidence: Mapping[str, Evidence] = field(default_factory=dict)
    shadow: bool = False
    bar: Bar | None = None

    @cached_property
    def version(self) -> str:
        """The digest by which denials, approvals and reports find this policy. It is the same in every release."""
        return _version_of(canonical(tree_of(self)))

    def sources(self, kind: str) -> list[str]:
        """List where to get a kind of evidence. A tool that itself needs evidence is named only if all do."""
        sources = self.evidence[kind].tools
        direct = [name for name in sources if not self._needs_evidence(name)]
        return direct or list(sources)

    def _needs_evidence(self, tool: str) -> bool:
        return tool in self.tools and bool(self.tools[tool].keys_of(NeedKeys).needs)

    def reads_result_of(self, tool: str) -> bool:
        """Say whether the policy reads a tool's results. Only then is their content stored."""
        if any(tool in kind.tools for kind in self.evidence.values()):
            return True
        return tool in self.tools and bool(self.tools[tool].keys_of(AcceptKeys).accept)


def _version_of(content: str) -> str:
    return sha256(content.encode()).hexdigest()


def load_policy(file: File) -> Policy:
    """Read a policy file, and have each check look at its keys.

    Raises:
        BadInput: The file cannot be read, or is no valid policy. The message gives the line.
    """
    policy = build(Policy, *read_tree(file, Policy))
    bar = policy.bar
    if bar and not (0 <= bar.recall <= 1 and 0 <= bar.false_alarms <= 1):
        raise bar.error("", "`recall` and `false-alarms` are shares, from 0 to 1.")
    for kind in policy.evidence.values():
        require_declared(kind, "from", kind.tools, among=[*policy.tools, PRINCIPAL])
    for tool in policy.tools.values():
        for check in CHECKS:
            if check.applies(tool):
                check.validate(tool, policy)
    return policy


def declaration(policy: Policy) -> Command:
    """Make the command that stores a policy."""
    return DECLARE.command(state.GATE, tree_of(policy))


def declare(transaction: Transaction[Mapping[str, Any]]) -> None:
    """Write a policy once, under the digest of the very text that is stored."""
    tree = transaction.command.content
    # Building it refuses content that is no policy.
    build(Policy, dict(tree), _STORED)
    content = canonical(tree)
    version = _version_of(content)
    if not state.policy_with_version(transaction, version):
        state.add_policy(transaction, transaction.mint(records.GatePolicy(version=version, content=content)))


def policy_record(transaction: Transaction, version: str) -> records.GatePolicy:
    """Read the record of a policy that must have been stored."""
    iri = state.policy_with_version(transaction, version)
    if iri is None:
        raise BadInput("unknown-policy", "This policy is not in the store.")
    return transaction.record(iri)


def stored_policy(view: View, record: records.GatePolicy) -> Policy:
    """Build the policy that a record holds."""
    return view.cache.get((Policy, record.iri), lambda _: build(Policy, json.loads(record.content), _STORED))


def policy_of(view: View, attempt: records.Attempt) -> Policy:
    """Build the policy under which an attempt was judged."""
    judgement = view.record(attempt.used)
    return stored_policy(view, view.record(judgement.policy))
