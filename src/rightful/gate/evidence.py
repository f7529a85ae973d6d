"""Evidence: accepted results and a person's words, kept as facts on which later calls in the conversation may rest."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any, Literal

from rightful.core.iris import Iri
from rightful.core.times import show_duration
from rightful.gate import records, state
from rightful.gate.calls import name_in
from rightful.ledger.command import canonical
from rightful.ledger.declarations.table import Declaration, spelt
from rightful.ledger.transaction import Transaction
from rightful.provenance.validity import Validity, expiry_after

PRINCIPAL = "principal"
"""Under `from`, this stands for what the person said."""


@dataclass(frozen=True, kw_only=True)
class Evidence(Declaration):
    """One kind of evidence, as a policy declares it. `key` is a field of the result, or else an argument."""

    TYPE = "evidence"
    SHORTHAND = ("from",)
    tools: tuple[str, ...] = field(metadata=spelt("from"))
    key: str | None = None
    keep: Literal["latest", "all"] = "latest"
    fresh_for: timedelta | None = None


def facts_of(transaction: Transaction, kind: Evidence) -> list[records.Fact]:
    """List the facts that are kept of a kind, oldest first, whether or not they still stand."""
    facts = transaction.view.records(state.facts_by_slot(transaction, kind.name).values())
    return sorted(facts, key=lambda fact: fact.sequence)


def latest_fact(transaction: Transaction, kind: Evidence, key: str | None) -> records.Fact | None:
    """Find the latest fact of a kind. With a key, find the latest that has it."""
    if key and kind.keep == "latest":
        iri = state.latest_fact_with_key(transaction, kind.name, key)
        return transaction.record(iri) if iri else None
    for fact in reversed(facts_of(transaction, kind)):
        if not key or fact.key == key:
            return fact
    return None


def why_not_standing(transaction: Transaction, kind: Evidence, fact: records.Fact) -> str | None:
    """Say why a fact no longer stands, in words that follow its name, or return None if it stands."""
    if ending := Validity(transaction).ending_of(fact.iri):
        return f"was retracted ({ending.reason})"
    if kind.fresh_for is None:
        return None
    if expiry_after(kind.fresh_for, since=fact.generated_at_time, now=transaction.received):
        return f"is older than {show_duration(kind.fresh_for)}"
    return None


def learn(
    transaction: Transaction,
    kinds: Iterable[Evidence],
    *,
    conversation: str,
    tool: str,
    arguments: Any,
    result: Any,
    acceptance: Iri[records.Acceptance] | None = None,
) -> None:
    """Write a result as a fact of each kind that has its tool as a source."""
    for kind in kinds:
        if tool not in kind.tools:
            continue
        fact = records.Fact(
            name=kind.name,
            conversation=conversation,
            tool=tool,
            key=name_in(result, kind.key) or name_in(arguments, kind.key),
            sequence=transaction.sequence,
            arguments=canonical(arguments),
            content=canonical(result),
            generated_at_time=transaction.received,
            was_derived_from=(acceptance,) if acceptance else (),
        )
        state.add_fact(transaction, transaction.mint(fact), replace=kind.keep == "latest")


def forget(transaction: Transaction, kinds: Iterable[Evidence], intent: records.Intent) -> None:
    """Drop what the same call gave before. It now gives no evidence, so that is no longer the latest."""
    for kind in kinds:
        if kind.keep != "latest" or intent.tool not in kind.tools:
            continue
        for slot, iri in state.facts_by_slot(transaction, kind.name).items():
            fact = transaction.record(iri)
            if fact.tool == intent.tool and fact.arguments == intent.arguments:
                state.drop_fact(transaction, kind.name, slot)
