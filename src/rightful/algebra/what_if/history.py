"""Reading a store's history as steps. Follow-ups are left out, since running the steps makes them again."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from rightful.algebra import approvals, commands, records
from rightful.algebra.followups import ANNOUNCED
from rightful.algebra.ingestion.rematching import WRITTEN
from rightful.algebra.purposes.model import Purpose
from rightful.algebra.purposes.prefixes import reads_loads
from rightful.algebra.registry import CASES, FOR_LINK, REFUSED, RELATIONSHIP, declared, purpose_keys
from rightful.algebra.row_grounds import grounds_in
from rightful.algebra.timers.due import UNTIL, is_firing
from rightful.algebra.what_if.counterparts import call_of, cause_of, places
from rightful.algebra.what_if.loads import load_steps
from rightful.algebra.what_if.steps import (
    AnswerStep,
    EnrolStep,
    EraseStep,
    RetractStep,
    RowStep,
    Step,
    TickStep,
    command_step,
)
from rightful.core.iris import Iri
from rightful.core.progress import Progress
from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.journal.journal import Journal
from rightful.ledger.command import PRECEDES, Command
from rightful.ledger.erasure.by_name import is_for_retention
from rightful.ledger.erasure.cover import describe_loss
from rightful.ledger.loads.commands import LOAD_PREFIX, SHAPES, listed_subjects
from rightful.ledger.signing import ENROL
from rightful.ledger.view import View
from rightful.provenance.approvals.answers import Answer

_STEPS_PER_REPORT = 256


def read_history(journal: Journal, tried: Purpose | None = None) -> Iterator[Step]:
    """Yield the steps of a store's history, in order. `tried` is a purpose that will run on it too."""
    view = View(journal)
    purposes = [declared(view, key) for key in purpose_keys(journal)]
    if tried:
        purposes.append(tried)
    with_loads = any(map(reads_loads, purposes)) or bool(listed_subjects(view, SHAPES))
    for entry in journal.entries():
        command = Command.stored_in(entry.body)
        if command.subject.startswith(LOAD_PREFIX):
            if with_loads:
                yield from load_steps(entry, view)
        elif command.kind == "retract":
            yield from _retract_steps(entry.position, command, journal)
        elif step := _step_of(entry, command, view):
            yield step


def with_progress(history: Iterable[Step], last_position: int, progress: Progress | None) -> Iterator[Step]:
    """Yield the same steps, and now and then report how far they have come."""
    for count, step in enumerate(history):
        if progress and count % _STEPS_PER_REPORT == 0:
            progress(step["position"], last_position)
        yield step
    if progress:
        progress(last_position, last_position)


def _step_of(entry: Entry, command: Command, view: View) -> Step | None:
    """Make the step for an entry, or return None if the entry has no bearing on actions or is a follow-up."""
    position = entry.position
    if FOR_LINK in command.receipt:
        # The row that needed the link makes it again, perhaps to another IRI.
        return None
    if is_firing(command):
        return _tick_step(position, command)
    if commands.OBSERVE.matches(command) or commands.REFUSE.matches(command):
        return _row_step(position, command)
    if ENROL.matches(command):
        return EnrolStep(position=position, step="enrol", subject=command.subject, roles=command.content["roles"])
    if commands.ANSWER.matches(command):
        return _answer_step(position, command, view)
    if command.kind == "erase":
        if is_for_retention(entry):
            return None  # It takes nothing that a purpose has read.
        erasure = f"{entry.header.transaction[:10]}/Erasure1"
        return EraseStep(position=position, step="erase", record=erasure, reason=describe_loss(entry))
    if commands.REGISTER.matches(command) and view.erasures:
        return command_step(position, _without_erased_relations(command, entry, view))
    return command_step(position, command)


