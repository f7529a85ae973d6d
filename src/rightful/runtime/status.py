"""How a store stands: its size, and the work that waits in it. This reads the journal, and never opens the index."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from rightful.algebra import registry
from rightful.algebra.state import latest_action
from rightful.algebra.timers.service import count_due
from rightful.algebra.versions import version_in_force
from rightful.core.iris import Iri
from rightful.gate import state
from rightful.ledger.index.embedded import FOLDER
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.provenance.approvals.tally import WaitingTally
from rightful.provenance.validity import expiry_of
from rightful.runtime.notifications.service import Notifications


@dataclass(frozen=True)
class Status:
    """A store's size, and the work that waits in it.

    Attributes:
        store: Its folder, or its database's address without the password.
        entries: How many entries the journal has. Those that were erased still count.
        journal_bytes: What the journal takes on disk, with SQLite's log or PostgreSQL's indexes.
        index_bytes: What the index takes on this host. One in a SPARQL server is not counted.
        requests: How many requests wait for an approver.
        due_timers: How many timers are due and have not fired.
        undelivered_actions: How many emitted actions a policy in force has a tool for, and nobody has attempted. Those
            that have expired, or that a later emission has replaced, do not count.
        unconfirmed_attempts: How many attempts may or may not have taken effect. Calls that are running count too.
        undelivered_notifications: How many notifications of waiting requests have failed, and will be tried again.
        unfinished_erasure: Whether files may still hold what an erasure removed.
    """

    store: str
    entries: int
    journal_bytes: int
    index_bytes: int
    requests: int
    due_timers: int
    undelivered_actions: int
    unconfirmed_attempts: int
    undelivered_notifications: int
    unfinished_erasure: bool


def status(session: Session) -> Status:
    """Read how a store stands. Nothing is written."""
    journal = session.journal()
    now = session.now()
    with journal.reading():
        view = session.view()
        return Status(
            store=session.location.name,
            entries=journal.cut().size,
            journal_bytes=journal.size(),
            index_bytes=_bytes_in(session.folder / FOLDER),
            requests=WaitingTally(session).count(),
            due_timers=count_due(view, now),
            undelivered_actions=len(_undelivered_actions(view, now)),
            unconfirmed_attempts=len(state.all_unconfirmed(journal)),
            undelivered_notifications=len(Notifications(session).failing()),
            unfinished_erasure=bool(journal.unscrubbed()),
        )


def _bytes_in(folder: Path) -> int:
    total = 0
    # The index may merge its files, or be deleted, meanwhile.
    with suppress(FileNotFoundError):
        for path in folder.rglob("*"):
            with suppress(FileNotFoundError):
                total += path.stat().st_size if path.is_file() else 0
    return total


def _undelivered_actions(view: View, now: datetime) -> list[Iri]:
    if not state.policies_in_force(view):
        return []
    # The gate's checks are slow to import, and a store with no policy does without them.
    from rightful.gate.clauses.idempotency import action_key

    assert view.journal
    undelivered = []
    for cases, name in sorted(_actions_with_tools(view)):
        slot = latest_action(name)
        for action in view.journal.slot_on_subjects(cases, slot.group, slot.name):
            is_attempted = state.user_of_key(view, action_key(action)) is not None
            if not is_attempted and expiry_of(view, view.record(action), now) is None:
                undelivered.append(action)
    return undelivered


def _actions_with_tools(view: View) -> set[tuple[str, str]]:
    """List the actions that a policy in force has a tool for, each after what its cases' names start with."""
    from rightful.gate.clauses.emitted import EmittedKeys
    from rightful.gate.policy import stored_policy

    actions = set()
    for record in view.records(state.policies_in_force(view)):
        for tool in stored_policy(view, record).every_rule:
            if emitted := tool.keys_of(EmittedKeys).emitted:
                actions.add((registry.case_subject(version_in_force(view, emitted.purpose), ""), emitted.action))
    return actions
