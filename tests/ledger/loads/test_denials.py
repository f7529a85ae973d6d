"""`validate` does not hold a denial or a refusal to the loaded shapes."""

from support import purpose, readings

from rightful.core.vocabulary import TURTLE_PREFIXES
from rightful.ledger.rdf.store_validation import validate_by_loaded_shapes

RULES = f"""{TURTLE_PREFIXES}@prefix sh: <http://www.w3.org/ns/shacl#> .
<x:dose> sh:targetClass gate:Intent ; sh:property [ sh:path (gate:argument field:mg) ; sh:minExclusive 0 ] .
<x:rows> sh:targetClass alg:RawData ; sh:property [ sh:path alg:line ; sh:hasValue -1 ] .
<x:outcomes> sh:targetClass gate:Outcome ; sh:nodeKind sh:Literal .
"""


def violations(ledger):
    """What `validate` adds to the findings of our own shapes, for which it would start the index."""
    return validate_by_loaded_shapes(ledger.session.view(), timeout=60, reference=False, progress=None).violations


def test_denials_pass_and_outcomes_and_older_records_do_not(ledger, tmp_path):
    (tmp_path / "gate.yaml").write_text("tools: {give: allow, spill: deny}")
    (tmp_path / "rules.ttl").write_text(RULES)
    gate = ledger.gate(tmp_path / "gate.yaml", create=True)
    assert gate.decide("spill", {"mg": -3}).outcome == "deny"
    assert gate.decide("give", {"mg": -2}).outcome == "allow"
    ledger.load(tmp_path / "rules.ttl", shapes=True)
    (older,) = violations(ledger)
    assert float(older.value) == -2

    assert gate.decide("give", {"mg": -1}).outcome == "deny"
    assert ledger.run(purpose(), readings(1), entity="oven").refused == 1
    assert violations(ledger) == (older,)

    gate.observe(gate.decide("give", {"mg": 1}), "given")
    (outcome,) = set(violations(ledger)) - {older}
    assert outcome.focus.endswith("/Outcome1")