def _tick_step(position: int, firing: Command) -> TickStep | None:
    if PRECEDES in firing.receipt:
        # The event that came after it fires it again.
        return None
    return TickStep(
        position=position,
        step="tick",
        subject=firing.subject,
        time=firing.content["time"],
        received=firing.receipt["received"],
        until=firing.receipt[UNTIL],
    )


def _row_step(position: int, command: Command) -> RowStep | None:
    receipt = command.receipt
    if ANNOUNCED in receipt or command.content.get("reason") in ("breaks-shape", "withdrawn"):
        return None
    row_id = str(command.id)
    if commands.REFUSE.matches(command):
        # Without its reason, a refusal has the id under which the row was accepted later, so the row counts once.
        row_id = row_id.removeprefix(f"{command.content['reason']}:")
    step = RowStep(
        position=position,
        step="row",
        purpose=command.content["purpose"],
        id=row_id,
        file=receipt["file"],
        line=receipt["line"],
        payload=receipt["payload"],
        received=receipt["received"],
    )
    for key in ("candidate", "decimal", "fold", "unreadable", "message"):
        if key in receipt:
            step[key] = receipt[key]
    if WRITTEN in receipt:
        step["candidate"] = receipt[WRITTEN]
    return step


def _answer_step(position: int, command: Command[commands.PurposeAnswerContent], view: View) -> AnswerStep:
    content = command.content
    statement = Answer(content["statement"], content["signature"]).read()
    request = approvals.read_request(view, statement.request)
    return AnswerStep(
        position=position,
        step="answer",
        subject=command.subject,
        purpose=content["purpose"],
        call=call_of(request, view),
        record=request.iri.short,
        verdict=statement.verdict,
        by=statement.by,
        reason=statement.reason,
        received=command.receipt["received"],
    )


def _retract_steps(position: int, command: Command, journal: Journal) -> Iterator[RetractStep]:
    """Yield the retraction of one of the algebra's records. A history has no tool's results, so their rows stand in."""
    retracted: Iri = Iri(command.content["record"])
    if command.subject.startswith((CASES, REFUSED)) or retracted.kind in ("EntityMerge", "SourceTrust"):
        yield _retract_step(position, command, journal, retracted=retracted)
        return
    for row in _rows_made_from(journal, retracted):
        yield _retract_step(position, command, journal, retracted=row)


def _rows_made_from(journal: Journal, result: Iri) -> Iterator[Iri]:
    holder = journal.entry(result.transaction)
    assert holder, "a record that was retracted has an entry"
    for position in sorted(journal.dependants(holder.position)):
        entry = next(journal.entries(position - 1, position))
        row = commands.OBSERVE.stored_in(entry.body)
        if row and result in grounds_in(row.receipt):
            minted = turtle.read(entry.header.transaction, entry.body.turtle)
            yield next(record.iri for record in minted if isinstance(record, records.RawData))


def _retract_step(position: int, command: Command, journal: Journal, *, retracted: Iri) -> RetractStep:
    cause = cause_of(journal, retracted)
    place_by_record = dict(places(journal, cause))
    step = RetractStep(
        position=position,
        step="retract",
        cause=cause.position,
        place=place_by_record[retracted],
        record=retracted.short,
        reason=command.content["reason"],
        by=command.content["by"],
        received=command.receipt["received"],
    )
    firing = Command.stored_in(cause.body)
    if is_firing(firing):
        step["timer"] = [firing.subject, str(firing.id)]
    return step


def _without_erased_relations(command: Command[commands.RegisterContent], entry: Entry, view: View) -> Command:
    """Drop a registration's relationships to entities that are gone, as it could not run again with them."""
    gone = set()
    for record in turtle.read(entry.header.transaction, entry.body.turtle):
        if isinstance(record, records.Profile):
            gone |= {RELATIONSHIP + name for name, related in record.relationships.items() if view.erased(related)}
    content = command.content.copy()
    content["facts"] = {term: value for term, value in content["facts"].items() if term not in gone}
    return replace(command, content=content)
