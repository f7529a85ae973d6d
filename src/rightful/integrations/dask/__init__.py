"""`run`, `replay` and `validate` on Dask workers.

The client asks `choose_cluster` for a `Cluster`, and hands it to the service that has the work. Every run imports
this file, so Dask and the package's other files are imported only when there is work for them.

- `pool.py` reaches the workers, gives them tasks and collects the results. `local.py` has the workers on this machine.
- `tasks.py` has what crosses to a worker, and opens the store there.
- `ingestion.py` shares the rows of `run` among the workers. They wait their turn in `spool.py`.
- `checks.py` shares `replay` and `validate`.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from rightful.core.errors import BadInput, StorageFailure, missing_extra
from rightful.core.progress import Progress
from rightful.journal.journal import Journal

if TYPE_CHECKING:
    from rightful.algebra.ingestion.batches import Ingestion
    from rightful.algebra.ingestion.summary import Tally
    from rightful.algebra.perception import Perceiver
    from rightful.integrations.dask.pool import Pool
    from rightful.ledger.integrity.audit import Audit
    from rightful.ledger.rdf.store_validation import EntryFindings
    from rightful.ledger.session import Session


class Cluster(NamedTuple):
    """The workers that a user asked for: so many on this machine, or those of a scheduler. None is started yet."""

    workers: int | None
    scheduler: str | None

    @contextmanager
    def open(self, journal: Journal) -> Iterator["Pool"]:
        """Start or reach the workers, and give the pool that runs tasks on this journal."""
        from rightful.core.subprocess_runner import Subprocess, make_scratch

        with ExitStack() as stack:
            processes = []
            for _ in range(self.workers or 0):
                try:
                    process = Subprocess(f"{__name__}.local", scratch=make_scratch())
                except OSError as error:
                    raise StorageFailure("cluster", f"A worker could not be started: {error}.") from error
                processes.append(stack.enter_context(closing(process)))
            # Importing Dask takes half a second, which the workers now spend on their own imports.
            from rightful.integrations.dask.pool import open_pool

            yield stack.enter_context(open_pool(journal, processes=processes, scheduler=self.scheduler))

    def ingestion(
        self,
        session: "Session",
        perceiver: "Perceiver",
        *,
        tally: "Tally",
        batch: int,
        progress: Progress | None,
    ) -> AbstractContextManager["Ingestion"]:
        """Open an ingestion whose rows the workers commit."""
        from rightful.integrations.dask.ingestion import open_ingestion

        return open_ingestion(self, session, perceiver, tally=tally, batch=batch, progress=progress)

    def replay(self, journal: Journal, progress: Progress | None) -> "Audit":
        """Replay the journal, with its subjects shared among the workers."""
        from rightful.integrations.dask import checks

        return checks.replay(self, journal, progress)

    def check_entries(self, journal: Journal, progress: Progress | None) -> "EntryFindings":
        """Check each entry against our SHACL Core shapes, with the entries shared among the workers."""
        from rightful.integrations.dask import checks

        return checks.check_entries(self, journal, progress)


def choose_cluster(workers: int | None, scheduler: str | None) -> Cluster | None:
    """Return the cluster that these options ask for, or None if they ask for none.

    Raises:
        BadInput: Both are given, one is unusable, or Dask is not installed.
    """
    if workers is None and scheduler is None:
        return None
    if workers is not None and scheduler is not None:
        raise BadInput("conflicting-options", "Give --workers or --scheduler, not both. A scheduler has its workers.")
    if workers is not None and workers < 1:
        raise BadInput("bad-workers", f"--workers is 1 or more, not {workers}.")
    if scheduler is not None and not scheduler.strip():
        raise BadInput("bad-scheduler", "--scheduler is empty. Give an address such as tcp://HOST:8786.")
    if find_spec("distributed") is None:
        raise missing_extra("Workers need Dask", "dask")
    return Cluster(workers, scheduler)
