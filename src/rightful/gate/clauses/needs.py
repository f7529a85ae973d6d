"""The key `needs`: the conversation has fresh, unretracted evidence of each kind that the call rests on."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from rightful.core.times import show_duration
from rightful.gate import records
from rightful.gate.clauses.check import Check, Inquiry, ToolKeys, declares_keys, require_declared
from rightful.gate.evidence import PRINCIPAL, latest_fact, why_not_standing
from rightful.gate.findings import Finding, found
from rightful.ledger.declarations.table import Declaration

if TYPE_CHECKING:
    from rightful.gate.policy import Policy


@dataclass(frozen=True, kw_only=True)
class Need(Declaration):
    """A kind of evidence, by its name. `argument` gives the key of the fact that is needed; else the latest is."""

    TYPE = "need"
    SHORTHAND = ("argument",)
    argument: str | None = None


@declares_keys
class NeedKeys(ToolKeys):
    """The evidence that a tool needs, by kind."""

    needs: Mapping[str, Need] = field(default_factory=dict)


class NeedsCheck(Check[NeedKeys]):
    keys = NeedKeys
    wording_order = 30

    def applies(self, tool: NeedKeys) -> bool:
        return bool(tool.needs)

    def validate(self, tool: NeedKeys, policy: "Policy") -> None:
        require_declared(tool, "needs", tool.needs, among=policy.evidence)
        for need in tool.needs.values():
            if need.argument and not policy.evidence[need.name].key:
                raise need.error("", f"the evidence {need.name} has no `key` to find it by.")

    def evaluate(self, tool: NeedKeys, inquiry: Inquiry) -> Iterator[Finding]:
        for lookup in inquiry.once(_look_up_all):
            yield lookup.finding

    def describe(self, tool: NeedKeys, policy: "Policy") -> Iterator[str]:
        for need in tool.needs.values():
            yield _need_in_words(need, policy)


class _Lookup(NamedTuple):
    finding: Finding
    fact: records.Fact | None = None
    """The fact that meets the need, if it is met."""


def needed_facts(inquiry: Inquiry) -> list[records.Fact] | None:
    """Give the fact that meets each of the tool's needs, or None if any need is unmet."""
    facts = []
    for lookup in inquiry.once(_look_up_all):
        if lookup.fact is None:
            return None
        facts.append(lookup.fact)
    return facts


def _look_up_all(inquiry: Inquiry) -> list[_Lookup]:
    return [_look_up(need, inquiry) for need in inquiry.tool.keys_of(NeedKeys).needs.values()]


def _look_up(need: Need, inquiry: Inquiry) -> _Lookup:
    kind = inquiry.policy.evidence[need.name]
    key = inquiry.call.name_in(need.argument)
    if need.argument and key is None:
        return _Lookup(found("fail", f"The argument {need.argument} must name one {need.name}."))

    wanted = f"{need.name} {key}" if key else need.name
    advice = f"Get it from {' or '.join(inquiry.policy.sources(need.name))}."
    fact = latest_fact(inquiry.transaction, kind, key)
    if fact is None:
        return _Lookup(found("fail", f"There is no evidence of {wanted}. {advice}"))
    if fault := why_not_standing(inquiry.transaction, kind, fact):
        return _Lookup(found("fail", f"The evidence of {wanted} {fault}. {advice}", fact.iri))
    return _Lookup(found("pass", f"It has evidence of {wanted}.", fact.iri), fact)


def _need_in_words(need: Need, policy: "Policy") -> str:
    kind = policy.evidence[need.name]
    sources = ["what the person says" if source == PRINCIPAL else source for source in policy.sources(need.name)]
    text = f"It needs evidence of {need.name}"
    if need.argument:
        text += f" whose {kind.key} is this call's {need.argument}"
    text += f": first get it from {' or '.join(sources)}."
    if kind.fresh_for:
        text += f" It lasts {show_duration(kind.fresh_for)}."
    return text
