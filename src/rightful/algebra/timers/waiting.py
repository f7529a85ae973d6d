"""When a decision that waits can next come out differently, if no event comes first.

Without events, a cooldown can end and signals can leave the window. The latter can end a conflict, or take the weakest
signals out of the confidence. A timer is set only if the grounds will still be fresh by then.
"""

from bisect import bisect_left
from collections.abc import Callable, Iterator
from copy import copy
from datetime import datetime, timedelta
from functools import cached_property
from typing import TypeAlias

from rightful.algebra import records, state
from rightful.algebra.context import Context
from rightful.algebra.operators.actions import confidence_needed
from rightful.algebra.operators.aggregation import foresee
from rightful.algebra.purposes.model import ActionType
from rightful.algebra.timers.pending import LOOK_AGAIN, set_timer
from rightful.algebra.windows.signal_totals import SignalTally, SignalTotals
from rightful.algebra.windows.window import Part, Window
from rightful.core.errors import Damaged
from rightful.core.iris import Iri
from rightful.provenance.validity import expiry_of

_SignalWindow: TypeAlias = Window[records.Signal, SignalTotals]
_Waiting: TypeAlias = records.Hold | records.Deferral | records.Block
_REASONS = ("conflict", "low-confidence", "cooldown")
"""The reasons for waiting that time alone can take away."""


def set_next_look(context: Context) -> None:
    """Write when to look again at what the transaction decided. If it decided nothing, the timer stays as it is."""
    transaction = context.transaction
    pending = state.pending_timer(LOOK_AGAIN).read(transaction)
    waiting = [record for record in transaction.minted if isinstance(record, _Waiting) and record.reason in _REASONS]
    if not waiting and pending is None:
        return
    if not any(isinstance(record, records.Aggregate) for record in transaction.minted):
        return
    try:
        due = min(Outlook(context).turning_points(waiting), default=None)
    except Damaged:
        # No action can come of a damaged window, and rows must go on arriving until the damage has left it.
        due = None
    if pending is None or pending.due_at != due:
        set_timer(transaction, LOOK_AGAIN, due, since=context.clock)


class Outlook:
    """What will become of a case's window of signals, as it now stands."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._span = context.purpose.aggregate.window
        tally = SignalTally(context.purpose)
        self._window: _SignalWindow = Window(context.transaction, slot=state.SIGNAL_WINDOW, tally=tally)

    @cached_property
    def _latest(self) -> datetime:
        """The time of the window's latest signal."""
        return max(part.latest for part in self._window.parts)

    def is_fresh_at(self, time: datetime) -> bool:
        """Say whether the latest signals are still in the window at a time, and what they read has not lapsed."""
        if time >= self._latest + self._span:
            return False
        view = self._context.transaction.view
        pending = [part.iri for part in self._window.items(at=self._latest)]
        for iri in pending:
            record = view.record(iri)
            if expiry_of(view, record, now=time):
                return False
            if isinstance(record, records.Signal | records.Meaning | records.Feature):
                pending += record.grounds
        return True

    def has_news_for(self, action_type: ActionType) -> bool:
        """Say whether the window has a signal that is later than the action's last emission."""
        last = self._context.acted.get(action_type.name)
        return last is None or self._latest > last.generated_at_time

    def turning_points(self, waiting: list[_Waiting]) -> Iterator[datetime]:
        """Yield the time at which each of some results can first be another, if there is one."""
        for result in waiting:
            if isinstance(result, records.Hold):
                time = self._first_time_with(confidence=0)
            else:
                time = self._turning_point_of_action(result)
            if time and time > self._context.clock and self.is_fresh_at(time):
                yield time

    def _turning_point_of_action(self, result: records.Deferral | records.Block) -> datetime | None:
        assert result.name, "only a named action has a cooldown, or needs confidence"
        action_type = self._context.purpose.actions[result.name]
        if not self.has_news_for(action_type):
            return None
        needed = confidence_needed(self._context, action_type)
        if isinstance(result, records.Deferral):
            return self._first_time_with(confidence=needed)
        return self._first_time_with(confidence=needed, not_before=self._end_of_cooldown(result, action_type))

    def _end_of_cooldown(self, block: records.Block, action_type: ActionType) -> datetime:
        assert action_type.cooldown, "it was blocked by its cooldown"
        transaction = self._context.transaction
        used = transaction.record(block.was_generated_by).used
        emissions: list[Iri[records.Action]] = [Iri(iri) for iri in used if iri.kind in ("Action", "ErasureNotice")]
        return max(transaction.record(iri).generated_at_time for iri in emissions) + action_type.cooldown

    def _first_time_with(self, *, confidence: float, not_before: datetime | None = None) -> datetime | None:
        """Return the first time at which the window gives an aggregate with some confidence, if it ever will."""

        def suffices(window: _SignalWindow, age: timedelta = timedelta(0)) -> bool:
            expected = foresee(self._context, window, age=age)
            return expected is not None and expected >= confidence

        time = not_before
        if time is None:
            # Age only lowers the confidence, so the search can leave it out.
            edge = _first_edge_where(suffices, self._window)
            time = edge + self._span if edge else None
        if time is None or time >= self._latest + self._span:
            return None
        window = _after(self._window, time - self._span)
        if window.size >= self._context.purpose.aggregate.min_signals and suffices(window, age=time - self._latest):
            return time
        return None


def _after(window: _SignalWindow, edge: datetime) -> _SignalWindow:
    """Return a copy of a window with only the signals that are later than a time. It writes nothing."""
    rest = copy(window)
    rest.drop(lambda part: part.earliest <= edge, goes_whole=lambda part: part.latest <= edge)
    return rest


def _first_edge_where(holds: Callable[[_SignalWindow], bool], window: _SignalWindow) -> datetime | None:
    """Return the time of the last signal that must leave a window before something holds of the rest.

    It takes for granted that what holds goes on holding as more leave, and so opens only O(log n) blocks.
    """
    latest = max(part.latest for part in window.parts)
    if not holds(_after(window, latest - timedelta.resolution)):
        return None
    found = latest
    window = copy(window)

    def holds_after(edge: datetime) -> bool:
        return holds(_after(window, edge))

    while any(part.earliest < found for part in window.parts):
        edges = sorted({part.latest for part in window.parts if part.latest < found})
        index = bisect_left(edges, True, key=holds_after)
        if index < len(edges):
            found = edges[index]
        if index:
            window = _after(window, edges[index - 1])
        # An earlier edge can only be inside a block that starts before the one found.
        parts: list[Part[SignalTotals]] = []
        for part in window.parts:
            parts += window.members_of(part.iri) if part.level and part.earliest < found else [part]
        window.parts = parts
    return found if found < latest else None
