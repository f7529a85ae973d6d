"""A record's cone: its grounds, their grounds, and so on. In SPARQL, `(prov:wasDerivedFrom|prov:hadMember)+`.

A ground that is missing is an error, and never makes a cone smaller.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from functools import lru_cache

from rightful.core.errors import Damaged
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.graph import turtle
from rightful.journal.journal import Journal
from rightful.ledger.cache import Intact
from rightful.ledger.checked_entries import checked_entry, missing
from rightful.ledger.view import View

_OPEN_ENTRIES = 512
_SPARE_RECORDS = 64


def cone(view: View, *roots: Record) -> list[Record]:
    """List the roots and their cones, each record once and after all its grounds.

    Raises:
        Damaged: A ground is missing, or is not as it was written.
    """
    known = {root.iri: root for root in roots}

    def grounds_of(iri: Iri) -> Sequence[Iri]:
        if iri not in known:
            known[iri] = view.record(iri)
        return known[iri].grounds

    return [known[iri] for iri in _grounds_first(list(known), grounds_of)]


def cone_iris(view: View, root: Record) -> list[Iri]:
    """List the IRIs of what `cone` gives. Each entry is checked as it is there, but no record is parsed."""
    with view.journal.reading() if view.journal else nullcontext():
        return [*_grounds_first(root.grounds, view.grounds_of), root.iri]


def _grounds_first(roots: Sequence[Iri], grounds_of: Callable[[Iri], Sequence[Iri]]) -> list[Iri]:
    seen: set[Iri] = set()
    ordered = []
    # A cone can be deeper than Python's stack. Each record is taken twice: to queue its grounds, and after them.
    pending = [(root, False) for root in reversed(roots)]
    while pending:
        iri, grounds_are_listed = pending.pop()
        if grounds_are_listed:
            ordered.append(iri)
        elif iri not in seen:
            seen.add(iri)
            pending.append((iri, True))
            pending += [(ground, False) for ground in reversed(grounds_of(iri)) if ground not in seen]
    return ordered


def require_intact(view: View, subject: str, roots: Iterable[Iri]) -> None:
    """Make sure that the journal holds every entry of these records' cones as it was written, whatever is cached.

    The cones of one subject overlap, so only what is new is walked. What was walked before is compared with the journal
    by fingerprints, once for each view. An erased record ends a cone: it counts as withdrawn, not as damaged.

    Args:
        view: The view of the transaction that is about to act.
        subject: The name under which to remember what was found.
        roots: The records that it would act on.

    Raises:
        Damaged: An entry of a cone is missing, or is not as it was written.
    """
    journal = view.journal
    if journal is None:
        return
    known = view.cache.take_intact(subject)
    if subject not in view.cones_checked:
        view.read_from_files()
        if _outgrown(known) or not _still_holds(journal, known):
            known = Intact()
        view.cones_checked.add(subject)
    walk = _Walk(view=view, journal=journal, known=known)
    try:
        walk.down_from(roots)
    finally:
        # After damage too: what was found intact spares the next row a whole walk to the same entry.
        known.fingerprints |= journal.fingerprints(walk.positions)
        known.first_size = known.first_size or len(known.records)
        view.cache.put_intact(subject, known)


def _outgrown(known: Intact) -> bool:
    """Say whether to start again. Records that have left the cones pile up, and would make each check dearer."""
    return len(known.records) > 2 * known.first_size + _SPARE_RECORDS


def _still_holds(journal: Journal, known: Intact) -> bool:
    """Say whether the known entries are unchanged, and add those that have been committed since."""
    if journal.fingerprints(list(known.fingerprints)) != known.fingerprints:
        return False
    try:
        positions = [checked_entry(journal, transaction).position for transaction in known.uncommitted]
    except Damaged:
        # Its batch may only have been rolled back, or it may have left the cone. A new walk will tell.
        return False
    known.fingerprints |= journal.fingerprints(positions)
    known.uncommitted.clear()
    return True


class _Walk:
    """Follows grounds through the entries' own text, which spares the parsing and leaves the cache of records alone."""

    def __init__(self, view: View, journal: Journal, known: Intact) -> None:
        self.positions: list[int] = []
        """The positions of the entries that were read, and are intact."""
        self._view = view
        self._journal = journal
        self._known = known

    def down_from(self, roots: Iterable[Iri]) -> None:
        """Add each record to those that are known, once its own cone has been added."""
        intact = self._known.records
        body_of = lru_cache(_OPEN_ENTRIES)(self._read)
        seen = set()
        pending: list[tuple[str, bool]] = [(root, False) for root in roots]
        while pending:
            name, grounds_are_intact = pending.pop()
            if grounds_are_intact:
                intact.add(name)
            elif name not in intact and name not in seen:
                seen.add(name)
                pending.append((name, True))
                grounds = self._grounds(Iri(name), body_of)
                pending += [(ground, False) for ground in grounds if ground not in intact]

    def _grounds(self, iri: Iri, body_of: Callable[[str], str | None]) -> Sequence[str]:
        """List a record's grounds. One that was erased has none."""
        if self._view.is_erased_later(iri):
            return ()
        if self._view.is_uncommitted(iri):
            self._known.uncommitted.add(iri.transaction)
            return self._view.record(iri).grounds
        body = body_of(iri.transaction)
        if body is None:
            return ()
        line = turtle.line_of(iri, body)
        if line is None:
            raise missing(iri.short)
        return turtle.grounds(iri.transaction, line)

    def _read(self, transaction: str) -> str | None:
        """Check an entry, and return its Turtle, or None if it was erased."""
        entry = self._view.confirmed.get(transaction) or checked_entry(self._journal, transaction)
        self.positions.append(entry.position)
        if entry.erased:
            return None
        return entry.body.turtle
