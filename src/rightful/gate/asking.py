"""People's part in one decision: their answers on the exact call, and the requests that it leaves."""

from functools import cached_property
from typing import Any

from rightful.core.iris import Iri
from rightful.gate import approvals, records
from rightful.gate.approvals import AWAITING_USER, OPEN, REQUESTS, slot_of
from rightful.gate.clauses.check import Inquiry
from rightful.gate.clauses.confirm import ConfirmKeys
from rightful.gate.clauses.evaluation import Findings
from rightful.gate.clauses.toolset import access_of
from rightful.gate.confirmations import CONFIRMATIONS
from rightful.gate.conversation_marks import mark_denying
from rightful.gate.findings import Finding, combine, found, outcome_of
from rightful.gate.policy import policy_of_judgement
from rightful.ledger.command import canonical
from rightful.ledger.records import Approval
from rightful.ledger.view import View
from rightful.provenance.approvals import life_cycle
from rightful.provenance.approvals.answers import LIFETIME
from rightful.provenance.validity import has_expired

VOID_BECAUSE = "is void, because"
"""The words by which a clause says why it did not take a yes. `fates.py` finds the reason by them."""
EDITED = "the policy was edited"
_TOOLS_CHANGED = "its tool was revoked or granted since"
_READ_OTHER_VALUES = "a value that the rules read has changed"
ASK_THE_USER = "The user must confirm this exact call. Once they have, make it again."


