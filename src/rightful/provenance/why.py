"""The service behind `why`: it finds the record that somebody asks about. It reads the journal, never the index."""

from dataclasses import replace
from datetime import datetime

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.ledger.ids import locate
from rightful.ledger.session import Session
from rightful.provenance import walker
from rightful.provenance.approvals.fates import fate_of
from rightful.provenance.describers import Question, describer_of, first_result, is_result
from rightful.provenance.explanation import Explanation

SINCE = "since"
"""The label of the line that says what became of a request. It is no reason for the request."""
_DECISIONS = ("Judgement", "Action", "Decision", "Reply", "Fulfilment")
"""With no id, `why` explains the latest record of any of these classes."""


def check_options(
    *,
    id: str | None,
    entity: str | None,
    purpose: str | None,
    at: datetime | str | None,
    known_at: datetime | str | None,
) -> None:
    """Raise BadInput unless the options of `why` ask either about a record, or about an entity at one time."""
    if entity is None and any(option is not None for option in (purpose, at, known_at)):
        raise BadInput("no-entity", "--purpose, --at and --known-at ask about an entity. Name it with --entity.")
    if id is not None and entity is not None:
        raise BadInput("conflicting-options", "Give an id or --entity, not both.")
    if at is not None and known_at is not None:
        raise BadInput("conflicting-options", "Give --at or --known-at, not both.")


def why(session: Session, id: str | None = None, *, complete: bool = False) -> Explanation:
    """Explain why a record came to be, or why nothing happened.

    Args:
        session: The open store.
        id: A record or an entry. By default, the latest decision of any module.
        complete: Show the grounds that are usually left out, such as every signal and not only the latest.

    Returns:
        The record and its grounds, as a tree.

    Raises:
        BadInput: The store is empty, or the id names nothing in it.
    """
    records, record = find(session, id, _DECISIONS)
    if record is None:
        leader = first_result(records) or records[-1]
        record = describer_of(leader).main_record(records)
    elif id is None and not is_result(record):
        record = describer_of(record).main_record(records)
    explanation = walker.explain(Question(view=session.view(), record=record, siblings=records, complete=complete))
    return _with_fate(session, explanation, record)


def _with_fate(session: Session, explanation: Explanation, record: Record) -> Explanation:
    """Add a last line that says what became of a request, unless it is a first ask that still waits."""
    fate = fate_of(session, record)
    if fate is None or (fate.state == "waiting" and fate.request == record.iri):
        return explanation
    text = f"{fate.state}: {fate}"
    if fate.request != record.iri:
        text += f" It was first asked in {Iri(fate.request).short}."
    line = Explanation(label=SINCE, text=text, id=fate.answer.id if fate.answer else None)
    return replace(explanation, because=[*explanation.because, line])


def find(session: Session, id: str | None, kinds: tuple[str, ...] = ("Action",)) -> tuple[list[Record], Record | None]:
    """Find the records of the entry that an id names, and the one among them that it names, if it goes that far.

    With no id, find the latest record of one of these `kinds`, or else the latest entry.
    """
    if id is None:
        id = _latest_id(session, kinds)
    records, named = locate(session.journal(), id)
    if not records:
        raise BadInput("unknown-id", f"The run {id} made no record, so there is nothing to explain.")
    return records, named


def _latest_id(session: Session, kinds: tuple[str, ...]) -> str:
    journal = session.journal()
    newest = next(journal.entries(after=journal.last_position() - 1), None)
    if newest is None:
        raise BadInput("empty-store", f"{session.location.name} is an empty store. Fill it with `rightful run`.")

    positions: dict[str, int] = {}
    for kind in kinds:
        for iri in journal.listed(kind, limit=1):
            if entry := journal.entry(iri.transaction):
                positions[iri] = entry.position
    return max(positions, key=lambda iri: positions[iri], default=newest.header.transaction)
