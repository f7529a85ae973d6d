"""The graph that users see: the stored records, and the statements that follow from their entries.

What follows from an entry is derived when it is read, so a commit does not pay for it and old stores have it too.
Queries and exports see it. No decision reads it, and the shapes of a commit do not judge it.

A module that derives statements has a `derived.py` with a function `derive`, which is a `Deriver`.
"""

from collections.abc import Callable
from functools import cache
from typing import TypeAlias

from rightful.core.modules import MODULES
from rightful.journal.entries import Entry
from rightful.journal.journal import Journal
from rightful.ledger.view import View

Deriver: TypeAlias = Callable[[Entry, View], str]
"""Gives the Turtle that follows from an entry of any module, or "". Its IRIs may be relative to the transaction.

It uses no blank node, and reads only records and commands, which never change. So it always gives the same text.
"""


@cache
def _derivers() -> list[Deriver]:
    parts = [module.optional_part("derived") for module in MODULES]
    return [part.derive for part in parts if part]


class Derivation:
    """Derives statements from the entries of one journal."""

    def __init__(self, journal: Journal) -> None:
        self._view = View(journal)

    def turtle_of(self, entry: Entry) -> str:
        """Return the statements that follow from an entry, without those that it stores."""
        if entry.erased:
            return ""
        return "".join([derive(entry, self._view) for derive in _derivers()])

    def completed(self, entry: Entry) -> Entry:
        """Return a copy of an entry whose Turtle ends with the derived statements. Its digests no longer fit it."""
        turtle = entry.body.turtle + self.turtle_of(entry)
        return entry._replace(body=entry.body._replace(turtle=turtle))
