"""The caller's side of the index. A query runs in a worker process, so it can be ended and cannot crash its caller."""

import subprocess
import sys
import threading
from contextvars import ContextVar
from typing import Any

from rightful.core import forks
from rightful.core.defaults import MAX_RESULT
from rightful.core.errors import BadInput, RightfulError, StorageFailure
from rightful.core.progress import Progress
from rightful.core.subprocess_runner import (
    NEVER,
    OUT_OF_MEMORY,
    Deadline,
    Ended,
    Limits,
    Subprocess,
    TimedOut,
    make_scratch,
)
from rightful.journal.files import writable
from rightful.journal.location import Location
from rightful.ledger.index.embedded import remove_joined_copy
from rightful.ledger.index.messages import (
    Answer,
    CatchingUp,
    Request,
    RowBatch,
    Setup,
    Started,
    Waiting,
    busy,
    out_of_memory,
    too_large,
)
from rightful.ledger.index.server import Server

MAX_MEMORY = 4 << 30
"""How many bytes of memory the worker may hold."""
BEHIND = ContextVar("behind", default=0)
"""How many entries the index lacked at the last query of this thread or request."""
_WORKER_MODULE = "rightful.ledger.index.worker"
_SHARED_NICENESS = 5


class IndexBehind(UserWarning):
    """An answer came from an index that lacks the journal's last entries."""


def lag_notice(behind: int) -> str:
    """Tell a user that an answer came from an index which lacks so many entries."""
    noun = "entry" if behind == 1 else "entries"
    lag = f"The index is {behind:,} {noun} behind the journal"
    return f"{lag}, and this user may not write to the SPARQL server to catch up."


