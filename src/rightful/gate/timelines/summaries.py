"""A conversation in one row: who was in it, when, and how many of its calls were denied or still wait."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property
from typing import Any

from rightful.core.iris import Iri
from rightful.gate import state
from rightful.gate.approvals import AWAITING_USER, OPEN, REQUESTS
from rightful.gate.delegation.lineage import parent_of
from rightful.gate.timelines.counting import Counting, Counts
from rightful.gate.timelines.families import Family, entry_at, first_time, last_time
from rightful.harness import state as turns
from rightful.ledger.view import View
from rightful.provenance.approvals.life_cycle import has_expired, read_request


@dataclass(frozen=True)
class ConversationSummary:
    """One conversation. Its times and its counts take in those of its sub-agents.

    Attributes:
        id: Its name. A recorded transcript has the name of its subject, and an erased conversation a random one.
        position: Where its last activity stands in the journal. Give it as `before`, to list the older ones.
        parent: The conversation that started it, if it is a sub-agent's.
        title: What a recorded transcript is called in its log.
        principals: Who made its own calls.
        session: Its session facts, with credentials redacted.
        first: When it began. For a recorded transcript, when that was stored.
        last: When it was last active. An erasure is no activity.
        calls: How many calls were decided. One that is made again after an answer counts again.
        denials: How many of them were denied, in shadow too.
        waiting: How many requests wait for an approver or for the end user.
        sub_agents: The conversations that it started, oldest first.
        erasure: The id of the erasure, if it was erased. Nothing else is then known of it.
    """

    id: str
    position: int
    parent: str | None = None
    title: str | None = None
    principals: list[str] = field(default_factory=list)
    session: dict[str, Any] = field(default_factory=dict)
    first: datetime | None = None
    last: datetime | None = None
    calls: int = 0
    denials: int = 0
    waiting: int = 0
    sub_agents: list["ConversationSummary"] = field(default_factory=list)
    erasure: str | None = None


class Summarizer:
    """Reads the parts of a summary, each only when it is asked for. It serves one reading of the journal."""

    def __init__(self, view: View, counting: Counting, now: datetime) -> None:
        assert view.journal
        self._view = view
        self._journal = view.journal
        self._counting = counting
        self._now = now

    def summary(self, family: Family) -> ConversationSummary:
        """Sum a conversation up, with its sub-agents'."""
        if family.erased:
            erasure = self._view.erasure_of(entry_at(self._journal, family.subjects[family.name].subject, 1))
            return ConversationSummary(id=family.name, position=family.position, erasure=erasure.iri)
        sub_agents = [self.summary(child) for child in family.children]
        all_counts = self.counts(family)
        return ConversationSummary(
            id=family.name,
            position=family.position,
            parent=parent_of(family.name),
            title=self.title(family),
            principals=sorted(self.principals(family)),
            session=self.session(family),
            first=first_time(self._journal, family),
            last=self.last(family),
            calls=sum(counts.calls for counts in all_counts),
            denials=sum(counts.denials for counts in all_counts),
            waiting=self.waiting(family),
            sub_agents=sorted(sub_agents, key=lambda child: (child.first or self._now, child.id)),
        )

    def last(self, family: Family) -> datetime | None:
        """Say when any member was last active."""
        return last_time(self._journal, family)

    def counts(self, family: Family) -> list[Counts]:
        """Count the calls on each subject of any member."""
        return [self._counting.up_to(place) for place in family.all_subjects().values()]

    def principals(self, family: Family) -> set[str]:
        """Name those who made a conversation's own calls or sent its trace, or who started its sub-agents."""
        names: set[str] = set()
        for subject, place in family.subjects.items():
            names |= self._counting.up_to(place).principals
            if turns.is_transcript(subject):
                names.add(turns.sender_of(subject))
        for child in family.children:
            if delegation := state.delegation_of(self._view, state.conversation_subject(child.name)):
                names.add(self._view.record(delegation).delegator)
        return names - {""}

    def title(self, family: Family) -> str | None:
        """Give the name that a recorded transcript has in its log."""
        if not turns.is_transcript(family.name):
            return None
        transcript = turns.transcript(self._view, family.name)
        return self._view.record(transcript).name if transcript else None

    def session(self, family: Family) -> dict[str, Any]:
        """Read a conversation's session facts."""
        facts = state.session_facts(self._view, state.conversation_subject(family.name))
        return {name: json.loads(self._view.record(iri).content) for name, iri in facts.items()}

    def waiting(self, family: Family) -> int:
        """Count the requests of any member that can still be answered."""
        waiting = 0
        for subject in family.all_subjects():
            for iri in self._open_requests.get(subject, ()):
                if not has_expired(REQUESTS, read_request(self._view, REQUESTS, iri), self._now):
                    waiting += 1
        return waiting

    @cached_property
    def _open_requests(self) -> dict[str, set[Iri]]:
        """The requests that nobody has answered, by subject. One may wait for both an approver and the user."""
        requests = defaultdict(set)
        for group in (OPEN, AWAITING_USER):
            for subject, iri in self._journal.state_everywhere(group):
                requests[subject].add(iri)
        return requests
