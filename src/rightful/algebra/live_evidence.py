"""The evidence that a case keeps in its state: the newest for each field, and the last few items for each claim.

Evidence that arrives late never displaces evidence that is newer.
"""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from rightful.algebra import records, state
from rightful.algebra.carried_evidence import carry_over_of, is_among
from rightful.algebra.context import Context
from rightful.algebra.plan import ClaimPlan
from rightful.algebra.state import Slot
from rightful.ledger.transaction import Transaction


class Recency(NamedTuple):
    """Orders evidence from old to new: by the time of its event, then by arrival, then by the name of its type."""

    time: datetime
    sequence: int
    is_own: bool
    """False for a copy from a related case, which is older than the event at which it was made."""
    name: str


def recency_of(evidence: records.Evidence) -> Recency:
    """Return the key by which evidence is sorted from old to new."""
    is_own = carry_over_of(evidence) is None
    return Recency(time=evidence.time, sequence=evidence.sequence, is_own=is_own, name=evidence.name)


def keep_evidence(context: Context, evidence: Sequence[records.Evidence]) -> dict[str, list[records.Evidence]]:
    """Write newly admitted evidence into the case's state.

    Returns:
        For each claim on which it bears, all the items that the claim now weighs.
    """
    for item in evidence:
        for field in item.fields:
            displace_oldest(context.transaction, [state.newest_evidence(field)], item)
    weighed = {}
    for predicate, claim_plan in context.plan.claims.items():
        items = _keep_for_claim(context, claim_plan, evidence)
        if items is not None:
            weighed[predicate] = items
    return weighed


def _keep_for_claim(
    context: Context, claim_plan: ClaimPlan, evidence: Sequence[records.Evidence]
) -> list[records.Evidence] | None:
    """Write the items that bear on a claim into its slots. Return all that it weighs, or None if it took no item."""
    slots_by_type = claim_plan.slots
    needed_fields = claim_plan.needed_fields
    took_any = False
    for item in evidence:
        if item.name not in slots_by_type:
            continue
        if needed_fields and item.fields.keys().isdisjoint(needed_fields):
            continue
        if context.related and _is_held(context.transaction, slots_by_type[item.name], item):
            continue
        if displace_oldest(context.transaction, slots_by_type[item.name], item):
            took_any = True
    if not took_any:
        return None

    # A slot may hold evidence that has lapsed. The context has left that out.
    fresh = {item.iri for item in (*context.recent, *evidence)}
    weighed = []
    for slots in slots_by_type.values():
        for slot in slots:
            held = slot.read(context.transaction)
            if held is not None and held.iri in fresh:
                weighed.append(held)
    return weighed


def _is_held(transaction: Transaction, slots: list[Slot[records.Evidence]], item: records.Evidence) -> bool:
    """Say whether some slots hold a copy from the same row as an item."""
    held = [slot.read(transaction) for slot in slots]
    return is_among(transaction, item, filter(None, held))


def displace_oldest(transaction: Transaction, slots: list[Slot[records.Evidence]], item: records.Evidence) -> bool:
    """Write an item into the first empty slot, or else over the oldest item. Return False if it is older than all."""
    held_items = []
    for slot in slots:
        held = slot.read(transaction)
        if held is None:
            slot.write(transaction, item.iri)
            return True
        held_items.append(held)
    oldest = 0
    for position in range(1, len(slots)):
        if _is_older(held_items[position], than=held_items[oldest]):
            oldest = position
    if _is_older(item, than=held_items[oldest]) or held_items[oldest].iri == item.iri:
        return False
    slots[oldest].write(transaction, item.iri)
    return True


def _is_older(item: records.Evidence, *, than: records.Evidence) -> bool:
    # The times nearly always settle it, and the rest of the key costs a search through the grounds.
    if item.time != than.time:
        return item.time < than.time
    return recency_of(item) < recency_of(than)
