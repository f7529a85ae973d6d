"""Firing timers by the session's clock, and starting those of entities that have had no event.

The commands of a batch are made from the snapshot on which they are decided, and commit only if their cases have not
moved. So a timer fires once, however many processes tick and wherever one is killed.
"""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import islice

from rightful.algebra import commands, registry, state
from rightful.algebra.ingestion.summary import IngestionSummary, Tally, firings_among
from rightful.algebra.purposes.loading import load_purpose
from rightful.algebra.purposes.model import NAME, Purpose
from rightful.algebra.timers import due, pending
from rightful.algebra.timers.pending import DueCase
from rightful.core.errors import BadInput, suggest
from rightful.core.paths import File
from rightful.journal.journal import Journal
from rightful.ledger.command import Command, received_at
from rightful.ledger.session import Session
from rightful.ledger.view import View

_BATCH = 200
"""How many firings commit together."""


def tick(session: Session, purpose: Purpose | File | None = None) -> IngestionSummary:
    """Write all that is due by the session's clock, in order. `Ledger.tick` describes the arguments."""
    now = session.now().astimezone(UTC)
    keys = _keys_in_force(session.view(), _name_of(purpose))
    tally = Tally(IngestionSummary(", ".join(keys)), started=now, window=timedelta.max)
    while (first := _first_due(session.journal(), keys)) and first <= now:
        receipts = session.writer().submit_made(partial(_next_batch, keys=keys, now=now))
        tally.count_firings(firings_among(receipts))
    return tally.conclude()


def next_due(session: Session) -> datetime | None:
    """Return the earliest time at which `tick` will have something to fire, if any timer is pending."""
    return _first_due(session.journal(), _keys_in_force(session.view(), None))


def _name_of(purpose: Purpose | File | None) -> str | None:
    """Give a purpose as NAME or NAME@VERSION. No name has a dot or a slash, so any other text is a file."""
    if purpose is None:
        return None
    if isinstance(purpose, Purpose):
        return purpose.key
    if isinstance(purpose, str) and NAME.fullmatch(purpose.partition("@")[0]) and "/" not in purpose:
        return purpose
    return load_purpose(purpose).key


def _first_due(journal: Journal, keys: Sequence[str]) -> datetime | None:
    return min((case.due for case in _earliest(journal, keys, limit=1)), default=None)


def _earliest(journal: Journal, keys: Sequence[str], *, limit: int) -> list[DueCase]:
    cases = [case for key in keys for case in pending.earliest(journal, key, limit=limit)]
    return sorted(cases)[:limit]


def _next_batch(view: View, *, keys: Sequence[str], now: datetime) -> Iterator[Command]:
    assert view.journal
    cases = _earliest(view.journal, keys, limit=_BATCH)
    through = now
    if len(cases) == _BATCH:
        # Other cases may be due just after these.
        through = min(now, cases[-1].due)
    receipt = received_at(now) | {due.UNTIL: now.isoformat()}
    return islice(due.in_order(view, cases, through=through, receipt=receipt), _BATCH)


def _keys_in_force(view: View, purpose: str | None) -> list[str]:
    """List the version in force of every purpose, or of the one that is named as NAME or NAME@VERSION."""
    key_by_name = _latest_versions(view)
    if purpose is None:
        return sorted(key_by_name.values())
    name = purpose.partition("@")[0]
    if name not in key_by_name:
        message = f"The purpose {name} is not in this store.{suggest(name, key_by_name)} Run or declare its file first."
        raise BadInput("unknown-purpose", message)
    if purpose not in (name, key_by_name[name]):
        message = f"{purpose} is not the version in force, which is {key_by_name[name]}. Only that fires by the clock."
        raise BadInput("not-in-force", message)
    return [key_by_name[name]]


def _latest_versions(view: View) -> dict[str, str]:
    """Give the key of the version that was declared last, by the name of its purpose."""
    journal = view.journal
    assert journal

    def declared_at(key: str) -> int:
        entry = journal.entry_by_version(view.subject(registry.PURPOSES + key).key, 1)
        assert entry, "a stored purpose has an entry"
        return entry.position

    return {key.partition("@")[0]: key for key in sorted(registry.purpose_keys(journal), key=declared_at)}


def starting_commands(view: View, purpose: Purpose, *, now: datetime) -> list[Command]:
    """Make the commands that start a purpose's timers for the entities that it has before any event comes.

    Those are the ones that its file lists and, if this version is new, those of the version that it replaces.
    """
    if not purpose.timers:
        return []
    assert view.journal
    names = set()
    for listed in purpose.entities:
        entity = registry.resolve(view, listed)
        names.add(entity.name if entity else listed)
    replaced = _latest_versions(view).get(purpose.name)
    if replaced and not state.PURPOSE.iri(view, registry.PURPOSES + purpose.key):
        prefix = registry.case_subject(replaced, "")
        names.update(case.name.removeprefix(prefix) for case in view.journal.subjects(prefix))

    receipt = received_at(now.astimezone(UTC))
    subjects = [registry.case_subject(purpose.key, name) for name in sorted(names)]
    return [commands.START_TIMERS.command(subject, {"purpose": purpose.key}, receipt=receipt) for subject in subjects]
