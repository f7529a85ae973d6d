"""Requests that wait for one thread. Those that wait together share a transaction, and need no thread each."""

import asyncio
from collections import deque
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import suppress
from typing import Any, TypeAlias, TypeVar

from rightful.journal.journal import Journal
from rightful.ledger.session import Session
from rightful.ledger.shared_commits import WaitingCall

Result = TypeVar("Result")
Together: TypeAlias = Callable[[Journal, WaitingCall[Any], deque[WaitingCall[Any]]], None]
"""Answers a call, and any that it takes from the front of a queue."""


class _Request(WaitingCall[Result]):
    """A call for which a task waits."""

    def __init__(self, work: Callable[[], Result]) -> None:
        super().__init__(work)
        self._loop = asyncio.get_running_loop()
        self.answered = asyncio.Event()

    def answer(self, failure: Exception | None = None) -> None:
        super().answer(failure)
        with suppress(RuntimeError):  # The loop has closed.
            self._loop.call_soon_threadsafe(self.answered.set)


class RequestQueue:
    """Gives the work of tasks to one thread, in the order in which it came."""

    def __init__(self, session: Session, thread: Executor, together: Together) -> None:
        self._session = session
        self._thread = thread
        self._together = together
        self._waiting: deque[WaitingCall[Any]] = deque()

    async def run(self, work: Callable[[], Result]) -> Result:
        """Have work done, and return its result. If the task is cancelled before the work has begun, it never does."""
        request = _Request(work)
        self._waiting.append(request)
        try:
            self._thread.submit(self._answer_waiting)
            await request.answered.wait()
        except BaseException:
            with suppress(ValueError):
                self._waiting.remove(request)
            raise
        return request.result()

    def _answer_waiting(self) -> None:
        """Answer the first requests that wait. An earlier turn may have taken them all."""
        try:
            first = self._waiting.popleft()
        except IndexError:
            return
        try:
            journal = self._session.journal()
        except Exception as error:
            first.answer(error)
        else:
            self._together(journal, first, self._waiting)


def read_together(journal: Journal, first: WaitingCall[Any], waiting: deque[WaitingCall[Any]]) -> None:
    """Run all the reads that wait on one snapshot. It is taken after they came, so it is new enough for each."""
    taken = [first]
    with suppress(IndexError):
        while True:
            taken.append(waiting.popleft())
    failure = None
    try:
        with journal.reading():
            for call in taken:
                call.run(shared=False)
    except Exception as error:
        failure = error
    for call in taken:
        call.answer(failure)
