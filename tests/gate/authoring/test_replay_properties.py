"""Seeded histories, with calls that overlap in several conversations, replayed under a policy."""

import random
from contextlib import closing, suppress

import pytest
from support.gates import Desk

from rightful import BadInput, Stopped
from rightful.ledger.integrity import mirror

POLICY = """
session: [user]
evidence:
  order: {from: [get_order, amend], key: id, fresh-for: 10m}
  warning: {from: scan, keep: all, fresh-for: 5m}
tools:
  get_order: {mode: allow, show: result.user == session.user}
  scan: allow
  amend: {mode: allow, needs: {order: id}, settles-in: 2m}
  refund:
    mode: allow
    needs: {order: id}
    rules:
      covered: args.amount <= order.total
      small: {require: args.amount <= 20, otherwise: ask}
    limits:
      per-order: {sum: amount, per: args.id, max: 60, within: 20m}
  pay: {mode: allow, key: id, limits: {calls: {max: 2, within: 10m}}}
  mail: {mode: allow, sees: [warning], rules: {clean: not any(item.bad for item in warning)}, confirm: user}
  close: {mode: ask, after: [get_order], not-after: [pay], grounded: [id]}
"""
OTHER = """
session: [user]
evidence:
  order: {from: get_order, key: id}
tools:
  get_order: allow
  refund: {mode: allow, needs: {order: id}, limits: {per-order: {sum: amount, per: args.id, max: 90}}}
  pay: {mode: ask, key: id}
"""
TOOLS = ["get_order"] * 4 + ["refund"] * 3 + ["scan", "amend", "pay", "mail", "close"]


class History:
    """Does at random all that a host, an agent and an operator can do."""

    def __init__(self, desk, seed, policy):
        self.desk = desk
        self.chance = random.Random(seed)
        self.gates = [desk.gate(policy, name, session={"user": "ann"}) for name in ("one", "two", "three")]
        desk.ledger.approvals.enrol("lead", ["operator", "eraser"])
        self.verdicts = []
        self.running = []
        self.facts = []

    def live(self, steps):
        acts = [self.call] * 5 + [self.end] * 2 + [self.wait, self.hear, self.rare]
        for _ in range(steps):
            # An answer may come too late, and an attempt may have been settled already.
            with suppress(BadInput, Stopped):
                self.chance.choice(acts)()

    def call(self):
        gate = self.chance.choice(self.gates)
        tool = self.chance.choice(TOOLS)
        arguments = {"id": self.chance.choice("AB")}
        if tool == "refund":
            arguments["amount"] = self.chance.choice([10, 30, 50])
        verdict = self.decide(gate, tool, arguments)
        if verdict.request and self.chance.random() < 0.8:
            self.answer(gate, verdict)
            self.decide(gate, tool, arguments)
        if self.chance.random() < 0.7:
            self.end()

    def decide(self, gate, tool, arguments):
        verdict = gate.decide(tool, arguments)
        self.verdicts.append(verdict)
        self.facts += [iri for clause in verdict.clauses for iri in clause.records if "/Fa" in iri]
        if verdict.attempt:
            self.running.append((gate, verdict))
        return verdict

    def answer(self, gate, verdict):
        if verdict.asks_user:
            gate.confirm(verdict.request)
        elif self.chance.random() < 0.8:
            self.desk.ledger.approvals.approve(verdict.request, by="lead")
        else:
            self.desk.ledger.approvals.deny(verdict.request, by="lead")

    def end(self):
        if not self.running:
            return
        gate, verdict = self.running.pop(self.chance.randrange(len(self.running)))
        result = {
            "user": self.chance.choice(["ann"] * 9 + ["bob"]),
            "total": self.chance.choice([40, 80]),
            "bad": self.chance.random() < 0.3,
        }
        gate.observe(verdict, self.chance.choice([result] * 12 + ["Error: no", TimeoutError(), KeyError()]))

    def wait(self):
        self.desk.wait(minutes=self.chance.choice([1, 3]))

    def hear(self):
        self.chance.choice(self.gates).hear(f"It is about {self.chance.choice('AB')}.")

    def rare(self):
        ledger = self.desk.ledger
        act = self.chance.choice(["invalidate", "retract", "reconcile"])
        if act == "invalidate":
            self.gates[0].invalidate("order", self.chance.choice(["A", "B", None]), reason="webhook")
        elif act == "retract" and self.facts:
            ledger.retract(self.facts[-1], "wrong", copies=self.chance.random() < 0.5)
        elif attempts := ledger.calls.unconfirmed():
            ledger.calls.reconcile(self.chance.choice(attempts).id, done=self.chance.random() < 0.3, by="lead")


