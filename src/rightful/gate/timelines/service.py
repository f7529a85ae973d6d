"""`Ledger.conversations`: the list of conversations, and what happened in each."""

import builtins
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

from rightful.core.errors import BadInput, suggest_if_close
from rightful.core.iris import Iri
from rightful.core.times import given_time, parse_duration, show_to_the_second
from rightful.gate import state
from rightful.gate.conversation_marks import mark_of
from rightful.gate.timelines.counting import Counting, Counts
from rightful.gate.timelines.events import ConversationEvent
from rightful.gate.timelines.families import Family, all_families, family_named, was_conversation
from rightful.gate.timelines.filters import Filter
from rightful.gate.timelines.places import conversation_of
from rightful.gate.timelines.summaries import ConversationSummary, Summarizer
from rightful.gate.timelines.timeline import END, START, Cursor, Reader
from rightful.ledger.clock import not_before
from rightful.ledger.following import Follower
from rightful.ledger.ids import locate
from rightful.ledger.session import Session
from rightful.ledger.view import View

_NAMES_COMPARED = 1000


@dataclass(frozen=True)
class Timeline:
    """What happened in a conversation and its sub-agents', or one page of that.

    Attributes:
        conversation: The conversation, summed up.
        events: The events, oldest first. An erased conversation has none.
        earlier: If there are earlier events, what to give as `before` to read them.
        later: If there are later events, what to give as `after` to read them.
    """

    conversation: ConversationSummary
    events: list[ConversationEvent]
    earlier: str | None = None
    later: str | None = None


class Conversations:
    """The store's conversations. This remembers the calls that it has counted, so keep it if you ask often."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._counts = Follower(session, start=dict[int, Counts])

    def list(
        self,
        search: str = "",
        *,
        principal: str | None = None,
        since: datetime | str | None = None,
        until: datetime | str | None = None,
        denied: bool = False,
        waiting: bool = False,
        erased: bool = False,
        before: int | None = None,
        limit: int | None = 50,
    ) -> builtins.list[ConversationSummary]:
        """List conversations, the last active first. One is listed if it, or any of its sub-agents, passes a filter.

        Args:
            search: Words that must each be in its id, its title or the values of its session facts, in any case.
            principal: Only those in which this principal took part.
            since: Only those that were last active from this time on. A duration, such as `2h`, counts back from now.
            until: Only those that were last active before this time, or longer ago than this duration.
            denied: Only those with a denied call.
            waiting: Only those with a request that waits.
            erased: Those that were erased, in place of the others.
            before: The `position` of the last one of the previous page.
            limit: The most to list, or None for all.

        Returns:
            Those that no other started, each with its sub-agents.

        Raises:
            BadInput: A time cannot be read, or the limit is under 1.
        """
        _check_limit(limit)
        wanted = Filter(
            search=search,
            principal=principal,
            since=self._moment(since),
            until=self._moment(until),
            denied=denied,
            waiting=waiting,
            erased=erased,
        )
        found: builtins.list[ConversationSummary] = []
        with self._session.journal().reading():
            view = self._session.view()
            summarizer = self._summarizer(view)
            for family in all_families(view):
                if (before is not None and family.position >= before) or not wanted.passes(family, summarizer):
                    continue
                if not family.erased or was_conversation(view, family):
                    found.append(summarizer.summary(family))
                if len(found) == limit:
                    break
        return found

    def timeline(
        self,
        id: str,
        *,
        denied: bool = False,
        waiting: bool = False,
        at: str | None = None,
        after: str | None = None,
        before: str | None = None,
        limit: int | None = None,
    ) -> Timeline:
        """Read what happened in a conversation and its sub-agents'. With a limit alone, read the latest events.

        Args:
            id: The conversation's name. For a recorded transcript, a start that no other has will do.
            denied: Only the calls that were denied.
            waiting: Only the calls whose requests wait. With `denied`, both are given.
            at: The id of one of its records, such as a call's. The page then starts a little before that.
            after: Only the events after this `place`. For the first page, give `0`.
            before: Only the events before this `place`.
            limit: The most events to give, or None for all.

        Returns:
            The events, with the conversation's summary.

        Raises:
            BadInput: The conversation is unknown, `at` is not in it, or more than one place is given.
            StorageFailure: One of the page's entries is damaged.
        """
        _check_limit(limit)
        if sum(place is not None for place in (at, after, before)) > 1:
            raise BadInput("conflicting-options", "Give only one of `at`, `after` and `before`.")
        with self._session.journal().reading():
            view = self._session.view()
            family = self._family(view, id)
            summary = self._summarizer(view).summary(family)
            if family.erased:
                return Timeline(conversation=summary, events=[])
            reader = Reader(self._session, view, family, denied=denied, waiting=waiting)
            if at is not None:
                events = reader.around(self._record(at), limit)
            elif after is not None:
                events = reader.after(Cursor.read(after), limit)
            else:
                events = reader.before(END if before is None else Cursor.read(before), limit)
            first = Cursor.read(events[0].place) if events else START
            last = Cursor.read(events[-1].place) if events else END
            earlier = str(first) if reader.before(first, 1) else None
            later = str(last) if reader.after(last, 1) else None
        return Timeline(conversation=summary, events=events, earlier=earlier, later=later)

    def has(self, id: str) -> bool:
        """Say whether the store has a conversation.

        Args:
            id: The conversation's name.

        Returns:
            Whether it has a timeline.
        """
        return family_named(self._session.view(), id) is not None

    def of(self, id: str) -> str | None:
        """Name the conversation that a record is in.

        Args:
            id: The id of a call, or of any other record.

        Returns:
            The conversation's name, or None if the record is in none.

        Raises:
            BadInput: The id names nothing in the store, or what it named was erased.
        """
        return conversation_of(self._session.view(), self._record(id))

    def _record(self, id: str) -> Iri:
        records, named = locate(self._session.journal(), id)
        return (named or records[0]).iri

    def _summarizer(self, view: View) -> Summarizer:
        journal = self._session.journal()
        with self._counts.reading() as known:
            counting = Counting(journal, known)
        return Summarizer(view, counting, now=not_before(journal, self._session.now()))

    def _family(self, view: View, name: str) -> Family:
        family = family_named(view, name)
        if family is None:
            if mark := mark_of(view, state.conversation_subject(name)):
                when = show_to_the_second(mark.generated_at_time)
                raise BadInput("unknown-conversation", f"The conversation {name[:200]!r} was erased on {when}.")
            recent = [known.name for known in all_families(view)[:_NAMES_COMPARED] if not known.erased]
            message = f"The store has no conversation named {name[:200]!r}. It may have been erased."
            raise BadInput("unknown-conversation", message + suggest_if_close(name, recent))
        return family

    def _moment(self, value: datetime | str | None) -> datetime | None:
        """Read a time, or a duration that counts back from now."""
        if isinstance(value, str):
            with suppress(ValueError):
                return self._session.now() - parse_duration(value)
        return given_time(value)


def _check_limit(limit: int | None) -> None:
    if limit is not None and limit < 1:
        raise BadInput("bad-limit", f"The limit is 1 or more, and not {limit}.")
