"""An ingestion on workers. The driver reads and addresses every row, as it does alone, and the workers commit them.

All that a row sets going (composites, observed actions, crossings of arrows) is about its own entity, and commits with
it. Of another entity it reads only the profile, which no row changes. So it is enough that each entity has one lane,
and that a lane is in one task at a time.
"""

import pickle
import threading
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import takewhile
from zlib import crc32

import apsw

from rightful.algebra.followups import SEQUEL
from rightful.algebra.ingestion.batches import BATCH_BYTES, Ingestion
from rightful.algebra.ingestion.intake import Addressed, commit
from rightful.algebra.ingestion.summary import IngestionSummary, fate_of
from rightful.algebra.perception import Perceiver
from rightful.core.progress import Progress
from rightful.graph import turtle
from rightful.integrations.dask import Cluster
from rightful.integrations.dask.pool import Pool
from rightful.journal.entries import Entry
from rightful.journal.journal import Journal
from rightful.ledger.command import Command, canonical
from rightful.ledger.handlers import HANDLERS
from rightful.ledger.session import Session
from rightful.ledger.writer import Receipt, Writer

_LANES = 4096
_SPOOL = """
CREATE TABLE waiting (lane, number, row, PRIMARY KEY (lane, number));
CREATE TABLE fates (number INTEGER PRIMARY KEY, fate);
CREATE TABLE names (name PRIMARY KEY) WITHOUT ROWID;
BEGIN
"""
_thread = threading.local()


def commit_rows(journal: Journal, purpose: str, rows: Sequence[bytes]) -> list[bytes]:
    """Write rows on a worker, and return their fates. Run again, it writes nothing, and gives the same fates."""
    # The writer is kept between tasks, for its cache of records.
    if getattr(_thread, "identity", None) != journal.identity:
        _thread.identity = journal.identity
        _thread.writer = Writer(journal, HANDLERS)
    _thread.writer.journal = journal
    receipts = commit(_thread.writer, [pickle.loads(row) for row in rows])
    return [pickle.dumps(fate_of(_first_receipt(journal, receipt), purpose)) for receipt in receipts]


def _first_receipt(journal: Journal, receipt: Receipt) -> Receipt:
    """Return the receipt that a row got when it was first committed, if an earlier attempt at this task did that."""
    if receipt.status != "duplicate" or not receipt.run:
        return receipt
    entry = journal.entry(receipt.run)
    # A duplicate that came from the same line at the same instant is this very row.
    if entry is None or canonical(Command.stored_in(entry.body).receipt) != canonical(receipt.command.receipt):
        return receipt
    later = map(_receipt_of, journal.entries(entry.position))
    followups = takewhile(lambda followup: SEQUEL in followup.command.receipt, later)
    return replace(_receipt_of(entry), followed_by=list(followups))


def _receipt_of(entry: Entry) -> Receipt:
    transaction = entry.header.transaction
    records = list(turtle.read(transaction, entry.body.turtle))
    return Receipt(Command.stored_in(entry.body), "committed", transaction, records)


class _Names:
    """A set of names in the spool."""

    def __init__(self, spool: apsw.Connection) -> None:
        self._spool = spool

    def add(self, name: str) -> None:
        self._spool.execute("INSERT INTO names VALUES (?)", (name,))

    def __contains__(self, name: object) -> bool:
        return bool(self._spool.execute("SELECT 1 FROM names WHERE name = ?", (str(name),)).get)

    def __iter__(self) -> Iterator[str]:
        return (name for (name,) in self._spool.execute("SELECT name FROM names"))


