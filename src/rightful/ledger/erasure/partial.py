"""Erasing some of a subject's entries, such as one person's calls in a conversation that served many.

Live state is what the entries' effects add up to, and an erased entry has no effects. Left at that, whatever an erased
entry had replaced would be live again: older evidence, say. So a notice follows the erasure on each such subject, and
its effects put the live state right.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

from rightful.core.iris import Iri
from rightful.journal.entries import GONE, Body, Slots, Subject
from rightful.journal.journal import Journal
from rightful.ledger import records
from rightful.ledger.command import Command, received_at
from rightful.ledger.transaction import Transaction


@dataclass(frozen=True)
class Part:
    """The entries of one subject that are to be erased, while its others stay."""

    subject: Subject
    versions: dict[str, int]
    """The version of each of those entries, by its transaction."""
    lasting_groups: Collection[str]
    """The groups whose slots stay filled even by an erased record, because they only say that something happened."""
    calls: int = 0
    """How many calls those entries hold. One call may have several entries."""
    restoration: Command | None = None
    """What follows the notice, to give the subject back what it needs of those entries. It is told the `erasure`."""


def erase_part(journal: Journal, part: Part, *, erasure: Iri, now: datetime, gone: Collection[str]) -> list[Command]:
    """Remove a part's content from the journal, and return the commands that must be committed together with that.

    `gone` has the names of the subjects that are erased whole, which those commands must not repeat.
    """
    blanks = dict.fromkeys(part.versions.values(), GONE)
    before = live_state(journal, part.subject, instead={})
    remaining = live_state(journal, part.subject, instead=blanks)
    journal.replace_bodies(part.subject.key, blanks, live=remaining)
    corrections = _corrections(part, before=before, remaining=remaining)
    content = {"erasure": erasure, "slots": [change for change in corrections if not _is_named_after(change[1], gone)]}
    following: list[Command] = [Command("erasure-notice", part.subject.name, content, receipt=received_at(now))]
    if part.restoration:
        content = {**part.restoration.content, "erasure": erasure}
        following.append(replace(part.restoration, content=content, receipt=received_at(now)))
    return following


def _is_named_after(slot: str | None, subjects: Collection[str]) -> bool:
    return any(f"{slot} ".startswith(f"{subject} ") for subject in subjects)


def live_state(journal: Journal, subject: Subject, *, instead: Mapping[int, Body]) -> Slots:
    """Add up the effects of a subject's entries, as they would be if some versions had other bodies."""
    slots: Slots = {}
    for entry in journal.remaining_entries(subject.key):
        for group, changes in instead.get(entry.header.version, entry.body).read_effects().live.items():
            for slot, record in changes.items():
                if record:
                    slots[group, slot] = record
                else:
                    slots.pop((group, slot), None)
    return slots


def _corrections(part: Part, *, before: Slots, remaining: Slots) -> list[list[str | None]]:
    """List the group, slot and record of each change that turns `remaining` into `before` less the erased records."""
    wanted: Slots = {}
    for (group, slot), record in before.items():
        if group in part.lasting_groups or Iri(record).transaction not in part.versions:
            wanted[group, slot] = record
    corrections: list[list[str | None]] = []
    for place in sorted(wanted | remaining):
        if wanted.get(place) != remaining.get(place):
            corrections.append([*place, wanted.get(place)])
    return corrections


def give_notice(transaction: Transaction) -> None:
    """Record that this subject lost entries to an erasure, and fill or empty the slots that the command lists."""
    content = transaction.command.content
    erasure: Iri[records.Erasure] = Iri(content["erasure"])
    transaction.mint(records.ErasureNotice(was_derived_from=(erasure,), generated_at_time=transaction.received))
    for group, slot, record in content["slots"]:
        transaction.set_state(slot, Iri(record) if record else None, group)
