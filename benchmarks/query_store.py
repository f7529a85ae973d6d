"""A store in which every library query has rows to find and near misses to pass over, made through the public API.

The readings and the recorded runs are public data. The rest is generated: so many rounds of each module's work.
"""

import json
from datetime import UTC, datetime, timedelta

from common import EXAMPLES, shared

from rightful.connectors.models import ScriptedModel

ROUNDS = 40
ROLES = ["operator", "steward", "publisher", "issuer", "binder", "grantor"]
WATCH = {
    "purpose": "watch",
    "version": "1",
    "events": {"reading": {"time": "at", "fields": {"value": "number"}}},
    "evidence": {"sample": {"of": "reading", "admit": "?value > -50", "trust": 0.8}},
    "meaning": {"axes": {"x": {"range": [-100, 100], "value": "?value"}}},
    "aggregate": {"on-conflict": "hold"},
    "actions": {
        "go": {"when": "?x > 0", "reversibility": "reversible", "approval": {"by": "operator", "when": "?x > 9"}}
    },
}
TILL = {
    "evidence": {"order": {"from": ["look"], "key": "order"}},
    "tools": {"look": "allow", "mail": "ask", "pay": {"mode": "allow", "once": True, "needs": {"order": "order"}}},
}
POLICY = {
    "cedar": "permit (principal, action, resource);",
    "cedar-schema": "entity Principal, Resource; action fix appliesTo {principal: Principal, resource: Resource};",
    "applies-to": ["fix"],
}


def fill(ledger, folder):
    """Fill the store, and give a value for each parameter of the library."""

    def file(content):
        path = folder / f"{len(list(folder.iterdir()))}.json"
        path.write_text(json.dumps(content))
        return path

    ledger.approvals.enrol("boss", ROLES)
    ledger.approvals.enrol("checker", ["verifier"])
    values = {}
    for module in (algebra, calls, loads, contracts, memory, harness):
        values |= module(ledger, file)
    return values


def algebra(ledger, file):
    """A real series, and entities whose rows are refused, conflict, need approval or are retracted."""
    series = shared("nab/realAWSCloudwatch/iio_us-east-1_i-a2eb1cd9_NetworkIn.csv")
    ledger.run(EXAMPLES / "machine-health" / "purpose.yaml", series, entity="network")
    ledger.demo("print-farm")
    ledger.demo("machine-health")
    record, watch = ledger.actions(1)[0].iri, ledger.declare(file(WATCH))
    for n in range(ROUNDS):
        start = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=3 * n)
        for entity, values in {"small": [1, "warm", -99], "large": [20], "torn": [-9, 1]}.items():
            rows = [{"at": start + timedelta(minutes=m), "value": value} for m, value in enumerate(values)]
            ledger.run(watch, rows, entity=f"{entity}-{n}")
    for n, request in enumerate(ledger.approvals.list()):
        if n % 4:
            (ledger.approvals.approve if n % 3 else ledger.approvals.deny)(request.id, by="boss", reason="Checked")
    for row in ledger.query("actions")[::4]:
        if row["entity"].startswith("small"):
            ledger.retract(f"{row['id'].transaction}/RawData1", "A loose sensor", by="boss")
    return {"record": record}


def calls(ledger, file):
    """Each order is looked up, paid, paid again and mailed about. Some payments are lost, and some facts retracted."""
    gate = ledger.gate(file(TILL), conversation="till")
    for n in range(ROUNDS):
        gate.observe(gate.decide("look", {"order": n}), {"total": n})
        payment = gate.decide("pay", {"order": n})
        gate.observe(payment, "timeout" if n % 2 else "paid", failed=bool(n % 2), provider_id=f"p-{n}")
        gate.decide("pay", {"order": n})
        ledger.approvals.approve(gate.decide("mail", {"to": n}).request, by="boss")
        gate.observe(gate.decide("mail", {"to": n}), "sent")
        if n % 4 == 0:
            (fact,) = (row["ground"] for row in ledger.query("clauses", {"call": payment.id}) if row["ground"])
            ledger.retract(fact, "Another order", by="boss")
    return {"call": payment.id}


def loads(ledger, file):
    """Many versions of one small graph."""
    for n in range(ROUNDS):
        path = file({"@id": "urn:example:bench", "urn:example:parts": n})
        ledger.load(path.rename(path.with_suffix(".jsonld")), name="stock")
    return {}


