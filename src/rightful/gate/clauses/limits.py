"""The key `limits`: bounds on the number of calls, or on the total of an argument.

An account follows the tool, the argument and the scope, and not the limit's name. An attempt counts whatever becomes
of it, unless it is reconciled as not done, or succeeds where only failures count. A limit `across` several tools adds
up their accounts. `charges.py` keeps the accounts.
"""

import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import timedelta
from decimal import Decimal
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

from rightful.core.times import show_duration
from rightful.gate import state
from rightful.gate.calls import Call, made_by, normalize_name, scope_name
from rightful.gate.charges import Account, Bill, read_account
from rightful.gate.clauses.check import (
    Check,
    Inquiry,
    NamedArgument,
    ToolKeys,
    declares_keys,
    require_declared,
    require_entity,
    state_when_broken,
    with_otherwise,
)
from rightful.gate.clauses.handler import HandlerKeys
from rightful.gate.clauses.names import ALWAYS, known_names, session_grounds, values_on_call
from rightful.gate.clauses.needs import has_unmet_need
from rightful.gate.clauses.results import ResultKeys
from rightful.gate.delegation.lineage import root_of
from rightful.gate.expressions import Expression, Template, as_decimal, as_plain
from rightful.gate.findings import Finding, Otherwise, confidential, found
from rightful.gate.tool_names import is_pattern
from rightful.ledger.declarations.table import Declaration

if TYPE_CHECKING:
    from rightful.gate.policy import Policy

SCOPES = ("all", "principal", "conversation", "entity")
_EXPRESSION = re.compile(r"args[.\[]|[\d.]+$|.*[()*+]")


class Bound(Expression):
    """A limit's `max`: a number, or an expression that gives one."""

    def __new__(cls, text: str) -> "Bound":
        # A policy's version is a digest of its texts, so a number has one spelling.
        with suppress(ValueError):
            if math.isfinite(float(text)):
                text = str(float(text))
        return super().__new__(cls, text)

    @property
    def number(self) -> Decimal | None:
        """Its value, unless it is an expression."""
        with suppress(ValueError):
            if math.isfinite(float(self)):
                return Decimal(self)
        return None


class Scope(Expression):
    """A limit's `per`: one of `SCOPES`, or an expression."""

    def __new__(cls, text: str) -> "Scope":
        if text.lower() in SCOPES:
            text = text.lower()
        return super().__new__(cls, text)


_EVERY_CALL = Scope("all")


