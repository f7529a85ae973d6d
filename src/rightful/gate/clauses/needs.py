"""The keys `needs` and `changes`: the evidence that a call rests on, and the evidence that it uses up.

A call uses up the keyed evidence that it needs, unless the kind is `reusable` or the tool has `writes: false`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import timedelta
from typing import TYPE_CHECKING, NamedTuple

from rightful.core.times import show_duration
from rightful.gate import records
from rightful.gate.charges import Bill
from rightful.gate.clauses.check import Check, Inquiry, NamedArgument, ToolKeys, declares_keys, require_declared
from rightful.gate.conversations import scope_of
from rightful.gate.evidence.kinds import PRINCIPAL, Evidence
from rightful.gate.evidence.marks import mark_name
from rightful.gate.evidence.validity import KnownEvidence, Lack
from rightful.gate.expressions import Expression
from rightful.gate.findings import Finding, found
from rightful.ledger.declarations.table import Declaration

if TYPE_CHECKING:
    from rightful.gate.policy import Policy


@dataclass(frozen=True, kw_only=True)
class Need(Declaration):
    """A kind of evidence, by its name, and the argument that gives the key of one item.

    With no argument, a tool needs the latest item, and changes every item.
    """

    TYPE = "need"
    SHORTHAND = ("argument",)
    argument: str | None = None
    """The argument whose value is the item's key."""


@declares_keys
class NeedKeys(ToolKeys):
    """The evidence that a tool needs and changes, by kind."""

    needs: Mapping[str, Need] = field(default_factory=dict)
    changes: Mapping[str, Need] = field(default_factory=dict)
    """What it uses up, though it need not have read it."""
    writes: bool | None = None
    """False for a tool that only reads, and so uses nothing up."""
    settles_in: timedelta = timedelta(minutes=10)
    """How long a call that has no outcome counts as in progress."""


class NeedsCheck(Check[NeedKeys]):
    keys = NeedKeys
    wording_order = 30

    def applies(self, tool: NeedKeys) -> bool:
        return bool(tool.needs or tool.changes)

    def validate(self, tool: NeedKeys, policy: "Policy") -> None:
        require_declared(tool, "needs", tool.needs, among=policy.evidence)
        require_declared(tool, "changes", tool.changes, among=policy.evidence)
        for need in (*tool.needs.values(), *tool.changes.values()):
            if need.argument and not policy.evidence[need.name].key:
                raise need.error("", f"the evidence {need.name} has no `key` to find it by.")
        if tool.changes and tool.writes is False:
            raise tool.error("writes", "a tool that `changes` something writes. Remove one of the two keys.")
        if tool.settles_in <= timedelta(0):
            raise tool.error("settles-in", "give the longest time that a call can take, such as 10m.")

    def expressions(self, tool: NeedKeys, policy: "Policy") -> Iterator[Expression]:
        for name in (*tool.needs, *tool.changes):
            if scope := policy.evidence[name].scope:
                yield scope

    def arguments(self, tool: NeedKeys) -> Iterator[NamedArgument]:
        for need in (*tool.needs.values(), *tool.changes.values()):
            if need.argument:
                yield NamedArgument(need, "", need.argument)

    def needs_conversation(self, tool: NeedKeys, policy: "Policy") -> bool:
        return bool(tool.needs)

    def evaluate(self, tool: NeedKeys, inquiry: Inquiry) -> Iterator[Finding]:
        for kind, sought in inquiry.once(_seek_all).items():
            yield sought.finding.due_to("needs", kind)
        for change in tool.changes.values():
            if change.argument and inquiry.call.name_in(change.argument) is None:
                yield _unnamed(change).due_to("changes", change.name)

    def spend(self, tool: NeedKeys, inquiry: Inquiry, bill: Bill) -> None:
        names = set()
        for kind, key in _used_up(tool, inquiry):
            scope = scope_of(inquiry.transaction, kind)
            names.add(mark_name(inquiry.transaction.view, kind.name, key=key, scope=scope))
        if names:
            bill.marks = sorted(names)
            bill.settles_at = inquiry.transaction.received + tool.settles_in

    def describe(self, tool: NeedKeys, policy: "Policy") -> Iterator[str]:
        for need in tool.needs.values():
            yield _need_in_words(need, tool, policy)


