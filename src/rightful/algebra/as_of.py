"""`why`, for an entity: what stood for it now or at a past time.

A case's entries are in order of both its clock and their receipt, so a binary search finds either kind of time.
"""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime
from itertools import product
from typing import NamedTuple

from rightful.algebra import commands, records, state
from rightful.algebra.explain import line
from rightful.algebra.merges import names_merged_with
from rightful.algebra.outcomes import Outcome, main_result
from rightful.algebra.registry import IDENTITIES, case_subject, identifiers, purpose_keys, resolve
from rightful.core.errors import BadInput, StorageFailure, suggest
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.spelling import has_surrogate
from rightful.core.times import given_time, show_time
from rightful.graph import turtle
from rightful.journal.entries import Entry, Subject
from rightful.journal.journal import Journal
from rightful.ledger.command import Command
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.ledger.withdrawals import withdrawal_of
from rightful.provenance import walker
from rightful.provenance.describers import Question
from rightful.provenance.explanation import Explanation

_EARLIEST = datetime.min.replace(tzinfo=UTC)


class _Moment(NamedTuple):
    """The time that is asked about. At most one of the two is given, and with neither it is now."""

    at: datetime | None
    known_at: datetime | None

    def describe(self) -> str:
        if self.at:
            return f"at {show_time(self.at)}"
        if self.known_at:
            return f"as known at {show_time(self.known_at)}"
        return "as it stands"


def explain_entity(
    session: Session,
    identifier: str,
    *,
    purpose: str | None = None,
    at: datetime | str | None = None,
    known_at: datetime | str | None = None,
    complete: bool = False,
) -> Explanation:
    """Explain, for each case on an entity, the result that stood at a time and the latest action up to then.

    Args:
        session: The open store.
        identifier: Any name of the entity.
        purpose: Only the cases under this purpose, which is NAME or NAME@VERSION.
        at: The event time to ask about. A time without a zone is UTC.
        known_at: In place of `at`: count only what had been received by this time.
        complete: Show every signal, and not only the latest.

    Returns:
        The entity, with a line for each purpose below it.

    Raises:
        BadInput: The store has no such entity or purpose, or a time cannot be read.
    """
    moment = _Moment(at=given_time(at), known_at=given_time(known_at))
    journal = session.journal()
    with journal.reading():
        view = session.view()
        entity = _find_entity(view, journal, identifier)
        cases = []
        names = [entity.name, *names_merged_with(view, entity.name)]
        for key, name in product(_matching_purposes(journal, purpose), names):
            subject = view.subject(case_subject(key, name))
            if subject.version:
                case = _Case(view, subject, moment=moment, complete=complete)
                title = key if name == entity.name else f"{key}, as {name}"
                cases.append(Explanation("purpose", title, because=case.explain()))
        merges = _merge_lines(view, names)
    if not cases:
        cases.append(Explanation("purpose", f"no case under {purpose or 'any purpose'}"))
    facts = {"at": moment.at, "knownAt": moment.known_at}
    return Explanation(label=entity.name, text=moment.describe(), id=entity.iri, facts=facts, because=merges + cases)


def _merge_lines(view: View, names: list[str]) -> list[Explanation]:
    """Give a line for each merge that one of some entities has been part of, oldest first."""
    iris = {iri for name in names for iri in state.merges_of(view, IDENTITIES + name) if not view.erased(iri)}
    lines = []
    for merged in sorted(view.records(iris), key=lambda merged: merged.generated_at_time):
        label, text = line(view, merged)
        if withdrawal_of(view, merged.iri):
            text += "  WITHDRAWN"
        lines.append(Explanation(label, text, id=merged.iri))
    return lines


def _find_entity(view: View, journal: Journal, identifier: str) -> records.Entity:
    entity = None if has_surrogate(identifier) else resolve(view, identifier)
    if entity is None:
        hint = suggest(identifier, identifiers(journal))
        raise BadInput("unknown-entity", f"{identifier!r} is not registered.{hint}")
    return entity


