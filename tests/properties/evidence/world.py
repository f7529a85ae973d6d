"""A real gate beside the model. Each method does one thing to both, and compares whatever comes back."""

import shutil
from datetime import timedelta
from itertools import count
from pathlib import Path
from string import Template

import pytest
from properties.evidence.model import SOURCE_OF, TENANTS, Invalidation, Model
from properties.histories import START, TICK, newest

from rightful import Ledger, RightfulError

POLICY = Template(Path(__file__).with_name("gate.yaml").read_text())
FAILURES = {
    "raises": ValueError("It broke"),
    "timeout": TimeoutError(),
    "error": {"error": "Not found", "total": 0},
    "declined": {"error": "Declined", "total": 0},
}


def prepare(folder):
    """Make the store that each history starts from."""
    with Ledger(folder / "store", clock=lambda: START) as ledger:
        ledger.approvals.enrol("lead", ["operator", "eraser"])
    return folder / "store"


class World:
    def __init__(self, prepared, store, counts):
        self.store = shutil.copytree(prepared, store)
        self.file = store.with_name("gate.yaml")
        self.counts = counts
        self.model = Model()
        self.serials = count()
        # These give what the gate said or wrote of each of the model's attempts and requests.
        self.verdicts = {}
        self.facts = {}
        self.request_ids = {}
        self.write_policy()
        self.open()

    def open(self):
        self.ledger = Ledger(self.store, clock=lambda: START + timedelta(minutes=self.model.now))
        self.gate = self.ledger.gate(self.file)

    def close(self):
        self.ledger.close()

    def restart(self):
        self.close()
        self.open()

    def wait(self, minutes=TICK):
        self.model.now += minutes

    def write_policy(self):
        self.file.write_text(POLICY.substitute(self.model.policy))

    def edit(self, name, *, by_restart=False):
        self.wait()
        self.model.edit(name)
        self.write_policy()
        if by_restart:
            self.restart()
        else:
            assert self.gate.reload()

    def within(self, conversation):
        return self.gate.conversation(conversation, tenant=TENANTS[conversation])

    # Calls

    def judge(self, call, by):
        """Put a call to `decide` or to `check`, and give the verdict and the model's reason for it."""
        self.wait()
        outcome, reason = self.model.verdict(call)
        with self.within(call.conversation):
            verdict = by(call.tool, {"id": call.key, "amount": call.amount})
        assert verdict.outcome == outcome, (call, reason, str(verdict))
        self.counts.update([f"{outcome}: {reason}"])
        return verdict, reason

    def check(self, call):
        return self.judge(call, by=self.gate.check)[0].outcome

    def call(self, call, result=None):
        """Make a call, and give its outcome. With no result, an attempt is left running."""
        verdict, reason = self.judge(call, by=self.gate.decide)
        if reason == "waiting":
            assert verdict.request == self.request_ids[self.model.last_request(call)]
        elif verdict.outcome == "ask":
            assert verdict.request == verdict.id, (call, reason)
            self.request_ids[self.model.ask(call)] = verdict.request
        elif verdict.outcome == "allow":
            attempt = self.model.begin(call)
            self.verdicts[attempt] = verdict
            if result is not None:
                self.end(attempt, result)
        return verdict.outcome

    def end(self, attempt, result):
        self.wait()
        # No rule reads the serial number, so no two results are alike, though their totals are.
        returned = FAILURES.get(result, {"total": result, "serial": next(self.serials)})
        if attempt.reconciled or self.model.is_erased(attempt.call, attempt.began):
            with pytest.raises(RightfulError, match=r"unconfirmed|erased"):
                self.gate.observe(self.verdicts[attempt], returned)
            return
        self.model.end(attempt, result)
        assert self.gate.observe(self.verdicts[attempt], returned) == attempt.succeeded
        if attempt.succeeded and attempt.call.tool in SOURCE_OF:
            self.facts[attempt] = newest(self.ledger, "Fact")

    def reconcile(self, attempt, done):
        self.wait()
        attempt_id = self.verdicts[attempt].attempt
        if self.model.can_be_reconciled(attempt):
            self.ledger.calls.reconcile(attempt_id, done=done, by="lead")
            self.model.reconcile(attempt, done)
        with pytest.raises(RightfulError, match=r"unconfirmed|erased"):
            self.ledger.calls.reconcile(attempt_id, done=done, by="lead")

    # What people and the host do

    def answer(self, request, approve):
        """An approver answers for `close`. For `exchange` the user does, who can only say yes."""
        self.wait()
        request_id = self.request_ids[request]
        if request.call.tool == "exchange":
            approve = True
            send = self.gate.confirm
        else:
            approvals = self.ledger.approvals

            def send(request_id):
                approvals.submit(approvals.sign(request_id, approve=approve, by="lead"))

        if self.model.is_open(request):
            send(request_id)
            request.answered = self.model.now
            request.approved = approve
        with pytest.raises(RightfulError, match=r"has been answered|was closed|erased"):
            send(request_id)

    def invalidate(self, kind, key, tenant=None):
        self.wait()
        self.gate.invalidate(kind, key, scope=tenant, reason="A webhook")
        self.model.invalidations.append(Invalidation(self.model.now, kind, key, tenant))

    def retract(self, attempt):
        if attempt in self.facts and not self.model.is_erased(attempt.call, attempt.began):
            self.ledger.retract(self.facts.pop(attempt), "Wrong", by="lead")
            attempt.retracted = True

    def erase(self, conversation):
        self.wait()
        # Entering it makes sure that there is something to erase.
        with self.within(conversation):
            self.ledger.erase(f"gate/{conversation}", "Asked", confirm=True, by="lead")
        self.model.erasures.append((self.model.now, conversation))

    # What always holds

    def compare_lists(self):
        model = self.model
        unconfirmed = {self.verdicts[attempt].attempt for attempt in model.attempts if model.is_unconfirmed(attempt)}
        assert {attempt.id for attempt in self.ledger.calls.unconfirmed()} == unconfirmed
        waiting = [request for request in model.requests if request.call.tool == "close" and model.is_open(request)]
        assert {request.id for request in self.ledger.approvals.list()} == {self.request_ids[one] for one in waiting}

    def audit(self):
        assert not (violations := self.ledger.validate().violations), violations
        # A replay reports each erasure, since it cannot decide those entries again.
        findings = self.ledger.replay().findings
        assert all(" erased " in finding.problem for finding in findings), findings
