"""The key `limits`: bounds on the number of calls, or on the total of an argument.

An attempt counts whatever becomes of it. `charges.py` keeps the accounts.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from typing import TYPE_CHECKING, Literal

from rightful.core.times import show_duration
from rightful.gate import state
from rightful.gate.calls import Call, made_by, normalize_name
from rightful.gate.charges import Account, Bill, read_account
from rightful.gate.clauses.check import (
    Check,
    Inquiry,
    Otherwise,
    ToolKeys,
    declares_keys,
    require_entity,
    state_when_broken,
    with_otherwise,
)
from rightful.gate.findings import Finding, confidential, found
from rightful.ledger.declarations.table import Declaration

if TYPE_CHECKING:
    from rightful.gate.policy import Policy


@dataclass(frozen=True, kw_only=True)
class Limit(Declaration):
    """A bound on the number of calls or, with `sum`, on the total of that argument."""

    TYPE = "limit"
    max: float
    sum: str | None = None
    within: timedelta | None = None
    per: Literal["all", "principal", "conversation", "entity"] = "all"
    otherwise: Otherwise = "deny"


@declares_keys
class LimitKeys(ToolKeys):
    """A tool's limits, by name."""

    limits: Mapping[str, Limit] = field(default_factory=dict)


class LimitsCheck(Check[LimitKeys]):
    keys = LimitKeys
    wording_order = 50

    def applies(self, tool: LimitKeys) -> bool:
        return bool(tool.limits)

    def validate(self, tool: LimitKeys, policy: "Policy") -> None:
        if any(limit.per == "entity" for limit in tool.limits.values()):
            require_entity(tool)

    def evaluate(self, tool: LimitKeys, inquiry: Inquiry) -> Iterator[Finding]:
        for limit in tool.limits.values():
            yield _finding_on(limit, inquiry)

    def spend(self, tool: LimitKeys, inquiry: Inquiry, bill: Bill) -> None:
        for limit in tool.limits.values():
            amount = _amount(limit, inquiry.call)
            if not amount:
                continue
            account = _account(limit, inquiry)
            bill.amounts[account] = amount
            if limit.per == "conversation":
                bill.spends_alone[account] = _spends_alone(limit, account, inquiry)

    def describe(self, tool: LimitKeys, policy: "Policy") -> Iterator[str]:
        for limit in tool.limits.values():
            counted = f"The total of {limit.sum}" if limit.sum else "The number of calls"
            text = f"{counted} is at most {_bound_in_words(limit)}"
            if limit.per == "entity":
                text += f" for each {tool.entity}"
            elif limit.per != "all":
                text += f" for each {limit.per}"
            yield with_otherwise(f"{text}.", limit.otherwise)


def _finding_on(limit: Limit, inquiry: Inquiry) -> Finding:
    # The account is read even if the call cannot be judged: what a transaction reads is part of its digest.
    account = _account(limit, inquiry)
    amount = _amount(limit, inquiry.call)
    if amount is None:
        return found("unknown", f"{limit.name}: the argument {limit.sum} must be a number, from 0.")
    if limit.per == "entity" and not inquiry.call.name_in(inquiry.tool.entity):
        return found("unknown", f"{limit.name}: the argument {inquiry.tool.entity} must name the entity.")

    bound = _bound_in_words(limit)
    says = f"{limit.name}: {account.spent.normalize():f} of {bound} is spent, and this takes {amount}."
    if account.allows(amount, limit.max):
        finding = found("pass", says)
        disclosure = f"{limit.name}: this takes {amount}, and stays within the limit of {bound}."
    else:
        finding = found(state_when_broken(limit.otherwise), says)
        disclosure = f"{limit.name}: this takes {amount}, and would go over the limit of {bound}."
    if _spends_alone(limit, account, inquiry):
        return finding
    return confidential(finding, disclosure)


def _bound_in_words(limit: Limit) -> str:
    if limit.within:
        return f"{limit.max:.15g} in {show_duration(limit.within)}"
    return f"{limit.max:.15g}"


def _amount(limit: Limit, call: Call) -> Decimal | None:
    """Give what a call takes of a limit, or None if its argument is no number from 0."""
    if not limit.sum:
        return Decimal(1)
    value = call.arguments.get(limit.sum)
    # This leaves out booleans, which are instances of `int`.
    if type(value) not in (int, float):
        return None
    amount = Decimal(str(value))
    return amount if amount >= 0 else None


def _account(limit: Limit, inquiry: Inquiry) -> Account:
    name = state.compound_name(inquiry.tool.name, limit.name, limit.sum, limit.per, _scope(limit, inquiry))
    return read_account(inquiry.transaction, name, limit.within)


def _scope(limit: Limit, inquiry: Inquiry) -> str | None:
    """Name the principal, the conversation or the entity whose account a call is charged to."""
    call = inquiry.call
    match limit.per:
        case "principal":
            return call.principal
        case "conversation":
            return call.conversation
        case "entity":
            return normalize_name(call.name_in(inquiry.tool.entity))
        case "all":
            return None


def _spends_alone(limit: Limit, account: Account, inquiry: Inquiry) -> bool:
    """Say whether an account is known to hold nothing that another principal than the call's has spent."""
    if limit.per != "conversation":
        return limit.per == "principal"
    # Principals in one program may share a conversation.
    if not account.spent:
        return True
    attempt = state.sole_spender(inquiry.transaction, account.name)
    return attempt is not None and made_by(inquiry.transaction.view, attempt, inquiry.call.principal)
