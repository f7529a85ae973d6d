"""What a row rests on outside the algebra: a tool's result that it was made from, or the loads that named its entity.

They are the grounds of its raw data. So they are in the cone of all that comes of the row, and their retraction makes
it unfit. Their classes are other modules', and are reached only through what `provenance` shares.
"""

from collections.abc import Iterable, Mapping
from typing import Any

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.ledger.transaction import Transaction
from rightful.ledger.withdrawals import rest_on_subject, withdrawal_of
from rightful.provenance.describers import is_retractable

_GROUNDS = "grounds"


def with_grounds(receipt: Mapping[str, Any], grounds: Iterable[Iri]) -> dict[str, Any]:
    """Return a row's receipt with some more grounds."""
    every_ground = [*grounds_in(receipt), *grounds]
    if not every_ground:
        return dict(receipt)
    return {**receipt, _GROUNDS: every_ground}


def grounds_in(receipt: Mapping[str, Any]) -> list[Iri]:
    """List the grounds that a row's receipt names."""
    return [Iri(ground) for ground in receipt.get(_GROUNDS, ())]


def results_in(receipt: Mapping[str, Any]) -> list[Iri]:
    """List the tools' results from which a row was made. A load only named its entity."""
    return [ground for ground in grounds_in(receipt) if ground.kind != "Load"]


def require_standing(transaction: Transaction) -> None:
    """Raise BadInput if a ground of the command's row has been withdrawn. Call this before anything is minted."""
    for ground in grounds_in(transaction.command.receipt):
        if withdrawal_of(transaction, ground):
            message = f"{ground.short} was retracted or erased while a row was being made of it. Run again to resume."
            raise BadInput("withdrawn", message)


def watch(transaction: Transaction) -> None:
    """Write that the case is to notice a retraction of its row's grounds. It notices an erasure by itself."""
    for ground in grounds_in(transaction.command.receipt):
        if is_retractable(transaction.record(ground)):
            rest_on_subject(transaction, transaction.view.subject_of(ground), through=ground)
