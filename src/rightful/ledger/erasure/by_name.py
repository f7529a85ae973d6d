"""Telling the erasures that somebody asked for by name from those of retention, which are routine and many."""

from collections.abc import Iterator

from rightful.journal.entries import ERASURES, Entry
from rightful.ledger.command import Command
from rightful.ledger.erasure import OLDER_THAN
from rightful.ledger.view import View


def is_for_retention(erasure: Entry) -> bool:
    """Say whether an erasure took only conversations, transcripts and calls, by their age."""
    return OLDER_THAN in Command.stored_in(erasure.body).content


def erasures_by_name(view: View) -> Iterator[Entry]:
    """Yield the entries of the other erasures, latest first."""
    assert view.journal
    for version in range(view.erasures, 0, -1):
        entry = view.journal.entry_by_version(view.subject(ERASURES).key, version)
        if entry and not is_for_retention(entry):
            yield entry
