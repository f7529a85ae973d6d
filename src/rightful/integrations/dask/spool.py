"""Where an ingestion on workers keeps what grows with its input: a temporary database, which spills to disk."""

import pickle
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from zlib import crc32

import apsw

from rightful.algebra.ingestion.batches import BATCH_BYTES
from rightful.algebra.ingestion.intake import Addressed
from rightful.algebra.ingestion.lookalikes import NewNames, likeness
from rightful.algebra.ingestion.summary import Fate

_LANES = 4096
_SCHEMA = """
CREATE TABLE waiting (lane, number, row, PRIMARY KEY (lane, number));
CREATE TABLE fates (number INTEGER PRIMARY KEY, fate);
BEGIN
"""


class Batch:
    """The rows that one task will commit.

    Attributes:
        lanes: The lanes that they come from.
        rows: Each pickled row, by its number in the input.
    """

    def __init__(self, max_rows: int) -> None:
        self.lanes: set[int] = set()
        self.rows: dict[int, bytes] = {}
        self._max_rows = max_rows
        self._bytes = 0

    def add(self, number: int, row: bytes) -> None:
        """Add a pickled row."""
        self.rows[number] = row
        self._bytes += len(row)

    def is_full(self) -> bool:
        """Tell whether the batch has as many rows, or as many bytes, as one commit should."""
        return len(self.rows) >= self._max_rows or self._bytes > BATCH_BYTES


class Spool:
    """The rows that wait for a worker, and the fates of those that are committed.

    Rows are numbered in the order of the input. Each waits in a lane, and all the rows of an entity share one.

    Attributes:
        added: How many rows have ever been added.
        registered: The entities that those rows register, whether or not they are committed yet.
    """

    def __init__(self) -> None:
        self._database = apsw.Connection("")
        self._database.execute(_SCHEMA)
        self._waiting_by_lane: Counter[int] = Counter()
        self.added = 0
        self.registered = NewNames()

    def add(self, rows: Sequence[Addressed]) -> None:
        """Put each row at the end of its entity's lane."""
        # Look-alike names share a lane, so that the journal shows an entity before a row that was refused for it.
        lanes = [crc32(likeness(row.entity).encode(errors="replace")) % _LANES for row in rows]
        numbers = range(self.added, self.added + len(rows))
        pickled = map(pickle.dumps, rows)
        self._database.executemany("INSERT INTO waiting VALUES (?, ?, ?)", zip(lanes, numbers, pickled, strict=True))
        self._waiting_by_lane.update(lanes)
        self.added += len(rows)

    def waiting(self, *, except_in: set[int]) -> dict[int, int]:
        """Count the rows in each lane that has any, apart from some lanes. The longest comes first."""
        return {lane: count for lane, count in self._waiting_by_lane.most_common() if lane not in except_in}

    def move_rows(self, lane: int, batch: Batch) -> None:
        """Move rows from the front of a lane that has some to a batch, until the lane is empty or the batch is full."""
        with closing(self._database.cursor()) as cursor:
            for number, row in cursor.execute(
                "SELECT number, row FROM waiting WHERE lane = ? ORDER BY number", (lane,)
            ):
                batch.add(number, row)
                self._waiting_by_lane[lane] -= 1
                if batch.is_full():
                    break
        self._database.execute("DELETE FROM waiting WHERE lane = ? AND number <= ?", (lane, number))
        batch.lanes.add(lane)
        if not self._waiting_by_lane[lane]:
            del self._waiting_by_lane[lane]

    def keep_fates(self, numbers: Sequence[int], pickled_fates: Sequence[bytes]) -> None:
        """Keep what became of the rows with these numbers."""
        self._database.executemany("INSERT INTO fates VALUES (?, ?)", zip(numbers, pickled_fates, strict=True))

    def pop_fates(self) -> Iterator[Fate]:
        """Yield the fates that were kept, in the order of the input, and then forget them."""
        for (fate,) in self._database.execute("SELECT fate FROM fates ORDER BY number"):
            yield pickle.loads(fate)
        self._database.execute("DELETE FROM fates")

    def close(self) -> None:
        """Delete the spool."""
        self.registered.close()
        self._database.close()
