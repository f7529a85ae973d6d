"""`replay` and `validate` on workers. They only read, so a task may run any number of times."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import partial
from uuid import uuid4

from distributed import get_worker

from rightful.core.errors import StorageFailure
from rightful.core.progress import Progress
from rightful.graph.shacl.findings import Violation
from rightful.integrations.dask import Cluster
from rightful.journal.journal import Journal
from rightful.ledger.handlers import HANDLERS
from rightful.ledger.integrity.audit import Audit
from rightful.ledger.integrity.replayer import replay_journal
from rightful.ledger.rdf import store_validation
from rightful.ledger.rdf.store_validation import EntryFindings

_POSITIONS_PER_TASK = 1000
_BALANCED_SUBJECTS = 1024
"""How many of the largest subjects are dealt out by their size."""


@dataclass(frozen=True)
class Share:
    """The subjects that one task replays.

    Attributes:
        number: Which share this is, from 0.
        out_of: How many shares there are.
        assigned: The share of each of the largest subjects, by its key. The others go by their keys, which are random.
    """

    number: int
    out_of: int
    assigned: Mapping[int, int]

    def includes(self, subject: int) -> bool:
        """Tell whether the subject with this key is in the share."""
        return self.assigned.get(subject, subject % self.out_of) == self.number


def replay(cluster: Cluster, journal: Journal, progress: Progress | None) -> Audit:
    """Replay a journal on workers.

    A command may read any subject. So each worker follows the whole journal, and decides only its share's commands.
    """
    last = journal.last_position()
    topic = f"rightful-{uuid4().hex}"
    audits = []
    with cluster.open(journal) as pool:
        shares = _deal_subjects(journal, pool.slots)
        position_by_share = {share.number: 0 for share in shares}

        def note_position(message: tuple[int, int]) -> None:
            number, position = message
            position_by_share[number] = position

        pool.listen(topic, note_position)
        for share in shares:
            pool.submit(share.number, partial(replay_share, share=share, last=last, topic=topic))
        while pool.running:
            for number, share_audit in pool.collect():
                audits.append(share_audit)
                position_by_share[number] = last
            if progress and pool.running:
                progress(sum(position_by_share.values()) // len(shares), last)
        if progress:
            progress(last, last)
    return Audit.of(audits)


def _deal_subjects(journal: Journal, count: int) -> list[Share]:
    """Divide the subjects into so many shares, with about the same number of entries in each."""
    assigned = {}
    entries_by_share = [0] * count
    for subject, entries in journal.largest(_BALANCED_SUBJECTS):
        lightest = entries_by_share.index(min(entries_by_share))
        assigned[subject] = lightest
        entries_by_share[lightest] += entries
    return [Share(number=number, out_of=count, assigned=assigned) for number in range(count)]


def replay_share(journal: Journal, *, share: Share, last: int, topic: str) -> Audit:
    """Replay one share on a worker, up to the position `last`, and log its progress under the topic."""
    worker = get_worker()

    def report(position: int, _total: int | None) -> None:
        # Dask cannot stop a task that has started, so one that nobody waits for stops itself.
        task = worker.state.tasks[worker.get_current_task()]
        if task.state == "cancelled":
            raise StorageFailure("cancelled", "The replay was cancelled.")
        worker.log_event(topic, (share.number, position))

    return replay_journal(journal, HANDLERS, report, last, share.includes)


def check_entries(cluster: Cluster, journal: Journal, progress: Progress | None) -> EntryFindings:
    """Check the entries against our SHACL Core shapes. Each is checked by itself, so a task is a run of positions."""
    last = journal.last_position()
    targets = 0
    violations: list[Violation] = []
    submitted = 0
    checked = 0
    with cluster.open(journal) as pool:
        step = min(_POSITIONS_PER_TASK, last // pool.slots + 1)
        while checked < last:
            while submitted < last and pool.free_slots:
                until = min(submitted + step, last)
                task = partial(store_validation.check_entries, after=submitted, until=until)
                pool.submit(until - submitted, task)
                submitted = until
            for positions, findings in pool.collect():
                checked += positions
                targets += findings.targets
                violations += findings.violations
            if progress:
                progress(checked, last)
    return EntryFindings(targets, violations)
