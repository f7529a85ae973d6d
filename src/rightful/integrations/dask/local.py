"""A cluster on this machine: a scheduler in this process, and workers that cannot outlive it.

Whoever reaches a scheduler can run code on its workers. So this one listens on loopback only, under a key that is made
for the occasion. Each worker is a subprocess that runs this file.
"""

import asyncio
import gc
import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from importlib import import_module
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import dask
from distributed import Client, LocalCluster, Security, Worker

from rightful.core.subprocess_runner import Parent, Subprocess, serve

_HOST = "127.0.0.1"
_NO_DASHBOARD: dict[str, Any] = {"dashboard": False, "dashboard_address": f"{_HOST}:0"}
_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
}
_ALLOCATIONS_PER_COLLECTION = 50_000


class LocalWorkers(NamedTuple):
    """The workers on this machine, and the client through which they are given tasks."""

    client: Client
    processes: list[Subprocess]

    def count_running(self) -> int:
        """Count the workers that are running or still starting."""
        return sum(process.is_running() for process in self.processes)


@contextmanager
def local_cluster(processes: list[Subprocess]) -> Iterator[LocalWorkers]:
    """Start a scheduler, and make a worker of each process that runs this file. All of them end with the context."""
    with ExitStack() as stack:
        folder = stack.enter_context(TemporaryDirectory(prefix="rightful-"))
        stack.enter_context(dask.config.set({**_SETTINGS, "temporary-directory": folder}))
        security = Security.temporary()
        cluster = LocalCluster(
            n_workers=0, host=_HOST, security=security, silence_logs=logging.CRITICAL, scheduler_kwargs=_NO_DASHBOARD
        )
        stack.enter_context(cluster)
        client = stack.enter_context(Client(cluster, set_as_default=False))
        for process in processes:
            # A scheduler waits for its workers as it closes, so they must end first.
            stack.enter_context(closing(process))
            process.send((cluster.scheduler_address, security))
        yield LocalWorkers(client, processes)


def _worker_main(driver: Parent) -> None:
    """Be one of the workers, until the driver ends this process."""
    # The first task would import this, and the driver is still starting.
    import_module("rightful.integrations.dask.ingestion")
    # A batch keeps its records until it commits, so frequent collections would free nothing.
    gc.freeze()
    gc.set_threshold(_ALLOCATIONS_PER_COLLECTION)
    logging.disable()
    dask.config.set(_SETTINGS)
    address, security = driver.receive()
    asyncio.run(_work(address, security))


async def _work(address: str, security: Security) -> None:
    async with Worker(address, security=security, host=_HOST, nthreads=1, memory_limit=0, **_NO_DASHBOARD) as worker:
        await worker.finished()


if __name__ == "__main__":
    serve(_worker_main)