@pytest.fixture(autouse=True)
def short_batches(monkeypatch):
    """A short history is then read back from the scratch journal, as a long one is."""
    monkeypatch.setattr(mirror, "_BATCH_ENTRIES", 23)


@pytest.mark.parametrize("seed", [23, 0, 1, 2])
@pytest.mark.takes_turns("seed")
def test_the_unchanged_policy_gives_no_differences(desk, seed):
    history = History(desk, seed, POLICY + ("shadow: true" if seed % 4 == 3 else ""))
    history.live(150)
    assert {verdict.outcome for verdict in history.verdicts} == {"allow", "deny", "ask"}
    report = desk.ledger.calls.replay(desk.file)
    assert (report.differences, report.undecided, report.unchanged) == ([], {}, len(history.verdicts))


def test_nor_does_it_beside_another_policy_in_either_store(tmp_path, store, seed=10):
    with closing(Desk(tmp_path, store)) as desk:
        history = History(desk, seed, POLICY)
        other = tmp_path / "other.yaml"
        other.write_text(OTHER)
        history.gates.append(desk.ledger.gate(other, conversation="one", session={"user": "ann"}))
        history.live(100)
        reports = [desk.ledger.calls.replay(file, against=file) for file in (desk.file, other)]
    assert [(report.differences, report.undecided) for report in reports] == [([], {})] * 2
    assert sum(report.unchanged for report in reports) == len(history.verdicts)


@pytest.mark.parametrize("erased", ["gate/two", "A"])
def test_nor_does_it_after_an_erasure(desk, erased, seed=20):
    history = History(
        desk, seed, POLICY.replace("pay: {", "pay: {entity: id, ").replace("amend: {", "amend: {entity: id, ")
    )
    history.live(80)
    desk.ledger.erase(erased, reason="They asked", confirm=True, by="lead")
    history.live(60)
    report = desk.ledger.calls.replay(desk.file)
    assert report.differences == []
    assert report.unchanged
    assert set(report.undecided) <= {"erased"}


def test_an_edit_gets_the_outcomes_that_a_gate_would_have_given_it(tmp_path, seed=30):
    """In shadow every call runs, so the same history can be lived under each policy."""
    edits = {"60,": "30,", "fresh-for: 10m": "fresh-for: 2m", "key: id, limits": "once: true, limits", "order": "sale"}
    edited = POLICY
    for old, new in edits.items():
        edited = edited.replace(old, new).replace("get_sale", "get_order")
    outcomes = []
    for name, policy in {"edited": edited, "old": POLICY}.items():
        (tmp_path / name).mkdir()
        with closing(Desk(tmp_path / name)) as desk:
            history = History(desk, seed, policy + "shadow: true")
            history.rare = history.wait
            history.live(120)
            outcomes.append([verdict.outcome for verdict in history.verdicts])
            report = desk.ledger.calls.replay(tmp_path / "edited" / "gate.yaml")
    compared = zip(history.verdicts, outcomes[0], strict=True)
    expected = [(verdict.id, outcome) for verdict, outcome in compared if verdict.outcome != outcome]
    assert expected
    assert [(call.id, call.after) for call in report.differences] == expected
    assert report.undecided == {}
