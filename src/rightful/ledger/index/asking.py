"""Asking the index. A query runs in a worker process, so that it can be ended and cannot take its caller with it."""

import os
import pickle
import queue
import subprocess
import sys
import threading
import time
import weakref
from contextlib import suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from tempfile import TemporaryDirectory
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from rightful.core import forks
from rightful.core.errors import BadInput, RightfulError, StorageFailure
from rightful.core.progress import Progress
from rightful.journal.files import writable
from rightful.journal.location import Location
from rightful.ledger.index.server import Server

if TYPE_CHECKING:
    from rightful.graph.sparql.results import Document

OUT_OF_MEMORY = 75
MAX_MEMORY = 4 << 30
MAX_RESULT = 1 << 30
"""Roughly how many bytes of the caller's memory the result of a user's query may take."""


class Request(NamedTuple):
    """A query, with the terms of its parameters in N-Triples syntax. `as_text` asks for text, not Python values.

    `formats` asks for a document, in the first of them that fits. `wait` bounds the seconds spent waiting for others.
    With no `server`, the embedded index answers. `suspect` says that the query has just run out of memory there.
    """

    text: str
    prefixes: dict[str, str]
    terms: dict[str, str]
    as_text: bool = False
    suspect: bool = False
    max_rows: int | None = None
    formats: tuple[str, ...] | None = None
    max_bytes: int = MAX_RESULT
    wait: float | None = None
    server: Server | None = None
    discard: bool = False


@dataclass(slots=True)
class Answer:
    """A boolean for ASK; columns and rows for SELECT; otherwise rows that are lines of N-Triples. Or a document."""

    boolean: bool | None = None
    columns: list[str] | None = None
    rows: list[Any] = field(default_factory=list)
    cut: bool = False
    document: "Document | None" = None


class IndexBehind(UserWarning):
    """An answer came from an index that lacks the journal's last entries."""


BEHIND = ContextVar("behind", default=0)
"""How many entries the index lacked at the last query of this thread or request."""


def lag_notice(behind: int) -> str:
    lag = f"{behind:,} {'entry' if behind == 1 else 'entries'}"
    return f"The index is {lag} behind the journal, and this user may not write to the SPARQL server to catch up."


def out_of_memory() -> BadInput:
    return BadInput("out-of-memory", "The query was stopped because it needs too much memory. Narrow it.")


def busy(behind: int = 0) -> StorageFailure:
    if behind:
        return StorageFailure("busy", f"The index is catching up, with {behind:,} entries to go. Try again.")
    return StorageFailure("busy", "The index is busy with other queries, or is catching up. Try again.")


