"""Sessions for dry runs: the ordinary write path, on a journal that starts empty and is thrown away.

    with memory_session(clock=lambda: now) as session:
        session.writer().submit([command])

Such a session is for one thread, and has no index. As in a real store, shapes are checked, a command's id finds its
duplicates, and `clock.deciding_time` does not let the time go back.
"""

from collections.abc import Iterator
from contextlib import contextmanager

from rightful.journal.scratch import memory_journal, scratch_journal
from rightful.ledger.session import Clock, Session


def memory_session(clock: Clock | None = None) -> Session:
    """Open a session on an empty journal in memory. It takes under a millisecond, and has no folder."""
    return Session(clock=clock, journal=memory_journal())


@contextmanager
def scratch_session(clock: Clock | None = None) -> Iterator[Session]:
    """Open a session on an empty journal in a temporary folder, for a history that is too large for memory."""
    with scratch_journal() as journal, Session(clock=clock, journal=journal) as session:
        yield session
