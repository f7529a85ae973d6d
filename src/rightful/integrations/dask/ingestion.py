"""`run` on workers. The driver reads and addresses every row, as a plain ingestion does, and the workers commit them.

All that a row sets going (composites, observed actions, crossings of arrows) is about its own entity, and commits with
it. Of another entity it reads only the profile, which no row changes. So the results are those of one process as long
as each entity's rows commit in order. They do, because an entity has one lane, and a lane is in one task at a time.
"""

import math
import pickle
import threading
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from rightful.algebra.followups import ANNOUNCED
from rightful.algebra.ingestion.batches import Ingestion
from rightful.algebra.ingestion.intake import Addressed, commit
from rightful.algebra.ingestion.summary import Fate, Tally, fate_of
from rightful.algebra.perception import Perceiver
from rightful.core.garbage import collection_paused
from rightful.core.progress import Progress
from rightful.graph import turtle
from rightful.integrations.dask import Cluster
from rightful.integrations.dask.pool import Pool
from rightful.integrations.dask.spool import Parcel, Share, Spool
from rightful.journal.entries import Entry
from rightful.journal.journal import Journal
from rightful.ledger.command import PRECEDES, Command, canonical
from rightful.ledger.handlers import HANDLERS
from rightful.ledger.session import Session
from rightful.ledger.writer import Receipt, Writer

_MAX_BATCHES_IN_TASK = 8
_TASKS_LEFT_FOR_EACH_WORKER = 4

# The driver's side


class _Dispatched(NamedTuple):
    """What the driver remembers of a share while a worker has it."""

    lanes: set[int]
    size: int


class _Dispatcher:
    """Shares addressed rows among the workers of a pool, and counts what becomes of them in a summary."""

    def __init__(self, pool: Pool, spool: Spool, *, tally: Tally, batch: int, progress: Progress | None) -> None:
        self._tally = tally
        self._batch_rows = batch
        self._pool = pool
        self._spool = spool
        self._progress = progress
        self._busy_lanes: set[int] = set()
        self._committed = 0

    def queue(self, rows: Sequence[Addressed]) -> None:
        """Have the workers write some rows. These may still be waiting when this returns."""
        self._spool.add(rows)
        self._exchange_shares(wait=False)
        self._report(total=None)

    def drain(self) -> None:
        """Wait until every row that was read is committed, and count them in the order of the input."""
        while self._committed < self._spool.added:
            self._exchange_shares(wait=True)
            self._report(total=self._spool.added)
        for fate in self._spool.pop_fates():
            self._tally.count(fate)

    def _report(self, *, total: int | None) -> None:
        if self._progress:
            self._progress(self._committed, total)

    def _exchange_shares(self, *, wait: bool) -> None:
        """Collect the shares that are committed, and give a new one to each worker that is free."""
        for dispatched, fates in self._pool.collect(wait=wait):
            self._spool.keep_fates(fates)
            self._busy_lanes -= dispatched.lanes
            self._committed += dispatched.size
        while self._pool.free_slots:
            waiting_by_lane = self._spool.waiting(except_in=self._busy_lanes)
            if not waiting_by_lane:
                break
            self._dispatch(self._next_share(waiting_by_lane))

    def _next_share(self, waiting_by_lane: dict[int, int]) -> Share:
        """Take rows from the longest lanes first, so that no long lane is left to run alone at the end."""
        fair_share = sum(waiting_by_lane.values()) / self._pool.free_slots
        share = Share(self._rows_for_task())
        for lane in waiting_by_lane:
            self._spool.move_rows(lane, share)
            if share.is_full() or share.size >= fair_share:
                break
        return share

    def _rows_for_task(self) -> int:
        """Size a task. Each costs the driver time, so they are large, but shrink so that the workers end together."""
        rows_left = self._spool.added - self._committed
        batches = math.ceil(rows_left / (self._batch_rows * self._pool.slots * _TASKS_LEFT_FOR_EACH_WORKER))
        return self._batch_rows * min(batches, _MAX_BATCHES_IN_TASK)

    def _dispatch(self, share: Share) -> None:
        self._busy_lanes |= share.lanes
        task = partial(commit_rows, purpose=self._tally.summary.purpose, parcels=share.parcels, batch=self._batch_rows)
        self._pool.submit(_Dispatched(share.lanes, share.size), task)


