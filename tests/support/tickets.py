"""A support desk's conversations, with every kind of event that the gate records."""

from support.gates import run

POLICY = """\
session: [user_id]
evidence:
  order: {from: get_order, key: id}
tools:
  get_order: {mode: allow, show: result.user_id == session.user_id}
  read: allow
  drop: deny
  mail: ask
  unlock: {mode: allow, secret: [pin]}
  pay: {mode: allow, confirm: user}
  refund: {mode: allow, entity: id, needs: {order: id}, grounded: [id], rules: {small: args.amount <= order.total}}
agents:
  lead: {delegates: [helper]}
  helper: {delegates: [helper]}
"""
KEY = "sk-ant-api03-" + "a1B2" * 20
ODD_NAMES = ["a/../b", "..", "<b>x</b>&id=y#z", "Müller 注文", "erased/7", "50%2F+?", "recorded-run/x"]


def gate_of(desk, name, user="ann", principal="lead"):
    return desk.gate(POLICY, conversation=name, principal=principal, session={"user_id": user})


def ticket(desk, name="ticket-7"):
    """Play one conversation, a minute for each step, and return its verdicts by what they show."""
    gate = gate_of(desk, name)
    desk.ledger.approvals.enrol("reviewer")
    verdicts = {}
    desk.wait(minutes=1)
    gate.hear(f"Refund A1, bitte schön. My key is {KEY}")
    verdicts["lookup"] = run(gate, "get_order", {"user_id": "ann", "total": 40}, id="A1")
    verdicts["denied"] = gate.decide("refund", {"id": "A1", "amount": 90})
    verdicts["asked"] = gate.decide("mail", {"to": "ann"})
    desk.wait(minutes=1)
    desk.ledger.approvals.approve(verdicts["asked"].request, by="reviewer", reason="She asked for it")
    run(gate, "mail", to="ann")
    run(gate, "unlock", pin="4711-4711")
    with gate.delegate("helper", name="h1") as helper:
        verdicts["delegated"] = gate.decide("drop", {})
    helper.reply("nothing found")
    desk.wait(minutes=1)
    desk.ledger.harness.conversation(name).revoke("read", reason="It read a hostile page", by="reviewer")
    verdicts["waiting"] = gate.decide("mail", {"to": "bob"})
    return verdicts
