"""Reading an input that runs from newest to oldest in the order in which its events happened.

Rows wait in a table that spills to disk, until they have shown that they run forwards or the input ends. They are never
sorted: an input is taken as it is or exactly reversed, so the order still places the rows of a repeated hour.
"""

import pickle
from collections.abc import Iterable, Iterator
from contextlib import closing
from datetime import datetime

import apsw

from rightful.algebra.ingestion.row_ids import temporary_file_failed
from rightful.algebra.perception import Arrival, Perceiver
from rightful.core.errors import BadInput
from rightful.core.rows import Row

_DECISIVE_LEAD = 100
"""Once this many more steps have gone forwards than backwards, the rest of the input is not waited for."""
_FALLS_FOR_EACH_RISE = 3
_MAX_ENTITIES = 10_000
"""How many entities are followed. The first ones stand for the rest."""


class _Trend:
    """The steps in time from each row to the next row of its entity."""

    def __init__(self) -> None:
        self._last_times: dict[str, datetime] = {}
        self._rises = 0
        self._falls = 0

    def add(self, arrival: Arrival) -> None:
        if "time" not in arrival.content:
            return
        time = datetime.fromisoformat(arrival.content["time"])
        last = self._last_times.get(arrival.candidate, time)
        self._rises += time > last
        self._falls += time < last
        if arrival.candidate in self._last_times or len(self._last_times) < _MAX_ENTITIES:
            self._last_times[arrival.candidate] = time

    def is_surely_forwards(self) -> bool:
        return self._rises - self._falls >= _DECISIVE_LEAD

    def is_backwards(self) -> bool:
        return self._falls > 0 and self._falls >= _FALLS_FOR_EACH_RISE * self._rises


def oldest_first(rows: Iterable[Row | None], perceiver: Perceiver, *, now: datetime) -> Iterator[Row | None]:
    """Yield the rows of an input that is all there already, from its last to its first if it runs backwards."""
    remaining = iter(rows)
    trend = _Trend()
    try:
        with closing(apsw.Connection("")) as database:
            database.execute("CREATE TABLE waiting (row); BEGIN")
            try:
                for row in filter(None, remaining):
                    database.execute("INSERT INTO waiting VALUES (?)", (pickle.dumps(row),))
                    trend.add(perceiver.perceive(row, now))
                    if trend.is_surely_forwards():
                        break
            except BadInput:
                # The rows before a file breaks off are good. But if they are its newest, they would make the rest late.
                if not trend.is_backwards():
                    yield from _waiting_rows(database, backwards=False)
                raise
            yield from _waiting_rows(database, backwards=trend.is_backwards())
    except apsw.Error as error:
        raise temporary_file_failed(error) from error
    yield from remaining


def _waiting_rows(database: apsw.Connection, *, backwards: bool) -> Iterator[Row]:
    order = "DESC" if backwards else "ASC"
    for (pickled,) in database.execute(f"SELECT row FROM waiting ORDER BY rowid {order}"):
        yield pickle.loads(pickled)