def uses_up(tool: NeedKeys, kind: Evidence) -> bool:
    """Say whether a tool uses up the evidence of a kind that it needs."""
    return bool(kind.key) and not kind.reusable and tool.writes is not False


def _used_up(tool: NeedKeys, inquiry: Inquiry) -> Iterator[tuple[Evidence, str | None]]:
    """Yield the kind and the key of all that a call uses up. None stands for every key."""
    for need in tool.needs.values():
        kind = inquiry.policy.evidence[need.name]
        key = inquiry.once(_seek_all)[need.name].key
        if key and uses_up(tool, kind):
            yield kind, key
    for change in tool.changes.values():
        yield inquiry.policy.evidence[change.name], inquiry.call.name_in(change.argument)


class _Sought(NamedTuple):
    """What came of seeking the evidence for one need."""

    finding: Finding
    key: str | None = None
    fact: records.Fact | None = None
    """The fact that meets the need, if it is met."""


def needed_facts(inquiry: Inquiry) -> dict[str, records.Fact]:
    """Give the fact that meets each of the tool's needs, by kind. A need that is unmet is left out."""
    return {kind: sought.fact for kind, sought in inquiry.once(_seek_all).items() if sought.fact}


def has_unmet_need(inquiry: Inquiry) -> bool:
    """Say whether the call is denied for want of evidence, so that no rule can be tried."""
    return any(sought.fact is None for sought in inquiry.once(_seek_all).values())


def _seek_all(inquiry: Inquiry) -> dict[str, _Sought]:
    return {name: _seek(need, inquiry) for name, need in inquiry.tool.keys_of(NeedKeys).needs.items()}


def _seek(need: Need, inquiry: Inquiry) -> _Sought:
    kind = inquiry.policy.evidence[need.name]
    key = inquiry.call.name_in(need.argument)
    if need.argument and key is None:
        return _Sought(_unnamed(need))
    known = KnownEvidence(inquiry.transaction, inquiry.policy, kind)
    if kind.scope and known.scope is None:
        return _Sought(found("unknown", f"The scope of {kind.name}, `{kind.scope}`, cannot be worked out."), key)
    latest = known.latest_own_or_given(key)
    if not isinstance(latest, Lack):
        return _Sought(found("pass", f"It has evidence of {kind.describe_item(key)}.", latest.iri), latest.key, latest)
    says = latest.says
    if sources := sources_in_words(kind, inquiry.policy):
        says += f" {latest.advice.format(sources=sources)}"
    return _Sought(found("fail", says, *latest.grounds), key)


def _unnamed(need: Need) -> Finding:
    return found("fail", f"The argument {need.argument} must name one {need.name}.")


def sources_in_words(kind: Evidence, policy: "Policy") -> str:
    """Say where an agent can get a kind of evidence. It is empty if every source may write."""
    sources = ["what the person says" if name == PRINCIPAL else name for name in policy.reading_sources(kind)]
    return " or ".join(sources)


def _need_in_words(need: Need, tool: NeedKeys, policy: "Policy") -> str:
    kind = policy.evidence[need.name]
    text = f"It needs evidence of {need.name}"
    if need.argument:
        text += f" whose {kind.key} is this call's {need.argument}"
    if sources := sources_in_words(kind, policy):
        text += f": first get it from {sources}"
    text += "."
    if kind.fresh_for:
        text += f" It lasts {show_duration(kind.fresh_for)}."
    if uses_up(tool, kind) and not kind.comes_from(tool.name):
        text += " The call uses it up."
    return text
