"""Copying evidence from a related case, and telling a copy from the same row when that arrives again.

A chain stays within one version and one entity, so a case never rests directly on another's evidence. It admits a
copy, which rests on the same row and on a carry-over. That rests on the original, so a retraction reaches the copy.
"""

from collections.abc import Iterable

from rightful.algebra import records
from rightful.algebra.context import Context
from rightful.algebra.emissions import command_behind, row_in
from rightful.algebra.numbers import decay, rounded
from rightful.core.iris import Iri
from rightful.ledger.transaction import Transaction


def carry_over_of(record: records.Evidence | records.Claim) -> Iri[records.CarryOver] | None:
    """Return the carry-over by which a record was copied into its case, if it was."""
    for ground in record.was_derived_from:
        if ground.kind == "CarryOver":
            return Iri(ground)
    return None


def row_of(transaction: Transaction, item: records.Evidence) -> str:
    """Return the identity of the row from which evidence was admitted."""
    return row_in(command_behind(transaction, item.anchor)) or item.anchor


def is_among(transaction: Transaction, item: records.Evidence, held: Iterable[records.Evidence]) -> bool:
    """Say whether some evidence has an item of the same type from the same row, where either of the two is a copy."""
    for other in held:
        if other.time != item.time or other.name != item.name or not (carry_over_of(item) or carry_over_of(other)):
            continue
        if other.anchor == item.anchor or row_of(transaction, other) == row_of(transaction, item):
            return True
    return False


def copy_evidence(context: Context, original: records.Evidence, *, carry_over: records.CarryOver) -> records.Evidence:
    """Write a copy of another case's evidence, with the trust and the relevance that it was given there."""
    invocation = context.invoke(records.Admit)
    invocation.apply(context.purpose.evidence, original.name)
    invocation.rest_on(*[ground for ground in original.was_derived_from if ground.kind != "CarryOver"], carry_over.iri)
    wanted = context.purpose.fields_of[original.name]
    replaced = [context.fields[name] for name in original.fields if name in context.fields]
    copy = records.Evidence(
        **invocation.finish(),
        entity=context.entity.iri,
        about=context.about,
        name=original.name,
        anchor=original.anchor,
        follows=tuple(dict.fromkeys(item.iri for item in replaced)),
        time=original.time,
        start_time=original.start_time,
        end_time=original.end_time,
        sequence=context.transaction.sequence,
        valid_until=original.valid_until,
        trust=original.trust,
        relevance=original.relevance,
        completeness=rounded(len(original.fields) / len(wanted)) if wanted else 1.0,
        recency=decay(context.clock - original.time, context.purpose.half_life),
        validation=original.validation,
        fields=original.fields,
    )
    return context.transaction.mint(copy)
