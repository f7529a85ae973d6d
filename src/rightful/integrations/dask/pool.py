"""The driver's side of a cluster. Dask gives a lost worker's task to another, and any other failure is an error."""

import asyncio
import logging
import time
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import ExitStack, contextmanager
from typing import Any, cast
from uuid import uuid4

from distributed import Client, Future
from distributed.utils import silence_logging_cmgr

from rightful.core.errors import BadInput, RightfulError, StorageFailure
from rightful.integrations.dask.local import local_cluster
from rightful.integrations.dask.tasks import Target, Task, look, perform
from rightful.journal.journal import Journal

CONNECT_SECONDS = 10.0
PATIENCE_SECONDS = 30.0
"""How long a scheduler may be without workers."""
_POLL_SECONDS = 0.25


def _failure(what: str) -> StorageFailure:
    return StorageFailure("cluster", f"{what} Nothing that was committed is lost. Run the same command again.")


@contextmanager
def _failures() -> Iterator[None]:
    try:
        yield
    except RightfulError:
        raise
    except Exception as error:
        raise _failure(f"The Dask cluster failed ({type(error).__name__}: {' '.join(str(error).split())}).") from error


class Pool:
    """Runs functions of the journal. `slots` is how many can run at once, and a caller submits no more than that."""

    def __init__(self, client: Client, target: Target, count: Callable[[], int], patience: float) -> None:
        self._client, self._target, self._count, self._patience = client, target, count, patience
        self._running: dict[futures.Future[Any], tuple[Any, Future[Any]]] = {}
        self._counted = self._staffed = time.monotonic()
        self._loop = cast(Any, client.loop).asyncio_loop
        self.slots, self.failed = 0, False
        while not self._recount():
            time.sleep(_POLL_SECONDS)

    def __len__(self) -> int:
        return len(self._running)

    @contextmanager
    def _working(self) -> Iterator[None]:
        try:
            with _failures():
                yield
        except RightfulError:
            self.failed = True
            raise

    def _recount(self) -> int:
        count, self._counted = self._count(), time.monotonic()
        if count:
            self.slots, self._staffed = count, self._counted
        elif self._counted - self._staffed >= self._patience:
            raise _failure("The Dask cluster has no workers.")
        return count

    def check_workers(self) -> None:
        """Refuse, before any work, a cluster in which some worker cannot use the store."""
        for result in self._client.run(perform, Task.of(self._target, look)).values():
            _raised(result)

    def listen(self, topic: str, hear: Callable[[Any], None]) -> None:
        """Hear, on another thread, what tasks log under a topic."""
        with self._working():
            self._client.subscribe_topic(topic, lambda event: hear(event[1]))

    def submit(self, label: object, function: Callable[..., object], *arguments: object) -> None:
        """`label` comes back with the result."""
        task, key = Task.of(self._target, function, *arguments), f"rightful-{uuid4().hex}"
        with self._working():
            future = self._client.submit(perform, task, key=key, pure=False)
            # Fetching a result waits for ever if its worker was the last, so it is done where it can be given up.
            fetching = asyncio.run_coroutine_threadsafe(self._fetch(future), self._loop)
        self._running[fetching] = label, future

    async def _fetch(self, future: "Future[Any]") -> Any:
        return await self._client.gather(future, asynchronous=True)

    def finished(self, *, wait: bool = True) -> list[tuple[Any, Any]]:
        """The labels and results of the tasks that have ended. It waits only briefly, so there may be none."""
        done, _ = futures.wait(self._running, _POLL_SECONDS if wait else 0, futures.FIRST_COMPLETED)
        with self._working():
            if time.monotonic() - self._counted > _POLL_SECONDS:
                self._recount()
            return [(self._running.pop(each)[0], _raised(each.result())) for each in done]


def _raised(result: Any) -> Any:
    if isinstance(result, RightfulError):
        raise result
    return result


class _Client(Client):
    def start(self, **options: Any) -> None:
        """A client that has not started and is left open would hold up the end of the process."""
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


@contextmanager
def open_pool(workers: int | None, scheduler: str | None, journal: Journal) -> Iterator[Pool]:
    target = Target.of(journal)
    with ExitStack() as stack:
        with _failures():
            if scheduler:
                stack.enter_context(silence_logging_cmgr(logging.CRITICAL))  # We report its failures ourselves.
                client = stack.enter_context(_connect(scheduler))
                pool = Pool(client, target, lambda: sum(client.nthreads().values()), PATIENCE_SECONDS)
                pool.check_workers()
            else:
                client, count = stack.enter_context(local_cluster(workers or 1))
                pool = Pool(client, target, count, 0)
        yield pool
