"""Asking the journal: why something happened, and whether the record can be trusted. None of this needs the index."""

from datetime import datetime

from rightful.algebra.as_of import explain_entity
from rightful.algebra.explain import Explainer
from rightful.algebra.outcomes import principal
from rightful.core.errors import BadInput
from rightful.core.records import Record
from rightful.core.times import given_time
from rightful.ledger.ids import locate
from rightful.ledger.session import Session
from rightful.provenance.explanation import Explanation


def find(session: Session, id: str | None, kinds: tuple[str, ...] = ("Action",)) -> tuple[list[Record], Record]:
    """A run's records, and the one that an id names: by default the latest of these kinds, or else result."""
    journal = session.journal()
    if id is None:
        newest = next(journal.entries(after=journal.last_position() - 1), None)
        if newest is None:
            raise BadInput("empty-store", f"{session.location.name} is an empty store. Fill it with `rightful run`.")
        listed = [iri for kind in kinds for iri in journal.listed(kind, limit=1)]
        positions = {iri: entry.position for iri in listed if (entry := journal.entry(iri.transaction))}
        id = max(positions, key=positions.__getitem__) if positions else newest.header.transaction
    records, named = locate(journal, id)
    if not records:
        raise BadInput("unknown-id", f"The run {id} made no record, so there is nothing to explain.")
    return records, named or principal(records)


def why(
    session: Session,
    id: str | None = None,
    *,
    complete: bool = False,
    entity: str | None = None,
    purpose: str | None = None,
    at: datetime | str | None = None,
    known_at: datetime | str | None = None,
) -> Explanation:
    """Why a record came to be, or why nothing happened. `complete` shows every signal, not only the latest.

    With `entity` in place of an id: its result and its latest action under each purpose, or under `purpose`, which
    is NAME or NAME@VERSION. They are those of now, of the event time `at`, or of what had been received by
    `known_at`. A time without a zone is UTC.
    """
    if entity is None and (purpose, at, known_at) != (None, None, None):
        raise BadInput("no-entity", "--purpose, --at and --known-at ask about an entity. Name it with --entity.")
    if None not in (id, entity) or None not in (at, known_at):
        pair = "--at or --known-at" if id is None else "an id or --entity"
        raise BadInput("conflicting-options", f"Give {pair}, not both.")
    if entity is not None:
        at, known_at = given_time(at), given_time(known_at)
        with session.journal().reading():
            return explain_entity(session.view(), entity, purpose, at, known_at, complete)
    records, record = find(session, id, ("Judgement", "Action", "Decision", "Reply"))
    if record.type.startswith("gate:"):
        from rightful.gate import explain as gate

        asked = record if id and "/" in id else gate.main_record(records)
        return gate.explain(session.view(), asked, complete, lambda each: why(session, each.iri))
    if record.type.startswith("con:"):
        from rightful.contracts.explain import explain as explain_contracts
        from rightful.contracts.explain import main_record

        asked = record if id and "/" in id else main_record(records)
        return explain_contracts(session.view(), asked, complete)
    if record.type.startswith("mem:"):
        from rightful.memory.explain import explain as explain_memory

        asked = record if id and "/" in id else next((each for each in records if each.get("mem:id")), record)
        return explain_memory(session.view(), asked, records)
    if record.type.startswith("har:"):
        from rightful.harness import turns

        return turns.explain(session.view(), record)
    return Explainer(session.view(), complete).explain(record, records)


def actions(session: Session, limit: int | None = None) -> list[Record]:
    """The actions that were emitted, oldest first: all of them, or the latest `limit`."""
    listed = session.journal().listed("Action", limit)
    return session.view().records(reversed(listed))
