"""A store with odd names in every place, and all that `describe` must say of it, worked out from its inputs."""

import json

from rightful import Ledger
from support import ACT, READING, meaning, purpose, reading

ODD = 'it\'s "x" \\u0041 $(id) }\u202e\x1b[2J\né😀'
ODD_TOOL = "say 'hi' \"now\" \\ $HOME é"
VALUES = {"a": [4, 4, -2.5, 9], "b o'x": [1, 7]}
RETRACTED = 9
OWN = "https://example.org/own#"
ORDERS = [
    {"id": "A1", "lines": [{"price": 180}, {"price": 90}, {"price": 90}], "paid": True, "note": None},
    {"id": "A2", "lines": [{"price": 5.5}], "paid": False, "note": "late"},
]
GATE = {
    "evidence": {"order": {"from": ["look"], "key": "id"}, "count": {"from": ["count"]}},
    "tools": {"look": "allow", "count": "allow", "pay": "ask", ODD_TOOL: "allow"},
}
PARTS = """
@prefix ex: <https://example.org/ns#> .
@prefix core: <https://example.org/core#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
ex:Axle rdfs:subClassOf ex:Part ; rdfs:comment "It turns.\\u001b[2J"@en .
ex:p1 a ex:Part ; ex:mass 2 ; core:name "one" ; ex:tag "a", "b" .
ex:p2 a ex:Part, ex:Axle ; ex:mass 3.5 ; ex:fits ex:p1 .
ex:p3 a ex:Axle, <https://example.org/it's/odd(1)\\u202e> ; <https://example.org/ns#a.b.> "x ex:mass y" .
"""
SITES = "@prefix ex: <https://example.org/sites/> . ex:leeds a ex:Part ; <https://example.org/ns#mass> 100 ."


def described(folder):
    """Two versions read the same rows, of which one is retracted. A second purpose shares some, and a third none."""
    ledger = Ledger(folder / "store")
    fields = {"value": {"type": "number", "property": "own:level"}, "site-name": {"type": "text", "optional": True}}
    events = {"reading": READING | {"fields": fields}, "twice": {"sequence": ["reading", "reading"], "within": "1h"}}
    sections = {"events": events, "actions": {"go": ACT}, "attributes": {"limit": "number"}}
    sections["prefixes"] = {"own": OWN}
    rows = {entity: [reading(n, value) for n, value in enumerate(values)] for entity, values in VALUES.items()}
    rows["a"][0]["site-name"] = ODD
    for version in ("1", "2.0"):
        for entity in rows:
            ledger.register(entity, attributes={"limit": len(version)})
            ledger.run(purpose(**sections, version=version), [*rows[entity], reading(9, "warm")], entity=entity)
    retracted = ledger.query(f"SELECT ?row {{ ?row a alg:RawData ; field:value ?v FILTER (?v = {RETRACTED}) }}")
    for row in retracted:
        ledger.retract(row["row"], "A loose wire")
    sharing = {"events": {"sample": READING}, "evidence": {"any": {"of": "sample"}}, "meaning": meaning("2 * ?value")}
    ledger.run(purpose(purpose="sharing", **sharing), rows["b o'x"], entity="b o'x")
    ledger.run(purpose(purpose="apart"), [reading(0, 500)], entity="c")

    (folder / "gate.yaml").write_text(json.dumps(GATE, ensure_ascii=False), "utf-8")
    gate = ledger.gate(folder / "gate.yaml", conversation="one")
    for order in ORDERS:
        gate.observe(gate.decide("look", {"id": order["id"]}), order)
    gate.observe(gate.decide("count", {}), 12)
    ledger.approvals.enrol("boss")
    ledger.approvals.approve(gate.decide("pay", {"amount": 40}).request, by="boss")
    for amount in (40, 25, 25, "25"):
        gate.decide("pay", {"amount": amount})
    gate.decide(ODD_TOOL, {ODD: {"": 1, "time": ODD}, "call": [[2, 3]], "password": "correct horse", "none": None})

    for name, text in [("parts", SITES), ("parts", PARTS), ("site's list", SITES)]:
        (folder / "graph.ttl").write_text(text)
        ledger.load(folder / "graph.ttl", name=name)
    return ledger
