"""Erasing some of a subject's entries, such as one person's calls in a conversation that served many.

Live state is what the entries' effects add up to, and an erased entry has no effects. Left at that, whatever an erased
entry had replaced would be live again: older evidence, say. So a notice follows the erasure on each such subject, and
its effects put the live state right.
"""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime

from rightful.core.iris import Iri
from rightful.journal.entries import Entry, Slots, Subject
from rightful.journal.journal import Journal
from rightful.ledger.command import Command, received_at
from rightful.ledger.transaction import Transaction


@dataclass(frozen=True)
class Part:
    """The entries of one subject that are to be erased, while its others stay."""

    subject: Subject
    versions: dict[str, int]
    """The version of each of those entries, by its run."""
    lasting_groups: Collection[str]
    """The groups whose slots stay filled even by an erased record, because they only say that something happened."""


def erase_part(journal: Journal, part: Part, erasure: Iri, now: datetime) -> Command:
    """Remove a part's content from the journal, and return the notice, which must commit in the same transaction."""
    before: Slots = {}
    remaining: Slots = {}
    for version in range(1, part.subject.version + 1):
        entry = journal.entry_by_version(part.subject.key, version)
        assert entry
        _apply(entry, before)
        if entry.header.transaction not in part.versions:
            _apply(entry, remaining)
    journal.erase_entries(part.subject.key, part.versions.values(), live=remaining)

    wanted = {
        (group, slot): record
        for (group, slot), record in before.items()
        if group in part.lasting_groups or Iri(record).transaction not in part.versions
    }
    changes = [
        [*place, wanted.get(place)] for place in sorted(wanted | remaining) if wanted.get(place) != remaining.get(place)
    ]
    content = {"erasure": erasure, "slots": changes}
    return Command("erasure-notice", part.subject.name, content, receipt=received_at(now))


def _apply(entry: Entry, slots: Slots) -> None:
    for group, changes in entry.body.read_effects().live.items():
        for slot, record in changes.items():
            if record:
                slots[group, slot] = record
            else:
                slots.pop((group, slot), None)


def give_notice(run: Transaction) -> None:
    """Record that this subject lost entries to an erasure, and fill or empty the slots that the command lists."""
    content = run.command.content
    run.mint_properties(
        "core:ErasureNotice", {"prov:wasDerivedFrom": Iri(content["erasure"]), "prov:generatedAtTime": run.received}
    )
    for group, slot, record in content["slots"]:
        run.set_state(slot, Iri(record) if record else None, group)
