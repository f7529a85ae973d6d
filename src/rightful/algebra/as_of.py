"""What stood for an entity at a past time. A case's entries are in order of both its clock and their receipt."""

from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import replace
from datetime import UTC, datetime

from rightful.algebra.explain import Explainer
from rightful.algebra.outcomes import OUTCOMES, principal
from rightful.algebra.registry import IDENTITIES, PURPOSES, case_subject, resolve
from rightful.core.errors import BadInput, StorageFailure, suggest
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.core.spelling import has_surrogate
from rightful.core.times import show_time
from rightful.graph import turtle
from rightful.journal.entries import Entry, Subject
from rightful.journal.journal import Journal
from rightful.ledger.command import Command
from rightful.ledger.view import LIVE, View
from rightful.provenance.explanation import Explanation

_EARLIEST = datetime.min.replace(tzinfo=UTC)


def explain_entity(
    view: View, identifier: str, purpose: str | None, at: datetime | None, known_at: datetime | None, complete: bool
) -> Explanation:
    """For each purpose that has a case on the entity, the result that stood then and the latest action up to then."""
    assert view.journal
    entity = None if has_surrogate(identifier) else resolve(view, identifier)
    if entity is None:
        hint = suggest(identifier, _names(view.journal, IDENTITIES))
        raise BadInput("unknown-entity", f"{identifier!r} is not registered.{hint}")
    explainer, cases = Explainer(view, complete, known_at=known_at), []
    for key in _purposes(view.journal, purpose):
        if (subject := view.subject(case_subject(key, entity["core:name"]))).version:
            cases.append(Explanation("purpose", key, because=_Case(view, subject, at, known_at).explain(explainer)))
    when = f"at {show_time(at)}" if at else f"as known at {show_time(known_at)}" if known_at else "as it stands"
    nothing = Explanation("purpose", f"no case under {purpose or 'any purpose'}")
    return Explanation(entity["core:name"], when, entity.iri, {"at": at, "knownAt": known_at}, cases or [nothing])


def _names(journal: Journal, prefix: str) -> list[str]:
    return [subject.name.removeprefix(prefix) for subject in journal.subjects(prefix)]


def _purposes(journal: Journal, wanted: str | None) -> list[str]:
    names = {key: key.partition("@")[0] for key in _names(journal, PURPOSES)}
    keys = [key for key, name in names.items() if wanted in (None, key, name)]
    if wanted is not None and not keys:
        hint = suggest(wanted, names if "@" in wanted else names.values())
        raise BadInput("unknown-purpose", f"The purpose {wanted!r} is not in this store.{hint}")
    return keys


class _Case:
    """One entity under one version of a purpose, up to a time."""

    def __init__(self, view: View, subject: Subject, at: datetime | None, known_at: datetime | None) -> None:
        assert view.journal
        self._view, self._journal, self._subject, self._at = view, view.journal, subject, at
        self._version = subject.version
        if limit := at or known_at:
            self._version = bisect_right(
                range(1, subject.version + 1), limit, key=self._clock if at else self._received
            )

    def explain(self, explainer: Explainer) -> list[Explanation]:
        def line(label: str, records: list[Record]) -> Explanation:
            answer = explainer.explain(principal(records), records)
            return replace(answer, label=label, text=f"{answer.label} {answer.text}")

        if not (latest := self._first(self._back_from(self._version))):
            return [Explanation("result", "none yet"), Explanation("latest action", "none yet")]
        result, acted = line("result", latest), self._first(self._with_actions())
        if acted == latest:
            return [result, replace(result, label="latest action", because=())]
        return [result, line("latest action", acted) if acted else Explanation("latest action", "none yet")]

    def _entry(self, version: int) -> Entry:
        if entry := self._journal.entry_by_version(self._subject.key, version):
            return entry
        raise StorageFailure(
            "missing-entry", f"Entry {version} of {self._subject.name} is gone. Run `rightful verify`."
        )

    def _back_from(self, version: int) -> Iterator[Entry]:
        return map(self._entry, range(version, 0, -1))

    def _received(self, version: int) -> datetime:
        return datetime.fromisoformat(Command.stored_in(self._entry(version).body).receipt["received"])

    def _clock(self, version: int) -> datetime:
        """The case's clock after an entry. A retraction or an answer leaves it where it was."""
        for entry in self._back_from(version):
            if context := entry.body.read_effects().live.get(LIVE, {}).get("context"):
                clock: datetime = self._view.record(Iri(context))["prov:generatedAtTime"]
                return clock
        return _EARLIEST

    def _with_actions(self) -> Iterator[Entry]:
        """The entries that emitted an action, newest first, from the store's actions or the case's entries if fewer."""
        actions = self._journal.listed("Action", limit=self._version)
        few = len(actions) < self._version
        for entry in (
            (self._journal.entry(iri.transaction) for iri in actions) if few else self._back_from(self._version)
        ):
            own = entry and entry.header.subject == self._subject.key and entry.header.version <= self._version
            if entry and own and any(Iri(iri).kind == "Action" for iri in entry.body.read_effects().listed):
                yield entry

    def _first(self, entries: Iterator[Entry]) -> list[Record]:
        """The records of the first entry that has a result in time. An answer's result can be ahead of the clock."""
        for entry in entries:
            records = turtle.read(entry.header.transaction, entry.body.turtle)
            times = [record["prov:generatedAtTime"] for record in records if record.type in OUTCOMES]
            if times and (self._at is None or max(times) <= self._at):
                return records
        return []
