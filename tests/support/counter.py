"""A store with the records of a gate, and the changes that make each of its shapes fire."""

import json
from contextlib import suppress
from datetime import UTC, datetime

import pyoxigraph as ox

from rightful import Ledger, ReplyWithheld
from support import ACT, READING, purpose, stored_turtle
from support.builds import assessed
from support.damage import USED, Data

POLICY = {
    "evidence": {"order": {"from": ["look"]}},
    "tools": {"look": "allow", "drop": "deny", "pay": {"mode": "allow", "once": True, "needs": {"order": None}}},
}


def counter(folder):
    """`pay` fails, is reconciled as not done, and is then made again."""
    (folder / "gate.yaml").write_text(json.dumps(POLICY))
    gate = (ledger := Ledger(folder / "store")).gate(folder / "gate.yaml", conversation="counter", create=True)
    ledger.approvals.enrol("lead")
    ledger.calls.label(gate.decide("drop", {}).id, "failure", by="lead")
    gate.observe(gate.decide("look", {}), {"total": 1})
    gate.observe(failed := gate.decide("pay", {}), "timeout", failed=True)
    ledger.calls.reconcile(failed.attempt, done=False, provider_id="p-1", by="lead")
    gate.guard(lambda: gate.attempt().identify("p-2"), name="pay")()
    return ledger


def carried_out(folder):
    """An action is emitted and carried out, and its outcome returns."""
    emitted = {"purpose": "test@1", "action": "cool", "returns": "outcome"}
    policy = {"tools": {"cool": {"mode": "allow", "entity": "machine", "emitted": emitted}}}
    (folder / "cool.yaml").write_text(json.dumps(policy))
    events = {"reading": READING, "outcome": {"match": {"event": "outcome"}, "time": "at"}}
    ledger = Ledger(folder / "cooled")
    row = {"at": datetime.now(UTC).isoformat(), "value": 5}
    ledger.run(purpose(events=events, actions={"cool": ACT}), [row], entity="press")
    gate = ledger.gate(folder / "cool.yaml")
    gate.handler("cool")(lambda machine: "done")
    gate.carry_out()
    return ledger


SHOP = """
session: [user]
evidence:
  order: {from: [look], key: id}
tools:
  look: allow
  mail: ask
  total: {mode: allow, sees: [order], rules: {paid: all(item.paid for item in order)}}
  refund: {mode: allow, needs: {order: id}, confirm: user, show: order.paid, limits: {few: {max: 3}}}
"""


def shop(ledger, file):
    """Evidence fails, is read in blocks and is used up. A call is confirmed, and an edit closes a request."""
    file.write_text(SHOP)
    gate = ledger.gate(file, conversation="shop", session={"user": "ann"}, create=True)
    # Where blocks are cut depends on the IRIs, which differ between stores.
    number = 0
    while number < 20 or not any("Block" in iri for iri in gate.decide("total", {}).clauses[4].records):
        gate.observe(gate.decide("look", {"id": number}), {"paid": True})
        number += 1
    gate.observe(gate.decide("look", {"id": "none"}), None)
    gate.invalidate("order", 2, reason="webhook")
    gate.confirm(gate.decide("refund", {"id": 1}).request)
    refund = gate.decide("refund", {"id": 1})
    gate.observe(refund, TimeoutError())
    ledger.approvals.enrol("lead")
    ledger.calls.reconcile(refund.attempt, done=False, by="lead")
    gate.decide("mail", {})
    file.write_text(SHOP.replace("mail: ask", "mail: deny"))
    gate.reload()


def partly_erased(folder):
    """A conversation loses its one call, which was about an entity. Another is erased whole."""
    (folder / "mail.yaml").write_text("tools: {mail: {mode: allow, entity: to}}")
    ledger = Ledger(folder / "mailed")
    ledger.gate(folder / "mail.yaml", create=True).decide("mail", {"to": "customer-1"})
    ledger.approvals.enrol("officer", ["eraser"])
    ledger.erase("customer-1", "On request", confirm=True, by="officer")
    ledger.gate(folder / "mail.yaml", conversation="gone").decide("mail", {"to": "customer-2"})
    ledger.erase("gone", "On request", confirm=True, by="officer")
    return ledger


def budgeted(folder):
    """A conversation hears 8 bytes, reads 12 and writes, and its host reports 100 tokens."""
    (folder / "budget.yaml").write_text("tools: {get: {mode: allow, level: 2}, put: {mode: allow, level: 3}}")
    ledger = Ledger(folder / "budgeted")
    gate = ledger.gate(folder / "budget.yaml", conversation="notes", create=True)
    gate.hear("Copy it.")
    gate.observe(gate.decide("get", {}), "twelve bytes")
    gate.decide("put", {})
    gate.report_usage(100)
    with gate.conversation("other"):
        gate.decide("put", {})
    return ledger


def delegated(folder):
    """A sub-agent's own sub-agent replies, and a reply is withheld."""
    helper = {"delegates": {"helper": '{"type": "boolean"}'}}
    policy = {"tools": {"get": "allow"}, "agents": {"agent": helper, "helper": helper}}
    (folder / "agents.yaml").write_text(json.dumps(policy))
    ledger = Ledger(folder / "delegated")
    gate = ledger.gate(folder / "agents.yaml", conversation="team", create=True)
    with gate.delegate("helper"), gate.delegate("helper", budget={"calls": 1, "tokens": 9}) as sub:
        sub.reply(value=True)
        with suppress(ReplyWithheld):
            sub.reply("no boolean")
    return ledger


def regranted(folder):
    """A conversation is opened with one tool, which is revoked and granted again."""
    ledger = Ledger(folder / "regranted")
    conversation = ledger.harness.conversation("desk")
    conversation.step({"action": "meta", "op": "open", "budget": 10, "tools": {"mail": "ask"}})
    ledger.approvals.enrol("lead")
    conversation.revoke("mail", reason="It was misused")
    conversation.grant("mail", mode="allow", by="lead", reason="It was not")
    return ledger


def exported(folder):
    data = Data({})
    with assessed(folder) as ledger:
        data.read(stored_turtle(ledger))
    with delegated(folder) as ledger:
        data.read(stored_turtle(ledger))
    with regranted(folder) as ledger:
        data.read(stored_turtle(ledger))
    with budgeted(folder) as ledger:
        data.read(stored_turtle(ledger))
    with partly_erased(folder) as ledger:
        data.read(stored_turtle(ledger))
    with Ledger(folder / "shop") as ledger:
        shop(ledger, folder / "shop.yaml")
        data.read(stored_turtle(ledger))
    # The cases damage the last record of a class, so the counter's come last.
    with carried_out(folder) as ledger:
        data.read(stored_turtle(ledger))
    with counter(folder) as ledger:
        data.read(stored_turtle(ledger))
    return data


STORE_WIDE = [
    ("Judgement-earned", lambda d: d.set("gate:Clause", "gate:state", ox.Literal("unknown"))),
    ("Attempt-allowed", lambda d: d.set(d("gate:Attempt", USED), "gate:outcome", ox.Literal("ask"))),
    ("Attempt-once", lambda d: d.set("gate:Reconciliation", "gate:done", ox.Literal(True))),
    ("Acceptance-succeeded", lambda d: d.set("gate:Outcome", "gate:failed", ox.Literal(True))),
]
