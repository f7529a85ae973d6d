"""A call's result, and the ways in which a later call rests on it that its cone does not show.

A call rests on any record whose retraction would have taken one of its grounds away:

| A clause that cites | Rests also on                          | Because                                           |
|---------------------|----------------------------------------|---------------------------------------------------|
| An accepted result  | Each fact that the result gave         | `after` needs them to stand, and 0.1.0 cited none |
| The user's words    | Each other fact that holds the message | `grounded` passes over words if a copy has fallen |

Nothing here writes, or reads the index.
"""

from collections.abc import Iterator

from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.gate import records
from rightful.gate.evidence.kinds import USER_WORDS
from rightful.gate.verdicts import of_class
from rightful.graph import turtle
from rightful.ledger.ids import locate
from rightful.ledger.view import View
from rightful.provenance.approvals.fates import entries_after, records_in
from rightful.provenance.describers import is_retractable


def _minted_with(view: View, iri: Iri) -> list[Record]:
    """Read all the records of a record's entry."""
    assert view.journal
    return locate(view.journal, iri.transaction).records


def attempt_of(view: View, record: Record) -> records.Attempt | None:
    """Find the attempt of the call that a record judges, makes or reports on, if that call was let through."""
    if isinstance(record, records.Outcome | records.Acceptance):
        attempt = view.record(record.attempt)
        return None if attempt.erased else attempt
    if isinstance(record, records.Judgement | records.Intent | records.Attempt):
        return next(iter(of_class(records.Attempt, _minted_with(view, record.iri))), None)
    return None


def _reported_with_outcome(view: View, attempt: records.Attempt) -> list[Record]:
    """Read the records of the entry that holds an attempt's outcome. There are none until that is reported."""
    for entry in entries_after(view, attempt.iri):
        if attempt.iri not in entry.body.turtle:
            continue
        minted = records_in(entry)
        if any(outcome.attempt == attempt.iri for outcome in of_class(records.Outcome, minted)):
            return minted
    return []


def results_of(view: View, record: Record) -> list[Record]:
    """List what was kept of a call's result, all of which can be retracted: its facts, or that its lookup failed."""
    attempt = attempt_of(view, record)
    if attempt is None:
        return []
    return [kept for kept in _reported_with_outcome(view, attempt) if is_retractable(kept)]


def _clauses_citing(view: View, ground: Iri) -> Iterator[Iri]:
    """Yield the clauses that rest directly on a record."""
    journal = view.journal
    assert journal
    cited = journal.entry(ground.transaction)
    assert cited
    for position in journal.dependants(cited.position):
        (entry,) = journal.entries(after=position - 1, until=position)
        for iri, grounds in turtle.derivations(entry.header.transaction, entry.body.turtle):
            if ground in grounds and Iri(iri).kind == "Clause":
                yield Iri(iri)


def uncited_grounds(view: View, clause: records.Clause) -> list[records.Fact]:
    """List the facts on which a clause rests without citing them. See the table above."""
    facts = []
    for ground in view.records(iri for iri in clause.grounds if iri.kind in ("Acceptance", "Fact")):
        if isinstance(ground, records.Acceptance) or _is_users_words(ground):
            facts += of_class(records.Fact, _minted_with(view, ground.iri))
    return [fact for fact in facts if fact.iri not in clause.grounds]


def reached_through(view: View, record: Record) -> list[Iri]:
    """List the other records through which something may rest on one. For a call, those that hold its result."""
    if isinstance(record, records.Fact):
        clauses = [clause for acceptance in record.was_derived_from for clause in _clauses_citing(view, acceptance)]
        return clauses + [other.iri for other in _minted_with(view, record.iri) if _is_users_words(other)]
    attempt = attempt_of(view, record)
    if attempt is None:
        return []
    reported = _reported_with_outcome(view, attempt)
    return [kept.iri for kept in reported if isinstance(kept, records.Outcome) or is_retractable(kept)]


def _is_users_words(record: Record) -> bool:
    return isinstance(record, records.Fact) and record.name == USER_WORDS.name
