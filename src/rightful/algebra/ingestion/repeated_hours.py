"""The hour that clocks repeat at the end of summer time, resolved by the order of each entity's rows.

An entity's rows in that hour wait until it has a row outside it, or the input ends. They are then placed if just one
way of dividing them between the hour's two passes keeps them in order, forwards or backwards. Other entities' rows do
not wait for them. Where the batches end makes no difference, and the pass that a row is given is in its receipt.

A live feed does not wait for the hour to end. In the first pass, the second is still in the future. In the second, the
rows have gone back, and are let go at each pause.
"""

import pickle
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import datetime
from typing import Generic, NamedTuple, TypeAlias, TypeVar

import apsw

from rightful.algebra.ingestion.row_ids import temporary_file_failed
from rightful.algebra.perception import Arrival
from rightful.algebra.row_times import InRepeatedHour

Item = TypeVar("Item")
"""All that is needed to perceive a row again. It is pickled while it waits."""
Sender: TypeAlias = tuple[str, str]
"""A type of event, and a source."""

_SCHEMA = """
CREATE TABLE trails (series PRIMARY KEY, time, ties, rises, falls) WITHOUT ROWID;
CREATE TABLE waiting (series, number, item, PRIMARY KEY (series, number));
BEGIN
"""
_EXTEND_TRAIL = """
INSERT INTO trails VALUES (?1, ?2, 1, 0, 0) ON CONFLICT DO UPDATE
SET ties = iif(?2 = time, ties + 1, 1), rises = rises + (?2 > time), falls = falls + (?2 < time), time = ?2
"""
_STEPS_FOR_EACH_AGAINST = 4
"""Rows count as ordered while at most one step in this many goes the other way, as where a new series starts."""


class _Trail(NamedTuple):
    """What an entity's rows did before the hour. Times here are POSIX timestamps."""

    time: float
    ties: int
    """How many of the last rows had that time."""
    rises: int
    falls: int


class _Undecided(Exception):
    """Says why the order does not decide."""


@dataclass
class _Steps:
    """The steps that the time on the wall took in one direction."""

    count: int = 0
    last: int = 0
    """The number of the row that took the last."""

    def add(self, number: int) -> None:
        self.count += 1
        self.last = number


@dataclass
class _Hour:
    """One entity's consecutive rows in one repeated hour."""

    before: _Trail | None
    first_pass: float
    """The instant of the latest row, if that is in the first pass."""
    shift: float
    """How far the clocks went back."""
    rows: int = 0
    has_waited: bool = False
    rises: _Steps = field(default_factory=_Steps)
    falls: _Steps = field(default_factory=_Steps)
    senders: Counter[Sender] = field(default_factory=Counter)
    last_rows: dict[Sender, int] = field(default_factory=dict)
    """The number of each sender's last row."""

    def add(self, first_pass: float, sender: Sender) -> None:
        if first_pass > self.first_pass:
            self.rises.add(self.rows)
        elif first_pass < self.first_pass:
            self.falls.add(self.rows)
        self.first_pass = first_pass
        self.senders[sender] += 1
        self.last_rows[sender] = self.rows
        self.rows += 1

    def direction(self, after: float | None) -> bool:
        """Say whether the rows run forwards, given the time of the next row, or raise _Undecided."""
        possible = [forwards for forwards in (True, False) if self._can_run(forwards, after)]
        if not possible:
            raise _Undecided("they are not in order of time.")
        if len(possible) > 1:
            raise _Undecided("no row outside that hour shows whether they run forwards or backwards.")
        forwards = possible[0]
        if not self.turns(forwards).count and not self._has_one_time_twice():
            raise _Undecided("they do not go through that hour twice.")
        return forwards

    def turns(self, forwards: bool) -> _Steps:
        """Return the steps against a direction. The clocks account for one."""
        return self.falls if forwards else self.rises

    def _can_run(self, forwards: bool, after: float | None) -> bool:
        if self.turns(forwards).count > 1:
            return False
        if after is not None and not self._is_beyond(after, later=forwards):
            return False
        if self.before is None:
            return True
        against = self.before.falls if forwards else self.before.rises
        is_ordered = against * _STEPS_FOR_EACH_AGAINST <= self.before.rises + self.before.falls
        return is_ordered and self._is_beyond(self.before.time, later=not forwards)

    def _is_beyond(self, time: float, *, later: bool) -> bool:
        """Say whether a time is on one side of both passes."""
        if later:
            return time > self.first_pass + self.shift
        return time < self.first_pass

    def _has_one_time_twice(self) -> bool:
        """Say whether these are hourly rows: 02:00 and again 02:00, from senders that had one row a time before."""
        if self.rises.count or self.falls.count or set(self.senders.values()) != {2}:
            return False
        return self.before is not None and self.before.ties <= len(self.senders)


