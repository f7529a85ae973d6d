"""Mending a subject's live state after a withdrawal.

Before it does anything else, the next transaction on the subject takes out all that rested on the withdrawn record.
Where an earlier value is known to stand, that value takes its place.
"""

from typing import Any

from rightful.algebra import records, state
from rightful.algebra.context import Grounding
from rightful.algebra.live_evidence import recency_of
from rightful.algebra.load_reader import loads_among
from rightful.algebra.operators.features import statistics_of
from rightful.algebra.windows.signal_totals import SignalTally
from rightful.algebra.windows.window import Tally, Window
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.transaction import Transaction
from rightful.ledger.view import View
from rightful.ledger.withdrawals import Withdrawals, withdraw
from rightful.provenance.validity import Validity


def supersede(transaction: Transaction, raw: records.RawData, *, key: str) -> bool:
    """Of two rows with one key, withdraw the earlier. Return whether the new row, `raw`, is left standing."""
    slot = state.row_with_key(key)
    holder = slot.read(transaction)
    if holder is not None and not holder.erased:
        assert holder.time
        assert raw.time
        if raw.time < holder.time:
            _withdraw_row(transaction, raw, instead=holder)
            return False
        _withdraw_holder(transaction, holder, key=key, instead=raw)
    slot.write(transaction, raw.iri)
    return True


def take_key_for_copy(
    transaction: Transaction, item: records.Evidence, *, key: str, carry_over: Iri[records.CarryOver]
) -> bool:
    """Let the row of another case's evidence supersede an earlier one. Return False if it is superseded itself."""
    slot = state.row_with_key(key)
    holder = slot.read(transaction)
    raw = transaction.record(transaction.record(item.anchor).was_derived_from[0])
    if holder is not None and not holder.erased and holder.iri != raw.iri:
        assert holder.time
        if item.time <= holder.time:
            return False
        _withdraw_holder(transaction, holder, key=key, instead=raw)
    slot.write(transaction, raw.iri)
    state.copy_with_key(key, item.name).write(transaction, carry_over)
    return True


def _withdraw_holder(transaction: Transaction, holder: records.RawData, *, key: str, instead: records.RawData) -> None:
    """Withdraw the row that has a key or, if it is another case's, what was carried over from it."""
    copies = state.copies_with_key(transaction, key)
    if not copies:
        _withdraw_row(transaction, holder, instead=instead)
    for slot in copies:
        carry_over = slot.read(transaction)
        assert carry_over, "only filled slots are listed"
        _withdraw_row(transaction, carry_over, instead=instead)
        slot.write(transaction, None)


def _withdraw_row(
    transaction: Transaction, row: records.RawData | records.CarryOver, *, instead: records.RawData
) -> None:
    reason = f"Superseded by {instead.file} line {instead.line}."
    withdraw(transaction, row.iri, reason=reason, now=transaction.received, instead=instead.iri)


def recover(grounding: Grounding) -> Withdrawals:
    """Mend the live state if there has been a new withdrawal, and return all those that bear on the subject."""
    transaction = grounding.transaction
    withdrawals = Withdrawals(transaction, transaction.subject.name)
    if withdrawals.acknowledge(transaction):
        _mend(grounding, Validity(transaction, withdrawals=withdrawals))
    return withdrawals


def _mend(grounding: Grounding, validity: Validity) -> None:
    """Rewrite each live slot whose record no longer stands."""
    transaction = grounding.transaction
    live = {slot: transaction.record(iri) for slot, iri in sorted(transaction.state().items())}
    fallen = validity.fallen(live.values())
    tallies = _tallies_by_slot(grounding)
    for slot, record in live.items():
        if record.iri not in fallen:
            continue
        family, name = state.split_name(slot)
        match family:
            case state.WINDOW:
                window = Window(transaction, slot=state.Slot(slot), tally=tallies[slot])
                window.drop(lambda member: member.iri in fallen)
                window.save()
            case state.ACTED:
                # An action cannot be undone by forgetting it, so it stays and is marked.
                state.undermined_action(name).write(transaction, Iri(record.iri))
            case state.FIELD:
                transaction.set_state(slot, earlier_evidence(transaction.view, validity, record, field=name))
            case state.CLAIM:
                transaction.set_state(slot, earlier_claim(transaction.view, validity, record))
                if any(validity.ending_of(load) for load in loads_among(record.grounds)):
                    # Until it is weighed again, nobody knows whether the right load would have supported it.
                    state.failed_claim(name).write(transaction, Iri(record.iri))
            case state.RECENT | state.SEQUENCE:
                transaction.set_state(slot, None)


def _tallies_by_slot(grounding: Grounding) -> dict[str, Tally[Any, Any]]:
    """Return what each of the purpose's windows adds up."""
    tallies: dict[str, Tally[Any, Any]] = {state.SIGNAL_WINDOW.name: SignalTally(grounding.purpose)}
    for feature in grounding.purpose.features.values():
        for statistic in statistics_of(grounding.transaction.view, grounding.purpose, feature):
            tallies[statistic.slot.name] = statistic.tally
    return tallies


def earlier_evidence(view: View, validity: Validity, evidence: Record, *, field: str) -> Iri[records.Evidence] | None:
    """Return the latest evidence before this that gives a field, and still stands."""
    while candidates := _predecessors(view, evidence, field):
        evidence = max(candidates, key=recency_of)
        if validity.stands(evidence):
            return evidence.iri
    return None


def _predecessors(view: View, evidence: Record, field: str) -> list[records.Evidence]:
    """Return the evidence that this evidence directly follows, and that gives a field."""
    if not isinstance(evidence, records.Evidence):
        return []
    earlier = view.records(evidence.follows)
    return [record for record in earlier if isinstance(record, records.Evidence) and field in record.fields]


def earlier_claim(view: View, validity: Validity, claim: Record) -> Iri | None:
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


def _evidence_weighed(view: View, claim: records.Claim) -> list[records.Evidence]:
    """Return the evidence that a claim took into account, whatever its stance."""
    return view.records([*claim.supported_by, *claim.contradicted_by, *claim.qualified_by, *claim.neutral_evidence])