class _Process:
    def __init__(self, location: Location, *, yielding: bool) -> None:
        self.owner = os.getpid()
        # The worker finds its modules where this process does, and not in the current folder.
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))}
        environment["RIGHTFUL_STORE"] = location.setting  # An argument would show a password to other users.
        scratch = None if writable(location.folder) else TemporaryDirectory(prefix="rightful-")
        environment["RIGHTFUL_INDEX_IN"] = scratch.name if scratch else str(location.folder)
        self.child = subprocess.Popen(
            [sys.executable, "-P", "-m", "rightful.ledger.index.worker", str(self.owner), str(MAX_MEMORY)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=environment,
            start_new_session=True,  # Ctrl-C is the caller's to handle.
        )
        if yielding and hasattr(os, "setpriority"):
            with suppress(OSError):
                os.setpriority(os.PRIO_PROCESS, self.child.pid, os.getpriority(os.PRIO_PROCESS, 0) + 5)
        self.replies: queue.SimpleQueue[tuple[Any, ...]] = queue.SimpleQueue()
        threading.Thread(target=_relay, args=[self.child.stdout, self.replies], daemon=True).start()
        self.end = weakref.finalize(self, _end, self.child, self.owner, scratch)

    def send(self, request: Request) -> None:
        assert self.child.stdin
        with suppress(OSError):  # If the worker is gone, its replies say so.
            pickle.dump(request, self.child.stdin)
            self.child.stdin.flush()


def _relay(stream: IO[bytes], replies: "queue.SimpleQueue[tuple[Any, ...]]") -> None:
    with stream, suppress(Exception):
        while True:
            replies.put(pickle.load(stream))
    replies.put(("gone",))


def _end(child: "subprocess.Popen[bytes]", owner: int, scratch: TemporaryDirectory[str] | None) -> None:
    if os.getpid() == owner:
        child.kill()
        child.wait()
        if scratch:  # The index of a read-only store.
            scratch.cleanup()
        with suppress(OSError):
            assert child.stdin
            child.stdin.close()


def _size(row: Any) -> int:
    """About what a row will take as a dict, or a triple in an rdflib graph."""
    return 1000 + len(row) if isinstance(row, str) else 200 + sum(map(sys.getsizeof, row))


class Index:
    """The index of one store. Its worker starts with the first query and stays for the next. Threads take turns."""

    def __init__(self, location: Location) -> None:
        self._location = location
        self._process: _Process | None = None
        self._mutex = threading.Lock()
        self._wait: float | None = None
        self._stopped = False
        self._to_go = 0
        forks.register(self)

    def abandon(self) -> None:
        """Leave the worker to the parent, one of whose threads may be in the middle of a query."""
        self._process = None
        self._mutex = threading.Lock()

    @property
    def shared(self) -> bool:
        return self._wait is not None

    def share(self, wait: float) -> None:
        """For a server: no query waits longer than this for its turn, and a new worker yields the processor."""
        self._wait = wait

    def stop(self) -> None:
        """End the query or the catching up that is under way, and refuse all that wait or follow."""
        self._stopped = True
        if process := self._process:
            process.child.kill()

    def close(self) -> None:
        """End the worker. Whatever it had loaded is on disk already."""
        forks.notice_fork()
        with self._mutex:
            if self._process:
                self._process.end()

    def discard(self, server: Server | None) -> None:
        """Delete the embedded index, and the store's graphs in a server. The next query starts from the journal."""
        self._ask(Request("", {}, {}, server=server, discard=True), None, None)

    def ask(self, request: Request, timeout: float | None, progress: Progress | None = None) -> Answer:
        """Catch up with the journal and run a query. The timeout counts neither catching up nor waiting for others."""
        try:
            return self._ask(request, timeout, progress)
        except BadInput as error:
            if error.code != "out-of-memory" or request.server:
                raise
        # Under a sort or an aggregate, Oxigraph meets a damaged block by collecting the same error without end.
        return self._ask(request._replace(suspect=True), timeout, progress)

    def _ask(self, request: Request, timeout: float | None, progress: Progress | None) -> Answer:
        forks.notice_fork()
        wait, asked = self._wait if request.wait is None else request.wait, time.monotonic()
        if not self._mutex.acquire(timeout=-1 if wait is None else min(wait, threading.TIMEOUT_MAX)):
            raise busy(self._to_go)
        try:
            self._check_running()
            process = self._process
            if process is None or process.child.poll() is not None:
                process = self._process = _Process(self._location, yielding=self.shared)
            try:
                self._check_running()  # `stop` may have seen the worker before this one.
                process.send(request._replace(wait=wait and max(0, asked + wait - time.monotonic())))
                outcome = self._collect(process, timeout, progress)
            except BaseException:
                process.end()
                raise
        finally:
            self._to_go = 0
            self._mutex.release()
        if isinstance(outcome, RightfulError):
            raise outcome
        return outcome

    def _check_running(self) -> None:
        if self._stopped:
            raise StorageFailure("stopping", "The query was ended, because the server is stopping.")

    def _collect(self, process: _Process, timeout: float | None, progress: Progress | None) -> Answer | RightfulError:
        """The worker's answer or its refusal. If this raises, the worker is of no further use."""
        answer, size, started = Answer(), 0, None
        while True:
            left = None if timeout is None or started is None else started + timeout - time.monotonic()
            try:
                if left is not None and left <= 0:
                    raise queue.Empty
                reply = process.replies.get(timeout=left and min(left, threading.TIMEOUT_MAX))
            except queue.Empty:
                message = f"The query was stopped after {timeout:g} s. Narrow it, or allow more with --timeout."
                raise BadInput("timeout", message, timeout=timeout) from None
            match reply:
                case ("waiting",):
                    answer, size, started = Answer(), 0, None
                case ("progress", done, total):
                    self._to_go = total - done
                    if progress:
                        progress(done, total)
                case ("started", behind):
                    started = time.monotonic()
                    BEHIND.set(behind)
                case ("boolean", value):
                    answer.boolean = value
                case ("columns", names):
                    answer.columns = names
                case ("rows", rows):
                    answer.rows += rows
                    size += sum(map(_size, rows))
                    if size > MAX_RESULT:
                        raise BadInput("too-large", "The result is too large. Add a LIMIT, or use `rightful export`.")
                case ("document", document):
                    answer.document = document
                case ("cut",):
                    answer.cut = True
                case ("end",):
                    return answer
                case ("error", kind, code, message):
                    error: RightfulError = kind(code, message)
                    return error
                case ("gone",):
                    self._check_running()
                    raise self._ended(process.child, querying=started is not None)

    def _ended(self, child: "subprocess.Popen[bytes]", *, querying: bool) -> RightfulError:
        with suppress(subprocess.TimeoutExpired):
            child.wait(1)
        if querying and child.returncode == OUT_OF_MEMORY:
            return out_of_memory()
        if querying:
            return BadInput("query-crashed", "The query crashed its worker. It may be nested too deeply.")
        message = f"The worker of the index in {self._location.folder} ended with status {child.returncode}. Try again."
        return StorageFailure("index", message)
