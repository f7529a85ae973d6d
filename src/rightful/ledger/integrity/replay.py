"""The service that replays a store, in this process or on workers that the caller hands in. It writes nothing."""

from typing import Protocol

from rightful.core.progress import Progress
from rightful.journal.journal import Journal
from rightful.ledger.handlers import HANDLERS
from rightful.ledger.integrity.audit import Audit
from rightful.ledger.integrity.replayer import replay_journal
from rightful.ledger.session import Session


class ReplayWorkers(Protocol):
    """Other processes that can share the work of a replay."""

    def replay(self, journal: Journal, progress: Progress | None) -> Audit:
        """Replay the whole journal, and find what one process would."""


def replay(session: Session, progress: Progress | None = None, *, workers: ReplayWorkers | None = None) -> Audit:
    """Decide the stored commands again, and compare the results with those recorded.

    `Ledger.replay` describes the arguments.
    """
    if workers is not None:
        return workers.replay(session.journal(), progress)
    return replay_journal(session.journal(), handlers=HANDLERS, progress=progress)