class _Lanes:
    """Takes addressed rows, and shares them among the workers.

    Rows wait, and their fates are put in order, in the spool: a temporary database that spills to disk.
    """

    def __init__(
        self, pool: Pool, spool: apsw.Connection, *, summary: IngestionSummary, batch: int, progress: Progress | None
    ) -> None:
        self._pool = pool
        self._spool = spool
        self._summary = summary
        self._max_rows = max(batch, 1)
        self._progress = progress
        self._waiting = Counter[int]()
        """How many rows wait in each lane."""
        self._busy: set[int] = set()
        """The lanes that are in a task now."""
        self._read = 0
        self._done = 0

    def take(self, rows: Sequence[Addressed]) -> None:
        """Put rows in their lanes, and give work to any worker that is free."""
        lanes = [crc32(row.entity.encode(errors="replace")) % _LANES for row in rows]
        numbers = range(self._read, self._read + len(rows))
        spooled = zip(lanes, numbers, map(pickle.dumps, rows), strict=True)
        self._spool.executemany("INSERT INTO waiting VALUES (?, ?, ?)", spooled)
        self._waiting.update(lanes)
        self._read += len(rows)
        self._advance(wait=False)
        self._report(total=None)

    def drain(self) -> None:
        """Wait until all that was read is committed, and count it in the order of the input."""
        while self._done < self._read:
            self._advance(wait=True)
            self._report(total=self._read)
        for (fate,) in self._spool.execute("SELECT fate FROM fates ORDER BY number"):
            self._summary.count(pickle.loads(fate))
        self._spool.execute("DELETE FROM fates")

    def _report(self, total: int | None) -> None:
        if self._progress:
            self._progress(self._done, total)

    def _advance(self, *, wait: bool) -> None:
        """Collect the tasks that have finished, and start new ones."""
        for (lanes, numbers), fates in self._pool.finished(wait=wait):
            self._spool.executemany("INSERT INTO fates VALUES (?, ?)", zip(numbers, fates, strict=True))
            self._busy -= lanes
            self._done += len(numbers)
        while len(self._pool) < self._pool.slots and self._waiting.keys() - self._busy:
            self._dispatch()

    def _dispatch(self) -> None:
        """Start one batch from the longest free lanes, so that no long lane is left to run alone at the end."""
        free = {lane: count for lane, count in self._waiting.most_common() if lane not in self._busy}
        free_slots = self._pool.slots - len(self._pool)
        fair_share = sum(free.values()) / free_slots
        lanes: set[int] = set()
        rows: dict[int, bytes] = {}
        size = 0
        for lane in free:
            if len(rows) >= min(fair_share, self._max_rows) or size > BATCH_BYTES:
                break
            taken = self._take_from(lane, max_rows=self._max_rows - len(rows), max_bytes=BATCH_BYTES - size)
            rows.update(taken)
            size += sum(map(len, taken.values()))
            lanes.add(lane)

        self._busy |= lanes
        numbers = sorted(rows)
        self._pool.submit((lanes, numbers), commit_rows, self._summary.purpose, [rows[number] for number in numbers])

    def _take_from(self, lane: int, *, max_rows: int, max_bytes: int) -> dict[int, bytes]:
        """Remove the first rows of a lane, at least one, and return them by their numbers."""
        taken: dict[int, bytes] = {}
        size = 0
        with closing(self._spool.cursor()) as cursor:
            for number, row in cursor.execute(
                "SELECT number, row FROM waiting WHERE lane = ? ORDER BY number", (lane,)
            ):
                taken[number] = row
                size += len(row)
                if len(taken) >= max_rows or size > max_bytes:
                    break
        self._spool.execute("DELETE FROM waiting WHERE lane = ? AND number <= ?", (lane, max(taken)))
        self._waiting[lane] -= len(taken)
        if not self._waiting[lane]:
            del self._waiting[lane]
        return taken


@contextmanager
def ingestion(
    cluster: Cluster,
    session: Session,
    perceiver: Perceiver,
    *,
    summary: IngestionSummary,
    batch: int,
    progress: Progress | None,
) -> Iterator[Ingestion]:
    """Open an ingestion. When the context ends, all that it was fed is committed. `progress` counts rows."""
    with cluster.open(session.journal()) as pool, closing(apsw.Connection("")) as spool:
        spool.execute(_SPOOL)
        lanes = _Lanes(pool, spool, summary=summary, batch=batch, progress=progress)
        try:
            yield Ingestion(
                session, perceiver, deliver=lanes.take, batch=batch, on_pause=lanes.drain, registered=_Names(spool)
            )
        except Exception:
            if not pool.failed:
                lanes.drain()  # The rows before a file breaks off are good.
            raise
        lanes.drain()
