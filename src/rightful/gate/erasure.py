"""Finding the calls that go when an entity is erased: those whose argument `entity` names it."""

from collections.abc import Collection
from dataclasses import dataclass

from rightful.core.records import Iri
from rightful.gate.calls import TRIED, name_in
from rightful.gate.policy import GATE, stored
from rightful.journal.entries import Entry
from rightful.journal.journal import Journal
from rightful.ledger.approvals import Answer
from rightful.ledger.command import Command, canonical
from rightful.ledger.partial_erasure import Part
from rightful.ledger.view import View
from rightful.ledger.withdrawals import LATEST_WITHDRAWAL

_FOLLOWING_A_CALL = frozenset(
    {"gate-answer", "gate-identify", "gate-outcome", "gate-reconcile", "gate-returned", "gate-label", "retract"}
)
"""The kinds of command that are about a call, or about what came of it, and name it by a record."""


@dataclass(frozen=True)
class CallsAbout:
    """An entity's calls in one conversation. `part` has their entries, with their answers, outcomes and evidence."""

    count: int
    part: Part


def calls_about(journal: Journal, names: Collection[str]) -> list[CallsAbout]:
    """Find, in each conversation, the calls whose entity has one of these names, by the policy that judged them."""
    conversations = {subject.key: subject for subject in journal.subjects(f"{GATE}/")}
    view = View(journal)
    spellings = [canonical(name)[1:-1] for name in names]
    counts: dict[int, int] = {}
    versions: dict[int, dict[str, int]] = {}
    for entry in journal.entries() if conversations else ():
        key = entry.header.subject
        if key not in conversations:
            continue
        if any(spelling in entry.body.content for spelling in spellings) and _entity_of(entry, view) in names:
            counts[key] = counts.get(key, 0) + 1
        elif not _follows(entry, versions.get(key, {})):
            continue
        versions.setdefault(key, {})[entry.header.run] = entry.header.version
    # `not-after` must go on binding, and the conversation's other retractions must still be found.
    lasting_groups = (TRIED, LATEST_WITHDRAWAL)
    return [CallsAbout(counts[key], Part(conversations[key], versions[key], lasting_groups)) for key in counts]


def _entity_of(entry: Entry, view: View) -> str | None:
    """Return the entity that an entry's call names, or None if it is no call or its tool has no `entity`."""
    command = Command.stored_in(entry.body)
    if command.kind != "gate-decide":
        return None
    call = command.content["call"]
    policy = view.slot(command.content["policy"], GATE, "policies")
    assert policy
    tool = stored(view, view.record(policy)).tools.get(call["tool"])
    name = name_in(call["arguments"], tool.entity) if tool else None
    return name.strip() if name else None


def _follows(entry: Entry, runs: Collection[str]) -> bool:
    """Say whether an entry is about a record of one of these runs."""
    if not runs:
        return False
    command = Command.stored_in(entry.body)
    if command.kind not in _FOLLOWING_A_CALL:
        return False
    if command.kind == "gate-answer":
        about = Answer(**command.content).read().request
    else:
        about = next(command.content[name] for name in ("attempt", "judgement", "record") if name in command.content)
    return Iri(about).run in runs
