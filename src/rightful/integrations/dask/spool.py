"""Where an ingestion on workers keeps what grows with its input: a temporary database, which spills to disk.

The driver is one process for all the workers, so it handles parcels of rows here, and never one row.
"""

import pickle
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import cache
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple
from zlib import crc32

import apsw

from rightful.algebra.ingestion.batches import BATCH_BYTES
from rightful.algebra.ingestion.intake import Addressed
from rightful.algebra.ingestion.lookalikes import NewNames, likeness
from rightful.algebra.ingestion.summary import Fate

_LANES = 4096
_SCHEMA = """
CREATE TABLE waiting (lane, delivery, size, pickled, PRIMARY KEY (lane, delivery));
CREATE TABLE fates (delivery, pickled);
CREATE INDEX fates_in_order ON fates (delivery);
BEGIN
"""
_WAITING_IN_LANE = "SELECT delivery, size, pickled FROM waiting WHERE lane = ? ORDER BY delivery"


class Parcel(NamedTuple):
    """The rows of one delivery that share a lane, or their fates.

    Attributes:
        delivery: The number in the input of that delivery's first row.
        pickled: A dictionary of the rows or the fates, by their numbers in the input.
    """

    delivery: int
    pickled: bytes


class Share:
    """The rows that one task will commit.

    Attributes:
        lanes: The lanes that they come from.
        parcels: The rows.
        size: How many rows those hold.
    """

    def __init__(self, wanted_rows: int) -> None:
        self.lanes: set[int] = set()
        self.parcels: list[Parcel] = []
        self.size = 0
        self._wanted_rows = wanted_rows
        self._bytes = 0

    def add(self, parcel: Parcel, *, size: int) -> None:
        """Add a parcel of so many rows."""
        self.parcels.append(parcel)
        self.size += size
        self._bytes += len(parcel.pickled)

    def is_full(self) -> bool:
        """Tell whether the share has as many rows as are wanted, or as many bytes as one task should."""
        return self.size >= self._wanted_rows or self._bytes > BATCH_BYTES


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
        """Put each row of one delivery at the end of its entity's lane."""
        lane_of = cache(_lane_of)
        by_lane: defaultdict[int, dict[int, Addressed]] = defaultdict(dict)
        for number, row in enumerate(rows, self.added):
            by_lane[lane_of(row.entity)][number] = row
        for lane, in_lane in by_lane.items():
            values = (lane, self.added, len(in_lane), pickle.dumps(in_lane))
            self._database.execute("INSERT INTO waiting VALUES (?, ?, ?, ?)", values)
            self._waiting_by_lane[lane] += len(in_lane)
        self.added += len(rows)

    def waiting(self, *, except_in: set[int]) -> dict[int, int]:
        """Count the rows in each lane that has any, apart from some lanes. The longest comes first."""
        return {lane: count for lane, count in self._waiting_by_lane.most_common() if lane not in except_in}

    def move_rows(self, lane: int, share: Share) -> None:
        """Move rows from the front of a lane that has some to a share, until the lane is empty or the share is full."""
        with closing(self._database.cursor()) as cursor:
            for delivery, size, pickled in cursor.execute(_WAITING_IN_LANE, (lane,)):
                share.add(Parcel(delivery, pickled), size=size)
                self._waiting_by_lane[lane] -= size
                if share.is_full():
                    break
        self._database.execute("DELETE FROM waiting WHERE lane = ? AND delivery <= ?", (lane, delivery))
        share.lanes.add(lane)
        if not self._waiting_by_lane[lane]:
            del self._waiting_by_lane[lane]

    def keep_fates(self, fates: Iterable[Parcel]) -> None:
        """Keep what became of some rows."""
        self._database.executemany("INSERT INTO fates VALUES (?, ?)", fates)

    def pop_fates(self) -> Iterator[Fate]:
        """Yield the fates that were kept, in the order of the input, and then forget them."""
        parcels = self._database.execute("SELECT delivery, pickled FROM fates ORDER BY delivery")
        for _, of_delivery in groupby(parcels, key=itemgetter(0)):
            fates: dict[int, Fate] = {}
            for _, pickled in of_delivery:
                fates |= pickle.loads(pickled)
            for number in sorted(fates):
                yield fates[number]
        self._database.execute("DELETE FROM fates")

    def close(self) -> None:
        """Delete the spool."""
        self.registered.close()
        self._database.close()


def _lane_of(entity: str) -> int:
    # Look-alike names share a lane, so that the journal shows an entity before a row that was refused for it.
    return crc32(likeness(entity).encode(errors="replace")) % _LANES
