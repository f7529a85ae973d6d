"""What can be erased of the gate: a whole conversation, or the calls in any conversation that are about an entity.

A call is about an entity if the argument that its tool's `entity` gives names it. It takes its steps with it.
"""

import json
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import datetime
from typing import Any, TypeAlias

from rightful.algebra.erasure import ENTITY, EntityNames
from rightful.algebra.spellings import Spellings
from rightful.core.iris import Iri
from rightful.gate import commands, state
from rightful.gate.calls import name_in
from rightful.gate.delegation.lineage import ancestors
from rightful.gate.outlasting import marking_commands
from rightful.gate.policy import stored_policy
from rightful.gate.tool_names import covers
from rightful.harness import state as turns
from rightful.harness.conversation.erasure import steps_of_calls
from rightful.harness.records import CallProposed
from rightful.journal.entries import Subject
from rightful.journal.journal import Journal
from rightful.ledger.command import Command
from rightful.ledger.erasure.partial import Part
from rightful.ledger.erasure.targets import Erasable, Target, Targets
from rightful.ledger.view import View
from rightful.ledger.withdrawals import LATEST_WITHDRAWAL
from rightful.provenance.approvals.answers import Answer

_LASTING_GROUPS = (state.TRIED, LATEST_WITHDRAWAL)
"""`not-after` must go on binding, and the conversation's other retractions must still be found."""

_IsAbout: TypeAlias = Callable[[str, Mapping[str, Any]], bool]
"""Says, of a tool and its arguments, whether the call is about the entity."""


class _ConversationsAndCalls(Erasable):
    def targets_of(self, view: View, subject: str) -> Mapping[str, Collection[str]]:
        """Return the conversation that a subject holds, and its ancestors, which take their sub-agents with them."""
        if not subject.startswith(state.CONVERSATIONS):
            return {}
        return {name: [name.removeprefix(state.CONVERSATIONS)] for name in (subject, *ancestors(view, subject))}

    def add_target_without_subject(self, journal: Journal, name: str, targets: Targets) -> None:
        """Add the entities that a name may mean and that calls are about, though they were never registered."""
        value = name.removeprefix(ENTITY)
        entities = Spellings(View(journal)).owners_of(value)
        if len(entities) != 1:
            entities.add(value)
        for entity in entities:
            title = ENTITY + entity
            if title not in targets and _calls_about(journal, Target(title, [])):
                targets.add(title, names=[name])

    def parts_of(self, journal: Journal, target: Target) -> list[Part]:
        """Return the calls that are about an entity."""
        if not target.title.startswith(ENTITY):
            return []
        return _calls_about(journal, target)

    def outlasting(self, view: View, subjects: Collection[Subject], now: datetime) -> list[Command]:
        """Return the command that marks the conversations, so that none gains by being erased."""
        return marking_commands(view, subjects, now)

    def unconfirmed_among(self, journal: Journal, target: Target, parts: Collection[Part]) -> list[str]:
        """Return the attempts that would be erased while nobody knows whether they took effect."""
        subjects = {subject.name for subject in target.subjects}
        transactions = {transaction for part in parts for transaction in part.versions}
        attempts: list[str] = []
        for subject, attempt in state.all_unconfirmed(journal):
            if subject in subjects or attempt.transaction in transactions:
                attempts.append(attempt)
        return attempts


ERASABLE: Erasable = _ConversationsAndCalls()


def _calls_about(journal: Journal, entity: Target) -> list[Part]:
    """Find, in each conversation, the calls that are about an entity, with their steps."""
    arguments = _entity_arguments(View(journal))
    if not arguments:
        return []
    its_names = EntityNames(journal, entity)

    def is_about(tool: str, given: Mapping[str, Any]) -> bool:
        return any(its_names.includes(name) for name in _entities_named_by(tool, given, arguments))

    def is_proposed_about(proposal: CallProposed) -> bool:
        return is_about(proposal.tool_name, json.loads(proposal.text))

    parts = {part.subject.key: part for part in _judged_calls(journal, is_about)}
    for prefix in (state.CONVERSATIONS, turns.first_revision_subject("")):
        for subject in journal.subjects(prefix):
            if steps := steps_of_calls(journal, subject, is_proposed_about):
                parts[subject.key] = _joined(parts.get(subject.key), steps)
    return list(parts.values())


def _joined(judged: Part | None, steps: Part) -> Part:
    """Make one part of a conversation's judged calls and its steps. Most calls are among both."""
    if judged is None:
        return steps
    versions = judged.versions | steps.versions
    return replace(judged, versions=versions, calls=max(judged.calls, steps.calls), restoration=steps.restoration)


def _judged_calls(journal: Journal, is_about: _IsAbout) -> list[Part]:
    """Find the gate's own entries on an entity's calls, with their answers, outcomes and evidence."""
    conversations = {subject.key: subject for subject in journal.subjects(state.CONVERSATIONS)}
    calls: Counter[int] = Counter()
    versions: dict[int, dict[str, int]] = {}
    for entry in journal.entries():
        key = entry.header.subject
        if key not in conversations:
            continue
        command = Command.stored_in(entry.body)
        call = command.content["call"] if commands.DECIDE.matches(command) else None
        if call and is_about(call["tool"], call["arguments"]):
            calls[key] += 1
        elif not _follows(command, versions.get(key, {})):
            continue
        versions.setdefault(key, {})[entry.header.transaction] = entry.header.version
    return [
        Part(subject=conversations[key], versions=versions[key], lasting_groups=_LASTING_GROUPS, calls=count)
        for key, count in calls.items()
    ]


def _entity_arguments(view: View) -> dict[str, set[str]]:
    """Return each tool's `entity` in any stored policy, so that adding the key also reaches the tool's older calls."""
    arguments: dict[str, set[str]] = {}
    for record in view.records(state.all_policies(view)):
        for tool in stored_policy(view, record).every_rule:
            if tool.entity:
                arguments.setdefault(tool.name, set()).add(tool.entity)
    return arguments


def _entities_named_by(tool: str, given: Mapping[str, Any], arguments: dict[str, set[str]]) -> list[str]:
    """Return the entities that a call of a tool names in the arguments that it is given."""
    names = []
    for entry, entity_arguments in arguments.items():
        if covers(entry, tool):
            names += [name_in(given, argument) for argument in entity_arguments]
    return [name.strip() for name in names if name]


def _follows(command: Command, transactions: Collection[str]) -> bool:
    """Say whether a command is about a record of one of these transactions."""
    followed = record_followed_by(command) if transactions else None
    return followed is not None and followed.transaction in transactions


def record_followed_by(command: Command) -> Iri | None:
    """Return the record of a call that a command is about, if it is of a kind that follows a call."""
    if command.kind not in commands.FOLLOWING_A_CALL:
        return None
    if commands.ANSWER.matches(command):
        return Iri(Answer(**command.content).read().request)
    return Iri(next(command.content[name] for name in ("attempt", "judgement", "record") if name in command.content))