@dataclass(frozen=True, kw_only=True)
class Limit(Declaration):
    """A bound on the number of calls or, with `sum`, on the total of that argument."""

    TYPE = "limit"
    max: Bound
    """The most that may be spent: a number, or an expression."""
    sum: str | None = None
    """The argument that is added up. By default, calls are counted."""
    within: timedelta | None = None
    """How long a charge counts. By default, for ever."""
    per: Scope = _EVERY_CALL
    """What has an account of its own: `all`, `principal`, `conversation`, `entity`, or an expression."""
    across: tuple[str, ...] = ()
    """The tools whose calls are added together. Each must have this limit. By default, each tool counts alone."""
    counts: Literal["attempts", "failures"] = "attempts"
    """With `failures`, an attempt counts only until it has succeeded."""
    says: Template | None = None
    """What the agent is told when a call would go over it."""
    otherwise: Otherwise = "deny"
    """Whether a call that would go over the limit is denied, or put to a person."""

    @property
    def terms(self) -> object:
        """All that decides whether a call is within it."""
        return (self.max, self.sum, self.within, self.per, self.across, self.counts)

    @property
    def expressions(self) -> dict[str, Expression]:
        """Those of its keys that are expressions."""
        expressions: dict[str, Expression] = {}
        if self.max.number is None:
            expressions["max"] = self.max
        if self.per not in SCOPES:
            expressions["per"] = self.per
        return expressions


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
        for limit in tool.limits.values():
            if limit.per == "entity":
                require_entity(tool)
            if limit.per.isidentifier() and limit.per not in (*SCOPES, *known_names(tool)):
                choices = f"{', '.join(SCOPES)}, or an expression such as args.{limit.per}"
                raise limit.error("per", f"{str(limit.per)!r} is not one of: {choices}.")
            if limit.sum and _EXPRESSION.match(limit.sum):
                advice = "Write `sum: amount`, and not `args.amount`. To count calls, leave it out."
                raise limit.error("sum", f"this is the name of an argument, and no expression. {advice}")
            for key, expression in limit.expressions.items():
                expression.check(limit, key, names=known_names(tool))
            if limit.says:
                limit.says.check(limit, "says", names=known_names(tool))
            if limit.across:
                _require_shared(limit, tool, policy)

    def expressions(self, tool: LimitKeys, policy: "Policy") -> Iterator[Expression | Template]:
        for limit in tool.limits.values():
            yield from limit.expressions.values()
            if limit.says:
                yield limit.says

    def arguments(self, tool: LimitKeys) -> Iterator[NamedArgument]:
        for limit in tool.limits.values():
            if limit.sum:
                yield NamedArgument(limit, "sum", limit.sum)

    def needs_conversation(self, tool: LimitKeys, policy: "Policy") -> bool:
        return any(limit.per == "conversation" for limit in tool.limits.values())

    def evaluate(self, tool: LimitKeys, inquiry: Inquiry) -> Iterator[Finding]:
        for limit in tool.limits.values():
            expressions = limit.expressions.values()
            reads_evidence = any(expression.names.difference(ALWAYS) for expression in expressions)
            if reads_evidence and has_unmet_need(inquiry):
                continue
            try:
                yield _finding_on(limit, inquiry).due_to("limits", limit.name)
            except _Unknown as unknown:
                yield found("unknown", f"{limit.name}: {unknown}.").due_to("limits", limit.name)
            if expressions:
                yield session_grounds(inquiry, expressions)

    def spend(self, tool: LimitKeys, inquiry: Inquiry, bill: Bill) -> None:
        for limit in tool.limits.values():
            # In shadow a call runs even if it could not be judged. Then there is nothing to charge.
            with suppress(_Unknown):
                amount = _amount(limit, inquiry.call)
                if not amount:
                    continue
                account = _account(limit, inquiry)
                bill.amounts[account.name] = (account, amount)
                if limit.counts == "failures":
                    bill.provisional[account.name] = "succeeded"
                elif tool.keys_of(ResultKeys).not_done or tool.keys_of(HandlerKeys).handler:
                    bill.provisional[account.name] = "not-done"
                if limit.per == "conversation":
                    bill.spends_alone[account.name] = _spends_alone(limit, account, inquiry)

    def describe(self, tool: LimitKeys, policy: "Policy") -> Iterator[str]:
        for limit in tool.limits.values():
            text = f"{_counted_in_words(limit)} is at most {_bound_in_words(limit, limit.max.number)}"
            if limit.per == "entity":
                text += f" for each {tool.entity}"
            elif limit.per != "all":
                text += f" for each {limit.per}"
            yield with_otherwise(f"{text}.", limit.otherwise)


def _require_shared(limit: Limit, tool: LimitKeys, policy: "Policy") -> None:
    """Refuse a limit across tools unless each of them has it, since one that lacks it would spend unnoticed."""
    if tool.name not in limit.across:
        raise limit.error("across", f"list {tool.name} here too.")
    for name in limit.across:
        if is_pattern(name):
            raise limit.error("across", f"{name!r} is a pattern. Name each tool, and give each an entry of its own.")
        require_declared(limit, "across", [name], among=policy.tools)
        if limit.terms not in [other.terms for other in policy.tools[name].keys_of(LimitKeys).limits.values()]:
            advice = f"Write `{limit.name}: &{limit.name} {{...}}` once, and then `{limit.name}: *{limit.name}`."
            raise limit.error("across", f"{name} must have this same limit. {advice}")
        other = policy.tools[name]
        if limit.per != "entity" and is_per_entity(limit, tool) != is_per_entity(limit, other):
            raise limit.error("per", f"{tool.name} and {name} must have the same `entity`, or use `per: entity`.")


