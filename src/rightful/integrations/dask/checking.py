"""`replay` and `validate` on workers. They only read, so a task may run any number of times."""

from collections.abc import Mapping
from uuid import uuid4

from distributed import get_worker

from rightful.core.errors import StorageFailure
from rightful.core.progress import Progress
from rightful.graph.shacl.violations import Violation
from rightful.integrations.dask import Cluster
from rightful.journal.journal import Journal
from rightful.ledger.handlers import HANDLERS
from rightful.ledger.index.validation import check_core
from rightful.ledger.integrity.audit import Audit
from rightful.ledger.integrity.replayer import replay_journal

_POSITIONS = 1000
_LARGEST = 1024


def replay(cluster: Cluster, journal: Journal, progress: Progress | None) -> Audit:
    """Each worker follows the whole journal, since a command may read any subject, and runs those of its share."""
    last, topic, parts = journal.last_position(), f"rightful-{uuid4().hex}", list[Audit]()
    with cluster.open(journal) as pool:
        shares = pool.slots
        owners, reached = _owners(journal, shares), dict.fromkeys(range(shares), 0)
        pool.listen(topic, lambda message: reached.update([message]))
        for share in range(shares):
            pool.submit(share, replay_share, last, owners, share, shares, topic)
        while pool:
            for share, part in pool.finished():
                parts.append(part)
                reached[share] = last
            if progress:
                progress(sum(reached.values()) // shares if pool else last, last)
    return Audit.of(parts)


def _owners(journal: Journal, shares: int) -> dict[int, int]:
    """The share of each of the largest subjects. The others go by their keys, which are random."""
    owners, loads = {}, [0] * shares
    for subject, entries in journal.largest(_LARGEST):
        owners[subject] = loads.index(min(loads))
        loads[owners[subject]] += entries
    return owners


def replay_share(journal: Journal, last: int, owners: Mapping[int, int], share: int, shares: int, topic: str) -> Audit:
    worker = get_worker()

    def report(position: int, _: int | None) -> None:
        # Dask cannot stop a task that has started, so one that nobody waits for stops itself.
        if worker.state.tasks[worker.get_current_task()].state == "cancelled":
            raise StorageFailure("cancelled", "The replay was cancelled.")
        worker.log_event(topic, (share, position))

    return replay_journal(
        journal, HANDLERS, report, last, lambda subject: owners.get(subject, subject % shares) == share
    )


def check_core_on(cluster: Cluster, journal: Journal, progress: Progress | None) -> tuple[int, list[Violation]]:
    """Core checks each entry by itself, so the tasks are simply stretches of the journal."""
    last, targets, found = journal.last_position(), 0, list[Violation]()
    after = done = 0
    with cluster.open(journal) as pool:
        step = min(_POSITIONS, last // pool.slots + 1)
        while done < last:
            while after < last and len(pool) < pool.slots:
                until = min(after + step, last)
                pool.submit(until - after, check_core, None, after, until)
                after = until
            for size, (count, violations) in pool.finished():
                done, targets = done + size, targets + count
                found += violations
            if progress:
                progress(done, last)
    return targets, found
