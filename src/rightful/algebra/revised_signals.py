"""Which signal a new one revises: the last that its case had from a row with the same `key`.

A crossing carries its row's key along, so that the link is made in each purpose that the signals reach.
"""

from collections.abc import Iterable

from rightful.algebra import records, state
from rightful.algebra.state import Slot
from rightful.ledger.transaction import Transaction


def predecessor(transaction: Transaction) -> records.Signal | None:
    """Return the signal that a signal of this transaction would revise, if there is one."""
    slot = _slot_of(transaction)
    if slot is None:
        return None
    return slot.read(transaction)


def remember(transaction: Transaction, signals: Iterable[records.Signal]) -> None:
    """Write a transaction's signal as the one to revise next, if its row has a key."""
    slot = _slot_of(transaction)
    if slot is None:
        return
    for signal in signals:
        slot.write(transaction, signal.iri)


def _slot_of(transaction: Transaction) -> Slot[records.Signal] | None:
    content = transaction.command.content
    if "key" not in content:
        return None
    return state.signal_with_key(content["key"], origin=content.get("origin"))
