"""An ingestion: rows are perceived, gathered into batches, addressed and delivered.

Memory holds one batch, however long the input is. The caller says where the batches go:

    rows: list[Addressed] = []
    Ingestion(session, Perceiver(purpose), deliver=rows.extend).feed([row])
    commit(session.writer(), rows)
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from rightful.algebra.ingestion.absent_columns import AbsentColumns
from rightful.algebra.ingestion.inputs import ResultRow
from rightful.algebra.ingestion.intake import Addressed, Intake
from rightful.algebra.ingestion.lookalikes import NewNames
from rightful.algebra.ingestion.outdated import count_outdated
from rightful.algebra.ingestion.rematching import WRITTEN
from rightful.algebra.ingestion.repeated_hours import RepeatedHours
from rightful.algebra.ingestion.row_ids import RowIds
from rightful.algebra.ingestion.stored_rows import StoredArrival
from rightful.algebra.perception import Arrival, Perceiver
from rightful.algebra.purposes.prefixes import reads_loads
from rightful.algebra.row_grounds import with_grounds
from rightful.algebra.row_identity import entity_of
from rightful.core.defaults import BATCH_ROWS
from rightful.core.errors import BadInput
from rightful.core.iris import Iri
from rightful.core.rows import Row
from rightful.ledger.command import Command
from rightful.ledger.session import Session

BATCH_BYTES = 4 * 2**20
BATCH_SECONDS = 1.0
_BATCH_ROWS_WITH_REPEATS = 50
"""Each row may have hundreds of a repeating timer's events before it, which commit with it."""


class _Received(NamedTuple):
    """A row, when it came, and the tool's results from which it was made, if any."""

    row: Row
    time: datetime
    results: tuple[Iri, ...] = ()


class _Batch:
    """The rows that wait to be delivered together."""

    def __init__(self, max_rows: int) -> None:
        self.arrivals: list[Arrival] = []
        self.size = 0
        self._max_rows = max_rows
        self._due = time.monotonic() + BATCH_SECONDS

    def add(self, arrival: Arrival) -> None:
        self.arrivals.append(arrival)
        self.size += len(arrival.receipt["payload"])

    def is_full(self) -> bool:
        return len(self.arrivals) >= self._max_rows or self.size > BATCH_BYTES or time.monotonic() > self._due


class Ingestion:
    """Feeds inputs to one purpose. Each row is received at the time that the session's clock gives.

    Attributes:
        outdated: How many of the rows so far were in the store already, and were decided on a withdrawn load.
        absent_columns: The optional fields for which an input had no column.
    """

    def __init__(
        self,
        session: Session,
        perceiver: Perceiver,
        *,
        deliver: Callable[[Sequence[Addressed]], None],
        batch: int = BATCH_ROWS,
        on_pause: Callable[[], None] | None = None,
        registered: NewNames | None = None,
    ) -> None:
        """Prepare an ingestion. It writes nothing itself.

        Args:
            session: The open store.
            perceiver: Reads the rows for the purpose.
            deliver: Takes each batch, to commit it now or later. A batch may be empty.
            batch: The most rows in a batch.
            on_pause: Is called when the input has no row ready, once all the rows so far are delivered.
            registered: Keeps the entities that rows register. Give it if `deliver` leaves a batch uncommitted and
                another batch follows.
        """
        self._session = session
        self._perceiver = perceiver
        self._deliver = deliver
        self._max_rows = batch
        if any(timer.every for timer in perceiver.purpose.timers):
            self._max_rows = min(batch, _BATCH_ROWS_WITH_REPEATS)
        self._on_pause = on_pause
        self._registered = registered
        self._intake = Intake(session.writer())
        self.outdated = 0
        self.absent_columns = AbsentColumns()

    def feed(self, rows: Iterable[Row | ResultRow | None], row_ids: RowIds | None = None) -> None:
        """Deliver the rows of one input.

        Args:
            rows: The rows. None among them is a pause: the next row has not arrived yet.
            row_ids: What counts identical rows, if the count is to go on from other inputs.
        """
        with ExitStack() as stack:
            row_ids = row_ids or stack.enter_context(closing(RowIds()))
            hours = stack.enter_context(closing(RepeatedHours(self._perceive)))
            perceived = (None if pair is None else pair[1] for pair in self._perceive_all(rows, hours))
            for arrivals in self._batches(perceived):
                self._address_and_deliver(arrivals, row_ids)
        self.absent_columns.end_input()

    def feed_stored(self, rows: Iterable[StoredArrival], *, on_duplicate: Callable[[Command], None]) -> None:
        """Deliver stored rows. `on_duplicate` is given, in their place, those that the purpose has evaluated."""
        with closing(RowIds()) as row_ids:

            def new_rows() -> Iterator[Arrival]:
                for arrival, own_copy in rows:
                    if own_copy is None:
                        yield arrival
                        continue
                    # It is counted, so that an identical row after it gets the id that it would have had.
                    row_ids.next_id(arrival, self._name_in_id(own_copy))
                    on_duplicate(own_copy)

            for arrivals in self._batches(new_rows()):
                self._address_and_deliver(arrivals, row_ids)

    def _name_in_id(self, row: Command) -> str:
        entity_iri = self._perceiver.purpose.entity_iri
        if entity_iri and entity_iri.match:
            return str(row.receipt[WRITTEN])
        return entity_of(row)

    def _address_and_deliver(self, arrivals: Sequence[Arrival], row_ids: RowIds) -> None:
        addressed = self._intake.address(arrivals, row_ids.next_id, self._registered)
        if reads_loads(self._perceiver.purpose):
            self.outdated += count_outdated(self._session.view(), [row.command for row in addressed])
        self._deliver(addressed)

    def _perceive_all(
        self, rows: Iterable[Row | ResultRow | None], hours: RepeatedHours[_Received]
    ) -> Iterator[tuple[_Received, Arrival] | None]:
        """Yield each row with its arrival, once its time is settled, and None for each pause."""
        try:
            for row in rows:
                if row is None:
                    yield from hours.pause(self._session.now())
                    yield None
                elif isinstance(row, ResultRow):
                    yield from hours.take(_Received(row.row, self._session.now(), row.results))
                else:
                    yield from hours.take(_Received(row, self._session.now()))
        except BadInput:
            yield from hours.finish()
            raise
        yield from hours.finish()

    def _batches(self, rows: Iterable[Arrival | None]) -> Iterator[list[Arrival]]:
        batch = _Batch(self._max_rows)
        try:
            for row in rows:
                paused = row is None
                if row is not None:
                    batch.add(row)
                if batch.arrivals and (paused or batch.is_full()):
                    yield batch.arrivals
                    batch = _Batch(self._max_rows)
                if paused and self._on_pause:
                    self._on_pause()
        except Exception:
            yield batch.arrivals  # The rows before a file breaks off are good.
            raise
        yield batch.arrivals

    def _perceive(self, received: _Received, fold: int | None) -> Arrival:
        arrival = self._perceiver.perceive(received.row, received.time, fold)
        arrival.stored_form = self._perceiver.stored_form_of(received.row, arrival)
        if arrival.kind:
            self.absent_columns.look_in(received.row, arrival.kind)
        if received.results:
            arrival = replace(arrival, receipt=with_grounds(arrival.receipt, received.results))
        entity = self._perceiver.entity
        if arrival.candidate or not entity:
            return arrival
        # Another version may be able to read this row, and will need to know whom it was about.
        return replace(arrival, candidate=entity, receipt=arrival.receipt | {"candidate": entity})
