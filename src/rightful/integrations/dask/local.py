"""A cluster on this machine: a scheduler in this process, and workers that cannot outlive it.

It listens on loopback, under a key made for the occasion, since whoever reaches a scheduler can run code. The workers
are plain subprocesses, as multiprocessing would run the caller's script again in each.
"""

import asyncio
import gc
import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory
from typing import Any

import dask
from distributed import Client, LocalCluster, Security, Worker

_HOST = "127.0.0.1"
_NO_DASHBOARD = {"dashboard": False, "dashboard_address": f"{_HOST}:0"}
_SETTINGS = {
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "1s",
    "distributed.admin.system-monitor.interval": "10s",
}


@contextmanager
def local_cluster(workers: int) -> Iterator[tuple[Client, Callable[[], int]]]:
    """A client, and a count of the workers that are running or still starting."""
    with ExitStack() as stack:
        folder, security = stack.enter_context(TemporaryDirectory(prefix="rightful-")), Security.temporary()
        # The workers import what this process would. In a session of their own, Ctrl-C reaches them only through us.
        command = [sys.executable, "-P", "-m", __name__]
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
        environment["TMPDIR"] = folder  # so that a worker that is ended leaves no files
        stack.enter_context(dask.config.set({**_SETTINGS, "temporary-directory": folder}))
        cluster = LocalCluster(
            n_workers=0, host=_HOST, security=security, silence_logs=logging.CRITICAL, scheduler_kwargs=_NO_DASHBOARD
        )
        stack.enter_context(cluster)
        client = stack.enter_context(Client(cluster, set_as_default=False))
        processes = []
        for _ in range(workers):
            process = subprocess.Popen(
                command, bufsize=0, stdin=subprocess.PIPE, env=environment, start_new_session=True
            )
            processes.append(stack.enter_context(process))
            stack.callback(process.kill)
            assert process.stdin
            process.stdin.write(pickle.dumps((cluster.scheduler_address, security)))
        yield client, lambda: sum(process.poll() is None for process in processes)


async def _work() -> None:
    address, security = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_end_with_driver, daemon=True).start()
    options: dict[str, Any] = {"host": _HOST, "nthreads": 1, "memory_limit": 0, **_NO_DASHBOARD}
    async with Worker(address, security=security, **options) as worker:
        await worker.finished()


def _end_with_driver() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    gc.freeze()
    gc.set_threshold(50_000)  # As on the command line: a batch keeps its records until it commits.
    logging.disable()
    dask.config.set(_SETTINGS)
    asyncio.run(_work())
