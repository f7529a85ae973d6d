"""One page of what happened in a conversation and its sub-agents'.

An entry's events never depend on which page is asked for. So a page reads its own entries, and no earlier ones.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.gate import commands
from rightful.gate.timelines.events import ConversationEvent
from rightful.gate.timelines.families import Family, entry_at, time_of
from rightful.gate.timelines.gate_events import gate_events
from rightful.gate.timelines.places import name_of
from rightful.gate.timelines.turn_events import step_events, transcript_events
from rightful.graph import turtle
from rightful.harness import state as turns
from rightful.harness.conversation.handler import STEP
from rightful.harness.records import CallFinished
from rightful.journal.entries import Entry
from rightful.journal.subject_positions import Place, places_of
from rightful.ledger.checked_entries import checked_entry
from rightful.ledger.command import Command
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.provenance.approvals.fates import fate_of

_WRITTEN_CURSOR = re.compile(r"(\d{1,19})(?:\.(\d{1,9}))?", re.ASCII)
_LEAD_IN = 5
"""How many events a page shows before the one that was asked for."""
_TALLIES_BETWEEN = 2
"""The most entries that a step writes between the gate's part and its own."""


class Cursor(NamedTuple):
    """A place in a timeline: an entry's position, and an event's number within that entry."""

    position: int
    number: int

    @staticmethod
    def read(text: str) -> "Cursor":
        """Read an event's `place`, or raise BadInput."""
        match = _WRITTEN_CURSOR.fullmatch(str(text))
        if match is None:
            raise BadInput("bad-place", f"{str(text)[:80]!r} is no place in a timeline. One looks like 1207.0.")
        return Cursor(position=int(match[1]), number=int(match[2] or 0))

    def __str__(self) -> str:
        return f"{self.position}.{self.number}"


START = Cursor(position=0, number=0)
END = Cursor(position=2**63, number=0)


class Reader:
    """Reads a family's events from any place, in either direction. It serves one reading of the journal."""

    def __init__(self, session: Session, view: View, family: Family, *, denied: bool, waiting: bool) -> None:
        """With `denied` or `waiting`, only such calls are read."""
        self._session = session
        self._view = view
        self._journal = session.journal()
        self._denied = denied
        self._waiting = waiting
        self._subjects = {place.subject: subject for subject, place in family.all_subjects().items()}
        self._places = places_of(self._journal, self._subjects)
        self._events_by_position: dict[int, list[ConversationEvent]] = {}

    def after(self, cursor: Cursor, limit: int | None) -> list[ConversationEvent]:
        """Read the first events that come after a place."""
        start = bisect_left(self._places, cursor.position, key=lambda place: place.position)
        events = (event for place in self._places[start:] for event in self._events_at(place))
        return list(islice((event for event in events if Cursor.read(event.place) > cursor), limit))

    def before(self, cursor: Cursor, limit: int | None) -> list[ConversationEvent]:
        """Read the last events that come before a place, oldest first."""
        end = bisect_right(self._places, cursor.position, key=lambda place: place.position)
        events = (event for place in reversed(self._places[:end]) for event in reversed(self._events_at(place)))
        return list(islice((event for event in events if Cursor.read(event.place) < cursor), limit))[::-1]

    def around(self, record: Iri, limit: int | None) -> list[ConversationEvent]:
        """Read the events from a little before a record on. Near the end, go further back to fill the page."""
        entry = checked_entry(self._journal, record.transaction)
        if entry.header.subject not in self._subjects:
            raise BadInput("unknown-id", f"{record.short} is not in this conversation.")
        if limit is None:
            return self.after(START, None)
        # A record that is no event, such as an attempt, stands for its entry's first.
        own_events = self._events_at(Place(entry.position, entry.header.subject, entry.header.version))
        number = next((Cursor.read(event.place).number for event in own_events if event.id == record), 0)
        lead_in = min(_LEAD_IN, limit // 2)
        following = self.after(Cursor(entry.position, number - 1), limit)
        preceding = self.before(Cursor(entry.position, number), max(lead_in, limit - len(following)))
        return [*preceding, *following][:limit]

    def _events_at(self, place: Place) -> list[ConversationEvent]:
        if place.position not in self._events_by_position:
            self._events_by_position[place.position] = list(self._read(place))
        return self._events_by_position[place.position]

    def _read(self, place: Place) -> Iterator[ConversationEvent]:
        entry = entry_at(self._journal, place.subject, place.version)
        if not self._may_be_wanted(entry):
            return
        entry = checked_entry(self._journal, entry.header.transaction)
        if entry.erased:
            return
        subject = self._subjects[place.subject]
        conversation = name_of(subject)
        assert conversation is not None
        for number, event in enumerate(self._events_in(entry, subject)):
            fate = None
            if event.outcome == "ask":
                fate = fate_of(self._session, self._view.record(Iri(event.id)))
            placed = replace(event, conversation=conversation, place=str(Cursor(place.position, number)), fate=fate)
            if self._is_wanted(placed):
                yield placed

    def _may_be_wanted(self, entry: Entry) -> bool:
        """Pass over most entries that have no wanted call, without parsing their records."""
        if not (self._denied or self._waiting):
            return True
        words = ['"deny"', '"refuse"'] if self._denied else []
        if self._waiting:
            words.append('"ask"')
        return any(word in entry.body.turtle for word in words)

    def _is_wanted(self, event: ConversationEvent) -> bool:
        if not (self._denied or self._waiting):
            return True
        is_denied = event.kind == "call" and event.outcome == "deny"
        is_waiting = event.fate is not None and event.fate.state == "waiting"
        return (self._denied and is_denied) or (self._waiting and is_waiting)

    def _events_in(self, entry: Entry, subject: str) -> list[ConversationEvent]:
        transaction = entry.header.transaction
        if turns.is_transcript(subject):
            # A trace's spans are no events, and only its latest transcript stands.
            transcript = turns.transcript(self._view, subject)
            if transcript is None or transcript.transaction != transaction:
                return []
            return transcript_events(turtle.read(transaction, entry.body.turtle))

        command = Command.stored_in(entry.body)
        minted = turtle.read(transaction, entry.body.turtle)
        if STEP.matches(command):
            events = list(step_events(minted, was_gated="policy" in command.receipt))
        else:
            events = list(gate_events(self._view, command, minted))
            if self._is_told_by_a_step(entry, command):
                # The step has the text. Only the gate knows that it was withheld.
                events = [event for event in events if event.outcome == "withheld"]
        return [replace(event, time=time_of(entry)) for event in events]

    def _is_told_by_a_step(self, entry: Entry, command: Command) -> bool:
        """Say whether an entry has words or a result that a step passed to the gate, and then stored itself."""
        if not (commands.HEAR.matches(command) or commands.OUTCOME.matches(command)):
            return False
        if not turns.is_opened(self._view, command.subject):
            return False
        for later in islice(self._journal.entries_of(entry.header.subject, entry.header.version), _TALLIES_BETWEEN + 1):
            following = Command.stored_in(later.body)
            if STEP.matches(following):
                return self._tells(later, following, command)
            if not commands.TALLY.matches(following):
                break
        return False

    def _tells(self, step: Entry, following: Command, command: Command) -> bool:
        if commands.HEAR.matches(command):
            return bool(following.content.get("text") == command.content["text"])
        for record in turtle.read(step.header.transaction, step.body.turtle):
            if isinstance(record, CallFinished):
                running = self._view.record(record.was_derived_from[0])
                return bool(running.was_influenced_by == command.content["attempt"])
        return False