def counts_failures(tool: ToolKeys) -> bool:
    """Say whether a tool has a limit that a success does not count against."""
    return any(limit.counts == "failures" for limit in tool.keys_of(LimitKeys).limits.values())


def _counted_in_words(limit: Limit) -> str:
    calls = "failed calls" if limit.counts == "failures" else "calls"
    if limit.across:
        calls += f" of {' and '.join(limit.across)} together"
    if not limit.sum:
        return f"The number of {calls}"
    if calls == "calls":
        return f"The total of {limit.sum}"
    return f"The total of {limit.sum} in {calls}"


class _Unknown(Exception):
    """A limit cannot be applied to a call. The message says why."""


def _finding_on(limit: Limit, inquiry: Inquiry) -> Finding:
    account = _account(limit, inquiry)
    amount = _amount(limit, inquiry.call)
    most = _most(limit, inquiry)
    bound = _bound_in_words(limit, most)
    says = f"{limit.name}: {account.spent.normalize():f} of {bound} is spent, and this takes {amount}."
    if account.allows(amount, most):
        finding = found("pass", says)
        disclosure = f"{limit.name}: this takes {amount}, and stays within the limit of {bound}."
    else:
        advice = f" {limit.says.fill(inquiry.once(values_on_call))}" if limit.says else ""
        finding = found(state_when_broken(limit.otherwise), says + advice)
        disclosure = f"{limit.name}: this takes {amount}, and would go over the limit of {bound}.{advice}"
    if _spends_alone(limit, account, inquiry):
        return finding
    return confidential(finding, disclosure)


def _bound_in_words(limit: Limit, most: Decimal | None) -> str:
    text = f"`{limit.max}`" if most is None else f"{float(most):.15g}"
    if limit.within:
        return f"{text} in {show_duration(limit.within)}"
    return text


def _computed(expression: Expression, inquiry: Inquiry) -> Any:
    evaluation = expression.compute(inquiry.once(values_on_call))
    if evaluation.problem:
        raise _Unknown(f"`{expression}` cannot be worked out: {evaluation.problem}")
    inquiry.evaluations.append(evaluation)
    return evaluation.value


def _most(limit: Limit, inquiry: Inquiry) -> Decimal:
    most = limit.max.number
    if most is None:
        most = as_decimal(_computed(limit.max, inquiry))
    if most is None:
        raise _Unknown(f"`{limit.max}` must be a number")
    return most


def _amount(limit: Limit, call: Call) -> Decimal:
    """Give what a call takes of a limit."""
    if not limit.sum:
        return Decimal(1)
    value: Any = call.arguments.get(limit.sum)
    if value is None:
        raise _Unknown(f"the argument {limit.sum} is missing, and must be a number, from 0")
    # This leaves out booleans, which are instances of `int`.
    if type(value) not in (int, float) or value < 0:
        raise _Unknown(f"the argument {limit.sum} must be a number, from 0")
    return Decimal(str(value))


class _Holder(NamedTuple):
    """Whose account a call is charged to."""

    per: str
    """A limit's `per`, in one spelling."""
    name: str | None = None
    called: str | None = None
    """For an entity that is registered, the identifier by which this call names it."""


def is_per_entity(limit: Limit, tool: ToolKeys) -> bool:
    """Say whether a limit has an account for each entity, under `per: entity` or by the entity's own argument."""
    if limit.per in SCOPES or not tool.entity:
        return limit.per == "entity"
    return limit.per.canonical == _argument(tool.entity)


def _argument(name: str) -> str:
    return Expression(f"args[{json.dumps(name)}]").canonical