class Index:
    """The index of one store. Its worker starts with the first query and stays for the next. Threads take turns."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._worker: Subprocess | None = None
        self._mutex = threading.Lock()
        self._shared_wait: float | None = None
        self._stopped = False
        self._entries_to_go = 0
        forks.register(self)

    @property
    def shared(self) -> bool:
        """Whether a server shares this among its requests."""
        return self._shared_wait is not None

    def share(self, wait: float) -> None:
        """Serve many requests: no query waits longer than this for its turn, and a new worker yields the processor."""
        self._shared_wait = wait

    def ask(self, request: Request, timeout: float | None, progress: Progress | None = None) -> Answer:
        """Bring the index up to date with the journal, and run a query.

        Args:
            request: The query.
            timeout: The seconds that it may run. Catching up, and waiting for other queries, do not count.
            progress: Told how far the catching up is.

        Raises:
            BadInput: The query is malformed, or took too much time or memory.
            StorageFailure: The index failed, is busy or is stopping.
        """
        try:
            return self._ask_once(request, timeout=timeout, progress=progress)
        except BadInput as error:
            if error.code != "out-of-memory" or request.server:
                raise
        # Under a sort or an aggregate, Oxigraph meets a damaged block by collecting the same error without end.
        return self._ask_once(request._replace(suspect_damage=True), timeout=timeout, progress=progress)

    def discard(self, server: Server | None) -> None:
        """Delete the embedded index, and the store's graphs in a server. The next query starts from the journal."""
        request = Request(text="", prefixes={}, terms={}, server=server, discard=True)
        self._ask_once(request, timeout=None, progress=None)

    def stop(self) -> None:
        """End the query or the catching up that is under way, and refuse all that wait or follow."""
        self._stopped = True
        worker = self._worker
        if worker:
            worker.kill()

    def close(self) -> None:
        """End the worker. Whatever it had loaded is on disk already."""
        forks.notice_fork()
        with self._mutex:
            if self._worker:
                self._worker.close()

    def abandon(self) -> None:
        """After a fork, leave the worker to the parent, one of whose threads may be in the middle of a query."""
        self._worker = None
        self._mutex = threading.Lock()

    def _ask_once(self, request: Request, *, timeout: float | None, progress: Progress | None) -> Answer:
        forks.notice_fork()
        wait = self._shared_wait if request.wait is None else request.wait
        # The one wait covers this process's other threads first, and then the workers of other processes.
        turn_deadline = Deadline(wait)
        self._take_turn(wait)
        try:
            worker = self._running_worker()
            try:
                self._refuse_if_stopped()  # `stop` may have seen the worker before this one.
                worker.send(request._replace(wait=turn_deadline.remaining()))
                outcome = self._collect(worker, timeout=timeout, progress=progress)
            except BaseException:
                worker.close()  # It may still be answering, and its replies would be taken for the next query's.
                if request.joined:
                    remove_joined_copy(self._location.folder, worker.pid)
                raise
        finally:
            self._entries_to_go = 0
            self._mutex.release()
        if isinstance(outcome, RightfulError):
            raise outcome
        return outcome

    def _take_turn(self, wait: float | None) -> None:
        """Acquire the mutex, which the caller must release."""
        if wait is None:
            self._mutex.acquire()
        elif not self._mutex.acquire(timeout=min(wait, threading.TIMEOUT_MAX)):
            raise busy(self._entries_to_go)

    def _refuse_if_stopped(self) -> None:
        if self._stopped:
            raise StorageFailure("stopping", "The query was ended, because the server is stopping.")

    def _running_worker(self) -> Subprocess:
        self._refuse_if_stopped()
        if self._worker is None or not self._worker.is_running():
            self._worker = self._start_worker()
        return self._worker

    def _start_worker(self) -> Subprocess:
        # A read-only store gets a temporary index, which ends with the worker.
        scratch = None if writable(self._location.folder) else make_scratch()
        limits = Limits(resident_bytes=MAX_MEMORY)
        worker = Subprocess(_WORKER_MODULE, limits=limits, scratch=scratch, stderr=subprocess.DEVNULL)
        if self.shared:
            worker.lower_priority(_SHARED_NICENESS)
        worker.send(Setup(store=self._location.setting, folder=scratch or self._location.folder))
        return worker

    def _collect(
        self, worker: Subprocess, *, timeout: float | None, progress: Progress | None
    ) -> Answer | RightfulError:
        """Return the worker's answer or its refusal. If this raises, the worker is of no further use."""
        rows: list[Any] = []
        size = 0
        query_deadline: Deadline | None = None  # There is one only while the query runs.
        while True:
            try:
                reply = worker.receive(query_deadline or NEVER)
            except TimedOut:
                message = f"The query was stopped after {timeout:g} s. Narrow it, or allow more with --timeout."
                raise BadInput("timeout", message, timeout=timeout) from None
            except Ended as ended:
                self._refuse_if_stopped()
                raise self._explain_end(ended.status, querying=query_deadline is not None) from None
            match reply:
                case Started():
                    query_deadline = Deadline(timeout)
                    BEHIND.set(reply.behind)
                case RowBatch():
                    rows += reply.rows
                    size += sum(map(_estimate_bytes, reply.rows))
                    if size > MAX_RESULT:
                        raise too_large()
                case Answer():
                    return reply._replace(rows=rows)
                case RightfulError():
                    return reply
                case Waiting():
                    rows = []
                    size = 0
                    query_deadline = None
                case CatchingUp():
                    self._entries_to_go = reply.total - reply.done
                    if progress:
                        progress(reply.done, reply.total)

    def _explain_end(self, status: int | None, *, querying: bool) -> RightfulError:
        """Make the error for a worker that ended by itself. If a query was running, that is what is blamed."""
        if querying and status == OUT_OF_MEMORY:
            return out_of_memory()
        if querying:
            return BadInput("query-crashed", "The query crashed its worker. It may be nested too deeply.")
        message = f"The worker of the index in {self._location.folder} ended with status {status}. Try again."
        return StorageFailure("index", message)


def _estimate_bytes(row: str | list[object]) -> int:
    """Estimate what a triple will take in an rdflib graph, or a row as a dict."""
    if isinstance(row, str):
        return 1000 + len(row)
    return 200 + sum(map(sys.getsizeof, row))