def _matching_purposes(journal: Journal, wanted: str | None) -> list[str]:
    """List, as NAME@VERSION, the store's purposes that match what was asked for."""
    names_by_key = {key: key.partition("@")[0] for key in purpose_keys(journal)}
    if wanted is None:
        return list(names_by_key)
    keys = [key for key, name in names_by_key.items() if wanted in (key, name)]
    if not keys:
        choices = names_by_key.keys() if "@" in wanted else names_by_key.values()
        raise BadInput("unknown-purpose", f"The purpose {wanted!r} is not in this store.{suggest(wanted, choices)}")
    return keys


class _Case:
    """One entity under one version of a purpose, up to a time."""

    def __init__(self, view: View, subject: Subject, *, moment: _Moment, complete: bool) -> None:
        assert view.journal
        self._view = view
        self._journal = view.journal
        self._subject = subject
        self._moment = moment
        self._complete = complete
        self._version = self._version_at(moment)

    def explain(self) -> list[Explanation]:
        """Give two lines: the result that stood, and the latest action."""
        no_action = Explanation("latest action", "none yet")
        latest = self._first_with_outcome(self._back_from(self._version))
        if not latest:
            return [Explanation("result", "none yet"), no_action]

        result = self._explain_entry("result", latest)
        acted = self._first_with_outcome(self._entries_with_actions())
        if not acted:
            return [result, no_action]
        if acted == latest:
            return [result, replace(result, label="latest action", because=())]
        return [result, self._explain_entry("latest action", acted)]

    def _explain_entry(self, label: str, entry_records: list[Record]) -> Explanation:
        question = Question(
            view=self._view,
            record=main_result(entry_records),
            siblings=entry_records,
            complete=self._complete,
            known_at=self._moment.known_at,
        )
        answer = walker.explain(question)
        return replace(answer, label=label, text=f"{answer.label} {answer.text}")

    def _version_at(self, moment: _Moment) -> int:
        """Count the case's entries up to a time."""
        versions = range(1, self._subject.version + 1)
        if moment.at:
            return bisect_right(versions, moment.at, key=self._clock_after)
        if moment.known_at:
            return bisect_right(versions, moment.known_at, key=self._received)
        return self._subject.version

    def _entry(self, version: int) -> Entry:
        entry = self._journal.entry_by_version(self._subject.key, version)
        if entry is None:
            message = f"Entry {version} of {self._subject.name} is gone. Run `rightful verify`."
            raise StorageFailure("missing-entry", message)
        return entry

    def _back_from(self, version: int) -> Iterator[Entry]:
        return map(self._entry, range(version, 0, -1))

    def _received(self, version: int) -> datetime:
        command = Command.stored_in(self._entry(version).body)
        return datetime.fromisoformat(command.receipt["received"])

    def _clock_after(self, version: int) -> datetime:
        """Give the case's clock after an entry. A retraction or an answer leaves it where it was."""
        for entry in self._back_from(version):
            slots = entry.body.read_effects().live.get(state.CONTEXT.group, {})
            if filled := slots.get(state.CONTEXT.name):
                context: Iri[records.Context] = Iri(filled)
                return self._view.record(context).generated_at_time
        return _EARLIEST

    def _entries_with_actions(self) -> Iterator[Entry]:
        """Give the entries that emitted an action, newest first."""
        # Search the store's actions or the case's entries, whichever are fewer.
        actions = self._journal.listed("Action", limit=self._version)
        candidates: Iterator[Entry | None]
        if len(actions) < self._version:
            candidates = (self._journal.entry(action.transaction) for action in actions)
        else:
            candidates = self._back_from(self._version)

        for entry in candidates:
            if entry is None or entry.header.subject != self._subject.key or entry.header.version > self._version:
                continue
            if any(Iri(iri).kind == "Action" for iri in entry.body.read_effects().listed):
                yield entry

    def _first_with_outcome(self, entries: Iterator[Entry]) -> list[Record]:
        """Give the records of the first entry that has an outcome in time. An answer's can be ahead of the clock."""
        at = self._moment.at
        for entry in entries:
            if commands.CARRY_OVER.stored_in(entry.body):
                continue
            entry_records = turtle.read(entry.header.transaction, entry.body.turtle)
            times = [record.generated_at_time for record in entry_records if isinstance(record, Outcome)]
            if times and (at is None or max(times) <= at):
                return entry_records
        return []
