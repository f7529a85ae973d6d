"""Mending a subject's live state after a withdrawal.

Before it does anything else, the next transaction on the subject takes out all that rested on the withdrawn record.
Where an earlier value is known to stand, that value takes its place.
"""

from collections.abc import Iterator
from datetime import datetime

from rightful.algebra import aggregation, records
from rightful.algebra.claims import STANCES
from rightful.algebra.context import Grounding, recency_order
from rightful.algebra.features import aggregate_calls
from rightful.algebra.votes import Ballot
from rightful.algebra.windows import Tally, Window
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.provenance.validity import Validity
from rightful.provenance.withdrawals import Withdrawals, withdraw


def supersede(transaction: Transaction, raw: Record, key: str, now: datetime) -> bool:
    """Of two rows with one key, withdraw the earlier. Return whether the new row, `raw`, is left standing."""
    group = f"key/{key}"
    holder = transaction.get_record("raw", group=group)
    if holder is not None:
        assert isinstance(holder, records.RawData)
        assert isinstance(raw, records.RawData)
        assert holder.time
        assert raw.time
        if raw.time < holder.time:
            _withdraw_row(transaction, raw, instead=holder, now=now)
            return False
        _withdraw_row(transaction, holder, instead=raw, now=now)
    transaction.set_state("raw", raw.iri, group)
    return True


def _withdraw_row(transaction: Transaction, row: Record, *, instead: records.RawData, now: datetime) -> None:
    reason = f"Superseded by {instead.file} line {instead.line}."
    withdraw(transaction, row.iri, reason=reason, now=now, instead=instead.iri)


def recover(grounding: Grounding) -> Withdrawals:
    """Mend the live state if there has been a new withdrawal, and return all those that bear on the subject."""
    transaction = grounding.run
    withdrawals = Withdrawals(transaction, transaction.subject.name)
    if withdrawals.acknowledge(transaction):
        _mend(grounding, Validity(transaction, withdrawals=withdrawals))
    return withdrawals


def _mend(grounding: Grounding, validity: Validity) -> None:
    """Rewrite each live slot whose record no longer stands."""
    transaction = grounding.run
    live = {slot: transaction.record(iri) for slot, iri in sorted(transaction.state().items())}
    fallen = validity.fallen(live.values())
    tallies = _tallies_by_slot(grounding)
    for slot, record in live.items():
        if record.iri not in fallen:
            continue
        kind, _, name = slot.partition("/")
        match kind:
            case "window":
                window = Window(transaction, slot, tallies[slot])
                window.drop(lambda member: member.iri in fallen)
                window.save()
            case "acted":
                # An action cannot be undone by forgetting it, so it stays and is marked.
                transaction.set_state(f"undermined/{name}", record.iri)
            case "field":
                transaction.set_state(slot, _earlier_evidence(transaction.view, validity, record, field=name))
            case "claim":
                transaction.set_state(slot, _earlier_claim(transaction.view, validity, record))
            case "recent" | "sequence":
                transaction.set_state(slot, None)


def _tallies_by_slot(grounding: Grounding) -> dict[str, Tally]:
    """Return what each of the purpose's windows adds up."""
    tallies: dict[str, Tally] = {aggregation.SLOT: Ballot(grounding.purpose)}
    for feature in grounding.purpose.features.values():
        for call in aggregate_calls(grounding.run.view, grounding.purpose, feature):
            tallies[call.slot] = call.measure
    return tallies


def _earlier_evidence(view: View, validity: Validity, evidence: Record, *, field: str) -> Iri | None:
    """Return the latest evidence before this that gives a field, and still stands."""
    while candidates := _predecessors(view, evidence, field):
        evidence = max(candidates, key=recency_order)
        if validity.stands(evidence):
            return evidence.iri
    return None


def _predecessors(view: View, evidence: Record, field: str) -> list[records.Evidence]:
    """Return the evidence that this evidence directly follows, and that gives a field."""
    if not isinstance(evidence, records.Evidence):
        return []
    earlier = view.records(evidence.follows)
    return [record for record in earlier if isinstance(record, records.Evidence) and field in record.fields]


def _earlier_claim(view: View, validity: Validity, claim: Record) -> Iri | None:
    """Return the revision that would stand had the withdrawn evidence never come, if that is known."""
    weighed_since: list[Record] = []
    while not validity.stands(claim):
        if not isinstance(claim, records.Claim) or claim.revises is None:
            return None
        if validity.ending_of(claim.iri) is None:
            weighed_since += filter(validity.stands, _evidence_weighed(view, claim))
        elif claim.status == "active":
            # Somebody retracted the claim itself, and an earlier revision must not bring it back.
            return None
        claim = view.record(claim.revises)
    # A revision that never saw evidence which still stands is not what that evidence would have given.
    if all(evidence.iri in claim.grounds for evidence in weighed_since):
        return claim.iri
    return None


def _evidence_weighed(view: View, claim: records.Claim) -> Iterator[Record]:
    """Yield the evidence that a claim took into account, whatever its stance."""
    for stance in STANCES:
        for iri in claim.values_of(stance):
            yield view.record(Iri(str(iri)))
