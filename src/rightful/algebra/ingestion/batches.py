"""An ingestion: rows are perceived, gathered into batches, addressed and delivered.

Memory holds one batch, however long the input is. The caller says where the batches go:

    rows: list[Addressed] = []
    Ingestion(session, Perceiver(purpose), deliver=rows.extend).feed([row])
    commit(session.writer(), rows)
"""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from rightful.algebra.ingestion.inputs import ResultRow
from rightful.algebra.ingestion.intake import Addressed, Intake, Names
from rightful.algebra.ingestion.outdated import count_outdated
from rightful.algebra.ingestion.row_ids import RowIds
from rightful.algebra.perception import Arrival, Perceiver
from rightful.algebra.purposes.prefixes import reads_loads
from rightful.algebra.row_grounds import with_grounds
from rightful.core.rows import Row
from rightful.ledger.session import Session

BATCH_ROWS = 500
BATCH_BYTES = 4 * 2**20
BATCH_SECONDS = 1.0


class _Batch:
    """The rows that wait to be delivered together."""

    def __init__(self, max_rows: int) -> None:
        self.arrivals: list[Arrival] = []
        self.size = 0
        self._max_rows = max_rows
        self._due = time.monotonic() + BATCH_SECONDS

    def add(self, arrival: Arrival, row: Row) -> None:
        self.arrivals.append(arrival)
        self.size += len(row.text)

    def is_full(self) -> bool:
        return len(self.arrivals) >= self._max_rows or self.size > BATCH_BYTES or time.monotonic() > self._due


class Ingestion:
    """Feeds inputs to one purpose. Each row is received at the time that the session's clock gives.

    Attributes:
        outdated: How many of the rows so far were in the store already, and were decided on a withdrawn load.
    """

    def __init__(
        self,
        session: Session,
        perceiver: Perceiver,
        *,
        deliver: Callable[[Sequence[Addressed]], None],
        batch: int = BATCH_ROWS,
        on_pause: Callable[[], None] | None = None,
        registered: Names | None = None,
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
        self._on_pause = on_pause
        self._registered = registered
        self._intake = Intake(session.writer())
        self.outdated = 0

    def feed(self, rows: Iterable[Row | ResultRow | None]) -> None:
        """Deliver the rows of one input. None among them is a pause: the next row has not arrived yet."""
        with closing(RowIds()) as row_ids:
            for arrivals in self._batches(rows):
                addressed = self._intake.address(arrivals, row_ids.next_id, self._registered)
                if reads_loads(self._perceiver.purpose):
                    self.outdated += count_outdated(self._session.view(), [row.command for row in addressed])
                self._deliver(addressed)

    def _batches(self, rows: Iterable[Row | ResultRow | None]) -> Iterator[list[Arrival]]:
        batch = _Batch(self._max_rows)
        try:
            for row in rows:
                paused = row is None
                if isinstance(row, ResultRow):
                    arrival = self._perceive(row.row)
                    batch.add(replace(arrival, receipt=with_grounds(arrival.receipt, row.results)), row.row)
                elif row is not None:
                    batch.add(self._perceive(row), row)
                if batch.arrivals and (paused or batch.is_full()):
                    yield batch.arrivals
                    batch = _Batch(self._max_rows)
                if paused and self._on_pause:
                    self._on_pause()
        except Exception:
            yield batch.arrivals  # The rows before a file breaks off are good.
            raise
        yield batch.arrivals

    def _perceive(self, row: Row) -> Arrival:
        arrival = self._perceiver.perceive(row, self._session.now())
        entity = self._perceiver.entity
        if arrival.candidate or not entity:
            return arrival
        # Another version may be able to read this row, and will need to know whom it was about.
        return replace(arrival, candidate=entity, receipt=arrival.receipt | {"candidate": entity})
