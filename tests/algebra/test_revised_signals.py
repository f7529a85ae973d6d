"""A revised reading is a new signal with a link to its predecessor, which stays as it was."""

import json

from support import ACT, READING, exported_graph, meaning, minute, purpose, reading, records

from rightful import algebra

KEYED = purpose(events={"reading": READING | {"key": "lot"}}, meaning=meaning(when="?value > 0"), actions={"go": ACT})
REVISIONS = """SELECT ?name ?old ?new WHERE {
    ?signal alg:revises/axis:x ?old ; axis:x ?new ; alg:purpose/core:name ?name } ORDER BY ?name ?new"""


def test_a_signal_names_the_last_one_from_its_key(ledger):
    rows = [
        reading(0, 1, lot="a"),
        reading(1, 2, lot="b"),
        reading(2, 3, lot="a"),
        reading(3, 0, lot="a"),  # It gives no signal.
        reading(4, 5, lot="a"),
        reading(0, 6, lot="b"),  # It is superseded as it arrives.
    ]
    for row in rows:
        ledger.run(KEYED, [row], entity="e")
    assert exported_graph(ledger)(REVISIONS) == [("test", 1, 3), ("test", 3, 5)]
    assert ledger.replay().ok


def test_the_link_is_in_the_trace_and_not_in_the_cone(ledger):
    ledger.run(KEYED, [reading(0, 1, lot="a"), reading(1, 2, lot="a")], entity="e")
    old, new = records(ledger, "Signal")
    query = exported_graph(ledger)
    assert (old.iri,) in query(f"SELECT ?used WHERE {{ <{new.iri}> prov:wasGeneratedBy/prov:used ?used }}")
    assert (old.iri,) not in query(f"SELECT ?x WHERE {{ <{new.iri}> (prov:wasDerivedFrom|prov:hadMember)+ ?x }}")
    explanation = str(ledger.why(ledger.actions()[-1].iri))
    assert f"revises {old.iri.short}" in explanation
    assert "UNFIT" not in explanation


def test_the_link_is_made_again_beyond_an_arrow(ledger, tmp_path):
    ledger.declare(KEYED)
    ledger.declare(purpose(purpose="other"))
    arrow = {"from": "test@1", "to": "other@1", "reason": "Agreed", "axes": {"x": {"from": "x", "scale": 10}}}
    (tmp_path / "arrows.yaml").write_text(json.dumps({"arrows": {"on": arrow}}))
    ledger.arrows.declare(tmp_path / "arrows.yaml")
    ledger.run(KEYED, [reading(0, 1, lot="a"), reading(1, 2, lot="a")], entity="e")
    assert exported_graph(ledger)(REVISIONS) == [("other", 10, 20), ("test", 1, 2)]


def test_a_signal_cannot_revise_one_of_another_entity():
    sandbox = algebra.Sandbox()

    def read(entity, revises=None):
        admission = sandbox.start(KEYED, entity, minute(0))
        raw, event = sandbox.perceive(admission, "reading", {"value": 1.0})
        evidence = [algebra.admit(admission, raw, event, "sample").value]
        return algebra.signal(algebra.assemble_context(admission, evidence), event, evidence, [], revises=revises)

    first = read("e").value
    assert read("e", first).value.revises == first.iri
    assert read("f", first).reason == "wrong-entity"
