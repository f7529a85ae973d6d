"""What a process must leave behind when it forks.

A child inherits its parent's connections and locks, but none of the other threads that were using them. So a fork
first waits until no thread is inside `postponed`, and the child then abandons everything that was registered.
"""

from __future__ import annotations

import os
import threading
import time
import weakref
from contextlib import AbstractContextManager
from typing import Protocol

WAIT_SECONDS = 15.0
"""How long a fork waits for other threads. After that it goes ahead, and the child may be unable to use the store."""


class Inherited(Protocol):
    """Something that only the process which made it may use."""

    def abandon(self) -> None:
        """Let go of it in the child, without disturbing the parent. It is called again in that child's children."""


class _Process:
    """The state of one process. A child starts a new one, since any lock in the old one may be held for ever."""

    def __init__(self) -> None:
        self.pid = os.getpid()
        self.thread_locks: weakref.WeakSet[threading.RLock] = weakref.WeakSet()
        self.this_thread = threading.local()
        self.forking = threading.RLock()
        """Held during a fork, and to add to `thread_locks`."""
        self.paused: list[threading.RLock] = []


_process = _Process()
_registered: weakref.WeakSet[Inherited] = weakref.WeakSet()
_first_use: dict[int, threading.RLock] = {}


def notice_fork() -> None:
    """Abandon what was inherited, if this process is a new child.

    Python does this as it forks. A server that forks from C, such as uWSGI, skips Python's hooks, so whoever is about
    to use something registered calls it too.
    """
    global _process
    pid = os.getpid()
    if _process.pid == pid:
        return
    # The collector may close a connection in the middle of this, which comes here again.
    with _first_use.setdefault(pid, threading.RLock()):
        if _process.pid != pid:
            for inherited in list(_registered):
                inherited.abandon()
            _process = _Process()


def register(inherited: Inherited) -> None:
    """Have every child that is forked from now on abandon an object. It is not kept alive for that."""
    notice_fork()
    _registered.add(inherited)


def postponed() -> AbstractContextManager[object]:
    """Return a context during which another thread's fork waits. It may be nested, and it blocks no other work."""
    notice_fork()
    lock: threading.RLock | None = getattr(_process.this_thread, "lock", None)
    if lock is None:
        lock = threading.RLock()
        with _process.forking:
            _process.thread_locks.add(lock)
        _process.this_thread.lock = lock
    return lock


def _pause_threads() -> None:
    notice_fork()
    _process.forking.acquire()
    deadline = time.monotonic() + WAIT_SECONDS
    for lock in list(_process.thread_locks):
        if lock.acquire(timeout=max(0, deadline - time.monotonic())):
            _process.paused.append(lock)


def _resume_threads() -> None:
    while _process.paused:
        _process.paused.pop().release()
    _process.forking.release()


if hasattr(os, "register_at_fork"):  # Windows cannot fork.
    os.register_at_fork(before=_pause_threads, after_in_parent=_resume_threads, after_in_child=notice_fork)
