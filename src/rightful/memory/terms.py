"""Readers for the terms that no one class of record owns, and for the algebra's evidence.

A branch may cite evidence, but this module does not import the algebra's classes, so it reads evidence by its terms.
A reader that returns None does so for an erased record too. The others raise `Erased`.
"""

from datetime import datetime

from rightful.core.records import Record, Value

EVIDENCE = "alg:Evidence"
_FIELD = "field:"


def _optional_text(record: Record, term: str) -> str | None:
    value = record.properties.get(term)
    if not value:
        return None
    return str(value)


def _time(record: Record, term: str) -> datetime:
    time = record.properties[term]
    assert isinstance(time, datetime)
    return time


def given_id(record: Record) -> str | None:
    """Return the id that a record has in its branch, if it has one."""
    return _optional_text(record, "mem:id")


def id_of(record: Record) -> str:
    """Return the name by which a record is cited: its id, or else its IRI."""
    return given_id(record) or str(record.iri)


def stored_digest(record: Record) -> str | None:
    """Return the digest of the operation that made a record, by which a repeat of that operation is known."""
    return _optional_text(record, "mem:digest")


def origin_of(record: Record) -> str:
    """Return the IRI that a record had in the store where it was first written."""
    return _optional_text(record, "mem:origin") or str(record.iri)


def recorded_at(record: Record) -> datetime:
    """Return the time at which a record was made."""
    return _time(record, "prov:generatedAtTime")


def evidence_name(evidence: Record) -> str:
    """Return the type of event that a piece of evidence is of."""
    return str(evidence.properties["core:name"])


def evidence_time(evidence: Record) -> datetime:
    """Return the time of the event that a piece of evidence is of."""
    return _time(evidence, "alg:time")


def evidence_fields(evidence: Record) -> dict[str, Value]:
    """Return the values of a piece of evidence, by the names that its purpose declares."""
    fields = {}
    for term, value in evidence.properties.items():
        if term.startswith(_FIELD):
            fields[term.removeprefix(_FIELD)] = value
    return fields
