"""Firing timers by the session's clock, and starting those of entities that have had no event.

The commands of a batch are made from the snapshot on which they are decided, and commit only if their cases have not
moved. So a timer fires once, however many processes tick and wherever one is killed.
"""

from collections.abc import Collection, Iterator, Sequence
from datetime import UTC, datetime, timedelta
from itertools import islice

from rightful.algebra import commands, registry, state
from rightful.algebra.ingestion.summary import IngestionSummary, Tally, firings_among
from rightful.algebra.purposes.loading import load_purpose
from rightful.algebra.purposes.model import NAME, Purpose
from rightful.algebra.timers import due, pending
from rightful.algebra.timers.pending import DueCase
from rightful.algebra.versions import version_in_force
from rightful.core.errors import BadInput, Damaged, suggest
from rightful.core.paths import File
from rightful.graph.sparql import row_queries
from rightful.journal.journal import Journal
from rightful.ledger.command import Command, received_at
from rightful.ledger.session import Session
from rightful.ledger.view import View

_BATCH = 200
"""How many firings commit together."""


def tick(session: Session, purpose: Purpose | File | None = None, *, until: datetime | None = None) -> IngestionSummary:
    """Write all that is due by the session's clock, in order. `Ledger.tick` describes the arguments.

    `until` stands for the clock, if the rows that have arrived since that earlier time may still be unread.
    """
    now = (until or session.now()).astimezone(UTC)
    keys = _keys_in_force(session.view(), _name_of(purpose))
    tally = Tally(IngestionSummary(", ".join(keys)), started=now, window=timedelta.max)
    damage_by_case: dict[str, Damaged] = {}
    while cases := _due_cases(session.journal(), keys, now=now, except_in=damage_by_case):
        try:
            _fire(session, cases, now=now, tally=tally)
        except Damaged:
            # One damaged case must not keep every other entity unwatched.
            for case in cases:
                try:
                    _fire(session, [case], now=now, tally=tally)
                except Damaged as damage:
                    damage_by_case[case.subject] = damage
    for first_damage in damage_by_case.values():
        raise first_damage
    return tally.conclude()


def _due_cases(journal: Journal, keys: Sequence[str], *, now: datetime, except_in: Collection[str]) -> list[DueCase]:
    """List the first timers that are due, enough for one batch, leaving out those of some cases."""
    limit = 1
    while True:
        due_now = [case for case in _earliest(journal, keys, limit=limit) if case.due <= now]
        wanted = [case for case in due_now if case.subject not in except_in]
        if len(due_now) < limit or len(wanted) >= _BATCH:
            return wanted[:_BATCH]
        limit += _BATCH


def _fire(session: Session, cases: Sequence[DueCase], *, now: datetime, tally: Tally) -> None:
    """Write one batch of the timers of some cases, and count what came of them."""
    # Cases that are not among these may be due just after the last of them.
    through = cases[-1].due if len(cases) == _BATCH else now
    receipt = received_at(now) | {due.UNTIL: now.isoformat()}

    def make_commands(view: View) -> Iterator[Command]:
        return islice(due.in_order(view, cases, through=through, receipt=receipt), _BATCH)

    with row_queries.batch():
        tally.count_firings(firings_among(session.writer().submit_made(make_commands)))


def next_due(session: Session, purpose: str | None = None) -> datetime | None:
    """Return the earliest time at which `tick` will have something to fire, if any timer is pending."""
    first = _earliest(session.journal(), _keys_in_force(session.view(), purpose), limit=1)
    return first[0].due if first else None


def count_due(view: View, now: datetime) -> int:
    """Count the timers that are due under the purposes in force. Only about as many are read."""
    assert view.journal
    keys = _keys_in_force(view, None)
    limit = _BATCH
    while True:
        count = sum(case.due <= now for case in _earliest(view.journal, keys, limit=limit))
        if count < limit:
            return count
        limit *= 8


def _name_of(purpose: Purpose | File | None) -> str | None:
    """Give a purpose as NAME or NAME@VERSION. No name has a dot or a slash, so any other text is a file."""
    if purpose is None:
        return None
    if isinstance(purpose, Purpose):
        return purpose.key
    if isinstance(purpose, str) and NAME.fullmatch(purpose.partition("@")[0]) and "/" not in purpose:
        return purpose
    return load_purpose(purpose).key


def _earliest(journal: Journal, keys: Sequence[str], *, limit: int) -> list[DueCase]:
    cases = [case for key in keys for case in pending.earliest(journal, key, limit=limit)]
    return sorted(cases)[:limit]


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
    """Give the key of each purpose's version in force, by its name."""
    assert view.journal
    names = {key.partition("@")[0] for key in registry.purpose_keys(view.journal)}
    return {name: version_in_force(view, name) for name in names}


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
    content = commands.StartTimersContent(purpose=purpose.key)
    replaced = _latest_versions(view).get(purpose.name)
    if replaced and not state.PURPOSE.iri(view, registry.PURPOSES + purpose.key):
        prefix = registry.case_subject(replaced, "")
        names.update(case.name.removeprefix(prefix) for case in view.journal.subjects(prefix))
        content["replaces"] = replaced
        content["continues"] = _silences_shared(purpose, registry.declared(view, replaced))

    receipt = received_at(now.astimezone(UTC))
    subjects = [registry.case_subject(purpose.key, name) for name in sorted(names)]
    return [commands.START_TIMERS.command(subject, content, receipt=receipt) for subject in subjects]


def _silences_shared(purpose: Purpose, earlier: Purpose) -> list[str]:
    """Name the silences that two versions both have, of the same types of event."""
    watched = {timer.name: set(timer.silence) for timer in earlier.timers if timer.silence}
    return sorted(timer.name for timer in purpose.timers if watched.get(timer.name) == set(timer.silence))