@contextmanager
def open_ingestion(
    cluster: Cluster,
    session: Session,
    perceiver: Perceiver,
    *,
    tally: Tally,
    batch: int,
    progress: Progress | None,
) -> Iterator[Ingestion]:
    """Open an ingestion on a cluster. When the context ends, all that it was fed is committed. Progress counts rows."""
    with cluster.open(session.journal()) as pool, closing(Spool()) as spool:
        dispatcher = _Dispatcher(pool, spool, tally=tally, batch=max(batch, 1), progress=progress)
        ingestion = Ingestion(
            session,
            perceiver,
            deliver=dispatcher.queue,
            batch=batch,
            on_pause=dispatcher.drain,
            registered=spool.registered,
        )
        try:
            yield ingestion
        except Exception:
            if not pool.failed:
                dispatcher.drain()  # The rows before a file breaks off are good.
            raise
        dispatcher.drain()


# The worker's side

_this_thread = threading.local()


def commit_rows(journal: Journal, *, purpose: str, parcels: Sequence[Parcel], batch: int) -> list[Parcel]:
    """Write rows to the journal, so many in each commit, and return their fates in one parcel for each delivery.

    Run again, this writes nothing, and returns the same fates.
    """
    rows: list[tuple[int, int, Addressed]] = []
    for parcel in parcels:
        rows += [(number, parcel.delivery, row) for number, row in pickle.loads(parcel.pickled).items()]
    rows.sort()

    fates: defaultdict[int, dict[int, Fate]] = defaultdict(dict)
    for start in range(0, len(rows), batch):
        numbers, deliveries, addressed = zip(*rows[start : start + batch], strict=True)
        with collection_paused():
            of_batch = _commit_batch(journal, addressed, purpose=purpose)
        for number, delivery, fate in zip(numbers, deliveries, of_batch, strict=True):
            fates[delivery][number] = fate
    return [Parcel(delivery, pickle.dumps(by_number)) for delivery, by_number in fates.items()]


def _commit_batch(journal: Journal, rows: Sequence[Addressed], *, purpose: str) -> list[Fate]:
    receipts = commit(_writer_for(journal), rows)
    return [fate_of(_first_receipt(journal, receipt), purpose, journal) for receipt in receipts]


def _writer_for(journal: Journal) -> Writer:
    """Return a writer on this connection. It is kept from one task to the next, for its cache of records."""
    if getattr(_this_thread, "identity", None) != journal.identity:
        _this_thread.writer = Writer(journal, HANDLERS)
        _this_thread.identity = journal.identity
    writer: Writer = _this_thread.writer
    writer.journal = journal
    return writer


def _first_receipt(journal: Journal, receipt: Receipt) -> Receipt:
    """Return the receipt that a row got at the task's first attempt, which may be this one."""
    if receipt.status != "duplicate" or not receipt.run:
        return receipt
    entry = journal.entry(receipt.run)
    if entry is None:
        return receipt
    # A duplicate that came from the same line at the same instant is this very row.
    stored = Command.stored_in(entry.body)
    if canonical(stored.receipt) != canonical(receipt.command.receipt):
        return receipt
    return replace(_with_followups(journal, entry), preceded_by=_firings_before(journal, entry))


def _firings_before(journal: Journal, row: Entry) -> list[Receipt]:
    """Rebuild the receipts of the timers for which a row was postponed."""
    firings = []
    for position in range(row.position - 1, 0, -1):
        entry = next(journal.entries(position - 1, position), None)
        receipt = Command.stored_in(entry.body).receipt if entry else {}
        if ANNOUNCED in receipt:
            continue
        if entry is None or PRECEDES not in receipt:
            break
        firings.append(_with_followups(journal, entry))
    return firings[::-1]


def _with_followups(journal: Journal, entry: Entry) -> Receipt:
    followups = []
    for later in journal.entries(entry.position):
        followup = _receipt_of(later)
        if ANNOUNCED not in followup.command.receipt:
            break
        followups.append(followup)
    return replace(_receipt_of(entry), followed_by=followups)


def _receipt_of(entry: Entry) -> Receipt:
    """Rebuild the receipt that was given when an entry was committed."""
    transaction = entry.header.transaction
    records = list(turtle.read(transaction, entry.body.turtle))
    return Receipt(Command.stored_in(entry.body), "committed", transaction, records)
