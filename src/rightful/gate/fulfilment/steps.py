"""What a conversation and its sub-agents did, in the order in which it was committed.

A step is an attempt, which begins a call; an outcome or a reconciliation, which ends one; or a measured result. None
stands for something that was erased, and so may have been any call. The steps are part of the command that assesses a
contract, so a replay sees just the same.
"""

from collections.abc import Iterator

from rightful.core.errors import Damaged
from rightful.gate import commands, records
from rightful.gate.delegation.lineage import SEPARATOR
from rightful.graph import turtle
from rightful.journal.entries import Entry, Subject
from rightful.journal.journal import Journal
from rightful.ledger.checked_entries import checked_entry
from rightful.ledger.command import Command
from rightful.ledger.erasure.by_name import erasures_by_name
from rightful.ledger.view import View

_STEPS = (records.Attempt, records.Outcome, records.Reconciliation, records.MeasuredResult)


def steps_of(view: View, subject: str) -> list[str | None]:
    """List the steps of a conversation's subject and of its descendants. This reads all their entries."""
    journal = view.journal
    assert journal
    placed: list[tuple[int, str | None]] = []
    has_delegated = False
    for member in [view.subject(subject), *journal.subjects(subject + SEPARATOR)]:
        for entry in _entries_of(journal, member):
            if entry.erased:
                placed.append((entry.position, None))
                continue
            command = Command.stored_in(entry.body)
            has_delegated = has_delegated or commands.SHARE_ATTEMPT.matches(command)
            placed += [(entry.position, step) for step in _steps_in(entry, command)]
    # A sub-agent's conversation may have been erased whole, which leaves no entry that could be found.
    # Retention never takes one without its parent.
    if has_delegated and (erasure := next(erasures_by_name(view), None)):
        placed.append((erasure.position, None))
    return [step for _, step in sorted(placed, key=lambda pair: pair[0])]


def _entries_of(journal: Journal, subject: Subject) -> Iterator[Entry]:
    """Yield a subject's entries, or raise `Damaged`: a call that went missing must not make a result look current."""
    for version in range(1, subject.version + 1):
        entry = journal.entry_by_version(subject.key, version)
        if entry is None:
            raise Damaged("missing-entry", f"This conversation lacks its entry {version}. Run `rightful verify`.")
        yield checked_entry(journal, entry.header.transaction)


def _steps_in(entry: Entry, command: Command) -> list[str]:
    # After a timeout the provider may still be at work, so the call has not ended.
    if commands.OUTCOME.matches(command) and command.content.get("timed_out"):
        return []
    minted = turtle.read(entry.header.transaction, entry.body.turtle)
    return [record.iri for record in minted if isinstance(record, _STEPS)]
