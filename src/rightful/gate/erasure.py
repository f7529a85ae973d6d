"""Finding the calls that go when an entity is erased: those whose argument `entity` names it."""

from collections.abc import Callable, Collection
from dataclasses import dataclass

from rightful.core.iris import Iri
from rightful.gate.calls import TRIED, name_in
from rightful.gate.effects import UNCONFIRMED
from rightful.gate.policy import GATE, stored
from rightful.journal.entries import Subject
from rightful.journal.journal import Journal
from rightful.ledger.command import Command
from rightful.ledger.erasure.partial import Part
from rightful.ledger.view import View
from rightful.provenance.approvals.answers import Answer
from rightful.provenance.withdrawals import LATEST_WITHDRAWAL

_FOLLOWING_A_CALL = frozenset(
    {"gate-answer", "gate-identify", "gate-outcome", "gate-reconcile", "gate-returned", "gate-label", "retract"}
)
"""The kinds of command that are about a call, or about what came of it, and name it by a record."""


@dataclass(frozen=True)
class CallsAbout:
    """An entity's calls in one conversation. `part` has their entries, with their answers, outcomes and evidence."""

    count: int
    part: Part


def calls_about(journal: Journal, is_its_name: Callable[[str], bool]) -> list[CallsAbout]:
    """Find, in each conversation, the calls that are about an entity."""
    conversations = {subject.key: subject for subject in journal.subjects(f"{GATE}/")}
    arguments = _entity_arguments(View(journal))
    counts: dict[int, int] = {}
    versions: dict[int, dict[str, int]] = {}
    for entry in journal.entries() if arguments else ():
        key = entry.header.subject
        if key not in conversations:
            continue
        command = Command.stored_in(entry.body)
        if any(map(is_its_name, _entities_of(command, arguments))):
            counts[key] = counts.get(key, 0) + 1
        elif not _follows(command, versions.get(key, {})):
            continue
        versions.setdefault(key, {})[entry.header.transaction] = entry.header.version
    # `not-after` must go on binding, and the conversation's other retractions must still be found.
    lasting_groups = (TRIED, LATEST_WITHDRAWAL)
    return [CallsAbout(counts[key], Part(conversations[key], versions[key], lasting_groups)) for key in counts]


def unconfirmed_among(journal: Journal, subjects: Collection[Subject], parts: Collection[Part]) -> list[str]:
    """List the attempts that would be erased while nobody knows whether they took effect."""
    names = {subject.name for subject in subjects}
    runs = {run for part in parts for run in part.versions}
    return [
        attempt
        for name, attempt in journal.state_everywhere(UNCONFIRMED)
        if name in names or attempt.transaction in runs
    ]


def _entity_arguments(view: View) -> dict[str, set[str]]:
    """Return each tool's `entity` in any stored policy, so that adding the key also reaches the tool's older calls."""
    arguments: dict[str, set[str]] = {}
    for record in view.records(view.state(GATE, "policies").values()):
        for name, tool in stored(view, record).tools.items():
            if tool.entity:
                arguments.setdefault(name, set()).add(tool.entity)
    return arguments


def _entities_of(command: Command, arguments: dict[str, set[str]]) -> list[str]:
    """Return the entities that a command names, if it is a call."""
    if command.kind != "gate-decide":
        return []
    call = command.content["call"]
    names = [name_in(call["arguments"], argument) for argument in arguments.get(call["tool"], ())]
    return [name.strip() for name in names if name]


def _follows(command: Command, runs: Collection[str]) -> bool:
    """Say whether a command is about a record of one of these runs."""
    if not runs or command.kind not in _FOLLOWING_A_CALL:
        return False
    if command.kind == "gate-answer":
        about = Answer(**command.content).read().request
    else:
        about = next(command.content[name] for name in ("attempt", "judgement", "record") if name in command.content)
    return Iri(about).transaction in runs
