"""A store's history in a form that can run in another store: plain JSON, in which no step depends on an IRI.

A step is what came from outside. Sequels are left out, since running the steps makes them again. A step's `position`
is that of its entry, and is how a later retraction refers to it.
"""

import json
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, takewhile
from typing import Any, TypeAlias

from rightful.algebra import approvals
from rightful.algebra.followups import SEQUEL
from rightful.algebra.what_if.actions import as_json
from rightful.core.iris import Iri
from rightful.graph import turtle
from rightful.journal.entries import Entry
from rightful.journal.journal import Journal
from rightful.ledger.command import Command
from rightful.ledger.erasure.whole import loss
from rightful.ledger.view import View
from rightful.provenance.approvals.answers import Answer

Step: TypeAlias = dict[str, Any]

_COPIED = ("declare", "register", "identify", "declare-arrow", "remove-arrow")
_ROWS = ("observe", "refuse")


def steps(journal: Journal) -> Iterator[Step]:
    view = View(journal)
    for entry in journal.entries():
        command = Command.stored_in(entry.body)
        if command.kind == "erase":
            said = {"record": f"{entry.header.transaction[:10]}/Erasure1", "reason": loss(entry)}
            yield {"position": entry.position, "step": "erase", **said}
        elif step := _step(_without_erased(command, entry, view), journal, view):
            yield {"position": entry.position, **step}


def _without_erased(command: Command, entry: Entry, view: View) -> Command:
    """A registration cannot run again with a relation to an entity that is gone."""
    if command.kind != "register" or not view.erasures:
        return command
    held = [each.under("rel:") for each in turtle.read(entry.header.transaction, entry.body.turtle)]
    gone = {f"rel:{name}" for relations in held for name, iri in relations.items() if view.erased(iri)}
    facts = {term: value for term, value in command.content["facts"].items() if term not in gone}
    return replace(command, content={**command.content, "facts": facts})


def _step(command: Command, journal: Journal, view: View) -> Step | None:
    kind, content, receipt = command.kind, command.content, command.receipt
    if kind in _COPIED:
        return {"step": kind, "subject": command.subject, "content": content, "receipt": receipt}
    if kind in _ROWS and SEQUEL not in receipt:
        # Without its reason, a refusal has the id under which the row was accepted later, so the row counts once.
        identifier = str(command.id).removeprefix(f"{content['reason']}:" if kind == "refuse" else "")
        return {"step": "row", "purpose": content["purpose"], "id": identifier, **receipt}
    if kind == "enrol":
        return {"step": kind, "subject": command.subject, "roles": content["roles"]}
    from rightful.gate.state import GATE
    from rightful.memory.branches import MEMORY

    if kind == "retract" and not command.subject.startswith((MEMORY, GATE)):  # No action rests on those.
        iri = Iri(content["record"])
        cause = _cause(journal, iri)
        place = next(place for record, place in places(journal, cause) if record == iri)
        said = {"reason": content["reason"], "by": content["by"], "received": receipt["received"]}
        return {"step": kind, "cause": cause.position, "place": place, "record": iri.short, **said}
    if kind == "answer":
        statement = Answer(content["statement"], content["signature"]).read()
        request = approvals.read_request(view, statement.request)
        call = {"subject": command.subject, "purpose": content["purpose"], "call": call_of(request, view)}
        said = {"verdict": statement.verdict, "by": statement.by, "reason": statement.reason}
        return {"step": kind, **call, **said, "record": request.iri.short, "received": receipt["received"]}
    return None


def _is_sequel(entry: Entry) -> bool:
    return SEQUEL in json.loads(entry.body.receipt)


def _cause(journal: Journal, iri: Iri) -> Entry:
    """The entry of the step that led to a record. Sequels follow their cause with nothing between."""
    entry = journal.entry(iri.transaction)
    assert entry
    while _is_sequel(entry):
        entry = next(journal.entries(entry.position - 2, entry.position - 1))
    return entry


def places(journal: Journal, cause: Entry) -> Iterator[tuple[Iri, list[Any]]]:
    """Each record that a step led to, with its place: the purpose, the sequel, its class, its name and its rank."""
    seen: list[list[Any]] = []
    for entry in chain([cause], takewhile(_is_sequel, journal.entries(cause.position))):
        content = Command.stored_in(entry.body).content
        sequel = None if entry is cause else content.get("event") or content.get("from")
        for record in turtle.read(entry.header.transaction, entry.body.turtle):
            # A row is the same raw data, whatever a version calls its event.
            name = None if record.type == "alg:RawData" else record.get("core:name")
            seen.append([content.get("purpose"), sequel, record.iri.kind, name])
            yield record.iri, [*seen[-1], seen.count(seen[-1])]


def call_of(request: approvals.AnyRequest, view: View) -> dict[str, Any]:
    """What a request asks of its approver. An action that it would retract is known by its time."""
    asked = approvals.particulars(request)
    if "alg:retracts" in asked:
        asked["alg:retracts"] = view.record(asked["alg:retracts"])["prov:generatedAtTime"]
    return as_json({"slot": approvals.slot_of(request), **asked})
