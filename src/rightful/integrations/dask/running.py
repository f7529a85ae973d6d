"""`run` on workers. The driver reads and addresses every row, as a plain run does, and the workers commit them.

All that a row sets going (composites, observed actions, crossings of arrows) is about its own entity, and commits with
it. Of another entity it reads only the profile, which no row changes. So it is enough that each entity has one lane,
and that a lane is in one task at a time.
"""

import pickle
import threading
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import takewhile
from zlib import crc32

import apsw

from rightful.algebra.followups import SEQUEL
from rightful.algebra.ingestion.batches import BATCH_BYTES, Addressed, Ingestion, commit
from rightful.algebra.ingestion.summary import Fate
from rightful.algebra.perception import Perceiver
from rightful.core.progress import Progress
from rightful.core.rows import Row
from rightful.graph import turtle
from rightful.integrations.dask import Cluster
from rightful.integrations.dask.pool import Pool
from rightful.journal.entries import Entry
from rightful.journal.journal import Journal
from rightful.ledger.command import Command, canonical
from rightful.ledger.handlers import HANDLERS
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
    """The task. Run again, it writes nothing, and gives the same fates."""
    if getattr(_thread, "identity", None) != journal.identity:
        _thread.identity, _thread.writer = journal.identity, Writer(journal, HANDLERS)
    _thread.writer.journal = journal  # The writer is kept for its cache of records.
    receipts = commit(_thread.writer, [pickle.loads(row) for row in rows])
    return [pickle.dumps(Fate.of(_first_receipt(journal, each), purpose)) for each in receipts]


def _first_receipt(journal: Journal, receipt: Receipt) -> Receipt:
    """A duplicate that came from the same line at the same instant is this very row, from an earlier attempt."""
    entry = journal.entry(receipt.run) if receipt.status == "duplicate" and receipt.run else None
    if entry is None or canonical(Command.stored_in(entry.body).receipt) != canonical(receipt.command.receipt):
        return receipt
    after = map(_receipt, journal.entries(entry.position))
    return replace(_receipt(entry), followed_by=list(takewhile(lambda each: SEQUEL in each.command.receipt, after)))


def _receipt(entry: Entry) -> Receipt:
    run = entry.header.transaction
    return Receipt(Command.stored_in(entry.body), "committed", run, list(turtle.read(run, entry.body.turtle)))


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


class _Lanes(Ingestion):
    """Rows wait, and their fates are put in order, in a temporary database that spills to disk."""

    def __init__(
        self, writer: Writer, perceiver: Perceiver, batch: int, pool: Pool, spool: apsw.Connection, progress: Progress
    ) -> None:
        super().__init__(writer, perceiver, batch)
        self._pool, self._spool, self._progress = pool, spool, progress
        self._waiting, self._busy = Counter[int](), set[int]()
        self._read = self._done = 0
        self._registered = _Names(spool)
        spool.execute(_SPOOL)

    def feed(self, rows: Iterable[Row | None]) -> None:
        super().feed(self._pausing(rows))

    def _pausing(self, rows: Iterable[Row | None]) -> Iterator[Row | None]:
        for row in rows:
            yield row
            if row is None:
                self.drain()

    def _take(self, rows: Sequence[Addressed]) -> None:
        lanes = [crc32(row.entity.encode(errors="replace")) % _LANES for row in rows]
        numbers = range(self._read, self._read + len(rows))
        spooled = zip(lanes, numbers, map(pickle.dumps, rows), strict=True)
        self._spool.executemany("INSERT INTO waiting VALUES (?, ?, ?)", spooled)
        self._waiting.update(lanes)
        self._read += len(rows)
        self._advance(wait=False)
        self._progress(self._done, None)

    def drain(self) -> None:
        """Wait until all that was read is committed, and count it in the order of the input."""
        while self._done < self._read:
            self._advance(wait=True)
            self._progress(self._done, self._read)
        for (fate,) in self._spool.execute("SELECT fate FROM fates ORDER BY number"):
            self.summary.count(pickle.loads(fate))
        self._spool.execute("DELETE FROM fates")

    def _advance(self, *, wait: bool) -> None:
        for (lanes, numbers), fates in self._pool.finished(wait=wait):
            self._spool.executemany("INSERT INTO fates VALUES (?, ?)", zip(numbers, fates, strict=True))
            self._busy -= lanes
            self._done += len(numbers)
        while len(self._pool) < self._pool.slots and self._waiting.keys() - self._busy:
            self._dispatch()

    def _dispatch(self) -> None:
        """One batch from the longest free lanes, so that no long lane is left to run alone at the end."""
        free = [(lane, count) for lane, count in self._waiting.most_common() if lane not in self._busy]
        share = sum(count for _, count in free) / (self._pool.slots - len(self._pool))
        lanes, rows, size = set[int](), dict[int, bytes](), 0
        for lane, _ in free:
            if len(rows) >= min(share, self._batch) or size > BATCH_BYTES:
                break
            before = len(rows)
            with closing(self._spool.cursor()) as cursor:
                sql = "SELECT number, row FROM waiting WHERE lane = ? ORDER BY number"
                for number, row in cursor.execute(sql, (lane,)):
                    rows[number], size = row, size + len(row)
                    if len(rows) >= self._batch or size > BATCH_BYTES:
                        break
            self._spool.execute("DELETE FROM waiting WHERE lane = ? AND number <= ?", (lane, number))
            self._waiting[lane] -= len(rows) - before
            lanes.add(lane)
        self._waiting, self._busy, numbers = +self._waiting, self._busy | lanes, sorted(rows)
        self._pool.submit((lanes, numbers), commit_rows, self.summary.purpose, [rows[number] for number in numbers])


@contextmanager
def ingestion(
    cluster: Cluster, writer: Writer, perceiver: Perceiver, batch: int, progress: Progress | None
) -> Iterator[Ingestion]:
    """All that it was fed is committed when the context ends. `progress` counts rows."""
    with cluster.open(writer.journal) as pool, closing(apsw.Connection("")) as spool:
        lanes = _Lanes(writer, perceiver, max(batch, 1), pool, spool, progress or (lambda *_: None))
        try:
            yield lanes
        except Exception:
            if not pool.failed:
                lanes.drain()  # the rows before a file breaks off are good
            raise
        lanes.drain()