def contracts(ledger, file):
    """Each task lacks a skill at first. Half get it and a contract, and half of those lose a skill again."""
    desk, skills = ledger.contracts, {f"base{n}@1.0.0": {} for n in range(ROUNDS)}
    blueprint = {"actions": ["fix"], "governed-by": {"policy:open": "^1"}}
    catalogue = {"skills": skills, "policies": {"open@1.0.0": POLICY}, "blueprints": {"repair@1.0.0": blueprint}}
    desk.publish(file({"producer": "maker"} | catalogue), by="boss")
    desk.register(file({"environments": {"bench": {}}}), by="boss")
    for n in range(ROUNDS):
        needs = {"blueprint:repair": "^1", f"skill:new{n}": "^1"} | {f"skill:base{n // k}": "^1" for k in range(1, 6)}
        task = file({"task": f"task{n}", "needs": needs, "actions": ["fix"], "resources": ["part:*"]})
        gap, found = desk.resolve(task).gaps[0].id, file({"producer": "finder", "skills": {f"new{n}@1.0.0": {}}})
        desk.expand(found, gap, by="finder")
        desk.grant(f"agent{n}", "fix", "part:*", by="boss")
        if n % 2:
            desk.check(f"skill:new{n}@1.0.0", by="checker")
            desk.review(f"skill:new{n}@1.0.0", by="boss")
            contract = desk.resolve(task).contract
            desk.issue(contract, by="boss")
            for principal in (f"agent{n}", "stranger"):
                desk.executable(contract, principal, "fix", "part:axle", environment="bench")
            if n % 4 == 1:
                desk.mark(f"skill:new{n}@1.0.0", "revoked", "It leaks", by="boss")
    return {"contract": contract}


def memory(ledger, _):
    """An actor that claims, decides, acts, revises and retires, a fork that it merges, and another that is told."""
    ledger.demo("cache-review")
    main, hearer = ledger.memory("reviewer"), ledger.memory("hearer")
    for each in (main, hearer):
        each.init("Keep track")
    for n in range(ROUNDS):
        topic, scope = f"topic{n % 4}", f"scope{n}"
        main.observe(f"Trial {n} passed", id=f"o{n}")
        main.claim(topic, scope, "It holds", id=f"c{n}", status="supported", grounds=[f"o{n}"])
        main.claim("cost", scope, "So it is cheap", id=f"d{n}", status="supported", grounds=[f"c{n}"])
        hearer.event("testimony", id=f"t{n}", from_="reviewer/main", record=f"c{n}")
        for cited in (f"c{n}", "nothing"):
            model = ScriptedModel({"text": "Rely on it", "stance": "answer", "cites": [cited]})
            main.decide(topic, scope, "Can we rely on it?", model, id=f"r{n}-{cited}")
        main.event("effect", "Relied on it", id=f"e{n}", decision=f"r{n}-c{n}")
        if n % 2:
            main.observe("It failed", id=f"f{n}", of=f"e{n}")
            main.claim(topic, scope, "It fails", id=f"x{n}", status="refuted", grounds=[f"f{n}"], revises=f"c{n}")
        elif n % 4:
            main.retire(f"o{n}", "The wrong build")
    fork = main.fork("load")
    for n in range(ROUNDS):
        fork.claim("load", f"scope{n}", "It is not known", id=f"l{n}")
    main.merge("reviewer/load", "It is done", [(each, "theirs") for each in main.compare("reviewer/load")], by="boss")
    return {"branch": "reviewer", "topic": "topic1"}


def harness(ledger, file):
    """Real runs of an agent, runs that break the protocol, and conversations in which one call in two is denied."""
    ledger.harness.import_runs(shared("tau-airline/gpt-4o-airline.json.gz"))
    stray = [{"role": "user", "content": "Look"}, {"role": "tool", "tool_call_id": "z", "content": "stray"}]
    for n in range(ROUNDS):
        ledger.harness.import_runs(file([*stray, {"role": "assistant", "content": f"Done {n}"}]))
    for name in range(8):
        steps = [{"action": "meta", "op": "open", "budget": 100_000, "tools": {"read": "allow", "bash": "ask"}}]
        for n in range(ROUNDS // 4):
            proposed = [{"id": f"a{n}", "tool": "read"}, {"id": f"b{n}", "tool": "mail"}]
            steps += [{"action": "extract"}, {"action": "inject", "role": "inferencer", "calls": proposed}]
            steps += [{"action": "gate", "call": each["id"]} for each in proposed]
            steps += [{"action": "inject", "role": "executor", "call": f"a{n}", "text": "done"}]
        ledger.harness.conversation(f"talk{name}").step(steps)
    # Only a policy with a budget keeps the tallies that `grade` reads.
    graded = ledger.gate(file({"budget": {"calls": 1000}, "tools": {"read": "allow"}}), conversation="talk0")
    for n in range(ROUNDS):
        graded.observe(graded.decide("read", {"page": n}), "text")
    return {"conversation": "talk0"}
