"""Asking for a silence to fire again, when its action has expired untried: after an outage, here or at the receiver."""

from rightful.algebra.records import Action
from rightful.algebra.timers import renewal
from rightful.core.errors import StorageFailure
from rightful.core.iris import Iri
from rightful.gate import state
from rightful.gate.clauses.idempotency import action_key
from rightful.gate.dispatcher import HandledTool
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.runtime.repeating import LOG


class _Attempted(Exception):
    """Undoes a renewal, since another process attempted the action just before it expired."""


def renew_lost_alarms(session: Session, tool: HandledTool) -> None:
    """Write a renewal for each of a tool's expired actions whose sensor is still silent. Log those missed."""
    if missed := tool.backlog.take_missed():
        # An old file can leave one for every entity, so they get one line between them.
        LOG.warning("Actions of %s that had expired unsent: %d, such as %s.", tool.name, len(missed), missed[-1].short)
    for case, action in tool.backlog.take_expired():
        if renewal.is_behind(session.view(), case, now=session.now()):
            tool.backlog.note_expired(case, action)
            continue
        try:
            _renew(session, tool, case=case, action=action)
        except _Attempted:
            continue
        except StorageFailure:
            tool.backlog.wait(case, subject=None)
            raise


def _renew(session: Session, tool: HandledTool, *, case: str, action: Iri[Action]) -> None:
    view = session.view()
    lost = view.record(action)
    now = session.now()
    if renewal.can_hide_a_silence(view, case, lost, now=now):
        tool.backlog.note_expired_at_next_change(case, action)
    command = renewal.command_for(view, case, lost, now=now)
    if command is None or _was_attempted(view, case, lost):
        return
    with session.journal().writing():
        (receipt,) = session.writer().submit([command])
        # The case is held from here on, so no attempt can commit after this look.
        if _was_attempted(session.view(), case, lost):
            raise _Attempted
    if receipt.records:
        entity = command.receipt["candidate"]
        LOG.warning("%s for %s expired unsent (%s), so its silence fires again.", tool.name, entity, action.short)


def _was_attempted(view: View, case: str, lost: Action) -> bool:
    return any(state.user_of_key(view, action_key(action)) for action in renewal.emissions_since(view, case, lost))
