"""The clauses that were not required of a call. Its entry leaves them out, and they are made when it is read.

A clause's id gives its place among the six, so `Clause5` is `grounds` whichever others are stored. A stored judgement
names its stored clauses, and any other was not required. An entry of 0.1.0 has all six, so nothing is added to it.
"""

from collections.abc import Callable, Sequence
from typing import get_args

from rightful.core.iris import SCHEME, Iri
from rightful.core.records import Record
from rightful.gate.records import Clause, ClauseName, Judgement
from rightful.graph import turtle

CLAUSE_NUMBERS: dict[ClauseName, int] = {name: number for number, name in enumerate(get_args(ClauseName), 1)}
"""The number in the id of each clause."""
_JUDGEMENT = "Judgement1"
"""The name of a call's judgement, of which its entry has just one."""


def read(iri: Iri, find_stored: Callable[[Iri], Record | None]) -> Record | None:
    """Give a judgement that rests on all six clauses, or a clause whether it is stored or not."""
    record = find_stored(iri)
    if isinstance(record, Judgement):
        return _on_all_clauses(record)
    if record is not None:
        return record
    judgement = find_stored(Iri(f"{SCHEME}{iri.transaction}/{_JUDGEMENT}"))
    if not isinstance(judgement, Judgement):
        return None
    return next((clause for clause in _left_out(judgement.iri, judgement.grounds) if clause.iri == iri), None)


def completed(stored: Sequence[Record]) -> list[Record]:
    """List an entry's records as they would be if it stored all six clauses."""
    clauses = [record for record in stored if isinstance(record, Clause)]
    records: list[Record] = []
    for record in stored:
        if isinstance(record, Judgement):
            clauses += _left_out(record.iri, record.grounds)
            records += sorted(clauses, key=lambda clause: clause.iri)
            records.append(_on_all_clauses(record))
        elif not isinstance(record, Clause):
            records.append(record)
    return records


def statements(transaction: str, body: str) -> str:
    """Write in Turtle the clauses that a body leaves out, and that its judgement rests on them."""
    judgement: Iri = Iri(f"{SCHEME}{transaction}/{_JUDGEMENT}")
    line = turtle.line_of(judgement, body)
    if line is None:
        return ""
    clauses = _left_out(judgement, turtle.grounds(transaction, line))
    links = [f"<{_JUDGEMENT}> prov:wasDerivedFrom <{clause.iri.local}> .\n" for clause in clauses]
    return turtle.write(transaction, clauses) + "".join(links)


def _clause_iris(judgement: Iri) -> dict[ClauseName, Iri[Clause]]:
    base = f"{SCHEME}{judgement.transaction}/Clause"
    return {name: Iri(f"{base}{number}") for name, number in CLAUSE_NUMBERS.items()}


def _left_out(judgement: Iri, stored_grounds: Sequence[str]) -> list[Clause]:
    return [
        Clause(name=name, state="not-required").name_as(iri)
        for name, iri in _clause_iris(judgement).items()
        if iri not in stored_grounds
    ]


def _on_all_clauses(judgement: Judgement) -> Record:
    grounds = (judgement.intent, *_clause_iris(judgement.iri).values())
    return judgement.with_properties({**judgement.properties, "prov:wasDerivedFrom": grounds})
