"""Merging two entities that were found to be one.

A merge moves nothing. The duplicate keeps its identifiers and its cases, and `registry.resolve` leads on from it to
the survivor for as long as the merge stands. All that comes of the merge rests on it, so retracting it parts the two.
"""

from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from rightful.algebra import commands, records, state
from rightful.algebra.registry import IDENTITIES, case_subject, merges_from, registered_as, resolve
from rightful.algebra.row_grounds import with_grounds
from rightful.algebra.row_identity import MERGED_FROM, entity_of
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.ledger.command import Command
from rightful.ledger.transaction import Transaction, view_of
from rightful.ledger.view import View
from rightful.ledger.withdrawals import withdrawal_of
from rightful.ledger.writer import command_key


def merge(transaction: Transaction[commands.MergeContent]) -> None:
    """Write that the subject's entity is another, unless the two are one already."""
    content = transaction.command.content
    name = transaction.subject.name.removeprefix(IDENTITIES)
    duplicate = resolve(transaction, name)
    survivor = resolve(transaction, content["into"])
    if duplicate is None or survivor is None:
        raise BadInput("unknown-entity", f"{name if duplicate is None else content['into']!r} is not registered.")
    if duplicate.iri == survivor.iri:
        return
    if duplicate.name != name:
        raise BadInput("identifier-taken", f"{name!r} has just been merged into {duplicate.name!r}. Try again.")

    merged = records.EntityMerge(
        duplicate=duplicate.iri,
        entity=survivor.iri,
        description=content["reason"],
        by=content["by"],
        generated_at_time=transaction.received,
    )
    transaction.mint(merged)
    state.MERGED_INTO.write(transaction, merged.iri)
    state.merge_slot(merged.iri).write(transaction, merged.iri)
    transaction.next.append(commands.NOTE_MERGE.command(IDENTITIES + survivor.name, {"merge": merged.iri}))


def note_merge(transaction: Transaction[commands.NoteMergeContent]) -> None:
    """Write, on the subject of the survivor, that another entity was merged into it."""
    merged: Iri[records.EntityMerge] = Iri(transaction.command.content["merge"])
    transaction.mint(records.CrossReference(refers_to=(merged,)))
    state.merge_slot(merged).write(transaction, merged)


class Joined(NamedTuple):
    """An entity that merges have joined to another."""

    name: str
    merges: tuple[Iri[records.EntityMerge], ...] = ()
    """The merges that lie between the two."""
    only_during: tuple[datetime, datetime] | None = None
    """If one of those was retracted, the times of day at which it began and ceased to stand."""


def joined_to(source: Transaction | View, name: str) -> list[Joined]:
    """List the other entities that an entity is one with, and then those that it was."""
    if not state.merges_of(source, IDENTITIES + name):
        return []
    found = {name: Joined(name)}
    pending = [found[name]]
    while pending:
        # What stands is followed first, since two entities may have been parted and merged again.
        pending.sort(key=lambda joined: joined.only_during is not None)
        current = pending.pop(0)
        if found.setdefault(current.name, current) is current:
            pending += [joined for joined in _next_to(source, current) if joined.name not in found]
    return list(found.values())[1:]


def _next_to(source: Transaction | View, joined: Joined) -> Iterator[Joined]:
    view = view_of(source)
    for iri in state.merges_of(source, IDENTITIES + joined.name):
        if view.erased(iri):
            continue
        merged = view.record(iri)
        only_during = joined.only_during
        if withdrawal := withdrawal_of(source, iri):
            retracted_at = withdrawal.properties["prov:generatedAtTime"]
            assert isinstance(retracted_at, datetime)
            only_during = (merged.generated_at_time, retracted_at)
        for entity in view.records([merged.duplicate, merged.entity]):
            if not entity.erased and entity.name != joined.name:
                yield Joined(name=entity.name, merges=(*joined.merges, iri), only_during=only_during)


def names_merged_with(view: View, name: str) -> list[str]:
    """Name the other entities that an entity is now one with."""
    return sorted(joined.name for joined in joined_to(view, name) if joined.only_during is None)


def entity_named(transaction: Transaction) -> records.Entity | None:
    """Return the duplicate that the command's row named, if a merge has led the row to another entity."""
    name = transaction.command.receipt.get(MERGED_FROM)
    return registered_as(transaction.view, name) if name else None


def sent_to_survivor(view: View, row: Command) -> Command:
    """Address a row about a duplicate to the survivor's case, unless a case on the way there has it already."""
    if not commands.OBSERVE.matches(row):
        return row
    name = entity_of(row)
    entity = registered_as(view, name)
    addressed: Command = row
    for merged in merges_from(view, entity) if entity else ():
        key = command_key(view, addressed)
        assert key and view.journal, "a row has an id"
        if view.journal.entry_by_command(key):
            break
        subject = case_subject(row.content["purpose"], view.record(merged.entity).name)
        receipt = with_grounds(addressed.receipt, [merged.iri]) | {MERGED_FROM: name}
        addressed = replace(addressed, subject=subject, receipt=receipt)
    return addressed