class RepeatedHours(Generic[Item]):
    """Perceives the rows of one input, and holds back those in a repeated hour, in a table that spills to disk."""

    def __init__(self, perceive: Callable[[Item, int | None], Arrival]) -> None:
        """Prepare to take rows. `perceive` reads one, in a pass of the hour (0 or 1) or in none."""
        self._perceive = perceive
        self._hours: dict[str, _Hour] = {}
        self._database = apsw.Connection("")
        self._database.execute(_SCHEMA)

    def close(self) -> None:
        """Delete the temporary tables."""
        self._database.close()

    def take(self, item: Item) -> Iterator[tuple[Item, Arrival]]:
        """Take the next row, and yield those that are now ready. An entity's rows keep their order."""
        arrival = self._perceive(item, None)
        if not arrival.purpose.has_changing_clocks:
            yield item, arrival
            return
        series = ascii([arrival.purpose.key, arrival.receipt["file"], arrival.candidate])
        if isinstance(arrival.refused, InRepeatedHour):
            yield from self._take_repeated(series, item, arrival.refused.instants)
            return
        if "time" in arrival.content:
            time = datetime.fromisoformat(arrival.content["time"]).timestamp()
            yield from self._end_hour(series, after=time)
            self._write(_EXTEND_TRAIL, series, time)
        yield item, arrival

    def pause(self, now: datetime) -> Iterator[tuple[Item, Arrival]]:
        """Yield the rows of a live feed that is in the second pass at this very time."""
        for series, hour in self._hours.items():
            is_live = abs(now.timestamp() - hour.first_pass - hour.shift) < hour.shift
            if is_live and hour.falls.count == 1:
                yield from self._release(series, hour, after=now.timestamp() + 2 * hour.shift)

    def finish(self) -> Iterator[tuple[Item, Arrival]]:
        """Yield every row that still waits."""
        for series in list(self._hours):
            yield from self._end_hour(series, after=None)

    def _take_repeated(
        self, series: str, item: Item, instants: tuple[datetime, datetime]
    ) -> Iterator[tuple[Item, Arrival]]:
        first_pass = instants[0].timestamp()
        shift = instants[1].timestamp() - first_pass
        if series in self._hours and abs(first_pass - self._hours[series].first_pass) >= shift:
            yield from self._end_hour(series, after=first_pass)  # This is another year's.
        if series not in self._hours:
            trail = self._database.execute("SELECT time, ties, rises, falls FROM trails WHERE series = ?", (series,))
            before = _Trail(*found) if (found := trail.fetchone()) else None
            self._hours[series] = _Hour(before, first_pass=first_pass, shift=shift)
        hour = self._hours[series]

        in_second_pass = self._perceive(item, 1)
        hour.add(first_pass, _sender_of(in_second_pass))
        if not hour.has_waited and in_second_pass.refused and in_second_pass.refused.reason == "future":
            yield item, self._perceive(item, 0)
        else:
            hour.has_waited = True
            self._write("INSERT INTO waiting VALUES (?, ?, ?)", series, hour.rows - 1, pickle.dumps(item))

    def _end_hour(self, series: str, *, after: float | None) -> Iterator[tuple[Item, Arrival]]:
        hour = self._hours.pop(series, None)
        if hour is not None:
            yield from self._release(series, hour, after=after)

    def _release(self, series: str, hour: _Hour, *, after: float | None) -> Iterator[tuple[Item, Arrival]]:
        """Yield the rows that wait in an hour, each in its pass or else refused."""
        try:
            forwards = hour.direction(after)
        except _Undecided as cause:
            for _, item in self._pop_waiting(series):
                yield item, _with_cause(self._perceive(item, None), str(cause))
            return

        turns = hour.turns(forwards)
        for number, item in self._pop_waiting(series):
            if turns.count:
                has_turned = number >= turns.last
            else:
                has_turned = number == hour.last_rows[_sender_of(self._perceive(item, 0))]
            yield item, self._perceive(item, int(has_turned == forwards))

    def _pop_waiting(self, series: str) -> Iterator[tuple[int, Item]]:
        query = "SELECT number, item FROM waiting WHERE series = ? ORDER BY number"
        for number, item in self._database.execute(query, (series,)):
            yield number, pickle.loads(item)
        self._write("DELETE FROM waiting WHERE series = ?", series)

    def _write(self, sql: str, *values: str | float | bytes) -> None:
        try:
            self._database.execute(sql, values)
        except apsw.Error as error:
            raise temporary_file_failed(error) from error


def _sender_of(arrival: Arrival) -> Sender:
    return arrival.content.get("event", ""), arrival.content.get("source", "")


def _with_cause(arrival: Arrival, cause: str) -> Arrival:
    assert arrival.refused
    message = f"{arrival.refused.message} The order of its entity's rows does not say which time it is: {cause}"
    return arrival.refuse(arrival.refused.reason, message)
