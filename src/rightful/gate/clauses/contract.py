"""The clause `contract`: an issued contract covers the call's action and resource.

This file also has what `binding.py` and `authority.py` share with it. All three import the contracts module late,
since most policies do not use it and the hook must start quickly.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from rightful.core.errors import BadInput
from rightful.core.records import Record
from rightful.gate.clauses.check import Check, Inquiry, ToolKeys, declares_keys
from rightful.gate.clauses.names import session_grounds
from rightful.gate.conversations import session_of
from rightful.gate.expressions import Expression
from rightful.gate.findings import Finding, found
from rightful.ledger.declarations.table import Declaration

if TYPE_CHECKING:
    from rightful.contracts import records as contracts
    from rightful.contracts.requests import Outcome, Request
    from rightful.gate.policy import Policy

_IN_SESSION = "session."


@dataclass(frozen=True, kw_only=True)
class Contract(Declaration):
    """The contract under which a tool is called, and the environment in which its providers are bound."""

    TYPE = "contract"
    id: str
    """Its identity (K_id), or `session.NAME` for the one that the host names in that fact of each conversation."""
    environment: str
    """The environment in which the contract's providers are bound."""
    provider: str | None = None
    """The provider that the tool is, as NAME or NAME@VERSION. By default, the only one that has its definition."""

    @property
    def session_fact(self) -> str | None:
        """The session fact that names it, if each conversation has its own."""
        if not self.id.startswith(_IN_SESSION):
            return None
        return self.id.removeprefix(_IN_SESSION)

    def identity_given(self, facts: Mapping[str, Any]) -> str | None:
        """Give its K_id in a conversation that has these session facts, or None if they name none."""
        if self.session_fact is None:
            return self.id
        identity = facts.get(self.session_fact)
        return identity if isinstance(identity, str) else None


@declares_keys
class ContractKeys(ToolKeys):
    """A tool's contract, and what its calls are in a contract's or a grant's terms."""

    contract: Contract | None = None
    action: str | None = None
    """What the call is, as contracts and grants name it. By default it is the tool's name."""
    resource: str = "{entity}"
    """What the call acts on, as contracts and grants name it. `{entity}` stands for the call's entity."""


class ContractCheck(Check[ContractKeys]):
    keys = ContractKeys
    wording_order = 80

    def applies(self, tool: ContractKeys) -> bool:
        return tool.contract is not None

    def expressions(self, tool: ContractKeys, policy: "Policy") -> Iterator[Expression]:
        assert tool.contract
        if tool.contract.session_fact is not None:
            yield Expression(f"session[{tool.contract.session_fact!r}]")

    def evaluate(self, tool: ContractKeys, inquiry: Inquiry) -> Iterator[Finding]:
        from rightful.contracts.decisions import contract_permits
        from rightful.contracts.issuance import issuances_of

        request = inquiry.once(request_of)
        contract = inquiry.once(contract_of)
        yield session_grounds(inquiry, self.expressions(tool, inquiry.policy))
        issuances = issuances_of(inquiry.transaction, contract)
        if issuances:
            yield finding_of(contract_permits(contract, issuances[0], request), contract, issuances[0])
        else:
            yield finding_of(contract_permits(contract, None, request), contract)

    def describe(self, tool: ContractKeys, policy: "Policy") -> Iterator[str]:
        assert tool.contract
        yield f"Its contract must permit it, and it must be the tool that was bound in {tool.contract.environment}."


def request_of(inquiry: Inquiry) -> "Request":
    """Put a call in the terms of the contracts module."""
    from rightful.contracts.requests import Request, climbs

    tool = inquiry.tool.keys_of(ContractKeys)
    resource = inquiry.with_entity(tool.resource)
    if climbs(resource):
        raise BadInput("bad-resource", f"The argument {tool.entity} may not lead out of its place by `..`.")
    return Request(principal=inquiry.principal, action=tool.action or inquiry.call.tool, resource=resource)


def contract_of(inquiry: Inquiry) -> "contracts.Contract":
    """Read the contract of a tool that has one."""
    from rightful.contracts import issuance
    from rightful.contracts import records as contracts

    named = inquiry.tool.keys_of(ContractKeys).contract
    assert named
    contract = issuance.require(inquiry.transaction, _identity_of(named, inquiry), "con:Contract")
    assert isinstance(contract, contracts.Contract)
    return contract


def _identity_of(named: Contract, inquiry: Inquiry) -> str:
    if named.session_fact is None:
        return named.id
    identity = named.identity_given(session_of(inquiry.transaction))
    if identity is None:
        message = f"The session fact {named.session_fact} is no K_id. The host must give one, with its `sha256:`."
        raise BadInput("unknown-id", message)
    return identity


def finding_of(outcome: "Outcome", *grounds: Record) -> Finding:
    """Turn an answer of the contracts module into a finding."""
    from rightful.contracts.requests import Allow, Deny

    iris = [ground.iri for ground in grounds]
    if isinstance(outcome, Allow):
        return found("pass", outcome.text, *iris)
    says = f"{outcome.reason}: {outcome.text}"
    if isinstance(outcome, Deny):
        return found("fail", says, *iris)
    return found("unknown", says, *iris)
