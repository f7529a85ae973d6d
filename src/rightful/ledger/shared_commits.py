"""Calls that wait for their turn to write share one transaction, and so one sync.

They run one after another in that transaction, each in its own context, so each sees just what it would have seen if
those before it had committed. None is answered until the transaction has ended.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from contextvars import ContextVar, copy_context
from copy import copy
from typing import Any, Generic, TypeAlias, TypeVar, cast

from rightful.core import forks
from rightful.core.errors import RightfulError, StorageFailure
from rightful.journal.engine import unknown_commit
from rightful.journal.journal import Journal

Result = TypeVar("Result")
AfterCommit: TypeAlias = Callable[[Exception | None], object]
"""It is given the error with which the commit failed, or None."""

OPEN_SECONDS = 0.03
"""For how long a transaction takes in more calls. Its first call waits that long, and so does every other writer."""
PATIENCE_SECONDS = 0.25
"""How long a thread waits for another's turn to end. That one may be slow, or be waiting for a lock itself."""

_after_commit: ContextVar[list[AfterCommit] | None] = ContextVar("after_commit", default=None)


def after_commit(act: AfterCommit) -> None:
    """Do something once the shared transaction in which this is called has ended, or at once if there is none."""
    postponed = _after_commit.get()
    if postponed is None:
        act(None)
    else:
        postponed.append(act)


def is_sharing() -> bool:
    """Say whether this is called in a shared transaction."""
    return _after_commit.get() is not None


class WaitingCall(Generic[Result]):
    """Work that writes to a store, with the context of whoever waits for it.

    Any thread may run it, so it must ask the session for its journal. It is run again if its transaction is spoilt, so
    whatever it does outside the store must wait for `after_commit`.
    """

    def __init__(self, work: Callable[[], Result]) -> None:
        self.is_answered = False
        self._work = work
        self._context = copy_context()
        self._result: Result | None = None
        self.error: Exception | None = None
        self._postponed: list[AfterCommit] = []

    def run(self, *, shared: bool) -> None:
        """Do the work, and keep its result or its error."""
        self._postponed = []
        self._context.run(_after_commit.set, self._postponed if shared else None)
        self.error = None
        try:
            self._result = self._context.run(self._work)
        except Exception as error:
            self.error = error

    def answer(self, failure: Exception | None = None) -> None:
        """Let the outcome stand, or replace it with the failure of its transaction."""
        if failure is not None:
            # Raising an error changes its traceback, so each call has one of its own.
            self.error = copy(failure)
            self.error.__cause__ = failure.__cause__
        try:
            for act in self._postponed:
                self._context.run(act, failure)
        finally:
            self.is_answered = True

    def result(self) -> Result:
        """Return what the work returned, or raise its error."""
        assert self.is_answered
        if self.error is not None:
            raise self.error
        return cast("Result", self._result)


class _Spoilt(Exception):
    """A call failed part of the way through a write, so its transaction must not commit."""


def commit_together(journal: Journal, first: WaitingCall[Any], waiting: deque[WaitingCall[Any]]) -> None:
    """Run a call, and as many as there is time for from the front of a queue, and answer them.

    A call's refusal is its own. If one leaves the transaction unfit to commit, each is run again by itself. If the
    commit fails, they all do.
    """
    taken = [first]
    try:
        if waiting and journal.shares_commits:
            with suppress(_Spoilt):
                _share(journal, taken, waiting)
                return
        for call in taken:
            call.run(shared=False)
            call.answer()
    finally:
        for call in taken:
            if not call.is_answered:
                call.answer(unknown_commit("The thread that was writing this call was interrupted"))


def _share(journal: Journal, taken: list[WaitingCall[Any]], waiting: deque[WaitingCall[Any]]) -> None:
    """Run the call that has been taken, and then others, in one transaction."""
    failure = None
    try:
        with journal.writing():
            journal.hold_all()
            closing = time.monotonic() + OPEN_SECONDS
            # The list grows while it is walked.
            for call in taken:
                failed_writes = journal.failed_writes
                call.run(shared=True)
                # The database may have undone the whole transaction after an error, even that of a read.
                if journal.failed_writes != failed_writes or isinstance(call.error, StorageFailure):
                    raise _Spoilt
                if time.monotonic() < closing:
                    with suppress(IndexError):
                        taken.append(waiting.popleft())
    except RightfulError as error:
        failure = error
    for call in taken:
        call.answer(failure)


class Turns:
    """The queue in which the threads of one session wait to write. Whoever has the turn commits for those who wait.

    The database's own lock is what keeps writers apart. So a thread that has waited too long just takes the turn.
    """

    def __init__(self) -> None:
        self.abandon()
        forks.register(self)

    def abandon(self) -> None:
        """Start with no calls, as a forked child must: those that wait are its parent's."""
        self._changed = threading.Condition()
        self._waiting: deque[WaitingCall[Any]] = deque()
        self._leader: WaitingCall[Any] | None = None
        """The call of the thread that has the turn."""

    def run(self, journal: Journal, work: Callable[[], Result]) -> Result:
        """Do work that writes: at once if no other thread is writing, and otherwise with all who wait.

        Args:
            journal: This thread's journal.
            work: As for `WaitingCall`.
        """
        forks.notice_fork()
        call = WaitingCall(work)
        is_answered_by_another = False
        try:
            is_answered_by_another = not self._take_turn(call)
            if not is_answered_by_another:
                # Only the main thread is interrupted by signals, and those must end nobody else's call.
                is_main = threading.current_thread() is threading.main_thread()
                with forks.postponed():
                    commit_together(journal, call, deque() if is_main else self._waiting)
        finally:
            if not is_answered_by_another:
                self._leave(call)
        return call.result()

    def _take_turn(self, call: WaitingCall[Any]) -> bool:
        """Wait until it is a call's turn and return True, or until another thread has answered it."""
        with self._changed:
            if self._leader is not None:
                self._waiting.append(call)
                self._changed.wait_for(lambda: call.is_answered or self._leader is None, PATIENCE_SECONDS)
                if not self._withdraw(call):
                    self._changed.wait_for(lambda: call.is_answered)
                    return False
            self._leader = call
            return True

    def _withdraw(self, call: WaitingCall[Any]) -> bool:
        """Take a call out of the queue, and return False if another thread was first."""
        try:
            self._waiting.remove(call)
        except ValueError:
            return False
        return True

    def _leave(self, call: WaitingCall[Any]) -> None:
        """Give up a call's turn, and wake those who wait for it or have been answered in it."""
        with self._changed:
            if not call.is_answered:  # Its thread was interrupted.
                self._withdraw(call)
            if self._leader is call:
                self._leader = None
            self._changed.notify_all()
