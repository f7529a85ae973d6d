"""Finding, once a call has run, what was decided before it ran.

A client's id for the call is the link. Where there is none, the exact call is. The input may differ between the two
events, since the user or another hook may change it.
"""

from rightful.core.iris import Iri
from rightful.gate import records, state
from rightful.gate.approvals import AWAITING_USER, OPEN
from rightful.gate.clauses.idempotency import named_key
from rightful.gate.preparation import Preparation
from rightful.gate.service import Gate
from rightful.gate.verdicts import Verdict
from rightful.integrations.coding_agents.events import Event
from rightful.ledger.session import Session


class Pairing:
    """The earlier records of the call that an event reports."""

    def __init__(self, session: Session, gate: Gate, event: Event) -> None:
        self._gate = gate
        self._event = event
        self._view = session.view()
        self._subject = state.conversation_subject(event.conversation)
        preparation = Preparation(session, gate.principal)
        self._digest = preparation.call_digest(event.conversation, event.tool, event.arguments)

    def attempts(self) -> list[Iri[records.Attempt]]:
        """List the attempts that may be the call's, oldest first. Only identical calls with no id give several."""
        event = self._event
        # A tool that the policy does not name, which runs only in shadow, holds no keys.
        if event.key and self._gate.policy.rule_for(event.tool):
            attempt = state.user_of_key(self._view, named_key(event.tool, event.key))
            return [attempt] if attempt else []
        slots = self._view.state(self._subject, state.UNCONFIRMED)
        unconfirmed: list[Iri[records.Attempt]] = [Iri(iri) for iri in slots.values()]
        identical = [self._view.record(iri) for iri in unconfirmed if self.has_same_input(iri)]
        identical.sort(key=lambda attempt: (attempt.started_at_time, attempt.sequence or 0))
        return [attempt.iri for attempt in identical]

    def has_same_input(self, iri: Iri[records.Attempt]) -> bool:
        """Say whether an attempt was judged on the very input with which the call ran."""
        attempt = self._view.record(iri)
        return not attempt.erased and self._view.record(attempt.intent).digest == self._digest

    def verdict_of(self, attempt: Iri[records.Attempt]) -> Verdict:
        """Give as much as `observe` needs of the verdict that let a call run."""
        judgement = self._view.record(self._view.record(attempt).used)
        return Verdict(
            outcome="allow",
            tool=self._event.tool,
            clauses=[],
            id=judgement.iri,
            attempt=attempt,
            request=None,
            shadow=judgement.shadow,
        )

    def was_asked_about(self) -> bool:
        """Say whether a request is open for this exact call, or for the input that it had before it was changed."""
        event = self._event
        if self._gate.has_asked(event.tool, event.arguments):
            return True
        for group in (OPEN, AWAITING_USER):
            for request in self._view.state(self._subject, group).values():
                if event.key and self._view.command_of(request).content["call"].get("key") == event.key:
                    return True
        return False
