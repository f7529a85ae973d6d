"""The gate's part in `impact`: what became of each call, and the calls that ran on a person's yes to one of them."""

from collections.abc import Sequence
from dataclasses import replace

from rightful.core.iris import Iri
from rightful.gate import records
from rightful.gate.asking import cited_by
from rightful.gate.consequences import attempt_of
from rightful.gate.fates import ending_of_attempt
from rightful.ledger.session import Session
from rightful.ledger.view import View
from rightful.provenance.approvals.fates import fate_of
from rightful.provenance.describers import Conclusion
from rightful.provenance.retractions import LET_THROUGH, Impact


def complete_impact(session: Session, view: View, found: Impact, roots: Sequence[Iri]) -> Impact:
    """Give each call its state.

    An approval outlasts a fresh lookup. So a call that ran on one is added, whatever evidence it cites itself: the
    person said yes to what the request showed. The query `on-withdrawn` must list the same calls as having run.
    """
    calls: dict[str, Conclusion] = {}
    approved_runs: list[Iri[records.Judgement]] = []
    for call in found.calls:
        state, run = _state_of(session, view, view.record(Iri[records.Judgement](call.id)))
        calls[call.id] = replace(call, state=state)
        if run:
            approved_runs.append(run)
    for judgement in view.records(run for run in approved_runs if run not in calls):
        state, _ = _state_of(session, view, judgement)
        calls[judgement.iri] = replace(Conclusion.of(judgement, view), state=state)
    return replace(found, calls=sorted(calls.values(), key=lambda call: call.time))


def _state_of(session: Session, view: View, judgement: records.Judgement) -> tuple[str, Iri[records.Judgement] | None]:
    """Say what became of a call. If it asked and a person said yes, give also the call that ran on that."""
    # In shadow, a call is let through whatever its outcome.
    if attempt := attempt_of(view, judgement):
        return ending_of_attempt(view, attempt).state, None
    fate = fate_of(session, judgement)
    if fate is None:
        return "denied", None
    if fate.state not in LET_THROUGH:
        return fate.state, None
    if fate.answer and fate.result:
        run: Iri[records.Judgement] = Iri(fate.result)
        # A call that no longer had to ask did not use the yes.
        if fate.answer.id in cited_by(view, view.record(run)):
            return "made-again", run
    return "made-again", None