class Asking:
    """Settles what a call's clauses ask, and then opens or closes its requests.

    Attributes:
        role: The role of the approver for whom the call waits, once `with_answers` has found that it does.
        asks_user: Whether it waits for the end user.
    """

    def __init__(self, inquiry: Inquiry) -> None:
        self._inquiry = inquiry
        self._transaction = inquiry.transaction
        self._call = inquiry.call
        self.role: str | None = None
        self.asks_user = False
        self._void_answers: list[tuple[str, str]] = []
        """The group and the slot of each yes that was found void. A new request takes its place for good."""

    @cached_property
    def basis(self) -> str | None:
        """The digest of the values that the call's rules read, or None if it has no rules."""
        readings = [evaluation.readings() for evaluation in self._inquiry.evaluations]
        if not readings:
            return None
        return self._transaction.subject.digest(canonical(readings).encode())[:16].hex()

    def _slots(self, group: str) -> dict[str, Iri[Any]]:
        return approvals.slots_of_call(self._transaction, self._call.conversation, group, self._call.digest)

    def _why_void(self, request: records.Judgement) -> str | None:
        """Say why a yes to an earlier request does not cover this call, or return None if it does."""
        then = policy_of_judgement(self._transaction.view, request)
        if then.terms_of(self._call.tool) != self._inquiry.policy.terms_of(self._call.tool):
            return EDITED
        if request.digest != self.basis:
            return _READ_OTHER_VALUES
        grants = self._inquiry.once(access_of).grants
        if grants and not grants <= self._cited_by(request):
            return _TOOLS_CHANGED
        return None

    def _cited_by(self, request: records.Judgement) -> set[Iri]:
        return cited_by(self._transaction.view, request)

    def _has_expired(self, request: records.Judgement) -> bool:
        return life_cycle.has_expired(REQUESTS, request, self._transaction.received)

    # Before anything is minted

    def with_answers(self, findings: Findings) -> Findings:
        """Let people's answers settle the clauses that ask, and add the question to the user if the tool has one."""
        answered = self._with_approval(findings)
        outcome = outcome_of(answered.values())
        if outcome == "deny":
            return answered
        if outcome == "ask":
            self.role = self._inquiry.tool.approver
        if self._inquiry.tool.keys_of(ConfirmKeys).confirm:
            confirmation = self._confirmation().due_to("confirm")
            self.asks_user = confirmation.state == "ask"
            answered["harness"] = combine([answered["harness"], confirmation])
        return answered

    def _with_approval(self, findings: Findings) -> Findings:
        """A denial stops the call even if the policy no longer asks."""
        asking = [name for name, finding in findings.items() if finding.state == "ask"]
        answered = dict(findings)
        answers = self._standing_answers()
        if denial := self._denial_among(answers):
            for name in asking or ["harness"]:
                answered[name] = combine([findings[name], denial.due_to("approver")])
            return answered
        if not asking or outcome_of(findings.values()) == "deny":
            return answered
        settlement = self._settlement(answers)
        if settlement is None:
            return answered
        for name in asking:
            finding = findings[name]
            if settlement.state == "pass":
                finding = finding._replace(says=(*finding.unsaid, *finding.says), unsaid=(), obstacles=())
            answered[name] = finding._replace(
                state=settlement.state,
                says=(*finding.says, *settlement.says),
                grounds=(*finding.grounds, *settlement.grounds),
            )
        return answered

    def _denial_among(self, answers: list[Approval]) -> Finding | None:
        for answer in answers:
            if answer.verdict == "denied":
                return _denial(answer)
        if mark := mark_denying(self._transaction, self._call.digest):
            return found("fail", "A person denied this call before its conversation was erased.", mark.iri)
        return None

    def _standing_answers(self) -> list[Approval]:
        now = self._transaction.received
        slots = self._slots(REQUESTS.answer_group)
        answers = [life_cycle.standing_answer(self._transaction, REQUESTS, call=slot, now=now) for slot in slots]
        return [answer for answer in answers if answer]

    def _settlement(self, approvals: list[Approval]) -> Finding | None:
        """Give the yes that settles what an approver is asked, or else say why an earlier one does not."""
        void = None
        for approval in approvals:
            request = life_cycle.request_of(self._transaction.view, REQUESTS, approval)
            void = self._why_void(request)
            if void is None:
                return found("pass", "A person approved it.", approval.iri)
            self._void_answers.append((REQUESTS.answer_group, slot_of(self._transaction.view, request)))
        if self._call.confirmed and self._inquiry.tool.confirmable:
            return found("pass", f"A person confirmed it in {self._call.confirmed}.")
        if void:
            return found("ask", f"Its approval {VOID_BECAUSE} {void}.")
        return None

    def _confirmation(self) -> Finding:
        if self._call.confirmed:
            return found("pass", f"The user confirmed it in {self._call.confirmed}.")
        says = ASK_THE_USER
        for slot, iri in self._slots(CONFIRMATIONS).items():
            confirmation = self._transaction.record(iri)
            request = self._transaction.record(confirmation.judgement)
            if has_expired(confirmation.generated_at_time + LIFETIME, self._transaction.received):
                self._void_answers.append((CONFIRMATIONS, slot))
                continue
            void = self._why_void(request)
            if void is None:
                return found("pass", "The user confirmed it.", iri)
            self._void_answers.append((CONFIRMATIONS, slot))
            says = f"The user's yes {VOID_BECAUSE} {void}. {ASK_THE_USER}"
        return found("ask", says)

    def open_request(self) -> Iri[records.Judgement] | None:
        """Find the open request that already asks what this call would, if it asks anything."""
        if not (self.role or self.asks_user):
            return None
        for iri in self._slots(OPEN if self.role else AWAITING_USER).values():
            request = self._transaction.record(iri)
            if not self._has_expired(request) and self._why_void(request) is None:
                return iri
        return None

    # Once the judgement is minted

    def update_requests(self, judgement: records.Judgement) -> None:
        """Open a request for a call that asks for the first time, and close those of a call which is allowed."""
        if judgement.outcome == "allow":
            # This holds even if it needed nobody: an answer to an earlier request would let the call be made twice.
            for group in (OPEN, AWAITING_USER, REQUESTS.answer_group, CONFIRMATIONS):
                self._empty(group)
        elif judgement.outcome == "ask" and not judgement.shadow:
            self._close_void_requests()
            for group, slot in self._void_answers:
                self._transaction.set_state(slot, None, group)
            request = self._transaction.record(judgement.repeats) if judgement.repeats else judgement
            slot = slot_of(self._transaction.view, request)
            for group, is_asked in ((OPEN, self.role), (AWAITING_USER, self.asks_user)):
                if is_asked:
                    self._empty(group, but=slot)
                    self._transaction.set_state(slot, request.iri, group)

    def _close_void_requests(self) -> None:
        for group in (OPEN, AWAITING_USER):
            for iri in self._slots(group).values():
                request = self._transaction.record(iri)
                if void := self._why_void(request):
                    approvals.close_as_void(self._transaction, request, void)

    def _empty(self, group: str, *, but: str | None = None) -> None:
        for slot in self._slots(group):
            if slot != but:
                self._transaction.set_state(slot, None, group)


def cited_by(view: View, request: records.Judgement) -> set[Iri]:
    """Collect the records on which a request's clauses rested."""
    clauses = [view.record(iri) for iri in request.grounds if iri.kind == "Clause"]
    return {ground for clause in clauses for ground in clause.grounds}


def _denial(answer: Approval) -> Finding:
    if answer.description:
        return found("fail", f"A person denied this call: {answer.description}", answer.iri)
    return found("fail", "A person denied this call.", answer.iri)
