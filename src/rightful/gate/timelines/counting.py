"""Counting the calls of conversations. No table has those counts, so each entry is read, but only once."""

from typing import NamedTuple

from rightful.gate import commands
from rightful.gate.timelines.families import entry_at
from rightful.graph import turtle
from rightful.harness import state as turns
from rightful.harness.transcripts.contents import IMPORT, TRACE
from rightful.journal.entries import Entry
from rightful.journal.journal import Journal
from rightful.journal.subject_positions import Place
from rightful.ledger.command import Command

REFUSALS = frozenset({"deny", "refuse"})
"""The permissions by which a recorded call was stopped."""


class Counts(NamedTuple):
    """What one subject holds, up to a version."""

    version: int = 0
    calls: int = 0
    denials: int = 0
    principals: frozenset[str] = frozenset()


class Counting:
    """One reading of the counts. It adds to those `known` by their subjects' keys, which threads may share."""

    def __init__(self, journal: Journal, known: dict[int, Counts]) -> None:
        self._journal = journal
        self._known = known

    def up_to(self, last: Place) -> Counts:
        """Count a subject's calls, up to one of its entries."""
        counts = self._known.get(last.subject, Counts())
        if counts.version > last.version:
            counts = Counts()  # Another thread has seen a later state.
        for version in range(counts.version + 1, last.version + 1):
            counts = _with_entry(counts, entry_at(self._journal, last.subject, version))
        counts = counts._replace(version=last.version)
        self._known[last.subject] = counts
        return counts


def _with_entry(counts: Counts, entry: Entry) -> Counts:
    command = Command.stored_in(entry.body)
    if commands.DECIDE.matches(command):
        return Counts(
            calls=counts.calls + 1,
            denials=counts.denials + (_outcome_in(entry) == "deny"),
            principals=counts.principals | {command.content["call"]["principal"]},
        )
    if commands.DELEGATE.matches(command):
        return counts._replace(principals=counts.principals | {command.content["to"]})
    if IMPORT.matches(command) or TRACE.matches(command):
        # A trace's later transcript takes the place of its earlier one.
        calls = [exchange for exchange in command.content["exchanges"] if exchange["call"]]
        denials = [call for call in calls if REFUSALS.intersection(call["permissions"])]
        return Counts(calls=len(calls), denials=len(denials))
    if turns.is_conversation(command.subject):
        # Release 0.1.0 did not put these calls to the gate. Any later step names its policy, and is counted there.
        if "policy" in command.receipt:
            return counts
        kinds = [name.rstrip("0123456789") for name in turtle.minted_names(entry.body.turtle)]
        calls_so_far = counts.calls + kinds.count("CallProposed")
        return counts._replace(calls=calls_so_far, denials=counts.denials + kinds.count("CallRefused"))
    return counts


def _outcome_in(entry: Entry) -> str | None:
    """Read the outcome of the call that an entry decided, without parsing its records."""
    for line in entry.body.turtle.split("\n"):
        if line.startswith("<Judgement"):
            return turtle.text_on(line, "gate:outcome")
    return None