def _holder(limit: Limit, inquiry: Inquiry) -> _Holder:
    call = inquiry.call
    entity = inquiry.tool.entity
    if entity and is_per_entity(limit, inquiry.tool):
        called = normalize_name(call.name_in(entity))
        if called is None:
            raise _Unknown(f"the argument {entity} must name the entity")
        return _Holder(_argument(entity), normalize_name(call.entity) or called, called)
    match limit.per:
        case "all":
            return _Holder("all")
        case "principal":
            return _Holder("principal", inquiry.principal)
        case "conversation":
            return _Holder("conversation", root_of(call.conversation))
    value = _computed(limit.per, inquiry)
    try:
        return _Holder(limit.per.canonical, scope_name(as_plain(value)))
    except ValueError:
        raise _Unknown(f"`{limit.per}` must be a text, a number or a list of them") from None


def _account(limit: Limit, inquiry: Inquiry) -> Account:
    """Read the account that a call is charged to, with all else that counts against the limit."""
    holder = _holder(limit, inquiry)
    account = _account_of(inquiry.call.tool, limit, inquiry, holder=holder)
    for name in limit.across:
        if name != inquiry.call.tool:
            account = account.also(_account_of(name, limit, inquiry, holder=_as_of_tool(holder, name, inquiry)).spent)
    return account


def _as_of_tool(holder: _Holder, tool: str, inquiry: Inquiry) -> _Holder:
    """Spell a holder as another tool's account does, which may have its entity in another argument."""
    entity = inquiry.policy.tools[tool].entity
    if holder.called and entity:
        return holder._replace(per=_argument(entity))
    return holder


def _account_of(tool: str, limit: Limit, inquiry: Inquiry, *, holder: _Holder) -> Account:
    """Read what one tool has spent of a limit."""

    def read(name: str | None) -> Account:
        if limit.counts == "failures":
            failures = state.compound_name(state.compound_name(tool, limit.sum, holder.per, name), "failures")
            return read_account(inquiry.transaction, failures, limit.within)
        account = state.compound_name(tool, limit.sum, holder.per, name)
        current = read_account(inquiry.transaction, account, limit.within)
        return current.also(_spent_under_first_revision(tool, limit, inquiry, per=holder.per, name=name))

    account = read(holder.name)
    if not holder.called:
        return account
    # Some was spent before the identifier was registered. Merged entities keep their accounts, so that they can part.
    others = {holder.called, *filter(None, map(normalize_name, inquiry.call.merged_with))} - {holder.name}
    for other in sorted(others):
        account = account.also(read(other).spent)
    return account


def _spent_under_first_revision(tool: str, limit: Limit, inquiry: Inquiry, *, per: str, name: str | None) -> Decimal:
    """Give what release 0.1.0 charged. It charged each limit by its name, so the fullest of those accounts counts."""
    from rightful.gate.policy import stored_policy

    transaction = inquiry.transaction
    accounts = set()
    for iri in state.first_revision_policies(transaction):
        then = stored_policy(transaction.view, transaction.record(iri)).tools.get(tool)
        if then is None:
            continue
        for earlier in then.keys_of(LimitKeys).limits.values():
            earlier_per = _argument(then.entity) if then.entity and earlier.per == "entity" else earlier.per
            if earlier.sum == limit.sum and earlier_per == per:
                accounts.add(state.compound_name(tool, earlier.name, earlier.sum, earlier.per, name))
    spent = [read_account(transaction, account, limit.within).spent for account in sorted(accounts)]
    return max(spent, default=Decimal(0))


def _spends_alone(limit: Limit, account: Account, inquiry: Inquiry) -> bool:
    """Say whether an account is known to hold nothing that another principal than the call's has spent."""
    if limit.per != "conversation":
        return limit.per == "principal" and inquiry.principal == inquiry.call.principal
    # Principals in one program may share a conversation.
    if not account.spent:
        return True
    if limit.across:
        return False
    attempt = state.sole_spender(inquiry.transaction, account.name)
    return attempt is not None and made_by(inquiry.transaction.view, attempt, inquiry.call.principal)
