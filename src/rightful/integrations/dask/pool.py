"""The driver's side of a cluster: submitting tasks, and collecting their results.

Dask gives the task of a lost worker to another, so any task may run twice. Every other failure is an error of ours.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple
from uuid import uuid4

from distributed import Client, Future
from distributed.utils import silence_logging_cmgr

from rightful.core.errors import BadInput, RightfulError, StorageFailure
from rightful.core.subprocess_runner import Subprocess
from rightful.integrations.dask.local import local_cluster
from rightful.integrations.dask.tasks import Target, Task, do_nothing, perform
from rightful.journal.journal import Journal

CONNECT_SECONDS = 10.0
PATIENCE_SECONDS = 30.0
"""How long a scheduler may be without workers."""
_POLL_SECONDS = 0.25


class Finished(NamedTuple):
    """The result of a task, and the label with which the task was submitted."""

    label: Any
    result: Any


class _Submitted(NamedTuple):
    label: object
    future: "Future[Any]"
    """Dask cancels a task once nothing refers to its future."""


class Pool:
    """Runs functions of one journal on a cluster's workers. Making one waits until there is a worker.

    Args:
        client: The connection to the scheduler.
        target: The store that each task opens.
        count_slots: Counts the tasks that the cluster can now run at once.
        patience: The seconds for which that count may be zero.

    Attributes:
        slots: The last count that was not zero. A caller keeps no more tasks running than this.
        failed: Whether the cluster or a task has failed, so that no more results are to be expected.
    """

    def __init__(self, client: Client, target: Target, *, count_slots: Callable[[], int], patience: float) -> None:
        self.slots = 0
        self.failed = False
        self._client = client
        self._target = target
        self._count_slots = count_slots
        self._patience = patience
        self._submitted: dict[futures.Future[Any], _Submitted] = {}
        self._counted_at = time.monotonic()
        self._had_workers_at = self._counted_at
        tornado_loop: Any = client.loop
        self._loop = tornado_loop.asyncio_loop
        while not self._recount():
            time.sleep(_POLL_SECONDS)

    @property
    def running(self) -> int:
        """How many tasks have been submitted, and not yet collected."""
        return len(self._submitted)

    @property
    def free_slots(self) -> int:
        """How many more tasks may be submitted now."""
        return max(0, self.slots - self.running)

    def check_workers(self) -> None:
        """Refuse, before any work, a cluster in which some worker cannot use the store."""
        outcomes = self._client.run(perform, Task.of(self._target, do_nothing))
        for outcome in outcomes.values():
            _unwrap(outcome)

    def listen(self, topic: str, hear: Callable[[Any], None]) -> None:
        """Call `hear`, on another thread, with each message that a task logs under a topic."""

        def on_event(event: tuple[float, Any]) -> None:
            _time, message = event
            hear(message)

        with self._noting_failure():
            self._client.subscribe_topic(topic, on_event)

    def submit(self, label: object, function: Callable[[Journal], object]) -> None:
        """Have a worker call a function on the journal. The label comes back with the result."""
        task = Task.of(self._target, function)
        with self._noting_failure():
            future = self._client.submit(perform, task, key=f"rightful-{uuid4().hex}", pure=False)
            # Fetching a result waits for ever if its worker was the last, so it is done where it can be given up.
            fetch = asyncio.run_coroutine_threadsafe(self._fetch(future), self._loop)
        self._submitted[fetch] = _Submitted(label, future)

    def collect(self, *, wait: bool = True) -> list[Finished]:
        """Return the tasks that have finished, or raise the error of one. It waits briefly, so there may be none."""
        timeout = _POLL_SECONDS if wait else 0
        fetches = futures.wait(self._submitted, timeout=timeout, return_when=futures.FIRST_COMPLETED)
        finished = []
        with self._noting_failure():
            if time.monotonic() - self._counted_at > _POLL_SECONDS:
                self._recount()
            for fetch in fetches.done:
                submitted = self._submitted.pop(fetch)
                finished.append(Finished(submitted.label, _unwrap(fetch.result())))
        return finished

    async def _fetch(self, future: "Future[Any]") -> Any:
        return await self._client.gather(future, asynchronous=True)

    def _recount(self) -> int:
        """Count the slots again, and give up on a cluster that has had none for too long."""
        count = self._count_slots()
        self._counted_at = time.monotonic()
        if count:
            self.slots = count
            self._had_workers_at = self._counted_at
        elif self._counted_at - self._had_workers_at >= self._patience:
            raise _cluster_failure("The Dask cluster has no workers.")
        return count

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            with _as_cluster_failure():
                yield
        except RightfulError:
            self.failed = True
            raise


@contextmanager
def open_pool(journal: Journal, *, processes: list[Subprocess], scheduler: str | None) -> Iterator[Pool]:
    """Connect to a scheduler or, given none, start one for the workers' processes on this machine."""
    target = Target.of(journal)
    with ExitStack() as stack:
        with _as_cluster_failure():
            if scheduler:
                stack.enter_context(silence_logging_cmgr(logging.CRITICAL))  # We report its failures ourselves.
                client = stack.enter_context(_connect(scheduler))
                pool = Pool(client, target, count_slots=lambda: _count_threads(client), patience=PATIENCE_SECONDS)
                pool.check_workers()
            else:
                local = stack.enter_context(local_cluster(processes))
                # Nothing replaces a local worker that has ended, so there is no reason to wait for one.
                pool = Pool(local.client, target, count_slots=local.count_running, patience=0)
        yield pool


class _Client(Client):
    def start(self, **options: Any) -> None:
        """Start, or else close. A client that failed to start and is left open holds up the end of the process."""
        try:
            super().start(**options)  # type: ignore[no-untyped-call]
        except BaseException:
            self.close()
            raise


def _connect(scheduler: str) -> Client:
    try:
        return _Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:
        message = f"{scheduler!r} cannot be used as a scheduler's address, such as tcp://HOST:8786: {error}"
        raise BadInput("bad-scheduler", message) from None
    except OSError as error:
        message = f"No Dask scheduler answers at {scheduler}. Check the address, or use --workers."
        raise StorageFailure("no-scheduler", message) from error


def _count_threads(client: Client) -> int:
    return sum(client.nthreads().values())


def _unwrap(outcome: Any) -> Any:
    """Return a task's result, or raise the error that the task returned in its place."""
    if isinstance(outcome, RightfulError):
        raise outcome
    return outcome


def _cluster_failure(problem: str) -> StorageFailure:
    return StorageFailure("cluster", f"{problem} Nothing that was committed is lost. Run the same command again.")


@contextmanager
def _as_cluster_failure() -> Iterator[None]:
    """Turn whatever Dask raises into an error of ours."""
    try:
        yield
    except RightfulError:
        raise
    except Exception as error:
        one_line = " ".join(str(error).split())
        raise _cluster_failure(f"The Dask cluster failed ({type(error).__name__}: {one_line}).") from error
