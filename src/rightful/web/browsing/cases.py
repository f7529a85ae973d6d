"""Purposes, entities, and the course of an entity under a purpose."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime

from rightful.algebra.arrows import registry as arrows
from rightful.algebra.arrows.registry import Arrow
from rightful.algebra.outcomes import OUTCOMES
from rightful.algebra.purpose import ActionType, Purpose
from rightful.algebra.registry import CASES, IDENTITIES, PURPOSES, case_subject, declared, resolve
from rightful.core.errors import BadInput, suggest
from rightful.core.iris import Iri
from rightful.core.records import Record
from rightful.graph.sparql.rules import spelling
from rightful.ledger.session import Session
from rightful.web.browsing.comparisons import comparisons
from rightful.web.browsing.minted import minted


@dataclass(frozen=True)
class Listed:
    """`entries` is how many the entity has under each purpose."""

    name: str
    identifiers: list[str]
    entries: dict[str, int]


@dataclass(frozen=True)
class Mark:
    """`outcome` is `emitted`, `queued`, `proposed` or `conflict`, and `name` the action or the axes in conflict."""

    record: Iri
    time: datetime
    outcome: str
    name: str
    note: str


@dataclass(frozen=True)
class Course:
    """Each list is in order of time."""

    purpose: Purpose
    signals: list[Record]
    aggregates: list[Record]
    marks: list[Mark]


def time_of(record: Record) -> datetime:
    """A late signal belongs at its event's time."""
    time: datetime = record.get("alg:emittedAt") or record["prov:generatedAtTime"]
    return time


def needed_confidence(purpose: Purpose, action: ActionType) -> float:
    return max(purpose.policy.restricted_confidence, action.confidence)


def proposed_below(purpose: Purpose, action: ActionType) -> float | None:
    """The confidence under which an action that would be emitted is only proposed, if there is one."""
    full, gate = purpose.policy.full_confidence, action.approval
    asked = (gate.by != "none" and not gate.when) if gate else action.reversibility == "irreversible"
    if asked or purpose.policy.advisory:
        return None
    return full if action.reversibility != "reversible" and needed_confidence(purpose, action) < full else None


def thresholds(purpose: Purpose, axis: str | None) -> dict[float, list[str]]:
    """The actions that turn on each value of an axis or, for None, of the confidence."""
    found: dict[float, list[str]] = defaultdict(list)
    for name, action in purpose.actions.items():
        bounds = {b for each in comparisons(action.when) if each.variable == spelling(axis or "") for b in each.bounds}
        for value in bounds if axis else [needed_confidence(purpose, action)]:
            found[value].append(name)
        if not axis and (full := proposed_below(purpose, action)):
            found[full].append(f"{name} unasked")
    return dict(sorted(found.items()))


def _names(session: Session, prefix: str) -> list[str]:
    return [subject.name.removeprefix(prefix) for subject in session.journal().subjects(prefix)]


def purposes(session: Session) -> list[Purpose]:
    view = session.view()
    return [declared(view, key) for key in _names(session, PURPOSES)]


def declared_arrows(session: Session) -> list[Arrow]:
    return arrows.registered(session.view())


def entities(session: Session, search: str = "", purpose: str = "") -> list[Listed]:
    """By name: those with `search` in a name or an identifier, and with a case under `purpose`, if it is given."""
    with session.journal().reading():
        view, entries = session.view(), defaultdict[str, dict[str, int]](dict)
        for subject in session.journal().subjects(CASES):
            key, _, name = subject.name.removeprefix(CASES).partition("/")
            entries[name][key] = subject.version
        called = defaultdict[str, list[str]](list)
        for identifier in _names(session, IDENTITIES):
            entity = None if identifier in entries else resolve(view, identifier)
            called[entity["core:name"] if entity else identifier].append(identifier)
    return [
        Listed(name, [each for each in names if each != name], entries[name])
        for name, names in sorted(called.items())
        if any(search.casefold() in each.casefold() for each in names) and (not purpose or purpose in entries[name])
    ]


def latest_action(session: Session, listed: Listed) -> Record | None:
    view = session.view()
    slots = (view.state(case_subject(key, listed.name)) for key in listed.entries)
    acted = view.records(iri for each in slots for slot, iri in each.items() if slot.startswith("acted/"))
    return max(acted, key=time_of, default=None)


def entity(session: Session, identifier: str) -> Record:
    if found := resolve(session.view(), identifier):
        return found
    hint = suggest(identifier[:256], _names(session, IDENTITIES))
    raise BadInput("not-found", f"No entity is called {identifier[:256]!r}.{hint}")


def _mark(record: Record) -> Mark | None:
    if axes := record.all("alg:conflictOn"):
        note = "Signals point both ways, so it was " + ("held." if record.iri.kind == "Hold" else "marked.")
        return Mark(record.iri, time_of(record), "conflict", ", ".join(axes), note)
    if record.iri.kind not in ("Action", "QueueEntry", "Proposal"):
        return None
    note = record.get("alg:approvalState") or record.get("core:description") or ""
    return Mark(record.iri, time_of(record), OUTCOMES[record.type], record["core:name"], note)


def courses(session: Session, name: str) -> list[Course]:
    """One for each purpose that has a case on the entity."""
    found, kinds = [], ("Signal", "AggregatedMeaning", "Action", "QueueEntry", "Proposal")
    with session.journal().reading():
        view = session.view()
        for key in _names(session, PURPOSES):
            if view.subject(subject := case_subject(key, name)).version:
                read = minted(view, subject, *kinds, having=";alg:conflictOn ")
                records = sorted((each for each in read if each.iri.kind in (*kinds, "Hold")), key=time_of)
                signals, aggregates = ([each for each in records if each.iri.kind == kind] for kind in kinds[:2])
                found.append(Course(declared(view, key), signals, aggregates, list(filter(None, map(_mark, records)))))
    return found
